"""Decides how the ladder, and the doublings and additions of an Edwards curve, run in packed lanes.

In packed lanes, the independent products of one formula run side by side in vector registers.
"""

import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ecgen.curve.models import Edwards, Equation, Montgomery
from ecgen.curve.role_formulas import RoleFormula
from ecgen.field.plan import FieldType
from ecgen.formula.graph import Formula
from ecgen.lanes.packed.arithmetic import PackedForm
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.lanes import refuse
from ecgen.library.core.packed import add_packed, scalar_cycles
from ecgen.library.core.packed_loop import SCAN, PackedPlan
from ecgen.library.curves.packed_steps import cached_ladder_steps, edwards_steps, ladder_steps
from ecgen.routine.ir import Array
from ecgen.routine.programs.ladder import Climb
from ecgen.routine.programs.packed import PackedKernels
from ecgen.routine.programs.window import WindowShape

# The roles (curve/roles.py) whose formulas run in lanes, and those that a loop in lanes would never call.
_IN_LANES = ("extended_double", "add", "mixed_add")
_BYPASSED = ("double", "repeated_double", "double_add", "mixed_double_add")
_CACHED_LADDER_PRODUCTS = 6  # how many products script/builtin/ladder_cached.mpl makes side by side


@dataclass(frozen=True)
class CurveLanes:
    """The packed kernels of variable-base (`window`) and fixed-base (`comb`) multiplication, the best path first."""

    window: Sequence[PackedKernels] = ()
    comb: Sequence[PackedKernels] = ()


def ladder_in_lanes(
    kernels: KernelSet, equation: Montgomery, step: Formula, is_built_in: bool, field: FieldType
) -> list[Callable[[Array], Climb]]:
    """For each path that gains, the best first: a function from the array of u and two points to the ladder's calls."""

    def plans(form: PackedForm) -> Iterator[PackedPlan]:
        if is_built_in and form.slots >= _CACHED_LADDER_PRODUCTS:
            yield PackedPlan(cached_ladder_steps(equation, step), {"step": 1})
        else:
            yield PackedPlan(ladder_steps(step), {"step": 1})

    paths = add_packed(kernels, "ladder", plans, field, scalar_cycles(step, field))
    return [functools.partial(_climb, packed, field) for packed in paths]


def _climb(kernels: PackedKernels, field: FieldType, state: Array) -> Climb:
    call, lanes, points = kernels.call, kernels.record("lanes", "state"), state[field.plan.limbs]
    leave = call("leave", points, lanes)
    if not kernels.has("fix"):  # the state holds u too
        return Climb(
            functools.partial(call, "step", lanes, lanes), (call("enter", lanes, state[0]),), (leave,)
        )
    u = kernels.record("u", "u")
    enter = call("fix", u, state[0]), call("enter", lanes, points)
    return Climb(functools.partial(call, "step", lanes, u, lanes), enter, (leave,))


def sums_in_lanes(
    kernels: KernelSet,
    equation: Equation,
    formulas: Mapping[str, RoleFormula],
    field: FieldType,
    window: WindowShape | None = None,
    untied_roles: Collection[str] = (),
) -> CurveLanes:
    """Adds an Edwards curve's packed kernels. No `window` is given where it makes a Montgomery curve's public keys."""
    assert isinstance(equation, Edwards)
    own = {role: chosen.formula for role, chosen in formulas.items() if chosen.is_users}
    if role := next((role for role in _BYPASSED if role in own), None):
        refuse(kernels, "sums", f"lanes would pass over this curve's own formula for {role}")
        return CurveLanes()
    if role := next((role for role in _IN_LANES if role in untied_roles), None):
        refuse(kernels, "sums", f"the formula for {role} is not tied to the group law")
        return CurveLanes()
    counts = {"double": window.width, "add": window.parts} if window else {"mixed_add": 1}
    rival = sum(count * scalar_cycles(formulas[role].formula, field) for role, count in counts.items())

    @functools.cache
    def plan(entry_scale: int, slots: int) -> PackedPlan:
        steps, entry = edwards_steps(equation, own, entry_scale, slots, has_window=bool(window))
        if not window:
            return PackedPlan(steps, {"mixed_add": 1, "extended_double": 0})
        calls = {"extended_double": window.width, "mixed_add": 0} | dict.fromkeys(
            ("add", "negate", SCAN), window.parts
        )
        return PackedPlan(steps, calls, (entry, window.entries))

    packed = add_packed(kernels, "sums", lambda form: [plan(form.stored_scale, form.slots)], field, rival)
    return CurveLanes(packed, packed)
