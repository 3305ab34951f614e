"""A curve's short routines on points: sums, tests and conversions between coordinates."""

import itertools

from ecgen.field.shape import to_words, trailing_zeros
from ecgen.routine.ir import And, Array, Call, Counter, Loop, Note, Routine, Variable, Xor, fill
from ecgen.routine.programs.curve import CurveShape, role, shared
from ecgen.routine.programs.elements import Record, Statements


def on_records(
    summary: str, records: list[Record], body: Statements, result: Variable | None = None
) -> Routine:
    return Routine(summary, tuple(record[0].array for record in records), tuple(body), result)


def point_routines(curve: CurveShape) -> dict[str, Routine]:
    f, r, p = curve.elements, curve.point("r", "output"), curve.point("p", "input")
    q = curve.point("q", "input")
    negative, sign = curve.point("negative"), 0 if curve.is_edwards else 1
    difference: Statements = [Call("point_neg", (negative[0], q[0])), role("complete_add", r, p, negative)]
    routines = {
        "point_identity": on_records(
            "r = the identity", [r], [*f.constant(r[0], 0, 1, int(curve.is_edwards))]
        ),
        "point_generator": on_records("r = G", [r], [*f.constant(r[0], *curve.generator, 1)]),
        "point_add": addition(curve, "complete_add"),
        "point_sub": on_records("r = p - q", [r, p, q], difference),
        "point_double": on_records("r = 2p", [r, p], [role("double", r, p)]),
        "point_neg": on_records("r = -p", [r, p], [f.copy(r, p), f.call("neg", r[sign], r[sign])]),
    }
    if curve.cofactor > 1:
        routines |= {
            "fe_shared_clear_cofactor": _clear_cofactor(curve),
            "fe_shared_keep_in_group": _keep_in_group(curve),
        }
    return routines | (_of_edwards(curve) if curve.is_edwards else _of_weierstrass(curve))


def addition(curve: CurveShape, formula: str) -> Routine:
    r, p, q = curve.point("r", "output"), curve.point("p", "input"), curve.point("q", "input")
    return on_records("r = p + q", [r, p, q], [role(formula, r, p, q)])


def _of_weierstrass(curve: CurveShape) -> dict[str, Routine]:
    f, p, q = curve.elements, curve.point("p", "input"), curve.point("q", "input")
    r, xy, s = f.record("r", 2, "output"), f.record("xy", 2, "input"), f.element("s", "input")
    power = f.record("power", 2)
    rescale: Statements = [
        f.call("sqr", power[0], s),
        f.call("mul", power[1], power[0], s),
        *(f.call("mul", *operands) for operands in zip(r, xy, power, strict=True)),
    ]
    affine, inverse, is_zero = f.record("xy", 2, "output"), f.element("inverse"), Variable("is_zero")
    to_affine = (
        f.call("is_zero", p[2], result=is_zero),
        f.call("inv", inverse, p[2]),
        shared("rescale", affine[0], p[0], inverse),
    )
    left, right = f.record("left", 2), f.record("right", 2)
    p_is_zero, q_is_zero, same_x, same_y = map(Variable, ("p_is_neutral", "q_is_neutral", "same_x", "same_y"))
    equal = (
        f.call("is_zero", p[2], result=p_is_zero),
        f.call("is_zero", q[2], result=q_is_zero),
        shared("rescale", left[0], p[0], q[2]),
        shared("rescale", right[0], q[0], p[2]),
        f.call("equal", left[0], right[0], result=same_x),
        f.call("equal", left[1], right[1], result=same_y),
    )
    are_one_affine_point = And(And(And(same_x, same_y), Xor(p_is_zero, 1)), Xor(q_is_zero, 1))
    return {
        "fe_shared_rescale": on_records("r = (x s^2, y s^3)", [r, xy, [s]], rescale),
        "fe_shared_to_affine": Routine(
            "xy = p; for the identity, returns 0 and zeros",
            (affine[0].array, p[0].array),
            to_affine,
            Xor(is_zero, 1),
        ),
        "point_is_identity": on_records(
            "returns whether p is the identity", [p], [f.call("is_zero", p[2], result=is_zero)], is_zero
        ),
        "point_equal": Routine(
            "returns whether p = q",
            (p[0].array, q[0].array),
            equal,
            Xor(are_one_affine_point, And(p_is_zero, q_is_zero)),
        ),
    }


def _of_edwards(curve: CurveShape) -> dict[str, Routine]:
    """No point has Z = 0, so memory that was only cleared is neither the identity nor equal to anything."""
    f, p, q = curve.elements, curve.point("p", "input"), curve.point("q", "input")
    r, extended, t, u = f.record("r", 4, "output"), f.record("p", 4, "input"), f.element("t"), f.element("u")
    extend: Statements = [
        f.call("mul", r[3], p[0], p[1]),
        *(f.call("mul", r[i], p[i], p[2]) for i in (0, 1)),
        f.call("sqr", r[2], p[2]),
    ]
    cache: Statements = [
        *f.constant(t, 2 * curve.b),
        f.call("sumdiff", r[1], r[0], extended[1], extended[0]),
        f.call("mul2", r[2], extended[2]),
        f.call("mul", r[3], extended[3], t),
    ]
    affine = f.record("xy", 2, "output")
    to_affine = f.call("inv", t, p[2]), *(f.call("mul", affine[i], p[i], t) for i in (0, 1))
    same_x, same_y, is_blank = map(Variable, ("same_x", "same_y", "is_blank"))
    is_identity = (
        f.call("is_zero", p[0], result=same_x),
        f.call("equal", p[1], p[2], result=same_y),
        f.call("is_zero", p[2], result=is_blank),
    )
    equal: Statements = [f.call("mul", t, p[2], q[2]), f.call("is_zero", t, result=is_blank)]
    for i, same in enumerate((same_x, same_y)):
        equal += [
            f.call("mul", t, p[i], q[2]),
            f.call("mul", u, q[i], p[2]),
            f.call("equal", t, u, result=same),
        ]
    matches = And(And(same_x, same_y), Xor(is_blank, 1))
    return {
        "fe_shared_extend": on_records("r = p in extended coordinates, (XZ, YZ, Z^2, XY)", [r, p], extend),
        "fe_shared_cache": on_records("r = (Y - X, Y + X, 2Z, 2dT) for an extended p", [r, extended], cache),
        "fe_shared_to_affine": Routine("xy = p; returns 1", (affine[0].array, p[0].array), to_affine, 1),
        "point_is_identity": Routine(
            "returns whether p is the identity", (p[0].array,), is_identity, matches
        ),
        "point_equal": Routine("returns whether p = q", (p[0].array, q[0].array), tuple(equal), matches),
    }


def _clear_cofactor(curve: CurveShape) -> Routine:
    """Doubling is right for every point, so the 2s go first. That leaves an odd order, where addition is right too."""
    f, r, p = curve.elements, curve.point("r", "output"), curve.point("p", "input")
    twos, start = trailing_zeros(curve.cofactor), curve.point("start")
    double = role("double", r, r) if twos else Call("point_double", (r[0], r[0]))

    def doublings(count: int) -> Statements:
        return [Loop(Counter("i"), 0, count, (double,))] if count > 1 else [double] * count

    body: Statements = [f.copy(r, p), *doublings(twos)]
    if curve.cofactor >> twos > 1:
        body += [Note(f"the odd factor {curve.cofactor >> twos:#x}, from its top bit down"), f.copy(start, r)]
        double = Call("point_double", (r[0], r[0]))
        ones = [bit for bit in reversed(range(curve.cofactor.bit_length())) if curve.cofactor >> bit & 1]
        for higher, lower in itertools.pairwise(ones):
            body += [*doublings(higher - lower), Call("point_add", (r[0], r[0], start[0]))]
    return on_records("r = [cofactor]p, for any point of the curve", [r, p], body)


def _keep_in_group(curve: CurveShape) -> Routine:
    r, p, restored = curve.point("r", "output"), curve.point("p", "input"), curve.point("restored")
    inverse, is_in_group = Array("inverse", curve.order_words), Variable("is_in_group")
    body: Statements = [
        Note(
            "clearing the cofactor and dividing by it in the group restores the group's points, and no others"
        ),
        *fill(inverse[0], to_words(pow(curve.cofactor, -1, curve.order), curve.order_words)),
        shared("clear_cofactor", restored[0], p[0]),
        shared("multiply", restored[0], inverse[0], restored[0]),
        Call("point_equal", (restored[0], p[0]), is_in_group),
        curve.elements.copy(r, p),
        *curve.identity_if(r, Xor(is_in_group, 1)),
    ]
    return on_records(
        "r = p; returns 0 and the identity unless p lies in the group", [r, p], body, is_in_group
    )
