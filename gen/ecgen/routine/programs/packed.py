"""How a program calls the kernels of a loop in packed lanes."""

from collections.abc import Mapping
from dataclasses import dataclass

from ecgen.routine.ir import Array, Call, Expression, Place


@dataclass(frozen=True)
class PackedKernels:
    """A *record* is some elements as they rest in lanes, such as a point. Each kernel takes its result first."""

    loop: str
    words: Mapping[str, int]  # of each kind of record
    alignment: int
    cycles: Mapping[str, float]  # of each step, by the model

    def has(self, step: str) -> bool:
        return step in self.cycles

    def operation(self, step: str) -> str:
        return f"packed_{self.loop}_{step}"

    def call(self, step: str, *arguments: Place | Expression) -> Call:
        return Call(self.operation(step), arguments)

    def record(self, name: str, kind: str) -> Place:
        return Array(name, self.words[kind])[0]

    def table(self, kind: str, entries: int) -> Array:
        """Only a table is read often enough for its alignment to count."""
        return Array("table", entries * self.words[kind], align=self.alignment)
