"""Cases for the generated self-test, computed with Python integers."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.formula.evaluate import Element, evaluate
from ecgen.formula.graph import Formula
from ecgen.library.kernels import FieldType

_CASES = 8


@dataclass(frozen=True)
class KnownAnswers:
    """Each case is the outputs, then the inputs, as hexadecimal byte strings."""

    function: str
    outputs: int
    inputs: int
    cases: list[list[str]]


def arbitrary(label: str, modulus: int) -> int:
    """A number that looks random, and is the same on every machine."""
    return (
        int.from_bytes(hashlib.shake_128(label.encode()).digest(modulus.bit_length() // 8 + 9), "little")
        % modulus
    )


def samples(field: FieldType) -> list[Element]:
    """Edge values first. They need not be below p, since decoding reduces them."""
    p = field.plan.prime
    values = [
        256**field.plan.byte_length - 1,
        p - 1,
        0,
        1,
        (p + 1) // 2,
        p,
        *(arbitrary(str(i), p) for i in range(5)),
    ]
    return [
        (value, values[index * 3 % len(values)] * (field.degree - 1)) for index, value in enumerate(values)
    ]


def encode(field: FieldType, element: Element) -> str:
    return "".join(part.to_bytes(field.plan.byte_length, "little").hex() for part in element[: field.degree])


def tabulate(
    name: str, field: FieldType, cases: Sequence[tuple[list[Element], list[Element]]]
) -> KnownAnswers:
    rows = [[encode(field, element) for element in outputs + inputs] for outputs, inputs in cases]
    return KnownAnswers(name, len(cases[0][0]), len(cases[0][1]), rows)


def of_formula(name: str, formula: Formula, field: FieldType) -> KnownAnswers:
    values = samples(field)
    choices = [
        [values[case * (1 + 3 * i) % len(values)] for i in range(len(formula.inputs))]
        for case in range(_CASES)
    ]
    return tabulate(
        name, field, [(evaluate(formula, inputs, field.plan.prime), inputs) for inputs in choices]
    )
