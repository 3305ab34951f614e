"""GMP as a peer: its product and square, with a fold for pseudo-Mersenne primes."""

from ecgen.errors import InputError
from ecgen.field.shape import ShapeKind, shape_of
from ecgen.library.core.api import Argument, Function
from ecgen.measure.harness import SOURCES, Harness
from ecgen.measure.installed import require_library
from ecgen.measure.subject import Field, Subject
from ecgen.toolchain.build import Toolchain

_R, _A, _B = Argument("r", "fe", "output"), Argument("a", "fe"), Argument("b", "fe")
_FUNCTIONS = (Function("fe_mul", (_R, _A, _B), "r = a*b"), Function("fe_sqr", (_R, _A), "r = a^2"))


def gmp_subject(harness: Harness, prime: int) -> Subject:
    shape, bits = shape_of(prime), prime.bit_length()
    if shape.kind not in (ShapeKind.MERSENNE, ShapeKind.PSEUDO_MERSENNE):
        raise InputError(
            f"--against gmp needs a prime 2^m-c with c of at most 64 and at most m/2 bits, such as 2^506-45; "
            f"this one is {shape.kind}"
        )
    require_library(harness, "GMP", "gmp.h", "gmp", "libgmp-dev")
    return Subject(
        "gmp",
        "gmp",
        SOURCES / "peers" / "gmp_field.h",
        {function.name: function for function in _FUNCTIONS},
        {"fe": Field(prime, -(-bits // 8))},
        ("-lgmp",),
        # Without the PLT, a call into the shared GMP costs about what it would in a static build.
        Toolchain(flags=("-O2", "-fno-plt", f"-DBITS={bits}", f"-DOFFSET={(1 << bits) - prime}UL")),
    )
