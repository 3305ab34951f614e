"""Multiplies signed limbs into columns, by Karatsuba's method or without, and then folds the upper columns down.

Column k is the sum of all a[i] b[j] with i + j = k. A `deferred` value is made just before its first use, so that it
does not wait in a register.
"""

from collections.abc import Sequence

from ecgen.lanes import ir
from ecgen.lanes.ir import HALF, Code
from ecgen.lanes.limbs import (
    Limb,
    Range,
    add,
    deferred,
    multiple,
    number,
    require,
    signed,
    signed_product,
    subtract,
    total,
    unsigned,
)
from ecgen.lanes.short.radix import Radix

Factors = tuple[Limb, Limb]
COLUMNS_AT_ONCE = 5  # so many sums, with their operands, fill the 16 registers


def accumulate(columns: Sequence[dict[int, Factors]], starts: Sequence[Limb | None]) -> list[Limb]:
    """Adds up each column's products, row by row, so that neighbours find their operands in registers."""
    sums = dict(enumerate(starts))
    for row in sorted({row for column in columns for row in column}):
        for k, column in enumerate(columns):
            if row in column:
                sums[k] = add(sums[k], signed_product(*column[row]))
    return [column or number(0) for column in sums.values()]


def _in_groups(columns: Sequence[dict[int, Factors]]) -> list[Limb]:
    groups = (columns[k : k + COLUMNS_AT_ONCE] for k in range(0, len(columns), COLUMNS_AT_ONCE))
    return [column for group in groups for column in accumulate(group, [None] * len(group))]


def _schoolbook(a: Sequence[Limb], b: Sequence[Limb]) -> list[Limb]:
    n = len(a)
    rows = [[i for i in range(n) if 0 <= k - i < n] for k in range(2 * n - 1)]
    if a != b:
        return _in_groups([{i: (a[i], b[k - i]) for i in row} for k, row in enumerate(rows)])
    # A square takes each a[i] a[j] once. It doubles a factor if that fits the multiplier, and else doubles the sums.
    twice = [deferred(add(x, x, Code.ADD_HALVES)) for x in a]
    if all(x.range.within(signed(HALF)) for x in twice):
        return _in_groups(
            [
                {i: (a[i] if 2 * i == k else twice[i], a[k - i]) for i in row if 2 * i <= k}
                for k, row in enumerate(rows)
            ]
        )
    mixed = _in_groups([{i: (a[i], a[k - i]) for i in row if 2 * i < k} for k, row in enumerate(rows)])
    doubled = [deferred(add(x, x)) if x.range.size else None for x in mixed]
    return [
        deferred(add(x, deferred(signed_product(a[k // 2], a[k // 2])))) if k % 2 == 0 else x or number(0)
        for k, x in enumerate(doubled)
    ]


def _karatsuba(a: Sequence[Limb], b: Sequence[Limb], levels: int) -> list[Limb]:
    if not levels or len(a) < 4:
        return _schoolbook(a, b)
    h = -(-len(a) // 2)

    def halves_added(x: Sequence[Limb]) -> list[Limb]:
        sums = [deferred(add(p, q, Code.ADD_HALVES)) for p, q in zip(x, x[h:], strict=False)]
        return [*sums, *x[len(sums) : h]]

    def minus(x: Limb, y: Limb | None) -> Limb:
        return deferred(subtract(x, y)) if y else x

    low, high = _karatsuba(a[:h], b[:h], levels - 1), dict(enumerate(_karatsuba(a[h:], b[h:], levels - 1)))
    a_sums = halves_added(a)
    middle = _karatsuba(a_sums, a_sums if a == b else halves_added(b), levels - 1)
    columns = dict(enumerate(low[:h])) | {2 * h + k: x for k, x in high.items()}
    columns[2 * h - 1] = minus(minus(middle[h - 1], low[h - 1]), high.get(h - 1))
    for k in range(h - 1):
        # This difference occurs in two columns, with opposite signs, so it is made once.
        shared = minus(low[h + k], high.get(k))
        columns[h + k] = deferred(add(minus(middle[k], low[k]), shared))
        columns[2 * h + k] = minus(minus(middle[h + k], high.get(h + k)), shared)
    return [columns[k] for k in range(2 * len(a) - 1)]


def convolved(radix: Radix, a: Sequence[Limb], b: Sequence[Limb], levels: int, splits: bool) -> list[Limb]:
    """The columns of a*b, folded to the length of one element.

    With `splits`, a column is cut in halves before the fold's factor multiplies it, as a whole one might overflow.
    """
    n = radix.count
    # What Karatsuba's sums add, they take away again, so a column's range is that of its own products.
    columns = [
        Limb(x.vector, total(a[i].range.times(b[k - i].range) for i in range(n) if 0 <= k - i < n))
        for k, x in enumerate(_karatsuba(a, b, levels))
    ]
    while len(columns) > n:
        column = columns.pop()
        for offset, factor in radix.fold.items():
            k = len(columns) - n + offset
            parts = _halves(column, factor, radix.width) if splits else [multiple(column, factor)]
            for target, part in enumerate(parts, k):
                if part.vector is not column.vector:
                    deferred(part)
                columns[target] = deferred(add(columns[target], part))
    return columns


def _halves(column: Limb, factor: int, width: int) -> list[Limb]:
    """The column times the factor, in two columns. Its low half counts as unsigned, and its high half as signed."""
    require(column.range, signed(64))
    require(Range(0, factor), unsigned(HALF))
    low = ir.apply(Code.UNSIGNED_PRODUCT, column.vector, ir.constant(factor))
    high = Limb(ir.deferred(ir.high_halves(column.vector)), column.range.shifted(HALF))
    return [Limb(low, unsigned(HALF).scaled(factor)), signed_product(high, number(factor << HALF - width))]
