"""Scripts with loops, lists, bits and functions: generated, proved, built and run against Python integers."""

import json
import random
import re
import shutil

import pytest
from typer.testing import CliRunner

import ecgen
from ecgen.cli.main import app
from ecgen.errors import InputError
from ecgen.script.constants import parse_defines
from support.libraries import PATHS, scratch
from support.programs import run
from support.scripts import SAMPLES, published

CUBES = [n**3 for n in range(1, 41)]


def library_of(scripts, target=PATHS, **options):
    folder = scratch()
    for name, text in scripts.items():
        (folder / f"{name}.mpl").write_text(text)
    files = [folder / f"{name}.mpl" for name in scripts]
    ecgen.generate(formula=files, only=list(scripts), target=target, name="s", out=folder / "s", **options)
    return folder / "s"


def repeated(times, step, *state):
    for i in range(1, times + 1):
        state = step(i, *state)
    return state


def inverse(a, p):
    return pow(a, p - 2, p)


def windows(p, k, x):
    return pow(x, k % 2**120, p)


# Each has its script, the shapes of its inputs, and its outputs in Python. A shape is a list's length, 0 for one
# element, or minus the bytes of an integer.
PROGRAMS = {
    "lists": ("# inputs: a[3] c b[1]\n# outputs: r[3] s[1]\nr := c*[a[3], a[1], a[2]]; s := b;", (3, 0, 1),
        lambda p, a, c, b: ([c * a[2], c * a[0], c * a[1]], b)),
    "short": ("out := x; for i to 4 do out := out^2 + i od;", (0,),
        lambda p, x: repeated(4, lambda i, t: (t * t + i,), x)[0]),
    "counter": ("out := x; for i to 70 do out := (out^2 + i) od;", (0,),
        lambda p, x: repeated(70, lambda i, t: ((t * t + i) % p,), x)[0]),
    "table": (f"c := {CUBES}; out := x; for i to 40 do out := (out + c[i])^3 od;", (0,),
        lambda p, x: repeated(40, lambda i, t: ((t + i**3) ** 3 % p,), x)[0]),
    "horner": ("# inputs: a[50] x\nout := 0; for i from 50 to 1 by -1 do out := out*x + a[i] od;", (50, 0),
        lambda p, a, x: sum(c * x**i for i, c in enumerate(a))),
    "scaled": ("# inputs: a[70] c\nout := c*a - a;", (70, 0), lambda p, a, c: [(c - 1) * x for x in a]),
    "delays": ("# outputs: a b c\na, b, c := x, y, 1; to 40 do a, b, c := b, c, a*b + c od;", (0, 0),
        lambda p, x, y: repeated(40, lambda i, a, b, c: (b, c, (a * b + c) % p), x, y, 1)),
    "sums": ("# outputs: s d\ns, d := x, y; to 30 do s, d := s^2 + d^2, s*d - x od;", (0, 0),
        lambda p, x, y: repeated(30, lambda i, s, d: ((s * s + d * d) % p, (s * d - x) % p), x, y)),
    "batch": ("""# inputs: a[70]
        # outputs: r[70]
        t[1] := a[1]; for i from 2 to 70 do t[i] := t[i-1]*a[i] od;
        u := 1/t[70]; for i from 70 to 2 by -1 do r[i] := u*t[i-1]; u := u*a[i] od; r[1] := u;""", (70,),
        lambda p, a: [inverse(x, p) * all(a) for x in a]),
    "nested": ("""# inputs: k::bits(120) x
        out := 1; for i from 2 to 0 by -1 do for j from 39 to 0 by -1 do
        out := out^2*select(bit(k, 40*i + j), 1, x); out := out + x - x + 0*x^7 + 0*x^9 od od;""", (-15, 0), windows),
    "grid": ("""# inputs: a[30] b[40]
        out := 1; for i to 30 do t := 0; for j to 40 do t := t*a[i] + b[j] od; out := out*t + 1/t od;""", (30, 40),
        lambda p, a, b: repeated(30, lambda i, r: (
            r * (t := sum(c * a[i - 1] ** (39 - j) for j, c in enumerate(b)) % p) + inverse(t, p),), 1)[0]),
    "previous": ("""# inputs: k::bits(27) x
        last := 0; out := x; for i from 0 to 26 do
        b := bit(k, i); out := select(b - last, out^2, out + b); last := b od;""", (-4, 0),
        lambda p, k, x: repeated(27, lambda i, t, last: (
            (t + b if (b := k >> i - 1 & 1) != last else t * t) % p, b), x, 0)[0]),
    "double": ("# inputs: n::bits(9) body m::bits(3)\n# outputs: r[2] int\n"
        "r := [bit(n, 8), body]; int := bit(n, 0) + bit(n, 1) + bit(n, 2) + bit(n, 3) + bit(n, 4);", (-2, 0, -1),
        lambda p, n, x, m: ([n >> 8 & 1, x], (n & 31).bit_count())),
    "powers": ("Xout := x^(modulus^2 - 3)/y; Yout := (x + y)^(-10001) + y^(-2);", (0, 0),
        lambda p, x, y: (pow(x, p * p - 3, p) * inverse(y, p), inverse((x + y) ** 10001, p) + inverse(y * y, p))),
}  # fmt: skip


def arguments(rng, p, shapes):
    def element():
        return rng.choice([0, 1, p - 1]) if rng.random() < 0.02 else rng.randrange(p)

    return [
        rng.getrandbits(-8 * n) if n < 0 else [element() for _ in range(n)] if n else element()
        for n in shapes
    ]


def reduced(value, p):
    return value % p if isinstance(value, int) else type(value)(reduced(each, p) for each in value)


@pytest.mark.parametrize(
    "prime",
    [
        2**61 - 1,
        *(
            pytest.param(p, marks=pytest.mark.exhaustive)
            for p in (2**255 - 19, 2**64 - 2**32 + 1, 2**254 + 79, 251)
        ),
    ],
)
def test_programs(prime):
    directory = library_of({name: text for name, (text, _, _) in PROGRAMS.items()}, target=(), prime=prime)
    for path in PATHS:
        library, rng = ecgen.load(directory, path), random.Random(path)
        for name, (_, shapes, expected) in PROGRAMS.items():
            for _ in range(8):
                inputs = arguments(rng, prime, shapes)
                assert library[name](*inputs) == reduced(expected(prime, *inputs), prime), (name, path)
    manifest = library.manifest
    assert all(function["proved"] for function in manifest["functions"].values())
    looped = {name for name in PROGRAMS if f"script_{name}" in manifest["routines"]}
    assert looped == PROGRAMS.keys() - {"lists", "short"}
    stages = [
        x["instructions"] for name, x in manifest["kernels"].items() if re.search("adx.*_of_(?!table)", name)
    ]
    assert prime > 2**64 or max(stages) < 400


@pytest.mark.parametrize(("prime", "ext"), [(103, 1), (101, 1), (113, 1), (7, 2), (5, 2)])
def test_functions_on_every_element(prime, ext):
    scripts = {
        "root": "out := sqrt(x) + 1;",
        "tests": "# inputs: x y::base\n"
        "out := [is_square(x), is_odd(x + 1), y/x, select(is_odd(y), x, y), x^(modulus^2 - 4)];",
    }
    directory = library_of(scripts, prime=prime, ext=ext)
    pairs = [(re, im) for re in range(prime) for im in range(prime if ext == 2 else 1)]
    i_squared = (
        json.loads((directory / "manifest.json").read_text())["plan"].get("fe2", {}).get("i_squared", 0)
    )

    def times(a, b):
        return (a[0] * b[0] + i_squared * a[1] * b[1]) % prime, (a[0] * b[1] + a[1] * b[0]) % prime

    def given(a):
        return (a[0] % prime, a[1]) if ext == 2 else a[0] % prime

    roots = {times(r, r): r for r in pairs if (r[0] or r[1]) % 2 == 0}
    for path in PATHS:
        library = ecgen.load(directory, path)
        for x in pairs:
            y, root = (x[0] + 3 * x[1] + 2) % prime, roots.get(x, (0, 0))
            quotient = next((q for q in pairs if any(x) and times(q, x) == (y, 0)), (0, 0))
            power = repeated((prime**2 - 4) % (prime**ext - 1), lambda _, t, x=x: (times(t, x),), (1, 0))[0]
            parity = ((x[0] + 1) % prime or x[1]) % 2
            expected = [(x in roots, 0), (parity, 0), quotient, (y, 0) if y % 2 else x, power]
            assert library.root(given(x)) == given((root[0] + 1, root[1]))
            assert library.tests(given(x), y) == list(map(given, expected))
    functions = library.manifest["functions"]
    assert functions["s_tests"]["proved"] and functions["s_root"]["proved"]


@pytest.mark.parametrize("options", [{}, {"prime": 2**64 - 59, "non_residue": -3}], ids=str)
def test_loops_and_powers_in_the_extension(options):
    script = """# inputs: k::bits(40) x c[2]::base
        # outputs: r frobenius
        r := x; for i from 39 to 0 by -1 do r := r^2; r := select(bit(k, i), r, r*x) od;
        r := r*c[1]/c[2]; frobenius := x^modulus - conj(x);"""
    options = {"prime": 2**61 - 1, "non_residue": -1} | options
    library = ecgen.load(library_of({"f": script}, "x86-64", ext=2, **options))
    p, (a, b), k = options["prime"], (3**37, 5**25), 0x9E3779B97F
    re, im = a, b
    for bit in f"{k:040b}":
        re, im = (re * re + options["non_residue"] * im * im) % p, 2 * re * im % p
        if bit == "1":
            re, im = re * a + options["non_residue"] * im * b, re * b + im * a
    assert library.f(k, (a, b), [6, 2]) == ((3 * re % p, 3 * im % p), (0, 0))
    assert library.manifest["functions"]["s_f"]["proved"]
    with pytest.raises(ValueError, match="c must have 2 elements, not 1"):
        library.f(k, (a, b), [6])


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r'"select (\S+) (\S+) (\S+)"', r'"select \1 \3 \2"'),
        (r'"bit 0 (\d+):1"', r'"bit 0 \1:0"'),
        (r'"sub (\S+) (\S+)"', r'"add \1 \2"'),
    ],
)
def test_a_routine_is_proved_against_the_script_and_not_its_stages(pattern, replacement, tmp_path, previous):
    directory = shutil.copytree(previous, tmp_path / "s")
    manifest = json.loads((directory / "manifest.json").read_text())
    script, count = re.subn(pattern, replacement, json.dumps(manifest["routines"]["script_previous"]))
    assert count
    manifest["routines"]["script_previous"] = json.loads(script)
    (directory / "manifest.json").write_text(json.dumps(manifest))
    result = CliRunner().invoke(app, ["prove", str(directory)])
    assert "_previous is not proved" in str(result.exception) + result.output


@pytest.fixture(scope="module")
def previous():
    return library_of({"previous": PROGRAMS["previous"][0]}, "x86-64", prime=2**61 - 1)


def test_a_frame_that_is_too_large_is_refused():
    with pytest.raises(InputError, match="bytes of stack"):
        library_of({"big": "out := x; for i to 2000 do out := out^2 + i^2 od;"}, prime=2**1279 - 1)


def random_program(rng):
    """The same statements in Maple and in Python."""
    names, rounds = "tuvw", rng.randrange(12, 20)
    maple, python = ["# inputs: a[40] x k::bits(48)", "# outputs: r[20] t u v w"], []

    def both(text, indent=""):
        maple.append(text.replace("=", ":=") + ";")
        python.append(indent + text)

    both("t, u, v, w = x, 1, 0, a[1]")
    maple.append("for i to 20 do r[i] := a[i] od;")
    python.append("r = {i: a[i] for i in range(1, 21)}")
    for _ in range(2):
        maple.append(f"for i to {rounds} do")
        python.append(f"for i in range(1, {rounds} + 1):")
        for _ in range(rng.randrange(5, 9)):
            operands = [
                *names * 3,
                "x",
                "i",
                "3",
                "a[i]",
                "a[41 - 2*i]",
                "r[i]",
                "r[i + 1]",
                "bit(k, 2*i)",
                "bit(k, 5)",
            ]
            a, b, c = rng.choices(operands, k=3)
            value = rng.choice(
                [f"{a}*{b}", f"{a} - {b}", f"{a}*{b} + {c}", f"select({a}, {b}, {c})", a, f"inv({a})"]
            )
            both(f"{rng.choice([*names * 2, 'r[i]', 'r[i + 1]'])} = lift({value})", "    ")
        maple.append("od;")
    return "\n".join(maple).replace("lift", ""), "\n".join(python)


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(1, 7))])
def test_random_loops(seed):
    rng, p = random.Random(seed), [2**61 - 1, 2**62 - 57, 2**63 + 29][seed % 3]
    programs = {f"f{n}": random_program(rng) for n in range(6)}
    library = ecgen.load(
        library_of({name: maple for name, (maple, _) in programs.items()}, "x86-64", prime=p)
    )
    assert len(library.manifest["routines"].keys() & {f"script_{name}" for name in programs}) > 3
    for name, (_, python) in programs.items():
        a, x, k = arguments(rng, p, (40, 0, -6))
        scope = {
            "a": dict(enumerate(a, 1)),
            "x": x,
            "k": k,
            "lift": lambda n: n % p,
            "inv": lambda n: inverse(n, p),
        }
        exec(
            python,
            scope := scope | {"select": lambda c, a, b: b if c % p else a, "bit": lambda k, i: k >> i & 1},
        )
        assert library[name](a, x, k) == (list(scope["r"].values()), *(scope[each] for each in "tuvw")), name


@pytest.mark.parametrize("step", [29, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_the_database_compiles(step):
    """A function's self-test comes from the same reading, so the reading is tested apart, in test_efd.py."""
    root, folder = published("efd-full"), scratch()
    paths = sorted(root.glob("*/*/*/*"))
    paths = sorted({*paths[::step], *root.glob("shortw/xyzz/scaling/*")})
    for start in range(0, len(paths), 40):
        batch = paths[start : start + 40]
        files = [shutil.copy(path, folder / f"f{n}{path.suffix}") for n, path in enumerate(batch, start)]
        options = {"only": "f[0-9]*", "target": "adx", "name": "s", "out": folder / str(start)}
        ecgen.generate(prime=2**61 - 1, formula=files, **options)
        functions = json.loads((folder / str(start) / "manifest.json").read_text())["functions"]
        assert [each["proved"] for each in functions.values()] == [True] * len(batch)


@pytest.mark.parametrize(
    ("prime", "expression", "expected"),
    [
        *((p, "bit(k, 0)*bit(k, 1)", lambda a, b: a * b) for p in (5, 17, 257, 65537)),
        (2**127 - 1, "-4294967294*(-4294967294*(-4294967294*bit(k, 0)))", lambda a, b: -(4294967294**3) * a),
        (2**127 - 1, "2*(bit(k, 0)/4) + bit(k, 1)/4", lambda a, b: (2 * a + b) * pow(4, -1, 2**127 - 1)),
        (2**127 - 1, "bit(k, 0)*3^10000", lambda a, b: a * 3**10000),
    ],
)
def test_arithmetic_on_bits_and_constants_is_proved(prime, expression, expected):
    library = ecgen.load(
        library_of({"f": f"# inputs: k::bits(8)\nout := {expression};"}, PATHS[0], prime=prime)
    )
    assert [library.f(k) for k in range(4)] == [expected(k & 1, k >> 1) % prime for k in range(4)]


@pytest.mark.exhaustive
def test_a_tangle_of_bits_constants_and_functions_is_proved_and_passes_its_self_test():
    directory = library_of({"f": (SAMPLES / "tangled.mpl").read_text()}, PATHS[0], prime=2**127 - 1)
    assert " 0 failed" in run("make", "-C", directory, "check", "CFLAGS=-O0")


def test_a_very_long_definition_is_recorded_so_that_it_can_be_read_again():
    directory = library_of({"f": "out := a*x;"}, PATHS[0], prime=251, define="a=-1/3^9500")
    library = ecgen.load(directory)
    assert library.f(1) == -pow(3, -9500, 251) % 251
    assert parse_defines(library.manifest["arguments"]["define"]) == parse_defines(["a=-1/3^9500"])


def test_the_counted_loops_of_two_rounds_may_read_different_numbers_of_values():
    text = "# inputs: x y n::count\nout := x; for c in [y, 2, y] do to n do out := out*c od od;"
    assert ecgen.load(library_of({"f": text}, PATHS[0], prime=251)).f(1, 3, 2) == 18**2 % 251
