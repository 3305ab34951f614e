"""The three curve equations, each with an affine group law that is right for every pair of points."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal

from ecgen.field.element import Element, Field


@dataclass(frozen=True)
class Point:
    """An affine point. A coordinate that is None is infinite.

    The Weierstrass and Montgomery identity has two. An incomplete Edwards curve has up to four points
    with one, all of order 2 or 4.
    """

    x: Element | None
    y: Element | None

    @property
    def xy(self) -> tuple[Element, Element]:
        if self.x is None or self.y is None:
            raise ValueError("a point at infinity has no affine coordinates")
        return self.x, self.y


INFINITY = Point(None, None)


class _Model(ABC):
    """Each model also has a `text`: the equation as people write it, with the names of its coefficients."""

    model: ClassVar[Literal["weierstrass", "edwards", "montgomery"]]

    @property
    def coefficients(self) -> dict[str, Element]:
        """By their names in a curve file, which are those of the dataclass's members."""
        return dict(vars(self))

    @property
    def field(self) -> Field:
        return next(iter(self.coefficients.values())).field

    @property
    @abstractmethod
    def identity(self) -> Point: ...

    @abstractmethod
    def singularity(self) -> str | None:
        """The relation that makes the curve singular, if one holds."""

    @abstractmethod
    def y_squared(self, x: Element) -> Element | None:
        """None where y is infinite."""

    @abstractmethod
    def points_at_infinity(self) -> list[Point]: ...

    @abstractmethod
    def negate(self, point: Point) -> Point: ...

    @abstractmethod
    def add(self, p: Point, q: Point) -> Point: ...

    def double(self, point: Point) -> Point:
        return self.add(point, point)

    def contains(self, point: Point) -> bool:
        if point.x is None or point.y is None:
            return point in self.points_at_infinity()
        return point.y * point.y == self.y_squared(point.x)

    def lift(self, x: Element) -> list[Point]:
        """The affine points with this x, the smaller y first."""
        square = self.y_squared(x)
        return [] if square is None else [Point(x, y) for y in _roots(square)]

    def points(self) -> Iterator[Point]:
        """The whole group, for tiny fields."""
        yield from self.points_at_infinity()
        for x in self.field.elements():
            yield from self.lift(x)


class _Cubic(_Model):
    """By^2 = x^3 + a2*x^2 + a4*x + a6, under the chord-and-tangent law."""

    @property
    @abstractmethod
    def _terms(self) -> tuple[Element | int, Element | int, Element | int, Element | int]:
        """B, a2, a4 and a6."""

    @property
    def identity(self) -> Point:
        return INFINITY

    def y_squared(self, x: Element) -> Element:
        scale, a2, a4, a6 = self._terms
        return (((x + a2) * x + a4) * x + a6) / scale

    def points_at_infinity(self) -> list[Point]:
        return [INFINITY]

    def negate(self, point: Point) -> Point:
        return point if point.y is None else Point(point.x, -point.y)

    def add(self, p: Point, q: Point) -> Point:
        if INFINITY in (p, q):
            return q if p == INFINITY else p
        (x1, y1), (x2, y2) = p.xy, q.xy
        scale, a2, a4, _ = self._terms
        if x1 != x2:
            slope = (y2 - y1) / (x2 - x1)
        elif y1 + y2:
            slope = ((3 * x1 + 2 * a2) * x1 + a4) / (2 * y1 * scale)
        else:
            return INFINITY
        x3 = slope * slope * scale - a2 - x1 - x2
        return Point(x3, slope * (x1 - x3) - y1)


@dataclass(frozen=True)
class Weierstrass(_Cubic):
    model = "weierstrass"
    text = "y^2 = x^3 + ax + b"
    a: Element
    b: Element

    @property
    def _terms(self) -> tuple[int, int, Element, Element]:
        return 1, 0, self.a, self.b

    def singularity(self) -> str | None:
        return None if 4 * self.a**3 + 27 * self.b**2 else "4a^3 + 27b^2 = 0"

    def twist(self) -> "Weierstrass":
        """The quadratic twist by the field's first non-square."""
        mu = self.field.non_square
        return Weierstrass(self.a * mu**2, self.b * mu**3)


@dataclass(frozen=True)
class Montgomery(_Cubic):
    """By^2 = x^3 + Ax^2 + x. A curve file has B = 1; twists and images of other models may not."""

    model = "montgomery"
    A: Element
    B: Element

    @property
    def text(self) -> str:
        return "v^2 = u^3 + Au^2 + u" if self.B == 1 else "Bv^2 = u^3 + Au^2 + u"

    @property
    def coefficients(self) -> dict[str, Element]:
        return {"A": self.A} if self.B == 1 else {"A": self.A, "B": self.B}

    @property
    def _terms(self) -> tuple[Element, Element, int, int]:
        return self.B, self.A, 1, 0

    @property
    def a24(self) -> Element:
        """(A+2)/4, the constant of the ladder."""
        return (self.A + 2) / 4

    def singularity(self) -> str | None:
        return "A^2 = 4" if self.A**2 == 4 else None

    def twist(self) -> "Montgomery":
        """The quadratic twist. It has the same A, so every x belongs to one of the two curves."""
        return Montgomery(self.A, self.B * self.field.non_square)


@dataclass(frozen=True)
class Edwards(_Model):
    model = "edwards"
    text = "ax^2 + y^2 = 1 + dx^2y^2"
    a: Element
    d: Element

    @property
    def identity(self) -> Point:
        return Point(self.field(0), self.field(1))

    def is_complete(self) -> bool:
        """Whether the unified addition law has no exception on the whole curve."""
        return self.a.is_square() and not self.d.is_square()

    def singularity(self) -> str | None:
        relations = {"a = 0": self.a, "d = 0": self.d, "a = d": self.a - self.d}
        return next((relation for relation, value in relations.items() if not value), None)

    def y_squared(self, x: Element) -> Element | None:
        return _ratio(1 - self.a * x * x, 1 - self.d * x * x)

    def points_at_infinity(self) -> list[Point]:
        of_order_two = [Point(None, y) for y in _roots(self.a / self.d)]
        return of_order_two + [Point(x, None) for x in _roots(1 / self.d)]

    def negate(self, point: Point) -> Point:
        return point if point.x is None else Point(-point.x, point.y)

    def add(self, p: Point, q: Point) -> Point:
        """Bernstein and Lange's two laws on (x:z), (y:t). Where one gives 0/0, the other does not."""
        one, zero = self.field(1), self.field(0)
        (x1, z1), (y1, t1), (x2, z2), (y2, t2) = (
            (one, zero) if value is None else (value, one) for value in (p.x, p.y, q.x, q.y)
        )
        x1y2, x2y1, x1y1, x2y2 = x1 * y2 * z2 * t1, x2 * y1 * z1 * t2, x1 * y1 * z2 * t2, x2 * y2 * z1 * t1
        axx, yy = self.a * x1 * x2 * t1 * t2, y1 * y2 * z1 * z2
        unit, dxxyy = z1 * z2 * t1 * t2, self.d * x1 * x2 * y1 * y2
        x, dual_x = (x1y2 + x2y1, unit + dxxyy), (x1y1 + x2y2, yy + axx)
        y, dual_y = (yy - axx, unit - dxxyy), (x1y1 - x2y2, x1y2 - x2y1)
        return Point(_ratio(*(x if x[1] or x[0] else dual_x)), _ratio(*(y if y[1] or y[0] else dual_y)))


Equation = Weierstrass | Montgomery | Edwards


def _ratio(numerator: Element, denominator: Element) -> Element | None:
    return numerator / denominator if denominator else None


def _roots(square: Element) -> list[Element]:
    root = square.sqrt()
    return [] if root is None else sorted({root, -root})
