"""`bench` times a batch for each element, beside a loop of single calls that must give the same results."""

import json
from pathlib import Path

import pytest

from ecgen.errors import CheckError, InputError
from ecgen.library.core.api import Argument, Function
from ecgen.library.options import Options
from ecgen.measure.bench import bench
from ecgen.measure.candidates import flatten, function_candidates
from ecgen.measure.loops import Counts
from ecgen.measure.subject import Field, Subject
from support.libraries import run_ecgen

TOY_BATCH = """
#include <stddef.h>
#include "%s"
static int toy_batch_ecdh(uint8_t *out, uint8_t *ok, const uint8_t *k, const uint8_t *xy, size_t n)
{
    int all = 1;
    for (size_t i = 0; i < n; i++) all &= ok[i] = toy_ecdh(out + 2 * i, k + %s, xy + 2 * i);
    return all;
}
"""


def test_each_array_function_has_its_row_and_its_loop():
    only = ("--only", "fe_batch_*", "--only", "fe_dot", "--only", "fe_sqr_n")
    asked = ("--prime", "2^61-1", "--path", "x86-64", "--elements", 70, "--rounds", 3, "--seconds", 0.02)
    result = json.loads(run_ecgen("bench", *asked, *only, "--json").stdout)
    batches = {f"fe_batch_{name}" for name in ("add", "sub", "mul", "sqr", "scale", "inv")} | {"fe_dot"}
    assert {(row["function"], row["against"], row["results_compared"]) for row in result["ratios"]} == {
        (name, "single calls", True) for name in batches
    }
    rows = {row["function"]: row for row in result["timings"]}
    assert (rows["fe_sqr_n"]["counts"], rows["fe_sqr_n"]["per_element"]) == ({"n": 3}, None)
    for row in (rows["fe_dot"], rows["fe_dot as calls"]):
        assert row["counts"] == {"n": 70}
        assert row["per_element"]["throughput"]["median"] == pytest.approx(
            row["throughput"]["median"] / 70, abs=0.001
        )


@pytest.mark.parametrize("scalar", ["i", "0"])
def test_a_batch_of_byte_strings_gets_valid_ones_and_must_agree_with_its_loop(harness, tmp_path, scalar):
    def strings(name, role, width, meaning):
        return Argument(name, "bytes", role, "n", width=width, meaning=meaning)

    arguments = (
        *(strings("out", "output", 2, "any"), strings("ok", "output", 1, "verdicts")),
        *(strings("k", "input", 1, "scalar"), strings("xy", "input", 2, "point")),
        Argument("n", "size_t", "count"),
    )
    functions = {
        "batch_ecdh": Function("batch_ecdh", arguments, "", "int"),
        "point_to_bytes": Function("point_to_bytes", (Argument("xy", "bytes", "output", 2),), ""),
        "point_mul_base": Function("point_mul_base", (), ""),
    }
    (header := tmp_path / "toy.h").write_text(TOY_BATCH % (Path(__file__).with_name("toy_group.h"), scalar))
    subject = Subject("toy", "toy", header, functions, {"scalar": Field(101, 1)}, ())
    loops = flatten(
        [
            function_candidates(harness, subject, ["batch_ecdh"], as_calls, Counts(100))
            for as_calls in (False, True)
        ]
    )
    if scalar == "i":
        harness.compare(loops)
        assert [int.from_bytes(result[:8], "little") for result in harness.results(loops)] == [11] * 4
    else:
        with pytest.raises(CheckError, match="different results"):
            harness.compare(loops)


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ({"elements": 8}, "none is timed"),
        ({"rounds": 8}, "no such function"),
        ({"elements": 0}, "out of range"),
    ],
)
def test_a_count_that_would_do_nothing_is_refused(counts, message):
    with pytest.raises(InputError, match=message):
        bench(Options(prime="2^61-1"), only=["fe_mul"], counts=Counts(**counts))
