"""Plans the Go loop of a batch function, which does one operation on n sets of arguments, its instances.

Where the processor has vectors, the loop hands whole groups of instances to a kernel, one instance for each lane. It
does the rest one by one.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from ecgen.compile.definitions import RoutineDefinition
from ecgen.emit.go.api import GoParameter, parameters_of
from ecgen.emit.go.names import address_of_words, item_type
from ecgen.library.batches.plan import BatchSection
from ecgen.library.core.api import Function, LaneUse
from ecgen.library.core.model import Library

_MOST_GROUPS = 64


@dataclass(frozen=True)
class GoBatch:
    function: Function
    parameters: list[GoParameter]
    single: str  # the operation on one instance; empty if the batch has a loop of its own
    passed: list[str]  # to that, for instance i
    tables: list[str]  # the addresses of the constants that it takes after those
    lanes: LaneUse | None  # the kernel for a group, and the group's size; None if the batch uses no vectors
    strides: dict[str, int]  # for each parameter, the bytes from one group to the next
    most_groups: int  # in one call of the assembly, which Go cannot interrupt

    @property
    def verdicts(self) -> str:
        """The name of the output that says for each instance whether it succeeded. It is empty if there is none."""
        return next((x.name for x in self.parameters if x.argument.meaning == "verdicts"), "")


def batches_of(library: Library) -> Iterator[GoBatch]:
    for section in library.sections:
        if isinstance(section, BatchSection):
            for function in section.functions:
                repeated = section.singles.get(function.name)
                single = repeated.kernel if repeated else function.single
                yield _batch(library, function, single, function.lanes)


def _batch(library: Library, function: Function, single: str, lanes: LaneUse | None) -> GoBatch:
    parameters, operations = parameters_of(library, function), library.kernels.operations
    passed = [_instance(library, x) for x in parameters if x.argument.meaning != "verdicts"]
    tables = [f"&value_{table}" for table in library.kernels.tables_of(single)]
    strides = {x.name: lanes.size * _instance_bytes(library, x) for x in parameters} if lanes else {}
    is_long = lanes and isinstance(operations.get(lanes.kernel), RoutineDefinition)
    return GoBatch(
        function, parameters, single, passed, tables, lanes, strides, 1 if is_long else _MOST_GROUPS
    )


def _instance_bytes(library: Library, parameter: GoParameter) -> int:
    """The size of one instance in this array. It is 0 for an argument that all instances share."""
    argument = parameter.argument
    item = 1 if argument.kind == "bytes" else 8 * library.words[argument.kind]
    return argument.width * item if argument.is_counted else 0


def _instance(library: Library, parameter: GoParameter) -> str:
    """The Go expression that passes instance i of this parameter to the single operation."""
    argument, item = parameter.argument, f"{parameter.name}[i]"
    if not argument.is_counted:
        return parameter.name  # a count, or the one factor of them all
    if argument.kind == "bytes":
        return f"&{item}"
    if item_type(argument).startswith("["):
        return f"(*[{argument.width * library.words[argument.kind]}]uint64)(unsafe.Pointer(&{item}))"
    return address_of_words(library, item, argument.kind, argument.is_read)
