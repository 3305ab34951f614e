"""`Curve`: an equation with a subgroup of prime order, and all that a library for it is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ecgen.curve.elements import Field
from ecgen.curve.group import multiply
from ecgen.curve.models import Equation, Point
from ecgen.curve.weakness import CurveWarning, weaknesses
from ecgen.field.shape import trailing_zeros


@dataclass(frozen=True)
class DiffieHellman:
    """The byte-level key exchange on a Montgomery curve. `base_u` may lie on the twist."""

    base_u: int
    clamp_low_bits: int
    clamp_top_bit: int

    def clamp(self, secret: int) -> int:
        top = 1 << self.clamp_top_bit
        return (secret % top | top) >> self.clamp_low_bits << self.clamp_low_bits


@dataclass(frozen=True)
class Curve:
    name: str
    equation: Equation
    order: int  # of the generator; prime
    cofactor: int
    generator: Point
    dh: DiffieHellman | None = None  # for Montgomery curves
    formulas: Mapping[str, Path] = field(default_factory=dict, hash=False)  # by role

    @property
    def model(self) -> str:
        return self.equation.model

    @property
    def field(self) -> Field:
        return self.equation.field

    @property
    def prime(self) -> int:
        return self.field.prime

    @property
    def extension_degree(self) -> int:
        return self.field.degree

    @property
    def point_count(self) -> int:
        return self.order * self.cofactor

    @property
    def trace(self) -> int:
        """Over the curve's own field, also where that is F_{p^2}."""
        return self.field.size + 1 - self.point_count

    @property
    def twist_point_count(self) -> int:
        return self.field.size + 1 + self.trace

    def multiply(self, k: int, point: Point | None = None) -> Point:
        """[k]point; by default, of the generator."""
        return multiply(self.equation, k, point or self.generator)

    @property
    def warnings(self) -> list[CurveWarning]:
        """What the user should hear before relying on this curve."""
        found = weaknesses(self.field, self.order)
        if self.dh is None:
            return found
        if (odd := self.cofactor >> trailing_zeros(self.cofactor)) > 1:
            message = f"clamping does not clear the cofactor's odd factor {odd}: a peer's point can reveal"
            found.append(CurveWarning("odd-cofactor", f"{message} the secret modulo {odd}"))
        if self.dh.clamp_low_bits < (needed := default_clamp_low_bits(self.prime, self.point_count)):
            message = f"clamp_low_bits is below {needed}: a peer's point can reveal the secret's low bits"
            found.append(CurveWarning("clamp", message))
        return found


def default_clamp_low_bits(prime: int, point_count: int) -> int:
    return max(trailing_zeros(point_count), trailing_zeros(2 * prime + 2 - point_count))
