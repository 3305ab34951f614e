"""What the allocator asks of an instruction set: its registers, instructions (`Form`), moves and stack frames."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from ecgen.limb.core.ir import Kernel, Op
from ecgen.machine.code import Body, Instruction, Line, Memory, Operand
from ecgen.machine.forms import Form
from ecgen.machine.routine_steps import Step


@dataclass(frozen=True)
class Abi:
    """What the user asks beyond the calling convention."""

    keep_frame_pointer: bool = False
    reserved: tuple[str, ...] = ()


@dataclass(frozen=True)
class RegisterFile:
    arguments: tuple[str, ...]
    caller_saved: tuple[str, ...]  # in the order in which they are taken
    callee_saved: tuple[str, ...]
    frame_pointer: str
    stack_pointer: str

    def usable_callee_saved(self, abi: Abi) -> tuple[str, ...]:
        excluded = (*abi.reserved, self.frame_pointer) if abi.keep_frame_pointer else abi.reserved
        return tuple(register for register in self.callee_saved if register not in excluded)


class Processor(ABC):
    """No instruction that moves a word or an address may change a flag."""

    registers: RegisterFile
    # The registers that routines.py uses besides the arguments'. A call keeps none of them.
    scratch: tuple[str, str, str]  # only the first is ever stored as a byte
    result: str

    @abstractmethod
    def select_and_allocate(self, kernel: Kernel, abi: Abi) -> Body:
        """Runs the `Selector`, or a subclass of it, after any passes of its own."""

    @abstractmethod
    def form(self, op: Op) -> Form:
        """The instruction for any operation but a load, a copy or a comment.

        A store's operands start with its address, and a call's with its callee.
        """

    @abstractmethod
    def length(self, instruction: Instruction) -> int:
        """In bytes."""

    @abstractmethod
    def immediate(self, word: int) -> Operand | None:
        """How a move spells this constant briefly, if it can."""

    @abstractmethod
    def move(self, register: str, source: Operand) -> list[Instruction]:
        """From a register, from memory, or of any constant."""

    @abstractmethod
    def spill(self, slot: Memory, register: str) -> Instruction: ...

    @abstractmethod
    def take_address(self, register: str, memory: Memory) -> list[Instruction]: ...

    @abstractmethod
    def routine_step(self, step: Step) -> list[Instruction]: ...

    @abstractmethod
    def enclose(self, body: Body, abi: Abi, is_global: bool) -> tuple[list[Line], int]:
        """The body between its prologue and its epilogue, and the bytes of stack that it takes."""
