"""GMP as a peer: its product and square, with a fold for pseudo-Mersenne primes."""

from ecgen.errors import InputError
from ecgen.field.shape import Kind, shape_of
from ecgen.measure.harness import SOURCES, Harness
from ecgen.measure.installed import require_library
from ecgen.measure.subject import FIELD_FUNCTIONS, Field, Subject
from ecgen.toolchain.build import Toolchain


def gmp_subject(harness: Harness, prime: int) -> Subject:
    shape, bits = shape_of(prime), prime.bit_length()
    if shape.kind not in (Kind.MERSENNE, Kind.PSEUDO_MERSENNE):
        raise InputError(
            f"--against gmp needs a prime 2^m-c with c of at most 64 and at most m/2 bits, such as 2^506-45; "
            f"this one is {shape.kind}"
        )
    require_library(harness, "GMP", "gmp.h", "gmp", "libgmp-dev")
    return Subject(
        "gmp",
        "gmp",
        SOURCES / "peers" / "gmp_field.h",
        {name: FIELD_FUNCTIONS[name] for name in ("fe_mul", "fe_sqr")},
        {"fe": Field(prime, -(-bits // 8))},
        ("-lgmp",),
        # Without the PLT, a call into the shared GMP costs about what it would in a static build.
        Toolchain(flags=("-O2", "-fno-plt", f"-DBITS={bits}", f"-DOFFSET={(1 << bits) - prime}UL")),
    )
