"""Tests a formula against the affine group law, on samples of each kind of operand that its role can meet.

A role is a job in a curve library, such as doubling. curve/roles.py says which points each must be right for.
"""

import itertools
import random
from collections.abc import Iterator, Sequence

from ecgen.curve.group import multiply, sample_points
from ecgen.curve.models import Edwards, Equation, Montgomery, Point
from ecgen.curve.parameters import Curve
from ecgen.curve.role_trial import HeldPoint, Trial, Violation
from ecgen.curve.roles import ROLES, Role
from ecgen.field.shape import trailing_zeros
from ecgen.formula.graph import Formula

# Each case is sampled until the orders' bits add up to this: a small group needs more samples.
_SAMPLED_BITS = 600


def find_violation(curve: Curve, name: str, formula: Formula) -> Violation | None:
    """Sampled operands on which the formula is wrong, if any.
    Samples show most mistakes at once, and of what kind they are."""
    rng = random.Random(0)
    for equation, points, where in _samples(curve, ROLES[curve.model][name]):
        for relation, pair in _related(equation, points):
            trial = Trial(name, formula, equation, *(_operand(equation, point, rng) for point in pair))
            if violation := trial.violation(f"points {where}{relation}"):
                return violation
    return None


def domain_exponent(curve: Curve, role: Role) -> int | None:
    """The role is given only points whose order divides this number. None means that it is given any point."""
    if role.domain != "curve":
        return curve.order
    # Before an Edwards addition sees a point, doublings have cleared the even part of its order.
    if isinstance(curve.equation, Edwards) and len(role.operands) == 2:
        return curve.point_count >> trailing_zeros(curve.cofactor)
    return None


def _samples(curve: Curve, role: Role) -> Iterator[tuple[Equation, list[Point], str]]:
    """For each kind of point that the role can meet: its curve, some such points, and words for them."""
    equation, rounds = curve.equation, _SAMPLED_BITS // curve.order.bit_length() + 2
    yield equation, _multiples(equation, curve.cofactor, rounds), "of the group"
    if role.domain != "curve":
        return
    only_odd = domain_exponent(curve, role) is not None
    even_part = 1 << trailing_zeros(curve.cofactor)
    outsiders = _multiples(equation, even_part if only_odd else 1, rounds)
    yield equation, outsiders, "outside the group"
    if not only_odd:
        small = [multiply(equation, curve.point_count // even_part, point) for point in outsiders]
        small += [*map(equation.double, small), *equation.points_at_infinity()]
        yield equation, small, "of small order"
    if isinstance(equation, Montgomery):
        yield equation.twist(), _multiples(equation.twist(), 1, rounds), "on the twist"


def _multiples(equation: Equation, factor: int, count: int) -> list[Point]:
    return [multiply(equation, factor, point) for point in itertools.islice(sample_points(equation), count)]


def _related(equation: Equation, points: Sequence[Point]) -> Iterator[tuple[str, tuple[Point, Point]]]:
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
        yield from pairs.items()


def _operand(equation: Equation, point: Point, rng: random.Random) -> HeldPoint:
    field = equation.field
    scale, x, y = (field(*(rng.randrange(1, field.prime) for _ in range(field.degree))) for _ in range(3))
    return HeldPoint(point, scale, (x, y))
