"""The kinds of value that routines pass, and how each lies in *data*: the integers that a trace's calls exchange."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ecgen.prove.core.algebra import grouped
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField
from ecgen.prove.core.memory import Role, SpecifiedArgument
from ecgen.prove.group.bits import BitString, bits_of_number, padded, unknown_bits
from ecgen.prove.group.facts import Facts
from ecgen.prove.group.forms import PointForm
from ecgen.prove.group.multiples import Multiple, SecretScalar
from ecgen.prove.group.points import PointFacts, StoredPoint
from ecgen.prove.group.ring import Polynomial


class Coordinate(NamedTuple):
    point: StoredPoint
    position: int


@dataclass(frozen=True, eq=False)
class Share:
    """The real or the imaginary part of a stored element. In F_p, the real part is all of it."""

    element: Polynomial | Coordinate
    part: int


# What one datum of a trace stands for. A failure stands for a value of which nothing is known, and says why.
Meaning = int | BitString | SecretScalar | Share | NotProved


class ArgumentKind(ABC):
    @abstractmethod
    def argument(self, name: str, role: Role) -> SpecifiedArgument:
        """The argument that holds a value of this kind. Each of its parts is one datum of a trace."""

    @abstractmethod
    def unknown(self, facts: Any) -> Any:
        """A value that stands for every value of this kind."""

    @abstractmethod
    def read(self, facts: Any, meanings: Sequence[Meaning]) -> Any:
        """The value that data with these meanings hold. It fails unless they are shown to hold one of this kind."""

    @abstractmethod
    def write(self, facts: Any, value: Any) -> list[Meaning]: ...  # the inverse of `read`

    def agree(self, facts: Any, first: Any, second: Any) -> bool:
        return bool(first == second)


def bits_in(meaning: Meaning) -> BitString:
    if isinstance(meaning, NotProved):
        raise meaning
    if isinstance(meaning, SecretScalar | Share):
        raise NotProved("it takes the bits of a value that is known only as a whole")
    return bits_of_number(meaning) if isinstance(meaning, int) else meaning


@dataclass(frozen=True)
class IntegerKind(ArgumentKind):
    """An integer, whose value is a `BitString`. It lies in the parts of the argument `shape`, the lowest first."""

    shape: SpecifiedArgument

    @property
    def width(self) -> int:
        return 8 * self.shape.size or 64

    def argument(self, name: str, role: Role) -> SpecifiedArgument:
        return replace(self.shape, name=name, role=role)

    def unknown(self, facts: Facts) -> BitString:
        parts = [unknown_bits(object(), self.shape.bound.bit_length()) for _ in range(self.shape.parts)]
        return self.read(facts, parts)

    def read(self, facts: Facts, meanings: Sequence[Meaning]) -> BitString:
        return tuple(bit for meaning in meanings for bit in padded(bits_in(meaning), self.width))

    def write(self, facts: Facts, value: BitString) -> list[Meaning]:
        return [value[self.width * part : self.width * (part + 1)] for part in range(self.shape.parts)]

    def agree(self, facts: Facts, first: BitString, second: BitString) -> bool:
        return first == padded(second, len(first))


def word_string(bits: int, parts: int = 1) -> IntegerKind:
    return IntegerKind(SpecifiedArgument("", "input", -(-bits // 64), (1 << bits) - 1, parts))


def byte_string(length: int, parts: int = 1, is_big_endian: bool = False) -> IntegerKind:
    return IntegerKind(
        SpecifiedArgument("", "input", 0, 256**length - 1, parts, length=length, is_big_endian=is_big_endian)
    )


@dataclass(frozen=True)
class Flag(ArgumentKind):
    """A bool: whether a word up to `bound` is not 0. The word is passed by value, or else lies in memory."""

    bound: int = 1
    is_in_memory: bool = False

    def argument(self, name: str, role: Role) -> SpecifiedArgument:
        return SpecifiedArgument(name, role, int(self.is_in_memory), self.bound)

    def unknown(self, facts: Facts) -> BitString:
        return unknown_bits(object(), self.bound.bit_length())

    def read(self, facts: Facts, meanings: Sequence[Meaning]) -> bool:
        return facts.is_nonzero(bits_in(meanings[0]))

    def write(self, facts: Facts, value: bool | BitString) -> list[Meaning]:
        return [value if isinstance(value, tuple) else int(value)]


@dataclass(frozen=True)
class Multiplier(ArgumentKind):
    """A number below the order: a constant or a `SecretScalar`."""

    order: int

    def argument(self, name: str, role: Role) -> SpecifiedArgument:
        return SpecifiedArgument(name, role, -(-self.order.bit_length() // 64), self.order - 1)

    def unknown(self, facts: Facts) -> SecretScalar:
        return SecretScalar(object())

    def read(self, facts: Facts, meanings: Sequence[Meaning]) -> int | SecretScalar:
        if isinstance(meaning := meanings[0], int | SecretScalar):
            return meaning
        raise meaning if isinstance(meaning, NotProved) else NotProved("it is given no scalar")

    def write(self, facts: Facts, value: int | SecretScalar) -> list[Meaning]:
        return [value]


@dataclass(frozen=True)
class ElementsKind(ArgumentKind):
    """`count` field elements, whose value is a list of polynomials."""

    field: StatedField
    count: int = 1

    def argument(self, name: str, role: Role) -> SpecifiedArgument:
        return self.field.argument(name, role, self.count)

    def unknown(self, facts: Facts) -> list[Polynomial]:
        return [facts.ring.unknown() for _ in range(self.count)]

    def read(self, facts: Facts, meanings: Sequence[Meaning]) -> list[Polynomial]:
        return [*map(_spelt_out, _elements(facts, meanings))]

    def write(self, facts: Facts, value: Sequence[Polynomial | Coordinate]) -> list[Meaning]:
        return [Share(element, part) for element in value for part in range(self.field.degree)]


@dataclass(frozen=True)
class Unread(ElementsKind):
    """Elements that are only passed on, so that a point's coordinates stay that point's."""

    def read(self, facts: Facts, meanings: Sequence[Meaning]) -> Any:
        return _elements(facts, meanings)


def _elements(facts: Facts, meanings: Sequence[Meaning]) -> list[Polynomial | Coordinate]:
    field, found = facts.field, []
    for parts in grouped(meanings, field.degree):
        for part in parts:
            if isinstance(part, NotProved):
                raise part
        if len(numbers := [part for part in parts if isinstance(part, int)]) == field.degree:
            element: Polynomial | Coordinate = facts.ring.constant(*numbers) * pow(
                field.montgomery_r, -1, field.prime
            )
        elif isinstance(first := parts[0], Share) and all(
            isinstance(share, Share) and share.element is first.element and share.part == part
            for part, share in enumerate(parts)
        ):
            element = first.element
        else:
            raise NotProved("it is given what is not one element of the field")
        found.append(element)
    return found


def _spelt_out(element: Polynomial | Coordinate) -> Polynomial:
    return element.point.coordinates[element.position] if isinstance(element, Coordinate) else element


@dataclass(frozen=True)
class TwistedPoint(ArgumentKind):
    """A `StoredPoint` whose order divides `order`. It may have a *twist*, a Z that a table shares (weierstrass.py)."""

    field: StatedField
    form: PointForm
    order: int
    may_be_infinite: bool = False  # if not, a point of an Edwards curve must be affine

    def argument(self, name: str, role: Role) -> SpecifiedArgument:
        return self.field.argument(name, role, self.form.length)

    def unknown(self, facts: PointFacts) -> Any:
        raise NotProved("only a formula is proved for a point with a twist")

    def read(self, facts: PointFacts, meanings: Sequence[Meaning]) -> Any:
        elements = _elements(facts, meanings)
        point = elements[0].point if isinstance(elements[0], Coordinate) else None
        if point is None or point.form is not self.form or elements != _coordinates(point):
            point = facts.recognised(self.form, [*map(_spelt_out, elements)])
        if not facts.has_order(point.multiple, self.order):
            raise NotProved("it is given a point that is not shown to have an order that it serves")
        if facts.group.is_edwards and not (self.may_be_infinite or facts.is_affine(point.multiple)):
            raise NotProved("it is given a point that may be at infinity")
        return point

    def write(self, facts: PointFacts, value: Any) -> list[Meaning]:
        return ElementsKind(self.field).write(facts, _coordinates(value))


def _coordinates(point: StoredPoint) -> list[Coordinate]:
    return [Coordinate(point, position) for position in range(point.form.length)]


@dataclass(frozen=True)
class PointKind(TwistedPoint):
    """A point without a twist, whose value is a `Multiple`."""

    def unknown(self, facts: PointFacts) -> Multiple:
        return facts.unknown_point(self.order)

    def read(self, facts: PointFacts, meanings: Sequence[Meaning]) -> Multiple:
        point: StoredPoint = super().read(facts, meanings)
        if point.twist != facts.one:
            raise NotProved("it is given a point whose Z lacks the factor that its table shares")
        return point.multiple

    def write(self, facts: PointFacts, value: Multiple) -> list[Meaning]:
        return super().write(facts, StoredPoint(facts, value, self.form, facts.one))

    def agree(self, facts: PointFacts, first: Multiple, second: Multiple) -> bool:
        return facts.is_identity(first - second)


@dataclass(frozen=True)
class GeneratorTable(ArgumentKind):
    """The generator times each of `multipliers`. The constant that C passes here is checked in `constants/`."""

    entry: PointKind
    multipliers: tuple[int, ...]

    def argument(self, name: str, role: Role) -> SpecifiedArgument:
        one = self.entry.argument(name, role)
        return replace(one, parts=one.parts * len(self.multipliers), is_constant=True)

    def unknown(self, facts: PointFacts) -> None:
        return None

    def read(self, facts: PointFacts, meanings: Sequence[Meaning]) -> None:
        entries = grouped(meanings, self.entry.argument("", "input").parts)
        for entry, multiplier in zip(entries, self.multipliers, strict=True):
            if self.entry.read(facts, entry) != facts.generator * multiplier:
                raise NotProved("it is not given the comb's table")

    def write(self, facts: PointFacts, value: None) -> list[Meaning]:
        entries = (self.entry.write(facts, facts.generator * multiplier) for multiplier in self.multipliers)
        return [meaning for entry in entries for meaning in entry]
