"""Finds the range of a long number in vector lanes, and its value modulo p, from the numbers before it.

Each lane holds an *integer*, which has a range and often an equation over earlier integers (see integers.py). A hint in
the assembly says only which integers are the *parts* of a number. Their weighted sum is expanded by the equations,
until the parts of earlier numbers are reached. Those numbers and their products are then taken out of the sum. Any
integer that is still left must have a multiple of p as its weight. Every step is an identity, so a wrong hint can only
make the proof fail.

For example, with B = 2^52, let a = a0 + B a1 and b = b0 + B b1 be known. The code adds them, with a carry:

    s = a0 + b0,   r0 = s mod B,   c = (s - r0) / B,   r1 = a1 + b1 + c

The hint names r0 and r1. Expanding r0 + B r1 cancels r0, and leaves a0 + b0 + B a1 + B b1. Taking out a and b leaves
nothing, so the number is a + b. Had the code lost the carry, r0 would be left, and the proof would fail.
A fold by 2^255 = 19 does leave integers over, but their weights are multiples of p.

Where a choice or a sign is met, both values of its bit are followed, and the results are joined.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.residues import Residue, Residues, inverse_of
from ecgen.prove.instances.integers import LANE_BITS, Integer, Integers, Terms, span

_MOST_CASES = 3  # bits that one number may depend on


@dataclass(eq=False)
class InstanceNumber:
    low: int
    high: int
    residue: Residue
    zero_test: list[Residue] | None = None  # if set, the number is negative just where all these are 0


@dataclass(frozen=True)
class _Spelling:
    """A number as a weighted sum of integers."""

    order: int
    number: InstanceNumber
    parts: Terms
    precision: int = 0  # the sum is the number times 2^precision
    constant: int = 0


@dataclass
class _Sum:
    """A weighted sum of integers, numbers, products of numbers and a constant.

    A quotient's equation divides by a power of two, so each weight is kept as its true value times 2^precision.
    """

    precision: int
    integers: defaultdict[Integer, int] = field(default_factory=lambda: defaultdict(int))
    numbers: defaultdict[InstanceNumber, int] = field(default_factory=lambda: defaultdict(int))
    products: list[tuple[int, InstanceNumber, InstanceNumber]] = field(default_factory=list)
    constant: int = 0

    def add(self, terms: Terms, factor: int) -> None:
        for weight, x in terms:
            self.integers[x] += factor * weight


class _Undecided(Exception):
    """The expansion has met a bit whose two values must be taken as separate cases."""

    def __init__(self, bit: Integer) -> None:
        self.bit = bit


Assumed = Mapping[Integer, int]  # the bits of one case


class InstanceNumbers:
    def __init__(self, integers: Integers, residues: Residues) -> None:
        self.integers, self.residues, self.prime = integers, residues, residues.prime
        self.flags: dict[Integer, Residue] = {}  # each bit that is an input
        self._count = 0
        self._parts: set[Integer] = set()  # of earlier numbers, at which expansion stops
        # A number's *pivot* is a part that no earlier number has. Its weight in a sum gives the number's.
        self._pivots: dict[Integer, _Spelling] = {}
        # Products are of parts as the hint names them, unexpanded. Among those, a *leader* serves as a pivot does.
        self._factors: set[Integer] = set()
        self._leaders: dict[Integer, tuple[_Spelling, int]] = {}  # with the leader's weight
        self._signed: dict[Integer, InstanceNumber] = {}  # each integer that has a number's sign

    def evaluate(self, parts: Terms) -> InstanceNumber:
        """The weighted sum of these parts."""
        number = self._in_cases(parts, {})
        low, high = span(parts)
        number.low, number.high = max(low, number.low), min(high, number.high)
        return number

    def check(self, name: str, parts: Terms, least: int, most: int, residue: Residue) -> None:
        """Checks that these parts of the output `name` are a number in this range and with this residue."""
        number = self.evaluate(parts)
        if number.low < least or number.high > most:
            raise NotProved(f"an element of {name} may exceed its bound")
        if number.residue != residue:
            raise NotProved(f"an element of {name} is not shown to be congruent to its formula")

    def remember(self, parts: Terms, number: InstanceNumber) -> None:
        """From now on these parts, lowest first, stand for the number."""
        *lower, (top_weight, top) = parts
        least, most = span(lower)
        top.low = max(top.low, -((most - number.low) // top_weight))
        top.high = min(top.high, (number.high - least) // top_weight)
        if least >= 0 and most < top_weight:
            self._signed[top] = number
        self._count += 1
        if new := [(weight, x) for weight, x in parts if not x.is_constant and x not in self._factors]:
            self._leaders[new[-1][1]] = _Spelling(self._count, number, parts), new[-1][0]
            self._factors.update(x for _, x in new)
        # Later shifts and masks of a part that copies bits refer to the bits' sources, so the number is spelt in those.
        total = _Sum(4 * LANE_BITS)
        total.add(parts, 1 << total.precision)
        self._expand(total, lambda x: not x.slices or x in self._parts, None)
        if fresh := [x for x in total.integers if x not in self._parts]:
            spelt = [(weight, x) for x, weight in total.integers.items()]
            pivot = max(fresh, key=lambda x: abs(total.integers[x]))
            self._pivots[pivot] = _Spelling(self._count, number, spelt, total.precision, total.constant)
            self._parts.update(fresh)

    def _in_cases(self, parts: Terms, assumed: Assumed) -> InstanceNumber:
        try:
            return self._in_one_case(parts, assumed)
        except _Undecided as undecided:
            bit = undecided.bit
        if len(assumed) == _MOST_CASES:
            raise NotProved("it depends on too many choices at once")
        if_clear, if_set = (self._in_cases(parts, {**assumed, bit: value}) for value in (0, 1))
        residue = if_clear.residue
        if residue != if_set.residue:
            signed = self._signed.get(self.integers.signs.get(bit, bit))
            if bit in self.flags:
                residue = self.residues.choose(self.flags[bit], if_clear.residue, if_set.residue)
            elif bit in self.integers.signs and signed and signed.zero_test:
                is_nonzero = self.residues.nonzero(signed.zero_test)
                residue = self.residues.choose(is_nonzero, if_set.residue, if_clear.residue)
            else:
                raise NotProved("its value depends on a bit that is no flag and no test for zero")
        return InstanceNumber(min(if_clear.low, if_set.low), max(if_clear.high, if_set.high), residue)

    def _in_one_case(self, parts: Terms, assumed: Assumed) -> InstanceNumber:
        # If this precision runs out, a quotient stays unexpanded, which is still sound.
        total = _Sum(4 * LANE_BITS * (len(parts) + 4))
        total.add(parts, 1 << total.precision)
        self._expand(total, self._parts.__contains__, assumed)
        if self._take_products(total):
            self._expand(total, self._parts.__contains__, assumed)
        self._take_numbers(total)
        unit = 1 << total.precision
        is_linear = not total.products and not any(total.integers.values())
        numbers = {number: weight for number, weight in total.numbers.items() if weight}
        if is_linear and not assumed and not total.constant and list(numbers.values()) == [unit]:
            return next(iter(numbers))
        result = InstanceNumber(*self._range(total, assumed), self._residue(total))
        # A sum of fully reduced numbers, less 1, is negative just where all of them are 0.
        is_canonical = all(
            weight >= unit and 0 <= x.low <= x.high < self.prime for x, weight in numbers.items()
        )
        if is_linear and is_canonical and total.constant == -unit:
            result.zero_test = [number.residue for number in numbers]
        return result

    def _expand(self, total: _Sum, stops: Callable[[Integer], bool], assumed: Assumed | None) -> None:
        """Replaces integers by their equations, the latest first. Without `assumed`, choices stay as they are."""
        pending, kept = total.integers, defaultdict[Integer, int](int)
        queue = [(-x.order, x) for x in pending]
        heapq.heapify(queue)
        while queue:
            _, x = heapq.heappop(queue)
            weight, terms = pending.pop(x), x.terms
            if not weight:
                continue
            if x.low == x.high:
                total.constant += weight * x.low
                continue
            if assumed is not None and (x in self.integers.signs or x in self.flags):
                terms = ((1, self.integers.constant(_decided(x, assumed))),)
            elif stops(x):
                terms = ()
            elif assumed is not None and x.choice and weight % self.prime:  # else only its range counts
                terms = ((1, x.choice[1 + _decided(x.choice[0], assumed)]),)
            if not terms or weight & (1 << x.shift) - 1:
                kept[x] += weight
                continue
            weight >>= x.shift
            for factor, term in terms:
                if term not in pending:
                    heapq.heappush(queue, (-term.order, term))
                pending[term] += factor * weight
        total.integers = kept

    def _take_products(self, total: _Sum) -> bool:
        """Takes away each product of two numbers whose leading parts are multiplied. Returns whether there is one."""
        found = []
        for product in total.integers:
            if product.factors and all(factor in self._leaders for factor in product.factors):
                later, earlier = sorted(
                    map(self._leaders.__getitem__, product.factors), key=lambda x: -x[0].order
                )
                found.append((later, earlier, product))
        # A later number may share parts with an earlier one, but has a leader of its own.
        found.sort(key=lambda item: (-item[0][0].order, -item[1][0].order))
        for (first, first_weight), (second, second_weight), product in found:
            weight = total.integers[product] // (first_weight * second_weight)
            if weight % self.prime and min(x.low for _, x in (*first.parts, *second.parts)) >= 0:
                total.products.append((weight, first.number, second.number))
                for row_weight, x in first.parts:
                    total.add(
                        [(w, self.integers.product(x, y)) for w, y in second.parts], -weight * row_weight
                    )
        return bool(total.products)

    def _take_numbers(self, total: _Sum) -> None:
        """Takes away each number whose pivot is in the sum, the latest first."""
        queue = [(-self._pivots[x].order, x.order, x) for x in total.integers if x in self._pivots]
        heapq.heapify(queue)
        while queue:
            *_, pivot = heapq.heappop(queue)
            spelling = self._pivots[pivot]
            own = next(weight for weight, x in spelling.parts if x is pivot)
            if not (multiple := total.integers[pivot] // own):
                continue
            total.numbers[spelling.number] += multiple << spelling.precision
            total.constant -= multiple * spelling.constant
            for weight, x in spelling.parts:
                if x in self._pivots and x not in total.integers:
                    heapq.heappush(queue, (-self._pivots[x].order, x.order, x))
                total.integers[x] -= multiple * weight

    def _range(self, total: _Sum, assumed: Assumed) -> tuple[int, int]:
        """A number whose sign this case assumes has only that half of its range."""
        known = self.integers.signs
        signs = {self._signed.get(known[bit]): value for bit, value in assumed.items() if bit in known}
        low, high = span((weight, x) for x, weight in total.integers.items())
        ends: list[tuple[int, list[int]]] = []
        for number, weight in total.numbers.items():
            least, most = number.low, number.high
            if number in signs:
                least, most = (least, min(most, -1)) if signs[number] else (max(least, 0), most)
            ends.append((weight, [least, most]))
        ends += [
            (weight, [a * b for a in (x.low, x.high) for b in (y.low, y.high)])
            for weight, x, y in total.products
        ]
        low += sum(min(weight * end for end in own) for weight, own in ends)
        high += sum(max(weight * end for end in own) for weight, own in ends)
        return -(-(low + total.constant) >> total.precision), high + total.constant >> total.precision

    def _residue(self, total: _Sum) -> Residue:
        residues = self.residues
        if any(weight % self.prime for weight in total.integers.values()):
            raise NotProved("a lane may overflow, or some bits are lost or do not count with their weight")
        terms = [(total.constant, residues.constant(1))]
        terms += [(weight, number.residue) for number, weight in total.numbers.items()]
        terms += [(weight, residues.product(x.residue, y.residue)) for weight, x, y in total.products]
        scale = inverse_of(1 << total.precision, self.prime)
        return residues.linear((weight * scale % self.prime, residue) for weight, residue in terms)


def _decided(bit: Integer, assumed: Assumed) -> int:
    if bit not in assumed:
        raise _Undecided(bit)
    return assumed[bit]
