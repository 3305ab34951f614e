"""What all parts of the manifest share.

Integers that may exceed 53 bits are hexadecimal text, since many readers of JSON would round them. A member that has
its default value is left out of the file.
"""

import json
from typing import Annotated, Any

import msgspec

Json = dict[str, Any]
Hex = Annotated[str, msgspec.Meta(pattern=r"^0x[0-9a-f]+\Z")]
Positive = Annotated[int, msgspec.Meta(gt=0)]


class ManifestPart(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The base class of every object in manifest.json."""


def to_json(part: ManifestPart) -> Json:
    document: Json = json.loads(json.dumps(msgspec.to_builtins(part)))  # tuples become lists
    return document
