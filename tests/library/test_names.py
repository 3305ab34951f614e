"""Whatever a library, a script or its variables are called, the C compiles."""

import re

import pytest

from support.curves import curve_file
from support.libraries import generated, scratch, unproved
from support.programs import STRICT, run

# One byte holds a compressed point, so a loop over the bytes before the last would be empty.
EDWARDS = 'model = "edwards"\nprime = 109\na = -1\nd = 11\norder = 13\ncofactor = 8\n'


def check(name, *flags, **options):
    directory, _ = generated(name=name, **options)
    program = scratch() / "test"
    sources = (directory / f"{name}{ending}" for ending in (".c", "_x86_64.S", "_test.c"))
    run("gcc", *STRICT, "-O0", *flags, "-o", program, *sources)
    assert ", 0 failed" in run(program)


def script(name, inputs):
    path = scratch() / f"{name}.mpl"
    path.write_text(f"# inputs: {' '.join(inputs)}\nXout := {' + '.join(inputs)};\n")
    return str(path)


@pytest.mark.parametrize(("name", "formula"), [("run", "f"), ("lowered", "f"), ("same", "f"), ("curve", "a")])
def test_a_name_that_inner_functions_start_with(name, formula):
    options = {"only": (f"fe_mul,point_decompress,{formula}",), "formulas": (script(formula, "ab"),)}
    check(name, curve=str(curve_file(EDWARDS)), targets=("x86-64",), **options)


def test_variables_named_like_any_macro():
    curve = str(curve_file(EDWARDS))
    directory, _ = unproved(name="n", curve=curve)
    defined = "".join(run("gcc", "-dM", "-E", directory / file) for file in ("n.c", "n_test.c"))
    macros = sorted(set(re.findall(r"#define ((?!bit_|signature_|run_)[A-Za-z]\w*) ", defined)))
    assert {"HELPER", "BUFSIZ", "ECGEN_MUST_USE", "N_FE_BYTES"} <= set(macros)
    scripts = tuple(script(f"f{i}", macros[i : i + 20]) for i in range(0, len(macros), 20))
    for flags in ([], ["-DECGEN_FORCE_C"]):
        check("n", "-std=gnu11", *flags, curve=curve, formulas=scripts, targets=("x86-64,c",))
