# Addition in extended coordinates on ax^2 + y^2 = 1 + dx^2y^2, by a law that is free of d.
# It agrees with the usual law only on the curve.
# inputs: X1 Y1 Z1 T1 X2 Y2 Z2 T2
# assume: a*x1^2 + y1^2 = 1 + d*x1^2*y1^2
# assume: a*x2^2 + y2^2 = 1 + d*x2^2*y2^2
# assume: T1*Z1 = X1*Y1, T2*Z2 = X2*Y2
a := -1;
x1 := X1/Z1; y1 := Y1/Z1; x2 := X2/Z2; y2 := Y2/Z2;
x3 := (x1*y2 + y1*x2)/(1 + d*x1*x2*y1*y2);
y3 := (y1*y2 - a*x1*x2)/(1 - d*x1*x2*y1*y2);

E := T1*Z2 + Z1*T2; H := T1*Z2 - Z1*T2;
F := X1*Y2 - Y1*X2; G := Y1*Y2 + a*X1*X2;
Xout := E*F; Yout := G*H; Zout := F*G; Tout := E*H;

simplify([x3 - Xout/Zout, y3 - Yout/Zout, Tout*Zout - Xout*Yout]);
