"""Points from bytes and to bytes. A decoder returns 0 and the identity unless its bytes pass every test."""

from collections.abc import Sequence

from ecgen.routine.ir import (
    And,
    Array,
    Bit,
    Call,
    Compare,
    Copy,
    Expression,
    If,
    Index,
    Load,
    Note,
    Place,
    Routine,
    Set,
    Statement,
    Variable,
    Xor,
)
from ecgen.routine.programs.curve import CurveShape, shared
from ecgen.routine.programs.elements import Record, Statements, byte_array

_UNLESS = "; returns 0 and the identity unless that is a point of the"


def encoding_routines(curve: CurveShape, is_flipped: bool) -> dict[str, Routine]:
    """An Edwards curve's Montgomery form has u = (1 + y)/(1 - y), or the negative of that if it `is_flipped`."""
    f, p, xy = curve.elements, curve.point("p", "input"), curve.elements.record("coordinates", 2)
    out, given = byte_array("xy", 2 * f.bytes, "output"), byte_array("xy", 2 * f.bytes, "input")
    is_affine = Variable("is_affine")
    to_bytes = shared("to_affine", xy[0], p[0], result=is_affine), *write_xy(curve, out, xy)
    routines = {
        "fe_shared_keep_on_curve": _keep_on_curve(curve),
        "point_to_bytes": Routine(
            "xy = x, then y; returns whether p has those", (out, p[0].array), to_bytes, is_affine
        ),
        "point_from_bytes": _decoder(curve, "r = (x, y)", [given], xy, *read_xy(curve, xy, given)),
    }
    if not curve.is_edwards:
        return routines | {
            "point_compress": _to_sec1(curve, is_compressed=True),
            "point_to_sec1": _to_sec1(curve, is_compressed=False),
            "point_decompress": _from_short_sec1(curve),
            "fe_shared_from_long_sec1": _from_long_sec1(curve),
            "point_from_sec1": _from_any_sec1(curve),
        }
    return routines | {
        "fe_shared_find_x": _find_x(curve),
        "fe_shared_decompress": _edwards_decoder(curve),
        "point_compress": _edwards_encoder(curve),
        "point_decompress": _edwards_group_decoder(curve),
        "point_to_montgomery_u": _to_montgomery(curve, is_flipped),
        "point_from_montgomery_u": _from_montgomery(curve, is_flipped),
    }


def read_xy(curve: CurveShape, xy: Record, given: Array) -> tuple[Statements, Expression]:
    """The calls that read x and y, and a flag that says whether both were below p."""
    f, flags = curve.elements, [Variable("x_is_canonical"), Variable("y_is_canonical")]
    return [f.call("from_bytes", xy[i], given[i * f.bytes], result=flags[i]) for i in (0, 1)], And(*flags)


def write_xy(curve: CurveShape, out: Array, xy: Record) -> Statements:
    return [curve.elements.call("to_bytes", out[i * curve.elements.bytes], xy[i]) for i in (0, 1)]


def _chosen_word(
    name: str, usual: Expression, others: Sequence[tuple[Expression, int]]
) -> tuple[Statements, Array]:
    """A word that is `usual`, or the number that goes with the last of these conditions that is not 0."""
    word, other = Array(name, 1), Array("other", 1)
    body: Statements = [Set(word[0], usual)]
    for condition, number in others:
        body += [Set(other[0], number), Call("cmov_1", (word[0], other[0], condition))]
    return body, word


def _keep_on_curve(curve: CurveShape) -> Routine:
    f, r, (x, y) = curve.elements, curve.point("r", "output"), curve.elements.record("xy", 2, "input")
    left, right, is_valid = f.element("left"), f.element("right"), Variable("is_valid")
    is_on_curve = Variable("is_on")
    body: Statements
    if curve.is_edwards:
        body = [Note("x^2 (d y^2 - a) = y^2 - 1"), *_x_squared(curve, right, left, y)]
        body += [f.call("mul", left, left, x), f.call("mul", left, left, x)]
    else:
        body = [Note("y^2 = (x^2 + a) x + b"), *_y_squared(curve, right, x), f.call("sqr", left, y)]
    body += [f.call("equal", left, right, result=is_on_curve), Set(is_on_curve, And(is_on_curve, is_valid))]
    body += [f.copy(r[:2], [x, y]), *f.constant(r[2], 1), *curve.identity_if(r, Xor(is_on_curve, 1))]
    summary = "r = (x, y); returns 0 and the identity unless that is valid so far and on the curve"
    return Routine(summary, (r[0].array, x.array, is_valid), tuple(body), is_on_curve)


def _y_squared(curve: CurveShape, result: Place, x: Place) -> Statements:
    f, coefficient = curve.elements, curve.elements.element("coefficient")
    body: Statements = [f.call("sqr", result, x)]
    if curve.a:
        body += [*f.constant(coefficient, curve.a), f.call("add", result, result, coefficient)]
    body += [f.call("mul", result, result, x), *f.constant(coefficient, curve.b)]
    return [*body, f.call("add", result, result, coefficient)]


def _x_squared(curve: CurveShape, numerator: Place, denominator: Place, y: Place) -> Statements:
    f, (one, a, d) = curve.elements, curve.elements.record("constants", 3)
    return [
        *f.constant(one, 1, curve.a, curve.b),
        f.call("sqr", numerator, y),
        f.call("mul", denominator, numerator, d),
        f.call("sub", numerator, numerator, one),
        f.call("sub", denominator, denominator, a),
    ]


def _in_group(curve: CurveShape, r: Record, is_on_curve: Variable) -> tuple[Statements, Expression]:
    """Ends a decoder that has found a point of the curve, or else has the identity."""
    if curve.cofactor == 1:
        return [], is_on_curve
    is_in_group = Variable("is_in_group")
    return [shared("keep_in_group", r[0], r[0], result=is_in_group)], And(is_on_curve, is_in_group)


def _decoder(
    curve: CurveShape,
    summary: str,
    given: Sequence[Array | Variable],
    xy: Record,
    reading: Statements,
    is_valid: Expression,
) -> Routine:
    r, is_on_curve = curve.point("r", "output"), Variable("is_on_curve")
    ending, result = _in_group(curve, r, is_on_curve)
    body = *reading, shared("keep_on_curve", r[0], xy[0], is_valid, result=is_on_curve), *ending
    return Routine(f"{summary}{_UNLESS} group", (r[0].array, *given), body, result)


def _to_sec1(curve: CurveShape, is_compressed: bool) -> Routine:
    f, p, xy = curve.elements, curve.point("p", "input"), curve.elements.record("coordinates", 2)
    written, is_affine, is_odd = xy[:1] if is_compressed else xy, Variable("is_affine"), Variable("is_odd")
    out, little = byte_array("out", 1 + len(written) * f.bytes, "output"), f.encoding("little")
    body: Statements = [shared("to_affine", xy[0], p[0], result=is_affine)]
    if is_compressed:
        body.append(f.call("is_odd", xy[1], result=is_odd))
        choice, prefix = _chosen_word("prefix", 2, [(is_odd, 3), (Xor(is_affine, 1), 0)])
    else:
        choice, prefix = _chosen_word("prefix", 0, [(is_affine, 4)])
    body += [*choice, Copy(out[0], prefix[0], 8)]
    for i, coordinate in enumerate(written):
        body.append(f.call("to_bytes", little[0], coordinate))
        body.append(Copy(out[1 + i * f.bytes], little[0], 8 * f.bytes, reverses=True))
    form = "2 + the parity of y, then x" if is_compressed else "4, then x and y"
    summary = f"out = {form}, big-endian; for the identity, returns 0 and zeros"
    return Routine(summary, (out, p[0].array), tuple(body), is_affine)


def _from_short_sec1(curve: CurveShape) -> Routine:
    f = curve.elements
    (x, y), given = f.record("coordinates", 2), byte_array("in", 1 + f.bytes, "input")
    negative, little, is_canonical = f.element("negative"), f.encoding("little"), Variable("is_canonical")
    choice, has_prefix = _chosen_word("has_prefix", Bit(given, Index(1)), [(Bit(given, Index(2), 6), 0)])
    reading: Statements = [
        *choice,
        Copy(little[0], given[1], 8 * f.bytes, reverses=True),
        f.call("from_bytes", x, little[0], result=is_canonical),
        Note("the even root; where there is none, y is 0, which is not on the curve"),
        *_y_squared(curve, y, x),
        f.call("sqrt", y, y),
        f.call("neg", negative, y),
        f.call("cmov", y, negative, Bit(given, Index(0))),
    ]
    is_valid = And(is_canonical, Load(has_prefix[0]))
    return _decoder(curve, "r from 2 + the parity of y, then x", [given], [x, y], reading, is_valid)


def _from_long_sec1(curve: CurveShape) -> Routine:
    f = curve.elements
    xy, given = f.record("coordinates", 2), byte_array("in", 1 + 2 * f.bytes, "input")
    other_bits = [(Bit(given, Index(0), 2), 0), (Bit(given, Index(3), 5), 0)]
    choice, has_prefix = _chosen_word("has_prefix", Bit(given, Index(2)), other_bits)
    little = byte_array("little", 2 * f.bytes)
    reversals = [
        Copy(little[i * f.bytes], given[1 + i * f.bytes], 8 * f.bytes, reverses=True) for i in (0, 1)
    ]
    reading, is_canonical = read_xy(curve, xy, little)
    is_valid = And(is_canonical, Load(has_prefix[0]))
    return _decoder(curve, "r from 4, then x and y", [given], xy, [*choice, *reversals, *reading], is_valid)


def _from_any_sec1(curve: CurveShape) -> Routine:
    r, size, n = curve.point("r", "output")[0], curve.elements.bytes, Variable("n")
    is_valid = Variable("is_valid")
    given = Array("in", 1, "input", unit=1, is_counted=True)
    refusal = Call("point_identity", (r,)), Set(is_valid, 0)
    long = If(
        Compare(n, "==", 1 + 2 * size), (shared("from_long_sec1", r, given[0], result=is_valid),), refusal
    )
    body = If(Compare(n, "==", 1 + size), (Call("point_decompress", (r, given[0]), is_valid),), (long,))
    return Routine(
        f"r from the form of SEC 1 that has n bytes{_UNLESS} group", (r.array, given, n), (body,), is_valid
    )


def compressed_length(curve: CurveShape) -> int:
    """The bytes of a compressed Edwards point: those of y, and one more if y leaves no bit free."""
    return curve.elements.bytes + (curve.elements.field.plan.bits % 8 == 0)


def _edwards_encoder(curve: CurveShape) -> Routine:
    f, p = curve.elements, curve.point("p", "input")
    xy, length = f.record("xy", 2), compressed_length(curve)
    out, y, last = byte_array("out", length, "output"), f.encoding("y"), Array("last", 1)
    is_odd = Variable("is_odd")
    body: tuple[Statement, ...] = (
        shared("to_affine", xy[0], p[0]),
        f.call("is_odd", xy[0], result=is_odd),
        f.call("to_bytes", y[0], xy[1]),
        shared("top_bit", last[0], Bit(y, Index(8 * (length - 1)), 7) if length == f.bytes else 0, is_odd),
        *([Copy(out[0], y[0], 8 * (length - 1))] if length > 1 else []),
        Copy(out[length - 1], last[0], 8),
    )
    return Routine("out = y, with the parity of x in the top bit; returns 1", (out, p[0].array), body, 1)


def _find_x(curve: CurveShape) -> Routine:
    f, xy, y = curve.elements, curve.elements.record("xy", 2, "output"), curve.elements.element("y", "input")
    x, t, wanted, is_odd = f.element("x"), f.element("t"), Variable("x_is_odd"), Variable("is_odd")
    body = (
        *_x_squared(curve, x, t, y),
        f.call("shared_root_of_ratio", x, x, t),
        f.call("is_odd", x, result=is_odd),
        f.call("neg", t, x),
        f.call("cmov", x, t, Xor(is_odd, wanted)),
        f.call("is_odd", x, result=is_odd),
        f.copy(xy[1:], [y]),
        f.copy(xy[:1], [x]),
    )
    summary = (
        "xy = the point with this y, if there is one; returns whether x has the parity that is asked for"
    )
    return Routine(summary, (xy[0].array, y.array, wanted), body, Xor(Xor(is_odd, wanted), 1))


def _edwards_decoder(curve: CurveShape) -> Routine:
    """Decodes any point of the curve, in the group or not."""
    f, r = curve.elements, curve.point("r", "output")
    xy, length = f.record("xy", 2), compressed_length(curve)
    given, y_bytes, y = byte_array("in", length, "input"), f.encoding("y_bytes"), f.element("y")
    is_canonical, has_parity, is_on_curve = map(Variable, ("is_canonical", "has_parity", "is_on_curve"))
    spare_bits = [(Bit(given, Index(8 * f.bytes), 7), 0)] if length > f.bytes else []
    choice, is_valid = _chosen_word("is_valid", And(is_canonical, has_parity), spare_bits)
    body = (
        Copy(y_bytes[0], given[0], min(8 * f.bytes, 8 * length - 1)),
        f.call("from_bytes", y, y_bytes[0], result=is_canonical),
        shared("find_x", xy[0], y, Bit(given, Index(8 * length - 1)), result=has_parity),
        *choice,
        shared("keep_on_curve", r[0], xy[0], Load(is_valid[0]), result=is_on_curve),
    )
    return Routine(f"r from y and the parity of x{_UNLESS} curve", (r[0].array, given), body, is_on_curve)


def _edwards_group_decoder(curve: CurveShape) -> Routine:
    r, given = curve.point("r", "output"), byte_array("in", compressed_length(curve), "input")
    is_on_curve = Variable("is_on_curve")
    ending, result = _in_group(curve, r, is_on_curve)
    body = shared("decompress", r[0], given[0], result=is_on_curve), *ending
    return Routine(f"r from y and the parity of x{_UNLESS} group", (r[0].array, given), body, result)


def montgomery_u(curve: CurveShape, out: Array, p: Record, is_flipped: bool) -> Statements:
    """Writes the u of an Edwards point on the curve's Montgomery form, or 0 for the identity."""
    f, (u, denominator) = curve.elements, curve.elements.record("u", 2)
    return [
        f.call("sumdiff", u, denominator, *((p[1], p[2]) if is_flipped else (p[2], p[1]))),
        f.call("inv", denominator, denominator),
        f.call("mul", u, u, denominator),
        f.call("to_bytes", out[0], u),
    ]


def _to_montgomery(curve: CurveShape, is_flipped: bool) -> Routine:
    out, p = curve.elements.encoding("u", "output"), curve.point("p", "input")
    is_neutral = Variable("is_neutral")
    body = Call("point_is_identity", (p[0],), is_neutral), *montgomery_u(curve, out, p, is_flipped)
    return Routine(
        "u = the u of p; for the identity, returns 0 and zeros", (out, p[0].array), body, Xor(is_neutral, 1)
    )


def _from_montgomery(curve: CurveShape, is_flipped: bool) -> Routine:
    f = curve.elements
    xy, given, x_is_odd = f.record("xy", 2), f.encoding("u", "input"), Variable("x_is_odd")
    (y, denominator), is_canonical = f.record("y", 2), Variable("is_canonical")
    has_parity = Variable("has_parity")
    choice, parity = _chosen_word("parity", 0, [(x_is_odd, 1)])
    reading: Statements = [
        *choice,
        f.call("from_bytes", y, given[0], result=is_canonical),
        *f.constant(denominator, 1),
        f.call("sumdiff", *((y, denominator) if is_flipped else (denominator, y)), y, denominator),
        Note("a denominator of 0 gives y = 0, where no point of the group lies"),
        f.call("inv", denominator, denominator),
        f.call("mul", y, y, denominator),
        shared("find_x", xy[0], y, Load(parity[0]), result=has_parity),
    ]
    summary = "r from its u and the parity of its x"
    return _decoder(curve, summary, [given, x_is_odd], xy, reading, And(is_canonical, has_parity))
