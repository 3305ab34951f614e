# Jacobian doubling on y^2 = x^3 + ax + b.
# inputs: X1 Y1 Z1 a
# outputs: Xout Yout Zout
x1 := X1/Z1^2; y1 := Y1/Z1^3;
slope := (3*x1^2 + a)/(2*y1);
x3 := slope^2 - 2*x1; y3 := slope*(x1 - x3) - y1;

YY := Y1^2;
S := 4*X1*YY;
M := 3*X1^2 + a*Z1^4;
Xout := M^2 - 2*S;
Yout := M*(S - Xout) - 8*YY^2;
Zout := 2*Y1*Z1;

simplify([x3 - Xout/Zout^2, y3 - Yout/Zout^3]);
