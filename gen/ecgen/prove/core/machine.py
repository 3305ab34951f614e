"""What the prover must be told about an instruction set."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from ecgen.prove.core.areas import Held
from ecgen.prove.core.listing import Instruction, Listing
from ecgen.prove.core.manifest import Abi
from ecgen.prove.core.memory import Argument, Content, Memory, Pointer
from ecgen.prove.core.tracer import Tracer
from ecgen.prove.core.words import Word, Words

Results = Sequence[Word]
Forms = Mapping[str, tuple[str, ...]]  # the operands that each mnemonic is known with, a letter for each


def forms_by_mnemonic(groups: Forms) -> Forms:
    """Splits each key that lists several mnemonics."""
    return {mnemonic: forms for mnemonics, forms in groups.items() for mnemonic in mnemonics.split()}


class ProcessorState(ABC):
    """The registers and flags during one run of a kernel. Each method refuses what it cannot vouch for."""

    passed: Sequence[Word | Pointer]  # the kernel's arguments

    @abstractmethod
    def execute(self, instruction: Instruction) -> Results:
        """Runs any instruction but a call or the last, and returns the results that its tags may name."""

    def feature(self, instruction: Instruction) -> str | None:
        """The extension of the instruction set that the instruction needs, if any."""
        return None

    @abstractmethod
    def callee(self, instruction: Instruction) -> str | None:
        """The symbol, if this is a call."""

    @abstractmethod
    def call(self, count: int) -> list[Content]:
        """Returns a call's arguments, and forgets all that a local function may change."""

    @abstractmethod
    def leave(self, instruction: Instruction, is_exported: bool) -> None:
        """Runs the last instruction. A local function need keep only the stack, the frame and what is reserved."""


class Stepper(ABC):
    """The registers and flags during one run of a routine. It does all its computing through the tracer."""

    entry: ClassVar[int]  # the stack pointer on entry, modulo 16
    registers: dict[str, Held]  # with the flags, all that it keeps between instructions
    flags: dict[str, Held]

    @abstractmethod
    def __init__(self, tracer: Tracer, abi: Abi) -> None: ...

    @abstractmethod
    def execute(self, instruction: Instruction) -> str | None:
        """Runs any instruction but a call or the last. Returns the label, if it jumps."""

    @abstractmethod
    def callee(self, instruction: Instruction) -> str | None:
        """The symbol, if this is a call."""

    @abstractmethod
    def arguments(self, count: int) -> tuple[list[Held], int]:
        """A call's arguments, and the bytes that they take from the stack pointer up."""

    @abstractmethod
    def resume(self, is_exported: bool, result: Held | None) -> None:
        """After a call, forgets the registers that the callee may change, and takes its result."""

    @abstractmethod
    def result(self) -> Held:
        """What the routine returns."""

    @abstractmethod
    def leave(self, instruction: Instruction, is_exported: bool) -> None:
        """Runs the last instruction, and checks the stack and the registers as `ProcessorState.leave` does."""


@dataclass(frozen=True)
class Path:
    """The functions that one kind of processor runs."""

    features: Collection[str]  # that they may use
    processor: Callable[[Words, Memory, Sequence[Argument], Abi], ProcessorState]
    stepper: type[Stepper]


@dataclass(frozen=True)
class Machine:
    """Each file holds every function of every path. Where two hold the same instructions, one proof serves both."""

    # The reader of each assembly file, by the file's name with {} in place of the library's.
    files: Mapping[str, Callable[[str], Listing]]
    paths: Mapping[str, Path]  # by the tag that follows the library's name in a symbol
