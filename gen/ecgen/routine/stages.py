"""Turns a formula with long loops, bits or functions such as `inv` into a routine.

The arithmetic between them is put off until a loop or a function needs it, and then becomes one kernel: a *stage*.
A value is named by its position in the formula, and its *cell* is its place in memory.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ecgen.field.plan import FieldType
from ecgen.formula.graph import ARITHMETIC, FUNCTIONS, Formula, Port
from ecgen.formula.rolling import Rolled, roll
from ecgen.formula.state import state_bound
from ecgen.routine.cells import Cell, Row, cut_kernel, stride_of, words_of
from ecgen.routine.ir import (
    Array,
    Call,
    Copy,
    Counter,
    Index,
    Loop,
    Note,
    Role,
    Routine,
    Set,
    Statement,
    Variable,
    count_calls,
)


class Callees:
    """Names what a routine calls. `add_stage` makes the kernel of each distinct stage, which are numbered from 1, and
    `add_power` the routine for an exponent. Both return the operation's name.
    """

    def __init__(
        self, field: FieldType, add_stage: Callable[[int, Formula], str], add_power: Callable[[int], str]
    ) -> None:
        self.field, self.add_stage, self.add_power = field, add_stage, add_power
        self.stages: dict[Formula, tuple[str, Formula]] = {}

    def stage(self, formula: Formula) -> str:
        if (key := _without_names(formula)) not in self.stages:
            self.stages[key] = self.add_stage(len(self.stages) + 1, formula), formula
        return self.stages[key][0]


def needs_routine(formula: Formula) -> bool:
    has_function = any(operation.kind in FUNCTIONS for operation in formula.operations)
    return has_function or not {"bits", "count"}.isdisjoint(formula.input_kinds) or bool(roll(formula))


def routine_of(formula: Formula, summary: str, names: Sequence[str], callees: Callees) -> Routine:
    """The outputs are written last, as they may be the same objects as inputs."""
    ports: list[tuple[Port, Role]] = [(port, "output") for port in formula.output_ports]
    ports += [(port, "input") for port in formula.input_ports]
    parameters: list[Array | Variable] = []
    cells = []
    for (port, role), name in zip(ports, names, strict=True):
        step, members = words_of(callees.field, port.kind), len(port.members)
        if port.kind == "count":
            parameters.append(count := Variable(name))
            cells.append(Cell(Array(name, 0), Index(0), "count", count=count))
            continue
        bits = port.length if port.kind == "bits" else None
        array = Array(name, -(-bits // 8), role, unit=1) if bits else Array(name, step * members, role)
        parameters.append(array)
        kind = "element" if port.kind == "base" and callees.field.degree == 1 else port.kind
        cells += [Cell(array, Index(step * member), kind) for member in range(members)]
    block = _Block(formula, cells[len(formula.outputs) :], callees)
    results = block.gather([position for _, position in formula.outputs], is_last=True)
    copies = _copies(list(zip(cells, results, strict=False)), 64 * words_of(callees.field))
    return Routine(summary, tuple(parameters), (*block.statements, *copies))


def stages_of(formula: Formula, field: FieldType, rounds: int = 1) -> dict[Formula, int]:
    """Each kernel, in the order in which its routine numbers them, and how often the routine calls it.

    A loop whose count comes at run time is taken to run so many `rounds`.
    """
    callees = Callees(field, lambda number, _: f"stage {number}", lambda _: "power")
    names = [port.name for port in (*formula.output_ports, *formula.input_ports)]
    counts = count_calls(routine_of(formula, "", names, callees).body, rounds)
    return {kernel: counts[name] for name, kernel in callees.stages.values()}


def _without_names(stage: Formula) -> Formula:
    """Stages that differ only in their names are one kernel."""
    outputs, inputs = (
        tuple(replace(port, name="") for port in side) for side in (stage.output_ports, stage.input_ports)
    )
    operations = tuple(replace(operation, name="") for operation in stage.operations)
    return Formula(
        "", operations, tuple(("", position) for _, position in stage.outputs), ports=(outputs, inputs)
    )


def _copies(pairs: Sequence[tuple[Cell, Cell]], bits: int) -> Iterable[Statement]:
    """Runs of cells that lie evenly are copied in a loop."""
    start = 0
    while start < len(pairs):
        end = start + 1
        while end < len(pairs) and None not in map(
            stride_of, zip(*pairs[max(start, end - 2) : end + 1], strict=True)
        ):
            end += 1
        counter = Counter("i")
        target, source = (
            side[0].moving(stride_of(side) or 0, counter) for side in zip(*pairs[start:end], strict=True)
        )
        copy = Copy(target.array[target.index], source.array[source.index], bits)
        yield Loop(counter, 0, end - start, (copy,)) if end > start + 1 else copy
        start = end


class _Block:
    """The statements of the whole script, or of one round of a loop.

    The constructor emits every loop and function, with the stages that those need. The caller then asks for the last
    stage, as only it knows where the results go. `unchanging` are the inputs that are the same in every round.
    """

    def __init__(
        self, formula: Formula, inputs: Sequence[Cell], callees: Callees, unchanging: Iterable[int] = ()
    ) -> None:
        self.formula, self.operations, self.callees = formula, formula.operations, callees
        self.step = words_of(callees.field)
        self.statements: list[Statement] = []
        self.cells = dict(enumerate(inputs))
        # Each value's readers that are yet to be emitted; -1 is the caller.
        self.readers: list[set[int]] = [set() for _ in self.operations]
        for position, operation in enumerate(self.operations):
            if operation.kind == "bit":
                self.cells[position] = replace(self.cells[operation.args[0]], kind="flag").moved(
                    operation.number
                )
            for arg in operation.args:
                self.readers[arg].add(position)
        for _, position in formula.outputs:
            self.readers[position].add(-1)
        loops, position = {loop.start: loop for loop in roll(formula)}, len(inputs)
        self.stage((), self.invariants(unchanging, loops.values()))
        self.before_loop, self.statements = self.statements, []
        while position < len(self.operations):
            if position in loops:
                self.loop(loops[position])
                position = loops[position].end
                continue
            if self.operations[position].kind in FUNCTIONS:
                self.apply(position)
            elif self.operations[position].kind == "repeat":
                self.repeat(position)
            position += 1

    def invariants(self, unchanging: Iterable[int], inner: Iterable[Rolled]) -> list[int]:
        """The values of a round that can be computed once, before the loop, and that something else then reads."""
        known, found = set(unchanging), []
        skipped = {position for loop in inner for position in range(loop.start, loop.end)}
        for position, operation in enumerate(self.operations if known else ()):
            if operation.kind == "const":
                known.add(position)
            elif (
                operation.kind in ARITHMETIC and position not in skipped and known.issuperset(operation.args)
            ):
                known.add(position)
                found.append(position)
        return [position for position in found if not self.readers[position] <= known]

    def new_array(self, name: str, elements: int, is_loose: bool = False) -> Cell:
        return Cell(Array(name, self.step * elements), Index(0), is_loose=is_loose)

    def mark_as_run(self, positions: Iterable[int]) -> None:
        for position in positions:
            for arg in self.operations[position].args:
                self.readers[arg].discard(position)

    def stage(self, rows: Sequence[Row], kept: Sequence[int] = (), is_last: bool = False) -> None:
        """Emits one kernel that writes the rows' values, and computes all that those need and that has no cell yet.

        The `kept` values get new cells. So does whatever else it computes that a later statement reads.
        """
        pending = [*kept, *(value for _, values in rows for value in values if value is not None)]
        computed: set[int] = set()
        while pending:
            position = pending.pop()
            if position not in computed and position not in self.cells and self.operations[position].args:
                computed.add(position)
                pending += self.operations[position].args
        self.mark_as_run(computed)
        later = (position for position in sorted(computed) if self.readers[position] and not is_last)
        held = list(dict.fromkeys([*kept, *later]))
        holder = self.new_array("t", len(held))
        if rows := [row for row in (*rows, (holder, held)) if row[1]]:
            kernel, arguments = cut_kernel(
                self.formula, sorted(computed), rows, self.cells, self.callees.field
            )
            self.statements.append(Call(self.callees.stage(kernel), tuple(arguments)))
        self.cells |= {position: holder.moved(self.step * place) for place, position in enumerate(held)}

    def gather(self, values: Sequence[int], is_last: bool = False) -> list[Cell]:
        """Cells that hold these values as ordinary elements, which the field's functions can read.

        For the last stage they must also be locals, as copying an input to an output could overwrite another input.
        """

        def is_ready(cell: Cell | None) -> bool:
            return cell is not None and cell.is_usual and (cell.array.role == "local" or not is_last)

        self.stage((), [value for value in values if not is_ready(self.cells.get(value))], is_last)
        return [self.cells[value] for value in values]

    def apply(self, position: int) -> None:
        """Emits the call of a function such as `inv`, after the stage that computes its argument."""
        operation = self.operations[position]
        self.mark_as_run([position])
        (a,), kind = self.gather(operation.args), operation.kind
        callee = (
            self.callees.add_power(operation.number) if kind == "pow" else f"{self.callees.field.name}_{kind}"
        )
        if kind in ("is_square", "is_odd"):
            flag, result = Array(kind, 1), Variable("result")
            self.statements += [Call(callee, (a.argument,), result), Set(flag[0], result)]
            self.cells[position] = Cell(flag, Index(0), "flag")
        else:
            self.cells[position] = self.new_array(kind, 1)
            self.statements.append(Call(callee, (self.cells[position].argument, a.argument)))

    def repeat(self, position: int) -> None:
        """Emits a loop whose count comes at run time. Each round ends with the one call that writes the state."""
        operation = self.operations[position]
        assert operation.body
        self.mark_as_run([position])
        size = len(operation.body.outputs)
        count, initial, given = operation.args[0], operation.args[1 : 1 + size], operation.args[1 + size :]
        state = self.new_array("state", size)
        self.stage([(state, initial)], [value for value in given if value not in self.cells])
        homes = [state.moved(self.step * entry) for entry in range(size)]
        body = _Block(operation.body, [*homes, *(self.cells[value] for value in given)], self.callees)
        body.stage([(state, [result for _, result in operation.body.outputs])], is_last=True)
        argument, left = self.cells[count].count, Variable("rounds_left")
        assert argument
        self.statements += [
            Note(f"the loop at line {operation.number}"),
            Set(left, argument),  # a copy, as the loop counts it down
            Loop(Counter("i"), 0, left, tuple(body.statements)),
        ]
        for reader in self.readers[position]:
            self.cells[reader] = homes[self.operations[reader].number]

    def loop(self, loop: Rolled) -> None:
        """Emits a loop with a fixed number of rounds. formula/rolling.py defines *carried* values and *series*.

        The carried values lie in two arrays, one for those that stay unreduced. A series that is evenly spaced in
        memory is read in place, and any other is first copied to a table.
        """
        self.mark_as_run(range(loop.start, loop.end))
        counter, carried = Counter("i"), range(len(loop.initial))
        groups = [
            [entry for entry in carried if self.stays_loose(loop, entry) == is_loose]
            for is_loose in (False, True)
        ]
        states = [
            self.new_array("state", len(groups[0])),
            self.new_array("sums", len(groups[1]), is_loose=True),
        ]
        homes = {
            entry: first.moved(self.step * place)
            for first, group in zip(states, groups, strict=True)
            for place, entry in enumerate(group)
        }
        fixed = [series[0] for series in loop.given if len(set(series)) == 1]
        scattered = [series for series in loop.given if len(set(series)) > 1 and self.stride(series) is None]
        table = self.new_array("table", loop.rounds * len(scattered))
        rows: list[Row] = [
            (first, [loop.initial[entry] for entry in group])
            for first, group in zip(states, groups, strict=True)
        ]
        rows.append((table, list(itertools.chain.from_iterable(zip(*scattered, strict=True)))))
        self.stage(rows, [value for value in fixed if value not in self.cells])

        def cell_of(series: Sequence[int]) -> Cell:
            if series in scattered:
                return table.moved(self.step * scattered.index(series)).moving(
                    self.step * len(scattered), counter
                )
            return self.cells[series[0]].moving(self.stride(series) or 0, counter)

        inputs = [*(homes[entry] for entry in carried), *map(cell_of, loop.given)]
        unchanging = (place for place, series in enumerate(loop.given, len(carried)) if len(set(series)) == 1)
        body = _Block(loop.body, inputs, self.callees, unchanging)
        results = [position for _, position in loop.body.outputs]
        store = self.new_array("stored", loop.rounds * len(loop.stored))
        rows = [
            (first, [results[entry] for entry in group]) for first, group in zip(states, groups, strict=True)
        ]
        rows.append((store.moving(self.step * len(loop.stored), counter), results[len(carried) :]))
        body.stage(rows, is_last=True)
        self.statements += [
            *body.before_loop,
            Note(f"the loop at line {loop.line}"),
            Loop(counter, 0, loop.rounds, tuple(body.statements)),
        ]
        stored = itertools.chain.from_iterable(zip(*loop.stored, strict=True))
        self.cells |= {
            position: homes[entry] for entry, position in enumerate(loop.final) if position is not None
        }
        self.cells |= {position: store.moved(self.step * place) for place, position in enumerate(stored)}

    def stride(self, series: Sequence[int]) -> int | None:
        """The distance between the cells of a series, if they all exist and lie evenly."""
        cells = [self.cells[value] for value in series if value in self.cells]
        return stride_of(cells) if len(cells) == len(series) else None

    def stays_loose(self, loop: Rolled, carried: int) -> bool:
        """Whether a carried value may stay unreduced between rounds. A sum may, if products take it as it is."""
        plan, operations = self.callees.field.plan, loop.body.operations
        is_sum = operations[loop.body.outputs[carried][1]].kind in ("add", "sub", "neg")
        readers = {operation.kind for operation in operations if carried in operation.args}
        return is_sum and "mul" in readers and readers <= {"mul", "select"} and state_bound(plan) > plan.bound
