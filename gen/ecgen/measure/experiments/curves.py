"""The papers' tables of scalar multiplications, and the cost of a TLS handshake that follows from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ecgen.curve.catalogue import curve_file, load_curve
from ecgen.library.options import Options
from ecgen.measure.candidates import function_candidates
from ecgen.measure.experiments import published
from ecgen.measure.experiments.results import Cell, Findings, Plot, Ratio, Table
from ecgen.measure.harness import Candidate, Harness, Measurement
from ecgen.measure.statistics import Estimate, Timing, ratio, total
from ecgen.measure.subject import Subject, generated_subject

# The papers' figures include the conversion to affine form.
_POINT_TASKS = {
    "variable base": ("ecdh",),
    "fixed base": ("point_mul_base", "point_to_bytes"),
    "double scalar": ("point_mul_double_vartime", "point_to_bytes"),
    "variable time": ("point_mul_vartime", "point_to_bytes"),
    "decompress": ("point_decompress",),
}
_LADDER_TASKS = {"variable base": ("dh",), "fixed base": ("dh_public",)}
_MULTIPLICATIONS = ("variable base", "fixed base", "double scalar", "variable time")
_SPLIT = ("variable time", "double scalar", "variable base")
_KEY_EXCHANGE = ("variable base", "fixed base")
_HANDSHAKE = (*_KEY_EXCHANGE, "fixed base", "double scalar")


@dataclass(frozen=True)
class _Curve:
    name: str
    tasks: Mapping[str, Sequence[Candidate]]
    paper: Mapping[str, int]
    plain: "_Curve | None" = None  # the same without its endomorphism


def _paper_figures(name: str) -> dict[str, int]:
    if name in published.VARIABLE_TIME:
        double = published.GLS_DOUBLE_SCALAR.get(name, 0)
        return {"variable time": published.VARIABLE_TIME[name], "double scalar": double}
    if name in published.SHARED_SECRETS:
        return {"variable base": published.SHARED_SECRETS[name]}
    return dict(
        zip(_MULTIPLICATIONS, (1000 * x for x in published.NUMS_THOUSANDS.get(name, ())), strict=False)
    )


def _build(harness: Harness, source: str) -> _Curve:
    curve = load_curve(source)
    harness.report(f"Generating {curve.name}")
    subject = generated_subject(harness, Options(curve=source, name="curve"))
    is_builtin, plain = curve_file(source) is None, None
    if subject.splits_scalars:
        unsplit = generated_subject(harness, Options(curve=source, name="plain", no_endomorphism=True))
        paper = published.WITHOUT_ENDOMORPHISM.get(curve.name, {}) if is_builtin else {}
        plain = _Curve(curve.name, _tasks(harness, unsplit, {t: _POINT_TASKS[t] for t in _SPLIT}), paper)
    tasks = _tasks(harness, subject, _LADDER_TASKS if curve.dh else _POINT_TASKS)
    return _Curve(curve.name, tasks, _paper_figures(curve.name) if is_builtin else {}, plain)


def _tasks(
    harness: Harness, subject: Subject, tasks: Mapping[str, Sequence[str]]
) -> dict[str, list[Candidate]]:
    names = dict.fromkeys(name for task in tasks.values() for name in task)
    groups = function_candidates(harness, subject, names)
    return {task: [groups[name]["throughput"] for name in names] for task, names in tasks.items()}


def _timing(measurement: Measurement, parts: Sequence[tuple[_Curve, str]]) -> Timing:
    return total([measurement[each] for curve, task in parts for each in curve.tasks[task]])


def _cost(
    measurement: Measurement, parts: Sequence[tuple[_Curve, str]]
) -> tuple[Estimate | None, int | None]:
    """Of doing all the tasks: here, and by the paper's figures."""
    if any(task not in curve.tasks for curve, task in parts):
        return None, None
    here = _timing(measurement, parts).cycles
    figures = [curve.paper.get(task, 0) for curve, task in parts]
    return here, sum(figures) if all(figures) else None


def _multiplications(measurement: Measurement, curves: Sequence[_Curve]) -> Table:
    rows: list[list[Cell]] = [
        [curve.name, *(cell for task in _MULTIPLICATIONS for cell in _cost(measurement, [(curve, task)]))]
        for curve in curves
    ]
    columns = ("curve", *(name for task in _MULTIPLICATIONS for name in (task, f"paper: {task}")))
    return Table("Cycles per scalar multiplication", columns, rows, Plot("bars", _MULTIPLICATIONS))


def _endomorphisms(measurement: Measurement, curves: Sequence[_Curve]) -> Table:
    rows: list[list[Cell]] = []
    for curve in curves:
        for task in _SPLIT if curve.plain else ():
            assert curve.plain
            split, plain = (_timing(measurement, [(each, task)]) for each in (curve, curve.plain))
            figures = curve.paper.get(task, 0), curve.plain.paper.get(task, 0)
            paper = published.ratios((figures,))[0] if all(figures) else None
            rows.append(
                [f"{curve.name}, {task}", split.cycles, plain.cycles, Ratio(ratio(split, plain)), paper]
            )
    columns = ("work", "with", "without", "ratio", "paper: ratio")
    return Table("Cycles with and without the endomorphism", columns, rows, Plot("bars", ("with", "without")))


def _handshakes(measurement: Measurement, curves: Sequence[_Curve]) -> Table:
    by_name = {curve.name: curve for curve in curves}
    rows: list[list[Cell]] = []
    for curve in curves:
        # NUMS' hybrid signs on an Edwards curve, and multiplies the other side's key by the ladder.
        signer = by_name.get(f"ed-{curve.name[2:]}", curve) if curve.name.startswith("m-") else curve
        parts = [(curve, _HANDSHAKE[0]), *((signer, task) for task in _HANDSHAKE[1:])]
        rows.append(
            [
                curve.name if signer is curve else f"{signer.name} + {curve.name}",
                *_cost(measurement, parts[: len(_KEY_EXCHANGE)]),
                *_cost(measurement, parts),
                _cost(measurement, [*parts, (curve, "decompress")])[0],
            ]
        )
    columns = ("curve", "ECDHE", "paper: ECDHE", "handshake", "paper: handshake", "handshake, compressed")
    return Table("Cycles per ECDHE-ECDSA handshake", columns, rows, Plot("bars", ("ECDHE", "handshake")))


def run(harness: Harness, sources: Sequence[str], seconds: float) -> Findings:
    sources = list(dict.fromkeys(sources or published.CURVES))
    for source in sources:
        load_curve(source)  # a misspelt name is refused before minutes go into the others
    curves = []
    for done, source in enumerate(sources):
        harness.advance(done / len(sources))
        curves.append(_build(harness, source))
    timed = [*curves, *(curve.plain for curve in curves if curve.plain)]
    candidates = dict.fromkeys(each for curve in timed for task in curve.tasks.values() for each in task)
    measurement = harness.measure(list(candidates), min(600, seconds * max(1, len(timed) / 3)))
    notes = [
        "Results are affine. Variable base is ecdh or dh, with validation; variable time is the wNAF method.",
        "The methods and table sizes are those of ecgen's libraries, which need not be the papers'.",
        "ECDHE is a fixed-base and a variable-base multiplication. A handshake adds a signature (fixed base) and "
        "its verification (double scalar); compressed adds point_decompress, with its test of the subgroup.",
        "Papers: Longa and Gebotys, Table 7, and Galbraith, Lin and Scott, Tables 3 and 4 (Core 2); Nath and Sarkar, "
        "Table 3 (Skylake); Bos, Costello, Longa and Naehrig, Tables 3 and 4 (Sandy Bridge).",
    ]
    tables = [_multiplications(measurement, curves), _handshakes(measurement, curves)]
    if len(timed) > len(curves):
        tables.append(_endomorphisms(measurement, curves))
    return Findings(
        "Scalar multiplication", measurement, [each.without_empty_columns() for each in tables], notes
    )
