"""A loop in packed lanes: whether it fits and is faster, its kernels, and what the manifest says of them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ecgen.compile.definitions import FormulaKernel, LaneCode, LaneKernel
from ecgen.field.plan import FieldType
from ecgen.formula.expand import expand
from ecgen.formula.graph import Formula
from ecgen.lanes.limbs import Unfit
from ecgen.lanes.packed.form import PackedForm
from ecgen.lanes.packed.kernels import INDEX, OPERANDS, RESULT, TABLE, PackedCode, PackedLoop
from ecgen.lanes.packed.loop import Operand, Record, Step
from ecgen.lanes.packed.shuffles import FLAG_ARGUMENTS
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.statements import describe_formula
from ecgen.limb.core.ir import Parameter
from ecgen.machine.vectors import Resident
from ecgen.routine.programs.packed import PackedKernels
from ecgen.statements.part import to_json
from ecgen.targets.core.vectors import VectorTarget

SCAN = "scan"
_WORTHWHILE = 0.95  # of the rival's time; the model of lanes is that of the slowest processors already
# The scalar model is for primes with a cheap reduction. Those without took over 1.5 times as long on an AMD Zen 3.
_SHAPELESS = 1.3
_MOST_RESIDENT = 16  # registers; the kernels of lesser paths, which run in between, cannot name these
_LARGEST_COEFFICIENTS = (
    1 << 24,
    32,
    4,
)  # tried in turn until the sums fit; a greater one takes a whole product


@dataclass(frozen=True)
class PackedPlan:
    """`counts` says how often each step runs in a typical stretch of the loop. `table` is a record and a length."""

    name: str
    steps: Sequence[Step]
    counts: Mapping[str, float]
    table: tuple[Record, int] | None = None
    # Whether the steps' formulas are their meanings, operation for operation. Their proofs then multiply nothing out.
    is_literal: bool = False
    input_bound: int = 0  # of the ordinary elements that enter, where it is not the field's


def scalar_cycles(formula: Formula, field: FieldType, target: VectorTarget) -> float:
    plan = field.plan
    dag = expand(replace(formula, state=None), plan.prime, field.degree, True, plan.non_residue)
    products = [node.args for node in map(dag.nodes.__getitem__, dag.live()) if node.kind == "product"]
    squares = sum(first == second for first, second in products)
    cycles = target.scalar_cycles(plan.limbs, len(products) - squares, squares)
    return _SHAPELESS * cycles if plan.reduction == "Montgomery" else cycles


def packing_path(kernels: KernelSet) -> VectorTarget | None:
    return next((target for target in kernels.vector_paths if target.packed), None)


def refuse(kernels: KernelSet, loop: str, target: VectorTarget, reason: str) -> None:
    kernels.lane_verdicts[loop] = {target.name: {"used": False, "reason": reason}}


def add_packed(
    kernels: KernelSet, plan: PackedPlan, field: FieldType, target: VectorTarget, rival_cycles: float
) -> PackedKernels | None:
    """`rival_cycles` is what the same stretch takes otherwise. Returns None unless packed lanes are faster."""
    try:
        made = _Kernels.fitting(plan, field, target)
    except Unfit as unfit:
        refuse(kernels, plan.name, target, str(unfit))
        return None
    how = f"packed in {made.loop.form.description}"
    return made.add_to(kernels) if pays(kernels, plan.name, target, how, made.cycles / rival_cycles) else None


def pays(kernels: KernelSet, loop: str, target: VectorTarget, how: str, ratio: float) -> bool:
    """Whether a loop that takes this share of its rival's time is used. Keeps the verdict for `ecgen explain`."""
    reason = f"{how}; modelled at {ratio:.2f} of the time without"
    kernels.lane_verdicts[loop] = {target.name: {"used": ratio <= _WORTHWHILE, "reason": reason}}
    return ratio <= _WORTHWHILE


class _Kernels:
    def __init__(
        self, plan: PackedPlan, field: FieldType, target: VectorTarget, form: PackedForm, largest: int
    ) -> None:
        """At first it has only the kernels that the plan counts."""
        assert target.packed
        self.plan, self.field, self.target, self.unit = plan, field, target, target.packed
        self.loop = PackedLoop(plan.steps, field, form, self.unit.pipes.latencies, largest)
        self.codes = {name: self.loop.code(name) for name in plan.counts if name != SCAN}
        if plan.table:
            record, entries = plan.table
            self.codes[SCAN] = self.loop.scan(record, self.words(record) // form.shape.lanes, entries)

    @classmethod
    def fitting(cls, plan: PackedPlan, field: FieldType, target: VectorTarget) -> "_Kernels":
        assert target.packed
        forms = PackedForm.of(field.plan, target.packed.processor.shape, plan.input_bound).variants()

        def fastest(largest: int) -> "_Kernels":
            best = min((cls(plan, field, target, form, largest) for form in forms), key=lambda x: x.cycles)
            best.codes |= {name: best.loop.code(name) for name in best.loop.steps if name not in best.codes}
            return best

        for largest in _LARGEST_COEFFICIENTS[:-1]:
            with suppress(Unfit):
                return fastest(largest)
        return fastest(_LARGEST_COEFFICIENTS[-1])

    @property
    def cycles(self) -> float:
        codes = ((count, self.codes[name]) for name, count in self.plan.counts.items())
        return sum(n * self.unit.cycles(x.operations, x.longest_chain) for n, x in codes)

    def _parts(self, record: Record) -> int:
        return len(record.hold.inputs) * self.field.degree

    def words(self, operand: Operand) -> int:
        """A routine's proof gives each part of a record an equal share, of whole vectors."""
        if not isinstance(operand, Record):
            return operand * self.field.degree * self.field.plan.limbs
        parts = self._parts(operand)
        return -(-self.loop.vectors(operand) // parts) * parts * self.loop.form.shape.lanes

    def add_to(self, kernels: KernelSet) -> PackedKernels:
        sizes = {record.name: self.words(record) for record in self.loop.lanes}
        cycles = {name: self.unit.cycles(x.operations, x.longest_chain) for name, x in self.codes.items()}
        found = PackedKernels(self.plan.name, sizes, self.loop.form.shape.bytes, cycles)
        layouts = {self.target.tag: {self.plan.name: self.layout}}
        for name, code in self.codes.items():
            operation, step = found.operation(name), self.loop.steps.get(name)
            script = FormulaKernel(operation, "", step.meaning, self.field) if step and step.meaning else None
            versions = {self.target: self._step(step, code) if step else self._scan(code)}
            kernels.add(
                LaneKernel(operation, dict(versions.items()), layouts, script, self.field, is_local=True)
            )
        return found

    def _step(self, step: Step, code: PackedCode) -> LaneCode:
        parameters = [Parameter(RESULT, self.words(step.result), "output")]
        parameters += [
            Parameter(name, self.words(x), "input") for name, x in zip(OPERANDS, step.operands, strict=False)
        ]
        parameters += [Parameter(name, 0, "input") for name in FLAG_ARGUMENTS[: step.flags]]
        remarks = [f"Each lane has one value, in {self.loop.form.description}."]
        if count := max(map(self._in_registers, (step.result, *step.operands))):
            remarks.append(
                f"The loop's state lies in the highest {count} vector registers, and not where its pointer is."
            )
        remarks += [f"Pass {number}: {count} products" for number, count in enumerate(code.passes, 1)]
        return LaneCode(
            step.summary,
            tuple(parameters),
            code.stores,
            tuple(remarks),
            is_step=step.name in self.plan.counts and isinstance(step.result, Record),
            clears=not isinstance(step.result, Record),
            hints=code.hints,
            resident=self._resident(step.result, step.operands),
            is_packed=True,
        )

    def _in_registers(self, operand: Operand) -> int:
        """How many of its vectors are."""
        vectors = self.loop.vectors(operand) if isinstance(operand, Record) and operand.in_registers else 0
        return vectors if vectors <= _MOST_RESIDENT else 0

    def _resident(self, result: Operand, operands: Sequence[Operand]) -> Resident | None:
        if not (count := max(map(self._in_registers, self.loop.lanes))):
            return None
        read = next((name for name, x in zip(OPERANDS, operands, strict=False) if self._in_registers(x)), "")
        written = RESULT if self._in_registers(result) else ""
        return Resident(
            count, self.loop.form.shape.lanes, read, written, isinstance(result, Record) and not written
        )

    def _scan(self, code: PackedCode) -> LaneCode:
        assert self.plan.table
        words, entries = self.words(self.plan.table[0]), self.plan.table[1]
        parameters = (
            Parameter(RESULT, words, "output"),
            Parameter(TABLE, entries * words, "input"),
            Parameter(INDEX, 0, "input"),
        )
        resident = self._resident(self.plan.table[0], ())
        summary = f"r = table[index], of {entries} entries in lanes; index is below {entries}"
        return LaneCode(summary, parameters, code.stores, hints=(), resident=resident, is_packed=True)

    @cached_property
    def layout(self) -> dict[str, Any]:
        def spelt(operand: Operand) -> str | int:
            return operand.name if isinstance(operand, Record) else operand

        form = self.loop.form
        steps: dict[str, object] = {
            step.name: {
                "result": spelt(step.result),
                "operands": [*map(spelt, step.operands)],
                "flags": step.flags,
            }
            for step in self.plan.steps
        }
        if self.plan.table:
            steps[SCAN] = {"result": self.plan.table[0].name, "entries": self.plan.table[1]}
        return {
            "field": self.field.name,
            "digits": form.digits,
            "unit": hex(form.reduction().unit),
            "limit": hex(form.resting_limit),
            "input_bound": hex(form.input_bound),
            "is_literal": self.plan.is_literal,
            "records": {
                record.name: {
                    "hold": to_json(
                        describe_formula(FormulaKernel(record.name, "", record.hold, self.field))
                    ),
                    "lanes": [[*map(list, lane)] for lane in lanes],
                    "in_registers": bool(self._in_registers(record)),
                    "part_words": self.words(record) // self._parts(record),
                }
                for record, lanes in self.loop.lanes.items()
            },
            "steps": steps,
        }
