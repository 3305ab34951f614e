"""What the programs of a curve need to know about it, and the steps that several of them take."""

from dataclasses import dataclass

from ecgen.field.element import Element
from ecgen.field.shape import word_count
from ecgen.routine.ir import Array, Bit, Call, Counter, Expression, Index, Place, Role, Variable, Xor
from ecgen.routine.programs.elements import Elements, Record, Statements


def shared(name: str, *arguments: Place | Expression, result: Variable | None = None) -> Call:
    """A call of a curve's kernel or routine that is no function of the API."""
    return Call(f"fe_shared_{name}", arguments, result)


def role(name: str, *records: Record) -> Call:
    """Calls the point formula that the curve has for a role such as `double`. Each coordinate is an argument."""
    return Call(f"role_{name}", tuple(place for record in records for place in record))


@dataclass(frozen=True)
class Digits:
    """The signed digits of one part of a scalar, one in each byte; `limb/recoding.py` explains them."""

    array: Array
    width: int

    @classmethod
    def local(cls, width: int, count: int) -> "Digits":
        return cls(Array("digits", -(-count // 8)), width)

    def at(self, first: int, *terms: tuple[int, Counter]) -> tuple[Expression, Expression]:
        """A digit's index in a table, and whether to negate that entry. It is digit `first` + the sum of `terms`."""
        start = Index(8 * first, tuple((8 * factor, counter) for factor, counter in terms))
        return Bit(self.array, start, self.width - 1), Xor(Bit(self.array, start + (self.width - 1)), 1)


@dataclass(frozen=True)
class CurveShape:
    """y^2 = x^3 + ax + b in Jacobian coordinates, or ax^2 + y^2 = 1 + bx^2y^2 in projective ones."""

    elements: Elements
    is_edwards: bool
    a: Element
    b: Element
    generator: tuple[Element, Element]
    order: int
    cofactor: int = 1
    repeated_doublings: int = 0  # how many the formula `repeated_double` does; 0 if the curve has none

    @property
    def order_words(self) -> int:
        return word_count(self.order)

    def point(self, name: str, access: Role = "local") -> Record:
        return self.elements.record(name, 3, access)

    def pick(
        self, entry: Record, table: Place, digits: Digits, first: int, *terms: tuple[int, Counter]
    ) -> Statements:
        """entry = the table's multiple for a digit. Every entry is read, whichever it is."""
        index, is_negative = digits.at(first, *terms)
        return [
            self.elements.call(f"shared_scan_{1 << digits.width - 1}x{len(entry)}", entry[0], table, index),
            shared(f"negate_{len(entry)}", entry[0], entry[0], is_negative),
        ]

    def identity_if(self, point: Record, flag: Expression) -> Statements:
        neutral = self.point("neutral")
        return [Call("point_identity", (neutral[0],)), Call("point_cmov", (point[0], neutral[0], flag))]
