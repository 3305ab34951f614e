"""Proves a routine whose loops run as often as public arguments say, for every value of those counts.

A *run* follows the routine's assembly with unknowns for its inputs, and lists the kernels that it calls. A count is an
unknown that the routine can only scale, add to and compare. There is one run for each choice of the counts that are 0.
In it, a loop over any other count makes two rounds, which is a proof by induction:

- The machine's state after the second round must be that after the first, but for the second round's values in
  place of the first's, and one round fewer to go. So every later round runs like the second, and the routine goes on
  after the last round as it does here after the second.
- After each of the two rounds, the loop's state must be what the specification says. Then all that the loop has
  made is forgotten, and its state becomes new unknowns on both sides. So the first round is the base case, the
  second is the step from any state, and what follows the loop holds for any state.

Take a routine that squares x as often as n says. The run with n = 0 must return x. In the other, the first round must
give x^2, which is then replaced by a new unknown y. The second must give y^2, which is replaced by z, and the routine
must return z. `_Counting` compares the machine's states, and `_Comparison` the values.

The loop's state is taken to be the first outputs of a round's last call. If that guess is wrong, the proof fails.

A loop may also *walk* over arrays, and visit their next items in each round (see walks.py). A count of bytes that are
taken in pieces is an unknown number of pieces plus a tail. There are runs for each length of the tail. The routine
finds that length by a mask, or by a loop that only subtracts pieces.
"""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ecgen.prove.core.areas import Count, Held, Stored
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.meaning import Meanings
from ecgen.prove.core.memory import Pointer, SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.run import Run, Starter
from ecgen.prove.core.specification import Specification, Step
from ecgen.prove.core.trace import Bits, Boolean, Trace, TracedCall, TracedValue
from ecgen.prove.core.tracer import Tracer
from ecgen.prove.core.walks import Visit, Walk, Walker
from ecgen.prove.core.words import WORD

_MOST_COUNTS = 8


def prove_repetition(starter: Starter, specification: Specification) -> None:
    counts = specification.counts
    if len(counts) > _MOST_COUNTS:
        raise NotProved(f"a routine has at most {_MOST_COUNTS} counts")
    for size in range(len(counts) + 1):
        for zero in itertools.combinations(counts, size):
            tails = range(0 if zero else 1, specification.piece + 1) if specification.piece > 1 else [0]
            for tail_bytes in tails:
                tracer = _Counting(specification, starter, zero, tail_bytes)
                tracer.run = starter.start(tracer)
                trace = tracer.run.trace()
                if tracer.open:
                    raise NotProved("it does not test its count once for each round")
                _Comparison(specification, trace, tracer.rounds, zero).check()


class _EndedRound(NamedTuple):
    """A round that has ended. Its loop has made the calls from `first_call` up to `end`."""

    counted_by: SpecifiedArgument
    depth: int  # the loops around its own
    number: int  # 1 or 2
    first_call: int
    end: int
    visit: Visit | None  # the items of arrays that it read and wrote, if any


@dataclass
class _OpenLoop:
    count: SpecifiedArgument
    unknown: int  # the number of the unknown that stands for its count
    marks: list[tuple[int, int]]  # how many calls and unknowns there were when it began, and after each round
    state: list[object] = field(default_factory=list)  # of the machine after the first round
    read: list[TracedValue] = field(default_factory=list)  # from arrays, in the first round


class _Counting(Tracer):
    """A tracer for which a count is an unknown, and which lets a loop over one make two rounds.

    The unknowns are numbered: first the counts, then one for each loop that has begun.
    """

    run: Run

    def __init__(
        self,
        specification: Specification,
        starter: Starter,
        zero: Collection[SpecifiedArgument],
        tail_bytes: int,
    ):
        super().__init__(specification.arguments, starter.entry, starter.must_probe)
        self.counts, self.zero, self.unknowns = specification.counts, zero, len(specification.counts)
        self.piece, self.walker = specification.piece, Walker(self, specification.walks, tail_bytes)
        is_all_tail = self.piece > 1 and zero
        for place, held in enumerate(self.passed):
            if isinstance(held, TracedValue) and held.argument in self.counts:
                count = Count(self.counts.index(held.argument), tail_bytes, self.piece)
                self.passed[place] = tail_bytes if is_all_tail else count
                self.inputs.remove(held)
            elif is_all_tail and isinstance(held, Pointer) and held.argument in self.walker.ends:
                self.passed[place] = Pointer(self.walker.ends[held.argument], 0)
        self.open: list[_OpenLoop] = []
        self.rounds: list[_EndedRound] = []

    def add(self, a: Held, b: Held) -> Held:
        if not (isinstance(a, Pointer) and isinstance(b, Count) and self.walker.owns(a)):
            return super().add(a, b)
        counter = Count(self.open[0].unknown, 1 - len(self.open[0].marks)) if self.open else None
        return self.walker.add(a, b, counter)

    def equal(self, a: Held, b: Held) -> bool:
        if not (isinstance(a, Count) and isinstance(b, int)):
            return super().equal(a, b)
        tested, rest = divmod((b - a.offset) % WORD, self.piece)
        return self._is_reached(a, None if rest else tested)

    def bits(self, held: Held, start: Held, width: int = 64) -> Held:
        """An array in memory has far fewer than 2^63 bytes, so the top bit of a number near their count is its sign."""
        if not (isinstance(held, Count) and start == 63 and self.piece > 1):
            return super().bits(held, start, width)
        if held.factor == self.piece and held.unknown < len(self.counts) and 0 <= held.offset <= self.piece:
            return 0
        return int(self._is_reached(held, (-held.offset - 1) // self.piece))

    def bitwise_and(self, a: Held, b: Held) -> Held:
        """A mask of k low bits sees only a count's offset, if its factor is a multiple of 2^k."""
        if isinstance(a, Count) and isinstance(b, int) and b & b + 1 == 0 and a.factor % (b + 1) == 0:
            return a.offset & b
        return super().bitwise_and(a, b)

    def _is_reached(self, count: Count, tested: int | None) -> bool:
        """Whether the unknown is `tested`. That must be the least that it can be here, so "at most" means the same."""
        if count.factor == self.piece:
            if count.unknown < len(self.counts) and tested == 0:  # the test before a loop
                return self.counts[count.unknown] in self.zero or self._begin_loop(count)
            # The test after round k asks whether the loop's unknown is k.
            if self.open and (count.unknown, tested) == (self.open[-1].unknown, len(self.open[-1].marks)):
                return self._end_round(self.open[-1])
        raise NotProved("it does not test its count once for each round")

    def _begin_loop(self, count: Count) -> bool:
        """The register that is counted down gets an unknown of its own, which tells it from the argument."""
        if self.open and self.walker.ends:
            raise NotProved("a routine that walks over an array may not nest the loops over its count")
        registers = self.run.stepper.registers
        for name, held in registers.items():
            if held == count:
                registers[name] = replace(count, unknown=self.unknowns)
        self.unknowns += 1
        marks = [(len(self.calls), self.unknowns)]
        self.open.append(_OpenLoop(self.counts[count.unknown], self.unknowns - 1, marks))
        return False

    def _end_round(self, loop: _OpenLoop) -> bool:
        """Says whether the loop ends."""
        number = len(loop.marks)
        visit = self.walker.end_round(is_last=number == 2)
        read = visit.read if visit else []
        if len(self.calls) > loop.marks[-1][0]:
            depth, first_call = len(self.open) - 1, loop.marks[0][0]
            self.rounds.append(_EndedRound(loop.count, depth, number, first_call, len(self.calls), visit))
        elif visit or self.piece == 1:
            raise NotProved("a round of its loop makes no call")
        loop.marks.append((len(self.calls), self.unknowns))
        if number == 1:
            loop.state, loop.read = self._state(), read
            return False
        calls, unknowns = zip(*loop.marks, strict=True)
        first, second = self.calls[calls[0] : calls[1]], self.calls[calls[1] :]
        if list(map(_outline, first)) != list(map(_outline, second)) or len(loop.read) != len(read):
            raise NotProved("one round of its loop is not shown to be like the next")
        values = dict(zip([*_outputs(first), *loop.read], [*_outputs(second), *read], strict=True))
        inner = dict(zip(range(*unknowns[:2]), range(*unknowns[1:]), strict=False))
        if _Renaming(values, inner, loop.unknown, self.areas.cells).of(loop.state) != self._state():
            raise NotProved("one round of its loop is not shown to be like the next")
        if not second:
            self._settle(loop.unknown, number)
        self.open.pop()
        return True

    def _settle(self, unknown: int, rounds: int) -> None:
        """Turns counters into numbers after a loop that only subtracts: they end alike after any number of rounds."""
        registers = self.run.stepper.registers
        for name, held in registers.items():
            if isinstance(held, Count) and held.unknown == unknown:
                registers[name] = (held.factor * rounds + held.offset) % WORD

    def _state(self) -> list[object]:
        """All that decides how the run goes on."""
        areas, stepper = self.areas, self.run.stepper
        written = [areas.written.get(argument, 0) for argument in self.arguments]
        held = [sorted(names.items()) for names in (stepper.registers, stepper.flags)]
        return [self.run.position, areas.top, written, areas.contents(), held, self.in_registers]


def _outline(call: TracedCall) -> object:
    return call.line, call.operation, [value.bound for value in call.outputs]


def _outputs(calls: Sequence[TracedCall]) -> Iterator[TracedValue]:
    return (value for call in calls for value in call.outputs)


@dataclass(frozen=True)
class _Renaming:
    """Leads from the machine's state after a loop's first round to the state that its second must leave."""

    values: Mapping[TracedValue, TracedValue]
    unknowns: Mapping[int, int]  # of the loops within it
    counted_down: int  # its own unknown
    lasting: Collection[SpecifiedArgument]  # the arguments that are no item of one round

    def of(self, state: object) -> object:
        match state:
            case int() | str() | None:
                return state
            case Stored():
                return (self.of(state.held), *state[1:])
            case Count(unknown, offset, factor) if unknown == self.counted_down:
                return Count(unknown, offset - factor, factor)
            case Count(unknown, offset, factor):
                return Count(self.unknowns.get(unknown, unknown), offset, factor)
            case TracedValue():
                return self.values.get(state, state)
            case Bits(value, start, width):
                return Bits(self.values.get(value, value), start, width)
            case Pointer(argument, _) if argument and argument not in self.lasting:
                raise NotProved("it keeps the address of one round's item for the next")
            case Boolean():
                raise NotProved("a routine with a count may not combine bits")
            case list() | tuple() if type(state) in (list, tuple):
                return type(state)(map(self.of, state))
        return state


class _Comparison:
    """Follows a run's calls while the specification is evaluated, and compares the two after each round."""

    def __init__(
        self,
        specification: Specification,
        trace: Trace,
        rounds: Sequence[_EndedRound],
        zero: Collection[SpecifiedArgument],
    ) -> None:
        self.specification, self.trace, self.rounds, self.zero = specification, trace, iter(rounds), zero
        self.residues = Residues(specification.prime, specification.longest_term)
        self.unknowns = map(self.residues.variable, itertools.count())
        self.inputs = [next(self.unknowns) for _ in trace.inputs]
        self.meanings = Meanings(self.residues, dict(zip(trace.inputs, self.inputs, strict=True)))
        self.followed = self.depth = 0

    def check(self) -> None:
        assert self.specification.repeats
        wanted = self.specification.repeats(self.residues, self.inputs, self.repeat)
        self.follow(len(self.trace.calls))
        if next(self.rounds, None) or [self.meanings.of(output) for output in self.trace.outputs] != wanted:
            raise NotProved("the result is not shown to be its formula, applied as often as the count says")

    def follow(self, end: int) -> None:
        for call in self.trace.calls[self.followed : end]:
            self.meanings.follow(call)
        self.followed = end

    def repeat(
        self, count: SpecifiedArgument, state: list[Residue], step: Step, walk: Walk | None = None
    ) -> list[Residue]:
        """The specification calls this for each of its loops: `step` is to be applied to `state`, `count` times.

        With a `walk`, a step also takes items from arrays, and gives the items to write after the new state.
        """
        for number in () if count in self.zero else (1, 2):
            items = [
                next(self.unknowns) for _ in range(sum(array.together for array in walk.reads) if walk else 0)
            ]
            self.depth += 1
            wanted = step([*state, *items])
            self.depth -= 1
            made = next(self.rounds, None)
            if made is None or (*made[:3], made.visit and made.visit.walk) != (
                count,
                self.depth,
                number,
                walk,
            ):
                raise NotProved("its loops are not those of its formula")
            _, read, written = made.visit or (None, [], [])
            self.meanings.known.update(zip(read, items, strict=True))
            self.follow(made.end)
            last = self.trace.calls[made.end - 1]
            held = last.outputs[: len(wanted) - len(written)]
            if [self.meanings.of(datum) for datum in (*held, *written)] != wanted:
                raise NotProved("a round of this loop is not shown to be one of its formula", last.line)
            for value in _outputs(self.trace.calls[made.first_call : made.end]):
                self.meanings.known[value] = next(self.unknowns)
            state = [self.meanings.of(value) for value in held]
        return state
