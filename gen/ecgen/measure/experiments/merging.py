"""Times merged operations, such as a - 2b in one kernel, against separate calls; and likewise a point doubling."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.formula.order import Task, order
from ecgen.formula.other_orders import worst_order
from ecgen.library.dependencies import count_dependencies
from ecgen.measure.experiments import published
from ecgen.measure.experiments.pairs import paired_table
from ecgen.measure.experiments.results import COMPILED_DEPENDENCIES, Cell, Findings, Plot, Ratio, ResultTable
from ecgen.measure.experiments.setup import Setup
from ecgen.measure.harness import Measurement
from ecgen.measure.lone_kernels import LoneKernel, compile_alone, field_kernel, script_source
from ecgen.measure.sequences import CallLoop, KernelCall, chained, time_loops
from ecgen.script.load import load_builtin

# The *parts* of each merged operation: the calls that do the same. Each is a function, its result and its operands.
_PARTS = {
    "dblsub": "mul2 t b; sub r a t",
    "subdblsub": "sub r a b; mul2 t c; sub s r t",
    "subsub": "sub t a b; sub r t c",
    "addsub": "add t a b; sub r t c",
    "sumdiff": "add r a b; sub s a b",
    "sub2": "sub r a b; sub s c d",
    "mul3div2": "mul3 t a; div2 r t",
    "mul2mul3": "mul2 r a; mul3 s a",
}
_DOUBLING = (  # jac_double.mpl
    "sqr ZZ Z1; add sum X1 ZZ; sub difference X1 ZZ; mul product sum difference; mul3 triple product; "
    "div2 M triple; sqr YY Y1; mul V X1 YY; mul Z3 Y1 Z1; sqr MM M; dblsub X3 MM V; sub W V X3; mul MW M W; "
    "sqr YYYY YY; sub Y3 MW YYYY"
)
_PLAIN = ("add", "sub", "mul", "sqr", "mul2", "mul3", "div2", "dblsub")
_SIDES = ("merged", "parts")
_MOST_LIMBS_FUSED_FOUR_TIMES = 9  # beyond, the code is far larger than any instruction cache

_Statements = list[list[str]]


def _statements(text: str) -> _Statements:
    return [statement.split() for statement in text.split(";")]


def _there_and_back(
    label: str, merged: LoneKernel, parts: _Statements, plain: Mapping[str, LoneKernel]
) -> CallLoop:
    """A loop that runs the `parts`, or `merged` if there are none, twice: from one set of slots to another and back.
    So each run's results are the next one's first operands. `plain` has the kernel for each part."""
    outputs, inputs = [name for name, _ in merged.formula.outputs], merged.formula.inputs
    width = max(len(outputs), len(inputs))
    whole, calls = [], []
    for source, target in ((0, width), (width, 0)):
        slots = {name: i + (source if i < len(outputs) else 0) for i, name in enumerate(inputs)}
        slots |= {name: target + i for i, name in enumerate(outputs)}
        whole.append(KernelCall(merged, [slots[name] for name in outputs], [slots[name] for name in inputs]))
        for function, result, *operands in parts:
            slots.setdefault(result, 2 * width + len(slots))
            calls.append(KernelCall(plain[function], [slots[result]], [slots[name] for name in operands]))
    return CallLoop(label, calls or whole, 2, meaning=whole)


def _doublings(field: FieldType, plain: Mapping[str, LoneKernel]) -> dict[CallLoop, float]:
    """A loop for each way to compile a doubling, with its count of operations that wait for the one just before."""
    formula, parts = load_builtin("jac_double").formula(field.plan.prime), _statements(_DOUBLING)
    results = [result for _, result, *_ in parts]
    tasks = [
        Task(
            tuple(results.index(name) for name in operands if name in results),
            8 if function in ("mul", "sqr") else 1,
        )
        for function, _, *operands in parts
    ]
    ways = {"merged": Choices(fuse="never"), "fused": Choices(fuse="always")}
    kernels = {way: compile_alone(script_source(formula, field), choices) for way, choices in ways.items()}
    loops: dict[CallLoop, float] = {}
    for label, sequence in (("unscheduled", worst_order(tasks)), ("scheduled", order(tasks))):
        statements = [parts[position] for position in sequence]
        loop = _there_and_back(label, kernels["merged"], statements, plain)
        loops[loop] = sum(before[1] in after[2:] for before, after in pairwise(statements))
    for way, choices in ways.items():
        loop = _there_and_back(way, kernels[way], [], plain)
        loops[loop] = count_dependencies(formula, field, choices).as_compiled
    four = load_builtin("jac_4double").formula(field.plan.prime)
    for way, choices in ways.items():
        if way == "merged" or field.plan.limbs <= _MOST_LIMBS_FUSED_FOUR_TIMES:
            loop = chained(f"{way}, four at once", compile_alone(script_source(four, field), choices))
            loops[replace(loop, operations=4)] = count_dependencies(four, field, choices).as_compiled / 4
    return loops


def _doubling_table(times: Measurement, doublings: Mapping[CallLoop, float]) -> ResultTable:
    first = next(iter(doublings))
    papers = {
        "unscheduled": published.UNSCHEDULED_DOUBLING,
        "merged, four at once": published.MERGED_DOUBLING,
    }
    rows: list[list[Cell]] = [
        [
            loop.label,
            dependencies,
            times[loop].cycles,
            None if loop is first else Ratio(times.ratio(loop, first)),
            *papers.get(loop.label, (None, None)),
        ]
        for loop, dependencies in doublings.items()
    ]
    columns = (
        "technique",
        COMPILED_DEPENDENCIES,
        "cycles",
        "over unscheduled",
        *published.THEIR_PROCESSORS,
    )
    return ResultTable(
        "Cycles per Jacobian doubling",
        columns,
        rows,
        Plot("bars", ("cycles",), papers=dict.fromkeys(published.THEIR_PROCESSORS, ("cycles",))),
    )


def run(setup: Setup) -> Findings:
    field = setup.field()
    setup.harness.report("Compiling the operations")
    plain = {name: field_kernel(name, field, Choices()) for name in _PLAIN}
    pairs = {}
    for name, parts in _PARTS.items():
        merged = field_kernel(name, field, Choices())
        pairs[name] = (
            _there_and_back(name, merged, [], plain),
            _there_and_back(f"{name} in parts", merged, _statements(parts), plain),
        )
    setup.harness.report("Compiling the doublings")
    doublings = _doublings(field, plain)
    loops = [*(loop for pair in pairs.values() for loop in pair), *doublings]
    times = time_loops(setup.harness, loops, setup.seconds)
    tables = [
        paired_table("Cycles per dependent operation", _SIDES, times, pairs, paper={}),
        _doubling_table(times, doublings),
    ]
    notes = [
        "Unscheduled and scheduled call one field function per operation: in the order with the most "
        "dependencies found, and in ecgen's.",
        "Merged is one function that calls its products; fused inlines those too.",
        f"Paper: {published.LONGA_GEBOTYS}, Table 6, with 10 and 1.25 dependencies.",
    ]
    return Findings(f"Merged operations {setup.place}", times, tables, notes).on_default_path()
