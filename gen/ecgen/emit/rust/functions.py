"""The safe Rust function around each C function: its outputs are returned, and its arrays carry their lengths."""

from collections.abc import Container
from dataclasses import dataclass, replace

from ecgen.emit.rust.names import INTEGERS, identifier, type_name
from ecgen.library.core.api import Argument, Function

_OPERATORS = ("add", "sub", "mul", "neg")


@dataclass(frozen=True)
class RustFunction:
    """The Rust form of one C function. With an `owner`, it is a method of that type."""

    function: Function
    owner: str
    name: str
    names: dict[Argument, str]
    shared_input: Argument | None = None  # an input that is also the output, and so is no parameter

    @property
    def is_operator(self) -> bool:
        return bool(self.owner) and self.name in _OPERATORS

    @property
    def slices(self) -> list[str]:
        """The names of the arguments that share the function's count."""
        return [name for argument, name in self._own.items() if argument.is_counted]

    @property
    def _own(self) -> dict[Argument, str]:
        return {argument: name for argument, name in self.names.items() if argument != self.shared_input}

    @property
    def scratch(self) -> dict[str, str]:
        """For each scratch argument, by its name, the C function that gives its size."""
        return {
            name: str(argument.length) for argument, name in self.names.items() if argument.role == "scratch"
        }

    @property
    def blanks(self) -> dict[str, str]:
        """The name of each output that is returned, and its value before the call."""
        return {self.names[argument]: _blank(argument) for argument in self._returned}

    @property
    def result(self) -> str:
        is_whole = (argument.kind == "bytes" or argument.is_list for argument in self._returned)
        names = zip(self.blanks, is_whole, strict=True)  # operators.rs.jinja explains `moved`
        return _tuple([name if is_array else f"{name}.moved()" for name, is_array in names])

    @property
    def _returned(self) -> list[Argument]:
        return [argument for argument in self.names if argument.role == "output" and not argument.is_counted]

    def _is_length(self, argument: Argument) -> bool:
        return any(other.is_counted and other.length == argument.name for other in self.names)

    @property
    def signature(self) -> str:
        parameters = []
        for argument, name in self._own.items():
            if argument in self._returned or self._is_length(argument):
                continue
            borrow = "" if argument.is_by_value else "&" if argument.role == "input" else "&mut "
            is_slice = isinstance(argument.length, str)
            kind = f"[{_instance(argument)}]" if is_slice else _type(argument)
            parameters.append(f"{borrow}self" if name == "self" else f"{name}: {borrow}{kind}")
        returns = _tuple(list(map(_type, self._returned))) if self._returned else ""
        if self.function.returns == "int":
            returns = f"Option<{returns}>" if returns else "bool"
        returns = INTEGERS.get(self.function.returns, returns)
        return f"fn {self.name}({', '.join(parameters)})" + (f" -> {returns}" if returns else "")

    @property
    def passed(self) -> str:
        def spell(argument: Argument, name: str) -> str:
            if self._is_length(argument):
                return f"{self.slices[0]}.len()"
            if self.shared_input and argument in (self.shared_input, self.function.arguments[0]):
                return "both"
            if argument.kind == "bytes" or argument.is_list or isinstance(argument.length, str):
                cast = (
                    ".cast()"
                    if argument.is_counted and _instance(argument) != type_name(argument.kind)
                    else ""
                )
                return f"{name}.as_ptr(){cast}" if argument.role == "input" else f"{name}.as_mut_ptr(){cast}"
            return f"&mut {name}" if argument.role == "output" else name

        return ", ".join(spell(argument, name) for argument, name in self.names.items())

    @property
    def in_place(self) -> "RustFunction | None":
        """For a field's batch, the same with its output as its first input. Rust cannot lend one slice twice."""
        arrays = [argument for argument in self.function.arguments[:2] if argument.is_counted]
        if [(x.role, x.kind) for x in arrays] != [("output", self.owner), ("input", self.owner)]:
            return None
        return replace(self, name=f"{self.name}_assign", shared_input=arrays[1])

    @property
    def foreign_parameters(self) -> str:
        def spell(argument: Argument, name: str) -> str:
            pointer = "" if argument.is_by_value else "*const " if argument.role == "input" else "*mut "
            return f"{'this' if name == 'self' else name}: {pointer}{type_name(argument.kind)}"

        return ", ".join(spell(argument, name) for argument, name in self.names.items())


def rust_function(function: Function, owner: str, taken: Container[str]) -> RustFunction:
    """`taken` are the names of the free functions so far."""
    first_input = next((argument for argument in function.arguments if argument.role != "output"), None)
    names: dict[Argument, str] = {}
    for argument in function.arguments:
        name = identifier("input" if argument.name == "in" else argument.name.lower(), names.values())
        is_receiver = argument is first_input and argument.kind == owner and argument.length == 1
        names[argument] = "self" if is_receiver else name
    if not owner:
        return RustFunction(function, owner, identifier(function.name, taken), names)
    verb = function.name.removeprefix(f"{owner}_")
    if function.name == "point_mul":
        verb = "mul_bytes"  # the operator takes a Scalar
    return RustFunction(function, owner, "from_u64" if verb == "set_u64" else verb, names)


def _instance(argument: Argument) -> str:
    """The type of a slice's items. A batch's `verdicts`, a status for each call, are 0 or 1 and so are Rust's bools."""
    if argument.meaning == "verdicts":
        return "bool"
    item = type_name(argument.kind)
    return f"[{item}; {argument.width}]" if argument.width > 1 or argument.is_list else item


def _type(argument: Argument) -> str:
    item = type_name(argument.kind)
    return f"[{item}; {argument.length}]" if argument.kind == "bytes" or argument.is_list else item


def _blank(argument: Argument) -> str:
    blank = "0" if argument.kind == "bytes" else f"{type_name(argument.kind)}::BLANK"
    return f"[{blank}; {argument.length}]" if argument.kind == "bytes" or argument.is_list else blank


def _tuple(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"({', '.join(items)})"
