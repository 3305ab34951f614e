# Jacobian doubling on y^2 = x^3 + ax + b that carries W = a Z^4 from one doubling to the next.
# inputs: X1 Y1 Z1 W1
# outputs: X3 Y3 Z3 W3

x1 := X1/Z1^2; y1 := Y1/Z1^3; coefficient := W1/Z1^4;
slope := (3*x1^2 + coefficient)/(2*y1);
x3 := slope^2 - 2*x1; y3 := slope*(x1 - x3) - y1;

M := (3*X1^2 + W1)/2;
YY := Y1^2;
V := X1*YY;
YYYY := YY^2;
Z3 := Y1*Z1;
X3 := M^2 - 2*V;
Y3 := M*(V - X3) - YYYY;
W3 := YYYY*W1;

simplify([x3 - X3/Z3^2, y3 - Y3/Z3^3, coefficient - W3/Z3^4]);
