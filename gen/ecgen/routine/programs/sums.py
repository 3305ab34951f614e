"""The running sum of a scalar multiplication, on each model of curve.

A table's entry is affine on a Weierstrass curve. On an Edwards curve it is *cached*, as (Y - X, Y + X, 2Z, 2dT), and
an entry of the comb leaves out its 2Z.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from ecgen.routine.ir import Array, Call, Counter, Loop
from ecgen.routine.programs.curve import CurveShape, role, shared
from ecgen.routine.programs.elements import Record, Statements
from ecgen.routine.programs.packed import PackedKernels

_LONGEST_UNROLLED = 2


def repeated(count: int, call: Call) -> Statements:
    return [call] * count if count <= _LONGEST_UNROLLED else [Loop(Counter("doubling"), 0, count, (call,))]


class RunningSum(ABC):
    """An addition that `is_complete` is right for any operands. Any other may have the exceptions of its formula."""

    length: int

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
        """An addition may follow."""
        return self._doublings(count)

    def double_and_add(self, count: int, entry: Record, is_complete: bool) -> Statements:
        """Only a doubling may follow."""
        return [*self.double(count), *self.add(entry, is_complete)]

    def finish(self) -> Statements:
        """Afterwards `point` holds the sum."""
        return []

    def _doublings(self, count: int) -> Statements:
        merged, single = divmod(count, self.curve.repeated_doublings or count + 1)
        point = self.point
        return [
            *repeated(merged, role("repeated_double", point, point)),
            *repeated(single, role("double", point, point)),
        ]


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
        return [role(_addition(entry), self.coordinates, self.coordinates, entry)]

    def double(self, count: int) -> Statements:
        return [*self._doublings(count - 1), role("extended_double", self.coordinates, self.point)]

    def double_and_add(self, count: int, entry: Record, is_complete: bool) -> Statements:
        return [*self._doublings(count - 1), role("double_add", self.point, self.point, entry)]


def _addition(entry: Record) -> str:
    return "add" if len(entry) == EdwardsSum.length else "mixed_add"


@dataclass(frozen=True)
class LaneState:
    """The memory in which a vector path keeps four coordinates, one in each lane."""

    words: int
    alignment: int


class EdwardsSumInLanes(EdwardsSum):
    def __init__(self, curve: CurveShape, state: LaneState) -> None:
        super().__init__(curve)
        self.lanes = Array("lanes", state.words, align=state.alignment)[0]

    def start(self, entry: Record) -> Statements:
        return [*super().start(entry), Call("lanes_sums_enter", (self.lanes, self.coordinates[0]))]

    def add(self, entry: Record, is_complete: bool) -> Statements:
        return [Call(f"lanes_sums_{_addition(entry)}", (self.lanes, entry[0]))]

    def double(self, count: int) -> Statements:
        return repeated(count, Call("lanes_sums_double", (self.lanes,)))

    def double_and_add(self, count: int, entry: Record, is_complete: bool) -> Statements:
        return [*self.double(count), *self.add(entry, is_complete)]

    def finish(self) -> Statements:
        """Each coordinate leaves the lanes as two elements, whose sum it is."""
        halves = self.f.record("halves", 2 * self.length)
        sums = (
            self.f.call("add", place, halves[i], halves[self.length + i])
            for i, place in enumerate(self.point)
        )
        return [Call("lanes_sums_leave", (halves[0], self.lanes)), *sums]


class PackedEdwardsSum(EdwardsSum):
    def __init__(self, curve: CurveShape, kernels: PackedKernels) -> None:
        super().__init__(curve)
        self.call, self.lanes = kernels.call, kernels.record("lanes", "sum")

    def start(self, entry: Record) -> Statements:
        return [*super().start(entry), self.call("enter", self.lanes, self.coordinates[0])]

    def add(self, entry: Record, is_complete: bool) -> Statements:
        return [self.call(_addition(entry), self.lanes, self.lanes, entry[0])]

    def double(self, count: int) -> Statements:
        return repeated(count, self.call("extended_double", self.lanes, self.lanes))

    def double_and_add(self, count: int, entry: Record, is_complete: bool) -> Statements:
        return [*self.double(count), *self.add(entry, is_complete)]

    def finish(self) -> Statements:
        return [self.call("leave", self.coordinates[0], self.lanes)]


def running_sum(curve: CurveShape, lanes: LaneState | PackedKernels | None = None) -> RunningSum:
    if isinstance(lanes, PackedKernels):
        return PackedEdwardsSum(curve, lanes)
    if lanes:
        return EdwardsSumInLanes(curve, lanes)
    return EdwardsSum(curve) if curve.is_edwards else WeierstrassSum(curve)
