"""Gives a field's `batch_inv` its version in lanes. `routine/programs/inverses.py` explains the method."""

import math
from dataclasses import replace

from ecgen.compile.definitions import RoutineDefinition
from ecgen.formula.copies import side_by_side
from ecgen.lanes.instances.ports import LanePort
from ecgen.lanes.limbs import Unfit
from ecgen.library.batches.kernels import InstanceMaker, Made
from ecgen.library.batches.plan import plan_lanes
from ecgen.library.core.api import LaneUse
from ecgen.library.core.kernels import KernelSet
from ecgen.library.fields.functions import formula_of
from ecgen.routine.programs.arrays import batch_inverses
from ecgen.routine.programs.elements import Elements
from ecgen.routine.programs.inverses import RowInversion
from ecgen.script.load import load_text

# The stack for its buffers; a longer array takes several inversions. The rest of a batch's 64 KB is for the scalar
# code's buffer and the kernels' frames.
_STACK_BYTES = 48 << 10
_TIMES_A = "next := running*select(a, 1, a);"
_RUNNING, _A, _R = (
    LanePort("running", "both", "lanes"),
    LanePort("a", "input", "array"),
    LanePort("r", "output", "array"),
)
# The summary, the script and the ports of each kernel.
_KERNELS = {
    "up": (
        "saved = running, and running *= a unless a = 0",
        f"# inputs: running a\n# outputs: next saved\nsaved := running; {_TIMES_A}",
        (_RUNNING, LanePort("saved", "output", "lanes"), _A),
    ),
    "down": (
        "r = running*saved, and running *= a, unless a = 0, for which r = 0",
        f"# inputs: running saved a\n# outputs: next r\n{_TIMES_A} r := select(a, 0, running*saved);",
        (_RUNNING, _R, LanePort("saved", "input", "lanes"), _A),
    ),
    "enter": ("running = a", "# outputs: r\nr := a;", (replace(_RUNNING, role="output"), _A)),
    "leave": ("r = running", "# outputs: r\nr := a;", (_R, replace(_RUNNING, role="input"))),
}


def add_inverses_in_lanes(kernels: KernelSet, maker: InstanceMaker) -> LaneUse:
    """Raises `Unfit` if lanes gain too little."""
    field, f, groups = maker.field, Elements(maker.field), maker.groups_for(formula_of("r = a*b"))
    length, lane_words = groups * maker.lanes, groups * field.degree * maker.form.digits * maker.lanes
    rows = RowInversion(f, f"batch{length}_{field.name}_inv", length, lane_words, 8 * maker.lanes)

    def kernel(step: str) -> Made:
        """The field and the lanes may differ in their Montgomery factor. Nothing converts it, as the errors cancel."""
        summary, script, ports = _KERNELS[step]
        formula = side_by_side(load_text(script).formula(), groups)
        wide = [replace(port, parts=field.degree, groups=groups) for port in ports]
        return maker.make(f"{rows.prefix}_{step}", summary, formula, wide, is_raw=True)

    up, down = kernel("up"), kernel("down")
    cycles, per_element = up.cycles + down.cycles, 3 * maker.scalar_cycles(formula_of("r = a*b"))
    others = 3 * 64 + 8 * (lane_words + 3 * length * f.words)  # the running products, and three ordinary rows
    most_rows = (_STACK_BYTES - others) // (8 * lane_words)
    if most_rows < 2:
        raise Unfit("its products would not fit the stack")
    lanes = plan_lanes(up.kernel.name, length, cycles, per_element, 0, maker.form.description)
    # Each call also inverts one row by scalar code, and clears its buffers. The rows in lanes must gain that back.
    scalar_row = length * per_element
    start = length * math.ceil((scalar_row + _STACK_BYTES / 16) / (scalar_row - cycles))
    for made in (up, down, kernel("enter"), kernel("leave")):
        kernels.add(made.kernel)
    routines = {
        f"{rows.prefix}_rows": rows.of_rows(),
        f"{field.name}_shared_batch_inv": rows.of_array(most_rows, start),
    }
    for name, routine in routines.items():
        kernels.add(RoutineDefinition(name, routine, field, needs_vectors=True))
    scalar = kernels.operations[f"{field.name}_batch_inv"]
    assert isinstance(scalar, RoutineDefinition)
    kernels.add(replace(scalar, packed=[batch_inverses(f, start)]))
    return replace(lanes, start=start)
