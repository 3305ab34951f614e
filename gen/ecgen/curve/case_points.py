"""Finds the points of one case of role_decision.py's check of a formula, in the curve's own field.

A case is given by a chain: polynomials in triangular form, each of which brings in one new unknown (see
script/checking/cases.py). So its points are found by taking roots for one unknown after another.
"""

from collections.abc import Iterator, Mapping, Sequence

from ecgen.field.element import Element, Field
from ecgen.script.checking.points import Relation

Values = Mapping[int, Element]  # by unknown
Chain = Sequence[Relation]  # from the lowest unknown up

_MAX_DEGREE = 24


def _unknowns_of(relation: Relation) -> set[int]:
    return {unknown for monomial in relation.terms for unknown, exponent in enumerate(monomial) if exponent}


def finite_part(chain: Chain, known: set[int]) -> Chain:
    """The relations that depend on no free unknown, and so have finitely many solutions."""
    part = []
    for relation in chain:
        if _unknowns_of(relation) <= known | {relation.variable}:
            part.append(relation)
            known = known | {relation.variable}
    return part


def is_solvable(chain: Chain) -> bool:
    return all(relation.degree <= _MAX_DEGREE for relation in chain)


def solutions(chain: Chain, values: Values, field: Field) -> Iterator[Values]:
    """Every solution of the chain that extends `values`. Those with a leading coefficient 0 belong to other cases."""
    if not chain:
        yield values
        return
    relation, *rest = chain
    coefficients = relation.coefficients(values.__getitem__, field)
    if coefficients[-1]:
        for root in field.roots(coefficients):
            yield from solutions(rest, {**values, relation.variable: root}, field)
