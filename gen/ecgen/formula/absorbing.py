"""Shortens a loop's round by moving a factor that never changes into the loop's state.

The *state* is the values that one round hands to the next, and a *layer* is the products at one depth of the formula.
A ladder step ends with u (DA - CB)^2, a third layer for the sake of u alone. But u (a b) is (u a) b, and u a can be
found the same way, down to the state. So if the state also keeps u times some of its elements, the product by u takes
no layer of its own. That costs more products, and so pays only where those run side by side in a vector.
"""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from functools import cache

from ecgen.formula.composing import Composer, compose
from ecgen.formula.graph import Formula

_MOST_CACHED = 4
# The prover multiplies such a round out, to see that it equals the round as written.
_MOST_TERMS, _MOST_OPERATIONS = 2000, 100


@dataclass(frozen=True)
class Absorbed:
    """`formula` takes the state, the factor times its elements `cached`, and the other inputs but the factor.

    It gives the next state, and the factor times those elements of it.
    """

    factor: int  # the position of an input of the round as written
    cached: tuple[int, ...]
    formula: Formula


def absorb_factor(step: Formula, widest: int) -> Absorbed | None:
    """A round with fewer layers, of at most `widest` products each, or None. Outputs replace the first inputs."""
    size, elements, degree = len(step.outputs), step.input_kinds.count("element"), max(_degrees(step))
    if len(step.operations) > _MOST_OPERATIONS or math.comb(elements + degree, elements) > _MOST_TERMS:
        return None
    for count, factor in itertools.product(range(1, _MOST_CACHED + 1), range(size, elements)):
        for cached in itertools.combinations(range(size), count):
            if formula := _rewritten(step, factor, cached):
                layers = _layers(formula)
                if len(layers) < len(_layers(step)) and max(layers.values(), default=0) <= widest:
                    return Absorbed(factor, cached, formula)
    return None


def _degrees(formula: Formula) -> list[int]:
    """Of each value, as a polynomial in the inputs that are elements."""
    degrees = [int(kind == "element") for kind in formula.input_kinds]
    for operation in formula.operations[len(degrees) :]:
        own = [degrees[arg] for arg in operation.args]
        degrees.append(sum(own) if operation.kind == "mul" else max(own, default=0))
    return degrees


def _layers(formula: Formula) -> Counter[int]:
    """How many products have each depth. One by a constant is not counted."""
    degrees, layers = _degrees(formula), Counter[int]()
    depths: list[int] = []
    for operation in formula.operations:
        is_product = operation.kind == "mul" and all(degrees[arg] for arg in operation.args)
        depths.append(max((depths[arg] for arg in operation.args), default=0) + is_product)
        layers.update(depths[-1:] if is_product else ())
    return layers


def _rewritten(step: Formula, factor: int, cached: tuple[int, ...]) -> Formula | None:
    """None unless every use of the factor can be served from the cached multiples."""
    operations, size = step.operations, len(step.outputs)
    results = [position for _, position in step.outputs]

    def cofactor(position: int) -> int | None:
        """x, if this value is the factor times x."""
        args = operations[position].args
        return sum(args) - factor if operations[position].kind == "mul" and factor in args else None

    @cache
    def scaled_operands(position: int, power: int) -> tuple[int, ...] | None:
        """How to get this value times a power of the factor: the power that each operand takes."""
        operation = operations[position]
        if (other := cofactor(position)) is not None:
            return () if scaled_operands(other, power + 1) is not None else None
        if not operation.args:
            return () if (position != factor and power == 0) or (position in cached and power == 1) else None
        choices: list[tuple[int, ...]]
        if operation.kind == "mul":
            choices = [(first, power - first) for first in range(power, -1, -1)]
        elif operation.kind == "conj":
            choices = [] if power else [(0,)]
        else:
            choices = [(0, power, power) if operation.kind == "select" else (power,) * len(operation.args)]
        return next((x for x in choices if None not in map(scaled_operands, operation.args, x)), None)

    wanted = [*((result, 0) for result in results), *((results[element], 1) for element in cached)]
    if any(scaled_operands(*own) is None for own in wanted):
        return None

    def body(c: Composer, inputs: list[int]) -> list[int]:
        multiples, others = inputs[size : size + len(cached)], inputs[size + len(cached) :]
        others.insert(factor - size, -1)
        apply = cache(c.apply)  # a product that is written twice takes one lane

        @cache
        def value(position: int, power: int) -> int:
            operation = operations[position]
            if (other := cofactor(position)) is not None:
                return value(other, power + 1)
            if operation.value:
                return c.constant(operation.value)
            if not operation.args:
                return multiples[cached.index(position)] if power else [*inputs[:size], *others][position]
            return apply(operation.kind, *map(value, operation.args, scaled_operands(position, power) or ()))

        return [value(*own) for own in wanted]

    flags = step.input_kinds.count("flag")
    return compose(len(step.inputs) - flags - 1 + len(cached), body, flags)
