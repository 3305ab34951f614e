"""Formulas that are made from another: several copies side by side, or one without a `State`."""

from collections.abc import Collection
from dataclasses import replace

from ecgen.formula.composing import Composer
from ecgen.formula.graph import Formula, Operation, Port


def side_by_side(formula: Formula, count: int, shared: Collection[str] = ()) -> Formula:
    """One formula that computes `count` independent copies of this one.

    The copies alternate operation by operation, so that a processor can overlap them. Each argument is repeated, once
    for each copy, except the inputs named in `shared`, which all copies read.
    """
    operations: list[Operation] = []
    moved: list[dict[int, int]] = [{} for _ in range(count)]  # for each copy, where its operations now are
    input_ports, start = list[Port](), 0
    for port in formula.input_ports:
        members = range(start, start + len(port.members))
        for copy, positions in enumerate(moved):
            if not (copy and port.name in shared):
                input_ports.append(port)
                operations += (formula.operations[member] for member in members)
            positions |= zip(members, range(len(operations) - len(members), len(operations)), strict=True)
        start = members.stop
    for position, operation in enumerate(formula.operations[start:], start):
        for positions in moved:
            positions[position] = len(operations)
            operations.append(replace(operation, args=tuple(positions[arg] for arg in operation.args)))
    outputs, results = [], iter(formula.outputs)
    for port in formula.output_ports:
        own = [next(results) for _ in port.members]
        outputs += [(name, positions[position]) for positions in moved for name, position in own]
    output_ports = tuple(port for port in formula.output_ports for _ in moved)
    return Formula(formula.name, tuple(operations), tuple(outputs), ports=(output_ports, tuple(input_ports)))


def without_state(formula: Formula) -> Formula:
    """The body of a loop as a plain formula, from the state and the secret bit to the whole new state.

    Each input that the bit picks from the state becomes a `select`.
    """
    state = formula.state
    assert state
    held, names = state.elements, formula.inputs
    composer, bit = Composer([*names[:held], "bit"]), held
    picks = zip(state.picks, names[held:], strict=True)
    picked = [composer.apply("select", bit, *pair, name=name) for pair, name in picks]
    results = composer.call(formula, [*range(held), *picked])
    outputs = [(names[position], position) for position in range(held - len(results))]
    outputs += [(name, result) for (name, _), result in zip(formula.outputs, results, strict=True)]
    whole = Port("state", length=held)
    ports = (whole,), (whole, Port("bit", "flag"))
    return Formula(formula.name, tuple(composer.operations), tuple(outputs), ports=ports)
