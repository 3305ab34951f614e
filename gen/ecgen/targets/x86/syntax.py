"""Prints functions for NASM and for the GNU assembler. Both get the same instructions."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from ecgen.machine.code import (
    ConstantOperand,
    Instruction,
    Jump,
    MachineFunction,
    Memory,
    Operand,
    Symbol,
    Unwind,
)
from ecgen.targets.core.constant_names import ConstantNames
from ecgen.targets.core.syntax import GnuSyntax, Syntax

_DWARF_NUMBERS = {"rbx": 3, "rbp": 6, "r12": 12, "r13": 13, "r14": 14, "r15": 15}


def _number(value: int) -> str:
    return str(value) if abs(value) < 1 << 16 else hex(value)


class X86Syntax(Syntax):
    """The label of each constant starts with `prefix`."""

    def __init__(self, prefix: str = "constants", names: ConstantNames | None = None) -> None:
        super().__init__(names)
        self.prefix = prefix

    def label_of(self, constant: ConstantOperand) -> str:
        return f"{self.prefix}_{self.names.name(constant.words)}"

    def tables(self, functions: Iterable[MachineFunction]) -> list[dict[str, tuple[int, ...]]]:
        """The words under each label: a table of vectors and one of single words, unless either would be empty.

        The longest vectors come first, so that each is aligned to its size.
        """
        used = dict.fromkeys(
            x for function in functions for x in function.operands if isinstance(x, ConstantOperand)
        )
        ordered = sorted(used, key=lambda constant: -len(constant.words))
        groups = groupby(ordered, key=lambda constant: len(constant.words) > 1)
        return [{self.label_of(constant): constant.words for constant in group} for _, group in groups]


class Nasm(X86Syntax):
    def comment(self, text: str) -> str:
        return ";" + text

    def instruction(self, instruction: Instruction) -> str:
        operands = ", ".join(map(self.spelt, instruction.operands))
        if operands.startswith("[") and str not in map(type, instruction.operands):
            operands = "qword " + operands  # no register tells the size
        return f"{instruction.mnemonic} {operands}".rstrip()

    def label(self, number: int) -> str:
        return f".loop{number}"

    def operand(self, operand: Operand) -> str:
        if isinstance(operand, Jump):
            return self.label(operand.label)
        if isinstance(operand, Memory):
            size = "byte " if operand.size == 1 else ""
            return (
                f"{size}[{operand.base}{operand.offset:+}]" if operand.offset else f"{size}[{operand.base}]"
            )
        if isinstance(operand, ConstantOperand):
            return f"[rel {self.label_of(operand)}]"
        if isinstance(operand, Symbol):
            return operand.name
        return _number(operand) if isinstance(operand, int) else str(operand)

    def unwind(self, change: Unwind, count: int) -> list[str]:
        return [f".frame{count}:"]

    def frame_changes(self, function: MachineFunction) -> Iterator[str]:
        """NASM has no CFI directives, so these are the bytes of the DWARF instructions for each `.frame` label."""
        for change in (line for line in function.lines if isinstance(line, Unwind)):
            codes = [0x0E, *_leb128(change.depth)]  # DW_CFA_def_cfa_offset
            if change.saved:
                codes += [0x80 | _DWARF_NUMBERS[change.saved], *_leb128(change.depth // 8)]  # DW_CFA_offset
            yield ", ".join(map(str, codes))


def _leb128(value: int) -> list[int]:
    return [value] if value < 0x80 else [value & 0x7F | 0x80, *_leb128(value >> 7)]


class Gas(X86Syntax, GnuSyntax):
    def instruction(self, instruction: Instruction) -> str:
        mnemonic, operands = instruction.mnemonic, instruction.operands
        if mnemonic == "movzx":
            mnemonic = "movzbq"
        elif operands and isinstance(first := operands[0], (Memory, ConstantOperand)):
            if isinstance(first, Memory) and first.size == 1:
                mnemonic += "b"
            elif str not in map(type, operands):
                mnemonic += "q"  # no register tells the size
        return f"{mnemonic} {', '.join(map(self.spelt, reversed(operands)))}".rstrip()

    def operand(self, operand: Operand) -> str:
        if isinstance(operand, Jump):
            return self.jump(operand)
        if isinstance(operand, Memory):
            return f"{operand.offset or ''}(%{operand.base})"
        if isinstance(operand, ConstantOperand):
            return f"{self.label_of(operand)}(%rip)"
        if isinstance(operand, Symbol):
            return operand.name
        return f"${_number(operand)}" if isinstance(operand, int) else f"%{operand}"

    def unwind(self, change: Unwind, count: int) -> list[str]:
        lines = [f"\t.cfi_def_cfa_offset {change.depth}"]
        if change.saved:
            lines.append(f"\t.cfi_offset %{change.saved}, -{change.depth}")
        return lines
