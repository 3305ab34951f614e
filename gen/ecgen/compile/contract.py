"""What a kernel asks and promises, for its heading and for the manifest."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from ecgen.field.plan import FieldType
from ecgen.limb.core.ir import Parameter


@dataclass(frozen=True)
class Contract:
    summary: str
    parameters: tuple[Parameter, ...]
    field: FieldType | None
    bounds: tuple[tuple[str, int], ...] = ()  # the largest stored value of each output, then of each input
    multiplications: int = 0
    is_shared: bool = False  # whether only formulas call it
    is_local: bool = False  # whether only routines call it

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
