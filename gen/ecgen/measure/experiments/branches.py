"""Branch-free against branching code."""

from ecgen.formula.choices import Choices
from ecgen.measure import machine
from ecgen.measure.experiments import published
from ecgen.measure.experiments.branching_kernels import branching_kernel
from ecgen.measure.experiments.results import Cell, Findings, Plot, Ratio, ResultTable
from ecgen.measure.experiments.setup import Setup
from ecgen.measure.lone_kernels import LoneKernel, field_kernel
from ecgen.measure.sequences import CallLoop, KernelCall, independent, time_loops

_RING, _LAG = 17, 12  # the slots and the far tap of the lagged Fibonacci generator x[n] = x[n-17] + x[n-5]
_SIDES = ("branch-free", "branching")
_LONGEST_LEARNED_PERIOD = 2048


def unpredictable(label: str, kernel: LoneKernel) -> CallLoop:
    """A loop whose results are its later operands, so that no data repeats for a branch predictor to learn."""
    operands = len(kernel.formula.inputs)
    calls = [KernelCall(kernel, [slot], [slot, (slot + _LAG) % _RING][:operands]) for slot in range(_RING)]
    return CallLoop(label, calls, _RING)


def run(setup: Setup) -> Findings:
    notes = ["The branching kernels leak their data through time, and exist only in this experiment."]
    cases = list(published.BRANCHES)
    if any(pow(2, power, setup.prime) == 1 for power in range(1, _LONGEST_LEARNED_PERIOD)):
        cases = [case for case in cases if case[0] != "mul2"]
        notes.append(
            "mul2 is left out: repeated doubling modulo this prime soon repeats, so it is predictable."
        )
    modes = {"unpredictable": unpredictable, "repeating": independent}
    loops = {}
    for name, complete in cases:
        choices = Choices(complete_reduction=complete)
        field = setup.field(choices)
        kernels = field_kernel(name, field, choices), branching_kernel(name, field)
        for mode, make in modes.items():
            loops[mode, name, complete] = [
                make(f"{side} {name}", kernel) for side, kernel in zip(_SIDES, kernels, strict=True)
            ]
    times = time_loops(setup.harness, [loop for pair in loops.values() for loop in pair], setup.seconds)

    def row(mode: str, name: str, complete: bool) -> list[Cell]:
        pair = loops[mode, name, complete]
        paper = published.ratios(published.BRANCHES[name, complete]) if mode == "unpredictable" else []
        label = f"{name}, {'complete' if complete else 'incomplete'}"
        return [label, *map(times.cycles, pair), Ratio(times.ratio(*pair)), *paper]

    def table(mode: str) -> ResultTable:
        papers = published.THEIR_PROCESSORS if mode == "unpredictable" else ()
        return ResultTable(
            f"Cycles per operation on {mode} data",
            ("operation", *_SIDES, "branch-free / branching", *papers),
            [row(mode, *case) for case in cases],
            Plot("bars", _SIDES, papers=dict.fromkeys(papers, _SIDES)),
        )

    notes.append(f"Paper: {published.LONGA_GEBOTYS}, Table 3.")
    return Findings(
        f"Conditional branches modulo {setup.spelling}", times.measurement, list(map(table, modes)), notes
    ).on_path(machine.default_path())
