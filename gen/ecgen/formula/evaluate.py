"""Runs a formula as written on Python integers. An element is (real, imaginary)."""

from collections.abc import Sequence

from ecgen.field.plan import imaginary_square
from ecgen.formula.expand import residue
from ecgen.formula.graph import Formula

Element = tuple[int, int]


def multiply(a: Element, b: Element, prime: int) -> Element:
    real = a[0] * b[0] + (imaginary_square(prime) * a[1] * b[1] if a[1] and b[1] else 0)
    return real % prime, (a[0] * b[1] + a[1] * b[0]) % prime


def evaluate(formula: Formula, inputs: Sequence[Element], prime: int) -> list[Element]:
    values = [(real % prime, imaginary % prime) for real, imaginary in inputs]
    for operation in formula.operations[len(inputs) :]:
        x = [values[arg] for arg in operation.args]
        if operation.value is not None:
            result = residue(operation.value.real, prime), residue(operation.value.imaginary, prime)
        elif operation.kind == "mul":
            result = multiply(x[0], x[1], prime)
        elif operation.kind == "select":
            result = x[2] if any(x[0]) else x[1]
        elif operation.kind in ("add", "sub"):
            sign = 1 if operation.kind == "add" else -1
            result = x[0][0] + sign * x[1][0], x[0][1] + sign * x[1][1]
        else:
            result = (x[0][0] if operation.kind == "conj" else -x[0][0]), -x[0][1]
        values.append((result[0] % prime, result[1] % prime))
    return [values[position] for _, position in formula.outputs]
