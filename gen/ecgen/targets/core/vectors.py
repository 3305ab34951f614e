"""Describes a vector path, and models its speed. It adds kernels to a scalar path, which does all else."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ecgen.field.plan import FieldPlan
from ecgen.formula.choices import Choices
from ecgen.lanes.ir import Code
from ecgen.lanes.packed.arithmetic import PackedForm
from ecgen.lanes.packed.kernels import PackedCode
from ecgen.lanes.scheduling import Pipes
from ecgen.lanes.shape import VectorShape
from ecgen.limb.core.builder import Style
from ecgen.machine.vectors import VectorProcessor
from ecgen.targets.core.base import Target

_UNHIDDEN = 0.15  # throughput and latency each limit a kernel; this share of the lesser adds to its time

# Makes a *form*, a way to cut elements into lanes, for inputs up to a bound. Raises `Unfit` if the field cannot use it.
FormMaker = Callable[[FieldPlan, VectorShape, int], PackedForm]


def scalar_product_cycles(limbs: int, products: int, squares: int) -> float:
    """A model of a formula's time without vectors, with its share of sums. It was fitted on an AMD Zen 4."""
    return (products + 0.85 * squares) * (1.15 * limbs**2 + 4.5 * limbs - 1)


@dataclass(frozen=True)
class VectorUnit:
    """Vectors of one width. Operations are interleaved for `pipes`, where there are registers to spare."""

    processor: VectorProcessor
    pipes: Pipes | None

    @property
    def latencies(self) -> Mapping[Code, int]:
        return self.pipes.latencies if self.pipes else {}


@dataclass(frozen=True)
class InstanceUnit(VectorUnit):
    """A unit that runs a formula on many independent inputs, one in each lane."""

    # This is the rate of the slowest processors that have the unit, so that lanes are used only where all gain.
    operations_per_cycle: float


class Speed(NamedTuple):
    """A model of a kernel's time on some processors."""

    operations_per_cycle: float
    scarce: Collection[Code] = ()  # the operations that only `scarce_per_cycle` pipes run
    scarce_per_cycle: int = 1
    cycles_per_pass: int = 0  # the wait after each layer of products, where no latencies are known

    def cycles(self, code: PackedCode) -> float:
        scarce = sum(code.operations[x] for x in self.scarce) / self.scarce_per_cycle
        limits = max(code.operations.total() / self.operations_per_cycle, scarce), code.longest_chain
        return max(limits) + _UNHIDDEN * min(limits) + self.cycles_per_pass * len(code.passes)


@dataclass(frozen=True)
class PackedUnit(VectorUnit):
    """A unit that runs one formula's independent products side by side, which is called *packed*.

    Lanes are taken only if they gain on the `slowest` processors that have them. The form is chosen for the `fastest`.
    """

    forms: Sequence[FormMaker]
    slowest: Speed
    fastest: Speed
    # How many registers may keep a loop's state between kernels. No kernel of a more basic path can name them.
    resident: int = 0


class VectorTarget(Target):
    """A vector path. It has its own version of an operation only where that is faster than that of `scalar`."""

    scalar: Target
    packed: Sequence[PackedUnit]
    packed_prefix: str  # of its packed kernels' names, as another path's have other arguments
    instances: InstanceUnit | None = None
    scans: VectorUnit | None = None  # the unit, if any, that reads a whole table to pick a secret entry

    def style(self, choices: Choices) -> Style:
        return self.scalar.style(choices)
