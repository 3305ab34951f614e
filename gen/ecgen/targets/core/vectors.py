"""A path that adds vector kernels to a scalar one, which it needs for all else."""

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

_UNHIDDEN = 0.15  # of the lesser limit on a kernel's time, as no schedule is perfect

# Takes the bound of an ordinary element that enters. Raises `Unfit` if the field cannot have this form.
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
    """What runs many instances of a formula, one in each lane."""

    # On the slowest processors that have it, so that lanes are taken only to gain.
    operations_per_cycle: float


class Speed(NamedTuple):
    """A model of a kernel's time on some processors."""

    operations_per_cycle: float
    scarce: Collection[Code] = ()  # the operations that only `scarce_per_cycle` pipes run
    scarce_per_cycle: int = 1
    cycles_per_pass: int = 0  # for the waits, where no latencies are known

    def cycles(self, code: PackedCode) -> float:
        scarce = sum(code.operations[x] for x in self.scarce) / self.scarce_per_cycle
        limits = max(code.operations.total() / self.operations_per_cycle, scarce), code.longest_chain
        return max(limits) + _UNHIDDEN * min(limits) + self.cycles_per_pass * len(code.passes)


@dataclass(frozen=True)
class PackedUnit(VectorUnit):
    """What runs one formula's independent products side by side.

    Lanes are taken only if they gain on the `slowest` processors that have them. The form is chosen for the `fastest`.
    """

    forms: Sequence[FormMaker]
    slowest: Speed
    fastest: Speed
    # The registers in which a loop's state may stay. No kernel of a lesser path can name them.
    resident: int = 0


class VectorTarget(Target):
    """It has its own version of an operation only where that is faster."""

    scalar: Target
    packed: Sequence[PackedUnit]
    packed_prefix: str  # of its packed kernels' names, as another path's have other arguments
    instances: InstanceUnit | None = None
    scans: VectorUnit | None = None  # what reads tables of ordinary elements, if anything

    def style(self, choices: Choices) -> Style:
        return self.scalar.style(choices)
