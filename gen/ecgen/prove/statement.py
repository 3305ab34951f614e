"""Refuses a manifest under which a proof would say less than it seems to."""

import re
from dataclasses import replace
from pathlib import PurePath

from ecgen.prove.core.algebra import check_extension
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import NO_DIGESTS, StatedLibrary
from ecgen.prove.group.curve import group_of
from ecgen.prove.registry import specification_of

_DEGREES = {"fe": 1, "fe2": 2, "scalar": 1}


def check_statement(manifest: StatedLibrary) -> None:
    for name, field in manifest.fields.items():
        if _DEGREES.get(name) != field.degree:  # a field named `point` would make point_add its own addition
            raise NotProved(f"ecgen has no field {name} of degree {field.degree}")
        if not field.prime - 1 <= field.bound < 1 << 64 * field.limbs:
            raise NotProved(f"the bound of {name} leaves out some elements, or exceeds its limbs")
        base = manifest.fields[name.removesuffix("2")] if field.degree == 2 else field
        if field.prime != base.prime:
            raise NotProved(f"{name} has another prime than the field that it extends")
        if (field.limbs, field.montgomery_r) != (base.limbs, base.montgomery_r):
            raise NotProved(f"the parts of {name} are not stored like elements of the field that it extends")
        if field.degree == 2:
            check_extension(field)
    # Even a library that never multiplies the generator relies on it, to tell what its endomorphism does.
    if (group := group_of(manifest)) and not group.has_generator:
        raise NotProved("the generator does not have the order that the manifest states")
    unscripted = replace(manifest, formulas={}, json={**manifest.json, "formulas": {}, "routines": {}})
    for operation in (*manifest.formulas, *manifest.json["routines"]):
        is_stated = manifest.has_script(operation) and not _is_an_earlier_script(manifest, operation)
        if is_stated and _has_a_meaning(unscripted, operation):
            raise NotProved(f"it states a formula for {operation}, which has a specification of its own")


def _is_an_earlier_script(manifest: StatedLibrary, operation: str) -> bool:
    """Whether this is a script of a release before 0.3.0, which named it after its file.
    The name may have a meaning now."""
    files = manifest.json["arguments"].get("formula", ()) if NO_DIGESTS in manifest.lacks else ()
    return any(re.sub(r"\W", "_", PurePath(file).stem) == operation for file in files)


def _has_a_meaning(manifest: StatedLibrary, operation: str) -> bool:
    try:
        return specification_of(manifest, "x64", operation) is not None
    except LookupError:  # a specifier knew the name, and looked for something more in the manifest
        return True
