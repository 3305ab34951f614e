"""Lets variable-time C use a curve's packed lanes, if that is faster. A *stretch* is doublings and one addition."""

from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.compile.definitions import RoutineDefinition
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.lanes import pays, refuse
from ecgen.library.curves.design import CurveDesign
from ecgen.library.curves.weierstrass_lanes import own_roles_in_loops, role_cycles
from ecgen.routine.programs.curve import CurveShape
from ecgen.routine.programs.packed import PackedKernels
from ecgen.routine.programs.stretches import stretch_routines, stretch_steps

_CALL_CYCLES = 15  # modelled, for a call from C to a routine, with the sum's way through memory


@dataclass(frozen=True)
class Stretches:
    """What the C must know of `routine/programs/stretches.py`."""

    parked_words: int  # of the running sum, as it lies in memory between two calls
    entry_words: int  # of an entry of a table in lanes; 0 where the tables hold ordinary elements
    alignment: int


def add_stretches(
    kernels: KernelSet, design: CurveDesign, curve: CurveShape, packed: Sequence[PackedKernels]
) -> Stretches | None:
    """Adds the routines that the C calls for each stretch. Returns None if it is not to use lanes."""
    # The C detects an addition's exceptional case by a Z that stays 0, and only the built-in formulas promise that.
    if packed and not curve.is_edwards and (own := own_roles_in_loops(design)):
        refuse(kernels, "vartime", f"lanes would pass over this curve's own formula for {own[0]}")
        return None
    how = "packed, with the same kernels"
    paths = [own for own in packed if pays(kernels, "vartime", own.path, how, _share(design, curve, own))]
    if not paths:
        return None
    versions = [stretch_routines(curve, own) for own in paths]
    for name, routine in versions[0].items():
        others = [own[name] for own in versions]
        kernels.add(RoutineDefinition(name, routine, curve.elements.field, needs_vectors=True, packed=others))
    return Stretches(paths[0].words["parked"], paths[0].words.get("entry", 0), paths[0].alignment)


def _share(design: CurveDesign, curve: CurveShape, packed: PackedKernels) -> float:
    """The modelled time of a double multiplication in these lanes, over that on the scalar path."""
    assert design.naf and design.base_naf
    (double, add, mixed_add), cycles = stretch_steps(curve, packed), packed.cycles
    adds, mixed_adds = (design.parts / x.spacing for x in (design.naf, design.base_naf))  # for each doubling
    own_time = cycles[double] + adds * (cycles[add] + cycles.get("negate", 0))
    own_time += mixed_adds * cycles[mixed_add]
    own_time += (adds + mixed_adds) * (cycles["resume"] + cycles["park"] + _CALL_CYCLES)
    field, scalar_add = curve.elements.field, "mixed_add" if design.has_affine_naf else "add"
    return own_time / (
        role_cycles(design, field, {"double": 1, "mixed_add": mixed_adds})
        + role_cycles(design, field, {scalar_add: adds})
    )
