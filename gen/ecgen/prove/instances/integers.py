"""The integer that a lane holds, with its range and with an exact equation over earlier integers.

A lane is only congruent to its integer modulo 2^64, so sums may wrap. Inputs, products, choices, signs and remainders
have no equation. A quotient by 2^k has the equation (x - remainder) / 2^k. So where a carry is added to the next digit,
the remainder cancels against the digit that stays. A lost carry leaves a remainder over, and the proof fails.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ecgen.prove.core.listing import NotProved

LANE_BITS = 64
_SIGN = 1 << LANE_BITS - 1


class Integer:
    """It lies between `low` and `high`. `order` counts the integers as they are made."""

    __slots__ = ("choice", "congruence", "factors", "high", "low", "order", "shift", "slices", "terms")

    def __init__(self, order: int, low: int, high: int) -> None:
        self.order, self.low, self.high = order, low, high
        self.terms: Terms = ()  # their sum is this integer times 2^shift
        self.shift = 0
        self.factors: tuple[Integer, Integer] | None = None
        self.choice: tuple[Integer, Integer, Integer] | None = None  # a bit, and the value if it is 0 and 1
        self.slices: Slices = ()  # its low 64 bits, lowest first, if they are copies; the rest are zeros
        self.congruence: LowBitsCongruence | None = None

    @property
    def is_constant(self) -> bool:
        return self.low == self.high


class LowBitsCongruence(NamedTuple):
    """An integer is scale * base + offset, modulo 2^bits. This is what shows that a Montgomery step clears bits."""

    base: Integer
    scale: int
    offset: int
    bits: int


class SignedSlice(NamedTuple):
    """`width` bits of the source in two's complement, from bit `start` up."""

    source: Integer
    start: int
    width: int


Terms = Sequence[tuple[int, Integer]]
Slices = tuple[SignedSlice, ...]


def span(terms: Iterable[tuple[int, Integer]]) -> tuple[int, int]:
    low = high = 0
    for weight, x in terms:
        low += weight * (x.low if weight > 0 else x.high)
        high += weight * (x.high if weight > 0 else x.low)
    return low, high


def _cut(slices: Slices, start: int, stop: int) -> Slices:
    kept, position = [], 0
    for source, first, width in slices:
        low, high = max(start, position), min(stop, position + width)
        if low < high:
            kept.append(SignedSlice(source, first + low - position, high - low))
        position += width
    return tuple(kept)


def _congruence_of(x: Integer) -> LowBitsCongruence:
    return x.congruence or LowBitsCongruence(x, 1, 0, LANE_BITS)


class Integers:
    """Makes integers. It makes each remainder and product only once, so that equal ones can cancel."""

    def __init__(self) -> None:
        self._count = 0
        self._known: dict[object, Integer] = {}
        self.signs: dict[Integer, Integer] = {}  # each bit that is a sign, and what it is the sign of
        self.zero = self.constant(0)

    def unknown(self, low: int, high: int) -> Integer:
        self._count += 1
        return Integer(self._count, low, high)

    def constant(self, value: int) -> Integer:
        if value not in self._known:
            self._known[value] = self.unknown(value, value)
        return self._known[value]

    def sum(self, *terms: tuple[int, Integer]) -> Integer:
        result = self.unknown(*span(terms))
        result.terms = terms
        base, scale, offset, bits = None, 0, 0, LANE_BITS
        for weight, x in terms:
            if x.low == x.high:
                offset += weight * x.low
                continue
            own = _congruence_of(x)
            if base not in (None, own.base):
                return result
            base, scale, offset = own.base, scale + weight * own.scale, offset + weight * own.offset
            bits = min(bits, own.bits + (weight & -weight).bit_length() - 1)
        if base and not scale and bits == LANE_BITS:  # as in (x + 2) - x
            return self.constant(offset)
        result.congruence = LowBitsCongruence(base, scale, offset, bits) if base else None
        return result

    def quotient(self, x: Integer, bits: int) -> Integer:
        """By 2^bits, rounded down."""
        return self._quotient(x, self.remainder(x, bits), bits)

    def _quotient(self, x: Integer, remainder: Integer, bits: int, slices: Slices = ()) -> Integer:
        result = self.unknown(x.low >> bits, x.high >> bits)
        result.terms, result.shift, result.slices = ((1, x), (-1, remainder)), bits, slices
        return result

    def remainder(self, x: Integer, bits: int) -> Integer:
        if (x, bits) not in self._known:
            result = self._known[x, bits] = self._remainder(x, bits)
            if result is not x and not result.congruence:
                own = _congruence_of(x)
                result.congruence = own._replace(bits=min(own.bits, bits))
        return self._known[x, bits]

    def _remainder(self, x: Integer, bits: int) -> Integer:
        power = 1 << bits
        base, scale, offset, known_bits = _congruence_of(x)
        if known_bits < bits:
            base, scale, offset = x, 1, 0
        if x.is_constant or scale % power == 0:
            return self.constant((x.low if x.is_constant else offset) % power)
        key = base, scale % power, offset % power, bits  # integers that are congruent share a remainder
        if x.low >> bits == x.high >> bits:
            excess = x.low >> bits << bits
            result = self.sum((1, x), (-1, self.constant(excess))) if excess else x
        elif x.choice:
            bit, *values = x.choice
            result = self.choose(bit, *(self.remainder(value, bits) for value in values))
        elif x.slices:
            result = self._joined(_cut(x.slices, 0, bits))
        elif key in self._known:
            result = self._known[key]
        elif flipped := self._known.get((base, -scale % power, ~offset % power, bits)):  # that of -x - 1
            result = self.sum((1, self.constant(power - 1)), (-1, flipped))
        else:
            result = self.unknown(0, power - 1)
            result.slices = (SignedSlice(x, 0, bits),)
        self._known.setdefault(key, result)
        return result

    def _joined(self, slices: Slices) -> Integer:
        """The integer that has just these bits."""
        if len(slices) == 1 and not slices[0].start:
            return self.remainder(slices[0].source, slices[0].width)
        if slices not in self._known:
            terms, position = [], 0
            for source, start, width in slices:
                part = self.remainder(source, start + width)
                if start:
                    below = self.remainder(source, start)
                    part = self._quotient(part, below, start, (SignedSlice(source, start, width),))
                terms.append((1 << position, part))
                position += width
            result = self._known[slices] = self.sum(*terms)
            result.slices = slices
        return self._known[slices]

    def of_bits(self, bits: Sequence[Integer]) -> Integer:
        return self._joined(tuple(SignedSlice(bit, 0, 1) for bit in bits))

    def _bits(self, x: Integer) -> Slices:
        """Slices for all 64 bits of its lane."""
        if not x.slices:
            return (SignedSlice(x, 0, LANE_BITS),)
        missing = LANE_BITS - sum(part.width for part in x.slices)
        return (*x.slices, SignedSlice(self.zero, 0, missing)) if missing else x.slices

    def left(self, x: Integer, count: int) -> Integer:
        result = self.sum((1 << count, x))
        result.slices = _cut((SignedSlice(self.zero, 0, count), *self._bits(x)), 0, LANE_BITS)
        return result

    def right(self, x: Integer, count: int) -> Integer:
        """Zeros come in at the top."""
        if count == LANE_BITS - 1 and -_SIGN <= x.low < 0 <= x.high < _SIGN:
            return self._sign(x)
        slices = _cut(self._bits(x), count, LANE_BITS)
        if all(part.source is self.zero for part in slices[1:]) and slices[0] == (slices[0].source, 0, 1):
            return self._joined(slices[:1])  # the bit itself, so that a choice by it is recognised
        return self._quotient(self.remainder(x, LANE_BITS), self.remainder(x, count), count, slices)

    def right_signed(self, x: Integer, count: int) -> Integer:
        if not -_SIGN <= x.low <= x.high < _SIGN:
            raise NotProved("a lane may have overflowed before this shift")
        is_mask = count == LANE_BITS - 1 and x.low < 0 <= x.high
        return self.sum((-1, self._sign(x))) if is_mask else self.quotient(x, count)

    def _sign(self, x: Integer) -> Integer:
        bit = self.unknown(0, 1)
        self.signs[bit] = x
        return bit

    def funnel(self, low: Integer, high: Integer, count: int) -> Integer:
        """The lane that starts at this bit of the two, laid end to end."""
        result = self.sum((1, self.right(low, count)), (1 << LANE_BITS - count, high))
        result.slices = _cut(self._bits(low) + self._bits(high), count, count + LANE_BITS)
        return result

    def both(self, x: Integer, y: Integer) -> Integer:
        """The bitwise and."""
        if x.is_constant and y.is_constant:
            return self.constant(x.low & y.low)
        value, mask = (y, x) if x.is_constant else (x, y)
        if not mask.is_constant or not 0 < mask.low < _SIGN or mask.low & mask.low + 1:
            raise NotProved("a mask is no constant that keeps the lowest bits")
        return self.remainder(value, mask.low.bit_length())

    def select(self, mask: Integer, if_clear: Integer, if_set: Integer) -> Integer:
        """A bitwise choice. It is known only for a mask that is 0 or -1."""
        if mask.is_constant and mask.low in (0, -1):
            return if_set if mask.low else if_clear
        match [term for term in mask.terms if term[1].low or term[1].high]:
            case [(-1, bit)] if (bit.low, bit.high, mask.shift) == (0, 1, 0):
                return self.choose(bit, if_clear, if_set)
        raise NotProved("a mask is not shown to be all zeros or all ones")

    def choose(self, bit: Integer, if_clear: Integer, if_set: Integer) -> Integer:
        result = self.unknown(min(if_clear.low, if_set.low), max(if_clear.high, if_set.high))
        result.choice = bit, if_clear, if_set
        return result

    def product(self, x: Integer, y: Integer) -> Integer:
        """Of integers that are not negative."""
        if x.is_constant or (x.order > y.order and not y.is_constant):
            x, y = y, x
        key = "product", x, y
        if key not in self._known:
            if not y.is_constant:
                result = self.unknown(x.low * y.low, x.high * y.high)
                result.factors = x, y
            elif y.low and not y.low & y.low - 1:
                result = self.left(x, y.low.bit_length() - 1) if y.low > 1 else x
            else:
                result = self.sum((y.low, x)) if y.low else self.zero
            self._known[key] = result
        return self._known[key]

    def add_product(self, start: Integer, x: Integer, y: Integer, bits: int, takes_high: bool) -> Integer:
        """Adds the low or the high half of the product of the operands' low bits."""
        product = self.product(self.remainder(x, bits), self.remainder(y, bits))
        half = self.quotient(product, bits) if takes_high else self.remainder(product, bits)
        return self.sum((1, start), (1, half))
