"""`ecgen experiment`: the papers' experiments, on this CPU."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ecgen.cli.figures import TimedPath, print_conditions, print_figures, print_paragraph
from ecgen.cli.options import Comb, Defines, Fuse, Json, Limbs, Prime, Tuning, Window
from ecgen.cli.output import print_json, warn
from ecgen.progress import Report, silent

if TYPE_CHECKING:
    from ecgen.measure.experiments.results import Findings

Kind = Literal["raw", "reduction", "branches", "product", "merging", "schedule", "curves", "paths"]


def experiment(
    kind: Annotated[Kind, typer.Argument(metavar="KIND", help="One of those above.")],
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CURVE]...", help="One for `paths`. Any for `curves`; by default the papers'."
        ),
    ] = None,
    prime: Prime = None,
    limbs: Limbs = None,
    ext: Annotated[int, typer.Option("--ext", metavar="2", help="Work in F_{p^2}.", show_default=False)] = 1,
    curve: Annotated[
        list[str] | None, typer.Option("--curve", metavar="C", help="The same as a CURVE. Repeats.")
    ] = None,
    formula: Annotated[
        list[str] | None,
        typer.Option(
            "--formula",
            metavar="FILE",
            help="The script for `paths` or `schedule`, which takes other orders of it too.",
        ),
    ] = None,
    define: Defines = None,
    orders: Annotated[
        int | None, typer.Option("--orders", metavar="N", help="How many random orders. Default: 20.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option("--seed", metavar="N", help="The first random order's seed. Default: 1.")
    ] = None,
    fuse: Fuse = "auto",
    path: TimedPath = None,
    window: Window = None,
    comb: Comb = None,
    tuning: Tuning = None,
    seconds: Annotated[
        float, typer.Option("--seconds", metavar="S", help="How long to sample; noise can triple it.")
    ] = 3.0,
    csv: Annotated[
        Path | None, typer.Option("--csv", metavar="FILE", help="Also write the figures as CSV.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option("--report", metavar="FILE.html", help="Also write a page with plots.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Repeat the papers' experiments on this CPU, beside the papers' figures.

    \b
    raw        independent against dependent operations, and cycles by distance
    reduction  incomplete against complete reduction
    branches   branch-free against branching code
    product    Comba against mulx rows against portable C
    merging    merged operations against their parts; a doubling in four stages
    schedule   orders of a script: ecgen experiment schedule --prime p256 --formula jac_double
    curves     scalar multiplications, their operation counts and TLS handshakes:
               ecgen experiment curves m506 p256
    paths      a script or a curve's step on each path: ecgen experiment paths m506
    """
    from ecgen.formula.choices import Choices
    from ecgen.measure.experiments.report import html_report, require_matplotlib
    from ecgen.measure.experiments.run import Experiment, run_experiment
    from ecgen.writing import check_writable, write_file

    curves = tuple(name for given in (*(names or ()), *(curve or ())) for name in _listed(given))
    scripts, defines = tuple(formula or ()), tuple(define or ())
    asked = Experiment(
        kind,
        prime,
        limbs,
        seconds,
        curves,
        scripts,
        defines,
        orders,
        seed,
        Choices(fuse=fuse),
        ext,
        path,
        window,
        comb,
        tuning,
    )
    if report:
        require_matplotlib()
    for file in filter(None, (csv, report)):
        check_writable(file)
    with _progress_bar() as (describe, advance):
        findings = run_experiment(asked, describe, advance)
    if not as_json:
        _print_findings(findings)
    if csv:
        write_file(csv, findings.to_csv())
    if report:
        write_file(report, html_report(findings, shlex.join(["ecgen", *sys.argv[1:]])))
    if as_json:
        print_json({"ok": True, "experiment": kind} | findings.to_json())
    warn(*findings.measurement.warnings)


def _listed(curves: str) -> list[str]:
    return [curves] if curves.endswith(".toml") else [name.strip() for name in curves.split(",")]


@contextmanager
def _progress_bar() -> Iterator[tuple[Report, Callable[[float], None]]]:
    """Yields functions that show what is being done and how far it is, on a terminal only."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    if not sys.stderr.isatty():
        yield silent, silent
        return
    # Drawing seldom keeps this process from disturbing the one that measures.
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=1)
        yield (
            lambda message: bar.update(task, description=message),
            lambda share: bar.update(task, completed=min(share, 0.99)),
        )


def _print_findings(findings: "Findings") -> None:
    print_paragraph(f"{findings.title}.")
    print_conditions(findings.measurement.conditions())
    for table in findings.tables:
        print(f"{table.title}:")
        print_figures(table.texts(), table.columns)
        print()
    for note in findings.notes:
        print_paragraph(note)
    if findings.script:
        print(f"\n{findings.script}", end="")
