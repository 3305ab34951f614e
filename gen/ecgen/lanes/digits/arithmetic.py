"""The operations of packed/arithmetic.py, which defines their terms. Here a bundle is a `Number`, and a slot a lane."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from ecgen.field.shape import WORD_BITS, trailing_zeros
from ecgen.lanes import ir, limbs
from ecgen.lanes.digits.sums import picked, summed
from ecgen.lanes.instances.words import pack, unpack
from ecgen.lanes.ir import Code
from ecgen.lanes.limbs import Limb, Range, Unfit, unsigned
from ecgen.lanes.numbers import ZERO, Number, plus, raised
from ecgen.lanes.packed.arithmetic import ArgumentOffset, Arithmetic, PackedForm, Picks, Resting, Spot, Sums
from ecgen.lanes.packed.flags import TruthTable
from ecgen.lanes.packed.shuffles import Shuffles
from ecgen.lanes.reductions.base import LaneReduction

_LARGEST_SHIFTED = 32  # a greater coefficient takes the multiplier
_LARGEST_KEPT_ABOVE = 1 << 9  # so much may lie above the highest digit, and still fit that column


class DigitArithmetic(Arithmetic[Number]):
    """Between kernels, a number has been carried into digits, and is below `resting_limit`."""

    def __init__(
        self, form: PackedForm, reduction: LaneReduction, resting_limit: int, bit: TruthTable
    ) -> None:
        super().__init__()
        self.form, self.reduction, self.resting_limit = form, reduction, resting_limit
        self.numbers, self.shuffles = reduction.numbers, Shuffles(form.shape, bit)
        self.hints = self.numbers.hints

    def begin(self, name: str) -> None:
        self.numbers.name = name

    def _offsets(self, start: ArgumentOffset) -> list[int]:
        return [self.form.shape.bytes * (start.first + k) for k in range(self.numbers.count)]

    def read_record(self, start: ArgumentOffset, resting: Resting, is_operand: bool) -> int:
        """The kernel before carried its digits in turn, so each arrives later than the one below."""
        *lower, last = (ir.load(start.argument, offset) for offset in self._offsets(start))
        self.lags |= {vector: k for k, vector in enumerate((*lower, last))}
        top = Limb(last, Range(0, self.resting_limit - 1 >> self.numbers.top))
        digits = [*(Limb(vector, unsigned(WORD_BITS)) for vector in lower), top]
        return self._kept(self.numbers.from_digits(digits, Range(0, self.resting_limit - 1)))

    def read_elements(self, start: ArgumentOffset, count: int) -> int:
        words = self.shuffles.read_elements(start, count, self.form)
        return self._kept(unpack(self.numbers, words, self.form.input_bound, 0))

    def write_record(self, bundle: int, start: ArgumentOffset, resting: Resting, may_widen: bool) -> Resting:
        digits = self.numbers.carried(self.reduction.below(self.bundles[bundle], self.resting_limit)).digits
        for offset, digit in zip(self._offsets(start), digits or (), strict=True):
            self.stores.append(ir.store(start.argument, offset, digit.vector))
        return resting

    def write_elements(self, bundle: int, start: ArgumentOffset, count: int, total: int) -> None:
        plan, reduction = self.form.plan, self.reduction
        words = pack(
            self.numbers,
            reduction.canonical(reduction.below(self.bundles[bundle], 2 * plan.prime)),
            plan.limbs,
        )
        self.stores += (
            self.shuffles.write_word(start.argument, offset, word, slot)
            for slot in range(count)
            for offset, word in enumerate(words, (start.first + slot) * plan.limbs)
        )

    def constants(self, elements: Sequence[int]) -> int:
        values = [element * self.reduction.unit % self.form.plan.prime for element in elements]
        values += [0] * (self.form.slots - len(values))
        rows = zip(*(self.numbers.split(value, self.numbers.count) for value in values), strict=True)
        digits = tuple(map(_by_lane, rows))
        return self._kept(Number(digits, Range(0, max(values)), digits))

    def operand(self, bundle: int) -> int:
        return self._kept(self.reduction.operand(self.bundles[bundle]))

    def product(self, rows: Sequence[tuple[Picks, Picks]]) -> int:
        factors = {picks: picked(self.shuffles, self.bundles, picks) for row in rows for picks in row}
        wide = self.reduction.start()
        for first, second in rows:
            wide = self.numbers.product(factors[first], factors[second], wide)
        assert wide
        return self._kept(self.reduction.reduce(wide))

    def sums(self, sums: Sums) -> int:
        return self._kept(summed(self.shuffles, self.bundles, self._with_multiples(sums), self.numbers.count))

    def _with_multiples(self, sums: Sums) -> Sums:
        """Takes large coefficients by the multiplier. One multiple of a bundle has its own factor in each slot."""
        factors: dict[int, list[list[int]]] = defaultdict(lambda: [[] for _ in range(self.form.slots)])
        for coefficient, spot in (term for case in sums for terms in case for term in terms or ()):
            factor = _large_part(coefficient)
            if factor > 1 and factor not in factors[spot.bundle][spot.slot]:
                factors[spot.bundle][spot.slot].append(factor)
        multiples = {
            bundle: [
                self._kept(self._multiple(self.bundles[bundle], row))
                for row in zip_longest(*own, fillvalue=0)
            ]
            for bundle, own in factors.items()
        }

        def small(coefficient: int, spot: Spot) -> tuple[int, Spot]:
            if (factor := _large_part(coefficient)) == 1:
                return coefficient, spot
            multiple = multiples[spot.bundle][factors[spot.bundle][spot.slot].index(factor)]
            return coefficient // factor, Spot(multiple, spot.slot)

        return tuple(
            tuple(terms and tuple(small(*term) for term in terms) for terms in case) for case in sums
        )

    def _multiple(self, bundle: Number, factors: Sequence[int]) -> Number:
        """Multiplies each lane by its own factor. What passes the highest column is brought back in, modulo p."""
        numbers, count, prime = self.numbers, self.numbers.count, self.form.plan.prime
        columns, factor = [ZERO] * (count + 1), _by_lane(factors)
        for k, column in enumerate(self.reduction.lifted(bundle).columns):
            numbers.accumulate(
                columns, [(j, digit, factor) for j, digit in enumerate(numbers.as_digits(column), k)]
            )
        if len(columns) > count + 1:
            raise Unfit("a large multiple does not fit")
        above = columns.pop()
        if above.range.high < _LARGEST_KEPT_ABOVE:
            return numbers.number([*columns[:-1], plus(columns[-1], raised(above, numbers.width))])
        limbs.require(above.range, unsigned(numbers.width))
        numbers.accumulate_multiple(columns, [above], pow(2, numbers.width * count, prime))
        if len(columns) > count:
            columns[-2:] = [plus(columns[-2], raised(columns[-1], numbers.width))]
        return numbers.number(columns)


def _by_lane(constants: Sequence[int]) -> Limb:
    """It is copied, as `Numbers` takes a constant vector to be the same in every lane."""
    return Limb(ir.apply(Code.COPY, ir.constant(*constants)), Range(0, max(constants)))


def _large_part(coefficient: int) -> int:
    """The factor of it that takes the multiplier. Coefficients that differ by a factor -1, 2 or 4 mostly share it."""
    size = abs(coefficient)
    return 1 if size <= _LARGEST_SHIFTED else size >> min(trailing_zeros(size), 2)
