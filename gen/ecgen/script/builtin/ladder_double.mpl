# 2P on y^2 = x^3 + Ax^2 + x from x = X1/Z1 alone, with a24 = (A + 2)/4.
# inputs: X1 Z1 a24
# outputs: X3 Z3

x1 := X1/Z1;
x3 := (x1^2 - 1)^2/(4*x1*(x1^2 + (4*a24 - 2)*x1 + 1));

AA := (X1 + Z1)^2; BB := (X1 - Z1)^2;
E := AA - BB;
X3 := AA*BB;
Z3 := E*(BB + a24*E);

simplify([x3 - X3/Z3]);
