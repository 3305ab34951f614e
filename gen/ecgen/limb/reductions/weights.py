"""Reduction modulo any prime without Montgomery's factor: each high word is multiplied by its weight modulo p.

The rows do not wait for one another. What they leave is short enough for Barrett's estimate to fit one word.
"""

from ecgen.field.plan import FieldPlan
from ecgen.field.shape import WORD, WORD_BITS
from ecgen.limb.core import integers
from ecgen.limb.core.builder import Builder
from ecgen.limb.core.wide import Wide, constant, word_view
from ecgen.limb.reductions.base import Reduction
from ecgen.limb.reductions.montgomery import MontgomeryReduction

# If a value exceeds p by at most so many bits, the estimate of its quotient is short by at most 1.
_ESTIMATED_BITS = 54
_TOP_BITS = 50  # of the part above that, which one more row folds


class FoldByWeights(Reduction):
    name = "fold by weights"
    method = "each high word times its weight modulo p is added to the low words; Barrett's estimate ends it"

    def __init__(self, plan: FieldPlan) -> None:
        super().__init__(plan)
        self._subtracting = MontgomeryReduction(plan)  # only for its subtractions, which do not depend on R
        self._edge = plan.bits + _ESTIMATED_BITS - 1

    @classmethod
    def offer(cls, prime: int, limbs: int) -> FieldPlan | None:
        return FieldPlan(prime, limbs, cls.name, 1, 2 * prime - 1 if 2 * prime < WORD**limbs else prime - 1)

    def narrow(self, build: Builder, product: Wide) -> Wide:
        kept = (self._edge + _TOP_BITS) // WORD_BITS
        total = word_view(product, 0, kept)
        for index in range(kept, len(product.words)):
            total = self._fold(build, total, word_view(product, index, index + 1), WORD_BITS * index)
        if total.high >> self._edge > 1:
            top, low = integers.bits(build, total, self._edge), integers.bits(build, total, 0, self._edge)
            total = self._fold(build, low, top, self._edge)
        return total

    def _fold(self, build: Builder, low: Wide, word: Wide, position: int) -> Wide:
        return integers.multiply_add(build, low, constant(pow(2, position, self.prime)), word)

    def shrink(self, build: Builder, x: Wide, target: int) -> Wide:
        if x.high > target and x.high >> self._edge > 1:
            x = self.narrow(build, x)
        return self._subtracting.shrink(build, x, target)

    def can_wrap(self, target: int) -> bool:
        return (target + 1) % self.prime == 0

    def subtract_wrapping(self, build: Builder, x: Wide, y: Wide, target: int) -> Wide:
        return self._subtracting.subtract_wrapping(build, x, y, target)
