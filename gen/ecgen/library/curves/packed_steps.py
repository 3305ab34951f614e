"""The records and steps with which each model of curve runs in packed lanes."""

import itertools
from collections.abc import Mapping, Sequence

from ecgen.curve.models import Edwards, Montgomery, Weierstrass
from ecgen.curve.role_formulas import RoleFormula, bound_builtin, builtin_formula
from ecgen.field.element import Element
from ecgen.formula.composing import Composer, compose, copying
from ecgen.formula.graph import Formula
from ecgen.lanes.packed.loop import Record, Step
from ecgen.script.constants import as_constant

_LEAVES = "; clears every vector register"
_SMALL_B = 1 << 24  # a product by less is a few sums in lanes


def _parking_steps(total: Record) -> list[Step]:
    """Between the registers and the memory in which variable-time C keeps the sum."""
    parked, same = Record("parked", total.hold), copying(total.held, range(total.held))
    return [
        Step("park", "r = the sum a, in memory", same, parked, [total]),
        Step("resume", "r = the sum a from memory", same, total, [parked]),
    ]


def _with_small_a(equation: Weierstrass) -> tuple[Element, Element]:
    """A t for which a t^4 is small, and that number. (x, y) -> (x t^2, y t^3) maps the curve to one with that a.

    One in four numbers or more will do. With -3, the formulas have the most factors in common.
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


def homogeneous_steps(equation: Weierstrass, entry_scale: int) -> tuple[list[Step], Record]:
    """On points (X : Y : Z), beside which the lanes keep bZ. Also returns the record of a table's entry."""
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
    negate = compose(
        5, lambda c, x: [x[0], c.apply("select", x[5], x[1], c.apply("neg", x[1])), *x[2:5]], flags=1
    )
    steps = [
        Step("lift", "r = the point a, as an entry of a table in lanes", entry.hold, entry, [3]),
        Step("entry", "r = the sum a, as an entry of a table", to_entry, entry, [total]),
        Step("start", "r = the entry a, as a sum", copying(5, range(4)), total, [entry]),
        Step("negate", "r = the entry a, negated if bit is 1", negate, entry, [entry]),
        Step("homogeneous_double", "r = 2a, by hom_double", double, total, [total], doubles),
        Step("homogeneous_add", "r = a + b, for any two points", add, total, [total, entry], adds),
        Step("homogeneous_mixed_add", "r = a + b, for an affine b", mixed_add, total, [total, 2], adds_mixed),
        Step("leave", f"r = the point a, out of lanes{_LEAVES}", release, 3, [total]),
    ]
    return [*steps, *_parking_steps(total)], entry


def _homogeneous_additions(a: Element, b: Element, t: Element, entry_scale: int) -> tuple[Formula, Formula]:
    """To a sum (X, Y, Z, bZ), one adds an entry (X, Y, Z, bZ, bX), and the other an ordinary affine point.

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

    # With such a scale the other formulas have more than eight products in a layer. Where a is not 0, this one's sums
    # cost more than that.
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


def jacobian_steps(formulas: Mapping[str, RoleFormula]) -> list[Step]:
    """Each role's formula as it is written. One that adds takes an ordinary affine point."""
    total = Record("sum", copying(3, range(3)), in_registers=True)
    steps = [
        Step("enter", "r = the point a, in lanes", total.hold, total, [3]),
        Step("leave", f"r = the point a, out of lanes{_LEAVES}", total.hold, 3, [total]),
    ]
    for role, chosen in formulas.items():
        summary, operands = f"r = {role}, by {chosen.origin}", (total, 2) if "add" in role else (total,)
        steps.append(Step(role, summary, chosen.formula, total, operands, chosen.formula))
    return [*steps, *_parking_steps(total)]


def edwards_steps(equation: Edwards, entry_scale: int, has_window: bool) -> list[Step]:
    """On a sum in extended coordinates, and ordinary entries.

    Those are read as they are stored, which multiplies their elements by `entry_scale` and leaves the same point.
    """
    total, scale = (
        Record("sum", copying(4, range(4)), in_registers=True),
        as_constant(equation.field(entry_scale)),
    )
    double, add = (builtin_formula(equation, role).formula for role in ("extended_double", "add"))

    def added(c: Composer, point: list[int], entry: list[int]) -> list[int]:
        return c.call(add, [*point, *(c.times(scale, element) for element in entry)])

    adds = compose(8, lambda c, x: added(c, x[:4], x[4:]))
    two = as_constant(equation.field(2))
    adds_mixed = compose(7, lambda c, x: added(c, x[:4], [*x[4:6], c.constant(two), x[6]]))
    doubles = compose(4, lambda c, x: c.call(double, x[:3]))
    steps = [
        Step("enter", "r = the point a, in lanes", total.hold, total, [4]),
        Step("extended_double", "r = 2a", doubles, total, [total], doubles),
        Step("mixed_add", "r = a + b, for an entry b of the comb", adds_mixed, total, [total, 3], adds_mixed),
        Step("leave", f"r = the point a, out of lanes{_LEAVES}", total.hold, 4, [total]),
    ]
    if has_window:
        steps.append(Step("add", "r = a + b, for a cached b", adds, total, [total, 4], adds))
        steps += _parking_steps(total)
    return steps


def ladder_steps(equation: Montgomery, step: Formula, is_built_in: bool) -> list[Step]:
    """On u and two points. `step` is the curve's, whose state picks by the bit. A user's own runs as it is written."""
    assert step.state
    picks = step.state.picks

    def picked(c: Composer, elements: Sequence[int], bit: int) -> list[int]:
        return [c.apply("select", bit, elements[first], elements[second]) for first, second in picks]

    if is_built_in:  # the lanes hold u only as a factor of the second point
        cached = bound_builtin("ladder_cached", {"a24": equation.a24}, equation.field)
        hold = compose(5, lambda c, x: [*x[1:], *(c.apply("mul", x[0], y) for y in x[3:])])
        formula = compose(6, lambda c, x: c.call(cached, x[:6] + picked(c, [0, *x], x[6])), flags=1)
        release = copying(6, range(4))
    else:
        hold = copying(5, range(5))
        formula = compose(5, lambda c, x: [x[0], *c.call(step, x[:5] + picked(c, x, x[5]))], flags=1)
        release = copying(5, range(1, 5))
    state = Record("state", hold, in_registers=True)
    return [
        Step("enter", "r = the u and the two points in a, in lanes", state.hold, state, [5]),
        Step("step", "r = a after a step of the ladder", formula, state, [state], step),
        Step(
            "leave",
            f"r = the points in a, out of lanes{_LEAVES}",
            release,
            4,
            [state],
            copying(5, range(1, 5)),
        ),
    ]
