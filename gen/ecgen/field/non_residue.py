"""Reads the choice of i^2 in F_{p^2}."""

from ecgen.errors import InputError, errors_about, excerpt
from ecgen.field.element import Field
from ecgen.field.expression import parse_integer
from ecgen.field.plan import imaginary_square

_SMALL = 32


def read_non_residue(text: str, prime: int) -> int | None:
    """Reads i^2 as the residue nearest to 0. The default is None, so that one field has one description."""
    value = (parse_integer(text) + prime // 2) % prime - prime // 2
    if not _is_non_residue(value, prime):
        examples = small_non_residues(prime)[:3] or [imaginary_square(prime)]
        raise InputError(
            f"{excerpt(text)} is a square modulo p, so it cannot be i^2; "
            f"use a non-residue, such as {', '.join(map(str, examples))}"
        )
    return None if (value - imaginary_square(prime)) % prime == 0 else value


def option_non_residue(text: str | None, prime: int) -> int | None:
    with errors_about("--non-residue"):
        return None if text is None else read_non_residue(text, prime)


def small_non_residues(prime: int) -> list[int]:
    """The non-residues from -32 to 32, the smallest in magnitude first."""
    sizes = range(1, min(_SMALL, prime // 2) + 1)
    return [value for size in sizes for value in (-size, size) if _is_non_residue(value, prime)]


def _is_non_residue(value: int, prime: int) -> bool:
    return not Field(prime)(value).is_square()
