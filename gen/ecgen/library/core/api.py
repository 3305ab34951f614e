"""The public C functions, as data. The header, the bindings, the self-test and the manifest are all made from it.

A batch is a function that does one operation on n sets of arguments, which are called its instances.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ecgen.library.core.cases import Cases

# Names that a parameter cannot have: the keywords of C and C++, and what common system headers define.
_TAKEN = re.compile(
    r"""_.*|.*_t|U?INT\w*|SIZE_MAX|NULL|EOF|I|R\d+|B\d+|errno|linux|unix|i386|std(in|out|err)|complex|imaginary|noreturn
    |align(as|of)|and(_eq)?|asm|auto|bit(and|or)|bool|break|case|catch|char|class|compl|concept|const\w*|continue|co_\w+
    |decltype|default|delete|do|double|\w+_cast|else|enum|explicit|export|extern|false|float|for|friend|goto|if|inline
    |int|long|mutable|namespace|new|noexcept|not(_eq)?|nullptr|operator|x?or(_eq)?|private|protected|public|register
    |requires|restrict|return|short|signed|sizeof|static(_assert)?|struct|switch|template|this|thread_local|throw|true
    |try|type(def|id|name|of\w*)|union|unsigned|using|virtual|void|volatile|while|\w+_(fe|fe2|LIMBS|BYTES|H)
    |[A-Z]{2,}[A-Z0-9]*_[A-Z][A-Z0-9_]*|[A-Z]{5,}|NAN|WIN(32|64)|[LP]_(tmp\w+|ctermid|cuserid)|mips|sun|sparc""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Argument:
    """A parameter of a public function."""

    name: str
    kind: str  # one of the library's types, such as `fe`; `bytes`; a C integer type; or `void` for scratch
    # A value is a secret integer, and a count a public one. Scratch is working memory that the caller lends.
    role: Literal["input", "output", "both", "value", "count", "scratch"] = "input"
    # Of bytes or an array: a number, or the name of its count. Of scratch: the function that gives its size.
    length: int | str = 1
    is_list: bool = False  # whether it is, or each instance has, an array of a fixed length, which may be 1
    width: int = 1  # in an array of n instances: the bytes or objects of each
    # What valid input bytes hold, for those who make test inputs: a little-endian number below the group's order,
    # or a point as point_to_bytes, point_compress or point_to_sec1 writes it.
    # An output of `verdicts` has a byte for each instance, which is what a single call would return.
    meaning: Literal["any", "scalar", "point", "compressed_point", "sec1_point", "verdicts"] = "any"

    @property
    def is_read(self) -> bool:
        return self.role not in ("output", "scratch")

    @property
    def is_result(self) -> bool:
        return self.role in ("output", "both")

    @property
    def is_by_value(self) -> bool:
        return self.role in ("value", "count")

    @property
    def is_counted(self) -> bool:
        return isinstance(self.length, str) and self.role != "scratch"

    def declaration(self, prefix: str, name: str) -> str:
        if self.is_by_value:
            return f"{self.kind} {name}"
        if self.role == "scratch":
            return f"void *{name}"
        const = "const " if self.role == "input" else ""
        return f"{const}{'uint8_t' if self.kind == 'bytes' else f'{prefix}_{self.kind}'} *{name}"


@dataclass(frozen=True)
class LaneUse:
    """How a batch's C loop uses its kernel in lanes."""

    kernel: str
    size: int  # the instances in a *group*, which is what one call of the kernel takes
    fewest: int  # at least this many leftover instances are padded to a group; fewer go to the scalar code
    start: int  # the least count for which the function takes lanes, and so has more stack to clear
    locals: int  # as `Function.c_locals`, for the C helpers that only call vector kernels
    verdict: str  # for `ecgen explain`


@dataclass(frozen=True)
class Function:
    """The public function `N_name`. It calls the kernel or routine of its name, or else the static C function."""

    name: str
    arguments: tuple[Argument, ...]
    contract: str  # its promise; the header calls its bytes little-endian, unless this says "big-endian"
    returns: str = "void"
    # Set for a call as short as one field operation. It clears no stack, as that would cost a large part of its time.
    is_brief: bool = False
    # For a function that is C: the bytes of the arrays and structs that it and its C helpers hold at one time.
    c_locals: int = 0
    # A routine that it calls only if its first two arguments are one array. Otherwise it has less stack to clear.
    in_place_callee: str = ""
    single: str = ""  # for a batch: the function that it repeats
    lanes: LaneUse | None = None  # for a batch that runs in lanes
    lanes_verdict: str = ""  # for a batch: whether it runs in lanes, or why not
    is_script: bool = False
    # If different counts run different code: those to audit it with. The first is also the one to time.
    counts: tuple[int, ...] = ()
    cases: Cases = field(default=tuple, compare=False)  # for the self-test

    @property
    def kernel(self) -> str:
        """Its name inside the library: that of its kernel, its routine or its static C function.

        A script's has a prefix that nothing of the library's own has, so the two never clash.
        """
        return f"script_{self.name}" if self.is_script else self.name

    @property
    def is_constant_time(self) -> bool:
        return not self.name.endswith("_vartime")

    @property
    def clears_stack(self) -> bool:
        """Whether it overwrites the stack and the registers that it used, before it returns."""
        reads_secrets = self.is_constant_time and any(argument.is_read for argument in self.arguments)
        return reads_secrets and not self.is_brief

    @property
    def can_fail(self) -> bool:
        """Whether its int result says if its outputs are good. A function without outputs only answers a question."""
        return self.returns == "int" and any(argument.is_result for argument in self.arguments)

    @property
    def companions(self) -> set[str]:
        """The functions without which it cannot be called: those that size its scratch."""
        return {str(argument.length) for argument in self.arguments if argument.role == "scratch"}

    @property
    def inner(self) -> "Function":
        """The function with `arg_` before each argument's name, for N.c, whose macros a script's names could hit."""
        names = c_names([f"arg_{argument.name}" for argument in self.arguments])
        renamed = (replace(argument, name=name) for argument, name in zip(self.arguments, names, strict=True))
        return replace(self, arguments=tuple(renamed))

    def signature(self, prefix: str, symbol: str = "") -> str:
        names = c_names([argument.name for argument in self.arguments])
        declared = (
            argument.declaration(prefix, name) for argument, name in zip(self.arguments, names, strict=True)
        )
        return f"{self.returns} {symbol or f'{prefix}_{self.name}'}({', '.join(declared) or 'void'})"


@dataclass(frozen=True)
class Describer:
    """Makes each `Function` of a section. The test cases of `prefix` + NAME come from the method NAME of `answers`."""

    answers: object
    prefix: str = ""

    def __call__(self, name: str, contract: str, *arguments: Argument, **members: Any) -> Function:
        """The function returns an int if its contract says that it returns something."""
        members.setdefault("returns", "int" if "returns" in contract else "void")
        return Function(self.prefix + name, arguments, contract, cases=getattr(self.answers, name), **members)


def c_names(names: Sequence[str]) -> list[str]:
    """Distinct identifiers that are as close to the names as C and C++ allow."""
    chosen: list[str] = []
    for name in names:
        if _TAKEN.fullmatch(name) or name.startswith("run_"):
            name = f"arg_{name.strip('_')}_"
        while name in chosen:
            name += "x"
        chosen.append(name)
    return chosen
