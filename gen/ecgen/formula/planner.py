"""Turns a DAG (dag.py) into a program of steps (steps.py), and schedules those (order.py)."""

import functools
import math
from collections import Counter
from dataclasses import replace

from ecgen.field.plan import FieldPlan
from ecgen.formula.choices import Choices
from ecgen.formula.dag import Dag, DagNode
from ecgen.formula.merge import unreduced
from ecgen.formula.order import Task, contiguous_dependencies, is_valid, order, overlapped_order, width
from ecgen.formula.other_orders import random_order, shaken_order, worst_order
from ecgen.formula.state import state_bound
from ecgen.formula.steps import Operand, Program, Step

_PRODUCT_COST = 8  # in linear steps
_LATENCY_ON_ONE_LIMB = 4  # a product's result takes as long as starting so many products


@functools.lru_cache(maxsize=16)  # most targets order a formula alike
def put_in_order(program: Program, choices: Choices, formula: str, limbs: int) -> Program:
    if choices.schedule == "as-written":
        return program
    groups = _operations(program)
    sequence = _sequence(_tasks(program, groups), choices, choices.order_seed(formula), limbs)
    return _reordered(program, [index for position in sequence for index in groups[position]])


def tasks_of(program: Program) -> list[Task]:
    """The program as tasks to schedule. `Choices.order` lists positions among these."""
    return _tasks(program, _operations(program))


def _sequence(tasks: list[Task], choices: Choices, seed: int, limbs: int) -> list[int]:
    if choices.schedule == "worst":
        return worst_order(tasks)
    if choices.schedule == "random":
        return random_order(tasks, seed)
    if is_valid(tasks, choices.order):
        best = list(choices.order)
    elif limbs == 1 and width(tasks) > _LATENCY_ON_ONE_LIMB:
        best = overlapped_order(tasks, _LATENCY_ON_ONE_LIMB)
    else:
        best = order(tasks)
    return shaken_order(tasks, best, seed) if seed else best


def steps_of(dag: Dag, plan: FieldPlan, bound: int, is_lazy: bool = True) -> Program:
    """The DAG's live nodes as steps, in the order written. `bound` is that of the arguments.

    With `is_lazy`, products that are only added stay at double length (wide), and share one reduction.
    """
    readers = dag.readers()
    # Sums stay wide only in Montgomery form: any other reduction costs no more than the longer additions would.
    wide = unreduced(dag, readers, through_sums=plan.is_montgomery) if is_lazy else set()
    inputs = [index for index, node in enumerate(dag.nodes) if node.kind == "input"]
    computed = [index for index in readers if dag.nodes[index].kind != "input"]
    positions = {index: position for position, index in enumerate(inputs + computed)}
    steps = []
    for index in computed:
        step = _step_of(dag.nodes[index], index, wide, plan)
        steps.append(replace(step, reads=tuple(positions[read] for read in step.reads)))
    bounds = {"usual": bound, "loose": state_bound(plan), "flag": 1}
    operands = tuple(Operand(dag.nodes[index].name, bounds[dag.nodes[index].size]) for index in inputs)
    outputs = [positions[output] for output in dag.outputs]
    # A loose output is reduced only to a loop state's bound. A loose input that is a usual output takes a reduction.
    tight = {output for place, output in enumerate(outputs) if place not in dag.loose_outputs}
    for place, output in enumerate(outputs):
        if output >= len(inputs) and output not in tight:
            steps[output - len(inputs)] = replace(
                steps[output - len(inputs)], bound=bounds["loose"], reduces=True
            )
        elif output < len(inputs) and operands[output].bound > bound and place not in dag.loose_outputs:
            steps.append(Step("linear", operands[output].name, (output,), 0, coefficients=(1,)))
            outputs[place] = len(inputs) + len(steps) - 1
    return Program(operands, tuple(steps), tuple(outputs))


def _step_of(node: DagNode, index: int, wide: set[int], plan: FieldPlan) -> Step:
    name = node.name or "t"
    if node.kind == "canonical":
        return Step("linear", "condition", node.args, plan.prime - 1, reduces=True, coefficients=(1,))
    if node.kind == "select":
        return Step("select", name, node.args, 0)
    if node.kind == "product":
        return Step("wide" if index in wide else "product", name, node.args, 0)
    reads = sorted(node.terms, key=lambda read: (read not in wide, -node.terms[read]))
    denominator = math.lcm(*(coefficient.denominator for coefficient in node.terms.values()))
    return Step(
        "wide_sum" if index in wide else "linear",
        name,
        tuple(reads),
        0,
        coefficients=tuple(int(node.terms[read] * denominator) for read in reads),
        constant=node.constant * denominator * plan.montgomery_r % plan.prime,
        halvings=denominator.bit_length() - 1,
        wide_terms=sum(read in wide for read in reads),
    )


def _read_once(program: Program) -> set[int]:
    reads = [read for step in program.steps for read in step.reads] + list(program.outputs)
    return {read for read, count in Counter(reads).items() if count == 1}


def _operations(program: Program) -> list[list[int]]:
    """Groups the steps that are ordered as one. A sum of products stays with its terms, which take many registers."""
    steps = dict(enumerate(program.steps, len(program.inputs)))
    once = {index for index in _read_once(program) if index in steps and steps[index].kind == "wide"}
    return [
        [*(read for read in step.reads[: step.wide_terms] if read in once), index]
        for index, step in steps.items()
        if index not in once
    ]


def _tasks(program: Program, groups: list[list[int]]) -> list[Task]:
    """One task for each group of steps. It can start before the values that only its later steps read are ready."""
    values = program.values
    positions = {group[-1]: position for position, group in enumerate(groups)}
    tasks = []
    for group in groups:
        steps = [step for index in group if isinstance(step := values[index], Step)]
        reads = [tuple(positions[read] for read in step.reads if read in positions) for step in steps]
        cost = sum(_PRODUCT_COST if step.multiplies else 1 for step in steps)
        tasks.append(Task(reads[0], cost, tuple(read for later in reads[1:] for read in later)))
    return tasks


def dependencies_of(program: Program) -> int:
    """How many operations start by reading the result of the one just before."""
    return contiguous_dependencies(tasks_of(program))


def _reordered(program: Program, sequence: list[int]) -> Program:
    first = len(program.inputs)
    moved = {old: new for new, old in enumerate([*range(first), *sequence])}
    steps = (program.steps[old - first] for old in sequence)
    return Program(
        program.inputs,
        tuple(replace(step, reads=tuple(moved[read] for read in step.reads)) for step in steps),
        tuple(moved[output] for output in program.outputs),
    )


def share_final_reductions(program: Program) -> Program:
    """A product that only one reducing sum reads need not finish its own reduction."""
    absorbed = {
        read for step in program.steps if step.kind == "linear" and step.reduces for read in step.reads
    }
    absorbed &= _read_once(program)
    steps = (
        replace(step, kind="partial", reduces=False) if step.kind == "product" and index in absorbed else step
        for index, step in enumerate(program.steps, len(program.inputs))
    )
    return replace(program, steps=tuple(steps))
