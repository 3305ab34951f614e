"""Products of signed limbs with the fold applied to one operand first, which suits folds by 1 or 2.

The folded product is a matrix, whose entries are sums of b's limbs, times the vector a. Two of its four blocks are
equal, so three products of half the size do, and no column is made that would only be folded away.
"""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence

from ecgen.lanes.ir import HALF, Code
from ecgen.lanes.limbs import Limb, Range, Unfit, add, deferred, number, signed, subtract, total
from ecgen.lanes.short.convolution import COLUMNS_AT_ONCE, Factors, accumulate
from ecgen.lanes.short.radix import Radix

Entry = frozenset[tuple[int, int]]  # limbs of b, with their factors
Matrix = Sequence[Sequence[Entry]]
_LARGEST_FOLD = 2


def _difference(x: Entry, y: Entry) -> Entry:
    factors = Counter(dict(x))
    factors.subtract(dict(y))
    return frozenset(item for item in factors.items() if item[1])


@functools.cache
def _matrix(radix: Radix) -> Matrix:
    """Column k of a*b is the sum of a[i] * matrix[k][i]."""
    if max(radix.fold.values()) > _LARGEST_FOLD:
        raise Unfit("the fold is too large for an operand")
    n = radix.count
    rows = [[Counter({k - i: 1} if 0 <= k - i < n else {}) for i in range(n)] for k in range(2 * n - 1)]
    while len(rows) > n:
        top = rows.pop()
        for offset, factor in radix.fold.items():
            for entry, folded in zip(rows[len(rows) - n + offset], top, strict=True):
                entry.update({j: factor * count for j, count in folded.items()})
    return [[frozenset(entry.items()) for entry in row] for row in rows]


class FoldedFirst:
    """The product a*b. `ranges` has the range of each column."""

    def __init__(self, radix: Radix, a: Sequence[Limb], b: Sequence[Limb]) -> None:
        self.matrix, self.a, self.b = _matrix(radix), a, b
        self.entries: dict[Entry, Limb] = {frozenset([(j, 1)]): limb for j, limb in enumerate(b)}
        self.entries[frozenset()] = number(0)
        self.sums: dict[tuple[Limb, Limb], Limb] = {}
        self.ranges = [
            total(x.range.times(self._range(entry)) for x, entry in zip(a, row, strict=True))
            for row in self.matrix
        ]

    def columns(self, levels: int) -> Iterator[dict[int, Limb]]:
        """Yields the columns a few at a time, so that the caller can carry them while they are in registers."""
        size, rest = divmod(len(self.a), 1 << levels)
        if rest:
            raise Unfit("the limbs do not halve")
        for first in range(0, size, COLUMNS_AT_ONCE):
            group = range(first, min(size, first + COLUMNS_AT_ONCE))
            found = self._times(self.matrix, self.a, levels, group, {})
            yield {k: Limb(column.vector, self.ranges[k]) for k, column in found.items()}

    def _times(
        self, matrix: Matrix, a: Sequence[Limb], levels: int, group: range, starts: dict[int, Limb]
    ) -> dict[int, Limb]:
        """Computes matrix * a + starts by halving it `levels` times, but only the rows `group` of each last block."""
        if not levels:
            columns = [
                {i: self._factors(x, matrix[k][i]) for i, x in enumerate(a) if matrix[k][i]} for k in group
            ]
            return dict(zip(group, accumulate(columns, [starts.get(k) for k in group]), strict=True))
        h = len(a) // 2
        blocks = [[[row[j : j + h] for row in matrix[i : i + h]] for j in (0, h)] for i in (0, h)]
        side = int(blocks[0][0] != blocks[1][1])
        common = blocks[0][side]
        if common != blocks[1][1 - side]:
            raise Unfit("no two blocks of the product are equal")
        shared = self._times(common, [*map(self._sum, a[:h], a[h:])], levels - 1, group, {})
        found: dict[int, Limb] = {}
        for i, j in enumerate((1 - side, side)):
            rest = [[*map(_difference, *rows)] for rows in zip(blocks[i][j], common, strict=True)]
            begun = {k: deferred(add(starts[h * i + k], x)) if starts else x for k, x in shared.items()}
            half = self._times(rest, a[h * j : h * j + h], levels - 1, group, begun)
            found |= {h * i + k: column for k, column in half.items()}
        return found

    def _range(self, entry: Entry) -> Range:
        return total(self.b[j].range.scaled(factor) for j, factor in entry)

    def _factors(self, x: Limb, entry: Entry) -> Factors:
        if not self._range(entry).within(signed(HALF)) and all(factor % 2 == 0 for _, factor in entry):
            return self._sum(x, x), self._entry(frozenset((j, factor // 2) for j, factor in entry))
        return x, self._entry(entry)

    def _sum(self, x: Limb, y: Limb) -> Limb:
        if (x, y) not in self.sums:
            self.sums[x, y] = deferred(add(x, y, Code.ADD_HALVES))
        return self.sums[x, y]

    def _entry(self, entry: Entry) -> Limb:
        if entry not in self.entries:
            self.entries[entry] = Limb(deferred(self._made(entry)).vector, self._range(entry))
        return self.entries[entry]

    def _made(self, entry: Entry) -> Limb:
        """Computes an entry of the matrix, by one sum or difference of known entries if it can."""
        for known, limb in self.entries.items():
            if other := self.entries.get(_difference(entry, known)):
                return add(limb, other, Code.ADD_HALVES)
            if other := self.entries.get(_difference(known, entry)):
                return subtract(limb, other, Code.SUBTRACT_HALVES)
        j, factor = min(entry, key=lambda item: (item[1], item[0]))
        rest = self._entry(_difference(entry, frozenset([(j, 1 if factor > 0 else -1)])))
        if factor > 0:
            return add(rest, self.b[j], Code.ADD_HALVES)
        return subtract(rest, self.b[j], Code.SUBTRACT_HALVES)
