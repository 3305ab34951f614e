"""What every reduction provides."""

from abc import ABC, abstractmethod
from typing import ClassVar

from ecgen.field.plan import FieldPlan
from ecgen.limb.core.builder import Builder
from ecgen.limb.core.products import product
from ecgen.limb.core.wide import Wide


class Reduction(ABC):
    """One way to make a value smaller without changing it modulo p. Its methods append word operations to a builder.

    They work from the bounds of their operands alone, so they also serve values that are not fully reduced.
    """

    name: ClassVar[str]
    method: ClassVar[str]  # one sentence for `ecgen explain`

    def __init__(self, plan: FieldPlan) -> None:
        self.plan = plan
        self.prime = plan.prime

    @classmethod
    @abstractmethod
    def offer(cls, prime: int, limbs: int) -> FieldPlan | None:
        """The plan that this reduction would give, or None if it does not fit the prime."""

    @abstractmethod
    def narrow(self, build: Builder, product: Wide) -> Wide:
        """A value congruent to product / `plan.montgomery_r`, at most about a word longer than p."""

    def multiply(self, build: Builder, x: Wide, y: Wide, target: int = 0) -> Wide:
        """What `narrow` gives for the product. `target` is the bound that it is shrunk to next, if one is known."""
        result = product(build, x, y)
        self.narrate(build)
        return self.narrow(build, result)

    @abstractmethod
    def shrink(self, build: Builder, x: Wide, target: int) -> Wide:
        """A value up to `target` that is congruent to x. The target is p - 1, or at least `plan.bound`."""

    def narrate(self, build: Builder) -> None:
        """Adds the comment that stands above the code of `narrow`."""
        build.narrate(f"reduce, by a {self.name}")

    def can_wrap(self, target: int) -> bool:
        """Whether `subtract_wrapping` can meet this target."""
        return True

    @abstractmethod
    def subtract_wrapping(self, build: Builder, x: Wide, y: Wide, target: int) -> Wide:
        """x - y modulo p, made by adding a multiple of p after a borrow. The result, x and y are at most `target`."""
