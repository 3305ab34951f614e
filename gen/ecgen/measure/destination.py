"""Writes single result files, whole or not at all."""

import os
import tempfile
from pathlib import Path

from ecgen.errors import InputError


def check_writable(path: Path) -> None:
    """Refuses now what `write_whole` would refuse after all the measuring."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a directory; name a file")
        if not _is_device(path):
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; name a file in a writable folder") from None


def write_whole(path: Path, text: str) -> None:
    try:
        if _is_device(path):
            path.write_bytes(text.encode())
            return
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".ecgen-") as folder:
            Path(folder, "new").write_bytes(text.encode())
            os.replace(Path(folder, "new"), target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _is_device(path: Path) -> bool:
    """Such as a pipe or /dev/null, which must be written to and not replaced."""
    return path.exists() and not path.is_file()
