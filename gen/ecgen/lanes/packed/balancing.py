"""Regroups sums so that a kernel's longest chain of dependent operations is short.

With one formula at a time, no other work fills the waits. So each sum takes its terms in the order in which they
become ready, and a long run of products is split over two accumulators.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ecgen.lanes import ir
from ecgen.lanes.ir import Code, Vector
from ecgen.lanes.numbers import Hint

_PRODUCTS = (Code.ADD_LOW_PRODUCT, Code.ADD_HIGH_PRODUCT)
_SUMS = (Code.ADD, Code.SUBTRACT, *_PRODUCTS)
_MOST_ACCUMULATORS = 2
_PATIENCE = 12  # the cycles that a product waits for an accumulator before it opens another

_Product = tuple[Code, Vector, Vector]


class Balancer:
    """`late` has the cycle in which an input arrives, where that is not the first."""

    def __init__(self, latencies: Mapping[Code, int], late: Mapping[Vector, int]) -> None:
        self.latencies = latencies
        self.ready = dict(late)  # the cycle in which each vector is ready, if any number can run at once

    def run(self, stores: Sequence[Vector], hints: Sequence[Hint]) -> tuple[list[Vector], list[Hint]]:
        """Returns the new stores and hints. A vector that a hint names for the prover keeps its value."""
        order = ir.ordered(stores)
        readers = Counter(arg for vector in order for arg in vector.args)
        readers.update(vector for hint in hints for vector in hint.vectors)
        inner = {
            arg
            for vector in order
            if vector.code in _SUMS
            for arg in vector.args[: 2 if vector.code is Code.ADD else 1]
            if arg.code in _SUMS and readers[arg] == 1
        }
        new: dict[Vector, Vector] = {}
        for vector in order:
            if not vector.args:
                new[vector] = vector
            elif vector.code not in _SUMS:
                args = tuple(new[arg] for arg in vector.args)
                new[vector] = self._timed(Vector(vector.code, args, vector.detail, vector.place))
            elif vector not in inner:
                new[vector] = self._sum(*_terms(vector, inner, new))
        kept = [hint for hint in hints if all(x in new or not x.args for x in hint.vectors)]
        renamed = [replace(hint, vectors=tuple(new.get(x, x) for x in hint.vectors)) for hint in kept]
        return [new[store] for store in stores], renamed

    def _when(self, *vectors: Vector) -> int:
        return max(self.ready.get(vector, 0) for vector in vectors)

    def _timed(self, vector: Vector) -> Vector:
        self.ready[vector] = self._when(*vector.args) + self.latencies[vector.code]
        return vector

    def _sum(self, added: list[Vector], taken: list[Vector], products: list[_Product]) -> Vector:
        opened = 0
        for code, x, y in sorted(products, key=lambda product: self._when(*product[1:])):
            start = self._when(x, y)
            added.sort(key=self._when)
            while len(added) > 1 and self._when(added[1]) + self.latencies[Code.ADD] <= start:
                added = sorted([self._timed(ir.apply(Code.ADD, *added[:2])), *added[2:]], key=self._when)
            joins = added and (self._when(added[0]) <= start + _PATIENCE or opened >= _MOST_ACCUMULATORS)
            opened += not joins
            added.append(self._timed(ir.apply(code, added.pop(0) if joins else ir.constant(0), x, y)))
        terms = [(x, True) for x in added or [ir.constant(0)]] + [(x, False) for x in taken]
        while len(terms) > 1:
            terms.sort(key=lambda term: self._when(term[0]))
            (x, x_adds), (y, y_adds) = sorted(terms[:2], key=lambda term: not term[1])
            terms[:2] = [
                (self._timed(ir.apply(Code.ADD if x_adds == y_adds else Code.SUBTRACT, x, y)), x_adds)
            ]
        return terms[0][0]


def _terms(
    root: Vector, inner: set[Vector], new: Mapping[Vector, Vector]
) -> tuple[list[Vector], list[Vector], list[_Product]]:
    """What a sum adds, what it takes away, and its products."""
    added, taken, products, pending = [], [], list[_Product](), [root]
    while pending:
        vector = pending.pop()
        if vector is not root and vector not in inner:
            added.append(new[vector])
            continue
        first, *rest = vector.args
        pending.append(first)
        if vector.code is Code.ADD:
            pending += rest
        elif vector.code is Code.SUBTRACT:
            taken.append(new[rest[0]])
        else:
            products.append((vector.code, new[rest[0]], new[rest[1]]))
    return [x for x in added if x is not ir.constant(0)], taken, products[::-1]
