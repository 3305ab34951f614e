"""Field arithmetic in vector lanes for a multiplier that adds the low or the high half of a product of 52-bit numbers.

An element is cut into unsigned limbs of up to 51 bits, such as five of 51 for 2^255 - 19. A *bundle* is some vectors
that hold one element in each *slot*, limb by limb. A slot is a lane or, if the form `is_paired`, two lanes: the even
one has the lower half of the limbs, and the odd one the upper.

A product adds the products of limbs by column. It then *folds* the columns above the top limb onto the low ones, by a
rule such as 2^255 = 19. That leaves limbs of about 60 bits, which are added and subtracted as they are. Only when a
product or a store needs it are they *tightened*: each passes on its carry, until all fit the multiplier. Such a bundle
is an *operand*.

Every limb comes with the range of its values, and `Unfit` is raised if a lane might overflow. short/arithmetic.py
describes the methods.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from ecgen.field.shape import WORD_BITS, signed_powers
from ecgen.lanes import ir
from ecgen.lanes.ir import Code, Vector
from ecgen.lanes.limbs import (
    Limb,
    Range,
    Unfit,
    add,
    hull,
    low_bits,
    multiple,
    number,
    require,
    right,
    unsigned,
)
from ecgen.lanes.packed.arithmetic import Picks
from ecgen.lanes.packed.flags import TruthTable
from ecgen.lanes.short.arithmetic import ShortArithmetic
from ecgen.lanes.short.bundle import Bundle, BundleTerm, ranges_by_slot
from ecgen.lanes.short.carries import MOST_ROUNDS
from ecgen.lanes.short.columns import FACTOR_BITS, Columns, add_product
from ecgen.lanes.short.estimate import OperationCosts
from ecgen.lanes.short.form import ShortForm

_FACTOR = unsigned(FACTOR_BITS)
_LARGEST_SHIFTED, _MOST_POWERS = 16, 2  # of a coefficient that takes no multiplier
_ROOM_BITS = 3  # with so many to spare, an operand's negative fits the multiplier too
_WIDEST_RESTING = 62  # bits of a limb between kernels


@dataclass(frozen=True)
class UnsignedForm(ShortForm):
    widest_limb, is_dense = FACTOR_BITS - 1, False

    @property
    def description(self) -> str:
        limbs = f"{self.radix.count} unsigned limbs of {self.radix.width} bits"
        return f"{limbs}, over two lanes" if self.is_paired else limbs

    @staticmethod
    @cache
    def split(coefficient: int) -> list[int] | None:
        """Signed powers of two that add up to the coefficient, such as 8 and -1 for 7. None if it needs a product."""
        powers = (
            [sign << exponent for sign, exponent in signed_powers(abs(coefficient))] if coefficient else []
        )
        is_small = abs(coefficient) <= _LARGEST_SHIFTED and len(powers) <= _MOST_POWERS
        return [power if coefficient > 0 else -power for power in powers] if is_small else None

    def limit(self, width: int) -> int:
        return (2 << width) - 1

    @property
    def first_resting(self) -> tuple[Range, ...]:
        """The ranges of tightened limbs. They allow for the top limb's carry, which the fold multiplies."""
        wrapped = max(self.radix.fold.values()) << WORD_BITS - self.radix.width
        return (Range(0, min(_FACTOR.high, self.limit(self.radix.width) + wrapped)),) * self.vectors

    def rounded(self, ranges: Sequence[Range]) -> tuple[Range, ...]:
        return (unsigned(min(_WIDEST_RESTING, hull(ranges).high.bit_length())),) * len(ranges)

    @property
    def table_stride(self) -> int:
        """A row has one lane more than it has limbs, for the high halves of the top limb's products."""
        return self.radix.count // self.shape.lanes + 1

    @cached_property
    def costs(self) -> OperationCosts:
        count, has_room = self.radix.count, self.radix.width + _ROOM_BITS <= FACTOR_BITS
        product = 2 * count + 10
        return OperationCosts(
            product, product if self.is_paired else count + 17, multiple=7, carry=4, lift=1, has_room=has_room
        )

    def arithmetic(self, bit: TruthTable) -> "UnsignedLimbs":
        return UnsignedLimbs(self, bit)


class UnsignedLimbs(ShortArithmetic):
    def __init__(self, form: UnsignedForm, bit: TruthTable) -> None:
        super().__init__(form, bit)
        self.length = form.vectors
        # The products' low and high halves in a result of `scaled_sum`. `tightened` adds the high ones as carries.
        self._apart: dict[Bundle, tuple[Bundle, dict[int, Limb]]] = {}

    def _columns(self) -> Columns:
        return Columns(self.radix, self.form.is_paired)

    def from_limbs(self, limbs: Sequence[Limb]) -> Bundle:
        if not self.form.is_paired:
            return Bundle.of(limbs)
        pairs = zip(limbs[: self.length], limbs[self.length :], strict=True)
        return Bundle.of(
            [Limb(ir.apply(Code.EVEN_LANES, x.vector, y.vector), hull((x.range, y.range))) for x, y in pairs]
        )

    def to_limbs(self, bundle: Bundle) -> list[Limb]:
        limbs = self._operand(bundle).limbs
        upper = [
            Limb(ir.apply(Code.ODD_LANES, x.vector, x.vector), x.range) for x in limbs if self.form.is_paired
        ]
        return [*limbs, *upper]

    def _by_lane(self, slots: Sequence[Sequence[int]], k: int) -> tuple[int, ...]:
        """Vector k of a bundle whose slots have these limbs."""
        return tuple(limb for limbs in slots for limb in limbs[k :: self.length])

    def from_numbers(self, values: Sequence[int]) -> Bundle:
        rows = (self._by_lane([*map(self.radix.digits, values)], k) for k in range(self.length))
        return Bundle.of([Limb(ir.constant(*row), Range(0, max(row))) for row in rows])

    def operand(self, bundle: int) -> int:
        return self._kept(self._operand(self.bundles[bundle]))

    def _operand(self, bundle: Bundle) -> Bundle:
        return bundle if hull(bundle.ranges).within(_FACTOR) else self.tight(bundle)

    def tightened(self, bundle: Bundle) -> Bundle:
        """Every limb passes on its carry at once. One round is enough unless the fold's factor is large."""
        bundle, highs = self._apart.get(bundle, (bundle, {}))
        limbs, limit = bundle.limbs, hull(self.form.first_resting)
        for _ in range(MOST_ROUNDS):
            columns = self._columns()
            for k, limb in reversed([*enumerate(limbs)]):
                columns.add(k + 1, right(limb, self.radix.width))
                columns.add(k, low_bits(limb, self.radix.width))
            for k, high in highs.items():
                columns.add(k, high)
            limbs, highs = columns.folded(), {}
            if all(limb.range.within(limit) for limb in limbs):
                return Bundle.of(limbs)
        raise Unfit("the carries do not die down")

    def plain_sum(self, terms: Sequence[BundleTerm]) -> Bundle:
        """It adds a multiple of p that keeps every limb from being negative.

        Flipping a lane's bits gives -x - 1, so that constant also restores the 1.
        """
        ranges, repeats = ranges_by_slot(terms), self.form.lanes_per_slot
        biases = [[self.radix.bias(own * repeats) for own in case] for case in ranges]
        flipping = [term for term in terms if min(term.all_factors) < 0 < max(term.all_factors)]
        lifts = [
            [
                [x + sum(term.factors[bit][slot] < 0 for term in flipping) for x in bias]
                for slot, bias in enumerate(case)
            ]
            for bit, case in enumerate(biases)
        ]
        limbs = []
        for k in range(self.length):
            vector = self.shuffles.by_bit(*(self._by_lane(case, k) for case in lifts))
            for term in sorted(terms, key=lambda term: max(term.all_factors) <= 0):
                part = self._scaled(term.bundle.vectors[k], term)
                if max(term.all_factors) <= 0:
                    vector = ir.apply(Code.SUBTRACT, vector, part)
                else:
                    vector = part if vector is ir.constant(0) else ir.apply(Code.ADD, vector, part)
            highs = (
                own[k].high + max(bias[k :: self.length])
                for case in zip(ranges, biases, strict=True)
                for own, bias in zip(*case, strict=True)
            )
            limbs.append(Limb(vector, Range(0, max(highs))))
            require(limbs[-1].range, unsigned(WORD_BITS))
        return Bundle.of(limbs)

    def _scaled(self, vector: Vector, term: BundleTerm) -> Vector:
        """Applies the sizes of the term's factors; and their signs too, by flipping bits, if those differ."""
        factors, apply = term.all_factors, self.shuffles.apply
        if max(map(abs, factors)) > 1:
            counts = self.by_slot(term.factors, lambda x: x.bit_length() - 1 if x else WORD_BITS)
            vector = apply(Code.LEFT_EACH, vector, counts)
        elif 0 in factors:
            vector = apply(Code.AND, vector, self.by_slot(term.factors, lambda x: -abs(x)))
        if min(factors) < 0 < max(factors):
            vector = apply(Code.XOR, vector, self.by_slot(term.factors, lambda x: -(x < 0)))
        return vector

    def scaled_sum(self, multiples: Sequence[BundleTerm], terms: Sequence[BundleTerm]) -> Bundle:
        columns = self._columns()
        for k, limb in enumerate(self._sum(terms).limbs):
            columns.add(k, limb)
        for term in multiples:
            factors = Limb(self.by_slot(term.factors), Range(0, max(term.all_factors)))
            for k, limb in enumerate(term.bundle.limbs):
                columns.add_product(k, limb, factors)
        lows = Bundle.of([columns.sums[k].pop(0, number(0)) for k in range(self.length)])
        highs = {k: columns.take(k) for k in range(1, self.length + 1)}
        return self._joined(lows, highs)

    def _joined(self, lows: Bundle, highs: dict[int, Limb]) -> Bundle:
        """The sum of products' low and high halves. If the high ones are short, they are also kept apart."""
        columns = self._columns()
        for k, limb in (*enumerate(lows.limbs), *highs.items()):
            columns.add(k, limb)
        whole = Bundle.of(columns.folded())
        if all(high.range.high >> self.radix.width - 1 == 0 for high in highs.values()):
            self._apart[whole] = lows, highs
        return whole

    def blended(self, bundle: Bundle, terms: Sequence[BundleTerm]) -> Bundle:
        """A scaled sum is 0 in the slots that are replaced, so its high halves can stay apart."""
        if not terms or bundle not in self._apart:
            return super().blended(bundle, terms)
        lows, highs = self._apart[bundle]
        return self._joined(super().blended(lows, terms), highs)

    def multiply(self, rows: Sequence[tuple[Picks, Picks]], source: Callable[[int], Bundle]) -> Bundle:
        """Each lane of a pair multiplies all limbs of the first factor by its own half of the second's."""
        columns, lanes = self._columns(), self.form.lanes_per_slot
        for first, second in rows:
            a = [x for half in range(lanes) for x in self.picked(first, source, [half] * lanes).limbs]
            b = self.picked(second, source).limbs
            require(hull(x.range for x in (*a, *b)), _FACTOR)
            if a == b and len(rows) == 1:
                self._add_square(columns, a)
                continue
            wrapped = self._wrapped(b)
            for i, x in enumerate(a):
                for j in range(-i, self.length - i) if wrapped else range(self.length):
                    columns.add_product(i + j, x, b[j] if j >= 0 else wrapped[j])
        return Bundle.of(columns.folded())

    def _wrapped(self, b: Sequence[Limb]) -> dict[int, Limb]:
        """The vectors of b at negative positions, if the fold is one factor, and b times it fits the multiplier.

        Limb -k is limb n - k times that factor. With those, a product has no upper columns.
        """
        factor, length = self.radix.fold.get(0, 0), self.length
        if len(self.radix.fold) > 1 or not factor or hull(x.range for x in b).high * factor > _FACTOR.high:
            return {}

        def times(x: Limb) -> Limb:
            product = add_product(Code.ADD_LOW_PRODUCT, None, x, number(factor))
            return product if product and factor.bit_count() > 1 else multiple(x, factor)

        wrapped = {k - self.radix.count: times(x) for k, x in enumerate(b)}
        for k, x in enumerate(b if self.form.is_paired else ()):
            scaled = wrapped[k - self.radix.count]
            upper = ir.apply(Code.ODD_LANES, scaled.vector, scaled.vector)
            wrapped[k - length] = Limb(ir.apply(Code.EVEN_LANES, upper, x.vector), scaled.range)
        return wrapped

    def _add_square(self, columns: Columns, a: Sequence[Limb]) -> None:
        """Takes each a[i] a[j] once. It doubles a factor if that fits, and else doubles the sums."""
        twice = [add(x, x) for x in a]
        fits = all(x.range.within(_FACTOR) for x in twice)
        for i, x in enumerate(twice if fits else a):
            for j in range(i + 1, len(a)):
                columns.add_product(i + j, x, a[j])
        if not fits:
            columns.double()
        for i, x in enumerate(a):
            columns.add_product(2 * i, x, x)

    def times_table(self, limbs: Sequence[Limb], table: Sequence[Sequence[Vector]], slot: int) -> Bundle:
        """Sums each limb times its row of the table, across all lanes, and then gathers the columns into `slot`."""
        count, stride, lanes = self.radix.count, self.form.table_stride, self.form.shape.lanes
        sums, entry = Columns(self.radix, is_paired=False), Range(0, max(self.form.limits))
        for x, row in zip(limbs, table, strict=True):
            for v, vector in enumerate(row):
                sums.add_product(v, x, Limb(vector, entry))
        last = sums.take(stride)  # it belongs to the first vector, a lane further on
        sums.add(0, Limb(ir.permute(last.vector, [(lane - 1) % lanes for lane in range(lanes)]), last.range))
        spread, columns = [*map(sums.take, range(stride))], self._columns()
        for position in (*range(self.length), count):
            own = range(position, max(count, position + 1), self.length)
            sources: list[tuple[int, int] | None] = [None] * lanes
            for lane, k in enumerate(own, slot * self.form.lanes_per_slot):
                sources[lane] = k % stride, k // stride
            vector = self.shuffles.gathered([sources], {k % stride: spread[k % stride].vector for k in own})
            if position == count and self.form.is_paired:
                vector = ir.apply(Code.EVEN_LANES, vector, ir.constant(0))
            columns.add(
                position, Limb(vector, hull(spread[k % stride].range for k in own)), 0, position == count
            )
        return Bundle.of(columns.folded())
