# As hom_add, where a product by b is only a few sums. It is then two layers of six products, and keeps no multiple of b.
# inputs: X1 Y1 Z1 X2 Y2 Z2 a b
# outputs: X3 Y3 Z3
# assume: y1^2 = x1^3 + a*x1 + b
# assume: y2^2 = x2^3 + a*x2 + b

x1 := X1/Z1; y1 := Y1/Z1; x2 := X2/Z2; y2 := Y2/Z2;
slope := (y2 - y1)/(x2 - x1);
x3 := slope^2 - x1 - x2; y3 := slope*(x1 - x3) - y1;

XX := X1*X2; F := Y1*Y2; ZZ := Z1*Z2;
D := (X1 + Y1)*(X2 + Y2) - XX - F;
E := (Y1 + Z1)*(Y2 + Z2) - F - ZZ;
S := (X1 + Z1)*(X2 + Z2) - XX - ZZ;
A := a*S + 3*b*ZZ;
B := a*XX + 3*b*S - a^2*ZZ;
C := 3*XX + a*ZZ;
X3 := D*(F - A) - E*B;
Y3 := (F + A)*(F - A) + C*B;
Z3 := E*(F + A) + D*C;

simplify([x3 - X3/Z3, y3 - Y3/Z3]);
