"""What an experiment finds: tables of figures, each with a note of how to plot it."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ecgen.measure import machine
from ecgen.measure.harness import Measurement
from ecgen.measure.statistics import Estimate, ratio_json, shows_difference
from ecgen.measure.wording import NO_DIFFERENCE, figure, ratio_figure

FORMAT_VERSION = 2
# The two counts of operations that read the result of the one just before, as `ecgen check` gives them.
WRITTEN_DEPENDENCIES, COMPILED_DEPENDENCIES = "dependencies as written", "dependencies as compiled"


@dataclass(frozen=True)
class Ratio:
    """One measured time over another."""

    estimate: Estimate

    @property
    def verdict(self) -> str:
        if not self.estimate.reliable:
            return "unreliable"
        if not shows_difference(self.estimate):
            return NO_DIFFERENCE
        return "faster" if self.estimate.value < 1 else "slower"


@dataclass(frozen=True)
class PaperRatio:
    """Two of a paper's cycle counts, of which the first is set over the second."""

    top: int
    bottom: int

    def __str__(self) -> str:
        return f"{self.top}/{self.bottom} = {self.top / self.bottom:.2f}"


# A plain number is a count, or a paper's figure.
Cell = str | int | float | Estimate | Ratio | PaperRatio | None


@dataclass(frozen=True)
class Plot:
    """How to draw a table. `bars` groups the columns by row; `lines` and `scatter` draw them against the column `x`.

    `papers` says, for each column of a paper's figures, beside which bars they belong. A `PaperRatio` has two.
    """

    kind: Literal["bars", "lines", "scatter"]
    columns: Sequence[str]
    x: str = ""
    papers: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class ResultTable:
    """One table of an experiment. Its first column names the row."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    plot: Plot | None = None

    def column(self, name: str) -> list[Cell]:
        return [row[self.columns.index(name)] for row in self.rows]

    def without_empty_columns(self) -> "ResultTable":
        kept = [name for name in self.columns if any(cell is not None for cell in self.column(name))]
        rows = list(zip(*map(self.column, kept), strict=True))
        plot = self.plot and replace(
            self.plot,
            columns=[name for name in self.plot.columns if name in kept],
            papers={name: bars for name, bars in self.plot.papers.items() if name in kept},
        )
        return ResultTable(self.title, kept, rows, plot)

    def on_path(self, path: str) -> "ResultTable":
        """Names the path in each row that was measured here."""
        rows = [
            [*row, path if any(isinstance(cell, Estimate) for cell in row) else None] for row in self.rows
        ]
        return replace(self, columns=(*self.columns, "path"), rows=rows)

    def json_rows(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, map(_cell_json, row), strict=True)) for row in self.rows]

    def texts(self) -> list[list[str]]:
        return [[cell_text(cell) for cell in row] for row in self.rows]


@dataclass(frozen=True)
class Findings:
    title: str
    measurement: Measurement
    tables: Sequence[ResultTable]
    notes: Sequence[str] = ()
    script: str = ""  # the text of a script in the fastest order, from the `schedule` experiment
    extras: dict[str, Any] = field(default_factory=dict)  # figures that the notes give in words

    def on_default_path(self) -> "Findings":
        return replace(self, tables=[table.on_path(machine.default_path()) for table in self.tables])

    def to_json(self) -> dict[str, Any]:
        tables = [{"title": table.title, "rows": table.json_rows()} for table in self.tables]
        return {
            "format_version": FORMAT_VERSION,
            "title": self.title,
            "conditions": self.measurement.conditions(),
            "warnings": self.measurement.warnings,
            "tables": tables,
            "notes": list(self.notes),
            **({"script": self.script} if self.script else {}),
            **self.extras,
        }

    def to_csv(self) -> str:
        """The tables as CSV, with one line for each cell, so that tables of different shapes fit one file."""
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(("format_version", "table", "row", "column", "value", "low", "high", "verdict"))
        for table in self.tables:
            for name, *cells in table.rows:
                for column, cell in zip(table.columns[1:], cells, strict=True):
                    if cell is not None:
                        row = (FORMAT_VERSION, table.title, name, column, *_cell_csv(cell))
                        writer.writerow(map(_as_text, row))
        return text.getvalue()


def cell_text(cell: Cell) -> str:
    if isinstance(cell, Ratio):
        return ratio_figure(ratio_json(cell.estimate))
    if isinstance(cell, Estimate):
        return figure(cell.to_json(), 1)
    return "-" if cell is None else f"{cell:g}" if isinstance(cell, float) else str(cell)


def _cell_json(cell: Cell) -> Any:
    if isinstance(cell, Ratio):
        return cell.estimate.to_json() | {"verdict": cell.verdict}
    if isinstance(cell, PaperRatio):
        return str(cell)
    return cell.to_json() if isinstance(cell, Estimate) else cell


def _as_text(value: Any) -> Any:
    """A spreadsheet runs text that starts as a formula does, unless an apostrophe stands before it."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) and value != "-"
    return f"'{value}" if is_formula else value


def _cell_csv(cell: Cell) -> list[Any]:
    described = _cell_json(cell)
    if not isinstance(described, dict):
        return [described, "", "", ""]
    verdict = described.get("verdict", "" if described["reliable"] else "unreliable")
    return [described["median"], *described["interval"], verdict]
