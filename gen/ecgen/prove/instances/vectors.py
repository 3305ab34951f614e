"""Shows that lanes never mix, so that one lane's proof holds for all.

A `LaneTerm` is a vector whose lane i is one and the same function of instance i's inputs. Arithmetic takes only those.
Any other vector is a list of lanes, each with the instance that it came from, and can only be moved and permuted.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.words import WORD
from ecgen.prove.instances.integers import Integer, Integers
from ecgen.prove.instances.ports import LANES, BatchPort
from ecgen.prove.lanes.cells import Cells


@dataclass(eq=False, slots=True)
class LaneTerm:
    """An operation on earlier terms. Its integer is found on first use, when the earlier numbers' ranges are known."""

    operation: Callable[..., Integer] | None = None  # takes the `Integers`, and then the arguments' integers
    arguments: tuple["LaneTerm", ...] = ()
    line: int = 0
    integer: Integer | None = None


class InstanceLane(NamedTuple):
    instance: int | None  # none for a constant
    term: LaneTerm


Vector = LaneTerm | tuple[InstanceLane, ...]


class Vectors(Cells[InstanceLane]):
    """The vectors of one run, and the arguments' words."""

    def __init__(
        self, integers: Integers, ports: Sequence[BatchPort], arguments: Sequence[SpecifiedArgument]
    ) -> None:
        super().__init__(arguments)
        self.integers, self.lanes = integers, LANES
        self.ports = dict(zip(arguments, ports, strict=False))
        self._constants: dict[int, LaneTerm] = {}

    def constant(self, word: int) -> LaneTerm:
        if word not in self._constants:
            self._constants[word] = LaneTerm(
                integer=self.integers.constant((word + WORD // 2) % WORD - WORD // 2)
            )
        return self._constants[word]

    def apply(self, operation: Callable[..., Integer], arguments: Sequence[Vector], line: int) -> Vector:
        terms = tuple(vector for vector in arguments if isinstance(vector, LaneTerm))
        if len(terms) < len(arguments):
            raise NotProved("it computes with a vector whose lanes are not the same value of each instance")
        return LaneTerm(operation, terms, line)

    def integer(self, term: LaneTerm) -> Integer:
        pending = [term]
        while pending:
            current = pending[-1]
            if current.integer:
                pending.pop()
            elif missing := [argument for argument in current.arguments if not argument.integer]:
                pending += missing
            else:
                assert current.operation
                try:
                    current.integer = current.operation(
                        self.integers, *(x.integer for x in current.arguments)
                    )
                except NotProved as failure:
                    raise NotProved(failure.reason, current.line) from None
        assert term.integer
        return term.integer

    def places(self, argument: SpecifiedArgument, word: int) -> list[int]:
        """Where each instance has this word. An instance's words are counted through all groups."""
        port = self.ports[argument]
        if port.form == "shared":
            return [word] * LANES
        size = 1 if port.form == "lanes" else argument.words * port.single.parts
        group, index = divmod(word, size)
        return [(group * LANES + instance) * size + index for instance in range(LANES)]

    def give(self, argument: SpecifiedArgument, word: int, integer: Integer) -> LaneTerm:
        term, is_shared = LaneTerm(integer=integer), self.ports[argument].form == "shared"
        for instance, place in enumerate(self.places(argument, word)):
            self.cells[argument][place] = InstanceLane(None if is_shared else instance, term)
        return term

    def stored(self, argument: SpecifiedArgument, word: int) -> Integer:
        lanes = [lane for place in self.places(argument, word) if (lane := self.cells[argument][place])]
        if len(lanes) < LANES:
            raise NotProved(f"a word of {argument.name} is never written")
        if not isinstance(vector := joined(lanes), LaneTerm):
            raise NotProved(f"the instances do not all get their own results in {argument.name}")
        return self.integer(vector)

    def lanes_of(self, vector: Vector) -> Sequence[InstanceLane]:
        return (
            [InstanceLane(instance, vector) for instance in range(self.lanes)]
            if isinstance(vector, LaneTerm)
            else vector
        )


def number_in(term: LaneTerm) -> int | None:
    """The term's value as a signed word, if it is a constant."""
    return term.integer.low if term.integer and not term.operation and term.integer.is_constant else None


def joined(lanes: Sequence[InstanceLane]) -> Vector:
    """The vector with these lanes. A constant is every instance's, wherever it came from."""
    first = lanes[0].term
    is_constant = number_in(first) is not None
    if all(
        term is first and (is_constant or instance in (None, own))
        for own, (instance, term) in enumerate(lanes)
    ):
        return first
    return tuple(lanes)
