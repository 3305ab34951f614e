"""What each kernel `packed_LOOP_STEP` must compute. On the `avx2` path the names start with `packed32`.

The manifest lists each loop's kernels as its *steps*. One with a formula computes that. `scan` reads a table, `negate`
negates a point if a bit is set, and any other only moves elements into, out of or between records (see records.py).

A kernel `packed_LOOP_STEP_halves` writes each element of that step's result as two, whose sum it is.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from ecgen.prove.core.algebra import Algebra, Parts, check_extension
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import Json, StatedField, StatedFormula, StatedLibrary
from ecgen.prove.core.memory import Role, SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Specification, run_formula
from ecgen.prove.core.words import WORD
from ecgen.prove.lanes.specification import InLanes
from ecgen.prove.packed.records import read_record

_NAME = re.compile(r"(packed(?:32)?_([a-z]+\d*)_(\w+?))(_halves)?")
_MOST_ENTRIES, _MOST_FLAGS = 256, 3
_Action = Callable[[Algebra, list[Parts], Parts], list[Parts]]  # from the elements and the flags


@dataclass(frozen=True)
class Packed(InLanes):
    field: StatedField | None = None
    step: str = ""
    formula: StatedFormula | None = None
    action: Literal["formula", "scan", "negate", "move", "halves"] = "formula"
    # A hint that it computes its formula as written, so that nothing need be multiplied out.
    is_literal: bool = False
    has_short_limbs: bool = False


def of_packed(manifest: StatedLibrary, path: str, operation: str) -> Specification | None:
    name = _NAME.fullmatch(operation)
    loop = name and manifest.json.get("lanes", {}).get(path, {}).get(name[2])
    if not name or not loop or name[3] not in loop.get("steps", {}):
        return None
    # The formula of a step that leaves in halves stands under that kernel's name.
    formula = manifest.formulas.get(name[1]) or manifest.formulas.get(f"{name[1]}_halves")
    if formula and formula.field != loop["field"]:
        raise NotProved("its formula is for another field")
    whole = _of_step(manifest.fields[loop["field"]], loop, name[3], formula)
    if name[4] and (whole.arguments[0].layout or not whole.has_short_limbs):
        raise NotProved("only elements that leave short limbs come in halves")
    return replace(whole.in_halves(), action="halves") if name[4] else whole


def _of_step(field: StatedField, loop: Json, name: str, formula: StatedFormula | None) -> Packed:
    step, schoolbook = loop["steps"][name], replace(field, karatsuba=False)
    for own in (field, schoolbook) if field.degree == 2 else ():
        check_extension(own)
    records = {record: read_record(field, loop, record) for record in loop["records"]}

    def argument(label: str, role: Role, operand: str | int) -> SpecifiedArgument:
        if isinstance(operand, str):
            return records[operand].argument(label, role)
        bound = field.bound if role == "output" else min(int(loop["input_bound"], 0), WORD**field.limbs - 1)
        return SpecifiedArgument(label, role, field.limbs, bound, operand * field.degree, modulus=field.prime)

    result = argument("r", "output", step["result"])
    # A kernel that makes a record in memory keeps the one in registers.
    kept = (
        max(record.registers for record in records.values()) if result.layout and not result.registers else 0
    )
    packed = partial(
        Packed,
        kept_registers=kept,
        register_lanes=loop["lanes"],
        field=field,
        step=name,
        clears=not result.layout,
        has_short_limbs=loop["form"]["kind"] == "short",
    )
    if name == "scan":
        if not result.layout or result.registers or not 0 < step.get("entries", 0) <= _MOST_ENTRIES:
            raise NotProved("the manifest's table in lanes is impossible")
        table = records[step["result"]].argument("table", "input", step["entries"])
        return packed(
            [result, table, SpecifiedArgument("index", "input", 0, step["entries"] - 1)],
            field.prime,
            action="scan",
            is_scan=True,
        )
    operands = [argument(label, "input", x) for label, x in zip("ab", step.get("operands", ()), strict=False)]
    count, flags = sum(x.parts for x in operands), step.get("flags", 0)
    action: _Action = partial(_run, formula) if formula else _negate if name == "negate" else _move
    if not 0 <= flags <= _MOST_FLAGS or (flags != 1 and (action is _negate or (formula and formula.state))):
        raise NotProved("it has the wrong number of flags")
    if sum(bool(operand.registers) for operand in operands) > 1:
        raise NotProved("only one operand can lie in the registers")

    def values(own: StatedField, residues: Residues, stored: list[Residue]) -> list[Residue]:
        algebra = Algebra(residues, own)
        elements = algebra.elements(stored[:count])
        results = action(algebra, elements, stored[count:])
        if formula and formula.state:
            # Its outputs replace the last elements; the result may leave out the first.
            results = [*elements[: -len(results)], *results][-result.parts // field.degree :]
        if len(results) * field.degree != result.parts:
            raise NotProved("its result has another number of elements")
        return algebra.stored(results)

    return packed(
        [result, *operands, *(SpecifiedArgument("bit", "input", 0, 1) for _ in range(flags))],
        field.prime,
        partial(values, field),
        formula=formula,
        computed=partial(values, schoolbook),
        action="formula" if formula else "negate" if action is _negate else "move",
        is_literal=loop.get("is_literal", False),
    )


def _move(_algebra: Algebra, elements: list[Parts], _bit: Parts) -> list[Parts]:
    return elements


def _negate(algebra: Algebra, elements: list[Parts], bit: Parts) -> list[Parts]:
    """Of a Weierstrass point (X, Y, Z), or of a cached Edwards point (Y - X, Y + X, 2Z, 2dT)."""
    match elements:
        case [x, y, z]:
            negated = [x, algebra.sum((-1, y)), z]
        case [difference, total, z, t]:
            negated = [total, difference, z, algebra.sum((-1, t))]
        case _:
            raise NotProved("it negates what is no point")
    return [x if x is y else algebra.select(bit, x, y) for x, y in zip(elements, negated, strict=True)]


def _run(formula: StatedFormula, algebra: Algebra, elements: list[Parts], flags: Parts) -> list[Parts]:
    """The flags are further inputs. But a formula with a state reads what its one flag picks from the elements."""
    if formula.state:
        if any(not 0 <= position < len(elements) for pair in formula.state.picks for position in pair):
            raise NotProved("its formula picks from other inputs")
        further = [algebra.select(flags, elements[a], elements[b]) for a, b in formula.state.picks]
    else:
        further = [[algebra.residues.nonzero([flag]), {}][: algebra.field.degree] for flag in flags]
    if len(formula.inputs) != len(elements) + len(further):
        raise NotProved("its formula has other inputs")
    return run_formula(algebra, formula, elements + further)
