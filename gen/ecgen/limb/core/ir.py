"""The limb IR: straight-line SSA on 64-bit words, in which carry flags are values too."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from ecgen.limb.core.opcodes import CALL, Kind, Opcode


@dataclass(eq=False, slots=True)
class Value:
    """The result of one operation: a 64-bit word, or a flag.

    A word with a `flag` equals that flag, or 1 minus it if `inverted`. A `Claim` then names the flag in its place.
    """

    kind: Kind = "word"
    flag: "Value | None" = None
    inverted: bool = False
    mask: "Value | None" = None  # all ones where this word, being 0 or 1, is 1


Word = Value | int


@dataclass(frozen=True, eq=False)
class Parameter:
    """A pointer to `words` words, or, with no words, an integer passed by value."""

    name: str
    words: int
    role: Literal["input", "output", "both"]
    value: Value = field(default_factory=Value)


@dataclass(frozen=True, eq=False)
class Buffer:
    """Adjacent words on the stack, through which a value passes to or from a kernel that this one calls."""

    name: str
    words: int


@dataclass(frozen=True)
class WordPlace:
    area: Parameter | Buffer
    index: int = 0

    def __add__(self, words: int) -> "WordPlace":
        return WordPlace(self.area, self.index + words)


@dataclass(frozen=True)
class Claim:
    """A hint for the prover. It may give `name` to `words`; `text` is the statement, if there is one."""

    text: str
    name: str = ""
    words: tuple[Word, ...] = ()
    implicit: bool = False  # the prover knows these words by this name already: inputs and call results
    keyword: str = "let"  # starts the line that gives the name


@dataclass(slots=True)
class Op:
    """One operation. A load or a store has a `place`, and a call has `places` for its result and its arguments."""

    code: Opcode
    results: tuple[Value, ...] = ()
    args: tuple[Word, ...] = ()
    place: WordPlace | None = None
    places: tuple[WordPlace, ...] = ()
    text: str = ""  # a note, or a callee
    claim: Claim | None = None


@dataclass(frozen=True)
class Kernel:
    """A function. A shared kernel is called only by other kernels, which expect no register to survive."""

    name: str
    parameters: tuple[Parameter, ...]
    ops: tuple[Op, ...]
    summary: str
    bounds: tuple[tuple[str, int], ...] = ()  # the largest value of each output, then of each input
    shared: bool = False
    rows: int = 0  # how many rows of products it has; `Choices.row_changes` refers to them by number

    @property
    def callees(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(op.text for op in self.ops if op.code is CALL))


def count_multiplications(ops: Iterable[Op]) -> int:
    return sum(op.code.multiplies for op in ops)
