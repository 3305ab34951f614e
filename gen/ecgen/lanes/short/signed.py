"""Short limbs of up to 29 bits, centred on 0, for a signed 32-bit multiplier. arithmetic.py describes the methods."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from ecgen.lanes import ir
from ecgen.lanes.ir import HALF, Code, Vector
from ecgen.lanes.limbs import (
    Limb,
    Range,
    Unfit,
    add,
    hull,
    low_bits,
    number,
    require,
    signed,
    signed_product,
    subtract,
)
from ecgen.lanes.packed.arithmetic import Picks
from ecgen.lanes.packed.flags import TruthTable
from ecgen.lanes.short.arithmetic import ShortArithmetic
from ecgen.lanes.short.bundle import Bundle, BundleTerm, ranges_of_sum
from ecgen.lanes.short.carries import Carries
from ecgen.lanes.short.convolution import accumulate, convolved
from ecgen.lanes.short.estimate import OperationCosts
from ecgen.lanes.short.form import ShortForm
from ecgen.lanes.short.spread import across, carry_across
from ecgen.lanes.short.toeplitz import FoldedFirst

_SLACK_BITS = 7  # a last carry may leave a limb this many bits above its width
_MOST_TRIMMED = 3
_LARGEST_REPEATED = 4  # a coefficient up to this takes repeated sums, and a greater one the multiplier
_MOST_RESTING_UNITS = 4  # between kernels, a limb is at most the sum of so many carried ones


class _Method(NamedTuple):
    fold: str  # "first" folds an operand (toeplitz.py); "whole" and "halves" the columns (convolution.py)
    levels: int  # of Karatsuba's method
    trimmed: int  # how many limbs of an operand are carried first, where a column would just overflow


@dataclass(frozen=True)
class SignedForm(ShortForm):
    widest_limb, is_dense = 29, True

    @property
    def description(self) -> str:
        return f"{self.radix.count} signed limbs of {self.radix.width} bits"

    @staticmethod
    def split(coefficient: int) -> list[int] | None:
        size = abs(coefficient)
        return [1 if coefficient > 0 else -1] * size if size <= _LARGEST_REPEATED else None

    def limit(self, width: int) -> int:
        return (1 << width) + (1 << max(0, width - _SLACK_BITS))

    @property
    def first_resting(self) -> tuple[Range, ...]:
        return self.rounded([Range(0, 1)] * self.radix.count)

    def rounded(self, ranges: Sequence[Range]) -> tuple[Range, ...]:
        units = [self.limit(width) - (1 << width - 1) for width in self.radix.widths]
        count = min(
            _MOST_RESTING_UNITS, max(-(-span.size // unit) for span, unit in zip(ranges, units, strict=True))
        )
        return tuple(Range(-count * unit, count * unit) for unit in units)

    @property
    def table_stride(self) -> int:
        return -(-self.radix.count // self.shape.lanes)

    @functools.cached_property
    def costs(self) -> OperationCosts:
        """A vector has two limbs. A product's result is carried already."""
        count = self.radix.count
        return OperationCosts(4 * count + 16, 2 * count + 20, multiple=10, carry=0, lift=0, has_room=True)

    def arithmetic(self, bit: TruthTable) -> "SignedLimbs":
        return SignedLimbs(self, bit)


class SignedLimbs(ShortArithmetic):
    def __init__(self, form: SignedForm, bit: TruthTable) -> None:
        super().__init__(form, bit)
        self.centres = [1 << width - 1 for width in self.radix.widths]

    def from_limbs(self, limbs: Sequence[Limb]) -> Bundle:
        return Bundle.of(limbs)

    def from_numbers(self, values: Sequence[int]) -> Bundle:
        """Its limbs are centred too."""
        radix, shift = self.radix, self.radix.value(self.centres)
        rows = [
            [*map(operator.sub, radix.digits(x + shift), self.centres)] if x else [0] * radix.count
            for x in values
        ]
        limbs = [*zip(*rows, strict=True)]
        pairs = itertools.zip_longest(limbs[::2], limbs[1::2], fillvalue=(0,) * len(values))
        vectors = [ir.constant(*map(ir.joined, *pair)) for pair in pairs]
        return Bundle(vectors, [Range(min(0, *own), max(0, *own)) for own in limbs], is_dense=True)

    def from_columns(self, columns: Sequence[Limb]) -> Bundle:
        chain = -(-len(columns) // 2)
        return self._carried([dict(enumerate(columns))], [x.range for x in columns], chain)

    def _carried(self, groups: Iterable[dict[int, Limb]], ranges: Sequence[Range], chain: int) -> Bundle:
        """Carries columns down to limbs.

        There is no signed shift of 64 bits, so a multiple of p first makes every column positive. It includes half of
        each limb's range, which is subtracted afterwards to centre the limbs on 0.
        Columns that are `chain` apart are carried one after another, so that several chains of carries overlap.
        """
        bias = self.radix.bias(ranges, self.radix.value(self.centres))
        carries = Carries(self.radix)
        for group in groups:
            for k in sorted(group, key=lambda k: k % chain):
                carries.limbs[k] = add(group[k], number(bias[k]))
                carries.pass_on(k)
        lifted = Bundle.of(carries.finish(self.form.limits))
        centres = itertools.starmap(
            ir.joined, itertools.zip_longest(self.centres[::2], self.centres[1::2], fillvalue=0)
        )
        pairs = [
            ir.deferred(ir.apply(Code.SUBTRACT_HALVES, pair, ir.constant(centre)))
            for pair, centre in zip(lifted.dense.vectors, centres, strict=True)
        ]
        return Bundle(pairs, self._centred(lifted.ranges), is_dense=True)

    def _centred(self, ranges: Sequence[Range]) -> list[Range]:
        return [span.plus(Range(-centre, -centre)) for span, centre in zip(ranges, self.centres, strict=True)]

    def to_limbs(self, bundle: Bundle) -> list[Limb]:
        bias = self.radix.bias(bundle.ranges)
        return [
            add(signed_product(x, number(1)), number(lift))
            for x, lift in zip(bundle.limbs, bias, strict=True)
        ]

    def plain_sum(self, terms: Sequence[BundleTerm]) -> Bundle:
        is_dense = any(term.bundle.is_dense for term in terms)
        terms = sorted(terms, key=lambda term: term.all_factors == {-1})
        sources = [(term.bundle.dense if is_dense else term.bundle).vectors for term in terms]
        ranges = ranges_of_sum(terms)
        require(hull(ranges), signed(HALF))
        return Bundle(
            [self._signed_sum(vectors, terms) for vectors in zip(*sources, strict=True)], ranges, is_dense
        )

    def _signed_sum(self, vectors: Sequence[Vector], terms: Sequence[BundleTerm]) -> Vector:
        result = None
        for vector, term in zip(vectors, terms, strict=True):
            if result and term.all_factors == {-1}:
                result = ir.apply(Code.SUBTRACT_HALVES, result, vector)
                continue
            if term.all_factors != {1}:
                signs = self.by_slot(term.factors, lambda sign: ir.joined(sign, sign))
                vector = self.shuffles.apply(Code.SIGN_HALVES, vector, signs)
            result = ir.apply(Code.ADD_HALVES, result, vector) if result else vector
        assert result
        return result

    def scaled_sum(self, multiples: Sequence[BundleTerm], terms: Sequence[BundleTerm]) -> Bundle:
        """Made in 64 bits, and carried once. After a logical shift, a lane's low half is still the signed carry."""
        if len(terms) > 1:
            terms = [BundleTerm(self.plain_sum(terms), tuple((1,) * len(case) for case in terms[0].factors))]
        terms = [*terms, *multiples]
        factors = [
            Limb(self.by_slot(x.factors), Range(min(x.all_factors), max(x.all_factors))) for x in terms
        ]
        limbs, carries = [], []
        for k, (width, whole) in enumerate(zip(self.radix.widths, ranges_of_sum(terms), strict=True)):
            column = functools.reduce(
                add, map(signed_product, (term.bundle.limbs[k] for term in terms), factors)
            )
            limbs.append(low_bits(column, width))
            carries.append(Limb(ir.shift(Code.RIGHT, column.vector, width), whole.shifted(width)))
            if k:
                self._receive(limbs, k - 1, carries[k - 1])
        self._receive(limbs, len(limbs) - 1, carries[-1])
        require(hull(limb.range for limb in limbs), signed(HALF))
        return Bundle.of(limbs)

    def _receive(self, limbs: list[Limb], source: int, carry: Limb) -> None:
        for k, factor in self.radix.onto(source).items():
            worth = carry if factor == 1 else signed_product(carry, number(factor))
            limbs[k] = add(limbs[k], worth, Code.ADD_HALVES)

    def operand(self, bundle: int) -> int:
        return bundle

    def tightened(self, bundle: Bundle) -> Bundle:
        return self._trimmed(bundle, range(self.radix.count))

    def _trimmed(self, bundle: Bundle, places: range) -> Bundle:
        """Carries only the limbs at these places."""
        limbs, carries = list(bundle.limbs), {}
        for k in places:
            width, centre = self.radix.widths[k], number(self.centres[k])
            lifted = add(limbs[k], centre, Code.ADD_HALVES)
            require(lifted.range, signed(HALF))
            carries[k] = Limb(ir.shift(Code.RIGHT_HALVES, lifted.vector, width), lifted.range.shifted(width))
            limbs[k] = subtract(low_bits(lifted, width), centre, Code.SUBTRACT_HALVES)
            if k - 1 in carries:
                self._receive(limbs, k - 1, carries.pop(k - 1))
        for k, carry in carries.items():
            self._receive(limbs, k, carry)
        return Bundle.of(limbs) if places else bundle

    def multiply(self, rows: Sequence[tuple[Picks, Picks]], source: Callable[[int], Bundle]) -> Bundle:
        """Each row is a product of its own, as the columns have no room for a sum of them."""
        products = [self._fitting_product(*(self.picked(picks, source) for picks in row)) for row in rows]
        return self._sum([BundleTerm(product, ((1,) * self.form.slots,)) for product in products])

    def _fitting_product(self, a: Bundle, b: Bundle) -> Bundle:
        assert isinstance(self.form, SignedForm)
        for method in _ranked_methods(self.form, a is b):
            with suppress(Unfit):
                return self.product_by(a, b, method)
        raise Unfit("the columns of a product would overflow")

    def product_by(self, a: Bundle, b: Bundle, method: _Method) -> Bundle:
        n = self.radix.count
        if method.trimmed > n - n // 4:
            raise Unfit("there are too few limbs")
        trimmed = self._trimmed(b, range(n // 4, n // 4 + method.trimmed))
        x, y = (trimmed if a is b else a).limbs, trimmed.limbs
        if method.fold != "first":
            return self.from_columns(convolved(self.radix, x, y, method.levels, method.fold == "halves"))
        product = FoldedFirst(self.radix, x, y)
        for span in product.ranges:
            require(span, signed(64))
        return self._carried(product.columns(method.levels), product.ranges, n >> method.levels)

    def times_table(self, limbs: Sequence[Limb], table: Sequence[Sequence[Vector]], slot: int) -> Bundle:
        form, stride = self.form, self.form.table_stride
        sizes = [sum(x.range.size for x in limbs) * limit for limit in form.limits]
        bias, entry = self.radix.bias([Range(-size, size) for size in sizes]), Range(0, max(form.limits))
        sums = accumulate(
            [{i: (x, Limb(table[i][v], entry)) for i, x in enumerate(limbs)} for v in range(stride)],
            [number(*across(form, bias, v)) for v in range(stride)],
        )
        row, highs = carry_across(form, [x.vector for x in sums], [*map(operator.add, sizes, bias)])

        def limb(k: int) -> Vector:
            source, vector = k // stride, row[k % stride]
            lanes = [lane ^ source ^ slot for lane in range(form.shape.lanes)]
            return vector if source == slot else ir.deferred(ir.permute(vector, lanes))

        return Bundle.of([Limb(limb(k), Range(0, high)) for k, high in enumerate(highs)])


@functools.cache
def _ranked_methods(form: SignedForm, is_square: bool) -> list[_Method]:
    """The methods that fit the smallest operands, cheapest first."""
    arithmetic, ranges, count = form.arithmetic(()), form.first_resting, form.radix.count
    a, b = (Bundle([ir.load(name, k) for k in range(count)], ranges) for name in "ab")
    costs: dict[_Method, int] = {}
    for fold, levels in itertools.product(("first", "whole", "halves"), range(3)):
        with suppress(Unfit):
            result = arithmetic.product_by(a, a if is_square else b, _Method(fold, levels, 0))
            # The operands of a further level no longer fit in registers.
            cost = ir.cost(result.vectors) + count * levels * (1 if fold == "first" else levels)
            costs |= {
                _Method(fold, levels, trimmed): cost + 5 * trimmed for trimmed in range(_MOST_TRIMMED + 1)
            }
    cheapest = min(costs.values(), default=0)
    return sorted(
        (method for method, cost in costs.items() if cost <= cheapest + 5 * count), key=costs.__getitem__
    )
