"""Finds the points of one case of a role's exact check, in the curve's own field.

A case is given by a chain: polynomials in triangular form, each of which brings in one new unknown (see
script/checking/cases.py). So its points are found by taking roots for one unknown after another.
"""

from collections.abc import Iterator, Mapping, Sequence

from ecgen.field.element import Element, Field
from ecgen.script.checking.algebra import Polynomial

Values = Mapping[int, Element]  # by unknown
Chain = Sequence[tuple[int, Polynomial]]  # each relation's main unknown, from the lowest up

_MAX_DEGREE = 24


def _unknowns_of(polynomial: Polynomial) -> set[int]:
    return {unknown for unknown, degree in enumerate(polynomial.degrees()) if degree}


def _value_of(polynomial: Polynomial, values: Values, field: Field) -> Element:
    total = field(0)
    for monomial, coefficient in polynomial.items():
        term = field(int(coefficient))
        for unknown, exponent in enumerate(monomial):
            if exponent:
                term *= values[unknown] ** exponent
        total += term
    return total


def finite_part(chain: Chain, known: set[int]) -> Chain:
    """The relations that depend on no free unknown, and so have finitely many solutions."""
    part = []
    for unknown, polynomial in chain:
        if _unknowns_of(polynomial) <= known | {unknown}:
            part.append((unknown, polynomial))
            known = known | {unknown}
    return part


def is_solvable(chain: Chain) -> bool:
    return all(polynomial.degree(unknown) <= _MAX_DEGREE for unknown, polynomial in chain)


def solutions(chain: Chain, values: Values, field: Field) -> Iterator[Values]:
    """Every solution of the chain that extends `values`.
    Those at which a leading coefficient is 0 belong to other cases."""
    if not chain:
        yield values
        return
    (unknown, polynomial), *rest = chain
    degree = polynomial.degree(unknown)
    coefficients = [_value_of(polynomial.coeff_wrt(unknown, n), values, field) for n in range(degree + 1)]
    if coefficients[-1]:
        for root in field.roots(coefficients):
            yield from solutions(rest, {**values, unknown: root}, field)
