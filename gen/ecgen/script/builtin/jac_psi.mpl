# An endomorphism of a Weierstrass curve, on an affine point that is already conjugated if the map asks for that.
# It takes y^2 = x^3 + ax + b to y^2 = x^3 + cx^2 a x + cx^3 b.
# inputs: x1 y1 cx cy
# outputs: x3 y3
# assume: y1^2 = x1^3 + a*x1 + b
# assume: cy^2 = cx^3

x3 := cx*x1;
y3 := cy*y1;

simplify([y3^2 - x3^3 - cx^2*a*x3 - cx^3*b]);
