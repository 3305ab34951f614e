"""Turns `--prime` into a checked prime."""

import hashlib
import itertools
import math
import re
from collections.abc import Iterable

from flint import fmpz

from ecgen.errors import InputError, excerpt
from ecgen.field.expression import parse_integer
from ecgen.field.shape import Kind, shape_of, trailing_zeros
from ecgen.names import NAMED_PRIMES, curve_tables, prime_advice, prime_expression

MAX_BITS = 2048

# What stands before a prime that is pasted from source code: `p =`, `const P: u64 =`, `p :=` or `#define P`.
_DECLARATION = re.compile(r"\A\s*(?:#\s*define\s+\w+\s|[A-Za-z_][\w :]{0,80}=)")
_TRIAL_DIVISION_LIMIT = 1 << 20
_SMALL_PRIMES_PRODUCT = math.lcm(*range(1, 2000))


def is_prime(number: int) -> bool:
    """Baillie-PSW: exact below 2^64, and no composite is known to pass."""
    return bool(fmpz(number).is_probable_prime())


def read_prime(text: str) -> int:
    """The prime that an expression or a name stands for. A curve's name stands for that of its field."""
    text = _DECLARATION.sub("", text, count=1)
    is_name = re.fullmatch(r"\s*[A-Za-z][\w -]*", text) and not _is_bare_hex(text)
    expression = prime_expression(text) if is_name else text
    if expression is None:
        raise InputError(f"no prime is named {excerpt(text)}; {prime_advice(text)}")
    number = parse_integer(expression)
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
    """A short name that depends on the value alone. A library takes it by default."""
    bits = prime.bit_length()
    if shape_of(prime).kind in (Kind.MERSENNE, Kind.PSEUDO_MERSENNE) and (1 << bits) - prime < 1 << 32:
        return f"p{bits}_{(1 << bits) - prime}"
    for name, expression in NAMED_PRIMES.items():
        if parse_integer(expression) == prime:
            return name.replace("-", "_")
    if bits <= 32:
        return f"f{prime}"
    return f"p{bits}_x{hashlib.sha256(hex(prime).encode()).hexdigest()[:6]}"


def spell_prime(prime: int) -> str:
    """A spelling that users recognise and `read_prime` reads: a built-in curve's, that of its shape, or its name."""
    curves = {name: table["prime"] for name, table in curve_tables().items()}
    spelling = next((text for text in curves.values() if parse_integer(text) == prime), "0x")
    spelling = shape_of(prime).spelling if spelling.startswith("0x") else spelling
    if not spelling.startswith("0x"):
        return spelling
    named = (*NAMED_PRIMES.items(), *curves.items())
    return next((name for name, text in named if parse_integer(text) == prime), spelling)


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
