"""Times branch-free field operations against ones that branch on their data, as Longa and Gebotys did."""

from ecgen.formula.choices import Choices
from ecgen.measure.experiments import published
from ecgen.measure.experiments.branching_kernels import branching_kernel
from ecgen.measure.experiments.pairs import paired_table
from ecgen.measure.experiments.results import Findings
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
        cases = [case for case in cases if not case.startswith("mul2")]
        notes.append(
            "mul2 is left out: repeated doubling modulo this prime soon repeats, so it is predictable."
        )
    modes = {"unpredictable": unpredictable, "repeating": independent}
    pairs: dict[str, dict[str, list[CallLoop]]] = {mode: {} for mode in modes}
    for case in cases:
        name, reduction = case.split(", ")
        choices = Choices(complete_reduction=reduction == "complete")
        field = setup.field(choices)
        kernels = {_SIDES[0]: field_kernel(name, field, choices), _SIDES[1]: branching_kernel(name, field)}
        for mode, make in modes.items():
            pairs[mode][case] = [make(f"{side} {name}", kernel) for side, kernel in kernels.items()]
    loops = [loop for rows in pairs.values() for pair in rows.values() for loop in pair]
    times = time_loops(setup.harness, loops, setup.seconds)
    tables = [
        paired_table(f"Cycles per operation on {mode} data", _SIDES, times, pairs[mode], paper)
        for mode, paper in (("unpredictable", published.BRANCHES), ("repeating", {}))
    ]
    notes.append(f"Paper: {published.LONGA_GEBOTYS}, Table 3.")
    return Findings(f"Conditional branches modulo {setup.spelling}", times, tables, notes).on_default_path()
