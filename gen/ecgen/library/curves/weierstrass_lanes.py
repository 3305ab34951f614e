"""Decides how a Weierstrass curve's scalar multiplications run in packed lanes, with products side by side.

Over F_p they take homogeneous formulas, which have more products than Jacobian ones, but are only two products deep.
Over F_{p^2} the Jacobian formulas fill the lanes already, and a curve with formulas of its own must run those.
"""

import functools
from collections.abc import Mapping

from ecgen.curve.models import Weierstrass
from ecgen.curve.roles import REPEATED_DOUBLINGS
from ecgen.field.plan import FieldType
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.lanes import pays, refuse
from ecgen.library.core.packed import add_packed, scalar_cycles
from ecgen.library.core.packed_loop import SCAN, PackedPlan
from ecgen.library.curves.design import CurveDesign
from ecgen.library.curves.lanes import CurveLanes
from ecgen.library.curves.packed_steps import homogeneous_steps, jacobian_steps
from ecgen.routine.programs.packed import PackedKernels
from ecgen.routine.programs.packed_sums import is_homogeneous

# A factor on the time: Jacobian formulas have more sums for each product than `scalar_cycles` allows for.
_JACOBIAN_SUMS = 1.15


def own_roles_in_loops(design: CurveDesign) -> list[str]:
    """The roles, such as `double`, for which the user gave a formula that some scalar multiplication runs."""
    return [role for role, chosen in design.formulas.items() if chosen.is_users and role != "complete_add"]


def role_cycles(design: CurveDesign, field: FieldType, counts: Mapping[str, float]) -> float:
    """The modelled time of so many calls of each role's formula, on the scalar path."""
    total = sum(n * scalar_cycles(design.formulas[role].formula, field) for role, n in counts.items())
    return _JACOBIAN_SUMS * total if design.curve.model == "weierstrass" else total


def window_in_lanes(kernels: KernelSet, design: CurveDesign, field: FieldType) -> CurveLanes:
    equation, window = design.curve.equation, design.window
    assert isinstance(equation, Weierstrass) and window
    parts, own = design.parts, own_roles_in_loops(design)
    counts = _calls_for_a_digit(window.width, parts, own)
    if untied := sorted(design.untied_roles.keys() & counts.keys()):
        refuse(kernels, "window", f"the formula for {untied[0]} is not tied to the group law")
        return CurveLanes()

    @functools.cache
    def plan(entry_scale: int) -> PackedPlan:
        if own or field.degree > 1:
            return PackedPlan(
                jacobian_steps({role: design.formulas[role] for role in counts}), counts, is_literal=True
            )
        steps, entry = homogeneous_steps(equation, entry_scale)
        calls = {"homogeneous_double": window.width, "homogeneous_mixed_add": 0, "lift": 0}
        calls |= dict.fromkeys(("homogeneous_add", "negate", SCAN), parts)
        return PackedPlan(steps, calls, (entry, window.entries))

    rival = role_cycles(design, field, counts)
    packed = add_packed(kernels, "window", lambda form: [plan(form.stored_scale)], field, rival)
    return CurveLanes(packed, [own for own in packed if _comb_pays(kernels, design, field, own)])


def _calls_for_a_digit(width: int, parts: int, own: list[str]) -> dict[str, int]:
    """Each role's calls for one digit. In lanes, merging several into one formula gains nothing; the user's is kept."""
    merges = int("mixed_double_add" in own)
    doublings, counts = width - merges, {"mixed_double_add": 1} if merges else {}
    if "repeated_double" in own:
        counts["repeated_double"], doublings = divmod(doublings, REPEATED_DOUBLINGS)
    return counts | {"double": doublings, "mixed_add": parts - merges}


def _comb_pays(kernels: KernelSet, design: CurveDesign, field: FieldType, packed: PackedKernels) -> bool:
    comb, cycles = design.comb, packed.cycles
    assert comb
    complete_rounds = design.complete_comb_rounds
    complete = sum(column % comb.rounds < complete_rounds for column in range(comb.columns - 1))
    fast, doublings = comb.columns - 1 - complete, comb.rounds - 1
    counts = {"mixed_add": fast, "complete_mixed_add": complete, "double": doublings}
    if is_homogeneous(packed):
        calls = {"homogeneous_mixed_add": fast, "homogeneous_add": complete, "homogeneous_double": doublings}
        calls, outside = calls | {"lift": complete + 1, "start": 1, "leave": 1}, {}
    else:
        inside = max(0, doublings - complete_rounds)
        calls = {"mixed_add": fast, "double": inside, "enter": 1, "leave": 1}
        outside = {"complete_mixed_add": complete, "double": doublings - inside}
    own_time = sum(n * cycles[step] for step, n in calls.items()) + role_cycles(design, field, outside)
    rival = role_cycles(design, field, counts)
    return pays(kernels, "comb", packed.path, "packed, with the same kernels", own_time / rival)
