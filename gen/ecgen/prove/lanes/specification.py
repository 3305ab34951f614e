"""What a kernel on short limbs must compute, and what a table scan must."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.specification import Specification
from ecgen.prove.core.words import WORD


@dataclass(frozen=True)
class InLanes(Specification):
    """An argument without words is tried at every value up to its bound."""

    lanes: int = 4
    is_scan: bool = False  # the output is the entry that the last argument names
    pairs: Sequence[tuple[int, ...]] = ()  # of outputs, of which only the sum is specified
    clears: bool = False  # every vector register

    @property
    def kind(self) -> str:
        return "selection" if self.is_scan else "arithmetic"


def scan_in_lanes(manifest: StatedLibrary, path: str, operation: str) -> Specification | None:
    scan = re.fullmatch(r"scan_(\d{1,4})x(\d{1,4})", operation)
    if not scan or path not in manifest.json.get("lanes", {}):
        return None
    entries, words = int(scan[1]), int(scan[2])
    result = SpecifiedArgument("r", "output", words, WORD**words - 1)
    table = replace(result, name="table", role="input", parts=entries, is_table=True)
    return InLanes([result, table, SpecifiedArgument("index", "input", 0, entries - 1)], is_scan=True)
