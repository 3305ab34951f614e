"""The section of F_{p^2}."""

from ecgen.field.plan import FieldType
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.model import Section
from ecgen.library.fields.elements import add_arithmetic
from ecgen.library.fields.routines import add_field_routines


def extension_section(kernels: KernelSet, base: FieldType) -> Section:
    field, plan = FieldType(f"{base.name}2", base.plan, 2), base.plan
    add_field_routines(kernels, field)
    functions = add_arithmetic(kernels, field, merged=True)
    title = f"The field F_p[i], with i^2 = {plan.i_squared}"
    variables = {"base": base.name, "plan": plan, "one": base.stored(1), "i_squared": plan.i_squared}
    return Section(title, field.name, functions, "extension", variables, declares=field)
