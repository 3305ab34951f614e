# (u, v) -> (cu u + shift, cv v), where u = (1 + y)/(1 - y) and v = u/x, on an Edwards point that is cached as
# (Y - X, Y + X, 2Z, 2dT) and already conjugated if the map asks for that. The point has odd order, and is not neutral.
# inputs: Diff1 Sum1 TwoZ1 TwoDT1 cu shift cv d
# outputs: Diff3 Sum3 TwoZ3 TwoDT3

Diff1 := (y1 - x1)*Z1; Sum1 := (y1 + x1)*Z1; TwoZ1 := 2*Z1;
u1 := (1 + y1)/(1 - y1);
u3 := cu*u1 + shift; v3 := cv*u1/x1;
x3 := u3/v3; y3 := (u3 - 1)/(u3 + 1);

X := Sum1 - Diff1; Y := Sum1 + Diff1;
Above := TwoZ1 + Y; Below := TwoZ1 - Y;
U := cu*Above + shift*Below;
# x3 = E/G and y3 = H/F
E := U*X; G := cv*(Above*TwoZ1);
H := U - Below; F := U + Below;
X3 := E*F; Y3 := G*H;
Diff3 := Y3 - X3; Sum3 := Y3 + X3;
TwoZ3 := 2*(F*G);
TwoDT3 := 2*d*(E*H);

Z3 := TwoZ3/2;
simplify([y3 - x3 - Diff3/Z3, y3 + x3 - Sum3/Z3, 2*d*x3*y3 - TwoDT3/Z3]);
