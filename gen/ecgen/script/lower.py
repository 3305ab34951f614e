"""Turns the part of a script that its outputs depend on into a `Formula`."""

import bisect
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ecgen.field.element import Field
from ecgen.field.shape import WORD
from ecgen.formula.graph import FUNCTIONS, Constant, Formula, Kind, Operation, UnrolledLoop
from ecgen.graphs import reachable
from ecgen.script.constants import ONE, fold, is_zero
from ecgen.script.limits import MAX_EXPONENT
from ecgen.script.nodes import Node, Repetition, cone, wanted_entries

# If p fits a word, an operation costs little more than a call. So an inner loop with no more rounds and operations
# than these, such as one over the state of a hash function, stays unrolled (see formula/rolling.py).
_SHORT_ROUNDS, _SHORT_OPERATIONS = 24, 200

_Value = int | Constant  # an operation's position, or a constant that no operation holds yet


def moved_loops(
    loops: Sequence[UnrolledLoop], kept: Sequence[int], starts: Sequence[int]
) -> tuple[UnrolledLoop, ...]:
    """The loops after the operations have moved: what was at position kept[i] now starts at starts[i].

    `starts` has one more entry, for the end. A loop that is left empty is dropped.
    """
    moved = (
        UnrolledLoop(loop.line, tuple(starts[bisect.bisect_left(kept, start)] for start in loop.starts))
        for loop in loops
    )
    return tuple(loop for loop in moved if loop.starts[0] < loop.starts[-1])


def _without_short_inner_loops(loops: Sequence[UnrolledLoop]) -> tuple[UnrolledLoop, ...]:
    """Drops the marks of short loops inside others. A loop is listed when it ends, so those around it come later."""
    kept, outer_start = [], math.inf
    for loop in reversed(loops):
        rounds, operations = len(loop.starts) - 1, loop.starts[-1] - loop.starts[0]
        if loop.starts[0] < outer_start or rounds > _SHORT_ROUNDS or operations > _SHORT_OPERATIONS:
            kept.append(loop)
        outer_start = min(outer_start, loop.starts[0])
    return tuple(reversed(kept))


class FormulaMaker:
    """Makes one formula: that of the script, or that of one round of a loop whose count comes at run time."""

    def __init__(
        self, name: str, nodes: Sequence[Node], field: Field | None, loops: Sequence[UnrolledLoop]
    ) -> None:
        self.name, self.nodes, self.field, self.loops = name, nodes, field, loops
        self.operations: list[Operation] = []
        self.values: dict[int, _Value] = {}  # by the position of a node
        self.results: dict[tuple[Kind, int, int], int] = {}  # of functions and bits

    def formula(self, inputs: Iterable[tuple[str, int]], outputs: Collection[tuple[str, int]]) -> Formula:
        """The formula with these inputs and outputs, each of which is a name and a node."""
        nodes, values = self.nodes, self.values
        values |= {position: self.emit("input", (), name) for name, position in inputs}
        compiled = cone(nodes, (position for _, position in outputs), definitions=False, ends=values)
        repetitions = wanted_entries(nodes, (position for position in compiled if position not in values))
        starts = []
        for position in compiled:
            starts.append(len(self.operations))
            if position in values:
                continue
            node = nodes[position]
            if node.repetition:
                self.repeat(node.repetition, repetitions[node.repetition])
            else:
                values[position] = self.value_of(node, [values[arg] for arg in node.args])
        starts.append(len(self.operations))
        results = {output: self.position_of(values[position], output) for output, position in outputs}
        loops = moved_loops(self.loops, compiled, starts)
        if self.field and self.field.prime < WORD:
            loops = _without_short_inner_loops(loops)
        return without_dead_code(self.name, self.operations, results, loops)

    def repeat(self, repetition: Repetition, wanted: Mapping[int, int]) -> None:
        """Emits a run-time loop (nodes.Repetition). `wanted` maps entries of its state to their `loop_end` nodes."""
        needed = repetition.needed(wanted)
        state = [entry for entry in needed if repetition.ends[entry] != repetition.starts[entry]]
        ends = [repetition.ends[entry] for entry in state]
        read = repetition.given.intersection(cone(self.nodes, ends, definitions=False, ends=repetition.given))
        # What no round changes: the given nodes, and the entries of a list that the loop leaves alone.
        fixed = {position: self.values[position] for position in sorted(read)}
        for entry in sorted(set(needed).difference(state)):
            fixed[repetition.starts[entry]] = self.values[repetition.initial[entry]]
        # A loop around this one has no rounds in its body.
        inner_loops = [loop for loop in self.loops if loop.starts[0] > repetition.starts[0]]
        body = FormulaMaker(self.name, self.nodes, self.field, inner_loops)
        args = [self.values[repetition.count], *(self.values[repetition.initial[entry]] for entry in state)]
        inputs = [(self.nodes[repetition.ends[entry]].name, repetition.starts[entry]) for entry in state]
        for position, value in fixed.items():
            if isinstance(value, Constant):
                body.values[position] = value
            else:
                args.append(value)
                inputs.append((self.nodes[position].name, position))
        one_round = body.formula(inputs, [(f"state[{place}]", end) for place, end in enumerate(ends, 1)])
        loop = self.emit("repeat", args, number=repetition.line)
        self.operations[loop] = replace(self.operations[loop], body=one_round)
        for place, entry in enumerate(state):
            if entry in wanted:
                name = self.nodes[wanted[entry]].name
                self.values[wanted[entry]] = self.emit("carried", (loop,), name, place)

    def position_of(self, value: _Value, name: str = "") -> int:
        if isinstance(value, int):
            return value
        self.operations.append(Operation("const", value=value, name=name))
        return len(self.operations) - 1

    def emit(self, kind: Kind, args: Sequence[_Value], name: str = "", number: int = 0) -> int:
        self.operations.append(Operation(kind, tuple(map(self.position_of, args)), name=name, number=number))
        return len(self.operations) - 1

    def apply(self, function: Kind, argument: _Value, name: str, number: int = 0) -> int:
        """Emits a function such as `inv`, or a bit. Each is computed once, however often it is written."""
        key = (function, self.position_of(argument), number)
        if key not in self.results:
            self.results[key] = self.emit(function, key[1:2], name, number)
        return self.results[key]

    def value_of(self, node: Node, args: Sequence[_Value]) -> _Value:
        assert node.kind != "symbol" and node.kind != "round_start" and node.kind != "loop_end"
        if node.kind == "field_pow":
            return self.power(args[0], node.exponent, node.name)
        if node.kind == "bit" or (node.kind in FUNCTIONS and node.kind != "pow"):
            return self.apply(node.kind, args[0], node.name, node.exponent)
        constants = [arg for arg in args if isinstance(arg, Constant)]
        if len(constants) == len(args) or node.kind == "const":
            return fold(node, constants, self.field)
        if node.kind == "div" and isinstance(args[1], Constant):
            return self.emit("mul", (args[0], fold(node, (ONE, args[1]), self.field)), node.name)
        if node.kind == "div" and args[0] == ONE:
            return self.apply("inv", args[1], node.name)
        if node.kind == "div":
            return self.emit("mul", (args[0], self.apply("inv", args[1], "")), node.name)
        if node.kind == "pow":
            return self.power(args[0], node.exponent, node.name)
        if node.kind == "select" and isinstance(args[0], Constant):
            return args[1] if is_zero(args[0], self.field) else args[2]
        return self.emit(node.kind, args, node.name)

    def power(self, base: _Value, exponent: int, name: str) -> _Value:
        if exponent < 0:
            return self.power(self.apply("inv", base, name), -exponent, name)
        if exponent < 2:
            return base if exponent else ONE
        if exponent > MAX_EXPONENT:
            return self.apply("pow", base, name, exponent)
        # From the lowest bit up, the products run beside the squares: x^7 = x^4 x^3 waits for three in turn, not four.
        square, result = base, base if exponent & 1 else None
        for bit in f"{exponent:b}"[-2::-1]:
            square = self.emit("mul", (square, square))
            if bit == "1":
                result = square if result is None else self.emit("mul", (square, result))
        self.operations[-1] = replace(self.operations[-1], name=name)
        return len(self.operations) - 1


def without_dead_code(
    name: str, operations: Sequence[Operation], outputs: Mapping[str, int], loops: Sequence[UnrolledLoop] = ()
) -> Formula:
    """The formula without the operations that no output needs, such as the base of x^0. Inputs always stay."""
    inputs = (position for position, operation in enumerate(operations) if operation.kind == "input")
    live = reachable([*outputs.values(), *inputs], lambda position: operations[position].args)
    moved = {old: new for new, old in enumerate(sorted(live))}
    kept = (replace(operations[old], args=tuple(moved[arg] for arg in operations[old].args)) for old in moved)
    results = tuple((output, moved[old]) for output, old in outputs.items())
    return Formula(name, tuple(kept), results, loops=moved_loops(loops, list(moved), range(len(moved) + 1)))
