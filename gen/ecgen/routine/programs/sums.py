"""The running sum of a scalar multiplication, on each model of curve.

A table's entry is affine on a Weierstrass curve. On an Edwards curve it is *cached*, as (Y - X, Y + X, 2Z, 2dT), and
an entry of the comb leaves out its 2Z.
"""

from abc import ABC, abstractmethod

from ecgen.routine.ir import Call, Counter, Loop
from ecgen.routine.programs.curve import CurveShape, role, shared
from ecgen.routine.programs.elements import Record, Statements

_LONGEST_UNROLLED = 2


def repeated(count: int, call: Call) -> Statements:
    return [call] * count if count <= _LONGEST_UNROLLED else [Loop(Counter("doubling"), 0, count, (call,))]


class RunningSum(ABC):
    """Emits the calls that update the sum. An addition that `is_complete` has no exceptional cases, such as P + P."""

    length: int  # the number of the sum's coordinates

    def __init__(self, curve: CurveShape) -> None:
        self.curve, self.f = curve, curve.elements
        self.coordinates = self.f.record("sum", self.length)
        self.point = self.coordinates[:3]

    @abstractmethod
    def start(self, entry: Record) -> Statements: ...

    @abstractmethod
    def add(self, entry: Record, is_complete: bool) -> Statements: ...

    def prepare(self, is_complete: bool) -> Statements:
        """Comes before each run of rounds, outside its loop, and says which additions those rounds take."""
        return []

    def double(self, count: int) -> Statements:
        """Doubles the sum `count` times, and leaves it ready for an addition."""
        merged, single = divmod(count, self.curve.repeated_doublings or count + 1)
        point = self.point
        return [
            *repeated(merged, role("repeated_double", point, point)),
            *repeated(single, role("double", point, point)),
        ]

    def double_and_add(self, count: int, entry: Record, is_complete: bool) -> Statements:
        """Doubles `count` times and adds the entry. No addition may come next, as an Edwards sum then lacks its T."""
        return [*self.double(count), *self.add(entry, is_complete)]

    def finish(self) -> Statements:
        """Afterwards `point` holds the sum."""
        return []


class WeierstrassSum(RunningSum):
    length = 3

    def start(self, entry: Record) -> Statements:
        return [self.f.copy(self.point[:2], entry), *self.f.constant(self.point[2], 1)]

    def add(self, entry: Record, is_complete: bool) -> Statements:
        return [role("complete_mixed_add" if is_complete else "mixed_add", self.point, self.point, entry)]

    def double_and_add(self, count: int, entry: Record, is_complete: bool) -> Statements:
        if is_complete:
            return super().double_and_add(count, entry, is_complete)
        return [*self.double(count - 1), role("mixed_double_add", self.point, self.point, entry)]


class EdwardsSum(RunningSum):
    """(X, Y, Z, T), where T = XY/Z is computed only for an addition. Points of odd order meet no exception."""

    length = 4

    def start(self, entry: Record) -> Statements:
        f, (x, y, z, t) = self.f, self.coordinates
        doubled = f.call("sumdiff", y, x, entry[1], entry[0])
        if len(entry) == self.length:
            return [doubled, f.copy([z], entry[2:3]), shared("extend", x, x)]
        return [
            doubled,
            f.call("mul", t, x, y),
            f.call("mul2", x, x),
            f.call("mul2", y, y),
            *f.constant(z, 4),
        ]

    def add(self, entry: Record, is_complete: bool) -> Statements:
        return [
            role(
                "add" if len(entry) == self.length else "mixed_add", self.coordinates, self.coordinates, entry
            )
        ]

    def double(self, count: int) -> Statements:
        return [*super().double(count - 1), role("extended_double", self.coordinates, self.point)]

    def double_and_add(self, count: int, entry: Record, is_complete: bool) -> Statements:
        return [*super().double(count - 1), role("double_add", self.point, self.point, entry)]


def running_sum(curve: CurveShape) -> RunningSum:
    return EdwardsSum(curve) if curve.is_edwards else WeierstrassSum(curve)
