"""Gives a routine, and the operations that it spends its time in, versions that run a group of instances at once.

An *instance* is one set of arguments, and a *group* has one in each lane. For an operation OP, `group_OP` works on
elements that stay in lanes between calls, and only routines call it. `batch8_OP` takes ordinary arrays, and C calls it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ecgen.compile.definitions import Definition, FormulaKernel, ProgramKernel, RoutineDefinition, WordKernel
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.formula.copies import without_state
from ecgen.lanes.instances.ports import LanePort
from ecgen.lanes.limbs import Unfit
from ecgen.library.batches import resting
from ecgen.library.batches.kernels import InstanceMaker, Made
from ecgen.library.core.kernels import KernelSet
from ecgen.library.fields.functions import formula_of
from ecgen.routine.ir import (
    Array,
    Call,
    Place,
    Routine,
    Table,
    Variable,
    count_calls,
)
from ecgen.routine.programs.elements import Elements
from ecgen.routine.programs.inverses import group_inverses
from ecgen.routine.widening import Conversion, GroupOperation, NotWidened, Slot, Widening
from ecgen.statements.operations import GroupStatement

_SCAN = re.compile(r"(\w+)_shared_scan_(\d+)x(\d+)")
# Modelled costs: of an inversion, in products, and of a kernel that is no formula, in cycles.
_INVERSION_PRODUCTS, _OTHER_CYCLES = 90, 40


@dataclass(frozen=True)
class Cost:
    cycles: float
    stack_bytes: int = 0


class Groups:
    """Makes the versions for groups of one field's operations. They enter the library only when `keep` is called."""

    def __init__(self, kernels: KernelSet, field: FieldType, choices: Choices) -> None:
        self.kernels, self.maker = kernels, InstanceMaker(kernels, field, choices)
        self.lanes, self.limbs = self.maker.lanes, field.plan.limbs
        self.lane_words = self.lanes * self.maker.form.digits
        self.refusals: list[str] = []  # why some routine has no version for groups
        self._made: dict[str, Definition] = {}
        self._costs: dict[str, Cost] = {}
        self._groups: dict[tuple[str, bool], GroupOperation | None] = {}

    def batch(self, operation: str) -> str:
        """Makes the routine that C calls to run this operation on a group, and returns its name."""
        single = self._routine(operation)
        result = None if single.result is None else Variable("result")
        arguments = tuple(item if isinstance(item, Variable) else item[0] for item in single.parameters)
        call = Call(operation, arguments, result)
        if not self.for_groups(call):
            raise Unfit(self.refusals[-1] if self.refusals else "it has no products")
        outer = Widening(replace(single, body=(call,), result=result), self, is_outermost=True)
        return self._add_routine(f"batch{self.lanes}_{operation}", outer.routine, None)

    def keep(self, operation: str) -> None:
        """Adds an operation that was made here to the library, with all that it calls."""
        definition = self._made.get(operation)
        if definition and operation not in self.kernels.operations:
            for callee in definition.callees if isinstance(definition, RoutineDefinition) else ():
                self.keep(callee)
            self.kernels.add(definition)

    def _routine(self, operation: str) -> Routine:
        definition = self.kernels.operations[operation]
        assert isinstance(definition, RoutineDefinition)
        return definition.routine

    def _add_kernel(self, made: Made) -> str:
        self._made[made.kernel.name], self._costs[made.kernel.name] = (
            made.kernel,
            Cost(made.cycles, made.stack_bytes),
        )
        return made.kernel.name

    def _add_routine(self, name: str, routine: Routine, slots: Sequence[Slot] | None) -> str:
        """`slots` describes the parameters to the prover. It is None for a routine that C calls."""
        statement = None if slots is None else GroupStatement(tuple(slot.form for slot in slots))
        self._made[name] = RoutineDefinition(
            name, routine, self.maker.field, statement, is_local=slots is not None, needs_vectors=True
        )
        return name

    def conversion(self, kind: Conversion, elements: int) -> str:
        name = f"group_{self.maker.of_base_field().field.name}_{kind}_{elements}"
        return (
            name if name in self._made else self._add_kernel(resting.conversion(self.maker, kind, elements))
        )

    def slots(self, operation: str) -> Sequence[Slot]:
        match definition := self.kernels.operations[operation]:
            case RoutineDefinition(routine=routine):
                arrays = routine.parameters
                return [Slot(x.role, x.length) if isinstance(x, Array) else Slot("input", 0) for x in arrays]
            case FormulaKernel():
                parameters = definition.signature().parameters
            case ProgramKernel():
                parameters = definition.parameters
            case WordKernel():
                parameters = definition.make(
                    operation, self.maker.target.style(self.maker.choices)
                ).parameters
            case _:
                raise NotWidened("it is in lanes already")
        return [Slot(parameter.role, parameter.words) for parameter in parameters]

    def for_groups(self, call: Call) -> GroupOperation | None:
        """The callee's version for groups, or None if it is to be called for one instance after another."""
        has_table = any(isinstance(x, Place) and isinstance(x.array, Table) for x in call.arguments)
        key = call.operation, has_table and bool(_SCAN.fullmatch(call.operation))
        if key not in self._groups:
            try:
                self._groups[key] = self._for_groups(*key)
            except (Unfit, NotWidened) as refusal:
                self._groups[key] = None
                self.refusals.append(str(refusal))
        return self._groups[key]

    def _for_groups(self, operation: str, scans_constants: bool) -> GroupOperation | None:
        definition = self.kernels.operations[operation]
        if scan := _SCAN.fullmatch(operation):
            return self._scan(operation, int(scan[2]), scans_constants)
        if not definition.field or definition.field.plan != self.maker.field.plan:
            return None
        if isinstance(definition, FormulaKernel):
            return self._formula(definition)
        if operation == f"{definition.field.name}_inv":
            return self._inverses(definition.field)
        if not isinstance(definition, RoutineDefinition) or not self._multiplies(operation):
            return None
        widened = Widening(definition.routine, self)
        name = self._add_routine(f"group_{operation}", widened.routine, widened.slots)
        return GroupOperation(name, widened.slots, definition.routine.result is not None)

    def _multiplies(self, operation: str) -> bool:
        """Whether it multiplies or inverts elements. Without that, it gains nothing from lanes."""
        definition = self.kernels.operations[operation]
        if isinstance(definition, FormulaKernel):
            return self.maker.of(definition.field).multiplies(definition.formula)
        is_routine = isinstance(definition, RoutineDefinition)
        return is_routine and (
            operation.endswith("_inv") or any(map(self._multiplies, self._routine(operation).callees))
        )

    def _formula(self, definition: FormulaKernel) -> GroupOperation:
        maker, formula = self.maker.of(definition.field), definition.formula
        ports = maker.ports_of(formula, in_lanes=True)
        if formula.state:
            ports = [
                LanePort("state", "both", "lanes", formula.state.elements),
                LanePort("bit", "input", "flags"),
            ]
            formula = without_state(formula)
        summary = f"{self.lanes} times: {definition.summary}"
        name = self._add_kernel(
            maker.make(f"group_{definition.name}", summary, formula, ports, is_local=True)
        )
        slots = self.slots(definition.name)
        return GroupOperation(name, [replace(slot, form="lanes") if slot.length else slot for slot in slots])

    def _scan(self, operation: str, entries: int, is_shared: bool) -> GroupOperation:
        """Reads a table at each lane's own index. If `is_shared` all read one constant table, and else each its own."""
        entry, table, index = self.slots(operation)
        name = f"group_{operation.replace('_scan_', '_lookup_') if is_shared else operation}"
        self._add_kernel(resting.table_scan(self.maker, name, entries, entry.length // self.limbs, is_shared))
        table = replace(table, form="shared" if is_shared else "lanes")
        return GroupOperation(name, [replace(entry, form="lanes"), table, index])

    def _inverses(self, field: FieldType) -> GroupOperation:
        slots = [replace(slot, form="lanes") for slot in self.slots(f"{field.name}_inv")]
        enter, leave = self.conversion("enter", field.degree), self.conversion("leave", field.degree)
        routine = group_inverses(Elements(field), self.lanes, field.degree * self.lane_words, enter, leave)
        return GroupOperation(self._add_routine(f"group_{field.name}_inv", routine, slots), slots)

    def cost(self, operation: str) -> Cost:
        """A call's modelled cost. The stack leaves out scalar kernels' frames, which a call without lanes has too."""
        if operation not in self._costs:
            self._costs[operation] = self._cost(
                self._made.get(operation) or self.kernels.operations[operation]
            )
        return self._costs[operation]

    def _cost(self, definition: Definition) -> Cost:
        if definition.field and definition.name == f"{definition.field.name}_inv":
            return Cost(_INVERSION_PRODUCTS * self.maker.of_base_field().scalar_cycles(formula_of("r = a*b")))
        if isinstance(definition, FormulaKernel) and definition.field.plan == self.maker.field.plan:
            return Cost(self.maker.of(definition.field).scalar_cycles(definition.formula))
        if not isinstance(definition, RoutineDefinition):
            return Cost(_OTHER_CYCLES)
        routine = definition.routine
        own = sum(x.length * x.unit + x.align for x in routine.locals if isinstance(x, Array))
        below = max((self.cost(name).stack_bytes for name in routine.callees), default=0)
        cycles = sum(count * self.cost(name).cycles for name, count in count_calls(routine.body).items())
        return Cost(cycles, own + below)
