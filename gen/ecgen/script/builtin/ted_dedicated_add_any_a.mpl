# Dedicated addition on ax^2 + y^2 = 1 + dx^2y^2 in extended coordinates, after Hisil, Wong, Carter and
# Dawson. It needs no d. Among points of odd order, it fails only for P = Q.
# inputs: X1 Y1 Z1 T1 X2 Y2 Z2 T2 a
# outputs: X3 Y3 Z3 T3
# assume: y1^2 + a*x1^2 = 1 + d*x1^2*y1^2
# assume: y2^2 + a*x2^2 = 1 + d*x2^2*y2^2

T1 := X1*Y1/Z1; T2 := X2*Y2/Z2;
x1 := X1/Z1; y1 := Y1/Z1; x2 := X2/Z2; y2 := Y2/Z2;
x3 := (x1*y2 + y1*x2)/(1 + d*x1*x2*y1*y2); y3 := (y1*y2 - a*x1*x2)/(1 - d*x1*x2*y1*y2);

A := (Y1 - X1)*(Y2 + X2); B := (Y1 + X1)*(Y2 - X2);
C := Z1*(2*T2); D := T1*(2*Z2);
E := D + C; F := B - A; H := D - C;
G := B + A + (2*a + 2)*(X1*X2);
X3 := E*F; Y3 := G*H; Z3 := F*G; T3 := E*H;

simplify([x3 - X3/Z3, y3 - Y3/Z3, x3*y3 - T3/Z3]);
