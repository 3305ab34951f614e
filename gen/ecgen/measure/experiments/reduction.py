"""Times incomplete reduction, whose results may exceed p, against complete reduction."""

from ecgen.formula.choices import Choices
from ecgen.measure.experiments import published
from ecgen.measure.experiments.pairs import paired_table
from ecgen.measure.experiments.results import Findings
from ecgen.measure.experiments.setup import Setup
from ecgen.measure.lone_kernels import field_kernel
from ecgen.measure.sequences import CallLoop, chained, independent, time_loops

_OPERATIONS = ("add", "mul2", "mul3", "div2", "sub", "mul", "sqr")
_SIDES = {"incomplete": Choices(), "complete": Choices(complete_reduction=True)}
_MODES = {"independent": independent, "dependent": chained}


def run(setup: Setup) -> Findings:
    pairs: dict[str, dict[str, list[CallLoop]]] = {mode: {} for mode in _MODES}
    for name in _OPERATIONS:
        kernels = {
            side: field_kernel(name, setup.field(choices), choices) for side, choices in _SIDES.items()
        }
        for mode, make in _MODES.items():
            pairs[mode][name] = [make(f"{mode} {side} {name}", kernel) for side, kernel in kernels.items()]
    loops = [loop for rows in pairs.values() for pair in rows.values() for loop in pair]
    times = time_loops(setup.harness, loops, setup.seconds)
    tables = [
        paired_table(f"Cycles per {mode} operation", [*_SIDES], times, rows, published.INCOMPLETE_REDUCTION)
        for mode, rows in pairs.items()
    ]
    plan = setup.field().plan
    notes = [
        f"Incomplete results are {plan.describe(plan.bound)}, as in a generated library; complete ones are below p."
        if plan.bound >= plan.prime
        else "This prime leaves no room for incomplete results, so both sides are the same code; --limbs adds room.",
        f"Paper: {published.LONGA_GEBOTYS}, Table 2.",
    ]
    return Findings(f"Incomplete reduction {setup.place}", times, tables, notes).on_default_path()
