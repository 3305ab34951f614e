"""The operands that the prover accepts for an instruction.

A form has a letter for each: r a register or xzr, w a register's low half, s the stack pointer, m an address,
i an immediate, < a shift, c a condition, t a label, P a table's page and O its offset in that page.
"""

from dataclasses import dataclass

from ecgen.prove.core.listing import Address, JumpOperand, NotProved, Operand, ParsedOperand
from ecgen.prove.core.machine import Forms
from ecgen.prove.core.words import WORD


@dataclass(frozen=True)
class OperandShift(ParsedOperand):
    kind: str
    count: int


@dataclass(frozen=True)
class FlagCondition(ParsedOperand):
    """The flag, C or Z, and its value where the condition holds."""

    flag: str
    value: bool


@dataclass(frozen=True)
class TablePart(ParsedOperand):
    label: str
    is_page: bool


CONDITIONS = {
    "cs": FlagCondition("C", True),
    "hs": FlagCondition("C", True),
    "cc": FlagCondition("C", False),
    "lo": FlagCondition("C", False),
    "eq": FlagCondition("Z", True),
    "ne": FlagCondition("Z", False),
}
_LETTERS: dict[type, str] = {Address: "m", int: "i", OperandShift: "<", FlagCondition: "c", JumpOperand: "t"}
_SHIFTS = ("lsl", "lsr", "asr", "extr")
_ARITHMETIC = ("add", "adds", "sub", "subs", "cmp", "cmn")


class AArch64Forms(Forms):
    def letter(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return "s" if operand == "sp" else "w" if operand[0] == "w" else "r"
        if isinstance(operand, TablePart):
            return "P" if operand.is_page else "O"
        return _LETTERS[type(operand)]

    def check_values(self, mnemonic: str, form: str, operands: tuple[Operand, ...]) -> None:
        if mnemonic == "ldp" and operands[0] == operands[1]:
            raise NotProved("`ldp` into one register is unpredictable")
        if "i" in form or "<" in form:
            _check_numbers(mnemonic, operands)


def _check_numbers(mnemonic: str, operands: tuple[Operand, ...]) -> None:
    """Assemblers turn an addition of a negative number into a subtraction, and take xzr beside a number for sp."""
    last = operands[-1]
    match mnemonic, operands:
        case "movk", (_, int(quarter), *_):
            is_placed = not isinstance(last, OperandShift) or (
                last.kind == "lsl" and last.count in (0, 16, 32, 48)
            )
            fits = is_placed and 0 <= quarter < 1 << 16
        case _, (*_, OperandShift(_, count)):
            fits = 0 < count < 64
        case _, (*others, int(number)) if mnemonic in _ARITHMETIC:
            fits = 0 <= number < 1 << 24 and (number < 4096 or number % 4096 == 0) and others[-1] != "xzr"
        case _:
            assert isinstance(last, int)
            fits = 0 < last < 64 if mnemonic in _SHIFTS else -WORD // 2 <= last < WORD
    if not fits:
        raise NotProved(f"a number is out of range for `{mnemonic}`")


def with_quarter(word: int, quarter: Operand, shift: Operand = OperandShift("lsl", 0)) -> int:
    """What `movk` makes of a constant: it replaces a quarter of the word, 16 bits."""
    assert isinstance(quarter, int) and isinstance(shift, OperandShift)
    return word & ~(0xFFFF << shift.count) | quarter << shift.count
