"""Compares a directory with its manifest, to find files that were added or edited."""

import re
from collections.abc import Collection
from pathlib import Path

from ecgen.manifest.digests import digest_of_file
from ecgen.manifest.file import is_unedited
from ecgen.manifest.model import FILE_NAME, Manifest

# A build takes these without naming them: the manual's line has DIR/*.S, and Go takes all of a package's folder.
_ASSEMBLY = re.compile(r".*\.(s|sx|asm)", re.IGNORECASE)
_TAKEN_BY_GO = re.compile(r"go/.*\.(h|syso)", re.IGNORECASE)


def is_assembly(name: str) -> bool:
    return bool(_ASSEMBLY.fullmatch(name))


def foreign_files(directory: Path, listed: Collection[str]) -> list[str]:
    """The files that are not listed, and that could put code into a build of the library all the same."""
    found = (
        path.relative_to(directory).as_posix()
        for pattern in ("*", "go/*")
        for path in directory.glob(pattern)
    )
    return sorted(
        name for name in found if name not in listed and (is_assembly(name) or _TAKEN_BY_GO.fullmatch(name))
    )


def edited_files(directory: Path, manifest: Manifest) -> list[str]:
    """The files that differ from their digests, the manifest among them. A missing file is not edited."""
    if not manifest.has_digests:
        return []
    edited = [
        name
        for name, digest in manifest.files.items()
        if (directory / name).exists() and digest_of_file(directory / name) != digest
    ]
    return edited if is_unedited(directory) else [*edited, FILE_NAME]
