"""SHA-256 digests, which show that a file is as ecgen wrote it.

They catch edits and mixed directories. They are no signature: whoever can edit a file can edit its digest too.
"""

import hashlib
import json
from pathlib import Path

from ecgen.statements.part import Json


def digest_of(content: bytes) -> str:
    """Line ends do not count: Git may change them on checkout, and that is no edit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def digest_of_file(path: Path) -> str:
    return digest_of(path.read_bytes())


def digest_of_manifest(document: Json) -> str:
    """Covers every member but the digest itself. Spacing and the order of members do not count."""
    members = {key: value for key, value in document.items() if key != "digest"}
    return digest_of(json.dumps(members, sort_keys=True).encode())
