"""The operations of F_p and F_{p^2} on *residues*, the symbolic values modulo p of residues.py."""

import functools
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeVar

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField
from ecgen.prove.core.polynomials import Polynomials
from ecgen.prove.core.residues import Residue, Residues, inverse_of

Parts = list[Residue]  # an element: one part in F_p, or the real and the imaginary part in F_{p^2}
_Item = TypeVar("_Item")


def grouped(items: Sequence[_Item], size: int) -> list[list[_Item]]:
    return [list(items[start : start + size]) for start in range(0, len(items), size)]


class Algebra:
    """The field operations on elements, each of which is a list of its parts' residues."""

    def __init__(self, residues: Residues, field: StatedField) -> None:
        self.residues, self.field = residues, field

    def sum(self, *terms: tuple[int | Fraction, Parts]) -> Parts:
        scaled = [(c.numerator * inverse_of(c.denominator, self.field.prime), x) for c, x in terms]
        return [self.residues.linear((c, x[part]) for c, x in scaled) for part in range(self.field.degree)]

    def elements(self, stored: Sequence[Residue]) -> list[Parts]:
        """Groups stored parts into elements, and takes them out of Montgomery form. The method `stored` undoes that."""
        scale = Fraction(1, self.field.montgomery_r)
        return [self.sum((scale, parts)) for parts in grouped(stored, self.field.degree)]

    def stored(self, elements: Sequence[Parts]) -> list[Residue]:
        return [part for element in elements for part in self.sum((self.field.montgomery_r, element))]

    def inverted(self, stored: Sequence[Residue]) -> list[Residue]:
        """The inverse of each of these stored elements, stored too."""
        return self.stored([self.inverse(element) for element in self.elements(stored)])

    def is_square(self, a: Parts) -> Residue:
        """By Euler's criterion, only a non-square has x^((p - 1)/2) = -1. In F_{p^2}, x is the norm."""
        x = self.product(a, self.conj(a), is_square=False)[0] if self.field.degree == 2 else a[0]
        residues, power = self.residues, self.residues.power(x, self.field.prime // 2)
        return residues.nonzero([residues.linear([(1, power), (1, residues.constant(1))])])

    def constant(self, parts: Sequence[str]) -> Parts:
        one = [self.residues.constant(1)] * self.field.degree
        return [self.sum((Fraction(part), one))[0] for part in parts[: self.field.degree]]

    def conj(self, a: Parts) -> Parts:
        return [a[0], *self.sum((-1, a))[1:]]

    def select(self, condition: Parts, a: Parts, b: Parts) -> Parts:
        """a if the condition is 0, and else b."""
        bit = self.residues.nonzero(condition)
        return [self.residues.choose(bit, x, y) for x, y in zip(a, b, strict=True)]

    def product(self, a: Parts, b: Parts, is_square: bool) -> Parts:
        """Residues are not multiplied out, so each identity for F_{p^2} is written as the code uses it.

        `check_extension` proves them for each field of a manifest, before any other proof.
        """
        times, linear, i2 = self.residues.product, self.residues.linear, self.field.i_squared
        if self.field.degree == 1:
            return [times(a[0], b[0])]
        a_sum, b_sum = (linear([(1, x[0]), (1, x[1])]) for x in (a, b))
        if is_square:
            spread, mixed = times(a_sum, linear([(1, a[0]), (i2, a[1])])), times(a[0], a[1])
            return [linear([(1, spread), (-1 - i2, mixed)]), linear([(2, mixed)])]
        reals, imaginaries = times(a[0], b[0]), times(a[1], b[1])
        if self.field.karatsuba:
            crossed = [(1, times(a_sum, b_sum)), (-1, reals), (-1, imaginaries)]
        else:
            crossed = [(1, times(a[0], b[1])), (1, times(a[1], b[0]))]
        return [linear([(1, reals), (i2, imaginaries)]), linear(crossed)]

    def inverse(self, a: Parts) -> Parts:
        """0 for 0. In F_{p^2}, a times its conjugate lies in F_p."""
        if self.field.degree == 1:
            return [self.residues.inverse(a[0])]
        scale = self.residues.inverse(self.product(a, self.conj(a), is_square=False)[0])
        return [self.residues.product(part, scale) for part in self.conj(a)]

    def power(self, a: Parts, exponent: int) -> Parts:
        if self.field.degree == 1:
            return [self.residues.power(a[0], exponent)]
        return [self.residues.function(("power", exponent, part), *a) for part in range(2)]

    def is_zero(self, a: Parts) -> Residue:
        """The product of (1 xor nonzero(part)) over the parts. It is multiplied out, to match `trace.Boolean`."""
        tests = [self.residues.nonzero([part]) for part in a]
        return self.residues.boolean([[], tests] if len(a) == 1 else [[], tests[:1], tests[1:], tests])

    def is_odd(self, a: Parts) -> Residue:
        """Whether the first part that is not 0 is odd, when it is fully reduced."""
        odd = [self.residues.least_bits(part, 0, 1) for part in a]
        return self.residues.boolean([odd[:1], *([self.is_zero(a[:1]), bit] for bit in odd[1:])])

    def root_of_square(self, a: Parts) -> Parts:
        """A root, if there is one. Where no formula gives it, it is what the proved `shared_root_of_square` returns."""
        residues, p, one = self.residues, self.field.prime, self.residues.constant(1)
        times, x = residues.product, a[0]
        if self.field.degree == 2 or p % 8 == 1:
            return [
                residues.function(("root of a square", self.field.degree, part), *a) for part in range(len(a))
            ]
        if p % 4 == 3:
            return [residues.power(x, (p + 1) // 4)]
        twice = residues.linear([(2, x)])  # Atkin's formula
        b = residues.power(twice, (p - 5) // 8)
        return [times(times(x, b), residues.linear([(1, times(twice, times(b, b))), (-1, one)]))]

    def square_root(self, a: Parts) -> tuple[Parts, Residue]:
        """Returns the root that is not odd and the flag 1, or for a non-square, 0 and the flag 0."""
        choose, root = self.residues.choose, self.root_of_square(a)
        found = self.is_zero(self.sum((1, self.product(root, root, is_square=True)), (-1, a)))
        is_odd, fails = self.is_odd(root), self.residues.boolean([[found], []])
        pairs = zip(root, self.sum((-1, root)), strict=True)
        return [choose(fails, choose(is_odd, part, negated), {}) for part, negated in pairs], found


@functools.cache
def check_extension(field: StatedField) -> None:
    """Checks that F_p[i] is a field, and that the identities of `Algebra.product` are its product and its square."""
    p, i2 = field.prime, field.i_squared
    if pow(i2, p // 2, p) != p - 1:
        raise NotProved(f"{i2} is a square modulo p, so it cannot be i^2")
    ring = Polynomials(p)
    a, b = ([ring.variable((name, part)) for part in range(2)] for name in "ab")
    for x, y in ((a, b), (a, a)):
        real = ring.linear([(1, ring.product(x[0], y[0])), (i2, ring.product(x[1], y[1]))])
        imaginary = ring.linear([(1, ring.product(x[0], y[1])), (1, ring.product(x[1], y[0]))])
        if Algebra(ring, field).product(x, y, is_square=x is y) != [real, imaginary]:
            raise NotProved("an identity for F_{p^2} does not hold")
