"""Checks the formulas of a Weierstrass curve against the chord and the tangent. A *unit* is a factor that is never 0.

The law gives a sum in Jacobian coordinates, with the slope's denominator as Z. A formula is right if its result is the
law's, rescaled by something that is never 0. Mostly the formula's Z is the law's times factors that are known not to be
0. In the complete formulas of Renes, Costello and Batina it is instead a unit times a *witness*, by the curve's
equation: a power of the y of a point that has odd order and is not the identity. Only a point of order 2 has y = 0.

A formula in homogeneous coordinates meets the same situations, and always needs a witness. That may also be a power of
x2 - x1 where the two differ. If the result is the identity, its Y takes the place of its Z.

A formula that does not use a or b also works on each curve whose points are (x t^2, y t^3) for those of this one.
That lets a table share one Z, which is called its *twist* t.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedFormula
from ecgen.prove.group.evaluation import Operands
from ecgen.prove.group.forms import AFFINE, HOMOGENEOUS, JACOBIAN, Coordinates, PointForm
from ecgen.prove.group.ring import Polynomial
from ecgen.prove.group.roles import CO_Z_ADD, CO_Z_DOUBLE, HOMOGENEOUS_ROLES, WEIERSTRASS, RolePromise

Affine = tuple[Polynomial, Polynomial] | None  # None is the identity


class _Situation(NamedTuple):  # one case of the operands, such as Q = -P
    name: str
    points: list[Affine]
    nonzero: Sequence[Polynomial] = ()
    laws: Sequence[Coordinates] = ()  # each way in which the law gives the result; none for the identity
    witnesses: Sequence[Polynomial] = ()  # which count only where no operand has even order


def tie_weierstrass(operands: Operands, name: str, formula: StatedFormula, is_twisted: bool) -> None:
    twist = operands.ring.unknown(is_unit=True) if is_twisted else operands.one
    if name in (CO_Z_DOUBLE, CO_Z_ADD):
        _tie_co_z(operands, name, formula)
        return
    role = (WEIERSTRASS | HOMOGENEOUS_ROLES)[name]
    if is_twisted and role.result is HOMOGENEOUS:
        raise NotProved("a point in homogeneous coordinates may have no twist")
    has_even_order = role.any_order and operands.group.cofactor % 2 == 0
    for situation, points, nonzero, laws, witnesses in _situations(operands, role, has_even_order):
        operands.nonzero, scales = list(nonzero), (operands.z1, operands.z2)
        inputs = [
            value
            for form, point, z in zip(role.operands, points, scales, strict=False)
            for value in _written(operands, form, point, z, twist)
        ]
        restarts = role.doublings - 1 if laws and role.doublings > 1 else 0
        restart = partial(_restart, operands, twist=twist)
        outputs, made = operands.run(formula, inputs, role.result.length, restart, restarts)
        result = [*outputs[:2], outputs[2] * twist]
        holds = _holds_homogeneous if role.result is HOMOGENEOUS else _holds_jacobian
        if made != restarts or not holds(operands, result, laws, () if has_even_order else witnesses):
            raise NotProved(f"it is not shown to follow the group law {situation}")


def _holds_jacobian(
    operands: Operands, result: Coordinates, laws: Sequence[Coordinates], witnesses: Sequence[Polynomial]
) -> bool:
    if not laws:
        return operands.are_equal(result[2:], [operands.zero])
    if any(_is_rescaled(operands, result, law) for law in laws):
        return True
    if not any(operands.unit_ratio(result[2], witness) for witness in witnesses):
        return False
    (x, y, z), law = (value.modulo(operands.equations) for value in result), laws[0]
    return operands.are_equal([x * law[2] ** 2, y * law[2] ** 3], [law[0] * z**2, law[1] * z**3])


def _holds_homogeneous(
    operands: Operands, result: Coordinates, laws: Sequence[Coordinates], witnesses: Sequence[Polynomial]
) -> bool:
    x, y, z = result
    if not any(operands.unit_ratio(z if laws else y, witness) for witness in witnesses):
        return False
    if not laws:
        return operands.are_equal([x, z], [operands.zero] * 2)
    law = laws[0]
    return operands.are_equal([x * law[2] ** 2, y * law[2] ** 3], [law[0] * z, law[1] * z])


def _situations(operands: Operands, role: RolePromise, has_even_order: bool) -> Iterator[_Situation]:
    """Together they cover every pair of operands for which the role promises a result."""
    x1, y1, x2, y2, one = operands.x1, operands.y1, operands.x2, operands.y2, operands.one
    p, q, of_order_two = (x1, y1), (x2, y2), (x1, operands.zero)
    twice, total = _tangent(operands), _chord((x1, y1, one), q)
    if len(role.operands) == 1:
        yield _Situation("for a general point", [p], [y1], [twice], [y1**3])
        yield _Situation("for the identity", [None], witnesses=[one])
        if has_even_order:
            yield _Situation("for a point of order 2", [of_order_two])
        return
    if role.doublings:
        laws = [_chord(total, p), _chord(twice, q)]
        slopes = [y1, x2 - x1, _run_of(total, p), _run_of(twice, q)]
        yield _Situation("for two general points", [p, q], slopes, laws)
        return
    y_of_difference = _chord((*p, one), (x2, -y2))[1]
    yield _Situation("for two general points", [p, q], [x2 - x1], [total], [y_of_difference, (x2 - x1) ** 3])
    if role.has_exceptions:
        return
    yield _Situation("where Q = P", [p, p], [y1], [twice], [y1**3])
    yield _Situation("where Q = -P", [p, (x1, -y1)], [y1], witnesses=[twice[1]])
    yield _Situation("where P is the identity", [None, q], [], [(x2, y2, one)], [y2])
    if role.operands[1] is not AFFINE:
        yield _Situation("where Q is the identity", [p, None], [], [(x1, y1, one)], [y1])
        yield _Situation("where both are the identity", [None, None], witnesses=[one])
    if has_even_order:
        yield _Situation("where Q = P has order 2", [of_order_two] * 2)


def _written(
    operands: Operands, form: PointForm, point: Affine, z: Polynomial, twist: Polynomial
) -> Coordinates:
    if point is None and form is HOMOGENEOUS:
        return operands.zero, z, operands.zero
    if point is None:
        return operands.ring.unknown(), operands.ring.unknown(), operands.zero
    return form.write(point[0] * twist**2, point[1] * twist**3, z, operands.b)


def _third_point(rise: Polynomial, run: Polynomial, p: Coordinates, other_x: Polynomial) -> Coordinates:
    """The sum of two points with one Z, on a line whose slope is rise / (run Z)."""
    x = rise * rise - (p[0] + other_x) * run**2
    return x, rise * (p[0] * run**2 - x) - p[1] * run**3, run * p[2]


def _run_of(p: Coordinates, q: tuple[Polynomial, Polynomial]) -> Polynomial:
    """The denominator of the slope from P to Q. It is 0 only if Q is P or -P."""
    return q[0] * p[2] ** 2 - p[0]


def _chord(p: Coordinates, q: tuple[Polynomial, Polynomial]) -> Coordinates:
    return _third_point(q[1] * p[2] ** 3 - p[1], _run_of(p, q), p, q[0] * p[2] ** 2)


def _tangent(operands: Operands) -> Coordinates:
    x, y = operands.x1, operands.y1
    return _third_point((x * x * 3 + operands.a) * Fraction(1, 2), y, (x, y, operands.one), x)


def _is_rescaled(operands: Operands, result: Coordinates, law: Coordinates) -> bool:
    scale = result[2].divided_by(law[2])
    if scale is None or not operands.is_nonzero(scale):
        return False
    return operands.are_equal(result[:2], [law[0] * scale**2, law[1] * scale**3])


def _restart(operands: Operands, held: Coordinates, twist: Polynomial) -> Coordinates | None:  # a `Restart`
    x, y, z, *further = held
    if not _is_rescaled(operands, (x, y, z * twist), _tangent(operands)):
        return None
    fresh = list(_written(operands, JACOBIAN, (operands.x1, operands.y1), operands.z1, twist))
    for value in further:
        factor = value.divided_by(z**4)
        if factor is None or not factor.is_constant:
            return None
        fresh.append(factor * operands.z1**4)
    return fresh


def _tie_co_z(operands: Operands, name: str, formula: StatedFormula) -> None:
    z, p, q = operands.z1, (operands.x1, operands.y1, operands.one), (operands.x2, operands.y2)
    inputs = list(JACOBIAN.write(*p[:2], z, operands.b))
    if name == CO_Z_ADD:
        inputs[2:] = JACOBIAN.write(*q, z, operands.b)[:2]
    law = _chord(p, q) if name == CO_Z_ADD else _tangent(operands)
    operands.nonzero = [law[2]]
    outputs, _ = operands.run(formula, inputs, results=5)
    shared = outputs[4] * z if name == CO_Z_ADD else outputs[4]
    if not all(
        _is_rescaled(operands, [*xy, shared], sum_) for xy, sum_ in ((outputs[:2], law), (outputs[2:4], p))
    ):
        raise NotProved("it is not shown to follow the group law for general points")
