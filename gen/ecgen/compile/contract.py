"""What a kernel asks and promises, for its heading and for the manifest."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from ecgen.compile.definitions import RoutineDefinition
from ecgen.field.plan import FieldType
from ecgen.limb.core.ir import Kernel, Parameter, count_multiplications
from ecgen.routine.ir import Array, Variable


@dataclass(frozen=True)
class Contract:
    summary: str
    parameters: tuple[Parameter, ...]
    field: FieldType | None
    bounds: tuple[tuple[str, int], ...]  # the largest stored value of each output, then of each input
    multiplications: int
    is_shared: bool = False  # whether only formulas call it
    is_local: bool = False  # whether only routines call it

    @classmethod
    def of(cls, kernel: Kernel, field: FieldType | None, is_local: bool = False) -> "Contract":
        multiplications = count_multiplications(kernel.ops)
        return cls(
            kernel.summary,
            kernel.parameters,
            field,
            kernel.bounds,
            multiplications,
            kernel.shared and not is_local,
            is_local,
        )

    @classmethod
    def of_routine(cls, definition: RoutineDefinition) -> "Contract":
        parameters = tuple(map(_parameter, definition.routine.parameters))
        return cls(definition.summary, parameters, definition.field, (), 0, is_local=definition.is_local)

    def heading(self, argument_registers: Sequence[str]) -> list[str]:
        places = [*argument_registers, *["stack"] * len(self.parameters)]
        arguments = (
            f"{place}: {p.name}" + (f"[{p.words}]" if p.words else "")
            for place, p in zip(places, self.parameters, strict=False)
        )
        lines = [self.summary, ", ".join(arguments)]
        if self.field and self.bounds:
            runs = [
                (", ".join(name for name, _ in run), bound)
                for bound, run in groupby(self.bounds, itemgetter(1))
            ]
            lines.append("; ".join(f"{names} {self.field.plan.describe(bound)}" for names, bound in runs))
        if self.multiplications:
            lines.append(f"Word multiplications: {self.multiplications}")
        if self.is_shared or self.is_local:
            lines.append("Called only from this file. Its callers expect no register to survive.")
        return lines


def _parameter(item: Array | Variable) -> Parameter:
    if isinstance(item, Variable):
        return Parameter(item.name, 0, "input")
    assert item.role != "local"
    return Parameter(item.name, -(-item.length * item.unit // 8), item.role)
