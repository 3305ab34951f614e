"""Measures read-after-write dependencies: what it costs to read a result soon after it is written."""

from ecgen.formula.choices import Choices
from ecgen.measure.experiments import published
from ecgen.measure.experiments.results import Cell, Findings, Plot, Ratio, ResultTable
from ecgen.measure.experiments.setup import Setup
from ecgen.measure.lone_kernels import LoneKernel, field_kernel
from ecgen.measure.sequences import CallLoop, KernelCall, independent, time_loops

_OPERATIONS = ("mul", "sqr", "add", "sub", "neg", "mul2", "mul3", "div2")
_BY_DISTANCE = ("mul", "sqr", "add", "sub")
_DISTANCES = (1, 2, 3, 4, 6, 8)
_FEWEST_CALLS = 4
_SEQUENCES = ("independent", "dependent", "swapped")


def reading_back(label: str, kernel: LoneKernel, distance: int, swapped: bool = False) -> CallLoop:
    """Each call's first operand, or its second if `swapped`, is the result of `distance` calls before."""
    count = max(_FEWEST_CALLS, distance + 1)
    calls = []
    for slot in range(count):
        inputs = [(slot - distance) % count, count + slot][: len(kernel.formula.inputs)]
        calls.append(KernelCall(kernel, [slot], inputs[::-1] if swapped else inputs))
    return CallLoop(label, calls, count)


def run(setup: Setup) -> Findings:
    field = setup.field()
    kernels = {name: field_kernel(name, field, Choices()) for name in _OPERATIONS}
    spaced = {
        (name, distance): reading_back(f"{name} at distance {distance}", kernel, distance)
        for name, kernel in kernels.items()
        for distance in (_DISTANCES if name in _BY_DISTANCE else (1,))
    }
    free = {name: independent(f"independent {name}", kernel) for name, kernel in kernels.items()}
    swapped = {
        name: reading_back(f"swapped {name}", kernel, 1, swapped=True)
        for name, kernel in kernels.items()
        if len(kernel.formula.inputs) == 2
    }
    times = time_loops(setup.harness, [*free.values(), *spaced.values(), *swapped.values()], setup.seconds)

    rows: list[list[Cell]] = [
        [
            name,
            times[free[name]].cycles,
            times[spaced[name, 1]].cycles,
            times[swapped[name]].cycles if name in swapped else None,
            Ratio(times.ratio(free[name], spaced[name, 1])),
            Ratio(times.ratio(swapped[name], spaced[name, 1])) if name in swapped else None,
        ]
        for name in kernels
    ]
    first, second, third = published.PRODUCT_SEQUENCES
    rows.insert(
        1, ["mul (paper: Core 2)", first, second, third, round(first / second, 3), round(third / second, 3)]
    )
    by_distance: list[list[Cell]] = [
        [distance, *(times[spaced[name, distance]].cycles for name in _BY_DISTANCE)]
        for distance in _DISTANCES
    ]
    tables = [
        ResultTable(
            "Cycles per operation in three sequences",
            ("operation", *_SEQUENCES, "independent / dependent", "swapped / dependent"),
            rows,
            Plot("bars", _SEQUENCES),
        ),
        ResultTable(
            "Cycles per operation by the distance from a write to its read",
            ("distance in operations", *_BY_DISTANCE),
            by_distance,
            Plot("lines", _BY_DISTANCE, x="distance in operations"),
        ),
    ]
    notes = [
        "A dependent operation takes the result before as its first operand; a swapped one, as its second.",
        f"Paper: {published.LONGA_GEBOTYS}, Table 5. Over all operations, independence saved 9% to 33% there.",
    ]
    return Findings(f"Read-after-write dependencies {setup.place}", times, tables, notes).on_default_path()
