"""Montgomery's reduction, digit by digit, for any odd prime.

Each round takes the lowest column t, and adds m p with m = -t/p modulo the base 2^width. That clears the column,
which is then dropped. So the whole reduction divides by 2^(width count), and elements are held times that `unit`.
"""

from ecgen.lanes import limbs
from ecgen.lanes.ir import Code
from ecgen.lanes.limbs import Range, Unfit, signed
from ecgen.lanes.numbers import ZERO, Number, Numbers, lowered, minus, plus, raised
from ecgen.lanes.reductions.base import RESTING_BITS, LaneReduction

SPARE_BITS = 3  # the digits hold this many bits more than p, so most sums need no reduction before a product
_MOST_RESTING_BITS = 8  # a resting number has at most this many bits more than p
# `shrink` estimates x/p from the bits above some place. There x keeps at most _ESTIMATE_BITS, and p at least
# _DIVISOR_BITS.
_ESTIMATE_BITS, _DIVISOR_BITS = 49, 13
MOST_QUOTIENT_BITS = _ESTIMATE_BITS - _DIVISOR_BITS


class LaneMontgomery(LaneReduction):
    name = "Montgomery's reduction"

    def __init__(self, numbers: Numbers, prime: int) -> None:
        super().__init__(numbers, prime)
        self.operand_limit = 1 << numbers.width * numbers.count
        self.unit = self.operand_limit % prime
        self.base = 1 << numbers.width
        self.inverse = -pow(prime, -1, self.base) % self.base
        spare = numbers.width * numbers.count - prime.bit_length()
        self.resting_column = signed(RESTING_BITS + 1)
        self.resting_value = Range(0, (prime << min((spare + 1) // 2, _MOST_RESTING_BITS)) - 1)

    def start(self) -> Number | None:
        """Starts each of the lower columns at base - 1, which saves a multiplication in each round.

        A column t and the low half of m p add up to a multiple of the base, so their carry is t / base, rounded up.
        With base - 1 added, a shift gives that carry, and the low half need not be computed.
        """
        if self.inverse == 1:
            return None
        return Number((limbs.number(self.base - 1),) * self.numbers.count, Range(0, 0))

    def reduce(self, wide: Number) -> Number:
        numbers, count = self.numbers, self.numbers.count
        columns = [*wide.columns, *[ZERO] * count][: 2 * count]
        inverse, lowest = limbs.number(self.inverse), limbs.number(self.prime % self.base)
        for k in range(count):
            columns[k + 1] = plus(columns[k + 1], lowered(columns[k], numbers.width))
            if self.inverse == 1:  # then m = t, and p + 1 ends in a zero digit
                numbers.accumulate_multiple(columns, [columns[k]], (self.prime + 1) // self.base, k + 1)
                continue
            # The column holds t + base - 1, so m is (column + 1) times the inverse.
            if self.inverse == self.base - 1:
                m = minus(limbs.number(-1), columns[k])
            else:
                m = numbers.plus_half(inverse, columns[k], inverse, Code.ADD_LOW_PRODUCT)
            columns[k + 1] = numbers.plus_half(columns[k + 1], m, lowest, Code.ADD_HIGH_PRODUCT)
            numbers.accumulate_multiple(columns, [m], self.prime // self.base, k + 1)
        added = Range(0, (self.operand_limit - 1) * self.prime)
        return numbers.number(columns[count:], wide.range.plus(added).shifted(numbers.width * count))

    def shrink(self, x: Number) -> Number:
        """Subtracts q p, where q is x/p as estimated from x's highest bits. It is at most one too small."""
        numbers, prime, top = self.numbers, self.prime, self.numbers.top
        # The prover bounds the result by way of x's highest column, which therefore must belong to x alone.
        # If an earlier number has the same one, adding a multiple of p makes a new one.
        x = self.lifted(x, least=0 if x.owns_top else -(-(1 << top) // prime))
        columns = list(x.columns)
        position = max(top, x.range.high.bit_length() - _ESTIMATE_BITS)
        if numbers.count > 1:
            position = max(top - numbers.width, min(position, prime.bit_length() - _DIVISOR_BITS))
        if position >= top:
            estimate = lowered(columns[-1], position - top)
            ignored = numbers.span(columns[:-1]).high
        else:
            estimate = plus(
                raised(columns[-1], top - position), lowered(columns[-2], position - top + numbers.width)
            )
            ignored = numbers.span(columns[:-2]).high
        if estimate.range.high >= self.base or prime >> position < 2:
            raise Unfit("a value is too large to estimate its quotient")
        reciprocal = limbs.number((self.base << position) // prime)
        quotient = numbers.plus_half(ZERO, estimate, reciprocal, Code.ADD_HIGH_PRODUCT)
        # The multiplier cannot subtract. So with P for p rounded up to a multiple of the highest column's weight,
        # q P is taken from that one column, and the multiplier adds q (P - p).
        round_number = -(-prime >> top)
        taken = [ZERO]
        numbers.accumulate_multiple(taken, [quotient], round_number)
        for k, part in enumerate(taken):
            columns[-1] = minus(columns[-1], raised(part, numbers.width * k))
        numbers.accumulate_multiple(columns, [quotient], (round_number << top) - prime)
        error = prime * ((x.range.high >> position) + 1) // self.base
        return numbers.number(columns, Range(0, prime + error + ignored + (1 << position)))
