# Unified addition on ax^2 + y^2 = 1 + dx^2y^2 in (X : Y : Z). It has no exception among points of odd order.
# inputs: X1 Y1 Z1 X2 Y2 Z2 a d
# outputs: X3 Y3 Z3

x1 := X1/Z1; y1 := Y1/Z1; x2 := X2/Z2; y2 := Y2/Z2;
x3 := (x1*y2 + y1*x2)/(1 + d*x1*x2*y1*y2); y3 := (y1*y2 - a*x1*x2)/(1 - d*x1*x2*y1*y2);

A := Z1*Z2; AA := A^2;
XX := X1*X2; YY := Y1*Y2;
C := d*(XX*YY);
F := AA - C; G := AA + C;
X3 := A*F*((X1 + Y1)*(X2 + Y2) - XX - YY);
Y3 := A*G*(YY - a*XX);
Z3 := F*G;

simplify([x3 - X3/Z3, y3 - Y3/Z3]);
