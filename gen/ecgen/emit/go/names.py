"""How a Go package spells the library's names and types."""

import re
from collections.abc import Set

from ecgen.library.core.api import Argument
from ecgen.library.core.model import Library

_KEYWORDS = frozenset(
    """break case chan const continue default defer else fallthrough for func go goto if import interface map
    package range return select struct switch type var""".split()  # noqa: SIM905
)
_USED_IN_BODIES = frozenset(
    """Fe Fe2 allTrue atMost byte clearStack copy hasLanes i isGood j len panic rounds span true uint64 uintptr
    unsafe""".split()  # noqa: SIM905
)


def exported(name: str) -> str:
    """The name as Go exports it: jac_double is JacDouble, and 2isog is Script2isog."""
    joined = "".join(part[:1].upper() + part[1:] for part in name.split("_"))
    return joined if joined[:1].isalpha() else f"Script{joined}"


def package_name(library: Library) -> str:
    name = library.name.lower()
    is_taken = name in (*_KEYWORDS, "main", "init", "documentation", "_") or name.endswith("_test")
    return f"ecgen_{name}_lib" if is_taken else name


def parameter_name(name: str, earlier: Set[str]) -> str:
    """A name for a parameter that is no keyword, and hides nothing that the function's body needs."""
    if re.match(r"(run|value|last)_|_$", name):
        name = f"arg{name}"
    while name in _KEYWORDS or name in _USED_IN_BODIES or name in earlier:
        name += "_"
    return name


def item_type(argument: Argument) -> str:
    """The Go type of the items in a batch's slice, each of which serves one call."""
    if argument.meaning == "verdicts":
        return "bool"
    if argument.kind == "bytes":
        return f"[{argument.width}]byte"
    return f"[{argument.width}]{exported(argument.kind)}" if argument.is_list else exported(argument.kind)


def limbs_field(library: Library) -> str:
    """The member of an element that holds its words. It is exported if their layout is public."""
    return "limb" if library.options.limb_layout == "private" else "Limb"


def words_of(library: Library, kind: str) -> str:
    """The type of a value's words, which is what kernels and routines take."""
    return f"[{library.words[kind]}]uint64"


def address_of_words(library: Library, value: str, kind: str, is_read: bool = True) -> str:
    """A Go expression for a pointer to a value's words. It panics on nil, or on reading a point that was never set."""
    if kind not in library.fields:
        return f"{value}.read()" if is_read else f"&{value}.words"
    if library.fields[kind].degree == 1:
        return f"&{value}.{limbs_field(library)}"
    return f"(*{words_of(library, kind)})(unsafe.Pointer(&{value}.Re))"
