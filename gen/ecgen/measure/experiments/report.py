"""An experiment as one self-contained HTML page."""

import importlib

from ecgen.errors import MissingToolError
from ecgen.measure.experiments.results import FORMAT_VERSION, Findings
from ecgen.measure.wording import CLOCKS, LEGEND
from ecgen.templating import render_template
from ecgen.version import VERSION


def require_matplotlib() -> None:
    """Loads Matplotlib, so that a missing or broken one is refused before anything is measured."""
    try:
        importlib.import_module("matplotlib.figure")
    except ImportError as error:
        cause = "" if error.name == "matplotlib" else f", and the installed one does not load ({error})"
        raise MissingToolError(
            f"--report needs Matplotlib for its plots{cause}: pip install --upgrade matplotlib"
        ) from None


def html_report(findings: Findings, command: str) -> str:
    from ecgen.measure.experiments.plots import svg

    return render_template(
        "measure/report.html",
        findings=findings,
        sections=[(table, svg(table, table.plot) if table.plot else "") for table in findings.tables],
        conditions=findings.measurement.conditions(),
        clock=CLOCKS[findings.measurement.clock],
        legend=LEGEND,
        command=command,
        version=VERSION,
        format_version=FORMAT_VERSION,
    )
