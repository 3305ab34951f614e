"""Users' loops in packed lanes, under Bochs, against Python's integers."""

import functools
import json
import random

import pytest

from ecgen.emit.generate import generate
from ecgen.library.options import Options
from support import bare_metal
from support.curves import VECTORS
from support.libraries import ROOT, generated, run_ecgen, scratch
from support.packed import whether_or_not_faster
from support.routine_mutants import RoutineSubject

EXAMPLES = ROOT / "docs" / "examples" / "scripts"
P = 2**192 - 2**64 - 1
# It has two bits, a bit as a number, a constant term, large and small coefficients, and an element that stays.
MIXED = """# inputs: k::bits(16) a b c
# outputs: x y
x := a; y := b;
for i from 14 to 0 by -1 do
    s := select(bit(k, i) - bit(k, i + 1), x, y);
    x, y := s*(x - 3*y) + 1001*y*y + 7, (x + c)*(y - 5)*c - 70000*x*s + (bit(k, i) - bit(k, i + 1))^2
end do;
"""


def mixed(k, x, y, c):
    for i in reversed(range(15)):
        differs = (k >> i ^ k >> i + 1) & 1
        s = y if differs else x
        x, y = (s * (x - 3 * y) + 1001 * y * y + 7) % P, ((x + c) * (y - 5) * c - 70000 * x * s + differs) % P
    return x, y


def initialiser(number, size):
    return "(const uint8_t[]){" + ",".join(map(str, number.to_bytes(size, "little"))) + "}"


def results(directory, manifest, function, outputs, cases):
    """Each case is an integer with its size in bytes (None for a count), and then the elements."""
    name, size = manifest["name"], manifest["plan"]["fe"]["bytes"]
    assert manifest["functions"][f"{name}_{function}"]["vector_paths"] == ["ifma"]
    calls = []
    for (k, length), *elements in cases:
        calls += [f"(void)!N_fe_from_bytes(&a[{i}], {initialiser(x, size)});" for i, x in enumerate(elements)]
        pointers = [f"&r[{i}]" for i in range(outputs)], [f"&a[{i}]" for i in range(len(elements))]
        integer = initialiser(k, length) if length else str(k)
        calls.append(f"N_{function}({', '.join([*pointers[0], integer, *pointers[1]])});")
        calls += [f"N_fe_to_bytes(out, &r[{i}]); report(out, {size});" for i in range(outputs)]
    source = f"""#include "{directory / name}.h"
        void run(void) {{ N_fe r[4], a[4]; uint8_t out[{size}]; report(N_vector_backend(), 4); {"".join(calls)} }}"""
    path, *found = bare_metal.boot(
        bare_metal.build_with_library(source.replace("N_", f"{name}_"), directory, name)
    )
    assert path == b"ifma"
    return [int.from_bytes(value, "little") for value in found]


def options(prime, script, **others):
    only = (script.stem, "fe_from_bytes", "fe_to_bytes")
    return {"prime": prime, "formulas": (str(script),), "only": only, "targets": ("ifma", "x86-64")} | others


@pytest.mark.parametrize("layout", ["montgomery", pytest.param("plain", marks=pytest.mark.exhaustive)])
def test_a_round_with_every_kind_of_term(layout):
    script, directory, rng = scratch() / "mixed.mpl", scratch() / "library", random.Random(1)
    script.write_text(MIXED)
    with whether_or_not_faster():
        generate(Options(**options(hex(P), script, layout=layout)), directory)
    cases = [
        (rng.getrandbits(16), *(rng.choice([0, P - 1, rng.randrange(P)]) for _ in "abc")) for _ in range(20)
    ]
    manifest = json.loads((directory / "manifest.json").read_text())
    found = results(directory, manifest, "mixed", 2, [((k, 2), *rest) for k, *rest in cases])
    assert found == [value for case in cases for value in mixed(*case)]


# Each has the inputs a, b and c after an integer, and a function that does the same to Python's integers.
ROUND = "x, y := x*y + c*x + y*y, x*x - c*y*y + x*y"
TABLE = [3**n % P for n in range(100, 120)]


def one_round(x, y, c):
    return (x * y + c * x + y * y) % P, (x * x - c * y * y + x * y) % P


def counted(n, x, y, c):
    for _ in range(n):
        x, y = one_round(x, y, c)
    return x, y


def nested(n, x, y, c):
    for _ in range(n):
        x, y = counted(20, x, y, c)
        x, y = y + 1, x * c
    return x % P, y % P


def with_entries(k, x, y, c):
    for i, entry in enumerate(TABLE):
        x, y = one_round(x + entry, y * (k >> i & 1) + 1, c)
    return x, y


def with_a_late_factor(k, x, y, c):
    for i in range(20):
        s = y if k >> i & 1 else x
        x, y = c * (x * y - s * s) ** 2 % P, (x * y + s * s) * (y * y + 5) % P
    return x, y


def with_a_factor_of_a_choice(k, x, y, c):
    for i in range(20):
        x, y = c * (y if k >> i & 1 else x) % P, c * x * y % P
    return x, y


LOOPS = {
    counted: ("n::count", f"to n do {ROUND} end do"),
    nested: ("n::count", f"to n do to 20 do {ROUND} end do; x, y := y + 1, x*c end do"),
    with_entries: (
        "k::bits(24)",
        f"T := {TABLE}; for i to 20 do x := x + T[i]; y := select(bit(k, i - 1), 0, y) + 1; {ROUND} end do",
    ),
    with_a_factor_of_a_choice: (
        "k::bits(24)",
        "for i from 0 to 19 do x, y := c*select(bit(k, i), x, y), c*x*y end do",
    ),
    with_a_late_factor: (
        "k::bits(24)",
        "for i from 0 to 19 do s := select(bit(k, i), x, y); x, y := c*(x*y - s^2)^2, (x*y + s^2)*(y^2 + 5) end do",
    ),
}


@functools.cache
def library_of_loops():
    folder = scratch()
    for function, (integer, loop) in LOOPS.items():
        text = f"# inputs: {integer} a b c\n# outputs: x y\nx := a; y := b;\n{loop};"
        (folder / f"{function.__name__}.mpl").write_text(text)
    scripts = sorted(folder.iterdir())
    chosen = {"formulas": tuple(map(str, scripts)), "only": (*(x.stem for x in scripts), "fe_*_bytes")}
    with whether_or_not_faster():
        generate(Options(**options(hex(P), scripts[0]) | chosen), folder / "library")
    return folder / "library", json.loads((folder / "library" / "manifest.json").read_text())


@pytest.mark.parametrize("function", LOOPS)
def test_each_shape_of_loop(function):
    rng, is_counted = random.Random(1), "count" in LOOPS[function][0]
    integers = (0, 1, 2, 3, 17) if is_counted else (0, 2**24 - 1, *(rng.getrandbits(24) for _ in range(3)))
    cases = [(n, *(rng.choice([P - 1, rng.randrange(P)]) for _ in "abc")) for n in integers]
    given = [((n, None if is_counted else 3), *rest) for n, *rest in cases]
    found = results(*library_of_loops(), function.__name__, 2, given)
    assert found == [value for case in cases for value in function(*case)]


def test_a_factor_of_the_last_product_moves_into_the_state():
    holds = [loop["records"]["state"]["hold"] for loop in library_of_loops()[1]["lanes"]["ifma"].values()]
    assert (3, 4) in [(len(hold["inputs"]), len(hold["results"])) for hold in holds]


@pytest.mark.parametrize(
    ("script", "pattern", "replacement"),
    [
        ("counted", r"add rax, -1", "add rax, -2"),
        ("counted", r"call (\w+)_fix", r"call \1_enter"),
        ("nested", r"call \w+_leave", "mov eax, 0"),
        ("with_entries", r"imul (\w+), (\w+), 24", r"imul \1, \2, 0"),
        ("with_a_late_factor", r"cmp rax, 20", "cmp rax, 19"),
    ],
)
def test_a_changed_loop_is_refused(script, pattern, replacement):
    directory, manifest = library_of_loops()
    symbols = manifest["functions"][f"{manifest['name']}_{script}"]["kernels"]
    subject = RoutineSubject(directory, manifest, next(x for x in symbols if "_ifma_" in x))
    subject.proof.leaves_lesser_paths = True
    assert subject.objection(subject.edited(pattern, r"\g<0>")) is None
    assert subject.objection(subject.edited(pattern, replacement))


@pytest.mark.exhaustive
def test_the_example_of_x25519():
    cases = [
        [int.from_bytes(bytes.fromhex(case[key]), "little") for key in ("scalar", "u", "result")]
        for case in VECTORS["curve25519"]["xdh"]
    ]
    library = generated(**options("2^255-19", EXAMPLES / "x25519.mpl"))
    given = [((k, 32), u % 2**255 % (2**255 - 19)) for k, u, _ in cases]
    assert results(*library, "x25519", 1, given) == [result for *_, result in cases]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("x, y := select(x, x*y, y*y + a)*x + x*x*x, x*y*y - y*x*a", "a round tests an element for zero"),
        (
            "x, y := select(bit(k, i), x*y, y*y)*x*x, select(bit(k, i + 1), x, y)*y*a*x",
            "several different choices",
        ),
        ("x, y := x + a, y - 3*x", "a round has no products"),
    ],
)
def test_a_loop_that_does_not_fit_says_why(body, reason):
    script = scratch() / "mine.mpl"
    script.write_text(
        f"# inputs: k::bits(32) a\n# outputs: x y\nx := a; y := a + 1;\nfor i to 30 do {body} end do;"
    )
    explained = run_ecgen(
        "explain", "--prime", hex(P), "--formula", str(script), "--only", "mine", "--target", "ifma"
    )
    assert reason in next(line for line in explained.stdout.splitlines() if "Script loop 1" in line)
