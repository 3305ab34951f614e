# Unified addition on -x^2 + y^2 = 1 + dx^2y^2 in extended coordinates, with Q cached as
# (Y - X, Y + X, 2Z, 2dT). It has no exception among points of odd order.
# inputs: X1 Y1 Z1 T1 Diff2 Sum2 TwoZ2 TwoDT2
# outputs: X3 Y3 Z3 T3

T1 := X1*Y1/Z1; Diff2 := Y2 - X2; Sum2 := Y2 + X2; TwoZ2 := 2*Z2; TwoDT2 := 2*d*X2*Y2/Z2;
x1 := X1/Z1; y1 := Y1/Z1; x2 := X2/Z2; y2 := Y2/Z2;
x3 := (x1*y2 + y1*x2)/(1 + d*x1*x2*y1*y2); y3 := (y1*y2 + x1*x2)/(1 - d*x1*x2*y1*y2);

A := (Y1 - X1)*Diff2; B := (Y1 + X1)*Sum2;
C := T1*TwoDT2; D := Z1*TwoZ2;
E := B - A; F := D - C; G := D + C;
H := B + A;
X3 := E*F; Y3 := G*H; Z3 := F*G; T3 := E*H;

simplify([x3 - X3/Z3, y3 - Y3/Z3, x3*y3 - T3/Z3]);
