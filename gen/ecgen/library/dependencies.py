"""Counts contiguous dependencies: operations that begin by reading the result of the one just before them."""

from dataclasses import dataclass, replace

from ecgen.compile.definitions import FormulaKernel
from ecgen.compile.fields import plan_field
from ecgen.compile.passes import lay_out
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.formula.graph import Formula
from ecgen.formula.planner import dependencies_of
from ecgen.routine.stages import needs_routine, stages_of
from ecgen.script.cost import dependencies_as_written
from ecgen.script.model import Script
from ecgen.targets.registry import leading

# Without a prime, dependencies are counted as compiled for this one, which Longa and Gebotys use.
_USUAL_PRIME = 2**256 - 189


@dataclass(frozen=True)
class Dependencies:
    as_written: int  # in the script's own order
    as_compiled: int  # after the compiler has merged and reordered the operations, on the `leading()` path

    def __str__(self) -> str:
        return f"{self.as_written} as written, {self.as_compiled} as compiled"


def count_dependencies(formula: Formula, field: FieldType, choices: Choices) -> Dependencies:
    """A dependency inside a loop counts once for each round."""
    kernels = stages_of(formula, field) if needs_routine(formula) else {formula: 1}
    compiled = sum(
        calls
        * dependencies_of(lay_out(FormulaKernel(kernel.name, "", kernel, field), leading(), choices).program)
        for kernel, calls in kernels.items()
    )
    return Dependencies(dependencies_as_written(formula), compiled)


def script_dependencies(script: Script) -> Dependencies:
    """Counts them in the field that the script was read for, with the default choices."""
    setting = script.setting
    plan = replace(plan_field(setting.prime or _USUAL_PRIME), non_residue=setting.non_residue)
    field = FieldType.of(plan, 2 if script.uses_extension else setting.degree)
    return count_dependencies(script.unrolled(setting.prime), field, Choices())
