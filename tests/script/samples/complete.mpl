# Jacobian addition that turns into a doubling for equal points and lets a neutral operand pass.
# inputs: X1 Y1 Z1 X2 Y2 Z2 a
# assume: Y1^2 = X1^3 + a*X1*Z1^4 + b*Z1^6
# assume: Y2^2 = X2^3 + a*X2*Z2^4 + b*Z2^6
x1 := X1/Z1^2; y1 := Y1/Z1^3; x2 := X2/Z2^2; y2 := Y2/Z2^3;
# On the curve, this slope is that of the chord and that of the tangent.
slope := (x1^2 + x1*x2 + x2^2 + a)/(y1 + y2);
x3 := slope^2 - x1 - x2; y3 := slope*(x1 - x3) - y1;

U := X1*Z2^2; S := Y1*Z2^3;
H := X2*Z1^2 - U; R := Y2*Z1^3 - S;
Xsum := R^2 - H^3 - 2*U*H^2;
Ysum := R*(U*H^2 - Xsum) - S*H^3;
Zsum := Z1*Z2*H;
(Xdbl, Ydbl, Zdbl) := double(X1, Y1, Z1, a);
Xout := select(Z1, X2, select(Z2, X1, select(H, select(R, Xdbl, Xsum), Xsum)));
Yout := select(Z1, Y2, select(Z2, Y1, select(H, select(R, Ydbl, Ysum), Ysum)));
Zout := select(Z1, Z2, select(Z2, Z1, select(H, select(R, Zdbl, Zsum), Zsum)));

simplify([x3*Zout^2 - Xout, y3*Zout^3 - Yout]);
