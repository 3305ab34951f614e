"""Builds a formula from other formulas and single operations. A value is known by its position."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ecgen.formula.graph import Constant, Formula, Kind, Operation, Port


class Composer:
    """Collects the operations of a new formula, after its inputs. Each method returns the positions of its results."""

    def __init__(self, inputs: Iterable[str]) -> None:
        self.operations = [Operation("input", name=name) for name in inputs]

    def apply(self, kind: Kind, *args: int, name: str = "") -> int:
        self.operations.append(Operation(kind, args, name=name))
        return len(self.operations) - 1

    def constant(self, value: Constant) -> int:
        self.operations.append(Operation("const", value=value))
        return len(self.operations) - 1

    def times(self, factor: Constant, value: int) -> int:
        return self.apply("mul", self.constant(factor), value)

    def call(self, formula: Formula, arguments: Sequence[int]) -> list[int]:
        assert len(arguments) == len(formula.inputs)
        moved = list(arguments)
        for operation in formula.operations[len(moved) :]:
            self.operations.append(replace(operation, args=tuple(moved[arg] for arg in operation.args)))
            moved.append(len(self.operations) - 1)
        return [moved[position] for _, position in formula.outputs]


def compose(inputs: int, body: Callable[[Composer, list[int]], Sequence[int]], flags: int = 0) -> Formula:
    """The formula that `body` builds from the positions of its inputs: `inputs` elements, then `flags` bits."""
    count = inputs + flags
    composer = Composer(f"x{number}" for number in range(count))
    outputs = tuple((f"r{number}", value) for number, value in enumerate(body(composer, [*range(count)])))
    formula = Formula("composed", tuple(composer.operations), outputs)
    ports = (*formula.input_ports[:inputs], *(Port(name, "flag") for name in formula.inputs[inputs:]))
    return replace(formula, ports=(formula.output_ports, ports)) if flags else formula


def copying(inputs: int, positions: Sequence[int]) -> Formula:
    """A formula whose outputs are the inputs at these positions."""
    return compose(inputs, lambda _, x: [x[position] for position in positions])
