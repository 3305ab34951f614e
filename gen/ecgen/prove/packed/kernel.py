"""Proves a packed kernel. One on 52-bit digits is run for each value of its bit or index, led by its hints."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import AssemblyFunction, NotProved, at_line
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.polynomials import Polynomials
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.words import WORD
from ecgen.prove.instances.integers import LANE_BITS, Integer, Integers, Terms
from ecgen.prove.instances.kernel import InstancePath, follow_hints, parts_of_hint, weighted
from ecgen.prove.instances.numbers import InstanceNumber, InstanceNumbers
from ecgen.prove.instances.ports import DIGIT_BITS
from ecgen.prove.instances.vectors import InstanceLane, LaneTerm, Vector, number_in
from ecgen.prove.lanes.kernel import prove_in_lanes
from ecgen.prove.lanes.run import fill_inputs, run_case
from ecgen.prove.packed.records import DigitRecord
from ecgen.prove.packed.specification import Packed
from ecgen.prove.packed.vectors import PackedVectors, sources_of


def prove_packed_kernel(function: AssemblyFunction, specification: Packed, setting: Setting) -> None:
    if setting.is_exported:
        raise NotProved("only a routine may call such a kernel")
    if specification.has_short_limbs:
        prove_in_lanes(function, specification, setting)
        return
    if not isinstance(setting.path, InstancePath):
        raise NotProved("this path has no multiplier for digits")
    for case, passed in specification.cases():
        proof = _Proof(specification)
        unit = setting.path.instances(proof.vectors, passed, setting)
        with at_line(function.body[-1].line):
            tags = proof.tags | run_case(function, specification, unit, proof.unknown_word, case)
            if not specification.is_scan:
                follow_hints(function, tags, proof.vectors, proof.numbers, proof.needed_numbers)
                proof.check_outputs(case)


class _Proof:
    """One run of a kernel on digits: unknowns for its operands, and the check of its result."""

    def __init__(self, specification: Packed) -> None:
        assert specification.field
        self.specification, self.integers = specification, Integers()
        self.ring = (Residues if specification.is_literal else Polynomials)(specification.prime)
        self.numbers = InstanceNumbers(self.integers, self.ring)
        self.result, *operands = (argument for argument in specification.arguments if argument.words)
        self.vectors = PackedVectors(self.integers, [self.result, *operands], specification.register_lanes)
        self.tags: dict[str, Vector] = {}
        self.inputs: list[Residue] = []
        fill_inputs(specification, self.vectors, self.unknown_word)
        for position, argument in enumerate(() if specification.is_scan else operands, 1):
            stored = [self.ring.variable((position, part)) for part in range(argument.parts)]
            self.inputs += stored
            if isinstance(argument.layout, DigitRecord):
                self._give_record(argument, argument.layout, stored)
                lanes = specification.register_lanes
                for k in range(argument.layout.words // lanes):
                    self.tags[f"arg{position}.{k}"] = tuple(self.vectors.read(argument, 8 * lanes * k, lanes))
            else:
                self._give_elements(argument, stored)

    def unknown_word(self) -> InstanceLane:
        return InstanceLane(None, LaneTerm(integer=self.integers.unknown(0, WORD - 1)))

    def _digits(self, integers: Sequence[Integer]) -> Terms:
        return parts_of_hint(self.integers, "digits", integers)

    def _give_record(self, argument: SpecifiedArgument, record: DigitRecord, stored: list[Residue]) -> None:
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

    def needed_numbers(self, members: Sequence[Vector]) -> Iterator[Sequence[LaneTerm]]:
        """Each lane's number in a hint's vectors. One that no output depends on may be anything, and is skipped."""
        for terms in dict.fromkeys(zip(*map(self.vectors.terms_of, members), strict=True)):
            if any(term in self._needed and number_in(term) is None for term in terms):
                yield terms

    @cached_property
    def _needed(self) -> set[LaneTerm]:
        return sources_of(term for number in self.outputs() for term in number)

    def outputs(self) -> list[list[LaneTerm]]:
        """The words of each number in the result."""
        result, record = self.result, self.result.layout
        if isinstance(record, DigitRecord):
            places = [record.places(lane) for lane in range(len(record.slots))]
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
            parts = self._digits(integers) if record else weighted(words, LANE_BITS)
            self.numbers.check(self.result.name, parts, 0, bound, residue)
