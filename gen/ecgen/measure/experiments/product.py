"""Times three ways to multiply, in whole libraries: by columns (Comba), by rows of mulx, and in portable C."""

from ecgen.formula.choices import Choices
from ecgen.library.options import Options
from ecgen.measure import machine
from ecgen.measure.candidates import flatten, function_candidates
from ecgen.measure.experiments.results import Cell, Findings, Plot, Ratio, ResultTable
from ecgen.measure.experiments.setup import Setup
from ecgen.measure.loops import MODES
from ecgen.measure.subject import Subject, generated_subject


def run(setup: Setup) -> Findings:
    harness, kind = setup.harness, setup.field().name
    functions = {f"{kind}_mul": "product", f"{kind}_sqr": "square"}

    def generate(choices: Choices, *paths: str) -> Subject:
        options = Options(
            prime=setup.spelling, limbs=setup.limbs, ext=setup.degree, choices=choices, targets=paths
        )
        return generated_subject(harness, options, paths[0], functions)

    notes = ["The figures include the call through the public header, with the path forced."]
    plain = generate(Choices(), "x86-64", machine.default_path(), "c")
    subjects = {}
    if machine.has_adx():
        subjects["mulx rows"] = plain.on_path(harness, "adx")
        subjects["Comba, mulx"] = generate(Choices().changed(product="comba"), "adx")
    else:
        notes.append("This CPU lacks ADX or BMI2, so the rows for mulx are skipped.")
    subjects["Comba, mul"] = plain
    subjects["portable C"] = plain.on_path(harness, "c")
    groups = {
        label: function_candidates(harness, subjects[label], functions)
        for label in harness.preparing(list(subjects))
    }
    measurement = harness.measure(flatten(list(groups.values())), setup.seconds)
    first = next(iter(groups))

    def row(label: str, function: str) -> list[Cell]:
        own, base = groups[label][function], groups[first][function]
        ratios = (
            None if label == first else Ratio(measurement.ratio(own[mode], base[mode])) for mode in MODES
        )
        return [
            label,
            *(measurement[own[mode]].cycles for mode in MODES),
            *ratios,
            subjects[label].scalar_path,
        ]

    tables = [
        ResultTable(
            f"Cycles per {noun}",
            ("method", *MODES, *(f"{mode} / {first}" for mode in MODES), "path"),
            [row(label, function) for label in groups],
            Plot("bars", MODES),
        )
        for function, noun in functions.items()
    ]
    return Findings(f"Product methods {setup.place}", measurement, tables, notes)
