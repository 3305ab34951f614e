"""Turns a loop in packed lanes into one path's kernels. lanes/packed/loop.py defines its *steps* and *records*."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from ecgen.compile.definitions import FormulaKernel, LaneCode, LaneKernel, RoutineDefinition
from ecgen.lanes.digits.form import DigitForm
from ecgen.lanes.packed.arithmetic import PackedForm
from ecgen.lanes.packed.kernels import LoopKernels
from ecgen.lanes.packed.loop import Operand, PackedStep, Record
from ecgen.lanes.packed.plan import OPERANDS, RESULT, LoopPlan
from ecgen.lanes.packed.shuffles import FLAG_ARGUMENTS
from ecgen.lanes.scan import INDEX, TABLE
from ecgen.lanes.short.form import ShortForm
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.statements import describe_formula
from ecgen.limb.core.ir import Parameter
from ecgen.machine.vectors import Resident
from ecgen.routine.programs.elements import Elements
from ecgen.routine.programs.packed import HALVES, PackedKernels, leaving_routine
from ecgen.statements.lanes import (
    DigitsRecord,
    PackedLoopRecord,
    PackedRecord,
    ShortLimbsRecord,
    StepShape,
    TableRecord,
)
from ecgen.targets.core.vectors import PackedUnit, Speed, VectorTarget

SCAN = "scan"  # the step that reads a whole table, to pick one entry at a secret index
_SLOWEST_SHARE = 0.25  # how much the slowest processors count in the choice of a form, beside the fastest


@dataclass(frozen=True)
class PackedPlan:
    """One way to run a loop. `counts` says how often each step runs in a typical part of it, to model its time.

    Only steps in `counts` are tuned, so one that runs often elsewhere has the count 0.
    """

    steps: Sequence[PackedStep]
    counts: Mapping[str, float]
    table: tuple[Record, int] | None = None  # of a table to scan: each entry's record, and their number
    # Whether each step's `formula` is its `meaning`, operation for operation. The proofs then multiply nothing out.
    is_literal: bool = False
    label: str = ""  # tells its maker which of several plans was taken


class PackedLoop:
    """A plan in one form. It builds only the kernels that its time depends on, until `completed` adds the rest."""

    def __init__(
        self, target: VectorTarget, unit: PackedUnit, plan: PackedPlan, layout: LoopPlan, form: PackedForm
    ) -> None:
        self.target, self.unit, self.plan, self.layout, self.form = target, unit, plan, layout, form
        self.field, self.alignment = layout.field, form.shape.bytes
        self.least_words: dict[str, int] = {}  # by record: the most words that any path needs for it
        self.kernels = LoopKernels(layout, form, unit.latencies)
        self.kernels.make(
            (name for name, count in plan.counts.items() if count and name != SCAN), plan.counts
        )

    def completed(self) -> Self:
        self.kernels.make(self.layout.steps, self.plan.counts)
        return self

    @property
    def description(self) -> str:
        return f"{self.form.shape.lanes} lanes, as {self.form.description}"

    def _cycles(self, speed: Speed) -> dict[str, float]:
        codes = dict(self.kernels.codes)
        if self.plan.table:
            codes[SCAN] = self.kernels.scan(*self.plan.table, self._words(self.plan.table[0]))
        return {name: speed.cycles(code) for name, code in codes.items()}

    def _total(self, speed: Speed) -> float:
        return sum(self.plan.counts.get(name, 0) * cycles for name, cycles in self._cycles(speed).items())

    @property
    def slowest(self) -> float:
        """The modelled cycles of the steps in `plan.counts`, on the slowest processors that have this path."""
        return self._total(self.unit.slowest)

    @property
    def fastest(self) -> float:
        """A figure by which forms are compared, which is mostly the time on the fastest processors."""
        return self._total(self.unit.fastest) + _SLOWEST_SHARE * self.slowest

    def used_words(self, name: str) -> int:
        vectors = (
            self.layout.vectors(record, self.form) for record in self.layout.records if record.name == name
        )
        return sum(vectors) * self.form.shape.lanes

    def _parts(self, record: Record) -> int:
        return len(record.hold.inputs) * self.field.degree

    def _words(self, operand: Operand) -> int:
        """An operand's size. A record is padded: a proof shares it evenly among its F_p values, and tables align it."""
        if not isinstance(operand, Record):
            return operand * self.field.degree * self.field.plan.limbs
        unit = math.lcm(self._parts(operand), self.alignment // 8)
        return -(-self.least_words.get(operand.name, self.used_words(operand.name)) // unit) * unit

    def _in_registers(self, operand: Operand) -> int:
        """How many of the operand's vectors stay in registers between kernels: all of them, or none."""
        vectors = (
            self.layout.vectors(operand, self.form)
            if isinstance(operand, Record) and operand.in_registers
            else 0
        )
        return vectors if vectors <= self.unit.resident else 0

    def add_to(self, kernels: KernelSet, name: str) -> PackedKernels:
        records, tables = self.layout.records, self.layout.tables
        # Only what many calls read from memory is worth aligning.
        aligned = {
            x.name for x in records if tables[x.original] or (x.in_registers and not self._in_registers(x))
        }
        words, cycles = (
            {record.name: self._words(record) for record in records},
            self._cycles(self.unit.slowest),
        )
        found = PackedKernels(
            f"{self.target.packed_prefix}_{name}",
            self.target.name,
            words,
            self.alignment,
            aligned,
            cycles,
            self.plan.label,
        )
        layouts = {name: self._described()}
        if self.plan.table:
            kernels.add(
                LaneKernel(found.operation(SCAN), self.target, self._scan(), layouts, None, self.field, True)
            )
        for step in self.plan.steps:
            operation = found.operation(step.name + (HALVES if self._is_halved(step) else ""))
            script = FormulaKernel(operation, "", step.meaning, self.field) if step.meaning else None
            kernels.add(
                LaneKernel(operation, self.target, self._step(step), layouts, script, self.field, True)
            )
            if self._is_halved(step):
                assert isinstance(step.result, int)
                routine = leaving_routine(
                    operation, Elements(self.field), step.result, self._words(step.operands[0])
                )
                kernels.add(
                    RoutineDefinition(
                        found.operation(step.name), routine, self.field, is_local=True, needs_vectors=True
                    )
                )
        return found

    def _is_halved(self, step: PackedStep) -> bool:
        """Whether the step takes elements out of lanes as two halves each, which a routine must then add."""
        return self.form.leaves_in_halves and not isinstance(step.result, Record)

    def _step(self, step: PackedStep) -> LaneCode:
        code, result, is_halved = self.kernels.codes[step.name], step.result, self._is_halved(step)
        parameters = [Parameter(RESULT, self._words(result) * (2 if is_halved else 1), "output")]
        parameters += [
            Parameter(name, self._words(x), "input") for name, x in zip(OPERANDS, step.operands, strict=False)
        ]
        parameters += [Parameter(name, 0, "input") for name in FLAG_ARGUMENTS[: step.flags]]
        remarks = [f"The values lie side by side in {self.description}."]
        if is_halved:
            remarks.append(f"Element i is written as two, whose sum it is: r[i] and r[{result} + i].")
        if count := max(map(self._in_registers, (result, *step.operands))):
            remarks.append(
                f"The loop's state lies in the highest {count} vector registers, and not where its pointer is."
            )
        remarks += [f"Pass {number}: {', '.join(names)}" for number, names in enumerate(code.passes, 1)]
        return LaneCode(
            step.summary,
            self.unit,
            tuple(parameters),
            code.stores,
            tuple(remarks),
            is_step=step.name in self.plan.counts and isinstance(result, Record),
            ending="clear" if not isinstance(result, Record) else "pause" if result.like else None,
            hints=code.hints,
            resident=self._resident(result, step.operands),
        )

    def _resident(self, result: Operand, operands: Sequence[Operand]) -> Resident | None:
        """Which arguments of a kernel lie in registers. None if the loop keeps nothing there."""
        if not (count := max(map(self._in_registers, self.layout.records))):
            return None
        read = next((name for name, x in zip(OPERANDS, operands, strict=False) if self._in_registers(x)), "")
        written = RESULT if self._in_registers(result) else ""
        return Resident(
            count, self.form.shape.lanes, read, written, isinstance(result, Record) and not written
        )

    def _scan(self) -> LaneCode:
        assert self.plan.table
        record, entries = self.plan.table
        words = self._words(record)
        parameters = (
            Parameter(RESULT, words, "output"),
            Parameter(TABLE, entries * words, "input"),
            Parameter(INDEX, 0, "input"),
        )
        summary = f"r = table[index], of {entries} entries in lanes; index is below {entries}"
        stores = self.kernels.scan(record, entries, words).stores
        return LaneCode(summary, self.unit, parameters, stores, resident=self._resident(record, ()))

    def _described(self) -> PackedLoopRecord:
        def spelt(operand: Operand) -> str | int:
            return operand.name if isinstance(operand, Record) else operand

        steps = {
            x.name: StepShape(spelt(x.result), tuple(map(spelt, x.operands)), x.flags)
            for x in self.plan.steps
        }
        if self.plan.table:
            steps[SCAN] = StepShape(self.plan.table[0].name, entries=self.plan.table[1])
        records = {record.name: self._described_record(record) for record in self.layout.records}
        form = self.form
        return PackedLoopRecord(
            self.field.name,
            form.shape.lanes,
            _described_form(form),
            hex(form.input_bound),
            records,
            steps,
            self.plan.is_literal,
        )

    def _described_record(self, record: Record) -> PackedRecord:
        resting = self.kernels.resting[record.original]
        return PackedRecord(
            describe_formula(FormulaKernel(record.name, "", record.hold, self.field)),
            tuple(self.layout.slots[record.original]),
            self._words(record) // self._parts(record),
            bool(self._in_registers(record)),
            tuple((hex(low), hex(high)) for low, high in resting),
            tuple(self.layout.tables[record.original]),
        )


def _described_form(form: PackedForm) -> DigitsRecord | ShortLimbsRecord:
    if isinstance(form, DigitForm):
        return DigitsRecord(form.digits, hex(form.unit), hex(form.resting_limit))
    assert isinstance(form, ShortForm)
    table = TableRecord(form.table_stride, tuple(map(hex, form.limits)))
    return ShortLimbsRecord(form.radix.width, table, form.is_dense, form.is_paired)
