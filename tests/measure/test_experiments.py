import csv
import io
import json
import re
from dataclasses import replace

import pytest

from ecgen.compile.fields import plan_field
from ecgen.errors import CheckError, InputError
from ecgen.field.element import Field
from ecgen.field.plan import FieldType
from ecgen.field.primes import read_prime
from ecgen.formula.choices import Choices
from ecgen.formula.evaluate import evaluate
from ecgen.formula.planner import dependencies_of
from ecgen.library.options import Options
from ecgen.library.request import read_request
from ecgen.measure import machine
from ecgen.measure.counting import field_operations
from ecgen.measure.experiments import curves, merging, paths, product, raw, reduction
from ecgen.measure.experiments.branches import unpredictable
from ecgen.measure.experiments.branching_kernels import branching_kernel
from ecgen.measure.experiments.ordered_script import ordered_script
from ecgen.measure.experiments.plots import draw
from ecgen.measure.experiments.results import PaperRatio, Plot, Ratio, ResultTable, cell_text
from ecgen.measure.experiments.run import Experiment, run_experiment
from ecgen.measure.experiments.schedule import correlation
from ecgen.measure.experiments.setup import Setup
from ecgen.measure.lone_kernels import field_kernel
from ecgen.measure.sequences import chained, checked_candidates
from ecgen.measure.statistics import Estimate, summarise, total
from ecgen.measure.subject import generated_subject
from ecgen.measure.wording import LEGEND
from ecgen.script.constants import parse_defines
from ecgen.script.load import load_builtin, load_text
from support.libraries import run_ecgen
from support.plans import fused_steps

BRIEFLY = 0.02
SMALL = 2**127 - 1
FIELD = FieldType("fe", plan_field(SMALL))
TINY_CURVE = 'model = "weierstrass"\nprime = 17\na = 2\nb = 2\norder = 19\ncofactor = 1\n'


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        (raw, ["mul", "mul (paper: Core 2)", "div2", 8]),
        (reduction, ["add", "mul3", "div2"]),
        (merging, ["dblsub", "mul2mul3", "unscheduled", "scheduled", "merged", "fused"]),
    ],
)
def test_an_experiment_has_its_rows_and_every_figure_an_interval(harness, kind, rows):
    findings = kind.run(Setup(harness, SMALL, None, BRIEFLY))
    found = [row for table in findings.tables for row in table.rows]
    assert set(rows) <= {row[0] for row in found}
    figures = [cell for row in found for cell in row if isinstance(cell, Estimate)]
    assert figures and all(0 < figure.low <= figure.value <= figure.high for figure in figures)
    assert {row[-1] for row in found if "paper" not in str(row[0])} == {machine.default_path()}


def test_without_adx_its_rows_are_skipped_with_a_note(harness, monkeypatch):
    monkeypatch.setattr(machine, "has_adx", lambda: False)
    findings = product.run(Setup(harness, 2**61 - 1, None, BRIEFLY))
    assert findings.tables[0].column("method") == ["Comba, mul", "portable C"]
    assert any("lacks ADX" in note for note in findings.notes)
    mnemonics = {line.mnemonic for line in field_kernel("mul", FIELD, Choices()).functions[0].instructions}
    assert "mul" in mnemonics and "mulx" not in mnemonics


def test_a_loop_with_a_wrong_result_is_not_timed(harness):
    add, sub = (field_kernel(name, FIELD, Choices()) for name in ("add", "sub"))
    with pytest.raises(CheckError, match="impostor computes a wrong result"):
        checked_candidates(harness, [chained("impostor", replace(add, functions=sub.functions))])


def test_reads_are_as_far_from_their_writes_as_labelled():
    for distance in (1, 3, 8):
        calls = raw.reading_back("", field_kernel("add", FIELD, Choices()), distance).calls
        assert all(call.inputs[0] == calls[i - distance].outputs[0] for i, call in enumerate(calls))


def test_branching_kernels_are_right_for_every_shape_of_prime(harness):
    loops = []
    for prime in ("5", "2^64-59", "2^256-189", "2^255-19", "p256", "bls12-381", "2^1279-1", "2^1024-105"):
        for complete in (False, True):
            field = FieldType("fe", plan_field(read_prime(prime), None, Choices(complete_reduction=complete)))
            loops += [unpredictable(prime, branching_kernel(name, field)) for name in ("add", "sub", "mul2")]
    assert len(checked_candidates(harness, loops)) == len(loops)


@pytest.mark.parametrize("schedule", ["auto", "worst", "random"])
@pytest.mark.parametrize("name", ["jac_4double", "ted_add_any_a"])
def test_a_printed_order_is_the_same_formula_in_that_order(name, schedule):
    formula, choices = load_builtin(name).formula(SMALL), Choices(schedule=schedule)
    printed = load_text(ordered_script(formula, FIELD, choices)).formula(SMALL)
    inputs = [3**position + 5 for position in range(len(formula.inputs))]
    assert evaluate(printed, inputs, Field(SMALL)) == evaluate(formula, inputs, Field(SMALL))
    wanted = fused_steps(formula, FIELD.plan, 1, choices)
    kept = fused_steps(printed, FIELD.plan, 1, Choices(schedule="as-written"))
    assert dependencies_of(kept) == dependencies_of(wanted)


def test_a_printed_script_keeps_selects_and_reused_names():
    text = "# inputs: a b c\n# outputs: a b t\nt := a; t := select(c, t, -b/3); u := a; a := b; b := u;"
    formula = load_text(text).formula(SMALL)
    printed = load_text(ordered_script(formula, FIELD, Choices())).formula(SMALL)
    for c in (0, 1):
        inputs = [5, 7, c]
        assert evaluate(printed, inputs, Field(SMALL)) == evaluate(formula, inputs, Field(SMALL))


def test_schedule_writes_json_csv_and_one_page(tmp_path):
    (tmp_path / "a.mpl").write_text("s := a*b; t := s^2; u := a^2; Xout := t*u;")
    (tmp_path / "b.mpl").write_text("s := a*b; u := a^2; t := s^2; Xout := t*u;")
    command = "experiment schedule --prime 2^127-1 --formula a.mpl --formula b.mpl --orders 3 --seconds 0.02"
    done = run_ecgen(*command.split(), "--json", "--csv", "o.csv", "--report", "o.html", cwd=tmp_path)
    result = json.loads(done.stdout)
    rows = {row["order"]: row for row in result["tables"][0]["rows"]}
    assert [rows[f"{stem}.mpl as written"]["dependencies as written"] for stem in "ab"] == [2, 1]
    assert len(rows) == 7 and result["fastest"] in rows and "Xout := " in result["script"]
    lines = csv.DictReader(io.StringIO((tmp_path / "o.csv").read_text()))
    cycles = {line["row"]: float(line["value"]) for line in lines if line["column"] == "cycles"}
    assert cycles == {name: row["cycles"]["median"] for name, row in rows.items()}
    page = (tmp_path / "o.html").read_text()
    assert "<svg" in page and "--formula b.mpl" in page and result["conditions"]["cpu"] in page
    assert not re.search(r'(src|href)="[^#]', page)


def test_scripts_of_different_formulas_are_not_compared(tmp_path):
    for stem, text in (("a", "Xout := a*b;"), ("b", "Xout := a+b;")):
        (tmp_path / f"{stem}.mpl").write_text(text)
    files = tuple(str(tmp_path / name) for name in ("a.mpl", "b.mpl"))
    with pytest.raises(CheckError, match="different results"):
        run_experiment(Experiment("schedule", "2^127-1", formulas=files))


def test_a_handshake_is_the_sum_of_its_multiplications(harness, tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY_CURVE)
    findings = curves.run(harness, [str(tmp_path / "tiny.toml")], BRIEFLY, window=3, comb="2x1")
    ecdh, base, encode, double, *_ = findings.measurement.timings.values()
    expected = total([ecdh, base, encode, base, encode, double, encode]).cycles
    assert findings.tables[1].column("handshake") == [expected]
    assert findings.tables[-1].column("comb") == ["2x1"]


def test_a_total_adds_pass_by_pass():
    parts = [summarise([[base + i] for i in range(7)], [[]] * 7) for base in (100, 200)]
    assert total(parts).cycles == Estimate(306, 300, 312, True)


def test_differences_and_correlations_within_noise_are_called_none():
    estimates = [(0.9, 0.89, 0.91), (1.01, 1.005, 1.015), (1.03, 0.99, 1.05)]
    verdicts = [Ratio(Estimate(*each, True)).verdict for each in estimates]
    assert verdicts == ["faster", "no difference", "no difference"]
    assert correlation([1, 2, 3, 4, 5], [2, 1, 4, 3, 5]) == {"value": 0.8, "interval": [-0.28, 0.986]}
    assert correlation([1, 1, 1, 1], [1, 2, 3, 4]) is None


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"kind": "raw"}, "say which prime"),
        ({"kind": "curves", "prime": "p256"}, "takes curves"),
        ({"kind": "raw", "prime": "p256", "orders": 3}, "are for `ecgen experiment schedule`"),
        ({"kind": "raw", "prime": "p256", "comb": "5x4"}, "are for `ecgen experiment curves`"),
        ({"kind": "raw", "prime": "p256", "path": "c"}, "--path is for"),
        ({"kind": "schedule", "prime": "p256"}, "say which script"),
        ({"kind": "schedule", "prime": "p256", "formulas": ("f",), "orders": -1}, "out of range"),
    ],
)
def test_bad_requests_are_refused(asked, message):
    with pytest.raises(InputError, match=message):
        Experiment(**asked)


@pytest.mark.exhaustive
def test_a_curve_with_an_endomorphism_is_timed_without_it_too(harness):
    *_, table, counts, _ = curves.run(harness, ["gls1271"], BRIEFLY).tables
    assert table.column("work")[:2] == ["gls1271, variable time", "gls1271, double scalar"]
    assert list(map(cell_text, table.column("paper: ratio"))) == [
        "293000/430000 = 0.68",
        "398000/542000 = 0.73",
        "-",
    ]
    pairs = [
        pair for pair in zip(counts.column("muls"), counts.column("paper: muls"), strict=True) if pair[1]
    ]
    assert len(pairs) == 4 and all(0.7 < ours / theirs < 1.5 for ours, theirs in pairs)


def test_a_ladders_operations_are_those_of_rfc_7748(harness):
    """Each of 255 steps has 5 products, 4 squares, 8 sums and a small multiple."""
    request = read_request(Options(curve="curve25519", targets=("x86-64",)))
    subject = generated_subject(harness, request, functions=["dh"])
    counts = field_operations(harness, request, subject, ["dh"])["dh"]
    for kind, in_a_step in {"muls": 9, "of them squares": 4, "adds/subs": 8, "small multiples": 1}.items():
        assert 250 * in_a_step <= counts[kind] <= 257 * in_a_step, kind
    assert counts["inversions"] == 1


@pytest.mark.parametrize("kind", ["raw", "reduction", "merging", "product", "schedule"])
def test_an_experiment_runs_in_the_extension_field(kind):
    own = {"formulas": ("jac_double",), "orders": 1} if kind == "schedule" else {}
    findings = run_experiment(Experiment(kind, "2^61-1", seconds=BRIEFLY, ext=2, **own))
    assert "F_{p^2}" in findings.title
    assert any(isinstance(cell, Estimate) for cell in findings.tables[0].rows[0])


def test_a_loop_in_the_extension_field_has_both_parts(harness):
    field = Setup(harness, SMALL, None, BRIEFLY, 2).field()
    assert all(element.parts[1] for element in chained("", field_kernel("mul", field, Choices())).start())


def test_schedule_and_check_count_alike(tmp_path):
    """The compiler merges these sums and products, which leaves it fewer dependencies."""
    script = tmp_path / "f.mpl"
    script.write_text("s := a*b; t := c*d; u := s-t; v := u+a; Xout := v-b;")
    findings = run_experiment(
        Experiment("schedule", "2^127-1", seconds=BRIEFLY, formulas=(str(script),), orders=0)
    )
    table = findings.tables[0]
    written, compiled = (table.column(f"dependencies as {kind}") for kind in ("written", "compiled"))
    checked = run_ecgen("check", script, "--prime", "2^127-1").stdout
    assert f"{written[0]} as written, {compiled[1]} as compiled" in checked
    assert compiled[0] < written[0]
    assert table.column("order")[2] == "most dependencies"
    assert compiled[2] == max(compiled)


def test_ecgens_order_keeps_a_sum_of_products_together(tmp_path):
    """Other products could stand before each difference, but the compiler keeps it with its own two."""
    script = tmp_path / "f.mpl"
    script.write_text("Xout := a*b - c*d; Yout := a*c - b*d; Zout := a*d - b*c;")
    findings = run_experiment(
        Experiment("schedule", "2^61-1", seconds=BRIEFLY, formulas=(str(script),), orders=0)
    )
    assert findings.tables[0].rows[1][:3] == ["ecgen's order", 3, 0]


@pytest.mark.parametrize("degree", [1, 2])
def test_a_printed_script_follows_the_order_in_either_field(degree):
    formula = load_text("s := a*b; u := c*d; Xout := s^2; Yout := u^2;").formula(SMALL)
    field = FieldType("fe2" if degree == 2 else "fe", FIELD.plan, degree)

    def assigned(choices):
        return re.findall(r"(\w+) :=", ordered_script(formula, field, choices))

    assert assigned(Choices(schedule="as-written")) == ["s", "u", "Xout", "Yout"]
    orders = [Choices(schedule="random", order_seeds=((formula.name, seed),)) for seed in range(12)]
    assert {assigned(choices)[0] for choices in orders} == {"s", "u"}


def test_plots_show_the_marks_and_the_papers_figures():
    rows = [["add", Estimate(10, 9, 12, False), Estimate(14, 14, 14, True), PaperRatio(20, 25)]]
    table = ResultTable("", ("operation", "a", "b", "paper: ratio"), rows)
    figure = draw(table, Plot("bars", ("a", "b"), papers={"paper: ratio": ("a", "b")}))
    axes = figure.axes[0]
    assert [text.get_text() for text in axes.texts] == ["10.0?", "14.0"]
    assert [list(line.get_xdata()) for line in axes.lines if line.get_label() == "paper"] == [[20, 25]]
    assert {text.get_text() for text in figure.legends[0].texts} == {"a", "b", "paper", "? unreliable"}


def test_a_matplotlib_that_does_not_load_is_refused_before_any_timing(tmp_path):
    (tmp_path / "matplotlib.py").write_text("raise ImportError('numpy.core.multiarray failed to import')")
    done = run_ecgen("experiment", "raw", "--prime", "17", "--report", "r.html", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and "does not load (numpy.core" in done.stderr


def test_progress_only_grows_and_moves_while_orders_are_compiled():
    events = []
    asked = Experiment("schedule", "2^61-1", seconds=BRIEFLY, formulas=("jac_double",), orders=2)
    run_experiment(asked, events.append, events.append)
    shares = [event for event in events if isinstance(event, float)]
    assert shares == sorted(set(shares)) and 0.6 < shares[-1] <= 1
    assert events.index(shares[3]) < events.index("Comparing results")


def test_equal_figures_get_markers_apart():
    same = Estimate(100, 99, 101, True)
    table = ResultTable("", ("order", "count", "cycles"), [[name, 0, same] for name in "abc"])
    axes = draw(table, Plot("scatter", ("cycles",), x="count")).axes[0]
    places = {each.lines[0].get_xdata()[0] for each in axes.containers}
    assert len(places) == 3 and all(round(place) == 0 for place in places)


def test_no_difference_states_its_threshold():
    assert cell_text(Ratio(Estimate(0.983, 0.982, 0.983, True))).endswith("no difference")
    assert "within 2% of 1, or whose interval holds 1, shows no difference" in LEGEND


def test_a_printed_script_keeps_imaginary_constants():
    field = FieldType("fe2", FIELD.plan, 2)
    formula = load_text("Xout := a*k + b^2;", defines=parse_defines(["k=[3,-5]"])).formula(SMALL)
    text = ordered_script(formula, field, Choices())
    printed = load_text(text, defines=parse_defines([re.search("'(.*)'", text)[1]])).formula(SMALL)
    field = Field(SMALL, 2)
    inputs = [field(2, 3), field(5, 7)]
    assert evaluate(printed, inputs, field) == evaluate(formula, inputs, field)


def test_paths_times_a_formula_fused_and_not_and_in_c():
    steps, whole = run_experiment(
        Experiment("paths", "2^127-1", seconds=BRIEFLY, formulas=("jac_double",))
    ).tables
    assert {"x86-64, fused", "x86-64, calls"} <= set(steps.column("path"))
    assert {"x86-64", "c"} <= set(whole.column("path"))
    assert all(count < size for _, count, size, *_ in steps.rows)


def test_paths_takes_a_curve_that_has_no_vector_code(harness, tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY_CURVE)
    options = Options(curve=str(tmp_path / "tiny.toml"), only=("ecdh",))
    timed = paths.run(harness, options, BRIEFLY).tables[1].column("path")
    assert set(timed) - {"adx"} == {"x86-64", "c"}


@pytest.mark.exhaustive
def test_paths_runs_in_the_extension_field():
    findings = run_experiment(Experiment("paths", "2^61-1", seconds=BRIEFLY, formulas=("ted_double",), ext=2))
    assert "F_{p^2}" in findings.title and {"x86-64", "c"} <= set(findings.tables[1].column("path"))
