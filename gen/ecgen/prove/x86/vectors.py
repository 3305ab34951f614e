"""The arithmetic of AVX2 and IFMA on 256 or 512 bits, for prove/lanes/, which follows each lane as an exact integer."""

import functools
from collections.abc import Callable, Mapping, Sequence

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import NotProved, Operand, ParsedInstruction
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.lanes.cells import UPPER_BANK, Cells
from ecgen.prove.lanes.integers import constant
from ecgen.prove.lanes.lane import Lane, Lanes, Vector
from ecgen.prove.x86.registers import VECTOR_REGISTERS
from ecgen.prove.x86.vector_frame import form_of
from ecgen.prove.x86.vector_unit import AVX2, IFMA, MOVES, X86Vectors

_LaneWise = Callable[[Lanes, Lane, Lane], Lane]
_LANE_WISE: Mapping[str, _LaneWise] = {
    "vpaddq": Lanes.add,
    "vpsubq": functools.partial(Lanes.add, sign=-1),
    "vpaddd": Lanes.add_halves,
    "vpsubd": functools.partial(Lanes.add_halves, sign=-1),
    "vpsignd": Lanes.sign_halves,
    "vpmuldq": functools.partial(Lanes.product_of_halves, is_signed=True),
    "vpmuludq": functools.partial(Lanes.product_of_halves, is_signed=False),
    "vpcmpeqq": Lanes.equal,
    "vpsllvq": lambda lanes, x, y: lanes.left(x, lanes.known(y, "a shift count")),
    "vpsrlvq": lambda lanes, x, y: lanes.right(x, lanes.known(y, "a shift count")),
    **dict.fromkeys(("vpand", "vpandq"), Lanes.both),
    **dict.fromkeys(("vpor", "vporq"), Lanes.either),
    **dict.fromkeys(("vpxor", "vpxorq"), Lanes.differing),
}
_SHIFTS = {
    "vpsllq": Lanes.left,
    "vpsrlq": Lanes.right,
    "vpsraq": Lanes.right_signed,
    "vpsrad": Lanes.right_halves,
}
_UNPACKS = {"vpunpcklqdq": 0, "vpunpckhqdq": 1}  # the lane of each pair that they take
_FORMS = {
    **dict.fromkeys((*_LANE_WISE, *_UNPACKS, "vpermd", "vpmadd52luq", "vpmadd52huq"), ("vvv", "vvm")),
    **dict.fromkeys((*_SHIFTS, "vpshufd"), ("vvi", "vmi")),
    **dict.fromkeys(("vpblendd", "vpternlogq"), ("vvvi", "vvmi")),
    **MOVES,
    "vmovdqu": MOVES["vmovdqu64"],
}
_ONLY_WITH_EVEX = (
    "vpandq",
    "vporq",
    "vpxorq",
    "vmovdqu64",
    "vpternlogq",
    "vpmadd52luq",
    "vpmadd52huq",
    "vpsraq",
    "vpermt2q",
)
_EVEX_FORMS = {
    ("vpermq", "vvv"),
    ("vpermq", "vvm"),
    ("vpbroadcastq", "vr"),
    *((shift, "vmi") for shift in _SHIFTS),
}
_ONLY_WITH_VEX = ("vpand", "vpor", "vpxor", "vmovdqu", "vpsignd", "vpcmpeqq", "vpblendd")
# Truth tables of vpternlogq that choose, with the position of the mask among its other two operands.
_CHOICES = {0xB8: 0, 0xD8: 1}


@functools.lru_cache(maxsize=16384)
def _feature(mnemonic: str, operands: tuple[Operand, ...], lanes: int) -> str:
    """Checks the instruction's operands, and returns the extension of the instruction set that it needs."""
    if mnemonic not in _FORMS:
        raise NotProved(f"the instruction `{mnemonic}` is not known in a vector kernel")
    form, is_wide = form_of(operands, lanes), lanes > 4
    is_high = any(VECTOR_REGISTERS.get(x, 0) >= UPPER_BANK for x in operands if isinstance(x, str))
    is_narrow_only = mnemonic == "vpermd" or (mnemonic == "vpermq" and "i" in form)
    if (
        form not in _FORMS[mnemonic]
        or (is_wide and is_narrow_only)
        or ((is_high or is_wide) and mnemonic in _ONLY_WITH_VEX)
    ):
        raise NotProved(f"`{mnemonic}` is not known with these operands")
    return (
        IFMA if is_wide or is_high or mnemonic in _ONLY_WITH_EVEX or (mnemonic, form) in _EVEX_FORMS else AVX2
    )


class LimbVectors(X86Vectors[Vector, Lane]):
    def __init__(
        self,
        lanes: Lanes,
        cells: Cells[Lane],
        passed: Sequence[SpecifiedArgument | int],
        setting: Setting,
        width: int,
    ) -> None:
        super().__init__(cells, passed, setting, width)
        self.lanes = lanes

    def lanes_of(self, vector: Vector) -> Vector:
        return vector

    def of_lanes(self, lanes: Sequence[Lane]) -> Vector:
        return tuple(lanes)

    def constant(self, word: int) -> Lane:
        return Lane(constant(word))

    def index(self, lane: Lane) -> int:
        return self.lanes.known(lane, "a permutation")

    def check_form(self, mnemonic: str, operands: tuple[Operand, ...]) -> None:
        self.setting.require([_feature(mnemonic, operands, self.width)])

    def compute(self, instruction: ParsedInstruction) -> Vector:
        mnemonic, operands, lanes, width = instruction.mnemonic, instruction.operands, self.lanes, self.width
        lanes.integers.line = instruction.line
        x, byte = self.read(operands[1]), operands[-1] if isinstance(operands[-1], int) else 0
        if mnemonic in _SHIFTS:
            return tuple(_SHIFTS[mnemonic](lanes, lane, byte) for lane in x)
        if mnemonic == "vpshufd":
            return lanes.shuffled(x, [(i & -4) + (byte >> 2 * (i & 3) & 3) for i in range(2 * width)])
        y = self.read(operands[2])
        if mnemonic in _LANE_WISE:
            return tuple(_LANE_WISE[mnemonic](lanes, a, b) for a, b in zip(x, y, strict=True))
        if mnemonic in _UNPACKS:
            return tuple(own[pair + _UNPACKS[mnemonic]] for pair in range(0, width, 2) for own in (x, y))
        if mnemonic == "vpblendd":
            return lanes.shuffled(x + y, [i + 8 * (byte >> i & 1) for i in range(8)])
        if mnemonic == "vpermd":
            return lanes.shuffled(y, [half & 7 for half in self._known_halves(x, "a permutation")])
        old = self.read(operands[0])
        if mnemonic == "vpternlogq":
            mask = self._known_halves((x, y)[_CHOICES[byte]], "a blend") if byte in _CHOICES else [1]
            if not set(mask) <= {0, (1 << 32) - 1}:
                raise NotProved("vpternlogq is known only as a blend of halves")
            return lanes.shuffled(
                old + (y, x)[_CHOICES[byte]], [i + 2 * width * bool(half) for i, half in enumerate(mask)]
            )
        return tuple(
            lanes.add_product(*operands, 52, mnemonic == "vpmadd52huq")
            for operands in zip(old, x, y, strict=True)
        )

    def _known_halves(self, vector: Vector, what: str) -> list[int]:
        return [half for lane in vector for half in divmod(self.lanes.known(lane, what), 1 << 32)[::-1]]
