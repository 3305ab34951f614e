"""What the prover keeps of an assembly file, in any syntax."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple


class NotProved(Exception):
    """The proof stops here. The code may be wrong, or right in a way that the prover cannot follow."""

    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.reason, self.line = reason, line


@contextmanager
def at_line(line: int, context: str = "") -> Iterator[None]:
    """Blames this line for a failure that names none."""
    try:
        yield
    except NotProved as failure:
        raise NotProved(context + failure.reason, failure.line or line) from None


class Address(NamedTuple):
    """`base` is a register, or the label of read-only data."""

    base: str
    offset: int
    size: int = 8  # in bytes, where the text gives one


@dataclass(frozen=True, slots=True)
class JumpOperand:
    """The label or the symbol that a jump or a call names."""

    name: str


class ParsedOperand:
    """The base class of operands that only one processor has, such as a shift or a condition."""


Operand = str | int | Address | JumpOperand | ParsedOperand


@dataclass(slots=True, unsafe_hash=True)  # nothing changes one, but a frozen class is slow to make
class ParsedInstruction:
    """The destination is the first operand. `tags` come from a comment, and name the results for the claims."""

    mnemonic: str
    operands: tuple[Operand, ...]
    tags: tuple[str, ...]
    line: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class ClaimLine:
    """A comment that states what a value equals. claims.py has their language."""

    text: str
    line: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class ParsedLabel:
    name: str
    line: int = field(compare=False)


@dataclass
class AssemblyFunction:
    name: str
    line: int = field(compare=False)
    body: list[ParsedInstruction | ClaimLine | ParsedLabel] = field(default_factory=list)


@dataclass
class ParsedListing:
    """A whole file. `data` has the words of each read-only table."""

    functions: dict[str, AssemblyFunction] = field(default_factory=dict)
    data: dict[str, list[int]] = field(default_factory=dict)
    exported: set[str] = field(default_factory=set)
    stamps: set[str] = field(default_factory=set)  # symbols that say which library the file belongs to
    # For each exported function, the number of arguments that its shim for Windows is told to pass on.
    argument_counts: dict[str, int] = field(default_factory=dict)
