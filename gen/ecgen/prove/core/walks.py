"""Arrays whose length comes at run time, and the loops that walk over them.

Such an array is an argument whose `parts` is 0, so nothing can be read or stored at its address. Its address plus a
loop's counter becomes the address of one item, which is an argument of its own until the round ends. Each round takes
the item of one index from every array. So arrays that are the same object meet only within a round, where the rules
for any routine's arguments apply.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ecgen.prove.core.areas import Count
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.memory import Pointer, Role, SpecifiedArgument
from ecgen.prove.core.trace import Datum, TracedValue
from ecgen.prove.core.tracer import Tracer
from ecgen.prove.core.words import WORD

COUNT = SpecifiedArgument("n", "input", 0, WORD - 1)


def counted_array(item: SpecifiedArgument) -> SpecifiedArgument:
    return replace(item, parts=0, together=item.parts)


@dataclass(frozen=True, eq=False)
class Walk:
    """What one loop does with the arrays. It must write every item of `writes`, and may touch no array but these."""

    reads: Sequence[SpecifiedArgument]
    writes: SpecifiedArgument | None = None
    ascends: bool = False  # whether the first round takes the first item, and not the last

    @property
    def arrays(self) -> list[SpecifiedArgument]:
        return [*self.reads, self.writes] if self.writes else [*self.reads]


class Visit(NamedTuple):
    """The parts of the items that one round was given, and of the item that it left."""

    walk: Walk
    read: list[TracedValue]
    written: list[Datum]


class Walker:
    """Makes each round's items for a tracer. The loops that touch an array must be the `walks`, in order.

    The first array may have a tail of `tail_bytes` after its last item. That is an input, which can be read until the
    first round of a walk ends. Any other input may lie within an array, so it can be read until an item is written.
    """

    def __init__(self, tracer: Tracer, walks: Sequence[Walk], tail_bytes: int) -> None:
        self.tracer, self.areas, self.pending = tracer, tracer.areas, list(walks)
        self.item_bytes = {array: array.size * array.together for walk in walks for array in walk.arrays}
        self.ends: dict[SpecifiedArgument, SpecifiedArgument] = {}  # what lies after each array's last item
        for array in self.item_bytes:
            size, tail_bytes = tail_bytes, 0
            self.ends[array] = end = SpecifiedArgument(
                f"the end of {array.name}", "input", 0, 256**size - 1, length=size
            )
            self.areas.cells[end] = [None] * size
            if size:
                tracer.inputs.append(tail := TracedValue(end, 0, end.bound))
                self.areas.give(tail)
        self.items: dict[SpecifiedArgument, SpecifiedArgument] = {}  # of this round, by array
        self.read: list[TracedValue] = []

    def owns(self, pointer: Pointer) -> bool:
        return pointer.argument in self.ends or pointer.argument in self.ends.values()

    def add(self, pointer: Pointer, added: Count, counter: Count | None) -> Pointer:
        """`counter` is the number of rounds still to end, if a loop is open. Unknown 0 is the number of items."""
        array = next(array for array, end in self.ends.items() if pointer.argument in (array, end))
        size, from_end = self.item_bytes[array], pointer.argument is not array
        if not from_end and added == Count(0, 0, size):
            return Pointer(self.ends[array], pointer.offset)
        if not counter or added != counter.times(-size if from_end else size):
            raise NotProved(f"it reaches {array.name} elsewhere than at the count of its loop")
        walk = self.pending[0] if self.pending else None
        if not walk or array not in walk.arrays or walk.ascends != from_end:
            raise NotProved(f"this loop may not walk over {array.name} in that direction")
        if not self.items:
            self._begin_round(walk)
        return Pointer(self.items[array], pointer.offset + (0 if from_end else size))

    def _begin_round(self, walk: Walk) -> None:
        for array in walk.arrays:
            role: Role = "output" if array is walk.writes else "input"
            item = replace(array, name=f"this round's item of {array.name}", role=role, parts=array.together)
            self.items[array], self.areas.cells[item] = item, [None] * self.item_bytes[array]
        items = (self.items[array] for array in walk.reads)
        self.read = [TracedValue(item, part, item.bound) for item in items for part in range(item.parts)]
        for value in self.read:
            self.areas.give(value)

    def end_round(self, is_last: bool) -> Visit | None:
        """The items' memory is gone afterwards, and the routine may keep no address of it."""
        if not self.items:
            return None
        walk, written = self.pending.pop(0) if is_last else self.pending[0], []
        if walk.writes:
            item = self.items[walk.writes]
            written = self.tracer.read(Pointer(item, 0), item)
            del self.areas.written[item]
        if self.areas.written:
            raise NotProved("it reads an array after a store to an output that may be the same object")
        for item in self.items.values():
            del self.areas.cells[item]
        overwritten = [x for x in self.tracer.arguments if walk.writes and x.role == "input"]
        for gone in (*self.ends.values(), *overwritten):
            self.areas.cells[gone] = [None] * len(self.areas.cells[gone])
        self.items = {}
        return Visit(walk, self.read, written)
