"""The curve and the group that the manifest states."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from ecgen.prove.core.manifest import Json, StatedField, StatedLibrary
from ecgen.prove.group.affine import AffineCurve, FieldNumber
from ecgen.prove.group.ring import Equation, Polynomial, Ring


@dataclass(frozen=True)
class Group:
    """The multiples of `generator` on a curve of `cofactor` times `order` points.

    The endomorphism, if any, multiplies the group's points by `eigenvalue`. The rows of `basis` are then ways to
    write 0 modulo the order, as the sum of row[j] eigenvalue^j. They are hints, which `lattice.py` checks.
    """

    field: StatedField
    curve: AffineCurve
    generator: tuple[FieldNumber, FieldNumber]
    order: int
    cofactor: int = 1
    eigenvalue: int = 1
    basis: tuple[tuple[int, ...], ...] = ()

    @classmethod
    def read(cls, curve: Json, field: StatedField) -> "Group":
        """For a Montgomery curve, this is the base point's group on the Edwards form that its fixed-base comb uses."""
        stated = curve["comb"]["edwards"] if curve["model"] == "montgomery" else curve
        is_edwards = curve["model"] != "weierstrass"
        a, b = (
            FieldNumber.read(field, stated["coefficients"][name]) for name in ("ad" if is_edwards else "ab")
        )
        x, y = (FieldNumber.read(field, parts) for parts in stated["generator"])
        split = stated.get("endomorphism") or {"lambda": "1", "basis": ()}
        return cls(
            field,
            AffineCurve(is_edwards, a, b),
            (x, y),
            int(stated["order"], 0),
            stated.get("cofactor", 1),
            int(split["lambda"], 0),
            tuple(tuple(int(entry, 0) for entry in row) for row in split["basis"]),
        )

    @property
    def is_edwards(self) -> bool:
        return self.curve.is_edwards

    @property
    def point_count(self) -> int:
        return self.cofactor * self.order

    @property
    def odd_count(self) -> int:
        """The number of points of odd order."""
        return self.point_count // (self.point_count & -self.point_count)

    @property
    def dimension(self) -> int:
        """The number of parts into which a scalar is split."""
        return len(self.basis) or 1

    @property
    def has_generator(self) -> bool:
        """Whether `generator` is a point of the curve, and has the stated order, which is prime."""
        return _has_order(self.curve, self.generator, self.order)

    @cached_property
    def is_complete(self) -> bool:
        """Whether this is an Edwards curve with no point at infinity: a is a square, and d is none."""
        return self.is_edwards and self._is_square(self.curve.a) and not self._is_square(self.curve.b)

    def _is_square(self, number: FieldNumber) -> bool:
        """By Euler's criterion. An element of F_{p^2} is a square if its norm is one in F_p."""
        p, conjugate = self.field.prime, number.like(number.real, -number.imaginary)
        return pow((number * conjugate if self.field.degree == 2 else number).real, p // 2, p) == 1

    def coefficients(self, ring: Ring) -> tuple[Polynomial, Polynomial]:
        """a and b, or on an Edwards curve a and d."""
        return constant_of(ring, self.curve.a), constant_of(ring, self.curve.b)

    def equation(self, x: Polynomial, y: Polynomial) -> Equation:  # the curve's, for `Polynomial.modulo`
        a, b = self.coefficients(x.ring)
        if self.is_edwards:
            return x * x * y * y, (a * x * x + y * y - 1) * b.reciprocal()
        return y * y, (x * x + a) * x + b


@lru_cache(maxsize=4)
def _has_order(curve: AffineCurve, p: tuple[FieldNumber, FieldNumber], order: int) -> bool:
    try:
        return p != curve.identity and curve.contains(*p) and curve.multiple(order, p) == curve.identity
    except ValueError:  # a multiple lies at infinity on an Edwards curve, and so has even order
        return False


def group_of(manifest: StatedLibrary) -> Group | None:
    """None if no routine works on points, as in an older library, or where --only kept nothing of the curve."""
    curve, field = manifest.json.get("curve") or {}, manifest.curve_field
    return Group.read(curve, field) if field and curve.get("comb", {}).get("is_signed") else None


def constant_of(ring: Ring, number: FieldNumber) -> Polynomial:
    return ring.constant(number.real, number.imaginary)
