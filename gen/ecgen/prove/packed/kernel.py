"""Proves a packed kernel. One on digits is run for each value of its bit or index, and its hints are followed."""

import itertools
from collections.abc import Sequence

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import AssemblyFunction, ClaimLine, NotProved, ParsedInstruction, ParsedLabel
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.polynomials import Polynomials
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.words import WORD
from ecgen.prove.instances.integers import LANE_BITS, Integer, Integers, Terms
from ecgen.prove.instances.kernel import parts_of_hint, read_hint, weighted
from ecgen.prove.instances.numbers import InstanceNumber, InstanceNumbers
from ecgen.prove.instances.ports import DIGIT_BITS
from ecgen.prove.instances.unit import InstancePath
from ecgen.prove.instances.vectors import InstanceLane, LaneTerm, Vector
from ecgen.prove.lanes.cells import given_registers, take_registers
from ecgen.prove.lanes.kernel import prove_in_lanes
from ecgen.prove.packed.records import DigitRecord
from ecgen.prove.packed.specification import Packed
from ecgen.prove.packed.vectors import PackedVectors, number_in, sources_of


def prove_packed_kernel(function: AssemblyFunction, specification: Packed, setting: Setting) -> None:
    if setting.is_exported:
        raise NotProved("only a routine may call such a kernel")
    if specification.in_limbs:
        prove_in_lanes(function, specification.in_limbs, setting)
        return
    if not isinstance(setting.path, InstancePath):
        raise NotProved("this path has no multiplier for digits")
    tried = [argument for argument in specification.arguments if not argument.words]
    for values in itertools.product(*(range(argument.bound + 1) for argument in tried)):
        proof = _Proof(specification)
        passed: list[SpecifiedArgument | int] = [*(x for x in specification.arguments if x.words), *values]
        unit = setting.path.instances(proof.vectors, passed, setting)
        unit.registers |= (
            given := given_registers(specification, proof.vectors, proof.lanes, proof.unknown_word)
        )
        item = last = function.body[-1]
        try:
            for item in function.body:
                if isinstance(item, ParsedLabel):
                    raise NotProved("a kernel has no label")
                if isinstance(item, ParsedInstruction) and item is last:
                    unit.leave_to_routine(item, clears_all=not proof.result.layout)
                elif isinstance(item, ParsedInstruction) and (result := unit.execute(item)):
                    proof.tags |= dict.fromkeys(item.tags[:1], result)
            left = {number: proof.vectors.lanes_of(vector) for number, vector in unit.registers.items()}
            take_registers(specification, proof.vectors, given, left)
            if specification.action == "scan":
                proof.check_scan(*values)
                continue
            needed = sources_of(term for number in proof.outputs() for term in number)
            for item in function.body:
                if isinstance(item, ClaimLine):
                    proof.follow(item.text, needed)
            item = last
            proof.check_outputs(values)
        except NotProved as failure:
            raise NotProved(failure.reason, failure.line or item.line) from None


class _Proof:
    def __init__(self, specification: Packed) -> None:
        assert specification.field
        self.specification, self.integers, self.lanes = (
            specification,
            Integers(),
            specification.register_lanes,
        )
        self.ring = (Residues if specification.is_literal else Polynomials)(specification.prime)
        self.numbers = InstanceNumbers(self.integers, self.ring)
        self.result, *operands = (argument for argument in specification.arguments if argument.words)
        self.vectors = PackedVectors(self.integers, [self.result, *operands], self.lanes)
        self.tags: dict[str, Vector] = {}
        self.inputs: list[Residue] = []
        for position, argument in enumerate(operands, 1):
            if specification.action == "scan":
                self._fill(argument, range(argument.words * argument.parts))
                continue
            stored = [self.ring.variable((position, part)) for part in range(argument.parts)]
            self.inputs += stored
            if isinstance(argument.layout, DigitRecord):
                self._give_record(argument, argument.layout, stored)
                for k in range(argument.layout.words // self.lanes):
                    self.tags[f"arg{position}.{k}"] = self.vectors.load(
                        argument, 8 * self.lanes * k, self.lanes
                    )
            else:
                self._give_elements(argument, stored)

    def unknown_word(self) -> InstanceLane:
        return InstanceLane(None, LaneTerm(integer=self.integers.unknown(0, WORD - 1)))

    def _fill(self, argument: SpecifiedArgument, words: range) -> None:
        for word in words:
            self.vectors.put(argument, word, self.integers.unknown(0, WORD - 1))

    def _digits(self, integers: Sequence[Integer]) -> Terms:
        return parts_of_hint(self.integers, "digits", integers)

    def _give_record(self, argument: SpecifiedArgument, record: DigitRecord, stored: list[Residue]) -> None:
        self._fill(argument, range(record.words))
        for lane, residue in enumerate(record.values(self.ring, stored)):
            places, highest = record.places(lane), record.limit - 1 >> DIGIT_BITS * (record.digits - 1)
            self.vectors.put(argument, places[-1], self.integers.unknown(0, highest))
            digits = [self.vectors.integer(self.vectors.written(argument, word)) for word in places]
            self.numbers.remember(self._digits(digits), InstanceNumber(0, record.limit - 1, residue))

    def _give_elements(self, argument: SpecifiedArgument, stored: list[Residue]) -> None:
        for part, residue in enumerate(stored):
            highs = (min(WORD - 1, argument.bound >> LANE_BITS * k) for k in range(argument.words))
            words = [self.integers.unknown(0, high) for high in highs]
            for word, integer in enumerate(words, part * argument.words):
                self.vectors.put(argument, word, integer)
            self.numbers.remember(weighted(words, LANE_BITS), InstanceNumber(0, argument.bound, residue))

    def follow(self, text: str, needed: set[LaneTerm]) -> None:
        kind, members = read_hint(text, self.tags, self.vectors)
        for terms in dict.fromkeys(zip(*map(self.vectors.terms_of, members), strict=True)):
            if any(term in needed and number_in(term) is None for term in terms):
                parts = parts_of_hint(self.integers, kind, [*map(self.vectors.integer, terms)])
                self.numbers.remember(parts, self.numbers.evaluate(parts))

    def outputs(self) -> list[list[LaneTerm]]:
        """The words of each number in the result."""
        result, record = self.result, self.result.layout
        if isinstance(record, DigitRecord):
            places = [record.places(lane) for lane in range(len(record.slots))]
            for word in range(record.words):  # the next kernel may load them all
                self.vectors.written(result, word)
        else:
            places = [range(part * result.words, (part + 1) * result.words) for part in range(result.parts)]
        return [[self.vectors.written(result, word) for word in words] for words in places]

    def check_outputs(self, bits: Sequence[int]) -> None:
        assert self.specification.computed
        wanted = self.specification.computed(self.ring, [*self.inputs, *map(self.ring.constant, bits)])
        record, bound = self.result.layout, self.result.bound
        if isinstance(record, DigitRecord):
            wanted, bound = record.values(self.ring, wanted), record.limit - 1
        for terms, residue in zip(self.outputs(), wanted, strict=True):
            integers = [*map(self.vectors.integer, terms)]
            words = [] if record else [self.integers.remainder(integer, LANE_BITS) for integer in integers]
            number = self.numbers.evaluate(self._digits(integers) if record else weighted(words, LANE_BITS))
            if number.low < 0 or number.high > bound:
                raise NotProved("a number in the result may exceed its bound")
            if number.residue != residue:
                raise NotProved("a number in the result is not shown to be congruent to its formula")

    def check_scan(self, index: int) -> None:
        result, table, _ = self.specification.arguments
        assert isinstance(result.layout, DigitRecord)
        start = index * result.words * result.parts
        for word in range(result.layout.words):
            if self.vectors.written(result, word) is not self.vectors.written(table, start + word):
                raise NotProved(f"the output is not shown to be entry {index}")
