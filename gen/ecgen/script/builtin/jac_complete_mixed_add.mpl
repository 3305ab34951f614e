# P + Q for any Jacobian P and any affine Q on y^2 = x^3 - 3x + b, after Algorithm 18 of Bos, Costello, Longa
# and Naehrig. Where H = 0, the products of the addition get the operands of a doubling.
# inputs: X1 Y1 Z1 x2 y2
# outputs: X3 Y3 Z3

x1 := X1/Z1^2; y1 := Y1/Z1^3;
slope := select(x2 - x1, (3*x1^2 - 3)/(2*y1), (y2 - y1)/(x2 - x1));
x3 := slope^2 - x1 - x2; y3 := slope*(x1 - x3) - y1;

ZZ := Z1^2;
H := x2*ZZ - X1;
R := y2*(Z1*ZZ) - Y1;
D := select(H, Y1, H);
DD := D^2;
V := X1*DD;
C := select(H, X1 + ZZ, H)*select(H, X1 - ZZ, DD);
M := select(H, 3*C/2, R);
X := M^2 - 2*V - select(H, 0, C);
Y := M*(V - X) - select(H, DD, Y1)*select(H, DD, C);
Z := Z1*select(R, D, H);
X3 := select(Z1, x2, X); Y3 := select(Z1, y2, Y); Z3 := select(Z1, 1, Z);

simplify([x3 - X3/Z3^2, y3 - Y3/Z3^3]);
simplify([select(x2 - x1, (y2 - y1)*Z3, 0)]);  # opposite points
simplify([select(Z1, X3 - x2, 0), select(Z1, Y3 - y2, 0), select(Z1, Z3 - 1, 0)]);
