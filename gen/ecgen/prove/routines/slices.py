"""Proves `batch_inv`, which cuts its arrays into slices and leaves each to another routine, for every count n.

It must hand on the slices in order, each of r with the same of a, until it has handed on all n elements. It touches no
element itself. The count is an unknown with a range. Each comparison that the range leaves open splits the proof into
cases, and so does the question whether r is a.

A loop is proved by induction on the elements that are left. Seen from the first of those, the machine's state and the
range of their number must be as they were one round before. Every way on from there has been followed already.
"""

from collections.abc import Sequence
from functools import partial

from ecgen.prove.core.areas import Count, Held
from ecgen.prove.core.cases import ProofCase, in_every_case
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField
from ecgen.prove.core.memory import Pointer, SpecifiedArgument
from ecgen.prove.core.run import Run, Starter
from ecgen.prove.core.specification import Inverter
from ecgen.prove.core.trace import Promise
from ecgen.prove.core.tracer import Tracer
from ecgen.prove.core.walks import COUNT, counted_array

_MOST_BYTES = 1 << 62  # in an array
_MOST_ROUNDS = 4  # that a run may take before its state repeats
_N = 0  # the number of the unknown n; each quotient gets a further one


def inverses_by_slices(field: StatedField) -> Inverter:
    r, a = counted_array(field.argument("r", "output")), counted_array(field.argument("a", "input"))

    def branches(starter: Starter) -> None:
        in_every_case(partial(_check_case, specification, starter))

    specification = Inverter([r, a, COUNT], field.prime, branches=branches, field=field)
    return specification


def _check_case(specification: Inverter, starter: Starter, case: ProofCase) -> None:
    tracer = _Slicing(specification, starter, case)
    run = starter.start(tracer)
    states: list[tuple[object, int]] = []  # after each round, with the elements that were done by then
    for target in run.jumps():
        if target <= run.position and not tracer.is_finished:
            state = target, tracer.state(run), tracer.least - tracer.done
            if any(state == earlier and done < tracer.done for earlier, done in states):
                return
            states.append((state, tracer.done))
        elif target <= run.position:
            raise NotProved("it jumps back after its last slice")
        if len(states) > _MOST_ROUNDS:
            raise NotProved("one round of its loop is not shown to be like the next")
    run.finish()
    if not tracer.is_finished and tracer.most != tracer.done:
        raise NotProved("it is not shown to reach the end of its arrays")


class _Slicing(Tracer):
    """n lies between `least` and `most`. The first `done` elements have been handed on, or all if `is_finished`."""

    def __init__(self, specification: Inverter, starter: Starter, case: ProofCase) -> None:
        super().__init__(specification.arguments, starter.entry, starter.must_probe)
        self.field, self.case, (self.r, self.a, _) = specification.field, case, specification.arguments
        self.item_bytes = self.a.size * self.a.together
        self.passed[2], self.least, self.most = Count(_N, 0), 0, _MOST_BYTES // self.item_bytes
        self.done, self.is_finished, self.is_apart = 0, False, False
        self.ends = {x: SpecifiedArgument(f"the end of {x.name}", "input", 0, 0, 0) for x in (self.r, self.a)}
        self.areas.cells.update((end, []) for end in self.ends.values())
        self.quotients: list[tuple[Count, int]] = []  # the dividend and the divisor of each further unknown

    def add(self, a: Held, b: Held) -> Held:
        if isinstance(a, Pointer) and a.argument in self.ends and isinstance(b, Count):
            if (b.unknown, b.factor) != (_N, self.item_bytes):
                raise NotProved(f"it reaches {a.argument.name} elsewhere than at its count")
            return Pointer(self.ends[a.argument], a.offset + b.offset)
        return super().add(a, b)

    def equal(self, a: Held, b: Held) -> bool:
        if {a, b} != set(self.slices_at(0)):
            return super().equal(a, b)
        self.is_apart = self.case.holds("r is not a")
        return not self.is_apart

    def bits(self, held: Held, start: Held, width: int = 64) -> Held:
        if not (isinstance(held, Count) and isinstance(start, int) and start < 64 == width):
            return super().bits(held, start, width)
        low, high = self.range_of(held)
        if start == 63:
            return int(high < 0 or (low < 0 and self._is_below(-held.offset)))
        if low < 0:
            raise NotProved("it divides a number that may be negative")
        self.quotients.append((held, 1 << start))
        return Count(len(self.quotients), 0)

    def _is_below(self, bound: int) -> bool:
        if is_below := self.case.holds(("n is below", bound)):
            self.most = bound - 1
        else:
            self.least = bound
        return is_below

    def range_of(self, number: Held) -> tuple[int, int]:
        """The least and the greatest value of a constant, or of n plus a constant. Neither wraps round in a word."""
        if isinstance(number, int):
            return number, number
        if (
            isinstance(number, Count)
            and number == Count(_N, number.offset)
            and abs(number.offset) < _MOST_BYTES
        ):
            return self.least + number.offset, self.most + number.offset
        raise NotProved("it takes for a length what is neither a constant nor its count plus a constant")

    def call(self, operation: str, callee: Promise, passed: Sequence[Held], stacked: int, line: int) -> None:
        if not isinstance(callee, Inverter) or callee.field != self.field or stacked:
            raise NotProved(f"{operation} does not invert an array of this field")
        # The callee may also take room for its running products, and then a further row of r and of a; see `Inverter`.
        r, a, length, *others = passed
        if self.is_finished or (r, a) != self.slices_at(0):
            raise NotProved("its slices do not start where the last ones ended")
        length = self._length_of_rows(length, callee.row) if callee.row else length
        fewest, most_items = self.range_of(length)
        if callee.row:
            most_items = (most_items - 1) // callee.row
            if fewest < callee.row or tuple(others[1:]) != self._last_row(length, callee.row):
                raise NotProved("the further row is not shown to be the last of its slice")
        # r has room for the running products, unless it is a.
        if others and not (others[0] == r and self.is_apart and not callee.row):
            room = callee.arguments[3]
            self.areas.lend(self.pointer(others[0]), most_items * room.size * room.together)
        if length == Count(_N, -self.done):
            self.is_finished = True
        elif isinstance(length, int) and self.done + length <= self.least:
            self.done += length
        else:
            raise NotProved("its slice is not shown to end within the arrays")

    def slices_at(self, item: int) -> tuple[Pointer, ...]:
        """Where r and a have this item, counted from the first that is left."""
        return tuple(Pointer(array, (self.done + item) * self.item_bytes) for array in (self.r, self.a))

    def _length_of_rows(self, rows: Held, row: int) -> Held:
        """A length that these rows and a further one cover, if that one comes last."""
        if isinstance(rows, int):
            return (rows + 1) * row
        for unknown, (dividend, divisor) in enumerate(self.quotients, 1):
            if (rows, row) == (Count(unknown, 0), divisor):
                return self.add(dividend, 1)
        raise NotProved("its number of rows is not shown to cover its slice")

    def _last_row(self, length: Held, row: int) -> tuple[Held, ...]:
        size = self.multiply(length, self.item_bytes)
        return tuple(self.add(start, size) for start in self.slices_at(-row))

    def state(self, run: Run) -> object:
        """All that decides how the run goes on, as if the arrays began with the first element that is left."""

        def moved(held: object) -> object:
            match held:
                case Pointer(array, offset) if array in self.ends:
                    return Pointer(array, offset - self.done * self.item_bytes)
                case Count(unknown, offset, factor):
                    return Count(_N, offset + self.done * factor, factor) if unknown == _N else object()
            return held

        stack = [(x and (moved(x.held), *x[1:]), size) for x, size in self.areas.contents()[0]]
        registers = {name: moved(held) for name, held in run.stepper.registers.items()}
        return self.areas.top, stack, registers, dict(run.stepper.flags)
