"""Puts a library in its directory, so that no edit is lost and no file of an earlier library stays beside it."""

import contextlib
import itertools
import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from ecgen.emit.core.templates import BANNER
from ecgen.errors import InputError
from ecgen.manifest.digests import digest_of, digest_of_file
from ecgen.manifest.file import DamagedManifest, is_unedited, read_manifest
from ecgen.manifest.inventory import foreign_files
from ecgen.manifest.model import FILE_NAME
from ecgen.writing import Folder, locked_folder

_PREVIOUS = ".previous"


def check_destination(
    directory: Path, names: Collection[str], force: bool, unwanted: Collection[str] = ()
) -> None:
    """Refuses now what `write_directory` would refuse after all the work."""
    with locked_folder(directory) as folder:
        _plan_clearing(folder, names, force, unwanted)


def write_directory(
    directory: Path, files: Mapping[str, str], force: bool = False, unwanted: Collection[str] = ()
) -> list[str]:
    """`unwanted` names the files that other options would have written. Returns what the user must be told."""
    with locked_folder(directory) as folder:
        removed, set_aside = _plan_clearing(folder, files, force, unwanted)
        previous = _free_place(directory)
        # The manifest comes last, so a run that is killed midway leaves its digests in the scratch folder.
        ordered = dict(sorted(files.items(), key=lambda file: file[0] == FILE_NAME))
        folder.replace(ordered, removed, {name: f"{previous}/{name}" for name in set_aside})
    if not set_aside:
        return []
    return [f"moved earlier files that may hold edits to {directory / previous}: {', '.join(set_aside)}"]


def differences(directory: Path, files: Mapping[str, str], unwanted: Collection[str] = ()) -> list[str]:
    """How the directory differs from one that holds just these files. Line ends do not count."""
    found = []
    for name, text in files.items():
        try:
            if digest_of_file(directory / name) != digest_of(text.encode()):
                found.append(f"{name} differs")
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            found.append(f"{name} is missing")
        except OSError as error:
            raise InputError(f"cannot read {directory / name}: {error.strerror}") from None
    found += [
        f"{name} is not ecgen's, and a build would take it"
        for name in foreign_files(directory, [*files, *unwanted])
    ]
    return found + [
        f"{name} is left from an earlier run" for name in unwanted if _has_banner(directory / name)
    ]


def _plan_clearing(
    folder: Folder, names: Collection[str], force: bool, unwanted: Collection[str]
) -> tuple[list[str], list[str]]:
    """Before `names` are written: the old files to remove, and those to set aside as they may hold edits.

    Without `force`, it refuses to go on where an edit, or a file that ecgen did not write, would be lost.
    """
    directory = folder.path
    _check_for_folders(directory, names)
    digests, has_digests = _recorded_digests(folder, [*names, *unwanted])
    removed, set_aside, edited = [], [], []
    for name in dict.fromkeys([*names, *digests, *unwanted]):
        path, is_replaced = directory / name, name in names
        if not os.path.lexists(path) or path.is_dir():
            continue
        if name not in digests and not _has_banner(path):
            if is_replaced and not force:
                raise InputError(
                    f"{path} is in the way and ecgen did not write it; choose another --out, or add --force"
                )
        elif path.is_file() and digest_of_file(path) in digests.get(name, ()):
            if not is_replaced:
                removed.append(name)
        elif has_digests and not force:
            edited.append(name)
        elif not has_digests or not is_replaced:
            set_aside.append(name)
    if edited:
        raise InputError(
            f"{directory} has files that are not as ecgen last wrote them: {', '.join(edited)}; "
            "move them away, choose another --out, or add --force to discard the edits"
        )
    return removed, set_aside


def _check_for_folders(directory: Path, names: Collection[str]) -> None:
    for path in (directory / name for name in names):
        if os.path.lexists(path.parent) and not path.parent.is_dir():
            raise InputError(f"{path.parent} is no directory; move it away, or choose another --out")
        if path.is_dir():
            raise InputError(f"{path} is a directory; move it away, or choose another --out")


def _recorded_digests(folder: Folder, names: Collection[str]) -> tuple[dict[str, set[str]], bool]:
    """The files that ecgen wrote here, each with the digests that it may have if nobody edited it.

    The second result says whether the directory's own manifest has digests, and so can show an edit.
    """
    digests: dict[str, set[str]] = defaultdict(set)
    for place in folder.unfinished:
        with contextlib.suppress(InputError):
            for name, digest in read_manifest(place).files.items():
                digests[name].add(digest or "")
    try:
        manifest = read_manifest(folder.path)
    except DamagedManifest:
        # Only the files beside it can tell whether it was ecgen's.
        if any(_has_banner(folder.path / name) for name in names):
            digests[FILE_NAME] = set()
        return dict(digests), False
    except InputError:
        return dict(digests), False
    for name, digest in manifest.files.items():
        digests[name].add(digest or "")
    digests[FILE_NAME] = {digest_of_file(folder.path / FILE_NAME)} if is_unedited(folder.path) else set()
    return dict(digests), manifest.has_digests


def _free_place(directory: Path) -> str:
    """A name for the folder that takes files which are set aside. It is not that of an earlier run's."""
    numbered = (f"{_PREVIOUS}-{number}" for number in itertools.count(2))
    return next(
        name for name in itertools.chain([_PREVIOUS], numbered) if not os.path.lexists(directory / name)
    )


def _has_banner(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return BANNER.encode() in file.read(256)
