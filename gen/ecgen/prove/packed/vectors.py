"""Vectors whose lanes are followed one by one. A lone `LaneTerm` is a vector with that integer in every lane."""

from collections.abc import Callable, Iterable, Sequence

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.instances.integers import LANE_BITS, Integer, Integers
from ecgen.prove.instances.vectors import InstanceLane, LaneTerm, Vector, Vectors, number_in


def left_by(integers: Integers, x: Integer, count: Integer) -> Integer:
    if not count.is_constant or not 0 < count.low < LANE_BITS:
        raise NotProved("a shift's count is not known")
    return integers.left(x, count.low)


def sources_of(results: Iterable[LaneTerm]) -> set[LaneTerm]:
    """All that these depend on. Any other lane may hold anything."""
    found = set(results)
    pending = list(found)
    while pending:
        fresh = set(pending.pop().arguments) - found
        found |= fresh
        pending += fresh
    return found


class PackedVectors(Vectors):
    def __init__(self, integers: Integers, arguments: Sequence[SpecifiedArgument], lanes: int) -> None:
        super().__init__(integers, (), arguments)
        self.lanes = lanes

    def lanes_of(self, vector: Vector) -> Sequence[InstanceLane]:
        return [InstanceLane(None, vector)] * self.lanes if isinstance(vector, LaneTerm) else vector

    def terms_of(self, vector: Vector) -> list[LaneTerm]:
        return [lane.term for lane in self.lanes_of(vector)]

    def put(self, argument: SpecifiedArgument, word: int, integer: Integer) -> None:
        self.cells[argument][word] = InstanceLane(None, LaneTerm(integer=integer))

    def written(self, argument: SpecifiedArgument, word: int) -> LaneTerm:
        if not (lane := self.cells[argument][word]):
            raise NotProved(f"a word of {argument.name} is never written")
        return lane.term

    def apply(self, operation: Callable[..., Integer], arguments: Sequence[Vector], line: int) -> Vector:
        """Each lane gets a term of its own, as instances/numbers.py tells numbers apart by their highest parts."""
        rows = zip(*map(self.terms_of, arguments), strict=True)
        return tuple(InstanceLane(None, self._in_lane(operation, row, line)) for row in rows)

    def _in_lane(
        self, operation: Callable[..., Integer], arguments: tuple[LaneTerm, ...], line: int
    ) -> LaneTerm:
        """Masks, indices and counts are worked out at once, so that what they discard is never looked at."""
        numbers = [*map(number_in, arguments)]
        if operation is Integers.select and numbers[0] in (0, -1):
            return arguments[2 if numbers[0] else 1]
        if operation is left_by and numbers[1] in (0, LANE_BITS):
            return self.constant(0) if numbers[1] else arguments[0]
        term = LaneTerm(operation, arguments, line)
        if None not in numbers and (result := self.integer(term)).is_constant:
            return self.constant(result.low)
        return term
