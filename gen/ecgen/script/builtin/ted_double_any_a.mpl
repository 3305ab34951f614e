# Doubling on ax^2 + y^2 = 1 + dx^2y^2 in (X : Y : Z). It is right on the whole curve, also at infinity.
# inputs: X1 Y1 Z1 a
# outputs: X3 Y3 Z3
# assume: y1^2 + a*x1^2 = 1 + d*x1^2*y1^2

x1 := X1/Z1; y1 := Y1/Z1;
x3 := 2*x1*y1/(1 + d*x1^2*y1^2); y3 := (y1^2 - a*x1^2)/(1 - d*x1^2*y1^2);

(X3, Y3, Z3, T3) := ted_extended_double_any_a(X1, Y1, Z1, a);

simplify([x3 - X3/Z3, y3 - Y3/Z3]);
