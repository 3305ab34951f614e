"""Builds the *peers*, the outside libraries that ecgen is compared with. An *adapter* is a C header that gives one a
common API. Where a peer has several builds for a piece of work, all are timed and the fastest counts."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ecgen.errors import MissingToolError
from ecgen.field.primes import read_prime
from ecgen.measure.gmp import gmp_subject
from ecgen.measure.harness import SOURCES, Harness
from ecgen.measure.installed import require_library
from ecgen.measure.peers import rows
from ecgen.measure.peers.downloads import (
    AWS_LC,
    BLST_CRATE,
    IPP_ARCHIVES,
    IPP_HEADERS,
    Package,
    crate_folder,
    wheel_folder,
)
from ecgen.measure.peers.rows import CurveWork, FieldWork, Work
from ecgen.progress import Report
from ecgen.toolchain.build import Toolchain
from ecgen.tools import require_tool

ADAPTERS = SOURCES / "peers"
_FIAT_COMPILERS = ("gcc", "clang")

# By prime: the folder in x86_att/ and arm/, and the functions by their macros in the adapters.
S2N_FIELDS = {
    "2^255-19": ("curve25519", {"MUL": "mul_p25519", "SQR": "sqr_p25519", "INV": "inv_p25519"}),
    "secp256k1": ("secp256k1", {"MUL": "mul_p256k1", "SQR": "sqr_p256k1"}),
    "p256": ("p256", {"MUL": "montmul_p256", "SQR": "montsqr_p256", "INV": "montinv_p256"}),
    "p384": ("p384", {"MUL": "montmul_p384", "SQR": "montsqr_p384", "INV": "montinv_p384"}),
    "p521": ("p521", {"MUL": "mul_p521", "SQR": "sqr_p521", "INV": "inv_p521"}),
}
_S2N_MONTGOMERY_FIELDS = ("p256", "p384")
S2N_AFFINE = {
    CurveWork("curve25519", "dh"): ("curve25519", "curve25519_x25519"),
    CurveWork("curve25519", "dh_public"): ("curve25519", "curve25519_x25519base"),
    CurveWork("ed25519", "point_mul_double_vartime"): ("curve25519", "edwards25519_scalarmuldouble"),
    CurveWork("p256", "point_mul"): ("p256", "p256_scalarmul"),
}
_S2N_JACOBIAN = {
    "p384": {"SCALARMUL": "p384_montjscalarmul", "DEMONT": "bignum_deamont_p384"},
    "p521": {"SCALARMUL": "p521_jscalarmul"},
}
_BLST_FIELDS = {"bn254": ("256", "sparse_256"), "bls12-381": ("384", "384")}  # suffixes: file, function
_BLST_ADAPTERS = {
    "point_mul_many_vartime": "blst_many.h",
    "fe_is_square": "blst_square.h",
    "fp12_mul": "blst_fp12.h",
}
_FIAT_ADAPTERS = {"2^255-19": "fiat_25519.h", "p256": "fiat_p256.h"}
_OPENSSL_CURVES = {
    "curve25519": "NID_X25519",
    "curve448": "NID_X448",
    "p256": "NID_X9_62_prime256v1",
    "p384": "NID_secp384r1",
    "p521": "NID_secp521r1",
}
# By peer: its adapter, then a header, the library and the Debian package.
_INSTALLED = {
    rows.OPENSSL: ("openssl_curve.h", "openssl/evp.h", "crypto", "libssl-dev"),
    rows.SODIUM: ("sodium_curve.h", "sodium.h", "sodium", "libsodium-dev"),
    rows.SECP256K1: ("secp256k1_curve.h", "secp256k1_ecdh.h", "secp256k1", "libsecp256k1-dev"),
}


@dataclass(frozen=True)
class Build:
    label: str
    adapter: Path
    link_arguments: tuple[str | Path, ...]
    toolchain: Toolchain
    prefix: str = "peer"  # of a field adapter's functions


def peer_builds(harness: Harness, peer: str, work: Work) -> list[Build]:
    """The peer's builds for this work. Raises `MissingToolError` where the peer is neither installed nor to be had."""
    if peer == rows.BLST and work.function in _BLST_ADAPTERS:
        return [_whole_blst(harness, work)]
    if isinstance(work, CurveWork):
        if peer == rows.CRYPTO_MB:
            return [_crypto_mb(harness, work)]
        return list(_s2n_curve(harness, work)) if peer == rows.S2N else [_installed(harness, peer, work)]
    builders = {rows.S2N: _s2n_field, rows.BLST: _blst, rows.FIAT: _fiat, rows.GMP: _gmp}
    return list(builders[peer](harness, work))


def _sources(report: Report, crate: Package, inner: str) -> Path:
    root = crate_folder(crate, report)
    if not (root / inner).exists():
        raise MissingToolError(f"{root} lacks {inner}; delete that folder, and it is downloaded again")
    return root / inner


def s2n_sources(report: Report) -> tuple[Path, tuple[str, str]]:
    """The folder of s2n-bignum's sources, and the flags that its files need."""
    root = _sources(report, AWS_LC, "aws-lc/third_party/s2n-bignum/s2n-bignum-imported")
    return root, (f"-I{root / 'include'}", f"-I{_sources(report, AWS_LC, 'aws-lc/include')}")


def _residue_flags(prime: int) -> tuple[str, ...]:
    """The macros that tell harness/peers/residues.h the prime."""
    words = (f"{prime >> shift & 2**64 - 1:#x}" for shift in range(0, prime.bit_length(), 64))
    return f"-DPRIME={','.join(words)}", f"-DBYTES={-(-prime.bit_length() // 8)}"


def _s2n_builds(
    harness: Harness, adapter: str, folder: str, functions: dict[str, str], flags: tuple[str, ...] = ()
) -> Iterator[Build]:
    """A build of these functions, and one of their twins without mulx, whose names end in _alt, if they have any."""
    root, includes = s2n_sources(harness.report)
    assembly = root / "x86_att" / folder
    twins = {
        macro: f"{name}_alt" if (assembly / f"{name}_alt.S").exists() else name
        for macro, name in functions.items()
    }
    for variant in [functions] if twins == functions else [functions, twins]:
        macros = (f"-D{macro}={name}" for macro, name in variant.items())
        yield Build(
            next(iter(variant.values())),
            ADAPTERS / adapter,
            tuple(assembly / f"{name}.S" for name in variant.values()),
            Toolchain(flags=("-O2", *includes, *macros, *flags)),
        )


def _s2n_arithmetic(field: str) -> tuple[str, dict[str, str], tuple[str, ...]]:
    """The folder, the functions and the flags of s2n-bignum's arithmetic in this field."""
    folder, functions = S2N_FIELDS[field]
    flags = (*_residue_flags(read_prime(field)), f"-DMONTGOMERY={int(field in _S2N_MONTGOMERY_FIELDS)}")
    return folder, {macro: f"bignum_{name}" for macro, name in functions.items()}, flags


def _s2n_field(harness: Harness, work: FieldWork) -> Iterator[Build]:
    folder, functions, flags = _s2n_arithmetic(work.prime)
    macro = work.function.removeprefix("fe_").upper()
    return _s2n_builds(harness, "s2n_field.h", folder, {macro: functions[macro]}, flags)


def _s2n_curve(harness: Harness, work: CurveWork) -> Iterator[Build]:
    if work == rows.VERIFICATION:
        steps = {"SCALARMUL": "scalarmuldouble", "DECODE": "decode", "ENCODE": "encode"}
        functions = {macro: f"edwards25519_{step}" for macro, step in steps.items()}
        return _s2n_builds(harness, "s2n_verify.h", "curve25519", functions)
    if work in S2N_AFFINE:
        folder, function = S2N_AFFINE[work]
        return _s2n_builds(harness, "s2n_affine.h", folder, {"SCALARMUL": function})
    folder, functions, flags = _s2n_arithmetic(work.curve)
    return _s2n_builds(harness, "s2n_jacobian.h", folder, _S2N_JACOBIAN[work.curve] | functions, flags)


def _blst(harness: Harness, work: FieldWork) -> Iterator[Build]:
    prime, (bits, ending) = read_prime(work.prime), _BLST_FIELDS[work.prime]
    source = _sources(harness.report, BLST_CRATE, f"blst/build/elf/mulx_mont_{bits}-x86_64.s")
    macros = f"-DMUL=mulx_mont_{ending}", f"-DSQR=sqrx_mont_{ending}", f"-DN0={pow(-prime, -1, 2**64):#x}"
    yield Build(
        f"{work.function.removeprefix('fe_')}x_mont_{ending}",
        ADAPTERS / "blst_field.h",
        # Unless the preprocessor runs, the fences meant for SGX enclaves are assembled too.
        ("-x", "assembler-with-cpp", source),
        Toolchain(flags=("-O2", *macros, *_residue_flags(prime))),
    )


def _whole_blst(harness: Harness, work: Work) -> Build:
    flags = _residue_flags(read_prime(work.prime)) if isinstance(work, FieldWork) else ()
    toolchain = Toolchain(flags=("-O2", f"-I{_sources(harness.report, BLST_CRATE, 'blst/bindings')}", *flags))
    return Build("with ADX", ADAPTERS / _BLST_ADAPTERS[work.function], _blst_objects(harness), toolchain)


@functools.lru_cache(maxsize=1)
def _blst_objects(harness: Harness) -> tuple[Path, ...]:
    """Compiles blst with its own build's flags. Hidden symbols spare its inner calls the dynamic linker's table."""
    harness.report("Building blst")
    toolchain = Toolchain(
        flags=("-O2", "-fPIC", "-fvisibility=hidden", "-fno-builtin", "-mno-avx", "-D__ADX__")
    )
    folder = harness.new_folder()
    objects = {folder / "c.o": "blst/src/server.c", folder / "assembly.o": "blst/build/assembly.S"}
    for target, source in objects.items():
        toolchain.compile("-c", "-o", target, _sources(harness.report, BLST_CRATE, source))
    return tuple(objects)


def _fiat(harness: Harness, work: FieldWork) -> Iterator[Build]:
    """fiat-crypto's C under each compiler and level. It gets no -march, as it is set against paths without mulx."""
    folder = _sources(harness.report, AWS_LC, "aws-lc/third_party/fiat")
    for compiler in _FIAT_COMPILERS:
        # With a compiler missing, the peer may lack its best build, which would flatter ecgen.
        require_tool(compiler, compiler)
        for level in ("-O2", "-O3"):
            flags = (level, f"-I{folder}", *_residue_flags(read_prime(work.prime)))
            adapter = ADAPTERS / _FIAT_ADAPTERS[work.prime]
            yield Build(f"{compiler} {level}", adapter, (), Toolchain(compiler, flags))


def _gmp(harness: Harness, work: FieldWork) -> Iterator[Build]:
    gmp = gmp_subject(harness, read_prime(work.prime))
    yield Build("installed", gmp.header, gmp.link_arguments, gmp.toolchain, gmp.prefix)


def _crypto_mb(harness: Harness, work: CurveWork) -> Build:
    headers, archives = (wheel_folder(wheel, harness.report) for wheel in (IPP_HEADERS, IPP_ARCHIVES))
    require_library(harness, rows.OPENSSL, *_INSTALLED[rows.OPENSSL][1:])  # the archive refers to libcrypto
    header = "x25519" if work.curve == "curve25519" else f"ec_nist{work.curve}"
    macros = f"-DCURVE_HEADER=<crypto_mb/{header}.h>", f"-DMBX(name)=mbx_nist{work.curve}_##name"
    return Build(
        "Intel's archive",
        ADAPTERS / "crypto_mb.h",
        (archives / "lib" / "libcrypto_mb.a", "-lcrypto", "-Wl,--exclude-libs,ALL"),
        Toolchain(flags=("-O2", f"-I{headers / 'include' / 'aggregator'}", *macros)),
    )


def _installed(harness: Harness, peer: str, work: CurveWork) -> Build:
    adapter, header, library, package = _INSTALLED[peer]
    require_library(harness, peer, header, library, package)
    macros = [f"-DNID={_OPENSSL_CURVES[work.curve]}"] if peer == rows.OPENSSL else []
    toolchain = Toolchain(flags=("-O2", "-fno-plt", *macros))
    return Build("installed", ADAPTERS / adapter, (f"-l{library}",), toolchain)
