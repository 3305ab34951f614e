"""What the kernels `lanes_LOOP_STEP` must compute. Only libraries made by release 0.2.0 have them.

Lanes hold plain values, and so do the elements that enter and leave them. A routine sees each element of the state as
it would be stored, in Montgomery form if the field has that.
"""

import re
from functools import partial

from ecgen.prove.core.algebra import Algebra
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import Json, StatedField, StatedFormula, StatedLibrary
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Specification, run_formula
from ecgen.prove.lanes.layout import bundle_sum, table_sums
from ecgen.prove.lanes.specification import InLanes
from ecgen.prove.packed.records import LimbRecord

_LANES = 4
_specified = partial(InLanes, register_lanes=_LANES)


def in_four_lanes(manifest: StatedLibrary, path: str, operation: str) -> Specification | None:
    match = re.fullmatch(r"lanes_([a-z]+)_(\w+)", operation)
    loop = match and manifest.json.get("lanes", {}).get(path, {}).get(match[1])
    if not match or not loop or loop["kind"] != "four_lanes":
        return None
    field = manifest.fields["fe"]
    if field.degree != 1:
        raise NotProved("lanes hold only elements of a prime field")
    state = _read_state(field, loop)
    if match[2] in ("enter", "leave"):
        return _enter(field, state) if match[2] == "enter" else _leave(field, state)
    formula = manifest.formulas.get(operation)
    return _step(field, state, formula, loop["kept"][match[2]]) if formula else None


def _read_state(field: StatedField, json: Json) -> LimbRecord:
    """A loop's four elements, one in each lane. Before them comes any fixed element, which lies in a table."""
    fixed, vectors = int("table" in json), -(-len(json["ranges"]) // (2 if json["is_packed"] else 1))
    sums = [bundle_sum(fixed + lane, json, json["ranges"], lane, _LANES) for lane in range(_LANES)]
    sums += table_sums(0, json, _LANES * vectors, _LANES) if fixed else []
    words = _LANES * (vectors + (len(json["ranges"]) * json["table"]["stride"] if fixed else 0))
    parts = tuple(range(_LANES + fixed))
    names, slots = tuple(map(str, parts)), tuple(((part, 1),) for part in parts)
    hold = StatedFormula("fe", names, names, (), parts)  # the record keeps the elements as they are
    return LimbRecord(field, hold, slots, 1, _LANES, words, False, json["words"] // len(parts), tuple(sums))


def _enter(field: StatedField, state: LimbRecord) -> InLanes:
    arguments = [state.argument("lanes", "output"), field.argument("given", "input", state.parts)]
    return _specified(arguments, field.prime, partial(_scaled, field.montgomery_r))


def _leave(field: StatedField, state: LimbRecord) -> InLanes:
    def values(residues: Residues, x: list[Residue]) -> list[Residue]:
        return _scaled(pow(field.montgomery_r, -1, field.prime), residues, x[-_LANES:])

    arguments = [field.argument("parts", "output", _LANES), state.argument("lanes", "input")]
    return _specified(arguments, field.prime, values, clears=True).in_halves()


def _step(field: StatedField, state: LimbRecord, formula: StatedFormula, kept: int) -> InLanes:
    """The formula reads any fixed element, `kept` lanes, those that a bit picks, and then the given elements."""
    picks, held, fixed = formula.state.picks if formula.state else (), state.parts, state.parts - _LANES
    given = len(formula.inputs) - fixed - kept - len(picks)
    if len(formula.results) != _LANES or not 0 < kept <= _LANES or given < 0 or (picks and given):
        raise NotProved("the formula does not fit the lanes")

    def values(residues: Residues, x: list[Residue]) -> list[Residue]:
        algebra = Algebra(residues, field)
        elements = algebra.elements(x[: held + given])
        picked = [algebra.select(x[-1:], elements[a], elements[b]) for a, b in picks]
        results = run_formula(algebra, formula, elements[: fixed + kept] + picked + elements[held:])
        return x[:fixed] + algebra.stored(results)

    arguments = [state.argument("lanes", "both")]
    if picks:
        arguments.append(SpecifiedArgument("bit", "input", 0, 1))
    if given:
        arguments.append(field.argument("given", "input", given))
    return _specified(arguments, field.prime, values)


def _scaled(factor: int, residues: Residues, values: list[Residue]) -> list[Residue]:
    return [residues.linear([(factor, value)]) for value in values]
