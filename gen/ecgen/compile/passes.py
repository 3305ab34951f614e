"""The pipeline. These lists are what runs: each pass, in this order, on the kind of code that stands beside it."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from ecgen.compile import finishing, lowering, planning
from ecgen.compile.code import (
    Compiled,
    CompiledFormula,
    CompiledKernel,
    CompiledLanes,
    CompiledRoutine,
    PathCode,
    ScalarKernel,
)
from ecgen.compile.definitions import FormulaKernel
from ecgen.formula.choices import Choices
from ecgen.formula.steps import Program
from ecgen.machine.code import MachineFunction
from ecgen.machine.processor import Abi, Processor
from ecgen.targets.core.base import Target
from ecgen.targets.registry import leading

Pass = tuple[type[PathCode], Callable[[Any], None]]


TO_STEPS: Sequence[Pass] = (
    (CompiledFormula, planning.expand_to_base_field),
    (CompiledFormula, planning.merge_sums),
    (CompiledFormula, planning.list_steps),
    (CompiledFormula, planning.choose_fusion),
)
TO_PROGRAM: Sequence[Pass] = (
    (CompiledFormula, planning.order_steps),
    (CompiledFormula, planning.place_reductions),
    (CompiledFormula, planning.share_final_reductions),
    (CompiledFormula, planning.pick_from_state),
)
TO_OPERATIONS: Sequence[Pass] = (
    (ScalarKernel, lowering.lower_to_words),
    (ScalarKernel, lowering.drop_dead_code),
    (ScalarKernel, lowering.improve_for_path),
    (ScalarKernel, lowering.place_stores),
    (CompiledLanes, lowering.order_vectors),
    (CompiledLanes, lowering.interleave_vectors),
    (CompiledLanes, lowering.lower_vectors),
    (PathCode, finishing.state_contract),
)
# One of these two comes last. They read nothing but the code itself, so a library runs them in a job for each path.
TO_MACHINE_CODE: Sequence[Pass] = (
    (CompiledKernel, finishing.select_and_allocate),
    (CompiledRoutine, finishing.lower_routine),
    (PathCode, finishing.add_frame),
)
TO_C: Sequence[Pass] = ((PathCode, finishing.print_as_c),)


def _run(code: PathCode, passes: Iterable[Pass]) -> None:
    for kind, apply in passes:
        if isinstance(code, kind):
            apply(code)


def lower(code: Compiled) -> None:
    _run(code, (*TO_STEPS, *TO_PROGRAM, *TO_OPERATIONS))


def finish(code: Compiled) -> None:
    _run(code, TO_MACHINE_CODE if code.processor else TO_C)


def reallocated(code: Compiled, processor: Processor, abi: Abi, heading: Sequence[str]) -> MachineFunction:
    """Allocates the registers of lowered code again, for Go, whose functions need save none."""
    code = copy.copy(code)
    code.processor, code.abi, code.heading, code.is_global = processor, abi, heading, False
    if isinstance(code, CompiledKernel):
        code.kernel = replace(code.kernel, shared=True)
    finish(code)
    return code.function


def lay_out(source: FormulaKernel, target: Target, choices: Choices) -> CompiledFormula:
    """The formula as it is planned on this path, with the path's defaults for what `choices` leaves open."""
    code = _as_steps(source, target, target.with_defaults(choices, source.field, source.key))
    _run(code, TO_PROGRAM)
    return code


def to_steps(source: FormulaKernel, choices: Choices) -> Program:
    """The formula's products and sums over F_p, in their written order and without bounds."""
    return _as_steps(source, leading(), choices).program


def plan_steps(source: FormulaKernel, choices: Choices, fused: bool) -> Program:
    """The formula's steps in order and with bounds, by `choices` alone: no path adds defaults or decides on fusing."""
    code = _as_steps(source, leading(), choices)
    code.is_fused = fused
    _run(code, TO_PROGRAM)
    return code.program


def _as_steps(source: FormulaKernel, target: Target, choices: Choices) -> CompiledFormula:
    code = CompiledFormula(source.name, target, None, Abi(), True, source.field, False, source, choices)
    _run(code, TO_STEPS)
    return code
