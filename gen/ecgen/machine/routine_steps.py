"""The few operations into which routines.py turns loops and calls. A target prints each as an instruction or two."""

from dataclasses import dataclass
from typing import Literal

from ecgen.machine.code import Memory, StackArgument


@dataclass(frozen=True)
class LoadNumber:
    register: str
    value: int  # a word


@dataclass(frozen=True)
class AddressOf:
    register: str
    location: Memory


@dataclass(frozen=True)
class ReadMemory:
    """A byte is extended with zeros. A word need not be aligned."""

    register: str
    location: Memory | StackArgument
    size: Literal[1, 8] = 8


@dataclass(frozen=True)
class WriteMemory:
    register: str
    location: Memory | StackArgument
    size: Literal[1, 8] = 8


@dataclass(frozen=True)
class Operate:
    """register = register `operation` operand, where a number fits 32 bits with its sign.

    `mul` and `shr` take only a number. `bit` extracts the bit whose position, below 8, is in the operand register.
    """

    operation: Literal["add", "mul", "and", "xor", "shr", "bit"]
    register: str
    operand: str | int


@dataclass(frozen=True)
class Branch:
    """Back to the label unless the register holds the value; or, if `skips`, forward to it if it does."""

    label: int
    register: str
    value: int | str  # a number, or another register
    skips: bool = False


@dataclass(frozen=True)
class Invoke:
    symbol: str


Step = LoadNumber | AddressOf | ReadMemory | WriteMemory | Operate | Branch | Invoke
