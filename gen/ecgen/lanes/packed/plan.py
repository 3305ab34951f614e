"""Lays out a loop in vectors that hold several elements each: which *slot* keeps each value, and which computes it.

A loop's *steps* are its kernels, such as a point doubling, and its *records* are what they hand on, such as the point.
A step works in *passes*, each of which makes one product in every slot of a *bundle* of vectors.

Take a doubling of (X : Y : Z) that begins with X^2, Y^2, Z^2 and (X + Y)^2, in bundles of four slots. The plan decides
three things, as far as the *form*, which says how an element is cut into limbs, leaves a choice:

1. What the record holds. In a form whose records get a round of carries before they are stored, X + Y gets a slot
   beside X, Y and Z. That round then serves all four, and the first pass can square the record as it is.
2. Whether a value that the loop never changes gets a table of its multiples, so that products by it take no pass.
3. Which slot computes each product. It starts in a slot whose result needs it, and search.py may improve on that.

lowering.py then makes the operations. An *atom* is an input or a product of a step, known by its number, and every
value is a sum of multiples of atoms (see products.py).
"""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ecgen.field.plan import FieldType
from ecgen.formula.dag import Dag
from ecgen.formula.expand import expand
from ecgen.formula.graph import Formula
from ecgen.lanes.limbs import Unfit
from ecgen.lanes.packed.arithmetic import ArgumentOffset, Arithmetic, PackedForm, Resting
from ecgen.lanes.packed.basis import basis_among, in_basis
from ecgen.lanes.packed.loop import Operand, PackedStep, Record
from ecgen.lanes.packed.lowering import Gather, Pass, StepLowering, assign
from ecgen.lanes.packed.products import MOST_TERMS, LaneSum, Products, Sum, Value, atom, atoms_of, combine
from ecgen.lanes.packed.search import Placement, improved

RESULT, OPERANDS = "r", ("a", "b")
_TABLE_COST = 0.4  # of a product by a table, in passes


@functools.lru_cache(maxsize=64)
def _graph(formula: Formula, field: FieldType) -> Dag:
    return expand(formula, field.plan.prime, field.degree, False, field.plan.non_residue)


@dataclass(frozen=True)
class _Layers:
    """A step's products, and the sums of them that each pass makes."""

    products: Products
    passes: Sequence[Sequence[LaneSum]]

    @property
    def work(self) -> float:
        """In products of bundles."""
        rows = sum(max(len(own.products) for own in sums) for sums in self.passes)
        return rows + _TABLE_COST * len(self.products.tables_read)


class LoopPlan:
    """The layout of one loop. It holds for all variants of `form`.

    A coefficient above `largest` becomes a product by a constant.
    """

    def __init__(self, steps: Sequence[PackedStep], field: FieldType, form: PackedForm, largest: int) -> None:
        self.field, self.form, self.largest, self.prime = field, form, largest, field.plan.prime
        self.steps = {step.name: step for step in steps}
        # An ordinary element's words stand for it times `stored_scale`, which this undoes.
        self._entering = pow(form.stored_scale, -1, self.prime)
        self.records = [
            *dict.fromkeys(
                x for step in steps for x in (step.result, *step.operands) if isinstance(x, Record)
            )
        ]
        # Each value of a record, as a sum of its first slots. To begin with, those are the values themselves.
        self._held = {x.original: [atom(k)[0] for k in range(self._size(x))] for x in self.records}
        plain = dict(self._held)
        # The numbers of each record's values that have a table of multiples.
        self.tables: dict[Record, list[int]] = {record: [] for record in plain}
        self._layers = {name: self._layered(step) for name, step in self.steps.items()}
        for record in plain:
            if record.is_fixed and form.has_tables and field.degree == 1:
                self._try_tables(record)
        self.slots = {record: self._choose_slots(record) for record in plain}
        if self._held != plain:
            self._layers = {name: self._layered(step) for name, step in self.steps.items()}
        self._placed: dict[str, tuple[Products, Placement]] = {}
        self._in_slots = functools.cache(self._values_in_slots)  # a search lowers a step many times

    def work(self, counts: Mapping[str, float]) -> float:
        """How many products of bundles these steps make."""
        return sum(count * self._layers[name].work for name, count in counts.items() if name in self.steps)

    def vectors(self, record: Record, form: PackedForm) -> int:
        return self._table_start(record, form) + len(self.tables[record.original]) * form.table_vectors

    def _table_start(self, record: Record, form: PackedForm) -> int:
        return -(-len(self.slots[record.original]) // form.slots) * form.vectors

    def _table_addresses(
        self, argument: str, record: Record, form: PackedForm
    ) -> Iterator[tuple[int, ArgumentOffset]]:
        for index, number in enumerate(self.tables[record.original]):
            yield (
                number,
                ArgumentOffset(argument, self._table_start(record, form) + index * form.table_vectors),
            )

    def _size(self, operand: Operand) -> int:
        return self.field.degree * (operand.held if isinstance(operand, Record) else operand)

    def _starts(self, step: PackedStep) -> list[tuple[Operand, int]]:
        """Each operand, with the number of its first atom."""
        return [(x, sum(map(self._size, step.operands[:i]))) for i, x in enumerate(step.operands)]

    def _readers(self, record: Record) -> Iterator[tuple[PackedStep, int]]:
        """The steps that take this record, each with the number that its first atom has there."""
        for step in self.steps.values():
            for operand, start in self._starts(step):
                if isinstance(operand, Record) and operand.original == record:
                    yield step, start

    def _inputs(self, step: PackedStep) -> list[Value]:
        """The formula's inputs as sums of atoms, where an atom is a slot of a record or an ordinary element."""
        inputs = []
        for operand, start in self._starts(step):
            ordinary = [((k, self._entering),) for k in range(self._size(operand))]
            for own in self._held[operand.original] if isinstance(operand, Record) else ordinary:
                inputs.append(combine(((c, atom(start + k)) for k, c in own), self.prime))
        return inputs

    def _layered(self, step: PackedStep, squared: Collection[Value] = ()) -> _Layers:
        scale = 1 if isinstance(step.result, Record) else self.form.stored_scale
        tabled = [
            start + k
            for x, start in self._starts(step)
            if isinstance(x, Record)
            for k in self.tables[x.original]
        ]
        products = Products(
            _graph(step.formula, self.field), self._inputs(step), scale, self.largest, tabled, squared
        )
        return _Layers(products, products.passes(self.form.slots))

    def _try_tables(self, record: Record) -> None:
        """Gives tables to the values that are factors, if that saves passes."""
        self.tables[record] = [*range(self._size(record))]
        readers = list(self._readers(record))
        tabled = {step.name: self._layered(step) for step, _ in readers}
        read = {fixed - start for step, start in readers for fixed in tabled[step.name].products.tables_read}
        gains = sum(own.work - self._layers[name].work for name, own in tabled.items()) < 0
        self.tables[record] = sorted(read.intersection(self.tables[record])) if gains else []
        self._layers |= tabled if gains else {}

    def _factors_in(self, record: Record) -> Iterator[Sum]:
        """The factors of any step that are sums of this record's values alone."""
        for step, start in self._readers(record):
            atoms = {*range(start, start + self._size(record))}
            for sums in self._layers[step.name].passes:
                values = (value for own in sums for factors in own.products for value in factors)
                cases = (case for value in values if atoms_of(value) <= atoms for case in value if case)
                yield from (tuple((number - start, c) for number, c in case) for case in cases)

    def _choose_slots(self, record: Record) -> list[Sum]:
        """The sum that each slot holds: the record's values, and the sums of them that some step multiplies.

        The values themselves are left out if that saves a bundle and the sums give them back, as X + Z and X - Z do.
        """
        plain, slots = self._held[record], self.form.slots
        if self.tables[record]:
            uses = [(self._layers[step.name].products.uses, start) for step, start in self._readers(record)]
            return [own for k, own in enumerate(plain) if any(start + k in read for read, start in uses)]
        if not self.form.rests_carried:
            return plain
        factors = [*dict.fromkeys(self._factors_in(record))]
        whole = [*dict.fromkeys([*plain, *factors])]
        if len(whole) > slots:
            basis = basis_among([*factors, *plain], len(plain), self.prime)
            compact = [*dict.fromkeys([*basis, *factors])]
            if -(-len(compact) // slots) < -(-len(whole) // slots):
                self._held[record] = in_basis(basis, self.prime)
                return compact
            # Every step would carry the further bundle, whether or not the next one takes it.
            readers = [step for step, _ in self._readers(record) if self._layers[step.name].passes]
            if record.in_registers and len(readers) > 1 and len(plain) <= slots:
                return plain
        return whole

    def _slot_values(self, operand: Operand, held: Sequence[Value]) -> Sequence[Value]:
        if not isinstance(operand, Record):
            return held
        return [combine(((c, held[k]) for k, c in slot), self.prime) for slot in self.slots[operand.original]]

    def placed(self, name: str, count: float | None) -> tuple[Products, Placement]:
        """A step's products and their slots. `count` is how often the loop runs the step.

        With None, the first placement stands. Any count starts a search for a better one, less thorough for 0.
        """
        if name not in self._placed:
            step, layers = self.steps[name], self._layers[name]
            if self.form.is_multiplied_out and layers.products.most_terms > MOST_TERMS:
                raise Unfit("a step is too deep to be proved in short limbs")
            placement = self._first_placement(step, layers)
            if count is not None and layers.passes and (estimate := self.form.estimate()):
                layers = min(
                    [layers, *self._with_squares(step)], key=functools.partial(self._first_cost, step)
                )
                cost = functools.partial(self._cost, step, layers.products)
                placement = improved(
                    self._first_placement(step, layers), cost, count > 0 and estimate.is_sensitive
                )
            self._placed[name] = layers.products, placement
        return self._placed[name]

    def _with_squares(self, step: PackedStep) -> Iterator[_Layers]:
        """Where one product keeps the first pass from being all squares, xy may come from (x + y)^2."""
        plain = self._layers[step.name]
        factors = [pair for own in plain.passes[0] for pair in own.products]
        if sum(x != y for x, y in factors) == 1 and self.form.lanes_per_slot == 1:
            other = self._layered(step, {x for x, y in factors if x == y})
            if other.work <= plain.work and all(x == y for own in other.passes[0] for x, y in own.products):
                yield other

    def _first_placement(self, step: PackedStep, layers: _Layers) -> Placement:
        """A product goes to a slot whose result adds it, where it will need no permutation."""
        results = self._slot_values(step.result, layers.products.outputs)[: self.form.slots]

        def seats(sums: Sequence[LaneSum]) -> tuple[LaneSum | None, ...]:
            wishes = [
                [
                    slot
                    for slot, value in enumerate(results)
                    if dict(value[0]).get(own.leader, 0) * own.weight > 0
                ]
                for own in sums
            ]
            return tuple(None if index is None else sums[index] for index in assign(wishes, self.form.slots))

        return tuple(Pass(seats(sums)) for sums in layers.passes)

    def _first_cost(self, step: PackedStep, layers: _Layers) -> float:
        cost, first = (
            functools.partial(self._cost, step, layers.products),
            self._first_placement(step, layers),
        )
        return min(cost(tuple(Pass(own.seats, gather) for own in first)) for gather in Gather)

    def _cost(self, step: PackedStep, products: Products, placement: Placement) -> float:
        estimate = self.form.estimate()
        assert estimate
        self.lower(step, products, placement, self.form, estimate, dict.fromkeys(self.slots, ()))
        return estimate.cost

    def _values_in_slots(self, name: str, products: Products) -> list[Sequence[Value]]:
        """Those of a step's result, and then those of each operand."""
        inputs = self._inputs(step := self.steps[name])
        given = (
            self._slot_values(operand, inputs[start:])
            if isinstance(operand, Record)
            else [atom(start + k) for k in range(self._size(operand))]
            for operand, start in self._starts(step)
        )
        return [self._slot_values(step.result, products.outputs), *given]

    def lower(
        self,
        step: PackedStep,
        products: Products,
        placement: Placement,
        form: PackedForm,
        arithmetic: Arithmetic[Any],
        resting: Mapping[Record, Resting],
        may_widen: bool = True,
    ) -> Resting:
        """Runs a step on `arithmetic`. Returns the ranges of its result's limbs, if that is a record."""
        (results, *given), tables = self._in_slots(step.name, products), dict[int, ArgumentOffset]()
        lowering = StepLowering(form, arithmetic, products, tables)
        for argument, (operand, start), values in zip(OPERANDS, self._starts(step), given, strict=False):
            if isinstance(operand, Record):
                is_operand = form.rests_carried or not operand.original.in_registers
                lowering.read_record(argument, values, resting[operand.original], is_operand)
                tables |= {start + k: table for k, table in self._table_addresses(argument, operand, form)}
            else:
                lowering.read_elements(argument, values)
        for index, own in enumerate(placement, 1):
            arithmetic.begin(f"pass{index}")
            lowering.run_pass(own)
        arithmetic.begin(RESULT)
        if not isinstance(record := step.result, Record):
            lowering.write_elements(RESULT, results)
            return ()
        for k, table in self._table_addresses(RESULT, record, form):
            lowering.write_table(products.outputs[k], table)
        # Only a step that both reads and writes the loop's state may widen its ranges to spare carries.
        is_state = record.in_registers and record in step.operands
        return lowering.write_record(RESULT, results, resting[record.original], may_widen and is_state)
