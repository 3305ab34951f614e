"""What a loop in packed lanes is made from: the records that it keeps, and the steps between them.

Lanes are *packed* when the independent products of one formula lie side by side in a vector.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.formula.graph import Formula


@dataclass(frozen=True)
class Record:
    """Some elements as they rest in lanes between kernels, such as a point.

    `hold` leads from the elements to the values that are kept for them. Those may include products that a step would
    otherwise have to wait for, such as the curve's b times a point's Z.

    One record of a loop is its state, which stays `in_registers` from kernel to kernel where the processor has enough
    of them. A record that `is_fixed` is made once for many steps, so a table of a value's multiples may pay. A record
    that is `like` another lies in memory just as that one does in its lanes, so a move between them is a copy.
    """

    name: str
    hold: Formula
    in_registers: bool = False
    is_fixed: bool = False
    like: "Record | None" = None

    @property
    def original(self) -> "Record":
        return self.like or self

    @property
    def held(self) -> int:
        return len(self.hold.outputs)


Operand = Record | int  # a number stands for an array of that many ordinary elements


@dataclass(frozen=True)
class PackedStep:
    """One kernel. `formula` leads from the operands' held values, and perhaps some secret flags, to the result's.

    `meaning` is what that does to the elements themselves. Without one, the step's name says it.
    """

    name: str
    summary: str
    formula: Formula
    result: Operand
    operands: Sequence[Operand]
    meaning: Formula | None = None

    @property
    def flags(self) -> int:
        return sum(port.kind == "flag" for port in self.formula.input_ports)
