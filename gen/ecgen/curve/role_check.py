"""Tests a formula against the affine group law, on every kind of operand that its role can meet."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ecgen.curve import coordinates as forms
from ecgen.curve.elements import Element
from ecgen.curve.group import multiply, sample_points
from ecgen.curve.models import INFINITY, Edwards, Equation, Montgomery, Point, Weierstrass
from ecgen.curve.parameters import Curve
from ecgen.curve.roles import ROLES, Role
from ecgen.field.shape import trailing_zeros
from ecgen.formula.evaluate import evaluate
from ecgen.formula.graph import Formula

# Each case is sampled until the orders' bits add up to this: a small group needs more samples.
_SAMPLED_BITS = 600


@dataclass(frozen=True)
class _Case:
    label: str
    equation: Equation
    p: Point
    q: Point


def find_violation(curve: Curve, name: str, formula: Formula) -> str | None:
    """The kind of operand on which the formula is wrong in the role of this name, if there is one."""
    role, rng = ROLES[curve.model][name], random.Random(0)
    trial = _Trial(role, formula, rng)
    judge = {"co_z_double": trial.co_z_double, "co_z_add": trial.co_z_add}.get(name, trial.multiple_and_sum)
    if name.startswith("ladder"):
        judge = trial.ladder_step
    return next((case.label for case in _cases(curve, role) if not judge(case)), None)


def _cases(curve: Curve, role: Role) -> Iterator[_Case]:
    equation, rounds = curve.equation, _SAMPLED_BITS // curve.order.bit_length() + 2
    yield from _related(equation, _multiples(equation, curve.cofactor, rounds), "of the group")
    if role.domain != "curve":
        return
    # Before an Edwards addition sees a point, doublings have cleared the even part of its order.
    only_odd = isinstance(equation, Edwards) and len(role.operands) == 2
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


def _related(equation: Equation, points: Sequence[Point], where: str) -> Iterator[_Case]:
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
            yield _Case(f"points {where}{relation}", equation, *pair)


@dataclass(frozen=True)
class _Trial:
    """Each public method says whether the formula passes a case. One outside the role's domain passes."""

    role: Role
    formula: Formula
    rng: random.Random

    def multiple_and_sum(self, case: _Case) -> bool:
        role, equation, p = self.role, case.equation, case.p
        operands = (p, case.q)[: len(role.operands)]
        if role.operands[-1] in (forms.affine, forms.chudnovsky) and case.q == INFINITY:
            return True
        if role.domain == "unequal" and p == case.q:
            return True
        expected = p
        for _ in range(trailing_zeros(role.multiple)):
            expected = equation.double(expected)
        if len(operands) == 2:
            expected = equation.add(expected, case.q)
        outputs = self._run(self._encode(equation, operands))
        if role.domain == "generic" and not outputs[2] and _is_exceptional(case):
            return True
        return forms.represents(role.result, equation, outputs, expected)

    def co_z_double(self, case: _Case) -> bool:
        if case.p == INFINITY:
            return True
        *pairs, z = self._run(self._encode(case.equation, [case.p]))
        return _share_z(case, pairs, z, case.equation.double(case.p))

    def co_z_add(self, case: _Case) -> bool:
        equation, z = case.equation, self._scale(case.equation)
        if INFINITY in (case.p, case.q) or case.p.x == case.q.x:
            return True
        inputs = [value for point in (case.p, case.q) for value in forms.jacobian(equation, point, z)[:2]]
        *pairs, factor = self._run(inputs)
        return _share_z(case, pairs, z * factor, equation.add(case.p, case.q))

    def ladder_step(self, case: _Case) -> bool:
        equation, p, q = case.equation, case.p, case.q
        u = equation.add(q, equation.negate(p)).x
        if not u:
            return True
        inputs = self._encode(equation, (p, q))
        choices = [(p, inputs[:2]), (q, inputs[2:])] if len(self.role.operands) == 3 else [(p, [])]
        for doubled, copy in choices:
            outputs = self._run([u, *inputs, *copy])
            results = ((outputs[:2], equation.double(doubled)), (outputs[2:], equation.add(p, q)))
            if not all(forms.represents(self.role.result, equation, *result) for result in results):
                return False
        return True

    def _scale(self, equation: Equation) -> Element:
        field = equation.field
        return field(*(self.rng.randrange(1, field.prime) for _ in range(field.degree)))

    def _encode(self, equation: Equation, points: Sequence[Point]) -> list[Element]:
        pairs = zip(self.role.operands, points, strict=False)
        return [value for form, point in pairs for value in form(equation, point, self._scale(equation))]

    def _run(self, inputs: Sequence[Element]) -> list[Element]:
        field = inputs[0].field
        outputs = evaluate(self.formula, [(x.real, x.imaginary) for x in inputs], field.prime)
        return [field(*parts) for parts in outputs]


def _is_exceptional(case: _Case) -> bool:
    assert isinstance(case.equation, Weierstrass)
    return case.p == INFINITY or any(
        case.q.x == x for x in (case.p.x, case.equation.double(case.p).x) if x is not None
    )


def _share_z(case: _Case, pairs: Sequence[Element], z: Element, first: Point) -> bool:
    """Whether the pairs are `first` and P."""
    results = ((pairs[:2], first), (pairs[2:], case.p))
    return all(forms.represents(forms.jacobian, case.equation, [*xy, z], point) for xy, point in results)
