"""What a processor must tell the prover about its widest vector instructions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import ParsedInstruction
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.instances.vectors import Vector, Vectors
from ecgen.prove.lanes.kernel import VectorPath


class InstanceRegisters(ABC):
    """The registers during a run. It knows no instruction that branches, or makes an address of a lane."""

    registers: dict[int, Vector]  # by number

    @abstractmethod
    def execute(self, instruction: ParsedInstruction) -> Vector | None:
        """Returns the vector that it makes, if any."""

    @abstractmethod
    def leave(self, instruction: ParsedInstruction) -> None:
        """Runs the last instruction."""

    @abstractmethod
    def leave_to_routine(self, instruction: ParsedInstruction, clears_all: bool) -> None:
        """Likewise for one of a loop's kernels. Only the last of those tidies up: it clears every vector register."""


@dataclass(frozen=True)
class InstancePath(VectorPath):
    instances: Callable[[Vectors, Sequence[SpecifiedArgument | int], Setting], InstanceRegisters]
