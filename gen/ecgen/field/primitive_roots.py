"""Finds generators of a prime field's multiplicative group, which takes every prime factor of p - 1."""

import functools
import itertools

from ecgen.field.element import power_modulo
from ecgen.field.factoring import Factors, factor

# Factors of p - 1, for well-known primes and orders, that a short search would miss.
HINTS = {
    "P-192": (108341181769254293,),
    "P-384": (807145746439,),
    "P-521": (2400573761, 65427463921, 108140989558681, 145295143558111),
    "2^448 - 2^224 - 1": (1469495262398780123809, 167773885276849215533569, 596242599987116128415063),
    "SM2": (348253387243, 4641351449027, 417514796639753),
    "BN254": (11465965001,),
    "BLS12-381": (2584487767265781317813,),
    "Pallas": (539204044132271846773,),
    "Vesta": (1690502597179744445941507,),
    "the order of P-256": (1002328039319,),
    "the order of P-384": (1124679999981664229965379347,),
    "the order of P-521": (1458105463, 1647781915921980690468599),
    "the order of secp256k1": (107361793816595537, 174723607534414371449),
    "the order of SM2": (1413296869,),
    "the order of BN254": (1670836401704629,),
    "the order of Ed25519": (198211423230930754013084525763697,),
    "the order of Ed448": (342682509629, 6730519843040614479184435237013),
    "the order of Jubjub": (1710050753150114629, 203928654140967434528233),
}


@functools.cache
def factors_below(prime: int) -> Factors:
    """The factors of prime - 1, which is the order of the multiplicative group."""
    rest, hinted = prime - 1, {}
    for hint in itertools.chain(*HINTS.values()):
        if rest % hint == 0:
            rest, hinted[hint] = rest // hint, 1
    found = factor(rest)
    return Factors({**found.primes, **hinted}, found.rest)


def known_power(candidate: int, prime: int) -> int | None:
    """A known prime factor q of p - 1 such that the candidate is a q-th power. A primitive root has none."""
    divisors = sorted(factors_below(prime).primes)
    return next((q for q in divisors if power_modulo(candidate, (prime - 1) // q, prime) == 1), None)


def least_primitive_root(prime: int) -> int | None:
    """The least generator of the multiplicative group, or None where p - 1 does not factor quickly."""
    if not factors_below(prime).complete:
        return None
    return next(g for g in itertools.count(2) if known_power(g, prime) is None)
