"""Writes files so that a failure or an interruption leaves the old content or the new, and never a part of either."""

import contextlib
import errno
import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ecgen.errors import InputError

_SCRATCH_PREFIX = ".ecgen-"
_NEW, _OLD = "new", "old"  # in a scratch folder: the files to put in place, and copies of those they replace
_LOCK_ATTEMPTS = 20


def check_writable(path: Path) -> None:
    """Refuses now what `write_file` would refuse after a long job."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a directory; name a file")
        if not _is_device(path):
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; name a file in a writable folder") from None


def write_file(path: Path, content: str | bytes, mode: int = 0o666) -> None:
    """Makes any missing folder. The new content is on the disk before it replaces the old."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if _is_device(path):
            path.write_bytes(data)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory("", f"{_SCRATCH_PREFIX}file-", target.parent) as scratch:
            (draft := Path(scratch, "draft")).touch(mode)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _is_device(path: Path) -> bool:
    """Whether the path is a pipe or a device, such as /dev/null, which must be written to and not replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


class Folder:
    """A directory that `locked_folder` holds, so that no other run changes it meanwhile."""

    def __init__(self, path: Path, scratch: Path, is_locked: bool) -> None:
        self.path, self._scratch = path, scratch
        others = path.glob(f"{_SCRATCH_PREFIX}????????") if is_locked else ()
        self._abandoned = [folder for folder in others if folder != scratch and _is_scratch(folder)]

    @property
    def unfinished(self) -> list[Path]:
        """For each run that was killed while it wrote here, a folder with the files that it had yet to put in place."""
        return [folder / _NEW for folder in self._abandoned]

    def replace(
        self, files: Mapping[str, str], removed: Iterable[str] = (), moved: Mapping[str, str] | None = None
    ) -> None:
        """Moves and removes files, and then writes `files` in their order. A failure undoes all of it."""
        new, old = self._scratch / _NEW, self._scratch / _OLD
        for name, text in files.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(text.encode())
        renames = [(self.path / name, self.path / place) for name, place in (moved or {}).items()]
        renames += [(self.path / name, old / name) for name in removed]
        with contextlib.ExitStack() as undo:
            for source, target in renames:
                _make_folder(target.parent, undo)
                source.replace(target)
                undo.callback(os.replace, target, source)
            for name in files:
                target = self.path / name
                _make_folder(target.parent, undo)
                if existed := os.path.lexists(target):
                    _make_folder((old / name).parent, undo)
                    shutil.copy2(target, old / name, follow_symlinks=False)
                (new / name).replace(target)
                if existed:
                    undo.callback(os.replace, old / name, target)
                else:
                    undo.callback(target.unlink)
            undo.pop_all()
        for emptied in {source.parent for source, _ in renames} - {self.path}:
            _remove_if_empty(emptied)
        for folder in self._abandoned:
            shutil.rmtree(folder, ignore_errors=True)


def _is_scratch(folder: Path) -> bool:
    """Whether ecgen made this folder. One of the user's could have such a name, but hardly such contents."""
    return folder.is_dir() and {path.name for path in folder.iterdir()} <= {_NEW, _OLD}


def _make_folder(folder: Path, undo: contextlib.ExitStack) -> None:
    if not folder.exists():
        _make_folder(folder.parent, undo)
        folder.mkdir()
        undo.callback(_remove_if_empty, folder)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


@contextlib.contextmanager
def locked_folder(directory: Path) -> Iterator[Folder]:
    """Makes the directory if need be, and waits for any other run that holds it."""
    try:
        with (
            _reserved(directory) as is_locked,
            _signals_deferred(),
            tempfile.TemporaryDirectory("", _SCRATCH_PREFIX, directory) as scratch,
        ):
            yield Folder(directory, directory / Path(scratch).name, is_locked)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"cannot write to {directory}: a file is in the way; choose another --out") from None
    except OSError as error:
        raise InputError(f"cannot write to {directory}: {error.strerror}; choose another --out") from None


@contextlib.contextmanager
def _reserved(directory: Path) -> Iterator[bool]:
    """Yields whether it got a lock. Folders that it makes on the way go again if they stay empty."""
    missing = [path for path in (directory, *directory.parents) if not os.path.lexists(path)]
    with contextlib.ExitStack() as held:
        try:
            for attempts_left in reversed(range(_LOCK_ATTEMPTS)):
                try:
                    directory.mkdir(parents=True, exist_ok=True)
                    is_locked = _lock(directory, held)
                    break
                except (FileNotFoundError, FileExistsError):  # another run has just removed its empty folder
                    if not attempts_left:
                        raise
            yield is_locked
        finally:
            for path in missing:
                _remove_if_empty(path)


def _lock(directory: Path, held: contextlib.ExitStack) -> bool:
    """Locks the directory until `held` closes. Returns False where that cannot be done, as on Windows."""
    if sys.platform == "win32":
        return False
    import fcntl

    descriptor = os.open(directory, os.O_RDONLY)
    held.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError:
        return False
    if not os.path.samestat(os.fstat(descriptor), directory.stat()):
        raise FileNotFoundError(errno.ENOENT, "it was replaced meanwhile")
    return True


@contextlib.contextmanager
def _signals_deferred() -> Iterator[None]:
    """An interruption takes effect only once the files are all old or all new."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    handlers = {
        number: signal.signal(number, lambda caught, _frame: received.append(caught)) for number in numbers
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)
