"""Exact rational functions over Q or F_p, on SymPy's sparse polynomials, within a limit on terms.

A function is kept as a constant times powers of polynomials. Products and quotients only add exponents, and
a sum expands only what its terms do not share, so the denominators of a group law cancel without any gcd.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from sympy import ZZ, Symbol
from sympy.polys.rings import PolyRing

from ecgen.field.expression import bits
from ecgen.formula.expand import residue
from ecgen.script.constants import power_exceeds

Polynomial: TypeAlias = Any  # a PolyElement; SymPy has no types

MAX_VARIABLES = 1_000
_MAX_POWER = 1 << 24
_MAX_COEFFICIENT_BITS = 1 << 17


class TooLargeError(Exception):
    """The exact computation would pass a limit."""


class TermBudget:
    """Counts the terms formed, so that a verdict never depends on the machine's speed."""

    def __init__(self, terms: int) -> None:
        self.terms = terms

    def spend(self, terms: int) -> None:
        if terms > self.terms:
            raise TooLargeError
        self.terms -= terms


@dataclass(frozen=True, slots=True)
class RationalFunction:
    """A coefficient times powers of polynomials. `factors` has (index into `algebra.bases`, exponent), sorted."""

    algebra: "RationalFunctions"
    coefficient: Fraction
    factors: tuple[tuple[int, int], ...] = ()

    @property
    def numerator(self) -> list[int]:
        return [base for base, exponent in self.factors if exponent > 0]

    @property
    def denominator(self) -> list[int]:
        return [base for base, exponent in self.factors if exponent < 0]

    def __neg__(self) -> "RationalFunction":
        return self.algebra.function(-self.coefficient, dict(self.factors))

    def __add__(self, other: "RationalFunction") -> "RationalFunction":
        return self.algebra.sum(self, other)

    def __sub__(self, other: "RationalFunction") -> "RationalFunction":
        return self + -other

    def __mul__(self, other: "RationalFunction") -> "RationalFunction":
        exponents = dict(self.factors)
        for base, exponent in other.factors:
            exponents[base] = exponents.get(base, 0) + exponent
        self.algebra.budget.spend(len(exponents) // 8)
        return self.algebra.function(self.coefficient * other.coefficient, exponents)

    def __truediv__(self, other: "RationalFunction") -> "RationalFunction":
        return self * other**-1

    def __pow__(self, exponent: int) -> "RationalFunction":
        if self.algebra.prime:
            coefficient = Fraction(pow(self.coefficient.numerator, exponent, self.algebra.prime))
        elif power_exceeds(self.coefficient, exponent, _MAX_COEFFICIENT_BITS):
            raise TooLargeError
        else:
            coefficient = self.coefficient**exponent
        return self.algebra.function(coefficient, {base: old * exponent for base, old in self.factors})


class RationalFunctions:
    """Makes rational functions, and computes with their polynomials.
    `bases` lists the polynomials that have come up as factors, the variables first.

    Coefficients modulo p are plain integers, which is much faster than SymPy's finite fields.
    """

    def __init__(self, variables: int, prime: int | None, budget: TermBudget) -> None:
        if variables > MAX_VARIABLES:
            raise TooLargeError
        self.prime = prime
        self.budget = budget
        self.ring = PolyRing([Symbol(f"v{index}") for index in range(max(variables, 1))], ZZ)
        self.bases: list[Polynomial] = list(self.ring.gens)
        self._indices: dict[frozenset[Any], int] = {}
        self._sums: dict[tuple[RationalFunction, RationalFunction], RationalFunction] = {}
        self._powers: dict[tuple[int, int], Polynomial] = {}
        self._term_weight = 1 + variables // 32

    def function(self, coefficient: Fraction, exponents: dict[int, int]) -> RationalFunction:
        """The coefficient times each base to its exponent."""
        if self.prime:
            coefficient = Fraction(residue(coefficient, self.prime))
        if bits(coefficient) > _MAX_COEFFICIENT_BITS or any(abs(e) > _MAX_POWER for e in exponents.values()):
            raise TooLargeError
        factors = sorted((base, exponent) for base, exponent in exponents.items() if exponent)
        return RationalFunction(self, coefficient, tuple(factors) if coefficient else ())

    def base(self, index: int) -> RationalFunction:
        return RationalFunction(self, Fraction(1), ((index, 1),))

    def sum(self, f: RationalFunction, g: RationalFunction) -> RationalFunction:
        if not f.coefficient or not g.coefficient:
            return f if f.coefficient else g
        if (f, g) not in self._sums:
            left, right = dict(f.factors), dict(g.factors)
            shared = {base: min(left.get(base, 0), right.get(base, 0)) for base in left | right}
            scale = math.lcm(f.coefficient.denominator, g.coefficient.denominator)
            total = self.ring.zero
            for term, exponents in ((f, left), (g, right)):
                rest = [self._power(base, exponents.get(base, 0) - least) for base, least in shared.items()]
                total += self.multiply([self.ring(int(term.coefficient * scale)), *rest])
            self._sums[f, g] = self.function(Fraction(1, scale), shared) * self.factored(total)
        return self._sums[f, g]

    def factored(self, polynomial: Polynomial) -> RationalFunction:
        """The polynomial as a function: its content, the variables that divide it, and the rest as one of `bases`."""
        polynomial = self._reduced(polynomial)
        if not polynomial:
            return RationalFunction(self, Fraction(0))
        self.budget.spend(len(polynomial) * self._term_weight)
        divisor = tuple(map(min, zip(*polynomial, strict=True)))
        exponents = dict(enumerate(divisor))
        content = int(polynomial.LC)
        if len(polynomial) > 1:
            if self.prime:
                inverse = pow(content, -1, self.prime)
                terms = {m: c * inverse % self.prime for m, c in polynomial.items()}
            else:
                content = math.gcd(*polynomial.values()) * (1 if content > 0 else -1)
                terms = {m: c // content for m, c in polynomial.items()}
            if any(divisor):
                terms = {self.ring.monomial_ldiv(m, divisor): c for m, c in terms.items()}
            base = self._indices.setdefault(frozenset(terms.items()), len(self.bases))
            if base == len(self.bases):
                self.bases.append(polynomial.new(terms))
            exponents[base] = 1
        return self.function(Fraction(content), exponents)

    def multiply(self, polynomials: Iterable[Polynomial]) -> Polynomial:
        result, *others = sorted(polynomials, key=len)
        for other in others:
            if not result or not other:
                return self.ring.zero
            size = _coefficient_bits(result) * _coefficient_bits(other)
            self.budget.spend(len(result) * len(other) * (self._term_weight + (size >> 18)))
            result = self._reduced(result * other)
        return result

    def pseudo_remainder(self, f: Polynomial, divisor: Polynomial, variable: int) -> Polynomial:
        """The remainder, in one variable, of f times a power of the divisor's leading coefficient."""
        degree, initial = self.leading(divisor, variable)
        while f and (top := self.leading(f, variable))[0] >= degree:
            shift = self.ring.gens[variable] ** (top[0] - degree)
            f = self._reduced(self.multiply([f, initial]) - self.multiply([top[1], shift, divisor]))
        return f

    def leading(self, f: Polynomial, variable: int) -> tuple[int, Polynomial]:
        """The degree in a variable, and the coefficient of that power."""
        degree = f.degree(variable)
        return degree, f.coeff_wrt(variable, degree)

    def degrees(self, base: int) -> Sequence[int]:
        return tuple(self.bases[base].degrees())

    def _power(self, base: int, exponent: int) -> Polynomial:
        if exponent < 2 or len(self.bases[base]) == 1:
            return self.bases[base] ** exponent
        if (base, exponent) not in self._powers:
            half = self._power(base, exponent // 2)
            self._powers[base, exponent] = self.multiply([half, self._power(base, exponent - exponent // 2)])
        return self._powers[base, exponent]

    def _reduced(self, f: Polynomial) -> Polynomial:
        prime = self.prime
        return f.new({m: r for m, c in f.items() if (r := c % prime)}) if prime else f


def _coefficient_bits(f: Polynomial) -> int:
    return int(max(map(abs, f.values()))).bit_length()
