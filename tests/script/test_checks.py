import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

from ecgen.errors import CheckError, InputError
from ecgen.script.checking.check import check_script
from ecgen.script.constants import parse_defines
from ecgen.script.load import load_script, load_text
from ecgen.script.report import CheckReport
from support.scripts import PRIME, SAMPLES


def judge(text: str, *defines: str, prime: int | None = None) -> CheckReport:
    return check_script(load_text(text, defines=parse_defines(defines), folder=SAMPLES), prime)


def sample(name: str) -> str:
    return (SAMPLES / f"{name}.mpl").read_text()


@pytest.mark.parametrize("prime", [None, 211, 2**255 - 19])
@pytest.mark.parametrize("name", ["double", "complete", "edwards"])
def test_right_formulas_are_proved(name: str, prime: int | None) -> None:
    assert judge(sample(name), prime=prime).verdict == "exact"


@pytest.mark.parametrize(
    ("name", "right", "wrong", "output"),
    [
        ("double", "8*YY", "4*YY", "Yout"),
        ("complete", "select(R, Ydbl", "select(R, -Ydbl", "Yout"),
        ("complete", "# assume: Y2", "# Y2", "Xout"),
        ("edwards", "# assume: a*x2", "# a*x2", "Xout"),
        ("edwards", "Tout := E*H", "Tout := E*G", "Tout"),
    ],
)
def test_wrong_formulas_name_the_output(name: str, right: str, wrong: str, output: str) -> None:
    report = judge(sample(name).replace(right, wrong))
    assert report.verdict == "failed"
    assert report.failures[0].outputs[0] == output
    with pytest.raises(CheckError, match=f"check failed: {output} "):
        report.raise_if_failed()


def test_a_counterexample_satisfies_the_assumption_and_breaks_the_check() -> None:
    (failure,) = judge("# assume: y^2 = x^3+7\nout := y^4; simplify([out - x^6 - 49]);", prime=PRIME).failures
    x, y = (int(failure.counterexample[name]) for name in "xy")
    assert failure.modulus == str(PRIME)
    assert (y**2 - x**3 - 7) % PRIME == 0
    assert (y**4 - x**6 - 49) % PRIME != 0


def test_a_counterexample_over_the_rationals_is_short() -> None:
    (failure,) = judge("# assume: 11*x*y = 1\nout := x*y; simplify([out - x]);").failures
    x, y = (Fraction(failure.counterexample[name]) for name in "xy")
    assert (11 * x * y, failure.modulus) == (1, None)
    assert x * y != x


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("out := x^2;", "no checks"),
        ("out := (x+y)^2; simplify(out = x^2+2*x*y+y^2);", "exact"),
        ("out := x; simplify([out-x]); out := 2*x; simplify([out-2*x]);", "exact"),
        ("# inputs: ZZ\nZZ := Z^2; out := ZZ^2; simplify([out-Z^4]);", "exact"),
        ("out := x-x; simplify([1/out - 1/out]);", "failed"),
        (f"out := x*{PRIME}; simplify([out]);", "failed"),
        # Every component of an assumption counts.
        ("# assume: x*y = 0\nout := x; simplify([out]);", "failed"),
        ("# assume: x*y = 0\nout := y; simplify([out]);", "failed"),
        ("# assume: x^2 = y^2\nout := x; simplify([out-y]);", "failed"),
        ("# assume: x^2 = y^2\nout := x; simplify([out+y]);", "failed"),
        ("# assume: x*(y-1) = z, x*(y-1)^2 = w, z = 0\nout := x; simplify([out]);", "failed"),
        ("# assume: (x-1)*(y-1) = z, z = 0\nout := y; simplify([out-1]);", "failed"),
        ("# assume: x^2 = 0\nout := x; simplify([out]);", "exact"),
        ("# assume: s^2 = -1\nout := (1+s)^2; simplify([out-2*s]);", "exact"),
        ("# assume: s^2 = -1\nout := (1+s)^2; simplify([out-2]);", "failed"),
        ("# assume: x^3 = y^3+1\nout := x^3; simplify([out-y^3]);", "failed"),
        ("# assume: x = 1\nx := x+1; out := x; simplify([out-2]);", "exact"),
        # A side relation holds for its own check alone, beside every assumption.
        ("out := y^2; simplify([out - x^3 - 7], [y^2 - x^3 - 7]);", "exact"),
        ("out := y^2; simplify([out - x^3 - 7], {y^2 = x^3 + 7});", "exact"),
        ("out := y^2; simplify([out - x^3 - 8], [y^2 = x^3 + 7]);", "failed"),
        ("out := y; simplify([out - x], [y = x]); simplify([out - x]);", "failed"),
        ("out := y; simplify([out - x], [y = x]); simplify([out - x], [y = -x]);", "failed"),
        ("out := y; simplify([out - x], [y = x]); simplify([out + x], [y = -x]);", "exact"),
        ("# assume: z = 1\nout := y*z; simplify([out - x], [y = x]);", "exact"),
        ("out := x; simplify([out], [x*y]);", "failed"),
        # Both branches of a select count, though no random point takes the first.
        ("out := select(c, a, b); simplify([out-b]);", "failed"),
        ("out := select(c, a, b); simplify([c*(out-b)]);", "exact"),
        ("out := select(x^2-y^2, x^4, y^4); simplify([out-y^4]);", "exact"),
        ("out := select(x^2-y^2, x^3, y^3); simplify([out-y^3]);", "failed"),
        ("out := select(x-1, select(y-2, 1, 0), 0); simplify([out]);", "failed"),
        ("out := select(x, 5, x); simplify([out - select(x, 5, x^2/x)]);", "exact"),
        ("out := select(x, 6, x); simplify([out - select(x, 5, x^2/x)]);", "failed"),
        ("# assume: c^2 = c\nout := select(c, a, b); simplify([out - a - c*(b-a)]);", "exact"),
        ("out := conj(x*y+1); simplify([out - conj(x)*conj(y) - 1, conj(out) - x*y - 1]);", "exact"),
        ("out := conj(x); simplify([out-x]);", "failed"),
        ("# assume: x*conj(x) = 1\nout := conj(x); simplify([out - 1/x]);", "exact"),
        ("# assume: y^2 = x^3+5\nout := conj(y)^2; simplify([out - conj(x)^3 - 5]);", "exact"),
        ("# assume: y^2 = x^3+5\nout := conj(y)^2; simplify([out - x^3 - 5]);", "failed"),
        ("out := select(conj(c), a, b); simplify([out - select(c, a, b)]);", "exact"),
    ],
)
def test_verdicts(text: str, verdict: str) -> None:
    assert judge(text).verdict == verdict


@pytest.mark.parametrize(("prime", "verdict"), [(None, "failed"), (PRIME, "exact"), (2**89 - 1, "failed")])
def test_an_identity_may_hold_only_mod_p(prime: int | None, verdict: str) -> None:
    assert judge("out := half*x; simplify([2*out - x]);", "half=2^126", prime=prime).verdict == verdict


@pytest.mark.parametrize(("prime", "norm"), [(None, 5), (PRIME, 5), (2**255 - 19, 2)])
def test_imaginary_constants(prime: int | None, norm: int) -> None:
    text = "out := m*conj(m*x); simplify([out - norm*conj(x)]);"
    assert judge(text, "m=[2,1]", f"norm={norm}", prime=prime).verdict == "exact"
    assert judge(text, "m=[2,1]", "norm=3", prime=prime).verdict == "failed"


@pytest.mark.parametrize("prime", [None, 211, PRIME])
def test_a_check_too_large_to_expand_is_probabilistic(prime: int | None) -> None:
    text = "s := (a+b+c+d)^100; out := (s+1)^2; simplify([out - s^2 - 2*s - 1]);"
    report = judge(text, prime=prime)
    assert report.verdict == "probabilistic"
    assert report.error_bits is not None and report.error_bits >= 128
    assert f"2^-{report.error_bits}" in report.summary
    assert judge(text.replace("2*s", "3*s"), prime=prime).verdict == "failed"


def test_a_condition_too_large_to_solve_is_admitted() -> None:
    report = judge("out := select((a+b+c+d)^100+1, 1, 0); simplify([out]);")
    assert (report.verdict, report.all_cases_tested) == ("sampled", False)
    assert "too large" in report.summary and "passed" not in report.summary


def test_the_dual_edwards_law_equals_the_usual_one_on_the_curve() -> None:
    text = """out := (u*t + v*s)/(1 + d*u*v*s*t);
        simplify([out - (u*v + s*t)/(v*t + a*u*s)]%s);"""
    on_curve = ", [a*u^2 + v^2 = 1 + d*u^2*v^2, a*s^2 + t^2 = 1 + d*s^2*t^2]"
    assert [judge(text % relations).verdict for relations in (on_curve, "")] == ["exact", "failed"]


def test_side_relations_that_contradict_each_other_prove_nothing() -> None:
    with pytest.raises(InputError, match="contradict each other"):
        judge("out := x; simplify([out - 5], [x = 1, x = 2]);")


def test_a_sum_of_600_terms() -> None:
    terms = [f"x{n}" for n in range(600)]
    assert judge(f"out := {'+'.join(terms)}; simplify([out-{'-'.join(terms)}]);").ok


def test_included_scripts_are_checked(tmp_path: Path) -> None:
    (tmp_path / "square.mpl").write_text("out := 2*x;\nsimplify([out - x^2]);")
    (tmp_path / "top.mpl").write_text("Xout := square(X);")
    (failure,) = check_script(load_script(tmp_path / "top.mpl")).failures
    assert failure.location == f"{tmp_path / 'square.mpl'}:2:11"


def test_sympy_is_not_loaded_without_a_check_line() -> None:
    program = (
        "import sys; from ecgen.script.checking.check import check_script; from ecgen.script.load import load_text;"
        "check_script(load_text('out := x^2;'), 7); print('sympy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
