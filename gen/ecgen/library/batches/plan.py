"""Plans a function that repeats another on arrays: when it uses lanes, and which known answers test it.

One set of arguments of the repeated function is an instance. A kernel in lanes takes a fixed number of instances, a
group.
"""

import fnmatch
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ecgen.formula.copies import side_by_side
from ecgen.formula.graph import Formula
from ecgen.lanes.limbs import Unfit
from ecgen.library.batches.kernels import InstanceMaker
from ecgen.library.core.api import Argument, Function, LaneUse
from ecgen.library.core.cases import PERIOD, Case, Cases, Value
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.model import Library, Section

COUNT = Argument("n", "size_t", "count")
# A batch may take 64 KB of stack more than a single call. The sizes here are estimates, so this leaves a margin.
_MOST_STACK_BYTES = 60 << 10
# Modelled costs, in cycles: of a byte that is copied for a short group, of one that is cleared afterwards, and of
# setting the processor's mode and clearing its registers.
_COPIED, _CLEARED, _FIXED = 1 / 8, 1 / 16, 60
_WORTHWHILE = 0.85  # lanes are used only if they are modelled to take at most this share of the scalar time


@dataclass(frozen=True)
class BatchSection(Section):
    """Each of its functions is a loop over instances."""

    # By a batch's name, the function that it repeats. A field's own batches need only the name, `Function.single`.
    singles: Mapping[str, Function] = field(default_factory=dict)


def plan_lanes(
    kernel: str, size: int, cycles: float, scalar_cycles: float, buffers: int, form: str
) -> LaneUse:
    """Finds the counts from which the kernel gains, or raises `Unfit` if it gains too little.

    `cycles` is the time of a call of the kernel, and `scalar_cycles` that of one instance without it. `buffers` is
    the bytes of stack that hold a filled-up group, and `form` describes the digits.
    """
    ratio = cycles / (size * scalar_cycles)
    verdict = f"{form}; modelled at {ratio:.2f} of the time of single calls"
    if ratio > _WORTHWHILE:
        raise Unfit(verdict)
    fewest = min(size, math.ceil((cycles + _COPIED * buffers) / scalar_cycles))
    overhead, saved = _FIXED + _CLEARED * buffers, size * scalar_cycles - cycles
    start = math.ceil((overhead + cycles + _COPIED * buffers) / scalar_cycles)
    return LaneUse(
        kernel, size, fewest, start if start <= size else size * math.ceil(overhead / saved), buffers, verdict
    )


def require_stack(size: int) -> None:
    if size > _MOST_STACK_BYTES:
        raise Unfit(f"it would take {size >> 10} KB of stack")


def require_wanted(library: Library, name: str) -> None:
    """Raises `Unfit` unless --only may keep this function, so that no time is spent on making its kernels."""
    patterns = library.options.patterns
    names = (name, f"{library.name}_{name}")
    if patterns and not any(fnmatch.filter(names, pattern) for pattern in patterns):
        raise Unfit("it is not generated")


def instance_bytes(library: Library, arguments: Sequence[Argument]) -> int:
    """The bytes that one instance takes in all the arrays together."""
    arrays = (argument for argument in arguments if argument.is_counted)
    return sum(x.width * (1 if x.kind == "bytes" else 8 * library.words[x.kind]) for x in arrays)


def formula_in_lanes(
    kernels: KernelSet,
    maker: InstanceMaker,
    operation: str,
    summary: str,
    formula: Formula,
    each_bytes: int,
    shared: Collection[str] = (),
) -> LaneUse:
    """Adds the kernel that runs the formula on a group, or raises `Unfit`.

    `each_bytes` is the size of one instance's arguments. The inputs named in `shared` are the same for all instances.
    """
    groups = maker.groups_for(formula)
    size = groups * maker.lanes
    ports = [
        replace(port, form="shared", groups=1) if port.name in shared else port
        for port in maker.ports_of(formula, in_lanes=False, groups=groups)
    ]
    require_stack(size * each_bytes)
    made = maker.make(
        f"batch{size}_{operation}", f"{size} times: {summary}", side_by_side(formula, groups, shared), ports
    )
    require_stack(size * each_bytes + made.stack_bytes)
    lanes = plan_lanes(
        made.kernel.name,
        size,
        made.cycles,
        maker.scalar_cycles(formula),
        size * each_bytes,
        maker.form.description,
    )
    kernels.add(made.kernel)
    return lanes


def on_arrays(argument: Argument, count: str = COUNT.name) -> Argument:
    """The batch's argument for this one of a single call: an array of n of them, unless it is passed by value."""
    if argument.is_by_value:
        return argument
    assert isinstance(argument.length, int)
    return replace(argument, length=count, width=argument.length)


def with_lanes(function: Function, lanes: LaneUse | Unfit, cases: Cases) -> Function:
    """The function with its known answers, and with its plan for lanes or the reason why it has none."""
    function = replace(function, cases=cases)
    if isinstance(lanes, Unfit):
        return replace(function, lanes_verdict=f"not in lanes: {lanes}")
    verdict = f"in lanes from n = {lanes.start}: {lanes.verdict}"
    return replace(function, lanes=lanes, lanes_verdict=verdict, counts=tuple(counts_to_try(lanes)))


def counts_to_try(lanes: LaneUse | Unfit | None) -> list[int]:
    """Array lengths to test. They end in a whole group, in one that is padded, and in one leftover instance."""
    if not isinstance(lanes, LaneUse):
        return [PERIOD + 1]
    whole = -(-lanes.start // lanes.size) * lanes.size
    return [2 * whole, whole + lanes.size - 1, whole + 1]


def repeated(values: Sequence[Value], count: int) -> list[Value]:
    """An array of `count` instances, which repeats after PERIOD."""
    return [values[index % PERIOD % len(values)] for index in range(count)]


def repeated_cases(single: Function, lanes: LaneUse | Unfit) -> list[Case]:
    """The single function's cases, as arrays. What is passed by value is the same for all instances of a call."""
    cases, read = single.cases(), [argument for argument in single.arguments if argument.is_read]
    by_value = [index for index, argument in enumerate(read) if argument.is_by_value]
    alike = [case for case in cases if all(case.inputs[k] == cases[-1].inputs[k] for k in by_value)][-PERIOD:]
    made = []
    for count in (0, 1, *counts_to_try(lanes)[-2:]):
        inputs = [
            values[0] if index in by_value else repeated(values, count)
            for index, values in enumerate(zip(*(case.inputs for case in alike), strict=True))
        ]
        outputs: list[Value] = [
            repeated(values, count) for values in zip(*(case.outputs for case in alike), strict=True)
        ]
        verdicts = [int(case.returns or 0) for case in alike]
        if single.can_fail:
            outputs.append(repeated([bytes([verdict]) for verdict in verdicts], count))
        made.append(Case([*inputs, count], outputs, all(verdicts[:count]) if single.can_fail else None))
    return made
