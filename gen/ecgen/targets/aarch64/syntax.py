"""Prints functions for the GNU assembler and for clang's."""

from collections.abc import Mapping

from ecgen.field.shape import WORD
from ecgen.machine.code import Instruction, Jump, Memory, Operand, Symbol, Unwind
from ecgen.targets.aarch64.frame import Saved, Signing
from ecgen.targets.aarch64.operands import Condition, Shift, TableOperand
from ecgen.targets.core.constant_names import ConstantNames
from ecgen.targets.core.syntax import GnuSyntax

# Branch protection is printed as `hint #n`, which every assembler knows, and which an older processor ignores.
_HINTS = {"bti": (34, "bti c"), "paciasp": (25, "paciasp"), "autiasp": (29, "autiasp")}


class AArch64Gas(GnuSyntax):
    def __init__(self, tables: Mapping[tuple[int, ...], str], names: ConstantNames | None = None) -> None:
        super().__init__(names)
        self.tables = tables

    def instruction(self, instruction: Instruction) -> str:
        if instruction.mnemonic in _HINTS:
            return "hint #{} /* {} */".format(*_HINTS[instruction.mnemonic])
        return f"{instruction.mnemonic} {', '.join(map(self.spelt, instruction.operands))}".rstrip()

    def operand(self, operand: Operand) -> str:
        match operand:
            case str():
                return operand
            case int():
                return f"#{operand}" if operand < 1 << 12 else f"#{operand % WORD:#x}"
            case Memory(base, offset):
                return f"[{base}, #{offset}]" if offset else f"[{base}]"
            case Jump():
                return self.jump(operand)
            case Shift(kind, count):
                return f"{kind} #{count}"
            case TableOperand(words, is_page):
                return f"ECGEN_{'PAGE' if is_page else 'OFFSET'}({self.tables[words]})"
        assert isinstance(operand, Symbol | Condition)
        return operand.name

    def unwind(self, change: Unwind, count: int) -> list[str]:
        if isinstance(change, Signing):
            return ["\t.cfi_negate_ra_state"]
        if isinstance(change, Saved):
            return [f"\t.cfi_offset {change.saved}, -{change.below}"]
        if change.restored:
            return [f"\t.cfi_restore {change.restored}"]
        return [f"\t.cfi_def_cfa_offset {change.depth}"]
