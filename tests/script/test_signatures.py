"""A script whose function may not have the arguments that its author meant is refused, with the line to write."""

import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ecgen.cli.main import app
from ecgen.errors import InputError
from ecgen.script.checking.check import check_script
from ecgen.script.load import load_script, load_text
from ecgen.script.model import ScriptSetting

FOLDER = Path(__file__).parent / "near_misses"
BODY = "Xout := a-b; Yout := a*b;"


def signature(script):
    return " ".join(script.outputs), " ".join(script.inputs)


@pytest.mark.parametrize(
    ("file", "fix"),
    [
        ("decl_paren.mpl", "`# inputs: b a`"),
        ("decl_and.mpl", "`# inputs: b a`"),
        ("decl_trail.mpl", "not (Xout, Yout)"),
        ("I.mpl", "--define 'I=[0,1]'"),
    ],
)
def test_the_hard_cases(file, fix):
    with pytest.raises(InputError, match=re.escape(f"{FOLDER / file}:") + ".*" + re.escape(fix)):
        load_script(FOLDER / file, setting=ScriptSetting(2**127 - 1, 2))


def test_both_scaled_coordinates_are_outputs():
    assert signature(load_script(FOLDER / "xyzz_rescale.op3")) == ("X3 Y3 ZZ3 ZZZ3", "X1 Y1 ZZ1 ZZZ1 L")


@pytest.mark.parametrize(
    ("comment", "fix"),
    [
        ("# inputs b a", "# inputs: b a"),
        ("# inputs (b, a)", "# inputs: b a"),
        ("# inputs = b, a", "# inputs: b a"),
        ("# imputs: b a", "# inputs: b a"),
        ("# inputs： b a", "# inputs: b a"),
        ("# args: b a", "# inputs: b a"),
        ("## Input(s): [b, a]", "# inputs: b a"),
        ("(* inputs: b a *)", "# inputs: b a"),
        ("# Inputs: b, the subtrahend, then the other one", "# inputs: b a"),
        ("# Inputs: a::base b", "# inputs: a::base b"),
        ("# Inputs: a and b", "# inputs: a b"),
        ("# inputs: b and a", "# inputs: b a"),
        ("# ouputs: Yout Xout", "# outputs: Yout Xout"),
        ("# Outputs: (Xout)", "# outputs: Xout"),
        ("# Output: Xout", "# outputs: Xout"),
        ("# outputs: Xout\n#          Yout", "# outputs: Xout Yout"),
        ("# outputs: Xout,\n# Yout", "# outputs: Xout, Yout"),
        ("# inputs: a b,\n#   spare", "# inputs: a b, spare"),
        ("# assume: a^2 = b\n#   + a*b", "# assume: a^2 = b + a*b"),
    ],
)
def test_a_near_miss_is_refused_with_a_line_that_mends_it(comment, fix):
    with pytest.raises(InputError, match=re.escape(f"`{fix}`")):
        load_text(f"{comment}\n{BODY}")
    assert load_text(f"{fix}\n{BODY}").outputs


@pytest.mark.parametrize(
    ("comment", "outputs", "inputs"),
    [
        ("# Inputs: a, b", "Xout Yout", "a b"),
        ("# Input: a point (any)", "Xout Yout", "a b"),
        ("# inputs: b a", "Xout Yout", "b a"),
        ("# INPUTS: b a", "Xout Yout", "b a"),
        ("# Outputs: Yout, Xout", "Yout Xout", "a b"),
        ("# Output: (Xout : Yout)", "Xout Yout", "a b"),
        ("# in b we trust", "Xout Yout", "a b"),
        ("# outputs: Xout\n# which is the difference", "Xout", "a b"),
        ("# inputs: b a\n#    a b", "Xout Yout", "b a"),
    ],
)
def test_prose_and_clear_declarations_are_read_as_meant(comment, outputs, inputs):
    assert signature(load_text(f"{comment}\n{BODY}")) == (outputs, inputs)


@pytest.mark.parametrize(
    ("file", "text", "fix"),
    [
        ("f.op3", "X3 = X1^2\nW3 = X1^3", "# outputs: X3 W3"),
        ("f.op3", "X3 = X1^2\nZZ3 = X1^3", "# outputs: X3 ZZ3"),
        ("f.mpl", "Xout := a; YOut := a^2; out2 := a^3;", "# outputs: Xout out2 YOut"),
        ("f.mpl", "Xout := a; YOut := a^2; simplify([YOut - a*a]);", "# outputs: Xout YOut"),
        ("f.mpl", "out := x*(modulus + 1)/2;", "# inputs: x modulus"),
    ],
)
def test_what_looks_like_an_output_or_a_constant_is_refused(file, text, fix):
    with pytest.raises(InputError, match=re.escape(f"`{fix}`")):
        load_text(text, file)
    assert load_text(f"{fix}\n{text}", file).outputs


def test_a_name_that_only_a_bound_or_a_procedure_reads_is_no_lost_output():
    text = "outer := 2; out1 := x; f := proc() out1 end; out := 1; to outer do out := out*f() od;"
    assert signature(load_text(text)) == ("out", "x")


def test_a_role_decides_for_itself_whether_its_script_was_read_as_meant():
    assert signature(load_text(f"# inputs (b, a)\n{BODY}", setting=ScriptSetting(has_role=True)))[1] == "a b"


def test_a_check_on_several_outputs_blames_none_alone():
    report = check_script(load_script(FOLDER / "hess_bad.mpl"))
    assert report.summary == "failed: wrong Xout, Yout or Zout"
    assert "Xout, Yout or Zout is wrong (this check cannot tell which)" in report.failures[0].message


def test_generation_refuses_a_near_miss_and_writes_nothing(tmp_path):
    arguments = ["--prime", "251", "--name", "f", "--out", str(tmp_path / "f")]
    result = CliRunner().invoke(app, [*arguments, "--formula", str(FOLDER / "decl_paren.mpl")])
    assert isinstance(result.exception, InputError) and "`# inputs: b a`" in str(result.exception)
    assert not (tmp_path / "f").exists()
