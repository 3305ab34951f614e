"""A *record* is a few elements, such as a point, as they rest in packed lanes between kernels.

The manifest states all this. It is only a hint: each kernel is proved, for all elements, to turn the record of its
operands into the record of its result, and the last one to give the elements themselves.
"""

from dataclasses import dataclass, replace

from ecgen.prove.core.algebra import Algebra
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import Json, StatedField, StatedFormula
from ecgen.prove.core.memory import Role, SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import run_formula
from ecgen.prove.core.words import WORD
from ecgen.prove.instances.ports import DIGIT_BITS
from ecgen.prove.lanes.cells import UPPER_BANK
from ecgen.prove.lanes.layout import LimbLayout, LimbSum, bundle_sum, table_sums

_MOST_LIMBS = 64
_Terms = tuple[tuple[int, int], ...]  # parts, each with its coefficient


@dataclass(frozen=True)
class HeldRecord:
    """The formula `hold` leads from the elements to the values that are kept. A *slot* is the lane, or pair of lanes,
    of one number. That is congruent to `unit` times a sum of the values' real and imaginary parts, as `slots` lists.
    """

    field: StatedField
    hold: StatedFormula
    slots: tuple[_Terms, ...]
    unit: int
    lanes: int  # of a vector
    words: int  # that the kernels use
    in_registers: bool  # then vector k is in register 31 - k
    part_words: int  # each element's share of the memory, for a routine's proof

    @property
    def parts(self) -> int:
        return len(self.hold.inputs) * self.field.degree

    @property
    def registers(self) -> int:
        return self.words // self.lanes if self.in_registers else 0

    def argument(self, name: str, role: Role, count: int = 1) -> SpecifiedArgument:
        words, parts = self.part_words, self.parts
        whole = SpecifiedArgument(
            name, role, words, WORD**words - 1, count * parts, layout=self, together=parts
        )
        return replace(whole, registers=self.registers, register_lanes=self.lanes)

    def values(self, residues: Residues, stored: list[Residue]) -> list[Residue]:
        """The residue of each slot's number, given the parts of the elements as they would be stored."""
        algebra = Algebra(residues, self.field)
        parts = [
            part for value in run_formula(algebra, self.hold, algebra.elements(stored)) for part in value
        ]
        return [
            residues.linear((self.unit * factor, parts[part]) for part, factor in slot) for slot in self.slots
        ]


@dataclass(frozen=True)
class DigitRecord(HeldRecord):
    """Each slot is a lane, with a number below `limit` and one digit in each of `digits` vectors. Other bits mean
    nothing. When a vector's lanes are used up, a further run of vectors begins.
    """

    digits: int
    limit: int

    def places(self, slot: int) -> range:
        """The word of each of this slot's digits."""
        start = slot // self.lanes * self.lanes * self.digits + slot % self.lanes
        return range(start, start + self.lanes * self.digits, self.lanes)


@dataclass(frozen=True)
class LimbRecord(HeldRecord, LimbLayout):
    """Its slots hold short limbs (lanes/layout.py). A value with a table of its multiples counts as a further slot."""

    sums: tuple[LimbSum, ...]


def read_record(field: StatedField, loop: Json, name: str) -> HeldRecord:
    json, form, lanes = loop["records"][name], loop["form"], loop["lanes"]
    slots = tuple(tuple((part, factor) for part, factor in slot) for slot in json["slots"])
    hold, rest = StatedFormula.read(json["hold"]), (json.get("in_registers", False), json["part_words"])
    size = (
        form["digits"] if form["kind"] == "digits" else len(form["table"]["limits"]) + form["table"]["stride"]
    )
    if lanes not in (4, 8) or not 0 < size <= _MOST_LIMBS or form.get("width", 1) not in range(1, 64):
        raise NotProved("the manifest's form of a record in lanes is impossible")
    record: HeldRecord
    if form["kind"] == "digits":
        words, limit = -(-len(slots) // lanes) * lanes * size, int(form["limit"], 0)
        record = DigitRecord(field, hold, slots, int(form["unit"], 0), lanes, words, *rest, size, limit)
        fits = 0 < limit <= 1 << DIGIT_BITS * size
    else:
        sums, words = _limb_sums(json, form, lanes)
        tabled = tuple(((part, 1),) for part in json.get("tables", ()))
        record = LimbRecord(field, hold, slots + tabled, 1, lanes, words, *rest, sums)
        fits = True
    parts = range(len(hold.results) * field.degree)
    fits &= 0 < record.words <= record.part_words * record.parts and record.registers <= UPPER_BANK
    if not fits or not all(part in parts for slot in record.slots for part, _ in slot):
        raise NotProved("the manifest's form of a record in lanes is impossible")
    return record


def _limb_sums(json: Json, form: Json, lanes: int) -> tuple[tuple[LimbSum, ...], int]:
    """Also returns the words that they take."""
    ranges, count, step = json.get("ranges", ()), len(json["slots"]), 2 if form.get("is_paired") else 1
    bundle_words = lanes * -(-len(ranges) // (2 if form.get("is_packed") else 1))
    starts = (step * slot // lanes * bundle_words + step * slot % lanes for slot in range(count))
    sums = [bundle_sum(slot, form, ranges, start, lanes) for slot, start in enumerate(starts)]
    words = -(-step * count // lanes) * bundle_words
    for index in range(len(json.get("tables", ()))):
        sums += table_sums(count + index, form, words, lanes)
        words += lanes * form["table"]["stride"] * len(form["table"]["limits"])
    return tuple(sums), words
