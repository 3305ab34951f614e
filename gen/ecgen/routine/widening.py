"""Rewrites a routine to run on a *group* of inputs at once. Each lane of a vector has one of them, an *instance*.

Each array of the routine gets one of three forms:

- `lanes`: its elements stay in lanes. An array has this form if some callee wants it so.
- `shared`: a constant table, which stays as it is, and which all instances read.
- `array`: any other is repeated, one instance after another. So is every variable.

A callee that has a version for groups is called once. Any other is called for one instance after another. Where an
argument does not have the form that the callee wants, it is converted before the call and back after it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, Protocol

from ecgen.field.shape import WORD_BITS
from ecgen.routine import ir
from ecgen.routine.ir import (
    Array,
    Call,
    Copy,
    Counter,
    Index,
    Loop,
    Place,
    Routine,
    Set,
    Statement,
    Table,
    Variable,
)

Form = Literal["lanes", "array", "shared"]
Conversion = Literal["enter", "leave", "copy", "spread"]


class NotWidened(Exception):
    """The routine cannot be rewritten for groups. The message says why."""


@dataclass(frozen=True)
class Slot:
    """An operation's parameter. `length` is that of one instance, in words or bytes, and 0 if passed by value."""

    role: ir.Role
    length: int
    form: Form = "array"


@dataclass(frozen=True)
class GroupOperation:
    """An operation's version for groups.

    Where the operation takes a word by value, this takes an array with a word for each instance. Its results go to a
    further such array, which is the last argument.
    """

    name: str
    slots: Sequence[Slot]
    has_result: bool = False


class Operations(Protocol):
    """What the rewriting needs to know of the library's kernels and routines."""

    lanes: int
    limbs: int  # of an ordinary element of F_p
    lane_words: int  # the words that such an element takes in lanes, for all instances together

    def for_groups(self, call: Call) -> GroupOperation | None: ...

    def slots(self, operation: str) -> Sequence[Slot]:
        """The parameters of the operation on one instance."""

    def conversion(self, kind: Conversion, elements: int) -> str:
        """The name of the kernel that moves this many elements of F_p for each instance.

        `enter` and `leave` move them into and out of lanes, and `copy` within them. `spread` puts the same ordinary
        elements into every lane.
        """


Instance = int | Counter  # the number of one instance, or the counter of a loop over all


class Widening:
    """Rewrites one routine. The new one is `routine`, and `slots` describes its parameters.

    If `is_outermost`, C will call it. Its parameters then stay ordinary arrays, and each instance's result is a byte.
    """

    def __init__(self, routine: Routine, operations: Operations, is_outermost: bool = False) -> None:
        self.operations, self.lanes, self.limbs = operations, operations.lanes, operations.limbs
        self.lane = Counter("instance")
        self.in_lanes = {
            argument.array
            for call in ir.flatten(routine.body)
            if isinstance(call, Call) and (group := operations.for_groups(call))
            for argument, slot in zip(call.arguments, group.slots, strict=True)
            if slot.form == "lanes" and isinstance(argument, Place)
        } - {*(routine.parameters if is_outermost else routine.tables)}
        self.arrays = {item: self._widened(item, item in routine.parameters) for item in routine.mentioned}
        self.arrays |= {
            item: self._widened(item, True) for item in routine.parameters if item not in self.arrays
        }
        self._temporaries: dict[object, Array] = {}
        parameters = [self.arrays[parameter] for parameter in routine.parameters]
        body = list(self.block(routine.body, unrolls=False))
        if (result := routine.result) is not None:
            results = Array("results", self.lanes, "output", unit=1 if is_outermost else 8)
            word = self._temporary("result", 1)[0]
            copy = Copy(_of_instance(results[0], 1, self.lane), word, 8 * results.unit)
            body.append(self._loop_over_instances(Set(word, self.expression(result, self.lane)), copy))
            parameters.append(results)
        self.routine = Routine(f"{self.lanes} times: {routine.summary}", tuple(parameters), tuple(body))
        self.slots = [
            Slot("input", 0) if isinstance(item, Variable) else Slot(item.role, item.length, self._form(item))
            for item in routine.parameters
        ]

    def _form(self, array: Array) -> Form:
        return "shared" if isinstance(array, Table) else "lanes" if array in self.in_lanes else "array"

    def _widened(self, item: Array | Variable, is_parameter: bool) -> Array:
        """The array that holds this array or variable for all instances."""
        if isinstance(item, Variable):
            return Array(item.name, self.lanes, "input" if is_parameter else "local")
        if self._form(item) == "lanes":
            return Array(item.name, self._lane_words(item.length), item.role, align=8 * self.lanes)
        return item if self._form(item) == "shared" else replace(item, length=self.lanes * item.length)

    def _elements(self, words: int) -> int:
        if words % self.limbs:
            raise NotWidened("it uses parts of an element")
        return words // self.limbs

    def _lane_words(self, words: int) -> int:
        return self._elements(words) * self.operations.lane_words

    def _temporary(
        self, name: str, length: int, number: int = 0, unit: Literal[1, 8] = 8, align: int = 8
    ) -> Array:
        """A local array that statements use in turn. `number` keeps apart those that one call needs at once."""
        return self._temporaries.setdefault(
            (name, length, number, unit), Array(name, length, unit=unit, align=align)
        )

    def place(self, place: Place | Variable, lane: Instance = 0) -> Place:
        """Where this place or variable of the old routine now lies. `lane` matters only if it is repeated."""
        if isinstance(place, Variable):
            return _of_instance(self.arrays[place][0], 1, lane)
        array, index, form = self.arrays[place.array], place.index, self._form(place.array)
        if form == "lanes":
            terms = tuple((self._lane_words(factor), counter) for factor, counter in index.terms)
            return array[Index(self._lane_words(index.constant), terms)]
        return array[index] if form == "shared" else _of_instance(array[index], place.array.length, lane)

    def expression(self, value: ir.Expression, lane: Instance) -> ir.Expression:
        match value:
            case Variable():
                return ir.Load(self.place(value, lane))
            case ir.Load(Place(array)) | ir.Bit(array) if array in self.in_lanes:
                raise NotWidened("it reads the bits of an element")
            case ir.Load(place):
                return ir.Load(self.place(place, lane))
            case ir.Bit(array, position, width):
                bits = 0 if isinstance(array, Table) else 8 * array.unit * array.length
                return ir.Bit(self.arrays[array], _of_instance(array[position], bits, lane).index, width)
            case ir.Xor(first, second) | ir.And(first, second):
                return type(value)(self.expression(first, lane), self.expression(second, lane))
        return value

    def _loop_over_instances(self, *statements: Statement) -> Statement:
        return Loop(self.lane, 0, self.lanes, statements)

    def _for_each_instance(self, make: Callable[[Instance], Statement], unrolls: bool) -> list[Statement]:
        """Repeats a cheap statement. Inside a loop it is unrolled, as a second loop would cost more than it does."""
        return list(map(make, range(self.lanes))) if unrolls else [self._loop_over_instances(make(self.lane))]

    def block(self, body: Sequence[Statement], unrolls: bool) -> Iterator[Statement]:
        for array, run in groupby(body, self._filled_array):
            if array:
                yield from self._fill([statement for statement in run if isinstance(statement, Set)])
                continue
            for statement in run:
                yield from self._statement(statement, unrolls)

    def _filled_array(self, statement: Statement) -> Array | None:
        """The array in which this statement sets a constant word, if it does that."""
        is_constant = isinstance(statement, Set) and isinstance(statement.value, int)
        target = statement.target if isinstance(statement, Set) and is_constant else None
        return target.array if isinstance(target, Place) else None

    def _fill(self, run: Sequence[Set]) -> Iterator[Statement]:
        """Rewrites statements that set constant words of one array. In lanes, the words must make up whole elements."""
        places = [statement.target for statement in run if isinstance(statement.target, Place)]
        if places[0].array not in self.in_lanes:
            yield self._loop_over_instances(*(Set(self.place(x.target, self.lane), x.value) for x in run))
            return
        constant = self._temporary("constant", self.limbs)
        for start in range(0, self._elements(len(run)) * self.limbs, self.limbs):
            first = places[start]
            if places[start : start + self.limbs] != [
                first.array[first.index + k] for k in range(self.limbs)
            ]:
                raise NotWidened("it uses parts of an element")
            yield from (Set(constant[k], run[start + k].value) for k in range(self.limbs))
            yield self._convert("spread", self.place(first), constant[0], self.limbs)

    def _statement(self, statement: Statement, unrolls: bool) -> Sequence[Statement]:
        match statement:
            case Loop(count=Variable()):
                raise NotWidened("a count comes at run time")
            case Loop():
                return [replace(statement, body=tuple(self.block(statement.body, unrolls=True)))]
            case Set(Place(array)) if array in self.in_lanes:
                raise NotWidened("it uses parts of an element")
            case Set(target, value):
                return self._for_each_instance(
                    lambda lane: Set(self.place(target, lane), self.expression(value, lane)), unrolls
                )
            case Copy():
                return self._copy(statement, unrolls)
            case Call():
                group = self.operations.for_groups(statement)
                return self._group_call(statement, group, unrolls) if group else self._single_calls(statement)
        return [statement]

    def _copy(self, copy: Copy, unrolls: bool) -> Sequence[Statement]:
        target, source, words = copy.target, copy.source, copy.bits // WORD_BITS
        if self.in_lanes.isdisjoint((target.array, source.array)):
            return self._for_each_instance(
                lambda lane: replace(copy, target=self.place(target, lane), source=self.place(source, lane)),
                unrolls and words == 0,
            )
        if copy.bits % WORD_BITS or target.array.unit != source.array.unit:
            raise NotWidened("it uses parts of an element")
        if self.in_lanes.issuperset((target.array, source.array)):
            return [self._convert("copy", self.place(target), self.place(source), words)]
        ordinary = self._temporary("ordinary", self.lanes * words)
        return [self._read_instances(ordinary, source, words), self._write_instances(target, ordinary, words)]

    def _convert(self, kind: Conversion, target: Place, source: Place, words: int) -> Statement:
        return Call(self.operations.conversion(kind, self._elements(words)), (target, source))

    def _read_instances(self, ordinary: Array, source: Place, length: int) -> Statement:
        """Fills `ordinary` with `length` words or bytes from each instance's `source`, one instance after another."""
        if source.array in self.in_lanes:
            return self._convert("leave", ordinary[0], self.place(source), length)
        own, bits = _of_instance(ordinary[0], length, self.lane), 8 * ordinary.unit * length
        return self._loop_over_instances(Copy(own, self.place(source, self.lane), bits))

    def _write_instances(self, target: Place, ordinary: Array, length: int) -> Statement:
        """The reverse of `_read_instances`."""
        if target.array in self.in_lanes:
            return self._convert("enter", self.place(target), ordinary[0], length)
        own, bits = _of_instance(ordinary[0], length, self.lane), 8 * ordinary.unit * length
        return self._loop_over_instances(Copy(self.place(target, self.lane), own, bits))

    def _single_calls(self, call: Call) -> Sequence[Statement]:
        """Calls the operation once for each instance. Arguments that are in lanes leave them for that."""
        before, after, arguments = [], [], list[Place | ir.Expression]()
        for number, argument in enumerate(call.arguments):
            if not isinstance(argument, Place):
                arguments.append(self.expression(argument, self.lane))
            elif argument.array not in self.in_lanes:
                arguments.append(self.place(argument, self.lane))
            else:
                slot = self.operations.slots(call.operation)[number]
                ordinary = self._temporary("ordinary", self.lanes * slot.length, number)
                arguments.append(_of_instance(ordinary[0], slot.length, self.lane))
                if slot.role != "output":
                    before.append(self._read_instances(ordinary, argument, slot.length))
                if slot.role != "input":
                    after.append(self._write_instances(argument, ordinary, slot.length))
        result = Variable("result")
        one: list[Statement] = [Call(call.operation, tuple(arguments), result if call.result else None)]
        if call.result:
            one.append(Set(self.place(call.result, self.lane), result))
        return [*before, self._loop_over_instances(*one), *after]

    def _group_call(self, call: Call, group: GroupOperation, unrolls: bool) -> Sequence[Statement]:
        """Calls the version for groups. An argument in another form than it wants goes by way of a temporary array."""
        before, after, arguments = list[Statement](), list[Statement](), list[Place]()
        for number, (argument, slot) in enumerate(zip(call.arguments, group.slots, strict=True)):
            if not isinstance(argument, Place):
                arguments.append(self._words_of(argument, number, before, unrolls))
                continue
            form, array = self._form(argument.array), argument.array
            is_whole = (argument.index, array.length) == (Index(), slot.length)
            if form == slot.form and (form != "array" or is_whole):
                arguments.append(self.place(argument))
                continue
            ordinary = passed = self._temporary("ordinary", self.lanes * slot.length, number, array.unit)
            loading = [self._read_instances(ordinary, argument, slot.length)]
            storing = [self._write_instances(argument, ordinary, slot.length)] if slot.role != "input" else []
            if form == "array" and is_whole:
                ordinary, loading, storing = self.arrays[array], [], []
            if slot.form == "lanes":
                passed = self._temporary(
                    "in_lanes", self._lane_words(slot.length), number, align=8 * self.lanes
                )
                if slot.role != "output":
                    loading.append(self._convert("enter", passed[0], ordinary[0], slot.length))
                if slot.role != "input":
                    storing.insert(0, self._convert("leave", ordinary[0], passed[0], slot.length))
            before += loading if slot.role != "output" else []
            after += storing
            arguments.append(passed[0])
        if group.has_result:
            arguments.append(
                (self.arrays[call.result] if call.result else self._temporary("unused", self.lanes))[0]
            )
        return [*before, Call(group.name, tuple(arguments)), *after]

    def _words_of(self, value: ir.Expression, number: int, before: list[Statement], unrolls: bool) -> Place:
        """An array with this value for each instance. Any statements that fill it are appended to `before`."""
        if isinstance(value, Variable):
            return self.place(value)
        words = self._temporary("values", self.lanes, number)[0]
        before += self._for_each_instance(
            lambda lane: Set(_of_instance(words, 1, lane), self.expression(value, lane)), unrolls
        )
        return words


def _of_instance(place: Place, stride: int, lane: Instance) -> Place:
    """This place in one instance's part of a repeated array, whose parts lie `stride` apart."""
    index = place.index
    if isinstance(lane, int):
        return place.array[index + stride * lane]
    return place.array[Index(index.constant, (*index.terms, (stride, lane)))]
