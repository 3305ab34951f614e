# 2P + Q as (P + Q) + P in Jacobian coordinates, for any a, with Z^2 and Z^3 of Q cached.
# A neutral P, or Q = P, -P or -2P, gives Z = 0.
# inputs: X1 Y1 Z1 X2 Y2 Z2 ZZ2 ZZZ2
# outputs: X4 Y4 Z4

ZZ2 := Z2^2; ZZZ2 := Z2^3;
x1 := X1/Z1^2; y1 := Y1/Z1^3; x2 := X2/Z2^2; y2 := Y2/Z2^3;
slope := (y2 - y1)/(x2 - x1);
x3 := slope^2 - x1 - x2; y3 := slope*(x1 - x3) - y1;
slope := (y3 - y1)/(x3 - x1);
x4 := slope^2 - x1 - x3; y4 := slope*(x1 - x4) - y1;

ZZ1 := Z1^2;
U := X1*ZZ2; S := Y1*ZZZ2;
H := X2*ZZ1 - U;
R := Y2*(Z1*ZZ1) - S;
HH := H^2; HHH := H*HH;
V := U*HH; W := S*HHH;
# (V, W) is P with the Z of P + Q. G and -K are the differences of the two in X and in Y.
G := R^2 - HHH - 3*V;
K := R*G + 2*W;
GG := G^2; GGG := G*GG;
L := V*GG;
X4 := K^2 - GGG - 2*L;
Y4 := K*(X4 - L) - W*GGG;
Z4 := Z1*Z2*H*G;

simplify([x4 - X4/Z4^2, y4 - Y4/Z4^3]);
