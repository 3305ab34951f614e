"""The section of a Weierstrass or Edwards curve: its points."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from ecgen.curve import coordinates
from ecgen.curve.maps import edwards_to_montgomery
from ecgen.curve.models import Edwards, Point
from ecgen.curve.parameters import Curve
from ecgen.curve.plans import Naf, odd_multiples
from ecgen.curve.roles import REPEATED_DOUBLINGS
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
from ecgen.library.curves.stretches import Stretches, add_stretches
from ecgen.library.curves.weierstrass_lanes import window_in_lanes
from ecgen.library.fields.elements import Words
from ecgen.routine import ir

_COORDINATES = 3
Stored = list[Words]  # a coordinate: the limbs of each of its parts


@dataclass(frozen=True)
class EdwardsForm:
    twice_d: Stored
    montgomery: str  # the equation of its Montgomery form
    flipped: bool  # whether u = (y + 1)/(y - 1) there


@dataclass(frozen=True, kw_only=True)
class PointSection(Section):
    folder = "points"

    curve: Curve
    equation: str
    order: str
    generator_xy: list[str]
    coefficients: dict[str, Stored]
    edwards: EdwardsForm | None
    coordinate_bytes: int
    compressed_bytes: int
    scalar_words: int
    order_words: Words
    repeated: int  # the doublings in one kernel, or 0
    comb_table: ir.Table
    untied_roles: Mapping[str, str]
    packed_path: str  # the least path on which the windows run in packed lanes, if any
    stretches: Stretches | None  # if the variable-time functions run in those lanes too
    split: Splitting | None
    parts: int  # of a scalar
    part_words: int
    conjugates: bool  # whether the endomorphism does
    shares_z: bool
    naf: Naf
    naf_bits: int
    has_affine_naf: bool
    base_naf: Naf
    base_multiples: list[list[list[Stored]]]  # by part, entry and coordinate


def point_section(
    kernels: KernelSet, design: CurveDesign, field: FieldType, scalars: FieldType
) -> PointSection:
    curve, equation, endomorphism = design.curve, design.curve.equation, design.endomorphism
    assert design.comb and design.window and design.base_naf and design.naf
    add_formulas(kernels, field, equation, design.formulas.values())
    lanes = (
        sums_in_lanes(kernels, equation, design.formulas, field, window_shape(design), design.untied_roles)
        if isinstance(equation, Edwards)
        else window_in_lanes(kernels, design, field)
    )
    comb_table = add_point_routines(kernels, design, field, scalars, lanes)
    stretches = add_stretches(kernels, design, curve_shape(design, field), lanes.window)
    # Jacobian formulas in lanes add only affine points.
    needs_affine_table = bool(stretches and not stretches.entry_words and curve.model == "weierstrass")
    lattice = endomorphism.lattice if endomorphism else None
    # A read of several bits may touch the word after the last.
    scalar_words = curve.order.bit_length() // WORD_BITS + 2
    return PointSection(
        title="Points",
        type=field.name,
        functions=tuple(point_functions(curve)),
        structs={
            "point": Struct(
                _COORDINATES * field.plan.limbs * field.degree, partial(_stored_point, curve, field)
            )
        },
        curve=curve,
        equation=spell_equation(equation),
        order=spell_integer(curve.order),
        generator_xy=[spell_element(value) for value in curve.generator.xy],
        coefficients={name: _stored(field, value) for name, value in equation.coefficients.items()},
        edwards=_edwards_form(equation, field) if isinstance(equation, Edwards) else None,
        coordinate_bytes=coordinate_bytes(curve),
        compressed_bytes=compressed_bytes(curve),
        scalar_words=scalar_words,
        repeated=REPEATED_DOUBLINGS if "repeated_double" in design.formulas else 0,
        order_words=to_words(curve.order, scalar_words),
        comb_table=comb_table,
        untied_roles=design.untied_roles,
        packed_path=lanes.window[-1].path if lanes.window else "",
        stretches=stretches,
        split=Splitting(lattice) if lattice else None,
        parts=lattice.dimension if lattice else 1,
        part_words=lattice.bits(odd=True) // WORD_BITS + 2 if lattice else scalar_words,
        conjugates=bool(endomorphism and endomorphism.psi.conjugates),
        shares_z=design.shares_z,
        naf=design.naf,
        naf_bits=lattice.bits(odd=False) if lattice else curve.order.bit_length(),
        has_affine_naf=design.has_affine_naf or needs_affine_table,
        base_naf=design.base_naf,
        base_multiples=[
            [[_stored(field, value) for value in table_entry(equation, point)] for point in table]
            for table in _base_tables(design, design.base_naf)
        ],
    )


def _stored(field: FieldType, value: Element) -> Stored:
    return [FieldType.of(field.plan, 1).stored(part) for part in value.parts]


def _stored_point(curve: Curve, field: FieldType, point: Point) -> Words:
    form = coordinates.projective if curve.model == "edwards" else coordinates.jacobian
    z = curve.field(1 + arbitrary(str(point), curve.prime - 1), curve.extension_degree - 1)
    return [word for value in form(curve.equation, point, z) for word in field.stored(*value.parts)]


def _edwards_form(equation: Edwards, field: FieldType) -> EdwardsForm:
    form = edwards_to_montgomery(equation)
    return EdwardsForm(_stored(field, 2 * equation.d), spell_equation(form.montgomery), form.flipped)


def _base_tables(design: CurveDesign, naf: Naf) -> list[list[Point]]:
    curve, endomorphism = design.curve, design.endomorphism
    tables = [odd_multiples(curve.equation, curve.generator, naf.entries)]
    while endomorphism and len(tables) < endomorphism.dimension:
        tables.append([endomorphism.psi(point) for point in tables[-1]])
    return tables
