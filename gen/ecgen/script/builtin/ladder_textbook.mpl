# One step of the Montgomery ladder on y^2 = x^3 + A x^2 + x, in the form of RFC 7748 but with
# a24 = (A + 2)/4: from P = (X2 : Z2), Q = (X3 : Z3) and x(Q - P) = X1, it gives 2P and P + Q.
# inputs: X1 X2 Z2 X3 Z3 a24
# outputs: X4 Z4 X5 Z5

x2 := X2/Z2; x3 := X3/Z3;
doubled := (x2^2 - 1)^2/(4*x2*(x2^2 + (4*a24 - 2)*x2 + 1));
added := (x2*x3 - 1)^2/(X1*(x2 - x3)^2);

A := X2 + Z2; B := X2 - Z2;
C := X3 + Z3; D := X3 - Z3;
AA := A^2; BB := B^2;
DA := D*A; CB := C*B;
E := AA - BB;
X4 := AA*BB;
Z4 := E*(BB + a24*E);
X5 := (DA + CB)^2;
Z5 := X1*(DA - CB)^2;

simplify([doubled - X4/Z4, added - X5/Z5]);
