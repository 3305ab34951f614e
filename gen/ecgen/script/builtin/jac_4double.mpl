# Four Jacobian doublings on y^2 = x^3 - 3x + b, merged so that one can start before the last has ended.
# inputs: X1 Y1 Z1
# outputs: X5 Y5 Z5

x1 := X1/Z1^2; y1 := Y1/Z1^3;
slope := (3*x1^2 - 3)/(2*y1); x2 := slope^2 - 2*x1; y2 := slope*(x1 - x2) - y1;
slope := (3*x2^2 - 3)/(2*y2); x3 := slope^2 - 2*x2; y3 := slope*(x2 - x3) - y2;
slope := (3*x3^2 - 3)/(2*y3); x4 := slope^2 - 2*x3; y4 := slope*(x3 - x4) - y3;
slope := (3*x4^2 - 3)/(2*y4); x5 := slope^2 - 2*x4; y5 := slope*(x4 - x5) - y4;

(X2, Y2, Z2) := jac_double(X1, Y1, Z1);
(X3, Y3, Z3) := jac_double(X2, Y2, Z2);
(X4, Y4, Z4) := jac_double(X3, Y3, Z3);
(X5, Y5, Z5) := jac_double(X4, Y4, Z4);

simplify([x5 - X5/Z5^2, y5 - Y5/Z5^3]);
