"""A formula over F_p as a DAG of products and linear combinations, with common subexpressions shared."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

from ecgen.graphs import reachable

MAX_COEFFICIENT = 1 << 32
MAX_HALVINGS = 3


@dataclass
class DagNode:
    """A `linear` node is the sum of its terms and its constant. A `canonical` one is its argument in [0, p).

    The `args` of a `select` are the parts of its condition, the value if all those are 0, and the value if not.
    """

    kind: Literal["input", "product", "linear", "select", "canonical"]
    args: tuple[int, ...] = ()
    # Of a linear node: the coefficient of each node that it reads, a small integer over a power of two.
    terms: dict[int, Fraction] = field(default_factory=dict)
    constant: int = 0
    name: str = ""
    size: Literal["usual", "loose", "flag"] = "usual"  # an input's bound; see graph.Port

    @property
    def reads(self) -> tuple[int, ...]:
        return self.args or tuple(self.terms)

    @property
    def is_constant(self) -> bool:
        return self.kind == "linear" and not self.terms


class Dag:
    """Builds nodes, each of which reads only earlier ones and is known by its position. Equal ones are made once."""

    def __init__(self, prime: int) -> None:
        self.prime = prime
        self.nodes: list[DagNode] = []
        self.outputs: list[int] = []
        self.loose_outputs: set[int] = set()  # the places in `outputs` that may be left less reduced
        self._known: dict[object, int] = {}

    def _intern(self, node: DagNode) -> int:
        key = (node.kind, node.args, frozenset(node.terms.items()), node.constant, node.name)
        if key not in self._known:
            self._known[key] = len(self.nodes)
            self.nodes.append(node)
        return self._known[key]

    def input(self, name: str, size: Literal["usual", "loose", "flag"] = "usual") -> int:
        self.nodes.append(DagNode("input", name=name, size=size))
        return len(self.nodes) - 1

    def constant(self, value: int) -> int:
        return self._intern(DagNode("linear", constant=value % self.prime))

    def product(self, a: int, b: int) -> int:
        for fixed, other in ((a, b), (b, a)):
            if self.nodes[fixed].is_constant:
                return self.linear([(self.nodes[fixed].constant, other)])
        return self._intern(DagNode("product", (min(a, b), max(a, b))))

    def select(self, condition: Iterable[int], a: int, b: int) -> int:
        parts = tuple(
            part if self.nodes[part].size == "flag" else self._intern(DagNode("canonical", (part,)))
            for part in condition
        )
        return a if a == b else self._intern(DagNode("select", (*parts, a, b)))

    def linear(self, terms: Iterable[tuple[int, int]]) -> int:
        """The sum of coefficient * node. A coefficient that is not small becomes a product by a constant."""
        residues: Counter[int] = Counter()
        constant = 0
        for coefficient, index in terms:
            if self.nodes[index].is_constant:
                constant += coefficient * self.nodes[index].constant
            else:
                residues[index] += coefficient
        small: dict[int, Fraction] = {}
        for index, residue in residues.items():
            fraction = self._small_fraction(residue)
            if fraction is None:
                index, fraction = (
                    self._intern(DagNode("product", (index, self.constant(residue)))),
                    Fraction(1),
                )
            small[index] = small.get(index, Fraction(0)) + fraction
        small = {index: fraction for index, fraction in small.items() if fraction}
        constant %= self.prime
        if list(small.values()) == [1] and constant == 0:
            return next(iter(small))
        return self._intern(DagNode("linear", terms=small, constant=constant))

    def _small_fraction(self, residue: int) -> Fraction | None:
        """The residue as a small integer over 1, 2, 4 or 8, if it is one. Each halving counts as two more bits."""
        half = self.prime // 2
        numerators = [((residue << shift) + half) % self.prime - half for shift in range(MAX_HALVINGS + 1)]
        shift = min(range(MAX_HALVINGS + 1), key=lambda s: abs(numerators[s]) << 2 * s)
        return Fraction(numerators[shift], 1 << shift) if abs(numerators[shift]) < MAX_COEFFICIENT else None

    def live(self) -> list[int]:
        """The nodes that the outputs depend on, in order."""
        return sorted(reachable(self.outputs, lambda index: self.nodes[index].reads))

    def readers(self) -> Mapping[int, list[int]]:
        """For each live node, who reads it; -1 stands for the caller."""
        readers: dict[int, list[int]] = {index: [] for index in self.live()}
        for index in readers:
            for read in dict.fromkeys(self.nodes[index].reads):
                readers[read].append(index)
        for output in self.outputs:
            readers[output].append(-1)
        return readers
