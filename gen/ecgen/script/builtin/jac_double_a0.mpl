# Jacobian doubling on y^2 = x^3 + b. The result is scaled by 1/2, which trades the small multiples
# for one halving. The identity and points of order 2 give Z = 0.
# inputs: X1 Y1 Z1
# outputs: X3 Y3 Z3

x1 := X1/Z1^2; y1 := Y1/Z1^3;
slope := (3*x1^2)/(2*y1);
x3 := slope^2 - 2*x1; y3 := slope*(x1 - x3) - y1;

M := 3*X1^2/2;
YY := Y1^2;
V := X1*YY;
Z3 := Y1*Z1;
X3 := M^2 - 2*V;
Y3 := M*(V - X3) - YY^2;

simplify([x3 - X3/Z3^2, y3 - Y3/Z3^3]);
