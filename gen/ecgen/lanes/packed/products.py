"""A formula as passes of products, with nothing but sums of small multiples between them.

A *pass* is one product of vectors. It does one of the formula's products in each *slot*, a lane or a pair of lanes. An
*atom* is an input or a product, known by its number. Every other value is a sum of multiples of atoms. A value has one
such sum for each state of the secret bit (see flags.py), so a choice by that bit costs no operation of its own.

For example, (a + b) c - 2ab takes one pass. Its atoms are a, b, c and the two products, and a + b is a sum of atoms.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ecgen.formula.dag import Dag, DagNode
from ecgen.formula.expand import residue
from ecgen.lanes.packed.flags import Flags

Sum = tuple[tuple[int, int], ...]  # atoms in order, each with its coefficient
Value = tuple[Sum, Sum]  # if the bit is 0, and if it is 1
Factors = tuple[Value, Value]

ONE = -1  # the atom of a constant term
MOST_TERMS = 300  # of a value whose proof multiplies it out
_REDUCTION_COST = 1.3  # with the sums and carries around it, in products


def atom(number: int) -> Value:
    return ((number, 1),), ((number, 1),)


def atoms_of(value: Value) -> set[int]:
    return {number for case in value for number, _ in case}


def negated(case: Sum) -> Sum:
    return tuple((number, -coefficient) for number, coefficient in case)


def combine(terms: Iterable[tuple[int, Value]], prime: int) -> Value:
    """Coefficients are the least in magnitude modulo p."""
    totals: tuple[dict[int, int], ...] = defaultdict(int), defaultdict(int)
    for factor, value in terms:
        for total, case in zip(totals, value, strict=True):
            for number, coefficient in case:
                total[number] += factor * coefficient
    half = prime // 2
    if_clear, if_set = (
        tuple(sorted((number, (c + half) % prime - half) for number, c in total.items() if c % prime))
        for total in totals
    )
    return if_clear, if_set


@dataclass(frozen=True)
class LaneSum:
    """What one slot computes in a pass: a sum of products, reduced once.

    Later values read these products only in this proportion. So a value's coefficient of the atom `leader`, divided
    by `weight`, is its coefficient of the whole slot.
    """

    products: tuple[Factors, ...]
    leader: int
    weight: int = 1


class Products:
    """The inputs are sums of the first atoms, one for each. `outputs` are the formula's, times `output_scale`.

    - A coefficient above `largest` becomes a product by a constant.
    - A product by one of the atoms `tabled` reads a table of that atom's multiples, and takes no pass.
    - A product of two of the values `squared` comes from the square of their sum, as their own squares are known.
    """

    def __init__(
        self,
        dag: Dag,
        inputs: Sequence[Value],
        output_scale: int,
        largest: int,
        tabled: Collection[int] = (),
        squared: Collection[Value] = (),
    ) -> None:
        self.prime, self.largest, self.flags = dag.prime, largest, Flags(dag)
        self._tabled, self._squared = {atom(number): number for number in tabled}, squared
        self.by_table: dict[int, tuple[int, Value]] = {}  # the tabled atom, and the other factor
        self.depths = dict.fromkeys([ONE, *range(len(inputs))], 0)
        self.factors: dict[int, Factors] = {}
        self.names: dict[int, str] = {}  # of the products that have one in the formula
        self._known: dict[frozenset[Value], int] = {}
        elements = (
            index for index, node in enumerate(dag.nodes) if node.kind == "input" and node.size != "flag"
        )
        self._values = dict(zip(elements, inputs, strict=True))
        for index in dag.live():
            node = dag.nodes[index]
            if node.kind not in ("input", "canonical") and index not in self.flags.tables:
                self._values[index] = value = self._made(node)
                if node.name and len(value[0]) == 1:
                    self.names.setdefault(value[0][0][0], node.name)
        self.outputs = [
            self._with_small_terms(self.scaled(self._value(i), output_scale)) for i in dag.outputs
        ]

    def _value(self, index: int) -> Value:
        if index in self._values:
            return self._values[index]
        if_clear, if_set = (self.scaled(atom(ONE), x)[0] for x in self.flags.by_bit(self.flags.tables[index]))
        return if_clear, if_set

    def _made(self, node: DagNode) -> Value:
        if node.kind == "linear":
            terms = [(residue(factor, self.prime), self._value(term)) for term, factor in node.terms.items()]
            return combine([*terms, (node.constant, atom(ONE))], self.prime)
        if node.kind == "product":
            return self._product(*map(self._value, node.args))
        choices, (if_clear, if_set) = node.args[-2:], self.flags.condition(node.args[:-2])
        return self._value(choices[if_clear])[0], self._value(choices[if_set])[1]

    def scaled(self, value: Value, factor: int) -> Value:
        return combine([(factor, value)], self.prime)

    def _product(self, x: Value, y: Value) -> Value:
        for fixed, other in ((x, y), (y, x)):
            if atoms_of(fixed) <= {ONE} and fixed[0] == fixed[1]:
                return self.scaled(other, sum(coefficient for _, coefficient in fixed[0]))
        # Factors that differ only by a multiple then share one slot.
        x, y = self._with_small_terms(x), self._with_small_terms(y)
        common = [math.gcd(*(c for case in value for _, c in case)) or 1 for value in (x, y)]
        x, y = (self.scaled(z, pow(c, -1, self.prime)) for z, c in zip((x, y), common, strict=True))
        return self.scaled(self._plain_product(x, y), math.prod(common))

    def _plain_product(self, x: Value, y: Value) -> Value:
        if x != y and x in self._squared and y in self._squared:
            total, half = combine([(1, x), (1, y)], self.prime), pow(2, -1, self.prime)
            squares = (self._new_atom(z, z) for z in (total, x, y))
            return combine(zip((half, -half, -half), squares, strict=True), self.prime)
        x, y = (y, x) if y in self._tabled else (x, y)
        if x not in self._tabled or y[0] != y[1] or y in self._tabled:
            return self._new_atom(x, y)
        # u (a b) becomes a (u b), so that the table is read before the pass that would have made a b.
        first, second = self.factors.get(y[0][0][0], (None, y)) if y == atom(y[0][0][0]) else (None, y)
        if second[0] != second[1]:
            first, second = None, y
        number = self._known.setdefault(frozenset((x, second)), len(self.depths) - 1)
        if number not in self.depths:
            self.depths[number] = max(map(self.depths.__getitem__, atoms_of(second)))
            self.by_table[number] = self._tabled[x], second
        return self._new_atom(first, atom(number)) if first else atom(number)

    def _new_atom(self, x: Value, y: Value) -> Value:
        number = self._known.setdefault(frozenset((x, y)), len(self.depths) - 1)
        if number not in self.depths:
            self.depths[number] = 1 + max(self.depths[read] for read in atoms_of(x) | atoms_of(y))
            self.factors[number] = x, y
        return atom(number)

    def _with_small_terms(self, value: Value) -> Value:
        def term(number: int, coefficient: int) -> tuple[int, Value]:
            if number == ONE or abs(coefficient) <= self.largest:
                return coefficient, atom(number)
            constant = self.scaled(atom(ONE), abs(coefficient))
            return coefficient // abs(coefficient), self._new_atom(atom(number), constant)

        if_clear, if_set = (combine(itertools.starmap(term, case), self.prime)[0] for case in value)
        return if_clear, if_set

    @cached_property
    def uses(self) -> dict[int, list[tuple[int, int]]]:
        """For each atom that the outputs need: the sums that read it, by number, with their coefficients of it."""
        uses: dict[int, list[tuple[int, int]]] = defaultdict(list)
        readers = itertools.count()

        def read(values: Iterable[Value]) -> None:
            for case, reader in zip(itertools.chain(*values), readers, strict=False):
                for number, coefficient in case:
                    uses[number].append((reader, coefficient))

        read(self.outputs)
        for number in filter(uses.__contains__, reversed(self.depths)):
            read(self.by_table[number][1:] if number in self.by_table else self.factors.get(number, ()))
        return dict(uses)

    @property
    def tables_read(self) -> list[int]:
        """The tabled atom of each product that is read from a table."""
        return [fixed for number, (fixed, _) in self.by_table.items() if number in self.uses]

    @cached_property
    def most_terms(self) -> int:
        """The most terms that a factor or output has when multiplied out. It stops counting soon after MOST_TERMS."""
        monomials: dict[int, set[tuple[int, ...]]] = {ONE: {()}}

        def of(value: Value) -> set[tuple[int, ...]]:
            return set[tuple[int, ...]]().union(*(monomials.get(x, {(x,)}) for x, _ in value[0]))

        for number in filter(self.uses.__contains__, self.depths):
            fixed, value = self.by_table.get(number, (None, None))
            if pair := self.factors.get(number) or (value and fixed is not None and (atom(fixed), value)):
                first, second = map(of, pair)
                if max(len(first), len(second)) > MOST_TERMS:
                    return max(len(first), len(second))
                monomials[number] = {tuple(sorted(x + y)) for x in first for y in second}
        return max(len(of(value)) for value in self.outputs)

    def passes(self, slots: int) -> list[list[LaneSum]]:
        """Each product runs as early as it can."""
        uses = self.uses
        levels: dict[int, dict[object, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
        for number in filter(uses.__contains__, self.factors):
            weight = math.gcd(*(c for _, c in uses[number])) * (1 if uses[number][0][1] > 0 else -1)
            proportions = tuple((reader, c // weight) for reader, c in uses[number])
            levels[self.depths[number]][proportions].append((number, weight))
        return [own for depth in sorted(levels) for own in self._share([*levels[depth].values()], slots)]

    def _share(self, groups: Sequence[Sequence[tuple[int, int]]], slots: int) -> list[list[LaneSum]]:
        """The products of a group are only ever added up, so several may share a slot if that saves a pass."""

        def cut(size: int) -> list[Sequence[tuple[int, int]]]:
            return [group[start : start + size] for group in groups for start in range(0, len(group), size)]

        size = min((1, 2, 4), key=lambda size: -(-len(cut(size)) // slots) * (size + _REDUCTION_COST))
        sums = sorted(map(self._lane_sum, cut(size)), key=lambda own: -len(own.products))
        return [sums[start : start + slots] for start in range(0, len(sums), slots)]

    def _lane_sum(self, members: Sequence[tuple[int, int]]) -> LaneSum:
        weights = [weight for _, weight in members]
        common = math.gcd(*weights) * (1 if max(weights) > 0 else -1)
        products = tuple(
            (self.factors[number][0], self.scaled(self.factors[number][1], weight // common))
            for number, weight in members
        )
        return LaneSum(products, members[0][0], weights[0] // common)
