"""What a kernel on short limbs must compute, and what a table scan must."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Specification, Values
from ecgen.prove.core.words import WORD


@dataclass(frozen=True)
class InLanes(Specification):
    """The result comes first. The arguments without words come last, and are tried at every value."""

    is_scan: bool = False  # the output is the entry that the last argument names
    is_halved: bool = (
        False  # each element of the result is written as two, of which only the sum is specified
    )
    clears: bool = False  # every vector register
    # What the kernel is compared with, if not `values`: it has whole elements, and no Karatsuba products in F_{p^2}.
    computed: Values | None = None

    def cases(self) -> Iterator[tuple[tuple[int, ...], list[SpecifiedArgument | int]]]:
        """Each setting of the arguments without words, and all that the kernel is then passed."""
        for case in itertools.product(*(range(x.bound + 1) for x in self.arguments if not x.words)):
            yield case, [*(x for x in self.arguments if x.words), *case]

    def in_halves(self) -> Self:
        """The first halves of all the result's elements come first, and then the second halves."""
        result, *rest = self.arguments

        def halved(residues: Residues, stored: list[Residue]) -> list[Residue]:
            assert self.values
            parts = self.values(residues, stored)
            shares = [residues.variable(object()) for _ in parts]  # equal to nothing else
            return [residues.linear([(1, x), (-1, y)]) for x, y in zip(parts, shares, strict=True)] + shares

        arguments, whole = [replace(result, parts=2 * result.parts), *rest], self.computed or self.values
        return replace(self, arguments=arguments, values=halved, computed=whole, is_halved=True)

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
    index = SpecifiedArgument("index", "input", 0, entries - 1)
    return InLanes([result, table, index], is_scan=True, register_lanes=4)
