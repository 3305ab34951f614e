# Addition on y^2 = x^3 + ax + b in homogeneous coordinates, by a law of Bosma and Lenstra that fails only for P = Q,
# where it gives zeros. With W1 = bZ1 kept, a small a and a constant Z2, it is two layers of products.
# inputs: X1 Y1 Z1 W1 X2 Y2 Z2 a b
# outputs: X3 Y3 Z3 W3
# assume: y1^2 = x1^3 + a*x1 + b
# assume: y2^2 = x2^3 + a*x2 + b

W1 := b*Z1;
x1 := X1/Z1; y1 := Y1/Z1; x2 := X2/Z2; y2 := Y2/Z2;
slope := (y2 - y1)/(x2 - x1);
x3 := slope^2 - x1 - x2; y3 := slope*(x1 - x3) - y1;

W2 := b*Z2; YZ := Y1*Z2; ZY := Z1*Y2;
D := X1*Y2 - Y1*X2;
E := YZ + ZY;
U := YZ - ZY; bU := Y1*W2 - W1*Y2;
V := X1*Z2 - Z1*X2; bV := X1*W2 - W1*X2;
G := Y1*Y2 - (2*a*X1 + 3*W1)*Z2 + a*V;
C := 3*(X1*X2) + a*(Z1*Z2);
X3 := D*E + V*G;
Y3 := -(D*C + U*G);
Z3 := V*C - U*E;
W3 := bV*C - bU*E;

simplify([x3 - X3/Z3, y3 - Y3/Z3, W3 - b*Z3]);
