"""The kernels that read a table at a secret index. Tables of one shape share theirs."""

from functools import partial

from ecgen.compile.definitions import LaneCode, WordKernel
from ecgen.field.plan import FieldType
from ecgen.lanes import scan
from ecgen.library.core.kernels import KernelSet
from ecgen.limb.core.ir import Parameter
from ecgen.limb.selection import table_scan
from ecgen.targets.core.vectors import VectorUnit

_FEWEST_WORDS = 4  # of an entry that is read in vectors


def add_scan(kernels: KernelSet, field: FieldType, entries: int, length: int) -> None:
    """Adds a kernel that reads a whole table to pick one entry, which has `length` elements."""
    name, words = f"{field.name}_shared_scan_{entries}x{length}", length * field.plan.limbs * field.degree
    in_lanes = partial(scan_in_lanes, entries, words) if words >= _FEWEST_WORDS else None
    kernels.add(
        WordKernel(name, partial(table_scan, entries=entries, words=words), is_local=True, in_lanes=in_lanes)
    )


def scan_in_lanes(entries: int, words: int, unit: VectorUnit) -> LaneCode:
    parameters = (
        Parameter(scan.RESULT, words, "output"),
        Parameter(scan.TABLE, entries * words, "input"),
        Parameter(scan.INDEX, 0, "input"),
    )
    summary = f"r = table[index], of {entries} entries of {words} words; index is below {entries}"
    return LaneCode(summary, unit, parameters, scan.table_scan(unit.processor.shape, entries, words, words))
