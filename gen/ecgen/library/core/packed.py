"""Decides for each vector path whether a loop runs in packed lanes: a formula's independent products side by side.

A *plan* lists the loop's kernels and how often each runs. A *form* is a way to cut field elements into lanes.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain

from ecgen.field.plan import FieldType
from ecgen.formula.expand import expand
from ecgen.formula.graph import Formula
from ecgen.lanes.limbs import Unfit
from ecgen.lanes.packed.arithmetic import PackedForm
from ecgen.lanes.packed.plan import LoopPlan
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.lanes import most_cycles, pays, refuse
from ecgen.library.core.packed_loop import PackedLoop, PackedPlan
from ecgen.routine.programs.packed import PackedKernels
from ecgen.targets.core.vectors import PackedUnit, VectorTarget, scalar_product_cycles

Plans = Callable[[PackedForm], Iterable[PackedPlan]]  # the ways to run a loop in a form
# A factor on the scalar time for primes with no cheap reduction. Those took over 1.5 times as long on an AMD Zen 3.
_SHAPELESS = 1.3


def scalar_cycles(formula: Formula, field: FieldType) -> float:
    plan = field.plan
    dag = expand(replace(formula, state=None), plan.prime, field.degree, True, plan.non_residue)
    products = [node.args for node in map(dag.nodes.__getitem__, dag.live()) if node.kind == "product"]
    squares = sum(first == second for first, second in products)
    cycles = scalar_product_cycles(plan.limbs, len(products) - squares, squares)
    return _SHAPELESS * cycles if plan.reduction == "Montgomery" else cycles


def add_packed(
    kernels: KernelSet, name: str, plans: Plans, field: FieldType, rival_cycles: float, input_bound: int = 0
) -> list[PackedKernels]:
    """Adds a loop's kernels on each path where they are faster, and returns those of the best path first.

    `rival_cycles` is the modelled time of the same work without lanes. `input_bound` is the largest integer that an
    element may be stored as when it enters the lanes, if that is not the field's usual bound.
    """
    if not rival_cycles:
        refuse(kernels, name, "a round has no products")
        return []
    taken = []
    for target in reversed(kernels.vector_paths):
        try:
            loop = _fastest(target, plans, field, input_bound or field.plan.bound, most_cycles(rival_cycles))
        except Unfit as unfit:
            refuse(kernels, name, str(unfit), [target.name])
            continue
        if pays(kernels, name, target.name, f"packed in {loop.description}", loop.slowest / rival_cycles):
            taken.append(loop)
    for loop in taken:  # C declares one array for a record, whichever path fills it
        loop.alignment = max(own.form.shape.bytes for own in taken)
        for record in loop.layout.records:
            loop.least_words[record.name] = max(own.used_words(record.name) for own in taken)
    return [loop.add_to(kernels, name) for loop in taken]


def _fastest(
    target: VectorTarget, plans: Plans, field: FieldType, input_bound: int, limit: float
) -> PackedLoop:
    """Builds the candidate with the fewest products in each class of form, and returns the fastest. `Unfit` if none.

    A loop of over `limit` cycles will not be used, so it gets only the kernels that are needed to model its time.
    """
    failure, by_kind = Unfit("no form of lanes suits it"), dict[type, list[_PlanInForm]]()
    for unit in target.packed:
        for make in unit.forms:
            try:
                form = make(field.plan, unit.processor.shape, input_bound)
            except Unfit as unfit:
                failure = unfit
                continue
            for plan in plans(form):
                try:
                    by_kind.setdefault(type(form), []).append(_PlanInForm(target, unit, plan, field, form))
                except Unfit as unfit:
                    failure = unfit
    made = []
    for candidates in by_kind.values():
        for candidate in sorted(candidates, key=lambda own: own.rank):
            try:
                made.append(candidate.made(limit))
                break
            except Unfit as unfit:
                failure = unfit
    for loop in sorted(made, key=lambda loop: loop.fastest):
        try:
            return loop.completed() if loop.slowest <= limit else loop
        except Unfit as unfit:
            failure = unfit
    raise failure


class _PlanInForm:
    """A plan in a form, before any kernel is made."""

    def __init__(
        self, target: VectorTarget, unit: PackedUnit, plan: PackedPlan, field: FieldType, form: PackedForm
    ) -> None:
        self.target, self.unit, self.plan, self.field, self.form = target, unit, plan, field, form
        self.first = LoopPlan(plan.steps, field, form, form.largest_coefficients[0])
        self.work = self.first.work(plan.counts)

    @property
    def rank(self) -> tuple[float, int, int]:
        """Sorts by the number of products.
        In a tie, narrower vectors are faster on some processors, and one lane for each element on all."""
        return self.work / self.form.lanes_per_slot, self.form.shape.lanes, self.form.lanes_per_slot

    def made(self, limit: float) -> PackedLoop:
        """Builds the kernels that have a count in the plan, for each variant of the form, and keeps the fastest."""
        least = self.work * self.form.product_operations / self.unit.slowest.operations_per_cycle
        if least > limit:
            raise Unfit("its products alone are modelled as slower than the scalar code")
        failure = Unfit("")
        later = (
            LoopPlan(self.plan.steps, self.field, self.form, x) for x in self.form.largest_coefficients[1:]
        )
        for layout in chain([self.first], later):
            found: list[PackedLoop] = []
            for form in self.form.variants():
                if found and found[0].form.outdoes(form):
                    break
                try:
                    found.append(PackedLoop(self.target, self.unit, self.plan, layout, form))
                except Unfit as unfit:
                    failure = unfit
            if found:
                return min(found, key=lambda loop: loop.fastest)
        raise failure
