"""The lattice of the ways to write 0 as v_0 + v_1 lambda + ... modulo the order, and Babai's rounding in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from flint import fmpq_mat, fmpz_mat

from ecgen.field.shape import WORD_BITS, word_count

Vector = tuple[int, ...]

_LOVASZ = Fraction(99, 100)


@dataclass(frozen=True)
class Lattice:
    """Splits a scalar k into short *parts* v_j, with k = sum of v_j lambda^j: (k, 0, ...) minus a near lattice vector.

    That vector's coordinates in the basis would be k * inverse[0][i], were they not integers. They are found as
    k * multipliers[i] >> shift, and rounded to the nearest integer.
    """

    order: int
    eigenvalue: int  # lambda, by which the curve's endomorphism multiplies a point
    basis: tuple[Vector, ...]

    @property
    def dimension(self) -> int:
        return len(self.basis)

    @cached_property
    def inverse(self) -> list[list[Fraction]]:
        return _inverse(self.basis)

    @property
    def shift(self) -> int:
        """The multipliers are scaled by 2^shift: a word more than a scalar has, so the error is below 2^-65."""
        return WORD_BITS * (word_count(self.order) + 1)

    @property
    def multipliers(self) -> list[int]:
        return [round(ratio * (1 << self.shift)) for ratio in self.inverse[0]]

    @property
    def odd_offset(self) -> int:
        """What to add to k/2 before it is split into parts v_j, so that the odd numbers 2 v_j + 1 are parts of k."""
        total = sum(self.eigenvalue**j for j in range(self.dimension))
        return -total * pow(2, -1, self.order) % self.order

    def bounds(self, odd: bool) -> list[int]:
        """The greatest magnitude of each part of a scalar below the order; with `odd`, of each odd part."""
        largest = 2 * self.order if odd else self.order - 1  # of what is split
        errors = [
            Fraction(1, 2) + largest * abs(Fraction(multiplier, 1 << self.shift) - ratio)
            for multiplier, ratio in zip(self.multipliers, self.inverse[0], strict=True)
        ]
        bounds = (math.floor(_dot(errors, [*map(abs, column)])) for column in zip(*self.basis, strict=True))
        return [2 * bound + 1 if odd else bound for bound in bounds]

    def bits(self, odd: bool) -> int:
        return max(self.bounds(odd)).bit_length()

    def has_only_zero_within(self, box: Sequence[int]) -> bool:
        """Whether it is certain that the box |v_j| <= box[j] holds no vector of the lattice but 0."""
        return all(_dot(box, [*map(abs, column)]) < 1 for column in zip(*self.inverse, strict=True))


def reduced_lattice(order: int, eigenvalue: int, dimension: int) -> Lattice:
    """The lattice with a short basis. Each row has the sign that makes its multiplier positive."""
    rows = [[order] + [0] * (dimension - 1)]
    rows += [
        [-pow(eigenvalue, i, order), *(int(i == j) for j in range(1, dimension))] for i in range(1, dimension)
    ]
    _reduce(rows)
    signs = [-1 if ratio < 0 else 1 for ratio in _inverse(rows)[0]]
    return Lattice(
        order, eigenvalue, tuple(tuple(sign * x for x in row) for sign, row in zip(signs, rows, strict=True))
    )


def _dot(left: Sequence[int | Fraction], right: Sequence[int | Fraction]) -> Fraction:
    return Fraction(sum(x * y for x, y in zip(left, right, strict=True)))


def _reduce(rows: list[list[int]]) -> None:
    """Lenstra, Lenstra and Lovasz's reduction, in place.

    FLINT's version uses floating point. This one is exact, so every machine generates the same constants.
    """
    k = 1
    while k < len(rows):
        for j in reversed(range(k)):
            # Gram and Schmidt's coefficient is the quotient of these two. It is rounded to the nearest integer.
            along, length = (_projected_dot(rows[:j], row, rows[j]) for row in (rows[k], rows[j]))
            quotient = (2 * along + length) // (2 * length)
            rows[k] = [x - quotient * y for x, y in zip(rows[k], rows[j], strict=True)]
        earlier, later = (_projected_dot(rows[: k - 1], row, row) for row in rows[k - 1 : k + 1])
        if later < _LOVASZ * earlier:
            rows[k - 1], rows[k], k = rows[k], rows[k - 1], max(1, k - 1)
        else:
            k += 1


def _projected_dot(rows: list[list[int]], u: list[int], v: list[int]) -> int:
    """The dot product of the parts of u and v that are orthogonal to the rows, times the rows' Gram determinant."""
    return int((fmpz_mat([*rows, u]) * fmpz_mat([*rows, v]).transpose()).det())


def _inverse(matrix: Sequence[Sequence[int]]) -> list[list[Fraction]]:
    return [
        [Fraction(int(entry.p), int(entry.q)) for entry in row]
        for row in fmpq_mat(fmpz_mat([list(row) for row in matrix])).inv().tolist()
    ]
