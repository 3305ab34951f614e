"""The reductions for one formula at a time, where what counts is how long each step waits for the one before."""

from ecgen.lanes import limbs
from ecgen.lanes.ir import Code
from ecgen.lanes.limbs import Limb, Range
from ecgen.lanes.numbers import ZERO, Number, lowered, masked, minus, plus
from ecgen.lanes.reductions.fold import Fold
from ecgen.lanes.reductions.montgomery import LaneMontgomery

_FEWEST_KEPT_BITS = 16  # of the highest column, so that it outweighs what the uncarried ones below it hold


class QuickFold(Fold):
    """Each high column is folded by itself, as two digits, so no carry ripples through them first."""

    def reduce(self, wide: Number) -> Number:
        numbers, count, columns = self.numbers, self.numbers.count, list(wide.columns)
        while len(columns) > count:
            columns, above = columns[:count], columns[count:]
            for k, column in enumerate(above):
                numbers.accumulate_multiple(columns, numbers.as_digits(column), self.fold, k)
        return numbers.number(columns)


class QuickMontgomery(LaneMontgomery):
    """Every round but the last drops its low digit and adds it times 1/base mod p, and so waits for no quotient.

    That makes the result larger by up to p. Constants are written in signed digits where more of those are 0.
    """

    def start(self) -> Number | None:
        if self.inverse == 1:
            return None
        return Number((*[ZERO] * (self.numbers.count - 1), limbs.number(self.base - 1)), Range(0, 0))

    def reduce(self, wide: Number) -> Number:
        numbers, count, prime, base = self.numbers, self.numbers.count, self.prime, self.base
        columns, moved = [*wide.columns, *[ZERO] * count][: 2 * count], pow(base, -1, prime)
        # The multiplier only adds, so these are subtracted when their turn comes.
        taken = [ZERO] * len(columns)
        for k in range(count):
            low = columns[k] if taken[k] == ZERO else minus(columns[k], taken[k])
            columns[k + 1] = plus(columns[k + 1], lowered(low, numbers.width))
            if k < count - 1 or self.inverse == 1:
                self._add_multiple(columns, taken, low, moved, k + 1)
                continue
            inverse, lowest = limbs.number(self.inverse), limbs.number(prime % base)
            m = numbers.plus_half(inverse, low, inverse, Code.ADD_LOW_PRODUCT)
            columns[count] = numbers.plus_half(columns[count], m, lowest, Code.ADD_HIGH_PRODUCT)
            self._add_multiple(columns, taken, m, prime // base, count)
        result = [
            x if y == ZERO else minus(x, y) for x, y in zip(columns[count:], taken[count:], strict=True)
        ]
        added = Range(0, self.operand_limit * (prime if self.inverse == 1 else prime + moved))
        return numbers.number(result, wide.range.plus(added).shifted(numbers.width * count))

    def shrink(self, x: Number) -> Number:
        """Where p is close below a power of two, the bits above that are a quotient that needs no product."""
        numbers, bits = self.numbers, self.prime.bit_length()
        gap, kept = (1 << bits) - self.prime, bits - numbers.top
        if (
            kept < _FEWEST_KEPT_BITS
            or (x.range.high - x.range.low + 2 * self.prime >> bits) * gap > self.prime // 2
        ):
            return super().shrink(x)
        *columns, top = self.lifted(x).columns
        columns.append(masked(top, kept))
        numbers.accumulate_multiple(columns, [lowered(top, kept)], gap)
        return numbers.number(columns)

    def _add_multiple(
        self, columns: list[Limb], taken: list[Limb], digit: Limb, factor: int, at: int
    ) -> None:
        for k, part in enumerate(self._sparse_digits(factor), at):
            if part:
                self.numbers.accumulate(columns if part > 0 else taken, [(k, digit, limbs.number(abs(part)))])

    def _sparse_digits(self, value: int) -> list[int]:
        """A run of digits that are all ones becomes 0, by a negative digit below it and a carry above it."""
        digits, top = self.numbers.split(value, self.numbers.count), self.base - 1
        for k in range(len(digits) - 1):
            if digits[k] > top or (digits[k] and digits[k + 1] == top):
                digits[k], digits[k + 1] = digits[k] - self.base, digits[k + 1] + 1
        return digits
