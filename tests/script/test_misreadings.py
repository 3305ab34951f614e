"""A script is compiled as its author meant it, or it is refused with the cause."""

import re

import pytest

from ecgen.errors import InputError
from ecgen.script.checking.check import check_script
from ecgen.script.checking.defines import unused_defines
from ecgen.script.constants import parse_defines
from ecgen.script.load import load_text
from ecgen.script.model import ScriptSetting
from support.scripts import PRIME, values_of


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("out := x^(2^20000);", "more than 16384 bits"),
        ("out := x^(3^(modulus - 1));", "more than 16384 bits"),
        ("out := x^((3^10000)^2 - 9^10000 + 2);", "more than 16384 bits"),
        ("out := x^inv(3);", "only known modulo p"),
        ("out := x^sqrt(4);", "only known modulo p"),
        ("out := x^is_odd(-1);", "only known modulo p"),
        ("out := x^(inv(3)*3);", "only known modulo p"),
        ("# inputs: a[2]\nout := a[3^(modulus - 1)];", "more than 16384 bits"),
        ("# inputs: a[2]\nout := a[inv(1)];", "only known modulo p"),
        ("# inputs: a[2]\nout := a[2^15000];", "far out of range"),
        ("out := x; to 2^20003 do out := out^2 od;", "more than 16384 bits"),
        ("out := x*bit(2^20000, 0);", "more than 16384 bits"),
        ("# inputs: k::bits(8)\nout := bit(k, inv(1));", "only known modulo p"),
        ("out := x; if 2^20000 > 1 then out := 1 fi;", "more than 16384 bits"),
        ("out := x*(sqrt(4) mod 2);", "only known modulo p"),
    ],
)
def test_a_number_that_must_be_exact_is_never_reduced(text, cause):
    with pytest.raises(InputError, match=cause):
        load_text(text, setting=ScriptSetting(PRIME))


@pytest.mark.parametrize(
    ("text", "prime", "value"),
    [
        ("out := x^(3^(modulus - 1));", 7, pow(3, 3**6, 7)),
        ("out := x^(2^12000/2^11998);", 251, 81),
        ("out := x^((-1)^20001 + 3);", PRIME, 9),
        ("out := x^(is_odd(5) + is_square(4));", PRIME, 9),
        ("out := x*2^20000;", PRIME, 3 * pow(2, 20000, PRIME) % PRIME),
        ("out := x*(9^5000)^5000;", 11, 3 * pow(9, 5000 * 5000, 11) % 11),
    ],
)
def test_long_numbers_keep_their_meaning(text, prime, value):
    assert values_of(text, 3, prime=prime) == [value]


def test_an_inlined_script_hands_on_no_residue_as_a_number(tmp_path):
    (tmp_path / "third.mpl").write_text("out := inv(x);")
    (tmp_path / "power.mpl").write_text("out := x^E;")
    for text in ("out := x^third(3);", "out := power(x, E = inv(3));"):
        with pytest.raises(InputError, match="only known modulo p"):
            load_text(text, folder=tmp_path, setting=ScriptSetting(PRIME))


@pytest.mark.parametrize(
    ("text", "inputs", "outputs"),
    [
        ("# inputs: X Y Z\n# outputs: X Y Z\nZ := X*Y;\nsimplify([Z - X*Y]);", [2, 3, 100], [2, 3, 6]),
        ("# inputs: X Y Zout\nZout := X*Y;", [2, 3, 100], [6]),
        ("# inputs: r x\n# outputs: r\nr := 1; to 3 do r := r*x od;", [100, 2], [8]),
        ("# inputs: r x\nr := 2 + 3; out := r*x;", [100, 2], [10]),
        ("# inputs: x ZZ Z\nZZ := Z^2; out := x*ZZ; simplify([out - x*Z^2]);", [2, 100, 3], [200]),
    ],
)
def test_an_assignment_to_an_input_is_code_unless_it_is_a_definition(text, inputs, outputs):
    assert values_of(text, *inputs) == outputs
    assert check_script(load_text(text)).ok


def test_three_operand_code_may_overwrite_an_input():
    assert values_of("# inputs: X1 X3\nX3 = X1^2", 3, 100, filename="f.op3") == [9]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Z := X*Y; out := Z + 1;", "no check uses it"),
        ("Z := X*Y; out := Z + X; simplify([X - X]);", "no check uses it"),
        ("Z := X; Z := Y; out := Z; simplify([out - Y]);", "a second time"),
        ("to 1 do Z := X*Y od; out := Z; simplify([out - X*Y]);", "in a loop or a procedure"),
        ("f := proc() global Z; Z := X*Y end; t := f(); out := Z;", "in a loop or a procedure"),
    ],
)
def test_an_assignment_that_may_be_either_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        load_text(f"# inputs: X Y Z\n{text}")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("for i from 0 to 254 by -1 do out := out^2 od;", "never runs, as 0 is below 254"),
        ("for i from 254 to 0 do out := out^2 od;", "never runs, as 254 is above 0"),
        ("for i from 1 to 0 do out := out^2 od;", "never runs"),
        ("n := 254; for i from n to 0 do out := out^2 od;", "never runs"),
        ("for t in [] do out := t od;", "never runs"),
        ("out := out + add(x^i, i = 5..1);", "never runs"),
        ("a := [x, x, x]; b := a[3..1];", "runs backwards"),
        ("out := out*sqrt(-1);", "no square"),
        ("f := proc(c) sqrt(c) end; out := out*f(3);", "no square"),
        ("out := out*inv(2^127 - 1);", "no inverse"),
        ("out := out*0^(-20000);", "division by zero"),
        ("restart; out := out^2;", "would forget"),
    ],
)
def test_a_statement_that_cannot_do_what_it_says_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        load_text(f"out := x; {text}", setting=ScriptSetting(PRIME))


@pytest.mark.parametrize(
    "text",
    [
        "for i from 2 to (L - 1)/2 do out := out^2 od;",
        "for i from 9 to L mod 2 do out := out^2 od;",
        "for i to 2 do for j from i + 4 to 2 do out := out^2 od od;",
        "n := 1; for i from 2 to n do out := out^2 od;",
        "f := proc(n) r := x; for i from 5 to n do r := r^2 od; r end; out := f(1);",
        "unused := sqrt(-1);",
        "out := select(is_square(-1), out, sqrt(-1));",
        "s := 0; to 1 do out := out + inv(s) od;",
    ],
)
def test_what_only_some_values_make_idle_is_fine(text):
    assert values_of(f"out := x; {text}", 3, defines=parse_defines(["L=3"])) == [3]


def test_a_constant_has_a_root_in_a_field_that_holds_one():
    assert values_of("out := x*sqrt(-1);", 1, prime=13) == [8]
    assert load_text("out := x*sqrt(-1);", setting=ScriptSetting(PRIME, 2)).uses_extension


def test_a_definition_on_the_command_line_that_the_script_overrides_is_refused():
    script = load_text("L := 3; out := x^L;", defines=parse_defines(["L=5"]))
    with pytest.raises(InputError, match="script assigns L itself"):
        unused_defines(["L"], [script], ())


def test_an_assumption_sees_the_names_that_its_procedures_read():
    text = "# inputs: x y\nb := 7;\nf := proc(u) u^3 + b end proc;\n# assume: y^2 = f(x)\nb := 8; out := y^2 - x^3;\n"
    assert check_script(load_text(text + "simplify([out - 7]);")).verdict == "exact"
    assert check_script(load_text(text + "simplify([out - 8]);")).verdict == "failed"


@pytest.mark.parametrize(
    ("text", "language", "remedy"),
    [
        ("s := (X + Z)^2; // it's a square\nXout := s;", "Magma", "`#`"),
        ("/* two */ Xout := X^2;", "Magma", "(* ... *)"),
        ("for i := 1 to 3 do Xout := X; end for;", "Magma", "for i from"),
        ("F<i> := GF(7, 2); Xout := X;", "Magma", "--prime"),
        ("def f(X):\n    return X^2", "Sage", "proc"),
        ("Xout = X^2 \\\\ a square", "PARI/GP", "`#`"),
    ],
)
def test_a_file_of_another_language_is_named(text, language, remedy):
    with pytest.raises(InputError, match=f"{language}.*{re.escape(remedy)}"):
        load_text(text, "f.m")
