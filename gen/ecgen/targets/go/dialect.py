"""What Go assembly is like on every architecture.

Go may move a stack at any call that checks its room, and cannot see the pointers that assembly holds. So Go calls
only entries: small functions whose frame has room for all that runs under them. The kernels and routines cut their
frames from that room, with a register of their own for a stack pointer, and check no room.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ecgen.machine.code import Jump, MachineFunction, Memory, Operand, Symbol, Unwind
from ecgen.machine.processor import Abi, Processor
from ecgen.targets.core.base import Architecture, Target
from ecgen.targets.core.constant_names import ConstantNames
from ecgen.targets.core.syntax import Syntax
from ecgen.targets.go.signature import GoSignature


@dataclass(frozen=True)
class GoEntry:
    """What Go calls for one operation. It runs the first of the `versions` that the processor can."""

    operation: str
    signature: GoSignature
    versions: Mapping[Target, str]  # the symbol of each, best first
    clears: bool  # whether it clears the stack and the registers after the call
    repeats: bool = False  # whether it loops, as `GoSignature.repeated` describes; it then clears only once

    @property
    def passed_places(self) -> list[str]:
        """The operands for the operation's own arguments, without a repeating entry's strides and count."""
        places = self.argument_places
        return places[: len(places) // 2] if self.repeats else places

    @property
    def argument_bytes(self) -> int:
        return 8 * (len(self.signature.types) + self.signature.returns)

    @property
    def result_place(self) -> str:
        return f"ret+{8 * len(self.signature.types)}(FP)"

    @property
    def argument_places(self) -> list[str]:
        return [f"a{index}+{8 * index}(FP)" for index in range(len(self.signature.types))]

    @property
    def places_of_values(self) -> list[str]:
        """The operands for the arguments that are words and not pointers, and so may be secrets themselves."""
        pairs = zip(self.argument_places, self.signature.types, strict=True)
        return [place for place, kind in pairs if kind == "uint64"]


class Dialect(Syntax):
    """Prints one file, and collects the constants that it reads."""

    goarch: str
    architecture: Architecture
    # Each path's number in the Go variable `level`. A processor runs those up to its own. Empty if there is one path.
    levels: Mapping[Target, int] = {}

    def __init__(self, names: ConstantNames) -> None:
        super().__init__(names)
        self.tables: dict[str, tuple[int, ...]] = {}

    @abstractmethod
    def processor(self, target: Target) -> Processor:
        """The processor for a path's scalar kernels and routines, which cuts their frames from an entry's."""

    @abstractmethod
    def abi(self, keep_frame_pointer: bool) -> Abi: ...

    @abstractmethod
    def entry(self, entry: GoEntry, functions: Mapping[str, MachineFunction]) -> tuple[int, Sequence[str]]:
        """The size of its frame, and its lines. `functions` has all that it may run, by symbol."""

    @abstractmethod
    def clearing(self) -> Sequence[str]:
        """The lines that clear every register in which Go code, or a kernel that it called, may leave data."""

    @abstractmethod
    def register(self, name: str) -> str: ...

    def adapted(self, vector_kernel: MachineFunction) -> MachineFunction:
        """A vector kernel uses no general register that Go keeps, so only its frame may have to change."""
        return vector_kernel

    def declaration(self, function: MachineFunction) -> str:
        """The flags and the frame size that follow a function's name in its TEXT line."""
        return "NOSPLIT, $0"

    def operand(self, operand: Operand) -> str:
        """A subclass adds the operands that only its architecture has."""
        match operand:
            case str():
                return self.register(operand)
            case int():
                return f"${operand}" if abs(operand) < 1 << 16 else f"${operand:#x}"
            case Memory(base, offset):
                return f"{offset or ''}({self.register(base)})"
            case Jump(label):
                return self.label(label)
        assert isinstance(operand, Symbol)
        return f"{operand.name}<>(SB)"

    def comment(self, text: str) -> str:
        return "//" + text

    def label(self, number: int) -> str:
        return f"loop{number}"

    def unwind(self, change: Unwind, count: int) -> list[str]:
        return []
