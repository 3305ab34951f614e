"""Writes N_test.c, which runs each function on its known answers.

The test of a function calls no other function, but for one that sizes its scratch. So it suits any choice of --only.
Each test runs twice, the second time with its outputs in the place of inputs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ecgen.emit.core.templates import fill
from ecgen.field.element import Element
from ecgen.field.plan import FieldType
from ecgen.field.shape import to_words
from ecgen.library.core.api import Argument, Function
from ecgen.library.core.cases import PERIOD, Case, Value
from ecgen.library.core.model import Library

_WORD_DIGITS = 16  # a longer hex string is written once and named, as most serve many cases


@dataclass(frozen=True)
class HeldArgument:
    """The C variable that the test passes for one argument."""

    argument: Argument
    name: str
    count: str  # of its objects or bytes, as a C expression
    capacity: int  # the length of its array, which suffices for every case
    alias: str | None  # the input that an output overwrites in the second pass

    @property
    def given(self) -> str:
        """How many objects a case spells out at most, in C. A longer array repeats its first PERIOD items."""
        width = self.argument.width
        return self.count if not self.argument.is_counted else "PERIOD" if width == 1 else f"{width} * PERIOD"

    @property
    def passed(self) -> str:
        return f"(in_place ? {self.alias} : {self.name})" if self.alias else self.name


@dataclass(frozen=True)
class Test:
    function: Function
    variables: list[HeldArgument]
    rows: list[list[str]]  # for each case: integers, other inputs, the returned value, and outputs


def render_self_test(library: Library) -> str:
    tests = [_test(library, function) for function in library.functions]
    texts = dict.fromkeys(
        text for test in tests for row in test.rows for text in row if len(text) > _WORD_DIGITS
    )
    names = {text: f"v{number}" for number, text in enumerate(texts)}
    return fill("test.c", library, tests=tests, period=PERIOD, value_names=names)


def example_of(library: Library, function: Function) -> dict[str, str]:
    """Valid bytes for each input pointer, from the known answer that succeeds and has the fewest zero bytes.

    For an array, they are those of its first element.
    """

    def example(case: Case) -> dict[str, bytes]:
        inputs = zip(
            (argument for argument in function.arguments if argument.is_read), case.inputs, strict=True
        )
        return {
            argument.name: _memory(library, argument, value)
            for argument, value in inputs
            if argument.role in ("input", "both")
        }

    ranked = ((case.returns != 0, example(case)) for case in function.cases())
    _, best = max(ranked, key=lambda pair: (pair[0], sum(map(bool, b"".join(pair[1].values())))))
    return {name: data.hex() for name, data in best.items()}


def _memory(library: Library, argument: Argument, value: Value) -> bytes:
    if isinstance(value, list):
        return _memory(library, argument, value[0]) if value else b""
    if isinstance(value, bytes):
        return value
    return b"".join(word.to_bytes(8, "little") for word in _words(library, argument, value, greatest=False))


def _test(library: Library, function: Function) -> Test:
    cases = function.cases()
    assert cases, f"{function.name} has no known answers"
    arguments = function.arguments
    names = {argument.name: f"x{index}" for index, argument in enumerate(arguments)}
    inputs = [argument.name for argument in arguments if argument.is_read]
    aliases = _aliases(arguments)
    variables = []
    for argument in arguments:
        length, width = argument.length, argument.width
        if argument.role == "scratch":
            (counted_by,) = (names[other.name] for other in arguments if other.role == "count")
            count, capacity = f"{library.name}_{length}({counted_by})", 0
        elif isinstance(length, str):
            count = names[length] if width == 1 else f"{width} * {names[length]}"
            capacity = width * max(1, *(_integer(case.inputs[inputs.index(length)]) for case in cases))
        else:
            count, capacity = str(length), length
        alias = names[aliases[argument.name]] if argument.name in aliases else None
        variables.append(HeldArgument(argument, names[argument.name], count, capacity, alias))
    return Test(
        function,
        variables,
        [list(_row(library, function, case, number)) for number, case in enumerate(cases)],
    )


def _aliases(arguments: Sequence[Argument]) -> dict[str, str]:
    """For each output that can be tested in place, the input of the same type and size that it overwrites."""
    free = [argument for argument in arguments if argument.role == "input"]
    aliases = {}
    for output in arguments:
        shape = (output.kind, output.length, output.width)
        alike = [source for source in free if (source.kind, source.length, source.width) == shape]
        if alike and output.role == "output" and output.meaning != "verdicts":
            free.remove(alike[0])
            aliases[output.name] = alike[0].name
    return aliases


def _row(library: Library, function: Function, case: Case, number: int) -> Iterator[str]:
    inputs = zip((argument for argument in function.arguments if argument.is_read), case.inputs, strict=True)
    outputs = zip(
        (argument for argument in function.arguments if argument.is_result), case.outputs, strict=True
    )
    by_value_first = sorted(inputs, key=lambda pair: not pair[0].is_by_value)
    for index, (argument, value) in enumerate(by_value_first):
        yield from _texts(library, argument, value, greatest=(number + index) % 2 == 1)
    if function.returns != "void":
        yield f"{_integer(case.returns):x}"
    for argument, value in outputs:
        yield from _texts(library, argument, value, greatest=False)


def _texts(library: Library, argument: Argument, value: Value, greatest: bool) -> list[str]:
    if argument.is_by_value:
        return [f"{_integer(value):x}"]
    if isinstance(value, bytes):
        return [value.hex()]
    if isinstance(value, list):
        if argument.is_counted:
            assert value[PERIOD:] == value[:-PERIOD], f"the long array {argument.name} does not repeat"
            value = value[:PERIOD]
        single = replace(argument, length=argument.width)
        texts = [text for member in value for text in _texts(library, single, member, greatest)]
        return ["".join(texts)] if argument.kind == "bytes" else texts
    return ["".join(f"{word:016x}" for word in _words(library, argument, value, greatest))]


def _words(library: Library, argument: Argument, value: Value, greatest: bool) -> list[int]:
    field = library.fields.get(argument.kind)
    return _stored(field, value, greatest) if field else library.structs[argument.kind].store(value)


def _stored(field: FieldType, value: Value, greatest: bool) -> list[int]:
    """An element's words: the least number that stands for it or, with `greatest`, the greatest within its bound."""
    plan = field.plan
    if isinstance(value, Element):
        value = value.real, value.imaginary
    parts = value if isinstance(value, tuple) else (_integer(value), 0)
    least = (part * plan.montgomery_r % plan.prime for part in parts[: field.degree])
    stored = (plan.bound - (plan.bound - part) % plan.prime if greatest else part for part in least)
    return [word for part in stored for word in to_words(part, plan.limbs)]


def _integer(value: Value | None) -> int:
    assert isinstance(value, int)
    return int(value)
