"""What is known of points in one case of a routine's proof. facts.py has the same for elements and bits."""

import math
from functools import cached_property

from ecgen.prove.core.cases import ProofCase
from ecgen.prove.core.listing import NotProved
from ecgen.prove.group.bits import CLEAR, Bit
from ecgen.prove.group.curve import Group, constant_of
from ecgen.prove.group.facts import Facts
from ecgen.prove.group.forms import HOMOGENEOUS, JACOBIAN, Coordinates, PointForm
from ecgen.prove.group.lattice import has_only_zero_within
from ecgen.prove.group.multiples import (
    BasePoint,
    Multiple,
    PointTerm,
    SecretScalar,
    greatest_magnitude,
    is_never_zero,
    recoded_bit,
)
from ecgen.prove.group.ring import Polynomial

IDENTITY = Multiple()
XY = tuple[Polynomial, Polynomial]


class StoredPoint:
    """A point in some form. Its coordinates are spelt out only if a routine computes with them one by one.

    On a Weierstrass curve, its X and Y may have the extra factors twist^2 and twist^3; see `weierstrass.py`.
    """

    def __init__(self, facts: "PointFacts", multiple: Multiple, form: PointForm, twist: Polynomial) -> None:
        self.facts, self.multiple, self.form, self.twist = facts, multiple, form, twist

    @cached_property
    def coordinates(self) -> Coordinates:
        facts, ring = self.facts, self.facts.ring
        if self.form is JACOBIAN and facts.is_identity(self.multiple):
            return ring.unknown(), ring.unknown(), facts.zero
        if self.form is HOMOGENEOUS and facts.is_identity(self.multiple):
            return facts.zero, ring.unknown(is_unit=True), facts.zero
        x, y = facts.xy(self.multiple)
        return self.form.write(x * self.twist**2, y * self.twist**3, ring.unknown(is_unit=True), facts.b)


class PointFacts(Facts):
    """A point is a `Multiple` of base points. It gets an x and a y only when a routine or a contract needs them."""

    def __init__(self, group: Group, case: ProofCase) -> None:
        super().__init__(group.field, case)
        self.group, (self.a, self.b) = group, group.coefficients(self.ring)
        self._orders: dict[BasePoint, int] = {}  # a multiple of each one's order
        self._affine: set[BasePoint] = set()  # the base points that are known to have an x and a y
        self._xy: dict[Multiple, XY] = {}
        self._at: dict[XY, Multiple] = {}
        x, y = (constant_of(self.ring, value) for value in group.generator)
        self.generator = self.unknown_point(group.order, (x, y))
        if group.is_edwards:
            self._place(IDENTITY, (self.zero, self.one))

    def unknown_point(self, order: int, xy: XY | None = None) -> Multiple:
        """Any point whose order divides this one; on an Edwards curve, any such affine point."""
        point = Multiple([(PointTerm(base := BasePoint()), 1)])
        self._orders[base] = order
        if xy or self.group.is_edwards:
            self._affine.add(base)
            self._place(point, xy or (self.ring.unknown(), self.ring.unknown()))
        return point

    def point_at(self, x: Polynomial, y: Polynomial) -> Multiple | None:
        """None if (x, y) is not on the curve."""
        if (x, y) not in self._at:
            left, right = self.group.equation(x, y)
            if not self.is_zero(left - right):
                return None
            self.unknown_point(self.group.point_count, (x, y))
        return self._at[x, y]

    def xy(self, point: Multiple) -> XY:
        """The affine coordinates of a point. On a Weierstrass curve, the caller knows that it is not the identity."""
        if point not in self._xy:
            if self.group.is_edwards and not self.is_affine(point):
                raise NotProved("it takes the coordinates of a point that may be at infinity")
            self._place(point, (self.ring.unknown(), self.ring.unknown()))
        return self._xy[point]

    def _place(self, point: Multiple, xy: XY) -> None:
        x, y = xy
        for multiple, place in ((point, xy), (point * -1, (-x, y) if self.group.is_edwards else (x, -y))):
            self._xy.setdefault(multiple, place)
            self._at.setdefault(place, multiple)

    def is_affine(self, point: Multiple) -> bool:
        """Whether a point of an Edwards curve is shown to be affine. The points at infinity have order 2 or 4."""
        return self.group.is_complete or self.has_order(point, self.group.odd_count) or point in self._xy

    def has_order(self, point: Multiple, order: int) -> bool:
        """Whether its order is shown to divide this one."""
        bounds = self._orders
        return all(
            bounds[term.base] == order or weight * order % bounds[term.base] == 0
            for term, weight in point.terms.items()
        )

    def recognised(self, form: PointForm, values: Coordinates) -> StoredPoint:
        """The point that these elements hold."""
        big_x, big_y, z = form.read(values)
        if form is JACOBIAN and not z:
            return StoredPoint(self, IDENTITY, form, self.one)
        scale = z.reciprocal()
        twist, x, y = self.one, big_x * scale, big_y * scale
        if not self.group.is_edwards and form is not HOMOGENEOUS:
            x, y = x * scale, y * scale**2
            if (x, y) not in self._at and x and y:
                guess = y.without_units()[0] * x.without_units()[0].reciprocal()
                for twist in (guess, -guess, self.one):
                    if (x * twist**-2, y * twist**-3) in self._at:
                        break
                x, y = x * twist**-2, y * twist**-3
        point = self.point_at(x, y)
        if point is None or list(form.write(x * twist**2, y * twist**3, z, self.b)) != list(values):
            raise NotProved(f"it is given what is not shown to be a point in {form.name} coordinates")
        return StoredPoint(self, point, form, twist)

    def are_equal(self, first: Multiple, second: Multiple) -> bool:
        if len({term.base for term in (*first.terms, *second.terms)}) <= 1:
            return self.is_identity(first - second)
        if not self.group.is_edwards and (self.is_identity(first) or self.is_identity(second)):
            return self.is_identity(first) and self.is_identity(second)
        return all(self.is_zero(a - b) for a, b in zip(self.xy(first), self.xy(second), strict=True))

    def is_identity(self, point: Multiple) -> bool:
        point = self._simplified(point)
        match list(point.terms.items()):
            case []:
                return True
            case [(PointTerm(base, _, factor), weight)] if factor == CLEAR:
                return self._has_order(base, math.gcd(weight, self._orders[base]))
        return self.case.holds(("identity", frozenset([point, self._simplified(point * -1)])))

    def _has_order(self, base: BasePoint, divisor: int) -> bool:
        """Whether [divisor] times the base is the identity. If so, the divisor becomes the bound of its order."""
        if divisor > 1 or base not in self._affine:
            answer = self.case.holds(("order", base, divisor))
        elif self.group.is_edwards:
            x, y = self._xy[Multiple([(PointTerm(base), 1)])]
            answer = self.is_zero(x) and self.is_zero(y - 1)
        else:
            answer = False
        if answer:
            self._orders[base] = divisor
        return answer

    def _simplified(self, point: Multiple) -> Multiple:
        """The same point, with lambda as a number, a scalar in place of all its bits, and least weights.

        A point is multiplied by lambda only if it lies in the group.
        """
        eigenvalue, terms = self.group.eigenvalue, []
        for (base, power, factor), weight in point.terms.items():
            weight *= eigenvalue**power
            terms.append((PointTerm(base, 0, factor), weight))
            found = recoded_bit(factor)
            if found and found[1:] == (0, 0) and self.group.order % self._orders[base] == 0:
                # This adds 0: the weight times K_0 + K_1 lambda + ... - k, where K_j is minus the sum of 2^i sign_i.
                recoding = found[0]
                terms.append((PointTerm(base, 0, recoding.scalar), -weight))
                terms += [
                    (PointTerm(base, 0, recoding.bit(part, position)), -weight * eigenvalue**part << position)
                    for part in range(len(recoding.bounds))
                    for position in range(recoding.length)
                ]
        return Multiple(
            (term, weight % self._orders[term.base]) for term, weight in Multiple(terms).terms.items()
        )

    def is_never_identity(self, point: Multiple) -> bool:
        """Whether the point is shown to differ from the identity, for every value of the secret bits.

        The point must be [v_0 + v_1 lambda + ...]P, for a P of prime order. Parity shows that the vector v is not 0,
        and it is too short to be any other way to write 0 modulo the order.
        """
        if all(term.factor == CLEAR for term in point.terms):
            return not self.is_identity(point)
        base, group = next(iter(point.terms)).base, self.group
        vector: list[dict[Bit, int]] = [{} for _ in range(group.dimension)]
        for term, weight in point.terms.items():
            if term.base is not base or term.power >= len(vector) or isinstance(term.factor, SecretScalar):
                return False
            vector[term.power][term.factor] = weight
        box = [*map(greatest_magnitude, vector)]
        is_short = has_only_zero_within(group, box) if any(box[1:]) else box[0] < group.order
        has_prime_order = self._orders[base] == group.order and not self._has_order(base, 1)
        return has_prime_order and is_short and any(map(is_never_zero, vector))
