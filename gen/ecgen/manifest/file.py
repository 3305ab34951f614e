"""Reads and writes manifest.json."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ecgen.errors import InputError
from ecgen.manifest.digests import digest_of_manifest
from ecgen.manifest.model import FILE_NAME, FORMAT_VERSION, Manifest
from ecgen.manifest.upgrade import upgrade


class DamagedManifest(InputError):
    """The file cannot be read as a manifest, though it may have been one."""

    def __init__(self, place: object, cause: object) -> None:
        super().__init__(f"{place} is damaged ({cause}); generate the library again")


@contextlib.contextmanager
def reading_manifest(directory: Path) -> Iterator[None]:
    """Reports a damaged manifest where the code inside trips over members that do not fit one another."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        raise DamagedManifest(directory / FILE_NAME, repr(error)) from None


def read_manifest(directory: Path) -> Manifest:
    """The directory's manifest, in today's format whichever release wrote it."""
    path = directory / FILE_NAME
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; name a directory that ecgen wrote") from None
    except json.JSONDecodeError as error:
        raise DamagedManifest(f"{path}:{error.lineno}:{error.colno}", error.msg) from None
    except (ValueError, RecursionError):
        raise DamagedManifest(path, "it is not JSON") from None
    if not isinstance(document, dict) or document.get("generator") != "ecgen":
        raise InputError(f"{path} is not a manifest of ecgen's; name a directory that ecgen wrote")
    if type(version := document.get("format_version")) is not int or version < 1:
        raise DamagedManifest(path, "it has no valid format_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this ecgen reads {FORMAT_VERSION}; upgrade ecgen"
        )
    if version == 1:
        with reading_manifest(directory):
            upgrade(document)
    elif "lacks" in document or not document.get("digest"):
        raise DamagedManifest(path, f"format {version} has a `digest`, and no `lacks`")
    try:
        return msgspec.convert(document, Manifest)
    except msgspec.ValidationError as error:
        raise DamagedManifest(path, error) from None


def is_unedited(directory: Path) -> bool:
    """Whether a manifest that `read_manifest` accepts matches its own digest."""
    document = json.loads((directory / FILE_NAME).read_bytes())
    return bool(document.get("digest") == digest_of_manifest(document))


def manifest_text(manifest: Manifest) -> str:
    """The file's text, with its digest. Each function, kernel and file has one line, which keeps diffs short."""
    document = msgspec.to_builtins(manifest)
    document["digest"] = digest_of_manifest(document)

    def member(key: str, value: object) -> str:
        if not value or not isinstance(value, dict):
            return f" {json.dumps(key)}: {json.dumps(value)}"
        lines = (f"  {json.dumps(name)}: {json.dumps(inner)}" for name, inner in value.items())
        return f" {json.dumps(key)}: {{\n" + ",\n".join(lines) + "\n }"

    return "{\n" + ",\n".join(member(key, value) for key, value in document.items()) + "\n}\n"
