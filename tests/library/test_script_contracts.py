"""The header and the bindings state what a script requires, and a built-in script must fit the curve."""

import contextlib

import pytest

import ecgen
from ecgen.curve.catalogue import load_curve
from ecgen.errors import InputError
from ecgen.library.options import Options
from ecgen.library.request import read_request
from ecgen.library.script_contracts import require_fit
from ecgen.script.load import builtin_names, load_builtin
from support.tiny_curves import Tiny

SCRIPT = """# inputs: X1 Z1 X2 Z2 ZZ1
ZZ1 := Z1^2; x1 := X1 (* this must not end a comment in C: */ *) / Z1;
# assume: Z2 = 1, x1 = 5
out := X1*ZZ1 - X2*Z1;
simplify([out - (X1*Z1^2*Z2 - X2*Z1)]);
simplify([X2^2 - 4], [X2 - 2]);
"""
REQUIRED = "The caller must ensure that ZZ1 = Z1^2; X2 - 2 = 0; Z2 = 1; x1 = 5 (where x1 = X1 / Z1)"


def prose(file):
    lines = (line.strip().removeprefix("*").lstrip("/") for line in file.read_text().splitlines())
    return " ".join(" ".join(lines).split())


def test_the_header_and_the_bindings_state_each_precondition(tmp_path):
    (tmp_path / "f.mpl").write_text(SCRIPT)
    (tmp_path / "g.mpl").write_text("out := f(x, x, x, 1, x^2);")
    scripts, out = [tmp_path / "f.mpl", tmp_path / "g.mpl", "jac_add"], tmp_path / "n"
    ecgen.generate(
        prime=251, formula=scripts, only="f,g,jac_add", target="c", bindings="rust,go", name="n", out=out
    )
    texts = [prose(out / "n.h"), *(" ".join(map(prose, out.rglob(f"*.{ending}"))) for ending in ("rs", "go"))]
    for text in texts:
        assert REQUIRED in text
        assert "The arguments of f must be such that ZZ1 = Z1^2" in text
        assert "A neutral P, or Q = P or -P, gives Z = 0" in text and "ZZZ2 = Z2^3" in text
    assert REQUIRED in " ".join(ecgen.load(out).f.__doc__.split())


CURVES = {
    "a = -3": lambda: Tiny("weierstrass", 103, a=-3, b=15),
    "a = 0": lambda: Tiny("weierstrass", 139, a=0, b=3),
    "edwards": lambda: Tiny("edwards", 101, a=-1, d=12),
}


@pytest.mark.parametrize(
    ("curve", "script", "cause"),
    [
        ("a = -3", "jac_double", None),
        ("a = -3", "jac_double_twisted", None),
        ("a = -3", "jac_double_a0", "use jac_double$"),
        ("a = 0", "jac_double", "use jac_double_a0"),
        ("a = 0", "jac_4double", "use jac_4double_any_a"),
        ("a = 0", "jac_complete_add", "use jac_complete_add_any_a"),
        ("a = 0", "jac_add", None),
        ("a = 0", "ted_add", "for the edwards model"),
        ("edwards", "ted_add", None),
        ("edwards", "ladder_double", "for the montgomery model"),
        ("edwards", "Xout, Zout := ladder_double(X, Z, 5);", None),
        ("a = 0", "Xout, Yout, Zout := jac_double(X, Y, Z);", "use jac_double_a0"),
    ],
)
def test_a_built_in_script_must_fit_the_curve(curve, script, cause, tmp_path):
    if ":=" in script:
        (tmp_path / "f.mpl").write_text(script)
        script = str(tmp_path / "f.mpl")
    options = Options(curve=str(CURVES[curve]().file), formulas=(script,))
    if cause is None:
        assert read_request(options).scripts
    else:
        with pytest.raises(InputError, match=f"(?m){cause}"):
            read_request(options)


def test_every_built_in_script_is_taken_or_refused_beside_a_curve():
    equation, taken = load_curve("p256").equation, []
    for name in builtin_names():
        with contextlib.suppress(InputError):
            require_fit(load_builtin(name), equation)
            taken.append(name)
    assert {"hom_add", "hom_double", "jac_double"} <= set(taken) and "ted_add" not in taken
