"""Makes a script's formula a function of the API.

A script without long loops or functions such as `inv` is one kernel. Any other is cut into stages at those, and becomes
a routine that calls a kernel for each stage.
"""

import functools
from collections.abc import Sequence
from dataclasses import replace

from ecgen.compile.definitions import FormulaKernel, RoutineDefinition
from ecgen.field.plan import FieldType
from ecgen.formula.graph import Formula, Operation, Port
from ecgen.library.core.api import Argument, Function, c_names
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.statements import describe_script
from ecgen.library.fields.functions import formula_function
from ecgen.library.fields.routines import add_power, internal
from ecgen.library.script_answers import script_cases
from ecgen.library.script_lanes import with_packed_loops
from ecgen.routine.cells import Cell
from ecgen.routine.ir import Array, Call, Index, Set, Statement, Variable
from ecgen.routine.programs.elements import Elements
from ecgen.routine.stages import Callees, needs_routine, routine_of, without_names
from ecgen.script.model import Script

MOST_FRAME_BYTES = 1 << 18


def add_script_function(
    kernels: KernelSet,
    script: Script,
    formula: Formula,
    fields: Sequence[FieldType],
    summary: str,
    contract: str,
) -> Function:
    """Adds the script's code to `kernels`, and returns its function.
    `fields` starts with F_p and ends with its own field."""
    name, base, field = formula.name, fields[0], fields[-1]
    ports = (*formula.output_ports, *formula.input_ports)
    arguments = [_argument(port, base, field, i < len(formula.output_ports)) for i, port in enumerate(ports)]
    function = replace(
        formula_function(name, formula, field, contract),
        arguments=tuple(arguments),
        is_script=True,
        is_brief=False,
        cases=functools.partial(script_cases, formula, field),
    )
    if not needs_routine(formula):
        kernels.add_script(function.kernel, summary, formula, field)
        return function
    names = c_names([port.name for port in ports])
    maker = _CalleeMaker(kernels, field, name)
    routine = routine_of(formula, summary, names, Callees(field, maker.stage, maker.function))
    if 8 * sum(local.length for local in routine.locals if isinstance(local, Array)) > MOST_FRAME_BYTES:
        raise script.error(
            f"the script's lists and tables would take more than {MOST_FRAME_BYTES} bytes of stack"
        )
    packed = with_packed_loops(kernels, routine, field)
    kernels.add(
        RoutineDefinition(function.kernel, routine, field, describe_script(formula, field), packed=packed)
    )
    renamed = tuple(replace(argument, name=own) for argument, own in zip(arguments, names, strict=True))
    return replace(function, arguments=renamed)


def _argument(port: Port, base: FieldType, field: FieldType, is_output: bool) -> Argument:
    if port.kind == "bits" and port.length:
        return Argument(port.name, "bytes", length=-(-port.length // 8))
    if port.kind == "count":
        return Argument(port.name, "size_t", "count")
    kind = base.name if port.kind == "base" else field.name
    return Argument(
        port.name, kind, "output" if is_output else "input", port.length or 1, is_list=port.is_list
    )


class _CalleeMaker:
    """Makes the kernels that a script's routine calls, and the calls of the field's functions."""

    def __init__(self, kernels: KernelSet, field: FieldType, script: str) -> None:
        self.kernels, self.field, self.script = kernels, field, script
        self.stages: dict[Formula, str] = {}

    def stage(self, formula: Formula) -> str:
        key = without_names(formula)
        if key not in self.stages:
            number = len(self.stages) + 1
            name = self.stages[key] = internal(self.field, f"stage{number}_of_{self.script}")
            names = tuple(c_names([port.name for port in (*formula.output_ports, *formula.input_ports)]))
            summary = f"Stage {number} of {self.script}"
            self.kernels.add(
                FormulaKernel(name, summary, formula, self.field, parameter_names=names, is_local=True)
            )
        return self.stages[key]

    def function(self, operation: Operation, a: Cell) -> tuple[Sequence[Statement], Cell]:
        callee = f"{self.field.name}_{operation.kind}"
        if operation.kind in ("is_square", "is_odd"):
            flag, result = Array(operation.kind, 1), Variable("result")
            return [Call(callee, (a.argument,), result), Set(flag[0], result)], Cell(flag, Index(0), "flag")
        if operation.kind == "pow":
            callee = add_power(self.kernels, self.field, operation.number)
        r = Elements(self.field).element(operation.kind).array
        return [Call(callee, (r[0], a.argument))], Cell(r, Index(0))
