import random
import re
from pathlib import Path

import pytest

from ecgen.errors import InputError
from ecgen.script.checking.check import check_script
from ecgen.script.constants import parse_defines
from ecgen.script.load import load_script, load_text
from support.scripts import SAMPLES


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("", "1:1", "empty"),
        ("# nothing\n\n", "1:1", "empty"),
        ("t := x;", "1:1", "no outputs"),
        ("t := x\nout := t;", "1:7", "expected `;`"),
        ("out := (x+;", "1:11", "expected a name"),
        ("out := (x\n", "1:10", "expected `)`"),
        ("out := 2x;", "1:9", "expected an operator"),
        ("out = x;", "1:5", ":="),
        ("out := 0.5*x;", "1:8", "1/2"),
        ("out := x^2^3;", "1:11", "ambiguous"),
        ("out := __import__('os');", "1:19", "unexpected character"),
        ("(* out := x;", "1:1", "never closed"),
        ("# outputs: A Bout\nA := x; Bovt := x;", "1:14", "Bout is never assigned (did you mean Bovt?)"),
        ("# inputs: x x\nout := x;", "1:13", "twice"),
        ("# inputs: x\n# inputs: y\nout := x;", "2:1", "second"),
        ("# inputs: x\nout := x*y;", "2:10", "y is used but never defined"),
        ("# inputs: x\nout := x*t; t := x;", "2:10", "before it is assigned"),
        ("# inputs: x\nout := x;\nsimplify([x-oot]);", "3:13", "oot is used but never defined"),
        ("# assume: x\nout := x;", "1:12", "expected `=`"),
        ("# assume: x = 1, x = 2\nout := x; simplify([out-5]);", "1:11", "contradict"),
        ("# assume: select(x, 1, 2) = 1\nout := x; simplify([out]);", "1:11", "select"),
        ("out := x/(2-2);", "1:9", "division by zero"),
        ("out := x/14;", "1:9", "0 mod p"),
        ("out := x*(1/7*7);", "1:12", "0 mod p"),
        ("out := x^y;", "1:9", "constant integer"),
        ("out := x^(1/2);", "1:9", "constant integer"),
        ("out := select(x, y);", "1:8", "3 arguments"),
        ("(a, out) := x;", "1:13", "several values"),
        ("out := x(y+1);", "1:8", "unknown function x"),
        ("out := x^10001;", "1:9", "10000"),
        ("out := x^((9^5000)^5000);", "1:9", "16384 bits"),
        pytest.param("out := " + "(" * 5000, "1:109", "nested", id="nesting"),
        pytest.param("out := " + "9" * 5000, "1:8", "digits", id="digits"),
        pytest.param("out := x" + "+x" * 50_000, "1:100007", "50000 operations", id="operations"),
        pytest.param(" " * 2_000_000, "1:1", "larger", id="size"),
    ],
)
def test_errors_say_where_and_why(text: str, place: str, cause: str) -> None:
    with pytest.raises(InputError) as caught:
        check_script(load_text(text, "f.mpl"), 7)
    heading, line, caret = str(caught.value).split("\n")
    assert heading.startswith(f"f.mpl:{place}: ")
    assert cause in heading
    assert caret.strip() == "^"
    assert len(line) < 140


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("out := x/y;", "1:9: .*# inputs:"),
        ("out := x^(-1);", "1:9: .*inversion"),
        ("out := sqrt(x);", "1:8: .*sqrt"),
    ],
)
def test_a_single_kernel_has_no_function(text: str, cause: str) -> None:
    with pytest.raises(InputError, match=cause):
        load_text(text).formula(7)


def test_the_caret_stands_under_the_fault_despite_tabs() -> None:
    with pytest.raises(InputError) as caught:
        load_text("t := x;\r\n\tout :=\tt $ 1;", "f.mpl")
    assert str(caught.value) == "f.mpl:2:11: unexpected character '$'\n     out := t $ 1;\n              ^"


def test_conjugates_and_imaginary_constants_need_the_extension() -> None:
    with pytest.raises(InputError, match=r"1:10: conj needs F_\{p\^2\}; add --ext 2"):
        load_text("out := 2*conj(x);").require_base_field()
    with pytest.raises(InputError, match="1:8: the imaginary constant m"):
        load_text("out := m*x;", defines=parse_defines(["m=[2,1]"])).require_base_field()


def test_a_defined_fraction_must_exist_mod_p() -> None:
    with pytest.raises(InputError, match="1:8: the value of h has a denominator that is 0 mod p"):
        load_text("out := h*x;", defines=parse_defines(["h=1/7"])).formula(7)


def test_recursive_inclusion(tmp_path: Path) -> None:
    (tmp_path / "a.mpl").write_text("out := b(x);")
    (tmp_path / "b.mpl").write_text("out := a(x);")
    with pytest.raises(
        InputError, match=re.escape("b.mpl:1:8: recursive inclusion: a.mpl -> b.mpl -> a.mpl")
    ):
        load_script(tmp_path / "a.mpl")


@pytest.mark.parametrize(("top", "cause"), [(10, "more than 50000 operations"), (30, "more than 16 deep")])
def test_inclusion_is_limited(tmp_path: Path, top: int, cause: str) -> None:
    (tmp_path / "f0.mpl").write_text("out := x^2;")
    for level in range(top):
        (tmp_path / f"f{level + 1}.mpl").write_text("out := F(F(F(F(x))));".replace("F", f"f{level}"))
    with pytest.raises(InputError, match=cause):
        load_script(tmp_path / f"f{top}.mpl")


def test_files_that_are_no_scripts(tmp_path: Path) -> None:
    (tmp_path / "binary.mpl").write_bytes(b"\x7fELF\0\0")
    for name, cause in [("binary.mpl", "not a text file"), ("none.mpl", "No such file"), ("", "directory")]:
        with pytest.raises(InputError, match=cause):
            load_script(tmp_path / name)


def test_damaged_scripts_get_a_verdict_or_a_located_error() -> None:
    rng = random.Random(4)
    original = (SAMPLES / "double.mpl").read_text()
    outcomes = set()
    for _ in range(300):
        start = rng.randrange(len(original))
        text = original[:start] + rng.choice("()[],;:=^*/-#\n0x ") + original[start + rng.randrange(3) :]
        try:
            outcomes.add(check_script(load_text(text, "f.mpl")).verdict)
        except InputError as error:
            assert re.match(r"f\.mpl:\d+:\d+: ", str(error))
    assert {"exact", "failed"} <= outcomes
