"""Merges neighbouring linear steps, and finds the sums of products that can share a reduction."""

from collections.abc import Mapping
from fractions import Fraction

from ecgen.formula.dag import MAX_COEFFICIENT, MAX_HALVINGS, Dag, Node

MAX_TERMS = 5  # with the result, the pointers that fit the argument registers of a shared kernel
_MAX_WIDE_COEFFICIENT = 16


def merge_linear_steps(dag: Dag) -> None:
    """A linear node that only one linear node reads becomes part of it: a - 2b, 3a/2, a - b - 2c."""
    readers = dag.readers()
    for index in readers:
        node = dag.nodes[index]
        for inner_index in list(node.terms):
            inner = dag.nodes[inner_index]
            if inner.kind == "linear" and len(readers[inner_index]) == 1 and inner_index in node.terms:
                _absorb(node, inner_index, inner, dag.prime)


def _absorb(node: Node, inner_index: int, inner: Node, prime: int) -> None:
    factor = node.terms[inner_index]
    if abs(factor.numerator) > 1 and len(inner.terms) > 1:
        return  # 3(a + b) is cheaper than 3a + 3b
    terms = {index: coefficient for index, coefficient in node.terms.items() if index != inner_index}
    for index, coefficient in inner.terms.items():
        terms[index] = terms.get(index, Fraction(0)) + factor * coefficient
    terms = {index: coefficient for index, coefficient in terms.items() if coefficient}
    if len(terms) <= MAX_TERMS and all(
        abs(c.numerator) < MAX_COEFFICIENT and c.denominator <= 1 << MAX_HALVINGS for c in terms.values()
    ):
        node.terms = terms
        node.constant += inner.constant * factor.numerator * pow(factor.denominator, -1, prime)
        node.constant %= prime


def unreduced_products(dag: Dag, readers: Mapping[int, list[int]]) -> set[int]:
    """The products to keep at double length, because the sums that read them are fewer than they are."""

    def is_summed(index: int) -> bool:
        return dag.nodes[index].kind == "product" and all(
            reader >= 0 and 0 < abs(dag.nodes[reader].terms.get(index, Fraction(0))) <= _MAX_WIDE_COEFFICIENT
            for reader in readers[index]
        )

    pending = {index for index in readers if is_summed(index)}
    wide: set[int] = set()
    while pending:
        group, sums = [pending.pop()], set()
        for product in group:
            for reader in readers[product]:
                sums.add(reader)
                found = pending.intersection(dag.nodes[reader].terms)
                pending -= found
                group += found
        if len(sums) < len(group):
            wide.update(group)
    return wide
