"""Decides whether a formula does its role's job (see roles.py) for all operands, by script/checking/cases.py.

The operands P and Q get unknown coordinates, and the role's test (role_trial.py) runs on those. Wherever the formula
or the group law asks whether a value is zero, the operands split into two cases, and the test runs again for each.
A case in which the test fails is harmless if it holds no operands that the role can meet. It refutes the formula if
such operands are found. If neither can be shown, the formula is only sampled.

Operands are taken one *family* at a time, such as "any P, and Q = -P". A case's *chain* is its equations.
"""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ecgen.curve.case_points import Chain, Values, finite_part, is_solvable, solutions
from ecgen.curve.group import multiply, sample_points
from ecgen.curve.models import Edwards, Equation, Montgomery, Point
from ecgen.curve.parameters import Curve
from ecgen.curve.role_check import domain_exponent, find_violation
from ecgen.curve.role_trial import HeldPoint, Trial, Violation
from ecgen.curve.roles import ROLES, Role
from ecgen.curve.symbols import Space
from ecgen.field.element import Element
from ecgen.formula.graph import Formula
from ecgen.script.checking.algebra import TermBudget, TooLargeError

MAX_TERMS = 1_500_000
_MAX_FAMILIES = 200
_DRAWS = 24
_UNKNOWNS = ((0, 1, 2), (3, 4, 5))  # x, y and the scale of P, and of Q
_UNIT = 6  # the unknown that stands for i in F_{p^2}

# P and Q. Each is a given point, or None for any affine one; Q may also be a given multiple of P.
Fixed = tuple[Point | None, Point | int | None]


@dataclass(frozen=True)
class RoleDecision:
    """The verdict on a formula. It is `exact` if the formula is proved right, or shown wrong by a `violation`."""

    exact: bool
    violation: Violation | None = None


def decide_role(curve: Curve, name: str, formula: Formula) -> RoleDecision:
    if violation := find_violation(curve, name, formula):
        return RoleDecision(True, violation)
    role, exact = ROLES[curve.model][name], True
    exponent = domain_exponent(curve, role)
    sides = [curve.equation, *([curve.equation.twist()] if isinstance(curve.equation, Montgomery) else [])]
    for equation in sides:
        infinite = [p for p in equation.points_at_infinity() if _order_divides(equation, exponent, p)]
        second = [None, *infinite] if len(role.operands) > 1 else [equation.identity]
        families: list[Fixed] = list(itertools.product([None, *infinite], second))
        families += [(None, sign * k) for k in _special_multiples(equation, role) for sign in (1, -1)]
        for fixed in itertools.islice(families, _MAX_FAMILIES):
            family = _Family(curve, equation, name, formula, fixed)
            decision = family.decide()
            if decision.violation:
                return decision
            exact &= decision.exact
            families += [narrower for narrower in family.narrower if narrower not in families]
        exact &= len(families) <= _MAX_FAMILIES
    return RoleDecision(exact)


def _special_multiples(equation: Equation, role: Role) -> tuple[int, ...]:
    """Each k for which Q = ±kP gets a family of its own, since substituting is far cheaper than solving."""
    if isinstance(equation, Edwards) or len(role.operands) == 1:
        return ()
    return (1, 2) if role.domain == "generic" else (1,)


def _order_divides(equation: Equation, exponent: int | None, point: Point) -> bool:
    return exponent is None or multiply(equation, exponent, point) == equation.identity


class _Family:
    """All pairs of operands of one form, such as "any P, and Q = -P". `fixed` gives that form."""

    def __init__(self, curve: Curve, equation: Equation, name: str, formula: Formula, fixed: Fixed) -> None:
        self.curve, self.equation, self.name, self.formula, self.fixed = curve, equation, name, formula, fixed
        self.role = ROLES[curve.model][name]
        self.exponent = domain_exponent(curve, self.role)
        self.has_odd_order = (self.exponent or 2) % 2 == 1 or curve.point_count % 2 == 1
        self.affine = [unknowns for unknowns, point in zip(_UNKNOWNS, fixed, strict=True) if point is None]
        self.space = Space(equation.field, _UNIT, TermBudget(MAX_TERMS))
        self._constants: Values = {_UNIT: equation.field(0, 1)} if equation.field.degree == 2 else {}
        self.rng = random.Random(0)
        self.narrower: dict[Fixed, None] = {}  # the families to which some cases are left

    def decide(self) -> RoleDecision:
        space, exact = self.space, True
        symbols = {index: space.unknown(index) for index in range(_UNIT)}
        for x, y, _ in self.affine:
            self._put_on_curve(symbols[x], symbols[y])
        if self.has_odd_order:
            space.exclude(symbols[y] for _, y, _ in self.affine)
        first, second = self._operands(symbols)
        trial = Trial(self.name, self.formula, self.equation, first, second)
        space.exclude([first.scale, second.scale])
        if self.has_odd_order and isinstance(self.equation, Edwards):
            self._exclude_denominators(first.point, first.point)
            self._exclude_denominators(first.point, second.point)
            self._exclude_denominators(self.equation.double(first.point), second.point)
        if self.fixed == (None, None):
            multiples = (self._multiple(k, first.point) for k in _special_multiples(self.equation, self.role))
            space.exclude(second.point.xy[0] - point.xy[0] for point in multiples)
        for case in space.split():
            chain = [relation for relation in space.cases.relations(case) if relation.variable != _UNIT]
            try:
                if self._is_narrowed(chain) or self._passes(trial):
                    continue
            except TooLargeError:
                exact = False
            if violation := self._search(chain):
                return RoleDecision(True, violation)
            try:
                exact = exact and self._is_outside(first.point, second.point)
            except TooLargeError:
                exact = False
        return RoleDecision(exact and space.cases.complete)

    def _operands(self, values: Values) -> list[HeldPoint]:
        operands: list[HeldPoint] = []
        for point, (x, y, scale) in zip(self.fixed, _UNKNOWNS, strict=True):
            if isinstance(point, int):
                point = self._multiple(point, operands[0].point)
            operands.append(
                HeldPoint(point or Point(values[x], values[y]), values[scale], (values[x], values[y]))
            )
        return operands

    def _multiple(self, k: int, point: Point) -> Point:
        point = self.equation.double(point) if abs(k) == 2 else point
        return point if k > 0 else self.equation.negate(point)

    def _put_on_curve(self, x: Element, y: Element) -> None:
        equation = self.equation
        if isinstance(equation, Edwards):
            self.space.relate((x * y) ** 2, (equation.a * x * x + y * y - 1) / equation.d)
        else:
            self.space.relate(y * y, equation.y_squared(x))

    def _exclude_denominators(self, p: Point, q: Point) -> None:
        """States that the denominators of Edwards addition are not 0.

        For points of odd order, that is Theorem 1 of Hisil, Wong, Carter and Dawson, with its corollaries.
        """
        (x1, y1), (x2, y2), coefficients = p.xy, q.xy, self.equation.coefficients
        product = coefficients["d"] * x1 * x2 * y1 * y2
        self.space.exclude([1 + product, 1 - product, y1 * y2 + coefficients["a"] * x1 * x2])

    @staticmethod
    def _passes(trial: Trial) -> bool:
        try:
            return trial.passes()
        except ZeroDivisionError:
            # The group law never divides by zero, so an earlier answer was not true here.
            return False

    def _is_outside(self, p: Point, q: Point) -> bool:
        """Whether the algebra shows that the case holds no operands of the role, beyond those of other cases."""
        if self.space.is_contradictory():
            return True
        if not self.has_odd_order or len(self.affine) < 2:
            return False
        # `is_even` says that P - Q has even order, which cannot be if P and Q have odd order.
        if isinstance(self.equation, Edwards):
            is_even = p != q and p.xy[0] * q.xy[1] == p.xy[1] * q.xy[0]
        else:
            is_even = p.x != q.x and not self.equation.add(p, self.equation.negate(q)).y
        return is_even or self.space.is_contradictory()

    def _is_narrowed(self, chain: Chain) -> bool:
        """Whether the case needs no test here. Either it has no solution, or it leaves P or Q only a few values.

        Each of those values becomes a family of its own, in `narrower`.
        """
        finite = finite_part(chain, {_UNIT})
        if not is_solvable(finite):
            return False
        found = list(solutions(finite, self._constants, self.equation.field))
        solved = {relation.variable for relation in finite}
        known = [unknowns for unknowns in self.affine if {*unknowns[:2]} <= solved]
        for values in filter(self._is_in_domain, found if known else ()):
            p, q = (
                Point(values[unknowns[0]], values[unknowns[1]]) if unknowns in known else point
                for unknowns, point in zip(_UNKNOWNS, self.fixed, strict=True)
            )
            assert not isinstance(p, int)
            self.narrower[p, q] = None
        return bool(known) or not found

    def _is_in_domain(self, values: Values) -> bool:
        """Whether the role can meet each point whose coordinates are among these values."""
        points = (Point(values[x], values[y]) for x, y, _ in self.affine if x in values and y in values)
        return all(_order_divides(self.equation, self.exponent, point) for point in points)

    def _search(self, chain: Chain) -> Violation | None:
        """Looks among the solutions of a case for operands on which the formula is wrong."""
        if not is_solvable(chain):
            return None
        field, finite = self.equation.field, finite_part(chain, {_UNIT})
        rest = [relation for relation in chain if relation not in finite]
        for start in filter(self._is_in_domain, solutions(finite, self._constants, field)):
            for free in self._draws():
                for values in solutions(rest, {**free, **start}, field):
                    if violation := self._violation_at(values):
                        return violation
        return None

    def _violation_at(self, values: Values) -> Violation | None:
        if not all(values[scale] for _, _, scale in _UNKNOWNS) or not self._is_in_domain(values):
            return None
        return Trial(self.name, self.formula, self.equation, *self._operands(values)).violation("some points")

    def _draws(self) -> Iterator[Values]:
        """Values for the free unknowns: those of points in the domain, at first with the scale 1."""
        field, points = self.equation.field, self._domain_points
        for draw in range(_DRAWS):
            values: dict[int, Element] = {}
            for unknowns in _UNKNOWNS:
                scale = field(self.rng.randrange(1, field.prime) if draw else 1)
                values |= dict(zip(unknowns, (*self.rng.choice(points).xy, scale), strict=True))
            yield values

    @cached_property
    def _domain_points(self) -> list[Point]:
        equation = self.equation
        points = [self.curve.generator] if equation == self.curve.equation else []  # the twist has none
        factor = self.curve.point_count // self.exponent if self.exponent else 1
        points += (multiply(equation, factor, p) for p in itertools.islice(sample_points(equation), _DRAWS))
        return [point for point in points if point.x is not None and point.y is not None]
