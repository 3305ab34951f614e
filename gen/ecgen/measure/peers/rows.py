"""The rows of `ecgen compare`. Each has a piece of work, and a *peer*: the other library that does the same."""

import fnmatch
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ecgen.errors import InputError, did_you_mean, excerpt
from ecgen.field.plan import LimbLayout
from ecgen.measure.loops import MODES, Mode

S2N, BLST, FIAT = "s2n-bignum", "blst", "fiat-crypto"
GMP, OPENSSL, SODIUM, SECP256K1 = "GMP", "OpenSSL", "libsodium", "libsecp256k1"
CRYPTO_MB = "crypto_mb"
OWN_LOOP = "single calls"  # a peer that is ecgen itself: a loop of single calls, against a batch function
OWN_INVERSION = "ecgen's inv"  # likewise: the constant-time inversion, against the variable-time one


@dataclass(frozen=True)
class FieldWork:
    """One function of a field library, to be timed for its latency or its throughput."""

    prime: str
    function: str  # of the public API, without the prefix
    mode: Mode
    path: str | None = None  # forced on ecgen's side
    defines: tuple[str, ...] | None = None  # if the function is an example script, which is over F_{p^2}
    layout: LimbLayout | None = None
    elements: int | None = None  # of a batch


@dataclass(frozen=True)
class CurveWork:
    """A scalar multiplication that ends in affine coordinates."""

    curve: str
    function: str
    terms: int = 1  # of a sum of many products
    path: str | None = None  # forced on ecgen's side
    instances: int = 1  # of a batch


Work = FieldWork | CurveWork


@dataclass(frozen=True)
class PeerRow:
    name: str
    title: str
    work: Work
    peer: str
    in_mean: bool = False  # whether it counts in the geometric mean of products and squares

    @property
    def peer_work(self) -> Work:
        if self.peer == OWN_INVERSION:
            return replace(self.work, function="fe_inv")
        return replace(self.work, path=None) if isinstance(self.work, CurveWork) else self.work

    @property
    def is_long(self) -> bool:
        """Whether a call takes so long that the row must be timed apart from the others."""
        return isinstance(self.work, CurveWork) and self.work.terms > 1


_X25519 = CurveWork("curve25519", "dh")
VERIFICATION = CurveWork("ed25519", "curve_point_mul_double_vartime")  # between compressed points

# By the word for it in a row's name: the prime, and its title.
FIELDS = {
    "p25519": ("2^255-19", "2^255-19"),
    "secp256k1": ("secp256k1", "secp256k1"),
    "p256": ("p256", "P-256"),
    "p384": ("p384", "P-384"),
    "p521": ("p521", "2^521-1"),
    "bn254": ("bn254", "BN254"),
    "bls12-381": ("bls12-381", "BLS12-381"),
    "p506": ("2^506-45", "2^506-45"),
}
PRODUCTS = {"mul": "product", "sqr": "square"}
_BATCH_INSTANCES, _BATCH_ELEMENTS = 32, 1024
_ARRAY_FUNCTIONS = {"mul": ("fe_batch_mul", "product"), "dot": ("fe_dot", "inner product")}
# Arrays are exchanged with other code, so these rows take the public layout that suits each prime.
_BATCH_LAYOUTS: dict[str, LimbLayout] = {
    "bn254": "montgomery",
    "p256": "montgomery",
    "bls12-381": "montgomery",
    "p25519": "plain",
    "p506": "plain",
}
_NIST_CURVES = {"p256": "P-256", "p384": "P-384", "p521": "P-521"}


def _curve_rows() -> Iterator[PeerRow]:
    yield PeerRow("x25519-dh", "X25519", _X25519, S2N)
    yield PeerRow("adx-x25519", "X25519, adx path", replace(_X25519, path="adx"), S2N)
    yield PeerRow("x25519-public", "X25519 public key", CurveWork("curve25519", "dh_public"), S2N)
    double = CurveWork("ed25519", "point_mul_double_vartime")
    yield PeerRow("ed25519-double", "Ed25519 double scalar", double, S2N)
    yield PeerRow("ed25519-verify", "Ed25519 decompress, double scalar, compress", VERIFICATION, S2N)
    for terms in (1024, 16384):
        many = CurveWork("bls12-381", "point_mul_many_vartime", terms)
        yield PeerRow(f"bls12-381-many-{terms}", f"BLS12-381 G1, {terms:,} terms", many, BLST)
    yield PeerRow("x448-dh", "X448", CurveWork("curve448", "dh"), OPENSSL)
    for curve, title in _NIST_CURVES.items():
        yield PeerRow(f"{curve}-point", f"{title} variable base", CurveWork(curve, "point_mul"), S2N)
    yield PeerRow("secp256k1-ecdh", "secp256k1 ECDH", CurveWork("secp256k1", "ecdh"), SECP256K1)


def _product_rows(
    fields: Iterable[str], operations: Iterable[str], peer: str, path: str | None = None
) -> Iterator[PeerRow]:
    for field, operation, mode in itertools.product(fields, operations, MODES):
        prime, title = FIELDS[field]
        name, words = f"{field}-{operation}-{mode}", f"{title} {PRODUCTS[operation]}, {mode}"
        if path:
            name, words = f"{name}-{path}", f"{words}, {path} path"
        work = FieldWork(prime, f"fe_{operation}", mode, path)
        yield PeerRow(name, words, work, peer, in_mean=peer == S2N)


def _fully_reduced(row: PeerRow) -> PeerRow:
    """The row with every result below p, which is the same work as the peer's."""
    assert isinstance(row.work, FieldWork)
    work = replace(row.work, layout="montgomery")
    return replace(row, name=f"montgomery-{row.name}", title=f"{row.title}, layout montgomery", work=work)


def _field_rows() -> Iterator[PeerRow]:
    yield from _product_rows(("p25519", "secp256k1", "p256", "p384", "p521"), PRODUCTS, S2N)
    against_blst = [*_product_rows(("bn254", "bls12-381"), PRODUCTS, BLST)]
    yield from (*against_blst, *map(_fully_reduced, against_blst))
    for field in ("p25519", "p256", "p384", "p521"):
        prime, title = FIELDS[field]
        yield PeerRow(f"{field}-inv", f"{title} inversion", FieldWork(prime, "fe_inv", "latency"), S2N)
    for field in ("p25519", "p256", "bls12-381"):
        prime, title = FIELDS[field]
        work = FieldWork(prime, "fe_inv_vartime", "throughput")  # a chain would repeat two values
        yield PeerRow(f"{field}-inv-vartime", f"{title} inversion, variable time", work, OWN_INVERSION)
    test = FieldWork("bls12-381", "fe_is_square", "throughput")
    yield PeerRow("bls12-381-is-square", "BLS12-381 test for a square", test, BLST)
    tower = FieldWork("bls12-381", "fp12_mul", "latency", defines=("xi=[1,1]",))
    yield PeerRow("bls12-381-fp12-mul", "BLS12-381 product in F_{p^12}, as a script", tower, BLST)
    for path in ("x86-64", "c"):
        yield from _product_rows(("p25519", "p256"), ["mul"], FIAT, path)


def _batch_rows() -> Iterator[PeerRow]:
    def row(name: str, title: str, curve: str, function: str) -> PeerRow:
        work = CurveWork(curve, function, instances=_BATCH_INSTANCES)
        return PeerRow(f"batch-{name}", f"{title}, each of {_BATCH_INSTANCES}", work, CRYPTO_MB)

    for field, layout in _BATCH_LAYOUTS.items():
        prime, title = FIELDS[field]
        for name, (function, words) in _ARRAY_FUNCTIONS.items():
            work = FieldWork(prime, function, "throughput", layout=layout, elements=_BATCH_ELEMENTS)
            yield PeerRow(
                f"batch-{field}-{name}", f"{title} {words}, each of {_BATCH_ELEMENTS:,}", work, OWN_LOOP
            )
    yield row("x25519-dh", "X25519", "curve25519", "batch_dh")
    yield row("x25519-public", "X25519 public key", "curve25519", "batch_dh_public")
    for curve, title in _NIST_CURVES.items():
        yield row(f"{curve}-ecdh", f"{title} ECDH", curve, "batch_ecdh")
        yield row(f"{curve}-public", f"{title} public key", curve, "point_batch_mul_base_scalar")


def _general_library_rows() -> Iterator[PeerRow]:
    yield from _product_rows(["p506"], PRODUCTS, GMP)
    yield PeerRow("openssl-x25519", "X25519", _X25519, OPENSSL)
    for curve, title in _NIST_CURVES.items():
        yield PeerRow(f"openssl-{curve}", f"{title} variable base", CurveWork(curve, "point_mul"), OPENSSL)
    yield PeerRow("libsodium-x25519", "X25519", _X25519, SODIUM)
    yield PeerRow(
        "libsodium-x25519-public", "X25519 public key", CurveWork("curve25519", "dh_public"), SODIUM
    )


ROWS = (*_curve_rows(), *_field_rows(), *_batch_rows(), *_general_library_rows())


def select_rows(patterns: Sequence[str], rows: Sequence[PeerRow] = ROWS) -> list[PeerRow]:
    """The rows that the patterns match, by a whole name or else by its first words. No pattern means all rows."""
    chosen: set[str] = set()
    names = [row.name for row in rows]
    for pattern in patterns:
        matches = fnmatch.filter(names, pattern.lower()) or fnmatch.filter(names, f"{pattern.lower()}-*")
        chosen.update(matches)
        if not matches:
            hint = did_you_mean(pattern, names, cutoff=0.5)
            raise InputError(f"--only {excerpt(pattern)} matches no row; {hint}--list shows their names")
    return [row for row in rows if not patterns or row.name in chosen]
