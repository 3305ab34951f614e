# 2P on y^2 = x^3 + ax + b, and P again as (X4, Y4), with the same Z. It starts a table of odd multiples.
# inputs: X1 Y1 Z1 a
# outputs: X3 Y3 X4 Y4 Z3

x1 := X1/Z1^2; y1 := Y1/Z1^3;
slope := (3*x1^2 + a)/(2*y1);
x3 := slope^2 - 2*x1; y3 := slope*(x1 - x3) - y1;

M := (3*X1^2 + a*Z1^4)/2;
YY := Y1^2;
X4 := X1*YY;
Y4 := YY^2;
Z3 := Y1*Z1;
X3 := M^2 - 2*X4;
Y3 := M*(X4 - X3) - Y4;

simplify([x3 - X3/Z3^2, y3 - Y3/Z3^3, x1 - X4/Z3^2, y1 - Y4/Z3^3]);
