"""A script's constants as exact numbers, which exponents, indices, bounds and conditions need.

Elsewhere a constant is an element of the field, and only its residue matters. Here nothing is ever reduced:
a number that is too long, or that only has a meaning modulo p, is refused.
"""

from collections.abc import Sequence
from enum import Enum
from fractions import Fraction

from ecgen.field.expression import bits
from ecgen.formula.evaluate import OPERATORS
from ecgen.script.budget import ReadingBudget
from ecgen.script.constants import compute, power_exceeds
from ecgen.script.limits import MAX_CONSTANT_BITS
from ecgen.script.nodes import Node, cone

MODULUS = "modulus"
_BITS_PER_STEP = 128


class Inexact(Enum):
    """Why a node has no exact value. Each member's text is appended to an error message."""

    VARIES = ""
    ELEMENT = "; this is an element of the field, which is only known modulo p"
    TOO_LONG = (
        f"; this number has more than {MAX_CONSTANT_BITS} bits, and reducing it would change its meaning"
    )


class ExactNumbers:
    """Computes each node's exact value once, when it is first asked for."""

    def __init__(
        self, nodes: Sequence[Node], budget: ReadingBudget, prime: int | None, modulus_is_input: bool
    ) -> None:
        self.nodes, self.budget, self.prime, self.modulus_is_input = nodes, budget, prime, modulus_is_input
        self.values: dict[int, Fraction | Inexact] = {}
        self.from_modulus: set[int] = set()  # the nodes in `values` that depend on p, written `modulus`

    def value(self, root: int) -> Fraction | Inexact:
        for position in cone(self.nodes, [root], definitions=False, ends=self.values):
            if position not in self.values:
                node = self.nodes[position]
                self.values[position] = self._computed(node)
                is_modulus = node.kind == "symbol" or node.origin == "modulus"
                if is_modulus or not self.from_modulus.isdisjoint(node.args):
                    self.from_modulus.add(position)
        return self.values[root]

    def _computed(self, node: Node) -> Fraction | Inexact:
        if node.origin == "too long":
            return Inexact.TOO_LONG
        if node.value:
            return Inexact.ELEMENT if node.origin == "element" or node.value.imaginary else node.value.real
        if node.kind == "symbol" and node.name == MODULUS and not self.modulus_is_input:
            if self.prime is None:
                raise node.location.error("`modulus` stands for the prime, and none is given; add --prime")
            return Fraction(self.prime)
        if node.kind not in OPERATORS and node.kind not in ("pow", "field_pow"):
            return Inexact.VARIES
        return self.result(node)

    def result(self, node: Node) -> Fraction | Inexact:
        """The exact value of an arithmetic operation or a power, which need not be among the nodes."""
        values = [self.values[arg] if arg in self.values else self.value(arg) for arg in node.args]
        args = [value for value in values if isinstance(value, Fraction)]
        if len(args) < len(values):
            return next(reason for reason in Inexact if reason in values)
        if (node.kind == "div" or node.exponent < 0) and not args[-1]:
            raise node.location.error("division by zero")
        if power_exceeds(args[0], node.exponent, MAX_CONSTANT_BITS):
            return Inexact.TOO_LONG
        value = compute(node, args)
        self.budget.work(max(map(bits, (value, *args))) // _BITS_PER_STEP, node.location)
        return value if bits(value) <= MAX_CONSTANT_BITS else Inexact.TOO_LONG
