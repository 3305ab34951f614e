"""The memory that a kernel may touch: its arguments, its frame and the read-only constants."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.words import Word, Words

Role = Literal["input", "output", "both"]


@dataclass(frozen=True, eq=False)
class SpecifiedArgument:
    """A pointer to `parts` values, such as a point's coordinates, each of `words` words and at most `bound`.
    With no `words` and no `length`, it is an integer that is passed or returned by value."""

    name: str
    role: Role
    words: int
    bound: int
    parts: int = 1
    is_table: bool = False  # if so, an output may be the same object as any one part
    # The rest concerns only routines and their callees.
    length: int = 0  # of each part in bytes, where it is a byte string and has no words
    is_big_endian: bool = False  # whether all its bytes, and so its parts too, lie in reverse order
    is_integer: bool = False  # whether the specification takes bits of it, and not only its residue
    modulus: int = 0  # for elements of a field, its prime: nothing but each part's residue then counts
    is_constant: bool = False  # whether it is a table of the library's, and so the same in every call
    # Set where the words are not plain numbers, such as limbs in vector lanes. It stands for all that is promised of
    # them, so only a whole output of an equal layout may be passed here. The bound is then all ones.
    layout: Hashable = None
    # If not 0, the value lies in this many of the highest vector registers, and its memory only stands for them.
    registers: int = 0
    register_lanes: int = 0  # the words of each of those
    together: int = 0  # the parts of one item, where it is a table or an array of run-time length
    # Whether each part is a group of elements in vector lanes. Each then has the layout alone, and only moves whole.
    is_in_lanes: bool = False

    @cached_property
    def size(self) -> int:
        return self.length or 8 * self.words

    def offset_of(self, part: int) -> int:
        return self.size * (self.parts - 1 - part if self.is_big_endian else part)

    @property
    def alignment(self) -> int:
        return 1 if self.length else 8


@dataclass(slots=True, unsafe_hash=True)  # nothing changes one, but a frozen class is slow to make
class Pointer:
    """Into an argument, or into the stack (no argument), where 0 is the stack pointer on entry."""

    argument: SpecifiedArgument | None
    offset: int


@dataclass(frozen=True)
class Untouchable:
    """What the caller left in a register. It may be saved and restored, but not computed with."""

    name: str


Content = Word | Pointer | Untouchable
_PAGE = 4096
_DEEPEST_FRAME = 1 << 20  # Linux's gap below the main stack, which a deeper frame could jump


class Descent:
    """Follows the stack pointer down. A thread's stack ends in one guard page, which no step may jump."""

    def __init__(self, must_probe: bool) -> None:
        self.must_probe = must_probe
        self.lowest_touched = 0

    def move(self, top: int) -> None:
        if top > 0 or top % 8:
            raise NotProved("the stack pointer leaves the frame")
        if top < -_DEEPEST_FRAME:
            raise NotProved(f"the frame is deeper than {_DEEPEST_FRAME} bytes")
        # The next store may be a call's, just below.
        if self.must_probe and self.lowest_touched - top >= _PAGE:
            raise NotProved("the frame grows by a page that nothing touches, so it could jump a guard page")

    def touch(self, offset: int) -> None:
        if offset < self.lowest_touched:
            self.lowest_touched = offset


def unknown_value(words: Words, count: int, bound: int) -> list[Word]:
    """The words of an unknown number up to the bound, lowest first."""
    return [words.unknown(min(bound >> 64 * i, (1 << 64) - 1)) for i in range(count)]


class ArgumentMemory:
    """Any output may be the same object as any input, so a store spoils other arguments' words at its offset."""

    def __init__(
        self,
        words: Words,
        arguments: Sequence[SpecifiedArgument],
        data: Mapping[str, list[int]],
        must_probe: bool = False,
    ) -> None:
        self.words, self.data, self.descent = words, data, Descent(must_probe)
        self.stack: dict[int, Content] = {}
        self.top = 0  # the stack pointer
        self.stored: dict[int, set[SpecifiedArgument]] = {}  # the arguments that were written at each offset
        self.cells: dict[SpecifiedArgument, list[Word | None]] = {}
        for argument in arguments:
            self.cells[argument] = []
            for _ in range(argument.parts):
                if argument.role == "output":
                    self.cells[argument] += [None] * argument.words
                else:
                    self.cells[argument] += unknown_value(words, argument.words, argument.bound)

    def constant(self, label: str, offset: int) -> Word:
        table = self.data.get(label, [])
        if offset % 8 or not 0 <= offset < 8 * len(table):
            raise NotProved(f"it reads outside the constants, at {label}{offset:+}")
        return self.words.constant(table[offset // 8])

    def move_top(self, top: int) -> None:
        self.descent.move(top)
        if top > self.top:
            self.stack = {offset: content for offset, content in self.stack.items() if offset >= top}
        self.top = top

    def _index(self, argument: SpecifiedArgument, offset: int) -> int:
        if offset % 8 or not 0 <= offset < 8 * len(self.cells[argument]):
            raise NotProved(f"it reaches outside the words of {argument.name}, at byte {offset}")
        return offset // 8

    def _is_spoiled(self, argument: SpecifiedArgument, offset: int) -> bool:
        writers = self.stored.get(offset % (8 * argument.words) if argument.is_table else offset, ())
        return any(writer is not argument for writer in writers)

    def load(self, pointer: Pointer) -> Content:
        argument, offset = pointer.argument, pointer.offset
        content = self.cells[argument][self._index(argument, offset)] if argument else self.stack.get(offset)
        if content is None:
            raise NotProved(f"it reads an undefined word of {argument.name if argument else 'the stack'}")
        if argument and argument.role != "output" and self._is_spoiled(argument, offset):
            raise NotProved(
                f"it reads {argument.name} after a store to an output that may be the same object"
            )
        return content

    def store(self, pointer: Pointer, content: Content) -> None:
        argument, offset = pointer.argument, pointer.offset
        if argument is None:
            if offset % 8 or not self.top <= offset < 0:
                raise NotProved("it stores outside its frame")
            self.descent.touch(offset)
            self.stack[offset] = content
            return
        if argument.role == "input":
            raise NotProved(f"it stores to the input {argument.name}")
        if not isinstance(content, Word):
            raise NotProved(f"it stores an address or a caller's register to {argument.name}")
        self.cells[argument][self._index(argument, offset)] = content
        self.stored.setdefault(offset, set()).add(argument)
