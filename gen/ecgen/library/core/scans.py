"""The kernels that read a table at a secret index. Tables of one shape share theirs."""

from functools import partial

from ecgen.compile.definitions import WordKernel
from ecgen.field.plan import FieldType
from ecgen.lanes.scan import FEWEST_WORDS
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.lanes import scan_in_lanes
from ecgen.limb.selection import table_scan


def add_scan(kernels: KernelSet, field: FieldType, entries: int, length: int) -> str:
    """Adds a kernel that reads a whole table to pick one entry, and returns its name.
    An entry has `length` elements."""
    name, words = f"{field.name}_shared_scan_{entries}x{length}", length * field.plan.limbs * field.degree
    in_lanes = partial(scan_in_lanes, entries, words) if words >= FEWEST_WORDS else None
    kernels.add(
        WordKernel(name, partial(table_scan, entries=entries, words=words), is_local=True, in_lanes=in_lanes)
    )
    return name
