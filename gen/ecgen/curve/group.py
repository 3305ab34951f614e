"""Multiples and orders of points, in any model."""

import math
import random
from collections.abc import Iterable, Iterator
from itertools import islice

from ecgen.curve import jacobian
from ecgen.curve.maps import any_montgomery_form, montgomery_to_weierstrass, weierstrass_form
from ecgen.curve.models import INFINITY, Edwards, Equation, Montgomery, Point, Weierstrass

_LISTABLE_FIELD = 1024
_SAMPLES = 16


def multiply(curve: Equation, k: int, point: Point) -> Point:
    """[k]point, for any integer and any point of the curve. It is computed on the Weierstrass form."""
    if isinstance(curve, Edwards):
        form = any_montgomery_form(curve)
        return form.to_edwards(multiply(form.montgomery, k, form.to_montgomery(point)))
    if isinstance(curve, Montgomery):
        shift = montgomery_to_weierstrass(curve)
        return shift.to_montgomery(multiply(shift.weierstrass, k, shift.to_weierstrass(point)))
    point = point if k >= 0 else curve.negate(point)
    return point if point == INFINITY else jacobian.multiply(abs(k), *point.xy, curve.a)


def first_of_order(curve: Equation, order: int, points: Iterable[Point]) -> Point | None:
    """The first of `points` that has this prime order."""
    identity = curve.identity
    return next((p for p in points if p != identity and multiply(curve, order, p) == identity), None)


def sample_points(curve: Equation) -> Iterator[Point]:
    """Endless affine points, the same on every run. The curve must have one."""
    field, rng = curve.field, random.Random(0)
    while True:
        yield from curve.lift(field(*(rng.randrange(field.prime) for _ in range(field.degree))))[:1]


def hasse_interval(field_size: int) -> tuple[int, int]:
    """The least and the greatest number of points that a curve can have."""
    width = math.isqrt(4 * field_size)
    return field_size + 1 - width, field_size + 1 + width


def has_point_count(equation: Equation, order: int, cofactor: int) -> bool:
    """Whether the curve has order*cofactor points, where `order` is prime."""
    curve, size, count = weierstrass_form(equation), equation.field.size, order * cofactor
    low, high = hasse_interval(size)
    if not low <= count <= high:
        return False
    if size <= _LISTABLE_FIELD:
        return sum(1 for _ in curve.points()) == count
    if order > high - low:
        # The interval holds one multiple of the order, so one point of that order is a proof.
        for point in islice(sample_points(curve), _SAMPLES):
            if (cleared := multiply(curve, cofactor, point)) != INFINITY:
                return multiply(curve, order, cleared) == INFINITY
    # Above 49 elements, only the true count annihilates both the curve and its twist (Mestre; Cremona
    # and Sutherland). A wrong one fails on at least half of the points of one of them.
    return _annihilates(count, curve) and _annihilates(2 * size + 2 - count, curve.twist())


def _annihilates(count: int, curve: Weierstrass) -> bool:
    return all(multiply(curve, count, point) == INFINITY for point in islice(sample_points(curve), _SAMPLES))
