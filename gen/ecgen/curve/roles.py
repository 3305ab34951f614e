"""A *role* is a job for a formula in a curve library, such as doubling. Each has a signature and built-in scripts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from ecgen.curve import coordinates as forms
from ecgen.curve.coordinates import Form
from ecgen.formula.graph import State

REPEATED_DOUBLINGS = 4
TWISTED = "twisted"


@dataclass(frozen=True)
class Role:
    """Most roles take P, and perhaps Q, in the forms `operands`, and give [multiple]P + Q in the form `result`.

    The `domain` says for which points the result must be right:

    - `curve`: all points of the curve.
    - `group`: all points of the prime-order group.
    - `unequal`: points of the group with P != Q.
    - `generic`: points of the group. Where P is neutral or Q is P, -P, 2P or -2P, Z = 0 will do instead.

    `scripts` are the built-in ones by the curve's a, with TWISTED for -3 mu^2 and None for any other. Where there is
    none, or the user has replaced one of its `parts`, the role is those parts one after the other.
    """

    inputs: str
    outputs: str
    meaning: str  # what the outputs are, for messages
    operands: tuple[Form, ...]
    result: Form
    domain: Literal["curve", "group", "unequal", "generic"]
    scripts: Mapping[int | str | None, str] = field(default_factory=dict)
    multiple: int = 1
    parts: tuple[str, ...] = ()
    state: State | None = None  # if it is the body of a loop


_P, _RESULT = "X1 Y1 Z1", "X3 Y3 Z3"

_DOUBLE = Role(_P, _RESULT, "2P", (forms.jacobian,), forms.jacobian, "curve", multiple=2)
_FOUR_DOUBLINGS = replace(
    _DOUBLE, meaning="16P", multiple=1 << REPEATED_DOUBLINGS, parts=("double",) * REPEATED_DOUBLINGS
)
_ADD = Role(
    f"{_P} X2 Y2 Z2 ZZ2 ZZZ2", _RESULT, "P + Q", (forms.jacobian, forms.chudnovsky), forms.jacobian, "generic"
)
_MIXED_ADD = replace(_ADD, inputs=f"{_P} x2 y2", operands=(forms.jacobian, forms.affine))
_COMPLETE_ADD = Role(f"{_P} X2 Y2 Z2", _RESULT, "P + Q", (forms.jacobian,) * 2, forms.jacobian, "curve")

_WEIERSTRASS = {
    "double": replace(
        _DOUBLE,
        scripts={
            -3: "jac_double",
            0: "jac_double_a0",
            TWISTED: "jac_double_twisted",
            None: "jac_double_any_a",
        },
    ),
    "repeated_double": replace(
        _FOUR_DOUBLINGS, scripts={-3: "jac_4double", 0: "", None: "jac_4double_any_a"}
    ),
    "add": replace(_ADD, scripts={None: "jac_add"}),
    "mixed_add": replace(_MIXED_ADD, scripts={None: "jac_mixed_add"}),
    "double_add": replace(_ADD, meaning="2P + Q", multiple=2, scripts={None: "jac_double_add"}),
    "mixed_double_add": replace(
        _MIXED_ADD, meaning="2P + Q", multiple=2, scripts={None: "jac_mixed_double_add"}
    ),
    "complete_add": replace(_COMPLETE_ADD, scripts={-3: "jac_complete_add", None: "jac_complete_add_any_a"}),
    "complete_mixed_add": replace(
        _MIXED_ADD,
        domain="group",
        scripts={-3: "jac_complete_mixed_add", None: "jac_complete_mixed_add_any_a"},
    ),
    "co_z_double": replace(
        _DOUBLE,
        outputs="X3 Y3 X4 Y4 Z3",
        meaning="2P and P, with one Z",
        domain="group",
        scripts={None: "jac_co_z_double"},
    ),
    "co_z_add": replace(
        _COMPLETE_ADD,
        inputs="X1 Y1 X2 Y2",
        outputs="X3 Y3 X4 Y4 H",
        meaning="P + Q and P, with the Z of P and Q times H",
        domain="generic",
        scripts={None: "jac_co_z_add"},
    ),
}


def _by_a(stem: str) -> dict[int | str | None, str]:
    return {-1: stem, None: f"{stem}_any_a"}


def _edwards_addition(inputs: str, form: Form, stem: str) -> Role:
    operands = (forms.extended, form)
    return Role(f"{_P} T1 {inputs}", f"{_RESULT} T3", "P + Q", operands, forms.extended, "group", _by_a(stem))


def _edwards_doubling_addition(inputs: str, form: Form, addition: str) -> Role:
    operands, parts = (forms.projective, form), ("extended_double", addition)
    return Role(f"{_P} {inputs}", _RESULT, "2P + Q", operands, forms.projective, "group", {}, 2, parts)


_CACHED, _CACHED_AFFINE = "Diff2 Sum2 TwoZ2 TwoDT2", "Diff2 Sum2 TwoDT2"
_EDWARDS_DOUBLE = replace(_DOUBLE, operands=(forms.projective,), result=forms.projective)

_EDWARDS = {
    "extended_double": replace(
        _EDWARDS_DOUBLE,
        outputs=f"{_RESULT} T3",
        result=forms.extended,
        domain="group",
        scripts=_by_a("ted_extended_double"),
    ),
    "double": replace(_EDWARDS_DOUBLE, scripts=_by_a("ted_double")),
    "repeated_double": replace(_FOUR_DOUBLINGS, operands=(forms.projective,), result=forms.projective),
    "add": _edwards_addition(_CACHED, forms.cached, "ted_add"),
    "mixed_add": _edwards_addition(_CACHED_AFFINE, forms.cached_affine, "ted_mixed_add"),
    "dedicated_add": replace(
        _edwards_addition("X2 Y2 Z2 T2", forms.extended, "ted_dedicated_add"), domain="unequal"
    ),
    "double_add": _edwards_doubling_addition(_CACHED, forms.cached, "add"),
    "mixed_double_add": _edwards_doubling_addition(_CACHED_AFFINE, forms.cached_affine, "mixed_add"),
    "complete_add": replace(
        _COMPLETE_ADD,
        operands=(forms.projective,) * 2,
        result=forms.projective,
        scripts={None: "ted_projective_add"},
    ),
}

_MONTGOMERY = {
    "double": Role(
        "X1 Z1", "X3 Z3", "2P", (forms.x_only,), forms.x_only, "curve", {None: "ladder_double"}, 2
    ),
    "ladder_step": Role(
        "u X2 Z2 X3 Z3",
        "X4 Z4 X5 Z5",
        "2P and P + Q, where u is the x of Q - P",
        (forms.x_only,) * 2,
        forms.x_only,
        "curve",
        {None: "ladder_textbook"},
    ),
    "ladder_sum_step": Role(
        "u SumP DiffP SumQ DiffQ SumR DiffR",
        "Sum4 Diff4 Sum5 Diff5",
        "2R and P + Q, where R is P or Q, and u is the x of Q - P",
        (forms.sum_and_difference,) * 3,
        forms.sum_and_difference,
        "curve",
        {None: "ladder_sums"},
        state=State(5, picks=((1, 3), (2, 4))),  # u, P and Q; R is P or Q
    ),
}

# By model. A role's parts come before it.
ROLES: Mapping[str, Mapping[str, Role]] = {
    "weierstrass": _WEIERSTRASS,
    "edwards": _EDWARDS,
    "montgomery": _MONTGOMERY,
}
