"""Times incomplete reduction, whose results may exceed p, against complete reduction."""

from ecgen.formula.choices import Choices
from ecgen.measure import machine
from ecgen.measure.experiments import published
from ecgen.measure.experiments.results import Cell, Findings, Plot, Ratio, ResultTable
from ecgen.measure.experiments.setup import Setup
from ecgen.measure.lone_kernels import field_kernel
from ecgen.measure.sequences import chained, independent, time_loops

_OPERATIONS = ("add", "mul2", "mul3", "div2", "sub", "mul", "sqr")
_SIDES = {"incomplete": Choices(), "complete": Choices(complete_reduction=True)}
_MODES = {"independent": independent, "dependent": chained}


def run(setup: Setup) -> Findings:
    kernels = {
        (name, side): field_kernel(name, setup.field(choices), choices)
        for name in _OPERATIONS
        for side, choices in _SIDES.items()
    }
    loops = {
        (mode, name, side): make(f"{mode} {side} {name}", kernel)
        for mode, make in _MODES.items()
        for (name, side), kernel in kernels.items()
    }
    times = time_loops(setup.harness, loops.values(), setup.seconds)

    def row(mode: str, name: str) -> list[Cell]:
        pair = [loops[mode, name, side] for side in _SIDES]
        paper = published.ratios(published.INCOMPLETE_REDUCTION.get(name))
        return [name, *map(times.cycles, pair), Ratio(times.ratio(*pair)), *paper]

    tables = [
        ResultTable(
            f"Cycles per {mode} operation",
            ("operation", *_SIDES, "incomplete / complete", *published.THEIR_PROCESSORS),
            [row(mode, name) for name in _OPERATIONS],
            Plot("bars", tuple(_SIDES), papers=dict.fromkeys(published.THEIR_PROCESSORS, tuple(_SIDES))),
        )
        for mode in _MODES
    ]
    plan = setup.field().plan
    notes = [
        f"Incomplete results are {plan.describe(plan.bound)}, as in a generated library; complete ones are below p."
        if plan.bound >= plan.prime
        else "This prime leaves no room for incomplete results, so both sides are the same code; --limbs adds room.",
        f"Paper: {published.LONGA_GEBOTYS}, Table 2.",
    ]
    return Findings(f"Incomplete reduction {setup.place}", times.measurement, tables, notes).on_path(
        machine.default_path()
    )
