"""ecgen generates proved, constant-time code for finite fields and elliptic curves.

`generate` and `load` import the generator late, so that `import ecgen` is cheap.
"""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from ecgen.errors import CheckError, EcgenError, InputError, MissingToolError

if TYPE_CHECKING:
    from ecgen.toolchain.loading import LoadedLibrary

__all__ = ["CheckError", "EcgenError", "InputError", "MissingToolError", "generate", "load"]

FileName = str | os.PathLike[str]


def generate(
    prime: int | str | None = None,
    *,
    curve: FileName | None = None,
    out: FileName | None = None,
    name: str | None = None,
    limbs: int | None = None,
    ext: int = 1,
    non_residue: int | str | None = None,
    formula: FileName | Iterable[FileName] = (),
    define: Mapping[str, object] | str | Iterable[str] = (),
    comb: str | None = None,
    window: int | None = None,
    no_endomorphism: bool = False,
    batch: bool = False,
    mul: Literal["auto", "comba", "mulx"] = "auto",
    schedule: Literal["auto", "as-written"] = "auto",
    fuse: Literal["auto", "always", "never"] = "auto",
    ext_mul: Literal["auto", "karatsuba", "schoolbook"] = "auto",
    tuning: FileName | None = None,
    keep_frame_pointer: bool = False,
    reserve: str | Iterable[str] = (),
    layout: Literal["private", "montgomery", "plain"] | None = None,
    constant: Mapping[str, object] | str | Iterable[str] = (),
    bindings: str | Iterable[str] | None = None,
    primitive_root: Mapping[str, object] | int | str | Iterable[str] = (),
    only: str | Iterable[str] = (),
    target: str | Iterable[str] = (),
    optimize: Literal["speed", "size"] = "speed",
    allow: str | Iterable[str] = (),
    force: bool = False,
    check: bool = False,
) -> dict[str, Any]:
    """Does what the command does with these options, and returns the manifest. Failures raise `EcgenError`."""
    keywords = {name: value for name, value in locals().items() if name not in ("out", "force", "check")}
    from ecgen.emit import generate as job
    from ecgen.library.options.keywords import options_of

    _require_choices(mul=mul, schedule=schedule, fuse=fuse, ext_mul=ext_mul)
    options = options_of(**keywords)
    directory = None if out is None else Path(out)
    _, generated = job.compare(options, directory) if check else job.generate(options, directory, force)
    for warning in generated.warnings:
        warnings.warn(warning, stacklevel=2)
    return generated.manifest


def load(
    directory: FileName, backend: Literal["adx", "x86-64", "avx2", "ifma", "aarch64", "c"] | None = None
) -> "LoadedLibrary":
    """Builds a generated directory with $CC, elsewhere, and loads it. `backend` fixes the path."""
    from ecgen.toolchain.loading import LoadedLibrary

    return LoadedLibrary(Path(directory), backend)


def _require_choices(**given: str) -> None:
    for option, value in given.items():
        allowed = get_args(generate.__annotations__[option])
        if value not in allowed:
            raise InputError(f"{option}={value!r} is not available: choose from {', '.join(allowed)}")
