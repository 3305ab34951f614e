"""The papers' tables of scalar multiplications, and the cost of a TLS handshake that follows from them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ecgen.curve.catalogue import curve_file, load_curve
from ecgen.errors import InputError
from ecgen.library.options import Options
from ecgen.library.request import Request, read_request
from ecgen.measure import counting, machine
from ecgen.measure.candidates import function_candidates
from ecgen.measure.experiments import published
from ecgen.measure.experiments.results import Cell, Findings, PaperRatio, Plot, Ratio, ResultTable
from ecgen.measure.harness import Candidate, Harness, Measurement
from ecgen.measure.statistics import Estimate, Timing, ratio, total
from ecgen.measure.subject import Subject, generated_subject
from ecgen.targets.registry import VECTOR_TARGETS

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
_SPLIT = ("variable time", "double scalar", "variable base")  # the tasks that an endomorphism speeds up
_KEY_EXCHANGE = ("variable base", "fixed base")
_HANDSHAKE = (*_KEY_EXCHANGE, "fixed base", "double scalar")


@dataclass(frozen=True)
class _TimedCurve:
    """A curve's library, built for timing. A *task*, such as "fixed base", is loops whose times add up to its cost."""

    name: str
    is_builtin: bool  # if not, the papers' figures are not of this curve
    request: Request
    tasks: Mapping[str, Sequence[Candidate]]
    operations: Mapping[str, Mapping[str, float]]  # by task, then by kind
    paper: Mapping[str, int]  # the published cycles, by task
    plain: "_TimedCurve | None" = None  # the same without its endomorphism


def _paper_figures(name: str) -> dict[str, int]:
    if name in published.VARIABLE_TIME:
        double = published.GLS_DOUBLE_SCALAR.get(name, 0)
        return {"variable time": published.VARIABLE_TIME[name], "double scalar": double}
    if name in published.SHARED_SECRETS:
        return {"variable base": published.SHARED_SECRETS[name]}
    figures = zip(_MULTIPLICATIONS, published.NUMS_THOUSANDS.get(name, ()), strict=False)
    return {task: 1000 * thousands for task, thousands in figures}


def _read(source: str, path: str | None, window: int | None = None, **methods: Any) -> Request:
    """The request for a curve's library. It always has the scalar assembly, in which operations are counted."""
    paths = (path, machine.default_path()) if path else machine.fastest_paths(VECTOR_TARGETS)
    window = None if load_curve(source).dh else window
    return read_request(Options(curve=source, name="curve", targets=paths, window=window, **methods))


def _build(harness: Harness, request: Request, path: str | None) -> _TimedCurve:
    assert request.design and request.options.curve
    curve, is_plain = request.design.curve, request.options.no_endomorphism
    is_builtin = curve_file(request.options.curve) is None
    tasks: Mapping[str, Sequence[str]] = _LADDER_TASKS if curve.dh else _POINT_TASKS
    paper = _paper_figures(curve.name)
    if is_plain:
        tasks, paper = (
            {task: tasks[task] for task in _SPLIT},
            published.WITHOUT_ENDOMORPHISM.get(curve.name, {}),
        )
    functions = list(dict.fromkeys(name for names in tasks.values() for name in names))
    harness.report(f"Generating {curve.name}")
    subject = replace(generated_subject(harness, request, path, functions), label=curve.name)
    loops = function_candidates(harness, subject, functions)
    counts = counting.field_operations(harness, request, _on_scalar_path(harness, subject), functions)
    plain = None
    if subject.splits_scalars:
        plain = _build(harness, read_request(replace(request.options, no_endomorphism=True)), path)
    return _TimedCurve(
        curve.name,
        is_builtin,
        request,
        {task: [loops[name]["throughput"] for name in names] for task, names in tasks.items()},
        {
            task: {kind: sum(counts[name][kind] for name in names) for kind in counting.KINDS}
            for task, names in tasks.items()
        },
        paper if is_builtin else {},
        plain,
    )


def _on_scalar_path(harness: Harness, subject: Subject) -> Subject:
    is_on_it = subject.vector_path is None and subject.scalar_path != "c"
    return subject if is_on_it else subject.on_path(harness, machine.default_path())


def _paths(parts: Iterable[tuple[_TimedCurve, str]]) -> str:
    """The paths on which these tasks run, judged by their first functions, which take nearly all their time."""
    return "+".join(dict.fromkeys(curve.tasks[task][0].path for curve, task in parts if task in curve.tasks))


def _timing(measurement: Measurement, parts: Sequence[tuple[_TimedCurve, str]]) -> Timing:
    return total([measurement[loop] for curve, task in parts for loop in curve.tasks[task]])


def _cost(
    measurement: Measurement, parts: Sequence[tuple[_TimedCurve, str]]
) -> tuple[Estimate | None, int | None]:
    """The cycles of all `parts`, each a curve and a task: as measured, and by the papers. Either may be unknown."""
    if any(task not in curve.tasks for curve, task in parts):
        return None, None
    here = _timing(measurement, parts).cycles
    figures = [curve.paper.get(task, 0) for curve, task in parts]
    return here, sum(figures) if all(figures) else None


def _multiplications(measurement: Measurement, curves: Sequence[_TimedCurve]) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            curve.name,
            _paths((curve, task) for task in _MULTIPLICATIONS),
            *(cell for task in _MULTIPLICATIONS for cell in _cost(measurement, [(curve, task)])),
        ]
        for curve in curves
    ]
    columns = ("curve", "path", *(name for task in _MULTIPLICATIONS for name in (task, f"paper: {task}")))
    return ResultTable("Cycles per scalar multiplication", columns, rows, _bars(_MULTIPLICATIONS))


def _bars(tasks: Sequence[str]) -> Plot:
    return Plot("bars", tasks, papers={f"paper: {task}": (task,) for task in tasks})


def _endomorphisms(measurement: Measurement, curves: Sequence[_TimedCurve]) -> ResultTable:
    rows: list[list[Cell]] = []
    for curve in curves:
        for task in _SPLIT if curve.plain else ():
            assert curve.plain
            parts = [(curve, task), (curve.plain, task)]
            split, plain = (_timing(measurement, [part]) for part in parts)
            figures = curve.paper.get(task, 0), curve.plain.paper.get(task, 0)
            paper = PaperRatio(*figures) if all(figures) else None
            quotient = Ratio(ratio(split, plain))
            rows.append([f"{curve.name}, {task}", _paths(parts), split.cycles, plain.cycles, quotient, paper])
    sides = ("with", "without")
    return ResultTable(
        "Cycles with and without the endomorphism",
        ("work", "path", *sides, "ratio", "paper: ratio"),
        rows,
        Plot("bars", sides, papers={"paper: ratio": sides}),
    )


def _operation_counts(curves: Sequence[_TimedCurve]) -> ResultTable:
    rows: list[list[Cell]] = []
    for curve in curves:
        for task in filter(curve.tasks.__contains__, _MULTIPLICATIONS):
            label = f"{curve.name}, {task}{', unsplit' if curve.request.options.no_endomorphism else ''}"
            paper = published.OPERATION_COUNTS.get((curve.name, task, curve.plain is not None))
            counts = map(round, curve.operations[task].values())
            rows.append([label, *counts, *(paper if paper and curve.is_builtin else (None, None))])
    columns = ("work", *counting.KINDS, "paper: muls", "paper: adds/subs")
    return ResultTable("Operations in F_p per scalar multiplication, on the scalar paths", columns, rows)


def _table_sizes(curves: Sequence[_TimedCurve]) -> ResultTable:
    rows: list[list[Cell]] = []
    for curve in curves:
        design = curve.request.design
        assert design
        comb = f"{design.comb.teeth}x{design.comb.tables}" if design.comb else None
        rows.append([curve.name, design.window.width if design.window else None, comb])
    return ResultTable("Sizes of the tables", ("curve", "window", "comb"), rows)


def _handshakes(measurement: Measurement, curves: Sequence[_TimedCurve]) -> ResultTable:
    by_name = {curve.name: curve for curve in curves}
    rows: list[list[Cell]] = []
    for curve in curves:
        # NUMS' hybrid signs on an Edwards curve, and multiplies the other side's key by the ladder.
        signer = by_name.get(f"ed-{curve.name[2:]}", curve) if curve.name.startswith("m-") else curve
        parts = [(curve, _HANDSHAKE[0]), *((signer, task) for task in _HANDSHAKE[1:])]
        rows.append(
            [
                curve.name if signer is curve else f"{signer.name} + {curve.name}",
                _paths(parts),
                *_cost(measurement, parts[: len(_KEY_EXCHANGE)]),
                *_cost(measurement, parts),
                _cost(measurement, [*parts, (curve, "decompress")])[0],
            ]
        )
    columns = (
        "curve",
        "path",
        "ECDHE",
        "paper: ECDHE",
        "handshake",
        "paper: handshake",
        "handshake, compressed",
    )
    return ResultTable("Cycles per ECDHE-ECDSA handshake", columns, rows, _bars(("ECDHE", "handshake")))


def run(
    harness: Harness, sources: Sequence[str], seconds: float, path: str | None = None, **methods: Any
) -> Findings:
    """`methods` are the options that replace a library's defaults: `window`, `comb` and `tuning`."""
    # All are read first, so that a mistake is refused before minutes go into the others.
    harness.report("Reading the curves")
    requests = [_read(source, path, **methods) for source in dict.fromkeys(sources or published.CURVES)]
    if methods.get("window") is not None and all(request.options.window is None for request in requests):
        raise InputError("a Montgomery curve's ladder has no window, so leave out --window")
    curves = [_build(harness, request, path) for request in harness.preparing(requests)]
    timed = [version for curve in curves for version in (curve, curve.plain) if version]
    candidates = dict.fromkeys(loop for curve in timed for task in curve.tasks.values() for loop in task)
    measurement = harness.measure(list(candidates), min(600, seconds * max(1, len(timed) / 3)))
    notes = [
        "Results are affine. Variable base is ecdh or dh, with validation; variable time is the wNAF method.",
        "The methods are those of ecgen's libraries, which need not be the papers'. A ladder has no window.",
        "Operations are counted as the library runs them, and are means over 64 scalars in variable time. Muls "
        "include the squares. Small multiples include halvings. Unsplit is without the endomorphism. "
        "Up to two limbs, ecgen's product in F_{p^2} has four muls, where Karatsuba's in the papers has three.",
        "ECDHE is a fixed-base and a variable-base multiplication. A handshake adds a signature (fixed base) and "
        "its verification (double scalar); compressed adds point_decompress, with its test of the subgroup.",
        "Papers: Longa and Gebotys, Table 7, and Galbraith, Lin and Scott, Tables 1, 3 and 4 (Core 2); Nath and "
        "Sarkar, Table 3 (Skylake); Bos, Costello, Longa and Naehrig, Tables 3 and 4 (Sandy Bridge).",
    ]
    notes += [f"Warning: {warning}." for request in requests for warning in request.warnings]
    tables = [_multiplications(measurement, curves), _handshakes(measurement, curves)]
    if len(timed) > len(curves):
        tables.append(_endomorphisms(measurement, curves))
    tables += [_operation_counts(timed), _table_sizes(curves)]
    return Findings(
        "Scalar multiplication", measurement, [table.without_empty_columns() for table in tables], notes
    )
