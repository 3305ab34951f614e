"""Makes a script's formula a function of the API.

A script without long loops or functions such as `inv` is one kernel. Any other is cut into stages at those, and becomes
a routine that calls a kernel for each stage.
"""

import functools
from dataclasses import replace

from ecgen.compile.definitions import RoutineDefinition
from ecgen.field.plan import FieldType
from ecgen.formula.graph import Formula, Port
from ecgen.library.core.api import Argument, Function, c_names
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.statements import describe_script
from ecgen.library.fields.routines import add_power, internal
from ecgen.library.script_answers import script_cases
from ecgen.library.script_lanes import with_packed_loops
from ecgen.routine.ir import Array
from ecgen.routine.stages import Callees, needs_routine, routine_of
from ecgen.script.model import Script

MOST_FRAME_BYTES = 1 << 18


def add_script_function(
    kernels: KernelSet, script: Script, formula: Formula, field: FieldType, summary: str, contract: str
) -> Function:
    """Adds the script's code to `kernels`, and returns its function."""
    ports = (*formula.output_ports, *formula.input_ports)
    arguments = tuple(_argument(port, field, i < len(formula.output_ports)) for i, port in enumerate(ports))
    cases = functools.partial(script_cases, formula, field)
    function = Function(formula.name, arguments, contract, is_script=True, cases=cases)
    if not needs_routine(formula):
        kernels.add_script(function.kernel, summary, formula, field)
        return function

    def add_stage(number: int, stage: Formula) -> str:
        name = internal(field, f"stage{number}_of_{formula.name}")
        kernels.add_script(name, f"Stage {number} of {formula.name}", stage, field, is_local=True)
        return name

    names = c_names([port.name for port in ports])
    callees = Callees(field, add_stage, functools.partial(add_power, kernels, field))
    routine = routine_of(formula, summary, names, callees)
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


def _argument(port: Port, field: FieldType, is_output: bool) -> Argument:
    if port.kind == "bits" and port.length:
        return Argument(port.name, "bytes", length=-(-port.length // 8))
    if port.kind == "count":
        return Argument(port.name, "size_t", "count")
    kind = "fe" if port.kind == "base" else field.name
    return Argument(
        port.name, kind, "output" if is_output else "input", port.length or 1, is_list=port.is_list
    )
