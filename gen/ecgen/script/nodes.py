"""Every value that a script computes, those of its checks included, as a list of nodes in the order written."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ecgen.formula.graph import Constant, FunctionKind
from ecgen.graphs import reachable
from ecgen.script.source import Location

NodeKind = Literal[
    "symbol",
    "const",
    "bit",
    "add",
    "sub",
    "neg",
    "mul",
    "div",
    "conj",
    "select",
    "field_pow",
    "round_start",
    "loop_end",
    FunctionKind,
]
# What has a value only in one given field: these functions of one element, and a large power.
FIELD_FUNCTIONS: tuple[FunctionKind, ...] = ("inv", "sqrt", "is_square", "is_odd")
FIELD_OPERATIONS = (*FIELD_FUNCTIONS, "field_pow")


@dataclass(frozen=True, eq=False)
class Repetition:
    """A loop whose number of rounds is given at run time. One round stands for all.

    The loop's *state* is the values that it changes. The tuples have one entry for each of them, and the
    numbers are positions of nodes.
    """

    line: int
    count: int
    initial: tuple[int, ...]  # before the loop
    starts: tuple[int, ...]  # when a round starts
    ends: tuple[int, ...]  # when it ends
    needs: tuple[int, ...]  # for each entry, a bit mask of the entries that it depends on, and itself
    given: frozenset[int]  # what a round reads that is the same in every round

    def needed(self, wanted: Iterable[int]) -> list[int]:
        """The entries of the state without which the wanted ones cannot be computed."""
        mask = 0
        for entry in wanted:
            mask |= self.needs[entry]
        return [entry for entry in range(len(self.needs)) if mask >> entry & 1]


@dataclass(frozen=True, slots=True)
class Node:
    """One value that a script computes. `args` are positions of earlier nodes.

    A `symbol` is an input or another free name. An input that the script defines for its checks has that
    definition as its one argument. A `bit` reads a symbol that is an integer, at the position `exponent`.
    A `field_pow` is a power whose exponent is large or made from p, so that it means something in one field only.

    A `round_start` is an entry of a repetition's state when a round starts. A `loop_end` is the entry numbered
    `exponent` after the last round, and its `args` are all that it needs from outside the loop.
    """

    kind: NodeKind
    location: Location
    args: tuple[int, ...] = ()
    name: str = ""
    value: Constant | None = None
    exponent: int = 0
    # Of a `const`: whether it is an exact number that was computed from p, or is only known modulo p, being an
    # element of the field or a number that was too long to keep.
    origin: Literal["", "modulus", "element", "too long"] = ""
    repetition: Repetition | None = None


def cone(
    nodes: Sequence[Node], roots: Iterable[int], *, definitions: bool, ends: Container[int] = ()
) -> list[int]:
    """The positions that `roots` depend on, in ascending order. The search does not go beyond `ends`.

    With `definitions`, an input that the script defines for its checks depends on that definition.
    """

    def arguments(position: int) -> Sequence[int]:
        is_end = position in ends or (nodes[position].kind == "symbol" and not definitions)
        return () if is_end else nodes[position].args

    return sorted(reachable(roots, arguments))


def wanted_entries(nodes: Sequence[Node], positions: Iterable[int]) -> dict[Repetition, dict[int, int]]:
    """For each repetition that ends among these nodes: the positions of its `loop_end`s, by entry of the state."""
    found: dict[Repetition, dict[int, int]] = {}
    for position in positions:
        if repetition := nodes[position].repetition:
            found.setdefault(repetition, {})[nodes[position].exponent] = position
    return found


def compiled_nodes(nodes: Sequence[Node], roots: Iterable[int], ends: Container[int] = ()) -> list[int]:
    """As `cone`, but also what the rounds of repetitions compute."""
    reached = set(cone(nodes, roots, definitions=False, ends=ends))
    for repetition, wanted in wanted_entries(nodes, [n for n in reached if n not in ends]).items():
        round_ends = (repetition.ends[entry] for entry in repetition.needed(wanted))
        reached.update(compiled_nodes(nodes, round_ends, repetition.given))
    return sorted(reached)
