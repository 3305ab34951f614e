"""Moves lanes between vectors. The secret bit (flags.py) only chooses between two constant vectors, such as indices."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache, partial, reduce
from typing import TypeVar

from ecgen.field.shape import WORD_BITS
from ecgen.lanes import ir
from ecgen.lanes.ir import Code, Vector, VectorPlace
from ecgen.lanes.packed.arithmetic import ArgumentOffset, PackedForm
from ecgen.lanes.packed.flags import TruthTable
from ecgen.lanes.shape import VectorShape

FLAG_ARGUMENTS = "bit", "bit2", "bit3"
_WORD_BYTES = WORD_BITS // 8

_Key = TypeVar("_Key", bound=Hashable)
# For each state of the bit, or once for both: each lane's source, as a vector and a lane. None may get anything.
Sources = Sequence[Sequence[tuple[_Key, int] | None]]


def _mask_of(bit: TruthTable, shape: VectorShape) -> Vector:
    """All ones if the bit is 1. Several flags shift its truth table until their own entry is the highest bit."""
    flags = [ir.integer(name, shape) for name in FLAG_ARGUMENTS[: len(bit).bit_length() - 1]]
    value = flags[0]
    if bit and bit != (0, 1):
        setting = reduce(
            partial(ir.apply, Code.ADD), (ir.shift(Code.LEFT, x, k) for k, x in enumerate(flags))
        )
        table = ir.constant(sum(entry << WORD_BITS - 1 - k for k, entry in enumerate(bit)))
        value = ir.shift(Code.RIGHT, ir.apply(Code.LEFT_EACH, table, setting), WORD_BITS - 1)
    return ir.apply(Code.SUBTRACT, ir.constant(0), value)


def completed(lanes: Sequence[int | None]) -> tuple[int, ...]:
    """Gives the open places of a permutation the sources that make it quickest."""
    for even, odd in ((0, 1), (1, 0), (0, 0), (1, 1)):
        pattern = tuple((lane & -2) + (odd if lane & 1 else even) for lane in range(len(lanes)))
        if all(source in (None, own) for source, own in zip(lanes, pattern, strict=True)):
            return pattern
    return tuple(lane if source is None else source for lane, source in enumerate(lanes))


class Shuffles:
    """For one kernel. It makes each vector only once."""

    def __init__(self, shape: VectorShape, bit: TruthTable) -> None:
        self.shape, self._mask = shape, _mask_of(bit, shape)
        self.by_bit, self.apply = cache(self._by_bit), cache(ir.apply)
        self._permute = cache(self._permuted)

    def _by_bit(self, *cases: tuple[int, ...]) -> Vector:
        """The constant with the first of these lanes if the bit is 0, and else with the last."""
        if_clear, if_set = ir.constant(*cases[0]), ir.constant(*cases[-1])
        if if_clear is if_set:
            return if_clear
        if self.shape.merges:
            return ir.apply(Code.SELECT, if_clear, self._mask, if_set)
        change = ir.constant(*(x ^ y for x, y in zip(cases[0], cases[-1], strict=True)))
        return ir.apply(Code.XOR, ir.apply(Code.AND, self._mask, change), if_clear)

    def gathered(self, sources: Sources[_Key], vectors: Mapping[_Key, Vector]) -> Vector:
        """`vectors` has those that the sources name."""
        (first, result), *others = vectors.items()
        moves = any(source and source[1] != lane for case in sources for lane, source in enumerate(case))
        if others and moves and self.shape.merges:  # each permutation brings in one vector more
            for other, vector in others:
                indices = self._indices(sources, first if vector is others[0][1] else None, other)
                result = self.apply(Code.PERMUTE_TWO, result, indices, vector)
            return result
        result = self._permute(result, _lanes_from(sources, first))
        for other, vector in others:
            lanes = _lanes_from(sources, other)
            taken = [tuple(lane is not None for lane in case) for case in lanes]
            result = self.blended(result, self._permute(vector, lanes), taken)
        return result

    def _indices(self, sources: Sources[_Key], first: _Key | None, second: _Key) -> Vector:
        def index(lane: int, source: tuple[_Key, int] | None) -> int:
            if source and source[0] == second:
                return self.shape.lanes + source[1]
            return source[1] if source and source[0] == first else lane

        return self.by_bit(*(tuple(index(*item) for item in enumerate(case)) for case in sources))

    def _permuted(self, vector: Vector, cases: tuple[tuple[int | None, ...], ...]) -> Vector:
        if_clear, if_set = (
            completed([other if own is None else own for own, other in zip(*pair, strict=True)])
            for pair in ((cases[0], cases[-1]), (cases[-1], cases[0]))
        )
        if if_clear == if_set:
            return ir.permute(vector, if_clear)
        if self.shape.merges:
            return ir.apply(Code.PERMUTE_LANES, self.by_bit(if_clear, if_set), vector)
        halves = (tuple(ir.joined(2 * lane, 2 * lane + 1) for lane in case) for case in (if_clear, if_set))
        return ir.apply(Code.PERMUTE_BY, self.by_bit(*halves), vector)

    def blended(self, vector: Vector, other: Vector, taken: Sequence[Sequence[bool]]) -> Vector:
        """`taken` says, for each state of the bit, which lanes come from the other vector."""
        masks = [tuple(-own for own in case) for case in taken]
        if self.shape.merges:
            return self.apply(Code.SELECT, vector, self.by_bit(*masks), other)
        if masks[0] == masks[-1]:
            lanes = (lane for lane, mask in enumerate(masks[0]) if mask)
            return Vector(Code.BLEND, (vector, other), ir.halves_of(lanes))
        kept = self.by_bit(*(tuple(~mask for mask in case) for case in masks))
        parts = ir.apply(Code.AND, vector, kept), ir.apply(Code.AND, other, self.by_bit(*masks))
        return ir.apply(Code.OR, *(ir.deferred(part) for part in parts))

    def read_elements(self, start: ArgumentOffset, count: int, form: PackedForm) -> list[Vector]:
        """Vector k has word k of these ordinary elements, one in each slot."""
        size, vectors = form.plan.limbs, []
        for k in range(size):
            offsets = (_WORD_BYTES * ((start.first + slot) * size + k) for slot in range(count))
            vector, *others = (Vector(Code.LOAD_WORD, place=VectorPlace(start.argument, x)) for x in offsets)
            for slot, other in enumerate(others, 1):
                taken = [lane // form.lanes_per_slot == slot for lane in range(self.shape.lanes)]
                vector = ir.deferred(self.blended(vector, other, [taken]))
            vectors.append(vector)
        return vectors

    def write_word(self, argument: str, offset: int, vector: Vector, lane: int) -> Vector:
        """The store of one lane as the argument's word number `offset`."""
        if vector.code is not Code.CONSTANT or len(vector.detail) > 1:
            vector = self._permute(vector, ((lane, *[None] * (self.shape.lanes - 1)),))
        return Vector(Code.STORE_WORD, (vector,), place=VectorPlace(argument, _WORD_BYTES * offset))


def _lanes_from(sources: Sources[_Key], key: _Key) -> tuple[tuple[int | None, ...], ...]:
    return tuple(tuple(x[1] if x and x[0] == key else None for x in case) for case in sources)
