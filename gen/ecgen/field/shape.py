"""The shape of a number, such as 2^m - c, found from its value; and its 64-bit words."""

from dataclasses import dataclass
from enum import StrEnum

WORD_BITS = 64
WORD = 1 << WORD_BITS
_MAX_SOLINAS_TERMS = 6
_SMALL_COFACTOR_BITS = 10


class Kind(StrEnum):
    MERSENNE = "Mersenne"
    PSEUDO_MERSENNE = "pseudo-Mersenne"
    SOLINAS = "Solinas"
    MONTGOMERY_FRIENDLY = "Montgomery-friendly"
    GENERAL = "general"


@dataclass(frozen=True)
class Shape:
    kind: Kind
    spelling: str


def word_count(value: int) -> int:
    return -(-value.bit_length() // WORD_BITS)


def to_words(value: int, count: int) -> list[int]:
    return [(value >> WORD_BITS * i) % WORD for i in range(count)]


def trailing_zeros(value: int) -> int:
    return (value & -value).bit_length() - 1


def signed_powers(value: int) -> list[tuple[int, int]]:
    """The fewest (sign, exponent) pairs whose powers of two sum to `value`, highest first."""
    terms = []
    while value:
        exponent = trailing_zeros(value)
        sign = 2 - (value >> exponent) % 4
        terms.append((sign, exponent))
        value -= sign << exponent
    return terms[::-1]


def shape_of(number: int) -> Shape:
    bits = number.bit_length()
    below, above = (1 << bits) - number, number - (1 << bits - 1)
    if below == 1:
        return Shape(Kind.MERSENNE, f"2^{bits}-1")
    if below < WORD and 2 * below.bit_length() <= bits:
        return Shape(Kind.PSEUDO_MERSENNE, f"2^{bits}-{below}")
    zeros = trailing_zeros(number + 1)
    if zeros >= WORD_BITS and bits - zeros <= _SMALL_COFACTOR_BITS:
        return Shape(Kind.MONTGOMERY_FRIENDLY, f"{(number + 1) >> zeros}*2^{zeros}-1")
    if zeros >= WORD_BITS and bits - zeros <= WORD_BITS:
        return Shape(Kind.MONTGOMERY_FRIENDLY, f"2^{zeros}*(2^{bits - zeros}-{below >> zeros})-1")
    if 0 < above < WORD and 4 * above.bit_length() <= bits and bits > 32:
        return Shape(Kind.GENERAL, f"2^{bits - 1}+{above}")
    terms = signed_powers(number)
    if bits > 32 and len(terms) <= _MAX_SOLINAS_TERMS:
        text = "".join(("+" if sign > 0 else "-") + (f"2^{e}" if e else "1") for sign, e in terms)
        return Shape(Kind.SOLINAS, text[1:])
    if zeros >= WORD_BITS:
        return Shape(Kind.MONTGOMERY_FRIENDLY, f"2^{zeros}*{_spell_cofactor((number + 1) >> zeros)}-1")
    return Shape(Kind.GENERAL, str(number) if number < WORD else hex(number))


def _spell_cofactor(cofactor: int) -> str:
    threes, rest = 0, cofactor
    while rest % 3 == 0:
        threes, rest = threes + 1, rest // 3
    if rest >= WORD or threes < 2:
        return hex(cofactor)
    return f"3^{threes}" + (f"*{rest}" if rest > 1 else "")
