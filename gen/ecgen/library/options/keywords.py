"""Makes `Options` from keywords that are named like the command's options: the command's own, or `ecgen.generate`'s."""

import os
from collections.abc import Mapping
from typing import Any

from ecgen.formula.choices import Choices
from ecgen.library.options import Options

# For each option that repeats, its member of `Options`.
_REPEATED = {
    "formula": "formulas",
    "define": "defines",
    "reserve": "reserve",
    "constant": "constants",
    "primitive_root": "primitive_roots",
    "only": "only",
    "target": "targets",
    "allow": "allow",
}


def options_of(
    *, mul: str, schedule: Any, fuse: Any, ext_mul: Any, bindings: Any = None, **given: Any
) -> Options:
    for keyword in _REPEATED.keys() & given:
        given[_REPEATED[keyword]] = _texts(given.pop(keyword))
    for keyword in ("prime", "curve", "non_residue", "tuning"):
        given[keyword] = None if given[keyword] is None else _text(given[keyword])
    choices = Choices(schedule, fuse, ext_mul).changed(product=mul)
    languages = _texts(bindings or ())
    return Options(**given, choices=choices, bindings=",".join(languages) if languages else None)


def _text(value: Any) -> str:
    if isinstance(value, int):
        return hex(value) if abs(value) >> 64 else str(value)  # Python refuses very long decimal numbers
    return str(os.fspath(value))


def _texts(given: Any) -> tuple[str, ...]:
    """An option that repeats may be given one value, several, or a dictionary for its NAME=VALUE pairs."""
    if isinstance(given, Mapping):
        return tuple(
            f"{name}={list(value) if isinstance(value, tuple) else value}" for name, value in given.items()
        )
    return tuple(map(_text, [given] if isinstance(given, str | int | os.PathLike) else given or ()))
