"""Proves the routines that invert many elements in lanes with one inversion. A *row* is what one kernel call takes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ecgen.prove.core.algebra import Algebra, grouped
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Inverter, Repeat
from ecgen.prove.core.trace import Datum, Trace
from ecgen.prove.core.walks import COUNT, Walk, counted_array
from ecgen.prove.instances.arrays import ON_ARRAYS
from ecgen.prove.instances.maker import PortMaker
from ecgen.prove.instances.ports import LANES, Batch


def check_shared_inversion(kind: str, field: StatedField, trace: Trace) -> None:
    """Montgomery's trick. With b_i for a_i, or 1 where that is 0, every value is a product of powers of the b_i."""
    moves = [
        call
        for call in trace.calls
        if isinstance(call.specification, Batch) and call.specification.only_moves
    ]
    if len(moves) != 2 or (moves[0].inputs, moves[1].outputs) != (trace.inputs, trace.outputs):
        raise NotProved("it does not take its elements out of lanes and back")
    leave, enter = moves
    one = (field.montgomery_r % field.prime, 0)[: field.degree]

    def elements(data: Sequence[Datum]) -> list[tuple[Datum, ...]]:
        return list(map(tuple, grouped(data, field.degree)))

    given = {element: lane for lane, element in enumerate(elements(leave.outputs))}
    tests: dict[tuple[Datum, ...], int] = {}
    powers: dict[tuple[Datum, ...], list[int]] = {}
    inverses: dict[tuple[Datum, ...], int] = {}
    for call in trace.calls:
        operands, result = elements(call.inputs), tuple(call.outputs)
        verb = call.operation.removeprefix(f"{kind}_") if call.operation.startswith(f"{kind}_") else ""
        if verb == "is_zero" and operands[0] in given:
            tests[result] = given[operands[0]]
        elif verb == "mul" and all(operand in powers for operand in operands):
            powers[result] = [x + y for x, y in zip(*(powers[operand] for operand in operands), strict=True)]
        elif verb == "inv" and operands[0] in powers:
            powers[result] = [-x for x in powers[operands[0]]]
        elif verb == "cmov" and operands[2] in tests:
            lane = tests[operands[2]]
            own = [int(other == lane) for other in range(LANES)]
            if given.get(operands[0]) == lane and operands[1] == one:
                powers[result] = own
            elif powers.get(operands[0]) == [-x for x in own] and operands[1] == (0,) * field.degree:
                inverses[result] = lane
    if [inverses.get(element) for element in elements(enter.inputs)] != list(range(LANES)):
        raise NotProved("the outputs are not shown to be the inverses")


def inverses_of_rows(maker: PortMaker) -> Inverter:
    """Montgomery's trick as in `routines/arrays.py`, once for each place in a row. One further row, `last_a` and
    `last_r`, comes first on the way up and last on the way down. So it may overlap the others, both in r and in a.

    The kernels take an ordinary element x for c x, with one constant c that is not 0, and write y as y/c. So they
    invert c a[k] and write 1/(c^2 a[k]), times the factor by which `running` exceeds the inverse of its old value.
    That factor is c^2, because `running` is inverted between `inv_leave` and `inv_enter`.
    """
    field, row = maker.field, LANES * maker.groups
    kernels = {step: ON_ARRAYS[f"inv_{step}"](maker) for step in ("enter", "up", "leave", "down")}
    running, last_r, _, last_a = kernels["down"].arguments
    r, a, saved = map(counted_array, (last_r, last_a, replace(running, name="saved", role="output")))
    multiplying, dividing = Walk([a], saved), Walk([saved, a], r, ascends=True)

    def repeats(residues: Residues, last: list[Residue], repeat: Repeat) -> list[Residue]:
        def call(step: str, inputs: list[Residue]) -> list[Residue]:
            return kernels[step].apply(residues, inputs)

        f = Algebra(residues, field)
        both = call("up", call("enter", f.stored([f.constant(["1", "0"])] * row)) + last)
        products = call("leave", repeat(COUNT, both[: running.parts], partial(call, "up"), multiplying))
        state = repeat(COUNT, call("enter", f.inverted(products)), partial(call, "down"), dividing)
        return call("down", state + both[running.parts :] + last)[running.parts :]

    arguments = [r, a, COUNT, saved, replace(last_r, name="last_r"), replace(last_a, name="last_a")]
    walks = [multiplying, dividing]
    return Inverter(
        arguments, field.prime, repeats=repeats, counts=[COUNT], walks=walks, field=field, row=row
    )
