"""`ecgen compare`: its rows, its checks and what it prints. Only the exhaustive test downloads."""

import json
import os
import sys
from dataclasses import replace

import pytest

from ecgen.cli.main import main
from ecgen.errors import CheckError, MissingToolError
from ecgen.measure.counting import WORD_PRODUCT, read_counters, with_counters
from ecgen.measure.harness import Candidate
from ecgen.measure.peers import compare as comparison
from ecgen.measure.peers import sides
from ecgen.measure.peers.builds import ADAPTERS, Build
from ecgen.measure.peers.rows import GMP, ROWS, CurveWork, FieldWork, PeerRow, select_rows
from ecgen.measure.statistics import Estimate
from ecgen.measure.subject import Subject
from ecgen.toolchain.build import Toolchain
from support.libraries import CPU_FLAGS, HAS_ADX, run_ecgen

needs_adx = pytest.mark.skipif(not HAS_ADX, reason="the comparison needs ADX and BMI2")

PRODUCT = FieldWork("2^61-1", "fe_mul", "latency")
CHAINED = PeerRow("chained", "Chained product", PRODUCT, GMP, in_mean=True)
INDEPENDENT = PeerRow(
    "independent", "Independent product", replace(PRODUCT, mode="throughput"), GMP, in_mean=True
)
PORTABLE = PeerRow("portable", "Portable product", replace(PRODUCT, path="c"), GMP)
TOY_CURVES = {
    "weierstrass": "a = -3\nb = 21\norder = 2147487637\ncofactor = 1",
    "montgomery": "A = 6222\norder = 536855567\ncofactor = 4",
}


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ecgen", "compare", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    """Sets up an empty cache and a cargo that fails, and returns a file with a line for each call of it."""
    folder = tmp_path_factory.mktemp("offline")
    (folder / "cargo").write_text(f"#!/bin/sh\necho >> {folder}/calls; echo no network >&2; exit 101\n")
    (folder / "cargo").chmod(0o755)

    def enter(patch):
        patch.setenv("XDG_CACHE_HOME", str(folder))
        patch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        (folder / "calls").write_text("")
        return folder / "calls"

    return enter


@pytest.fixture(scope="module")
def measured(offline):
    """The result of a short run, and its news of progress."""
    news = []
    with pytest.MonkeyPatch.context() as patch:
        offline(patch)
        rows = [CHAINED, INDEPENDENT, PORTABLE, *select_rows(["x25519"])]
        return comparison.compare(rows, 0.05, news.append), news


def toy_curve(folder, model):
    path = folder / f"toy_{model}.toml"
    path.write_text(f'model = "{model}"\nprime = "2^31-1"\n{TOY_CURVES[model]}\n')
    return str(path)


def test_rows_are_chosen_by_name_start_or_pattern():
    def names(*patterns):
        return [row.name for row in select_rows(patterns)]

    assert len(set(names())) == len(ROWS)
    assert names("X25519", "x448-dh", "x25519-dh") == ["x25519-dh", "x25519-public", "x448-dh"]
    assert names("*-inv") == ["p25519-inv", "p256-inv", "p384-inv", "p521-inv"]
    assert names("p256-mul-latency") == ["p256-mul-latency"]
    assert sum(row.in_mean for row in ROWS) == 20


def test_the_list_gives_peers(command):
    status, out, _ = command("--list", "--only", "openssl-p256", "--json")
    assert status == 0
    assert json.loads(out)["rows"] == [
        {"name": "openssl-p256", "work": "P-256 variable base", "peer": "OpenSSL"}
    ]
    assert command("--list", "--only", "x448")[1].split()[3:] == ["x448-dh", "X448", "OpenSSL"]


def test_both_sides_of_a_row_work_on_the_same_curve():
    rows = [row for row in ROWS if isinstance(row.work, CurveWork)]
    assert rows and all(row.peer_work.curve == row.work.curve for row in rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--only", "x2559-dh"), "matches no row; did you mean x25519-dh?"),
        (("--seconds", "0"), "--seconds 0 is out of range"),
        (("--markdown", "--json"), "not both"),
    ],
)
def test_bad_input_is_refused(command, arguments, message):
    status, _, err = command(*arguments)
    assert status == 2
    assert message in err


@needs_adx
def test_rows_are_measured_on_their_paths(measured):
    result, news = measured
    chained, independent, portable = result["rows"]
    assert [row["path"] for row in result["rows"]] == ["adx", "adx", "c"]
    for row in (chained, independent):
        assert row["ratio"]["interval"][0] <= row["ratio"]["median"] <= row["ratio"]["interval"][1]
        assert row["mulx"] >= 1
        assert row["cycles_per_mulx"] == pytest.approx(row["cycles"]["median"] / row["mulx"], abs=0.01)
    assert portable["cycles_per_mulx"] is None
    mean = result["geometric_mean"]
    assert mean["rows"] == 2
    assert [row["name"] for row in result["skipped"]] == ["x25519-dh", "x25519-public"]
    assert [line for line in news if "Generating" in line] == [
        "Generating 2^61-1"
    ] * 2  # with dispatch, and in C


@needs_adx
def test_the_tables_show_every_row_and_skip(measured, command, monkeypatch):
    monkeypatch.setattr(comparison, "compare", lambda *_: measured[0])
    status, text, _ = command()
    assert status == 0
    assert max(map(len, text.splitlines())) <= 120
    skipped = "Skipped x25519-dh, x25519-public: cargo could not download aws-lc-sys 0.48.0: no network"
    assert skipped in " ".join(text.split())
    table = [line.strip("| ").split(" | ") for line in command("--markdown")[1].splitlines() if " | " in line]
    assert [(row[0], row[1]) for row in table] == [
        ("Work", "Path"),
        ("Chained product", "adx"),
        ("Independent product", "adx"),
        ("Geometric mean of 2 products and squares", "-"),
        ("Portable product", "c"),
    ]


@needs_adx
def test_a_run_with_nothing_to_measure_fails_and_tries_a_download_once(offline, monkeypatch):
    calls = offline(monkeypatch)
    monkeypatch.setattr(
        sides, "generated_subject", lambda *_: pytest.fail("no peer, so no library is needed")
    )
    with pytest.raises(MissingToolError, match=r"no row can be measured: cargo could not download blst"):
        comparison.compare(select_rows(["bn254"]))
    assert calls.read_text() == "\n"


@needs_adx
def test_a_curve_that_ecgen_lacks_is_skipped(monkeypatch):
    monkeypatch.setattr(sides, "peer_builds", lambda *_: [])
    row = PeerRow("later", "Later", CurveWork("no-such-curve", "dh"), GMP)
    with pytest.raises(MissingToolError, match="ecgen cannot generate it: no curve or file is named"):
        comparison.compare([row])


@needs_adx
def test_a_field_peer_with_other_results_is_not_timed(tmp_path, monkeypatch):
    adapter = tmp_path / "toy.h"
    adapter.write_text(
        f'#include "{ADAPTERS}/residues.h"\n'
        "#define peer_fe residue\n#define peer_fe_from_bytes residue_from_bytes\n"
        "#define peer_fe_to_bytes residue_to_bytes\n"
        "#define peer_fe_mul(r, a, b) (*(r)->limbs = (unsigned __int128)*(a)->limbs * *(b)->limbs % PRIME)\n"
    )

    def build(label, montgomery):
        flags = (f"-DPRIME={2**61 - 1}", "-DBYTES=8", f"-DMONTGOMERY={montgomery}")
        return Build(label, adapter, (), Toolchain(flags=flags))

    monkeypatch.setattr(sides, "peer_builds", lambda *_: [build("right", 0), build("wrong", 1)])
    with pytest.raises(CheckError, match=r"\(wrong\) fe_mul .* compute different results"):
        comparison.compare([CHAINED])


@pytest.mark.parametrize(
    ("model", "functions", "batches"),
    [
        (
            "weierstrass",
            ("point_mul", "point_mul_vartime", "point_mul_double_vartime", "ecdh"),
            ("batch_ecdh", "point_batch_mul_base_scalar"),
        ),
        ("montgomery", ("dh", "dh_public"), ("batch_dh", "batch_dh_public")),
    ],
)
def test_generated_curves_agree_with_integers_and_differ_by_function(
    harness, tmp_path, model, functions, batches
):
    curve, both = toy_curve(tmp_path, model), sides.Sides(harness)
    works = [CurveWork(curve, name, instances=9 if name in batches else 1) for name in (*functions, *batches)]
    results = harness.results(list(map(both.ours, works)))
    assert all(results)
    assert len(set(results)) == len(works) - ("ecdh" in functions)  # with cofactor 1, ecdh is point_mul


def test_many_terms_and_verification_agree_with_integers(harness, tmp_path):
    (curve := tmp_path / "complete.toml").write_text(
        'model = "edwards"\nprime = 101\na = -1\nd = 12\norder = 11\ncofactor = 8\n'
    )
    works = (
        CurveWork(str(curve), "point_mul_many_vartime", 301),
        CurveWork(str(curve), "curve_point_mul_double_vartime"),
    )
    both = sides.Sides(harness)
    assert [len(each) for each in harness.results(list(map(both.ours, works)))] == [2, 22]


@pytest.mark.parametrize(
    ("work", "message"),
    [
        ("memcpy(call->out, call->in.point, POINT_BYTES); return 1;", "Python's integers compute different"),
        ("return 0;", "refused a valid input"),
    ],
)
def test_a_wrong_curve_peer_is_not_timed(harness, tmp_path, monkeypatch, work, message):
    adapter = tmp_path / "wrong.h"
    adapter.write_text(
        f'#include "{ADAPTERS}/byte_arguments.h"\nstatic int work(struct arguments *call) {{ {work} }}\n'
    )
    monkeypatch.setattr(sides, "peer_builds", lambda *_: [Build("only", adapter, (), Toolchain())])
    with pytest.raises(CheckError, match=message):
        sides.Sides(harness).theirs("toy", CurveWork(toy_curve(tmp_path, "montgomery"), "dh"))


@needs_adx
def test_executed_products_are_counted_without_touching_the_flags(harness, tmp_path):
    (tmp_path / "toy_x86_64.S").write_text(
        """
    .globl kernel
kernel:
    mov $5, %ecx
1:  dec %ecx
    mulx %rsi, %r8, %r9
    mulx %rdx, %r8, %r9
    mulx %rdx, %r8, %r8
    jnz 1b
    mulq (%rsp)
    imul %rsi, %rax
    ret
    .section .note.GNU-stack, "", @progbits
"""
    )
    (tmp_path / "loop.c").write_text(
        '#include "candidate.h"\nvoid kernel(void);\nstatic void prepare(void) { kernel(); }\n'
        "static void run(uint64_t n) { while (n--) kernel(); }\nconst struct candidate loop = {prepare, run};\n"
    )
    subject = Subject("toy", "toy", tmp_path / "toy.h", {}, {}, (tmp_path / "loop.c", "replaced"))
    shared_object = harness.link(*with_counters(harness, subject, [WORD_PRODUCT]).link_arguments)
    assert read_counters(harness, Candidate("toy", shared_object, "loop"), 1, 3) == [5 * 2 + 1]


def test_the_mean_is_geometric():
    value, low, high = 0.8, 0.78, 0.82
    ratios = [Estimate(value * scale, low * scale, high * scale, True) for scale in (0.5, 2) * 10]
    mean = comparison.mean_of(ratios)
    assert mean["ratio"] == {"median": value, "interval": [low, high], "reliable": True, "busy": None}


@needs_adx
@pytest.mark.exhaustive
def test_every_row_runs_after_a_real_download(tmp_path):
    """Needs a registry, and the packages that `make compare` installs."""
    done = run_ecgen(
        "compare", "--seconds", "1", "--json", env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    skipped = {row["name"]: row for row in result["skipped"]}
    assert len(skipped) == (0 if "avx512ifma" in CPU_FLAGS else 8)
    assert all("crypto_mb was built, but it needs AVX-512 IFMA" in row["reason"] for row in skipped.values())
    rows = {row["name"]: row for row in result["rows"]}
    assert list(rows) == [row.name for row in ROWS if row.name not in skipped]
    assert result["geometric_mean"]["rows"] == 20
    assert list(rows["x25519-dh"]["peer_builds"]) == ["curve25519_x25519", "curve25519_x25519_alt"]
    for row in rows.values():
        assert row["peer_cycles"]["median"] == min(each["median"] for each in row["peer_builds"].values())
