"""Curves that are small enough to list all their points."""

import functools
import itertools
import random

import pytest
from sympy import primefactors, primerange

from support.curves import Law, curve_file, library
from support.libraries import PATHS, generated


class Tiny:
    """Counts the points by brute force, and takes the largest prime factor as the order."""

    def __init__(self, model, prime, extra="", comb=None, targets=PATHS[:1], **coefficients):
        self.law, self.options = Law(model, prime, **coefficients), {"comb": comb, "targets": targets}
        self.points = self.law.affine_points()
        at_infinity = 1
        if model == "edwards":
            a, d = coefficients["a"], coefficients["d"]
            at_infinity = 2 * sum(pow(value, prime // 2, prime) == 1 for value in (a * d, d))
        self.count = len(self.points) + at_infinity
        self.order = max(primefactors(self.count), default=1)
        self.cofactor = self.count // self.order
        values = coefficients | {"prime": prime, "order": self.order, "cofactor": self.cofactor}
        self.text = f'model = "{model}"\n{extra}\n' + "".join(f"{k} = {v}\n" for k, v in values.items())

    @functools.cached_property
    def file(self):
        return curve_file(self.text)

    @property
    def directory(self):
        return generated(curve=str(self.file), **self.options)[0]

    @functools.cached_property
    def lib(self):
        return library(self.file, **self.options)

    @functools.cached_property
    def group(self):
        """The multiples of the generator, by logarithm."""
        g = self.lib.result("point_generator")[1]
        assert g in self.points and g != self.law.identity
        multiples = [self.law.identity, *itertools.accumulate([g] * self.order, self.law.add)]
        assert multiples.pop() == self.law.identity
        return multiples


def drawn(model, count):
    """Valid curves with seeded random coefficients and comb sizes. Their libraries have every path."""
    rng, primes, found = random.Random(model), list(primerange(5, 130)), []
    while len(found) < count:
        p = rng.choice(primes)
        a, b = rng.choice([-3, -1, 0, 1, rng.randrange(p)]), rng.randrange(p)
        coefficients, discriminant = {
            "weierstrass": ({"a": a, "b": b}, 4 * a**3 + 27 * b**2),
            "edwards": ({"a": a, "d": b}, a * b * (a - b)),
            "montgomery": ({"A": b}, b * b - 4),
        }[model]
        if discriminant % p:
            comb = f"{rng.randrange(2, 8)}x{rng.randrange(1, 4)}"
            curve = Tiny(model, p, comb=comb, targets=(), **coefficients)
            # A twist of order 2^k leaves a default clamp no bit of the secret, and such a file is refused.
            can_clamp = model != "montgomery" or (2 * p + 2 - curve.count) % 2 ** p.bit_length()
            if curve.order >= 5 and curve.cofactor % curve.order and can_clamp:
                found.append(pytest.param(curve, id=f"{model}-{len(found)}", marks=pytest.mark.exhaustive))
    return found


GROUPS = [
    pytest.param(Tiny("weierstrass", 5, a=3, b=2), id="order 5, the least"),
    pytest.param(Tiny("weierstrass", 103, a=-3, b=15, comb="2x1"), id="prime order, the widest window"),
    pytest.param(Tiny("weierstrass", 139, a=0, b=3), id="a = 0, odd cofactor"),
    pytest.param(Tiny("weierstrass", 257, a=50, b=15, comb="3x2"), id="any a, cofactor 12, two bytes"),
    pytest.param(Tiny("edwards", 211, a=-1, d=11), id="incomplete, order 17, cofactor 12"),
    pytest.param(Tiny("edwards", 241, a=7, d=8, comb="2x2"), id="any a, d a square, cofactor 8"),
    *drawn("weierstrass", 12),
    *drawn("edwards", 12),
]
