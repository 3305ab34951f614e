"""Polynomials over F_p or F_{p^2}, multiplied out, so that two of them are equal only if their terms are.

A *unit* is a variable that is known not to be 0, such as the Z of a projective point. Its exponent may be negative.
"""

from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField

Coefficient = tuple[int, int]  # the real and the imaginary part, both below p
# The exponent of variable n is digit n in base 2^16, and may be negative. So adding two monomials multiplies them,
# and comparing two orders them lexicographically.
Monomial = int

_DIGIT_BITS = 16
_HIGHEST_DEGREE = 1 << _DIGIT_BITS - 2  # so that no exponent reaches the next digit
_MOST_PRODUCTS = 400_000  # of terms, in one product of polynomials


class Ring:
    def __init__(self, field: StatedField) -> None:
        self.field = field
        self.names: list[Hashable] = []
        self.units: set[int] = set()
        self._numbers: dict[Hashable, int] = {}

    def constant(self, real: int | Fraction, imaginary: int | Fraction = 0) -> "Polynomial":
        p = self.field.prime
        a, b = (part.numerator * pow(part.denominator, -1, p) % p for part in (real, imaginary))
        return Polynomial(self, {0: (a, b)} if a or b else {}, 0)

    def variable(self, name: Hashable, is_unit: bool = False) -> "Polynomial":
        """One name always gives the same variable."""
        if name not in self._numbers:
            self._numbers[name] = len(self.names)
            self.names.append(name)
            if is_unit:
                self.units.add(self._numbers[name])
        return Polynomial(self, {1 << _DIGIT_BITS * self._numbers[name]: (1, 0)}, 1)

    def unknown(self, is_unit: bool = False) -> "Polynomial":
        return self.variable(object(), is_unit)

    def conjugate_of(self, number: int) -> "Polynomial":
        """The conjugate of a variable is a variable of its own."""
        match self.names[number]:
            case ("conjugate", original):
                return self.variable(original)
            case name:
                return self.variable(("conjugate", name), number in self.units)


class Polynomial:
    """`degree` bounds the magnitude of every exponent."""

    __slots__ = ("degree", "ring", "terms")

    def __init__(self, ring: Ring, terms: dict[Monomial, Coefficient], degree: int) -> None:
        if degree > _HIGHEST_DEGREE:
            raise NotProved("a polynomial's degree is too high")
        self.ring, self.terms, self.degree = ring, terms, degree

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: "Polynomial | int") -> "Polynomial":
        return self._plus(1, self._lifted(other))

    def __sub__(self, other: "Polynomial | int") -> "Polynomial":
        return self._plus(-1, self._lifted(other))

    def __neg__(self) -> "Polynomial":
        return self * -1

    def __mul__(self, other: "Polynomial | int | Fraction") -> "Polynomial":
        other, field = self._lifted(other), self.ring.field
        if len(self.terms) * len(other.terms) > _MOST_PRODUCTS:
            raise NotProved("a polynomial is too large to multiply out")
        sums: dict[Monomial, Coefficient] = {}
        for first, (a, b) in self.terms.items():
            for second, (c, d) in other.terms.items():
                real, imaginary = sums.get(first + second, (0, 0))
                sums[first + second] = real + a * c + field.i_squared * b * d, imaginary + a * d + b * c
        reduced = ((monomial, (a % field.prime, b % field.prime)) for monomial, (a, b) in sums.items())
        terms = {monomial: value for monomial, value in reduced if value != (0, 0)}
        return Polynomial(self.ring, terms, self.degree + other.degree)

    def __pow__(self, exponent: int) -> "Polynomial":
        base, result = self if exponent >= 0 else self.reciprocal(), self.ring.constant(1)
        for _ in range(abs(exponent)):
            result *= base
        return result

    @property
    def is_constant(self) -> bool:
        return self.terms.keys() <= {0}

    @property
    def is_unit(self) -> bool:
        """Whether it is a product of units and of a constant that is not 0."""
        return len(self.terms) == 1 and self.variables() <= self.ring.units

    @property
    def leading_term(self) -> "Polynomial":
        return self._term(top := max(self.terms), self.terms[top])

    def variables(self) -> set[int]:
        return {number for monomial in self.terms for number, _ in _exponents(monomial)}

    def reciprocal(self) -> "Polynomial":
        if not self.is_unit:
            raise NotProved("it divides by what is not shown to differ from 0")
        return self._formal_reciprocal()

    def without_units(self) -> tuple["Polynomial", "Polynomial"]:
        """A unit and a cofactor whose product this is. Polynomials that differ by a unit get one cofactor."""
        exponents = [dict(_exponents(monomial)) for monomial in self.terms]
        common = sum(
            min(powers.get(number, 0) for powers in exponents) << _DIGIT_BITS * number
            for number in self.variables() & self.ring.units
        )
        unit = self._term(common, self.terms[max(self.terms)])
        return unit, self * unit.reciprocal()

    def conjugate(self) -> "Polynomial":
        total = self.ring.constant(0)
        for monomial, (real, imaginary) in self.terms.items():
            term = self.ring.constant(real, -imaginary)
            for number, exponent in _exponents(monomial):
                term *= self.ring.conjugate_of(number) ** exponent
            total += term
        return total if self.ring.field.degree == 2 else self

    def divided_by(self, divisor: "Polynomial") -> "Polynomial | None":
        """The quotient, if nothing remains and no exponent in it is negative."""
        if not divisor:
            return None
        quotient, rest, scale = self.ring.constant(0), self, divisor.leading_term._formal_reciprocal()
        while rest:
            if not _divides(max(divisor.terms), max(rest.terms)):
                return None
            term = rest.leading_term * scale
            quotient, rest = quotient + term, rest - term * divisor
        return quotient

    def modulo(self, equations: Sequence["Equation"]) -> "Polynomial":
        """A polynomial with the same values wherever the equations hold, and no multiple of a left side in it."""
        result = self
        while True:
            for left, right in equations:
                (lead,) = left.terms
                if high := {m - lead: value for m, value in result.terms.items() if _divides(lead, m)}:
                    result += Polynomial(self.ring, high, _degree(high)) * (right - left)
                    break
            else:
                return result

    def _lifted(self, other: "Polynomial | int | Fraction") -> "Polynomial":
        return other if isinstance(other, Polynomial) else self.ring.constant(other)

    def _plus(self, sign: int, other: "Polynomial") -> "Polynomial":
        terms, p = dict(self.terms), self.ring.field.prime
        for monomial, (c, d) in other.terms.items():
            a, b = terms.pop(monomial, (0, 0))
            if (value := ((a + sign * c) % p, (b + sign * d) % p)) != (0, 0):
                terms[monomial] = value
        return Polynomial(self.ring, terms, max(self.degree, other.degree))

    def _term(self, monomial: Monomial, coefficient: Coefficient) -> "Polynomial":
        return Polynomial(self.ring, {monomial: coefficient}, _degree({monomial: coefficient}))

    def _formal_reciprocal(self) -> "Polynomial":
        ((monomial, (a, b)),), field = self.terms.items(), self.ring.field
        scale = pow(a * a - field.i_squared * b * b, -1, field.prime)
        return self._term(-monomial, (a * scale % field.prime, -b * scale % field.prime))


Equation = tuple[Polynomial, Polynomial]  # a monomial, and what it equals


def _exponents(monomial: Monomial) -> Iterator[tuple[int, int]]:
    """The number and the exponent of each of its variables."""
    half = 1 << _DIGIT_BITS - 1
    while monomial:
        number = ((monomial & -monomial).bit_length() - 1) // _DIGIT_BITS
        exponent = ((monomial >> _DIGIT_BITS * number) + half) % (2 * half) - half
        yield number, exponent
        monomial -= exponent << _DIGIT_BITS * number


def _degree(terms: dict[Monomial, Coefficient]) -> int:
    return max((abs(exponent) for monomial in terms for _, exponent in _exponents(monomial)), default=0)


def _divides(divisor: Monomial, monomial: Monomial) -> bool:
    return all(exponent > 0 for _, exponent in _exponents(monomial - divisor))
