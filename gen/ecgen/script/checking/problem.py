"""A script's checks as rational functions of independent variables.

Conjugation is pushed down to the leaves, where conj(x) is a variable of its own; an identity in x and
conj(x) taken as independent holds all the more in F_{p^2}. The imaginary unit is a variable too, with the
assumption that fixes its square.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Generic, TypeVar

from ecgen.field.plan import imaginary_square
from ecgen.formula.graph import Constant, FunctionKind
from ecgen.script.checking.opaque import Opaque, short_exponent
from ecgen.script.constants import literal
from ecgen.script.model import Script
from ecgen.script.nodes import Node, NodeKind, cone

Value = TypeVar("Value")

_OPAQUE = ("sqrt", "is_square", "is_odd", "field_pow")


@dataclass(frozen=True)
class Problem:
    """The checks and assumptions of a script, as nodes that must be zero.

    No node is a `conj` or imaginary. A `select` may have its condition's conjugate as a 4th argument.
    """

    nodes: Sequence[Node]
    variables: Sequence[int]  # the symbols that the checks and assumptions read; bits and opaque ones last
    conjugates: dict[int, int]  # from each symbol to its conjugate, if the script conjugates
    unit: int | None  # the symbol for the imaginary unit i, if a constant needs it
    checks: Sequence[int]
    assumptions: Sequence[int]
    opaque: Mapping[int, Opaque]  # the symbols that stand for a root, a test or a large power; see opaque.py
    bits: Mapping[int, tuple[str, int]]  # the symbols that are bits, each with its integer and its place
    real: frozenset[int]  # the symbols that lie in F_p
    degree: int | None  # of the one field in which the checks have a meaning, if they depend on it

    @property
    def is_algebraic(self) -> bool:
        return self.degree is None and not self.bits

    @property
    def uses_extension(self) -> bool:
        return bool(self.conjugates) or self.unit is not None


def pose(script: Script, prime: int | None, degree: int) -> Problem:
    """Makes the problem of a script's checks, for the field of this prime and degree."""
    claims = [identity.node for identity in (*script.checks, *script.assumptions)]
    relevant = cone(script.nodes, claims, definitions=True)
    for position in cone(script.nodes, (a.node for a in script.assumptions), definitions=True):
        node = script.nodes[position]
        if node.kind in ("select", "bit", "inv", *_OPAQUE):
            what = {"select": "a select", "field_pow": "a large power"}.get(node.kind, node.kind)
            raise node.location.error(f"an `# assume:` line or a side relation cannot depend on {what}")
    mirrored = any(script.nodes[position].kind == "conj" for position in relevant)
    poser = _Poser(script, prime, degree, mirrored)
    for position in relevant:
        poser.translate(position)
    checks = [poser.images[check.node][0] for check in script.checks]
    assumptions = poser.unit_relations + [n for a in script.assumptions for n in poser.images[a.node]]
    live = cone(poser.nodes, checks + assumptions, definitions=True)
    variables = [position for position in live if poser.nodes[position].kind == "symbol"]
    last = {*poser.bits.values(), *poser.opaque}
    variables.sort(key=last.__contains__)
    return Problem(
        poser.nodes,
        variables,
        poser.conjugates,
        poser.unit,
        checks,
        assumptions,
        poser.opaque,
        {symbol: (script.nodes[integer].name, index) for (integer, index), symbol in poser.bits.items()},
        frozenset(poser.images[position][0] for position in poser.real if position in poser.images),
        degree if any(script.nodes[position].kind in _OPAQUE for position in relevant) else None,
    )


class _Poser:
    """Translates a script's nodes into a problem's. A node's *images* are its value and, if needed, its conjugate."""

    def __init__(self, script: Script, prime: int | None, degree: int, mirrored: bool) -> None:
        self.order = prime and prime**degree - 1
        self.opaque: dict[int, Opaque] = {}
        self.known: dict[tuple[str, int, int], list[int]] = {}
        self.bits: dict[tuple[int, int], int] = {}
        self.real = {
            script.inputs[name] for port in script.ports[1] if port.kind == "base" for name in port.members
        }
        self.script = script
        self.prime = prime
        self.i_squared = imaginary_square(prime, script.setting.non_residue) if prime else -1
        self.sides = (0, 1) if mirrored else (0,)
        self.nodes: list[Node] = []
        self.images: dict[int, list[int]] = {}  # a script's node, then its conjugate
        self.conjugates: dict[int, int] = {}
        self.unit: int | None = None
        self.unit_relations: list[int] = []

    def add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def translate(self, position: int) -> None:
        node = self.script.nodes[position]
        args = [self.images[arg] for arg in node.args]
        if node.kind == "conj":
            images = args[0][::-1]
        elif node.kind == "const":
            value = literal(node, self.prime)
            images = [self.constant(node, value.real, value.imaginary * (-1) ** side) for side in self.sides]
        elif node.kind == "symbol" and args:
            images = args[0]
        elif node.kind == "symbol" and position in self.real:
            images = [self.add(node)] * len(self.sides)
        elif node.kind == "bit":
            images = [self.bit(node)] * len(self.sides)
        elif node.kind == "inv":
            images = self.unless_zero(
                node, args[0], 0, [self.make(node, "pow", x, exponent=-1) for x in args[0]]
            )
        elif node.kind in _OPAQUE:
            images = self.function(node, node.kind, args[0])
        elif node.kind == "symbol":
            names = (node.name, f"conj({node.name})")
            images = [self.add(replace(node, name=names[side])) for side in self.sides]
            if len(images) == 2:
                self.conjugates |= {images[0]: images[1], images[1]: images[0]}
        elif node.kind == "select":
            (condition, *conjugate), a, b = args
            images = [self.add(replace(node, args=(condition, a[s], b[s], *conjugate))) for s in self.sides]
        else:
            images = [self.add(replace(node, args=tuple(arg[side] for arg in args))) for side in self.sides]
        self.images[position] = images

    def make(self, origin: Node, kind: NodeKind, *args: int, exponent: int = 0) -> int:
        return self.add(Node(kind, origin.location, args, exponent=exponent))

    def truth(self, origin: Node, symbol: int) -> int:
        """A node that is 0 if the symbol is, and else 1. A proof takes those as two cases."""
        return self.make(origin, "select", symbol, *(self.constant(origin, Fraction(n)) for n in (0, 1)))

    def bit(self, node: Node) -> int:
        key = (node.args[0], node.exponent)
        if key not in self.bits:
            self.bits[key] = self.make(node, "symbol")
        return self.truth(node, self.bits[key])

    def unless_zero(
        self, origin: Node, tested: Sequence[int], at_zero: int, others: Sequence[int]
    ) -> list[int]:
        """Nodes whose value is `at_zero` where `tested` is 0, and `others` elsewhere."""
        fixed = self.constant(origin, Fraction(at_zero))
        return [self.make(origin, "select", tested[0], fixed, other, *tested[1:]) for other in others]

    def unknown(self, origin: Node, meaning: Opaque, *args: int) -> int:
        symbol = self.make(origin, "symbol", *args)
        self.opaque[symbol] = meaning
        return symbol

    def function(self, origin: Node, kind: NodeKind, x: Sequence[int]) -> list[int]:
        """The images of a root, a test or a large power of x. Each is a new variable (see opaque.py), made once."""
        key = (kind, x[0], origin.exponent if kind == "field_pow" else 0)
        if key in self.known:
            return self.known[key]
        if kind == "field_pow":
            images = self.power(origin, x)
        elif kind == "sqrt":
            roots = [self.unknown(origin, Opaque("sqrt", 0, bool(s), 2), x[0], x[s]) for s in self.sides]
            images = self.unless_zero(origin, self.function(origin, "is_square", x)[:1], 0, roots)
            images = self.unless_zero(origin, x, 0, images)
        else:
            test: FunctionKind = "is_odd" if kind == "is_odd" else "is_square"
            truth = self.truth(origin, self.unknown(origin, Opaque(test), x[0]))
            images = self.unless_zero(origin, x, int(test == "is_square"), [truth] * len(self.sides))
        return self.known.setdefault(key, images)

    def power(self, origin: Node, x: Sequence[int]) -> list[int]:
        """The images of x to a large power, shortened by Fermat's theorem and often halved by Euler's criterion."""
        exponent, order = origin.exponent, self.order
        root, short = (short_exponent(exponent, order) if order else None) or (0, 0)
        powers = [self.make(origin, "pow", part, exponent=short) for part in x]
        if order and root % 2 == short % 2 == 0 and (root * exponent - short) // 2 % order == order // 2:
            is_square = self.function(origin, "is_square", x)[0]
            sign = self.make(
                origin, "select", is_square, *(self.constant(origin, Fraction(n)) for n in (-1, 1))
            )
            root //= 2
            powers = [
                self.make(origin, "mul", sign, self.make(origin, "pow", y, exponent=short // 2)) for y in x
            ]
        if root != 1:
            powers = [
                self.unknown(origin, Opaque("pow", exponent, bool(s), root), x[0], powers[s])
                for s in self.sides
            ]
        return self.unless_zero(origin, x, int(exponent == 0), powers)

    def constant(self, origin: Node, real: Fraction, imaginary: Fraction = Fraction(0)) -> int:
        if not imaginary:
            return self.add(Node("const", origin.location, value=Constant(real)))
        if self.unit is None:
            self.unit = self.add(Node("symbol", origin.location, name="i"))
            square = self.make(origin, "pow", self.unit, exponent=2)
            its_value = self.constant(origin, Fraction(self.i_squared))
            self.unit_relations.append(self.make(origin, "sub", square, its_value))
        multiple = self.make(origin, "mul", self.constant(origin, imaginary), self.unit)
        return self.make(origin, "add", self.constant(origin, real), multiple)


class Evaluation(Generic[Value]):
    """The values of nodes, computed on demand. None stands for a value that divides by zero.

    Only the chosen branch of a `select` is computed, so the other may be undefined. `apply` gives a node's value from
    those of its arguments, and `vanishes` says whether a node's value is zero.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        apply: Callable[[int, Sequence[Value]], Value],
        vanishes: Callable[[int, Value], bool],
    ) -> None:
        self.nodes = nodes
        self.apply = apply
        self.vanishes = vanishes
        self.values: dict[int, Value | None] = {}

    def __getitem__(self, target: int) -> Value | None:
        pending = [target]
        while pending:
            position = pending.pop()
            if position not in self.values and (missing := self.attempt(position)):
                pending += [position, *missing]
        return self.values[target]

    def attempt(self, position: int) -> list[int]:
        """Computes a node, or else names the arguments that have to be computed first."""
        node = self.nodes[position]
        operands = conditions_of(node) if node.kind == "select" else node.args
        if any(self.values.get(operand, ...) is None for operand in operands):
            self.values[position] = None
            return []
        if missing := [operand for operand in operands if operand not in self.values]:
            return missing[-1:]  # a divisor first: if it is undefined, the dividend is never expanded
        args = [value for operand in operands if (value := self.values[operand]) is not None]
        if node.kind == "select":
            chosen = node.args[1] if any(map(self.vanishes, operands, args)) else node.args[2]
            if chosen not in self.values:
                return [chosen]
            self.values[position] = self.values[chosen]
        elif (node.kind == "div" or node.exponent < 0) and self.vanishes(operands[-1], args[-1]):
            self.values[position] = None
        else:
            self.values[position] = self.apply(position, args)
        return []


def conditions_of(select: Node) -> tuple[int, ...]:
    return (select.args[0], *select.args[3:])


def degree_bound(nodes: Sequence[Node], roots: Iterable[int]) -> int:
    """Bounds the degree of a polynomial that is zero wherever one of these nodes is zero by accident."""
    ceiling = 1 << 4096  # above every prime
    degrees: dict[int, tuple[int, int]] = {}  # of the numerator and the denominator
    roots = list(roots)
    conditions = 0
    for position in cone(nodes, roots, definitions=True):
        node = nodes[position]
        match node.kind, [degrees[arg] for arg in node.args]:
            case "add" | "sub", [(n1, d1), (n2, d2)]:
                numerator, denominator = max(n1 + d2, n2 + d1), d1 + d2
            case "mul", [(n1, d1), (n2, d2)]:
                numerator, denominator = n1 + n2, d1 + d2
            case "div", [(n1, d1), (n2, d2)]:
                numerator, denominator = n1 + d2, d1 + n2
            case "pow", [(n, d)]:
                power = abs(node.exponent)
                numerator, denominator = (
                    (n * power, d * power) if node.exponent > 0 else (d * power, n * power)
                )
            case "neg", [(n, d)]:
                numerator, denominator = n, d
            case "select", [(n, _), (n1, d1), (n2, d2), *_]:
                numerator, denominator = max(n1, n2), max(d1, d2)
                conditions += n
            case _:
                numerator, denominator = int(node.kind == "symbol"), 0
        degrees[position] = (min(numerator, ceiling), min(denominator, ceiling))
    return max(1, conditions + max((degrees[root][0] for root in roots), default=0))
