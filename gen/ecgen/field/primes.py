"""Turns `--prime` into a checked prime."""

import difflib
import hashlib
import itertools
import math
import re
from collections.abc import Iterable

from ecgen.errors import InputError, excerpt
from ecgen.field.expression import parse_integer
from ecgen.field.shape import Kind, shape_of, trailing_zeros

MAX_BITS = 2048

NAMED_PRIMES = {
    "p192": "2^192-2^64-1",
    "p224": "2^224-2^96+1",
    "p256": "2^256-2^224+2^192+2^96-1",
    "p384": "2^384-2^128-2^96+2^32-1",
    "p521": "2^521-1",
    "curve25519": "2^255-19",
    "curve448": "2^448-2^224-1",
    "secp256k1": "2^256-2^32-977",
    "sm2": "2^256-2^224-2^96+2^64-1",
    "poly1305": "2^130-5",
    "goldilocks": "2^64-2^32+1",
    "bn254": "36*4965661367192848881^4+36*4965661367192848881^3+24*4965661367192848881^2"
    "+6*4965661367192848881+1",
    "bls12-381": "(0xd201000000010000+1)^2*(0xd201000000010000^4-0xd201000000010000^2+1)/3"
    "-0xd201000000010000",
    "bls12-381-r": "0xd201000000010000^4-0xd201000000010000^2+1",
    "p434": "2^216*3^137-1",
    "p503": "2^250*3^159-1",
    "p751": "2^372*3^239-1",
}

_TRIAL_DIVISION_LIMIT = 1 << 20
_SMALL_PRIMES_PRODUCT = math.lcm(*range(1, 2000))


def is_prime(number: int) -> bool:
    """Baillie-PSW: exact below 2^64, and no composite is known to pass."""
    if number > 2000 and not _may_be_prime(number):
        return False
    from sympy import isprime  # slow to load

    return bool(isprime(number))


def _may_be_prime(number: int) -> bool:
    return math.gcd(number, _SMALL_PRIMES_PRODUCT) == 1 and pow(2, number - 1, number) == 1


def _named(text: str) -> str | None:
    key = re.sub(r"[-_ ]", "", text.lower())
    return next((name for name in NAMED_PRIMES if name.replace("-", "") == key), None)


def read_prime(text: str) -> int:
    """The prime that an expression or a name stands for."""
    name = _named(text)
    if name is None and re.fullmatch(r"\s*[A-Za-z][\w -]*", text) and not _is_bare_hex(text):
        close = difflib.get_close_matches(text[:40].lower(), NAMED_PRIMES, n=1)
        hint = f"did you mean {close[0]}? " if close else ""
        raise InputError(f"no prime is named {excerpt(text)}; {hint}`ecgen list` shows the names")
    number = parse_integer(NAMED_PRIMES[name] if name else text)
    if number < 5:
        raise InputError(f"{excerpt(text)} is out of range: the prime must be at least 5")
    if number.bit_length() > MAX_BITS:
        raise InputError(f"{excerpt(text)} is out of range: {number.bit_length()} bits, at most {MAX_BITS}")
    if not is_prime(number):
        raise InputError(f"{excerpt(text)} is not prime{_factor_note(number)}{_neighbour_note(number)}")
    return number


def _is_bare_hex(text: str) -> bool:
    return re.fullmatch(r"[0-9a-fA-F\s]{16,}", text) is not None


def default_name(prime: int) -> str:
    """A short C identifier that depends on the value alone."""
    bits = prime.bit_length()
    if shape_of(prime).kind in (Kind.MERSENNE, Kind.PSEUDO_MERSENNE) and (1 << bits) - prime < 1 << 32:
        return f"p{bits}_{(1 << bits) - prime}"
    for name, expression in NAMED_PRIMES.items():
        if parse_integer(expression) == prime:
            return name.replace("-", "_")
    if bits <= 32:
        return f"f{prime}"
    return f"p{bits}_x{hashlib.sha256(hex(prime).encode()).hexdigest()[:6]}"


def _factor_note(number: int) -> str:
    divisors = itertools.chain([2], range(3, min(_TRIAL_DIVISION_LIMIT, math.isqrt(number) + 1), 2))
    factor = next((d for d in divisors if number % d == 0), None)
    return f": it is divisible by {factor}" if factor else ""


def _neighbour_note(number: int) -> str:
    """The nearest primes below and above that keep the shape, as far as a bounded search finds them."""
    bits = number.bit_length()
    friendly = shape_of(number).kind is Kind.MONTGOMERY_FRIENDLY
    step = 1 << (trailing_zeros(number + 1) if friendly else 0)
    # A test costs about bits^3, and the answer has to come at once.
    tests = min(2000, 16 * (MAX_BITS**3 // bits**3))
    found = []
    for direction in (-step, step):
        candidates = itertools.takewhile(
            lambda n: n >= 5 and (bits <= 32 or n.bit_length() == bits),
            itertools.count(number + direction, direction),
        )
        prime = _first_prime(candidates, tests)
        if prime:
            found.append(_spell_near(prime, number))
    return f"; nearest of that shape: {' and '.join(found)}" if found else ""


def _first_prime(candidates: Iterable[int], tests: int) -> int | None:
    sieved = (n for n in candidates if n < 2000 or math.gcd(n, _SMALL_PRIMES_PRODUCT) == 1)
    return next((n for n in itertools.islice(sieved, tests) if is_prime(n)), None)


def _spell_near(prime: int, number: int) -> str:
    if prime.bit_length() <= 32:
        return str(prime)
    spelling = shape_of(prime).spelling
    return spelling if len(spelling) < 70 or abs(prime - number) >> 32 else f"that number {prime - number:+}"
