"""The shared libraries that `ecgen.load` has built, kept in the user's cache so that each is compiled once."""

import contextlib
import ctypes
import hashlib
import os
import platform
import tempfile
from pathlib import Path

from ecgen.errors import InputError
from ecgen.toolchain.build import Toolchain, compile_objects
from ecgen.version import VERSION
from ecgen.writing import write_file

_MOST_KEPT = 100
_SOURCE_ENDINGS = (".c", ".h", ".S")


def cache_folder(purpose: str) -> Path:
    root = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (root if root.is_absolute() else Path.home() / ".cache") / "ecgen" / purpose


def digest_of_sources(directory: Path) -> str:
    """A digest of every file that a build may read, so that an edited directory is built again."""
    digest = hashlib.sha256()
    try:
        for file in sorted(directory.iterdir()):
            if file.suffix in _SOURCE_ENDINGS and file.is_file():
                digest.update(os.fsencode(file.name) + b"\0" + hashlib.sha256(file.read_bytes()).digest())
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    return digest.hexdigest()


def open_library(directory: Path, name: str, sources: str, toolchain: Toolchain) -> ctypes.CDLL:
    """Loads the directory, whose digest is `sources`, and builds it first unless the cache has that build."""
    folder = _private_folder()
    system = (os.environ.get("CC"), platform.machine(), platform.libc_ver())
    recipe = (sources, name, toolchain, *system, VERSION)
    kept = folder / f"{hashlib.sha256(repr(recipe).encode()).hexdigest()}.so" if folder else None
    if kept:
        with contextlib.suppress(OSError):  # it is not there, or cannot be loaded from there
            os.utime(kept)
            return ctypes.CDLL(str(kept))
    with tempfile.TemporaryDirectory(prefix="ecgen-", ignore_cleanup_errors=True) as scratch:
        built = Path(scratch, f"lib{name}.so").resolve()
        toolchain.compile("-shared", "-o", built, *compile_objects(directory, name, Path(scratch), toolchain))
        if kept and digest_of_sources(directory) == sources:  # else it was edited during the build
            with contextlib.suppress(OSError, InputError):  # a full disk costs only the next build
                write_file(kept, built.read_bytes(), mode=0o600)
                for old in sorted(kept.parent.glob("*.so"), key=os.path.getmtime)[:-_MOST_KEPT]:
                    old.unlink()  # the builds that were used longest ago make room
        return ctypes.CDLL(str(built))


def _private_folder() -> Path | None:
    """The cache's folder, or None if others can write there: whoever can, can run code in this process."""
    try:
        folder = cache_folder("libraries")
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        states = folder.stat(), folder.parent.stat()
    except (OSError, RuntimeError):  # the second is for a user without a home
        return None
    is_private = all(state.st_uid == os.geteuid() for state in states) and not states[0].st_mode & 0o022
    return folder if is_private and not states[1].st_mode & 0o002 else None
