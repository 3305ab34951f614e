"""Every script has a version as plain calls of the field functions, which computes what the compiled one does."""

from dataclasses import replace

import pytest

from ecgen.library.options import Options
from ecgen.measure.candidates import flatten, function_candidates
from ecgen.measure.plain_calls import PlainCalls
from ecgen.measure.subject import generated_subject
from ecgen.toolchain.build import Toolchain

SCRIPTS = {
    "every": """
# inputs: a b c unused
# outputs: r s t u v
w := 3*a/2 - 2*b; x := 2*w; y := select(c, -x, 121666*b) + x/7 - x;
r := 3*y^2 + select(a - a, y/2, b)*w - 5; s := r; t := a; u := 9; v := -4*r;
""",
    "functions": """
# inputs: a b::base
# outputs: r[5]
r := [inv(a), sqrt(a^2)*b, is_square(a) + 2*is_odd(a), a^(-3), a^((modulus - 1)/2)];
""",
    "counted": """
# inputs: x y n::count m::count
# outputs: r s
r := 1; s := y;
to n do r, s := s, r*x + s; to m do s := s^2 + r end do end do;
""",
    # Its loops exchange carried values, read a list, bits and their counter, store a list, and nest.
    "looping": """
# inputs: k::bits(12) x[12] c
# outputs: y[12] r s
p := c; q := c^2;
for i to 12 do
  p, q := q, select(bit(k, i - 1), p*q, p + x[i])^2 - 2*p + i;
  y[i] := p*q + c;
end do;
for i to 9 do
  for j to 40 do p := p^2 + q end do;
  q := q*p;
end do;
r := p; s := q;
""",
}


@pytest.mark.parametrize("ext", [1, 2])
def test_plain_calls_compute_what_the_compiled_script_does(harness, tmp_path, ext):
    for name, text in SCRIPTS.items():
        is_extended = ext == 2 and name == "every"
        (tmp_path / f"{name}.mpl").write_text(text + ("v := conj(v)*z;" if is_extended else ""))
    options = Options(
        prime="2^61-1",
        ext=ext,
        formulas=tuple(str(tmp_path / f"{name}.mpl") for name in SCRIPTS),
        defines=("z=[3,1/5]",) if ext == 2 else (),
        targets=("x86-64",),
    )
    subject = replace(generated_subject(harness, options), toolchain=Toolchain(flags=("-O0",)))
    compiled, calls = (
        harness.results(flatten([function_candidates(harness, subject, SCRIPTS, as_calls)]))
        for as_calls in (False, True)
    )
    assert compiled == calls
    assert compiled[0] != compiled[1]
    called = {name.partition("_")[2] for name in PlainCalls(*subject.formulas["every"]).functions}
    assert {"mul3div2", "dblsub", "mul2", "mul3", "div2", "mul_small", "sqr"} <= called
    assert PlainCalls(*subject.formulas["looping"]).source().count("for (") == 3
