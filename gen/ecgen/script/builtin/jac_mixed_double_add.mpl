# 2P + Q as (P + Q) + P for a Jacobian P and an affine Q, for any a.
# A neutral P, or Q = P, -P or -2P, gives Z = 0.
# inputs: X1 Y1 Z1 x2 y2
# outputs: X4 Y4 Z4

x1 := X1/Z1^2; y1 := Y1/Z1^3;
slope := (y2 - y1)/(x2 - x1);
x3 := slope^2 - x1 - x2; y3 := slope*(x1 - x3) - y1;
slope := (y3 - y1)/(x3 - x1);
x4 := slope^2 - x1 - x3; y4 := slope*(x1 - x4) - y1;

ZZ1 := Z1^2;
H := x2*ZZ1 - X1;
R := y2*(Z1*ZZ1) - Y1;
HH := H^2; HHH := H*HH;
V := X1*HH; W := Y1*HHH;
# (V, W) is P with the Z of P + Q. G and -K are the differences of the two in X and in Y.
G := R^2 - HHH - 3*V;
K := R*G + 2*W;
GG := G^2; GGG := G*GG;
L := V*GG;
X4 := K^2 - GGG - 2*L;
Y4 := K*(X4 - L) - W*GGG;
Z4 := Z1*H*G;

simplify([x4 - X4/Z4^2, y4 - Y4/Z4^3]);
