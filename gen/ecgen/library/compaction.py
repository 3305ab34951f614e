"""Which of a library's formulas are compiled for size, as calls of a few shared products."""

from collections.abc import Collection
from dataclasses import replace

from ecgen.compile.definitions import Definition, FormulaKernel
from ecgen.curve.role_formulas import ROLE_PREFIX
from ecgen.library.request import Request


def compacted(definitions: Collection[Definition], request: Request, has_comb: bool) -> list[Definition]:
    """The same definitions, with those marked that are to call their products and not inline them."""
    formulas = [definition for definition in definitions if isinstance(definition, FormulaKernel)]
    if request.options.is_small:
        # A product alone is smaller than a call of it, unless something else calls it too.
        shared = {formula.field.plan for formula in formulas if formula.is_script}
        names = {formula.name for formula in formulas if formula.field.plan in shared}
    else:
        roles = request.design.compact_roles if request.design else ()
        if roles and not has_comb:  # without a comb, only a window's last rounds use this formula
            roles += ("complete_mixed_add",)
        names = {ROLE_PREFIX + role for role in roles}
    compact = {
        formula.name: replace(formula, is_compact=True) for formula in formulas if formula.name in names
    }
    return [compact.get(definition.name, definition) for definition in definitions]
