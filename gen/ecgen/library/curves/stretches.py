"""Lets the variable-time multiplications of a packed curve use its lanes, where that is modelled as faster."""

from dataclasses import dataclass

from ecgen.compile.definitions import RoutineDefinition
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.packed import packing_path, pays, refuse
from ecgen.library.curves.design import CurveDesign
from ecgen.library.curves.weierstrass_lanes import own_roles_in_loops, role_cycles
from ecgen.routine.programs.curve import CurveShape
from ecgen.routine.programs.packed import PackedKernels
from ecgen.routine.programs.packed_sums import is_homogeneous
from ecgen.routine.programs.stretches import StretchSteps, stretch_routines

_CALL_CYCLES = 15  # from C to a routine, with the parked sum's way through memory


@dataclass(frozen=True)
class Stretches:
    """What the C must know of `routine/programs/stretches.py`."""

    parked_words: int
    entry_words: int  # of an entry of a table in lanes; 0 where the tables hold ordinary elements
    alignment: int


def add_stretches(
    kernels: KernelSet, design: CurveDesign, curve: CurveShape, packed: PackedKernels
) -> Stretches | None:
    field, target, steps = curve.elements.field, packing_path(kernels), StretchSteps.of(curve, packed)
    assert target and design.naf and design.base_naf
    # The C learns of an exception from a Z that stays 0, and only the built-in formulas promise that.
    if not curve.is_edwards and (own := own_roles_in_loops(design)):
        refuse(kernels, "vartime", target, f"lanes would pass over this curve's own formula for {own[0]}")
        return None
    parts = design.endomorphism.dimension if design.endomorphism else 1
    adds, mixed_adds = (parts / naf.spacing for naf in (design.naf, design.base_naf))  # for each doubling
    cycles = packed.cycles
    own_time = cycles[steps.double] + adds * (cycles[steps.add] + cycles.get("negate", 0))
    own_time += mixed_adds * cycles[steps.mixed_add]
    own_time += (adds + mixed_adds) * (cycles["resume"] + cycles["park"] + _CALL_CYCLES)
    counts = {"double": 1, "mixed_add": mixed_adds}
    add = "mixed_add" if design.has_affine_naf else "add"
    rival = role_cycles(design, field, target, counts) + role_cycles(design, field, target, {add: adds})
    if not pays(kernels, "vartime", target, "packed, with the same kernels", own_time / rival):
        return None
    for name, routine in stretch_routines(curve, packed).items():
        kernels.add(RoutineDefinition(name, routine, field, is_for_groups=True))
    entry_words = packed.words["entry"] if is_homogeneous(packed) else 0
    return Stretches(packed.words["parked"], entry_words, packed.alignment)
