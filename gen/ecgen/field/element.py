"""The arithmetic of F_p and F_{p^2} that the generator uses for public values. Nothing here is constant-time.

An element is a pair of Python integers, so it can be hashed and pickled. FLINT does what is costly: powers,
inverses and roots. The prover has an arithmetic of its own, so that one mistake cannot be made on both sides.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property

from flint import fmpz, fmpz_mod_poly_ctx, fq_default, fq_default_ctx, fq_default_poly_ctx

from ecgen.field.plan import FieldType, imaginary_square


@dataclass(frozen=True)
class Field:
    """Calling a field makes an element: `field(3)`, `field(Fraction(4, 5))`, `field(2, 1)` for 2 + i."""

    prime: int
    degree: int = 1
    non_residue: int | None = None  # i^2, if that is not the default

    def __call__(self, real: int | Fraction, imaginary: int | Fraction = 0) -> "Element":
        if imaginary and self.degree == 1:
            raise ValueError("an element of F_p has no imaginary part")
        if type(real) is int and type(imaginary) is int:
            return Element(self, real, imaginary)
        parts = (part.numerator * pow(part.denominator, -1, self.prime) for part in (real, imaginary))
        return Element(self, *parts)

    @classmethod
    def of(cls, field: FieldType) -> "Field":
        """The values that a type of the C API holds."""
        return cls(field.plan.prime, field.degree, field.plan.non_residue if field.degree == 2 else None)

    @property
    def size(self) -> int:
        return self.prime if self.degree == 1 else self.prime * self.prime

    @cached_property
    def i_squared(self) -> int:
        return imaginary_square(self.prime, self.non_residue)

    @cached_property
    def non_square(self) -> "Element":
        """The first of 1, 2, ... (over F_{p^2}: 1+i, 2+i, ...) that is no square."""
        return next(x for x in self.walk() if not x.is_square())

    def walk(self) -> Iterator["Element"]:
        """1, 2, ..., p, or over F_{p^2} 1+i, 2+i, ..., p+i: the order in which defaults are sought."""
        return (Element(self, real, self.degree - 1) for real in range(1, self.prime + 1))

    def elements(self) -> Iterator["Element"]:
        return (Element(self, n, n // self.prime) for n in range(self.size))

    def roots(self, coefficients: Sequence["Element"]) -> list["Element"]:
        """The distinct roots of a polynomial, the smallest first. Its constant term comes first."""
        if not any(coefficients):
            raise ValueError("every element is a root of the zero polynomial")
        if len(coefficients) == 2 and coefficients[1]:
            return [-coefficients[0] / coefficients[1]]
        lifted = [_to_flint(self(term.real, term.imaginary)) for term in coefficients]
        polynomial = fq_default_poly_ctx(_flint_field(self))(lifted)  # type: ignore[arg-type]
        return sorted(_from_flint(self, root) for root, _ in polynomial.roots())


class Element:
    """real + imaginary*i, both in [0, p). Integers mix in as operands; `<` compares real parts first."""

    __slots__ = ("field", "imaginary", "real")

    def __init__(self, field: Field, real: int, imaginary: int = 0) -> None:
        self.field = field
        self.real = real % field.prime
        self.imaginary = imaginary % field.prime

    @property
    def parts(self) -> tuple[int, ...]:
        """One integer over F_p, two over F_{p^2}."""
        return (self.real, self.imaginary)[: self.field.degree]

    def __repr__(self) -> str:
        return str(self.real) if self.field.degree == 1 else f"[{self.real}, {self.imaginary}]"

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Element):
            return self.real == other.real and self.imaginary == other.imaginary
        return not self - other if isinstance(other, int) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.real, self.imaginary))

    def __lt__(self, other: "Element") -> bool:
        return self.parts < other.parts

    def __bool__(self) -> bool:
        return bool(self.real or self.imaginary)

    def __neg__(self) -> "Element":
        return Element(self.field, -self.real, -self.imaginary)

    def __add__(self, other: "Element | int") -> "Element":
        if isinstance(other, int):
            return Element(self.field, self.real + other, self.imaginary)
        return Element(self.field, self.real + other.real, self.imaginary + other.imaginary)

    def __sub__(self, other: "Element | int") -> "Element":
        if isinstance(other, int):
            return Element(self.field, self.real - other, self.imaginary)
        return Element(self.field, self.real - other.real, self.imaginary - other.imaginary)

    def __rsub__(self, other: int) -> "Element":
        return -self + other

    def __mul__(self, other: "Element | int") -> "Element":
        if isinstance(other, int):
            return Element(self.field, self.real * other, self.imaginary * other)
        if self.field.degree == 1:
            return Element(self.field, self.real * other.real)
        return Element(
            self.field,
            self.real * other.real + self.field.i_squared * self.imaginary * other.imaginary,
            self.real * other.imaginary + self.imaginary * other.real,
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __mod__(self, _prime: object) -> "Element":
        """Already reduced. This lets one formula run on elements and on bare integers."""
        return self

    def __truediv__(self, other: "Element | int") -> "Element":
        return self * (self.field(other) if isinstance(other, int) else other).inverse()

    def __rtruediv__(self, other: int) -> "Element":
        return self.inverse() * other

    def __pow__(self, exponent: int) -> "Element":
        if exponent < 0:
            return self.inverse() ** -exponent
        if not self.imaginary:
            return Element(self.field, power_modulo(self.real, exponent, self.field.prime))
        return _from_flint(self.field, _to_flint(self) ** (exponent % (self.field.size - 1)))

    def conjugate(self) -> "Element":
        return Element(self.field, self.real, -self.imaginary)

    def norm(self) -> int:
        """The norm to F_p."""
        return self.real if self.field.degree == 1 else (self * self.conjugate()).real

    def inverse(self) -> "Element":
        inverse = power_modulo(self.norm(), -1, self.field.prime)
        return Element(self.field, inverse) if self.field.degree == 1 else self.conjugate() * inverse

    def is_square(self) -> bool:
        """0 is a square."""
        return fmpz(self.norm()).jacobi(self.field.prime) >= 0

    def is_odd(self) -> bool:
        """The parity of the first part that is not 0, as `sgn0` in RFC 9380."""
        return (self.real or self.imaginary) % 2 == 1

    def sqrt(self) -> "Element | None":
        """The smaller of its square roots, or None for a non-square."""
        if not self.is_square():
            return None
        if self.field.degree == 1:
            root = Element(self.field, int(fmpz(self.real).sqrtmod(_checked_prime(self.field.prime))))
        else:
            root = _from_flint(self.field, _to_flint(self).sqrt())
        return min(root, -root)


def power_modulo(base: int, exponent: int, modulus: int) -> int:
    """Python's `pow`, about eight times as fast. Raises ZeroDivisionError where FLINT would end the process."""
    if exponent < 0 and fmpz(base).gcd(modulus) != 1:
        raise ZeroDivisionError(f"{base} has no inverse modulo {modulus}")
    return int(pow(fmpz(base), exponent, modulus))


@cache
def _checked_prime(modulus: int) -> int:
    """The modulus, if it is an odd prime. FLINT takes that on trust, and may end the process or hang if it is not."""
    if modulus < 3 or not fmpz(modulus).is_probable_prime():
        raise ValueError(f"{modulus} is not an odd prime")
    return modulus


@cache
def _flint_field(field: Field) -> fq_default_ctx:
    """The field as FLINT has it. Its own checks are turned off, as it would take seconds to prove the prime."""
    prime = _checked_prime(field.prime)
    if field.degree == 1:
        return fq_default_ctx(prime, 1, check_prime=False)
    if Field(prime)(field.i_squared).is_square():
        raise ValueError(f"{field.i_squared} is a square modulo {prime}, so it cannot be i^2")
    modulus = fmpz_mod_poly_ctx(prime)([-field.i_squared, 0, 1])
    return fq_default_ctx(prime, modulus=modulus, check_prime=False, check_modulus=False)


def _to_flint(element: Element) -> fq_default:
    return _flint_field(element.field)(list(element.parts))  # type: ignore[arg-type]


def _from_flint(field: Field, value: fq_default) -> Element:
    return Element(field, *map(int, value.to_list()))


def reconstructed(value: int, modulus: int, limit: int) -> tuple[int, int]:
    """A numerator from 0 to `limit`, and the least denominator with which it is congruent to the value.

    This is the extended Euclidean algorithm, stopped early. The denominator may be negative.
    """
    (previous, numerator), (earlier, denominator) = (modulus, value), (0, 1)
    while numerator > limit:
        quotient = previous // numerator
        previous, numerator = numerator, previous - quotient * numerator
        earlier, denominator = denominator, earlier - quotient * denominator
    return numerator, denominator
