"""How a routine calls the kernels of a loop in *packed* lanes, where a formula's products run side by side."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ecgen.routine.ir import Array, Call, Expression, Place, Routine
from ecgen.routine.programs.elements import Elements

HALVES = "_halves"  # ends the name of a kernel that writes each element as two


@dataclass(frozen=True)
class PackedKernels:
    """One vector path's kernels, or *steps*, for a loop. Each takes its result first."""

    prefix: str
    path: str
    words: Mapping[str, int]  # of each kind of *record*: elements, such as a point, as they rest in lanes
    alignment: int
    aligned: Collection[str]  # the kinds of record that are read often enough for alignment to pay
    cycles: Mapping[str, float]  # the modelled time of each step
    label: str  # that of the `PackedPlan` from which they were made

    def has(self, step: str) -> bool:
        return step in self.cycles

    def operation(self, step: str) -> str:
        return f"{self.prefix}_{step}"

    def call(self, step: str, *arguments: Place | Expression) -> Call:
        return Call(self.operation(step), arguments)

    def record(self, name: str, kind: str) -> Place:
        return Array(name, self.words[kind], align=self.alignment if kind in self.aligned else 8)[0]

    def table(self, kind: str, entries: int, name: str = "table") -> Array:
        return Array(name, entries * self.words[kind], align=self.alignment)


def leaving_routine(kernel: str, f: Elements, count: int, record_words: int) -> Routine:
    """Takes `count` elements out of lanes, by a kernel that writes each of them as two halves."""
    r, a, halves = (
        f.record("r", count, "output"),
        Array("a", record_words, "input"),
        f.record("halves", 2 * count),
    )
    sums = (f.call("add", place, halves[i], halves[count + i]) for i, place in enumerate(r))
    summary = "r = the elements in a, out of lanes; clears every vector register"
    return Routine(summary, (r[0].array, a), (Call(kernel, (halves[0], a[0])), *sums))
