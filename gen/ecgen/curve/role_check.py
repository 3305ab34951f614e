"""Tests a formula against the affine group law, on samples of each kind of operand that its role can meet.

A role is a job in a curve library, such as doubling. curve/roles.py says which points each must be right for.
"""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ecgen.curve.group import multiply, sample_points
from ecgen.curve.models import Edwards, Equation, Montgomery, Point
from ecgen.curve.parameters import Curve
from ecgen.curve.role_trial import HeldPoint, Trial
from ecgen.curve.roles import ROLES, Role
from ecgen.field.element import Element
from ecgen.field.shape import trailing_zeros
from ecgen.formula.evaluate import evaluate
from ecgen.formula.graph import Formula

# Each case is sampled until the orders' bits add up to this: a small group needs more samples.
_SAMPLED_BITS = 600


@dataclass(frozen=True)
class _PointPair:
    label: str
    equation: Equation
    p: Point
    q: Point


@dataclass(frozen=True)
class Violation:
    """Operands on which a formula is wrong, and the values that went in and came out."""

    kind: str
    points: tuple[Point, ...]
    inputs: Sequence[Element]
    outputs: Sequence[Element]


def find_violation(curve: Curve, name: str, formula: Formula) -> Violation | None:
    """Sampled operands on which the formula is wrong, if any.
    Samples show most mistakes at once, and of what kind they are."""
    rng = random.Random(0)
    for case in _cases(curve, ROLES[curve.model][name]):
        first, second = (_operand(case.equation, point, rng) for point in (case.p, case.q))
        if violation := violation_at(name, formula, case.equation, first, second, case.label):
            return violation
    return None


def violation_at(
    name: str, formula: Formula, equation: Equation, first: HeldPoint, second: HeldPoint, kind: str
) -> Violation | None:
    field, runs = equation.field, []

    def run(inputs: Sequence[Element]) -> list[Element]:
        outputs = evaluate(formula, inputs, field)
        runs.append((inputs, outputs))
        return outputs

    trial = Trial(name, equation, first, second, run)
    if trial.passes():
        return None
    return Violation(kind, (first.point, second.point)[: len(trial.role.operands)], *runs[-1])


def domain_exponent(curve: Curve, role: Role) -> int | None:
    """The role is given only points whose order divides this number. None means that it is given any point."""
    if role.domain != "curve":
        return curve.order
    # Before an Edwards addition sees a point, doublings have cleared the even part of its order.
    if isinstance(curve.equation, Edwards) and len(role.operands) == 2:
        return curve.point_count >> trailing_zeros(curve.cofactor)
    return None


def _cases(curve: Curve, role: Role) -> Iterator[_PointPair]:
    equation, rounds = curve.equation, _SAMPLED_BITS // curve.order.bit_length() + 2
    yield from _related(equation, _multiples(equation, curve.cofactor, rounds), "of the group")
    if role.domain != "curve":
        return
    only_odd = domain_exponent(curve, role) is not None
    even_part = 1 << trailing_zeros(curve.cofactor)
    outsiders = _multiples(equation, even_part if only_odd else 1, rounds)
    yield from _related(equation, outsiders, "outside the group")
    if not only_odd:
        small = [multiply(equation, curve.point_count // even_part, point) for point in outsiders]
        small += [*map(equation.double, small), *equation.points_at_infinity()]
        yield from _related(equation, small, "of small order")
    if isinstance(equation, Montgomery):
        yield from _related(equation.twist(), _multiples(equation.twist(), 1, rounds), "on the twist")


def _multiples(equation: Equation, factor: int, count: int) -> list[Point]:
    return [multiply(equation, factor, point) for point in itertools.islice(sample_points(equation), count)]


def _related(equation: Equation, points: Sequence[Point], where: str) -> Iterator[_PointPair]:
    """Pairs of these points: unrelated ones, and those in each relation that makes a special case of addition."""
    neutral = equation.identity
    for p, q in itertools.pairwise([*points, points[0]]):
        twice = equation.double(p)
        pairs = {
            "": (p, q),
            ", where Q = P": (p, p),
            ", where Q = -P": (p, equation.negate(p)),
            ", where Q = 2P": (p, twice),
            ", where Q = -2P": (p, equation.negate(twice)),
            ", where P is neutral": (neutral, q),
            ", where Q is neutral": (p, neutral),
            ", where both are neutral": (neutral, neutral),
        }
        for relation, pair in pairs.items():
            yield _PointPair(f"points {where}{relation}", equation, *pair)


def _operand(equation: Equation, point: Point, rng: random.Random) -> HeldPoint:
    field = equation.field
    scale, x, y = (field(*(rng.randrange(1, field.prime) for _ in range(field.degree))) for _ in range(3))
    return HeldPoint(point, scale, (x, y))
