"""What a kernel on short limbs must compute, and what a table scan must."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Specification, Values, of_word_operation


@dataclass(frozen=True)
class InLanes(Specification):
    """A vector kernel's result is its first argument. Bits and indices come last, and each of their values is tried."""

    is_scan: bool = False  # the output is the entry that the last argument names
    is_halved: bool = False  # each element of the result is written as two, and only their sum is specified
    clears: bool = False  # whether it must leave zeros in every vector register
    # What the kernel is compared with, if not `values`: it has whole elements, and no Karatsuba products in F_{p^2}.
    computed: Values | None = None

    def cases(self) -> Iterator[tuple[tuple[int, ...], list[SpecifiedArgument | int]]]:
        """Each setting of the bits and indices, with all that the kernel is then passed."""
        for case in itertools.product(*(range(x.bound + 1) for x in self.arguments if not x.words)):
            yield case, [*(x for x in self.arguments if x.words), *case]

    def in_halves(self) -> Self:
        """The same, but each element of the result is two *halves* that add up to it. All first halves come first."""
        result, *rest = self.arguments

        def halved(residues: Residues, stored: list[Residue]) -> list[Residue]:
            parts = self.apply(residues, stored)
            shares = [residues.variable(object()) for _ in parts]  # equal to nothing else
            return [residues.linear([(1, x), (-1, y)]) for x, y in zip(parts, shares, strict=True)] + shares

        arguments, whole = [replace(result, parts=2 * result.parts), *rest], self.computed or self.values
        return replace(self, arguments=arguments, values=halved, computed=whole, is_halved=True)

    @property
    def kind(self) -> str:
        return "selection" if self.is_scan else "arithmetic"


def scan_in_lanes(manifest: StatedLibrary, path: str, operation: str) -> Specification | None:
    """Unlike a scalar scan, it is proved only for an index within the table."""
    scan = of_word_operation(operation) if operation.startswith("scan_") else None
    if not scan or path not in manifest.json.get("lanes", {}):
        return None
    result, table, index = scan.arguments
    return InLanes([result, table, replace(index, bound=table.parts - 1)], is_scan=True, register_lanes=4)
