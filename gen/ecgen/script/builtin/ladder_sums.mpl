# One step of the Montgomery ladder on y^2 = x^3 + Ax^2 + x, with each point held as (X + Z, X - Z).
# From P, Q, u = x(Q - P) and a copy R of P or of Q, it gives 2R and P + Q. The sum is symmetric in P and Q,
# so the ladder selects R and swaps nothing.
# inputs: u SumP DiffP SumQ DiffQ SumR DiffR a24
# outputs: Sum4 Diff4 Sum5 Diff5

xp := (SumP + DiffP)/(SumP - DiffP); xq := (SumQ + DiffQ)/(SumQ - DiffQ); xr := (SumR + DiffR)/(SumR - DiffR);
doubled := (xr^2 - 1)^2/(4*xr*(xr^2 + (4*a24 - 2)*xr + 1));
added := (xp*xq - 1)^2/(u*(xp - xq)^2);

DA := DiffQ*SumP; CB := SumQ*DiffP;
AA := SumR^2; BB := DiffR^2;
E := AA - BB;
X4 := AA*BB;
Z4 := E*(BB + a24*E);
X5 := (DA + CB)^2;
Z5 := u*(DA - CB)^2;
Sum4 := X4 + Z4; Diff4 := X4 - Z4;
Sum5 := X5 + Z5; Diff5 := X5 - Z5;

simplify([doubled - (Sum4 + Diff4)/(Sum4 - Diff4), added - (Sum5 + Diff5)/(Sum5 - Diff5)]);
