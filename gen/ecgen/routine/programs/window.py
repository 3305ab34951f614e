"""A multiple of any point of the group, by fixed windows of signed odd digits."""

from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.field.shape import word_count
from ecgen.routine.ir import Array, Call, Counter, Index, Loop, Note, Place, Routine, Variable
from ecgen.routine.programs.curve import CurveShape, Digits, role, shared
from ecgen.routine.programs.elements import Record, Statements
from ecgen.routine.programs.packed import PackedKernels
from ecgen.routine.programs.packed_sums import is_homogeneous, to_jacobian, weierstrass_sum
from ecgen.routine.programs.sums import PackedEdwardsSum, RunningSum, repeated


@dataclass(frozen=True)
class WindowShape:
    """Each of the scalar's `parts` has `digits` digits of `width` bits.

    Only in the lowest `complete_rounds` digits can an addition on a Weierstrass curve meet an exception.
    """

    width: int
    digits: int
    complete_rounds: int
    parts: int = 1
    shares_z: bool = False  # whether the table keeps one Z for all its entries, in place of an inversion
    conjugates: bool = False  # whether the endomorphism does

    @property
    def entries(self) -> int:
        return 1 << self.width - 1


def multiply(curve: CurveShape, window: WindowShape, total: RunningSum) -> Routine:
    f, r, p = curve.elements, curve.point("r", "output"), curve.point("p", "input")
    k, length = Array("k", curve.order_words, "input"), 4 if curve.is_edwards else 2
    digits, body = _recoded(window, k)
    table = Array("table", window.parts * window.entries * length * f.words)
    shared_z, i = f.element("shared_z"), Counter("i")
    body.append(Note(f"the table: P, 3P, ..., {2 * window.entries - 1}P"))
    if curve.is_edwards:
        body += _cached_table(curve, table, window.entries, p)
    else:
        body += _affine_table(curve, table, window, p, shared_z)
    if window.parts > 1:
        image = role("psi", f.entry(table, length, window.entries, i), f.entry(table, length, 0, i))
        body += [Note("each further table is psi of the one before")]
        body += [Loop(i, 0, (window.parts - 1) * window.entries, (image,))]
    tables = [f.entry(table, length, j * window.entries)[0] for j in range(window.parts)]
    body += [*_rounds(curve, window, total, tables, digits), *total.finish()]
    if window.shares_z:
        body.append(f.call("mul", total.point[2], total.point[2], shared_z))
    return _finished(curve, body, total.point, r, k, p)


def multiply_packed(curve: CurveShape, window: WindowShape, kernels: PackedKernels) -> Routine:
    """In homogeneous coordinates the table stays in lanes too, and the formulas there have no exceptions."""
    if curve.is_edwards:
        return multiply(curve, window, PackedEdwardsSum(curve, kernels))
    if not is_homogeneous(kernels):
        return multiply(curve, window, weierstrass_sum(curve, kernels))
    f, r, p = curve.elements, curve.point("r", "output"), curve.point("p", "input")
    k, call, i = Array("k", curve.order_words, "input"), kernels.call, Counter("i")
    digits, body = _recoded(window, k)
    total, entry = kernels.record("sum", "sum"), kernels.record("entry", "entry")
    tables = [kernels.table("entry", window.entries) for _ in digits]
    point, image, power = curve.point("point"), f.record("image", 2), f.element("power")
    double, add = call("homogeneous_double", total, total), call("homogeneous_add", total, total, entry)
    for part, table in enumerate(tables):
        if part:
            body += [Note("each further table is of psi of the point before")]
            body += [role("psi", image, image if part > 1 else p[:2])]
        x, y = image if part else p[:2]
        following = table[Index(0, ((kernels.words["entry"], i),))]
        body += [
            Note(f"the table: P, 3P, ..., {2 * window.entries - 1}P, from P in homogeneous coordinates"),
            f.call("mul", point[0], x, p[2]),
            f.copy(point[1:2], [y]),
            f.call("sqr", power, p[2]),
            f.call("mul", point[2], power, p[2]),
            call("lift", table[0], point[0]),
            call("start", total, table[0]),
            double,
            call("entry", entry, total),
            call("start", total, table[0]),
            Loop(i, 1, window.entries - 1, (add, call("entry", following, total))),
        ]

    def pick(part: int, first: int, *terms: tuple[int, Counter]) -> Statements:
        index, is_negative = digits[part].at(first, *terms)
        return [call("scan", entry, tables[part][0], index), call("negate", entry, entry, is_negative)]

    def further_parts(first: int, *terms: tuple[int, Counter]) -> Statements:
        return [line for part in range(1, window.parts) for line in (*pick(part, first, *terms), add)]

    top = window.digits - 1
    step = *pick(0, 0, (1, i)), *repeated(window.width, double), add, *further_parts(0, (1, i))
    body += [
        Note(f"the top digit, number {top}"),
        *pick(0, top),
        call("start", total, entry),
        *further_parts(top),
    ]
    body += [Note("the other digits"), Loop(i, top - 1, top, step, step=-1)] if top else []
    body += [call("leave", point[0], total), *to_jacobian(f, point)]
    return _finished(curve, body, point, r, k, p)


def _recoded(window: WindowShape, k: Array) -> tuple[list[Digits], Statements]:
    """The digits of each part of k, and the calls that make them."""
    part_words = word_count((1 << window.width * window.digits) - 1)
    parts = Array("parts", window.parts * part_words)
    digits = [Digits.local(window.width, window.digits) for _ in range(window.parts)]
    body: Statements = [shared("window_parts", parts[0], k[0])]
    body += [shared("window_digits", own.array[0], parts[j * part_words]) for j, own in enumerate(digits)]
    return digits, body


def _finished(
    curve: CurveShape, body: Statements, product: Record, r: Record, k: Array, p: Record
) -> Routine:
    ending: Statements = []
    if not curve.is_edwards:
        is_neutral = Variable("is_neutral")
        ending += [
            Note("for the identity, the table meant nothing"),
            Call("point_is_identity", (p[0],), is_neutral),
        ]
        ending += curve.identity_if(product, is_neutral)
    return Routine(
        "r = [k]p, for k below the order and p in the group",
        (r[0].array, k, p[0].array),
        (*body, *ending, curve.elements.copy(r, product)),
    )


def _rounds(
    curve: CurveShape,
    window: WindowShape,
    total: RunningSum,
    tables: Sequence[Place],
    digits: Sequence[Digits],
) -> Statements:
    entries = [curve.elements.record("entry", 4 if curve.is_edwards else 2) for _ in tables]
    complete_rounds, top, i = (
        0 if curve.is_edwards else window.complete_rounds,
        window.digits - 1,
        Counter("digit"),
    )

    def picks(first: int, *terms: tuple[int, Counter]) -> Statements:
        return [
            line
            for own in zip(entries, tables, digits, strict=True)
            for line in curve.pick(*own, first, *terms)
        ]

    def further_parts(is_complete: bool) -> Statements:
        return [line for entry in entries[1:] for line in total.add(entry, is_complete)]

    def rounds(highest: int, lowest: int, is_complete: bool) -> Statements:
        if highest < lowest:
            return []
        before = total.prepare(is_complete)
        if curve.is_edwards and window.parts > 1:  # the next addition needs T
            first = [*total.double(window.width), *total.add(entries[0], is_complete)]
        else:
            first = total.double_and_add(window.width, entries[0], is_complete)
        step = *picks(0, (1, i)), *first, *further_parts(is_complete)
        how = ", with complete additions" if is_complete else ""
        return [
            Note(f"digits {highest} down to {lowest}{how}"),
            *before,
            Loop(i, highest, highest + 1 - lowest, step, step=-1),
        ]

    return [
        Note(f"the top digit, number {top}"),
        *picks(top),
        *total.start(entries[0]),
        *total.prepare(top < complete_rounds),
        *further_parts(top < complete_rounds),
        *rounds(top - 1, complete_rounds, is_complete=False),
        *rounds(min(top, complete_rounds) - 1, 0, is_complete=True),
    ]


def _affine_table(
    curve: CurveShape, table: Array, window: WindowShape, p: Record, shared_z: Place
) -> Statements:
    """By Longa and Miri's scheme: 2P keeps the Z of the latest entry, which makes each addition cheap.

    Each Z is then the one before times a known ratio, so all entries can be brought to the last one's. An inversion
    makes that 1. Or it stays, where a = 0: the entries are affine points of y^2 = x^3 + b Z^6, the formulas do not
    see b, and the result's Z times this one leads back.
    """
    f, last, i = curve.elements, window.entries - 1, Counter("i")
    twice, scale, ratios = f.record("twice", 2), f.element("scale"), Array("ratios", last * f.words)
    entry, below, ratio = f.entry(table, 2, 0, i), f.entry(table, 2, -1, i), f.entry(ratios, 1, -1, i)
    first, rescaled = f.entry(table, 2, 0), f.call("mul", scale, scale, ratio[0])
    body: Statements = [
        role("co_z_double", twice, first, [scale], p),
        Loop(i, 1, last, (role("co_z_add", entry, twice, ratio, twice, below), rescaled)),
    ]
    if not window.shares_z:
        body += [Note("one inversion makes it affine"), f.call("inv", scale, scale)]
    elif window.conjugates:
        body += [Note("its entries share the norm of the last Z, which psi does not change")]
        body += [
            f.call("conj", shared_z, scale),
            f.call("mul", shared_z, shared_z, scale),
            f.call("conj", scale, scale),
        ]
    else:
        body += [Note("its entries share the last Z"), f.copy([shared_z], [scale]), *f.constant(scale, 1)]
    return [
        *body,
        Loop(i, last, last, (shared("rescale", entry[0], entry[0], scale), rescaled), step=-1),
        shared("rescale", first[0], first[0], scale),
    ]


def _cached_table(curve: CurveShape, table: Array, entries: int, p: Record) -> Statements:
    f, i = curve.elements, Counter("i")
    twice, multiple = f.record("twice", 4), f.record("multiple", 4)
    step = role("add", multiple, multiple, twice), shared("cache", f.entry(table, 4, 0, i)[0], multiple[0])
    return [
        role("extended_double", multiple, p),
        shared("cache", twice[0], multiple[0]),
        shared("extend", multiple[0], p[0]),
        shared("cache", table[0], multiple[0]),
        Loop(i, 1, entries - 1, step),
    ]
