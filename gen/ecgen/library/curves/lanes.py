"""The loops of a curve that may run in lanes: the ladder, and the doublings and additions of a running sum.

Each takes packed lanes on the path that has them, if those are modelled as the faster way there.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from ecgen.curve.models import Edwards, Equation, Montgomery
from ecgen.curve.role_formulas import RoleFormula
from ecgen.field.plan import FieldType
from ecgen.formula.graph import Formula
from ecgen.lanes.ir import LANES, VECTOR_BYTES
from ecgen.lanes.kernels import Loop, Step
from ecgen.lanes.packed.form import PackedForm
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.lanes import LaneLoop, Verdict, plan_loop, step_of
from ecgen.library.core.packed import PackedPlan, add_packed, packing_path, scalar_cycles
from ecgen.library.curves.packed_steps import edwards_steps, ladder_steps
from ecgen.routine.ir import Array, Call
from ecgen.routine.programs.ladder import Climb
from ecgen.routine.programs.packed import PackedKernels
from ecgen.routine.programs.sums import LaneState

_STEPS = {"extended_double": ("double", 3), "add": ("add", LANES), "mixed_add": ("mixed_add", LANES)}
ROLES_IN_LANES = {f"lanes_sums_{step}": role for role, (step, _) in _STEPS.items()}  # by kernel
_BYPASSED = ("double", "repeated_double", "double_add", "mixed_double_add")

Climber = Callable[[Array], Climb]


@dataclass(frozen=True)
class CurveLanes:
    """How the vector paths keep a running sum: in four lanes, and packed on the path with the tag `packed_path`."""

    four: LaneState | None = None
    packed: PackedKernels | None = None
    packed_path: str = ""
    packs_comb: bool = True  # whether the comb takes the packed kernels too


def ladder_in_lanes(
    kernels: KernelSet, equation: Montgomery, step: Formula, is_built_in: bool, field: FieldType
) -> tuple[Climber | None, Climber | None]:
    """In four lanes, and packed."""
    loop = plan_loop("ladder", Loop({"step": step_of(step)}, has_fixed=True), {}, field, kernels.vector_paths)
    packed = None
    if target := packing_path(kernels):
        rival = four["step"] if (four := loop.cycles(target)) else scalar_cycles(step, field, target)
        plan = PackedPlan("ladder", ladder_steps(equation, step, is_built_in), {"step": 1})
        if packed := add_packed(kernels, plan, field, target, rival):
            loop = loop.without(target)
    loop.add_to(kernels, is_local=True)
    return (
        partial(_climb_in_four_lanes, loop) if loop.taken else None,
        partial(_climb_packed, packed, field) if packed else None,
    )


def _climb_packed(kernels: PackedKernels, field: FieldType, state: Array) -> Climb:
    lanes, points = kernels.record("lanes", "state"), state[field.plan.limbs]
    enter, leave = kernels.call("enter", lanes, state[0]), kernels.call("leave", points, lanes)
    return Climb(partial(kernels.call, "step", lanes, lanes), (enter,), (leave,))


def _climb_in_four_lanes(loop: LaneLoop, state: Array) -> Climb:
    field, limbs = loop.field, loop.field.plan.limbs
    lanes, parts = Array("lanes", loop.words, align=VECTOR_BYTES), Array("parts", 2 * LANES * limbs)
    elements = [state[i * limbs] for i in range(1 + LANES)]
    enter = [Call(loop.operation("enter"), (lanes[0], state[0]))]
    leave = [Call(loop.operation("leave"), (parts[0], lanes[0]))]
    for i, element in enumerate(elements[1:]):
        leave.append(Call(f"{field.name}_add", (element, parts[i * limbs], parts[(LANES + i) * limbs])))
    if field.plan.is_montgomery:  # lanes hold plain values
        enter[:0] = [Call(f"{field.name}_export", (place, place)) for place in elements]
        leave += [Call(f"{field.name}_import", (place, place)) for place in elements[1:]]
    return Climb(lambda swap: Call(loop.operation("step"), (lanes[0], swap)), tuple(enter), tuple(leave))


def sums_in_lanes(
    kernels: KernelSet,
    equation: Equation,
    formulas: Mapping[str, RoleFormula],
    field: FieldType,
    width: int = 0,
) -> CurveLanes:
    """For an Edwards curve, whose windows have this width. With none, it only has a comb."""
    assert isinstance(equation, Edwards)
    steps = {
        step: Step(formulas[role].as_kernel("edwards"), kept)
        for role, (step, kept) in _STEPS.items()
        if role in formulas
    }
    rivals = {"double": formulas["double"].formula} if "double" in formulas else {}
    if own := [role for role in _BYPASSED if role in formulas and formulas[role].is_users]:
        reason = f"lanes would pass over this curve's own formula for {own[0]}"
        loop = LaneLoop(
            "sums", Loop(steps), field, [Verdict(target, reason) for target in kernels.vector_paths]
        )
    else:
        loop = plan_loop("sums", Loop(steps), rivals, field, kernels.vector_paths)
    packed, target = None, packing_path(kernels)
    # The variable-time functions share the kernels in four lanes, so a path that has those keeps them.
    if target and not loop.cycles(target) and not any(chosen.is_users for chosen in formulas.values()):
        counts = {"extended_double": width, "add": 1} if width else {"mixed_add": 1}
        scalar = {role: chosen.formula for role, chosen in formulas.items()}
        scalar["extended_double"] = rivals.get("double", scalar["extended_double"])
        rival = sum(count * scalar_cycles(scalar[role], field, target) for role, count in counts.items())
        assert target.packed
        scale = PackedForm.of(field.plan, target.packed.processor.shape).stored_scale
        plan = PackedPlan("sums", edwards_steps(equation, scale, has_window=bool(width)), counts)
        packed = add_packed(kernels, plan, field, target, rival)
    loop.add_to(kernels, is_local=False)
    four = LaneState(loop.words, VECTOR_BYTES) if loop.taken else None
    return CurveLanes(four, packed, target.tag if target and packed else "")
