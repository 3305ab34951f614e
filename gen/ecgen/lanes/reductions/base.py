"""What every reduction in lanes offers, and the steps that they share.

A number `rests` in lanes when one kernel leaves it in memory, as columns, for another. All kernels of a field agree
on the ranges of such a number, so each can be made and proved alone.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ecgen.lanes import ir, limbs
from ecgen.lanes.ir import Code, Vector
from ecgen.lanes.limbs import Limb, Range, Unfit, unsigned
from ecgen.lanes.numbers import ZERO, Number, Numbers, lowered, masked, plus, raised

# The most bits of a resting column. A product's columns fit without a carry, and sixteen can still be added.
RESTING_BITS = 59


class LaneReduction(ABC):
    """An element x is held as any number that is congruent to x times `unit`. A reduced product has that form again."""

    name: str
    unit: int
    operand_limit: int  # every factor of a product must be below this
    resting_column: Range  # of each column of a resting number
    resting_value: Range  # of the whole number

    def __init__(self, numbers: Numbers, prime: int) -> None:
        self.numbers, self.prime = numbers, prime
        self._operands: dict[Number, Number] = {}

    def start(self) -> Number | None:
        """The number that `reduce` expects to have been added to its input, if any.

        The multiplier always adds to something, so it costs nothing to start a product's sums from this.
        """
        return None

    @abstractmethod
    def reduce(self, wide: Number) -> Number:
        """Brings an unreduced product, or a sum of them, back to the length of one number."""

    @abstractmethod
    def shrink(self, x: Number) -> Number:
        """A number that is congruent to x, not negative, and not much above p. x has the usual length."""

    def lifted(self, x: Number, least: int = 0) -> Number:
        """Adds a multiple of p to x, so that no column is negative. It adds `least` times p more than that needs."""
        numbers = self.numbers
        lifts = [max(0, -column.range.low) for column in x.columns]
        if not any(lifts) and not least:
            return x
        needed = sum(lift << numbers.width * k for k, lift in enumerate(lifts))
        offset = (-(-needed // self.prime) + least) * self.prime
        parts = map(sum, zip(lifts, numbers.split(offset - needed, len(lifts)), strict=True))
        return numbers.combined((1, x), (1, Number(tuple(map(limbs.number, parts)), Range(offset, offset))))

    def below(self, x: Number, limit: int) -> Number:
        """A number in [0, limit) that is congruent to x."""
        offset = max(0, -(x.range.low // self.prime)) * self.prime
        if x.range.high + offset < limit:
            return self.numbers.combined((1, x), (1, self.numbers.constant(offset))) if offset else x
        x = self.shrink(x)
        if x.range.high >= limit:  # `shrink` looks only at the top, and missed what the lower columns hold
            x = self.shrink(self.numbers.carried(x))
        if x.range.high >= limit:
            raise Unfit("a value cannot be reduced far enough")
        return x

    def operand(self, x: Number) -> Number:
        """A congruent number that can be a factor of a product: it is small enough, and has digits."""
        if x not in self._operands:
            self._operands[x] = self.numbers.carried(self.below(x, self.operand_limit))
        return self._operands[x]

    def multiply(self, x: Number, y: Number) -> Number:
        return self.reduce(self.numbers.product(self.operand(x), self.operand(y), self.start()))

    def resting(self, x: Number) -> Number:
        """A congruent number within the ranges of one that rests."""
        x = self.below(x, self.resting_value.high + 1)
        fits = all(column.range.within(self.resting_column) for column in x.columns)
        return x if fits else self.numbers.carried(x)

    def canonical(self, x: Number) -> Number:
        """The number in [0, p) that is congruent to x. It brings x into [-p, p), and adds p where that is negative."""
        numbers, prime = self.numbers, self.prime
        if x.range.within(Range(0, prime - 1)):
            return x
        if not x.range.within(Range(-prime, prime - 1)):
            x = numbers.combined((1, self.below(x, 2 * prime)), (-1, numbers.constant(prime)))
            if x.range.high < 0:
                return numbers.combined((1, x), (1, numbers.constant(prime)))
        columns = list(x.columns)
        numbers.accumulate_multiple(columns, [Limb(numbers.sign(x, Code.RIGHT), unsigned(1))], prime)
        return numbers.number(columns, Range(0, prime - 1))

    def zero_mask(self, parts: Sequence[Number]) -> Vector:
        """All ones in the lanes where every part is 0 mod p.

        With each part in [0, p), that is exactly where their sum less 1 is negative.
        """
        numbers = self.numbers
        less_one = numbers.combined(*((1, self.canonical(part)) for part in parts), (-1, numbers.constant(1)))
        if less_one.range.low >= 0 or less_one.range.high < 0:
            return ir.constant(-(less_one.range.low < 0))
        return numbers.sign(less_one, Code.RIGHT_SIGNED)

    def halved(self, x: Number, times: int) -> Number:
        """Returns x / 2^times mod p, where `times` is at most a digit's width.

        As in Montgomery's method, it adds the multiple of p that clears those low bits, and then shifts them out.
        """
        numbers, power = self.numbers, 1 << times
        inverse, lowest = -pow(self.prime, -1, power) % power, x.columns[0]
        if inverse > 1:
            lowest = numbers.plus_half(ZERO, lowest, limbs.number(inverse), Code.ADD_LOW_PRODUCT)
        columns = list(x.columns)
        numbers.accumulate_multiple(columns, [masked(lowest, times)], self.prime)
        rest = numbers.width - times
        shifted = [
            numbers.plus_half(lowered(column, times), above, limbs.number(1 << rest), Code.ADD_LOW_PRODUCT)
            for column, above in pairwise(columns[: numbers.count])
        ]
        top, *spilled = columns[numbers.count - 1 :]
        shifted.append(plus(lowered(top, times), raised(spilled[0], rest) if spilled else ZERO))
        result = numbers.number(shifted, x.range.plus(Range(0, (power - 1) * self.prime)).shifted(times))
        # To the prover, a shifted column is part of the one that it came from.
        return replace(result, owns_top=False)
