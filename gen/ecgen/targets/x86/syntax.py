"""Prints functions for NASM and for the GNU assembler. Both get the same instructions."""

from collections.abc import Mapping, Sequence

from ecgen.machine.code import (
    Constant,
    Instruction,
    Jump,
    MachineFunction,
    Memory,
    Operand,
    Symbol,
    Unwind,
)
from ecgen.machine.vectors import VectorConstant
from ecgen.targets.core.constant_names import ConstantNames
from ecgen.targets.core.syntax import GnuSyntax, Syntax

_DWARF_NUMBERS = {"rbx": 3, "rbp": 6, "r12": 12, "r13": 13, "r14": 14, "r15": 15}


def _number(value: int) -> str:
    return str(value) if abs(value) < 1 << 16 else hex(value)


class _X86Syntax(Syntax):
    def __init__(
        self,
        table_name: str,
        table: Mapping[int, str],
        vectors: Mapping[VectorConstant, int] | None = None,
        names: ConstantNames | None = None,
    ) -> None:
        self.table_name, self.table, self.vectors = table_name, table, vectors or {}
        self.names = names or ConstantNames()

    def immediate_name(self, operands: Sequence[Operand]) -> str:
        return self.names.meaning(operands[-1]) if operands and isinstance(operands[-1], int) else ""

    def place_of(self, constant: Constant | VectorConstant) -> str:
        if isinstance(constant, VectorConstant):
            return f"{self.table_name}_4+{self.vectors[constant]}"
        return f"{self.table_name}_{self.table[constant.value]}"


class Nasm(_X86Syntax):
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
        if isinstance(operand, Constant | VectorConstant):
            return f"[rel {self.place_of(operand)}]"
        if isinstance(operand, Symbol):
            return operand.name
        return _number(operand) if isinstance(operand, int) else str(operand)

    def unwind(self, change: Unwind, count: int) -> list[str]:
        return [f".frame{count}:"]

    def call_frame_program(self, function: MachineFunction) -> list[str]:
        """NASM has no CFI directives, so the DWARF instructions are written as data."""
        lines = []
        previous = function.name
        for count, change in enumerate((x for x in function.lines if isinstance(x, Unwind)), 1):
            label = f"{function.name}.frame{count}"
            codes = [0x0E, *_leb128(change.depth)]  # DW_CFA_def_cfa_offset
            if change.saved:
                codes += [0x80 | _DWARF_NUMBERS[change.saved], *_leb128(change.depth // 8)]  # DW_CFA_offset
            if change.restored:
                codes.append(0xC0 | _DWARF_NUMBERS[change.restored])  # DW_CFA_restore
            lines += [
                "db 4",
                f"dd {label} - {previous}",
                "db " + ", ".join(map(hex, codes)),
            ]  # DW_CFA_advance_loc4
            previous = label
        return lines


def _leb128(value: int) -> list[int]:
    return [value] if value < 0x80 else [value & 0x7F | 0x80, *_leb128(value >> 7)]


class Gas(_X86Syntax, GnuSyntax):
    def instruction(self, instruction: Instruction) -> str:
        mnemonic, operands = instruction.mnemonic, instruction.operands
        if mnemonic == "movzx":
            mnemonic = "movzbq"
        elif operands and isinstance(first := operands[0], (Memory, Constant)):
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
        if isinstance(operand, Constant | VectorConstant):
            return f"{self.place_of(operand)}(%rip)"
        if isinstance(operand, Symbol):
            return operand.name
        return f"${_number(operand)}" if isinstance(operand, int) else f"%{operand}"

    def unwind(self, change: Unwind, count: int) -> list[str]:
        lines = [f"\t.cfi_def_cfa_offset {change.depth}"]
        if change.saved:
            lines.append(f"\t.cfi_offset %{change.saved}, -{change.depth}")
        if change.restored:
            lines.append(f"\t.cfi_restore %{change.restored}")
        return lines
