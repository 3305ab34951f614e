# P + Q for a Jacobian P and an affine Q, for any a. A neutral P, or Q = P or -P, gives Z = 0.
# inputs: X1 Y1 Z1 x2 y2
# outputs: X3 Y3 Z3

x1 := X1/Z1^2; y1 := Y1/Z1^3;
slope := (y2 - y1)/(x2 - x1);
x3 := slope^2 - x1 - x2; y3 := slope*(x1 - x3) - y1;

ZZ1 := Z1^2;
H := x2*ZZ1 - X1;
R := y2*(Z1*ZZ1) - Y1;
HH := H^2; HHH := H*HH;
V := X1*HH;
X3 := R^2 - HHH - 2*V;
Y3 := R*(V - X3) - Y1*HHH;
Z3 := Z1*H;

simplify([x3 - X3/Z3^2, y3 - Y3/Z3^3]);
