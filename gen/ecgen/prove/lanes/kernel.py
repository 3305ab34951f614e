"""Proves one kernel on short limbs: runs it for each value of its index or bit, and compares its outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import AssemblyFunction, NotProved, at_line
from ecgen.prove.core.machine import Path
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.polynomials import Polynomials
from ecgen.prove.core.residues import Residue
from ecgen.prove.core.words import WORD
from ecgen.prove.lanes.cells import Cells
from ecgen.prove.lanes.congruence import Congruences
from ecgen.prove.lanes.integers import Sum, Unknowns, interval, plus
from ecgen.prove.lanes.lane import Lane, Lanes, Vector
from ecgen.prove.lanes.layout import LimbLayout, LimbPlace, LimbSum, sums_of
from ecgen.prove.lanes.run import VectorMachine, fill_inputs, run_case
from ecgen.prove.lanes.specification import InLanes


@dataclass(frozen=True)
class VectorPath(Path):
    # Makes the model of the vector unit for one run. Its last argument is the number of lanes.
    unit: Callable[
        [Lanes, Cells[Lane], Sequence[SpecifiedArgument | int], Setting, int], VectorMachine[Vector, Lane]
    ]


def prove_in_lanes(function: AssemblyFunction, specification: InLanes, setting: Setting) -> None:
    if not isinstance(setting.path, VectorPath):
        raise NotProved("this path has no vectors")
    inputs = _Inputs(specification)
    for case, passed in specification.cases():
        unit = setting.path.unit(
            inputs.lanes, inputs.objects(), passed, setting, specification.register_lanes
        )
        with at_line(function.body[-1].line):
            run_case(function, specification, unit, inputs.unknown_word, case)
            if setting.is_exported:
                unit.check_tidy("used")
            if not specification.is_scan:
                inputs.check_outputs(unit.cells, case)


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
            if argument.words and argument.role != "output" and not specification.is_scan:
                stored = [self.polynomials.variable(object()) for _ in range(argument.parts)]
                self.stored += stored
                values = self._values(argument, stored)
                for own in sums_of(argument):
                    self._give(self.given.cells[argument], own, values)
        fill_inputs(specification, self.given, self.unknown_word)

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
        argument, computed = specification.arguments[0], specification.computed or specification.values
        assert computed
        inputs = [*self.stored, *map(polynomials.constant, integers)]
        wanted, sums = self._values(argument, computed(polynomials, inputs)), sums_of(argument)
        found = [self._stored(argument, objects, own) for own in sums]
        if specification.is_halved:
            found = [*map(plus, found, found[len(found) // 2 :])]
        for total, own in zip(found, sums, strict=False):
            parts = [] if own.value is None else [(1 << own.shift, wanted[own.value])]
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
