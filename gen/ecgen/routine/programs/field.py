"""A field's short routines: conversions and tests."""

from functools import reduce

from ecgen.routine.ir import (
    And,
    Array,
    Bit,
    Copy,
    Counter,
    Expression,
    Index,
    Load,
    Loop,
    Place,
    Routine,
    Set,
    Variable,
    Xor,
    fill,
)
from ecgen.routine.programs.elements import Elements, Statements, byte_array

SMALL_POWERS = 16  # the entries in the table of `pow`: one for each value of half a byte


def field_routines(f: Elements) -> dict[str, Routine]:
    """Each routine by its name without the field's prefix. One that starts with `shared_` is no function of the API."""
    routines = {
        "from_bytes": _from_bytes(f),
        "to_bytes": _to_bytes(f),
        "from_be_bytes": _from_big_endian(f),
        "to_be_bytes": _to_big_endian(f),
        "set_u64": _from_word(f),
        "sqr_n": _repeated_square(f),
        "shared_pow_table": _small_powers(f),
        "shared_pow_byte": _next_byte(f),
        "pow": _secret_power(f),
        "is_zero": _is_zero(f),
        "equal": _equal(f),
        "is_odd": _is_odd(f),
    }
    if f.field.degree == 1:
        return routines | {"from_wide_bytes": _from_wide_bytes(f)}
    return routines | {"inv": _inverse(f), "is_square": _has_square_norm(f), "mul_small": _small_product(f)}


def _from_bytes(f: Elements) -> Routine:
    limbs, size = f.field.plan.limbs, f.field.plan.byte_length
    r, given = f.element("r", "output"), f.encoding("in", "input")
    integers, is_reduced = f.parts(f.element("words")), Array("is_reduced", f.field.degree)
    body: Statements = []
    for part, integer in enumerate(integers):
        body.append(Copy(integer, given[part * size], 8 * size))
        body += [Set(integer.array[integer.index + word], 0) for word in range(-(-size // 8), limbs)]
    for part, integer in enumerate(integers):
        body.append(f.base.call("import", f.parts(r)[part], integer))
        body.append(f.base.call("shared_is_below", is_reduced[part], integer))
    flags: list[Expression] = [Load(is_reduced[part]) for part in range(f.field.degree)]
    return Routine(
        "r = in mod p; returns whether in is below p", (r.array, given), tuple(body), reduce(And, flags)
    )


def _to_bytes(f: Elements) -> Routine:
    out, a, size = f.encoding("out", "output"), f.element("a", "input"), f.field.plan.byte_length
    integers = f.parts(f.element("words"))
    body: Statements = [f.base.call("export", *pair) for pair in zip(integers, f.parts(a), strict=True)]
    body += [Copy(out[part * size], integer, 8 * size) for part, integer in enumerate(integers)]
    return Routine("out = a, fully reduced", (out, a.array), tuple(body))


def _from_big_endian(f: Elements) -> Routine:
    r, given, little = f.element("r", "output"), f.encoding("in", "input"), f.encoding("little")
    is_reduced = Variable("is_reduced")
    body = (
        Copy(little[0], given[0], 8 * f.bytes, reverses=True),
        f.call("from_bytes", r, little[0], result=is_reduced),
    )
    return Routine(
        "r = in mod p, big-endian; returns whether in is below p", (r.array, given), body, is_reduced
    )


def _to_big_endian(f: Elements) -> Routine:
    out, a, little = f.encoding("out", "output"), f.element("a", "input"), f.encoding("little")
    body = f.call("to_bytes", little[0], a), Copy(out[0], little[0], 8 * f.bytes, reverses=True)
    return Routine("out = a, fully reduced and big-endian", (out, a.array), body)


def _from_wide_bytes(f: Elements) -> Routine:
    r, given = f.element("r", "output"), byte_array("in", 2 * f.bytes, "input")
    lower, upper, weight = (f.element(name) for name in ("lower", "upper", "weight"))
    body = (
        *f.constant(weight, 256**f.bytes),
        f.call("from_bytes", lower, given[0]),
        f.call("from_bytes", upper, given[f.bytes]),
        f.call("mul", upper, upper, weight),
        f.call("add", r, lower, upper),
    )
    return Routine("r = in mod p, from twice as many bytes as p has", (r.array, given), body)


def _from_word(f: Elements) -> Routine:
    r, x, limbs = f.element("r", "output"), Variable("x"), f.field.plan.limbs
    integer = Array("words", limbs)
    body: Statements = [
        Set(integer[0], x),
        *fill(integer[1], [0] * (limbs - 1)),
        f.base.call("import", r, integer[0]),
    ]
    body += fill(r.array[limbs], [0] * (f.words - limbs))
    return Routine("r = x mod p", (r.array, x), tuple(body))


def _repeated_square(f: Elements) -> Routine:
    r, a, n = f.element("r", "output"), f.element("a", "input"), Variable("n")
    squares = Loop(Counter("i"), 0, n, (f.call("sqr", r, r),))
    return Routine("r = a^(2^n)", (r.array, a.array, n), (f.copy([r], [a]), squares))


def _small_powers(f: Elements) -> Routine:
    table, a, i = Array("table", SMALL_POWERS * f.words, "output"), f.element("a", "input"), Counter("i")
    (one, first), (even, odd) = f.entry(table, 2, 0), f.entry(table, 2, 0, i)
    (half,) = f.entry(table, 1, 0, i)
    step = f.call("sqr", even, half), f.call("mul", odd, even, first)
    body = f.copy([first], [a]), *f.constant(one, 1), Loop(i, 1, SMALL_POWERS // 2 - 1, step)
    return Routine(f"table = a^0, ..., a^{SMALL_POWERS - 1}", (table, a.array), body)


def _next_byte(f: Elements) -> Routine:
    r, power = f.element("r", "output"), f.element("power", "input")
    table = Array("table", SMALL_POWERS * f.words, "input")
    byte, halves, product = Variable("byte"), Array("halves", 1), f.element("product")
    factor = f.element("factor")
    body: Statements = [Set(halves[0], byte)]
    for start, source, target in ((4, power, product), (0, product, r)):
        body += [f.call("sqr", product, source), *[f.call("sqr", product, product)] * 3]
        body.append(f.call(f"shared_scan_{SMALL_POWERS}x1", factor, table[0], Bit(halves, Index(start), 4)))
        body.append(f.call("mul", target, product, factor))
    return Routine(
        "r = power^256 table[byte / 16]^16 table[byte % 16]", (r.array, power.array, table, byte), tuple(body)
    )


def _secret_power(f: Elements) -> Routine:
    r, a, power = f.element("r", "output"), f.element("a", "input"), f.element("power")
    table = f.record("table", SMALL_POWERS)
    exponent, n, i = Array("e", 1, "input", unit=1, is_counted=True), Variable("n"), Counter("i")
    body = (
        f.call("shared_pow_table", table[0], a),
        f.copy([power], table[:1]),
        Loop(i, 0, n, (f.call("shared_pow_byte", power, power, table[0], Load(exponent[i.index(-1)])),)),
        f.copy([r], [power]),
    )
    return Routine(
        "r = a^e, for an e of n bytes, from its top byte down", (r.array, a.array, exponent, n), body
    )


def _test_for_zero(f: Elements, a: Place) -> tuple[Statements, Expression]:
    is_nonzero = Array("is_nonzero", f.field.degree)
    flags: list[Expression] = [Xor(Load(is_nonzero[part]), 1) for part in range(f.field.degree)]
    return [
        f.base.call("shared_is_nonzero", is_nonzero[i], part) for i, part in enumerate(f.parts(a))
    ], reduce(And, flags)


def _is_zero(f: Elements) -> Routine:
    a = f.element("a", "input")
    tests, is_zero = _test_for_zero(f, a)
    return Routine("returns whether a = 0", (a.array,), tuple(tests), is_zero)


def _equal(f: Elements) -> Routine:
    a, b, difference = f.element("a", "input"), f.element("b", "input"), f.element("difference")
    tests, is_zero = _test_for_zero(f, difference)
    return Routine(
        "returns whether a = b", (a.array, b.array), (f.call("sub", difference, a, b), *tests), is_zero
    )


def _is_odd(f: Elements) -> Routine:
    a = f.element("a", "input")
    if f.field.degree == 1:
        integer = f.element("words")
        body = (f.call("export", integer, a),)
        return Routine(
            "returns whether a, fully reduced, is odd", (a.array,), body, Bit(integer.array, Index(0))
        )
    re, im = f.parts(a)
    re_is_odd, re_is_zero, im_is_odd = map(Variable, ("re_is_odd", "re_is_zero", "im_is_odd"))
    tests = (
        f.base.call("is_odd", re, result=re_is_odd),
        f.base.call("is_zero", re, result=re_is_zero),
        f.base.call("is_odd", im, result=im_is_odd),
    )
    result = Xor(And(re_is_zero, im_is_odd), re_is_odd)
    return Routine("returns whether the first part of a that is not 0 is odd", (a.array,), tests, result)


def _inverse(f: Elements) -> Routine:
    r, a, conjugate = f.element("r", "output"), f.element("a", "input"), f.element("conjugate")
    norm = f.element("norm")
    body = (
        f.call("conj", conjugate, a),
        f.call("mul", norm, a, conjugate),
        f.base.call("inv", norm, norm),
        *(f.base.call("mul", *pair, norm) for pair in zip(f.parts(r), f.parts(conjugate), strict=True)),
    )
    return Routine("r = conj(a) / (a conj(a))", (r.array, a.array), body)


def _has_square_norm(f: Elements) -> Routine:
    a, norm, is_square = f.element("a", "input"), f.element("norm"), Variable("is_square")
    body = (
        f.call("conj", norm, a),
        f.call("mul", norm, a, norm),
        f.base.call("is_square", norm, result=is_square),
    )
    return Routine("returns whether a is a square, as a conj(a) then is in F_p", (a.array,), body, is_square)


def _small_product(f: Elements) -> Routine:
    r, a, k = f.element("r", "output"), f.element("a", "input"), Variable("k")
    body = tuple(f.base.call("mul_small", *pair, k) for pair in zip(f.parts(r), f.parts(a), strict=True))
    return Routine("r = k*a", (r.array, a.array, k), body)
