"""The words of a vector kernel's arguments, and the registers in which a loop's state lies between kernels."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.specification import Specification

UPPER_BANK = 16  # the vector registers that only a path with wide vectors has
_LAST_REGISTER = 2 * UPPER_BANK - 1
Held = TypeVar("Held")


class Cells(Generic[Held]):
    """What each word holds. An output may start where an input does, or where any entry of a table does."""

    def __init__(self, arguments: Sequence[SpecifiedArgument]) -> None:
        self.cells: dict[SpecifiedArgument, list[Held | None]] = {
            x: [None] * (x.words * x.parts) for x in arguments
        }
        self._writers: dict[int, set[SpecifiedArgument]] = {}  # by the index of a word

    def _span(self, argument: SpecifiedArgument, offset: int, count: int) -> range:
        if offset % 8 or not 0 <= offset // 8 <= len(self.cells[argument]) - count:
            raise NotProved(f"it reaches outside the words of {argument.name}, at byte {offset}")
        return range(offset // 8, offset // 8 + count)

    def read(self, argument: SpecifiedArgument, offset: int, count: int) -> list[Held]:
        span = self._span(argument, offset, count)
        found = [held for index in span if (held := self.cells[argument][index])]
        if len(found) < count:
            raise NotProved(f"it reads an undefined word of {argument.name}")
        places = (index % argument.words if argument.is_table else index for index in span)
        if any(writer is not argument for index in places for writer in self._writers.get(index, ())):
            raise NotProved(
                f"it reads {argument.name} after a store to an output that may be the same object"
            )
        return found

    def write(self, argument: SpecifiedArgument, offset: int, words: Sequence[Held]) -> None:
        if argument.role == "input":
            raise NotProved(f"it stores to the input {argument.name}")
        for index, held in zip(self._span(argument, offset, len(words)), words, strict=True):
            self.cells[argument][index] = held
            self._writers.setdefault(index, set()).add(argument)


def given_registers(
    specification: Specification, cells: Cells[Held], lanes: int, unknown: Callable[[], Held]
) -> dict[int, tuple[Held, ...]]:
    """Moves an operand that lies in registers out of memory. Any other register that must be kept is unknown."""
    vectors = [tuple(unknown() for _ in range(lanes)) for _ in range(specification.kept_registers)]
    for argument in specification.arguments[1:]:
        if count := argument.registers:
            vectors[:count] = [tuple(cells.read(argument, 8 * lanes * k, lanes)) for k in range(count)]
            cells.cells[argument] = []
    return {_LAST_REGISTER - k: vector for k, vector in enumerate(vectors)}


def take_registers(
    specification: Specification,
    cells: Cells[Held],
    given: Mapping[int, Sequence[Held]],
    left: Mapping[int, Sequence[Held]],
) -> None:
    """At the end of a run: moves a result that lies in registers to memory, or checks that the registers are kept."""
    result = specification.arguments[0]
    for k in range(max(specification.kept_registers, result.registers)):
        if (number := _LAST_REGISTER - k) not in left:
            raise NotProved(f"vector register {number} is left undefined")
        if result.registers:
            cells.write(result, 8 * len(left[number]) * k, left[number])
        elif tuple(left[number]) != tuple(given[number]):
            raise NotProved(f"vector register {number} is not kept")
