"""Evaluates the nodes of a formula that depend only on its secret flags, for every setting of those flags."""

from ecgen.formula.dag import Dag, DagNode
from ecgen.formula.expand import residue
from ecgen.lanes.limbs import Unfit

MOST_FLAGS = 3
TruthTable = tuple[int, ...]  # a value for each setting of the flags, of which the first is the lowest bit


class Flags:
    """Elements may depend on the flags only through one function of them, *the bit*, such as whether two differ."""

    def __init__(self, dag: Dag) -> None:
        flags = [index for index, node in enumerate(dag.nodes) if node.size == "flag"]
        if len(flags) > MOST_FLAGS:
            raise Unfit(f"a round reads more than {MOST_FLAGS} bits")
        self.prime, self.settings = dag.prime, range(1 << len(flags))
        self.bit: TruthTable = ()
        self.tables = {
            index: tuple(x >> place & 1 for x in self.settings) for place, index in enumerate(flags)
        }
        for index, node in enumerate(dag.nodes):
            if node.kind != "input" and all(read in self.tables for read in node.reads):
                self.tables[index] = tuple(self._value(node, setting) for setting in self.settings)

    def _value(self, node: DagNode, setting: int) -> int:
        args = [self.tables[read][setting] for read in node.reads]
        if node.kind == "linear":
            terms = (
                residue(factor, self.prime) * x for factor, x in zip(node.terms.values(), args, strict=True)
            )
            return (node.constant + sum(terms)) % self.prime
        if node.kind == "select":
            return args[-1] if any(args[:-2]) else args[-2]
        return args[0] * args[1] % self.prime if node.kind == "product" else args[0]

    def by_bit(self, table: TruthTable) -> tuple[int, int]:
        """Its value if the bit is 0, and if it is 1. The first table that is not constant defines the bit."""
        if len(set(table)) == 1:
            return table[0], table[0]
        self.bit = self.bit or tuple(int(value != table[0]) for value in table)
        values = dict(zip(self.bit, table, strict=True))
        if tuple(values[bit] for bit in self.bit) != table:
            raise Unfit("a round makes several different choices by its bits")
        return values[0], values[1]

    def condition(self, parts: tuple[int, ...]) -> tuple[int, int]:
        """Whether any of these nodes is not 0, by the bit."""
        if not all(part in self.tables for part in parts):
            raise Unfit("a round tests an element for zero")
        return self.by_bit(tuple(int(any(self.tables[part][x] for part in parts)) for x in self.settings))
