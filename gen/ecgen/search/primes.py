"""The deterministic choice of primes of Bos, Costello, Longa and Naehrig (NUMS, section 2)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ecgen.errors import InputError, excerpt
from ecgen.field.primes import MAX_BITS, is_prime

MIN_BITS = 3
SHAPES = ("pseudo-mersenne", "montgomery-friendly")


@dataclass(frozen=True)
class FoundPrime:
    value: int
    spelling: str


def parse_bits(text: str) -> range:
    """`256`, or both ends of a range: `500-512`, `500..512`, `500:512`."""
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:(?:-|–|\.\.|:)\s*([0-9]{1,9})\s*)?", text)
    if not match:
        raise InputError(f"--bits {excerpt(text)}: write a number or a range, such as 256 or 500-512")
    first, last = int(match[1]), int(match[2] or match[1])
    if first > last:
        raise InputError(f"--bits {text}: the range runs backwards; write {last}-{first}")
    if first < MIN_BITS or last > MAX_BITS:
        raise InputError(f"--bits {text} is out of range: primes have {MIN_BITS} to {MAX_BITS} bits")
    return range(first, last + 1)


def find_primes(bits: int, shape: str, mod4: int | None = 3, count: int = 1) -> list[FoundPrime]:
    """The first `count` primes of exactly this length; fewer if the shape has no more."""
    if shape not in SHAPES:
        raise InputError(f"unknown shape {excerpt(shape)}; use {' or '.join(SHAPES)}")
    if shape == "montgomery-friendly" and mod4 == 1:
        raise InputError("a Montgomery-friendly prime is always 3 mod 4; leave out --mod4 1")
    walk = _pseudo_mersenne(bits) if shape == "pseudo-mersenne" else _montgomery_friendly(bits)
    return list(islice((n for n in walk if mod4 in (None, n.value % 4) and is_prime(n.value)), count))


def _pseudo_mersenne(bits: int) -> Iterator[FoundPrime]:
    for gamma in range(1, 1 << bits - 1, 2):
        yield FoundPrime((1 << bits) - gamma, f"2^{bits}-{gamma}")


def _montgomery_friendly(bits: int) -> Iterator[FoundPrime]:
    """2^alpha*(2^beta - gamma) - 1: the greatest multiple of 8 for alpha, then the least gamma."""
    for alpha in range((bits - 1) // 8 * 8, 0, -8):
        beta = bits - alpha
        for gamma in range(1, 1 << beta - 1):
            if gamma % 256:  # the others came up with the previous alpha
                yield FoundPrime((((1 << beta) - gamma) << alpha) - 1, f"2^{alpha}*(2^{beta}-{gamma})-1")
