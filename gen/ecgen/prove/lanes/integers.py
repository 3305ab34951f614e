"""Signed integers as exact sums of unknowns, with their ranges.

An unknown is an input, the product of two sums, or the quotient or remainder of a sum by a power of two.
"""

from collections import defaultdict
from collections.abc import Iterable


class Unknown:
    __slots__ = ("definition", "factors", "high", "is_tabled", "line", "low", "order")

    def __init__(self, order: int, low: int, high: int, line: int) -> None:
        self.order, self.low, self.high, self.line = order, low, high, line
        self.definition: Sum | None = None  # of a remainder
        self.factors: tuple[Sum, Sum] | None = None  # of a product
        self.is_tabled = False  # an input that is a limb of a table of multiples


Sum = dict[Unknown, int]  # never changed once it is made
ONE = Unknown(0, 1, 1, 0)


def constant(value: int) -> Sum:
    return {ONE: value} if value else {}


def as_constant(x: Sum) -> int | None:
    return x.get(ONE, 0) if len(x) <= (ONE in x) else None


def plus(x: Sum, y: Sum, factor: int = 1) -> Sum:
    """x + factor y."""
    total = dict(x)
    for unknown, weight in y.items():
        if weight := total.get(unknown, 0) + factor * weight:
            total[unknown] = weight
        else:
            total.pop(unknown, None)
    return total


def times(x: Sum, factor: int) -> Sum:
    return plus({}, x, factor)


def interval(x: Sum) -> tuple[int, int]:
    low = high = products = 0
    for unknown, weight in x.items():
        products += unknown.factors is not None
        low += weight * (unknown.low if weight > 0 else unknown.high)
        high += weight * (unknown.high if weight > 0 else unknown.low)
    if products < 2:
        return low, high
    centre, radius = _multiplied_out(x)
    return max(low, -((radius - centre) // 4)), min(high, (centre + radius) // 4)


def _about_centre(x: Iterable[tuple[Unknown, int]]) -> list[tuple[int, int]]:
    """Twice the sum, over variables from -1 to 1 that are numbered as their unknowns. Variable 0 is 1."""
    terms = [
        (unknown.order, weight * (unknown.high - unknown.low)) for unknown, weight in x if unknown is not ONE
    ]
    return [(0, sum(weight * (unknown.high + unknown.low) for unknown, weight in x)), *terms]


def _multiplied_out(x: Sum) -> tuple[int, int]:
    """Four times the centre and the radius of the range, once products that cancel have done so."""
    monomials: dict[tuple[int, int], int] = defaultdict(int)
    for i, weight in _about_centre([item for item in x.items() if not item[0].factors]):
        monomials[0, i] += 2 * weight
    for unknown, weight in x.items():
        if unknown.factors:
            left, right = (_about_centre(factor.items()) for factor in unknown.factors)
            for i, a in left:
                a *= weight
                for j, b in right:
                    monomials[(i, j) if i < j else (j, i)] += a * b
    centre = monomials.pop((0, 0))
    return centre, sum(map(abs, monomials.values()))


class Unknowns:
    """Makes unknowns. The same question about the same sums always gets the same one."""

    def __init__(self) -> None:
        self.line = 0  # of the instruction that runs
        self._count = 0
        self._products: dict[object, Sum] = {}
        self._divisions: dict[object, tuple[Sum, Sum]] = {}

    def _new(self, low: int, high: int) -> Unknown:
        self._count += 1
        return Unknown(self._count, low, high, self.line)

    def unknown(self, low: int, high: int) -> Sum:
        return {self._new(low, high): 1} if low < high else constant(low)

    def product(self, x: Sum, y: Sum) -> Sum:
        for fixed, other in ((x, y), (y, x)):
            if (factor := as_constant(fixed)) is not None:
                return times(other, factor)
        key = frozenset((frozenset(x.items()), frozenset(y.items())))
        if key not in self._products:
            ends = [a * b for a in interval(x) for b in interval(y)]
            unknown = self._new(min(ends), max(ends))
            unknown.factors = x, y
            self._products[key] = {unknown: 1}
        return self._products[key]

    def divided(self, x: Sum, bits: int) -> tuple[Sum, Sum]:
        """The quotient by 2^bits, rounded down, and the remainder."""
        mask = (1 << bits) - 1
        whole = {
            u: weight >> bits for u, weight in x.items() if (u is ONE or not weight & mask) and weight >> bits
        }
        rest = plus(x, whole, -1 << bits) if whole else x
        key = frozenset(rest.items()), bits
        if key not in self._divisions:
            low, high = interval(rest)
            quotient = self.unknown(low >> bits, high >> bits)
            remainder = plus(rest, quotient, -1 << bits)
            if low >> bits < high >> bits:
                unknown = self._new(0, mask)
                unknown.definition, remainder = remainder, {unknown: 1}
            self._divisions[key] = quotient, remainder
        quotient, remainder = self._divisions[key]
        return plus(quotient, whole) if whole else quotient, remainder

    def unsigned(self, x: Sum, bits: int) -> Sum:
        """The low bits of x as a number. If x may not fit, a quotient appears, which no later step will cancel."""
        return self.divided(x, bits)[1]

    def signed(self, x: Sum, bits: int) -> Sum:
        low, high = interval(x)
        if -1 << bits - 1 <= low and high < 1 << bits - 1:
            return x
        half = constant(1 << bits - 1)
        return plus(self.unsigned(plus(x, half), bits), half, -1)
