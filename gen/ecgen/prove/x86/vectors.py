"""AVX2 and IFMA, on 256 or 512 bits, as the proofs on short limbs see them."""

import functools
from collections.abc import Callable, Mapping, Sequence

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import Address, NotProved, Operand, ParsedInstruction
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.lanes.cells import Cells
from ecgen.prove.lanes.integers import constant
from ecgen.prove.lanes.kernel import LimbUnit
from ecgen.prove.lanes.lane import ZERO, Lane, Lanes, Vector
from ecgen.prove.x86.registers import VECTOR_REGISTERS
from ecgen.prove.x86.vector_frame import VectorFrame, form_of

AVX2, IFMA = "AVX2", "AVX-512 IFMA"
_FIRST_BANK = 16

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
    **dict.fromkeys(
        (*_LANE_WISE, *_UNPACKS, "vpermd", "vpermt2q", "vpmadd52luq", "vpmadd52huq"), ("vvv", "vvm")
    ),
    **dict.fromkeys((*_SHIFTS, "vpshufd"), ("vvi", "vmi")),
    **dict.fromkeys(("vpblendd", "vpternlogq"), ("vvvi", "vvmi")),
    **dict.fromkeys(("vmovdqu", "vmovdqu64"), ("vv", "vm", "mv")),
    **dict.fromkeys(("vzeroall", "vzeroupper"), ("",)),
    "vpermq": ("vvi", "vmi", "vvv", "vvm"),
    "vpbroadcastq": ("vm", "vr"),
    "vmovq": ("xr", "mx"),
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
    """Checks the instruction's form on the way."""
    if mnemonic not in _FORMS:
        raise NotProved(f"the instruction `{mnemonic}` is not known in a vector kernel")
    form, is_wide = form_of(operands, lanes), lanes > 4
    is_high = any(VECTOR_REGISTERS.get(x, 0) >= _FIRST_BANK for x in operands if isinstance(x, str))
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


class LimbVectors(LimbUnit):
    """Its vectors have `width` lanes."""

    def __init__(
        self,
        lanes: Lanes,
        objects: Cells[Lane],
        integers: Mapping[SpecifiedArgument, int],
        setting: Setting,
        width: int,
    ) -> None:
        self.lanes, self.objects, self.setting, self.width = lanes, objects, setting, width
        passed = [integers.get(argument, argument) for argument in objects.cells]
        self.frame = VectorFrame[Vector](passed, 8 * width, setting)
        self.registers: dict[int, Vector] = {}
        self.has_upper_halves = False  # which slow down the caller's SSE code until they are zeroed at once

    def execute(self, instruction: ParsedInstruction) -> None:
        mnemonic, operands = instruction.mnemonic, instruction.operands
        if not mnemonic.startswith("v"):
            self.frame.execute(instruction)
            return
        self.setting.require([_feature(mnemonic, operands, self.width)])
        self.has_upper_halves = bool(operands)
        if mnemonic == "vzeroall":
            self.registers |= dict.fromkeys(range(_FIRST_BANK), (ZERO,) * self.width)
        elif mnemonic == "vzeroupper":
            self.registers |= {
                i: (*x[:2], *[ZERO] * (self.width - 2)) for i, x in self.registers.items() if i < _FIRST_BANK
            }
        elif isinstance(target := operands[0], Address):
            self._store(target, self._read(operands[1])[: 1 if mnemonic == "vmovq" else self.width])
        else:
            self.registers[VECTOR_REGISTERS[str(target)]] = tuple(self._result(mnemonic, operands))

    def _result(self, mnemonic: str, operands: Sequence[Operand]) -> Sequence[Lane]:
        lanes, width, last = self.lanes, self.width, operands[-1]
        byte = last if isinstance(last, int) else 0
        if mnemonic in ("vpxor", "vpxorq") and operands[1] == last:
            return [ZERO] * width
        if mnemonic == "vpbroadcastq" and isinstance(last, Address):
            return list(self._load(last, 1)) * width
        if mnemonic in ("vmovq", "vpbroadcastq"):
            if not isinstance(number := self.frame.general.get(str(last)), int):
                raise NotProved(f"{last} holds no integer argument")
            return [Lane(constant(number)) if mnemonic != "vmovq" or not i else ZERO for i in range(width)]
        x = self._read(operands[1])
        if mnemonic.startswith("vmovdqu"):
            return x
        if mnemonic in _SHIFTS:
            return [_SHIFTS[mnemonic](lanes, lane, byte) for lane in x]
        if mnemonic == "vpermq" and isinstance(last, int):
            return [x[byte >> 2 * i & 3] for i in range(width)]
        if mnemonic == "vpshufd":
            return lanes.shuffled(x, [(i & -4) + (byte >> 2 * (i & 3) & 3) for i in range(2 * width)])
        y = self._read(operands[2])
        if mnemonic in _LANE_WISE:
            return [_LANE_WISE[mnemonic](lanes, a, b) for a, b in zip(x, y, strict=True)]
        if mnemonic in _UNPACKS:
            return [source[pair + _UNPACKS[mnemonic]] for pair in range(0, width, 2) for source in (x, y)]
        if mnemonic == "vpblendd":
            return lanes.shuffled(x + y, [i + 8 * (byte >> i & 1) for i in range(8)])
        if mnemonic == "vpermd":
            return lanes.shuffled(y, [half & 7 for half in self._known_halves(x, "a permutation")])
        if mnemonic == "vpermq":
            return [y[lanes.known(index, "a permutation") % width] for index in x]
        old = self._read(operands[0])
        if mnemonic == "vpermt2q":
            return [(old + y)[lanes.known(index, "a permutation") % (2 * width)] for index in x]
        if mnemonic == "vpternlogq":
            mask = self._known_halves((x, y)[_CHOICES[byte]], "a blend") if byte in _CHOICES else [1]
            if not set(mask) <= {0, (1 << 32) - 1}:
                raise NotProved("vpternlogq is known only as a blend of halves")
            return lanes.shuffled(
                old + (y, x)[_CHOICES[byte]], [i + 2 * width * bool(half) for i, half in enumerate(mask)]
            )
        return [
            lanes.add_product(*operands, 52, mnemonic == "vpmadd52huq")
            for operands in zip(old, x, y, strict=True)
        ]

    def _known_halves(self, vector: Vector, what: str) -> list[int]:
        return [half for lane in vector for half in divmod(self.lanes.known(lane, what), 1 << 32)[::-1]]

    def _read(self, operand: Operand) -> Vector:
        if isinstance(operand, Address):
            return self._load(operand, self.width)
        vector = self.registers.get(VECTOR_REGISTERS[str(operand)])
        if vector is None:
            raise NotProved(f"it reads {operand}, which is undefined here")
        return vector

    def _load(self, address: Address, count: int) -> Vector:
        if argument := self.frame.argument(address):
            return tuple(self.objects.read(argument, address.offset, count))
        if spilled := self.frame.reload(address):
            return spilled[:count]
        return tuple(Lane(constant(word)) for word in self.frame.constants(address, count))

    def _store(self, address: Address, vector: Vector) -> None:
        if argument := self.frame.argument(address):
            self.objects.write(argument, address.offset, vector)
        elif len(vector) < self.width:
            raise NotProved("it stores to what is no output and no spill slot")
        else:
            self.frame.spill(address, vector)

    def leave(self, instruction: ParsedInstruction, clears_all: bool) -> None:
        self.frame.leave(instruction)
        if not (clears_all or self.setting.is_exported):
            return
        count = 2 * _FIRST_BANK if IFMA in self.setting.path.features else _FIRST_BANK
        for index in range(count) if clears_all else self.registers:
            if self.registers.get(index) != (ZERO,) * self.width:
                raise NotProved(f"vector register {index} is not cleared")
        if self.has_upper_halves:
            raise NotProved("its last vector instruction is not vzeroupper or vzeroall")
