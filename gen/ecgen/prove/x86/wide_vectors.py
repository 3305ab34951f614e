"""The arithmetic of AVX-512 with IFMA and VBMI2, for prove/instances/, which proves kernels on 52-bit *digits*."""

import functools
from collections.abc import Callable, Sequence

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import NotProved, Operand, ParsedInstruction
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.instances.integers import LANE_BITS, Integer, Integers
from ecgen.prove.instances.ports import DIGIT_BITS
from ecgen.prove.instances.vectors import InstanceLane, Vector, Vectors, joined, number_in
from ecgen.prove.packed.vectors import left_by
from ecgen.prove.x86.vector_frame import form_of
from ecgen.prove.x86.vector_unit import MOVES, X86Vectors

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
    **dict.fromkeys((*_BINARY, *_MULTIPLY_ADDS), ("vvv", "vvm")),
    **dict.fromkeys((*_SHIFTS, "vpshufd"), ("vvi", "vmi")),
    **dict.fromkeys(("vpshrdq", "vpternlogq"), ("vvvi", "vvmi")),
    "vpxorq": ("vvv",),
    **MOVES,
}
# The immediates of vpshufd that move whole lanes, with the sources of each pair's two.
_WITHIN_PAIRS = {0x44: (0, 0), 0x4E: (1, 0), 0xEE: (1, 1)}
_THIRD_WHERE_SECOND = 0xB8  # as a truth table; the first operand elsewhere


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


class WideVectors(X86Vectors[Vector, InstanceLane]):
    def __init__(self, vectors: Vectors, passed: Sequence[SpecifiedArgument | int], setting: Setting) -> None:
        self.vectors = vectors
        super().__init__(vectors, passed, setting, vectors.lanes)

    def lanes_of(self, vector: Vector) -> Sequence[InstanceLane]:
        return self.vectors.lanes_of(vector)

    def of_lanes(self, lanes: Sequence[InstanceLane]) -> Vector:
        return joined(lanes)

    def constant(self, word: int) -> InstanceLane:
        return InstanceLane(None, self.vectors.constant(word))

    def index(self, lane: InstanceLane) -> int:
        if (number := number_in(lane.term)) is None:
            raise NotProved("a permutation depends on more than constants")
        return number

    def check_form(self, mnemonic: str, operands: tuple[Operand, ...]) -> None:
        _check_form(mnemonic, operands, self.width)

    def compute(self, instruction: ParsedInstruction) -> Vector:
        mnemonic, line, vectors = instruction.mnemonic, instruction.line, self.vectors
        target, *sources = instruction.operands
        if mnemonic == "vpxorq":
            raise NotProved("vpxorq is known only to clear a register")
        immediate = sources.pop() if isinstance(sources[-1], int) else None
        if mnemonic == "vpshufd" and isinstance(immediate, int):
            pair = _WITHIN_PAIRS[immediate]
            return self.permuted([(i & -2) + pair[i & 1] for i in range(self.width)], *sources)
        given = [self.read(source) for source in sources]
        if mnemonic in _BINARY:
            return vectors.apply(_BINARY[mnemonic], given, line)
        if mnemonic in _SHIFTS:
            return vectors.apply(functools.partial(_SHIFTS[mnemonic], count=immediate), given, line)
        old = self.read(target)
        if mnemonic in _MULTIPLY_ADDS:
            return vectors.apply(_MULTIPLY_ADDS[mnemonic], [old, *given], line)
        if immediate != _THIRD_WHERE_SECOND:
            raise NotProved("vpternlogq is known only as a choice by a mask")
        return vectors.apply(Integers.select, [given[0], old, given[1]], line)
