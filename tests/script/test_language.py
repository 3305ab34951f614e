"""Loops, lists, procedures, bits and the field's functions, as the front end reads them."""

import functools
import time

import pytest

from ecgen.errors import InputError
from ecgen.field.element import Field
from ecgen.formula.evaluate import evaluate
from ecgen.script.checking.check import check_script
from ecgen.script.load import load_script, load_text
from ecgen.script.model import ScriptSetting
from support.scripts import values_of

P = 2**61 - 1


run = functools.partial(values_of, prime=P)


@pytest.mark.parametrize(
    ("text", "inputs", "outputs"),
    [
        ("out := 0; for i from 2 to 9 by 3 do out := out*x + i; end do;", [10], [258]),
        ("out := 0; for i to 3 do out := out*x + i od: out := out*x + i;", [10], [1234]),
        ("out := 0; for i by -1 from 3 to 1 do out := out*x + i end;", [10], [321]),
        ("out := x; to 3 do out := out^2 end do; n := 0; for i to n do out := 0 od;", [2], [256]),
        ("out := 0; for i to 3 do for j from i to 3 do out := out + x^(i*j) od od;", [2], [606]),
        ("# inputs: a[3]\n# outputs: r[3]\nfor i to 3 do r[4-i] := a[i]; od;", [1, 2, 3], [3, 2, 1]),
        ("# inputs: a[2]\nb := a; b[1] := 9; out := 10*a + b[1..2];", [1, 2], [19, 22]),
        ("# inputs: a[2] c\n# outputs: a\na[2] := 5; a := select(c, a, -a/1);", [1, 2, 0], [1, 5]),
        ("m[1,2] := x; m[2] := [3, 4]; out := m[1][2]*m[2,1];", [5], [15]),
        ("f := proc(x, y) local t; t := x*y; t + 1, t - 1 end proc; Xout, Yout := f(x, 3);", [2], [7, 5]),
        (
            "f := proc(a) return [a, 2*a]; 0 end proc; g := proc(u, v) u - v end; out := g(f(x)[2], 1);",
            [4],
            [7],
        ),
        ("f := proc(y) t := y*k; end proc; t := x; k := 3; out := f(2) + t;", [1], [7]),
        ("f := proc() global t; t := t + 1; end proc; t := x; u := f(); out := t;", [1], [2]),
        ("f := proc(x) g := proc(y) x*y end; g(g(1)) end; out := f(z);", [5], [25]),
        ("a, b := x, 1; a, b := b, a; out := a - 2*b;", [3], [P - 5]),
        ("# inputs: k::bits(70)\nout := bit(k, 69) + 2*bit(k, 1) + 4*bit(6, 2);", [2**69 + 1], [5]),
        ("Xout := x/y; Yout := inv(x) + y^(-2);", [6, 0], [0, pow(6, -1, P)]),
        ("e := (modulus - 3)/4; out := x^e;", [5], [pow(5, (P - 3) // 4, P)]),
        ("out := x^(-2^100) + 3^(modulus - 2);", [5], [(pow(5, -(2**100), P) + pow(3, -1, P)) % P]),
        ("out := 3; to 100 do out := out^2 od; out := out*x;", [1], [pow(3, 2**100, P)]),
        ("out := [sqrt(x^2), sqrt(-x^2), is_square(-x), is_odd(x), sqrt(4)];", [9], [P - 9, 0, 0, 1, 2]),
    ],
)
def test_meanings(text, inputs, outputs):
    assert run(text, *inputs) == outputs


def test_new_words_are_still_names(tmp_path):
    words = ["for", "from", "to", "by", "do", "od", "end", "if", "while", "local", "return", "bit", "sqrt"]
    words += ["in", "then", "elif", "else", "fi", "mod", "not", "seq", "add", "mul", "nops", "iquo", "count"]
    text = "".join(f"{word} := proc + {n};\n" for n, word in enumerate(words))
    assert run(f"# inputs: modulus proc\n{text} out := modulus*({' + '.join(words)});", 2, 0) == [650]
    for stem in ("sqrt", "proc", "bit", "inv"):
        (tmp_path / f"{stem}.mpl").write_text("out := 3*x;")
    (tmp_path / "top.mpl").write_text("t := proc(x); out := sqrt(bit(inv(t)));")
    assert evaluate(load_script(tmp_path / "top.mpl").formula(), [1], Field(P)) == [81]


def test_an_inlined_script_takes_lists_and_bits(tmp_path):
    (tmp_path / "pick.mpl").write_text(
        "# inputs: k::bits(2) a[2]\nfor i to 2 do out[i] := bit(k, i-1)*a[i] od;"
    )
    assert run(
        "# inputs: n::bits(8) x\nout := pick(n, [x, 7]) + pick(1, [x, x]);", 2, 5, folder=tmp_path
    ) == [5, 7]


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        (
            "if x = 0 then out := 1 else out := 2 end if;",
            "1:4",
            "compiled code does not branch",
        ),
        ("out := x;\nwhile out <> 0 do out := out - 1 od;", "2:1", "`while` is not supported"),
        ("for i to 3 while x > 0 do out := x od;", "1:12", "`while` is not supported"),
        ("for t in a do out := t od;", "1:10", "expected a list"),
        ("to 3 do out := x; break od;", "1:19", "`break` is not supported"),
        ("out := x*y mod p;", "1:12", "all arithmetic is mod p"),
        ("f := x -> x^2;", "1:8", "proc(x)"),
        ("# inputs: a[2] k::bits(1)\nout := a[bit(k, 0) + 1];", "2:8", "secret index"),
        ("# inputs: a[2] j\nout[j] := a[1];", "2:5", "secret index"),
        ("# inputs: a[2]\nout := a[0];", "2:8", "indexed from 1"),
        ("# inputs: a[2]\nout := a[3];", "2:8", "its last element is a[2]"),
        ("out := a[1];", "1:8", "`# inputs: a[n]`"),
        ("# inputs: a[2]\nout := a*a;", "2:9", "give an index"),
        ("# outputs: r[3]\nr[1] := x; r[3] := x;", "1:12", "r[2] is never assigned"),
        ("# outputs: r[1]\nr[2] := x;", "2:1", "r has 1 elements"),
        ("# inputs: a[100000]\nout := 1;", "1:13", "from 1 to 1024"),
        ("# inputs: k::bits(8)\nout := 2*k;", "2:9", "read it with bit(k, i)"),
        ("# inputs: k::bits(8)\nout := bit(k, 8);", "2:8", "bits 0 to 7"),
        ("out := bit(k, 1);", "1:8", "k::bits(n)"),
        ("# inputs: k::integer\nout := k;", "1:14", "`base` or `bits(n)`"),
        ("for i to n do out := x od;", "1:10", "--define"),
        ("for i to 3 by 0 do out := x od;", "1:1", "never ends"),
        ("for i to 3 do out := x;", "1:1", "no `end do`"),
        ("for i to 3 do i := 1 od;", "1:15", "counts a loop"),
        ("out := x; od;", "1:11", "closes nothing"),
        ("out := x; to 10^9 do out := out^2 od;", "1:11", "at most 10000 rounds"),
        ("out := x; to 9999 do to 9999 do to 9999 do od od od;", "1:22", "400000 operations"),
        ("f := proc(x) f(x) end proc; out := f(y);", "1:14", "recursion"),
        ("f := proc(x) t := t + x end proc; t := 1; out := f(y);", "1:19", "global t"),
        ("f := proc(x) x, x end proc; out := f(y);", "1:36", "f gives 2 values, not 1"),
        ("f := proc(x) x end proc; out := f(y, y);", "1:33", "takes 1 argument (x), not 2"),
        ("out := x^(modulus^3);", "1:9", "larger of p^2 and 10000"),
        ("out := x^((modulus - 1)/4);", "1:9", "for this p, 2 does not divide"),
    ],
)
def test_refusals_name_the_cause_at_once(text, place, cause):
    start = time.process_time()
    with pytest.raises(InputError) as caught:
        load_text(text, "f.mpl", setting=ScriptSetting(P))
    heading = str(caught.value).split("\n")[0]
    assert heading.startswith(f"f.mpl:{place}: ") and cause in heading
    assert time.process_time() - start < 5


def judge(text, prime=P, degree=1):
    return check_script(load_text(text, setting=ScriptSetting(prime, degree)), prime, degree == 2)


POWER = """# inputs: k::bits({0}) x
out := 1; for i from {0} - 1 to 0 by -1 do out := out^2; out := select(bit(k, i), out, out*x) od;
other := 1; s := x; for i from 0 to {0} - 1 do other := other*(1 + bit(k, i)*(s - 1)); s := s^2 od;
simplify([out - other]);"""


@pytest.mark.parametrize(
    ("text", "verdict", "right", "wrong"),
    [
        ("out := x/y; simplify([out*y - x]);", "exact", "x/y", "x*inv(y)"),
        ("out := x^(modulus - 2); simplify([out*x^2 - x]);", "exact", "x^2 - x", "x - 1"),
        ("out := sqrt(x); simplify([out^2 - is_square(x)*x]);", "exact", "is_square(x)*", ""),
        (
            "out := x^((modulus+1)/4); simplify([out^2 - select(is_square(x), -x, x)]);",
            "exact",
            "-x, x",
            "x, -x",
        ),
        ("out := is_odd(x); simplify([out^2 - out]);", "exact", "out^2", "0"),
        (
            "out := sqrt(x^2); simplify([is_odd(out), out^2 - x^2]);",
            "sampled",
            "is_odd(out)",
            "out - x",
        ),
        (
            "# inputs: a[2]\nout := [a[2], a[1]]; simplify([out - [a[2], a[1]]]);",
            "exact",
            "- [a[2]",
            "- [a[1]",
        ),
        (POWER.format(3), "exact", "out*x", "out + x"),
        (POWER.format(100), "sampled", "to 0 by", "to 1 by"),
    ],
)
def test_checks_pass_what_is_right_and_fail_what_is_not(text, verdict, right, wrong):
    report = judge(text)
    assert report.verdict == verdict
    assert verdict == "exact" or report.error_bits is None
    assert judge(text.replace(right, wrong)).verdict == "failed"


def test_checks_over_the_extension():
    assert (
        judge("# inputs: y::base x\nout := conj(x*y); simplify([out - y*conj(x)]);", degree=2).verdict
        == "exact"
    )
    assert (
        judge("# inputs: y x\nout := conj(x*y); simplify([out - y*conj(x)]);", degree=2).verdict == "failed"
    )
    assert judge("# inputs: y::base\nout := sqrt(y); simplify([out^2 - y]);", degree=2).ok
    assert not judge("# inputs: y::base\nout := sqrt(y); simplify([out^2 - y]);").ok


def test_a_check_that_depends_on_the_field_asks_for_one():
    assert judge("out := sqrt(x); simplify([out^3 - out*x]);", None).verdict == "exact"
    for text in ("out := is_square(2*x^2); simplify([out - 1]);", "out := x^(modulus - 2);"):
        with pytest.raises(InputError, match="add --prime"):
            judge(text, None)


def test_costs_count_functions_and_every_round():
    report = judge("t := x/z + y/z; to 100 do t := t^2 od; out := sqrt(t)*is_square(x)*t^(2^20 + 1);")
    assert str(report.cost) == "1I+1Sqrt+1IsSquare+5M+120S+1Add"
