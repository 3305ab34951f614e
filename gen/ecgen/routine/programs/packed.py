"""How a program calls the kernels of a loop in packed lanes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ecgen.routine.ir import Array, Call, Expression, Place, Routine
from ecgen.routine.programs.elements import Elements

HALVES = "_halves"  # ends the name of a kernel that writes each element as two


@dataclass(frozen=True)
class PackedKernels:
    """Those of one path. A *record* is some elements as they rest in lanes, such as a point. Each kernel takes its
    result first.
    """

    prefix: str
    path: str
    words: Mapping[str, int]  # of each kind of record
    alignment: int
    aligned: Collection[str]  # the kinds of record that are read often enough for that to count
    cycles: Mapping[str, float]  # of each step, by the model
    label: str  # of the plan that they follow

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
