"""What the audit calls, and with what: every public function and exported kernel that the manifest describes.

Every argument but a count is secret, encoded points included. harness/audit/declassify.h says how a library
makes the validity of a point public.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.errors import InputError
from ecgen.library.core.api import Argument
from ecgen.manifest.model import FunctionRecord
from ecgen.targets.c.target import PORTABLE
from ecgen.targets.registry import VECTOR_TARGETS
from ecgen.targets.x86.architecture import X86_64
from ecgen.templating import render_template
from ecgen.toolchain.directory import Directory

# The paths that the audit can run. A path is one implementation of the library, such as adx or the portable c.
PATHS = tuple(target.name for target in (*X86_64.targets, *VECTOR_TARGETS, PORTABLE))
_CALLEE_SAVED = ("rbx", "rbp", "r12", "r13", "r14", "r15")  # in the order of audit.h
_COUNTS = (3, 1, 0)
# For each meaning of a byte string, the library's function that writes a valid one.
_ENCODERS = {"scalar": "scalar_to_bytes", "point": "point_to_bytes", "compressed_point": "point_compress"}


@dataclass(frozen=True)
class CaseParameter:
    """One argument of a call that the audit makes, and how the driver fills it."""

    name: str
    role: str
    size: str  # in bytes, as a C expression
    is_array: bool = False  # whether a count gives its length
    is_bytes: bool = False
    maker: str | None = None  # a key of `AuditCases.makers` or `.copies`; with none, it is random bytes
    sizer: str | None = None  # of scratch: the function that gives its size
    elements: int = 1  # of a fixed list; in an array, for each unit of the count


@dataclass(frozen=True)
class AuditCase:
    """One function or kernel to call."""

    name: str
    parameters: list[CaseParameter]
    is_constant_time: bool
    path: str | None = None  # of a kernel
    counts: Sequence[int] = ()  # the values to call it with, if it takes a count


@dataclass(frozen=True)
class Maker:
    """Makes a valid argument as `function(made, source)`, from random bytes or from what another maker made."""

    function: str
    source_size: str
    source_maker: str | None = None


class AuditCases:
    """All the cases of a library. `table` prints them as C, for harness/audit/driver.c."""

    def __init__(self, directory: Directory) -> None:
        manifest, self.examples = directory.manifest, directory.examples
        self.name = manifest.name
        self.functions = manifest.functions
        reserved = manifest.abi.reserved
        self.reserved_mask = sum(1 << index for index, name in enumerate(_CALLEE_SAVED) if name in reserved)
        self.kernels = {name: kernel for name, kernel in manifest.kernels.items() if kernel.path in PATHS}
        self.makers: dict[str, Maker] = {}
        self.copies: dict[str, bytes] = {}  # valid arguments that are copied from the manifest
        self.all = [self._case(name, function) for name, function in self.functions.items()] + [
            AuditCase(name, list(map(_kernel_parameter, kernel.arguments)), True, kernel.path)
            for name, kernel in self.kernels.items()
            if not (kernel.contract or kernel.local or kernel.routine)  # these run inside their callers
        ]

    def expected(self, path: str, tainted: bool) -> list[str]:
        """The cases that a run on this path must report. A tainted run, under Valgrind, has only constant-time ones."""
        kernel_paths = () if path == "c" else (path, "x86-64")
        return [
            case.name
            for case in self.all
            if case.path in (None, *kernel_paths) and (case.is_constant_time or not tainted)
        ]

    def table(self) -> str:
        return render_template("audit/cases.c", name=self.name, cases=self)

    def _case(self, name: str, function: FunctionRecord) -> AuditCase:
        parameters = [self._parameter(name, argument) for argument in function.arguments]
        is_counted = any(parameter.role == "count" for parameter in parameters)
        counts = (*function.counts, *_COUNTS) if is_counted else ()
        return AuditCase(name, parameters, function.constant_time, counts=counts)

    def _size(self, argument: Argument) -> str:
        kind, length = argument.kind, argument.length
        if argument.role in ("value", "count"):
            return f"sizeof({kind})"
        if kind == "bytes":
            return str(length if isinstance(length, int) else argument.width)
        return f"sizeof({self.name}_{kind})"

    def _parameter(self, function: str, argument: Argument) -> CaseParameter:
        kind, role, length = argument.kind, argument.role, argument.length
        if role == "scratch":
            return CaseParameter(argument.name, "output", "0", sizer=f"{self.name}_{length}")
        maker = None
        if self.examples is not None:
            maker = self._example(function, argument)
        elif role in ("input", "both"):
            maker = self._encoder(argument) if kind == "bytes" else self._element_maker(kind)
        size = self._size(argument)
        elements = 1 if not argument.is_list else length if isinstance(length, int) else argument.width
        return CaseParameter(
            argument.name, role, size, isinstance(length, str), kind == "bytes", maker, elements=elements
        )

    def _example(self, function: str, argument: Argument) -> str | None:
        assert self.examples is not None
        data = self.examples[function.removeprefix(f"{self.name}_")].get(argument.name)
        if not data or (argument.kind == "bytes" and argument.is_counted and len(data) != argument.width):
            return None
        name = f"example{len(self.copies)}"
        self.copies[name] = data
        return name

    def _element_maker(self, kind: str) -> str:
        for function in (f"{self.name}_{kind}_{verb}" for verb in ("generator", "from_bytes", "decompress")):
            if function in self.functions:
                sources = self.functions[function].arguments[1:]
                self.makers[kind] = Maker(function, self._size(sources[0]) if sources else "0")
                return kind
        raise InputError(f"the audit cannot make a {kind}: the library has no {kind}_from_bytes")

    def _encoder(self, argument: Argument) -> str | None:
        """The key of a maker of a valid encoded point or scalar, if any. Random bytes would be refused as invalid."""
        name = _ENCODERS.get(argument.meaning, "")
        function = self.functions.get(f"{self.name}_{name}")
        if not function or str(function.arguments[0].length) != self._size(argument):
            return None
        encoded = function.arguments[1]
        source = self._element_maker(encoded.kind)
        self.makers[name] = Maker(f"{self.name}_{name}", self._size(encoded), source)
        return name


def _kernel_parameter(text: str) -> CaseParameter:
    """Reads an argument of a kernel from the manifest. A kernel has no branch, so any words will do as its value."""
    role, name, words = text.split()
    return CaseParameter(name, role, str(8 * int(words))) if int(words) else CaseParameter(name, "value", "8")
