"""The memory of a vector kernel's arguments, as one *cell* for each 64-bit word."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.memory import SpecifiedArgument

UPPER_BANK = 16  # the number of vector registers that only a path with wide vectors has
Held = TypeVar("Held")  # what a proof knows of one word


class Cells(Generic[Held]):
    """What each word holds. An output may start where an input or any entry of a table does, which `read` checks."""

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
