"""Chooses how to compute k_1 P_1 + ... + k_n P_n: Straus's method for few terms, and Pippenger's for more.

Straus's method gives each term a table of multiples. Pippenger's cuts the scalars into digits, and adds each term into
the bucket of its digit. Either costs a fixed amount and an amount for each term, counted in field products. The
buckets' additions may also run *in lanes*: several at once, one in each lane of a vector.
"""

import math
from dataclasses import dataclass

from ecgen.curve.plans import Naf

_WIDEST = 16  # wider digits would save few additions, and double the scratch
_ROUNDS = 16  # about how often a sum of a few terms hands pairs of points to the lanes
_FEWEST_BITS_IN_LANES = 32
_WORTHWHILE = 0.85  # lanes are used only if they are modelled to take at most this share of the time


@dataclass(frozen=True)
class _Costs:
    table_entry: float
    table_addition: float
    preparation: float  # of a term, for the buckets
    bucket_addition: float
    bucket_sum: float  # of a bucket, into the result
    fixed: float  # the inversions of the last, short batches
    round: float  # of handing pairs to the lanes once: an inversion, and the lanes that stay idle


_COSTS = {"weierstrass": _Costs(11, 12, 7, 6.5, 27, 400, 150), "edwards": _Costs(9, 8, 7, 7, 18, 40, 15)}


@dataclass(frozen=True)
class BucketRange:
    """From so many terms on, Pippenger's method with digits of this width is the cheapest."""

    least_terms: int
    width: int  # of a digit, in bits


_ON_A_TINY_CURVE = BucketRange(64, 2)  # where scalars are so short that buckets never win


def plan_buckets(model: str, bits: int, parts: int, naf: Naf) -> list[BucketRange]:
    """The width to take for each number of terms, where a scalar is split into `parts` parts of `bits` bits.

    Fewer terms than the first range's take Straus's method.
    """
    costs = _COSTS[model]
    by_straus = _straus(costs, bits, parts, naf)

    def line(width: int) -> tuple[float, float]:
        """Pippenger's cost as a line in the number of terms: its intercept and its slope."""
        digits = bits // width + 1
        buckets = (digits - 1 << width - 1) + (1 << bits % width)
        # A bucket's first point needs no addition.
        fixed = costs.fixed + buckets * (costs.bucket_sum - costs.bucket_addition)
        return fixed, costs.preparation + parts * digits * costs.bucket_addition

    # Each round finds the width whose line is the next to cross below the cheapest so far.
    ranges: list[BucketRange] = []
    fixed, slope = 0.0, by_straus
    while takeovers := [
        BucketRange(math.ceil((line(width)[0] - fixed) / (slope - line(width)[1])), width)
        for width in range(ranges[-1].width + 1 if ranges else 2, min(_WIDEST, bits + 1) + 1)
        if line(width)[1] < slope
    ]:
        ranges.append(min(takeovers, key=lambda takeover: (takeover.least_terms, -takeover.width)))
        fixed, slope = line(ranges[-1].width)
    return ranges or [_ON_A_TINY_CURVE]


def least_terms_in_lanes(model: str, bits: int, parts: int, naf: Naf, addition: float) -> int | None:
    """The fewest terms for which buckets in lanes win, if they ever do. `addition` is the cost of an addition there."""
    costs = _COSTS[model]
    if addition > _WORTHWHILE * costs.bucket_addition or bits < _FEWEST_BITS_IN_LANES:
        return None

    def in_lanes(terms: int) -> float:
        additions = min(
            (bits // width + 1) * (parts * terms + (1 << width - 1)) for width in range(2, _WIDEST)
        )
        return (
            _ROUNDS * costs.round
            + bits * costs.table_addition
            + terms * costs.preparation
            + additions * addition
        )

    by_straus = _straus(costs, bits, parts, naf)
    return next(
        (terms for terms in range(4, 1000) if in_lanes(terms) < _WORTHWHILE * terms * by_straus), None
    )


def _straus(costs: _Costs, bits: int, parts: int, naf: Naf) -> float:
    """The cost of one term by Straus's method."""
    return naf.entries * costs.table_entry + parts * bits / (naf.width + 1) * costs.table_addition
