"""Turns one step of a loop, such as a point doubling, into operations on vectors that hold several elements each.

Such vectors are a *bundle*, and each element has a *slot* in it. A *pass* multiplies two bundles slot by slot. Its
results need a round of carries to be short enough to multiply again, and a bundle that is so short is an *operand*.
An *atom* is an input or a product, and a `Sum` a sum of multiples of atoms. A step may choose by one secret bit, as a
ladder swaps its points, so a `Value` has a sum for each state of that bit.

Say that a pass has left [A, B] in a bundle of two slots, and that the next must compute (A + B)^2 and (A + B)(A - B).
Its *rows* of factors are [A + B, A + B] and [A + B, A - B]. With `Gather.POOLED`, it takes four moves:

1. Add [A, B] and [-B, A], which is the same bundle with its slots permuted and signed.
2. Carry the sum, which gives the operand [A - B, A + B].
3. Pick each row from that operand's slots.
4. Multiply the rows.

Carries are slow, so this file notes what every slot holds, and makes no operand twice where it can pick one.
arithmetic.py has the operations on bundles, and products.py splits a formula into passes.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from ecgen.lanes.limbs import Unfit
from ecgen.lanes.packed.arithmetic import ArgumentOffset, Arithmetic, PackedForm, Picks, Resting, Spot, Terms
from ecgen.lanes.packed.products import ONE, LaneSum, Products, Sum, Value, atom, atoms_of, negated

Row = Sequence[Value | None]  # a value for each slot
_ZERO: Value = (), ()
_LARGEST_PLAIN = 4  # a sum with a greater coefficient is first tried as a multiple of an operand


class Gather(Enum):
    """How a pass makes its rows of factors."""

    IN_PLACE = auto()  # each row is summed up where it is needed, and then carried
    POOLED = auto()  # each missing factor is made once, side by side, and the rows are picked from those
    CARRIED_FIRST = auto()  # the sources are carried, so that small sums of them need no carry


class Pass(NamedTuple):
    """One product of bundles, or a sum of several. A *seat* is what one slot computes, or None if it is idle."""

    seats: tuple[LaneSum | None, ...]
    gather: Gather = Gather.POOLED

    def rows(self) -> list[Row]:
        """The first factors and the second ones, for each product. A seat with fewer products adds a multiple of 0."""

        def factor(seat: LaneSum, index: int, side: int) -> Value:
            return (seat.products[index] if index < len(seat.products) else (seat.products[0][0], _ZERO))[
                side
            ]

        count = max(len(seat.products) for seat in self.seats if seat)
        return [
            [factor(seat, i, side) if seat else None for seat in self.seats]
            for i in range(count)
            for side in (0, 1)
        ]


class StepLowering:
    """Keeps track of which slot of which bundle holds what. `tables` has the table of each atom that has one.

    An atom's *homes* are the slots from which sums read it. `operands` has the slots that are ready for a product, by
    the sum that each holds. One slot may hold different sums in the two states of the bit.
    """

    def __init__(
        self,
        form: PackedForm,
        arithmetic: Arithmetic[Any],
        products: Products,
        tables: Mapping[int, ArgumentOffset],
    ) -> None:
        self.form, self.arithmetic, self.products, self.tables = form, arithmetic, products, tables
        self.slots, self.cases = form.slots, (0, 1) if products.flags.bit else (0,)
        self.homes: dict[int, list[tuple[Spot, int]]] = defaultdict(list)  # by atom, with its weight there
        self.operands: list[dict[Sum, list[Spot]]] = [{} for _ in self.cases]  # for each state of the bit

    def _chunks(self, values: Sequence[Value]) -> list[Sequence[Value]]:
        return [values[start : start + self.slots] for start in range(0, len(values), self.slots)]

    def _remember(self, bundle: int, row: Row, is_operand: bool = True) -> None:
        """Notes what a bundle's slots hold: as operands, and as the homes of any atoms that stand alone in them."""
        for slot, value in enumerate(row):
            for known, case in zip(self.operands, value if value and is_operand else (), strict=False):
                known.setdefault(case, []).append(Spot(bundle, slot))
            if value and len(value[0]) == 1 and value == atom(number := value[0][0][0]):
                homes = self.homes[number]
                if not homes or homes[0][0].bundle == bundle:
                    homes.append((Spot(bundle, slot), 1))

    def read_record(self, argument: str, values: Sequence[Value], resting: Resting, is_operand: bool) -> None:
        """Loads values that an earlier step left in lanes. `resting` has the ranges of their limbs."""
        for index, own in enumerate(self._chunks(values)):
            start = ArgumentOffset(argument, index * self.form.vectors)
            self._remember(self.arithmetic.read_record(start, resting, is_operand), own, is_operand)

    def read_elements(self, argument: str, values: Sequence[Value]) -> None:
        """Loads elements that lie in 64-bit words, as the rest of the library has them."""
        for index, own in enumerate(self._chunks(values)):
            self._remember(
                self.arithmetic.read_elements(ArgumentOffset(argument, index * self.slots), len(own)), own
            )

    def write_record(
        self, argument: str, values: Sequence[Value], resting: Resting, may_widen: bool
    ) -> Resting:
        for index, own in enumerate(self._chunks(values)):
            start = ArgumentOffset(argument, index * self.form.vectors)
            resting = self.arithmetic.write_record(self._sums(own), start, resting, may_widen)
        return resting

    def write_elements(self, argument: str, values: Sequence[Value]) -> None:
        for index, own in enumerate(self._chunks(values)):
            start = ArgumentOffset(argument, index * self.slots)
            self.arithmetic.write_elements(self._sums(own), start, len(own), len(values))

    def write_table(self, value: Value, table: ArgumentOffset) -> None:
        self._pool([value], up_to_sign=False)
        self.arithmetic.write_table(self.operands[0][value[0]][0], table)

    def run_pass(self, own: Pass) -> None:
        rows = own.rows()
        values = [value for row in rows for value in row if value]
        constants = [x for x in values if x[0] == x[1] and all(number == ONE for number, _ in x[0])]
        for chunk in self._chunks(self._missing(constants, up_to_sign=False)):
            self._remember(self.arithmetic.constants([sum(c for _, c in x[0]) for x in chunk]), chunk)
        if own.gather is Gather.POOLED:
            self._pool(values, self.form.negates_operands)
        elif own.gather is Gather.CARRIED_FIRST:
            self._carry_homes({number for value in values for number in atoms_of(value)})
        factors = [self._factor(row, rows[index + 1 :]) for index, row in enumerate(rows)]
        result = self.arithmetic.product([*zip(factors[::2], factors[1::2], strict=True)])
        for slot, seat in enumerate(own.seats):
            if seat:
                self.homes[seat.leader].append((Spot(result, slot), seat.weight))

    def _carry_homes(self, atoms: Iterable[int]) -> None:
        bundles = sorted({spot.bundle for number in atoms for spot, _ in self.homes[number]})
        carried = {bundle: self.arithmetic.operand(bundle) for bundle in bundles}
        for homes in self.homes.values():
            homes[:] = [
                (Spot(carried.get(spot.bundle, spot.bundle), spot.slot), weight) for spot, weight in homes
            ]

    def _is_made(self, value: Value, up_to_sign: bool = False) -> bool:
        """Whether some operand holds the value already, in each state of the bit."""
        return all(
            case in known or (up_to_sign and negated(case) in known)
            for case, known in zip(value, self.operands, strict=False)
        )

    def _missing(self, values: Iterable[Value], up_to_sign: bool) -> list[Value]:
        missing: list[Value] = []
        for value in dict.fromkeys(values):
            is_listed = up_to_sign and (negated(value[0]), negated(value[1])) in missing
            if not is_listed and not self._is_made(value, up_to_sign):
                missing.append(value)
        return missing

    def _pool(self, values: Iterable[Value], up_to_sign: bool) -> None:
        """Makes operands of those values that are none yet, side by side in as few bundles as will hold them.

        If it takes no more bundles, it makes the values for both states of the bit, and a later permutation chooses.
        """
        missing = self._missing(values, up_to_sign)
        if any(value[0] != value[1] for value in missing):
            plain = self._missing(((case, case) for value in missing for case in value), up_to_sign)
            missing = plain if len(self._chunks(plain)) <= len(self._chunks(missing)) else missing
        for own in self._chunks(missing):
            wishes = [
                [spot.slot for number, c in value[0] for spot, weight in self.homes[number] if c * weight > 0]
                for value in own
            ]
            self._make([None if index is None else own[index] for index in assign(wishes, self.slots)])

    def _make(self, row: Row) -> int:
        """A new operand with these values in its slots."""
        bundle = self.arithmetic.operand(self._sums(row))
        self._remember(bundle, row)
        return bundle

    def _factor(self, row: Row, later: Sequence[Row]) -> Picks:
        """The slots to pick a row from. They are from one bundle if possible, as that takes a single permutation.

        If a value is no operand yet, the whole row is made. Its idle slots then take what the `later` rows lack, if
        all of that fits.
        """
        if not all(self._is_made(value) for value in row if value):
            values = (x for own in later for x in own if x and x not in row and not self._reads_table(x))
            guests = self._missing(values, self.form.negates_operands)
            guests = guests[::-1] if len(guests) <= row.count(None) else []
            bundle = self._make([value or (guests.pop() if guests else None) for value in row])
            return (tuple(value and Spot(bundle, slot) for slot, value in enumerate(row)),) * len(self.cases)
        offers = [[x and known[x[bit]] for x in row] for bit, known in enumerate(self.operands)]
        shared = set.intersection(*({spot.bundle for spot in own} for case in offers for own in case if own))
        best = max(shared, default=None)
        return tuple(
            tuple(
                min(own, key=lambda spot: (spot.bundle != best, spot.slot != slot)) if own else None
                for slot, own in enumerate(case)
            )
            for case in offers
        )

    def _reads_table(self, value: Value) -> bool:
        return any(number in self.products.by_table for case in value for number, _ in case)

    def _sums(self, row: Row) -> int:
        """A bundle with these values in its slots. It may be uncarried, and may be one that exists already."""
        row = [*row, *[None] * (self.slots - len(row))]
        offsets = sorted({c for value in row if value for case in value for n, c in case[:1] if n == ONE})
        if len(offsets) > self.slots:
            raise Unfit("the formula has too many constant terms")
        constants = self.arithmetic.constants(offsets) if offsets else -1
        from_operands = all(self._is_made(value, self.form.negates_operands) for value in row if value)

        def terms(slot: int, case: Sum, bit: int) -> Terms:
            if case and (len(case) > 1 or from_operands) and (found := self._as_operand(case, bit, slot)):
                return (found,)
            if case and case[0][0] == ONE:
                return *self._terms(case[1:], bit, slot), (1, Spot(constants, offsets.index(case[0][1])))
            return self._terms(case, bit, slot)

        sums = tuple(
            tuple(x and terms(slot, x[bit], bit) for slot, x in enumerate(row)) for bit in self.cases
        )
        # If every slot is just the same slot of one bundle, that bundle is the answer.
        first = next((own[0][1].bundle for own in sums[0] if own), -1)
        if all(own in (None, ((1, (first, slot)),)) for case in sums for slot, own in enumerate(case)):
            return first
        return self.arithmetic.sums(sums)

    def _as_operand(self, case: Sum, bit: int, slot: int) -> tuple[int, Spot] | None:
        """A sign and a slot that give this sum in this state of the bit, and perhaps in no other."""
        sign, spots = 1, self.operands[bit].get(case)
        if not spots and self.form.negates_operands:
            sign, spots = -1, self.operands[bit].get(negated(case))
        return (sign, min(spots, key=lambda spot: spot.slot != slot)) if spots else None

    def _terms(self, case: Sum, bit: int, slot: int) -> Terms:
        """The slots that add up to a sum with no constant. An atom without a home is in its `LaneSum.leader`'s slot."""
        terms: list[tuple[int, Spot]] = []
        if any(abs(coefficient) > _LARGEST_PLAIN for _, coefficient in case):
            case, terms = self._less_a_multiple(case, bit, slot)
        for number, coefficient in case:
            if number in self.products.by_table and not self.homes[number]:
                self._multiply_by_table(number, slot)
            if homes := self.homes[number]:
                spot, weight = min(homes, key=lambda home: home[0].slot ^ slot)
                terms.append((coefficient // weight, spot))
        return tuple(terms)

    def _less_a_multiple(self, case: Sum, bit: int, slot: int) -> tuple[Sum, list[tuple[int, Spot]]]:
        """Takes away a multiple of an operand in this slot, if that leaves only small coefficients.

        So 100A - 99B becomes 100(A - B) + B where A - B is an operand, which spares one product by a constant.
        """
        given = dict(case)
        for operand, spots in self.operands[bit].items():
            spot = next((spot for spot in spots if spot.slot == slot), None)
            if spot and len(operand) > 1 and all(number in given for number, _ in operand):
                for ratio in (given[number] // coefficient for number, coefficient in operand):
                    rest = given | {number: given[number] - ratio * c for number, c in operand}
                    if sum(map(abs, rest.values())) <= 1:
                        return tuple(item for item in rest.items() if item[1]), [(ratio, spot)]
        return case, []

    def _multiply_by_table(self, number: int, slot: int) -> None:
        """Makes an atom that is a product by a fixed value, from a table of that value's multiples and with no pass."""
        fixed, value = self.products.by_table[number]
        self._pool([value], self.form.negates_operands)
        found = self._as_operand(value[0], 0, slot)
        if not found or found != self._as_operand(value[1], self.cases[-1], slot):
            # It must lie in one slot whatever the bit is, and not only among the values that the bit exchanges.
            found = 1, Spot(self._make([value]), 0)
        bundle = self.arithmetic.by_table(found[1], self.tables[fixed], slot)
        self.homes[number].append((Spot(bundle, slot), found[0]))


def assign(wishes: Sequence[Sequence[int]], slots: int) -> list[int | None]:
    """The item for each slot. As many as a greedy choice allows get a slot that they wish for."""
    placed: list[int | None] = [None] * slots
    homeless = []
    for index in sorted(range(len(wishes)), key=lambda index: len(set(wishes[index]))):
        free = [slot for slot in wishes[index] if placed[slot] is None]
        if free:
            placed[free[0]] = index
        else:
            homeless.append(index)
    for index in homeless:
        placed[placed.index(None)] = index
    return placed
