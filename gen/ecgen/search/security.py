"""The figures by which a curve is judged. Those that need a full factorisation may be only bounds."""

import math

from ecgen.curve.parameters import Curve
from ecgen.field.factoring import TRIAL_BITS, Bounded, factor, known_index


def embedding_degree(field_size: int, order: int) -> Bounded | None:
    """Bounds on the embedding degree, which divides the upper one. An anomalous curve has none."""
    if field_size % order == 0:
        return None
    factors = factor(order - 1)
    multiple = (order - 1) // known_index(field_size, order, factors)
    known = multiple // factors.rest
    if pow(field_size, known, order) == 1:
        return Bounded(known, known)
    return Bounded(known << TRIAL_BITS, multiple)


def cm_discriminant(curve: Curve) -> Bounded | None:
    """|D|, where trace^2 - 4q = D*f^2 and D is fundamental. None if Frobenius is an integer."""
    p, trace = curve.prime, curve.trace
    # Over F_{p^2} the number splits in two, and for a GLS curve one part is a square too large to find.
    parts = [4 * p - trace**2] if curve.extension_degree == 1 else [2 * p - trace, 2 * p + trace]
    if 0 in parts:
        return None
    odd_powers: set[int] = set()
    rest = 1
    for factors in map(factor, parts):
        odd_powers ^= {prime for prime, exponent in factors.primes.items() if exponent % 2}
        rest *= 1 if math.isqrt(factors.rest) ** 2 == factors.rest else factors.rest
    known = math.prod(odd_powers)
    # The rest is odd, so its unknown square factors do not change it modulo 4.
    if -known * rest % 4 != 1:
        known *= 4
    return Bounded(known, known) if rest == 1 else Bounded(known << TRIAL_BITS, known * rest)
