"""F_p and F_{p^2} on Python integers, written apart from the generator."""

import functools
import itertools
from dataclasses import dataclass

from flint import fmpz  # for quicker powers


@functools.cache
def i_squared(p):
    return -1 if p % 4 == 3 else next(n for n in itertools.count(2) if pow(n, p // 2, p) != 1)


@dataclass(unsafe_hash=True, slots=True)  # a frozen one takes three times as long to make
class Number:
    prime: int
    parts: tuple[int, ...]

    def like(self, *parts):
        p = self.prime
        if len(self.parts) == 1:
            return Number(p, (parts[0] % p,))
        return Number(p, (parts[0] % p, parts[1] % p if len(parts) > 1 else 0))

    def lift(self, other):
        return other if isinstance(other, Number) else self.like(other)

    def __bool__(self):
        return any(self.parts)

    def __add__(self, other):
        return self.like(*[a + b for a, b in zip(self.parts, self.lift(other).parts, strict=True)])

    def __mul__(self, other):
        other = self.lift(other)
        if len(self.parts) == 1:
            return self.like(self.parts[0] * other.parts[0])
        (a, b), (c, d) = self.parts, other.parts
        return self.like(a * c + i_squared(self.prime) * b * d, a * d + b * c)

    def __neg__(self):
        return self.like(*[-part for part in self.parts])

    def __sub__(self, other):
        return self.like(*[a - b for a, b in zip(self.parts, self.lift(other).parts, strict=True)])

    def __rsub__(self, other):
        return -self + other

    def __truediv__(self, divisor):
        return self * pow(divisor, -1, self.prime)

    def __pow__(self, exponent):
        if exponent == 0:
            return self.like(1)
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    __radd__, __rmul__ = __add__, __mul__

    def conj(self):
        return self.like(self.parts[0], *(-part for part in self.parts[1:]))

    def is_square(self):
        norm = self.parts[0] if len(self.parts) == 1 else (self * self.conj()).parts[0]
        return pow(fmpz(norm), self.prime // 2, self.prime) <= 1


ARITHMETIC = {
    "add": lambda a, b: [a + b],
    "sub": lambda a, b: [a - b],
    "mul": lambda a, b: [a * b],
    "neg": lambda a: [-a],
    "sqr": lambda a: [a * a],
    "mul2": lambda a: [2 * a],
    "mul3": lambda a: [3 * a],
    "div2": lambda a: [a / 2],
    "dblsub": lambda a, b: [a - 2 * b],
    "subdblsub": lambda a, b, c: [a - b, a - b - 2 * c],
    "subsub": lambda a, b, c: [a - b - c],
    "addsub": lambda a, b, c: [a + b - c],
    "sumdiff": lambda a, b: [a + b, a - b],
    "sub2": lambda a, b, c, d: [a - b, c - d],
    "mul3div2": lambda a: [3 * a / 2],
    "mul2mul3": lambda a: [2 * a, 3 * a],
}
