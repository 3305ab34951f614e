"""Points as sums of multiples of a few base points, with coefficients that depend on the bits of a secret.

A scalar k is recoded into *parts* K_0, K_1, ..., odd integers with k = K_0 + K_1 lambda + ... modulo the order. A
part of n bits b_i stands for the sum of (2 b_i - 1) 2^i, so each of its bits adds or subtracts a power of two. A
coefficient is therefore a sum of *signs* (-1)^b with integer weights, and so is every value that a running sum takes.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ecgen.prove.core.listing import NotProved
from ecgen.prove.group.bits import CLEAR, SET, Bit


class BasePoint:
    """A point of the curve about which nothing is known, or the generator."""


@dataclass(frozen=True)
class SecretScalar:
    """An unknown integer, named after where it comes from."""

    source: Hashable


@dataclass(frozen=True, eq=False)
class Recoding:
    """The parts of a scalar. Each has `length` bits, and part j is at most bounds[j] in magnitude."""

    scalar: SecretScalar
    length: int
    bounds: tuple[int, ...]

    def bit(self, part: int, position: int) -> Bit:
        return frozenset([((self, part), position)])


class PointTerm(NamedTuple):
    """lambda^power times the base, times a scalar or the sign (-1)^bit. The bit never contains the constant 1."""

    base: BasePoint
    power: int = 0  # of lambda, the factor by which the endomorphism multiplies a point
    factor: Bit | SecretScalar = CLEAR


class Multiple:
    """A sum of terms with integer weights. With none, it is the identity."""

    def __init__(
        self, terms: Iterable[tuple[PointTerm, int]] = (), start: Mapping[PointTerm, int] | None = None
    ) -> None:
        self.terms = dict(start or {})
        for term, weight in terms:
            if total := self.terms.pop(term, 0) + weight:
                self.terms[term] = total

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Multiple) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: "Multiple") -> "Multiple":
        return Multiple(other.terms.items(), self.terms)

    def __sub__(self, other: "Multiple") -> "Multiple":
        return self + other * -1

    def __mul__(self, factor: int | SecretScalar) -> "Multiple":
        if isinstance(factor, int):
            return Multiple(start={term: weight * factor for term, weight in self.terms.items() if factor})
        if any(term.factor != CLEAR for term in self.terms):
            raise NotProved("it multiplies one secret by another")
        return Multiple((term._replace(factor=factor), weight) for term, weight in self.terms.items())

    def negated_if(self, bit: Bit) -> "Multiple":
        sign, terms = -1 if bit >= SET else 1, []
        for (base, power, factor), weight in self.terms.items():
            if isinstance(factor, SecretScalar):
                raise NotProved("it negates a product by a whole scalar under a secret bit")
            terms.append((PointTerm(base, power, factor ^ (bit - SET)), sign * weight))
        return Multiple(terms)

    def times_bit(self, bit: Bit) -> "Multiple":
        """The point if the bit is set, and else the identity. As a number, a bit is (1 - its sign) / 2."""
        if any(weight % 2 for weight in self.terms.values()):
            raise NotProved("the entries of a table are an odd multiple apart")
        half = Multiple((term, weight // 2) for term, weight in self.terms.items())
        return half - half.negated_if(bit)

    def times_lambda(self) -> "Multiple":
        return Multiple((term._replace(power=term.power + 1), weight) for term, weight in self.terms.items())


@functools.lru_cache(maxsize=4096)
def recoded_bit(factor: Bit | SecretScalar) -> tuple[Recoding, int, int] | None:
    """The recoding, the part and the position, if this is the sign of one bit of a part."""
    if isinstance(factor, frozenset) and len(factor) == 1:
        match next(iter(factor)):
            case ((Recoding() as recoding, int(part)), int(position)):
                return recoding, part, position
    return None


def is_never_zero(weights: Mapping[Bit, int]) -> bool:
    """Whether a sum of signs with these weights is shown not to be 0. The weights alone settle its parity."""
    divisor = math.gcd(*weights.values())
    return divisor != 0 and sum(weights.values()) // divisor % 2 == 1


def greatest_magnitude(weights: Mapping[Bit, int]) -> int:
    """Bounds the magnitude of a sum of signs with these weights.

    Adding up the weights is too coarse for a running sum. That holds the bits of a part K from some position t up,
    which stand for an odd number H with K = 2^t H + L and |L| < 2^t. So the bound of K gives one of H.
    """
    total = sum(map(abs, weights.values()))
    parts: dict[tuple[Recoding, int], dict[int, int]] = defaultdict(dict)  # the weights by position
    for bit, weight in weights.items():
        if found := recoded_bit(bit):
            parts[found[:2]][found[2]] = weight
    for (recoding, part), by_position in parts.items():
        lowest = recoding.length - 1
        weight = by_position.get(lowest, 0)
        covered = abs(weight)
        while weight and by_position.get(lowest - 1, 0) * 2 == weight:
            lowest, weight = lowest - 1, weight >> 1
            covered += abs(weight)
        total -= max(0, covered - abs(weight) * (recoding.bounds[part] >> lowest | 1))
    return total
