"""The memory that a routine may touch, byte by byte: its arguments and its frame. tracer.py explains the terms.

A load gives what one store put there, or bits of that, or the value whose pieces several stores put side by side.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import NamedTuple

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.memory import Descent, Pointer, SpecifiedArgument, Untouchable
from ecgen.prove.core.trace import Bits, Boolean, Datum, TracedValue, bits_of, bound_of


@dataclass(slots=True, unsafe_hash=True)  # nothing changes one, but a frozen class is slow to make
class Count:
    """A public unknown, such as a count, times a factor and plus an offset."""

    unknown: int
    offset: int
    factor: int = 1

    def times(self, number: int) -> "Count":
        return Count(self.unknown, self.offset * number, self.factor * number)


# What a register or a word of the frame may hold during a routine's run.
Held = Datum | Pointer | Untouchable | Count


class Stored(NamedTuple):
    """One store. Each byte that it wrote refers to it, and can tell by its own offset which part it holds."""

    held: Held  # which fits the size
    offset: int
    size: int
    is_big_endian: bool


_Bytes = list[Stored | None]  # None is undefined


def _bytes_of(held: Held, offset: int, size: int, is_big_endian: bool = False) -> _Bytes:
    """What a store leaves in memory."""
    if isinstance(held, TracedValue) and held.argument.is_in_lanes:
        if size != held.argument.size:
            raise NotProved("it takes a part of a value that is in lanes")
    elif isinstance(held, Datum):
        held = bits_of(held, 0, 8 * size)
    elif size != 8:
        raise NotProved("it stores a part of an address, of a count or of a register of its caller")
    return [Stored(held, offset, size, is_big_endian)] * size


def _pieces(found: _Bytes, offset: int, is_big_endian: bool) -> list[tuple[Datum, int]]:
    """The data that a load of these bytes puts side by side, lowest first, and how many bits each takes."""
    pieces = []
    for stored, run in groupby(found):
        assert stored
        held, count, skipped = stored.held, len(list(run)), offset - stored.offset
        offset += count
        if isinstance(held, TracedValue) and held.argument.is_in_lanes:
            raise NotProved("it takes a part of a value that is in lanes")
        if not isinstance(held, Datum):
            raise NotProved("it reads bytes that are not those of one value")
        lowest = stored.size - skipped - count if stored.is_big_endian else skipped
        if stored.is_big_endian == is_big_endian:
            pieces.append((bits_of(held, 8 * lowest, 8 * count), 8 * count))
        else:
            single = [(bits_of(held, 8 * index, 8), 8) for index in range(lowest, lowest + count)]
            pieces += single[::-1] if stored.is_big_endian else single
    return pieces[::-1] if is_big_endian else pieces


def _joined(pieces: list[tuple[Datum, int]]) -> Datum:
    """The datum that has these pieces. It is guessed from the lowest, and then compared with each."""
    whole = pieces[0][0]
    if len(pieces) == 1:
        return whole
    starts = accumulate((width for _, width in pieces), initial=0)
    placed = [(piece, start, width) for (piece, width), start in zip(pieces, starts, strict=False)]
    if isinstance(whole, int):
        whole = sum(piece << start for piece, start, _ in placed if isinstance(piece, int))
    elif not isinstance(whole, Boolean):
        length = max(start + bound_of(piece).bit_length() for piece, start, _ in placed if piece != 0)
        value, first = whole[:2] if isinstance(whole, Bits) else (whole, 0)
        whole = bits_of(value, first, length)
    if any(bits_of(whole, start, width) != piece for piece, start, width in placed):
        raise NotProved("it reads bytes that are not those of one value")
    return whole


def _may_alias(read: SpecifiedArgument, written: SpecifiedArgument) -> bool:
    """A caller may pass one object for both, unless `read` is changed in place and their layouts differ."""
    return read is not written and (read.role == "input" or read.layout == written.layout)


class Areas:
    """Any output may be the same object as any input, so no input byte is read once an output's is written."""

    def __init__(self, arguments: Sequence[SpecifiedArgument], must_probe: bool = False) -> None:
        self.descent = Descent(must_probe)
        self.top = 0  # the stack pointer
        self.stack: _Bytes = []  # from the stack pointer up, with the routine's own arguments
        self.cells: dict[SpecifiedArgument, _Bytes] = {}
        for argument in arguments:
            self.cells[argument] = [None] * (argument.size * argument.parts)
        self.written: dict[SpecifiedArgument, int] = {}  # with a bit set for each byte that was stored to

    def receive(self, offset: int, held: Held) -> None:
        """Before the run, puts the next of the arguments that are passed on the stack."""
        self.stack += [None] * (offset - len(self.stack))
        self.stack += _bytes_of(held, offset, 8)

    def give(self, value: TracedValue) -> None:
        """Before the run, puts one part of an input in its place."""
        argument = value.argument
        start, size = argument.offset_of(value.part), argument.size
        self.cells[argument][start : start + size] = _bytes_of(value, start, size, argument.is_big_endian)

    def move_top(self, top: int) -> None:
        self.descent.move(top)
        self.stack[: max(0, top - self.top)] = [None] * (self.top - top)
        self.top = top

    def _span(self, pointer: Pointer, size: int) -> tuple[_Bytes, int]:
        argument = pointer.argument
        cells, start = (
            (self.cells[argument], pointer.offset) if argument else (self.stack, pointer.offset - self.top)
        )
        if not 0 <= start <= len(cells) - size:
            raise NotProved(f"it reaches outside {argument.name if argument else 'its frame'}")
        return cells, start

    def load(self, pointer: Pointer, size: int, is_big_endian: bool = False) -> Held:
        argument, offset = pointer.argument, pointer.offset
        cells, start = self._span(pointer, size)
        found = cells[start : start + size]
        first = found[0]
        if first is None or first[1:] != (offset, size, is_big_endian) or found.count(first) != size:
            first = None  # it is not the whole of one store
            if not all(found):
                raise NotProved(f"it reads an undefined byte of {argument.name if argument else 'the stack'}")
        if argument and argument.role != "output":
            for other, mask in self.written.items():
                if mask >> start & (1 << size) - 1 and _may_alias(argument, other):
                    raise NotProved(
                        f"it reads {argument.name} after a store to an output that may be the same object"
                    )
        return first.held if first else _joined(_pieces(found, offset, is_big_endian))

    def lend(self, pointer: Pointer, size: int) -> None:
        """Lets a callee use these bytes of the frame, which are undefined afterwards."""
        if pointer.argument or pointer.offset % 8 or pointer.offset + size > 0:
            raise NotProved("the room that it lends is not in its frame")
        cells, start = self._span(pointer, size)
        cells[start : start + size] = [None] * size

    def store(self, pointer: Pointer, held: Held, size: int, is_big_endian: bool = False) -> None:
        argument, offset = pointer.argument, pointer.offset
        cells, start = self._span(pointer, size)
        if argument is None:
            if offset + size > 0:
                raise NotProved("it stores outside its frame")
            self.descent.touch(offset)
        elif argument.role == "input":
            raise NotProved(f"it stores to the input {argument.name}")
        elif not isinstance(held, Datum):
            raise NotProved(f"it stores an address or a caller's register to {argument.name}")
        else:
            self.written[argument] = self.written.get(argument, 0) | (1 << size) - 1 << start
        cells[start : start + size] = _bytes_of(held, offset, size, is_big_endian)

    def contents(self) -> list[list[tuple[Stored | None, int]]]:
        """All of memory: for each area, its stores in the order of their bytes, and how many bytes are left of each."""
        areas = (self.stack, *self.cells.values())
        return [[(stored, len(list(run))) for stored, run in groupby(cells)] for cells in areas]
