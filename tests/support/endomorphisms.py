"""Small curves with each kind of endomorphism, and F_{p^2} for the textbook group law. Neither uses ecgen."""

import functools
import itertools
import random
from fractions import Fraction

from sympy import Matrix

from support.curves import Law, curve_file
from support.reference import i_squared


class Pair:
    """re + im i, with the operators that `Law` applies to integers."""

    def __init__(self, p, re, im=0):
        self.p, self.parts = p, (re % p, im % p)

    def _of(self, other):
        return other if isinstance(other, Pair) else Pair(self.p, other)

    def __add__(self, other):
        (a, b), (c, d) = self.parts, self._of(other).parts
        return Pair(self.p, a + c, b + d)

    def __mul__(self, other):
        (a, b), (c, d) = self.parts, self._of(other).parts
        return Pair(self.p, a * c + i_squared(self.p) * b * d, a * d + b * c)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self + other

    def __mod__(self, _p):
        return self

    def __pow__(self, exponent, _p=None):
        if exponent >= 0:
            return functools.reduce(Pair.__mul__, [self] * exponent)
        conjugate = Pair(self.p, self.parts[0], -self.parts[1])
        return conjugate * pow((self * conjugate).parts[0], -1, self.p)

    def __eq__(self, other):
        return self.parts == self._of(other).parts

    def __bool__(self):
        return any(self.parts)


class Small:
    """A curve file, whose order PARI/GP has counted. Coefficients over F_{p^2} are [real, imaginary]."""

    def __init__(self, model, prime, order, cofactor, dimension, **coefficients):
        self.prime, self.order, self.cofactor, self.dimension = prime, order, cofactor, dimension
        self.degree = 2 if isinstance(coefficients["a"], list) else 1
        self.law = Law(model, prime, **{key: self.element(value) for key, value in coefficients.items()})
        values = coefficients | {"prime": prime, "order": order, "cofactor": cofactor}
        self.text = f'model = "{model}"\nextension_degree = {self.degree}\n'
        self.text += "".join(f"{key} = {value}\n" for key, value in values.items())

    @functools.cached_property
    def file(self):
        return curve_file(self.text)

    def element(self, value):
        return Pair(self.prime, *value) if self.degree == 2 else value

    def plain(self, point):
        """As `CurveLibrary` writes a point."""
        if point is None or self.degree == 1:
            return point and tuple(point)
        return tuple((Pair(self.prime, 0) + value).parts for value in point)

    def multiples(self, generator):
        """By logarithm."""
        steps = itertools.repeat(tuple(map(self.element, generator)), self.order)
        found = [*map(self.plain, (self.law.identity, *itertools.accumulate(steps, self.law.add)))]
        assert found.pop() == found[0] != found[1]
        return found

    def affine_points(self):
        values = [*itertools.product(range(self.prime), repeat=2)] if self.degree == 2 else range(self.prime)
        elements = [self.element(value) for value in values]
        law, roots, found = self.law, {}, []
        for y in elements:
            roots.setdefault(self.plain([y * y % law.p]), []).append(y)
        for x in elements:
            is_edwards = law.model == "edwards"
            top, bottom = (
                (1 - law.a * x * x, 1 - law.d * x * x) if is_edwards else (x**3 + law.a * x + law.a6, 1)
            )
            if bottom % law.p:
                found += [(x, y) for y in roots.get(self.plain([top * pow(bottom, -1, law.p) % law.p]), ())]
        assert all(law.contains(*xy) for xy in found)
        return [*map(self.plain, found)]


SMALL = {
    "GLS, Weierstrass": Small("weierstrass", 11, 109, 1, 2, a=[0, 5], b=[1, 10]),
    "GLS, Edwards": Small("edwards", 19, 97, 4, 2, a=[-1, -1], d=[7, 7]),
    "GLS, Edwards with d/a outside F_p": Small("edwards", 23, 137, 4, 2, a=[11, 1], d=[12, 3]),
    "sextic twist, Edwards": Small("edwards", 19, 97, 4, 4, a=[3, 1], d=[1, 3]),
    "sextic twist": Small("weierstrass", 7, 61, 1, 4, a=[0, 0], b=[2, 1]),
    "quartic twist": Small("weierstrass", 13, 97, 2, 4, a=[2, 1], b=[0, 0]),
    "j = 1728": Small("weierstrass", 197, 113, 2, 2, a=2, b=0),
    "j = 1728, Edwards": Small("edwards", 397, 109, 4, 2, a=2, d=-2),
}
# These are large enough for some rounds to do without complete additions.
MEDIUM = {
    "GLS, 16 bits": Small("weierstrass", 251, 62581, 1, 2, a=[0, -6], b=[233, 18]),
    "sextic twist, 20 bits": Small("weierstrass", 1021, 1042609, 1, 4, a=[0, 0], b=[6, 1]),
}


def cell_scalars(order, eigenvalue, basis):
    """Scalars at the corners, edges and faces of the lattice's cell, and of the doubled cell of odd parts."""
    rng, size, found = random.Random(order), len(basis), set()
    for weights in itertools.product((-1, 0, 1), repeat=size):
        for divisor in (1, 2):
            corner = [
                sum(w * row[j] for w, row in zip(weights, basis, strict=True)) // divisor for j in range(size)
            ]
            inside = [x - (x >> 56) | 1 for x in corner]
            nearby = [[x + rng.randrange(-3, 4) for x in corner] for _ in range(12 if all(weights) else 1)]
            for vector in (corner, inside, *nearby):
                found.add(sum(x * eigenvalue**j for j, x in enumerate(vector)) % order)
    return sorted(found)


def coordinates_in(basis):
    """The function that gives a vector's exact coordinates."""
    determinant = int(Matrix(basis).det())
    columns = [[*map(int, row)] for row in Matrix(basis).adjugate().T.tolist()]
    return lambda vector: [Fraction(sum(map(int.__mul__, column, vector)), determinant) for column in columns]
