"""Selects a table's entry at a secret index by reading every entry, so that no address depends on the index."""

from ecgen.lanes import ir
from ecgen.lanes.ir import Code, Vector
from ecgen.lanes.shape import VectorShape

RESULT, TABLE, INDEX = "r", "table", "index"
_SIGN_BIT = 63


def table_scan(shape: VectorShape, entries: int, words: int, stride: int) -> list[Vector]:
    """The stores of an entry of `words` words. The entries start `stride` words apart.

    An entry's last vector overlaps the one before, if need be, so nothing is read past the table.
    """
    starts = [min(word, words - shape.lanes) for word in range(0, words, shape.lanes)]
    rows = [[ir.load(TABLE, 8 * (entry * stride + start)) for start in starts] for entry in range(entries)]
    chosen = (_halved if shape.merges else _masked)(rows, ir.integer(INDEX, shape))
    return [ir.store(RESULT, 8 * start, vector) for start, vector in zip(starts, chosen, strict=True)]


def _masked(rows: list[list[Vector]], index: Vector) -> list[Vector]:
    """Each entry is masked by whether it is the one, and all are joined."""
    chosen: dict[int, Vector] = {}
    for entry, row in enumerate(rows):
        mask = ir.apply(Code.EQUAL, index, ir.constant(entry))
        for k, vector in enumerate(row):
            offered = ir.apply(Code.AND, mask, vector)
            chosen[k] = ir.apply(Code.OR, chosen[k], offered) if entry else offered
    return list(chosen.values())


def _halved(rows: list[list[Vector]], index: Vector) -> list[Vector]:
    """Each bit of the index halves the entries that are left. Their number is a power of two."""
    masks = [
        ir.shift(Code.RIGHT_SIGNED, ir.shift(Code.LEFT, index, _SIGN_BIT - bit), _SIGN_BIT)
        for bit in range((len(rows) - 1).bit_length())
    ]

    def chosen(first: int, bits: int, k: int) -> Vector:
        if not bits:
            return rows[first][k]
        lower, upper = (chosen(first + (half << bits - 1), bits - 1, k) for half in (0, 1))
        return ir.apply(Code.SELECT, lower, masks[bits - 1], upper)

    return [chosen(0, len(masks), k) for k in range(len(rows[0]))]
