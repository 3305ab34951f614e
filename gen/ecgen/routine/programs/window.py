"""A multiple of any point of the group, by fixed windows of signed odd digits."""

from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.field.shape import word_count
from ecgen.routine.ir import Array, Call, Counter, Index, Loop, Note, Place, Routine, Variable
from ecgen.routine.programs.curve import CurveShape, Digits, role, shared
from ecgen.routine.programs.elements import Record, Statements
from ecgen.routine.programs.packed import PackedKernels
from ecgen.routine.programs.packed_sums import PackedEdwardsSum, is_homogeneous, packed_sum, to_jacobian
from ecgen.routine.programs.sums import RunningSum, repeated, running_sum


@dataclass(frozen=True)
class WindowShape:
    """An endomorphism, psi, splits the scalar into `parts`. Each has `digits` digits of `width` bits, and a table.

    Only in the lowest `complete_rounds` digits can an addition on a Weierstrass curve meet an exceptional case.
    """

    width: int
    digits: int
    complete_rounds: int
    parts: int = 1
    shares_z: bool = False  # whether the table keeps one Z for all its entries, in place of an inversion
    conjugates: bool = False  # whether psi conjugates the coordinates, which lie in F_{p^2}

    @property
    def entries(self) -> int:
        return 1 << self.width - 1


def multiply(curve: CurveShape, window: WindowShape, kernels: PackedKernels | None = None) -> Routine:
    """With `kernels` the sum is in lanes (packed.py). If their formulas are right for all points, so are the tables."""
    r, p, k = curve.point("r", "output"), curve.point("p", "input"), Array("k", curve.order_words, "input")
    digits, body = _recoded(window, k)
    if kernels and curve.is_edwards:
        summing, product = _packed_on_edwards(curve, window, p, digits, kernels)
    elif kernels and is_homogeneous(kernels):
        summing, product = _packed_homogeneous(curve, window, p, digits, kernels)
    else:
        total = packed_sum(curve, kernels) if kernels else running_sum(curve)
        summing, product = _with_ordinary_tables(curve, window, p, digits, total), total.point
    body += summing
    if not curve.is_edwards:
        is_neutral = Variable("is_neutral")
        body.append(Note("for the identity, the table meant nothing"))
        body += [Call("point_is_identity", (p[0],), is_neutral), *curve.identity_if(product, is_neutral)]
    body.append(curve.elements.copy(r, product))
    return Routine(
        "r = [k]p, for k below the order and p in the group", (r[0].array, k, p[0].array), tuple(body)
    )


def _with_ordinary_tables(
    curve: CurveShape, window: WindowShape, p: Record, digits: Sequence[Digits], total: RunningSum
) -> Statements:
    f, shared_z = curve.elements, curve.elements.element("shared_z")
    table, body = _tables(curve, window, p, shared_z)
    tables = [f.entry(table, _entry_length(curve), j * window.entries)[0] for j in range(window.parts)]
    body += [*_rounds(curve, window, total, tables, digits), *total.finish()]
    if window.shares_z:
        body.append(f.call("mul", total.point[2], total.point[2], shared_z))
    return body


def _entry_length(curve: CurveShape) -> int:
    return 4 if curve.is_edwards else 2


def _tables(curve: CurveShape, window: WindowShape, p: Record, shared_z: Place) -> tuple[Array, Statements]:
    """The tables of all parts, one after the other, and the calls that make them."""
    f, length, i = curve.elements, _entry_length(curve), Counter("i")
    table = Array("table", window.parts * window.entries * length * f.words)
    body: Statements = [Note(f"the table: P, 3P, ..., {2 * window.entries - 1}P")]
    if curve.is_edwards:
        body += _cached_table(curve, table, window.entries, p)
    else:
        body += _affine_table(curve, table, window, p, shared_z)
    if window.parts > 1:
        image = role("psi", f.entry(table, length, window.entries, i), f.entry(table, length, 0, i))
        body += [Note("each further table is psi of the one before")]
        body += [Loop(i, 0, (window.parts - 1) * window.entries, (image,))]
    return table, body


def _packed_on_edwards(
    curve: CurveShape, window: WindowShape, p: Record, digits: Sequence[Digits], kernels: PackedKernels
) -> tuple[Statements, Record]:
    f, total, i = curve.elements, PackedEdwardsSum(curve, kernels), Counter("i")
    table, body = _tables(curve, window, p, f.element("shared_z"))
    count, size, first = window.parts * window.entries, kernels.words["entry"], f.record("first", 4)
    lifted = kernels.table("entry", count, "lifted")
    tables = [lifted[j * window.entries * size] for j in range(window.parts)]
    body += [
        Note("the tables in lanes"),
        Loop(
            i, 0, count, (kernels.call("lift", lifted[Index(0, ((size, i),))], f.entry(table, 4, 0, i)[0]),)
        ),
        Note(f"the top digit, number {window.digits - 1}"),
        *curve.pick(first, table[0], digits[0], window.digits - 1),
        *total.start(first),
        *_PackedRounds(kernels, total.lanes, tables, digits).after_the_first(
            window, "extended_double", "add"
        ),
        *total.finish(),
    ]
    return body, total.point


def _packed_homogeneous(
    curve: CurveShape, window: WindowShape, p: Record, digits: Sequence[Digits], kernels: PackedKernels
) -> tuple[Statements, Record]:
    f, call, i = curve.elements, kernels.call, Counter("i")
    body: Statements = []
    total, tables = kernels.record("sum", "sum"), [kernels.table("entry", window.entries) for _ in digits]
    rounds = _PackedRounds(kernels, total, [table[0] for table in tables], digits)
    point, image, power = curve.point("point"), f.record("image", 2), f.element("power")
    for part, table in enumerate(tables):
        if part:
            body += [Note("each further table is of psi of the point before")]
            body += [role("psi", image, image if part > 1 else p[:2])]
        x, y = image if part else p[:2]
        following = table[Index(0, ((kernels.words["entry"], i),))]
        step = call("homogeneous_add", total, total, rounds.entry), call("entry", following, total)
        body += [
            Note(f"the table: P, 3P, ..., {2 * window.entries - 1}P, from P in homogeneous coordinates"),
            f.call("mul", point[0], x, p[2]),
            f.copy(point[1:2], [y]),
            f.call("sqr", power, p[2]),
            f.call("mul", point[2], power, p[2]),
            call("lift", table[0], point[0]),
            call("start", total, table[0]),
            call("homogeneous_double", total, total),
            call("entry", rounds.entry, total),
            call("start", total, table[0]),
            Loop(i, 1, window.entries - 1, step),
        ]
    body += [
        Note(f"the top digit, number {window.digits - 1}"),
        *rounds.pick(0, window.digits - 1),
        call("start", total, rounds.entry),
        *rounds.after_the_first(window, "homogeneous_double", "homogeneous_add"),
        call("leave", point[0], total),
        *to_jacobian(f, point),
    ]
    return body, point


class _PackedRounds:
    """Emits the additions and doublings for each digit, where the sum `total` and the tables all lie in lanes."""

    def __init__(
        self, kernels: PackedKernels, total: Place, tables: Sequence[Place], digits: Sequence[Digits]
    ) -> None:
        self.call, self.total, self.tables, self.digits = kernels.call, total, tables, digits
        self.entry = kernels.record("entry", "entry")

    def pick(self, part: int, first: int, *terms: tuple[int, Counter]) -> Statements:
        entry, (index, is_negative) = self.entry, self.digits[part].at(first, *terms)
        return [
            self.call("scan", entry, self.tables[part], index),
            self.call("negate", entry, entry, is_negative),
        ]

    def after_the_first(self, window: WindowShape, double: str, add: str) -> Statements:
        """Adds all digits but the first part's top one, with which the sum has been started."""
        top, i, addition = window.digits - 1, Counter("i"), self.call(add, self.total, self.total, self.entry)

        def further_parts(first: int, *terms: tuple[int, Counter]) -> Statements:
            return [
                line
                for part in range(1, window.parts)
                for line in (*self.pick(part, first, *terms), addition)
            ]

        doublings = repeated(window.width, self.call(double, self.total, self.total))
        step = *self.pick(0, 0, (1, i)), *doublings, addition, *further_parts(0, (1, i))
        others: Statements = [Note("the other digits"), Loop(i, top - 1, top, step, step=-1)] if top else []
        return [*further_parts(top), *others]


def _recoded(window: WindowShape, k: Array) -> tuple[list[Digits], Statements]:
    """The digits of each part of k, and the calls that make them."""
    part_words = word_count((1 << window.width * window.digits) - 1)
    parts = Array("parts", window.parts * part_words)
    digits = [Digits.local(window.width, window.digits) for _ in range(window.parts)]
    body: Statements = [shared("window_parts", parts[0], k[0])]
    body += [shared("window_digits", own.array[0], parts[j * part_words]) for j, own in enumerate(digits)]
    return digits, body


def _rounds(
    curve: CurveShape,
    window: WindowShape,
    total: RunningSum,
    tables: Sequence[Place],
    digits: Sequence[Digits],
) -> Statements:
    """Emits the main loop, from the top digit down: `width` doublings, then an entry's addition for each part."""
    entries = [curve.elements.record("entry", _entry_length(curve)) for _ in tables]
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
    """Fills the table by Longa and Miri's scheme: 2P keeps the Z of the latest entry, which makes each addition cheap.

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
    """Fills an Edwards curve's table with P, 3P, ..., each as (Y - X, Y + X, 2Z, 2dT)."""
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
