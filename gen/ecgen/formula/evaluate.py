"""Computes the value of a formula, operation by operation, as its author wrote it."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ecgen.field.element import Element, Field
from ecgen.formula.graph import FUNCTIONS, Formula, FunctionKind

# These work alike on fractions, on elements and on the checker's rational functions. Only a script's nodes have `div`.
OPERATORS: Mapping[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "neg": operator.neg,
    "mul": operator.mul,
    "div": operator.truediv,
    "conj": operator.methodcaller("conjugate"),
}


def apply_function(function: FunctionKind, argument: Element, exponent: int = 0) -> Element:
    """As in the C API: the inverse of 0 is 0, the root of a non-square is 0, and any other root is the even one."""
    field = argument.field
    match function:
        case "inv":
            return argument.inverse() if argument else argument
        case "pow":
            return argument**exponent if argument or exponent >= 0 else argument
        case "is_odd":
            return field(int(argument.is_odd()))
        case "is_square":
            return field(int(argument.is_square()))
        case "sqrt":
            root = argument.sqrt() or field(0)
            return -root if root.is_odd() else root


def evaluate(formula: Formula, inputs: Sequence[Element | int], field: Field) -> list[Element]:
    """The outputs. An input that is bits or a count must be an `int`; any other `int` is taken modulo p."""
    # The first operations are the inputs, so an input's position here is that of its operation.
    integers = {position: value for position, value in enumerate(inputs) if isinstance(value, int)}
    if len(inputs) != len(formula.inputs):
        raise ValueError(f"{formula.name} takes {len(formula.inputs)} inputs, not {len(inputs)}")
    values = [field(value) if isinstance(value, int) else value for value in inputs]
    states: dict[int, list[Element]] = {}  # after each `repeat`
    for operation in formula.operations[len(inputs) :]:
        args = [values[position] for position in operation.args]
        match operation.kind:
            case kind if kind in OPERATORS:
                result = OPERATORS[kind](*args)
            case "select":
                result = args[2] if args[0] else args[1]
            case "bit":
                result = field(integers[operation.args[0]] >> operation.number & 1)
            case "repeat":
                assert operation.body
                state = args[1 : 1 + len(operation.body.outputs)]
                given = [integers.get(arg, values[arg]) for arg in operation.args[1 + len(state) :]]
                for _ in range(integers[operation.args[0]]):
                    state = evaluate(operation.body, [*state, *given], field)
                states[len(values)], result = state, field(0)
            case "carried":
                result = states[operation.args[0]][operation.number]
            case function if function in FUNCTIONS:
                result = apply_function(function, args[0], operation.number)
            case _:
                assert operation.value is not None
                result = field(operation.value.real, operation.value.imaginary)
        values.append(result)
    return [values[position] for _, position in formula.outputs]
