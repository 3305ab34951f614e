"""Holds formulas in homogeneous coordinates to the chord and the tangent.

A result is right if it is the law's, rescaled by something that is never 0. So each situation names a *witness*: a
polynomial that is not 0 there, of which the result's Z (or the identity's Y) must be a unit multiple.

For two points with x1 != x2, a power of that difference will do. So will the y of P - Q, which the complete formulas of
Renes, Costello and Batina have: no point of odd order has y = 0.
"""

from collections.abc import Iterator

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedFormula
from ecgen.prove.group.evaluation import Operands
from ecgen.prove.group.forms import HOMOGENEOUS, Coordinates
from ecgen.prove.group.ring import Polynomial
from ecgen.prove.group.roles import HOMOGENEOUS_ROLES, RolePromise
from ecgen.prove.group.weierstrass import Affine, chord, tangent

# Its name, the operands, the result in Jacobian coordinates with a Z that is not 0 (or None), and the witnesses.
_Situation = tuple[str, list[Affine], Coordinates | None, list[Polynomial]]


def tie_homogeneous(operands: Operands, name: str, formula: StatedFormula) -> None:
    zero, role = operands.zero, HOMOGENEOUS_ROLES[name]
    for situation, points, law, witnesses in _situations(operands, role):
        inputs = [
            value
            for form, point, z in zip(role.operands, points, (operands.z1, operands.z2), strict=False)
            for value in (form.write(*point, z, operands.b) if point else (zero, z, zero))
        ]
        outputs, _ = operands.run(formula, inputs)
        if len(outputs) != HOMOGENEOUS.length:
            raise NotProved("its arguments are not those of its role")
        x, y, z = outputs
        if law:
            agrees = operands.are_equal([x * law[2] ** 2, y * law[2] ** 3], [law[0] * z, law[1] * z])
        else:
            agrees = operands.are_equal([x, z], [zero, zero])
        if not agrees or not any(operands.unit_ratio(z if law else y, witness) for witness in witnesses):
            raise NotProved(f"it is not shown to follow the group law {situation}")


def _situations(operands: Operands, role: RolePromise) -> Iterator[_Situation]:
    """Together they cover all operands for which the role promises a result."""
    x1, y1, x2, y2, one = operands.x1, operands.y1, operands.x2, operands.y2, operands.one
    p, q, twice = (x1, y1), (x2, y2), tangent(operands)
    if (count := len(role.operands)) == 2:
        witnesses = [chord((*p, one), (x2, -y2))[1], (x2 - x1) ** 3]
        yield "for two general points", [p, q], chord((*p, one), q), witnesses
    if role.has_exceptions:
        return
    yield "for the identity", [None] * count, None, [one]
    yield "for the double of a point", [p] * count, twice, [y1**3]
    if count == 2:
        yield "where Q = -P", [p, (x1, -y1)], None, [twice[1]]
        yield "where P is the identity", [None, q], (*q, one), [y2]
        yield "where Q is the identity", [p, None], (*p, one), [y1]
