"""Chooses how a field's elements are held in lanes, and compiles a formula to vector operations in that form."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

from ecgen.field.plan import FieldPlan
from ecgen.field.shape import WORD_BITS
from ecgen.formula.dag import Dag
from ecgen.lanes import ir
from ecgen.lanes.instances.lowering import InstanceLowering
from ecgen.lanes.instances.ports import LanePort
from ecgen.lanes.ir import Vector
from ecgen.lanes.limbs import Unfit
from ecgen.lanes.numbers import Hint, Numbers
from ecgen.lanes.reductions.base import LaneReduction
from ecgen.lanes.reductions.fold import Fold, folds_cheaply
from ecgen.lanes.reductions.montgomery import SPARE_BITS, LaneMontgomery
from ecgen.lanes.shape import VectorShape

# Enough for a prime of 16 limbs. A longer product does not fit the processor's cache of decoded instructions.
MOST_DIGITS = 21


@dataclass(frozen=True)
class LaneForm:
    """How one field's elements are held in lanes."""

    plan: FieldPlan
    shape: VectorShape
    digits: int
    method: type[LaneReduction]

    @classmethod
    def of(cls, plan: FieldPlan, shape: VectorShape) -> "LaneForm":
        """The form with the fewest digits. It reduces by folds only if the field is not in Montgomery form."""

        def fewest(spare_bits: int) -> int:
            return -(-max(plan.bits + spare_bits, plan.bound.bit_length()) // shape.digit_bits)

        if fewest(SPARE_BITS) > MOST_DIGITS:
            raise Unfit("the prime is too long")
        if not plan.is_montgomery and folds_cheaply(Numbers(shape, fewest(1)), plan.prime):
            return cls(plan, shape, fewest(1), Fold)
        return cls(plan, shape, fewest(SPARE_BITS), LaneMontgomery)

    @property
    def for_one_product(self) -> "LaneForm":
        """The form to try as well for a kernel that is only one product deep: this one, or one with a digit more.

        A product in lanes divides by 2^(the digits' bits), but the field's Montgomery form wants 2^(the limbs' bits).
        If the digits have more bits, shifting a factor makes up the difference. If they have fewer, that takes a
        second product, which costs more than another digit does.
        """
        is_short = (
            self.plan.is_montgomery and WORD_BITS * self.plan.limbs - self.shape.digit_bits * self.digits > 0
        )
        fits = WORD_BITS * self.plan.limbs <= self.shape.digit_bits * (self.digits + 1)
        return LaneForm(self.plan, self.shape, self.digits + 1, self.method) if is_short and fits else self

    @property
    def description(self) -> str:
        return f"{self.digits} digits of {self.shape.digit_bits} bits, reduced by {self.method.name}"

    def reduction(self) -> LaneReduction:
        """A new object, as each one collects the hints of a single kernel."""
        return self.method(Numbers(self.shape, self.digits), self.plan.prime)


@dataclass(frozen=True)
class InstanceCode:
    """A kernel's vector operations, which are reached from its stores, and two measures of its cost."""

    stores: Sequence[Vector]
    hints: Sequence[Hint]
    operations: int
    most_live: int  # the most vectors that are needed at one time, before scheduling


def make_code(dag: Dag, ports: Sequence[LanePort], form: LaneForm, is_raw: bool = False) -> InstanceCode:
    """The graph's inputs and outputs are the ports' elements, in order.

    If `is_raw`, the words of an ordinary element are used as they are, even where the field and the lanes have
    different Montgomery factors. That saves converting them, and the caller must correct the result.
    """

    def lowered(is_lazy: bool) -> InstanceCode:
        reduction = form.reduction()
        stored = reduction.unit if is_raw else form.plan.montgomery_r % form.plan.prime
        stores = InstanceLowering(dag, ports, form.plan, reduction, form.shape, stored, is_lazy).run()
        order = [vector for vector in ir.ordered(stores) if vector.args]
        return InstanceCode(stores, reduction.numbers.hints, len(order), _most_live(order))

    with suppress(Unfit):  # long sums of products may not fit the columns
        return lowered(is_lazy=True)
    return lowered(is_lazy=False)


def _most_live(order: Sequence[Vector]) -> int:
    last_use = {arg: position for position, vector in enumerate(order) for arg in vector.args if arg.args}
    dying = Counter(last_use.values())
    return max(accumulate((vector in last_use) - dying[position] for position, vector in enumerate(order)))
