"""The manual has users model an adapter on measure/gmp.py, so the names that release 0.2.0's used stay public."""

from ecgen.field.shape import Kind, shape_of
from ecgen.library.api import Argument, Function
from ecgen.library.options import Options
from ecgen.measure.candidates import function_candidates
from ecgen.measure.harness import SOURCES
from ecgen.measure.installed import require_library
from ecgen.measure.subject import Field, Subject, generated_subject
from ecgen.toolchain.build import Toolchain


def test_an_adapter_in_the_manner_of_0_2_0_computes_its_products(harness):
    prime, r, a = 2**127 - 1, Argument("r", "fe", "output"), Argument("a", "fe")
    assert shape_of(prime).kind in (Kind.MERSENNE, Kind.PSEUDO_MERSENNE)
    require_library(harness, "GMP", "gmp.h", "gmp", "libgmp-dev")
    subject = Subject(
        "gmp",
        "gmp",
        SOURCES / "peers" / "gmp_field.h",
        {"fe_sqr": Function("fe_sqr", (r, a), "r = a^2")},
        {"fe": Field(prime, 16)},
        ("-lgmp",),
        Toolchain(flags=("-O2", "-DBITS=127", "-DOFFSET=1UL")),
    )
    own = generated_subject(harness, Options(prime="2^127-1", targets=("x86-64",)), functions=["fe_sqr"])
    loops = [function_candidates(harness, each, ["fe_sqr"])["fe_sqr"]["latency"] for each in (subject, own)]
    theirs, ours = harness.results(loops)
    assert theirs == ours and any(ours)
