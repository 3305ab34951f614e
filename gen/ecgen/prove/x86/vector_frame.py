"""What the general registers do in a vector kernel: they open the frame, and point to things."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import Address, NotProved, Operand, ParsedInstruction
from ecgen.prove.core.memory import ArgumentMemory, SpecifiedArgument
from ecgen.prove.core.words import Words
from ecgen.prove.x86.processor import FORMS, X86State
from ecgen.prove.x86.registers import ARGUMENT_REGISTERS, REGISTERS, VECTOR_REGISTERS

_SPILLS = "rax"
_POINTERS = ("r10", "r11")  # for arguments that come on the stack
Spilled = TypeVar("Spilled")


def _letter(operand: Operand) -> str:
    """Gives x, y or z for a vector register of that size, r for a general register, m for memory and i for a byte."""
    if isinstance(operand, str):
        return operand[0] if operand in VECTOR_REGISTERS else "r" if operand in REGISTERS else "?"
    if isinstance(operand, Address):
        return "m" if operand.size == 8 and -(1 << 31) <= operand.offset < 1 << 31 else "?"
    return "i" if isinstance(operand, int) and 0 <= operand < 256 else "?"


def form_of(operands: Sequence[Operand], lanes: int) -> str:
    """A letter for each operand, with v for a register of this many lanes."""
    return "".join(map(_letter, operands)).replace("y" if lanes == 4 else "z", "v")


class _Spills(NamedTuple):
    """The address of the spill slots. Once aligned, it is known only to lie between these offsets from rsp on entry."""

    lowest: int
    highest: int


class VectorFrame(Generic[Spilled]):
    """Follows the general registers and the spill slots. `passed` has each argument, or an integer's value."""

    def __init__(
        self, passed: Sequence[SpecifiedArgument | int], vector_bytes: int, setting: Setting
    ) -> None:
        self.vector_bytes, self.setting = vector_bytes, setting
        words = Words()
        self.memory = ArgumentMemory(words, (), {}, setting.abi.has_guard_page)
        self.scalar = X86State(words, self.memory, (), setting.abi)
        self.general: dict[str, SpecifiedArgument | int | _Spills] = dict(
            zip(ARGUMENT_REGISTERS, passed, strict=False)
        )
        self.stacked = {
            setting.path.stepper.first_stacked + 8 * index: argument
            for index, argument in enumerate(passed[len(ARGUMENT_REGISTERS) :])
        }
        self.spilled: dict[int, Spilled] = {}

    def execute(self, instruction: ParsedInstruction) -> None:
        match instruction.mnemonic, instruction.operands:
            case "nop", ():
                return
            case "mov", (str(register), Address("rsp", offset, 8)) if register in _POINTERS:
                if self.memory.top + offset not in self.stacked:
                    raise NotProved("it reads a word of the stack that is no argument")
                self.general[register] = self.stacked[self.memory.top + offset]
                return
            case "lea", ("rax", Address("rsp", offset)):
                FORMS.check(instruction.mnemonic, instruction.operands)
                self.general[_SPILLS] = _Spills(self.memory.top + offset, self.memory.top + offset)
            case "and", ("rax", mask) if isinstance(held := self.general.get(_SPILLS), _Spills):
                if mask != -self.vector_bytes:
                    raise NotProved("the spill slots are not aligned to the size of a vector")
                self.general[_SPILLS] = _Spills(held.lowest - (self.vector_bytes - 8), held.highest)
                if held.lowest % 8:
                    raise NotProved("the spill slots do not start at a word")
            case (
                ("endbr64", ())
                | ("push" | "pop", ("rbp",))
                | ("mov", ("rbp", "rsp") | (Address("rsp"), int()))
                | ("add" | "sub", ("rsp", int()))
            ):
                self.scalar.execute(instruction)
            case _:
                raise NotProved(
                    f"`{instruction.mnemonic}` is not known in a vector kernel with these operands"
                )
        self.spilled.clear()

    def argument(self, address: Address) -> SpecifiedArgument | None:
        base = self.general.get(address.base)
        return base if isinstance(base, SpecifiedArgument) else None

    def reload(self, address: Address) -> Spilled | None:
        return (
            self.spilled.get(address.offset) if isinstance(self.general.get(address.base), _Spills) else None
        )

    def constants(self, address: Address, count: int) -> list[int]:
        table, offset = (
            [] if address.base in REGISTERS else self.setting.data.get(address.base, []),
            address.offset,
        )
        if offset % 8 or not 0 <= offset // 8 <= len(table) - count:
            raise NotProved("it reads what is no argument, no constant and no vector that it spilled")
        return table[offset // 8 : offset // 8 + count]

    def spill(self, address: Address, vector: Spilled) -> None:
        base, offset = self.general.get(address.base), address.offset
        if not isinstance(base, _Spills) or offset % self.vector_bytes:
            raise NotProved("it stores to what is no output and no spill slot")
        start, end = base.lowest + offset, base.highest + offset + self.vector_bytes
        if start < self.memory.top or end > 0:
            raise NotProved("it stores outside its frame")
        self.memory.stack = {at: held for at, held in self.memory.stack.items() if not start - 8 < at < end}
        self.spilled[offset] = vector
