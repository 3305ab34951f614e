"""What the sections of all curve models are built from: formulas by role, and stored points."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ecgen.curve import coordinates
from ecgen.curve.models import Edwards, Equation, Point
from ecgen.curve.role_formulas import RoleFormula
from ecgen.curve.roles import ROLES
from ecgen.field.element import Element
from ecgen.field.plan import FieldType
from ecgen.library.core.kernels import KernelSet
from ecgen.library.fields.elements import Words, stored_words

Stored = list[Words]  # a coordinate: the limbs of each of its parts
Table = list[list[Stored]]


@dataclass(frozen=True)
class CurveParts:
    kernels: KernelSet
    field: FieldType  # of the coordinates

    def stored(self, value: Element) -> Stored:
        return [stored_words(self.field.plan, part) for part in value.parts]

    def affine_table(self, equation: Equation, points: Sequence[Point]) -> Table:
        form = coordinates.cached_affine if isinstance(equation, Edwards) else coordinates.affine
        return [
            [self.stored(value) for value in form(equation, point, equation.field(1))] for point in points
        ]

    def add_formulas(self, equation: Equation, formulas: Iterable[RoleFormula]) -> None:
        for chosen in formulas:
            role = ROLES[equation.model].get(chosen.role)
            summary = f"{role.meaning if role else 'psi(P)'}, by {chosen.origin}"
            formula = chosen.as_kernel(equation.model)
            self.kernels.add_script(formula.name, summary, formula, self.field)

    def words(self, elements: int) -> int:
        return elements * self.field.plan.limbs * self.field.degree
