"""The coordinate systems, or *forms*, in which a few field elements hold a point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ecgen.prove.group.ring import Polynomial

Coordinates = Sequence[Polynomial]


@dataclass(frozen=True, eq=False)
class PointForm:
    """`write` takes x, y, a scale z that is not 0, and the curve's b or d. `read` gives X, Y and Z back."""

    name: str
    length: int
    write: Callable[[Polynomial, Polynomial, Polynomial, Polynomial], Coordinates]
    read: Callable[[Coordinates], Coordinates] = lambda values: values[:3]


def _with_z_of_one(values: Coordinates) -> Coordinates:
    return *values[:2], values[0].ring.constant(1)


def _uncached(values: Coordinates) -> Coordinates:
    difference, total, twice_z = values[:3]
    return [part * Fraction(1, 2) for part in (total - difference, total + difference, twice_z)]


# On a Weierstrass curve. Jacobian coordinates hold the identity as any three with Z = 0, and homogeneous ones as
# (0 : z : 0). The other forms cannot.
AFFINE = PointForm("affine", 2, lambda x, y, _z, _b: (x, y), _with_z_of_one)
JACOBIAN = PointForm("Jacobian", 3, lambda x, y, z, _b: (x * z**2, y * z**3, z))
HOMOGENEOUS = PointForm("homogeneous", 3, lambda x, y, z, _b: (x * z, y * z, z))
CHUDNOVSKY = PointForm("Chudnovsky", 5, lambda x, y, z, _b: (x * z**2, y * z**3, z, z**2, z**3))

# On an Edwards curve. Only projective coordinates hold its points at infinity, as (z : 0 : 0) and (0 : z : 0).
PROJECTIVE = PointForm("projective", 3, lambda x, y, z, _d: (x * z, y * z, z))
EXTENDED = PointForm("extended", 4, lambda x, y, z, _d: (x * z, y * z, z, x * y * z))
CACHED = PointForm(
    "cached", 4, lambda x, y, z, d: ((y - x) * z, (y + x) * z, z * 2, d * x * y * z * 2), _uncached
)
CACHED_AFFINE = PointForm(
    "cached affine",
    3,
    lambda x, y, _z, d: (y - x, y + x, d * x * y * 2),
    lambda values: _uncached([*values[:2], values[0].ring.constant(2)]),
)
