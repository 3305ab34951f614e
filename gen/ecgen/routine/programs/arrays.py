"""A field's routines on arrays whose length comes at run time."""

from ecgen.routine.ir import (
    Array,
    Compare,
    Copy,
    Counter,
    If,
    Index,
    InPieces,
    Loop,
    Note,
    Routine,
    Same,
    Set,
    TakeTail,
    Variable,
)
from ecgen.routine.programs.elements import Elements

_SAVED_BYTES, _MOST_SAVED = 8 << 10, 128  # limits on the running products that lie on the stack


def array_scripts(f: Elements) -> dict[str, tuple[str, str]]:
    """The summary and the script of each kernel that only these routines call, by operation."""
    scripts = {
        "shared_or_one": ("r = a, or 1 if a is 0", "# inputs: a\n# outputs: r\nr := select(a, 1, a);"),
        "shared_or_one_zero": (
            "r = a and s = b, or r = 1 and s = 0 if a is 0",
            "# inputs: a b\n# outputs: r s\nr := select(a, 1, a); s := select(a, 0, b);",
        ),
    }
    if f.field.degree == 1:
        weight = pow(256, 8 * f.words, f.field.plan.prime)
        script = f"# inputs: a b\n# outputs: r\nr := {weight}*a + b;"
        scripts["shared_next_piece"] = f"r = 256^{8 * f.words} a + b", script
    return scripts


def array_routines(f: Elements) -> dict[str, Routine]:
    """Each routine by its name without the field's prefix. One that starts with `shared_` is no function of the API."""
    routines = {"shared_invert_all": _inverses(f), "shared_inv_pieces": _inverses_in_pieces(f)}
    routines["batch_inv"] = batch_inverses(f)
    return routines | ({"reduce_bytes": _reduction(f)} if f.field.degree == 1 else {})


def counted_parameters(f: Elements, length: int = 1) -> tuple[Array, Array, Variable]:
    """r, a and n, for arrays of n items, each of which has this many elements."""
    words = length * f.words
    return (
        Array("r", words, "output", is_counted=True),
        Array("a", words, "input", is_counted=True),
        Variable("n"),
    )


def piece_length(f: Elements) -> int:
    """How many elements share an inversion when r is a. Their running products then need room on the stack."""
    return min(_MOST_SAVED, _SAVED_BYTES // (8 * f.words))


def batch_inverses(f: Elements, lanes_from: int | None = None) -> Routine:
    """Only picks a routine, and so has a small frame. From `lanes_from` elements on, it picks the one in lanes."""
    r, a, n = counted_parameters(f)
    in_place, apart = (
        f.call("shared_inv_pieces", r[0], a[0], n),
        f.call("shared_invert_all", r[0], a[0], n, r[0]),
    )
    body = If(Same(r, a), (in_place,), (apart,))
    if lanes_from:
        body = If(Compare(n, ">", lanes_from - 1), (f.call("shared_batch_inv", r[0], a[0], n),), (body,))
    return Routine("r[k] = 1/a[k] for k < n, and 0 for 0", (r, a, n), (body,))


def _inverses_in_pieces(f: Elements) -> Routine:
    (r, a, n), size = counted_parameters(f), piece_length(f)
    saved = Array("saved", size * f.words)
    piece, rest = (f.call("shared_invert_all", r[0], a[0], count, saved[0]) for count in (size, n))
    summary = f"r[k] = 1/a[k] for k < n, and 0 for 0, with an inversion for each {size}; r may be a"
    return Routine(summary, (r, a, n), (InPieces((r, a), n, size, (piece,)), rest))


def _reduction(f: Elements) -> Routine:
    r, given, n = f.element("r", "output"), Array("in", 1, "input", unit=1, is_counted=True), Variable("n")
    words, piece, total = (f.element(name) for name in ("words", "piece", "total"))
    size, i = 8 * f.words, Counter("i")
    step = (
        Copy(words, given[i.index(-size)], 8 * size),
        f.call("import", piece, words),
        f.call("shared_next_piece", total, total, piece),
    )
    body = (
        Note(f"Horner's rule on pieces of {size} bytes, of which only the highest may be short"),
        TakeTail(words.array, given, n),
        f.call("import", total, words),
        Loop(i, 0, n, step, step=size),
        f.copy([r], [total]),
    )
    return Routine("r = in mod p, from n bytes", (r.array, given, n), body)


def _inverses(f: Elements) -> Routine:
    """Montgomery's trick, with 1 in place of each zero."""
    (r, a, n), saved = counted_parameters(f), Array("saved", f.words, "output", is_counted=True)
    running, factor = f.element("running"), f.element("factor")
    rounds, i = Variable("rounds"), Counter("i")
    falling, rising = i.index(-f.words, f.words), Index(0, ((f.words, n), (-f.words, i)))
    multiply = f.call("mul", running, running, factor)
    save = f.call("shared_or_one_zero", factor, saved[falling], a[falling], running)
    divide = f.call("shared_or_one", factor, a[rising]), f.call("mul", r[rising], saved[rising], running)
    body = (
        *f.constant(running, 1),
        Note("saved[k] = the product of the elements after a[k] that are not 0, or 0 if a[k] is"),
        Set(rounds, n),
        Loop(i, 0, rounds, (save, multiply)),
        f.call("inv", running, running),
        Note("running is the inverse of the product of the elements from a[k] on that are not 0"),
        Set(rounds, n),
        Loop(i, 0, rounds, (*divide, multiply)),
    )
    summary = "r[k] = 1/a[k] for k < n, and 0 for 0; saved is room for n elements, and may be r unless a is"
    return Routine(summary, (r, a, n, saved), body)
