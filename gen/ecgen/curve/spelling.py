"""Numbers in the shortest form that a curve file accepts."""

import math

from ecgen.field.element import Element, reconstructed

_DECIMAL_LIMIT = 1 << 63  # TOML's integers end here
_FRACTION_LIMIT = 1 << 32


def spell_integer(value: int) -> str:
    return str(value) if abs(value) < _DECIMAL_LIMIT else hex(value)


def spell_residue(value: int, prime: int) -> str:
    """A small integer of either sign, or a fraction of two, where the residue is one."""
    # Well below sqrt(p), so that a fraction is no coincidence.
    limit = min(_FRACTION_LIMIT, math.isqrt(prime) >> 8)
    nearest = value - prime if 2 * value > prime else value
    numerator, denominator = reconstructed(value, prime, limit)
    if 1 < abs(denominator) <= limit and abs(nearest) > limit**2:
        return f"{numerator if denominator > 0 else -numerator}/{abs(denominator)}"
    return spell_integer(nearest if -nearest < min(_DECIMAL_LIMIT, max(4, math.isqrt(prime) << 4)) else value)


def spell_element(element: Element) -> str:
    parts = [spell_residue(part, element.field.prime) for part in element.parts]
    return parts[0] if len(parts) == 1 else f"[{', '.join(parts)}]"


def toml_number(spelling: str) -> str:
    return spelling if spelling.removeprefix("-").isdecimal() and len(spelling) < 19 else f'"{spelling}"'


def toml_element(element: Element) -> str:
    parts = [toml_number(spell_residue(part, element.field.prime)) for part in element.parts]
    return parts[0] if len(parts) == 1 else f"[{', '.join(parts)}]"
