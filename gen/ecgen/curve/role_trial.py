"""Tests on one pair of points whether a formula does the job of its role, such as doubling.

The test runs on numbers and on symbols alike, so it serves both the sampling and the exact decision.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.curve import coordinates as forms
from ecgen.curve.models import INFINITY, Equation, Point
from ecgen.curve.roles import ROLES
from ecgen.field.element import Element
from ecgen.field.shape import trailing_zeros
from ecgen.formula.evaluate import evaluate
from ecgen.formula.graph import Formula


@dataclass(frozen=True)
class HeldPoint:
    """A point, and the `scale` (Z) of its coordinates. A neutral Jacobian point has Z = 0, with X, Y from `filler`."""

    point: Point
    scale: Element
    filler: tuple[Element, Element]

    def encoded(self, form: forms.Form, equation: Equation) -> list[Element]:
        if form is forms.jacobian and self.point == INFINITY:
            return [*self.filler, equation.field(0)]
        return form(equation, self.point, self.scale)


@dataclass(frozen=True)
class Violation:
    """Operands on which a formula is wrong, and the values that went in and came out."""

    kind: str
    points: tuple[Point, ...]
    inputs: Sequence[Element]
    outputs: Sequence[Element]


class Trial:
    """One test of a formula in the role `name`. A role of one operand ignores the second."""

    def __init__(self, name: str, formula: Formula, equation: Equation, *operands: HeldPoint) -> None:
        self.name, self.formula, self.equation = name, formula, equation
        self.first, self.second = operands
        self.role = ROLES[equation.model][name]

    def violation(self, kind: str) -> Violation | None:
        """What went wrong, if the formula is wrong here. `kind` describes the operands."""
        points = (self.first.point, self.second.point)[: len(self.role.operands)]
        return None if self.passes() else Violation(kind, points, *self.last_run)

    def run(self, inputs: Sequence[Element]) -> list[Element]:
        outputs = evaluate(self.formula, inputs, self.equation.field)
        self.last_run = inputs, outputs
        return outputs

    def passes(self) -> bool:
        """Whether the formula is right here. It is, for operands that the role's caller never gives it."""
        p, q = self.first.point, self.second.point
        if self.name.startswith("ladder"):
            return self._ladder_step(p, q)
        if self.name == "co_z_double":
            return self._co_z_double(p)
        return self._co_z_add(p, q) if self.name == "co_z_add" else self._multiple_and_sum(p, q)

    def _multiple_and_sum(self, p: Point, q: Point) -> bool:
        role, equation = self.role, self.equation
        if role.operands[-1] in (forms.affine, forms.chudnovsky) and q == INFINITY:
            return True
        if role.domain == "unequal" and p == q:
            return True
        outputs = self.run(self._inputs())
        if role.domain == "generic" and not outputs[2] and self._is_exceptional(p, q):
            return True
        expected = p
        for _ in range(trailing_zeros(role.multiple)):
            expected = equation.double(expected)
        if len(role.operands) == 2:
            expected = equation.add(expected, q)
        return forms.represents(role.result, equation, outputs, expected)

    def _is_exceptional(self, p: Point, q: Point) -> bool:
        return p == INFINITY or q.x == p.x or q.x == self.equation.double(p).x

    def _co_z_double(self, p: Point) -> bool:
        if p == INFINITY:
            return True
        *pairs, z = self.run(self._inputs())
        return self._share_z(pairs, z, self.equation.double(p))

    def _co_z_add(self, p: Point, q: Point) -> bool:
        equation, z = self.equation, self.first.scale
        if INFINITY in (p, q) or p.x == q.x:
            return True
        *pairs, factor = self.run([v for point in (p, q) for v in forms.jacobian(equation, point, z)[:2]])
        return self._share_z(pairs, z * factor, equation.add(p, q))

    def _share_z(self, pairs: Sequence[Element], z: Element, result: Point) -> bool:
        """Whether `pairs`, which is X, Y, X, Y, gives the result and then P, as Jacobian points with this one Z."""
        wanted = ((pairs[:2], result), (pairs[2:], self.first.point))
        return all(forms.represents(forms.jacobian, self.equation, [*xy, z], point) for xy, point in wanted)

    def _ladder_step(self, p: Point, q: Point) -> bool:
        equation = self.equation
        u = equation.add(q, equation.negate(p)).x
        if not u:
            return True
        inputs = self._inputs()
        choices = [(p, inputs[:2]), (q, inputs[2:])] if len(self.role.operands) == 3 else [(p, [])]
        for doubled, copy in choices:
            outputs = self.run([u, *inputs, *copy])
            results = ((outputs[:2], equation.double(doubled)), (outputs[2:], equation.add(p, q)))
            if not all(forms.represents(self.role.result, equation, *result) for result in results):
                return False
        return True

    def _inputs(self) -> list[Element]:
        pairs = zip(self.role.operands, (self.first, self.second), strict=False)
        return [value for form, operand in pairs for value in operand.encoded(form, self.equation)]
