"""Shared by the tests of formula scripts."""

from collections.abc import Mapping
from pathlib import Path

import pytest

from ecgen.field.element import Field
from ecgen.formula.evaluate import evaluate
from ecgen.formula.graph import Formula
from ecgen.script.load import load_text
from ecgen.script.model import ScriptSetting

SAMPLES = Path(__file__).parents[1] / "script" / "samples"
PRIME = 2**127 - 1


def published(folder: str) -> Path:
    """A folder of other people's formulas, which are not part of this repository."""
    path = Path(__file__).resolve().parents[3] / "shared" / "outside" / folder
    if not path.is_dir():
        pytest.skip(f"the published formulas ({folder}) are not beside this checkout")
    return path


def run_formula(formula: Formula, inputs: Mapping[str, int], prime: int = PRIME) -> dict[str, int]:
    values: list[int] = []
    for operation in formula.operations:
        match operation.kind, [values[arg] for arg in operation.args]:
            case "input", []:
                value = inputs[operation.name]
            case "const", [] if operation.value is not None:
                value = operation.value.real.numerator * pow(operation.value.real.denominator, -1, prime)
            case "add", [a, b]:
                value = a + b
            case "sub", [a, b]:
                value = a - b
            case "mul", [a, b]:
                value = a * b
            case "neg", [a]:
                value = -a
            case "select", [c, a, b]:
                value = b if c else a
            case _:
                raise AssertionError(operation)
        values.append(value % prime)
    return {name: values[position] for name, position in formula.outputs}


def values_of(text: str, *inputs: int, prime: int = PRIME, **options) -> list[int]:
    """The outputs of a script as the reader understands it, with lists flattened."""
    formula = load_text(text, setting=ScriptSetting(prime), **options).unrolled(prime)
    return [value.real for value in evaluate(formula, inputs, Field(prime))]
