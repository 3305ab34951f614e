"""Addition, doubling and subtraction that branch on their data, for the `branches` experiment alone.

They cannot reach a library: the limb IR has no branch, `library` may not import `measure`, and the prover
refuses a jump.
"""

from ecgen.field.plan import FieldType
from ecgen.field.shape import WORD, to_words
from ecgen.machine.code import (
    Body,
    ConstantOperand,
    Instruction,
    Line,
    MachineFunction,
    Memory,
    Operand,
    Symbol,
)
from ecgen.machine.processor import Abi
from ecgen.measure.lone_kernels import LoneKernel, field_source, fresh_prefix
from ecgen.targets.x86.frame import enclose
from ecgen.targets.x86.processor import REGISTERS, as_immediate
from ecgen.targets.x86.scalar import BASELINE

_WORD_REGISTERS = ("rcx", "r8", "r9", "r10", "r11", *REGISTERS.callee_saved)
_CHAINS = {"add": "adc", "sub": "sbb"}


def branching_kernel(operation: str, field: FieldType) -> LoneKernel:
    """A kernel for add, mul2 or sub that branches. It keeps the same bound as the field's branch-free kernels."""
    plan = field.plan
    writer = _BranchingCode(f"{fresh_prefix()}_branching_{operation}", plan.limbs)
    multiple = (plan.bound + 1) // plan.prime * plan.prime
    writer.combine(operation)
    if operation == "sub":
        writer.undo_carry("add", multiple)
    else:
        if 2 * plan.bound >= WORD**plan.limbs:
            writer.undo_carry("sub", multiple)
        if plan.bound < WORD**plan.limbs - 1:
            writer.subtract_while_above(plan.bound, multiple)
    return LoneKernel(field_source(operation, field), (writer.finish(),), BASELINE.name)


class _BranchingCode:
    """Writes one such kernel. The result's words stay in registers while those last, and then in the output."""

    def __init__(self, name: str, limbs: int) -> None:
        self.name, self.limbs = name, limbs
        self.lines: list[Line] = []
        self.words: list[Operand] = [
            *_WORD_REGISTERS[:limbs],
            *(Memory("rdi", 8 * i) for i in range(len(_WORD_REGISTERS), limbs)),
        ]

    def emit(self, mnemonic: str, *operands: Operand) -> None:
        self.lines.append(Instruction(mnemonic, operands))

    def label(self, name: str) -> None:
        self.emit(f".L{self.name}_{name}:")

    def jump(self, mnemonic: str, label: str) -> None:
        self.emit(mnemonic, Symbol(f".L{self.name}_{label}"))

    def combine(self, operation: str) -> None:
        first = "sub" if operation == "sub" else "add"
        for i, word in enumerate(self.words):
            register = word if isinstance(word, str) else "rax"
            self.emit("mov", register, Memory("rsi", 8 * i))
            other = register if operation == "mul2" else Memory("rdx", 8 * i)
            self.emit(_CHAINS[first] if i else first, register, other)
            if register != word:
                self.emit("mov", word, register)

    def with_constant(self, mnemonic: str, word: Operand, value: int) -> None:
        short = as_immediate(value)
        source: Operand = ConstantOperand((value,)) if short is None else short
        if short is None and isinstance(word, Memory):
            self.emit("mov", "rax", source)
            source = "rax"
        self.emit(mnemonic, word, source)

    def chain(self, first: str, value: int) -> None:
        for i, (word, part) in enumerate(zip(self.words, to_words(value, self.limbs), strict=True)):
            self.with_constant(_CHAINS[first] if i else first, word, part)

    def undo_carry(self, first: str, multiple: int) -> None:
        """After a carry or borrow out, applies `first` (add or sub) with a multiple of p until one cancels it."""
        self.jump("jnc", "fits")
        self.label("correct")
        self.chain(first, multiple)
        self.jump("jnc", "correct")
        self.label("fits")

    def subtract_while_above(self, bound: int, multiple: int) -> None:
        self.label("compare")
        for word, part in reversed(list(zip(self.words, to_words(bound, self.limbs), strict=True))):
            self.with_constant("cmp", word, part)
            self.jump("jb", "done")
            self.jump("ja", "above")
        self.jump("jmp", "done")
        self.label("above")
        self.chain("sub", multiple)
        if bound > multiple:
            self.jump("jmp", "compare")
        self.label("done")

    def finish(self) -> MachineFunction:
        for i, register in enumerate(_WORD_REGISTERS[: self.limbs]):
            self.emit("mov", Memory("rdi", 8 * i), register)
        saved = [register for register in REGISTERS.callee_saved if register in self.words]
        lines, stack_bytes = enclose(Body(self.lines, 0, saved, calls=False), Abi(), is_global=True)
        return MachineFunction(self.name, (), lines, True, stack_bytes)
