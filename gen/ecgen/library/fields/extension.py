"""The section of F_{p^2}."""

from dataclasses import dataclass

from ecgen.field.plan import FieldPlan, FieldType
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.model import Section
from ecgen.library.fields.elements import Words, add_arithmetic
from ecgen.library.fields.routines import add_field_routines


@dataclass(frozen=True, kw_only=True)
class ExtensionSection(Section):
    folder = "extension"

    base: str
    plan: FieldPlan
    one: Words
    i_squared: int


def extension_section(kernels: KernelSet, base: FieldType) -> ExtensionSection:
    field, plan = FieldType(f"{base.name}2", base.plan, 2), base.plan
    square = plan.i_squared
    add_field_routines(kernels, field)
    return ExtensionSection(
        title=f"The field F_p[i], with i^2 = {square}",
        type=field.name,
        functions=add_arithmetic(kernels, field, merged=True),
        declares=field,
        base=base.name,
        plan=plan,
        one=base.stored(1),
        i_squared=square,
    )
