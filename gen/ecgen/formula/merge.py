"""Merges neighbouring linear steps, and finds the sums of products that can share a reduction.

A linear node is a sum of small multiples of other nodes. A product is wide while it is at double length, unreduced.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from ecgen.formula.dag import MAX_COEFFICIENT, MAX_HALVINGS, Dag, DagNode
from ecgen.graphs import reachable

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


def reuse_doubles(dag: Dag) -> None:
    """Where 2a is an output, and so is reduced anyway, 3a is one more addition."""
    multiples = {
        next(iter(node.terms.items())): index
        for index in dag.outputs
        if len((node := dag.nodes[index]).terms) == 1 and not node.constant
    }
    for (term, factor), index in multiples.items():
        if factor == 3 and (double := multiples.get((term, Fraction(2)), index)) < index:
            dag.nodes[index].terms = {double: Fraction(1), term: Fraction(1)}


def _absorb(node: DagNode, inner_index: int, inner: DagNode, prime: int) -> None:
    """Puts the inner sum's terms into `node`, unless the result would be too long or cost more."""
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


def unreduced(dag: Dag, readers: Mapping[int, list[int]], through_sums: bool) -> set[int]:
    """The nodes to keep at double length, because the sums that read them take fewer reductions than they would.

    With `through_sums`, sums of such nodes may stay so too. Each of `_groups` is kept wide or not as a whole.
    """

    def is_summed(index: int) -> bool:
        return all(
            reader >= 0 and 0 < abs(dag.nodes[reader].terms.get(index, Fraction(0))) <= _MAX_WIDE_COEFFICIENT
            for reader in readers[index]
        )

    products = {index for index in readers if dag.nodes[index].kind == "product" and is_summed(index)}
    wide = {
        index
        for group in _groups(dag, readers, products)
        if _saving(dag, readers, group) > 0
        for index in group
    }
    if not through_sums:
        return wide
    candidates = set(products)
    for index in readers:
        node = dag.nodes[index]
        is_whole = all(c.denominator == 1 and term in candidates for term, c in node.terms.items())
        if node.terms and is_whole and not node.constant and is_summed(index):
            candidates.add(index)
    for group in _groups(dag, readers, candidates):
        # A sum at double length costs more, so those that save nothing are reduced as before.
        for index in sorted(group - products, reverse=True):
            if group.isdisjoint(readers[index]) and _saving(dag, readers, group - {index}) >= _saving(
                dag, readers, group
            ):
                group.remove(index)
        if _saving(dag, readers, group) > _saving(dag, readers, group & wide):
            wide |= group
    return wide


def _groups(dag: Dag, readers: Mapping[int, list[int]], nodes: set[int]) -> Iterator[set[int]]:
    """Splits the nodes into groups. Two are in one group if one reads the other, or if a sum reads both."""

    def neighbours(index: int) -> set[int]:
        sums = (index, *readers[index])
        return nodes.intersection([*sums, *(term for total in sums for term in dag.nodes[total].terms)])

    pending = set(nodes)
    while pending:
        group = reachable([pending.pop()], neighbours)
        pending -= group
        yield group


def _saving(dag: Dag, readers: Mapping[int, list[int]], wide: set[int]) -> int:
    """The reductions that keeping these nodes at double length saves.

    Each product among them loses its own, and each sum that reads them but is not among them needs one.
    """
    ends = {reader for index in wide for reader in readers[index]} - wide
    return sum(dag.nodes[index].kind == "product" for index in wide) - len(ends)
