"""The routines for any point of a complete Edwards curve. It is stored as a point of the group is."""

from ecgen.routine.ir import Array, Call, Routine, Variable
from ecgen.routine.programs.curve import CurveShape
from ecgen.routine.programs.elements import byte_array
from ecgen.routine.programs.encodings import compressed_length
from ecgen.routine.programs.points import addition, on_records


def whole_curve_routines(curve: CurveShape, addition_role: str) -> dict[str, Routine]:
    r, p, q = curve.point("r", "output"), curve.point("p", "input"), curve.point("q", "input")
    length = compressed_length(curve)
    given, out = byte_array("in", length, "input"), byte_array("out", length, "output")

    def same_as(operation: str, *parameters: Array, returns: bool = False) -> Routine:
        result = Variable("result") if returns else None
        call = Call(operation, tuple(parameter[0] for parameter in parameters), result)
        return Routine(f"as {operation}, for any point of the curve", parameters, (call,), result)

    to, first, second = (point[0].array for point in (r, p, q))
    return {
        "curve_point_decompress": same_as("fe_shared_decompress", to, given, returns=True),
        "curve_point_compress": same_as("point_compress", out, first),
        "curve_point_add": addition(curve, addition_role),
        "curve_point_neg": same_as("point_neg", to, first),
        "curve_point_equal": same_as("point_equal", first, second, returns=True),
        "curve_point_clear_cofactor": same_as("fe_shared_clear_cofactor", to, first),
        "curve_point_to_point": same_as("fe_shared_keep_in_group", to, first, returns=True),
        "curve_point_from_point": on_records("r = p", [r, p], [curve.elements.copy(r, p)]),
    }
