"""Finds a cheap map psi that acts on a curve's group as a multiplication by lambda.

On a Weierstrass curve every candidate is (x, y) -> (u^2 x, u^3 y), perhaps after conjugating x and y. Without
conjugation these are the automorphisms, of which j = 0 and j = 1728 have more than 1 and -1. With it they are
Galbraith, Lin and Scott's maps, which exist on twists of curves over F_p. Each permutes the curve's points, so it
maps the only subgroup of order r to itself, and lambda is a root of unity modulo r.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ecgen.curve.lattice import Lattice, reduced_lattice
from ecgen.curve.maps import weierstrass_form
from ecgen.curve.models import Edwards, Montgomery, Point, Weierstrass
from ecgen.curve.parameters import Curve
from ecgen.errors import CheckError
from ecgen.field.element import Element, Field

# By the order of lambda: the degree of its cyclotomic polynomial, and that polynomial.
_CYCLOTOMIC = {
    3: (2, "psi^2 + psi + 1"),
    4: (2, "psi^2 + 1"),
    6: (2, "psi^2 - psi + 1"),
    8: (4, "psi^4 + 1"),
    12: (4, "psi^4 - psi^2 + 1"),
}


@dataclass(frozen=True)
class Scaling:
    """(x, y) -> (cx x, cy y), after conjugation if it `conjugates`."""

    conjugates: bool
    cx: Element
    cy: Element

    @property
    def constants(self) -> dict[str, Element]:
        return {"cx": self.cx, "cy": self.cy}

    def __call__(self, point: Point) -> Point:
        x, y = (_conjugate_if(self.conjugates, value) for value in point.xy)
        return Point(self.cx * x, self.cy * y)

    def __str__(self) -> str:
        return "(cx conj(x), cy conj(y))" if self.conjugates else "(cx x, cy y)"


@dataclass(frozen=True)
class MontgomeryMotion:
    """psi on an Edwards curve where it is no scaling: it scales and shifts the point's Montgomery coordinates.

    It is defined on all points of the group but the identity.
    """

    conjugates: bool
    cu: Element
    shift: Element
    cv: Element

    @property
    def constants(self) -> dict[str, Element]:
        return {"cu": self.cu, "shift": self.shift, "cv": self.cv}

    def __call__(self, point: Point) -> Point:
        x, y = (_conjugate_if(self.conjugates, value) for value in point.xy)
        u = (1 + y) / (1 - y)
        u, v = self.cu * u + self.shift, self.cv * u / x
        return Point(u / v, (u - 1) / (u + 1))

    def __str__(self) -> str:
        moved = "(cu conj(u) + shift, cv conj(v))" if self.conjugates else "(cu u + shift, cv v)"
        return f"the point whose (u, v) is {moved}, where u = (1 + y)/(1 - y) and v = u/x"


Map = Scaling | MontgomeryMotion


@dataclass(frozen=True)
class Endomorphism:
    psi: Map
    eigenvalue: int
    period: int  # the order of lambda
    lattice: Lattice

    @property
    def dimension(self) -> int:
        return self.lattice.dimension

    @property
    def polynomial(self) -> str:
        return _CYCLOTOMIC[self.period][1]

    @property
    def class_size(self) -> int:
        """The points +-psi^i(P), which Pollard's rho can treat as one."""
        return math.lcm(2, self.period)


def find_endomorphism(curve: Curve) -> Endomorphism | None:
    """The cheapest of the maps that split a scalar into the most parts. A Montgomery ladder has no use for one."""
    if isinstance(curve.equation, Montgomery):
        return None
    periods = {psi: _period(psi, curve.generator) for psi in _maps(curve.equation)}
    useful = [psi for psi, period in periods.items() if period in _CYCLOTOMIC]
    if not useful:
        return None
    psi = min(useful, key=lambda psi: (-_CYCLOTOMIC[periods[psi]][0], _cost(psi)))
    period, image, scalars = periods[psi], psi(curve.generator), Field(curve.order)
    for root in scalars.roots([scalars(-1), *[scalars(0)] * (period - 1), scalars(1)]):
        eigenvalue = root.real
        if all(root**n != 1 for n in range(1, period)) and curve.multiply(eigenvalue) == image:
            lattice = reduced_lattice(curve.order, eigenvalue, _CYCLOTOMIC[period][0])
            return Endomorphism(psi, eigenvalue, period, lattice)
    raise CheckError(f"psi(G) is no [lambda]G on {curve.name}; check its order and cofactor")


def _conjugate_if(conjugates: bool, value: Element) -> Element:
    return value.conjugate() if conjugates else value


def _maps(equation: Weierstrass | Edwards) -> Iterator[Map]:
    form = weierstrass_form(equation)
    for conjugates in (False, True)[: equation.field.degree]:
        for u in _scales(form, conjugates):
            scaling = Scaling(conjugates, u**2, u**3)
            yield _on_edwards(equation, scaling) if isinstance(equation, Edwards) else scaling


def _scales(curve: Weierstrass, conjugates: bool) -> list[Element]:
    """Every u for which (u^2 x, u^3 y) maps the curve, or its conjugate, to the curve."""
    a, b, zero = curve.a, curve.b, curve.field(0)
    old_a, old_b = _conjugate_if(conjugates, a), _conjugate_if(conjugates, b)
    # u^4 old_a = a and u^6 old_b = b. If a or b is 0, one equation is left; else their quotient gives u^2.
    degree, low, high = (2, b * old_a, a * old_b) if a and b else (4, a, old_a) if a else (6, b, old_b)
    polynomial = [-low, *[zero] * (degree - 1), high]
    return [u for u in curve.field.roots(polynomial) if u**4 * old_a == a and u**6 * old_b == b]


def _on_edwards(curve: Edwards, scaling: Scaling) -> Map:
    """Carries a map of the curve's Weierstrass form, whose coordinates are ((u + A/3)/B, v/B), over to the curve."""
    conjugates, gap = scaling.conjugates, curve.a - curve.d
    third_of_a, ratio = 2 * (curve.a + curve.d) / (3 * gap), _conjugate_if(conjugates, gap) / gap
    cu, cv = scaling.cx * ratio, scaling.cy * ratio
    shift = cu * _conjugate_if(conjugates, third_of_a) - third_of_a
    if cu == 1 and not shift:
        return Scaling(conjugates, 1 / cv, cu)
    return MontgomeryMotion(conjugates, cu, shift, cv)


def _period(psi: Map, generator: Point) -> int:
    point = generator
    for period in range(1, max(_CYCLOTOMIC) + 1):
        if (point := psi(point)) == generator:
            return period
    raise CheckError("psi does not permute the generator's multiples; check the curve's order and cofactor")


def _cost(psi: Map) -> tuple[bool, int, bool, list[int]]:
    """A key by which cheaper maps come first. The constants themselves break ties."""
    parts = [part for value in psi.constants.values() for part in value.parts]
    return isinstance(psi, MontgomeryMotion), sum(part > 1 for part in parts), psi.conjugates, parts
