"""Factoring with bounded effort. The bounds count steps, not time, so every machine gives one answer."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from flint import fmpz

from ecgen.field.element import power_modulo
from ecgen.field.primes import is_prime

TRIAL_BITS = 24
# The elliptic-curve method almost always finds a factor of this size, in a tenth of a second.
_SOUGHT_BITS = 38
_SHORT_BITS = 96  # a number this short is factored completely
_SOUGHT_BITS_IF_SHORT = 60


@dataclass(frozen=True)
class Factors:
    """A number's known prime factors, each with its exponent, and the `rest` that did not split, or 1.

    Every prime factor of the rest exceeds 2^TRIAL_BITS.
    """

    primes: Mapping[int, int]
    rest: int

    @property
    def complete(self) -> bool:
        return self.rest == 1


@dataclass(frozen=True)
class Bounded:
    """An integer of which it is only known that it lies from `low` to `high`."""

    low: int
    high: int

    @property
    def exact(self) -> bool:
        return self.low == self.high


def trial_division(number: int) -> Factors:
    """Every prime factor below 2^TRIAL_BITS, and no other."""
    # The product of all small primes shares with the number exactly its small prime factors.
    bits = min(TRIAL_BITS, number.bit_length())
    small = _small_primes_product(bits).gcd(number)
    primes: Counter[int] = Counter()
    for prime in (int(prime) for prime, _ in small.factor_smooth(_SOUGHT_BITS_IF_SHORT, proved=0)):
        while number % prime == 0:
            primes[prime] += 1
            number //= prime
    return Factors(primes, number)


def factor(number: int) -> Factors:
    """A short run of the elliptic-curve method. Trial division follows if a composite part is left."""
    primes: Counter[int] = Counter()
    rest, pending = 1, [number]
    while pending:
        part = pending.pop()
        bits = _SOUGHT_BITS_IF_SHORT if part.bit_length() <= _SHORT_BITS else _SOUGHT_BITS
        for found, exponent in fmpz(part).factor_smooth(bits, proved=0):
            if is_prime(divisor := int(found)):
                primes[divisor] += exponent
            elif (root := math.isqrt(divisor)) ** 2 == divisor:
                pending += [root] * 2 * exponent
            elif divisor < part and divisor.bit_length() <= _SHORT_BITS:
                pending += [divisor] * exponent
            else:
                rest *= divisor**exponent
    if rest > 1:
        small = trial_division(rest)
        primes.update(small.primes)
        rest = small.rest
    for prime in primes:
        while rest % prime == 0:
            primes[prime] += 1
            rest //= prime
    return Factors({**primes, rest: 1}, 1) if is_prime(rest) else Factors(primes, rest)


def largest_prime_factor(number: int) -> Bounded:
    factors = factor(number)
    known = max(factors.primes, default=1)
    if factors.complete:
        return Bounded(known, known)
    return Bounded(max(known, 1 << TRIAL_BITS), max(known, factors.rest >> TRIAL_BITS))


def known_index(base: int, prime: int, factors: Factors) -> int:
    """(prime - 1) / (the order of base modulo prime), as far as these factors of prime - 1 show it."""
    index = 1
    for divisor, exponent in factors.primes.items():
        for _ in range(exponent):
            if power_modulo(base, (prime - 1) // (index * divisor), prime) != 1:
                break
            index *= divisor
    return index


@cache
def _small_primes_product(bits: int) -> fmpz:
    return fmpz.primorial_ui(1 << bits)  # type: ignore[arg-type]
