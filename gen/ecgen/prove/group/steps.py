"""The contracts of the kernels that a routine calls on points: formulas in their roles (roles.py), and table reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ecgen.prove.core.algebra import grouped
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.group.bits import BitString
from ecgen.prove.group.curve import Group
from ecgen.prove.group.forms import AFFINE, CACHED, JACOBIAN, PointForm
from ecgen.prove.group.interpreter import CallContract
from ecgen.prove.group.kinds import ElementsKind, IntegerKind, Meaning, TwistedPoint, Unread
from ecgen.prove.group.multiples import Multiple
from ecgen.prove.group.points import PointFacts, StoredPoint
from ecgen.prove.group.ring import Polynomial
from ecgen.prove.group.roles import RolePromise

Tie = Callable[[bool], None]  # checks the formula against its role; with True, for points with a twist
_BY_VALUE = IntegerKind(SpecifiedArgument("", "input", 0, 2**64 - 1))


def _exclude_exceptions(facts: PointFacts, p: Multiple, q: Multiple, doubles: bool) -> None:
    points = [p, q, p - q, p + q]
    if doubles:
        points += [p * 2 - q, p * 2 + q]
    if not all(map(facts.is_never_identity, points)):
        raise NotProved("its operands are not shown to avoid the exceptions of this formula")


def _common_twist(points: Sequence[StoredPoint]) -> Polynomial:
    if any(point.twist != points[0].twist for point in points):
        raise NotProved("its operands do not share one Z")
    return points[0].twist


def role_contract(group: Group, role: RolePromise, tie: Tie) -> CallContract:
    def function(facts: PointFacts, *points: StoredPoint) -> list[StoredPoint]:
        twist, p = _common_twist(points), points[0].multiple
        tie(twist != facts.one)
        if role.has_exceptions:
            _exclude_exceptions(facts, p, points[1].multiple, role.doublings > 0)
        total = sum((point.multiple for point in points[1:]), p * (1 << role.doublings))
        return [StoredPoint(facts, total, role.result, twist)]

    serves_all = role.any_order or (group.is_complete and not role.has_exceptions)
    order = group.point_count if serves_all else group.odd_count
    kinds = [TwistedPoint(group.field, form, order, role.any_order) for form in (role.result, *role.operands)]
    return CallContract({"R": kinds[0]}, dict(zip("PQ", kinds[1:], strict=False)), function)


def co_z_double_contract(group: Group, tie: Tie) -> CallContract:
    def function(facts: PointFacts, p: StoredPoint) -> list[Any]:
        tie(False)
        if p.twist != facts.one or not facts.is_never_identity(p.multiple):
            raise NotProved("its operand is not shown to be an affine point of the curve")
        z = facts.ring.unknown(is_unit=True)
        return [*(StoredPoint(facts, p.multiple * n, AFFINE, z) for n in (2, 1)), [z]]

    xy, p = (TwistedPoint(group.field, form, group.odd_count) for form in (AFFINE, JACOBIAN))
    return CallContract({"2P": xy, "P": xy, "Z": ElementsKind(group.field)}, {"P": p}, function)


def co_z_add_contract(group: Group, tie: Tie) -> CallContract:
    def function(facts: PointFacts, p: StoredPoint, q: StoredPoint) -> list[Any]:
        tie(False)
        _exclude_exceptions(facts, p.multiple, q.multiple, doubles=False)
        ratio = facts.ring.unknown(is_unit=True)
        z = _common_twist([p, q]) * ratio
        return [
            *(StoredPoint(facts, point, AFFINE, z) for point in (p.multiple + q.multiple, p.multiple)),
            [ratio],
        ]

    xy = TwistedPoint(group.field, AFFINE, group.odd_count)
    return CallContract({"P + Q": xy, "P": xy, "H": ElementsKind(group.field)}, {"P": xy, "Q": xy}, function)


def psi_contract(group: Group, conjugates: bool, tie: Tie) -> CallContract:
    def function(facts: PointFacts, p: StoredPoint) -> list[StoredPoint]:
        tie(False)
        return [
            StoredPoint(
                facts, p.multiple.times_lambda(), p.form, p.twist.conjugate() if conjugates else p.twist
            )
        ]

    entry = TwistedPoint(group.field, CACHED if group.is_edwards else AFFINE, group.order)
    return CallContract({"R": entry}, {"P": entry}, function)


def negation_contract(group: Group, form: PointForm) -> CallContract:
    def function(facts: PointFacts, p: StoredPoint, flag: BitString) -> list[StoredPoint]:
        return [StoredPoint(facts, p.multiple.negated_if(flag[0]), form, p.twist)]

    entry = TwistedPoint(group.field, form, group.point_count)
    return CallContract({"r": entry}, {"a": entry, "flag": _BY_VALUE}, function)


@dataclass(frozen=True)
class _TableKind(ElementsKind):
    """A table whose entry u is entry 0 plus steps[m] for each set bit m of u. It is read as entry 0 and the steps."""

    form: PointForm = AFFINE

    def read(self, facts: Any, meanings: Sequence[Meaning]) -> Any:
        kind = TwistedPoint(self.field, self.form, facts.group.point_count)
        size = self.form.length * self.field.degree
        entries = [kind.read(facts, entry) for entry in grouped(meanings, size)]
        _common_twist(entries)
        sums, steps = [entries[0].multiple], []
        while len(sums) < len(entries):
            steps.append(entries[len(sums)].multiple - sums[0])
            sums += [point + steps[-1] for point in sums]
        if sums != [entry.multiple for entry in entries]:
            raise NotProved("the entries of its table do not grow evenly with the bits of their index")
        return entries[0], steps


def scan_contract(group: Group, form: PointForm, entries: int) -> CallContract:
    """Picks the entry at a secret index. The tracer has already shown the index to be below the number of entries."""

    def function(
        facts: PointFacts, table: tuple[StoredPoint, list[Multiple]], index: BitString
    ) -> list[StoredPoint]:
        first, steps = table
        total = sum((step.times_bit(bit) for step, bit in zip(steps, index, strict=False)), first.multiple)
        return [StoredPoint(facts, total, form, first.twist)]

    entry = TwistedPoint(group.field, form, group.point_count)
    table = _TableKind(group.field, entries * form.length, form)
    return CallContract({"r": entry}, {"table": table, "index": _BY_VALUE}, function)


def move_contract(group: Group, count: int) -> CallContract:
    """For a kernel that changes only how these elements are stored."""
    elements = Unread(group.field, count)
    return CallContract({"r": elements}, {"a": elements}, lambda _, given: [given])
