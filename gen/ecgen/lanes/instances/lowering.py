"""Turns a formula's graph into operations on vectors, with one instance of the formula in each lane.

A number stands for an element times a constant, which is called its scale. Two scales matter:

- `stored` is that of ordinary elements, the ones in 64-bit words that the rest of the library uses. It is the field's
  Montgomery factor, or 1.
- `unit` is that of the reduction in lanes. Reducing a product divides it by `unit`, so products keep this scale.

Most formulas convert their inputs to `unit`, and their outputs back. A formula in which no product reads another is
compiled `direct`, without that: if `unit` is `stored` times 2^k, then one factor is shifted by k bits while it is
unpacked, and the product comes out in the scale `stored`.
"""

from collections.abc import Container, Iterator, Sequence
from fractions import Fraction

from ecgen.field.plan import FieldPlan
from ecgen.formula.dag import Dag
from ecgen.formula.merge import unreduced
from ecgen.lanes import ir
from ecgen.lanes.instances.order import spread_products
from ecgen.lanes.instances.ports import LanePort, PortAccess
from ecgen.lanes.instances.words import unpack
from ecgen.lanes.ir import Code, Vector
from ecgen.lanes.numbers import Number
from ecgen.lanes.reductions.base import LaneReduction
from ecgen.lanes.reductions.montgomery import MOST_QUOTIENT_BITS
from ecgen.lanes.shape import VectorShape

_DEEPEST_ON_DEMAND = 60  # a chain of nodes that are made only when they are read takes Python's stack
_LARGEST_SHIFTED = 64  # a coefficient up to this takes shifts and sums, and a greater one a product
_ROOMY_COLUMN = 1 << 62  # a sum whose columns stay below it can still be lifted and carried
_LARGEST_SUM_BITS = 10  # a sum is reduced once it has this many bits more than a number between kernels

Terms = Sequence[tuple[int, int]]  # pairs of a coefficient and a node's index


class InstanceLowering:
    """Makes one kernel. If `is_lazy`, a sum of products is reduced once, and not product by product."""

    def __init__(
        self,
        dag: Dag,
        ports: Sequence[LanePort],
        plan: FieldPlan,
        reduction: LaneReduction,
        shape: VectorShape,
        stored: int,
        is_lazy: bool,
    ) -> None:
        self.dag, self.nodes, self.prime, self.stored = dag, dag.nodes, plan.prime, stored
        self.reduction, self.numbers, self.unit = reduction, reduction.numbers, reduction.unit
        self.accesses = [PortAccess(port, plan, reduction, shape) for port in ports]
        inputs = (index for index, node in enumerate(dag.nodes) if node.kind == "input")
        self.sources = dict(zip(inputs, self._elements(skipped_role="output"), strict=True))
        self.readers = dag.readers()
        self.bound, self.in_words = plan.bound, self._ordinary_nodes()
        self._chosen_words: dict[int, list[Vector]] = {}
        # The nodes that stay unreduced, at double length, until the sum that reads them.
        self.wide = unreduced(dag, self.readers, through_sums=True) if is_lazy else set()
        if self._longest_chain(self.wide) > _DEEPEST_ON_DEMAND:
            self.wide = unreduced(dag, self.readers, through_sums=False)
        # Unpacking can shift an element left for free, as far as the digits have room. Each shift gives a scale.
        room = reduction.operand_limit.bit_length() - 1 - plan.bound.bit_length()
        self.shift_for_scale = {
            (stored << k) % self.prime: k for k in range(min(room, self.numbers.width), -1, -1)
        }
        self.shift_to_unit = self.shift_for_scale.get(self.unit)
        self.is_direct = (
            all(port.is_ordinary for port in ports)
            and self._longest_chain({index for index in self.readers if self.nodes[index].kind == "product"})
            <= 1
            and self._longest_chain(self.readers) <= _DEEPEST_ON_DEMAND
        )
        self._values: dict[tuple[int, int], Number] = {}
        self._wide_values: dict[tuple[int, int], Number] = {}
        self._masks: dict[tuple[int, ...], Vector] = {}

    def _elements(self, skipped_role: str) -> Iterator[tuple[PortAccess, int]]:
        """The ports' elements, each with its number in its port."""
        for access in self.accesses:
            if access.port.role != skipped_role:
                yield from ((access, k) for k in range(access.port.groups * access.port.parts))

    def _ordinary_nodes(self) -> set[int]:
        """The nodes that exist as 64-bit words: ordinary inputs, and selections among those by a flag.

        Selecting before unpacking means that only the chosen element is unpacked.
        """
        found = {index for index, (access, _) in self.sources.items() if access.port.is_ordinary}
        for index in self.readers:
            node = self.nodes[index]
            if (
                node.kind == "select"
                and self.nodes[node.args[0]].size == "flag"
                and found.issuperset(node.args[1:])
            ):
                found.add(index)
        return found if self._longest_chain(found) <= _DEEPEST_ON_DEMAND else found & self.sources.keys()

    def _longest_chain(self, counted: Container[int]) -> int:
        """The most of these nodes that lie on one path through the graph."""
        depths: dict[int, int] = {}
        for index in self.readers:
            node = self.nodes[index]
            depths[index] = (index in counted) + max((depths[read] for read in node.reads), default=0)
        return max(depths.values())

    def run(self) -> list[Vector]:
        """Returns the stores."""
        targets: dict[int, list[tuple[PortAccess, int]]] = {}
        for index, target in zip(self.dag.outputs, self._elements(skipped_role="input"), strict=True):
            if self.sources.get(index) != target:  # else it already lies in its output's place
                targets.setdefault(index, []).append(target)
        for index in spread_products(self.dag, self.wide):
            is_element = self.nodes[index].kind != "canonical" and self.nodes[index].size != "flag"
            is_on_demand = index in self.wide or index in self.in_words  # made when a reader asks for it
            if is_element and not self.is_direct and not is_on_demand:
                self.value(index, self.unit)
            for access, element in targets.get(index, ()):
                access.write(
                    element, self.value(index, self.stored if access.port.is_ordinary else self.unit)
                )
        return [store for access in self.accesses for store in access.stores]

    def value(self, index: int, scale: int) -> Number:
        """The node's value in this scale, which is computed at the first request."""
        if (index, scale) not in self._values:
            outer, self.numbers.name = self.numbers.name, self.nodes[index].name or self.numbers.name
            self._values[index, scale] = self._make(index, scale)
            self.numbers.name = outer
        return self._values[index, scale]

    def _make(self, index: int, scale: int) -> Number:
        node = self.nodes[index]
        if node.is_constant:
            return self.numbers.constant(node.constant * scale % self.prime)
        if node.kind == "input" or index in self.in_words:
            return self._input(index, scale)
        if scale != self.unit and not self.is_direct:
            return self._rescaled(self.value(index, self.unit), self.unit, scale)
        if node.kind == "product":
            return self._sum_of_products([(1, index)], scale)
        return self._select(index, scale) if node.kind == "select" else self._linear(index, scale)

    def _input(self, index: int, scale: int) -> Number:
        """A given element in this scale: by a shift while it is unpacked if that will do, and else by a product."""
        if index not in self.in_words:
            access, element = self.sources[index]
            x = access.columns(element) if scale == self.unit else self.value(index, self.unit)
            return self._rescaled(x, self.unit, scale)
        own, shift = self.stored, self.shift_for_scale.get(scale)
        if scale == own:
            return unpack(self.numbers, self._words(index), self.bound, 0)
        if shift is None or (shift > MOST_QUOTIENT_BITS and not self.is_direct):
            return self._rescaled(self.value(index, own), own, scale)
        x = unpack(self.numbers, self._words(index), self.bound, shift)
        is_large = x.range.high > min(
            self.reduction.operand_limit // 3, 4 * self.reduction.resting_value.high
        )
        return self.reduction.shrink(x) if is_large and not self.is_direct else x

    def _words(self, index: int) -> list[Vector]:
        if index in self.sources:
            access, element = self.sources[index]
            return access.words(element)
        flag, *choices = self.nodes[index].args
        if index not in self._chosen_words:
            words = [self._words(choice) for choice in choices]
            self._chosen_words[index] = self.numbers.chosen_words(self._mask((flag,), self.stored), *words)
        return self._chosen_words[index]

    def _rescaled(self, x: Number, old: int, new: int) -> Number:
        """Converts x from the scale `old` to the scale `new`."""
        if old == new:
            return x
        if self.shift_to_unit and (old, new) == (self.unit, self.stored):
            return self.reduction.halved(x, self.shift_to_unit)
        return self._times(x, new * pow(old, -1, self.prime))

    def _times(self, x: Number, factor: int) -> Number:
        return self.reduction.multiply(x, self.numbers.constant(factor * self.unit % self.prime))

    def _linear(self, index: int, scale: int) -> Number:
        node, numbers = self.nodes[index], self.numbers
        denominator = max(factor.denominator for factor in node.terms.values())
        whole = [(int(factor * denominator), term) for term, factor in node.terms.items()]
        terms = [(factor, self.value(term, scale)) for factor, term in whole if term not in self.wide]
        if products := [(factor, term) for factor, term in whole if term in self.wide]:
            terms.append((1, self._sum_of_products(products, scale)))
        if node.constant:
            terms.append((1, numbers.constant(node.constant * denominator * scale % self.prime)))
        result = self._sum(terms)
        return self.reduction.halved(result, denominator.bit_length() - 1) if denominator > 1 else result

    def _sum(self, terms: Sequence[tuple[int, Number]]) -> Number:
        """Adds multiples of numbers. It carries or reduces only where a column or the value would grow too large."""
        small = [
            (factor, x)
            if abs(factor) <= _LARGEST_SHIFTED
            else (factor // abs(factor), self._times(x, abs(factor)))
            for factor, x in terms
        ]
        room = _ROOMY_COLUMN // sum(2 * abs(factor) for factor, _ in small)
        if sum(2 * abs(factor) * x.widest for factor, x in small) > _ROOMY_COLUMN:
            small = [(factor, self.reduction.operand(x) if x.widest > room else x) for factor, x in small]
        if [factor for factor, _ in small] == [1]:
            return small[0][1]
        result = self.numbers.combined(*small)
        is_large = result.range.size > self.reduction.resting_value.high << _LARGEST_SUM_BITS
        return self.reduction.shrink(result) if is_large and not self.is_direct else result

    def _sum_of_products(self, terms: Terms, scale: int) -> Number:
        """Reduces a sum of products once, and returns it in this scale.

        In a direct formula where no shift gives that scale, the factors stay as stored, and the sum is converted.
        """
        made = scale
        if self.is_direct and self.shift_to_unit is None:
            made = self.stored**2 * pow(self.unit, -1, self.prime) % self.prime
        return self._rescaled(
            self.reduction.reduce(self._wide_sum(terms, made, self.reduction.start())), made, scale
        )

    def _wide_sum(self, terms: Terms, scale: int, start: Number | None) -> Number:
        """Returns `start` plus the terms, unreduced.

        A product that nothing else reads is accumulated straight onto the sum, which the multiplier does at no cost.
        """
        others = []
        for factor, index in terms:
            if (
                factor == 1
                and self.nodes[index].kind == "product"
                and (index not in self.wide or self._has_one_reader(index))
            ):
                start = self.numbers.product(*self._factors(index, scale), start)
            else:
                others.append((factor, self._wide_value(index, scale)))
        return self.numbers.sum([(1, start), *others] if start else others)

    def _has_one_reader(self, index: int) -> bool:
        return len(self.readers[index]) == 1

    def _wide_value(self, index: int, scale: int) -> Number:
        if (index, scale) not in self._wide_values:
            node = self.nodes[index]
            self._wide_values[index, scale] = (
                self.numbers.product(*self._factors(index, scale))
                if node.kind == "product"
                else self._wide_sum(_whole(node.terms), scale, None)
            )
        return self._wide_values[index, scale]

    def _factors(self, index: int, scale: int) -> tuple[Number, Number]:
        """A product's two factors, in scales that give the reduced product this scale."""
        first, second = sorted(self.nodes[index].args, key=lambda arg: self.nodes[arg].is_constant)
        if not self.is_direct or self.shift_to_unit is None:
            own = self.stored if self.is_direct else self.unit
        else:
            own = (self.stored << self.shift_to_unit // 2) % self.prime if first == second else self.stored
        other = scale * self.unit * pow(own, -1, self.prime) % self.prime
        operand = self.reduction.operand
        return operand(self.value(first, own)), operand(self.value(second, other))

    def _select(self, index: int, scale: int) -> Number:
        """Where the result and both choices are factors of products, it selects among digits, which saves a carry."""
        *condition, if_zero, otherwise = self.nodes[index].args
        choices = [self.value(arg, scale) for arg in (if_zero, otherwise)]
        if all(self._is_factor(arg) for arg in (index, if_zero, otherwise)):
            choices = [*map(self.reduction.operand, choices)]
        if self.nodes[condition[0]].size != "flag":
            choices.reverse()  # an element's mask is set where it is 0
        return self.numbers.chosen(self._mask(tuple(condition), scale), *choices)

    def _is_factor(self, index: int) -> bool:
        return any(reader >= 0 and self.nodes[reader].kind == "product" for reader in self.readers[index])

    def _mask(self, condition: tuple[int, ...], scale: int) -> Vector:
        """All ones in the lanes where the condition is a flag that is 1, or an element that is 0."""
        if condition not in self._masks:
            if self.nodes[condition[0]].size == "flag":
                access, element = self.sources[condition[0]]
                self._masks[condition] = ir.apply(Code.SUBTRACT, ir.constant(0), access.flag(element))
            else:
                parts = [self.value(self.nodes[part].args[0], scale) for part in condition]
                self._masks[condition] = self.reduction.zero_mask(parts)
        return self._masks[condition]


def _whole(terms: dict[int, Fraction]) -> Terms:
    return [(int(factor), term) for term, factor in terms.items()]
