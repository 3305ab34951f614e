"""Runs a vector kernel, and checks all that does not depend on what its lanes stand for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Generic, Literal, TypeVar

from ecgen.prove.core.listing import (
    AssemblyFunction,
    ClaimLine,
    JumpOperand,
    NotProved,
    ParsedInstruction,
    ParsedLabel,
)
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.lanes.cells import UPPER_BANK, Cells, Held
from ecgen.prove.lanes.specification import InLanes

_LAST_REGISTER = 2 * UPPER_BANK - 1
Whole = TypeVar("Whole")  # a vector, of which each lane is a `Held`
Cleared = Literal["none", "used", "all"]  # which vector registers a kernel must leave as zeros


class VectorMachine(ABC, Generic[Whole, Held]):
    """A processor's vector unit in one run. It knows no instruction that branches, or uses a lane as an address."""

    registers: dict[int, Whole]  # by number
    cells: Cells[Held]

    @abstractmethod
    def lanes_of(self, vector: Whole) -> Sequence[Held]: ...

    @abstractmethod
    def of_lanes(self, lanes: Sequence[Held]) -> Whole: ...

    @abstractmethod
    def execute(self, instruction: ParsedInstruction) -> Whole | None:
        """Returns the vector that it makes, if any."""

    @abstractmethod
    def leave(self, instruction: ParsedInstruction) -> None:
        """Runs the last instruction."""

    @abstractmethod
    def check_tidy(self, cleared: Cleared) -> None:
        """Checks that code which knows no wide vectors may follow."""

    def run(self, function: AssemblyFunction) -> dict[str, Whole]:
        """Returns the vector of each *tag*, the name that a comment gives to an instruction's result."""
        tags: dict[str, Whole] = {}
        for item in _falling_through(function):
            try:
                if isinstance(item, ParsedLabel):
                    raise NotProved("a kernel may jump only to its next instruction")
                if isinstance(item, ParsedInstruction) and item is function.body[-1]:
                    self.leave(item)
                elif isinstance(item, ParsedInstruction) and (result := self.execute(item)):
                    tags |= dict.fromkeys(item.tags[:1], result)
            except NotProved as failure:
                raise NotProved(failure.reason, failure.line or item.line) from None
        return tags


def _falling_through(function: AssemblyFunction) -> list[ParsedInstruction | ClaimLine | ParsedLabel]:
    """Its body without any jump to a label that follows at once. Such a jump changes only how it is decoded."""
    kept: list[ParsedInstruction | ClaimLine | ParsedLabel] = []
    for item in function.body:
        match kept[-1:], item:
            case [ParsedInstruction("jmp", (JumpOperand(target),))], ParsedLabel(name) if name == target:
                kept.pop()
            case _:
                kept.append(item)
    return kept


def _used_words(argument: SpecifiedArgument) -> int:
    """How many words the argument uses, or one entry of it if it is a table. The words after those are padding."""
    return getattr(argument.layout, "words", argument.words * argument.parts)


def fill_inputs(specification: InLanes, cells: Cells[Held], unknown: Callable[[], Held]) -> None:
    """Any word that the kernel may load, and that has no value yet, may hold anything."""
    for argument, words in cells.cells.items():
        count = len(words) if specification.is_scan else _used_words(argument)
        if argument.role != "output":
            words[:count] = [held or unknown() for held in words[:count]]


def run_case(
    function: AssemblyFunction,
    specification: InLanes,
    unit: VectorMachine[Whole, Held],
    unknown: Callable[[], Held],
    case: Sequence[int],
) -> dict[str, Whole]:
    """Runs one of `InLanes.cases`, and returns the tags. Arguments in registers are copied from and to their cells."""
    (result, *operands), cells, lanes = specification.arguments, unit.cells, specification.register_lanes
    given = [[unknown() for _ in range(lanes)] for _ in range(specification.kept_registers)]
    for argument in operands:
        if count := argument.registers:
            given[:count] = [cells.read(argument, 8 * lanes * k, lanes) for k in range(count)]
            cells.cells[argument] = []
    unit.registers |= {_LAST_REGISTER - k: unit.of_lanes(vector) for k, vector in enumerate(given)}
    tags = unit.run(function)
    if specification.clears:
        unit.check_tidy("all")
    for k in range(max(specification.kept_registers, result.registers)):
        if (number := _LAST_REGISTER - k) not in unit.registers:
            raise NotProved(f"vector register {number} is left undefined")
        left = list(unit.lanes_of(unit.registers[number]))
        if result.registers:
            cells.write(result, 8 * lanes * k, left)
        elif left != given[k]:
            raise NotProved(f"vector register {number} is not kept")
    written = cells.cells[result][: _used_words(result)]
    if specification.is_scan:
        start = case[0] * result.words * result.parts
        if written != cells.cells[operands[0]][start : start + len(written)]:
            raise NotProved(f"the output is not shown to be entry {case[0]}")
    if None in written:  # the next kernel may load them all
        raise NotProved(f"a word of {result.name} is never written")
    return tags
