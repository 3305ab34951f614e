"""Finds what a sum of limbs is modulo p, as a polynomial in the kernel's input elements.

Remainders are replaced by their definitions, latest first. Every carry that arrived somewhere then cancels, and
what is left is a sum of products of limbs. That is split by rows into products of whole elements, which are found in
the same way. Each step is an identity modulo p, so a poor split can only make the proof fail.
"""

import heapq
from collections import Counter, defaultdict

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.polynomials import Polynomials
from ecgen.prove.core.residues import Residue, inverse_of
from ecgen.prove.lanes.integers import ONE, Sum, Unknown


class Congruences:
    def __init__(self, polynomials: Polynomials) -> None:
        self.polynomials, self.prime = polynomials, polynomials.prime
        # Sums whose values are known. Each is keyed by its latest unknown, and scaled so that this has the weight 1.
        self.known: dict[Unknown, tuple[Sum, Residue]] = {ONE: ({ONE: 1}, polynomials.constant(1))}

    def learn(self, x: Sum, value: Residue) -> None:
        latest = max(x, key=lambda unknown: unknown.order)
        scale = inverse_of(x[latest] % self.prime, self.prime)
        scaled = {unknown: weight * scale % self.prime for unknown, weight in x.items()}
        self.known[latest] = scaled, self.polynomials.linear([(scale, value)])

    def value(self, x: Sum) -> Residue:
        rest, found = self._less_known(x)
        if not rest:
            return found
        value = self._derived(rest)
        self.learn(rest, value)
        return self.polynomials.linear([(1, found), (1, value)])

    def _less_known(self, x: Sum) -> tuple[Sum, Residue]:
        """What remains of the sum after taking away known ones, and their value."""
        rest, taken = Counter(x), []
        for latest in sorted(self.known, key=lambda unknown: -unknown.order):
            if weight := rest[latest] % self.prime:
                known, value = self.known[latest]
                taken.append((weight, value))
                for unknown, factor in known.items():
                    rest[unknown] -= weight * factor
        return self._reduced(rest), self.polynomials.linear(taken)

    def _reduced(self, x: Sum) -> Sum:
        return {unknown: residue for unknown, weight in x.items() if (residue := weight % self.prime)}

    def _derived(self, x: Sum) -> Residue:
        expanded = self._without_remainders(x)
        lost, linear = self._less_known({u: weight for u, weight in expanded.items() if not u.factors})
        if lost:
            line = max(unknown.line for unknown in lost)
            if line:
                raise NotProved("a lane may overflow here, or bits that are split off here are lost", line)
            raise NotProved("the limbs of an input do not all count with their weights")
        quadratic = self._of_products({u: weight for u, weight in expanded.items() if u.factors})
        return self.polynomials.linear([(1, linear), (1, quadratic)])

    def _without_remainders(self, x: Sum) -> Sum:
        total = dict(x)
        pending = [(-unknown.order, unknown) for unknown in x if unknown.definition]
        heapq.heapify(pending)
        while pending:
            _, latest = heapq.heappop(pending)
            if weight := total.pop(latest) % self.prime:
                for unknown, factor in (latest.definition or {}).items():
                    if unknown.definition and unknown not in total:
                        heapq.heappush(pending, (-unknown.order, unknown))
                    total[unknown] = total.get(unknown, 0) + weight * factor
        return self._reduced(total)

    def _of_products(self, products: Sum) -> Residue:
        """An unknown's *row* is the sum of all that multiplies it, so unknowns times rows add up to twice the total.
        No row is made for a table's limbs, as only their side of a product is a whole element."""
        monomials: dict[tuple[Unknown, Unknown], int] = defaultdict(int)
        for product, weight in products.items():
            left, right = product.factors or ({}, {})
            for x, a in left.items():
                for y, b in right.items():
                    monomials[x, y] += a * b * weight
        rows: dict[Unknown, Sum] = defaultdict(Counter)
        for (x, y), weight in monomials.items():
            for first, second in ((x, y), (y, x)):
                row, column = (second, first) if first.is_tabled else (first, second)
                rows[row][column] += weight
        by_monomial: dict[int, Sum] = defaultdict(dict)
        for unknown, terms in rows.items():
            for monomial, weight in self.value(terms).items():
                by_monomial[monomial][unknown] = weight
        polynomials, half = self.polynomials, inverse_of(2, self.prime)
        return polynomials.linear(
            (half, polynomials.product({monomial: 1}, self.value(x))) for monomial, x in by_monomial.items()
        )
