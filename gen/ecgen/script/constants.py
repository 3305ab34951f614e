"""Reads `--define`, and folds the operations on a script's constants."""

import operator
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TypeVar, cast

from ecgen.errors import InputError, errors_about, excerpt
from ecgen.field.element import Element, Field
from ecgen.field.expression import bits, parse_rational
from ecgen.formula.evaluate import OPERATORS
from ecgen.formula.graph import Constant
from ecgen.script.limits import MAX_CONSTANT_BITS
from ecgen.script.nodes import Node

_Number = TypeVar("_Number")

ONE = Constant(Fraction(1))


def parse_defines(definitions: Iterable[str] | None) -> dict[str, Constant]:
    """Reads `NAME=VALUE` options."""
    defines: dict[str, Constant] = {}
    for definition in definitions or ():
        match = re.fullmatch(r"\s*([A-Za-z_][A-Za-z0-9_]*)\s*:?=(.*)", definition, re.DOTALL)
        if not match:
            raise InputError(f"--define {excerpt(definition)}: write NAME=VALUE, such as a=-3")
        with errors_about(f"--define {match[1]}"):
            value = parse_constant(match[2])
        if defines.setdefault(match[1], value) != value:
            raise InputError(f"--define gives {match[1]} two different values")
    return defines


def parse_constant(text: str) -> Constant:
    """An expression with fractions, or `[real, imaginary]`; each number may be quoted, as in TOML."""
    text = text.strip()
    is_pair = text.startswith("[") and text.endswith("]") and "," in text
    parts = text[1:-1].split(",") if is_pair else [text]
    if len(parts) > 2:
        raise InputError(f"{excerpt(text)} has {len(parts)} parts; write [real, imaginary]")
    return Constant(*(parse_rational(part.strip().strip("\"'")) for part in parts))


def compute(node: Node, args: Sequence[_Number]) -> _Number:
    """The value of an operator or a power, on fractions, on elements of a field or on rational functions."""
    operation = OPERATORS.get(node.kind)
    return cast(_Number, operation(*args) if operation else operator.pow(args[0], node.exponent))


def power_exceeds(base: Fraction, exponent: int, limit: int) -> bool:
    """Whether the power surely has more than `limit` bits. If not, it has at most twice as many."""
    return (bits(base) - 1) * abs(exponent) > limit


def literal(node: Node, prime: int | None) -> Constant:
    """The value of a `const` node, which must exist modulo the prime."""
    value = node.value
    assert value is not None
    if prime and value.real.denominator * value.imaginary.denominator % prime == 0:
        raise node.location.error(f"the value of {node.name} has a denominator that is 0 mod p")
    return value


def as_constant(element: Element) -> Constant:
    """The element as a constant whose parts are nearest to 0, so that -3 is still seen as a small number."""
    prime = element.field.prime
    return Constant(*(Fraction((part + prime // 2) % prime - prime // 2) for part in element.parts))


def is_zero(value: Constant, field: Field | None) -> bool:
    return not (field(value.real, value.imaginary) if field else value.real or value.imaginary)


def fold(node: Node, args: Sequence[Constant], field: Field | None) -> Constant:
    """The value of an operation on constants, as an element of the field if there is one.

    Short real values stay fractions, so that 1/2 is still seen as a halving.
    """
    if node.kind == "const":
        return _shortened(node, literal(node, field.prime if field else None), field)
    if node.kind == "select":
        return args[1] if is_zero(args[0], field) else args[2]
    if (node.kind == "div" or node.exponent < 0) and is_zero(args[-1], field):
        cause = "zero" if is_zero(args[-1], None) else "a constant that is 0 mod p"
        raise node.location.error(f"division by {cause}")
    is_real = not any(arg.imaginary for arg in args)
    if is_real and not power_exceeds(args[0].real, node.exponent, _longest(field)):
        return _shortened(node, Constant(compute(node, [arg.real for arg in args])), field)
    if field:
        return as_constant(compute(node, [field(arg.real, arg.imaginary) for arg in args]))
    return _fold_over_rationals(node, args)


def _longest(field: Field | None) -> int:
    return 2 * field.prime.bit_length() + 64 if field else MAX_CONSTANT_BITS


def _shortened(node: Node, value: Constant, field: Field | None) -> Constant:
    if max(bits(value.real), bits(value.imaginary)) <= _longest(field):
        return value
    if field:
        return as_constant(field(value.real, value.imaginary))
    raise node.location.error(
        f"this constant has more than {MAX_CONSTANT_BITS} bits; with --prime it is reduced"
    )


def _fold_over_rationals(node: Node, args: Sequence[Constant]) -> Constant:
    """For a script that is read without a prime, where i^2 = -1."""

    def product(x: Constant, y: Constant) -> Constant:
        real = x.real * y.real - x.imaginary * y.imaginary
        return _shortened(node, Constant(real, x.real * y.imaginary + x.imaginary * y.real), None)

    def inverse(x: Constant) -> Constant:
        return product(Constant(x.real, -x.imaginary), Constant(1 / (x.real**2 + x.imaginary**2)))

    if node.kind in ("mul", "div"):
        return product(args[0], inverse(args[1]) if node.kind == "div" else args[1])
    if node.kind == "conj":
        return Constant(args[0].real, -args[0].imaginary)
    if node.kind in OPERATORS:
        parts = zip(*((arg.real, arg.imaginary) for arg in args), strict=True)
        return _shortened(node, Constant(*(compute(node, part) for part in parts)), None)
    power = ONE
    for bit in f"{abs(node.exponent):b}":
        power = product(product(power, power), args[0] if bit == "1" else ONE)
    return inverse(power) if node.exponent < 0 else power
