"""What commands print: results on standard output, progress and warnings on standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ecgen.progress import Report, silent


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, indent=2))


def print_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    """Plain aligned columns, never wrapped or cut, so that long numbers can be copied."""
    table = [[str(cell) for cell in row] for row in ([header, *rows] if header else rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def warn(*messages: str) -> None:
    for message in messages:
        print(f"ecgen: warning: {message}", file=sys.stderr)


@contextmanager
def progress() -> Iterator[Report]:
    """Yields a function that shows what is being done, on a terminal only."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        yield lambda message: status.update(Text(message))


def print_lacks(version: str, lacks: Sequence[str]) -> None:
    """Says what a library of an earlier release does not have."""
    if lacks:
        print(f"This library of ecgen {version} lacks {'; '.join(lacks)}. Generate it again to get them.")
