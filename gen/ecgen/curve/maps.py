"""Isomorphisms between the models, extended to the points where their formulas divide by zero."""

from dataclasses import dataclass

from ecgen.curve.models import INFINITY, Edwards, Equation, Montgomery, Point, Weierstrass
from ecgen.field.element import Element


@dataclass(frozen=True)
class EdwardsMap:
    """x = delta*u/v, and y = (u-1)/(u+1), or its reciprocal if `flipped`."""

    montgomery: Montgomery
    delta: Element
    flipped: bool = False

    @property
    def edwards(self) -> Edwards:
        A, scale = self._sign * self.montgomery.A, self._sign * self.montgomery.B * self.delta**2
        return Edwards((A + 2) / scale, (A - 2) / scale)

    @property
    def _sign(self) -> int:
        return -1 if self.flipped else 1

    def to_edwards(self, point: Point) -> Point:
        field, sign = self.delta.field, self._sign
        if point == INFINITY:
            return Point(field(0), field(1))
        u, v = point.xy
        if not u:
            return Point(field(0), field(-1))
        return Point(self.delta * u / v if v else None, (u - sign) / (u + sign) if u + sign else None)

    def to_montgomery(self, point: Point) -> Point:
        field, x, y = self.delta.field, point.x, point.y
        if y == 1:
            return INFINITY
        u = self._sign * (field(-1) if y is None else (1 + y) / (1 - y))
        return Point(u, self.delta * u / x if x else field(0))


@dataclass(frozen=True)
class WeierstrassMap:
    """x = x_scale*(u + A/3) and y = y_scale*v, where y_scale^2 = B*x_scale^3."""

    montgomery: Montgomery
    x_scale: Element
    y_scale: Element

    @property
    def weierstrass(self) -> Weierstrass:
        A = self.montgomery.A
        return Weierstrass((3 - A**2) / 3 * self.x_scale**2, (2 * A**3 - 9 * A) / 27 * self.x_scale**3)

    def to_weierstrass(self, point: Point) -> Point:
        if point == INFINITY:
            return point
        u, v = point.xy
        return Point(self.x_scale * (u + self.montgomery.A / 3), self.y_scale * v)

    def to_montgomery(self, point: Point) -> Point:
        if point == INFINITY:
            return point
        x, y = point.xy
        return Point(x / self.x_scale - self.montgomery.A / 3, y / self.y_scale)


def edwards_forms(curve: Montgomery) -> list[EdwardsMap]:
    """The curve's Edwards forms with a = -1, and then those with a = 1. If it has neither, those with delta = 1."""
    maps = [
        EdwardsMap(curve, delta, flipped)
        for a in (-1, 1)
        for flipped, shift in ((False, 2), (True, -2))
        if (delta := ((curve.A + shift) / (a * curve.B)).sqrt())
    ]
    return maps or [EdwardsMap(curve, curve.field(1), flipped) for flipped in (False, True)]


def montgomery_to_edwards(curve: Montgomery) -> list[EdwardsMap]:
    """The same forms, the complete ones first."""
    return sorted(edwards_forms(curve), key=lambda found: not found.edwards.is_complete())


def any_montgomery_form(curve: Edwards) -> EdwardsMap:
    """The form with delta = 1. It takes no square root, but its B may be anything."""
    gap = curve.a - curve.d
    return EdwardsMap(Montgomery(2 * (curve.a + curve.d) / gap, 4 / gap), curve.field(1))


def edwards_to_montgomery(curve: Edwards) -> EdwardsMap:
    """The form with B = 1 where there is one, by u = (1+y)/(1-y) if that gives it."""
    form = any_montgomery_form(curve)
    for sign in (1, -1):
        if delta := (sign * form.montgomery.B).sqrt():
            return EdwardsMap(Montgomery(sign * form.montgomery.A, curve.field(1)), delta, flipped=sign < 0)
    return form


def montgomery_to_weierstrass(curve: Montgomery) -> WeierstrassMap:
    return WeierstrassMap(curve, 1 / curve.B, 1 / curve.B)


def weierstrass_to_montgomery(curve: Weierstrass, root: Element) -> WeierstrassMap | None:
    """The form that puts the point (root, 0) at the origin, if there is one; B = 1 where possible."""
    scale = (3 * root**2 + curve.a).sqrt()
    if scale is None:
        return None
    for x_scale in (scale, -scale):
        if y_scale := (x_scale**3).sqrt():
            return WeierstrassMap(Montgomery(3 * root / x_scale, curve.field(1)), x_scale, y_scale)
    return WeierstrassMap(Montgomery(3 * root / scale, 1 / scale), scale, scale)


def weierstrass_form(curve: Equation) -> Weierstrass:
    if isinstance(curve, Edwards):
        curve = any_montgomery_form(curve).montgomery
    return montgomery_to_weierstrass(curve).weierstrass if isinstance(curve, Montgomery) else curve
