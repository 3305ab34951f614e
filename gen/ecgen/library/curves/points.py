"""The section of a Weierstrass or Edwards curve: its points."""

from functools import partial

from ecgen.curve import coordinates
from ecgen.curve.maps import edwards_to_montgomery
from ecgen.curve.models import Edwards, Point
from ecgen.curve.parameters import Curve
from ecgen.curve.plans import Naf, odd_multiples
from ecgen.curve.spelling import spell_element, spell_integer
from ecgen.field.element import Element
from ecgen.field.plan import FieldType
from ecgen.field.shape import WORD_BITS, to_words
from ecgen.library.core.cases import arbitrary
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.model import Section, Struct
from ecgen.library.curves.description import spell_equation
from ecgen.library.curves.design import CurveDesign
from ecgen.library.curves.functions import point_functions
from ecgen.library.curves.lanes import sums_in_lanes
from ecgen.library.curves.routines import (
    add_formulas,
    add_point_routines,
    curve_shape,
    table_entry,
    window_shape,
)
from ecgen.library.curves.sizes import compressed_bytes, coordinate_bytes
from ecgen.library.curves.splitting import Splitting
from ecgen.library.curves.stretches import add_stretches
from ecgen.library.curves.weierstrass_lanes import window_in_lanes
from ecgen.library.fields.elements import Words

_COORDINATES = 3


def point_section(kernels: KernelSet, design: CurveDesign, field: FieldType, scalars: FieldType) -> Section:
    curve, equation, endomorphism = design.curve, design.curve.equation, design.endomorphism
    assert design.comb and design.window and design.base_naf and design.naf
    add_formulas(kernels, field, equation, design.formulas.values())
    lanes = (
        sums_in_lanes(kernels, equation, design.formulas, field, window_shape(design), design.untied_roles)
        if isinstance(equation, Edwards)
        else window_in_lanes(kernels, design, field)
    )
    comb_table = add_point_routines(kernels, design, field, scalars, lanes)
    shape = curve_shape(design, field)
    stretches = add_stretches(kernels, design, shape, lanes.window)
    # Jacobian formulas in lanes add only affine points.
    needs_affine_table = bool(stretches and not stretches.entry_words and curve.model == "weierstrass")
    lattice = endomorphism.lattice if endomorphism else None
    # A read of several bits may touch the word after the last.
    scalar_words = curve.order.bit_length() // WORD_BITS + 2
    variables = {
        "curve": curve,
        "equation": spell_equation(equation),
        "order": spell_integer(curve.order),
        "generator_xy": [spell_element(value) for value in curve.generator.xy],
        "coefficients": {name: _stored(field, value) for name, value in equation.coefficients.items()},
        "edwards": _edwards_form(equation, field) if isinstance(equation, Edwards) else None,
        "coordinate_bytes": coordinate_bytes(curve),
        "compressed_bytes": compressed_bytes(curve),
        "scalar_words": scalar_words,
        "repeated": shape.repeated_doublings,  # the doublings in one kernel, or 0
        "order_words": to_words(curve.order, scalar_words),
        "comb_table": comb_table,
        "untied_roles": design.untied_roles,
        # The most basic vector path on which point_mul runs in lanes, if any.
        "packed_path": lanes.window[-1].path if lanes.window else "",
        "stretches": stretches,  # if the variable-time functions run in those lanes too
        "split": Splitting(lattice) if lattice else None,
        "parts": design.parts,
        "part_words": lattice.bits(odd=True) // WORD_BITS + 2 if lattice else scalar_words,
        "conjugates": bool(endomorphism and endomorphism.psi.conjugates),
        "shares_z": design.shares_z,
        "naf": design.naf,
        "naf_bits": design.naf_bits,
        "has_affine_naf": design.has_affine_naf or needs_affine_table,
        "base_naf": design.base_naf,
        "base_multiples": [  # by part, entry and coordinate
            [[_stored(field, value) for value in table_entry(equation, point)] for point in table]
            for table in _base_tables(design, design.base_naf)
        ],
    }
    point = Struct(_COORDINATES * field.plan.limbs * field.degree, partial(_stored_point, curve, field))
    functions = tuple(point_functions(curve))
    return Section("Points", field.name, functions, "points", variables, structs={"point": point})


def _stored(field: FieldType, value: Element) -> list[Words]:
    """An element as the library stores it: a list of limbs for each of its coefficients in F_p."""
    return [FieldType.of(field.plan, 1).stored(part) for part in value.parts]


def _stored_point(curve: Curve, field: FieldType, point: Point) -> Words:
    form = coordinates.projective if curve.model == "edwards" else coordinates.jacobian
    z = curve.field(1 + arbitrary(str(point), curve.prime - 1), curve.extension_degree - 1)
    return [word for value in form(curve.equation, point, z) for word in field.stored(*value.parts)]


def _edwards_form(equation: Edwards, field: FieldType) -> dict[str, object]:
    form = edwards_to_montgomery(equation)
    return {
        "twice_d": _stored(field, 2 * equation.d),
        "montgomery": spell_equation(form.montgomery),  # the equation of its Montgomery form
        "flipped": form.flipped,  # whether u = (y + 1)/(y - 1) there
    }


def _base_tables(design: CurveDesign, naf: Naf) -> list[list[Point]]:
    curve, endomorphism = design.curve, design.endomorphism
    tables = [odd_multiples(curve.equation, curve.generator, naf.entries)]
    while endomorphism and len(tables) < endomorphism.dimension:
        tables.append([endomorphism.psi(point) for point in tables[-1]])
    return tables
