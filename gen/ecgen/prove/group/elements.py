"""The contracts of a field's operations, on polynomials. Each restates what that operation is itself proved to do."""

import functools
from collections.abc import Callable, Sequence
from fractions import Fraction

from ecgen.prove.core.manifest import StatedField
from ecgen.prove.core.specification import LINEAR
from ecgen.prove.group.bits import BitString
from ecgen.prove.group.facts import Facts
from ecgen.prove.group.interpreter import CallContract
from ecgen.prove.group.kinds import ElementsKind, Flag, byte_string
from ecgen.prove.group.ring import Polynomial

_List = Sequence[Polynomial]


def even_root(facts: Facts, square: Polynomial) -> Polynomial:
    """The square root whose first nonzero part (real, then imaginary) is even, or 0 if there is no root."""
    return facts.function("even root", square)


def root_of_ratio(facts: Facts, numerator: Polynomial, denominator: Polynomial) -> Polynomial:
    """A root of the quotient, if the denominator is not 0 and there is one. Otherwise it may be anything."""
    return facts.function("root of ratio", numerator, denominator)


@functools.cache
def element_contracts(field: StatedField) -> dict[str, CallContract]:
    """The contract of each operation, under its name without the prefix, such as `mul` for fe_mul."""
    one, two = ElementsKind(field), ElementsKind(field, 2)
    encoding = byte_string(field.part_bytes, field.degree)

    def on_elements(inputs: int, function: Callable[[Facts, _List], Polynomial]) -> CallContract:
        return CallContract(
            {"r": one}, {"a": ElementsKind(field, inputs)}, lambda facts, x: [[function(facts, x)]]
        )

    def test(operands: ElementsKind, function: Callable[[Facts, _List], bool]) -> CallContract:
        return CallContract({"result": Flag()}, {"a": operands}, lambda facts, x: [function(facts, x)])

    def from_bytes(facts: Facts, bits: BitString) -> tuple[_List, bool]:
        element, is_canonical = facts.decoded(bits)
        return [element], is_canonical

    def square_root(facts: Facts, x: _List) -> tuple[_List, BitString]:
        return [even_root(facts, x[0])], (frozenset([("is a square", x[0])]),)

    return {name: _linear(field, rows) for name, rows in LINEAR.items()} | {
        "mul": on_elements(2, lambda _, x: x[0] * x[1]),
        "sqr": on_elements(1, lambda _, x: x[0] * x[0]),
        "conj": on_elements(1, lambda _, x: x[0].conjugate()),
        "inv": on_elements(1, lambda facts, x: facts.inverse(x[0])),
        "shared_root_of_ratio": on_elements(2, lambda facts, x: root_of_ratio(facts, *x)),
        "is_zero": test(one, lambda facts, x: facts.is_zero(x[0])),
        "is_odd": test(one, lambda facts, x: facts.is_odd(x[0])),
        "equal": test(two, lambda facts, x: facts.is_zero(x[0] - x[1])),
        "sqrt": CallContract({"r": one, "result": Flag()}, {"a": one}, square_root),
        "from_bytes": CallContract({"r": one, "result": Flag()}, {"in": encoding}, from_bytes),
        "to_bytes": CallContract({"out": encoding}, {"a": one}, lambda facts, x: [facts.encoded(x[0])]),
    }


def _linear(field: StatedField, rows: Sequence[Sequence[int | Fraction]]) -> CallContract:
    def function(facts: Facts, x: _List) -> list[_List]:
        return [
            [sum((value * weight for value, weight in zip(x, row, strict=True)), facts.zero) for row in rows]
        ]

    return CallContract(
        {"r": ElementsKind(field, len(rows))}, {"a": ElementsKind(field, len(rows[0]))}, function
    )
