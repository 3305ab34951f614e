"""A kernel's arguments, and how elements pass between them and lanes."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ecgen.field.plan import FieldPlan
from ecgen.lanes import ir
from ecgen.lanes.instances import transposition
from ecgen.lanes.instances.words import pack
from ecgen.lanes.ir import Code, Vector, VectorPlace
from ecgen.lanes.limbs import Limb, Range, unsigned
from ecgen.lanes.numbers import Number, lowered, masked
from ecgen.lanes.reductions.base import LaneReduction
from ecgen.lanes.shape import VectorShape


@dataclass(frozen=True)
class LanePort:
    """An argument of a kernel. A group has one instance for each lane, and a port holds `groups` of them in a row.

    An ordinary element is one in 64-bit words, as the rest of the library has it. The forms are:

    - `array`: ordinary elements, one instance after another.
    - `shared`: ordinary elements that all instances read.
    - `lanes`: elements that an earlier kernel left in lanes, with a vector for each column.
    - `flags`: a word for each instance, whose lowest `parts` bits are flags.
    """

    name: str
    role: Literal["input", "output", "both"]
    form: Literal["array", "shared", "lanes", "flags"]
    parts: int = 1  # the elements of F_p that one instance has here
    groups: int = 1
    is_canonical: bool = False  # whether an output is fully reduced, whatever the layout

    @property
    def is_ordinary(self) -> bool:
        return self.form in ("array", "shared")

    def words(self, limbs: int, digits: int, lanes: int) -> int:
        """The size of the whole argument."""
        sizes = {"array": lanes * limbs, "shared": limbs, "lanes": lanes * digits}
        return self.groups * (lanes if self.form == "flags" else self.parts * sizes[self.form])


class PortAccess:
    """Reads and writes a port's elements. They are numbered part by part within a group, and then group by group."""

    def __init__(self, port: LanePort, plan: FieldPlan, reduction: LaneReduction, shape: VectorShape) -> None:
        self.port, self.plan, self.reduction, self.shape = port, plan, reduction, shape
        self.numbers = reduction.numbers
        self.stores: list[Vector] = []
        self._written: dict[int, list[Vector]] = {}  # elements in words, until their whole group is made
        self._transposed = functools.cache(self._transpose)

    def load(self, index: int) -> Vector:
        return ir.load(self.port.name, self.shape.bytes * index)

    def _transpose(self, group: int) -> list[Vector]:
        size = self.port.parts * self.plan.limbs
        return transposition.to_words([self.load(group * size + k) for k in range(size)], self.shape.lanes)

    def flag(self, element: int) -> Vector:
        group, bit = divmod(element, self.port.parts)
        word = Limb(self.load(group), unsigned(self.port.parts))
        return masked(lowered(word, bit), 1).vector

    def columns(self, element: int) -> Number:
        """An element that lies in lanes."""
        reduction, count = self.reduction, self.numbers.count
        columns = [Limb(self.load(element * count + k), reduction.resting_column) for k in range(count)]
        return self.numbers.number(columns, reduction.resting_value)

    def words(self, element: int) -> list[Vector]:
        """An ordinary element, as a vector for each of its words."""
        limbs = self.plan.limbs
        if self.port.form == "shared":
            places = (VectorPlace(self.port.name, 8 * (element * limbs + k)) for k in range(limbs))
            return [Vector(Code.LOAD_WORD, place=place) for place in places]
        group, part = divmod(element, self.port.parts)
        return self._transposed(group)[part * limbs : (part + 1) * limbs]

    def write(self, element: int, x: Number) -> None:
        reduction, parts = self.reduction, self.port.parts
        if self.port.form == "lanes":
            self._store(
                element * self.numbers.count, [column.vector for column in reduction.resting(x).columns]
            )
            return
        self._written[element] = pack(self.numbers, self._within_bound(x), self.plan.limbs)
        group = range(element // parts * parts, (element // parts + 1) * parts)
        if all(other in self._written for other in group):
            words = [word for other in group for word in self._written[other]]
            self._store(group.start * self.plan.limbs, transposition.to_records(words, self.shape.lanes))

    def _within_bound(self, x: Number) -> Number:
        """A congruent number that an ordinary element may hold."""
        prime = self.plan.prime
        bound = prime - 1 if self.port.is_canonical else self.plan.bound
        if x.range.within(Range(0, bound)):
            return x
        if bound >= prime and not x.range.within(Range(-prime, prime - 1)):
            x = self.reduction.below(x, max(bound + 1, 2 * prime))
        return x if x.range.within(Range(0, bound)) else self.reduction.canonical(x)

    def _store(self, start: int, vectors: Sequence[Vector]) -> None:
        for index, vector in enumerate(vectors, start):
            if vector.code is Code.LOAD:  # it must be read before any store, as an output may lie on it
                vector = ir.apply(Code.COPY, vector)
            self.stores.append(ir.store(self.port.name, self.shape.bytes * index, vector))
