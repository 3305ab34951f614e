"""Vectors, each with the exact range of the integers that its lanes stand for.

A lane holds its integer only modulo 2^64, or 2^32 for a half, so a sum may wrap without harm. An operation that needs
the integer itself, such as a right shift, first checks that it fits.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ecgen.field.shape import signed_powers
from ecgen.lanes import ir
from ecgen.lanes.ir import Code, Vector


class Unfit(Exception):
    """This representation, or this way to compute, cannot hold the values. The message says why."""


class Range(NamedTuple):
    """The integers from `low` to `high`, both included."""

    low: int
    high: int

    @property
    def size(self) -> int:
        return max(-self.low, self.high)

    def plus(self, other: "Range") -> "Range":
        return Range(self.low + other.low, self.high + other.high)

    def times(self, other: "Range") -> "Range":
        """The range of a product. It is symmetric about 0, as the prover finds no tighter one in a sum of products."""
        return Range(-self.size * other.size, self.size * other.size)

    def scaled(self, factor: int) -> "Range":
        return Range(*sorted((factor * self.low, factor * self.high)))

    def shifted(self, bits: int) -> "Range":
        return Range(self.low >> bits, self.high >> bits)

    def meet(self, other: "Range") -> "Range":
        return Range(max(self.low, other.low), min(self.high, other.high))

    def within(self, other: "Range") -> bool:
        return other.low <= self.low and self.high <= other.high


def unsigned(bits: int) -> Range:
    return Range(0, (1 << bits) - 1)


def signed(bits: int) -> Range:
    return Range(-(1 << bits - 1), (1 << bits - 1) - 1)


def hull(ranges: Iterable[Range]) -> Range:
    """The least range that holds all of these."""
    lows, highs = zip(*ranges, strict=True)
    return Range(min(lows), max(highs))


def total(ranges: Iterable[Range]) -> Range:
    """The range of a sum."""
    lows, highs = zip(Range(0, 0), *ranges, strict=True)
    return Range(sum(lows), sum(highs))


def require(actual: Range, allowed: Range) -> None:
    if not actual.within(allowed):
        raise Unfit("a lane would overflow")


class Limb(NamedTuple):
    vector: Vector
    range: Range


def number(*lanes: int) -> Limb:
    """A constant: one number for all lanes, or one for each."""
    return Limb(ir.constant(*lanes), Range(min(lanes), max(lanes)))


def words_up_to(bound: int, vectors: Iterable[Vector]) -> list[Limb]:
    """The 64-bit words of a number that is at most `bound`, lowest first."""
    return [Limb(x, unsigned(64).meet(Range(0, bound >> 64 * k))) for k, x in enumerate(vectors)]


def deferred(limb: Limb) -> Limb:
    ir.deferred(limb.vector)
    return limb


def add(x: Limb | None, y: Limb, code: Code = Code.ADD) -> Limb:
    return y if x is None else Limb(ir.apply(code, x.vector, y.vector), x.range.plus(y.range))


def subtract(x: Limb, y: Limb, code: Code = Code.SUBTRACT) -> Limb:
    return Limb(ir.apply(code, x.vector, y.vector), x.range.plus(y.range.scaled(-1)))


def left(x: Limb, bits: int) -> Limb:
    return Limb(ir.shift(Code.LEFT, x.vector, bits), x.range.scaled(1 << bits))


def right(x: Limb, bits: int) -> Limb:
    require(x.range, unsigned(64))
    return Limb(ir.shift(Code.RIGHT, x.vector, bits), x.range.shifted(bits))


def low_bits(x: Limb, bits: int) -> Limb:
    if x.range.within(unsigned(bits)):
        return x
    return Limb(ir.apply(Code.AND, x.vector, ir.constant((1 << bits) - 1)), unsigned(bits))


def signed_product(x: Limb, y: Limb) -> Limb:
    require(hull((x.range, y.range)), signed(32))
    size = x.range.scaled(y.range.low) if y.range.low == y.range.high else x.range.times(y.range)
    return Limb(ir.apply(Code.SIGNED_PRODUCT, x.vector, y.vector), size)


def add_half_product(code: Code, start: Limb, x: Limb, y: Limb, bits: int) -> Limb:
    """Adds the low or the high half of x y, as `code` says. The multiplier reads only `bits` bits of each factor."""
    read = unsigned(bits)
    most = math.prod(z.range.high if z.range.within(read) else read.high for z in (x, y))
    most = min(most, read.high) if code is Code.ADD_LOW_PRODUCT else most >> bits
    if not most:
        return start
    return Limb(ir.apply(code, start.vector, x.vector, y.vector), start.range.plus(Range(0, most)))


def multiple(x: Limb, factor: int) -> Limb:
    """Returns x times a positive constant, by the multiplier or by shifts and sums."""
    (_, top), *rest = signed_powers(factor)
    if rest and hull((x.range, Range(0, factor))).within(unsigned(32)):
        return Limb(ir.apply(Code.UNSIGNED_PRODUCT, x.vector, ir.constant(factor)), x.range.scaled(factor))
    result = left(x, top)
    for sign, exponent in rest:
        result = (add if sign > 0 else subtract)(result, left(x, exponent))
    return Limb(result.vector, x.range.scaled(factor))
