"""The API's scalar multiplications and key exchange. They read the scalar, and call window.py or comb.py's routine."""

from ecgen.routine.ir import Array, Call, Copy, Load, Note, Place, Routine, Table, Variable, Xor
from ecgen.routine.programs.curve import CurveShape, shared
from ecgen.routine.programs.elements import Statements, byte_array
from ecgen.routine.programs.encodings import montgomery_u, read_xy, write_xy


def product_routines(curve: CurveShape, table: Table, scalar_limbs: int) -> dict[str, Routine]:
    """`scalar_limbs` is the length of an element of the scalars' field."""
    r, p = curve.point("r", "output")[0], curve.point("p", "input")[0]
    k_bytes = byte_array("k", -(-curve.order.bit_length() // 8), "input")
    k_element = Array("k", scalar_limbs, "input")
    words, is_below = Array("words", curve.order_words), Array("is_below", 1)
    exported = Array("words", scalar_limbs)

    def from_bytes(name: str, routine: str, operand: Place) -> Routine:
        body = (
            Copy(words[0], k_bytes[0], 8 * k_bytes.length),
            shared("range_test", words[0], is_below[0], words[0]),
            shared(routine, r, words[0], operand),
        )
        summary = f"r = [k]{name}; for k >= order, returns 0 and the identity"
        return Routine(summary, (r.array, k_bytes, operand.array), body, Load(is_below[0]))

    def from_element(name: str, routine: str, operand: Place) -> Routine:
        body = Call("scalar_export", (exported[0], k_element[0])), shared(routine, r, exported[0], operand)
        return Routine(f"r = [k]{name}", (r.array, k_element, operand.array), body)

    return {
        "point_mul": from_bytes("p", "multiply", p),
        "point_mul_base": from_bytes("G", "multiply_base", table[0]),
        "point_mul_scalar": from_element("p", "multiply", p),
        "point_mul_base_scalar": from_element("G", "multiply_base", table[0]),
        "ecdh": _key_exchange(curve, k_bytes),
    }


def _key_exchange(curve: CurveShape, k: Array) -> Routine:
    f, point, is_good = curve.elements, curve.point("point"), Variable("is_good")
    out, given = byte_array("out_xy", 2 * f.bytes, "output"), byte_array("xy", 2 * f.bytes, "input")
    xy = f.record("coordinates", 2)
    reading, is_canonical = read_xy(curve, xy, given)
    body: Statements = [Note("every failure ends in the identity"), *reading]
    body.append(shared("keep_on_curve", point[0], xy[0], is_canonical))
    if curve.cofactor > 1:
        body.append(shared("clear_cofactor", point[0], point[0]))
    body.append(Call("point_mul", (point[0], k[0], point[0])))
    summary = (
        "out_xy = [cofactor k]P for P = xy; returns 0 and zeros if k or P is invalid, or that is the identity"
    )
    if not curve.is_edwards:
        return Routine(
            summary, (out, k, given), (*body, Call("point_to_bytes", (out[0], point[0]), is_good)), is_good
        )
    zero, is_neutral = f.element("zero"), Variable("is_neutral")
    body += [shared("to_affine", xy[0], point[0]), Call("point_is_identity", (point[0],), is_neutral)]
    body += [
        *f.constant(zero, 0),
        *(f.call("cmov", place, zero, is_neutral) for place in xy),
        *write_xy(curve, out, xy),
    ]
    return Routine(summary, (out, k, given), tuple(body), Xor(is_neutral, 1))


def public_key(curve: CurveShape, table: Table, top_bit: int, is_flipped: bool) -> Routine:
    """`dh_public` of a Montgomery curve, by a comb on its Edwards form `curve`. The comb's recoding clamps."""
    size = curve.elements.bytes
    out, secret = byte_array("out", size, "output"), byte_array("secret", size, "input")
    words, point = Array("words", -(-top_bit // 64)), curve.point("point")
    body = (
        Copy(words[0], secret[0], top_bit),
        shared("multiply_base", point[0], words[0], table[0]),
        *montgomery_u(curve, out, point, is_flipped),
    )
    return Routine("out = the u of [the clamped secret] times the base point", (out, secret, table), body)
