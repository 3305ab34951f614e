"""What makes a valid curve weak."""

import math

from ecgen.field.element import Field
from ecgen.field.factoring import Bounded

MIN_RHO_BITS = 100
MAX_WEAK_EMBEDDING_DEGREE = 100
MIN_PAIRING_FIELD_BITS = 2048


def rho_bits(order: int, class_size: int = 2) -> float:
    """log2 of the additions that Pollard's rho takes on classes of points: sqrt(pi*order/4) with the negation map.

    Rounded down to a tenth, so that it never overstates. That is also what NUMS' tables show.
    """
    return math.floor(5 * (math.log2(order) + math.log2(math.pi / (2 * class_size)))) / 10


def small_embedding_degree(field_size: int, order: int) -> int | None:
    degrees = range(1, MAX_WEAK_EMBEDDING_DEGREE + 1)
    return next((k for k in degrees if pow(field_size, k, order) == 1), None)


def group_warnings(field: Field, order: int) -> tuple[list[str], list[str]]:
    """The group's weaknesses, and then the cautions that are no cause to refuse it."""
    causes, cautions = [], []
    if rho_bits(order) < MIN_RHO_BITS:
        causes.append(f"Pollard's rho takes about 2^{rho_bits(order):.1f} steps, below 2^{MIN_RHO_BITS}")
    if order == field.prime:
        causes.append("it is anomalous (the order equals p), so discrete logarithms are easy")
    if degree := small_embedding_degree(field.size, order):
        # Over F_{p^2}, the pairing's values may lie in a field half as large as the degree suggests.
        bits = (field.prime ** (small_embedding_degree(field.prime, order) or 2 * degree)).bit_length()
        cause = (
            f"its embedding degree is {degree}, so a pairing moves discrete logarithms to a finite field"
            f" of {bits} bits"
        )
        if bits < MIN_PAIRING_FIELD_BITS:
            causes.append(cause)
        else:
            meaning = "it is only as strong as that field, and decisional Diffie-Hellman may be easy"
            cautions.append(f"the curve is pairing-friendly: {cause}; {meaning}")
    return [f"the curve is weak: {cause}" for cause in causes], cautions


def twist_fault(field: Field, order: Bounded) -> str | None:
    """Why the quadratic twist is weak, or None. An x-only key exchange computes there whenever its peer wants.

    `order` is the largest prime factor of the twist's number of points.
    """
    if rho_bits(order.high) < MIN_RHO_BITS:
        return f"the twist is weak: Pollard's rho takes under 2^{rho_bits(order.high) + 0.1:.1f} steps there"
    if not order.exact:
        return "the twist may be weak: its number of points has a composite part that did not split"
    if order.low == field.prime:
        return "the twist is weak: it is anomalous"
    if degree := small_embedding_degree(field.size, order.low):
        return f"the twist is weak: its embedding degree is {degree}"
    return None
