"""Point functions are timed on inputs that they accept, as a refusal can be quicker than the work."""

from pathlib import Path

from ecgen.library.core.api import Argument, Function
from ecgen.measure.candidates import flatten, function_candidates
from ecgen.measure.harness import Harness
from ecgen.measure.subject import Field, Subject

R, P, K = Argument("r", "point", "output"), Argument("p", "point"), Argument("k", "bytes", meaning="scalar")
XY, OUT = Argument("xy", "bytes", length=2, meaning="point"), Argument("out", "bytes", "output", 2)
SIGNATURES = {
    "point_to_bytes": (OUT, P),
    "point_from_bytes": (R, XY),
    "point_decompress": (R, Argument("in", "bytes", length=2, meaning="compressed_point")),
    "point_compress": (OUT, P),
    "point_mul_base": (R, K),
    "point_mul_vartime": (R, K, P),
    "ecdh": (OUT, K, XY),
}


def test_every_call_succeeds(harness: Harness) -> None:
    functions = {name: Function(name, arguments, "", "int") for name, arguments in SIGNATURES.items()}
    functions["point_generator"] = Function("point_generator", (R,), "")
    header = Path(__file__).with_name("toy_group.h")
    subject = Subject("toy", "toy", header, functions, {"scalar": Field(101, 1)}, ())
    loops = function_candidates(harness, subject, functions)
    assert list(loops.pop("point_generator")) == ["throughput"]
    successes = [int.from_bytes(result[:8], "little") for result in harness.results(flatten([loops]))]
    assert successes == [11] * 2 * len(SIGNATURES)
