"""Writes a script's operations into the manifest, as the specification that the prover checks its code against."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from ecgen.compile.definitions import FormulaKernel
from ecgen.field.plan import FieldType
from ecgen.formula.graph import Formula, Operation
from ecgen.formula.state import state_bound
from ecgen.statements.operations import BodyRecord, FormulaRecord, PortRecord, RoundsRecord, ScriptStatement


def describe_formula(source: FormulaKernel) -> FormulaRecord:
    formula = source.formula
    return FormulaRecord(
        source.field.name,
        tuple(map(_spelt, formula.operations[len(formula.inputs) :])),
        tuple(position for _, position in formula.outputs),
        inputs=() if formula.ports else formula.inputs,
        outputs=() if formula.ports else tuple(name for name, _ in formula.outputs),
        arguments=_arguments(formula, source.field) if formula.ports else (),
        state=formula.state,
        state_bound=hex(source.bound) if formula.state else None,
    )


def describe_script(formula: Formula, field: FieldType) -> ScriptStatement:
    """Describes a script that is compiled to a routine, with loops and calls, and not to a single kernel."""
    whole = _body(formula)
    return ScriptStatement(
        field.name, _arguments(formula, field), whole.operations, whole.results, whole.bodies
    )


def _body(formula: Formula) -> BodyRecord:
    places: dict[Formula, int] = {}  # of the bodies of its own loops
    operations = tuple(
        replace(operation, number=places.setdefault(operation.body, len(places)))
        if operation.body
        else operation
        for operation in formula.operations
    )
    return BodyRecord(
        formula.inputs,
        tuple(name for name, _ in formula.outputs),
        tuple(_shortened(replace(formula, operations=operations))),
        tuple(position for _, position in formula.outputs),
        tuple(map(_body, places)),
    )


def _arguments(formula: Formula, field: FieldType) -> tuple[PortRecord, ...]:
    loose, outputs = hex(state_bound(field.plan)), len(formula.output_ports)
    return tuple(
        PortRecord(
            port.name,
            "output" if place < outputs else "input",
            port.kind,
            port.length or 1,
            loose if port.is_loose else None,
        )
        for place, port in enumerate((*formula.output_ports, *formula.input_ports))
    )


def _numbers(operation: Operation) -> tuple[int | Fraction, ...]:
    if operation.value:
        return operation.value.real, operation.value.imaginary
    return (
        *operation.args,
        *([operation.number] if operation.kind in ("bit", "pow", "repeat", "carried") else []),
    )


def _spelt(operation: Operation, steps: Sequence[int | Fraction] = ()) -> str:
    pairs = itertools.zip_longest(_numbers(operation), steps)
    return " ".join(
        [operation.kind, *(f"{number}:{step}" if step else str(number) for number, step in pairs)]
    )


def _shortened(formula: Formula) -> Iterator[str | RoundsRecord]:
    """The operations as text. Rounds whose numbers grow evenly are stated once, each number as `first:growth`."""
    operations, done = formula.operations, len(formula.inputs)
    for loop in sorted(formula.loops, key=lambda loop: (loop.starts[0], -loop.starts[-1])):
        rounds = [operations[start:end] for start, end in itertools.pairwise(loop.starts)]
        first = 0
        for steps, run in itertools.groupby(itertools.starmap(_steps, itertools.pairwise(rounds))):
            start, count = loop.starts[first], len(list(run))
            if steps and count > 2 and start >= done:
                yield from map(_spelt, operations[done:start])
                yield RoundsRecord(count, tuple(map(_spelt, rounds[first], steps)))
                done = loop.starts[first + count]
            first += count
    yield from map(_spelt, operations[done:])


def _steps(first: Sequence[Operation], second: Sequence[Operation]) -> list[list[int | Fraction]] | None:
    """By how much each number grows from one round to the next, or None if the rounds are not alike."""
    outlines = [[(operation.kind, len(operation.args)) for operation in side] for side in (first, second)]
    if outlines[0] != outlines[1]:
        return None
    pairs = zip(map(_numbers, first), map(_numbers, second), strict=True)
    return [[b - a for a, b in zip(*pair, strict=True)] for pair in pairs]
