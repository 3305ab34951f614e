"""Chooses the number of digits for a field, and its reduction."""

from dataclasses import dataclass, replace
from functools import cached_property

from ecgen.field.plan import FieldPlan
from ecgen.lanes.digits.arithmetic import DigitArithmetic
from ecgen.lanes.limbs import Unfit
from ecgen.lanes.numbers import Numbers
from ecgen.lanes.packed.arithmetic import PackedForm
from ecgen.lanes.packed.flags import TruthTable
from ecgen.lanes.reductions.base import LaneReduction
from ecgen.lanes.reductions.fold import folds_cheaply
from ecgen.lanes.reductions.low_latency import QuickFold, QuickMontgomery
from ecgen.lanes.reductions.montgomery import SPARE_BITS
from ecgen.lanes.shape import VectorShape

# With fewer digits, scalar code wins. With more, two factors leave too few registers.
_FEWEST_DIGITS, _MOST_DIGITS = 3, 12
_MOST_RESTING_BITS = 10  # above p


@dataclass(frozen=True)
class DigitForm(PackedForm):
    digits: int
    method: type[LaneReduction]
    resting_bits: int = 1  # by which a value may exceed p while it *rests* between kernels

    rests_carried, has_tables, is_multiplied_out, leaves_in_halves = True, False, False, False
    largest_coefficients = 1 << 24, 32, 4

    @classmethod
    def of(cls, plan: FieldPlan, shape: VectorShape, input_bound: int) -> "DigitForm":
        digits = -(-max(plan.bits + SPARE_BITS, input_bound.bit_length()) // shape.digit_bits)
        if not _FEWEST_DIGITS <= digits <= _MOST_DIGITS:
            raise Unfit(f"the prime is too {'short' if digits < _FEWEST_DIGITS else 'long'}")
        needs_no_quotient = (plan.prime + 1) % (1 << shape.digit_bits) == 0
        folds = not needs_no_quotient and folds_cheaply(Numbers(shape, digits), plan.prime)
        return cls(plan, shape, input_bound, digits, QuickFold if folds else QuickMontgomery)

    @cached_property
    def unit(self) -> int:
        return self._reduction().unit

    @property
    def vectors(self) -> int:
        return self.digits

    @property
    def product_operations(self) -> int:
        return 2 * self.digits**2

    @property
    def resting_limit(self) -> int:
        return self.plan.prime << self.resting_bits

    def variants(self) -> list["DigitForm"]:
        """A higher `resting_limit` may spare a kernel its last reduction, but makes its first products larger."""
        spare = self.shape.digit_bits * self.digits - self.plan.bits
        most = max(1, min(spare // 2, _MOST_RESTING_BITS))
        return [replace(self, resting_bits=bits) for bits in dict.fromkeys((most, max(1, most - 1)))]

    @property
    def description(self) -> str:
        return f"{self.digits} digits of {self.shape.digit_bits} bits, reduced by {self.method.name}"

    def _reduction(self) -> LaneReduction:
        return self.method(Numbers(self.shape, self.digits), self.plan.prime)

    def arithmetic(self, bit: TruthTable) -> DigitArithmetic:
        return DigitArithmetic(self, self._reduction(), self.resting_limit, bit)
