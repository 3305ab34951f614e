# P + Q for Jacobian points with the same Z, and P again as (X4, Y4). The Z of both is the old one times H.
# inputs: X1 Y1 X2 Y2
# outputs: X3 Y3 X4 Y4 H

x1 := X1/Z^2; y1 := Y1/Z^3; x2 := X2/Z^2; y2 := Y2/Z^3;
slope := (y2 - y1)/(x2 - x1);
x3 := slope^2 - x1 - x2; y3 := slope*(x1 - x3) - y1;

H := X2 - X1; R := Y2 - Y1;
HH := H^2;
X4 := X1*HH; U := X2*HH;
Y4 := Y1*(U - X4);
X3 := R^2 - X4 - U;
Y3 := R*(X4 - X3) - Y4;

simplify([x3 - X3/(Z*H)^2, y3 - Y3/(Z*H)^3, x1 - X4/(Z*H)^2, y1 - Y4/(Z*H)^3]);
