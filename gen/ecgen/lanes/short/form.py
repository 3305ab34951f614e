"""How a field's elements lie in short limbs, and how many they take. radix.py says what a fold is."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

from ecgen.field.plan import FieldPlan
from ecgen.lanes.limbs import Range, Unfit
from ecgen.lanes.packed.arithmetic import PackedForm
from ecgen.lanes.shape import VectorShape
from ecgen.lanes.short.estimate import OperationCosts, ShortEstimate
from ecgen.lanes.short.radix import Radix

_FEWEST_LIMBS, _MOST_LIMBS = 3, 24  # with more, the stack and the code outgrow their gain
_EXTRA_LIMBS = 3  # more than the fewest may leave the room that a fold needs


@dataclass(frozen=True)
class ShortForm(PackedForm):
    radix: Radix
    is_paired: bool = False  # whether each element lies in a pair of lanes

    rests_carried, has_tables, is_multiplied_out, leaves_in_halves = False, True, True, True
    largest_coefficients = 1 << 30, 1 << 24, 4
    widest_limb: ClassVar[int]
    is_dense: ClassVar[bool]  # whether two limbs share a lane between kernels; the manifest's `is_packed`

    @classmethod
    def of(cls, plan: FieldPlan, shape: VectorShape, input_bound: int, is_paired: bool = False) -> Self:
        """With the fewest limbs on which the fold is cheap."""
        fewest = cls.fewest_limbs(plan)
        for radix in _cheap_radixes(plan.prime, fewest, is_paired):
            return cls(plan, shape, input_bound, radix, is_paired)
        raise Unfit(
            "the prime is too long" if fewest > _MOST_LIMBS else "the prime has no cheap fold on short limbs"
        )

    @classmethod
    def fewest_limbs(cls, plan: FieldPlan) -> int:
        return max(_FEWEST_LIMBS, -(-plan.bits // cls.widest_limb))

    def variants(self) -> list[Self]:
        radixes = _cheap_radixes(self.plan.prime, self.fewest_limbs(self.plan), self.is_paired)
        return [replace(self, radix=radix) for radix in radixes]

    def outdoes(self, later: PackedForm) -> bool:
        """One limb more can only gain by a shorter fold."""
        assert isinstance(later, ShortForm)
        return later.radix.count > self.radix.count + self.lanes_per_slot or len(self.radix.fold) == 1

    @property
    def lanes_per_slot(self) -> int:
        return 2 if self.is_paired else 1

    @property
    def vectors(self) -> int:
        return -(-self.radix.count // 2) if self.is_dense or self.is_paired else self.radix.count

    @property
    def product_operations(self) -> int:
        return int(self.costs.product * self.vectors)

    @property
    def table_vectors(self) -> int:
        return self.radix.count * self.table_stride

    @property
    def negates_operands(self) -> bool:
        return self.costs.has_room

    @cached_property
    def limits(self) -> list[int]:
        """The most that each limb holds in a table of multiples, or in an element just cut from 64-bit words."""
        return [*map(self.limit, self.radix.widths)]

    def estimate(self) -> ShortEstimate:
        return ShortEstimate(self.costs, self.split)

    @staticmethod
    @abstractmethod
    def split(coefficient: int) -> Sequence[int] | None:
        """The coefficient as a sum of factors that need no multiplier, if there is a short one."""

    @abstractmethod
    def limit(self, width: int) -> int: ...

    @abstractmethod
    def rounded(self, ranges: Sequence[Range]) -> tuple[Range, ...]:
        """Somewhat wider ranges, within which a loop's limbs are likely to stay."""

    @property
    @abstractmethod
    def table_stride(self) -> int:
        """How many vectors one multiple takes in a table (see `ShortArithmetic.times_table`)."""

    @property
    @abstractmethod
    def costs(self) -> OperationCosts: ...


def _cheap_radixes(prime: int, fewest: int, is_paired: bool) -> Iterator[Radix]:
    counts = range(fewest, min(fewest + _EXTRA_LIMBS, _MOST_LIMBS) + 1)
    radixes = (Radix(prime, count) for count in counts if not (is_paired and count % 2))
    return (radix for radix in radixes if radix.folds_cheaply)
