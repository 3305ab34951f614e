"""Linear algebra modulo p that recovers values from sums of them, so that a loop need not keep both in lanes."""

from collections.abc import Sequence

from flint import fmpz_mod_ctx, fmpz_mod_mat

from ecgen.lanes.packed.products import Sum


def _matrix(sums: Sequence[Sum], size: int, prime: int) -> fmpz_mod_mat:
    return fmpz_mod_mat([[dict(own).get(k, 0) for k in range(size)] for own in sums], fmpz_mod_ctx(prime))


def basis_among(sums: Sequence[Sum], size: int, prime: int) -> list[Sum]:
    """The first of these that are independent. They are sums of `size` values."""
    basis: list[Sum] = []
    for own in sums:
        if len(basis) < size and _matrix([*basis, own], size, prime).rank() > len(basis):
            basis.append(own)
    return basis


def in_basis(basis: Sequence[Sum], prime: int) -> list[Sum]:
    """Each value, as a sum of the members of the basis."""
    rows = _matrix(basis, len(basis), prime).inv().tolist()
    return [tuple((k, int(factor)) for k, factor in enumerate(row) if factor != 0) for row in rows]
