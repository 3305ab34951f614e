"""A routine that uses what the built-in ones do not: proved, built on every path, and run."""

import itertools
import random

import pytest

from ecgen.compile.definitions import RoutineDefinition
from ecgen.emit import generate as generating
from ecgen.library.core.statements import describe_script
from ecgen.library.options import Options
from ecgen.routine.ir import Array, Call, Copy, Counter, Index, Loop, Routine
from ecgen.routine.programs import elements as programs
from support.libraries import EMULATED, PATHS, Built, Elements

INPUTS = "abcdefg"
SCRIPT = "# inputs: a b c d e f g\n# outputs: r s\nr := a + 2*b + 3*c + 4*d; s := e*f - g;\n"
PRODUCTS = "".join(f"{y}2 := {x}{'' if x == 'a' else 2}*{y}; " for x, y in itertools.pairwise(INPUTS))
OUTER = (
    f"# inputs: a b c d e f g\n# outputs: r s\n{PRODUCTS}\nr := a + 2*b2 + 3*c2 + 4*d2; s := e2*f2 - g2;\n"
)


def chained(field):
    """Running products of the inputs, in two nested loops over an aligned array; then the script on those."""
    limbs = field.plan.limbs
    outputs = [programs.Elements(field).element(name, "output").array for name in "rs"]
    inputs = [programs.Elements(field).element(name, "input").array for name in INPUTS]
    t, i, j = Array("t", len(INPUTS) * limbs, align=64), Counter("i"), Counter("j")
    at = Index(0, ((3 * limbs, i), (-limbs, j)))
    product = Call("fe_mul", (t[at + limbs], t[at], t[at + limbs]))
    body = (
        *(Copy(t[index * limbs], each[0], 64 * limbs) for index, each in enumerate(inputs)),
        Loop(i, 0, 2, (Loop(j, 0, 3, (product,), step=-1),)),
        Call(
            "script_inner",
            (*(each[0] for each in outputs), *(t[index * limbs] for index in range(len(INPUTS)))),
        ),
    )
    return Routine("a test", (*outputs, *inputs), body)


def running_products(values, times):
    products = [values[0]]
    for value in values[1:]:
        products.append(times(products[-1], value))
    return products


@pytest.mark.parametrize(
    "options",
    [{"prime": "2^127-1"}, {"prime": "p256", "keep_frame_pointer": True, "reserve": ("rbx", "r14", "x28")}],
    ids=["plain", "abi"],
)
def test_stack_arguments_nested_loops_and_alignment(options, monkeypatch, tmp_path):
    make_library = generating.make_library

    def with_routine(request):
        library = make_library(request)
        kernels, field = library.kernels, library.fields["fe"]
        statement = describe_script(kernels.operations["script_outer"].formula, field)
        kernels.add(RoutineDefinition("script_outer", chained(field), field, statement))
        return library

    monkeypatch.setattr(generating, "make_library", with_routine)
    scripts = [tmp_path / f"{name}.mpl" for name in ("inner", "outer")]
    for script, text in zip(scripts, (SCRIPT, OUTER), strict=True):
        script.write_text(text)
    asked = Options(**options, formulas=tuple(map(str, scripts)), only=("outer",))
    directory, result = generating.generate(asked, tmp_path / "out")
    name, elements, rng = result.manifest["name"], Elements(result.manifest), random.Random(1)
    assert result.manifest["kernels"][f"{name}_x64_script_outer"]["class"] == "routine"
    p = elements.prime
    for path in (*PATHS, EMULATED):
        built = Built(directory, result.manifest, path, flags=("-O2", "-Wall", "-Wextra", "-Werror"))
        for _ in range(20):
            given = [elements.edge(rng) for _ in INPUTS]
            x = running_products([elements.value(each)[0] for each in given], int.__mul__)
            r, s = rng.sample([*given, elements.blank(), elements.blank()], 2)
            built.outer(r, s, *given)
            assert elements.value(r) == ((x[0] + 2 * x[1] + 3 * x[2] + 4 * x[3]) % p,)
            assert elements.value(s) == ((x[4] * x[5] - x[6]) % p,)
