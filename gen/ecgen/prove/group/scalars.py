"""The kernels that compute on a scalar as an exact integer: its range test, and its recoding into odd parts.

A part of n bits holds the number U, and stands for K = 2U + 1 - 2^n; see `multiples.py`. The recoding first finds a
`half` H with 2H = k modulo the order r. Then the only part is K = 2H - r. With an endomorphism, each part is
K_j = 2 v_j + 1 instead, where v is the short vector that Babai's rounding leaves of (H + offset, 0, ...).
"""

import math
from dataclasses import dataclass
from fractions import Fraction

from ecgen.prove.core.kernel import KernelProof
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.words import WORD, Form, linear, whole
from ecgen.prove.group.curve import Group
from ecgen.prove.group.lattice import inverse_basis


def _require(proof: KernelProof, gap: Form, modulus: int, what: str) -> None:
    if not proof.words.vanishes(gap, modulus):
        raise NotProved(f"{what} is not shown to be what its formula says")


def check_range_test(proof: KernelProof, order: int) -> None:
    """The kernel's flag must say whether k is below the order, and its output must be k times that flag."""
    proof.check_claims()
    (given,), (kept, (is_below,)) = proof.given, proof.stored()
    if not proof.is_borrow(is_below, given, order):
        raise NotProved("its flag is not shown to be a borrow")
    for word, source in zip(kept, given, strict=True):
        gap = linear((-1, whole([word])), (1, proof.words.product(is_below, source)))
        _require(proof, gap, WORD, "its output")


@dataclass(frozen=True)
class BabaiRounding:
    """From (T, 0, ...), row i of the basis is subtracted (T multipliers[i] + 2^(shift - 1)) >> shift times."""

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
        """Bounds each |K_j|. v is the sum of the rows, each times the rounding error of its count. T is below 2r."""
        errors = [
            Fraction(1, 2) + 2 * self.group.order * abs(Fraction(multiplier, 1 << self.shift) - ratio)
            for multiplier, ratio in zip(self.multipliers, inverse_basis(self.group)[0], strict=True)
        ]
        return tuple(
            2 * math.floor(sum(error * abs(entry) for error, entry in zip(errors, column, strict=True))) + 1
            for column in zip(*self.group.basis, strict=True)
        )


def _half(proof: KernelProof, order: int, largest: int, clamp: tuple[int, int] | None = None) -> Form:
    """Checks and returns H <= `largest`. A `clamp` (low, top) first clears k's `low` lowest bits and sets bit `top`."""
    proof.check_claims()
    half, scalar = proof.claims.named("half"), whole(proof.given[0])
    if clamp:
        low, top = clamp
        cleared = (
            (-(WORD**index), proof.words.field(word, 0, min(64, low - 64 * index)))
            for index, word in enumerate(proof.given[0][: -(-low // 64)])
        )
        scalar = linear((1, scalar), *cleared, plus=1 << top)
    _require(proof, linear((-2, whole(half.words)), (1, scalar)), order, "half the scalar")
    if half.high > largest:
        raise NotProved("half the scalar may be too large")
    return whole(half.words)


def check_odd_part(
    proof: KernelProof, order: int, length: int, bound: int, clamp: tuple[int, int] | None
) -> None:
    """K = 2H - r lies between -r and the bound. So U fits its words, and a check modulo their span suffices."""
    if not order <= bound < 1 << length or order % 2 == 0:
        raise NotProved("its part has too few bits")
    half, (part,) = _half(proof, order, (bound + order) // 2, clamp), proof.stored()
    gap = linear((-1, whole(part)), (1, half), plus=((1 << length) - 1 - order) // 2)
    _require(proof, gap, WORD ** len(part), "its part")


def check_split(proof: KernelProof, splitting: BabaiRounding, length: int) -> None:
    """U_j = v_j + 2^(n - 1) fits its words. So it, and each basis row's count, need be right only modulo their span."""
    group, parts, shift = splitting.group, proof.stored(), splitting.shift
    if max(splitting.bounds) >= 1 << length:
        raise NotProved("its parts have too few bits")
    half, span, counts = _half(proof, group.order, group.order - 1), WORD ** len(parts[0]), []
    for row, multiplier in enumerate(splitting.multipliers):
        scaled = proof.claims.named(f"scaled{row}").words
        rounding = splitting.offset * multiplier + (1 << shift - 1)
        gap = linear((-1, whole(scaled)), (multiplier, half), plus=rounding)
        _require(proof, gap, span << shift, f"the count of row {row}")
        counts.append(whole(scaled[shift // 64 :]))
    for j, part in enumerate(parts):
        start = linear((1, half), plus=splitting.offset) if j == 0 else {}
        rows = ((-basis_row[j], count) for count, basis_row in zip(counts, group.basis, strict=True))
        _require(proof, linear((-1, whole(part)), (1, start), *rows, plus=1 << length - 1), span, f"part {j}")
