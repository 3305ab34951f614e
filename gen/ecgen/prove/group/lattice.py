"""The lattice of all v with v_0 + v_1 lambda + ... = 0 modulo the order. It bounds the parts of a split scalar."""

import functools
import itertools
import math
from collections.abc import Sequence
from fractions import Fraction

from ecgen.prove.core.listing import NotProved
from ecgen.prove.group.curve import Group

_MOST_PARTS = 4


def _determinant(rows: Sequence[Sequence[int]]) -> int:
    """By Leibniz's formula."""
    return sum(
        (-1) ** sum(a > b for a, b in itertools.combinations(columns, 2))
        * math.prod(row[column] for row, column in zip(rows, columns, strict=True))
        for columns in itertools.permutations(range(len(rows)))
    )


@functools.cache
def inverse_basis(group: Group) -> list[list[Fraction]]:
    """Row j holds the coordinates, in the basis, of the vector whose entry j alone is 1.

    The lattice has the order as its index. So rows that lie in it and have that determinant span all of it.
    """
    basis, size = group.basis or ((group.order,),), range(group.dimension)
    if group.dimension > _MOST_PARTS or any(len(row) != group.dimension for row in basis):
        raise NotProved("the manifest's basis has the wrong shape")
    determinant = _determinant(basis)
    sums = (sum(entry * group.eigenvalue**j for j, entry in enumerate(row)) for row in basis)
    if abs(determinant) != group.order or any(total % group.order for total in sums):
        raise NotProved("the manifest's basis is not one of the endomorphism's lattice")

    def by_cramers_rule(j: int, i: int) -> Fraction:
        unit = [int(column == j) for column in size]
        return Fraction(_determinant([*basis[:i], unit, *basis[i + 1 :]]), determinant)

    return [[by_cramers_rule(j, i) for i in size] for j in size]


def has_only_zero_within(group: Group, box: Sequence[int]) -> bool:
    """Whether 0 is shown to be the only vector of the lattice with |v_j| <= box[j] for each j.

    It is if the coordinates of all such vectors in the basis lie between -1 and 1, as they are integers.
    """
    return all(
        sum(side * abs(entry) for side, entry in zip(box, column, strict=True)) < 1
        for column in zip(*inverse_basis(group), strict=True)
    )
