"""What a 64-bit lane holds, and the operations on it that vector units share."""

from typing import NamedTuple

from ecgen.prove.core.listing import NotProved
from ecgen.prove.lanes.integers import Sum, Unknowns, as_constant, constant, interval, plus, times

_HALF, _WHOLE = 32, 64


class Lane(NamedTuple):
    """The lane is `low` modulo 2^64. If there is a `high`, its two halves are `low` and `high` modulo 2^32 instead."""

    low: Sum
    high: Sum | None = None


Vector = tuple[Lane, ...]
ZERO = Lane({})


class Lanes:
    def __init__(self, integers: Unknowns) -> None:
        self.integers = integers

    def whole(self, x: Lane) -> Sum:
        """A sum that is congruent to the lane modulo 2^64."""
        return x.low if x.high is None else plus(self.integers.unsigned(x.low, _HALF), x.high, 1 << _HALF)

    def half(self, x: Lane, index: int) -> Sum:
        if not index:
            return x.low
        return self.integers.divided(x.low, _HALF)[0] if x.high is None else x.high

    def number(self, x: Lane) -> int | None:
        """Its bits, if they are known."""
        low, high = as_constant(x.low), as_constant(x.high or {})
        if low is None or high is None:
            return None
        return low % (1 << _WHOLE) if x.high is None else low % (1 << _HALF) | high % (1 << _HALF) << _HALF

    def known(self, x: Lane, what: str) -> int:
        number = self.number(x)
        if number is None:
            raise NotProved(f"{what} depends on more than constants and the kernel's index or bit")
        return number

    def add(self, x: Lane, y: Lane, sign: int = 1) -> Lane:
        return Lane(plus(self.whole(x), self.whole(y), sign))

    def add_halves(self, x: Lane, y: Lane, sign: int = 1) -> Lane:
        return Lane(plus(x.low, y.low, sign), plus(self.half(x, 1), self.half(y, 1), sign))

    def sign_halves(self, x: Lane, signs: Lane) -> Lane:  # each half times the sign of that half of `signs`
        parts = divmod(self.known(signs, "a sign"), 1 << _HALF)[::-1]
        return Lane(
            *(times(self.half(x, i), -1 if part >> 31 else min(part, 1)) for i, part in enumerate(parts))
        )

    def left(self, x: Lane, count: int) -> Lane:
        if count >= _WHOLE:
            return ZERO
        return (
            Lane({}, x.low)
            if count == _HALF and x.high is not None
            else Lane(times(self.whole(x), 1 << count))
        )

    def right(self, x: Lane, count: int) -> Lane:
        """A logical shift. Zeros come in at the top, so of a negative number only the low half stays its quotient."""
        if count >= _WHOLE:
            return ZERO
        integers, whole = self.integers, self.whole(x)
        quotient = integers.divided(whole, count)[0]
        low, high = (end >> _WHOLE - count for end in interval(quotient))
        if low == high:
            return Lane(plus(quotient, constant(low << _WHOLE - count), -1))
        if count <= _HALF:
            return Lane(quotient, integers.unknown(0, (1 << _HALF - count) - 1))
        return Lane(integers.unsigned(quotient, _WHOLE - count))

    def right_signed(self, x: Lane, count: int) -> Lane:
        bits = self.known(x, "what is shifted with its sign")
        return Lane(constant(bits - (bits >> _WHOLE - 1 << _WHOLE) >> count))

    def right_halves(self, x: Lane, count: int) -> Lane:  # an arithmetic shift of each half
        halves = (self.integers.signed(self.half(x, index), _HALF) for index in (0, 1))
        return Lane(*(self.integers.divided(half, min(count, _HALF - 1))[0] for half in halves))

    def _with_constant(self, x: Lane, y: Lane) -> tuple[Lane, int]:
        number = self.number(y)
        return (y, self.known(x, "each operand of a logical operation")) if number is None else (x, number)

    def both(self, x: Lane, y: Lane) -> Lane:
        """The bitwise and. Here, as in `either` and `differing`, one operand must be a known constant."""
        x, mask = self._with_constant(x, y)
        if not mask:
            return ZERO
        if mask == (1 << _WHOLE) - 1:
            return x
        if (number := self.number(x)) is not None:
            return Lane(constant(number & mask))
        if mask & mask + 1:
            raise NotProved("a mask keeps other bits than the lowest")
        return Lane(self.integers.unsigned(x.low if mask < 1 << _HALF else self.whole(x), mask.bit_length()))

    def either(self, x: Lane, y: Lane) -> Lane:
        """The bitwise or."""
        x, bits = self._with_constant(x, y)
        return Lane(constant(self.known(x, "what is joined to bits") | bits)) if bits else x

    def differing(self, x: Lane, y: Lane) -> Lane:
        """The exclusive or."""
        x, bits = self._with_constant(x, y)
        if bits == (1 << _WHOLE) - 1:
            return Lane(plus(constant(-1), self.whole(x), -1))
        return Lane(constant(self.known(x, "what is flipped in part") ^ bits)) if bits else x

    def equal(self, x: Lane, y: Lane) -> Lane:
        return Lane(constant(-(self.known(x, "a comparison") == self.known(y, "a comparison"))))

    def product_of_halves(self, x: Lane, y: Lane, is_signed: bool) -> Lane:
        read = self.integers.signed if is_signed else self.integers.unsigned
        return Lane(self.integers.product(read(x.low, _HALF), read(y.low, _HALF)))

    def add_product(self, start: Lane, x: Lane, y: Lane, bits: int, takes_high: bool) -> Lane:
        """Adds the low or the high half of the product of the operands' low bits."""
        integers = self.integers
        product = integers.product(*(integers.unsigned(self.whole(factor), bits) for factor in (x, y)))
        return Lane(plus(self.whole(start), integers.divided(product, bits)[not takes_high]))

    def shuffled(self, source: Vector, halves: list[int]) -> Vector:
        """Each half of the result is the half of the source that has this number."""
        return tuple(
            source[low // 2]
            if low % 2 == 0 and high == low + 1
            else Lane(self.half(source[low // 2], low % 2), self.half(source[high // 2], high % 2))
            for low, high in zip(halves[::2], halves[1::2], strict=True)
        )
