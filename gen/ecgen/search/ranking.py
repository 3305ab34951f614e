"""What the generator would make of a prime, for comparing candidates."""

from typing import Any

from ecgen.compile.fields import plan_field
from ecgen.emit.explain import ladder_reductions
from ecgen.errors import InputError
from ecgen.measure.harness import Measurement
from ecgen.measure.products import time_products
from ecgen.progress import Report
from ecgen.search.primes import FoundPrime

MOST_TIMED = 64  # each is generated and built, and all run in one process
_SECONDS_PER_PRIME = 0.25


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


def rank_by_speed(rows: list[dict[str, Any]], report: Report) -> tuple[list[dict[str, Any]], Measurement]:
    """The described primes with their product's cycles, best throughput first; and how they were measured."""
    if len(rows) > MOST_TIMED:
        raise InputError(
            f"--bench times at most {MOST_TIMED} primes, not {len(rows)}; narrow --bits or --count"
        )
    seconds = max(1.0, _SECONDS_PER_PRIME * len(rows))
    timings, measurement = time_products([row["value"] for row in rows], seconds=seconds, report=report)
    ranked = sorted(zip(rows, timings, strict=True), key=lambda pair: pair[1].throughput.cycles.value)
    return [
        row | {"product": {"latency": timing.latency.to_json(), "throughput": timing.throughput.to_json()}}
        for row, timing in ranked
    ], measurement
