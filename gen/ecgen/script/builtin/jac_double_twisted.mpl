# Jacobian doubling on y^2 = x^3 - 3 mu^2 x + b, the twist by a small mu of a curve with a = -3. The result is
# scaled by 1/2. The identity and points of order 2 give Z = 0.
# inputs: X1 Y1 Z1 mu
# outputs: X3 Y3 Z3

x1 := X1/Z1^2; y1 := Y1/Z1^3;
slope := (3*x1^2 - 3*mu^2)/(2*y1);
x3 := slope^2 - 2*x1; y3 := slope*(x1 - x3) - y1;

W := mu*Z1^2;
M := 3*((X1 + W)*(X1 - W))/2;
YY := Y1^2;
V := X1*YY;
Z3 := Y1*Z1;
X3 := M^2 - 2*V;
Y3 := M*(V - X3) - YY^2;

simplify([x3 - X3/Z3^2, y3 - Y3/Z3^3]);
