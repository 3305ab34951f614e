"""How a crate spells the library's names and types."""

import re
from collections.abc import Container

from ecgen.library.core.model import Library

INTEGERS = {"uint32_t": "u32", "uint64_t": "u64", "unsigned": "u32", "size_t": "usize"}

_TAKEN = re.compile(
    r"""_|abstract|as|async|await|become|box|break|const|continue|crate|do|dyn|else|enum|extern|false|final|fn|for|gen
    |if|impl|in|let|loop|macro|match|mod|move|mut|override|priv|pub|ref|return|[sS]elf|static|struct|super|trait|true
    |try|type|typeof|unsafe|unsized|use|virtual|where|while|yield|Some|None|Ok|Err|Fe2?|Scalar|(Curve)?Point""",
    re.VERBOSE,
)
# Those that Rust or cargo keep for themselves, and the crate's own dependencies.
_TAKEN_BY_CRATES = frozenset(
    """alloc build cc core deps examples ff group incremental proc_macro rand_core std subtle test
    zeroize""".split()  # noqa: SIM905
)


def crate_name(library: Library) -> str:
    name = library.name.lower()
    return f"ecgen_{name}" if name in _TAKEN_BY_CRATES or _TAKEN.fullmatch(name) else name


def identifier(name: str, earlier: Container[str] = ()) -> str:
    """A name that Rust allows, and that is none of the earlier ones: match is match_, and 2isog is script_2isog."""
    name = f"script_{name}" if name[0].isdigit() else f"{name}_" if _TAKEN.fullmatch(name) else name
    while name in earlier:
        name += "x"
    return name


def type_name(kind: str) -> str:
    """The Rust type of one item of an argument. Scratch is made of words, for their alignment."""
    return (INTEGERS | {"bytes": "u8", "void": "u64"}).get(kind) or kind.title().replace("_", "")
