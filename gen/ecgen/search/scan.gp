\\ Walks one coefficient c to the first curve whose group orders are as wanted. See rule.py.

\\ A Weierstrass model of the curve, or [] if it is singular.
curve_of(model, c, p) =
{
  ellinit(if(model == "weierstrass", [-3, c],
             model == "edwards", [0, 2*(c - 1), 0, (c + 1)^2, 0],
             [0, c, 0, 1, 0]), p);
}

\\ Necessary for the least power of 2 in both orders, and far cheaper than a count.
\\ A cubic without roots has a square discriminant. The Edwards test is NUMS' Lemma 3. On a Montgomery
\\ curve, 8 divides the order unless there is one point of order 2 and the point of order 4 has x = -1.
least_two_part(model, c, p) =
{
  if(model == "weierstrass", kronecker(3*(4 - c^2), p) == 1,
     p % 4 == 1, 1,
     model == "edwards", kronecker(c, p) == 1 && kronecker(c + 1, p) == -1,
     kronecker(c - 2, p) == 1 && kronecker(c + 2, p) == -1);
}

\\ A root of the division polynomial is the x of a point of order 3 on the curve or on its twist.
\\ SEA's early abort misses some of these and counts on, which would be half of the whole search.
has_three_torsion(E, p) = #polrootsmod(elldivpol(E, 3), p) > 0;

is_prime_times(n, cofactor) = n % cofactor == 0 && n >= 5*cofactor && ispseudoprime(n/cofactor);

\\ The trace if the curve and its twist have the least cofactors, else 0.
twist_secure_trace(model, c, p) =
{
  my(E, n, h = if(model == "weierstrass", 1, 4));
  if(!least_two_part(model, c, p), return(0));
  E = curve_of(model, c, p);
  if(!#E || has_three_torsion(E, p), return(0));
  \\ In a tiny field, the small prime that would abort the count may be the order itself.
  n = if(p < 2^32, ellcard(E), ellsea(E, -h));
  if(!n, return(0));
  foreach([n, 2*p + 2 - n], m,
    if(!is_prime_times(m, h) && !(h == 4 && p % 4 == 1 && is_prime_times(m, 8)), return(0)));
  p + 1 - n;
}

\\ The trace t if the quadratic twist over F_{p^2}, which has (p-1)^2 + t^2 points, has the least cofactor.
gls_trace(model, c, p) =
{
  my(E = curve_of(model, c, p), t);
  if(!#E, return(0));
  t = p + 1 - ellcard(E);
  if(is_prime_times((p - 1)^2 + t^2, if(model == "weierstrass", 1, 4)), t, 0);
}

\\ [c, trace] for the first hit in [first, stop), or []. Signs and embedding degrees are left to the caller.
scan(trace_of, model, p, first, stop, step) =
{
  forstep(c = first, stop - 1, step, my(t = trace_of(model, c, p)); if(t, return([c, t])));
  [];
}
