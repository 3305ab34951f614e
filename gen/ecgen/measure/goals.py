"""A library's main functions, and their goals: the kernels in which they spend their time, which are worth tuning."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ecgen.compile.definitions import FormulaKernel
from ecgen.errors import InputError
from ecgen.field.plan import FieldType
from ecgen.formula.graph import FUNCTIONS, Formula
from ecgen.library.fields.functions import formula_texts
from ecgen.library.request import Request
from ecgen.measure.lone_kernels import LoneKernel, field_source, script_source
from ecgen.measure.sequences import CallLoop, KernelCall, chained, independent
from ecgen.routine.stages import needs_routine, stages_of

_PRODUCTS = ("mul", "sqr")
_FIELD_OPERATIONS = (*_PRODUCTS, "add", "sub")
_BUSIEST_ROLES = {  # by curve model: the point formulas that its scalar multiplications run most
    "weierstrass": ("repeated_double", "mixed_double_add", "complete_mixed_add", "double"),
    "edwards": ("repeated_double", "double_add", "mixed_add", "double"),
    "montgomery": ("ladder_sum_step", "ladder_step", "mixed_add"),
}
_POINT_FUNCTIONS = ("ecdh", "point_mul_base", "point_mul_double_vartime")
_LADDER_FUNCTIONS = ("dh", "dh_public")
_ASSUMED_ROUNDS = 100  # of a loop whose count comes at run time
_LEAST_SHARE = 0.1  # of a script's operations, for any but its busiest kernel to be a goal


@dataclass(frozen=True)
class KernelGoal:
    """A kernel to be timed alone. Each of `loops` makes a loop around it, once it is compiled."""

    name: str
    # The source's name is the key in `Choices.order_seeds`. All kernels of one script have the same.
    source: FormulaKernel
    loops: tuple[Callable[[str, LoneKernel], CallLoop], ...]
    can_reorder: bool


@dataclass(frozen=True)
class ScriptKernel:
    """A whole script, or one of the kernels that its loops and functions cut it into, such as a loop's body."""

    name: str
    formula: Formula
    share: float  # of the operations that the script's kernels run


def script_kernels(formula: Formula, field: FieldType) -> list[ScriptKernel]:
    """The script's kernels, the busiest first. A script that only applies functions such as `inv` has none."""
    if not needs_routine(formula):
        return [ScriptKernel(formula.name, formula, 1)]
    calls = stages_of(formula, field, _ASSUMED_ROUNDS)
    work = {
        stage: times * sum(bool(step.args) for step in stage.operations) for stage, times in calls.items()
    }
    kernels = [
        ScriptKernel(f"stage {number} of {formula.name}", stage, work[stage] / sum(work.values()))
        for number, stage in enumerate(calls, 1)
        if work[stage]
    ]
    return sorted(kernels, key=lambda kernel: -kernel.share)


def main_functions(request: Request) -> list[str]:
    scripts = [script.formula.name for script in request.scripts]
    if request.design:
        return [*(_LADDER_FUNCTIONS if request.design.curve.dh else _POINT_FUNCTIONS), *scripts]
    return [*(f"{request.field.name}_{name}" for name in _FIELD_OPERATIONS), *scripts]


def kernel_goals(request: Request, functions: Sequence[str]) -> list[KernelGoal]:
    """The goals of these functions, each once."""
    return list({goal.name: goal for name in functions for goal in _goals_of(request, name)}.values())


def _formula_goal(name: str, formula: Formula, field: FieldType) -> KernelGoal:
    loop = _ladder_loop if formula.name.startswith("role_ladder") else chained
    return KernelGoal(name, script_source(formula, field), (loop,), can_reorder=True)


def _operation_goal(operation: str, field: FieldType) -> KernelGoal:
    source, can_reorder = field_source(operation, field), field.degree == 2 and operation in _PRODUCTS
    return KernelGoal(source.name, source, (chained, independent), can_reorder)


def _goals_of(request: Request, function: str) -> Iterator[KernelGoal]:
    scripts = {script.formula.name: script.formula for script in request.scripts}
    field_name, _, operation = function.partition("_")
    if script := scripts.get(function) or scripts.get(function.removeprefix("batch_")):
        for place, kernel in enumerate(script_kernels(script, request.field)):
            if place == 0 or kernel.share >= _LEAST_SHARE:
                yield _formula_goal(kernel.name, kernel.formula, request.field)
        if not script.kinds.isdisjoint(FUNCTIONS):
            yield from (_operation_goal(name, request.field) for name in _PRODUCTS)
    elif field_name in ("fe", "fe2"):
        field = FieldType.of(request.plan, 2 if field_name == "fe2" else 1)
        is_kernel = operation in formula_texts(field, merged=True)
        yield from (_operation_goal(name, field) for name in ([operation] if is_kernel else _PRODUCTS))
    elif (design := request.design) and field_name != "scalar":
        formulas = {**design.formulas, **design.comb_formulas}
        for role in filter(formulas.__contains__, _BUSIEST_ROLES[design.curve.model]):
            formula = formulas[role].as_kernel(design.curve.model)
            yield _formula_goal(
                formula.name, formula, FieldType.of(request.plan, design.curve.extension_degree)
            )
    else:
        raise InputError(f"{function} works modulo the curve's order; tune that field alone, with --prime")


def _ladder_loop(label: str, kernel: LoneKernel) -> CallLoop:
    """A loop of ladder steps. A step's first input is the fixed u, and all the others come from the step before."""
    outputs, inputs = len(kernel.formula.outputs), len(kernel.formula.inputs)
    slots = [0, *(1 + position % outputs for position in range(inputs - 1))]
    return CallLoop(label, [KernelCall(kernel, range(1, outputs + 1), slots)], 1)
