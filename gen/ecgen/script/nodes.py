"""Every value that a script computes, reference formulas included, as a list in the order written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ecgen.formula.graph import Constant
from ecgen.script.source import Location

NodeKind = Literal["symbol", "const", "add", "sub", "neg", "mul", "div", "pow", "conj", "select"]


@dataclass(frozen=True, slots=True)
class Node:
    """`args` are positions of earlier nodes.

    A `symbol` is an input or another free name. An input that the script defines for its checks has that
    definition as its one argument.
    """

    kind: NodeKind
    location: Location
    args: tuple[int, ...] = ()
    name: str = ""
    value: Constant | None = None
    exponent: int = 0


def cone(nodes: Sequence[Node], roots: Iterable[int], *, definitions: bool) -> list[int]:
    """The positions that `roots` depend on, ascending; with `definitions`, also through those of inputs."""
    reached = set(roots)
    pending = list(reached)
    while pending:
        node = nodes[pending.pop()]
        if definitions or node.kind != "symbol":
            fresh = set(node.args) - reached
            reached |= fresh
            pending += fresh
    return sorted(reached)
