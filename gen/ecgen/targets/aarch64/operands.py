"""The registers, the operands that only AArch64 has, and the constants that an instruction can hold."""

from dataclasses import dataclass
from functools import lru_cache

from ecgen.field.shape import WORD
from ecgen.machine.code import Instruction, OwnOperand
from ecgen.machine.processor import RegisterFile

ZERO, LINK = "xzr", "x30"
# x18 belongs to the platform. The frame pointer goes last, so that few kernels hide their caller from a profiler.
REGISTERS = RegisterFile(
    arguments=tuple(f"x{number}" for number in range(8)),
    caller_saved=tuple(f"x{number}" for number in range(18)),
    callee_saved=(*(f"x{number}" for number in range(19, 29)), LINK, "x29"),
    frame_pointer="x29",
    stack_pointer="sp",
)
_ONES = WORD - 1


@dataclass(frozen=True)
class Shift(OwnOperand):
    """A shift that the instruction applies to the operand before this one."""

    kind: str  # lsl, lsr or asr
    count: int


@dataclass(frozen=True)
class Condition(OwnOperand):
    name: str


@dataclass(frozen=True)
class TableOperand(OwnOperand):
    """The page of these read-only words, which `adrp` takes, or their offset in it, for the `add` that follows."""

    words: tuple[int, ...]
    is_page: bool


def is_arithmetic(word: int) -> bool:
    """Whether `add` and `sub` can take the word as an immediate."""
    return word < 1 << 12 or (word < 1 << 24 and word % (1 << 12) == 0)


@lru_cache(maxsize=1024)
def is_logical(word: int) -> bool:
    """Whether `and` can take the word as an immediate: it repeats a pattern that is one run of ones, rotated."""

    def rotated(count: int) -> int:
        return (word >> count | word << 64 - count) & _ONES

    period = next(size for size in (2, 4, 8, 16, 32, 64) if rotated(size) == word)
    return (word ^ rotated(1)).bit_count() == 2 * (64 // period)


def load_constant(register: str, word: int) -> list[Instruction]:
    """A mov sets one 16-bit quarter and fills the rest with zeros or ones. A movk mends each other quarter."""
    if is_logical(word):
        return [Instruction("mov", (register, word))]
    quarters = {shift: word >> shift & 0xFFFF for shift in range(0, 64, 16)}
    filling = max((0, 0xFFFF), key=list(quarters.values()).count)
    first, *others = [shift for shift, quarter in quarters.items() if quarter != filling] or [0]
    start = (_ONES if filling else 0) ^ (quarters[first] ^ filling) << first
    changes = (Instruction("movk", (register, quarters[shift], Shift("lsl", shift))) for shift in others)
    return [Instruction("mov", (register, start)), *changes]


def add_constant(register: str, base: str, number: int) -> list[Instruction]:
    """For a number of either sign, below 2^24. Either register may be the stack pointer."""
    assert abs(number) < 1 << 24
    first, *second = [part for part in (abs(number) & ~0xFFF, abs(number) & 0xFFF) if part] or [0]
    if first == 0:
        return [Instruction("mov", (register, base))]
    mnemonic = "add" if number > 0 else "sub"
    rest = (Instruction(mnemonic, (register, register, part)) for part in second)
    return [Instruction(mnemonic, (register, base, first)), *rest]
