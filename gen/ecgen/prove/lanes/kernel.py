"""Proves one kernel on short limbs: runs it for each value of its index or bit, and compares its outputs."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import AssemblyFunction, NotProved, ParsedInstruction, ParsedLabel
from ecgen.prove.core.machine import Path
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.polynomials import Polynomials
from ecgen.prove.core.residues import Residue
from ecgen.prove.core.words import WORD
from ecgen.prove.lanes.cells import Cells, given_registers, take_registers
from ecgen.prove.lanes.congruence import Congruences
from ecgen.prove.lanes.integers import Sum, Unknowns, interval, plus
from ecgen.prove.lanes.lane import Lane, Lanes, Vector
from ecgen.prove.lanes.layout import LimbLayout, LimbPlace, LimbSum, sums_of
from ecgen.prove.lanes.specification import InLanes


class LimbUnit(ABC):
    """The registers during one run. It knows no instruction that branches, or makes an address of a lane."""

    registers: dict[int, Vector]  # by number

    @abstractmethod
    def execute(self, instruction: ParsedInstruction) -> None: ...

    @abstractmethod
    def leave(self, instruction: ParsedInstruction, clears_all: bool) -> None:
        """Runs the last instruction. An exported kernel must have cleared the vector registers that it used."""


@dataclass(frozen=True)
class VectorPath(Path):
    unit: Callable[
        [Lanes, Cells[Lane], Mapping[SpecifiedArgument, int], Setting, int], LimbUnit
    ]  # the last is its lanes


def prove_in_lanes(function: AssemblyFunction, specification: InLanes, setting: Setting) -> None:
    if not isinstance(setting.path, VectorPath):
        raise NotProved("this path has no vectors")
    if label := next((item for item in function.body if isinstance(item, ParsedLabel)), None):
        raise NotProved("a kernel has no label", label.line)
    *instructions, last = (item for item in function.body if isinstance(item, ParsedInstruction))
    tried = [argument for argument in specification.arguments if not argument.words]
    inputs = _Inputs(specification)
    for values in itertools.product(*(range(argument.bound + 1) for argument in tried)):
        objects, lanes = inputs.objects(), specification.lanes
        unit = setting.path.unit(inputs.lanes, objects, dict(zip(tried, values, strict=True)), setting, lanes)
        unit.registers |= (given := given_registers(specification, objects, lanes, inputs.unknown_word))
        instruction = last
        try:
            for instruction in instructions:
                inputs.integers.line = instruction.line
                unit.execute(instruction)
            instruction = last
            unit.leave(last, specification.clears)
            take_registers(specification, objects, given, unit.registers)
            if specification.is_scan:
                _check_scan(specification, objects, *values)
            else:
                inputs.check_outputs(objects, values)
        except NotProved as failure:
            raise NotProved(failure.reason, failure.line or instruction.line) from None


def _used_words(argument: SpecifiedArgument) -> int:
    """Of the argument, or of one entry if it is a table of records."""
    return (
        argument.layout.words if isinstance(argument.layout, LimbLayout) else argument.words * argument.parts
    )


def _check_scan(specification: InLanes, objects: Cells[Lane], index: int) -> None:
    result, table, _ = specification.arguments
    start, used = index * result.words * result.parts, _used_words(result)
    if objects.cells[result][:used] != objects.cells[table][start : start + used]:
        raise NotProved(f"the output is not shown to be entry {index}")


class _Inputs:
    """Unknowns for every limb that the kernel is given, and what their sums stand for."""

    def __init__(self, specification: InLanes) -> None:
        self.specification = specification
        self.integers = Unknowns()
        self.lanes = Lanes(self.integers)
        self.polynomials = Polynomials(specification.prime)
        self.congruences = Congruences(self.polynomials)
        self.given = Cells[Lane](specification.arguments)
        self.stored: list[Residue] = []
        for argument in specification.arguments:
            if not argument.words or argument.role == "output":
                continue
            cells = self.given.cells[argument]
            if not specification.is_scan:
                self.stored += (
                    stored := [self.polynomials.variable(object()) for _ in range(argument.parts)]
                )
                values = self._values(argument, stored)
                for own in sums_of(argument):
                    self._give(cells, own, values)
            for word in range(
                len(cells) if specification.is_scan else min(len(cells), _used_words(argument))
            ):
                cells[word] = cells[word] or self.unknown_word()

    def unknown_word(self) -> Lane:
        return Lane(self.integers.unknown(0, WORD - 1))

    def _values(self, argument: SpecifiedArgument, stored: list[Residue]) -> list[Residue]:
        layout = argument.layout
        return layout.values(self.polynomials, stored) if isinstance(layout, LimbLayout) else stored

    def _give(self, cells: list[Lane | None], own: LimbSum, values: Sequence[Residue]) -> None:
        total = Sum()
        for limb in own.limbs:
            value = self.integers.unknown(limb.low, limb.high)
            for unknown in value:
                unknown.is_tabled = own.is_tabled
            total = plus(total, value, 1 << limb.shift)
            if limb.half is None:
                cells[limb.word] = Lane(value)
            else:
                halves = list(cells[limb.word] or (self.integers.unknown(0, (1 << 32) - 1) for _ in "lh"))
                halves[limb.half] = value
                cells[limb.word] = Lane(*halves)  # type: ignore[arg-type]
        if own.value is not None and total:
            self.congruences.learn(total, self.polynomials.linear([(1 << own.shift, values[own.value])]))

    def objects(self) -> Cells[Lane]:
        objects = Cells[Lane](())
        objects.cells = {argument: list(cells) for argument, cells in self.given.cells.items()}
        return objects

    def check_outputs(self, objects: Cells[Lane], integers: Sequence[int]) -> None:
        specification, polynomials = self.specification, self.polynomials
        assert specification.values
        (argument,) = (own for own in specification.arguments if own.role != "input")
        inputs = [*self.stored, *map(polynomials.constant, integers)]
        wanted, sums = self._values(argument, specification.values(polynomials, inputs)), sums_of(argument)
        if None in objects.cells[argument][: _used_words(argument)]:  # the next kernel may load them all
            raise NotProved("a word of the output is never written")
        found = [self._stored(argument, objects, own) for own in sums]
        for group in specification.pairs or [(index,) for index in range(len(sums))]:
            total, parts = Sum(), []
            for index in group:
                total, own = plus(total, found[index]), sums[index]
                parts += [] if own.value is None else [(1 << own.shift, wanted[own.value])]
            if self.congruences.value(total) != polynomials.linear(parts):
                raise NotProved(f"an element of {argument.name} is not shown to be congruent to its formula")

    def _stored(self, argument: SpecifiedArgument, objects: Cells[Lane], own: LimbSum) -> Sum:
        total = Sum()
        for limb in own.limbs:
            lane = objects.cells[argument][limb.word]
            assert lane
            total = plus(total, self._limb(lane, limb), 1 << limb.shift)
        if not argument.layout and interval(total)[1] > argument.bound:
            raise NotProved(f"an element of {argument.name} may exceed its bound")
        return total

    def _limb(self, lane: Lane, limb: LimbPlace) -> Sum:
        read = self.integers.signed if limb.low < 0 else self.integers.unsigned
        value = (
            read(self.lanes.whole(lane), 64)
            if limb.half is None
            else read(self.lanes.half(lane, limb.half), 32)
        )
        low, high = interval(value)
        if low < limb.low or high > limb.high:
            raise NotProved("a limb of the output may leave its range")
        return value
