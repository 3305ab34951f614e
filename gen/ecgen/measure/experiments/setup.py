"""What every experiment on a prime is given."""

from dataclasses import dataclass

from ecgen.compile.fields import plan_field
from ecgen.field.plan import FieldType
from ecgen.field.shape import shape_of
from ecgen.formula.choices import Choices
from ecgen.measure.harness import Harness


@dataclass(frozen=True)
class Setup:
    harness: Harness
    prime: int
    limbs: int | None
    seconds: float
    degree: int = 1

    @property
    def spelling(self) -> str:
        return shape_of(self.prime).spelling

    @property
    def place(self) -> str:
        """The field in words, for the end of a title."""
        return f"{'in F_{p^2} ' if self.degree == 2 else ''}modulo {self.spelling}"

    def field(self, choices: Choices | None = None) -> FieldType:
        return FieldType.of(plan_field(self.prime, self.limbs, choices), self.degree)
