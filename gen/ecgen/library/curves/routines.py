"""Adds the routines of a Weierstrass or Edwards curve to a library, with the kernels that only they call."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ecgen.compile.definitions import FormulaKernel, RoutineDefinition, WordKernel
from ecgen.curve import coordinates
from ecgen.curve.models import Edwards, Equation, Point
from ecgen.curve.plans import Comb, PublicKeyComb
from ecgen.curve.role_formulas import ROLE_PREFIX, RoleFormula
from ecgen.curve.roles import REPEATED_DOUBLINGS, ROLES
from ecgen.field.element import Element
from ecgen.field.plan import FieldType
from ecgen.field.shape import word_count
from ecgen.formula.graph import Formula, Operation, Port
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.scans import add_scan
from ecgen.library.curves.design import CurveDesign
from ecgen.library.curves.lanes import CurveLanes
from ecgen.limb import recoding
from ecgen.limb.comparison import range_test, top_bit
from ecgen.limb.core.builder import Style
from ecgen.limb.core.ir import Kernel
from ecgen.limb.selection import conditional_move
from ecgen.routine.ir import Routine, Table
from ecgen.routine.programs.comb import CombShape, multiply_base
from ecgen.routine.programs.curve import CurveShape
from ecgen.routine.programs.elements import Elements
from ecgen.routine.programs.encodings import encoding_routines
from ecgen.routine.programs.packed_sums import packed_sum
from ecgen.routine.programs.points import point_routines
from ecgen.routine.programs.products import product_routines, public_key
from ecgen.routine.programs.sums import running_sum
from ecgen.routine.programs.window import WindowShape, multiply
from ecgen.statements.operations import PointsStatement

_PREFIX = "fe_shared_"  # marks an operation that is no function of the API
_CALLED_FROM_C = f"{_PREFIX}rescale"


def add_formulas(
    kernels: KernelSet, field: FieldType, equation: Equation, formulas: Iterable[RoleFormula]
) -> None:
    for chosen in formulas:
        role, formula = ROLES[equation.model].get(chosen.role), chosen.as_kernel(equation.model)
        kernels.add_script(
            formula.name, f"{role.meaning if role else 'psi(P)'}, by {chosen.origin}", formula, field
        )


def table_entry(equation: Equation, point: Point) -> Sequence[Element]:
    """The point as a constant table holds it."""
    form = coordinates.cached_affine if isinstance(equation, Edwards) else coordinates.affine
    return form(equation, point, equation.field(1))


def curve_shape(design: CurveDesign, field: FieldType) -> CurveShape:
    curve = design.curve
    repeated = REPEATED_DOUBLINGS if "repeated_double" in design.formulas else 0
    return _shape(field, curve.equation, curve.generator, curve.order, curve.cofactor, repeated)


def _shape(
    field: FieldType, equation: Equation, generator: Point, order: int, cofactor: int = 1, repeated: int = 0
) -> CurveShape:
    a, b = equation.coefficients.values()
    return CurveShape(
        Elements(field), isinstance(equation, Edwards), a, b, generator.xy, order, cofactor, repeated
    )


def window_shape(design: CurveDesign) -> WindowShape:
    window, endomorphism = design.window, design.endomorphism
    assert window
    parts, conjugates = (endomorphism.dimension, endomorphism.psi.conjugates) if endomorphism else (1, False)
    return WindowShape(
        window.width, window.digits, window.complete_rounds, parts, design.shares_z, conjugates
    )


def add_point_routines(
    kernels: KernelSet, design: CurveDesign, field: FieldType, scalars: FieldType, lanes: CurveLanes
) -> Table:
    """Adds all routines on points, and returns the generator's table. `add_formulas` must have run before."""
    assert design.comb
    curve, window = curve_shape(design, field), window_shape(design)
    length, parts = window.width * window.digits, partial(recoding.odd_part, order=curve.order)
    if design.endomorphism:
        lattice = design.endomorphism.lattice
        rounding = recoding.Rounding(lattice.basis, lattice.multipliers, lattice.shift, lattice.odd_offset)
        parts = partial(recoding.split_parts, order=curve.order, rounding=rounding)
    makers: dict[str, Callable[[str, Style], Kernel]] = {
        "window_parts": partial(parts, length=length),
        "window_digits": partial(
            recoding.signed_digits, width=window.width, count=window.digits, is_comb=False
        ),
        "range_test": partial(range_test, order=curve.order),
        "top_bit": top_bit,
    }
    for name, make in makers.items():
        kernels.add(WordKernel(_PREFIX + name, make, is_local=True))
    kernels.add(WordKernel("cmov_1", partial(conditional_move, words=1, swap=False), is_local=True))
    kernels.add(
        WordKernel("point_cmov", partial(conditional_move, words=3 * curve.elements.words, swap=False))
    )
    _add_picking(kernels, curve, window.entries, 4 if curve.is_edwards else 2)
    packed = [multiply(curve, window, own) for own in lanes.window]
    add_curve_routines(kernels, field, {f"{_PREFIX}multiply": multiply(curve, window)}, packed)
    table = _add_comb(kernels, curve, design.comb, lanes, complete_rounds=design.complete_comb_rounds)
    routines = point_routines(curve) | encoding_routines(curve, design.is_flipped)
    routines |= product_routines(curve, table, scalars.plan.limbs)
    add_curve_routines(kernels, field, routines)
    state_assumptions(kernels, routines, design.untied_roles)
    return table


def add_public_key_routines(
    kernels: KernelSet, plan: PublicKeyComb, field: FieldType, clamp: tuple[int, int], lanes: CurveLanes
) -> Table:
    """For a Montgomery curve. `clamp` is the number of low bits that count as 0, and the bit that counts as 1."""
    curve = _shape(field, plan.comb.equation, plan.comb.base, plan.comb.order)
    table = _add_comb(kernels, curve, plan.comb, lanes, clamp)
    add_curve_routines(kernels, field, {"dh_public": public_key(curve, table, clamp[1], plan.map.flipped)})
    return table


def add_curve_routines(
    kernels: KernelSet,
    field: FieldType,
    routines: Mapping[str, Routine],
    packed: Sequence[Routine] = (),
) -> None:
    for name, routine in routines.items():
        is_local = name.startswith(_PREFIX) and name != _CALLED_FROM_C
        kernels.add(RoutineDefinition(name, routine, field, is_local=is_local, packed=packed))


def state_assumptions(kernels: KernelSet, names: Iterable[str], untied_roles: Collection[str]) -> None:
    """Marks the routines, among these and their callees, whose proofs must trust a formula of `untied_roles`."""
    for name in kernels.with_callees(names) if untied_roles else ():
        callees, definition = kernels.with_callees([name]), kernels.operations[name]
        roles = {callee.removeprefix(ROLE_PREFIX) for callee in callees}
        if isinstance(definition, RoutineDefinition) and (
            assumed := sorted(roles.intersection(untied_roles))
        ):
            kernels.add(replace(definition, statement=PointsStatement(tuple(assumed)), is_whole=False))


def _add_comb(
    kernels: KernelSet,
    curve: CurveShape,
    comb: Comb,
    lanes: CurveLanes,
    clamp: tuple[int, int] | None = None,
    complete_rounds: int = 0,
) -> Table:
    elements = curve.elements
    entries = [table_entry(comb.equation, point) for table in comb.table_points() for point in table]
    table = Table.of(
        "comb_table", [word for entry in entries for value in entry for word in elements.stored(value)]
    )
    for name, make in {
        "comb_parts": partial(
            recoding.odd_part, order=comb.order, length=comb.teeth * comb.columns, clamp=clamp
        ),
        "comb_digits": partial(recoding.signed_digits, width=comb.teeth, count=comb.columns, is_comb=True),
    }.items():
        kernels.add(WordKernel(_PREFIX + name, make, is_local=True))
    _add_picking(kernels, curve, comb.entries, len(entries[0]))
    scalar_words = word_count((1 << clamp[1]) - 1 if clamp else comb.order)
    shape = CombShape(comb.teeth, comb.columns, comb.rounds, complete_rounds, table, scalar_words)
    routine = multiply_base(curve, shape, running_sum(curve))
    packed = [multiply_base(curve, shape, packed_sum(curve, own)) for own in lanes.comb]
    add_curve_routines(kernels, elements.field, {f"{_PREFIX}multiply_base": routine}, packed)
    return table


def _add_picking(kernels: KernelSet, curve: CurveShape, entries: int, length: int) -> None:
    """The kernels that read an entry of this many elements from a table, and negate it under a flag."""
    field, name = curve.elements.field, f"{_PREFIX}negate_{length}"
    add_scan(kernels, field, entries, length)
    ports = Port("a", length=length), Port("flag", "flag")
    operations = [Operation("input", name=member) for port in ports for member in port.members]
    operations.append(Operation("neg", (length - 1,), name="negative"))
    negated = [*range(length - 1), len(operations) - 1]
    if curve.is_edwards:  # -x for x exchanges y - x and y + x
        negated[:2] = 1, 0
    outputs = []
    for position, (member, other) in enumerate(zip(Port("r", length=length).members, negated, strict=True)):
        if other != position:
            operations.append(Operation("select", (length, position, other)))
        outputs.append((member, len(operations) - 1 if other != position else position))
    formula = Formula(name, tuple(operations), tuple(outputs), ports=((Port("r", length=length),), ports))
    summary = "r = the entry a of a table, negated if flag is 1"
    kernels.add(FormulaKernel(name, summary, formula, field, is_script=False, is_local=True))
