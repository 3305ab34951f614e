"""x86-64 under the System V calling convention: its registers, and the instruction for each limb operation."""

from collections.abc import Sequence

from ecgen.limb.core import opcodes
from ecgen.limb.core.ir import Kernel, Op, Value
from ecgen.machine.code import Body, ConstantOperand, Instruction, Memory, Operand
from ecgen.machine.forms import Form, Read, Write
from ecgen.machine.processor import Abi, Processor, RegisterFile
from ecgen.machine.selection import Selector
from ecgen.targets.x86 import frame, lengths, routine, rows
from ecgen.targets.x86.corrections import HALF_MASK, LOW_HALF, OFFSET
from ecgen.targets.x86.routine import low_half

REGISTERS = RegisterFile(
    arguments=("rdi", "rsi", "rdx", "rcx", "r8", "r9"),
    caller_saved=("rcx", "r8", "r9", "r10", "r11", "rsi", "rdi", "rax", "rdx"),
    callee_saved=("rbx", "rbp", "r12", "r13", "r14", "r15"),
    frame_pointer="rbp",
    stack_pointer="rsp",
)


def as_immediate(word: int) -> int | None:
    """The signed 32-bit immediate that extends to this word, if there is one."""
    signed = word - (1 << 64) if word >> 63 else word
    return signed if -(1 << 31) <= signed < 1 << 31 else None


_ANYWHERE = (Read(0), Read(1, memory=True, immediate=as_immediate))
_NO_IMMEDIATE = (Read(0), Read(1, memory=True))


def _in_place(mnemonic: str, reads: tuple[Read, ...] = _ANYWHERE, commutes: bool = False) -> Form:
    return Form(mnemonic, (Write(tied=0),), reads, mnemonic if commutes else "")


def _conditional_move(mnemonic: str, opposite: str) -> Form:
    return Form(mnemonic, (Write(tied=1),), (Read(1), Read(2, memory=True)), opposite)


def _halves(registers: Sequence[Operand]) -> tuple[Operand, ...]:
    return tuple(low_half(str(register)) for register in registers)


def _as_address(operands: Sequence[Operand]) -> tuple[Operand, ...]:
    result, base, offset = operands
    assert isinstance(base, str) and isinstance(offset, int)
    return result, Memory(base, offset)


# Each operation's instruction without a carry coming in, and with one.
_CHAINED = {
    opcodes.ADD: (_in_place("add", commutes=True), _in_place("adc", commutes=True)),
    opcodes.SUBTRACT: (_in_place("sub"), _in_place("sbb")),
}
_SELECTS = {"carry": _conditional_move("cmovc", "cmovnc"), "nonzero": _conditional_move("cmovnz", "cmovz")}
_TIMES_IMMEDIATE = Form("imul", (Write(),), (Read(0, memory=True), Read(1, immediate=as_immediate)))
_FORMS = {
    opcodes.NEGATE: _in_place("neg", (Read(0),)),
    opcodes.MULTIPLY_LOW: _in_place("imul", _NO_IMMEDIATE, commutes=True),
    opcodes.SHIFT_LEFT: _in_place("shl"),
    opcodes.SHIFT_RIGHT: _in_place("shr"),
    opcodes.SHIFT_SIGNED: _in_place("sar"),
    opcodes.AND: _in_place("and", commutes=True),
    opcodes.OR: _in_place("or", commutes=True),
    opcodes.XOR: _in_place("xor", commutes=True),
    opcodes.NOT: _in_place("not", (Read(0),)),
    opcodes.DIFFERS: Form("cmp", (), _ANYWHERE),
    # A register less itself borrows just if the carry was set, so that flag lasts.
    opcodes.MASK: Form("sbb", (Write(),), spell=lambda x: (*x, *x)),
    opcodes.BIT: Form("adc", (Write(tied=1),), (Read(1),), spell=lambda x: (*x, 0)),
    opcodes.STORE: Form("mov", (), (Read(0, immediate=as_immediate),)),
    opcodes.CALL: Form("call"),
    OFFSET: Form("lea", (Write(),), (Read(0), Read(1, immediate=int)), spell=_as_address),
    HALF_MASK: Form("sbb", (Write(),), spell=lambda x: _halves(x) * 2),
    LOW_HALF: Form("mov", (Write(),), (Read(0),), spell=_halves),
    rows.CLEAR: Form("xor", (Write(constant=0),), spell=lambda x: _halves(x) * 2),
    rows.HALVE: _in_place("sar"),
    rows.ADCX: _in_place("adcx", _NO_IMMEDIATE, commutes=True),
    rows.ADOX: _in_place("adox", _NO_IMMEDIATE, commutes=True),
    rows.MULX: Form("mulx", (Write(), Write()), (Read(0, fixed="rdx"), Read(1, memory=True)), "mulx"),
    rows.MUL: Form(
        "mul", (Write(fixed="rdx"), Write(fixed="rax")), (Read(0, fixed="rax"), Read(1, memory=True)), "mul"
    ),
    rows.PACE: Form(
        "mulx", spell=lambda x: (*x, *x, "rdx"), filler_reads="rdx", remark="unused: paces the additions"
    ),
}


class X86(Processor):
    registers = REGISTERS
    scratch, result = ("rax", "r10", "r11"), "rax"
    routine_step = staticmethod(routine.lines_of)
    enclose = staticmethod(frame.enclose)
    length = staticmethod(lengths.length)

    def select_and_allocate(self, kernel: Kernel, abi: Abi) -> Body:
        return Selector(kernel, self, abi).run()

    def form(self, op: Op) -> Form:
        if op.code in _CHAINED:
            return _CHAINED[op.code][op.args[2] != 0]
        if op.code is opcodes.SELECT and isinstance(op.args[0], Value):
            return _SELECTS[op.args[0].kind]
        factor = op.args[1] if op.code is opcodes.MULTIPLY_LOW else None
        if isinstance(factor, int) and as_immediate(factor) is not None:
            return _TIMES_IMMEDIATE
        return _FORMS[op.code]

    def immediate(self, word: int) -> Operand | None:
        return as_immediate(word)

    def move(self, register: str, source: Operand) -> list[Instruction]:
        if isinstance(source, ConstantOperand):
            [source] = source.words
        is_short = isinstance(source, int) and 0 <= source < 1 << 32
        return [Instruction("mov", (low_half(register) if is_short else register, source))]

    def spill(self, slot: Memory, register: str) -> Instruction:
        return Instruction("mov", (slot, register))

    def take_address(self, register: str, memory: Memory) -> list[Instruction]:
        return [Instruction("lea", (register, memory))]
