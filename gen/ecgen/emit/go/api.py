"""The library's functions as Go has them: methods in the manner of math/big, and a function for each script."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace
from typing import Literal

from ecgen.emit.go.names import address_of_words, exported, item_type, parameter_name
from ecgen.library.core.api import Argument, Function
from ecgen.library.core.model import Library

Form = Literal[
    "constructor",  # returns a new point
    "method",  # sets its receiver from other values of the package's types
    "predicate",  # asks about its receiver
    "setter",  # sets its receiver from bytes, which may be refused
    "getter",  # returns its receiver's bytes
    "exchange",  # from bytes to bytes
    "batch",  # on slices of one length
    "script",
]

_OTHER_NAMES = ("Backend", "VectorBackend", "TestKnownAnswers", "BenchmarkFunctions")
_FUNCTIONS = {
    "dh": "DH",
    "dh_public": "DHPublic",
    "ecdh": "ECDH",
    "batch_dh": "BatchDH",
    "batch_dh_public": "BatchDHPublic",
    "batch_ecdh": "BatchECDH",
    "point_batch_mul_base_scalar": "PointBatchScalarBaseMult",
    "point_batch_to_bytes": "PointBatchBytes",
    "point_generator": "NewGeneratorPoint",
    "point_identity": "NewIdentityPoint",
}
_METHODS = {
    "from_bytes": "SetBytes",
    "from_be_bytes": "SetBigEndianBytes",
    "from_wide_bytes": "SetWideBytes",
    "from_sec1": "SetSEC1Bytes",
    "from_montgomery_u": "SetMontgomeryU",
    "decompress": "SetCompressedBytes",
    "to_bytes": "Bytes",
    "to_be_bytes": "BigEndianBytes",
    "to_sec1": "SEC1Bytes",
    "to_montgomery_u": "MontgomeryU",
    "compress": "CompressedBytes",
    "set_u64": "SetUint64",
}
_POINT_METHODS = {
    "mul_scalar": "ScalarMult",
    "mul_base_scalar": "ScalarBaseMult",
    "mul": "ScalarMultBytes",
    "mul_base": "ScalarBaseMultBytes",
}
_INTEGERS = {"uint32_t": "uint32", "uint64_t": "uint64", "unsigned": "uint", "size_t": "uint"}
# What a function's Go code (see twins.py) calls and its C code does not, so that --only must keep it too.
_NEEDED_BY_TWINS = {
    "fe_inv_vartime": ("fe_inv",),
    "scalar_inv_vartime": ("scalar_inv",),
}


@dataclass(frozen=True)
class GoParameter:
    """A parameter of a Go function, and the library's argument that it stands for."""

    argument: Argument
    name: str
    type: str
    passed: str  # as the operation underneath takes it

    @property
    def required_length(self) -> int | str | None:
        """The length that a slice must have if it stands for an array of bytes."""
        return self.argument.length if self.type == "[]byte" and not self.argument.is_counted else None


@dataclass(frozen=True)
class GoFunction:
    """An exported function or method, and the function of the library that it stands for."""

    function: Function
    name: str
    form: Form
    receiver: str  # its type, if it is a method
    operation: str  # the kernel, routine or twin (see twins.py) that does the work
    parameters: list[GoParameter]  # without the lengths of slices
    tables: Sequence[str]  # the constant arrays that the operation takes after those
    clears_stack: bool  # whether its Go code must clear the stack, as no single assembly call does it all

    def call(self, first: str = "") -> str:
        """The Go call of the operation underneath. `first` replaces what is passed for the first parameter."""
        passed = [parameter.passed for parameter in self.parameters]
        tables = (f"&value_{table}" for table in self.tables)
        return f"run_{self.operation}({', '.join((first or passed[0], *passed[1:], *tables))})"

    def declarations(self, start: int = 0) -> str:
        """The Go parameter list from the parameter `start` on. Neighbours of one type share it."""
        own = self.parameters[start:]
        following = [*(parameter.type for parameter in own[1:]), None]
        return ", ".join(
            x.name if x.type == next_type else f"{x.name} {x.type}"
            for x, next_type in zip(own, following, strict=False)
        )


class Api:
    """What the package exports. `can_run` tells whether Go has an operation; those that it lacks are `only_in_c`."""

    def __init__(self, library: Library, can_run: Callable[[str], bool]) -> None:
        self.library = library
        self.constants = {constant.name: "Const" + constant.name for constant in library.constants}
        endings = ("", "Bytes", "Zero", "One", "Modulus")
        self._taken = {exported(kind) + ending for kind in library.words for ending in endings}
        self._taken |= {*_OTHER_NAMES, *self.constants.values()}
        self.functions: list[GoFunction] = []
        self.only_in_c: list[str] = []
        for function in sorted(library.functions, key=lambda function: function.is_script):
            form = _form(function)
            # A constructor returns a constant and calls nothing, but is useless unless points can be compared.
            if can_run("point_equal" if form == "constructor" else function.kernel):
                self.functions.append(self._described(function, form))
            else:
                self.only_in_c.append(function.name)
        kinds = {parameter.argument.kind for function in self.functions for parameter in function.parameters}
        self.kinds = [kind for kind in library.words if kind in kinds]  # that some function takes

    def _described(self, function: Function, form: Form) -> GoFunction:
        parameters = parameters_of(self.library, function)
        name, receiver, operation = *self._name(function, form), function.kernel
        # Go cannot interrupt assembly, so a long run is cut into pieces.
        if (receiver and name == "SqrN") or (form == "batch" and self.library.is_compiled(function)):
            operation += "_in_pieces"
        tables = self.library.kernels.tables_of(operation)
        clears_stack = (
            function.clears_stack and not self.library.is_compiled(function) and form != "constructor"
        )
        return GoFunction(function, name, form, receiver, operation, parameters, tables, clears_stack)

    def _name(self, function: Function, form: Form) -> tuple[str, str]:
        """The function's Go name, and its receiver's type if it is a method."""
        if form in ("method", "predicate", "setter", "getter"):
            kind = function.arguments[1 if form == "getter" else 0].kind
            verb = function.name.removeprefix(f"{kind}_")
            names = _METHODS if kind in self.library.fields else _METHODS | _POINT_METHODS
            return names.get(verb) or exported(verb), exported(kind)
        name = (
            exported(function.name)
            if function.is_script
            else _FUNCTIONS.get(function.name, exported(function.name))
        )
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name, ""


def parameters_of(library: Library, function: Function) -> list[GoParameter]:
    """The function's Go parameters. A slice carries its own length, so a count that gives a length is left out."""
    counts, form = {argument.length for argument in function.arguments}, _form(function)
    parameters: list[GoParameter] = []
    for argument in function.arguments:
        if argument.role != "count" or argument.name not in counts:
            name = parameter_name(argument.name, {parameter.name for parameter in parameters})
            parameter = _parameter(library, argument, name, form)
            # A routine takes an address and a count.
            if argument.is_counted and form != "batch" and library.is_compiled(function):
                parameter = replace(parameter, passed=f"startOf({name}), uint64(len({name}))")
            parameters.append(parameter)
    return parameters


def _parameter(library: Library, argument: Argument, name: str, form: Form) -> GoParameter:
    kind, length = argument.kind, argument.length
    if argument.is_by_value:
        is_flag = argument.role == "value" and name in ("flag", "x_is_odd")
        return GoParameter(argument, name, "int" if is_flag else _INTEGERS[kind], f"uint64({name})")
    item = "byte" if kind == "bytes" else exported(kind)
    if argument.is_counted:
        return GoParameter(argument, name, f"[]{item_type(argument) if form == 'batch' else item}", name)
    if kind == "bytes" and form == "script":
        # Slicing panics on a nil pointer, which must not reach assembly.
        return GoParameter(argument, name, f"*[{length}]byte", f"(*[{length}]byte)({name}[:])")
    if kind == "bytes":
        return GoParameter(argument, name, "[]byte", f"(*[{length}]byte)({name})")
    if argument.is_list:
        words = library.words[kind] * int(length)
        passed = f"(*[{words}]uint64)(unsafe.Pointer(&{name}[0]))"
        return GoParameter(argument, name, f"*[{length}]{item}", passed)
    return GoParameter(argument, name, f"*{item}", address_of_words(library, name, kind, argument.is_read))


def _form(function: Function) -> Form:
    first, *others = function.arguments
    if first.is_counted:
        return "batch"
    if function.is_script:
        return "script"
    if first.kind == "bytes":
        return "exchange" if others[0].kind == "bytes" else "getter"
    if first.role != "output" and first.role != "both":
        return "predicate"
    if not others:
        return "constructor"
    strings = [argument for argument in others if argument.kind == "bytes"]
    may_refuse = any(function.can_fail or not argument.is_counted for argument in strings)
    return "setter" if may_refuse else "method"


def needs(library: Library, wanted: Set[str]) -> Set[str]:
    """The functions that Go adds to those of --only: each type in use needs conversions, and points a comparison."""
    kinds = {
        argument.kind
        for function in library.functions
        if function.name in wanted
        for argument in function.arguments
    }
    added = {f"{kind}_{way}_bytes" for kind in kinds for way in ("from", "to")}
    added |= {f"{kind}_equal" for kind in kinds if kind in library.structs}
    added.update(
        *(_NEEDED_BY_TWINS.get(name, ()) for name in wanted if name not in library.kernels.operations)
    )
    return added & {function.name for function in library.functions}
