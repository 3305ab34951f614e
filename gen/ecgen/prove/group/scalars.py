"""The kernels that compute on a scalar as an exact integer: its range test, and its recoding into odd parts.

A part of n bits holds the number U, and stands for K = 2U + 1 - 2^n; see `multiples.py`. The recoding first finds a
`half` H with 2H = k modulo the order r. Then the only part is K = 2H - r. With an endomorphism, each part is
K_j = 2 v_j + 1 instead, where v is the short vector that Babai's rounding leaves of (H + offset, 0, ...).
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ecgen.prove.core.kernel import KernelProof
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.words import ONE, WORD, Word, combine, terms_of
from ecgen.prove.group.curve import Group
from ecgen.prove.group.lattice import inverse_basis

_Terms = list[tuple[int, Word]]


def _times(factor: int, words: Iterable[Word]) -> _Terms:
    return [(factor * WORD**position, word) for position, word in enumerate(words)]


def _require(proof: KernelProof, terms: _Terms, modulus: int, what: str) -> None:
    if not proof.words.vanishes(combine(terms), modulus):
        raise NotProved(f"{what} is not shown to be what its formula says")


def check_range_test(proof: KernelProof, order: int) -> None:
    """If k - r + 2^n b is some number of n bits, then the bit b says whether k is below r. The output is b k."""
    proof.check_claims()
    (given,), (kept, (is_below,)), rest = proof.given, proof.stored(), proof.claims.named("rest").words
    span = WORD ** len(given)
    if is_below.high > 1 or len(rest) > len(given):
        raise NotProved("its flag is not shown to be a borrow")
    _require(
        proof, [*_times(1, given), *_times(-1, rest), (-order, ONE), (span, is_below)], 4 * span, "its flag"
    )
    for word, source in zip(kept, given, strict=True):
        _require(proof, [(-1, word), *terms_of(proof.words.product(is_below, source))], WORD, "its output")


@dataclass(frozen=True)
class BabaiRounding:
    """Babai's rounding takes row i of the basis (T multipliers[i] + 2^(shift - 1)) >> shift times."""

    group: Group

    @property
    def offset(self) -> int:
        """T = H + offset, so that the 1 in each part 2 v_j + 1 is made up for."""
        group = self.group
        return (
            -sum(group.eigenvalue**j for j in range(group.dimension)) * pow(2, -1, group.order) % group.order
        )

    @property
    def shift(self) -> int:
        return 64 * (-(-self.group.order.bit_length() // 64) + 1)

    @property
    def multipliers(self) -> list[int]:
        return [round(ratio * (1 << self.shift)) for ratio in inverse_basis(self.group)[0]]

    @property
    def bounds(self) -> tuple[int, ...]:
        """v is the sum of the rows, each times the error with which its count was rounded. T is below 2r."""
        errors = [
            Fraction(1, 2) + 2 * self.group.order * abs(Fraction(multiplier, 1 << self.shift) - ratio)
            for multiplier, ratio in zip(self.multipliers, inverse_basis(self.group)[0], strict=True)
        ]
        return tuple(
            2 * math.floor(sum(error * abs(entry) for error, entry in zip(errors, column, strict=True))) + 1
            for column in zip(*self.group.basis, strict=True)
        )


def _half(
    proof: KernelProof, order: int, largest: int, clamp: tuple[int, int] | None = None
) -> Sequence[Word]:
    """The words of H, which is at most `largest`. A clamp clears the low bits of k, and sets the one above it."""
    proof.check_claims()
    half, scalar = proof.claims.named("half"), _times(1, proof.given[0])
    if clamp:
        low, top = clamp
        scalar.append((1 << top, ONE))
        for index, word in enumerate(proof.given[0][: -(-low // 64)]):
            scalar += terms_of(proof.words.field(word, 0, min(64, low - 64 * index)), -(WORD**index))
    _require(proof, [*_times(-2, half.words), *scalar], order, "half the scalar")
    if half.high > largest:
        raise NotProved("half the scalar may be too large")
    return half.words


def check_odd_part(
    proof: KernelProof, order: int, length: int, bound: int, clamp: tuple[int, int] | None
) -> None:
    """K = 2H - r lies between -r and the bound. So U fits its words, and is settled by its residue there."""
    if not order <= bound < 1 << length or order % 2 == 0:
        raise NotProved("its part has too few bits")
    half, (part,) = _half(proof, order, (bound + order) // 2, clamp), proof.stored()
    terms = [*_times(-1, part), *_times(1, half), (((1 << length) - 1 - order) // 2, ONE)]
    _require(proof, terms, WORD ** len(part), "its part")


def check_split(proof: KernelProof, splitting: BabaiRounding, length: int) -> None:
    """U_j = v_j + 2^(n - 1) fits its words, so it is settled by its residue there, and that by those of the counts."""
    group, parts, shift = splitting.group, proof.stored(), splitting.shift
    if max(splitting.bounds) >= 1 << length:
        raise NotProved("its parts have too few bits")
    half, span, counts = _half(proof, group.order, group.order - 1), WORD ** len(parts[0]), []
    for row, multiplier in enumerate(splitting.multipliers):
        scaled = proof.claims.named(f"scaled{row}").words
        rounding = splitting.offset * multiplier + (1 << shift - 1)
        terms = [*_times(-1, scaled), *_times(multiplier, half), (rounding, ONE)]
        _require(proof, terms, span << shift, f"the count of row {row}")
        counts.append(scaled[shift // 64 :])
    for j, part in enumerate(parts):
        terms = [*_times(-1, part), (1 << length - 1, ONE)]
        if j == 0:
            terms += [*_times(1, half), (splitting.offset, ONE)]
        for count, basis_row in zip(counts, group.basis, strict=True):
            terms += _times(-basis_row[j], count)
        _require(proof, terms, span, f"part {j}")
