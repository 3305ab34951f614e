# P + Q for any two Jacobian points on y^2 = x^3 - 3x + b, after Algorithm 19 of Bos, Costello, Longa and
# Naehrig. Where H = 0, the products of the addition get the operands of a doubling.
# inputs: X1 Y1 Z1 X2 Y2 Z2
# outputs: X3 Y3 Z3

x1 := X1/Z1^2; y1 := Y1/Z1^3; x2 := X2/Z2^2; y2 := Y2/Z2^3;
slope := select(x2 - x1, (3*x1^2 - 3)/(2*y1), (y2 - y1)/(x2 - x1));
x3 := slope^2 - x1 - x2; y3 := slope*(x1 - x3) - y1;

ZZ := Z1^2; ZZ2 := Z2^2;
U := X1*ZZ2; S := Y1*(Z2*ZZ2);
H := X2*ZZ - U;
R := Y2*(Z1*ZZ) - S;
D := select(H, Y1, H);
DD := D^2;
V := select(H, X1, U)*DD;
C := select(H, X1 + ZZ, H)*select(H, X1 - ZZ, DD);
M := select(H, 3*C/2, R);
X := M^2 - 2*V - select(H, 0, C);
Y := M*(V - X) - select(H, DD, S)*select(H, DD, C);
Z := Z1*select(R, D, H);
Z := select(H, Z, Z*Z2);
X3 := select(Z1, X2, select(Z2, X1, X));
Y3 := select(Z1, Y2, select(Z2, Y1, Y));
Z3 := select(Z1, Z2, select(Z2, Z1, Z));

simplify([x3 - X3/Z3^2, y3 - Y3/Z3^3]);
simplify([select(x2 - x1, (y2 - y1)*Z3, 0)]);  # opposite points
simplify([select(Z1, X3 - X2, 0), select(Z1, Y3 - Y2, 0), select(Z1, Z3 - Z2, 0)]);
simplify([select(Z2, Z1*(X3 - X1), 0), select(Z2, Z1*(Y3 - Y1), 0), select(Z2, Z3 - Z1, 0)]);
