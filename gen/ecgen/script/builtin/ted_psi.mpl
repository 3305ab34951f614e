# (x, y) -> (cx x, y) on an Edwards point that is cached as (Y - X, Y + X, 2Z, 2dT) and already conjugated.
# ct is 2 cx d/conj(d).
# inputs: Diff1 Sum1 TwoZ1 TwoDT1 cx ct
# outputs: Diff3 Sum3 TwoZ3 TwoDT3
# assume: ct*old_d = 2*cx*d

Diff1 := (y1 - x1)*Z1; Sum1 := (y1 + x1)*Z1; TwoZ1 := 2*Z1; TwoDT1 := 2*old_d*x1*y1*Z1;
x3 := cx*x1; y3 := y1;

X := cx*(Sum1 - Diff1); Y := Sum1 + Diff1;
Diff3 := Y - X; Sum3 := Y + X;
TwoZ3 := 2*TwoZ1;
TwoDT3 := ct*TwoDT1;

Z3 := TwoZ3/2;
simplify([y3 - x3 - Diff3/Z3, y3 + x3 - Sum3/Z3, 2*d*x3*y3 - TwoDT3/Z3]);
