"""Vectors of 64-bit lanes, each the result of one operation on earlier ones."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from ecgen.lanes.shape import VectorShape

HALF = 32
_MOST_NAMED_LANES = 4  # an instruction itself can name the source of so many lanes
_SERIALS = itertools.count()


class Code(Enum):
    """A half is 32 bits of a lane. Sums wrap."""

    CONSTANT = auto()  # `detail` is the lanes, which repeat to fill the vector
    COPY = auto()
    LOAD = auto()
    LOAD_WORD = auto()  # one word, in every lane
    INTEGER = auto()  # an integer argument: in every lane if the shape `merges`, and else in lane 0
    STORE = auto()
    STORE_WORD = auto()  # lane 0
    ADD = auto()
    SUBTRACT = auto()
    ADD_HALVES = auto()
    SUBTRACT_HALVES = auto()
    SIGN_HALVES = auto()  # each half times the sign of the second vector's
    AND = auto()
    OR = auto()
    XOR = auto()
    EQUAL = auto()  # all ones or 0
    LEFT = auto()  # `detail` is the count
    RIGHT = auto()
    RIGHT_SIGNED = auto()
    RIGHT_HALVES = auto()  # keeps the sign
    FUNNEL = auto()  # shifts the first vector right, and the second's low bits come in at the top
    LEFT_EACH = auto()  # by the second vector's lanes; from 64 on, 0
    RIGHT_EACH = auto()
    SIGNED_PRODUCT = auto()  # of the low halves
    UNSIGNED_PRODUCT = auto()
    ADD_LOW_PRODUCT = auto()  # the first vector, plus bits 0 to 51 of the product of the others' low 52 bits
    ADD_HIGH_PRODUCT = auto()  # likewise, bits 52 to 103
    PERMUTE = auto()  # `detail` is each half's source
    PERMUTE_BY = auto()  # the first vector's halves name the sources in the second
    PERMUTE_LANES = auto()  # the first vector's lanes name the sources in the second
    PERMUTE_TWO = auto()  # the second vector's lanes name the sources in the first and third, laid end to end
    EVEN_LANES = auto()  # each pair of lanes gets the even lane of the first vector and of the second
    ODD_LANES = auto()
    BLEND = auto()  # `detail` lists the halves that come from the second vector
    SELECT = auto()  # the third vector's bits where the second's are set, and else the first's


@dataclass(frozen=True)
class VectorPlace:
    argument: str
    offset: int = 0  # in bytes


@dataclass(eq=False, slots=True)
class Vector:
    code: Code
    args: tuple["Vector", ...] = ()
    detail: tuple[int, ...] = ()
    place: VectorPlace | None = None
    is_deferred: bool = False  # made just before its first use, not where it was written
    serial: int = field(default_factory=_SERIALS.__next__)


def apply(code: Code, *args: Vector) -> Vector:
    return Vector(code, args)


def deferred(vector: Vector) -> Vector:
    vector.is_deferred = True
    return vector


def constant(*lanes: int) -> Vector:
    """One number fills every lane."""
    words = tuple(lane % (1 << 64) for lane in lanes)
    return _constant(words if len(set(words)) > 1 else words[:1])


@functools.cache
def _constant(lanes: tuple[int, ...]) -> Vector:
    return Vector(Code.CONSTANT, detail=lanes)


def joined(low: int, high: int) -> int:
    """The lane with these halves."""
    return low % (1 << HALF) | high % (1 << HALF) << HALF


def load(argument: str, offset: int) -> Vector:
    return Vector(Code.LOAD, place=VectorPlace(argument, offset))


def integer(argument: str, shape: VectorShape) -> Vector:
    """An integer argument, in every lane."""
    given = Vector(Code.INTEGER, place=VectorPlace(argument))
    return given if shape.merges else permute(given, [0] * shape.lanes)


def store(argument: str, offset: int, vector: Vector) -> Vector:
    """What comes straight from another offset is read first, as the output may lie over the input."""
    if vector.place and vector.place.offset != offset:
        vector = apply(Code.COPY, vector)
    return Vector(Code.STORE, (vector,), place=VectorPlace(argument, offset))


def shift(code: Code, vector: Vector, count: int) -> Vector:
    return Vector(code, (vector,), (count,)) if count else vector


def halves_of(lanes: Iterable[int]) -> tuple[int, ...]:
    return tuple(2 * lane + half for lane in lanes for half in (0, 1))


def stays_in_pairs(lanes: Sequence[int]) -> bool:
    """Whether a permutation does the same within every pair of lanes, which is the quickest kind."""
    return all(source - (lane & -2) == lanes[lane & 1] < 2 for lane, source in enumerate(lanes))


def permute(vector: Vector, lanes: Sequence[int]) -> Vector:
    """`lanes` has the source of each lane."""
    if list(lanes) == [*range(len(lanes))]:
        return vector
    if len(lanes) <= _MOST_NAMED_LANES or stays_in_pairs(lanes):
        return Vector(Code.PERMUTE, (vector,), halves_of(lanes))
    return apply(Code.PERMUTE_LANES, constant(*lanes), vector)


def high_halves(vector: Vector) -> Vector:
    return Vector(Code.PERMUTE, (vector,), (1, 1, 3, 3, 5, 5, 7, 7))


def low_halves(low: Vector, high: Vector) -> Vector:
    """The low halves of both vectors, in one."""
    return Vector(Code.BLEND, (low, shift(Code.LEFT, high, HALF)), (1, 3, 5, 7))


def ordered(results: Iterable[Vector]) -> list[Vector]:
    """The operations that the results need, in the order in which they were written."""
    pending = list(results)
    needed = set(pending)
    while pending:
        for arg in pending.pop().args:
            if arg not in needed:
                needed.add(arg)
                pending.append(arg)
    order: dict[Vector, None] = {}

    def visit(vector: Vector) -> None:
        for arg in vector.args:
            if arg not in order:
                visit(arg)
        order[vector] = None

    for vector in sorted(needed, key=lambda vector: vector.serial):
        if vector.args and not vector.is_deferred:
            visit(vector)
    return list(order)


def cost(results: Iterable[Vector]) -> int:
    """How many operations compute the results."""
    return sum(bool(vector.args) for vector in ordered(results))
