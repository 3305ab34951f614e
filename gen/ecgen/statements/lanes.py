"""What the manifest states about how vectors hold elements.

To the prover these are only hints. It proves each kernel to leave such a form if it is given one.
"""

from typing import Annotated

import msgspec

from ecgen.statements.operations import FormulaRecord
from ecgen.statements.part import Hex, ManifestPart, Positive

SignedHex = Annotated[str, msgspec.Meta(pattern=r"^-?0x[0-9a-f]+\Z")]
RangeRecord = tuple[SignedHex, SignedHex]  # both ends are included


class RestingInstances(ManifestPart, frozen=True, tag_field="kind", tag="instances"):
    """An element of a batch between kernels: `digits` columns, whose sum is congruent to it times `unit`."""

    digits: Positive
    unit: Hex
    column: RangeRecord
    value: RangeRecord


class DigitsRecord(ManifestPart, frozen=True, tag_field="kind", tag="digits"):
    """A packed value as digits of 52 bits. Their number is below `limit`, and congruent to the value times `unit`."""

    digits: Positive
    unit: Hex
    limit: Hex


class TableRecord(ManifestPart, frozen=True):
    """Row i is a value times the weight of limb i. The row's limb k is lane k // stride of vector k % stride."""

    stride: Positive
    limits: tuple[Hex, ...]  # of each limb


class ShortLimbsRecord(ManifestPart, frozen=True, tag_field="kind", tag="short"):
    """A packed value as limbs of `width` bits."""

    width: Positive
    table: TableRecord
    is_packed: bool = False  # whether each lane holds two limbs
    is_paired: bool = False  # whether the upper half of the limbs lies in a second lane


class PackedRecord(ManifestPart, frozen=True):
    """A few elements in packed lanes. `hold` leads from them to some values, of which each slot holds a sum."""

    hold: FormulaRecord
    slots: tuple[tuple[tuple[int, int], ...], ...]  # the terms of each, as a value's number and a coefficient
    part_words: Positive  # each element's share of the memory
    in_registers: bool = False
    ranges: tuple[RangeRecord, ...] = ()  # of short limbs; where they are paired, of each pair
    tables: tuple[int, ...] = ()  # the values whose tables follow the slots


class StepShape(ManifestPart, frozen=True):
    """Its result and operands are records, by name, or numbers of ordinary elements."""

    result: str | int
    operands: tuple[str | int, ...] = ()
    flags: int = 0
    entries: int = 0  # of the table that a scan reads


class PackedLoopRecord(ManifestPart, frozen=True, tag_field="kind", tag="packed"):
    field: str
    lanes: Positive  # of a vector
    form: DigitsRecord | ShortLimbsRecord
    input_bound: Hex  # of an ordinary element that enters
    records: dict[str, PackedRecord]
    steps: dict[str, StepShape]
    is_literal: bool = False  # whether the steps compute their formulas as those are written


class FourLaneLoop(ManifestPart, frozen=True, tag_field="kind", tag="four_lanes"):
    """A loop in a directory of release 0.2.0. `kept` says how many of the four elements each step reads."""

    width: Positive
    is_packed: bool
    ranges: tuple[RangeRecord, ...]
    words: Positive
    kept: dict[str, int]
    table: TableRecord | None = None


LaneLayout = RestingInstances | PackedLoopRecord | FourLaneLoop
