"""Checks the formulas of an Edwards curve against its addition law. A *unit* is a factor that is never 0.

The law gives a sum as x = E/G and y = H/F, which in extended coordinates is (EF : GH : FG : EH). A formula is right if,
on the curve, its result is that times a unit. F and G are not 0 where the sum is an affine point, as one of odd order
is. A doubling gives (EF : GH : FG) for every affine point, and that is right even where the double lies at infinity.
"""

from functools import partial

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedFormula
from ecgen.prove.group.evaluation import Operands
from ecgen.prove.group.forms import EXTENDED, Coordinates
from ecgen.prove.group.ring import Polynomial
from ecgen.prove.group.roles import EDWARDS


def tie_edwards(operands: Operands, name: str, formula: StatedFormula) -> None:
    role, d = EDWARDS[name], operands.b
    p = EXTENDED.write(operands.x1, operands.y1, operands.one, d)
    q = EXTENDED.write(operands.x2, operands.y2, operands.one, d)
    inputs = list(role.operands[0].write(p[0], p[1], operands.z1, d))
    adds = len(role.operands) == 2
    if name == "extended_double" and len(formula.inputs) == EXTENDED.length:  # as a kernel in packed lanes is
        inputs.append(operands.ring.unknown())
    if adds:
        inputs += role.operands[1].write(q[0], q[1], operands.z2, d)
    restarts = role.doublings if adds else role.doublings - 1
    outputs, made = operands.run(formula, inputs, role.result.length, partial(_restart, operands), restarts)
    if role.doublings - made > 1:
        raise NotProved("its doublings cannot be told apart, and are too large to multiply out together")
    if role.doublings > made:
        p = _sum(operands, p, p)
    laws = [_sum(operands, p, q)] if adds else [p]
    if role.has_exceptions:
        laws.append(_dual_sum(operands, p, q))
    if not any(_is_multiple(operands, outputs, law) for law in laws):
        raise NotProved("it is not shown to follow the group law for general points")
    if role.any_order and not operands.group.is_complete:
        _tie_at_infinity(operands, formula)


def _extended(e: Polynomial, f: Polynomial, g: Polynomial, h: Polynomial) -> Coordinates:
    return e * f, g * h, f * g, e * h


def _sum(operands: Operands, p: Coordinates, q: Coordinates) -> Coordinates:
    (x1, y1, z1, t1), (x2, y2, z2, t2) = p, q
    product = operands.b * t1 * t2
    return _extended(x1 * y2 + y1 * x2, z1 * z2 - product, z1 * z2 + product, y1 * y2 - operands.a * x1 * x2)


def _dual_sum(operands: Operands, p: Coordinates, q: Coordinates) -> Coordinates:
    """P + Q as in `_sum`, but by the law of Hisil, Wong, Carter and Dawson that needs no d.

    Its F and G are the numerators of the x and the y of P - Q. Among points of odd order, only P = Q makes one 0.
    """
    (x1, y1, z1, t1), (x2, y2, z2, t2) = p, q
    return _extended(t1 * z2 + z1 * t2, x1 * y2 - y1 * x2, y1 * y2 + operands.a * x1 * x2, t1 * z2 - z1 * t2)


def _is_multiple(operands: Operands, result: Coordinates, law: Coordinates) -> bool:
    scale = operands.unit_ratio(result[2], law[2])
    return scale is not None and operands.are_equal(result, [value * scale for value in law[: len(result)]])


def _restart(operands: Operands, held: Coordinates) -> Coordinates | None:  # an `evaluation.Restart`
    p = EXTENDED.write(operands.x1, operands.y1, operands.one, operands.b)
    if operands.z1.variables() <= held[2].variables() and _is_multiple(operands, held, _sum(operands, p, p)):
        return [value * operands.z1 for value in p[: len(held)]]
    return None


def _tie_at_infinity(operands: Operands, formula: StatedFormula) -> None:
    """A point with an infinite x has order 2. One with an infinite y has order 4, and its double is (0, -1)."""
    z, zero = operands.z1, operands.zero
    for point, y in (((z, zero, zero), 1), ((zero, z, zero), -1)):
        (x3, y3, z3), _ = operands.run(formula, point, results=3)
        if x3 or not z3.is_unit or y3 != z3 * y:
            raise NotProved("it is not shown to follow the group law for the points at infinity")
