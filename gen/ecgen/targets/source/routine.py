"""Prints a routine (routine/ir.py) as C or Go, with a statement or a loop for each of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ecgen.routine import ir
from ecgen.routine.ir import Array, Counter, Index, Place, Routine, Variable
from ecgen.targets.source.function import Prototype, SourceFunction, source_function
from ecgen.targets.source.language import Callees, Language, Span, Storage


def routine_prototype(language: Language, routine: Routine) -> Prototype:
    parameters = tuple(_storage(parameter, routine) for parameter in routine.parameters)
    if language.counted_array:
        parameters = tuple(replace(x, name=f"{x.name}_start") if x.is_counted else x for x in parameters)
    return Prototype(language, parameters, routine.result is not None)


def print_routine(language: Language, routine: Routine, name: str, callees: Callees) -> SourceFunction:
    printer = _RoutinePrinter(language, routine, callees)
    body = [*printer.counted_arrays(routine.parameters), *printer.block(routine.body)]
    if routine.result is not None:
        body.append(language.statement.format(f"return {printer.text(routine.result)}"))
    variables = [printer.storage[item] for item in routine.locals]
    unused = [printer.storage[item] for item in routine.parameters if item not in routine.mentioned]
    return source_function(
        name, routine.summary, routine_prototype(language, routine), variables, unused, body
    )


def _storage(item: Array | Variable, routine: Routine) -> Storage:
    is_parameter = item in routine.parameters
    is_written = not is_parameter or (isinstance(item, Array) and item.role != "input")
    if is_parameter:
        prefix = "out" if is_written else "in"
    else:
        namesakes = [other for other in routine.locals if other.name == item.name]
        prefix = f"v{namesakes.index(item) + 1}" if len(namesakes) > 1 else "v"
    length, unit = (item.length, item.unit) if isinstance(item, Array) else (0, 8)
    is_counted = isinstance(item, Array) and item.is_counted
    return Storage(f"{prefix}_{item.name}", length, unit, is_parameter, is_written, is_counted)


class _RoutinePrinter:
    def __init__(self, language: Language, routine: Routine, callees: Callees) -> None:
        self.language, self.callees = language, callees
        self.storage = {item: _storage(item, routine) for item in (*routine.parameters, *routine.locals)}
        self.counters: list[Counter] = []  # of the open loops

    def counted_arrays(self, parameters: Sequence[Array | Variable]) -> Iterator[str]:
        for array in parameters:
            if self.language.counted_array and isinstance(array, Array) and array.is_counted:
                (count,) = (item for item in parameters if isinstance(item, Variable))
                length = self.index(Index(0, ((array.length, count),)))
                yield self.language.counted_array.format(name=self.storage[array].name, length=length)

    def block(self, body: Sequence[ir.Statement]) -> Iterator[str]:
        for statement in body:
            match statement:
                case ir.Note(text):
                    yield self.language.comment.format(text)
                case ir.Loop():
                    yield from self.loop(statement)
                case ir.If(condition, then, otherwise):
                    yield self.language.branch.format(self.condition(condition))
                    yield from (*self.indented(then), "} else {", *self.indented(otherwise), "}")
                case ir.InPieces():
                    yield from self.in_pieces(statement)
                case ir.Copy():
                    yield from map(self.language.statement.format, self.copy(statement))
                case ir.TakeTail():
                    names = {key: self.storage[item].name for key, item in vars(statement).items()}
                    text = self.language.take_tail.format(**names, length=statement.target.length)
                    yield self.language.statement.format(text)
                case ir.Call():
                    yield self.language.statement.format(self.call(statement))
                case ir.Set(target, value):
                    place = self.cell(target) if isinstance(target, Place) else self.text(target)
                    yield self.language.statement.format(f"{place} = {self.text(value)}")

    def loop(self, loop: ir.Loop) -> Iterator[str]:
        self.counters.append(loop.counter)
        i = self.counter(loop.counter)
        if isinstance(loop.count, Variable):
            fall = "--" if loop.step == 1 else f" -= {loop.step}"
            yield self.language.countdown_loop.format(i=i, count=self.text(loop.count), fall=fall)
        else:
            stop = loop.start + loop.step * loop.count
            yield self.language.counted_loop.format(i=i, start=loop.start, stop=stop, step=loop.step)
        yield from (*self.indented(loop.body), "}")
        self.counters.pop()

    def indented(self, body: Sequence[ir.Statement]) -> list[str]:
        return [self.language.indent + line for line in self.block(body)]

    def condition(self, condition: ir.Compare | ir.Same) -> str:
        if isinstance(condition, ir.Compare):
            return f"{self.text(condition.count)} {condition.relation} {condition.number}"
        return self.language.same_array.format(
            *(self.storage[x].name for x in (condition.first, condition.second))
        )

    def in_pieces(self, loop: ir.InPieces) -> Iterator[str]:
        language = self.language
        yield language.while_loop.format(self.condition(ir.Compare(loop.count, ">", loop.size)))
        yield from self.indented(loop.body)
        drops = [
            language.drop_items.format(name=self.storage[x].name, length=loop.size * x.length)
            for x in loop.arrays
        ]
        for text in (*drops, f"{self.text(loop.count)} -= {loop.size}"):
            yield language.indent + language.statement.format(text)
        yield "}"

    def call(self, call: ir.Call) -> str:
        callee = self.callees(call.operation)
        arguments = (
            self.language.address(
                self.storage[value.array], self.index(value.index), callee.type_at(position)
            )
            if isinstance(value, Place)
            else self.text(value)
            for position, value in enumerate(call.arguments)
        )
        text = f"{callee.name}({', '.join(arguments)})"
        return f"{self.text(call.result)} = {text}" if call.result else text

    def copy(self, copy: ir.Copy) -> Iterator[str]:
        target, source = (
            Span(self.storage[place.array], self.index(place.index), -(-copy.bits // (8 * place.array.unit)))
            for place in (copy.target, copy.source)
        )
        yield (self.language.reversed_copy if copy.reverses else self.language.copy)(target, source)
        if kept := copy.bits % (8 * target.array.unit):
            last = copy.target.array[copy.target.index + (target.length - 1)]
            yield f"{self.cell(last)} &= {self.text((1 << kept) - 1)}"

    def counter(self, counter: Counter | Variable) -> str:
        if isinstance(counter, Variable):
            return self.text(counter)
        return f"i{self.counters.index(counter) or ''}"

    def cell(self, place: Place) -> str:
        return f"{self.storage[place.array].name}[{self.index(place.index)}]"

    def index(self, index: Index) -> str:
        terms = [
            self.counter(i) if factor == 1 else f"{factor} * {self.counter(i)}" for factor, i in index.terms
        ]
        if index.constant or not terms:
            terms.append(str(index.constant))
        return " + ".join(terms).replace("+ -", "- ").translate(self.language.in_index)

    def text(self, value: ir.Expression) -> str:
        language = self.language
        match value:
            case int(number) | Index(number, ()):
                return str(number) if 0 <= number < 256 else language.literal.format(number % 2**64)
            case Index(constant, terms):
                parts = {
                    "index": self.index(value),
                    "terms": self.index(Index(0, terms)),
                    "constant": constant,
                }
                return language.counter_as_word.format(**parts)
            case Variable():
                return self.storage[value].name
            case ir.Load(place):
                return (
                    self.cell(place)
                    if place.array.unit == 8
                    else language.byte_as_word.format(self.cell(place))
                )
            case ir.Bit(array, position, width):
                return language.bit.format(
                    array=self.storage[array].name,
                    position=self.index(position),
                    bits=8 * array.unit,
                    mask=(1 << width) - 1,
                    items="Bytes" if array.unit == 1 else "Words",
                )
        assert isinstance(value, ir.Xor | ir.And)
        return language.operators[type(value).__name__].format(
            self.text(value.first), self.text(value.second)
        )
