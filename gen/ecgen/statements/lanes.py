"""What the manifest states about how elements *rest* in vectors: how they are stored between calls of kernels.

Either each lane has its own *instance* of a computation, or lanes are *packed*: one formula's independent products lie
side by side. To the prover these are only hints. It proves each kernel to leave such a form if it is given one.
"""

from typing import Annotated

import msgspec

from ecgen.statements.operations import FormulaRecord
from ecgen.statements.part import Hex, ManifestPart, Positive

SignedHex = Annotated[str, msgspec.Meta(pattern=r"^-?0x[0-9a-f]+\Z")]
RangeRecord = tuple[SignedHex, SignedHex]  # both ends are included


class RestingInstances(ManifestPart, frozen=True, tag_field="kind", tag="instances"):
    """An element in one lane of `digits` vectors. These columns spell a number congruent to it times `unit`."""

    digits: Positive
    unit: Hex  # Montgomery's factor, or 1
    column: RangeRecord  # of each column, which is a digit before carrying
    value: RangeRecord  # of the whole number


class DigitsRecord(ManifestPart, frozen=True, tag_field="kind", tag="digits"):
    """A packed value as digits of 52 bits. Their number is below `limit`, and congruent to the value times `unit`."""

    digits: Positive
    unit: Hex
    limit: Hex


class TableRecord(ManifestPart, frozen=True):
    """Multiples of a fixed factor: row i is the factor times the weight of limb i, as limbs."""

    stride: Positive  # a row's limb k is lane k // stride of vector k % stride
    limits: tuple[Hex, ...]  # of each limb


class ShortLimbsRecord(ManifestPart, frozen=True, tag_field="kind", tag="short"):
    """A packed value as limbs of `width` bits."""

    width: Positive
    table: TableRecord
    is_packed: bool = False  # whether each lane holds two limbs
    is_paired: bool = False  # whether the upper half of the limbs lies in a second lane


class PackedRecord(ManifestPart, frozen=True):
    """A few elements, such as a point, in packed lanes. A *slot* is the lane, or pair of lanes, of one number."""

    hold: FormulaRecord  # computes the values that are kept, from the elements
    slots: tuple[tuple[tuple[int, int], ...], ...]  # each is a sum of (value's index, coefficient) terms
    part_words: Positive  # each element's share of the memory
    in_registers: bool = False
    ranges: tuple[RangeRecord, ...] = ()  # of short limbs; where they are paired, of each pair
    tables: tuple[int, ...] = ()  # the values whose tables follow the slots


class StepShape(ManifestPart, frozen=True):
    """The signature of one kernel of a loop. A name means a `PackedRecord`, and a number so many ordinary elements."""

    result: str | int
    operands: tuple[str | int, ...] = ()
    flags: int = 0  # how many secret bits it takes
    entries: int = 0  # if it picks an entry of a table by a secret index, the table's length


class PackedLoopRecord(ManifestPart, frozen=True, tag_field="kind", tag="packed"):
    field: str
    lanes: Positive  # of a vector
    form: DigitsRecord | ShortLimbsRecord
    input_bound: Hex  # of an ordinary element that enters
    records: dict[str, PackedRecord]
    steps: dict[str, StepShape]
    is_literal: bool = False  # whether the steps compute their formulas as those are written


class FourLaneLoop(ManifestPart, frozen=True, tag_field="kind", tag="four_lanes"):
    """A loop as manifests of release 0.2.0 state it. `kept` says how many of the four elements each step reads."""

    width: Positive
    is_packed: bool
    ranges: tuple[RangeRecord, ...]
    words: Positive
    kept: dict[str, int]
    table: TableRecord | None = None


LaneLayout = RestingInstances | PackedLoopRecord | FourLaneLoop
