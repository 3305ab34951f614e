"""Estimates a kernel's cost in short limbs without making its vectors, so that packed/search.py can try many."""

from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.lanes.packed.arithmetic import ArgumentOffset, CountingArithmetic, Picks, Resting, Spot, Sums
from ecgen.lanes.short.pieces import Splitter, gathering_for, permutation_cost, sum_cost


@dataclass(frozen=True)
class OperationCosts:
    """In operations for each vector of a bundle."""

    product: float
    square: float
    multiple: float  # by a large factor
    carry: float
    lift: float  # adding the multiple of p that keeps a difference from being negative
    has_room: bool  # whether a small sum of factors can be multiplied without a carry


class ShortEstimate(CountingArithmetic):
    def __init__(self, costs: OperationCosts, split: Splitter) -> None:
        super().__init__()
        self.costs, self.split, self.cost = costs, split, 0.0
        self.is_sensitive = not costs.carry  # no carries then overlap with the moves
        self._permuted: set[object] = set()

    def _permute(self, bundle: int, slots: Sequence[Sequence[int | None]]) -> None:
        if (bundle, slots) not in self._permuted:
            self._permuted.add((bundle, slots))
            self.cost += permutation_cost(slots)

    def read_record(self, start: ArgumentOffset, resting: Resting, is_operand: bool) -> int:
        return self._kept(is_operand)

    def read_elements(self, start: ArgumentOffset, count: int) -> int:
        return self._kept(True)

    def constants(self, elements: Sequence[int]) -> int:
        return self._kept(True)

    def sums(self, sums: Sums) -> int:
        multiples, plain, blends = gathering_for(sums, self.split)
        for pieces in (*(multiple.pieces for multiple in multiples), plain):
            self.cost += sum_cost(pieces) + self.costs.lift * any(min(x.all_factors) < 0 for x in pieces)
        pieces = (*(piece for multiple in multiples for piece in multiple.pieces), *plain, *blends)
        for piece in pieces:
            self._permute(piece.bundle, piece.slots)
        self.cost += self.costs.multiple * len(multiples) + len(blends)
        is_small = self.costs.has_room and not multiples
        return self._kept(is_small and all(self.bundles[piece.bundle] for piece in pieces))

    def operand(self, bundle: int) -> int:
        if self.bundles[bundle] or not self.costs.carry:
            return bundle
        self.cost += self.costs.carry
        return self._kept(True)

    def product(self, rows: Sequence[tuple[Picks, Picks]]) -> int:
        for picks in {picks for row in rows for picks in row}:
            bundles = {spot.bundle for case in picks for spot in case if spot}
            self.cost += len(bundles) - 1
            for bundle in bundles:
                self._permute(
                    bundle,
                    tuple(
                        tuple(x.slot if x and x.bundle == bundle else None for x in case) for case in picks
                    ),
                )
        self.cost += sum(
            self.costs.square if first == second else self.costs.product for first, second in rows
        )
        return self._kept(False)

    def by_table(self, operand: Spot, table: ArgumentOffset, slot: int) -> int:
        return self._kept(False)

    def write_table(self, operand: Spot, table: ArgumentOffset) -> None:
        pass

    def write_record(self, bundle: int, start: ArgumentOffset, resting: Resting, may_widen: bool) -> Resting:
        return resting

    def write_elements(self, bundle: int, start: ArgumentOffset, count: int, total: int) -> None:
        pass
