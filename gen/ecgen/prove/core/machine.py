"""What the prover must be told about an instruction set, to run kernels (kernel.py) and routines (tracer.py)."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

from ecgen.prove.core.areas import Held
from ecgen.prove.core.listing import NotProved, Operand, ParsedInstruction, ParsedListing
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import ArgumentMemory, Content, Pointer, SpecifiedArgument
from ecgen.prove.core.tracer import Tracer
from ecgen.prove.core.words import WORD, Word, Words

Results = Sequence[Word]


class Forms(dict[str, tuple[str, ...]], ABC):
    """The operands that each mnemonic may have in a `place`, such as a kernel. A *form* has a letter for each."""

    def __init__(self, place: str, groups: Mapping[str, tuple[str, ...]]) -> None:
        """A key of `groups` may list several mnemonics."""
        super().__init__({name: forms for names, forms in groups.items() for name in names.split()})
        self.place, self.check = place, lru_cache(1 << 14)(self._check)  # most instructions occur many times

    def _check(self, mnemonic: str, operands: tuple[Operand, ...]) -> None:
        if mnemonic not in self:
            raise NotProved(f"the instruction `{mnemonic}` is not known in {self.place}")
        form = "".join(map(self.letter, operands))
        if form not in self[mnemonic]:
            raise NotProved(f"`{mnemonic}` is not known with these operands")
        self.check_values(mnemonic, form, operands)

    @abstractmethod
    def letter(self, operand: Operand) -> str: ...

    @abstractmethod
    def check_values(self, mnemonic: str, form: str, operands: tuple[Operand, ...]) -> None:
        """Refuses operands of a known form that an assembler or a processor would not take at their word."""


class ProcessorState(ABC):
    """The registers and flags during one run of a kernel. Each method refuses what it cannot vouch for."""

    passed: Sequence[Word | Pointer]  # the kernel's arguments

    @abstractmethod
    def execute(self, instruction: ParsedInstruction) -> Results:
        """Runs any instruction but a call or the last, and returns the results that its tags may name."""

    def feature(self, instruction: ParsedInstruction) -> str | None:
        """The extension of the instruction set that the instruction needs, if any."""
        return None

    @abstractmethod
    def callee(self, instruction: ParsedInstruction) -> str | None:
        """The symbol, if this is a call."""

    @abstractmethod
    def call(self, count: int) -> list[Content]:
        """Returns a call's arguments, and forgets all that a *local* function, one that is not exported, may change."""

    @abstractmethod
    def leave(self, instruction: ParsedInstruction, is_exported: bool) -> None:
        """Runs the last instruction. A local function need keep only the stack, the frame and what is reserved."""


class Stepper(ABC):
    """The registers and flags during one run of a routine. It does all its computing through the tracer."""

    entry: ClassVar[int]  # the stack pointer on entry, modulo 16
    first_stacked: ClassVar[int] = 0  # the offset from there of the first argument on the stack
    tracer: Tracer
    registers: dict[str, Held]  # with the flags, all that it keeps between instructions
    flags: dict[str, Held]

    @abstractmethod
    def __init__(self, tracer: Tracer, abi: StatedAbi) -> None: ...

    @abstractmethod
    def execute(self, instruction: ParsedInstruction) -> str | None:
        """Runs any instruction but a call or the last. Returns the label, if it jumps."""

    def compute(self, mnemonic: str, a: Held, b: Held) -> Held:
        """The instructions that every processor has, under either of the names that they go by."""
        tracer = self.tracer
        match mnemonic:
            case "add":
                return tracer.add(a, b)
            case "sub":
                return tracer.add(a, tracer.multiply(b, WORD - 1))
            case "imul" | "mul":
                return tracer.multiply(a, b)
            case "shr" | "lsr":
                return tracer.bits(a, b)
            case "and":
                return tracer.bitwise_and(a, b)
        assert mnemonic in ("xor", "eor")
        return tracer.bitwise_xor(a, b)

    @abstractmethod
    def callee(self, instruction: ParsedInstruction) -> str | None:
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
    def leave(self, instruction: ParsedInstruction, is_exported: bool) -> None:
        """Runs the last instruction, and checks the stack and the registers as `ProcessorState.leave` does."""


@dataclass(frozen=True)
class Path:
    """How to run the functions that are written for one kind of processor, with its optional instructions."""

    features: Collection[str]  # that they may use
    processor: Callable[[Words, ArgumentMemory, Sequence[SpecifiedArgument], StatedAbi], ProcessorState]
    stepper: type[Stepper]  # runs a routine, as `processor` runs a kernel


@dataclass(frozen=True)
class Machine:
    """An architecture. Each file has every function of every path. Where two files agree, one proof serves both."""

    # The reader of each assembly file, by the file's name with {} in place of the library's.
    files: Mapping[str, Callable[[str], ParsedListing]]
    paths: Mapping[str, Path]  # by the tag that follows the library's name in a symbol
