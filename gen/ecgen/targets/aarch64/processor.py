"""AArch64 under its standard calling convention, as the register allocator sees it."""

from dataclasses import replace

from ecgen.limb.core import opcodes
from ecgen.limb.core.ir import Kernel, Op
from ecgen.machine.code import Body, ConstantOperand, Instruction, Memory, Operand
from ecgen.machine.forms import Form, Read
from ecgen.machine.pairing import PairingProcessor
from ecgen.machine.processor import Abi
from ecgen.targets.aarch64 import frame, routine
from ecgen.targets.aarch64.instructions import Chosen, choose_instructions, zero_register
from ecgen.targets.aarch64.operands import REGISTERS, load_constant
from ecgen.targets.aarch64.tables import with_tables

_CALL = Form("bl")
_STORES = {
    count: Form(
        mnemonic,
        reads=tuple(Read(index, immediate=zero_register) for index in range(count)),
        spell=lambda operands: (*operands[1:], operands[0]),
    )
    for count, mnemonic in ((1, "str"), (2, "stp"))
}


class AArch64(PairingProcessor):
    registers = REGISTERS
    scratch, result = ("x9", "x10", "x11"), "x0"
    routine_step = staticmethod(routine.lines_of)
    enclose = staticmethod(frame.enclose)

    def select_and_allocate(self, kernel: Kernel, abi: Abi) -> Body:
        ops = with_tables(choose_instructions(kernel.ops))
        return super().select_and_allocate(replace(kernel, ops=tuple(ops)), abi)

    def form(self, op: Op) -> Form:
        if isinstance(op.code, Chosen):
            return op.code.form
        assert op.code in (opcodes.STORE, opcodes.CALL)
        return _STORES[len(op.args)] if op.args else _CALL

    def length(self, instruction: Instruction) -> int:
        return 4

    def immediate(self, word: int) -> Operand | None:
        return word

    def move(self, register: str, source: Operand) -> list[Instruction]:
        if isinstance(source, ConstantOperand | int):
            return load_constant(register, source if isinstance(source, int) else source.words[0])
        return [Instruction("mov" if isinstance(source, str) else "ldr", (register, source))]

    def load_pair(self, first: str, second: str, address: Memory) -> Instruction:
        return Instruction("ldp", (first, second, address))

    def spill(self, slot: Memory, register: str) -> Instruction:
        return Instruction("str", (register, slot))

    def spill_pair(self, slot: Memory, first: str, second: str) -> Instruction:
        return Instruction("stp", (first, second, slot))

    def take_address(self, register: str, memory: Memory) -> list[Instruction]:
        return [Instruction("address", (register, memory))]
