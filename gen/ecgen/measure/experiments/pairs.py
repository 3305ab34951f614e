"""The table that sets two ways to do each operation side by side."""

from collections.abc import Mapping, Sequence

from ecgen.measure.experiments.published import THEIR_PROCESSORS
from ecgen.measure.experiments.results import Cell, PaperRatio, Plot, Ratio, ResultTable
from ecgen.measure.harness import Measurement
from ecgen.measure.sequences import CallLoop


def paired_table(
    title: str,
    sides: Sequence[str],
    times: Measurement,
    pairs: Mapping[str, Sequence[CallLoop]],
    paper: Mapping[str, Sequence[tuple[int, int]]],
) -> ResultTable:
    """By operation, `pairs` has the loop of each side, and `paper` any figures for each of `THEIR_PROCESSORS`."""
    processors = THEIR_PROCESSORS if paper else ()
    rows: list[list[Cell]] = []
    for name, pair in pairs.items():
        theirs = (
            [PaperRatio(*figures) for figures in paper[name]] if name in paper else [None] * len(processors)
        )
        rows.append([name, *(times[loop].cycles for loop in pair), Ratio(times.ratio(*pair)), *theirs])
    plot = Plot("bars", sides, papers=dict.fromkeys(processors, sides))
    return ResultTable(title, ("operation", *sides, " / ".join(sides), *processors), rows, plot)
