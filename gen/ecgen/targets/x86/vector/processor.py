"""The instruction for each operation on vectors, with AVX2's 16 registers or AVX-512's 32."""

from collections.abc import Sequence
from dataclasses import replace

from ecgen.lanes.ir import Code
from ecgen.lanes.shape import VectorShape
from ecgen.limb.core.ir import Op
from ecgen.limb.core.opcodes import Opcode
from ecgen.machine.code import Body, Instruction, Jump, Label, Line, Memory, Operand, StackArgument
from ecgen.machine.forms import Form, Read, Write
from ecgen.machine.processor import Abi
from ecgen.machine.vectors import VectorOpcode, VectorProcessor
from ecgen.targets.x86 import frame
from ecgen.targets.x86.processor import REGISTERS, X86

_SPILLS = "rax"  # points to the frame's first address that is a multiple of a vector's size
_CLEAR_ALL = Opcode("no vector register holds anything", (), cost=0)
_PAUSE = Opcode("the first 16 vector registers are short again", (), cost=0)  # vzeroupper
_FRESH = (Write(),)
_SECOND_ANYWHERE = (Read(0), Read(1, memory=True))


def _binary(mnemonic: str, commutes: bool = True) -> Form:
    return Form(mnemonic, _FRESH, _SECOND_ANYWHERE, mnemonic if commutes else "")


def _with_immediate(mnemonic: str, reads: tuple[Read, ...], value: int) -> Form:
    return Form(mnemonic, _FRESH, reads, spell=lambda x: (*x, value))


def _multiply_add(mnemonic: str) -> Form:
    return Form(mnemonic, (Write(tied=0),), (Read(1), Read(2, memory=True)), mnemonic)


def _low_half(register: Operand) -> str:
    return "x" + str(register)[1:]


def _selector(sources: Sequence[int]) -> int:
    return sum(source << 2 * index for index, source in enumerate(sources))


_FORMS = {
    Code.LOAD_WORD: Form("vpbroadcastq", _FRESH, (Read(0, memory=True),)),
    Code.INTEGER: Form("vmovq", _FRESH, (Read(0),), spell=lambda x: (_low_half(x[0]), x[1])),
    Code.STORE_WORD: Form("vmovq", (), (Read(0),), spell=lambda x: (x[0], _low_half(x[1]))),
    Code.ADD: _binary("vpaddq"),
    Code.SUBTRACT: _binary("vpsubq", commutes=False),
    Code.ADD_HALVES: _binary("vpaddd"),
    Code.SUBTRACT_HALVES: _binary("vpsubd", commutes=False),
    Code.SIGN_HALVES: _binary("vpsignd", commutes=False),
    Code.EQUAL: _binary("vpcmpeqq"),
    Code.LEFT_EACH: _binary("vpsllvq", commutes=False),
    Code.RIGHT_EACH: _binary("vpsrlvq", commutes=False),
    Code.SIGNED_PRODUCT: _binary("vpmuldq"),
    Code.UNSIGNED_PRODUCT: _binary("vpmuludq"),
    Code.ADD_LOW_PRODUCT: _multiply_add("vpmadd52luq"),
    Code.ADD_HIGH_PRODUCT: _multiply_add("vpmadd52huq"),
    Code.EVEN_LANES: _binary("vpunpcklqdq", commutes=False),
    Code.ODD_LANES: _binary("vpunpckhqdq", commutes=False),
    Code.PERMUTE_BY: _binary("vpermd", commutes=False),
    Code.PERMUTE_LANES: _binary("vpermq", commutes=False),
    Code.PERMUTE_TWO: Form("vpermt2q", (Write(tied=0),), (Read(1), Read(2, memory=True))),
    # The table 0xb8 takes the last operand where the one before it is set.
    Code.SELECT: Form(
        "vpternlogq", (Write(tied=0),), (Read(1), Read(2, memory=True)), spell=lambda x: (*x, 0xB8)
    ),
}
_LOGIC = {Code.AND: "vpand", Code.OR: "vpor", Code.XOR: "vpxor"}
_SHIFTS = {
    Code.LEFT: "vpsllq",
    Code.RIGHT: "vpsrlq",
    Code.RIGHT_SIGNED: "vpsraq",
    Code.RIGHT_HALVES: "vpsrad",
}


def _in_runs(lines: Sequence[Line], length: int) -> list[Line]:
    """Adds a jump to the next instruction after every `length` lines.

    A long kernel nearly fills the processor's cache of decoded instructions. After one miss there, the processor
    seems to decode everything up to the next taken jump: without these, a Zen 3 took up to a quarter longer at some
    addresses of the same kernel.
    """
    runs = list(lines[:length])
    for number, start in enumerate(range(length, len(lines), length), 1):
        if len(lines) - start > length // 4:
            runs += [Instruction("jmp", (Jump(number, is_ahead=True),)), Label(number)]
        runs += lines[start : start + length]
    return runs


class Avx2(VectorProcessor, X86):
    registers = replace(
        REGISTERS, caller_saved=tuple(f"ymm{i}" for i in range(16)), callee_saved=(), stack_pointer=_SPILLS
    )
    shape, reach = VectorShape(lanes=4, digit_bits=32, merges=False), 12
    mover, logic_suffix = "vmovdqu", ""
    pointer_registers = "r10", "r11"
    shifts_memory = False
    longest_run: int | None = 256  # of instructions without a jump

    def form(self, op: Op) -> Form:
        if not isinstance(op.code, VectorOpcode):
            return Form("vzeroall" if op.code is _CLEAR_ALL else "vzeroupper")
        code, detail = op.code.operation, op.code.detail
        if code in _LOGIC:
            return _binary(_LOGIC[code] + self.logic_suffix)
        if code in _SHIFTS:
            return _with_immediate(_SHIFTS[code], (Read(0, memory=self.shifts_memory),), detail[0])
        if code is Code.FUNNEL:
            return _with_immediate("vpshrdq", _SECOND_ANYWHERE, detail[0])
        if code is Code.COPY:
            return Form(self.mover, _FRESH, (Read(0, memory=True),))
        if code is Code.STORE:
            return Form(self.mover, (), (Read(0),))
        if code is Code.BLEND:
            return _with_immediate("vpblendd", _SECOND_ANYWHERE, sum(1 << half for half in detail))
        if code is not Code.PERMUTE:
            return _FORMS[code]
        if all(source - (half & -4) == detail[half & 3] < 4 for half, source in enumerate(detail)):
            return _with_immediate("vpshufd", (Read(0, memory=True),), _selector(detail[:4]))
        return _with_immediate(
            "vpermq", (Read(0, memory=True),), _selector([half // 2 for half in detail[::2]])
        )

    def ending(self, clears: bool) -> Op:
        return Op(_CLEAR_ALL if clears else _PAUSE)

    def immediate(self, word: int) -> Operand | None:
        return 0 if word == 0 else None

    def move(self, register: str, source: Operand) -> list[Instruction]:
        if source == 0:
            return [Instruction("vpxor" + self.logic_suffix, (register,) * 3)]
        return [Instruction(self.mover, (register, source))]

    def load_pointer(self, register: str, argument: StackArgument) -> Instruction:
        return Instruction("mov", (register, argument))

    def spill(self, slot: Memory, register: str) -> Instruction:
        return Instruction(self.mover, (slot, register))

    def enclose(self, body: Body, abi: Abi, is_global: bool) -> tuple[list[Line], int]:
        slack = self.shape.bytes - 8
        lines, size = list(body.lines), body.frame_bytes and body.frame_bytes + slack
        if size:
            lines[:0] = [
                *self.take_address(_SPILLS, Memory("rsp", slack)),
                Instruction("and", (_SPILLS, -self.shape.bytes)),
            ]
        if self.longest_run:
            lines = _in_runs(lines, self.longest_run)
        self.close(lines, is_global)
        return frame.enclose(replace(body, lines=lines, frame_bytes=size), abi, is_global)

    def close(self, lines: list[Line], is_global: bool) -> None:
        """Adds the clearing of vector registers. A function that C calls does it, and a routine's last kernel."""
        instructions = [line for line in lines if isinstance(line, Instruction)]
        if instructions[-1].mnemonic == "vzeroall":
            lines[-1:-1] = [
                line for register in self.registers.caller_saved[16:] for line in self.move(register, 0)
            ]
        elif is_global:
            used = {str(line.operands[0]).replace("x", "y") for line in instructions}
            lines += [
                line
                for register in self.registers.caller_saved
                if register in used
                for line in self.move(register, 0)
            ]
            lines.append(Instruction("vzeroupper"))


class Ifma(Avx2):  # AVX-512 on 256 bits
    registers = replace(Avx2.registers, caller_saved=tuple(f"ymm{i}" for i in range(32)))
    shape, reach = VectorShape(lanes=4, digit_bits=52), 2
    mover, logic_suffix = "vmovdqu64", "q"
    shifts_memory, longest_run = True, None

    def form(self, op: Op) -> Form:
        if isinstance(op.code, VectorOpcode) and op.code.operation is Code.INTEGER:
            return Form("vpbroadcastq", _FRESH, (Read(0),))
        return super().form(op)


class PackedIfma(Ifma):  # on 512 bits, for one formula's products side by side
    registers = replace(Avx2.registers, caller_saved=tuple(f"zmm{i}" for i in range(32)))
    shape = VectorShape(lanes=8, digit_bits=52)


class WideIfma(PackedIfma):  # on 512 bits, for batches, with other inputs in each lane
    reach = 24

    def close(self, lines: list[Line], is_global: bool) -> None:
        """These kernels run many times in a row, so the public function clears the registers, once."""
        lines.append(Instruction("vzeroupper"))
