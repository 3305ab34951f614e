# Doubling on ax^2 + y^2 = 1 + dx^2y^2, from (X : Y : Z) to extended coordinates, with T = XY/Z.
# inputs: X1 Y1 Z1 a
# outputs: X3 Y3 Z3 T3
# assume: y1^2 + a*x1^2 = 1 + d*x1^2*y1^2

x1 := X1/Z1; y1 := Y1/Z1;
x3 := 2*x1*y1/(1 + d*x1^2*y1^2); y3 := (y1^2 - a*x1^2)/(1 - d*x1^2*y1^2);

XX := X1^2; YY := Y1^2;
E := (2*X1)*Y1;
G := YY + a*XX;
H := YY - a*XX;
F := 2*Z1^2 - G;
X3 := E*F; Y3 := G*H; Z3 := F*G; T3 := E*H;

simplify([x3 - X3/Z3, y3 - Y3/Z3, x3*y3 - T3/Z3]);
