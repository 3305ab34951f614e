"""The harness builds, runs, and times only what computes the right thing. No test looks at a speed."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from ecgen.errors import CheckError, InputError
from ecgen.measure import machine
from ecgen.measure.candidates import flatten, function_candidates
from ecgen.measure.gmp import gmp_subject
from ecgen.measure.harness import Candidate, Harness
from ecgen.measure.subject import directory_subject
from support.libraries import generated

OUTSIDE_CODE = """
#include "candidate.h"
static volatile uint8_t sum;
static void clear(void) { sum = 0; }
static void add(uint64_t iterations) { while (iterations--) STEP; }
static void report(void) { const uint8_t copy = sum; report_bytes(&copy, 1); }
const struct candidate adding = {clear, add, report}, mute = {clear, add, NULL};
"""


def outside(harness: Harness, label: str, step: str) -> Candidate:
    source = harness.new_folder() / "outside.c"
    source.write_text(OUTSIDE_CODE)
    return Candidate(label, harness.link(f"-DSTEP={step}", source), "adding", task="add")


def test_objects_with_the_same_symbols_are_timed_together(harness: Harness) -> None:
    candidates = [outside(harness, "one", "sum += 2"), outside(harness, "two", "sum++, sum++")]
    assert harness.results(candidates) == [bytes([22])] * 2
    first, second = harness.measure(candidates, 0.05).timings.values()
    assert first.kept + first.dropped == second.kept + second.dropped > 0


def test_faulty_candidates_are_named(harness: Harness) -> None:
    right = outside(harness, "right", "sum += 2")
    with pytest.raises(CheckError, match="wrong and right compute different results"):
        harness.measure([right, outside(harness, "wrong", "sum += 3")])
    with pytest.raises(CheckError, match="trap crashed: Illegal instruction"):
        harness.measure([right, outside(harness, "trap", "__builtin_trap()")])
    with pytest.raises(CheckError, match="right reports no result"):
        harness.measure([replace(right, symbol="mute")])
    with pytest.raises(CheckError, match="undefined symbol: absent"):
        harness.measure([replace(right, symbol="absent")])


def test_a_planted_wrong_product_is_refused(harness: Harness, tmp_path: Path) -> None:
    directory, _ = generated(prime="2^61-1", targets=("x86-64",))
    source = shutil.copytree(directory, tmp_path / "planted") / "p61_1.c"
    right, wrong = (f"void p61_1_fe_{name}(" for name in ("mul", "add"))
    source.write_text(source.read_text().replace(right, "@").replace(wrong, right).replace("@", wrong))
    subjects = [
        replace(directory_subject(harness, each), label=each.name) for each in (directory, source.parent)
    ]
    with pytest.raises(CheckError, match=r"planted fe_mul .* compute different results"):
        harness.measure(flatten([function_candidates(harness, each, ["fe_mul"]) for each in subjects]))


def test_latency_loops_feed_each_result_to_the_next_call(harness: Harness) -> None:
    prime = 2**61 - 1
    subject = directory_subject(harness, generated(prime="2^61-1", targets=("x86-64",))[0])
    loops = function_candidates(harness, subject, ["fe_mul2"])["fe_mul2"]
    chained, independent = (
        [int.from_bytes(result[i : i + 8], "little") for i in range(8, len(result), 8)]
        for result in harness.results([loops["latency"], loops["throughput"]])
    )
    # 11 calls round 4 lanes; the throughput loop doubles each lane's own input once.
    assert chained == [independent[0] * 2 ** (calls - 1) % prime for calls in (8, 9, 10, 11)]
    assert len(set(independent)) == 4


# One prime for each branch of the fold: at a limb or a bit, with a narrow or a wide factor, in one limb or more.
@pytest.mark.parametrize("prime", [2**31 - 1, 2**64 - 59, 2**130 - 5, 2**521 - 1, 2**256 - 2**32 - 977])
def test_the_gmp_adapter_squares_as_python_does(harness: Harness, prime: int) -> None:
    if not any(Path("/usr/include").glob("**/gmp.h")):
        pytest.skip("GMP's header is not installed")
    subject = gmp_subject(harness, prime)
    size = subject.fields["fe"].size
    loops = function_candidates(harness, subject, ["fe_sqr"])["fe_sqr"]
    chained, independent = (
        [int.from_bytes(result[i : i + size], "little") for i in range(8, len(result), size)]
        for result in harness.results([loops["latency"], loops["throughput"]])
    )
    assert independent[0] > 1
    assert chained == [pow(independent[0], 2 ** (calls - 1), prime) for calls in (8, 9, 10, 11)]


def test_a_cpu_without_adx_is_named(harness: Harness, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(machine, "has_adx", lambda: False)
    with pytest.raises(InputError, match=r"lacks ADX.*--path x86-64"):
        directory_subject(harness, Path("unread"), "adx")
