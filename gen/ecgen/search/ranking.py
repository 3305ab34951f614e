"""What the generator would make of a prime, for comparing candidates."""

from typing import Any

from ecgen.library.explain import ladder_reductions
from ecgen.limb.reductions.choice import plan_field
from ecgen.search.primes import FoundPrime


def describe_prime(prime: FoundPrime) -> dict[str, Any]:
    plan = plan_field(prime.value)
    return {
        "prime": prime.spelling,
        "value": str(prime.value),
        "bits": plan.bits,
        "mod4": prime.value % 4,
        "limbs": plan.limbs,
        "spare_bits": plan.spare_bits,
        "reduction": plan.reduction,
        "ladder_step": ladder_reductions(plan),
    }
