"""What each *role* promises. A role is a job, such as `double`, that a curve gives to a formula. ties.py checks it."""

from dataclasses import dataclass

from ecgen.prove.group.forms import (
    AFFINE,
    CACHED,
    CACHED_AFFINE,
    CHUDNOVSKY,
    EXTENDED,
    HOMOGENEOUS,
    JACOBIAN,
    PROJECTIVE,
    PointForm,
)


@dataclass(frozen=True)
class RolePromise:
    """From P, and perhaps Q, in the forms `operands`, the formula gives [2^doublings]P + Q in the form `result`.

    The operands have odd order, unless it serves `any_order`. If it `has_exceptions`, it promises nothing where P or
    Q is the identity or where Q is P or -P; and if it also doubles, nothing where Q is 2P or -2P.
    """

    operands: tuple[PointForm, ...]
    result: PointForm
    doublings: int = 0
    has_exceptions: bool = False
    any_order: bool = False


# Three roles have promises of another shape.
# From a Jacobian P of odd order above 1, this gives the X and Y of 2P, those of P, and the Z that the two share.
CO_Z_DOUBLE = "co_z_double"
# From the X and Y of P and Q, which share a Z, this gives those of P + Q and of P, whose Z is that times H, and H.
CO_Z_ADD = "co_z_add"  # it promises nothing where P or Q is the identity, or Q is P or -P
PSI = "psi"  # the endomorphism, on an affine or a cached point of the group

WEIERSTRASS = {
    "double": RolePromise((JACOBIAN,), JACOBIAN, 1, any_order=True),
    "repeated_double": RolePromise((JACOBIAN,), JACOBIAN, 4),
    "add": RolePromise((JACOBIAN, CHUDNOVSKY), JACOBIAN, has_exceptions=True),
    "mixed_add": RolePromise((JACOBIAN, AFFINE), JACOBIAN, has_exceptions=True),
    "double_add": RolePromise((JACOBIAN, CHUDNOVSKY), JACOBIAN, 1, has_exceptions=True),
    "mixed_double_add": RolePromise((JACOBIAN, AFFINE), JACOBIAN, 1, has_exceptions=True),
    "complete_add": RolePromise((JACOBIAN, JACOBIAN), JACOBIAN, any_order=True),
    "complete_mixed_add": RolePromise((JACOBIAN, AFFINE), JACOBIAN),
}

# The formulas that a Weierstrass curve over F_p runs in packed lanes.
HOMOGENEOUS_ROLES = {
    "homogeneous_double": RolePromise((HOMOGENEOUS,), HOMOGENEOUS, 1),
    "homogeneous_add": RolePromise((HOMOGENEOUS, HOMOGENEOUS), HOMOGENEOUS),
    "homogeneous_mixed_add": RolePromise((HOMOGENEOUS, AFFINE), HOMOGENEOUS, has_exceptions=True),
}

# On a complete Edwards curve, the roles without exceptions serve points of any order.
EDWARDS = {
    "double": RolePromise((PROJECTIVE,), PROJECTIVE, 1, any_order=True),
    "extended_double": RolePromise((PROJECTIVE,), EXTENDED, 1),
    "repeated_double": RolePromise((PROJECTIVE,), PROJECTIVE, 4),
    "add": RolePromise((EXTENDED, CACHED), EXTENDED),
    "mixed_add": RolePromise((EXTENDED, CACHED_AFFINE), EXTENDED),
    "dedicated_add": RolePromise((EXTENDED, EXTENDED), EXTENDED, has_exceptions=True),
    "double_add": RolePromise((PROJECTIVE, CACHED), PROJECTIVE, 1),
    "mixed_double_add": RolePromise((PROJECTIVE, CACHED_AFFINE), PROJECTIVE, 1),
    "complete_add": RolePromise((PROJECTIVE, PROJECTIVE), PROJECTIVE),
    # The built-in complete addition, where a library has it beside a user's.
    "whole_curve_add": RolePromise((PROJECTIVE, PROJECTIVE), PROJECTIVE),
}
