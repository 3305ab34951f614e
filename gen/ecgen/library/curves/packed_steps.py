"""The kernels with which each model of curve runs in *packed* lanes, where a formula's products lie side by side.

A *step* is one kernel, and a *record* is what steps hand on in the lanes. The record `sum` is the running total of a
scalar multiplication, `entry` a point in its table, and `state` a ladder's two points. An *ordinary* element lies in
64-bit words, outside the lanes. So

    PackedStep("lift", summary, formula, entry, [3])

is a kernel that applies the formula to three ordinary elements, and leaves an entry. In a summary, r is the result, and
a and b are the operands. A record's `hold` leads from a point to the values that the lanes keep for it, and `held`
counts those. A step's second formula, if it has one, is what it does to the points themselves.

`compose(n, f)` makes a formula with n inputs, whose outputs `f` builds. With `flags=1`, a secret bit follows those
inputs. `copying(n, kept)` makes a formula that only hands on the inputs with these numbers.
"""

import itertools
from collections.abc import Mapping, Sequence
from functools import partial

from ecgen.curve.models import Edwards, Montgomery, Weierstrass
from ecgen.curve.role_formulas import RoleFormula, bound_builtin, builtin_formula
from ecgen.field.element import Element
from ecgen.formula.composing import Composer, compose, copying
from ecgen.formula.graph import Formula
from ecgen.lanes.packed.loop import PackedStep, Record
from ecgen.script.constants import as_constant

_LEAVES = "; clears every vector register"
_SMALL_B = 1 << 24  # a product by a constant below this takes only a few sums in lanes


def _parking_steps(total: Record) -> list[PackedStep]:
    """The steps that move the sum between vector registers and memory, where variable-time C keeps it between calls."""
    parked, same = Record("parked", total.hold, like=total), copying(total.held, range(total.held))
    return [
        PackedStep("park", "r = the sum a, in memory", same, parked, [total]),
        PackedStep("resume", "r = the sum a from memory", same, total, [parked]),
    ]


def _with_small_a(equation: Weierstrass) -> tuple[Element, Element]:
    """A t for which a t^4 is small, and that number. (x, y) -> (x t^2, y t^3) maps the curve to one with that a.

    The field must be F_p, where at least one in four numbers is such an a t^4. -3 is tried first, as the formulas then
    share the most factors.
    """
    a, field = equation.a, equation.field
    if not a:
        return field(1), a
    candidates = (field(sign * size) for size in itertools.count(1) for sign in (-1, 1))
    for small in filter(None, itertools.chain([field(-3)], candidates)):
        root = (small / a).sqrt()
        if t := field(1) if small == a else root and (root.sqrt() or (-root).sqrt()):
            return t, small
    raise AssertionError


def homogeneous_steps(equation: Weierstrass, entry_scale: int) -> tuple[list[PackedStep], Record]:
    """The steps on points (X : Y : Z), beside which the lanes keep bZ, and the record of a table's entry."""
    t, a = _with_small_a(equation)
    b = as_constant(equation.b * t**6)

    def mapped(c: Composer, point: Sequence[int], scale: Element) -> list[int]:
        if scale == 1:
            return list(point[:3])
        return [c.times(as_constant(scale**2), point[0]), c.times(as_constant(scale**3), point[1]), point[2]]

    total = Record("sum", compose(3, lambda c, p: [*mapped(c, p, t), c.times(b, p[2])]), in_registers=True)
    to_entry = compose(4, lambda c, held: [*held, c.times(b, held[0])])
    entry = Record("entry", compose(3, lambda c, p: c.call(to_entry, c.call(total.hold, p))))
    release = compose(4, lambda c, held: mapped(c, held, t.inverse()))
    double = bound_builtin("hom_double", {"a": a}, equation.field)
    add, mixed_add = _homogeneous_additions(a, equation.b * t**6, t, entry_scale)
    doubles = compose(3, lambda c, p: c.call(release, c.call(double, c.call(total.hold, p))))
    adds = compose(
        6, lambda c, p: c.call(release, c.call(add, c.call(total.hold, p[:3]) + c.call(entry.hold, p[3:])))
    )
    adds_mixed = compose(
        5, lambda c, p: c.call(release, c.call(mixed_add, c.call(total.hold, p[:3]) + p[3:]))
    )
    negate = compose(5, partial(_negated_if, [(1, 0), (-1, 1), (1, 2), (1, 3), (1, 4)]), flags=1)
    steps = [
        PackedStep("lift", "r = the point a, as an entry of a table in lanes", entry.hold, entry, [3]),
        PackedStep("entry", "r = the sum a, as an entry of a table", to_entry, entry, [total]),
        PackedStep("start", "r = the entry a, as a sum", copying(5, range(4)), total, [entry]),
        PackedStep("negate", "r = the entry a, negated if bit is 1", negate, entry, [entry]),
        PackedStep("homogeneous_double", "r = 2a, by hom_double", double, total, [total], doubles),
        PackedStep("homogeneous_add", "r = a + b, for any two points", add, total, [total, entry], adds),
        PackedStep(
            "homogeneous_mixed_add", "r = a + b, for an affine b", mixed_add, total, [total, 2], adds_mixed
        ),
        PackedStep("leave", f"r = the point a, out of lanes{_LEAVES}", release, 3, [total]),
    ]
    return [*steps, *_parking_steps(total)], entry


def _homogeneous_additions(a: Element, b: Element, t: Element, entry_scale: int) -> tuple[Formula, Formula]:
    """Two formulas that add to a sum (X, Y, Z, bZ): an entry (X, Y, Z, bZ, bX), and an ordinary affine point.

    An element that is read into lanes without a product is multiplied by `entry_scale`. So the affine point is taken as
    (x : y : 1) times that, unless it needs a product anyway, by the powers of t.
    """
    field, scale = a.field, a.field(entry_scale if t == 1 else 1)
    has_small_b = min(b.parts[0], (-b).parts[0]) < _SMALL_B

    def scaled(c: Composer, xy: Sequence[int]) -> list[int]:
        x, y = (c.times(as_constant(scale * t**n), value) for n, value in zip((2, 3), xy, strict=True))
        return [x, y, c.constant(as_constant(scale))]

    def with_bz(c: Composer, point: Sequence[int]) -> list[int]:
        return [*point[:3], c.times(as_constant(b), point[2])]

    # With a scale other than 1, the formulas below would have more than eight products side by side. This one avoids
    # that, but its extra sums cost more than it saves unless a is 0.
    if has_small_b and not a and scale != 1:
        add = bound_builtin("hom_add_small_b", {"a": a, "b": b}, field)
        return (
            compose(9, lambda c, x: with_bz(c, c.call(add, x[:3] + x[4:7]))),
            compose(6, lambda c, x: with_bz(c, c.call(add, x[:3] + scaled(c, x[4:])))),
        )
    dedicated = bound_builtin("hom_dedicated_add", {"a": a, "b": b}, field)

    def mixed_sum(c: Composer, x: list[int]) -> list[int]:
        """With a small b, the products by bZ are multiples of those by Z."""
        return c.call(dedicated, (with_bz(c, x) if has_small_b else x[:4]) + scaled(c, x[4:]))

    return bound_builtin("hom_add", {"a": a}, field), compose(6, mixed_sum)


def jacobian_steps(formulas: Mapping[str, RoleFormula]) -> list[PackedStep]:
    """A step for each of these point formulas, as it is written. One that adds takes an ordinary affine point."""
    total = Record("sum", copying(3, range(3)), in_registers=True)
    steps = [
        PackedStep("enter", "r = the point a, in lanes", total.hold, total, [3]),
        PackedStep("leave", f"r = the point a, out of lanes{_LEAVES}", total.hold, 3, [total]),
    ]
    for role, chosen in formulas.items():
        summary, operands = f"r = {role}, by {chosen.origin}", (total, 2) if "add" in role else (total,)
        steps.append(PackedStep(role, summary, chosen.formula, total, operands, chosen.formula))
    return [*steps, *_parking_steps(total)]


def edwards_steps(
    equation: Edwards, own: Mapping[str, Formula], entry_scale: int, slots: int, has_window: bool
) -> tuple[list[PackedStep], Record]:
    """The steps on a sum in extended coordinates, and the record of a table's entry. `own` has the user's formulas.

    The comb's entries are read as they are stored, which multiplies their elements by `entry_scale` and leaves the
    same point. `slots` is how many elements lie side by side in the lanes.
    """
    field, same = equation.field, copying(4, range(4))
    total, double = (
        Record("sum", same, in_registers=True),
        builtin_formula(equation, "extended_double").formula,
    )
    written = own.get("add", builtin_formula(equation, "add").formula)
    hold, add, opposite = same, written, [(1, 1), (1, 0), (1, 2), (-1, 3)]
    if equation.a != -1 and "add" not in own:  # the usual formula would have five products in its first layer
        hold, add, opposite = _shallow_addition(equation, slots)
    entry = Record("entry", hold)

    def mixed_sum(c: Composer, x: list[int]) -> list[int]:
        if "mixed_add" in own:
            return c.call(own["mixed_add"], x)
        cached = [
            c.times(as_constant(field(entry_scale)), y)
            for y in (*x[4:6], c.constant(as_constant(field(2))), x[6])
        ]
        return c.call(written, x[:4] + cached)

    doubles, adds_mixed = (
        compose(4, lambda c, x: c.call(own.get("extended_double", double), x[:3])),
        compose(7, mixed_sum),
    )
    steps = [
        PackedStep("enter", "r = the point a, in lanes", same, total, [4]),
        PackedStep("extended_double", "r = 2a", doubles, total, [total], doubles),
        PackedStep(
            "mixed_add", "r = a + b, for an entry b of the comb", adds_mixed, total, [total, 3], adds_mixed
        ),
        PackedStep("leave", f"r = the point a, out of lanes{_LEAVES}", same, 4, [total]),
    ]
    if has_window:
        adds = compose(8, lambda c, x: c.call(add, x[:4] + c.call(hold, x[4:])))
        negate = compose(entry.held, partial(_negated_if, opposite), flags=1)
        steps += [
            PackedStep("lift", "r = the cached point a, as an entry of a table in lanes", hold, entry, [4]),
            PackedStep("negate", "r = the entry a, negated if bit is 1", negate, entry, [entry]),
            PackedStep("add", "r = a + b, for an entry b", add, total, [total, entry], adds),
            *_parking_steps(total),
        ]
    return steps, entry


def _shallow_addition(equation: Edwards, slots: int) -> tuple[Formula, Formula, list[tuple[int, int]]]:
    """For ted_shallow_add.mpl: an entry from (Y - X, Y + X, 2Z, 2dT), the sum, and how `_negated_if` negates it."""
    add = bound_builtin("ted_shallow_add", {}, equation.field)

    def extended(c: Composer, cached: list[int]) -> list[int]:
        """X, Y, Z and dT, all doubled, which leaves the point."""
        difference, total, z, dt = cached
        return [c.apply("sub", total, difference), c.apply("add", total, difference), z, dt]

    def factors(c: Composer, point: list[int]) -> list[int]:
        x, y, z, dt = point
        return [y, c.times(as_constant(-equation.a), x), z, z, x, y, c.apply("neg", dt), dt]

    # Eight factors would double an entry's size. Scanning that in all entries costs more than making them for one.
    if equation.a == 1 and slots < 8:
        adds = compose(8, lambda c, x: c.call(add, x[:4] + factors(c, x[4:])))
        return compose(4, extended), adds, [(-1, 0), (1, 1), (1, 2), (-1, 3)]
    hold = compose(4, lambda c, cached: factors(c, extended(c, cached)))
    return hold, add, [(1, 0), (-1, 1), (1, 2), (1, 3), (-1, 4), (1, 5), (1, 7), (1, 6)]


def _negated_if(opposite: Sequence[tuple[int, int]], c: Composer, inputs: list[int]) -> list[int]:
    """The last input is the flag. `opposite` has a sign and a source for each value of the negated point."""
    *values, flag = inputs
    negated = (values[source] if sign > 0 else c.apply("neg", values[source]) for sign, source in opposite)
    return [c.apply("select", flag, *pair) for pair in zip(values, negated, strict=True)]


def _picked(c: Composer, step: Formula, elements: Sequence[int], bit: int) -> list[int]:
    """The inputs that a ladder's step picks by the bit from u and the two points."""
    assert step.state
    return [c.apply("select", bit, elements[first], elements[second]) for first, second in step.state.picks]


def ladder_steps(step: Formula) -> list[PackedStep]:
    """The kernels for a ladder's step as it is written. The state is two points, and u has a record of its own."""
    same, one = copying(4, range(4)), copying(1, [0])
    state, u = Record("state", same, in_registers=True), Record("u", one, is_fixed=True)
    formula = compose(5, lambda c, x: c.call(step, x[:5] + _picked(c, step, x, x[5])), flags=1)
    return [
        PackedStep("fix", "r = the u in a, in lanes", one, u, [1]),
        PackedStep("enter", "r = the two points in a, in lanes", same, state, [4]),
        PackedStep(
            "step",
            "r = the points b after a step of the ladder, for the u in a",
            formula,
            state,
            [u, state],
            step,
        ),
        PackedStep("leave", f"r = the points in a, out of lanes{_LEAVES}", same, 4, [state]),
    ]


def cached_ladder_steps(equation: Montgomery, step: Formula) -> list[PackedStep]:
    """The same for the built-in step. The state also holds u times the second point, so it needs no product by u."""
    cached = bound_builtin("ladder_cached", {"a24": equation.a24}, equation.field)
    hold = compose(5, lambda c, x: [*x[1:], *(c.apply("mul", x[0], y) for y in x[3:])])
    formula = compose(6, lambda c, x: c.call(cached, x[:6] + _picked(c, step, [0, *x], x[6])), flags=1)
    state, released = Record("state", hold, in_registers=True), copying(5, range(1, 5))
    return [
        PackedStep("enter", "r = the u and the two points in a, in lanes", hold, state, [5]),
        PackedStep("step", "r = a after a step of the ladder", formula, state, [state], step),
        PackedStep(
            "leave", f"r = the points in a, out of lanes{_LEAVES}", copying(6, range(4)), 4, [state], released
        ),
    ]
