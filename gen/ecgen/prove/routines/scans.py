"""The kernels that read a table of field elements at a secret index."""

import re
from dataclasses import replace

from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.specification import Specification, of_word_operation
from ecgen.prove.lanes.specification import scan_in_lanes


def of_scan(manifest: StatedLibrary, path: str, operation: str) -> Specification | None:
    """It is proved as a scan of words. Each element that it gives is then one of the table's, and within its bound."""
    match = re.fullmatch(r"([a-z0-9]+)_shared_scan_([1-9]\d{0,2})x([1-9])", operation)
    if not match or match[1] not in manifest.fields or manifest.has_script(operation):
        return None
    field, entries = manifest.fields[match[1]], int(match[2])
    entry = field.argument("r", "output", int(match[3]))
    of_words = f"scan_{entries}x{entry.parts * field.limbs}"
    specification = scan_in_lanes(manifest, path, of_words) or of_word_operation(of_words)
    table = replace(entry, name="table", role="input", parts=entries * entry.parts)
    as_called = Specification(
        [entry, table, SpecifiedArgument("index", "input", 0, entries - 1)], field.prime
    )
    return specification and replace(specification, as_called=as_called)
