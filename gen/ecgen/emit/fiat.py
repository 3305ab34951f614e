"""A header with the signatures of fiat-crypto's 64-bit word-by-word Montgomery files."""

from collections.abc import Set

from ecgen.emit.core.templates import fill
from ecgen.library.core.model import Library

FILES = ("{}_fiat.h",)

_CALLED = ("mul", "sqr", "add", "sub", "neg", "from_bytes")


def needs(library: Library, _wanted: Set[str]) -> set[str]:
    """The functions that the header calls. It is always whole, so --only must keep them."""
    return {
        f"{kind}_{name}" for kind, field in library.fields.items() if field.degree == 1 for name in _CALLED
    }


def render_header(library: Library) -> dict[str, str]:
    return {FILES[0]: fill("fiat/header.h", library)}
