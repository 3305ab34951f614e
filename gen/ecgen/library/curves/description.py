"""Describes a curve's design as the manifest states it."""

import math

from ecgen.curve.endomorphism import Endomorphism
from ecgen.curve.models import Equation, Point
from ecgen.curve.parameters import Curve
from ecgen.curve.plans import Comb, PublicKeyComb
from ecgen.curve.spelling import spell_element
from ecgen.curve.weakness import rho_bits
from ecgen.library.curves.design import CurveDesign
from ecgen.statements.curves import (
    CombRecord,
    CurveRecord,
    EdwardsFormRecord,
    EndomorphismRecord,
    KeyExchangeRecord,
    NafRecord,
    Parts,
    RoleRecord,
    SecurityRecord,
    WindowRecord,
)


def spell_equation(equation: Equation) -> str:
    values = ", ".join(f"{name} = {spell_element(value)}" for name, value in equation.coefficients.items())
    return f"{equation.text}, with {values}"


def describe_curve(design: CurveDesign) -> CurveRecord:
    curve, window, split, dh = design.curve, design.window, design.endomorphism, design.curve.dh
    roles = {
        role: RoleRecord(
            chosen.origin,
            chosen.is_only_sampled,
            # A ladder's formulas are compared with those of RFC 7748 instead.
            is_tied=role not in design.untied_roles and (not dh or role in design.comb_formulas),
        )
        for role, chosen in {**design.formulas, **design.comb_formulas}.items()
    }
    complete_rounds = window.complete_rounds if window and split else None
    naf, base_naf = design.naf, design.base_naf
    return CurveRecord(
        curve.name,
        curve.equation.model,
        spell_equation(curve.equation),
        hex(curve.order),
        curve.cofactor,
        *_numbers(curve.equation, curve.generator),
        warnings=design.cautions,
        roles=roles,
        flipped=design.is_flipped,
        dh=KeyExchangeRecord(hex(dh.base_u), dh.clamp_low_bits, dh.clamp_top_bit) if dh else None,
        window=WindowRecord(window.width, window.digits, complete_rounds) if window else None,
        endomorphism=_endomorphism_record(curve, split) if split else None,
        naf=NafRecord(naf.largest, base_naf.largest) if naf and base_naf else None,
        comb=_comb_record(design.comb, design.public_key) if design.comb else None,
    )


def _endomorphism_record(curve: Curve, endomorphism: Endomorphism) -> EndomorphismRecord:
    lattice, size = endomorphism.lattice, endomorphism.class_size
    # Granger's attack needs p^(2/3) answers from an oracle, over any F_{p^2}.
    static_dh = math.floor(math.log2(curve.prime) * 2 / 3) if curve.extension_degree == 2 else None
    return EndomorphismRecord(
        dimension=endomorphism.dimension,
        eigenvalue=hex(endomorphism.eigenvalue),
        basis=[list(map(hex, row)) for row in lattice.basis],
        psi=str(endomorphism.psi),
        constants={name: spell_element(value) for name, value in endomorphism.psi.constants.items()},
        polynomial=endomorphism.polynomial,
        subscalar_bounds=list(map(hex, lattice.bounds(odd=False))),
        subscalar_bits=lattice.bits(odd=False),
        odd_subscalar_bounds=list(map(hex, lattice.bounds(odd=True))),
        odd_subscalar_bits=lattice.bits(odd=True),
        security=SecurityRecord(
            size, round(math.log2(size / 2) / 2, 2), rho_bits(curve.order, size), static_dh
        ),
    )


def _comb_record(comb: Comb, public_key: PublicKeyComb | None) -> CombRecord:
    form = None
    if public_key:
        form = EdwardsFormRecord(*_numbers(comb.equation, comb.base), hex(comb.order), public_key.map.flipped)
    on_twist = bool(public_key and public_key.on_twist)
    return CombRecord(comb.teeth, comb.tables, comb.columns - 1, comb.rounds - 1, on_twist, True, form)


def _numbers(equation: Equation, generator: Point) -> tuple[dict[str, Parts], list[Parts]]:
    coefficients = {name: list(map(hex, value.parts)) for name, value in equation.coefficients.items()}
    return coefficients, [list(map(hex, value.parts)) for value in generator.xy]
