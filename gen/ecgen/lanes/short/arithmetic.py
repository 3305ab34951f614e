"""The operations of packed/arithmetic.py, which defines their terms, as far as signed.py and unsigned.py share them."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from ecgen.lanes import ir
from ecgen.lanes.ir import Vector
from ecgen.lanes.limbs import Limb, Range, Unfit, hull, words_up_to
from ecgen.lanes.packed.arithmetic import ArgumentOffset, Arithmetic, Picks, Resting, Spot, Sums
from ecgen.lanes.packed.flags import TruthTable
from ecgen.lanes.packed.shuffles import Shuffles
from ecgen.lanes.short import conversions
from ecgen.lanes.short.bundle import Bundle, BundleTerm
from ecgen.lanes.short.carries import Carries
from ecgen.lanes.short.form import ShortForm
from ecgen.lanes.short.pieces import Cases, Piece, gathering_for, spots_of


class ShortArithmetic(Arithmetic[Bundle]):
    """Where a slot is a pair of lanes, the even lane has the lower half of the limbs, and the odd lane the upper."""

    def __init__(self, form: ShortForm, bit: TruthTable) -> None:
        super().__init__()
        self.form, self.radix, self.shuffles = form, form.radix, Shuffles(form.shape, bit)
        self.tight, self._moved = cache(self.tightened), cache(self._move)

    @abstractmethod
    def from_limbs(self, limbs: Sequence[Limb]) -> Bundle:
        """From all the limbs of an element, which lie in every lane of its slot and are within the form's limits."""

    @abstractmethod
    def to_limbs(self, bundle: Bundle) -> list[Limb]:
        """All the limbs of a congruent number, in each slot's first lane. They are not negative."""

    @abstractmethod
    def from_numbers(self, values: Sequence[int]) -> Bundle:
        """The bundle with these constants."""

    @abstractmethod
    def plain_sum(self, terms: Sequence[BundleTerm]) -> Bundle:
        """Adds terms whose factors need no multiplier, as the form's `split` gives them."""

    @abstractmethod
    def scaled_sum(self, multiples: Sequence[BundleTerm], terms: Sequence[BundleTerm]) -> Bundle:
        """Like `plain_sum`, with further terms whose factors are large and not negative."""

    @abstractmethod
    def tightened(self, bundle: Bundle) -> Bundle:
        """The same elements, carried to the smallest limbs."""

    @abstractmethod
    def multiply(self, rows: Sequence[tuple[Picks, Picks]], source: Callable[[int], Bundle]) -> Bundle:
        """As `product`, with the bundles that `source` gives for the picks."""

    @abstractmethod
    def times_table(self, limbs: Sequence[Limb], table: Sequence[Sequence[Vector]], slot: int) -> Bundle:
        """Multiplies one element, whose limbs are given in every lane, by a table's value u. The result is in `slot`.

        Row i of the table is u 2^(i width) mod p, so the product needs little folding. Limb k of a row is lane
        k // stride of vector k % stride, so this one product keeps all lanes busy.
        """

    def by_slot(self, cases: Cases, change: Callable[[int], int] = int) -> Vector:
        """The constant that has each slot's number, changed, in all the slot's lanes."""
        repeats = range(self.form.lanes_per_slot)
        return self.shuffles.by_bit(*(tuple(change(x) for x in case for _ in repeats) for case in cases))

    def picked(self, picks: Picks, source: Callable[[int], Bundle], halves: Sequence[int] = ()) -> Bundle:
        """Gathers the picked slots. `halves` says which lane of its source each lane of a slot gets, if not its own."""
        bundles = tuple({spot.bundle: source(spot.bundle) for case in picks for spot in case if spot}.items())
        return self._moved(picks, bundles, tuple(halves or range(self.form.lanes_per_slot)))

    def _move(self, picks: Picks, bundles: tuple[tuple[int, Bundle], ...], halves: tuple[int, ...]) -> Bundle:
        lanes = [
            [x and (x.bundle, x.slot * len(halves) + half) for x in case for half in halves] for case in picks
        ]
        numbers, sources = [number for number, _ in bundles], [source for _, source in bundles]
        is_dense = all(source.is_dense for source in sources)
        columns = zip(
            *(x.vectors if is_dense else [limb.vector for limb in x.limbs] for x in sources), strict=True
        )
        vectors = [
            self._later(self.shuffles.gathered(lanes, dict(zip(numbers, own, strict=True))), own)
            for own in columns
        ]
        if len(sources) == 1 and vectors == list(sources[0].vectors):
            return sources[0]
        return Bundle(vectors, [*map(hull, zip(*(x.ranges for x in sources), strict=True))], is_dense)

    @staticmethod
    def _later(moved: Vector, sources: Sequence[Vector]) -> Vector:
        """A permuted vector is made only when it is needed, so that it does not wait in a register."""
        return moved if moved in sources else ir.deferred(moved)

    def _offsets(self, start: ArgumentOffset, count: int) -> range:
        size = self.form.shape.bytes
        return range(size * start.first, size * (start.first + count), size)

    def read_record(self, start: ArgumentOffset, resting: Resting, is_operand: bool) -> int:
        vectors = [ir.load(start.argument, offset) for offset in self._offsets(start, self.form.vectors)]
        return self._kept(Bundle(vectors, resting, self.form.is_dense))

    def write_record(self, bundle: int, start: ArgumentOffset, resting: Resting, may_widen: bool) -> Resting:
        written = self.bundles[bundle]

        def fits() -> bool:
            return all(map(Range.within, written.ranges, resting))

        def widened() -> Resting:
            return self.form.rounded([*map(hull, zip(written.ranges, resting, strict=True))])

        if may_widen and not fits():
            resting = widened()
        if not fits():
            written = self.tight(written)
        if not fits():  # the top limb's carry may fold onto another with a large factor
            resting = widened()
        if not fits():
            raise Unfit("the limbs grow with every step")
        vectors = (written.dense if self.form.is_dense else written).vectors
        for offset, vector in zip(self._offsets(start, len(vectors)), vectors, strict=True):
            self.stores.append(ir.store(start.argument, offset, vector))
        return resting

    def read_elements(self, start: ArgumentOffset, count: int) -> int:
        words = words_up_to(self.form.input_bound, self.shuffles.read_elements(start, count, self.form))
        return self._kept(self.from_limbs(conversions.from_words(self.radix, words, self.form.limits)))

    def write_elements(self, bundle: int, start: ArgumentOffset, count: int, total: int) -> None:
        """An element leaves as two numbers whose sum it is. All the first ones are stored, and then all the second."""
        size = self.form.plan.limbs
        for half, words in enumerate(
            conversions.to_words(self.radix, self.to_limbs(self.bundles[bundle]), size)
        ):
            self.stores += (
                self.shuffles.write_word(
                    start.argument,
                    (half * total + start.first + slot) * size + k,
                    word.vector,
                    slot * self.form.lanes_per_slot,
                )
                for k, word in enumerate(words)
                for slot in range(count)
            )

    def constants(self, elements: Sequence[int]) -> int:
        return self._kept(self.from_numbers([*elements, *[0] * (self.form.slots - len(elements))]))

    def _terms(self, pieces: Sequence[Piece]) -> list[BundleTerm]:
        return [
            BundleTerm(self.picked(spots_of(piece), self.bundles.__getitem__), piece.factors)
            for piece in pieces
        ]

    def _sum(self, terms: Sequence[BundleTerm]) -> Bundle:
        if len(terms) == 1 and terms[0].all_factors == {1}:
            return terms[0].bundle
        return self.plain_sum(terms) if terms else self.from_numbers([0] * self.form.slots)

    def sums(self, sums: Sums) -> int:
        multiples, pieces, blends = gathering_for(sums, self.form.split)
        scaled = [BundleTerm(self._sum(self._terms(own)), factors) for factors, own in multiples]
        result = self.scaled_sum(scaled, self._terms(pieces)) if scaled else self._sum(self._terms(pieces))
        return self._kept(self.blended(result, self._terms(blends)))

    def blended(self, bundle: Bundle, terms: Sequence[BundleTerm]) -> Bundle:
        """Each term replaces the slots in which its factor is 1."""
        for term in terms:
            picks = tuple(
                tuple(Spot(taken, slot) for slot, taken in enumerate(case)) for case in term.factors
            )
            bundle = self.picked(picks, (bundle, term.bundle).__getitem__)
        return bundle

    def product(self, rows: Sequence[tuple[Picks, Picks]]) -> int:
        """Carries the operands' bundles to their smallest limbs only if the product would overflow otherwise."""
        firsts, seconds = (
            {x.bundle for row in rows for case in row[side] for x in case if x} for side in (0, 1)
        )
        for tight in (set(), firsts, firsts | seconds):
            with suppress(Unfit):
                sources = {
                    x: self.tight(self.bundles[x]) if x in tight else self.bundles[x]
                    for x in firsts | seconds
                }
                return self._kept(self.multiply(rows, sources.__getitem__))
        raise Unfit("a product has no room in the lanes")

    def _table(self, start: ArgumentOffset) -> list[range]:
        """The offsets of each row's vectors."""
        stride = self.form.table_stride
        return [
            self._offsets(start._replace(first=start.first + row * stride), stride)
            for row in range(self.radix.count)
        ]

    def by_table(self, operand: Spot, table: ArgumentOffset, slot: int) -> int:
        lanes, picks = self.form.lanes_per_slot, ((operand,) * self.form.slots,)
        halves = (self.picked(picks, self.bundles.__getitem__, [half] * lanes) for half in range(lanes))
        rows = [[ir.load(table.argument, offset) for offset in row] for row in self._table(table)]
        return self._kept(self.times_table([limb for half in halves for limb in half.limbs], rows, slot))

    def write_table(self, operand: Spot, table: ArgumentOffset) -> None:
        form, lanes, stride = self.form, self.form.shape.lanes, self.form.table_stride
        limbs = Carries(self.radix, self.to_limbs(self.bundles[operand.bundle])).finish(form.limits)
        spread = [
            Limb(ir.permute(x.vector, [operand.slot * form.lanes_per_slot] * lanes), x.range) for x in limbs
        ]
        for row, offsets in zip(
            conversions.multiples(self.radix, spread, form.limits), self._table(table), strict=True
        ):
            for v, offset in enumerate(offsets):
                own = dict(enumerate(limb.vector for limb in row[v::stride]))
                vectors = own | ({-1: ir.constant(0)} if len(own) < lanes else {})
                sources = [[(lane if lane in own else -1, lane) for lane in range(lanes)]]
                self.stores.append(ir.store(table.argument, offset, self.shuffles.gathered(sources, vectors)))
