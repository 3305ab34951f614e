"""`--curve` as a user meets it: files, their own formulas, warnings and refusals."""

import json
import subprocess

import pytest

from support.curves import CurveLibrary, Law, curve_file, library
from support.libraries import PATHS, generated, run_ecgen, unproved

TINY = 'model = "weierstrass"\nprime = 103\na = -3\nb = 15\norder = 113\ncofactor = 1\n'
TINY_LADDER = 'model = "montgomery"\nprime = 101\nA = 5\norder = 23\ncofactor = 4\n'
DOUBLING = """
# inputs: X1 Y1 Z1 a
YY := Y1^2; S := 4*X1*YY; M := 3*X1^2 + a*Z1^4;
Xout := M^2 - 2*S; Yout := M*(S - Xout) - 8*YY^2; Zout := 2*Y1*Z1;
"""
LADDER_STEP = "# outputs: X4 Z4 X5 Z5\n(X4, Z4, X5, Z5) := ladder_textbook(X1, X2, Z2, X3, Z3, (A + 2)/4);"


def test_a_windows_file_with_its_own_doubling_and_an_extra_formula(tmp_path):
    text = (
        TINY.replace("weierstrass", "Weierstrass").replace("113", '"0x71"')
        + '[formulas]\ndouble = "double.mpl"\n'
    )
    file = curve_file("\ufeff" + text.replace("\n", "\r\n"), "2-my curve", double=DOUBLING)
    done = run_ecgen(
        "--curve",
        file,
        "--formula",
        file.with_name("double.mpl"),
        "--json",
        "--target",
        PATHS[0],
        "--allow",
        "weak-curve",
        cwd=tmp_path,
    )
    assert done.returncode == 0 and "warning: the curve is weak: Pollard's rho" in done.stderr
    directory, manifest = tmp_path / "out" / "curve2_my_curve", json.loads(done.stdout)
    assert manifest["curve"]["roles"]["double"]["formula"] == "the user's double"
    assert "curve2_my_curve_double" in manifest["functions"]
    assert all(str(file.parent) not in path.read_text() for path in directory.iterdir())
    subprocess.run(["make", "-C", directory, "check"], capture_output=True, check=True)
    lib, law = CurveLibrary(directory, manifest), Law("weierstrass", 103, a=-3, b=15)
    g = lib.result("point_generator")[1]
    for k in range(113):
        assert lib.result("point_mul", lib.scalar(k), lib.point(g)) == (1, law.multiply(k, g))


def test_a_users_ladder_step_runs_in_the_ladder():
    file = curve_file(TINY_LADDER + '[formulas]\nladder_step = "step.mpl"\n', step=LADDER_STEP)
    lib, law = library(file), Law("montgomery", 101, A=5)
    assert (
        "role_ladder_step" in lib.manifest["formulas"]
        and "role_ladder_sum_step" not in lib.manifest["formulas"]
    )
    for point in law.affine_points()[:10]:
        for k in range(256):
            assert lib.on_u("ladder", k, point[0]) == (law.multiply(k, point) or (0,))[0]
            assert lib.on_u("dh", k, point[0]) == (law.multiply(k % 64 // 16 * 16 + 64, point) or (0,))[0]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (TINY.replace("b = 15", "b = 2"), (), "singular"),
        (TINY.replace("113", "111"), (), "composite"),
        (TINY.replace("113", "109"), (), "wrong order"),
        (TINY + '[formulas]\ndouble = "wrong.mpl"', (), "wrong.mpl:1:1: this formula breaks the group law"),
        (TINY, ("--prime", "103"), "not both"),
        (TINY, ("--comb", "9x1"), "2 to 7 teeth"),
        (None, ("--curve", "curve25518"), "did you mean curve25519?"),
        (None, ("--prime", "103", "--comb", "4x4"), "needs --curve"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, text, options, cause):
    curve = ("--curve", curve_file(text, wrong=DOUBLING.replace("8*", "4*"))) if text else ()
    done = run_ecgen(*curve, *options, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr
    assert not any(tmp_path.iterdir())


def test_explain_shows_the_plan(tmp_path):
    done = run_ecgen("explain", "--curve", "m506", "--comb", "4x2", "--target", "c", cwd=tmp_path)
    assert (
        "comb of 4x2 (3072 bytes): 125 additions, 62 doublings, on an Edwards form of the twist"
        in done.stdout
    )
    done = run_ecgen("explain", "--curve", "P-256", "--target", "c", "--json", cwd=tmp_path)
    explained = json.loads(done.stdout)["curve"]
    assert explained["window"] == {"width": 5, "digits": 52, "entries": 16}
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(
            (name, ("--path", "x86-64", "--compiler", "gcc", "--opt", "2"))
            for name in ("curve25519", "ed25519", "jac256189")
        ),
        *(pytest.param(name, (), marks=pytest.mark.exhaustive) for name in ("m506", "ted256189", "p256")),
    ],
)
def test_the_audit_passes(name, options):
    directory, _ = unproved(curve=name, targets=("x86-64",)) if options else generated(curve=name)
    done = run_ecgen("audit", directory, *options)
    assert done.returncode == 0 and " 0 failed" in done.stdout, done.stdout + done.stderr
