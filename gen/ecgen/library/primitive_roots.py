"""`--primitive-root`, read and checked as far as p - 1 factors."""

from collections.abc import Iterable, Mapping

from ecgen.errors import InputError, errors_about, excerpt
from ecgen.field.expression import parse_rational
from ecgen.field.plan import FieldType
from ecgen.field.primitive_roots import known_power


def read_primitive_roots(options: Iterable[str], fields: Mapping[str, FieldType]) -> dict[str, int]:
    primes = {kind: field.plan.prime for kind, field in fields.items() if field.degree == 1}
    roots: dict[str, int] = {}
    for option in options:
        with errors_about(f"--primitive-root {excerpt(option)}"):
            kind, root = _read(option, primes)
        if roots.setdefault(kind, root) != root:
            raise InputError(f"--primitive-root gives {kind} two different roots")
    return roots


def _read(option: str, primes: Mapping[str, int]) -> tuple[str, int]:
    label, _, text = option.rpartition("=")
    kind = label.strip().lower() or ("fe" if len(primes) == 1 else "")
    if kind not in primes:
        raise InputError(f"write {' or '.join(f'{known}=G' for known in primes)}")
    value, prime = parse_rational(text), primes[kind]
    if value.denominator != 1 or value % prime == 0:
        raise InputError("it must be an integer, and not 0 in the field")
    root = value.numerator % prime
    if exponent := known_power(root, prime):
        power = "a square" if exponent == 2 else f"a power with the exponent {exponent}"
        raise InputError(f"it is {power} in {kind}, so it generates only a subgroup")
    return kind, root
