"""The routines of a Montgomery curve: `dh` and `ladder`."""

from dataclasses import replace

from ecgen.compile.definitions import FormulaKernel, RoutineDefinition
from ecgen.curve.models import Montgomery
from ecgen.curve.role_formulas import ROLE_PREFIX
from ecgen.field.plan import FieldType
from ecgen.formula.graph import Formula, Operation, State
from ecgen.library.core.kernels import KernelSet
from ecgen.library.curves.design import CurveDesign
from ecgen.library.curves.lanes import ladder_in_lanes
from ecgen.library.curves.ties import stated_field, stated_formula
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.specification import of_formula
from ecgen.prove.routines import ladder as rfc
from ecgen.routine.ir import Call
from ecgen.routine.programs.ladder import STATE_ELEMENTS, Climb, Ladder
from ecgen.statements.operations import LadderStatement

NOT_THE_RFCS = (
    "the curve's own ladder formulas are not those of RFC 7748 times a constant, so dh and ladder are proved only to "
    "loop over them as the RFC does, and are not marked [proved]"
)


def add_ladder_routines(kernels: KernelSet, design: CurveDesign, field: FieldType) -> None:
    """Adds `dh`, which clamps its scalar, and `ladder`, which does not. `add_formulas` must have run before."""
    equation, dh = design.curve.equation, design.curve.dh
    assert dh and isinstance(equation, Montgomery)
    holds_sums = "ladder_sum_step" in design.formulas
    step = kernels.operations[ROLE_PREFIX + ("ladder_sum_step" if holds_sums else "ladder_step")]
    double = kernels.operations[ROLE_PREFIX + "double"]
    assert isinstance(step, FormulaKernel) and isinstance(double, FormulaKernel)
    step = replace(step, formula=step.formula if holds_sums else _exchanging(step.formula), is_local=True)
    kernels.add(step)
    kernels.add(replace(double, is_local=True))
    ladder = Ladder(
        field,
        lambda state: Climb(lambda swap: Call(step.name, (state[0], swap))),
        holds_sums,
        step.bound > field.plan.bound,
    )
    a = equation.A.parts[0]
    is_users = any(chosen.is_users for chosen in design.formulas.values())
    is_exact = not is_users or _are_the_rfcs(step, double, a, holds_sums)
    statement = LadderStatement(is_exact)
    climbs = ladder_in_lanes(kernels, equation, step.formula, holds_sums and not is_users, field)
    for name, bits in (("dh", (dh.clamp_low_bits, dh.clamp_top_bit)), ("ladder", None)):
        packed = [replace(ladder, climb=climb, is_unreduced=False).routine(bits) for climb in climbs]
        kernels.add(RoutineDefinition(name, ladder.routine(bits), field, statement, is_exact, packed=packed))


def _exchanging(formula: Formula) -> Formula:
    """Rewrites a step on (u, P, Q) to work in place on one array, and to exchange P and Q first if a bit is set."""
    added = STATE_ELEMENTS - 1

    def moved(position: int) -> int:
        return position and position + added

    u, *rest = formula.operations
    held = [Operation("input", name=f"{operation.name}_held") for operation in rest[:added]]
    operations = (
        u,
        *held,
        *(replace(operation, args=tuple(map(moved, operation.args))) for operation in rest),
    )
    outputs = tuple((name, moved(position)) for name, position in formula.outputs)
    return Formula(formula.name, operations, outputs, State(STATE_ELEMENTS, ((1, 3), (2, 4), (3, 1), (4, 2))))


def _are_the_rfcs(step: FormulaKernel, double: FormulaKernel, a: int, holds_sums: bool) -> bool:
    """Whether the formulas are RFC 7748's up to a constant. The prover is asked early, as the header must say so."""
    field, form = stated_field(step.field), rfc.as_sums if holds_sums else rfc.as_quotient
    steps, doubles = (of_formula(field, stated_formula(kernel)) for kernel in (step, double))
    curve = rfc.RfcCurve(field, a)
    try:
        return curve.is_step(steps, form) and curve.is_doubling(doubles)
    except NotProved:
        return False
