"""How a program keeps field elements and computes with them.

A program is Python that builds a routine. It names elements and operations through `Elements`, and so is the same for
F_p, F_{p^2} and scalars.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ecgen.field.element import Element
from ecgen.field.plan import FieldType
from ecgen.field.shape import WORD_BITS
from ecgen.routine.ir import (
    Array,
    Call,
    Copy,
    Counter,
    Expression,
    Index,
    Place,
    Role,
    Statement,
    Variable,
    fill,
)

Record = Sequence[Place]  # elements that lie side by side, such as the coordinates of a point
Statements = list[Statement]


def byte_array(name: str, length: int, role: Role = "local") -> Array:
    return Array(name, length, role, unit=1)


@dataclass(frozen=True)
class Elements:
    field: FieldType

    @property
    def words(self) -> int:
        return self.field.plan.limbs * self.field.degree

    @property
    def bytes(self) -> int:
        """The length of one element's encoding."""
        return self.field.plan.byte_length * self.field.degree

    @property
    def base(self) -> "Elements":
        """The elements of F_p, which are the parts of an element of F_{p^2}."""
        return Elements(replace(self.field, name=self.field.name.removesuffix("2"), degree=1))

    def element(self, name: str, role: Role = "local") -> Place:
        return self.record(name, 1, role)[0]

    def encoding(self, name: str, role: Role = "local") -> Array:
        """The bytes of one element."""
        return byte_array(name, self.bytes, role)

    def record(self, name: str, length: int, role: Role = "local") -> Record:
        return self.entry(Array(name, length * self.words, role), length, 0)

    def entry(self, table: Array, length: int, number: int, counter: Counter | None = None) -> Record:
        """Record `number` + `counter` of a table whose records have `length` elements."""
        terms = ((length * self.words, counter),) if counter else ()
        return [table[Index((number * length + i) * self.words, terms)] for i in range(length)]

    def parts(self, element: Place) -> Record:
        return [element.array[element.index + i * self.field.plan.limbs] for i in range(self.field.degree)]

    def call(self, operation: str, *arguments: Place | Expression, result: Variable | None = None) -> Call:
        """Calls one of the field's own operations, such as `mul`."""
        return Call(f"{self.field.name}_{operation}", arguments, result)

    def copy(self, target: Record, source: Record) -> Statement:
        return Copy(target[0], source[0], WORD_BITS * self.words * len(target))

    def stored(self, value: Element | int) -> list[int]:
        return self.field.stored(*((value,) if isinstance(value, int) else value.parts))

    def constant(self, place: Place, *values: Element | int) -> tuple[Statement, ...]:
        """Fills as many elements as there are values."""
        return fill(place, [word for value in values for word in self.stored(value)])
