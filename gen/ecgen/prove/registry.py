"""All that the prover knows: the instruction sets, and the sources of specifications."""

from collections.abc import Callable
from functools import partial

from ecgen.prove.aarch64.machine import AARCH64
from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.core.specification import Specification, of_operation
from ecgen.prove.group.specifications import of_curve
from ecgen.prove.group.stretches import of_stretch
from ecgen.prove.instances.specification import of_batch
from ecgen.prove.inversion.specifications import of_inversion
from ecgen.prove.lanes.specification import scan_in_lanes
from ecgen.prove.packed.four_lanes import in_four_lanes
from ecgen.prove.packed.specification import of_packed
from ecgen.prove.routines.field import of_field_routine
from ecgen.prove.routines.ladder import of_ladder
from ecgen.prove.routines.roots import of_root
from ecgen.prove.routines.scans import of_scan
from ecgen.prove.routines.script import of_script
from ecgen.prove.x86.machine import X86

MACHINES = (X86, AARCH64)

# A symbol is NAME_PATH_OPERATION. The first of these that knows its path and operation says what it must do.
SPECIFIERS: tuple[Callable[[StatedLibrary, str, str], Specification | None], ...] = (
    scan_in_lanes,
    in_four_lanes,
    of_packed,
    of_stretch,
    lambda manifest, path, operation: of_batch(
        partial(specification_of, manifest), manifest, path, operation
    ),
    of_scan,
    of_curve,
    of_script,
    lambda manifest, _path, operation: of_operation(manifest, operation),
    of_inversion,
    of_field_routine,
    of_root,
    of_ladder,
)


def path_name(tag: str) -> str:
    """What users call the path whose symbols have this tag."""
    return "x86-64" if tag == "x64" else tag


def specification_of(manifest: StatedLibrary, path: str, operation: str) -> Specification | None:
    return next(filter(None, (specifier(manifest, path, operation) for specifier in SPECIFIERS)), None)
