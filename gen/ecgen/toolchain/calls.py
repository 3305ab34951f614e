"""Turns a C function into a Python function that takes its inputs and returns its outputs.

All that follows from the function's description is worked out once, so that a call only converts its values.
"""

import ctypes
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from ecgen.library.core.api import Argument, Function
from ecgen.toolchain.conversions import ArgumentError, Conversion, bytes_of_any_length

_INTEGERS: dict[str, Any] = {
    "uint32_t": ctypes.c_uint32,
    "uint64_t": ctypes.c_uint64,
    "unsigned": ctypes.c_uint,
    "size_t": ctypes.c_size_t,
}
_RESULTS = {"void": None, "int": ctypes.c_int, "size_t": ctypes.c_size_t}

PythonFunction = Callable[..., Any]


def python_function(
    function: Function,
    c_function: Any,
    conversion_of: Callable[[Argument], Conversion],
    find: Callable[[str], PythonFunction],
) -> PythonFunction:
    """Wraps the ctypes function `c_function`, which `function` describes.

    `conversion_of` converts an argument, or one item of it if it is an array. `find` gives another function of the
    library by its name, which is needed to size a scratch area.
    """
    c_function.restype = _RESULTS[function.returns]
    counts = {argument.length for argument in function.arguments if argument.is_counted}
    is_batch = function.arguments[0].is_counted
    placed = list(enumerate(function.arguments))
    inputs = [
        (place, argument) for place, argument in placed if argument.is_read and argument.name not in counts
    ]
    stores = [(place, _store(argument, conversion_of, is_batch)) for place, argument in inputs]
    arrays = [
        (place, argument.name, conversion_of(argument).size)
        for place, argument in inputs
        if argument.is_counted
    ]
    blanks = [
        (place, _blank(argument, conversion_of, find))
        for place, argument in placed
        if (place, argument) not in inputs
    ]
    reads = [(place, _read(argument, conversion_of)) for place, argument in placed if argument.is_result]
    finish = _without_outputs(function) if not reads else _with_outputs
    if any(argument.meaning == "verdicts" for argument in function.arguments):
        finish = _with_verdicts

    def call(*values: Any) -> Any:
        if len(values) != len(stores):
            raise TypeError(f"{function.name} takes ({', '.join(argument.name for _, argument in inputs)})")
        passed: list[Any] = [None] * len(placed)
        for (place, store), value in zip(stores, values):  # noqa: B905, as `strict` is slow
            passed[place] = store(value)
        count = _common_length(arrays, passed) if arrays else 1
        for place, blank in blanks:
            passed[place] = blank(count)
        status = c_function(*passed)
        return finish(status, [read(passed[place]) for place, read in reads])

    call.__name__, call.__qualname__, call.__doc__ = function.name, function.name, function.contract
    return call


def _store(
    argument: Argument, conversion_of: Callable[[Argument], Conversion], is_batch: bool
) -> Callable[[Any], Any]:
    """A function from a Python value to what C is passed. C reads inputs straight from `bytes`, which are aligned."""
    if argument.is_by_value:
        return partial(_integer, argument)
    conversion = conversion_of(argument)
    store: Callable[[Any], bytes] = conversion.store_all if argument.is_counted else conversion.store
    if argument.is_counted and argument.kind == "bytes" and not is_batch:
        store = partial(bytes_of_any_length, name=argument.name)
    return (lambda value: _writable(store(value))) if argument.is_result else store


def _blank(
    argument: Argument, conversion_of: Callable[[Argument], Conversion], find: Callable[[str], PythonFunction]
) -> Callable[[int], Any]:
    """For an argument that the caller does not give: a function from the arrays' length to what C is passed."""
    if argument.is_by_value:
        return partial(_integer, argument)
    if argument.role == "scratch":
        scratch_bytes = find(str(argument.length))
        return lambda count: _memory(scratch_bytes(count))()
    size = conversion_of(argument).size
    if argument.is_counted:
        return lambda count: _memory(count * size)()
    memory = _memory(size)
    return lambda _count: memory()


def _read(argument: Argument, conversion_of: Callable[[Argument], Conversion]) -> Callable[[Any], Any]:
    conversion = conversion_of(argument)
    read = conversion.read_all if argument.is_counted else conversion.read
    return lambda memory: read(memory.raw)


def _memory(size: int) -> Any:
    """The type of so many bytes that C may write. ctypes aligns them as malloc does."""
    return ctypes.c_char * size


def _writable(data: bytes) -> Any:
    return _memory(len(data)).from_buffer_copy(data)


def _integer(argument: Argument, value: Any) -> Any:
    converted = _INTEGERS[argument.kind](number := operator.index(value))
    if converted.value != number:
        raise ArgumentError(f"{argument.name} does not fit {argument.kind}")
    return converted


def _common_length(arrays: list[tuple[int, str, int]], passed: list[Any]) -> int:
    lengths = {name: len(passed[place]) // item_bytes for place, name, item_bytes in arrays}
    if len(set(lengths.values())) > 1:
        found = " and ".join(map(str, lengths.values()))
        raise ArgumentError(f"{' and '.join(lengths)} must be equally long, not {found}")
    return next(iter(lengths.values()))


def _with_outputs(status: int | None, outputs: list[Any]) -> Any:
    return None if status == 0 else outputs[0] if len(outputs) == 1 else tuple(outputs)


def _with_verdicts(_status: int | None, outputs: list[Any]) -> Any:
    """A batch's result: the list of what single calls would give. Its last output has each of those calls' status."""
    *arrays, verdicts = outputs
    return [_with_outputs(verdict[0], results) for verdict, *results in zip(verdicts, *arrays, strict=True)]


def _without_outputs(function: Function) -> Callable[[Any, list[Any]], Any]:
    kind = bool if function.returns == "int" else int
    return lambda status, _outputs: kind(status)
