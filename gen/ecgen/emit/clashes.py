"""Finds a script whose function would have the name of something else in the generated files."""

import re

from ecgen.errors import InputError
from ecgen.library.compiled import CompiledLibrary
from ecgen.library.core.model import Library


def refuse_macro_clashes(library: Library, header: str) -> None:
    """Refuses a script that is named like a macro, such as FE_BYTES.

    Its function would clash with N_FE_BYTES only if the library's name N has no small letter. It is refused for any
    name, so that a script which works in one library works in all.
    """
    macros = set(
        re.findall(rf"^#\s*define (?:{library.name}|{library.name.upper()})_(\w+)", header, re.MULTILINE)
    )
    for function in library.functions:
        if function.name in macros:
            raise InputError(
                f"the function {library.name}_{function.name} clashes with a macro of the library; rename the file"
            )


def takes_a_kernels_symbol(library: Library, compiled: CompiledLibrary) -> bool:
    """Whether a script is named like a path and a kernel, as aarch64_fe_mul is."""
    symbols = {code.symbol for path in (*compiled.targets, *compiled.vectors) for code in compiled.of(path)}
    return any(f"{library.name}_{function.name}" in symbols for function in library.functions)
