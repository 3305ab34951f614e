"""The operands that the prover accepts for an instruction.

A form has a letter for each: r a register, h its low half, b the low byte of rax, m a word in memory, M a byte
there, i an immediate, and t a label.
"""

from ecgen.prove.core.listing import Address, JumpOperand, NotProved, Operand
from ecgen.prove.core.machine import Forms
from ecgen.prove.x86.registers import LOW_BYTE, LOW_HALVES, REGISTERS

_REGISTER_LETTERS = dict.fromkeys(REGISTERS, "r") | dict.fromkeys(LOW_HALVES, "h") | {LOW_BYTE: "b"}


class X86Forms(Forms):
    def letter(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return _REGISTER_LETTERS.get(operand, "?")
        if isinstance(operand, Address):
            if not -(1 << 31) <= operand.offset < 1 << 31:
                raise NotProved("the offset does not fit 32 bits")
            return {8: "m", 1: "M"}.get(operand.size, "?")
        return "i" if isinstance(operand, int) else "t" if isinstance(operand, JumpOperand) else "?"

    def check_values(self, mnemonic: str, form: str, operands: tuple[Operand, ...]) -> None:
        """Assemblers cut an immediate that does not fit, and the processor takes a shift count modulo 64."""
        if not operands or not isinstance(value := operands[-1], int):
            return
        if mnemonic.startswith(("sh", "sar")):
            low, high = 1, 64
        elif form == "hi":
            low, high = 0, 1 << 32
        elif (mnemonic, form) == ("mov", "ri"):
            low, high = -(1 << 63), 1 << 64
        else:
            low, high = -(1 << 31), 1 << 31
        if not low <= value < high:
            raise NotProved(f"the immediate {value} is out of range for `{mnemonic}`")
