"""The Maple that people write: sequences, conditions, lists of lists, bound names, side relations and counts."""

import pytest

from ecgen.errors import InputError
from ecgen.script.checking.check import check_script
from ecgen.script.constants import parse_defines
from ecgen.script.load import load_text
from ecgen.script.model import ScriptSetting
from support.scripts import PRIME, values_of

COUNTED = "# inputs: x n::count\n"


@pytest.mark.parametrize(
    ("text", "inputs", "outputs"),
    [
        ("out := [seq(x^i, i = 0..3)];", [2], [1, 2, 4, 8]),
        ("out := [x, seq(i, i = 5..1, -2), seq(2*t, t in [x, 4]), seq(t, t = [9])];", [7], [7, 5, 3, 1, 14, 8, 9]),
        ("out := add(mul(x + j, j = 1..i), i = 0..2);", [10], [1 + 11 + 132]),
        ("i := 5; out := add(i*x, i = 1..2) + i;", [10], [35]),
        ("# inputs: i\nout := add(i, i = 1..3) + i;", [10], [16]),
        ("out := add([x, i], i = 1..3);", [2], [6, 6]),
        ("# inputs: a[3]\nout := [add(a), mul(a), nops(a), op(a[2..3])];", [2, 3, 5], [10, 30, 3, 3, 5]),
        ("out := 0; for t in [x, 2, x^2] do out := 10*out + t od; out := out + t;", [3], [338]),
        ("out := 0; for P in [[1, x], [2, 5]] do out := out + P[1]*P[2] od;", [3], [13]),
        ("out := [-7 mod 3, 1 + 7 mod 2 + 3, 1/2 mod 7, iquo(-7, 2) + 9, irem(-7, 2) + 9];", [], [2, 3, 4, 6, 8]),
        ("out := [floor(7/2), ceil(7/2), min(4, 2, 3), max(4, 2), modulus mod 4];", [], [3, 4, 2, 4, 3]),
        ("for i to 4 do if i = 1 then out[i] := x elif i mod 2 = 0 then out[i] := i else out[i] := 0 fi od;",
            [9], [9, 2, 0, 4]),
        ("c := [1, 0]; out := x; for i to 2 do if i > 1 and c[i - 1] <> 0 then out := out^2 end if od;", [3], [9]),
        ("out := x; if not ((1 + 1)*2 <= 3 or (2 ≥ 3)) and 1/3 < 1/2 then out := 1 end;", [], [1]),
        ("f := proc(n) if n = 0 then return x fi; 2*x end; out := [f(0), f(1)];", [3], [3, 6]),
        ("# inputs: T[2, 3]\nout := [T[1, 3], T[2][1], nops(T), nops(T[1])];", [1, 2, 3, 4, 5, 6], [3, 4, 2, 3]),
        ("# inputs: T[2][2]\n# outputs: S[2, 2]\nS := [seq([seq(T[j, i], j = 1..2)], i = 1..2)];",
            [1, 2, 3, 4], [1, 3, 2, 4]),
        (COUNTED + "out := x; to n do out := out^2 od;", [3, 0], [3]),
        (COUNTED + "out := 1; for i to n do out := out*x od;", [3, 20], [3**20]),
        (COUNTED + "a, b := 0, x; to n do a, b := b, a + b od; out := [a, b];", [1, 10], [55, 89]),
        (COUNTED + "out := 0; to n do to n do for i to 2 do out := out + i*x od od od;", [1, 4], [48]),
        (COUNTED + "out := [x, 5]; to n do t := out[1]*out[2]; out[1] := t od;", [1, 3], [125, 5]),
        (COUNTED + "f := proc() global s; s := s + x end; s := 0; to n do t := f() od; out := s;", [7, 3], [21]),
        (COUNTED + "t := 1; i := 1; out := x; to n do t := [out]; for i to n do out := out + t[1] od od;", [1, 2], [9]),
        (COUNTED + "t := [x]; to n do t[2] := t[1]^2; t[1] := t[2] od; out := t[1];", [3, 2], [81]),
        ("# inputs: x y n::count\n# outputs: x\nto n do x := y od;", [1, 2, 0], [1]),
    ],
)  # fmt: skip
def test_meanings(text, inputs, outputs):
    assert values_of(text, *inputs) == outputs


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("out := seq(x, i = 1..3);", "3 values, not 1; a list is"),
        ("out := add(x, i = 1..m);", "--define"),
        ("out := nops(x);", "takes a list"),
        ("out := iquo(x, 2);", "constants and loop counters"),
        ("out := x*(1 mod 0);", "division by zero"),
        ("out := x; if 1 then out := 1 fi;", "expected a comparison"),
        ("out := x; if 1 = 1 then out := 1 od;", "no `end if`"),
        ("out := [[x], [x, x]];", "differ in length"),
        ("# outputs: S[2, 2]\nS := [[x], [x]];", r"declared as S\[2, 1\]"),
        ("# inputs: T[64, 64]\nout := 1;", "at most 1024 elements"),
        ("f := proc(x) x end; out := f(x, L = 1);", "no script"),
        (COUNTED + "out := x^n;", "n is a count"),
        (COUNTED + "out := x*n;", "n is a count"),
        (COUNTED + "out := n;", "n is a count"),
        (COUNTED + "out := x; to n - 1 do out := out^2 od;", "n is a count"),
        (COUNTED + "out := x; from 0 to n do out := out^2 od;", "n is a count"),
        (COUNTED + "out := add(x, i = 1..n);", "n is a count"),
        (COUNTED + "out := x; if n = 0 then out := 1 fi;", "n is a count"),
        (COUNTED + "out := x; for i to n do out := out + i od;", "n is a count"),
        (COUNTED + "to n do out := x od;", "no value if n is 0"),
        (COUNTED + "out := [x]; to n do out := [op(out), x] od;", "all rounds must be alike"),
        (
            COUNTED + "a := [x]; b := a; out := 1; to n do out := add(b); b := a; a[2] := x od;",
            "changes its form",
        ),
        (COUNTED + "to n do t[2] := x od; t[1] := x; out := add(t);", "no value if n is 0"),
        (
            COUNTED + "out := x; to n do t[1] := x; out := out*add(t); t[2] := x od;",
            "nor when the first round starts",
        ),
        (COUNTED + "a := [x, 1]; j := 1; out := x; to n do out := out*a[j]; j := 3 - j od;", "secret index"),
        (COUNTED + "f := proc() to n do return x od; 1 end; out := f();", "cannot `return`"),
        ("# inputs: x\n# outputs: n::count\nn := x;", "only an input"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        load_text(text, setting=ScriptSetting(PRIME))


def test_a_released_script_keeps_its_own_use_of_a_new_word(tmp_path):
    (tmp_path / "add.mpl").write_text("out := a + 2*b;")
    (tmp_path / "nops.mpl").write_text("out := 3*a;")
    text = "mul := proc(a, i) a - i end; seq := 4; out := mul(add(x, seq), nops(1)) + add(i, i = 1..2);"
    assert values_of(text, 10, folder=tmp_path) == [18]


def test_a_name_is_bound_for_one_call(tmp_path):
    (tmp_path / "power.mpl").write_text("out := x^L;")
    (tmp_path / "outer.mpl").write_text("# inputs: x\nout := power(x) + c;")
    text = "out := [power(x, L = 2), power(x), seq(outer(x, c = inv(i), L = i + 1)*i, i = 1..2)];"
    assert values_of(text, 2, folder=tmp_path, defines=parse_defines(["L=5"])) == [4, 32, 5, 17]
    assert not load_text("out := power(x, L = 2);", folder=tmp_path).used_defines
    for call, cause in (
        ("power(x, L = x)", "only a constant"),
        ("outer(x, L = 1, c = 1, M = 2)", "no free name M"),
    ):
        with pytest.raises(InputError, match=cause):
            load_text(f"out := {call};", folder=tmp_path)


def test_an_inlined_script_takes_a_count_or_a_constant_and_lists_of_lists(tmp_path):
    (tmp_path / "step.mpl").write_text(
        "# inputs: M[2, 1] n::count\nout := M[1, 1]; to n do out := out*M[2, 1] od;"
    )
    text = COUNTED + "out := [step([[1], [x]], n), step([[x], [2]], 3)];"
    assert values_of(text, 3, 4, folder=tmp_path) == [81, 24]
    for call, cause in (
        ("step([[1], [x]], x)", "a count must be"),
        ("step([1, x], n)", "2 lists of 1 elements"),
    ):
        with pytest.raises(InputError, match=cause):
            load_text(f"{COUNTED}out := {call};", folder=tmp_path)


@pytest.mark.parametrize("relations", ["[x^2 + y^2 - 1]", "{x^2 + y^2 = 1}"])
def test_side_relations_hold_for_their_check_only(relations):
    text = f"out := 1 - y^2; simplify([out - x^2], {relations});"
    assert check_script(load_text(text)).verdict == "exact"
    assert check_script(load_text(text + "simplify({out - x^2});")).verdict == "failed"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("out := x; to n do t := out; out := (out + 1)^2; simplify([out - t^2 - 2*t - 1]) od;", "exact"),
        ("s := x; to n do s := s^2 od; out := 2*s; simplify([out - s - s]);", "exact"),
        ("out := 1; s := 1; to n do out := out*x^2; s := s*x od; simplify([out - s^2]);", "sampled"),
        ("out := 1; s := 1; to n do out := out*x^2; s := s*x od; simplify([out - s]);", "failed"),
        ("out := x; to n do out := out^2; simplify([out - x^2]) od;", "failed"),
    ],
)
def test_a_check_is_exact_only_if_it_is_proved_for_every_count(text, verdict):
    report = check_script(load_text(COUNTED + text))
    assert report.verdict == verdict
    assert all("n" in failure.counterexample for failure in report.failures)


def test_the_cost_of_a_counted_loop_leaves_out_what_only_checks_read():
    report = check_script(load_text(COUNTED + "out := x; s := x; to n do out := out^2*(x + 1); s := 1/s od;"))
    assert str(report.cost) == "1Add+n*(1M+1S)"


def test_nesting_of_every_kind_at_once_is_refused_and_does_not_crash():
    text = "f0 := proc() 1 end;"
    for level in range(15):
        text += f"f{level + 1} := proc() if {'not ' * 90}f{level}() = 1 then 1 else 1 fi end;"
    with pytest.raises(InputError, match="nested too deeply"):
        load_text(text + "out := f15();")
