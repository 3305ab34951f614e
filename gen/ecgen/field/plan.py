"""What is fixed for a field before any code is made: limbs, representation, reduction and bounds."""

import functools
import itertools
from dataclasses import dataclass, replace
from typing import Literal

from ecgen.field.shape import WORD_BITS, to_words, word_count

# What an element's limbs mean to a caller: nothing, x R mod p, or x mod p.
LimbLayout = Literal["private", "montgomery", "plain"]

MAX_LIMBS = 33
# Unreduced values may exceed p by this many bits, which keeps every quotient estimate within a word.
_LAZY_BITS = 12


@dataclass(frozen=True)
class FieldPlan:
    """How a prime field's elements are stored and reduced.

    An element x is stored in `limbs` words as any integer in [0, bound] that is congruent to x R, with R =
    `montgomery_r`. Inside a formula, a value may grow up to `capacity`. It is then reduced to `lazy_bound`, or to
    `loose_bound` if only products read it. formula/bounds.py decides where.
    """

    prime: int
    limbs: int
    reduction: str  # the name of a method in limb/reductions/
    montgomery_r: int  # 2^(64 * limbs) in Montgomery form, else 1
    bound: int
    non_residue: int | None = None  # i^2 in its F_{p^2}, if that is not the default
    layout: LimbLayout = "private"  # any but "private" shows callers the limbs, fully reduced
    inner_bound: int = 0  # the former `bound`, where `in_layout` has lowered that to p - 1
    overshoot: int = 0  # how much more than the textbook's bound Montgomery's reduction may leave

    def in_layout(self, layout: LimbLayout) -> "FieldPlan | None":
        """The same plan with its limbs in this layout, or None if its reduction cannot store elements so."""
        if layout == "private":
            return self
        if self.is_montgomery != (layout == "montgomery"):
            return None
        return replace(self, layout=layout, bound=self.prime - 1, inner_bound=self.bound)

    @property
    def lazy_bound(self) -> int:
        """The bound that a value is reduced to if it stays inside its formula. It may be looser than `bound`."""
        return max(self.bound, self.inner_bound)

    @property
    def i_squared(self) -> int:
        return imaginary_square(self.prime, self.non_residue)

    @property
    def bits(self) -> int:
        return self.prime.bit_length()

    @property
    def byte_length(self) -> int:
        return (self.bits + 7) // 8

    @property
    def spare_bits(self) -> int:
        return WORD_BITS * self.limbs - self.bits

    @property
    def is_montgomery(self) -> bool:
        return self.montgomery_r > 1

    @property
    def capacity(self) -> int:
        """The largest value that may stay unreduced inside a formula. It fits the limbs, and is not far above p."""
        return (1 << min(WORD_BITS * self.limbs, self.bits + _LAZY_BITS)) - 1

    @property
    def loose_bound(self) -> int:
        """The cheapest bound to reduce to, for a value that only products read."""
        filled = (1 << WORD_BITS * word_count(self.prime)) - 1
        return self.lazy_bound if self.is_montgomery or filled > self.capacity else filled

    @property
    def product_limit(self) -> int:
        """The largest product whose reduction takes no extra step."""
        return (
            max((self.prime - 1 - self.overshoot) * self.montgomery_r - 1, self.lazy_bound**2)
            if self.is_montgomery
            else self.capacity**2
        )

    def product_bound(self, product: int) -> int:
        """What reducing a double-length value up to `product` leaves, before any final subtraction."""
        if not self.is_montgomery:
            return self.lazy_bound
        return product // self.montgomery_r + self.prime + 1 + self.overshoot

    def offset(self, subtrahend: int) -> int:
        """A multiple of p to add before subtracting up to `subtrahend`, so that the difference is not negative.

        Where it has more words than p, its low words are made 0, as those then need no addition.
        """
        longer = max(0, word_count(subtrahend) - word_count(self.prime))
        unit = self.prime << WORD_BITS * longer
        # Reduction by folding costs the same if the offset is a few times too large, unless that adds a word.
        # Montgomery's result grows with it, so there the offset is kept close to the subtrahend.
        if (
            self.is_montgomery
            or not subtrahend <= unit <= 3 * subtrahend
            or word_count(unit + subtrahend) > word_count(subtrahend)
        ):
            unit = self.prime << WORD_BITS * max(0, longer - 2)
        return -(-subtrahend // unit) * unit

    def describe(self, bound: int) -> str:
        """A bound in words, rounded up."""
        fills_its_bits = bound > self.prime and bound & (bound + 1) == 0
        if fills_its_bits or bound >= self.prime << 20:
            return f"below 2^{bound.bit_length()}"
        hundredths = -(-100 * (bound + 1) // self.prime)
        return "below p" if hundredths <= 100 else f"below {hundredths / 100:.10g}p"


@dataclass(frozen=True)
class FieldType:
    """A type of the C API: `fe`, `fe2` or `scalar`."""

    name: str
    plan: FieldPlan
    degree: int = 1

    @staticmethod
    def of(plan: FieldPlan, degree: int) -> "FieldType":
        """F_p, or its extension F_{p^2}."""
        return FieldType("fe2" if degree == 2 else "fe", plan, degree)

    def stored(self, *parts: int) -> list[int]:
        """The words of the element with this real part, and perhaps this imaginary part."""
        plan = self.plan
        stored = (part * plan.montgomery_r % plan.prime for part in (*parts, 0)[: self.degree])
        return [word for part in stored for word in to_words(part, plan.limbs)]


@functools.cache
def least_non_residue(prime: int) -> int:
    return next(n for n in itertools.count(2) if pow(n, (prime - 1) // 2, prime) != 1)


def imaginary_square(prime: int, non_residue: int | None = None) -> int:
    """i^2 in F_{p^2}: the chosen one, or else -1, or where that is a square the least positive non-residue."""
    return non_residue or (-1 if prime % 4 == 3 else least_non_residue(prime))
