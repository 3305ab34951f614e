"""Square roots. Throughout, p - 1 = 2^s q for an odd q."""

from ecgen.field.plan import least_non_residue
from ecgen.field.shape import trailing_zeros
from ecgen.routine.ir import Array, Counter, Load, Loop, Note, Place, Routine, Set, Variable, Xor
from ecgen.routine.programs.elements import Elements, Statements
from ecgen.routine.programs.power import power_routine


def root_routines(f: Elements) -> dict[str, Routine]:
    """Each routine under its name without the field's prefix, such as `sqrt`."""
    p = f.field.plan.prime
    twos = trailing_zeros(p - 1)
    routines = {"sqrt": _square_root(f), "shared_root_of_ratio": _root_of_ratio(f)}
    if f.field.degree == 2:
        return routines | {"shared_root_of_square": _root_in_extension(f)}
    routines["shared_root_power"] = power_routine(f, p >> twos + 1, f"((q - 1)/2), where p - 1 = 2^{twos} q")
    if twos > 2:
        routines["shared_root_of_square"] = _tonelli_shanks(f, twos)
        routines |= {f"shared_logarithm_{bits}": _logarithm(f, bits) for bits in sorted(_halves(twos - 1))}
    return routines


def _has_root_formula(f: Elements) -> bool:
    return f.field.degree == 1 and f.field.plan.prime % 8 != 1


def _square_root(f: Elements) -> Routine:
    r, a, root, t = f.element("r", "output"), f.element("a", "input"), f.element("root"), f.element("t")
    found, is_odd = Variable("found"), Variable("is_odd")
    body: Statements = [
        *_root_of_square(f, root, a, t),
        Note("the root that is not odd, or 0 if its square is not a"),
        f.call("sqr", t, root),
        f.call("equal", t, a, result=found),
        f.call("is_odd", root, result=is_odd),
        f.call("neg", t, root),
        f.call("cmov", root, t, is_odd),
        *f.constant(t, 0),
        f.call("cmov", root, t, Xor(found, 1)),
        f.copy([r], [root]),
    ]
    return Routine(
        "r = the even root of a; returns whether there is one", (r.array, a.array), tuple(body), found
    )


def _root_of_square(f: Elements, root: Place, a: Place, t: Place) -> Statements:
    if not _has_root_formula(f):
        return [f.call("shared_root_of_square", root, a)]
    if f.field.plan.prime % 4 == 3:
        return [f.call("shared_root_power", t, a), f.call("mul", root, t, a)]
    i = f.element("i")
    return [
        Note("Atkin's formula: t = (2a)^((p - 5)/8), i = 2a t^2, and root = a t (i - 1)"),
        f.call("add", i, a, a),
        f.call("shared_root_power", t, i),
        f.call("mul", root, t, a),
        f.call("sqr", t, t),
        f.call("mul", i, i, t),
        *f.constant(t, 1),
        f.call("sub", i, i, t),
        f.call("mul", root, root, i),
    ]


def _root_of_ratio(f: Elements) -> Routine:
    r, u, v = f.element("r", "output"), f.element("u", "input"), f.element("v", "input")
    x, t, is_root, p = f.element("x"), f.element("t"), Variable("is_root"), f.field.plan.prime
    body: Statements
    if not _has_root_formula(f):
        body = [f.call("inv", t, v), f.call("mul", t, t, u), f.call("sqrt", r, t)]
    else:
        body = [Note("x^2 v = u (uv)^q"), f.call("mul", t, u, v), f.call("shared_root_power", t, t)]
        body.append(f.call("mul", r if p % 4 == 3 else x, t, u))
    if _has_root_formula(f) and p % 8 == 5:
        body += [
            Note("if that is -u, a root of -1 puts x right"),
            f.call("sqr", t, x),
            f.call("mul", t, t, v),
            f.call("equal", t, u, result=is_root),
            *f.constant(t, pow(2, (p - 1) // 4, p)),
            f.call("mul", t, t, x),
            f.call("cmov", x, t, Xor(is_root, 1)),
            f.copy([r], [x]),
        ]
    return Routine("r = a root of u/v, if there is one", (r.array, u.array, v.array), tuple(body))


def _root_of_unity(f: Elements, bits: int) -> int:
    """An element of order 2^bits."""
    p = f.field.plan.prime
    return pow(least_non_residue(p), (p - 1) >> bits, p)


def _times_power(f: Elements, x: Place, order_bits: int, exponent: Array, count: int) -> Statements:
    """x = x h^E, where h is the root of unity of order 2^order_bits, and E has the first `count` bits of `exponent`."""
    h, product, i = f.element("h"), f.element("product"), Counter("i")
    step = (
        f.call("mul", product, x, h),
        f.call("cmov", x, product, Load(exponent[i.index()])),
        f.call("sqr", h, h),
    )
    return [*f.constant(h, _root_of_unity(f, order_bits)), Loop(i, 0, count, step)]


def _tonelli_shanks(f: Elements, twos: int) -> Routine:
    r, a, root = f.element("r", "output"), f.element("a", "input"), f.element("root")
    power = f.element("power")
    exponent = Array("e", twos - 1)
    body: Statements = [
        Note(f"root^2 = a a^q, and for a square a^q = h^(-2E), where h has order 2^{twos}"),
        f.call("shared_root_power", power, a),
        f.call("mul", root, power, a),
        f.call("mul", power, power, root),
        f.call(f"shared_logarithm_{twos - 1}", exponent[0], power),
        *_times_power(f, root, twos, exponent, twos - 1),
        f.copy([r], [root]),
    ]
    return Routine(
        "r = a root of a, if it is a square, by Tonelli and Shanks", (r.array, a.array), tuple(body)
    )


def _halves(bits: int) -> set[int]:
    """The lengths of all logarithms that one of this length is found from, and its own."""
    lengths = level = {bits}
    while level := {half for length in level if length > 1 for half in (length // 2, -(-length // 2))}:
        lengths |= level
    return lengths


def _logarithm(f: Elements, bits: int) -> Routine:
    """A discrete logarithm of n bits: the low half, then the high. That takes n log n steps, and bit by bit n^2 / 2."""
    exponent, t, rest = Array("e", bits, "output"), f.element("t", "input"), f.element("rest")
    part = f.element("part")
    low, is_one = bits // 2, Variable("is_one")
    if bits == 1:
        body = [
            *f.constant(part, 1),
            f.call("equal", t, part, result=is_one),
            Set(exponent[0], Xor(is_one, 1)),
        ]
    else:
        body = [
            f.copy([rest], [t]),
            f.call("sqr", part, t),
            Loop(Counter("i"), 0, bits - low - 1, (f.call("sqr", part, part),)),
            f.call(f"shared_logarithm_{low}", exponent[0], part),
            *_times_power(f, rest, bits, exponent, low),
            f.call(f"shared_logarithm_{bits - low}", exponent[low], rest),
        ]
    summary = f"e = the bits of the E with t h^E = 1, where h has order 2^{bits}"
    return Routine(summary, (exponent, t.array), tuple(body))


def _root_in_extension(f: Elements) -> Routine:
    r, a, root, base = f.element("r", "output"), f.element("a", "input"), f.element("root"), f.base
    (re, im), (known, other), plan = f.parts(a), f.parts(root), f.field.plan
    t, y, is_zero, is_x = base.element("t"), base.element("y"), Variable("is_zero"), Variable("is_x")
    body: Statements = [
        Note("for a = (x + y i)^2, t = (re + sqrt(re^2 - i^2 im^2)) / 2 is x^2 or i^2 y^2"),
        *base.constant(y, plan.i_squared),
        base.call("sqr", t, im),
        base.call("mul", y, y, t),
        base.call("sqr", t, re),
        base.call("sub", t, t, y),
        base.call("sqrt", t, t),
        base.call("add", t, t, re),
        base.call("div2", t, t),
        Note("if that part is 0, take the other"),
        base.call("is_zero", t, result=is_zero),
        base.call("cmov", t, re, is_zero),
        base.call("sqrt", known, t, result=is_x),
        *base.constant(y, pow(plan.i_squared, -1, plan.prime)),
        base.call("mul", y, y, t),
        base.call("sqrt", y, y),
        base.call("cmov", known, y, Xor(is_x, 1)),
        Note("the second part follows from im = 2 x y"),
        base.call("mul2", t, known),
        base.call("inv", t, t),
        base.call("mul", other, im, t),
        base.call("cswap", known, other, Xor(is_x, 1)),
        f.copy([r], [root]),
    ]
    return Routine("r = a root of a, if it is a square", (r.array, a.array), tuple(body))
