"""Draws a table with Matplotlib: measured figures with their intervals, a ? on unreliable ones, and the papers'."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ecgen.measure.experiments.results import Cell, PaperRatio, Plot, ResultTable
from ecgen.measure.statistics import Estimate

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")  # safe for colour blindness
_MARKERS = "osD^vP"
_PAPER_MARKERS = "Do"
_WIDTH = 9.0  # inches
_SPREAD = 0.6  # the width over which a scatter's series are set apart, around each whole number
_UNRELIABLE = "?"

_Point = tuple[Any, Estimate]  # a place on the other axis, and the figure there


def draw(table: ResultTable, plot: Plot) -> Figure:
    bars = len(table.rows) * (len(plot.columns) + 0.6)
    figure = Figure(
        figsize=(_WIDTH, 1.3 + 0.2 * max(bars, 12) if plot.kind == "bars" else 4), layout="constrained"
    )
    axes = figure.subplots()
    {"bars": _bars, "lines": _lines, "scatter": _scatter}[plot.kind](axes, table, plot)
    axes.set_title(table.title, loc="left", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="x" if plot.kind == "bars" else "y", color="#dddddd")
    axes.set_axisbelow(True)
    handles, labels = axes.get_legend_handles_labels()
    entries = dict(zip(labels, handles, strict=True))
    if any(
        isinstance(cell, Estimate) and not cell.reliable
        for name in plot.columns
        for cell in table.column(name)
    ):
        entries[f"{_UNRELIABLE} unreliable"] = Line2D([], [], linestyle="")
    if entries.keys() != {plot.columns[0]}:
        figure.legend(entries.values(), entries.keys(), loc="outside right upper", frameon=False)
    return figure


def svg(table: ResultTable, plot: Plot) -> str:
    """The plot as an SVG element for an HTML page."""
    text = io.StringIO()
    # Several plots share a page, so their ids must differ.
    with matplotlib.rc_context(
        {"svg.hashsalt": table.title, "svg.fonttype": "none", "text.parse_math": False}
    ):
        draw(table, plot).savefig(
            text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return text.getvalue()[text.getvalue().index("<svg") :]


def _measured(places: Sequence[Any], cells: Sequence[Cell]) -> list[_Point]:
    return [(place, cell) for place, cell in zip(places, cells, strict=True) if isinstance(cell, Estimate)]


def _series(points: Sequence[_Point]) -> tuple[list[Any], list[float], list[list[float]]]:
    """The places, the values and the lengths of the error bars."""
    errors = [[cell.value - cell.low for _, cell in points], [cell.high - cell.value for _, cell in points]]
    return [place for place, _ in points], [cell.value for _, cell in points], errors


def _bars(axes: Axes, table: ResultTable, plot: Plot) -> None:
    # A row's bars fill 0.8 of its height, centred on its number.
    thickness = 0.8 / len(plot.columns)
    places = {
        column: [row + (number + 0.5) * thickness - 0.4 for row in range(len(table.rows))]
        for number, column in enumerate(plot.columns)
    }
    for column, colour in zip(plot.columns, _COLOURS, strict=False):
        if points := _measured(places[column], table.column(column)):
            heights, values, errors = _series(points)
            axes.barh(heights, values, thickness, xerr=errors, color=colour, label=column)
        for place, cell in points:
            text = f"{cell.value:,.{0 if cell.value >= 100 else 1}f}{'' if cell.reliable else _UNRELIABLE}"
            # The figures stand in a column on the right, where no marker can cover them.
            axes.annotate(text, (1.01, place), xycoords=("axes fraction", "data"), va="center", fontsize=8)
    sources: dict[str, list[tuple[float, float]]] = {}
    for source, column, row, value in _published(table, plot):
        sources.setdefault(source, []).append((value, places[column][row]))
    for (source, marks), marker in zip(sources.items(), _PAPER_MARKERS, strict=False):
        values, heights = map(list, zip(*marks, strict=True))
        axes.plot(values, heights, marker, color="black", fillstyle="none", markersize=5, label=source)
    axes.set_yticks(range(len(table.rows)), [str(row[0]) for row in table.rows])
    axes.margins(x=0.03, y=0.02)
    axes.invert_yaxis()
    axes.xaxis.set_major_locator(MaxNLocator(6))
    axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.set_xlabel("cycles")


def _published(table: ResultTable, plot: Plot) -> Iterator[tuple[str, str, int, float]]:
    """Each of the papers' figures: its name in the legend, the column and the row of its bar, and its value."""
    # Columns that belong to the same bars are of different processors, and need the legend to tell them apart.
    are_processors = len({*map(tuple, plot.papers.values())}) < len(plot.papers)
    for source, bars in (*plot.papers.items(), *((column, (column,)) for column in plot.columns)):
        for row, cell in enumerate(table.column(source)):
            values = (cell.top, cell.bottom) if isinstance(cell, PaperRatio) else (cell,)
            for column, value in zip(bars, values, strict=False):
                if isinstance(value, int | float):
                    yield source if are_processors else "paper", column, row, value


def _mark_unreliable(axes: Axes, points: Sequence[_Point]) -> None:
    for place, cell in points:
        if not cell.reliable:
            axes.annotate(_UNRELIABLE, (place, cell.value), (5, 3), textcoords="offset points")


def _lines(axes: Axes, table: ResultTable, plot: Plot) -> None:
    for column, colour, marker in zip(plot.columns, _COLOURS, _MARKERS, strict=False):
        if points := _measured(table.column(plot.x), table.column(column)):
            axes.errorbar(*_series(points), color=colour, marker=marker, fillstyle="none", label=column)
            _mark_unreliable(axes, points)
    axes.set(xlabel=plot.x, ylabel="cycles")
    axes.set_ylim(bottom=0)


def _scatter(axes: Axes, table: ResultTable, plot: Plot) -> None:
    """Rows whose names differ only in a last number are one series."""
    series: dict[str, list[_Point]] = {}
    for row, point in zip(
        table.rows, _measured(table.column(plot.x), table.column(plot.columns[0])), strict=True
    ):
        series.setdefault(str(row[0]).rstrip("0123456789 "), []).append(point)
    for number, (name, points) in enumerate(series.items()):
        # Counts are whole, so a small shift keeps equal figures from hiding one another.
        shift = _SPREAD * ((number + 0.5) / len(series) - 0.5)
        shifted, is_crowd = [(place + shift, cell) for place, cell in points], len(points) > 1
        axes.errorbar(
            *_series(shifted),
            fmt="." if is_crowd else _MARKERS[number % len(_MARKERS)],
            color="#777777" if is_crowd else _COLOURS[number % len(_COLOURS)],
            markersize=8,
            fillstyle="full" if is_crowd else "none",
            label=name,
        )
        _mark_unreliable(axes, shifted)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel=plot.x, ylabel="cycles")
