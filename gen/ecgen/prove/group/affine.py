"""The affine group laws over F_p and F_{p^2}, as plainly as they can be written."""

from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.prove.core.manifest import StatedField


@dataclass(frozen=True)
class FieldNumber:
    field: StatedField
    real: int
    imaginary: int = 0

    @classmethod
    def read(cls, field: StatedField, parts: Sequence[str]) -> "FieldNumber":
        return cls(field, 0).like(*(int(part, 0) for part in parts))

    def like(self, real: int, imaginary: int = 0) -> "FieldNumber":
        return FieldNumber(self.field, real % self.field.prime, imaginary % self.field.prime)

    def __add__(self, other: "FieldNumber") -> "FieldNumber":
        return self.like(self.real + other.real, self.imaginary + other.imaginary)

    def __sub__(self, other: "FieldNumber") -> "FieldNumber":
        return self.like(self.real - other.real, self.imaginary - other.imaginary)

    def __mul__(self, other: "FieldNumber") -> "FieldNumber":
        real = self.real * other.real + self.field.i_squared * self.imaginary * other.imaginary
        return self.like(real, self.real * other.imaginary + self.imaginary * other.real)

    def __truediv__(self, other: "FieldNumber") -> "FieldNumber":
        conjugate = self.like(other.real, -other.imaginary)
        return self * conjugate * self.like(pow((other * conjugate).real, -1, self.field.prime))


Point = tuple[FieldNumber, FieldNumber] | None  # None is the identity of a Weierstrass curve


@dataclass(frozen=True)
class AffineCurve:
    """y^2 = x^3 + ax + b, or with `is_edwards` ax^2 + y^2 = 1 + bx^2y^2."""

    is_edwards: bool
    a: FieldNumber
    b: FieldNumber

    @property
    def identity(self) -> Point:
        return (self.a.like(0), self.a.like(1)) if self.is_edwards else None

    def contains(self, x: FieldNumber, y: FieldNumber) -> bool:
        if self.is_edwards:
            return self.a * x * x + y * y == x.like(1) + self.b * x * x * y * y
        return y * y == (x * x + self.a) * x + self.b

    def add(self, p: Point, q: Point) -> Point:
        if p is None or q is None:
            return p or q
        (x1, y1), (x2, y2), one = p, q, self.a.like(1)
        if self.is_edwards:
            t = self.b * x1 * x2 * y1 * y2
            return (x1 * y2 + y1 * x2) / (one + t), (y1 * y2 - self.a * x1 * x2) / (one - t)
        if x1 == x2 and y1 + y2 == one.like(0):
            return None
        slope = (one.like(3) * x1 * x1 + self.a) / (y1 + y1) if x1 == x2 else (y2 - y1) / (x2 - x1)
        x = slope * slope - x1 - x2
        return x, slope * (x1 - x) - y1

    def negative(self, p: Point) -> Point:
        zero = self.a.like(0)
        return p and ((zero - p[0], p[1]) if self.is_edwards else (p[0], zero - p[1]))

    def multiple(self, k: int, p: Point) -> Point:
        total = self.identity
        for bit in f"{k:b}":
            total = self.add(total, total)
            if bit == "1":
                total = self.add(total, p)
        return total
