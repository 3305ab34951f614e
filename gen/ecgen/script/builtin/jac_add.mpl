# P + Q in Jacobian coordinates, for any a, with Z^2 and Z^3 of Q cached. A neutral P, or Q = P or -P, gives Z = 0.
# inputs: X1 Y1 Z1 X2 Y2 Z2 ZZ2 ZZZ2
# outputs: X3 Y3 Z3

ZZ2 := Z2^2; ZZZ2 := Z2^3;
x1 := X1/Z1^2; y1 := Y1/Z1^3; x2 := X2/Z2^2; y2 := Y2/Z2^3;
slope := (y2 - y1)/(x2 - x1);
x3 := slope^2 - x1 - x2; y3 := slope*(x1 - x3) - y1;

ZZ1 := Z1^2;
U := X1*ZZ2; S := Y1*ZZZ2;
H := X2*ZZ1 - U;
R := Y2*(Z1*ZZ1) - S;
HH := H^2; HHH := H*HH;
V := U*HH;
X3 := R^2 - HHH - 2*V;
Y3 := R*(V - X3) - S*HHH;
Z3 := Z1*Z2*H;

simplify([x3 - X3/Z3^2, y3 - Y3/Z3^3]);
