# Seven arguments, so that one is on the stack, and each kind of step that a formula compiles to.
# inputs: X Y Z T U
# outputs: Xout Yout
A := (X + Y)^2;
B := X*Z - 3*T*U;
Xout := A*B - 5*Y/2;
Yout := select(X - Z, B + 7, 2*X - U);
