"""Finds the long loops in an unrolled formula, and rolls each up into one round and the values that it is given.

Two rounds are alike if they do the same operations, and those read one another's results in the same way. An operand
that comes from outside its own round then forms a *series*: the list of what it is in each round. Take

    for i to 100 do r := r*x + a[i] end do;

The series of x is one value 100 times. That of a[i] is 100 values that exist before the loop, so it is *given*.
That of r is the first r, and then the sum of each round but the last, so it is *carried* from one round to the next.
A result is *stored* in a table if later code reads its value from a round before the last few.

So this loop becomes the body (r, x, a) -> r*x + a, in which r is carried and the other two inputs are given.

The formula is a list of operations, and a value is known by the *position* of the operation that makes it. An *offset*
counts operations from the start of their round, so it names the same operation in every round.
"""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ecgen.formula.graph import Constant, Formula, Operation, UnrolledLoop

# Pairs of (rounds, operations). A loop is long if it reaches both numbers of either pair.
_LONG = ((9, 65), (3, 400))
_LONGEST_DELAY = 32  # in rounds, between a value and its use
_LONGEST_KEPT = 4  # a value from further before the end is stored in a table, and not carried
_LEAVES = ("input", "const", "bit")  # these count as given to a round, even where they stand inside it

Series = tuple[int, ...]  # positions in the formula


@dataclass(frozen=True)
class Rolled:
    """A loop that is rolled up. All numbers but the first two are positions in the unrolled formula.

    The body's inputs are the carried values, then one value of each given series. Its outputs are the carried values
    for the next round, then one value of each stored series.
    """

    line: int
    rounds: int
    start: int  # of the operations that it stands for
    end: int
    body: Formula
    initial: tuple[int | None, ...]  # of each carried value; None where the first round does not use it
    final: tuple[int | None, ...]  # likewise after the last round
    given: tuple[Series, ...]
    stored: tuple[Series, ...]


def roll(formula: Formula) -> list[Rolled]:
    """The outermost long loops, in order. Those within them are loops of their bodies."""
    if not formula.loops:
        return []
    graph = _UnrolledFormula(formula)
    rolled: list[Rolled] = []
    # Longest first, so that outer loops come before those within them.
    for loop in sorted(formula.loops, key=lambda loop: loop.starts[0] - loop.starts[-1]):
        if not _is_long(loop.starts) or any(
            outer.start <= loop.starts[0] and loop.starts[-1] <= outer.end for outer in rolled
        ):
            continue
        for starts in filter(_is_long, graph.runs(loop.starts)):
            if found := _Roller(graph, loop.line, starts).roll():
                rolled.append(found)
    return sorted(rolled, key=lambda loop: loop.start)


def _is_long(starts: Sequence[int]) -> bool:
    return any(len(starts) > rounds and starts[-1] - starts[0] >= size for rounds, size in _LONG)


class _UnrolledFormula:
    """A formula in which equal constants count as one operation, so that rounds can share them."""

    def __init__(self, formula: Formula) -> None:
        self.formula, self.operations = formula, formula.operations
        first: dict[Constant, int] = {}
        same = [
            first.setdefault(operation.value, position) if operation.value else position
            for position, operation in enumerate(self.operations)
        ]
        self.args = [tuple(same[arg] for arg in operation.args) for operation in self.operations]
        self.last_reader = {arg: position for position, args in enumerate(self.args) for arg in args}
        self.last_reader |= {position: len(self.operations) for _, position in formula.outputs}

    def computed(self, start: int, end: int) -> list[int]:
        return [position for position in range(start, end) if self.operations[position].kind not in _LEAVES]

    def shape(self, start: int, end: int) -> list[object]:
        """A description of one round that is equal for rounds that are alike."""
        offsets = {position: offset for offset, position in enumerate(self.computed(start, end))}
        return [
            (
                (operation.kind, operation.number, operation.body, operation.counts),
                len(set(args)) == 1,
                [offsets.get(arg) for arg in args],
            )
            for operation, args in ((self.operations[position], self.args[position]) for position in offsets)
        ]

    def runs(self, starts: Sequence[int]) -> Iterator[list[int]]:
        """Splits a loop into runs of rounds that are alike.

        Folded constants often make the first round differ from the others, and unused results the last.
        """
        for shape, run in itertools.groupby(itertools.pairwise(starts), lambda span: self.shape(*span)):
            spans = list(run)
            if shape:
                yield [*(start for start, _ in spans), spans[-1][1]]


@dataclass(eq=False)
class _Carried:
    """A variable of the rolled loop. At the end of a round it takes the value of its `source`.

    That is an operation of the round, known by its offset in it, or a given series, or another such variable.
    """

    initial: int | None
    source: "int | Series | _Carried"
    increment: Constant | None = None  # what it grows by, if it is a counter and so has no source

    @property
    def origin(self) -> tuple[int, int] | None:
        """What it holds after the loop: the offset of an operation, and how many rounds before the last that ran."""
        if isinstance(self.source, _Carried):
            earlier = self.source.origin
            return earlier and (earlier[0], earlier[1] + 1)
        return (self.source, 0) if isinstance(self.source, int) else None


_Value = int | Series | _Carried


class _IrregularError(Exception):
    """A round reads an earlier one in no pattern."""


class _Roller:
    """Rolls up one run of alike rounds. A *column* is one operation's position in each of the rounds."""

    def __init__(self, graph: _UnrolledFormula, line: int, starts: Sequence[int]) -> None:
        self.graph, self.line, self.starts = graph, line, starts
        self.rounds = [graph.computed(*span) for span in itertools.pairwise(starts)]
        self.columns: list[Series] = list(zip(*self.rounds, strict=True))
        self.offsets = {
            position: offset for computed in self.rounds for offset, position in enumerate(computed)
        }
        # For each operation and argument: the offset of an operation of the same round, or else a series.
        self.reads = [
            [self.offsets.get(read[0], read) for read in self.series_read(column)] for column in self.columns
        ]
        self.series = dict.fromkeys(read for reads in self.reads for read in reads if isinstance(read, tuple))
        self.carried: list[_Carried] = []
        self.known: dict[Series, _Carried] = {}

    def series_read(self, column: Series) -> Iterator[Series]:
        return zip(*(self.graph.args[position] for position in column), strict=True)

    def roll(self) -> Rolled | None:
        try:
            for series in self.series:
                self.carry(series, 0)
        except _IrregularError:
            return None
        stored = [offset for offset in range(len(self.columns)) if not self.keep_last_values(offset)]
        sources = (
            variable.source
            for variable in self.carried
            if isinstance(variable.source, tuple) and not variable.increment
        )
        given = list(
            dict.fromkeys([*(series for series in self.series if series not in self.known), *sources])
        )
        inputs = [series for series in given if not self.constant(series)]
        origins = [variable.origin for variable in self.carried]
        return Rolled(
            self.line,
            len(self.rounds),
            self.starts[0],
            self.starts[-1],
            self.body(inputs, stored),
            tuple(variable.initial for variable in self.carried),
            tuple(origin and self.columns[origin[0]][-1 - origin[1]] for origin in origins),
            tuple(inputs),
            tuple(self.columns[offset] for offset in stored),
        )

    def constant(self, series: Series) -> Constant | None:
        return self.graph.operations[series[0]].value if len(set(series)) == 1 else None

    def carry(self, series: Series, delay: int) -> "Series | _Carried":
        """A variable that runs through the series, or else the series itself, if it has to be given.

        A value that is read several rounds after it is made passes through a chain of variables, one for each round.
        Take f[i] := f[i-1] + f[i-2]: the variable for f[i-2] copies that for f[i-1], which copies the round's sum.

        `delay` counts the variables that wait for this one. Each has dropped the series' first value, so a given series
        is padded to full length again, with values that no round reads.
        """
        if series not in self.known and (carried := self.as_carried(series, delay)):
            self.known[series] = carried
            self.carried.append(carried)
        return self.known.get(series, series + series[-1:] * delay)

    def as_carried(self, series: Series, delay: int) -> _Carried | None:
        """A variable that starts at the series' first value, if some source gives it all the others.

        If the loop computes none of them, it may be a counter, follow another series by one round, or be set once.
        Otherwise it takes an operation's result from the round before, or waits in a chain for an older one.
        """
        operations, rest = self.graph.operations, series[1:]
        # Another series that is this one, a round earlier.
        follows = next(
            (other for other in self.series if other != series and other[: len(rest)] == rest), None
        )
        if not any(position in self.offsets for position in series):
            if increment := _increment([operations[position].value for position in series]):
                return _Carried(series[0], (), increment)
            # As after `previous := 0` and, in each round, `previous := bit(k, i)`.
            starts_apart = rest and operations[series[0]].kind != operations[rest[0]].kind
            if starts_apart and follows and len({operations[position].kind for position in rest}) == 1:
                return _Carried(series[0], self.carry(follows, 0))
            is_set_once = len(set(rest)) == 1 and series[0] != rest[0]
            return _Carried(series[0], rest[:1] * len(self.rounds)) if is_set_once else None
        if series[0] in self.offsets or delay > _LONGEST_DELAY:
            raise _IrregularError
        if rest[0] in self.offsets and self.columns[self.offsets[rest[0]]][: len(rest)] == rest:
            return _Carried(series[0], self.offsets[rest[0]])
        return _Carried(series[0], self.carry(follows, 0) if follows else self.carry(rest, delay + 1))

    def keep_last_values(self, offset: int) -> bool:
        """Makes variables for an operation's results in the last few rounds, as far as later code reads those.

        Returns False if it reads more than a few, which are then all stored.
        """
        readers = (self.graph.last_reader[position] for position in self.columns[offset])
        first = next((number for number, reader in enumerate(readers) if reader >= self.starts[-1]), None)
        wanted = 0 if first is None else len(self.rounds) - first
        if wanted > min(_LONGEST_KEPT, len(self.rounds) - 1):
            return False
        source: int | _Carried = offset
        for delay in range(wanted):
            carried = next(
                (variable for variable in self.carried if variable.origin == (offset, delay)), None
            )
            if carried is None:
                self.carried.append(carried := _Carried(None, source))
            source = carried
        return True

    def body(self, given: Sequence[Series], stored: Sequence[int]) -> Formula:
        """The first round's operations as a formula of their own, with the inputs and outputs that `Rolled` lists."""
        written = self.graph.operations

        def name_of(value: _Value) -> str:
            if isinstance(value, _Carried):
                return name_of(value.source) if not value.increment else "counter"
            return written[self.columns[value][0] if isinstance(value, int) else value[0]].name or "t"

        inputs: list[_Value] = [*self.carried, *given]
        places = {value: place for place, value in enumerate(inputs)}
        operations = [Operation("input", name=name_of(value)) for value in places]

        def add(operation: Operation) -> int:
            operations.append(operation)
            return len(operations) - 1

        def place_of(value: _Value) -> int:
            if isinstance(value, tuple) and value not in places and value not in self.known:
                return add(Operation("const", value=self.constant(value)))
            return places[self.known.get(value, value) if isinstance(value, tuple) else value]

        def next_value(carried: _Carried) -> int:
            if carried.increment is None:
                return place_of(carried.source)
            return add(Operation("add", (places[carried], add(Operation("const", value=carried.increment)))))

        bounds = []
        for offset, position in enumerate(self.rounds[0]):
            bounds.append(len(operations))
            places[offset] = add(replace(written[position], args=tuple(map(place_of, self.reads[offset]))))
        bounds.append(len(operations))
        loops = tuple(
            UnrolledLoop(
                loop.line, tuple(bounds[bisect.bisect_left(self.rounds[0], start)] for start in loop.starts)
            )
            for loop in self.graph.formula.loops
            if self.starts[0] <= loop.starts[0] < loop.starts[-1] <= self.starts[1]
        )
        outputs = [(name_of(variable), next_value(variable)) for variable in self.carried]
        outputs += [(name_of(offset), places[offset]) for offset in stored]
        return Formula(self.graph.formula.name, tuple(operations), tuple(outputs), loops=loops)


def _increment(values: Sequence[Constant | None]) -> Constant | None:
    """The step of a loop's counter, or of any other constant that grows evenly."""
    constants = [value for value in values if value]
    steps = {(b.real - a.real, b.imaginary - a.imaginary) for a, b in itertools.pairwise(constants)}
    is_even = len(constants) == len(values) > 2 and len(steps) == 1 and constants[0] != constants[1]
    return Constant(*steps.pop()) if is_even else None
