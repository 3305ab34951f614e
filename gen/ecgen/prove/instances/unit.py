"""A path that also has a multiplier for digits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.instances.vectors import InstanceLane, Vector, Vectors
from ecgen.prove.lanes.kernel import VectorPath
from ecgen.prove.lanes.run import VectorUnit


@dataclass(frozen=True)
class InstancePath(VectorPath):
    instances: Callable[
        [Vectors, Sequence[SpecifiedArgument | int], Setting], VectorUnit[Vector, InstanceLane]
    ]
