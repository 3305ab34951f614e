"""How an element is cut into short limbs, and how a value above the top limb is folded back into them modulo p."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.lanes.limbs import Range

_MOST_FOLD_TERMS = 3


@dataclass(frozen=True)
class Radix:
    """Limb k weighs 2^(k width). The top limb has the rest of the prime's bits."""

    prime: int
    count: int

    @functools.cached_property
    def width(self) -> int:
        return -(-self.prime.bit_length() // self.count)

    @functools.cached_property
    def widths(self) -> list[int]:
        return [self.width] * (self.count - 1) + [self.prime.bit_length() - self.width * (self.count - 1)]

    @functools.cached_property
    def wrap(self) -> dict[int, int]:
        """What a carry out of the top limb is worth, as a factor for each limb that it reaches."""
        return self._terms(1 << self.prime.bit_length())

    @functools.cached_property
    def fold(self) -> dict[int, int]:
        """Like `wrap`, for the first column of a product that lies above the limbs."""
        return self._terms(1 << self.width * self.count)

    @property
    def folds_cheaply(self) -> bool:
        terms = (self.wrap, self.fold)
        return self.widths[-1] > 1 and all(
            len(factors) <= _MOST_FOLD_TERMS and max(factors) < max(2, self.count - 2) for factors in terms
        )

    def _terms(self, power: int) -> dict[int, int]:
        return {k: digit for k, digit in enumerate(self.digits(power)) if digit}

    def onto(self, k: int) -> dict[int, int]:
        """The limbs to which the carry of limb k is added, each with its factor."""
        return {k + 1: 1} if k + 1 < self.count else self.wrap

    def digits(self, value: int) -> list[int]:
        value %= self.prime
        return [(value >> self.width * k) % (1 << self.width) for k in range(self.count)]

    def value(self, limbs: Sequence[int]) -> int:
        return sum(limb << self.width * k for k, limb in enumerate(limbs))

    def bias(self, ranges: Sequence[Range], worth: int = 0) -> list[int]:
        """Limbs of a number that is congruent to `worth`, and that lift limbs in these ranges to 0 or above."""
        lifts = [max(0, -span.low) for span in ranges]
        return [
            lift + digit for lift, digit in zip(lifts, self.digits(worth - self.value(lifts)), strict=True)
        ]
