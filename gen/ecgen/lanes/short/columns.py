"""The sums of products of unsigned limbs, by column, and the fold of the upper columns onto the lower ones.

Where an element of n limbs lies in a pair of lanes, a vector at position k holds column k in its even lanes and column
k + n/2 in its odd lanes. Otherwise a position is just a column.
"""

import functools
from collections import defaultdict

from ecgen.field.shape import signed_powers
from ecgen.lanes import ir
from ecgen.lanes.ir import Code
from ecgen.lanes.limbs import (
    Limb,
    add,
    add_half_product,
    left,
    low_bits,
    multiple,
    number,
    require,
    right,
    unsigned,
)
from ecgen.lanes.short.radix import Radix

FACTOR_BITS = 52
_COLUMN_BITS = 60  # which leaves room to add and subtract a few
_MOST_SHIFTS = 3  # a constant factor takes up to this many shifts; beyond that the multiplier is quicker


def add_product(code: Code, start: Limb | None, x: Limb, y: Limb) -> Limb | None:
    """Adds the low or the high half of x y. The multiplier reads the low 52 bits of x, which may have more."""
    require(y.range, unsigned(FACTOR_BITS))
    total = add_half_product(code, first := start or number(0), x, y, FACTOR_BITS)
    return start if total is first else total


def raised(x: Limb, bits: int) -> Limb:
    if x.vector.code is Code.LEFT:  # two shifts are one
        return Limb(
            ir.shift(Code.LEFT, x.vector.args[0], x.vector.detail[0] + bits), x.range.scaled(1 << bits)
        )
    return add(x, x) if bits == 1 else left(x, bits)  # a processor runs more sums than shifts at once


class Columns:
    """Each position has a sum for each power of two by which it is still to be multiplied.

    The high half of a product weighs 2^52, a little more than the next limb does, so the high halves have such a sum.
    """

    def __init__(self, radix: Radix, is_paired: bool) -> None:
        self.radix, self.high_shift = radix, FACTOR_BITS - radix.width
        self.length = radix.count // 2 if is_paired else radix.count  # the vectors of an element
        self.sums: dict[int, dict[int, Limb]] = defaultdict(dict)
        self._has_odd_lanes: set[int] = set()  # the positions whose odd lanes may be other than 0

    def add(self, position: int, x: Limb | None, shift: int = 0, is_even_only: bool = False) -> None:
        if x and x.range.high:
            self._put(position, shift, add(self.sums[position].get(shift), x), is_even_only)

    def _put(self, position: int, shift: int, total: Limb | None, is_even_only: bool) -> None:
        if total:
            self.sums[position][shift] = total
            self._has_odd_lanes |= set() if is_even_only else {position}

    def add_product(self, position: int, x: Limb, y: Limb, is_even_only: bool = False) -> None:
        """x may have more than 52 bits only if y is short."""
        high = self.high_shift
        for code, at, shift in (
            (Code.ADD_LOW_PRODUCT, position, 0),
            (Code.ADD_HIGH_PRODUCT, position + 1, high),
        ):
            self._put(at, shift, add_product(code, self.sums.get(at, {}).get(shift), x, y), is_even_only)
        if (above := right(x, FACTOR_BITS)).range.high:
            require(above.range.scaled(y.range.high), unsigned(FACTOR_BITS))
            total = add_product(Code.ADD_LOW_PRODUCT, self.sums[position + 1].get(high), above, y)
            self._put(position + 1, high, total, is_even_only)

    def add_multiple(self, position: int, x: Limb, factor: int, is_even_only: bool = False) -> None:
        """Adds x times a constant. Where one instruction of the multiplier does not do, shifts are preferred."""
        whole, exponents = x.range.scaled(factor), [k for k in range(factor.bit_length()) if factor >> k & 1]
        has_room = whole.within(unsigned(_COLUMN_BITS))
        if len(exponents) > 1 and whole.within(unsigned(FACTOR_BITS)):
            self.add_product(position, x, number(factor), is_even_only)
        elif has_room and len(exponents) <= _MOST_SHIFTS:
            for exponent in exponents:
                self.add(position, x, exponent, is_even_only)
        elif has_room and len(signed_powers(factor)) < _MOST_SHIFTS:
            self.add(position, multiple(x, factor), 0, is_even_only)
        elif len(exponents) == 1 and exponents[0] < self.radix.width:
            below = self.radix.width - exponents[0]
            self.add(position, low_bits(x, below), exponents[0], is_even_only)
            self.add(position + 1, right(x, below), 0, is_even_only)
        else:
            self.add_product(position, x, number(factor), is_even_only)

    def double(self) -> None:
        for sums in self.sums.values():
            sums |= {shift: add(x, x) for shift, x in sums.items()}

    def take(self, position: int) -> Limb:
        """The whole sum at this position, which is then empty."""
        parts = [raised(x, shift) if shift else x for shift, x in sorted(self.sums.pop(position, {}).items())]
        self._has_odd_lanes.discard(position)
        total = functools.reduce(add, parts) if parts else number(0)
        require(total.range, unsigned(64))
        return total

    def folded(self) -> list[Limb]:
        """The vectors of a congruent element. It takes all the sums.

        A round folds all positions side by side. The little that then passes the end takes another round.
        """
        length, count, zero = self.length, self.radix.count, ir.constant(0)
        while any(sums for position, sums in self.sums.items() if position >= length):
            # In pairs of lanes, these positions hold upper limbs in their even lanes, and columns to fold in their odd.
            for position, x, is_even_only in self._taken(range(length, count)):
                self.add(position - length, Limb(ir.apply(Code.EVEN_LANES, zero, x.vector), x.range))
                if not is_even_only:
                    self.add(
                        position + length, Limb(ir.apply(Code.ODD_LANES, x.vector, zero), x.range), 0, True
                    )
            for position, x, is_even_only in self._taken(range(count, max(self.sums) + 1)):
                for offset, factor in self.radix.fold.items():
                    self.add_multiple(position - count + offset, x, factor, is_even_only)
        return [*map(self.take, range(length))]

    def _taken(self, positions: range) -> list[tuple[int, Limb, bool]]:
        """The sums at these positions, each with whether its odd lanes are 0."""
        filled = [
            (position, position not in self._has_odd_lanes) for position in positions if self.sums[position]
        ]
        return [(position, self.take(position), is_even_only) for position, is_even_only in reversed(filled)]
