"""Transposes between an array of records in memory and vectors that each hold one word of every record.

A record is the words of one instance. One instruction can draw on only two vectors, but a word's vector needs a lane
from each of eight records. So the words pass through tiles: vectors that hold a rectangle of records by words. From
memory, the tiles have 2 records of 4 words, then 4 of 2, and at last 8 of 1. The way back is the reverse.
"""

from collections.abc import Mapping, Sequence

from ecgen.lanes import ir
from ecgen.lanes.ir import Code, Vector

Cell = tuple[int, int]  # the index of a record, and that of a word in it
Holders = Mapping[Cell, tuple[Vector, int]]  # the vector and the lane in which each cell lies


def to_words(memory: Sequence[Vector], lanes: int) -> list[Vector]:
    """`memory` holds one record for each lane, one after another. Vector k of the result has word k of each."""
    size = len(memory)
    holders = {divmod(at, size): (memory[at // lanes], at % lanes) for at in range(lanes * size)}
    tiles = _Tiles(holders, size, lanes)
    heights = [lanes >> level for level in range(1, lanes.bit_length() - 1)]
    return [tiles.vector([(record, word) for record in range(lanes)], heights) for word in range(size)]


def to_records(words: Sequence[Vector], lanes: int) -> list[Vector]:
    """The inverse of `to_words`."""
    size = len(words)
    holders = {(record, word): (words[word], record) for word in range(size) for record in range(lanes)}
    tiles = _Tiles(holders, size, lanes)
    heights = [1 << level for level in range(1, lanes.bit_length() - 1)]
    starts = range(0, lanes * size, lanes)
    return [
        tiles.vector([divmod(at, size) for at in range(start, start + lanes)], heights) for start in starts
    ]


class _Tiles:
    """Makes each tile once. `size` is the number of words in a record, and a tile's height is its number of records."""

    def __init__(self, given: Holders, size: int, lanes: int) -> None:
        self.given, self.size, self.lanes = given, size, lanes
        self.made: dict[int, dict[Cell, tuple[Vector, int]]] = {}  # by the tiles' height in records

    def vector(self, cells: Sequence[Cell], heights: Sequence[int]) -> Vector:
        """A vector with these cells in its first lanes.

        If they lie in more than two given vectors, it takes them from tiles of height `heights[0]`, and those come
        from tiles of the next height.
        """
        holders = [self.given[cell] for cell in cells]
        if heights and len({vector for vector, _ in holders}) > 2:
            holders = [self._in_tile(cell, heights) for cell in cells]
        return self._gathered(holders)

    def _in_tile(self, cell: Cell, heights: Sequence[int]) -> tuple[Vector, int]:
        """Where this cell lies in a tile of height `heights[0]`. A given vector that has the whole tile serves."""
        height, width = heights[0], self.lanes // heights[0]
        made = self.made.setdefault(height, {})
        if cell not in made:
            record, word = cell[0] // height * height, cell[1] // width * width
            words = range(word, min(word + width, self.size))
            cells = [(row, column) for row in range(record, record + height) for column in words]
            if len({self.given[other][0] for other in cells}) == 1:
                return self.given[cell]
            tile = self.vector(cells, heights[1:])
            made |= {other: (tile, lane) for lane, other in enumerate(cells)}
        return made[cell]

    def _gathered(self, holders: Sequence[tuple[Vector, int]]) -> Vector:
        """A vector with these lanes of other vectors. Each permutation brings in one more of those vectors."""
        result, *others = dict.fromkeys(vector for vector, _ in holders)
        places = [lane for _, lane in holders]
        if not others and places == list(range(len(places))):
            return result
        for other in others or [result]:
            sources = [
                self.lanes + lane if vector is other else place
                for (vector, lane), place in zip(holders, places, strict=True)
            ]
            indices = ir.constant(*sources, *[0] * (self.lanes - len(sources)))
            result = ir.deferred(ir.apply(Code.PERMUTE_TWO, result, indices, other))
            places = list(range(len(holders)))
        return result
