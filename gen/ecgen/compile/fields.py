"""Plans a field. Of the reductions that fit its prime, all targets use the cheapest on the `leading` one."""

from dataclasses import replace

from ecgen.errors import InputError
from ecgen.field.plan import FieldPlan, LimbLayout
from ecgen.formula.choices import Choices
from ecgen.limb.reductions import choice
from ecgen.limb.reductions.choice import Offer
from ecgen.targets.registry import leading


def offers(prime: int, limbs: int | None = None, layout: LimbLayout = "private") -> list[Offer]:
    """Cheapest first."""
    return choice.priced_offers(prime, limbs, leading().style(Choices()), layout)


def plan_field(
    prime: int, limbs: int | None = None, choices: Choices | None = None, layout: LimbLayout = "private"
) -> FieldPlan:
    choices = choices or Choices()
    offered = (offer.plan for offer in offers(prime, limbs, layout))
    plan = next((plan for plan in offered if choices.reduction in ("auto", plan.reduction)), None)
    if plan is None:
        raise InputError(f"the reduction {choices.reduction!r} does not fit this prime")
    return replace(plan, bound=prime - 1, inner_bound=0) if choices.complete_reduction else plan
