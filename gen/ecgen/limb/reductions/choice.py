"""Lists the reductions, and prices each that fits a prime by letting it reduce one product."""

import functools
from dataclasses import dataclass

from ecgen.errors import InputError
from ecgen.field.plan import MAX_LIMBS, FieldPlan, LimbLayout
from ecgen.field.shape import word_count
from ecgen.limb.core.builder import Builder, Style, cost_of
from ecgen.limb.core.ir import Value, count_multiplications
from ecgen.limb.core.wide import declare
from ecgen.limb.reductions.base import Reduction
from ecgen.limb.reductions.complement import MontgomeryComplement
from ecgen.limb.reductions.folding import FoldAtBit, FoldAtWord, FoldTopFirst, Mersenne, Solinas
from ecgen.limb.reductions.montgomery import MontgomeryFriendly, MontgomeryReduction
from ecgen.limb.reductions.weights import FoldByWeights

REDUCTIONS: dict[str, type[Reduction]] = {
    reduction.name: reduction
    for reduction in (
        Mersenne,
        FoldTopFirst,
        FoldAtWord,
        FoldAtBit,
        Solinas,
        MontgomeryFriendly,
        MontgomeryReduction,
        MontgomeryComplement,
        FoldByWeights,
    )
}


@dataclass(frozen=True)
class Offer:
    plan: FieldPlan
    multiplications: int
    cost: int  # in simple instructions


def reduction_for(plan: FieldPlan) -> Reduction:
    return REDUCTIONS[plan.reduction](plan)


def priced_offers(prime: int, limbs: int | None, style: Style, layout: LimbLayout = "private") -> list[Offer]:
    """Cheapest first."""
    fewest = word_count(prime)
    limbs = fewest if limbs is None else limbs
    if limbs < fewest:
        raise InputError(f"--limbs {limbs} is too few: a prime of {prime.bit_length()} bits needs {fewest}")
    if limbs > MAX_LIMBS:
        raise InputError(f"--limbs {limbs} is too many: at most {MAX_LIMBS}")
    # Where Montgomery's form is allowed, it is always the faster.
    reductions = (
        reduction for reduction in REDUCTIONS.values() if reduction is not FoldByWeights or layout == "plain"
    )
    plans = (plan.in_layout(layout) for reduction in reductions if (plan := reduction.offer(prime, limbs)))
    return sorted((price(plan, style) for plan in plans if plan), key=lambda offer: offer.cost)


@functools.cache
def price(plan: FieldPlan, style: Style) -> Offer:
    build = Builder(style, plan.prime)
    reduction = reduction_for(plan)
    product = declare(build, [Value() for _ in range(word_count(plan.bound**2))], plan.bound**2)
    reduction.shrink(build, reduction.narrow(build, product), plan.bound)
    cost = cost_of(build.ops)
    if plan.is_montgomery:
        cost += cost // 4 + 1  # each row waits for the one before, and bytes need converting
    return Offer(plan, count_multiplications(build.ops), cost)
