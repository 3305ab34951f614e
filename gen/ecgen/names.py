"""The names of primes and curves, their aliases, and the advice for a name that is unknown."""

import difflib
import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

# A library for one of these primes takes its name, so a name added here would rename users' functions.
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

# Other names of a prime or a curve, with the object identifiers that key files use.
ALIASES = {
    "p192": ("secp192r1", "prime192v1", "nistp192"),
    "p224": ("secp224r1", "nistp224", "1.3.132.0.33"),
    "p256": ("secp256r1", "prime256v1", "nistp256", "1.2.840.10045.3.1.7"),
    "p384": ("secp384r1", "nistp384", "1.3.132.0.34"),
    "p521": ("secp521r1", "nistp521", "1.3.132.0.35"),
    "secp256k1": ("k256", "1.3.132.0.10"),
    "brainpoolP256r1": ("1.3.36.3.3.2.8.1.1.7",),
    "sm2": ("sm2p256v1", "1.2.156.10197.1.301"),
    "curve25519": ("x25519",),
    "curve448": ("x448",),
    "ed25519": ("edwards25519",),
    "ed448": ("edwards448",),
    "bn254": ("alt_bn128", "bn128", "bn254-g1"),
    "bls12-381": ("bls12-381-g1",),
}

_OPENSSL_CURVE = re.compile(r"secp\d{3}[rk][12]|prime\d{3}v[123]|brainpoolp\d{3}[rt]1")
_BINARY_CURVE = re.compile(r"sect\d{3}[rk][12]|c2[pt]nb\d{3}[vwr]\d|[bk](163|233|283|409|571)")
BINARY_FIELD = "is over a binary field, and ecgen works over F_p and F_{p^2} only"


def name_key(name: str) -> str:
    """The form in which names are compared: without case, white space, `-` and `_`."""
    return re.sub(r"[-_\s]", "", name.lower())


@cache
def curve_tables() -> dict[str, dict[str, Any]]:
    return tomllib.loads((Path(__file__).parent / "curve" / "catalogue.toml").read_text(encoding="utf-8"))


def curve_name(text: str) -> str | None:
    """The catalogue's name for the curve that the text names, perhaps by an alias."""
    return _spellings(curve_tables()).get(name_key(text))


def prime_expression(text: str) -> str | None:
    """The value of a named prime, or the prime of a built-in curve, as text."""
    if name := _spellings(NAMED_PRIMES).get(name_key(text)):
        return NAMED_PRIMES[name]
    name = curve_name(text)
    return str(curve_tables()[name]["prime"]) if name else None


def is_binary_curve(text: str) -> bool:
    return _BINARY_CURVE.fullmatch(name_key(text)) is not None


def openssl_name(text: str) -> str | None:
    """OpenSSL's spelling, if this looks like the name of one of its curves over F_p."""
    key = name_key(text)
    return key.replace("brainpoolp", "brainpoolP") if _OPENSSL_CURVE.fullmatch(key) else None


def prime_advice(text: str) -> str:
    return _standard_advice(text) or _suggestion(text, [*NAMED_PRIMES, *curve_tables()])


def curve_advice(text: str) -> str:
    if advice := _standard_advice(text):
        return advice
    if name := _spellings(NAMED_PRIMES).get(name_key(text)):
        standard = _standard_advice(ALIASES.get(name, ("",))[0])
        return standard or f"it is a prime: use --prime {name}, or write a curve file with that prime"
    return _suggestion(text, curve_tables())


def _standard_advice(text: str) -> str | None:
    """Advice for the name of a standard curve that is not built in. The nearest built-in name would mislead."""
    if is_binary_curve(text):
        return f"it {BINARY_FIELD}"
    if not (name := openssl_name(text)):
        return None
    export = f"openssl ecparam -name {name} -param_enc explicit -out {name}.pem"
    return f"it is not built in: run `{export}`, then use --curve {name}.pem"


def _suggestion(text: str, names: Iterable[str]) -> str:
    spellings = _spellings(names)
    key = name_key(text[:40])
    close = difflib.get_close_matches(
        key, [known for known in spellings if known[0] == key[:1]], n=1, cutoff=0.7
    )
    return (f"did you mean {spellings[close[0]]}? " if close else "") + "`ecgen list` shows the names"


def _spellings(names: Iterable[str]) -> dict[str, str]:
    return {name_key(alias): name for name in names for alias in (name, *ALIASES.get(name, ()))}
