"""`Curve`: an equation with a subgroup of prime order, and all that a library for it is made from."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ecgen.curve.group import multiply
from ecgen.curve.models import Equation, Montgomery, Point
from ecgen.curve.weakness import MIN_RHO_BITS, group_warnings, twist_fault
from ecgen.field.element import Field
from ecgen.field.factoring import Bounded, largest_prime_factor
from ecgen.field.shape import trailing_zeros

_USUAL_CLAMPING_LOSS = 8  # in bits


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
        """The trace of Frobenius over the curve's own field, also where that is F_{p^2}."""
        return self.field.size + 1 - self.point_count

    @property
    def twist_point_count(self) -> int:
        return self.field.size + 1 + self.trace

    def multiply(self, k: int, point: Point | None = None) -> Point:
        """[k]point; by default, of the generator."""
        return multiply(self.equation, k, point or self.generator)

    @property
    def secret_bits(self) -> float:
        """log2 of the number of secret keys: the order, unless clamping leaves clearly fewer."""
        bits = math.log2(self.order)
        free = self.dh.clamp_top_bit - self.dh.clamp_low_bits if self.dh else bits
        return free if free < bits - _USUAL_CLAMPING_LOSS else bits

    @cached_property
    def twist_order(self) -> Bounded:
        """The largest prime factor of the twist's number of points."""
        return largest_prime_factor(self.twist_point_count)

    @cached_property
    def weaknesses(self) -> list[str]:
        """The ways in which secrets, or parts of them, can be recovered. A library then needs `--allow weak-curve`."""
        found, _ = group_warnings(self.field, self.order)
        return [*found, *self._clamp_faults(self.dh), *self._twist_faults(self.dh)] if self.dh else found

    @property
    def cautions(self) -> list[str]:
        """What else the user should hear before relying on this curve."""
        return group_warnings(self.field, self.order)[1]

    def _clamp_faults(self, dh: DiffieHellman) -> Iterator[str]:
        if (odd := self.cofactor >> trailing_zeros(self.cofactor)) > 1:
            message = f"clamping does not clear the cofactor's odd factor {odd}: a peer's point can reveal"
            yield f"{message} the secret modulo {odd}"
        if dh.clamp_low_bits < (needed := default_clamp_low_bits(self.prime, self.point_count)):
            yield f"clamp_low_bits is below {needed}: a peer's point can reveal the secret's low bits"
        if self.secret_bits < min(2 * MIN_RHO_BITS, math.log2(self.order)):
            bits = dh.clamp_top_bit - dh.clamp_low_bits
            effect = f"about 2^{bits / 2:g} steps find it" if bits else "everyone has the same public key"
            message = f"the key exchange is weak: clamping leaves {bits} bits of a secret, so {effect}"
            yield f"{message}; check clamp_top_bit and clamp_low_bits"

    def _twist_faults(self, dh: DiffieHellman) -> Iterator[str]:
        count, order = self.twist_point_count, self.twist_order
        if fault := twist_fault(self.field, order):
            yield f"{fault}; the key exchange accepts a u on the twist, so a peer can attack the secret there"
        if not order.exact or (odd := (count >> trailing_zeros(count)) // order.low) <= 1:
            return
        if not fault:
            effect = f"a peer's u on the twist can leave only {odd} shared secrets, and reveal the secret modulo {odd}"
            yield f"the twist is not secure: its cofactor has the odd factor {odd}, so {effect}"
        assert isinstance(self.equation, Montgomery)
        twist = self.equation.twist()
        if any(
            multiply(twist, count // order.low, p) == twist.identity
            for p in twist.lift(self.field(dh.base_u))[:1]
        ):
            yield "the key exchange is weak: base_u lies in a small subgroup of the twist"


def default_clamp_low_bits(prime: int, point_count: int) -> int:
    return max(trailing_zeros(point_count), trailing_zeros(2 * prime + 2 - point_count))
