# Four Jacobian doublings on y^2 = x^3 + ax + b, which compute a Z^4 only once.
# inputs: X1 Y1 Z1 a
# outputs: X5 Y5 Z5

x1 := X1/Z1^2; y1 := Y1/Z1^3;
slope := (3*x1^2 + a)/(2*y1); x2 := slope^2 - 2*x1; y2 := slope*(x1 - x2) - y1;
slope := (3*x2^2 + a)/(2*y2); x3 := slope^2 - 2*x2; y3 := slope*(x2 - x3) - y2;
slope := (3*x3^2 + a)/(2*y3); x4 := slope^2 - 2*x3; y4 := slope*(x3 - x4) - y3;
slope := (3*x4^2 + a)/(2*y4); x5 := slope^2 - 2*x4; y5 := slope*(x4 - x5) - y4;

(X2, Y2, Z2, W2) := jac_modified_double(X1, Y1, Z1, a*Z1^4);
(X3, Y3, Z3, W3) := jac_modified_double(X2, Y2, Z2, W2);
(X4, Y4, Z4, W4) := jac_modified_double(X3, Y3, Z3, W3);
(X5, Y5, Z5, W5) := jac_modified_double(X4, Y4, Z4, W4);

simplify([x5 - X5/Z5^2, y5 - Y5/Z5^3]);
