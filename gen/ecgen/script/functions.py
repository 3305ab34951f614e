"""The functions and operators of the language, on nodes and on lists of them."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction

from ecgen.script.builder import NodeBuilder
from ecgen.script.nodes import FIELD_FUNCTIONS, Node, NodeKind
from ecgen.script.source import Location
from ecgen.script.values import Items, Value, Values, element

# On two integers. As in Maple, a quotient is rounded towards 0.
_DIVISIONS: Mapping[str, Callable[[int, int], int]] = {
    "iquo": lambda a, b: int(Fraction(a, b)),
    "irem": lambda a, b: a - b * int(Fraction(a, b)),
}
_ROUNDINGS: Mapping[str, Callable[[Fraction], int]] = {"floor": math.floor, "ceil": math.ceil}
# The names of the arguments of each function, or None if it takes any number.
PARAMETERS: Mapping[str, Sequence[str] | None] = {
    "select": ("c", "a", "b"),
    "conj": ("a",),
    "bit": ("k", "i"),
    **dict.fromkeys(FIELD_FUNCTIONS, ("a",)),
    **dict.fromkeys(("nops", "op", "add", "mul"), ("list",)),
    **dict.fromkeys(_DIVISIONS, ("i", "m")),
    **dict.fromkeys(_ROUNDINGS, ("c",)),
    "min": None,
    "max": None,
}
# A script of one of these names takes the place of the function.
REPLACEABLE = tuple(name for name in PARAMETERS if name not in ("select", "conj"))
# For each operator, which operands may be lists if not all are.
_PERMITTED_LISTS = {
    "mul": ([True, False], [False, True]),
    "div": ([True, False],),
    "select": ([False, True, True],),
}


def call_function(build: NodeBuilder, name: str, args: Values, location: Location) -> Values:
    if name in ("select", "conj"):
        return (spread(build, "select" if name == "select" else "conj", args, location),)
    if name in ("nops", "op", "add", "mul"):
        if not isinstance(args[0], Items):
            raise location.error(f"{name} takes a list; an input that is one is declared as `# inputs: a[n]`")
        items = args[0].all("the list", location)
        build.budget.work(len(items) // 8, location)
        if name == "op":
            return tuple(items)
        if name == "nops":
            return (build.mark_adjustable(build.number(len(items), location)),)
        return (combine(build, name, items, location),)
    nodes = [element(arg, location) for arg in args]
    if name == "bit":
        return (build.bit(nodes[0], nodes[1], location),)
    if name in FIELD_FUNCTIONS:
        return (build.add_folded(Node(name, location, (nodes[0],))),)
    return (build.number(_of_numbers(build, name, nodes, location), location, nodes),)


def _of_numbers(build: NodeBuilder, name: str, nodes: Sequence[int], location: Location) -> int | Fraction:
    """The value of a function of exact numbers, such as iquo or floor."""
    if name in _DIVISIONS:
        complaint = f"{name} takes integers that are made of constants and loop counters"
        dividend, divisor = (build.integer(node, location, complaint) for node in nodes)
        if not divisor:
            raise location.error("division by zero")
        return _DIVISIONS[name](dividend, divisor)
    complaint = f"{name} takes numbers that are made of constants and loop counters"
    numbers = [build.exact_number(node, location, complaint) for node in nodes]
    if not numbers:
        raise location.error(complaint)
    return _ROUNDINGS[name](numbers[0]) if name in _ROUNDINGS else (min if name == "min" else max)(numbers)


def remainder(build: NodeBuilder, dividend: int, divisor: int, location: Location) -> int:
    """Maple's `mod`, whose result is never negative, and which inverts a denominator."""
    complaint = (
        "`mod` takes constants and loop counters; on elements leave it out, as all arithmetic is mod p"
    )
    number, modulus = (
        build.exact_number(dividend, location, complaint),
        build.integer(divisor, location, complaint),
    )
    if not modulus or math.gcd(number.denominator, modulus) != 1:
        raise location.error(
            "division by zero" if not modulus else "the denominator has no inverse for this `mod`"
        )
    value = number.numerator * pow(number.denominator, -1, abs(modulus)) % abs(modulus)
    return build.number(value, location, (dividend, divisor))


def combine(build: NodeBuilder, name: str, terms: Iterable[Value], location: Location) -> Value:
    """The sum or product of the terms. Each joins it before the next is made, so one round of a loop does both."""
    kind: NodeKind = "add" if name == "add" else "mul"
    total = None
    for term in terms:
        total = term if total is None else spread(build, kind, (total, term), location)
    return (
        build.mark_adjustable(build.number(0 if kind == "add" else 1, location)) if total is None else total
    )


def spread(build: NodeBuilder, kind: NodeKind, operands: Sequence[Value], location: Location) -> Value:
    """Applies an operator. Lists are added, scaled, conjugated and selected element by element."""
    are_lists = [isinstance(operand, Items) for operand in operands]
    if not any(are_lists):
        return build.add(Node(kind, location, tuple(element(operand, location) for operand in operands)))
    if are_lists not in _PERMITTED_LISTS.get(kind, ([True] * len(operands),)):
        raise location.error(
            "lists can only be added to lists, multiplied or divided by one element, and selected by one; "
            "give an index, as in a[1]"
        )
    columns = [x.all("the list", location) if isinstance(x, Items) else None for x in operands]
    lengths = sorted({len(column) for column in columns if column is not None})
    if len(lengths) > 1:
        raise location.error(f"these lists differ in length: {lengths[0]} and {lengths[1]}")
    build.budget.work(2 + lengths[0], location)
    starts, results = [], []
    for index in range(lengths[0]):
        starts.append(len(build.nodes))
        row = [column[index] if column else x for column, x in zip(columns, operands, strict=True)]
        results.append(spread(build, kind, row, location))
    build.note_loop(starts, location)
    return Items.of(results, location)
