"""The *forms*, or coordinate systems, of a point. Each takes the point and a non-zero scale, its Z if it has one."""

from collections.abc import Callable, Sequence

from ecgen.curve.models import INFINITY, Equation, Point
from ecgen.field.element import Element

Form = Callable[[Equation, Point, Element], list[Element]]


def affine(_curve: Equation, point: Point, _z: Element) -> list[Element]:
    return list(point.xy)


def jacobian(_curve: Equation, point: Point, z: Element) -> list[Element]:
    """(x Z^2, y Z^3, Z). The identity is anything with Z = 0."""
    if point == INFINITY:
        return [z - 1, z**2 - 1, z * 0]
    x, y = point.xy
    return [x * z**2, y * z**3, z]


def chudnovsky(curve: Equation, point: Point, z: Element) -> list[Element]:
    return [*jacobian(curve, point, z), z**2, z**3]


def projective(_curve: Equation, point: Point, z: Element) -> list[Element]:
    """(xZ, yZ, Z). An incomplete Edwards curve has (1 : 0 : 0) and (0 : 1 : 0) too, each for two opposite points."""
    if point.x is None or point.y is None:
        return [z * (point.x is None), z * (point.y is None), z * 0]
    return [point.x * z, point.y * z, z]


def extended(_curve: Equation, point: Point, z: Element) -> list[Element]:
    x, y = point.xy
    return [x * z, y * z, z, x * y * z]


def cached(curve: Equation, point: Point, z: Element) -> list[Element]:
    """(Y - X, Y + X, 2Z, 2dT): an Edwards point with the work done that adding it would start with."""
    difference, total, product = (part * z for part in cached_affine(curve, point, z))
    return [difference, total, 2 * z, product]


def cached_affine(curve: Equation, point: Point, _z: Element) -> list[Element]:
    x, y = point.xy
    return [y - x, y + x, 2 * curve.coefficients["d"] * x * y]


def x_only(_curve: Equation, point: Point, z: Element) -> list[Element]:
    return [z, z * 0] if point.x is None else [point.x * z, z]


def sum_and_difference(curve: Equation, point: Point, z: Element) -> list[Element]:
    big_x, big_z = x_only(curve, point, z)
    return [big_x + big_z, big_x - big_z]


def represents(form: Form, curve: Equation, values: Sequence[Element], point: Point) -> bool:
    """Whether the values are this point in this form, for some non-zero scale."""
    if form is jacobian:
        z = values[2]
        return not z if point == INFINITY else bool(z) and list(values) == jacobian(curve, point, z)
    if form is sum_and_difference:
        return represents(x_only, curve, [values[0] + values[1], values[0] - values[1]], point)
    unit = form(curve, point, curve.field(1))
    pairs = list(zip(values, unit, strict=True))[2::-1]  # Z first, as each zero test on symbols adds cases
    scale = next((value / part for value, part in pairs if part), curve.field(0))
    return bool(scale) and list(values) == form(curve, point, scale)
