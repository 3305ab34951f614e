"""The steps of a routine on a register machine. A target prints each as an instruction or two."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal

from ecgen.routine.ir import Note


@dataclass(frozen=True)
class Convention:
    """The registers that the steps may use. A call keeps none of them."""

    arguments: tuple[str, ...]  # any further arguments lie on the stack
    scratch: tuple[str, str, str]  # only the first is ever stored as a byte
    result: str


class Base(Enum):
    FRAME = "the lowest byte of the frame, where a call's first argument on the stack lies"
    INCOMING = "the routine's own first argument on the stack"


@dataclass(frozen=True)
class MemoryPlace:
    base: str | Base
    offset: int


@dataclass(frozen=True)
class LoadNumber:
    register: str
    value: int  # a word


@dataclass(frozen=True)
class AddressOf:
    register: str
    location: MemoryPlace


@dataclass(frozen=True)
class ReadMemory:
    """A byte is extended with zeros. A word need not be aligned."""

    register: str
    location: MemoryPlace
    size: Literal[1, 8] = 8


@dataclass(frozen=True)
class WriteMemory:
    register: str
    location: MemoryPlace
    size: Literal[1, 8] = 8


@dataclass(frozen=True)
class Operate:
    """register = register `operation` operand, where a number fits 32 bits with its sign.

    `mul` and `shr` take only a number, and `bit` only a register, which holds a position below 8.
    """

    operation: Literal["add", "mul", "and", "xor", "shr", "bit"]
    register: str
    operand: str | int


@dataclass(frozen=True)
class JumpTarget:
    number: int


@dataclass(frozen=True)
class Branch:
    """Back to the label unless the register holds the value; or, if `skips`, forward to it if it does."""

    label: int
    register: str
    value: int | str  # a number, or another register
    skips: bool = False


@dataclass(frozen=True)
class Invoke:
    operation: str


Step = LoadNumber | AddressOf | ReadMemory | WriteMemory | Operate | JumpTarget | Branch | Invoke | Note


@dataclass(frozen=True)
class Lowered:
    steps: tuple[Step, ...]
    frame_bytes: int
