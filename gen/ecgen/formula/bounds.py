"""Gives every value a bound, the largest integer that it may be stored as, and reduces only where a bound demands it.

All values start unreduced. One is reduced if it is an output, if it outgrows the limbs, or if a product that reads it
would be too large to reduce without an extra step. To *tighten* a value is to have its step reduce it to a lower
bound. field/plan.py defines the limits, and steps.py the kinds of step.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ecgen.field.plan import FieldPlan
from ecgen.formula.steps import Program, Step

_LARGE_MULTIPLE = 256
_CARRY_BITS = 16


def place_reductions(program: Program, plan: FieldPlan, output_bound: int, uniform: bool) -> Program:
    """The program with each step's `bound`, and `reduces` set where needed. A step that has it set keeps its bound.

    With `uniform`, every product gets the bound of the largest, as it must if all call one shared kernel.
    """
    return _Placer(program, plan, output_bound, uniform).place()


def _addends(step: Step) -> Sequence[int]:
    """The values that the step adds or selects, which need spare bits.

    A term with a large coefficient is left out, since it takes another word whatever its bound.
    """
    if step.kind == "linear":
        return [
            read for read, c in zip(step.reads, step.coefficients, strict=True) if abs(c) < _LARGE_MULTIPLE
        ]
    return step.reads if step.kind == "select" else ()


def _sum_bound(plan: FieldPlan, terms: list[tuple[int, int]], constant: int) -> int:
    positive = sum(c * bound for c, bound in terms if c > 0) + constant
    negative = sum(-c * bound for c, bound in terms if c < 0)
    return positive + plan.offset(max(0, negative - constant))


class _Placer:
    """Walks the steps in order. `bounds` has each value's bound so far, and `targets` what some must be reduced to."""

    def __init__(self, program: Program, plan: FieldPlan, output_bound: int, uniform: bool) -> None:
        self.program, self.plan, self.output_bound, self.uniform = program, plan, output_bound, uniform
        self.steps = dict(enumerate(program.steps, len(program.inputs)))
        self.bounds = [operand.bound for operand in program.inputs] + [0] * len(program.steps)
        self.targets = {index: step.bound for index, step in self.steps.items() if step.reduces}
        self.added = {read for step in program.steps for read in _addends(step)}
        # Products whose factors need not be tightened, as reducing their sum takes an extra step anyway.
        self.summed_wide = {read for step in program.steps if step.kind == "wide_sum" for read in step.reads}
        self.returned = set(program.outputs)
        self.sum_counts = Counter(
            read for step in program.steps if step.kind == "linear" for read in step.reads
        )
        self.not_only_added = {read for step in program.steps if step.kind != "linear" for read in step.reads}

    def place(self) -> Program:
        for index, step in self.steps.items():
            self.settle(index, step)
        # A later product may have tightened a value that earlier steps read, so their bounds can fall.
        for index, step in self.steps.items():
            natural = self.natural_bound(step)
            self.bounds[index] = min(natural, self.targets.get(index, natural))
            self.steps[index] = replace(step, bound=self.bounds[index], reduces=self.bounds[index] < natural)
        return replace(self.program, steps=tuple(self.steps.values()))

    def settle(self, index: int, step: Step) -> None:
        """Gives a step its bound, and tightens those of the values that it reads where it has to."""
        plan = self.plan
        if step.kind in ("product", "wide") and index not in self.summed_wide:
            for read in sorted(step.reads, key=lambda r: -self.bounds[r]):
                if self.bounds[step.reads[0]] * self.bounds[step.reads[1]] > plan.product_limit:
                    self.tighten(read, plan.lazy_bound)
        if (
            step.kind == "linear"
            and plan.lazy_bound < plan.prime
            and self.natural_bound(step) > plan.capacity
        ):
            # Reducing a product once is then cheaper than reducing each of the sums that read it.
            for read in step.reads:
                if self.sum_counts[read] > 1 and read in self.steps and self.steps[read].kind == "product":
                    self.tighten(read, plan.lazy_bound)
        self.bounds[index] = self.natural_bound(step)
        if index in self.targets or index in self.returned:
            self.tighten(index, self.targets.get(index, self.output_bound))
        elif step.kind not in ("wide", "wide_sum") and self.bounds[index] > self.capacity(index):
            self.tighten(index, plan.lazy_bound if index in self.added else plan.loose_bound)

    def capacity(self, index: int) -> int:
        """The largest this value may grow. On one limb reducing is dear, so a sum that is only added gets two words."""
        plan = self.plan
        is_short = plan.limbs == 1 and not plan.is_montgomery and not self.uniform
        may_carry = is_short and index in self.added and index not in self.not_only_added
        return plan.capacity << _CARRY_BITS if may_carry else plan.capacity

    def tighten(self, index: int, target: int) -> None:
        if index in self.steps and self.bounds[index] > target:
            self.bounds[index] = self.targets[index] = target

    def natural_bound(self, step: Step) -> int:
        """The bound of the step's result if no reduction is added."""
        bounds = [self.bounds[read] for read in step.reads]
        if step.kind == "select":
            return max(bounds[-2:])
        if step.kind == "wide_sum":
            return _sum_bound(self.plan, list(zip(step.coefficients, bounds, strict=True)), 0)
        if step.kind != "linear":
            product = bounds[0] * bounds[1]
            return self.product_bound(product) if step.kind == "product" else product
        terms = list(zip(step.coefficients, bounds, strict=True))
        wide, narrow = terms[: step.wide_terms], terms[step.wide_terms :]
        if wide:
            narrow.append((1, self.product_bound(_sum_bound(self.plan, wide, 0))))
        bound = _sum_bound(self.plan, narrow, step.constant)
        for _ in range(step.halvings):
            bound = (bound + self.plan.prime) // 2
        return bound

    def product_bound(self, product: int) -> int:
        return self.plan.product_bound(max(product, self.plan.product_limit) if self.uniform else product)
