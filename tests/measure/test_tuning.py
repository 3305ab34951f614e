import json
import re
import subprocess
from dataclasses import replace

import pytest

from ecgen.emit.generate import generate, make_files
from ecgen.errors import InputError
from ecgen.formula.choices import Choices
from ecgen.library.options import Options
from ecgen.library.request import read_request
from ecgen.library.tuning import read_tuning, tuning_text
from ecgen.measure import machine
from ecgen.measure.goals import kernel_goals, main_functions
from ecgen.measure.harness import Candidate
from ecgen.measure.sequences import checked_candidates
from ecgen.measure.statistics import Estimate
from ecgen.measure.tuning import space, verdict
from ecgen.measure.tuning.kernels import KernelRace
from ecgen.measure.tuning.search import Progress, Tuner
from ecgen.measure.tuning.tune import tune
from ecgen.targets.core.base import NEVER
from ecgen.targets.registry import TARGETS
from support.libraries import run_ecgen

PRIME = 2**255 - 19
UNUSUAL = Choices().changed(
    high_words="to-sum",
    shortest_adcx_row=2,
    shortest_paced_row=NEVER,
    in_rdx="first",
    stores="late",
    fuse="always",
    order_seeds=(("jac_double", 3),),
)
TEXT = tuning_text(PRIME, None, UNUSUAL, {"cpu": 'a "fast" one'})
FASTER, SAME, SLOWER = (Estimate(x, x - 0.005, x + 0.005, True) for x in (0.9, 0.99, 1.04))


def read(tmp_path, data, given=None):
    path = tmp_path / "t.toml"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return read_tuning(path, PRIME, None, None, given or Choices())


def instructions(options):
    """Of a library that was proved, without the banner and the stamp, which depend on the options."""
    files = make_files(read_request(options)).files
    text = next(text for name, text in files.items() if name.endswith(".asm"))
    return re.sub(r"_stamp_\w+", "", text.partition("section .text")[2])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_file_gives_back_its_choices(tmp_path, encoding):
    tuning = read(tmp_path, TEXT.replace("\n", "\r\n").encode(encoding))
    assert (tuning.choices, tuning.warnings) == (UNUSUAL, ())


def test_options_on_the_command_line_come_first(tmp_path):
    assert read(tmp_path, TEXT, Choices(fuse="never")).choices == replace(UNUSUAL, fuse="never")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT.replace("2^255-19", "2^127-1"), r"tuned for the prime '2\^127-1', not for '2\^255-19'"),
        (TEXT.replace("format_version = 1", "format_version = 2"), "format version 2"),
        (TEXT.replace('"late"', '"late'), "damaged.*line"),
        (TEXT.replace("adcx_row = 2", "adcx_row = true"), "must be a whole number"),
        (TEXT.replace("jac_double = 3", "jac_double = -3"), "seed of 'jac_double'"),
        (TEXT.partition("[measured]")[0], "cut short"),
        ("", "no tuning file"),
        (b"\x80\x81", "is damaged: Invalid statement"),
    ],
)
def test_a_wrong_or_damaged_file_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_unknown_choices_fall_back_with_a_warning(tmp_path):
    text = TEXT.replace('"late"', '"never"').replace("in_rdx", "in_rax")
    tuning = read(tmp_path, text.replace('reduction = "auto"', 'reduction = "Mersenne fold"'))
    assert tuning.choices == UNUSUAL.changed(stores="auto", in_rdx="auto")
    assert len(tuning.warnings) == 3


def test_a_file_regenerates_exactly_its_code_proved(tmp_path):
    (tmp_path / "t.toml").write_text(TEXT)
    options = Options(
        prime="2^255-19", formulas=("jac_double",), only=("jac_double", "fe_mul"), targets=("adx",)
    )
    tuned = instructions(replace(options, tuning=str(tmp_path / "t.toml")))
    assert tuned == instructions(replace(options, choices=UNUSUAL))
    assert "adox" in tuned and "paces the additions" not in tuned


@pytest.mark.parametrize("prime", ["2^506-45", "p256"])
def test_every_change_that_is_tried_computes_the_same(harness, prime):
    request = read_request(Options(prime=prime))
    race = KernelRace(harness, request, kernel_goals(request, main_functions(request)))
    changes = space.kernel_changes(request, Choices(), fixed={"stores"})
    assert "stores" not in dict(changes)
    loops = {loop for name, value in changes for loop in race.loops(Choices().changed(**{name: value}))}
    assert len(checked_candidates(harness, list(loops))) > len(race.loops(Choices()))


@pytest.mark.exhaustive
@pytest.mark.parametrize(("curve", "window", "comb"), [("p256", 6, "7x8"), ("ed25519", 3, "4x32")])
def test_other_windows_and_combs_pass_the_self_test(tmp_path, curve, window, comb):
    choices = replace(UNUSUAL, window=window, comb=comb, order_seeds=(("role_double", 2),))
    _, generated = generate(Options(curve=curve, choices=choices), tmp_path)
    assert generated.manifest["curve"]["window"]["width"] == window
    assert generated.manifest["arguments"]["comb"] == comb
    subprocess.run(["make", "-C", tmp_path, "check"], check=True, capture_output=True)


def test_only_a_reliable_gain_with_no_loss_wins():
    assert verdict.wins([FASTER, SAME])
    assert not verdict.wins([SAME, SAME])
    assert not verdict.wins([FASTER, SLOWER])
    assert not verdict.wins([replace(FASTER, reliable=False)])
    assert not verdict.wins([])


@pytest.mark.parametrize(("second_run", "adopted"), [(SAME, False), (FASTER, True)])
def test_a_winner_must_win_again(harness, monkeypatch, second_run, adopted):
    progress = Progress(Choices())
    search = Tuner(
        harness, read_request(Options(prime="2^61-1")), ["fe_mul"], set(), progress, deadline=float("inf")
    )
    runs = iter([FASTER, second_run])
    monkeypatch.setattr(search.race, "run", lambda pairs, _seconds: [[next(runs)]] * len(pairs))
    assert search.sweep_choices() == adopted
    assert (progress.best != Choices()) == adopted


def test_a_winner_that_the_library_does_not_bear_out_gives_way(harness, monkeypatch):
    progress, good = Progress(Choices()), Choices().changed(stores="late")
    search = Tuner(
        harness, read_request(Options(prime="2^61-1")), ["fe_mul"], set(), progress, deadline=float("inf")
    )
    monkeypatch.setattr(search, "objection", lambda _first: "" if progress.best == good else "was slower")
    search.adopt(good)
    search.adopt(UNUSUAL)
    search.conclude({}, latest_start=float("inf"))
    assert progress.best == good


@pytest.mark.parametrize("found", [Choices().changed(in_rdx="first"), Choices()])
def test_an_interrupt_keeps_the_best_so_far(tmp_path, monkeypatch, found):
    def interrupted(search):
        search.adopt(found)
        raise KeyboardInterrupt

    monkeypatch.setattr(Tuner, "run", interrupted)
    path = tmp_path / "t.toml"
    path.write_text(TEXT)
    assert tune(Options(prime="2^255-19"), path, 5)["interrupted"]
    kept = read_tuning(path, PRIME, None, None, Choices()).choices
    assert kept == (UNUSUAL if found == Choices() else found)


def test_another_file_is_not_replaced(tmp_path):
    (tmp_path / "curve.toml").write_text("mine")
    with pytest.raises(InputError, match="in the way"):
        tune(Options(prime="2^61-1"), tmp_path / "curve.toml", 1)
    assert (tmp_path / "curve.toml").read_text() == "mine"


def test_the_command_writes_a_file_that_generates(tmp_path):
    done = run_ecgen("tune", "--prime", "2^61-1", "--mul", "comba", "--seconds", 1, "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert result["choices"]["product"] == "comba"
    done = run_ecgen(
        "--prime", "2^61-1", "--tuning", result["file"], "--only", "fe_mul", "--json", cwd=tmp_path
    )
    arguments = json.loads(done.stdout)["arguments"]
    assert (arguments["mul"], arguments["tuning"]) == ("comba", "p61_1.tuning.toml")


def test_too_little_time_still_gives_a_search_and_says_how_long_it_took(tmp_path, monkeypatch):
    clock, searched_for = [0.0], []

    def slow_library(_search, _choices):
        clock[0] += 12
        return {}

    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    monkeypatch.setattr(Tuner, "library", slow_library)
    monkeypatch.setattr(
        Tuner, "search_kernels", lambda search: searched_for.append(search.deadline - clock[0])
    )
    result = tune(Options(prime="2^61-1"), tmp_path / "t.toml", 5)
    assert searched_for == [12] and "this took 12 s, not 5" in result["warnings"][0]
    assert read_tuning(tmp_path / "t.toml", 2**61 - 1, None, None, Choices()).choices == Choices()


def test_a_search_that_tried_nothing_keeps_an_earlier_file(tmp_path, monkeypatch):
    (tmp_path / "t.toml").write_text(earlier := tuning_text(2**61 - 1, None, UNUSUAL, {}))
    monkeypatch.setattr(Tuner, "run", lambda _search: None)
    assert tune(Options(prime="2^61-1"), tmp_path / "t.toml", 5)["file"] is None
    assert (tmp_path / "t.toml").read_text() == earlier


def test_a_function_in_lanes_with_no_table_is_refused(tmp_path, monkeypatch):
    in_lanes = {("fe_mul", "throughput"): Candidate("fe_mul", tmp_path, "loop", path="avx2")}
    monkeypatch.setattr(Tuner, "library", lambda *_: in_lanes)
    with pytest.raises(InputError, match=r"nothing to tune: fe_mul runs in vector lanes.*--target"):
        tune(Options(prime="2^61-1"), tmp_path / "t.toml", 5, only=["fe_mul"])
    assert not list(tmp_path.iterdir())


def test_only_the_tuned_path_is_generated(harness):
    search = Tuner(
        harness, read_request(Options(prime="2^61-1")), ["fe_mul"], set(), Progress(Choices()), float("inf")
    )
    before = set(harness.scratch.rglob("*.S"))
    search.library(Choices())
    text = "".join(path.read_text() for path in set(harness.scratch.rglob("*.S")) - before)
    kept = [target for target in TARGETS if f"_{target.tag}_fe_mul" in text]
    assert kept == [machine.native_target()]
