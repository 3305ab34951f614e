"""Turns the plan of a ladder step into one that works in place and selects the point to double by itself."""

from dataclasses import replace

from ecgen.field.plan import FieldPlan
from ecgen.formula.steps import Operand, Program, Step

# The step as written reads u, P, Q and R, of which each point has two coordinates.
STATE_ELEMENTS = 5
_CANDIDATES = {5: (1, 3), 6: (2, 4)}


def state_bound(plan: FieldPlan) -> int:
    """Between steps, sums and differences stay unreduced as far as products take them at no cost."""
    if plan.is_montgomery or plan.bound < plan.prime:
        return plan.bound
    return min(plan.capacity, plan.bound + plan.offset(plan.bound))


def selecting(program: Program) -> Program:
    """Its inputs are u, P, Q and a bit. R is P if the bit is 0, else Q, and is made just before it is read."""
    inputs = (*program.inputs[:STATE_ELEMENTS], Operand("bit", 1))
    moved = {index: index for index in range(STATE_ELEMENTS)}
    steps: list[Step] = []

    def position(index: int) -> int:
        if index not in moved:
            operand = program.inputs[index]
            moved[index] = len(inputs) + len(steps)
            steps.append(Step("select", operand.name, (STATE_ELEMENTS, *_CANDIDATES[index]), operand.bound))
        return moved[index]

    for index, step in enumerate(program.steps, len(program.inputs)):
        reads = tuple(map(position, step.reads))
        moved[index] = len(inputs) + len(steps)
        steps.append(replace(step, reads=reads))
    outputs = tuple(map(position, program.outputs))
    return Program(inputs, tuple(steps), outputs)
