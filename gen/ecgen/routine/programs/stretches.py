"""The routines through which variable-time C keeps a running sum in packed lanes.

A packed kernel expects the sum in vector registers, which C cannot promise. So between calls the sum is *parked* in
memory, and each call runs a whole *stretch*: the doublings up to the scalar's next digit, and that digit's addition.
"""

from ecgen.routine.ir import Array, Counter, Loop, Place, Routine, Statement, Variable
from ecgen.routine.programs.curve import CurveShape, shared
from ecgen.routine.programs.elements import Statements
from ecgen.routine.programs.packed import PackedKernels
from ecgen.routine.programs.packed_sums import is_homogeneous


def stretch_steps(curve: CurveShape, kernels: PackedKernels) -> tuple[str, str, str]:
    """The packed steps that double the sum, that add a multiple of the given point, and one of the generator."""
    if curve.is_edwards:
        return "extended_double", "add", "mixed_add"
    if is_homogeneous(kernels):
        return "homogeneous_double", "homogeneous_add", "homogeneous_mixed_add"
    return "double", "mixed_add", "mixed_add"


def stretch_routines(curve: CurveShape, kernels: PackedKernels) -> dict[str, Routine]:
    f, call, (double, add, mixed_add) = curve.elements, kernels.call, stretch_steps(curve, kernels)
    coordinates = 4 if curve.is_edwards else 3
    r, a = Array("r", kernels.words["parked"], "output"), Array("a", kernels.words["parked"], "input")
    point, result = f.record("point", coordinates, "input")[0], f.record("r", coordinates, "output")[0]
    total, doublings, is_negative = (
        kernels.record("sum", "sum"),
        Variable("doublings"),
        Variable("is_negative"),
    )

    def doubled(place: Place) -> Statement:
        return Loop(Counter("i"), 0, doublings, (call(double, place, place),))

    def addition(step: str, words: int, negation: str) -> Routine:
        parked = Array("parked", r.length, "both")[0]
        b, signed = Array("b", words, "input"), Array("signed", words)[0]
        negate = (call if negation == "negate" else shared)(negation, signed, b[0], is_negative)
        if "sum" in kernels.aligned:
            # This path has too few registers for the sum, and works on it where it lies.
            body = [doubled(parked), call(step, parked, parked, signed)]
        else:
            body = [call("resume", total, parked), doubled(total), call(step, total, total, signed)]
            body.append(call("park", parked, total))
        summary = "parked = [2^doublings]parked + b, or - b if is_negative is 1"
        return Routine(summary, (parked.array, b, is_negative, doublings), (negate, *body))

    affine = coordinates - 1
    routines = {
        "stretch_mixed_add": addition(mixed_add, affine * f.words, f"negate_{affine}"),
        "stretch_leave": Routine(
            "r = [2^doublings]a, for a parked a; clears every vector register",
            (result.array, a, doublings),
            (call("resume", total, a[0]), doubled(total), call("leave", result, total)),
        ),
    }
    entering: Statements = [call("enter", total, point)]
    if kernels.has("lift"):
        entry = Array("r", kernels.words["entry"], "output")
        routines["stretch_add"] = addition(add, entry.length, "negate")
        summary = "r = the point, as an entry of a table in lanes"
        routines["stretch_lift"] = Routine(summary, (entry, point.array), (call("lift", entry[0], point),))
    if is_homogeneous(kernels):
        lifted = kernels.record("lifted", "entry")
        entering = [call("lift", lifted, point), call("start", total, lifted)]
    entering.append(call("park", r[0], total))
    return routines | {"stretch_enter": Routine("r = the point, parked", (r, point.array), tuple(entering))}
