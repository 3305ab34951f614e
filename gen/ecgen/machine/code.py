"""Machine code as data: operands, instructions, comments and whole functions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple


class Memory(NamedTuple):
    base: str
    offset: int
    size: int = 8  # in bytes; only a routine moves single bytes


@dataclass(frozen=True, slots=True)
class StackArgument:
    """Becomes a `Memory` once the frame's size is known."""

    index: int


@dataclass(frozen=True, slots=True)
class ConstantOperand:
    """A word or a vector in a read-only table."""

    words: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str


@dataclass(frozen=True, slots=True)
class Jump:
    label: int
    is_ahead: bool


class OwnOperand:
    """The base of any other kind of operand that a processor has."""


# A str is a register, and an int an immediate.
Operand = str | int | Memory | StackArgument | ConstantOperand | Symbol | Jump | OwnOperand


@dataclass(slots=True)
class Instruction:
    """The destination is the first operand."""

    mnemonic: str
    operands: tuple[Operand, ...] = ()
    tags: str = ""  # the prover's names for the results
    remark: str = ""

    def __reduce__(self) -> tuple[object, ...]:
        """Jobs hand back many instructions, and this is the quickest way to pickle one."""
        return Instruction, (self.mnemonic, self.operands, self.tags, self.remark)


@dataclass(frozen=True)
class Comment:
    text: str
    is_claim: bool = False  # whether it is a hint that the prover reads


@dataclass(frozen=True)
class Unwind:
    """After the instruction before: how far the caller's frame is above the stack pointer, and what was pushed."""

    depth: int
    saved: str = ""
    restored: str = ""


@dataclass(frozen=True)
class Label:
    number: int


Line = Instruction | Comment | Unwind | Label


@dataclass(frozen=True)
class Body:
    """A function before it has a prologue and an epilogue."""

    lines: list[Line]
    frame_bytes: int
    saved: list[str]  # the registers that it must keep for its caller
    calls: bool


@dataclass(frozen=True)
class MachineFunction:
    name: str
    heading: tuple[str, ...]
    lines: list[Line] = field(default_factory=list)
    is_global: bool = True
    stack_bytes: int = 0  # with the return address, without callees
    code_bytes: int = 0

    @cached_property
    def instructions(self) -> list[Instruction]:
        return [line for line in self.lines if isinstance(line, Instruction)]

    @cached_property
    def operands(self) -> tuple[Operand, ...]:
        """The distinct ones, in order of first use."""
        return tuple(dict.fromkeys(chain.from_iterable([line.operands for line in self.instructions])))

    @cached_property
    def callees(self) -> list[str]:
        return [operand.name for operand in self.operands if isinstance(operand, Symbol)]


def stack_depth(function: MachineFunction, functions: Mapping[str, MachineFunction]) -> int:
    """In bytes, with the kernels that it calls."""
    below = (stack_depth(functions[name], functions) for name in function.callees if name in functions)
    return function.stack_bytes + max(below, default=0)
