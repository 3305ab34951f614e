"""The section of a curve's batches: key exchanges, public keys, and the encodings of many points."""

from dataclasses import replace
from functools import partial

from ecgen.field.plan import FieldType
from ecgen.lanes.limbs import Unfit
from ecgen.library.batches import plan
from ecgen.library.batches.repeats import batch_of, repeat_section
from ecgen.library.core.model import Library

_REPEATED = {"batch_ecdh": "ecdh", "point_batch_mul_base_scalar": "point_mul_base_scalar"}
# Encoding a point divides by its Z. At most so many Z, in at most so many bytes, share one inversion.
_MOST_SHARED, _SHARED_BYTES = 64, 8 << 10


def point_batch_section(library: Library, field: FieldType, is_edwards: bool) -> plan.BatchSection:
    section = repeat_section(library, "Batches", field, _REPEATED)
    (single,) = (function for function in library.functions if function.name == "point_to_bytes")
    size = 8 * library.words[field.name]
    sharing = min(_MOST_SHARED, _SHARED_BYTES // size)
    no_lanes = Unfit(f"it spends its time in one inversion for every {sharing} points")
    to_bytes = replace(batch_of("point_batch_to_bytes", single), c_locals=(2 * sharing + 6) * size)
    to_bytes = plan.with_lanes(to_bytes, no_lanes, partial(plan.repeated_cases, single, no_lanes))
    functions, variables = (*section.functions, to_bytes), {"is_edwards": is_edwards, "sharing": sharing}
    return replace(section, functions=functions, folder="point_batches", variables=variables)
