"""The `RunningSum`s that stay in vector lanes; see packed.py. The table entries that they add lie outside the lanes."""

from ecgen.routine.ir import Note
from ecgen.routine.programs.curve import CurveShape
from ecgen.routine.programs.elements import Elements, Record, Statements
from ecgen.routine.programs.packed import PackedKernels
from ecgen.routine.programs.sums import EdwardsSum, RunningSum, WeierstrassSum, repeated


def is_homogeneous(kernels: PackedKernels) -> bool:
    """Whether the lanes hold (X : Y : Z) for the point (X/Z, Y/Z), and not the curve's usual coordinates."""
    return kernels.has("homogeneous_add")


def packed_sum(curve: CurveShape, kernels: PackedKernels) -> RunningSum:
    if curve.is_edwards:
        return PackedEdwardsSum(curve, kernels)
    return (_HomogeneousSum if is_homogeneous(kernels) else _JacobianSum)(curve, kernels)


def to_jacobian(f: Elements, point: Record) -> Statements:
    power = f.element("power")
    return [
        Note("back to Jacobian coordinates"),
        f.call("mul", point[0], point[0], point[2]),
        f.call("sqr", power, point[2]),
        f.call("mul", point[1], point[1], power),
    ]


class PackedEdwardsSum(EdwardsSum):
    def __init__(self, curve: CurveShape, kernels: PackedKernels) -> None:
        super().__init__(curve)
        self.call, self.lanes = kernels.call, kernels.record("lanes", "sum")

    def start(self, entry: Record) -> Statements:
        return [*super().start(entry), self.call("enter", self.lanes, self.coordinates[0])]

    def add(self, entry: Record, is_complete: bool) -> Statements:
        return [self.call("mixed_add", self.lanes, self.lanes, entry[0])]

    def double(self, count: int) -> Statements:
        return repeated(count, self.call("extended_double", self.lanes, self.lanes))

    def finish(self) -> Statements:
        return [self.call("leave", self.coordinates[0], self.lanes)]


class _HomogeneousSum(WeierstrassSum):
    """The sum is (X : Y : Z). Until `finish`, `point` holds an entry as (x : y : 1), which `lift` puts in lanes."""

    def __init__(self, curve: CurveShape, kernels: PackedKernels) -> None:
        super().__init__(curve)
        self.call, self.lanes = kernels.call, kernels.record("lanes", "sum")
        self.lifted = kernels.record("lifted", "entry")
        self.lift = self.call("lift", self.lifted, self.point[0])

    def start(self, entry: Record) -> Statements:
        return [*super().start(entry), self.lift, self.call("start", self.lanes, self.lifted)]

    def add(self, entry: Record, is_complete: bool) -> Statements:
        if not is_complete:
            return [self.call("homogeneous_mixed_add", self.lanes, self.lanes, entry[0])]
        addition = self.call("homogeneous_add", self.lanes, self.lanes, self.lifted)
        return [self.f.copy(self.point[:2], entry), self.lift, addition]

    def double(self, count: int) -> Statements:
        return repeated(count, self.call("homogeneous_double", self.lanes, self.lanes))

    def double_and_add(self, count: int, entry: Record, is_complete: bool) -> Statements:
        return [*self.double(count), *self.add(entry, is_complete)]

    def finish(self) -> Statements:
        return [self.call("leave", self.point[0], self.lanes), *to_jacobian(self.f, self.point)]


class _JacobianSum(WeierstrassSum):
    """A complete addition tests elements for zero, which lanes cannot. So the rounds that need one stay scalar."""

    def __init__(self, curve: CurveShape, kernels: PackedKernels) -> None:
        super().__init__(curve)
        self.kernels, self.lanes, self.is_in_lanes = kernels, kernels.record("lanes", "sum"), False

    def prepare(self, is_complete: bool) -> Statements:
        if is_complete != self.is_in_lanes:
            return []
        self.is_in_lanes, call = not is_complete, self.kernels.call
        return [
            call("leave", self.point[0], self.lanes)
            if is_complete
            else call("enter", self.lanes, self.point[0])
        ]

    def add(self, entry: Record, is_complete: bool) -> Statements:
        if not self.is_in_lanes:
            return super().add(entry, is_complete)
        return [self.kernels.call("mixed_add", self.lanes, self.lanes, entry[0])]

    def double(self, count: int) -> Statements:
        if not self.is_in_lanes:
            return super().double(count)
        size = self.curve.repeated_doublings if self.kernels.has("repeated_double") else count + 1
        counts = zip(("repeated_double", "double"), divmod(count, size), strict=True)
        return [x for step, n in counts for x in repeated(n, self.kernels.call(step, self.lanes, self.lanes))]

    def double_and_add(self, count: int, entry: Record, is_complete: bool) -> Statements:
        if not self.is_in_lanes:
            return super().double_and_add(count, entry, is_complete)
        if not self.kernels.has("mixed_double_add"):
            return [*self.double(count), *self.add(entry, is_complete)]
        merged = self.kernels.call("mixed_double_add", self.lanes, self.lanes, entry[0])
        return [*self.double(count - 1), merged]

    def finish(self) -> Statements:
        return self.prepare(is_complete=True)
