"""A *bundle* is vectors that hold several elements, one in each *slot* of one or two lanes. Here it has short limbs."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.lanes import ir
from ecgen.lanes.ir import Vector
from ecgen.lanes.limbs import Limb, Range, hull, total
from ecgen.lanes.short.pieces import Cases


@dataclass(frozen=True, eq=False)
class Bundle:
    """If it `is_dense`, each lane holds two limbs, one in each half. That halves the work of sums and moves."""

    vectors: Sequence[Vector]
    ranges: Sequence[Range]  # of each of `limbs`, in any lane that counts
    is_dense: bool = False

    @staticmethod
    def of(limbs: Sequence[Limb]) -> "Bundle":
        return Bundle([limb.vector for limb in limbs], [limb.range for limb in limbs])

    @functools.cached_property
    def limbs(self) -> list[Limb]:
        if not self.is_dense:
            return [*map(Limb, self.vectors, self.ranges)]
        halves = [half for pair in self.vectors for half in (pair, ir.deferred(ir.high_halves(pair)))]
        return [*map(Limb, halves, self.ranges)]

    @functools.cached_property
    def dense(self) -> "Bundle":
        if self.is_dense:
            return self
        pairs = [*map(ir.low_halves, self.vectors[::2], self.vectors[1::2])]
        return Bundle([*pairs, *self.vectors[2 * len(pairs) :]], self.ranges, is_dense=True)


@dataclass(frozen=True)
class BundleTerm:
    """A bundle times a factor in each slot, as part of a sum."""

    bundle: Bundle
    factors: Cases

    @property
    def all_factors(self) -> set[int]:
        return {factor for case in self.factors for factor in case}


def ranges_by_slot(terms: Sequence[BundleTerm]) -> list[list[list[Range]]]:
    """Of the terms' sum: by state of the secret bit, then by slot, then by limb."""
    limbs = [*zip(*(term.bundle.ranges for term in terms), strict=True)]

    @functools.cache
    def ranges(factors: tuple[int, ...]) -> list[Range]:
        return [total(map(Range.scaled, own, factors)) for own in limbs]

    cases = zip(*(term.factors for term in terms), strict=True)
    return [[*map(ranges, zip(*case, strict=True))] for case in cases]


def ranges_of_sum(terms: Sequence[BundleTerm]) -> list[Range]:
    return [*map(hull, zip(*(slot for case in ranges_by_slot(terms) for slot in case), strict=True))]
