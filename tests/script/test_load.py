import random
from fractions import Fraction
from pathlib import Path

import pytest

from ecgen.errors import InputError
from ecgen.formula.graph import Constant, Operation
from ecgen.script.constants import parse_defines
from ecgen.script.load import load_script, load_text
from support.scripts import PRIME, SAMPLES, run_formula

PLAIN = "# inputs: X1 Z1\nt := X1 - Z1^2;\nXout := 3*t/2;\n"


def test_operations_keep_their_order_and_names() -> None:
    formula = load_text("unused := Y/X; t := Y*X; t := t - X; Xout := t/(1+1);", "my-dbl.mpl").formula()
    assert formula.name == "my_dbl"
    assert formula.operations == (
        Operation("input", name="X"),
        Operation("input", name="Y"),
        Operation("mul", (1, 0), name="t"),
        Operation("sub", (2, 0), name="t"),
        Operation("const", value=Constant(Fraction(1, 2))),
        Operation("mul", (3, 4), name="Xout"),
    )
    assert formula.outputs == (("Xout", 5),)


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace("\n", "\r").encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        ("# Müller\n" + PLAIN).encode("cp1252"),
        PLAIN.replace(" ", "\t").encode(),
        PLAIN.replace(" ", "\xa0").encode(),
        PLAIN.rstrip().encode(),
        PLAIN.replace(" - ", "\n  # half way\n  −\n").encode(),
        PLAIN.replace("^", "**").encode(),
        PLAIN.replace("^", "^ ").encode(),
        PLAIN.replace("^2", "²").replace("*", "·").encode(),
        PLAIN.replace(";", ":").encode(),
        PLAIN.replace("inputs: X1 Z1", "Inputs : X1, Z1 # Jacobian").encode(),
        ("# Inputs: a point (any)\n(* two\nlines *) restart;\n" + PLAIN).encode(),
        ("> " + PLAIN.replace("\n", "\n> ")).encode(),
    ],
)
def test_scripts_as_people_save_them(data: bytes, tmp_path: Path) -> None:
    path = tmp_path / "saved.mpl"
    path.write_bytes(data)
    assert run_formula(load_script(path).formula(), {"X1": 19, "Z1": 3}) == {"Xout": 15}


def test_default_signature() -> None:
    script = load_text(
        "out := a+T1+z1+X10; Zout := X2+k; xout := b1+Y1+X1+B;", defines=parse_defines(["k=2"])
    )
    assert list(script.inputs) == ["X1", "Y1", "z1", "T1", "b1", "X2", "X10", "B", "a"]
    assert list(script.outputs) == ["xout", "Zout", "out"]
    assert script.used_defines == {"k"}


def test_an_input_defined_before_its_first_use_is_still_an_input() -> None:
    formula = load_text("# inputs: ZZ spare X\nZZ := Z^2; t := ZZ*X; ZZ := t+1; Xout := 2*ZZ;").formula()
    assert formula.inputs == ("ZZ", "spare", "X")
    assert run_formula(formula, {"ZZ": 5, "spare": 0, "X": 7}) == {"Xout": 72}


@pytest.mark.parametrize(
    ("text", "outputs"),
    [
        ("T3 = X1^2\nX3 = T3+1\nt4 = X1", ["X3"]),
        ("T3 = X1^2\nX3 = T3+1\nT3 = T3*X1\n", ["X3", "T3"]),
        ("Z5 = X3\nX4 = -Z3\nt6 = X3", ["X4", "Z5"]),
        ("# outputs: t\nX3 = X1\nt = 2*X3", ["t"]),
    ],
)
def test_outputs_of_three_operand_code(text: str, outputs: list[str]) -> None:
    assert list(load_text(text, "f.op3").outputs) == outputs


def test_three_operand_code_with_a_parameter() -> None:
    formula = load_script(SAMPLES / "xdouble.op3", parse_defines(["a24=(486662+2)/4"])).formula()
    x, z = 9, 5
    expected = {"X3": (x * x - z * z) ** 2, "Z3": 4 * x * z * (x * x + 486662 * x * z + z * z)}
    assert run_formula(formula, {"X1": x, "Z1": z}) == expected


def test_composition_repeats_and_sees_defines(tmp_path: Path) -> None:
    (tmp_path / "step.mpl").write_text(
        "# inputs: u v\n# outputs: s d\nv := u^2; s := u+k*v; d := u-v; simplify([d - u + u^2]);"
    )
    (tmp_path / "top.mpl").write_text("(A, B) := step(X, 2*Y); Aout, Bout := step(B, A);")
    script = load_script(tmp_path / "top.mpl", parse_defines(["k=10"]))
    assert run_formula(script.formula(), {"X": 7, "Y": 1}) == {"Aout": 275, "Bout": PRIME - 22}
    assert [part.name for part in script.included] == ["step"]


def test_the_scripts_folder_comes_before_the_built_in_ones(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "builtin").mkdir()
    monkeypatch.setattr("ecgen.script.load.BUILTIN_FOLDER", tmp_path / "builtin")
    (tmp_path / "builtin" / "f.mpl").write_text("out := 2*x;")
    (tmp_path / "builtin" / "g.mpl").write_text("out := f(x)+1;")
    (tmp_path / "f.mpl").write_text("out := 100*x;")
    assert run_formula(load_text("out := f(x)+g(x);", folder=tmp_path).formula(), {"x": 1}) == {"out": 103}


@pytest.mark.parametrize(("prime", "i_squared"), [(None, -1), (7, -1), (13, 2), (17, 3)])
def test_imaginary_constants_fold_with_the_primes_unit(prime: int | None, i_squared: int) -> None:
    script = load_text("out := m*conj(m);", defines=parse_defines(['m=[5, "1"]']))
    norm = 25 - i_squared
    nearest = (norm + prime // 2) % prime - prime // 2 if prime else norm
    assert script.formula(prime).operations[-1].value == Constant(Fraction(nearest))
    assert script.uses_extension


def test_a_constant_condition_is_judged_mod_p() -> None:
    script = load_text("out := select(7, a*a, b);")
    assert len(script.formula(7).operations) == 3
    assert script.formula(11).outputs == (("out", 1),)
    assert len(script.formula(11).operations) == 2


def test_long_sums_and_deep_brackets() -> None:
    text = "out := " + "(" * 100 + "+".join(f"{n}*x" for n in range(1, 5001)) + ")" * 100 + ";"
    assert run_formula(load_text(text).formula(), {"x": 2}) == {"out": 5000 * 5001}


def random_expression(rng: random.Random, values: dict[str, int], depth: int) -> tuple[str, int]:
    if depth == 0:
        return rng.choice([*values.items(), ("0", 0), ("3", 3), ("0x10", 16)])
    (a, x), (b, y), (c, z) = (random_expression(rng, values, rng.randrange(depth)) for _ in range(3))
    n = rng.randrange(1, 12)
    text, value = rng.choice(
        [
            (f"{a}+{b}*{c}", x + y * z),
            (f"{a}-{b}-{c}", x - y - z),
            (f"-{a}^{n - 1}", -(x ** (n - 1))),
            (f"{a}/{n}*-{b}", x * pow(n, -1, PRIME) * -y),
            (f"select({a}, {b}, {c})", z if x else y),
        ]
    )
    return f"({text})", value % PRIME


def test_random_scripts_agree_with_integers() -> None:
    rng = random.Random(2010)
    for _ in range(200):
        inputs = {name: rng.choice([0, rng.randrange(PRIME)]) for name in "abc"}
        values, text = dict(inputs), ""
        for name in [*rng.choices("atu", k=5), "Xout", "Yout"]:
            expression, values[name] = random_expression(rng, values, 3)
            text += f"{name} := {expression};\n"
        expected = {name: values[name] for name in ("Xout", "Yout")}
        assert run_formula(load_text(text).formula(PRIME), inputs) == expected, text


@pytest.mark.parametrize("bad", [["a"], ["=3"], ["a="], ["a=x"], ["a=[1,2,3]"], ["a=1/0"], ["a=1", "a=2"]])
def test_bad_defines(bad: list[str]) -> None:
    with pytest.raises(InputError, match="--define"):
        parse_defines(bad)
