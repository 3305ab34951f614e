"""The bounds and selections of a formula that is the body of a loop, such as a ladder's step.

Its values, the state, stay unreduced between rounds, and a secret bit picks some of its inputs from among them.
"""

from dataclasses import replace

from ecgen.field.plan import FieldPlan
from ecgen.formula.graph import State
from ecgen.formula.steps import Operand, Program, Step


def state_bound(plan: FieldPlan) -> int:
    """The largest that a loop's state may be stored as. Sums stay unreduced as far as products take them for free."""
    bound = plan.lazy_bound
    if plan.is_montgomery or bound < plan.prime:
        return plan.bound  # no kernel brings a larger value in Montgomery form back to this bound
    return min(plan.capacity, bound + plan.offset(bound))


def with_picks(program: Program, state: State) -> Program:
    """The program with the state and the secret bit as its only inputs.

    Each other input becomes a `select` from the state, just before the first step that reads it.
    """
    inputs = (*program.inputs[: state.elements], Operand("bit", 1))
    moved = {index: index for index in range(state.elements)}
    steps: list[Step] = []

    def position(index: int) -> int:
        if index not in moved:
            operand = program.inputs[index]
            moved[index] = len(inputs) + len(steps)
            reads = (state.elements, *state.picks[index - state.elements])
            steps.append(Step("select", operand.name, reads, operand.bound))
        return moved[index]

    for index, step in enumerate(program.steps, len(program.inputs)):
        reads = tuple(map(position, step.reads))
        moved[index] = len(inputs) + len(steps)
        steps.append(replace(step, reads=reads))
    outputs = tuple(map(position, program.outputs))
    return Program(inputs, tuple(steps), outputs)
