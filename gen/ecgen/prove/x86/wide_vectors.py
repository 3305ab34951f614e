"""AVX-512 with IFMA and VBMI2, as the proofs on digits see it."""

import functools
from collections.abc import Callable, Sequence

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import Address, NotProved, Operand, ParsedInstruction
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.instances.integers import LANE_BITS, Integer, Integers
from ecgen.prove.instances.ports import DIGIT_BITS
from ecgen.prove.instances.unit import InstanceRegisters
from ecgen.prove.instances.vectors import Vector, Vectors
from ecgen.prove.packed.vectors import left_by
from ecgen.prove.x86.registers import VECTOR_REGISTERS
from ecgen.prove.x86.vector_frame import VectorFrame, form_of

_Operation = Callable[..., Integer]
_BINARY: dict[str, _Operation] = {
    "vpaddq": lambda integers, x, y: integers.sum((1, x), (1, y)),
    "vpsubq": lambda integers, x, y: integers.sum((1, x), (-1, y)),
    "vpandq": Integers.both,
    "vpsllvq": left_by,
}
_MULTIPLY_ADDS: dict[str, _Operation] = {
    "vpmadd52luq": functools.partial(Integers.add_product, bits=DIGIT_BITS, takes_high=False),
    "vpmadd52huq": functools.partial(Integers.add_product, bits=DIGIT_BITS, takes_high=True),
}
_SHIFTS: dict[str, _Operation] = {
    "vpsllq": Integers.left,
    "vpsrlq": Integers.right,
    "vpsraq": Integers.right_signed,
    "vpshrdq": Integers.funnel,
}
_FORMS = {
    **dict.fromkeys((*_BINARY, *_MULTIPLY_ADDS, "vpermt2q"), ("vvv", "vvm")),
    **dict.fromkeys((*_SHIFTS, "vpshufd"), ("vvi", "vmi")),
    **dict.fromkeys(("vpshrdq", "vpternlogq"), ("vvvi", "vvmi")),
    "vpermq": ("vvv", "vvm", "vvi", "vmi"),
    "vmovdqu64": ("vv", "vm", "mv"),
    "vmovq": ("mx",),
    "vpbroadcastq": ("vm", "vr"),
    "vpxorq": ("vvv",),
    **dict.fromkeys(("vzeroupper", "vzeroall"), ("",)),
}
# The immediates of vpshufd that move whole lanes, with the sources of each pair's two.
_WITHIN_PAIRS = {0x44: (0, 0), 0x4E: (1, 0), 0xEE: (1, 1)}
_THIRD_WHERE_SECOND = 0xB8  # as a truth table; the first operand elsewhere
_FIRST_BANK = 16  # the registers whose upper parts vzeroupper clears


@functools.lru_cache(maxsize=16384)
def _check_form(mnemonic: str, operands: tuple[Operand, ...], lanes: int) -> None:
    if mnemonic not in _FORMS:
        raise NotProved(f"the instruction `{mnemonic}` is not known in a kernel on digits")
    if form_of(operands, lanes) not in _FORMS[mnemonic]:
        raise NotProved(f"`{mnemonic}` is not known with these operands")
    if mnemonic in _SHIFTS and operands[-1] not in range(1, LANE_BITS):
        raise NotProved("a shift count is out of range")
    if mnemonic == "vpshufd" and operands[-1] not in _WITHIN_PAIRS:
        raise NotProved("vpshufd is known only to move whole lanes")


class WideVectors(InstanceRegisters):
    def __init__(
        self, vectors: Vectors, arguments: Sequence[SpecifiedArgument | int], setting: Setting
    ) -> None:
        self.vectors = vectors
        self.frame = VectorFrame[Vector](arguments, 8 * vectors.lanes, setting)
        self.registers: dict[int, Vector] = {}
        self.has_upper_halves = False  # which slow down the caller's SSE code until they are zeroed at once

    def execute(self, instruction: ParsedInstruction) -> Vector | None:
        mnemonic, operands = instruction.mnemonic, instruction.operands
        if not mnemonic.startswith("v"):
            self.frame.execute(instruction)
            return None
        _check_form(mnemonic, operands, self.vectors.lanes)
        self.has_upper_halves = bool(operands)
        if not operands:
            self.registers = {index: x for index, x in self.registers.items() if index >= _FIRST_BANK}
            if mnemonic == "vzeroall":
                self.registers |= dict.fromkeys(range(_FIRST_BANK), self.vectors.constant(0))
            return None
        if not isinstance(target := operands[0], Address):
            result = self.registers[VECTOR_REGISTERS[str(target)]] = self._result(instruction)
            return result
        if argument := self.frame.argument(target):
            self.vectors.store(
                argument,
                target.offset,
                self._read(operands[1]),
                1 if mnemonic == "vmovq" else self.vectors.lanes,
            )
        elif mnemonic == "vmovq":
            raise NotProved("a single word is stored only to an argument")
        else:
            self.frame.spill(target, self._read(operands[1]))
        return None

    def _result(self, instruction: ParsedInstruction) -> Vector:
        mnemonic, line, vectors = instruction.mnemonic, instruction.line, self.vectors
        target, *sources = instruction.operands
        if mnemonic == "vpxorq":
            if sources[0] != sources[1]:
                raise NotProved("vpxorq is known only to clear a register")
            return vectors.constant(0)
        if mnemonic == "vpbroadcastq":
            if isinstance(sources[0], str) and isinstance(value := self.frame.general.get(sources[0]), int):
                return vectors.constant(value)
            if not isinstance(sources[0], Address) or not (argument := self.frame.argument(sources[0])):
                raise NotProved("only a word of an argument is broadcast")
            return vectors.load(argument, sources[0].offset, 1)
        immediate = sources.pop() if isinstance(sources[-1], int) else None
        given = [self._read(source) for source in sources]
        if mnemonic == "vmovdqu64":
            return given[0]
        if mnemonic in ("vpermq", "vpshufd") and isinstance(immediate, int):
            pair = _WITHIN_PAIRS[immediate] if mnemonic == "vpshufd" else None
            lanes = [
                (i & -2) + pair[i & 1] if pair else (i & -4) + (immediate >> 2 * (i & 3) & 3)
                for i in range(vectors.lanes)
            ]
            return vectors.permuted(vectors.of_words(lanes), given[0], given[0])
        if mnemonic == "vpermq":
            return vectors.permuted(given[0], given[1], given[1])
        if mnemonic in _BINARY:
            return vectors.apply(_BINARY[mnemonic], given, line)
        if mnemonic in _SHIFTS:
            return vectors.apply(functools.partial(_SHIFTS[mnemonic], count=immediate), given, line)
        old = self._read(target)
        if mnemonic in _MULTIPLY_ADDS:
            return vectors.apply(_MULTIPLY_ADDS[mnemonic], [old, *given], line)
        if mnemonic == "vpermt2q":
            return vectors.permuted(given[0], old, given[1])
        if immediate != _THIRD_WHERE_SECOND:
            raise NotProved("vpternlogq is known only as a choice by a mask")
        return vectors.apply(Integers.select, [given[0], old, given[1]], line)

    def _read(self, operand: Operand) -> Vector:
        if not isinstance(operand, Address):
            if (vector := self.registers.get(VECTOR_REGISTERS[str(operand)])) is None:
                raise NotProved(f"it reads {operand}, which is undefined here")
            return vector
        if argument := self.frame.argument(operand):
            return self.vectors.load(argument, operand.offset, self.vectors.lanes)
        return self.frame.reload(operand) or self.vectors.of_words(
            self.frame.constants(operand, self.vectors.lanes)
        )

    def leave(self, instruction: ParsedInstruction) -> None:
        self.frame.leave(instruction)
        if self.has_upper_halves:
            raise NotProved("its last vector instruction is not vzeroupper")

    def leave_to_routine(self, instruction: ParsedInstruction, clears_all: bool) -> None:
        if not clears_all:
            self.frame.leave(instruction)
            return
        self.leave(instruction)
        for index in range(2 * _FIRST_BANK):
            if self.registers.get(index) is not self.vectors.constant(0):
                raise NotProved(f"vector register {index} is not cleared")
