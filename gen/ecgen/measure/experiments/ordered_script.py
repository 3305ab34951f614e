"""Writes a formula back as a script, with its statements in the order in which the compiler would run them."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ecgen.compile.passes import plan_steps
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.formula.expand import PART_SUFFIXES
from ecgen.formula.graph import Formula, Operation
from ecgen.graphs import reachable
from ecgen.measure.lone_kernels import script_source

IMAGINARY_UNIT = "imaginary_unit"
_SIGNS = {"add": " + ", "sub": " - ", "mul": "*"}


def with_plain_arguments(formula: Formula) -> Formula:
    """The same operations with an argument for each element, as a script without lists would have them."""
    if not formula.ports:
        return formula
    inputs = _identifiers(formula.inputs)
    outputs = _identifiers(
        [f"{formula.operations[position].name or 'r'}_out" for _, position in formula.outputs], inputs
    )
    return Formula(
        formula.name,
        (*(Operation("input", name=name) for name in inputs), *formula.operations[len(inputs) :]),
        tuple((name, position) for name, (_, position) in zip(outputs, formula.outputs, strict=True)),
    )


def _identifiers(names: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
    """Distinct identifiers for these names, with `P_1` for `P[1]`."""
    chosen = list(taken)
    for name in names:
        stem = re.sub(r"[\W_]+", "_", name).strip("_") or "x"
        numbered = (f"{stem}_{number}" for number in itertools.count(2))
        chosen.append(next(spelt for spelt in itertools.chain([stem], numbered) if spelt not in chosen))
    return chosen[len(taken) :]


def ordered_script(formula: Formula, field: FieldType, choices: Choices) -> str:
    """The script's text, which `--schedule as-written` compiles in this order.

    In F_{p^2}, real and imaginary parts are ordered separately. An operation stands where its later part does.
    """
    operations, names = formula.operations, _distinct_names(formula)
    renamed = tuple(replace(operation, name=name) for operation, name in zip(operations, names, strict=True))
    source = script_source(replace(formula, operations=renamed), field)
    program = plan_steps(source, choices, fused=True)
    positions = {
        name + suffix: position
        for position, name in enumerate(names)
        for suffix in PART_SUFFIXES[field.degree]
    }
    stated = set(range(len(formula.inputs)))
    lines = [
        f"# inputs: {' '.join(formula.inputs)}",
        f"# outputs: {' '.join(name for name, _ in formula.outputs)}",
    ]

    if any(operation.value and operation.value.imaginary for operation in operations):
        lines.append(f"# It needs --define '{IMAGINARY_UNIT}=[0,1]'.")

    def operand(position: int) -> str:
        constant = operations[position].value
        if constant is None:
            return names[position]
        if constant.imaginary:
            return f"(({constant.real}) + ({constant.imaginary})*{IMAGINARY_UNIT})"
        return (
            str(constant.real)
            if constant.real >= 0 and constant.real.denominator == 1
            else f"({constant.real})"
        )

    def state(goal: int) -> None:
        """Writes the statement for the operation at `goal`, after those of its operands that are still missing."""
        needed = reachable([goal], lambda position: () if position in stated else operations[position].args)
        for position in sorted(needed - stated):
            stated.add(position)
            kind, args = operations[position].kind, [operand(arg) for arg in operations[position].args]
            if kind == "mul" and args[0] == args[1]:
                lines.append(f"{names[position]} := {args[0]}^2;")
            elif kind in _SIGNS:
                lines.append(f"{names[position]} := {_SIGNS[kind].join(args)};")
            elif kind != "const":
                text = f"-{args[0]}" if kind == "neg" else f"{kind}({', '.join(args)})"
                lines.append(f"{names[position]} := {text};")

    places = {
        positions[step.name]: place for place, step in enumerate(program.steps) if step.name in positions
    }
    for position in sorted(places, key=places.__getitem__):
        state(position)
    for _, position in formula.outputs:
        state(position)
    copies = [(name, operand(position)) for name, position in formula.outputs if name != operand(position)]
    if {name for name, _ in copies} & {source for _, source in copies}:
        # An output is named after an input that another output copies.
        lines += [f"{name}_new := {source};" for name, source in copies]
        copies = [(name, f"{name}_new") for name, _ in copies]
    return "\n".join([*lines, *(f"{name} := {source};" for name, source in copies)]) + "\n"


def _distinct_names(formula: Formula) -> list[str]:
    """A name for each operation: the script's own where that stands for one value only, and else a new one."""
    counts = Counter(operation.name for operation in formula.operations)
    outputs = dict(formula.outputs)
    # The planner calls its own steps t and condition.
    taken = {*counts, *outputs, "t", "condition"}
    names = []
    for position, operation in enumerate(formula.operations):
        name = operation.name
        is_own = name.isidentifier() and counts[name] == 1 and outputs.get(name, position) == position
        if operation.kind != "input" and (not is_own or name in ("t", "condition")):
            name = f"t{position}"
            while name in taken:
                name += "_"
        names.append(name)
    return names
