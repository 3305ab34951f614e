"""Makes a script's nodes, within the limits, and knows which of them are constants.

A node is one value that the script computes (see nodes.py), and is known by its position. A symbol is a node for an
input or another free name.

A constant has two readings: an *exact* rational number, which an exponent, an index or a bound needs (see exact.py),
and its *folded* value, an element of the field.
"""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from ecgen.field.element import Field
from ecgen.formula.evaluate import apply_function
from ecgen.formula.graph import Constant, FunctionKind, UnrolledLoop
from ecgen.script.budget import ReadingBudget
from ecgen.script.constants import as_constant, fold, is_zero
from ecgen.script.exact import ExactNumbers, Inexact
from ecgen.script.limits import MAX_EXPONENT
from ecgen.script.model import ScriptSetting
from ecgen.script.nodes import FIELD_FUNCTIONS, FIELD_OPERATIONS, Node, cone
from ecgen.script.source import Location

ONLY_A_COUNT = "is a count, whose one use is `to {0} do ... end do;`; compute any other number in the caller"


class NodeBuilder:
    def __init__(self, setting: ScriptSetting, modulus_is_input: bool) -> None:
        self.setting, self.field = setting, setting.field
        self.nodes: list[Node] = []
        self.loops: list[UnrolledLoop] = []
        self.budget = ReadingBudget()
        self.exact = ExactNumbers(self.nodes, self.budget, setting.prime, modulus_is_input)
        self.line_of = functools.cache(lambda location: location.line)
        self.fixed: set[int] = set()  # the nodes that depend on no symbol
        # Nodes that depend on a loop's counter or on a value from outside. A loop that one bounds may be empty.
        self.adjustable: set[int] = set()
        self.integers: dict[int, int] = {}  # the symbols that are secret integers, and their bits
        self.counts: set[int] = set()  # the symbols that give a loop's number of rounds at run time
        self.meaningless: dict[int, str] = {}  # constants that must not reach an output, each with the reason
        self._folded: dict[int, Constant] = {}

    def add(self, node: Node) -> int:
        # A power counts as the squarings and products of square-and-multiply.
        spelt_out = node.exponent.bit_length() + node.exponent.bit_count() - 2 if node.kind == "pow" else 1
        self.budget.spend(max(1, spelt_out), node.location)
        position = len(self.nodes)
        if node.kind not in ("bit", "loop_end"):
            self.require_elements(node.args, node.location)
        if node.kind not in ("symbol", "round_start") and self.fixed.issuperset(node.args):
            self.fixed.add(position)
        if not self.adjustable.isdisjoint(node.args):
            self.adjustable.add(position)
        if node.kind == "div" and node.args[1] in self.fixed and self.exact.value(node.args[1]) == 0:
            raise node.location.error("division by zero")
        self.nodes.append(node)
        return position

    def require_elements(self, positions: Sequence[int], location: Location) -> None:
        for position in positions:
            if position in self.integers:
                name = self.nodes[position].name
                raise location.error(f"{name} is an integer, not an element; read it with bit({name}, i)")
        self.refuse_counts(positions, location)

    def refuse_counts(self, positions: Sequence[int], location: Location) -> None:
        for position in self.counts.intersection(positions):
            name = self.nodes[position].name
            raise location.error(f"{name} {ONLY_A_COUNT.format(name)}")

    def note_loop(self, starts: Sequence[int], location: Location) -> None:
        """Records the node at which each round of a finished loop started, so that it can be rolled up again."""
        self.loops.append(UnrolledLoop(self.line_of(location), (*starts, len(self.nodes))))

    def number(self, value: int | Fraction, location: Location, sources: Sequence[int] = ()) -> int:
        """A node for an exact number. `sources` are the nodes whose exact values it was computed from."""
        node = Node("const", location, value=Constant(Fraction(value)))
        if not self.exact.from_modulus.isdisjoint(sources):
            node = replace(node, origin="modulus")
        position = self.add(node)
        return position if self.adjustable.isdisjoint(sources) else self.mark_adjustable(position)

    def mark_adjustable(self, position: int) -> int:
        self.adjustable.add(position)
        return position

    def exact_number(self, position: int, location: Location, complaint: str) -> Fraction:
        self.refuse_counts([position], location)
        value = self.exact.value(position)
        if isinstance(value, Inexact):
            raise location.error(complaint + value.value)
        return value

    def integer(self, position: int, location: Location, complaint: str) -> int:
        """The exact value of an exponent, an index or a bound, in which `modulus` is p."""
        value = self.exact_number(position, location, complaint)
        if value.denominator == 1:
            return value.numerator
        if position in self.exact.from_modulus and value.denominator.bit_length() < 64:
            complaint += f"; for this p, {value.denominator} does not divide it"
        raise location.error(complaint)

    def index(self, position: int, location: Location, complaint: str) -> int:
        index = self.integer(position, location, complaint)
        if index.bit_length() > 64:
            raise location.error(f"this index is far out of range: it has {index.bit_length()} bits")
        return index

    def folded(self, root: int) -> Constant:
        """The value, as an element of the field, of a node that depends on no symbol."""
        for position in cone(self.nodes, [root], definitions=False, ends=self._folded):
            if position not in self._folded:
                node = self.nodes[position]
                self._folded[position] = fold(node, [self._folded[arg] for arg in node.args], self.field)
        return self._folded[root]

    def constant(self, position: int, location: Location, complaint: str) -> Node:
        """A value as one node, which another script can take. It is exact if it can be."""
        self.refuse_counts([position], location)
        if isinstance(value := self.exact.value(position), Fraction):
            node = Node("const", location, value=Constant(value))
            return replace(node, origin="modulus") if position in self.exact.from_modulus else node
        if position not in self.fixed:
            raise location.error(complaint)
        parts = cone(self.nodes, [position], definitions=False, ends=self._folded)
        if any(self.nodes[part].kind in FIELD_OPERATIONS for part in parts):
            raise location.error("this constant depends on the field, and none is given; add --prime")
        return Node("const", location, value=self.folded(position), origin="element")

    def power(self, base: int, position: int, location: Location) -> int:
        exponent = self.integer(position, location, "an exponent must be a constant integer")
        prime = self.setting.prime
        if abs(exponent) > max(MAX_EXPONENT, (prime or 0) ** 2):
            limit = (
                f"the larger of p^2 and {MAX_EXPONENT}" if prime else f"{MAX_EXPONENT}, or p^2 with --prime"
            )
            raise location.error(f"this exponent is too large: the limit is {limit}")
        is_general = position not in self.exact.from_modulus and abs(exponent) <= MAX_EXPONENT
        power = self.add_folded(
            Node("pow" if is_general else "field_pow", location, (base,), exponent=exponent)
        )
        return self.mark_adjustable(power) if position in self.adjustable else power

    def bit(self, integer: int, place: int, location: Location) -> int:
        index = self.index(place, location, "the position of a bit must be a constant integer")
        if integer not in self.integers:
            complaint = "bit(k, i) reads a constant, or an input that is declared as `# inputs: k::bits(n)`"
            number = self.integer(integer, location, complaint)
            if min(number, index) < 0:
                raise location.error("bit(k, i) takes no negative number")
            return self.number(number >> index & 1, location, (integer, place))
        name, bits = self.nodes[integer].name, self.integers[integer]
        if not 0 <= index < bits:
            raise location.error(f"{name} has the bits 0 to {bits - 1}, so there is no bit {index}")
        return self.add(Node("bit", location, (integer,), exponent=index))

    def add_folded(self, node: Node) -> int:
        """As `add`, but a function of a constant, such as sqrt(-1), becomes a constant where the field is known."""
        if node.kind not in FIELD_OPERATIONS or self.field is None or node.args[0] not in self.fixed:
            return self.add(node)
        # A power or a root takes about one product for each bit of p.
        self.budget.work(self.field.prime.bit_length() ** 2 // 4096, node.location)
        if node.kind in FIELD_FUNCTIONS:
            position = self._function_of_constant(node, node.kind, self.field)
        else:
            position = self._power_of_constant(node)
        return self.mark_adjustable(position) if node.args[0] in self.adjustable else position

    def _power_of_constant(self, node: Node) -> int:
        """A constant node for this power. It stays an exact number if it can, as it may yet serve as an exponent."""
        power = Node(
            "const", node.location, name="pow", value=fold(node, [self.folded(node.args[0])], self.field)
        )
        if isinstance(exact := self.exact.result(node), Fraction):
            return self.add(replace(power, value=Constant(exact), origin="modulus"))
        return self.add(replace(power, origin="too long" if exact is Inexact.TOO_LONG else "element"))

    def _function_of_constant(self, node: Node, function: FunctionKind, field: Field) -> int:
        argument = self.folded(node.args[0])
        degree = 2 if argument.imaginary else self.setting.degree
        element = replace(field, degree=degree)(argument.real, argument.imaginary)
        # A test gives exactly 0 or 1. But a parity is that of the residue, which may not be the number's.
        is_exact = function == "is_square" or (
            function == "is_odd" and self.exact.value(node.args[0]) == element.real
        )
        value = as_constant(apply_function(function, element))
        position = self.add(
            Node(
                "const",
                node.location,
                name=function,
                value=value,
                origin="modulus" if is_exact else "element",
            )
        )
        if function == "sqrt" and not element.is_square():
            hint = ", or add --ext 2" if degree == 1 else ""
            self.meaningless[position] = (
                f"this constant is no square in the field, so it has no root; choose another prime{hint}"
            )
        return position

    def refuse_meaningless(self, outputs: Iterable[int]) -> None:
        """Refuses a constant such as inv(0) if an output uses it, unless a constant `select` drops it."""
        pending = list(outputs) if self.meaningless else []
        seen: set[int] = set()
        while pending:
            if (position := pending.pop()) in seen:
                continue
            seen.add(position)
            node = self.nodes[position]
            if position in self.meaningless:
                raise node.location.error(self.meaningless[position])
            if node.kind == "select" and node.args[0] in self.fixed:
                condition, if_zero, otherwise = node.args
                pending += [condition, if_zero if is_zero(self.folded(condition), self.field) else otherwise]
            elif node.repetition:  # the result of a run-time loop; `exponent` says which of its variables
                pending += [node.repetition.ends[entry] for entry in node.repetition.needed([node.exponent])]
                pending += node.args
            elif node.kind != "symbol":
                pending += node.args
