"""The vector instructions that only move whole lanes. They are the same whatever a lane stands for."""

from abc import abstractmethod
from collections.abc import Sequence

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import Address, NotProved, Operand, ParsedInstruction
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.lanes.cells import UPPER_BANK, Cells, Held
from ecgen.prove.lanes.run import Cleared, VectorMachine, Whole
from ecgen.prove.x86.registers import VECTOR_REGISTERS
from ecgen.prove.x86.vector_frame import VectorFrame

AVX2, IFMA = "AVX2", "AVX-512 IFMA"
_FIRST_BANK = 16  # the registers that vzeroupper and vzeroall reach
# The operands that each may have, in the letters of `form_of`.
MOVES = {
    "vmovdqu64": ("vv", "vm", "mv"),
    "vmovq": ("xr", "mx"),
    "vpbroadcastq": ("vm", "vr"),
    "vpermq": ("vvv", "vvm", "vvi", "vmi"),
    "vpermt2q": ("vvv", "vvm"),
    **dict.fromkeys(("vzeroall", "vzeroupper"), ("",)),
}


class X86Vectors(VectorMachine[Whole, Held]):
    """The vector registers in one run, of `width` lanes each. `passed` has each argument, or an integer's value."""

    def __init__(
        self, cells: Cells[Held], passed: Sequence[SpecifiedArgument | int], setting: Setting, width: int
    ) -> None:
        self.cells, self.setting, self.width = cells, setting, width
        self.frame, self.registers = VectorFrame[Whole](passed, 8 * width, setting), {}
        self.zero = self.of_lanes([self.constant(0)] * width)
        self.has_upper_halves = False  # which slow down the caller's SSE code until they are zeroed at once

    @abstractmethod
    def constant(self, word: int) -> Held: ...

    @abstractmethod
    def index(self, lane: Held) -> int:
        """Its value as part of a permutation, which must be known."""

    @abstractmethod
    def check_form(self, mnemonic: str, operands: tuple[Operand, ...]) -> None: ...

    @abstractmethod
    def compute(self, instruction: ParsedInstruction) -> Whole:
        """The result of any other instruction."""

    def execute(self, instruction: ParsedInstruction) -> Whole | None:
        mnemonic, operands = instruction.mnemonic, instruction.operands
        if not mnemonic.startswith("v"):
            self.frame.execute(instruction)
            return None
        self.check_form(mnemonic, operands)
        self.has_upper_halves = bool(operands)
        if mnemonic == "vzeroall":
            self.registers |= dict.fromkeys(range(_FIRST_BANK), self.zero)
        elif mnemonic == "vzeroupper":
            self.registers |= {
                i: self._padded(self.lanes_of(x)[:2]) for i, x in self.registers.items() if i < _FIRST_BANK
            }
        elif isinstance(target := operands[0], Address):
            self._store(target, self.read(operands[1]), 1 if mnemonic == "vmovq" else self.width)
        else:
            result = self.registers[VECTOR_REGISTERS[str(target)]] = self._result(instruction)
            return result
        return None

    def _padded(self, lanes: Sequence[Held]) -> Whole:
        return self.of_lanes([*lanes, *[self.constant(0)] * (self.width - len(lanes))])

    def _result(self, instruction: ParsedInstruction) -> Whole:
        match instruction.mnemonic, instruction.operands:
            case "vpxor" | "vpxorq", (_, first, second) if first == second:
                return self.zero
            case "vmovdqu" | "vmovdqu64", (_, source):
                return self.read(source)
            case "vpbroadcastq", (_, Address() as address):
                return self.of_lanes([*self._load(address, 1)] * self.width)
            case "vpbroadcastq" | "vmovq" as mnemonic, (_, source):
                if not isinstance(number := self.frame.general.get(str(source)), int):
                    raise NotProved(f"{source} holds no integer argument")
                return self._padded([self.constant(number)] * (1 if mnemonic == "vmovq" else self.width))
            case "vpermq", (_, source, int(byte)):  # within each run of four lanes
                indices = [(i & -4) + (byte >> 2 * (i & 3) & 3) for i in range(self.width)]
                return self.permuted(indices, source)
            case "vpermq" | "vpermt2q" as mnemonic, (target, by, source):
                indices = [*map(self.index, self.lanes_of(self.read(by)))]
                return self.permuted(indices, *((source,) if mnemonic == "vpermq" else (target, source)))
        return self.compute(instruction)

    def permuted(self, indices: Sequence[int], *sources: Operand) -> Whole:
        """The indices name lanes of the sources, laid end to end."""
        lanes = [lane for source in sources for lane in self.lanes_of(self.read(source))]
        return self.of_lanes([lanes[index % len(lanes)] for index in indices])

    def read(self, operand: Operand) -> Whole:
        if isinstance(operand, Address):
            return self.frame.reload(operand) or self.of_lanes(self._load(operand, self.width))
        if (vector := self.registers.get(VECTOR_REGISTERS[str(operand)])) is None:
            raise NotProved(f"it reads {operand}, which is undefined here")
        return vector

    def _load(self, address: Address, count: int) -> Sequence[Held]:
        if argument := self.frame.argument(address):
            return self.cells.read(argument, address.offset, count)
        if spilled := self.frame.reload(address):
            return self.lanes_of(spilled)[:count]
        return [*map(self.constant, self.frame.constants(address, count))]

    def _store(self, address: Address, vector: Whole, count: int) -> None:
        if argument := self.frame.argument(address):
            self.cells.write(argument, address.offset, self.lanes_of(vector)[:count])
        elif count < self.width:
            raise NotProved("a single word is stored only to an argument")
        else:
            self.frame.spill(address, vector)

    def leave(self, instruction: ParsedInstruction) -> None:
        self.frame.scalar.leave(instruction, self.setting.is_exported)

    def check_tidy(self, cleared: Cleared) -> None:
        count = _FIRST_BANK + (UPPER_BANK if IFMA in self.setting.path.features else 0)
        for index in {"none": (), "used": self.registers, "all": range(count)}[cleared]:
            if self.registers.get(index) != self.zero:
                raise NotProved(f"vector register {index} is not cleared")
        if self.has_upper_halves:
            raise NotProved("its last vector instruction is not vzeroupper or vzeroall")
