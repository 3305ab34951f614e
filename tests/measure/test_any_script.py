"""Scripts with lists, loops, bits and functions in `experiment schedule`, `experiment paths` and `tune`."""

import json

import pytest

from ecgen.errors import InputError
from ecgen.field.element import Field
from ecgen.formula.evaluate import evaluate
from ecgen.library.options import Options
from ecgen.library.request import read_request
from ecgen.measure.experiments.run import Experiment, run_experiment
from ecgen.measure.goals import kernel_goals
from ecgen.measure.tuning.tune import tune
from ecgen.script.load import load_text
from support.libraries import run_ecgen

PRIME, BRIEFLY = "2^127-1", 0.02
SCRIPTS = {
    "lists": "# inputs: x[3] c[3]::base\n# outputs: x[2] y\ny := x[3]*c[3]; x := [x[1]*x[2] + c[1], x[2]^2*c[2]];",
    "ladder": """
# inputs: k::bits(40) P[2]
# outputs: Q[2]
Q := P;
for i from 0 to 39 do
  a := select(bit(k, i), Q[1], Q[2]); Q := [a*Q[1] + P[1]*Q[2], Q[2]^2 - a*P[2]]
end do;
Q[1] := inv(Q[1]);
""",
    "counted": "# inputs: x n::count\n# outputs: r\nr := x^7; to n do r := r^2 + x end do;",
    "inverse": "# inputs: a\n# outputs: r\nr := inv(a);",
}


@pytest.fixture
def script(tmp_path):
    for name, text in SCRIPTS.items():
        (tmp_path / f"{name}.mpl").write_text(text)
    return lambda name: (str(tmp_path / f"{name}.mpl"),)


@pytest.mark.parametrize("ext", [1, 2])
@pytest.mark.parametrize("name", ["lists", "ladder", "counted"])
def test_schedule_orders_lists_and_a_loops_body(script, name, ext):
    """Each order's results are compared with Python's before it is timed."""
    findings = run_experiment(
        Experiment("schedule", PRIME, seconds=BRIEFLY, formulas=script(name), orders=1, ext=ext)
    )
    assert len(findings.tables[0].rows) == 4
    assert ("stage" in findings.tables[0].title) == (name != "lists")
    if name == "counted":
        assert findings.script.count(":=") <= 3, "the loop's body, and not the longer power before it"
    if name == "lists":
        field = Field(2**127 - 1)
        outputs = evaluate(load_text(findings.script).formula(), list(map(field, range(2, 8))), field)
        assert outputs == [field(2 * 3 + 5), field(3**2 * 6), field(4 * 7)]


def test_schedule_times_whole_libraries_on_a_path_without_lone_kernels(script):
    asked = Experiment("schedule", "2^61-1", seconds=BRIEFLY, formulas=script("lists"), orders=0, path="c")
    assert run_experiment(asked).tables[0].column("path") == ["c"] * 3


def test_a_script_with_nothing_to_order_is_refused(script):
    with pytest.raises(InputError, match="no sums or products to put in order"):
        run_experiment(Experiment("schedule", PRIME, formulas=script("inverse")))


def test_paths_times_the_body_and_the_whole_and_accounts_for_every_path(script):
    findings = run_experiment(Experiment("paths", "2^61-1", seconds=BRIEFLY, formulas=script("ladder")))
    steps, whole = findings.tables
    assert "of ladder" in steps.title and "x86-64, fused" in steps.column("path")
    for path in ("adx", "x86-64", "avx2", "ifma", "c"):
        assert (path in whole.column("path")) != any(
            f"The {path} path is left out" in note for note in findings.notes
        )


def test_every_script_has_kernels_to_tune(script):
    request = read_request(Options(prime=PRIME, formulas=tuple(script(name)[0] for name in SCRIPTS)))
    goals = {name: [goal.source.name for goal in kernel_goals(request, [name])] for name in SCRIPTS}
    assert goals == {
        "lists": ["lists"],
        "counted": ["counted"],
        "ladder": ["ladder", "fe_mul", "fe_sqr"],
        "inverse": ["fe_mul", "fe_sqr"],
    }


def test_tune_takes_only_a_script_with_a_loop(script, tmp_path):
    asked = ("--prime", "2^61-1", "--formula", *script("ladder"), "--only", "ladder", "--seconds", 1)
    result = json.loads(run_ecgen("tune", *asked, "--json", cwd=tmp_path).stdout)
    assert result["functions"] == ["ladder"] and result["variants"] > 0
    assert 'functions = "ladder"' in (tmp_path / result["file"]).read_text()


@pytest.mark.parametrize(
    ("options", "only", "message"),
    [({}, ["fe_mull"], "did you mean fe_mul"), ({"targets": ("c",)}, [], "none of the paths c is assembly")],
)
def test_what_cannot_be_tuned_is_refused_and_no_file_written(tmp_path, options, only, message):
    with pytest.raises(InputError, match=message):
        tune(Options(prime=PRIME, **options), tmp_path / "t.toml", 1, only=only)
    assert not list(tmp_path.iterdir())
