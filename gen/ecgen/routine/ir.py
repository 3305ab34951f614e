"""A routine as it is described once, for every target. It moves data and leaves all arithmetic to kernels.

r, a = Array("r", 4, "output"), Array("a", 4, "input")
body = Call("fe_sqr", (r[0], a[0])), Loop(Counter("i"), 0, 9, (Call("fe_sqr", (r[0], r[0])),))
Routine("r = a^1024", (r, a), body)
"""

import collections
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Role = Literal["input", "output", "both", "local"]


@dataclass(frozen=True, eq=False)
class Counter:
    """A loop's counter. It is public."""

    name: str

    def index(self, start: int = 0, stride: int = 1) -> "Index":
        return Index(start, ((stride, self),))


@dataclass(frozen=True)
class Index:
    """A public number: a constant plus multiples of counters, or of a count that is a parameter."""

    constant: int = 0
    terms: tuple[tuple[int, "Counter | Variable"], ...] = ()

    def __add__(self, constant: int) -> "Index":
        return Index(self.constant + constant, self.terms)


@dataclass(frozen=True, eq=False)
class Array:
    """Words, or bytes if `unit` is 1. It is a parameter, or with the role `local` lies in the frame."""

    name: str
    length: int
    role: Role = "local"
    unit: Literal[1, 8] = 8
    align: int = 8  # of a local, in bytes, up to 64
    # Whether `length` is that of one item, and the routine's only parameter that is a variable counts the items.
    is_counted: bool = False

    def __getitem__(self, index: Index | int) -> "Place":
        return Place(self, Index(index) if isinstance(index, int) else index)


@dataclass(frozen=True, eq=False)
class Table(Array):
    """Constant words. They are stored once, outside the assembly, and a routine is passed their address."""

    words: tuple[int, ...] = ()

    @classmethod
    def of(cls, name: str, words: Sequence[int]) -> "Table":
        return cls(name, len(words), "input", words=tuple(words))


@dataclass(frozen=True)
class Place:
    """An item of an array. As an argument of a call, it stands for the item's address."""

    array: Array
    index: Index


@dataclass(frozen=True, eq=False)
class Variable:
    """One word: a parameter that is passed by value, or a local."""

    name: str


@dataclass(frozen=True)
class Load:
    place: Place


@dataclass(frozen=True)
class Bit:
    """A secret bit at a public position, counted from the array's lowest.

    With a `width`, it is the number in that many bits from there on. Those lie in one byte, and counters move them
    by whole bytes.
    """

    array: Array
    position: Index
    width: int = 1


@dataclass(frozen=True)
class Xor:
    """The exclusive or of two single bits. `And` also takes single bits."""

    first: "Expression"
    second: "Expression"


@dataclass(frozen=True)
class And:
    first: "Expression"
    second: "Expression"


@dataclass(frozen=True)
class Divided:
    """A public number divided by a power of two, and rounded down. It can be printed only as assembly."""

    dividend: Index
    divisor: int


Expression = int | Index | Variable | Load | Bit | Xor | And | Divided


@dataclass(frozen=True)
class Call:
    """Calls a kernel or a routine by the name of its operation. Each path calls its own version."""

    operation: str
    arguments: tuple[Place | Expression, ...]
    result: Variable | None = None


@dataclass(frozen=True)
class Set:
    target: Variable | Place  # a word
    value: Expression


@dataclass(frozen=True)
class Copy:
    """The lowest `bits` bits, little-endian. The rest of the last word or byte that they reach is cleared.

    A copy that `reverses` takes whole bytes from one array of bytes to another, the last first.
    """

    target: Place
    source: Place
    bits: int
    reverses: bool = False


@dataclass(frozen=True)
class TakeTail:
    """Cuts `count` bytes into pieces of the target's size, and copies the last piece, which may be short or empty.

    The rest of the target is cleared, and the count becomes the number of bytes before that piece.
    """

    target: Array
    source: Array
    count: Variable


@dataclass(frozen=True)
class Loop:
    """The counter takes `count` values from `start` on.

    A count that is a variable is public. The loop uses it up: the counter starts at the count, which is a multiple of
    `step`, and falls by that after each round until it is 0.
    """

    counter: Counter
    start: int
    count: int | Variable
    body: tuple["Statement", ...]
    step: int = 1


@dataclass(frozen=True)
class Compare:
    """A condition on a public count."""

    count: Variable
    relation: Literal["==", ">"]
    number: int


@dataclass(frozen=True)
class Same:
    """The condition that the caller passed one array for both parameters."""

    first: Array
    second: Array


@dataclass(frozen=True)
class If:
    condition: Compare | Same
    body: tuple["Statement", ...]
    otherwise: tuple["Statement", ...]


@dataclass(frozen=True)
class InPieces:
    """While the counted arrays have more than `size` items, runs the body and then drops their first `size` items."""

    arrays: tuple[Array, ...]
    count: Variable
    size: int
    body: tuple["Statement", ...]


@dataclass(frozen=True)
class Note:  # printed as a comment
    text: str


Statement = Call | Set | Copy | TakeTail | Loop | If | InPieces | Note


@dataclass(frozen=True)
class Routine:
    summary: str
    parameters: tuple[Array | Variable, ...]
    body: tuple[Statement, ...]
    result: Expression | None = None

    @property
    def callees(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(call.operation for call in flatten(self.body) if isinstance(call, Call)))

    @property
    def tables(self) -> tuple[Table, ...]:
        return tuple(parameter for parameter in self.parameters if isinstance(parameter, Table))

    @cached_property
    def mentioned(self) -> tuple[Array | Variable, ...]:
        return tuple(
            dict.fromkeys(item for node in (*flatten(self.body), self.result) for item in _mentions(node))
        )

    @cached_property
    def locals(self) -> tuple[Array | Variable, ...]:
        return tuple(item for item in self.mentioned if item not in self.parameters)


def fill(place: Place, words: Sequence[int]) -> tuple[Statement, ...]:
    return tuple(Set(place.array[place.index + i], word) for i, word in enumerate(words))


def flatten(body: Sequence[Statement]) -> Iterator[Statement]:
    for statement in body:
        yield statement
        if isinstance(statement, Loop | If | InPieces):
            yield from flatten(statement.body)
        if isinstance(statement, If):
            yield from flatten(statement.otherwise)


def count_calls(body: Sequence[Statement], rounds: int = 1) -> collections.Counter[str]:
    """How often calls and loops run each operation. A count that comes at run time is taken to be `rounds`."""
    counts = collections.Counter(call.operation for call in body if isinstance(call, Call))
    for loop in body:
        if isinstance(loop, Loop):
            times = loop.count if isinstance(loop.count, int) else rounds
            counts.update({name: times * calls for name, calls in count_calls(loop.body, rounds).items()})
    return counts


def _mentions(node: object) -> Iterator[Array | Variable]:
    if isinstance(node, Array | Variable):
        yield node
    elif isinstance(node, Loop | InPieces):
        yield from _mentions(node.count)
    elif isinstance(node, If):
        yield from _mentions(node.condition)
    elif isinstance(node, tuple | Place | Load | Bit | Xor | And | Call | Set | Copy | TakeTail | Compare):
        for part in node if isinstance(node, tuple) else vars(node).values():
            yield from _mentions(part)
