"""Times many orders of one formula, against the number of operations in each that wait for the one just before."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from ecgen.errors import CheckError, InputError
from ecgen.field.element import Field
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.formula.evaluate import evaluate
from ecgen.formula.graph import Formula
from ecgen.library.dependencies import count_dependencies
from ecgen.library.request import Request
from ecgen.library.scripts import CheckedScript
from ecgen.measure.candidates import function_candidates
from ecgen.measure.experiments.ordered_script import IMAGINARY_UNIT, ordered_script, with_plain_arguments
from ecgen.measure.experiments.results import (
    COMPILED_DEPENDENCIES,
    WRITTEN_DEPENDENCIES,
    Cell,
    Findings,
    Plot,
    Ratio,
    ResultTable,
)
from ecgen.measure.experiments.setup import Setup
from ecgen.measure.goals import ScriptKernel, script_kernels
from ecgen.measure.harness import Candidate, Harness
from ecgen.measure.lone_kernels import compile_alone, script_source
from ecgen.measure.sequences import chained, checked_candidates
from ecgen.measure.statistics import CONFIDENCE
from ecgen.measure.subject import generated_subject
from ecgen.script.constants import parse_defines
from ecgen.script.cost import dependencies_as_written
from ecgen.script.load import load_text
from ecgen.script.model import ScriptSetting
from ecgen.targets.core.base import Target
from ecgen.targets.x86.architecture import X86_64

_COMPARED_POINTS = 4
_COMPARED_COUNTS = 5  # a count of rounds is drawn below this
_FEWEST_FOR_CORRELATION = 4


@dataclass(frozen=True, eq=False)
class _Order:
    label: str
    script: CheckedScript
    kernel: ScriptKernel  # the one of the script's kernels that runs the most operations
    choices: Choices

    def as_script(self, field: FieldType) -> str:
        return ordered_script(with_plain_arguments(self.kernel.formula), field, self.choices)


def correlation(xs: Sequence[float], ys: Sequence[float]) -> dict[str, Any] | None:
    """Pearson's coefficient, with Fisher's interval. None if there are too few points, or nothing varies."""
    if len(xs) < _FEWEST_FOR_CORRELATION or len(set(xs)) < 2 or len(set(ys)) < 2:
        return None
    value = statistics.correlation(xs, ys)
    centre = math.atanh(max(-0.999999, min(0.999999, value)))
    reach = statistics.NormalDist().inv_cdf((1 + CONFIDENCE) / 2) / math.sqrt(len(xs) - 3)
    return {
        "value": round(value, 3),
        "interval": [round(math.tanh(centre + shift), 3) for shift in (-reach, reach)],
    }


def _require_one_formula(scripts: Sequence[CheckedScript], field: Field) -> None:
    first, random = scripts[0], Random(1)

    def value(kind: str) -> Any:
        if kind in ("bits", "count"):
            return random.getrandbits(4096) if kind == "bits" else random.randrange(_COMPARED_COUNTS)
        is_extension = field.degree == 2 and kind == "element"
        return field(random.randrange(field.prime), random.randrange(field.prime) if is_extension else 0)

    points = [list(map(value, first.formula.input_kinds)) for _ in range(_COMPARED_POINTS)]
    for other in scripts[1:]:
        if len({(*script.formula.input_kinds, len(script.formula.outputs)) for script in (first, other)}) > 1:
            raise InputError(
                f"{first.file_name} and {other.file_name} differ in their inputs or outputs; "
                "give orders of one formula"
            )
        if any(
            evaluate(first.formula, point, field) != evaluate(other.formula, point, field) for point in points
        ):
            raise CheckError(
                f"{first.file_name} and {other.file_name} compute different results, so nothing was timed"
            )


def _orders(request: Request, field: FieldType, seeds: range) -> Iterator[_Order]:
    """Each script as written, then the first one in ecgen's order, in the worst, and in a random one for each seed."""
    base, names = request.options.choices, [script.file_name for script in request.scripts]
    kernels = [_busiest_kernel(script, field) for script in request.scripts]
    for number, (name, script, kernel) in enumerate(zip(names, request.scripts, kernels, strict=True), 1):
        label = f"{name} ({number})" if names.count(name) > 1 else name
        yield _Order(f"{label} as written", script, kernel, replace(base, schedule="as-written"))
    script, kernel = request.scripts[0], kernels[0]
    yield _Order("ecgen's order", script, kernel, base)
    yield _Order("most dependencies", script, kernel, replace(base, schedule="worst"))
    for seed in seeds:
        choices = replace(base, schedule="random", order_seeds=((script.formula.name, seed),))
        yield _Order(f"random {seed}", script, kernel, choices)


def _busiest_kernel(script: CheckedScript, field: FieldType) -> ScriptKernel:
    kernels = script_kernels(script.formula, field)
    if not kernels:
        raise InputError(
            f"{script.file_name} has no sums or products to put in order; time it with `ecgen bench`"
        )
    return kernels[0]


def _alone(
    harness: Harness, orders: Sequence[_Order], field: FieldType, target: Target
) -> list[tuple[Candidate, int | None]]:
    """For each order, a loop around its kernel, and the kernel's instructions."""
    loops = []
    for order in harness.preparing(orders):
        harness.report(f"Compiling {order.label}")
        kernel = compile_alone(script_source(order.kernel.formula, field), order.choices, target=target)
        loops.append(chained(order.label, kernel))
    candidates = checked_candidates(harness, loops)
    return [(candidates[loop], loop.calls[0].kernel.instructions) for loop in loops]


def _in_libraries(
    harness: Harness, orders: Sequence[_Order], request: Request, path: str
) -> list[tuple[Candidate, int | None]]:
    """Vector code and portable C exist only in a library, so each order gets one, and its whole script is timed."""
    timed: list[tuple[Candidate, int | None]] = []
    for order in harness.preparing(orders):
        name = order.script.formula.name
        options = replace(request.options, choices=order.choices, targets=(path,))
        subject = generated_subject(
            harness, replace(request, options=options, scripts=[order.script]), path, [name]
        )
        if subject.path_of(name) != path:
            raise InputError(f"{order.script.file_name} does not run on the {path} path; leave --path out")
        loop = function_candidates(harness, subject, [name])[name]["latency"]
        timed.append((replace(loop, label=order.label, task="the formula"), None))
    return timed


def _dependencies(order: _Order, field: FieldType) -> tuple[int, int]:
    """The order's dependencies: in a script that is written in this order, and as compiled."""
    counts = count_dependencies(order.kernel.formula, field, order.choices)
    if order.choices.schedule == "as-written":
        return counts.as_written, counts.as_compiled
    written: Formula = load_text(
        order.as_script(field),
        defines=parse_defines([f"{IMAGINARY_UNIT}=[0,1]"]),
        setting=ScriptSetting(field.plan.prime, field.degree, field.plan.non_residue),
    ).formula(field.plan.prime)
    return dependencies_as_written(written), counts.as_compiled


def run(setup: Setup, request: Request, seeds: range, target: Target) -> Findings:
    """Runs the experiment. The request's scripts must be orders of one formula. Each seed gives a random order."""
    harness, field = setup.harness, setup.field()
    _require_one_formula(request.scripts, Field.of(field))
    orders = list(_orders(request, field, seeds))
    is_alone = target in X86_64.targets
    timed = (
        _alone(harness, orders, field, target)
        if is_alone
        else _in_libraries(harness, orders, request, target.name)
    )
    loops = {order: loop for order, (loop, _) in zip(orders, timed, strict=True)}
    measurement = harness.measure(list(loops.values()), setup.seconds)
    ours = orders[len(request.scripts)]
    over_ours = {
        order: Ratio(measurement.ratio(loop, loops[ours]))
        for order, loop in loops.items()
        if order is not ours
    }
    cycles = {order: measurement[loop].cycles for order, loop in loops.items()}
    dependencies = {order: _dependencies(order, field) for order in orders}
    rows: list[list[Cell]] = [
        [order.label, *dependencies[order], instructions, cycles[order], over_ours.get(order)]
        for order, (_, instructions) in zip(orders, timed, strict=True)
    ]
    table = ResultTable(
        f"Cycles per call of {ours.kernel.name if is_alone else ours.script.formula.name}, "
        "each on the results of the one before",
        (
            "order",
            WRITTEN_DEPENDENCIES,
            COMPILED_DEPENDENCIES,
            "instructions",
            "cycles",
            "over ecgen's order",
        ),
        rows,
        Plot("scatter", ("cycles",), x=COMPILED_DEPENDENCIES),
    )
    reliable = [order for order in orders if cycles[order].reliable]
    found = correlation(
        [dependencies[order][1] for order in reliable], [cycles[order].value for order in reliable]
    )
    best = min(reliable or orders, key=lambda order: cycles[order].value)
    verdict = "" if best is ours else f"; against ecgen's order: {over_ours[best].verdict}"
    notes = [
        _correlation_note(found),
        *_counting_notes(ours, field),
        f"The fastest is {best.label}{verdict}. --schedule as-written keeps the order of its script:",
    ]
    return Findings(
        f"Orders of {request.scripts[0].file_name} {setup.place}",
        measurement,
        [table.without_empty_columns().on_path(target.name)],
        notes,
        best.as_script(field),
        {"correlation": found, "fastest": best.label},
    )


def _counting_notes(order: _Order, field: FieldType) -> Iterator[str]:
    kernel = order.kernel
    if kernel.formula is not order.script.formula:
        yield (
            f"The script is cut into stages at its loops and functions. The dependencies and the script below are "
            f"those of the busiest, {kernel.name}, which has {kernel.share:.0%} of the stages' operations."
        )
    yield (
        "A dependency is an operation that reads the result of the one just before it. They are counted as written "
        "in a script with that order, and as compiled, after operations have been merged."
    )
    if any(operation.kind == "select" for operation in kernel.formula.operations):
        yield "A script cannot part a select from the test of its condition, so it is only near the order."
    if field.degree == 2:
        yield "ecgen orders real and imaginary parts apart. A script cannot, so it is only near the order."


def _correlation_note(found: dict[str, Any] | None) -> str:
    if found is None:
        return "There is no correlation to give: too few orders were timed reliably, or all have as many dependencies."
    low, high = found["interval"]
    doubt = ", which is none beyond noise" if low <= 0 <= high else ""
    return f"Correlation of cycles with {COMPILED_DEPENDENCIES}: {found['value']:.2f} [{low:.2f}, {high:.2f}]{doubt}."
