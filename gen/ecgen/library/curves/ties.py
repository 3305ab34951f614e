"""Asks the prover early which of a user's formulas it can *tie* to the group law, that is, show to agree with it.
The header must say which functions are proved, and is written before the proof runs."""

from dataclasses import replace

from ecgen.compile.definitions import FormulaKernel
from ecgen.field.plan import FieldType
from ecgen.library.core.statements import describe_formula
from ecgen.library.curves.description import describe_curve
from ecgen.library.curves.design import CurveDesign
from ecgen.prove.core import manifest as stated
from ecgen.prove.core.listing import NotProved
from ecgen.prove.group.curve import Group
from ecgen.prove.group.ties import tie
from ecgen.statements.part import to_json


def stated_field(field: FieldType) -> stated.StatedField:
    """The field as the prover will read it from the manifest. `stated_formula` does the same for a formula."""
    plan, i_squared = field.plan, field.plan.i_squared if field.degree == 2 else 0
    return stated.StatedField(
        plan.prime, plan.limbs, plan.montgomery_r, plan.bound, field.degree, i_squared=i_squared
    )


def stated_formula(kernel: FormulaKernel) -> stated.StatedFormula:
    return stated.StatedFormula.read(to_json(describe_formula(kernel)))


def with_untied_roles(design: CurveDesign, field: FieldType) -> CurveDesign:
    """Tries each formula that is the user's or composed of those, and notes failures. Built-in ones must pass."""
    curve = design.curve
    if curve.dh or not curve.formulas:
        return design
    group, untied = Group.read(to_json(describe_curve(design)), stated_field(field)), {}
    for role, chosen in design.formulas.items():
        if not chosen.is_users and not any(part in chosen.origin.split(", then ") for part in curve.formulas):
            continue
        try:
            tie(
                group,
                role,
                stated_formula(FormulaKernel(role, "", chosen.as_kernel(curve.model), field)),
                False,
            )
        except NotProved as failure:
            untied[role] = failure.reason
    return replace(design, untied_roles=untied)
