"""The scripts in docs/examples/scripts, each against an independent source."""

import itertools
import math
import random
from pathlib import Path

import pytest

import ecgen
from ecgen.compile.definitions import FormulaKernel
from ecgen.compile.fields import plan_field
from ecgen.compile.passes import to_steps
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.script.constants import parse_defines
from ecgen.script.load import load_text
from support.libraries import PATHS, scratch

FOLDER = Path(__file__).parents[2] / "docs" / "examples" / "scripts"
P25519 = 2**255 - 19
BLS = 0x1A0111EA397FE69A4B1BA7B6434BACD764774B84F38512BF6730D2A0F6B0F6241EABFFFEB153FFFFB9FEFFFFFFFFAAAB
P256_B = 0x5AC635D8AA3A93E7B3EBBD55769886BC651D06B0CC53B0F63BCE3C3E27D2604B

# RFC 9380, J.1.1 and J.4.1: u, and the coordinates of Q.
SSWU = """
ad5342c66a6dd0ff080df1da0ea1c04b96e0330dd89406465eeba11582515009
ab640a12220d3ff283510ff3f4b1953d09fad35795140b1c5d64f313967934d5
dccb558863804a881d4fff3455716c836cef230e5209594ddd33d85c565b19b1
8c0f1d43204bd6f6ea70ae8013070a1518b43873bcd850aafa0a9e220e2eea5a
51cce63c50d972a6e51c61334f0f4875c9ac1cd2d3238412f84e31da7d980ef5
b45d1a36d00ad90e5ec7840a60a4de411917fbe7c82c3949a6e699e5a1b66aac
afe47f2ea2b10465cc26ac403194dfb68b7f5ee865cda61e9f3e07a537220af1
5219ad0ddef3cc49b714145e91b2f7de6ce0a7a7dc7406c7726c7e373c58cb48
7950144e52d30acbec7b624c203b1996c99617d0b61c2442354301b191d93ecf
4ebc95a6e839b1ae3c63b847798e85cb3c12d3817ec6ebc10af6ee51adb29fec
d88b989ee9d1295df413d4456c5c850b8b2fb0f5402cc5c4c7e815412e926db8
bb4a1edeff506cf16def96afff41b16fc74f6dbd55c2210e5b8f011ba32f4f40
4e21af88e22ea80156aff790750121035b3eefaa96b425a8716e0d20b4e269ee
a281e34e628f3a4d2a53fa87ff973537d68ad4fbc28d3be5e8d9f6a2571c5a4b
f6ed88a7aab56a488100e6f1174fa9810b47db13e86be999644922961206e184
"""
ELLIGATOR = """
005fe8a7b8fef0a16c105e6cadf5a6740b3365e18692a9c05bfbb4d97f645a6a
36b4df0c864c64707cbf6cf36e9ee2c09a6cb93b28313c169be29561bb904f98
6cd59d664fb58c66c892883cd0eb792e52055284dac3907dd756b45d15c3983d
1347edbec6a2b5d8c02e058819819bee177077c9d10a4ce165aab0fd0252261a
3fa114783a505c0b2b2fbeef0102853c0b494e7757f2a089d0daae7ed9a0db2b
76c0fe7fec932aaafb8eefb42d9cbb32eb931158f469ff3050af15cfdbbeff94
49bed021c7a3748f09fa8cdfcac044089f7829d3531066ac9e74e0994e05bc7d
16b3d86e056b7970fa00165f6f48d90b619ad618791661b7b5e1ec78be10eac1
4ab256422d84c5120b278cbdfc4e1facc5baadffeccecf8ee9bf3946106d50ca
5c36525b663e63389d886105cee7ed712325d5a97e60e140aba7e2ce5ae851b6
7ec29ddbf34539c40adfa98fcb39ec36368f47f30e8f888cc7e86f4d46e0c264
10d1abc1cae2d34c06e247f2141ba897657fb39f1080d54f09ce0af128067c74
20f481e85da7a3bf60ac0fb11ed1d0558fc6f941b3ac5469aa8b56ec883d6d7d
02d606e2699b918ee36f2818f2bc5013e437e673c9f9b9cdc15fd0c5ee913970
29e9dc92297231ef211245db9e31767996c5625dfbf92e1c8107ef887365de1e
"""


@pytest.fixture(params=[("adx",), pytest.param(PATHS, marks=pytest.mark.exhaustive)], ids="+".join)
def functions(request):
    def on_each_path(name, prime, define=(), **options):
        out, formula = scratch() / name, FOLDER / f"{name}.mpl"
        ecgen.generate(
            prime=prime, formula=formula, define=define, only=name, target=request.param, out=out, **options
        )
        libraries = [ecgen.load(out, path) for path in request.param]
        assert all(each["proved"] for each in libraries[0].manifest["functions"].values())
        return [library[name] for library in libraries]

    return on_each_path


def test_x25519_gives_the_vectors_of_rfc_7748(functions):
    k = bytes.fromhex("a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4")
    u = int.from_bytes(
        bytes.fromhex("e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c"), "little"
    )
    for x25519 in functions("x25519", P25519):
        assert x25519(k, u).to_bytes(32, "little").hex() == (
            "c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552"
        )
        scalar = point = 9
        for _ in range(1000):
            scalar, point = x25519(scalar, point), scalar
        assert (
            scalar.to_bytes(32, "little").hex()
            == "684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51"
        )
        assert x25519(k, 0) == x25519(k, 1) == 0


@pytest.mark.parametrize(
    ("name", "prime", "define", "vectors"),
    [
        pytest.param("sswu", "p256", ["A=-3", f"B={P256_B}", "Z=-10"], SSWU, id="sswu"),
        pytest.param("elligator2", P25519, ["J=486662", "Z=2"], ELLIGATOR, id="elligator2"),
    ],
)
def test_the_maps_give_the_vectors_of_rfc_9380(name, prime, define, vectors, functions):
    numbers = [int(word, 16) for word in vectors.split()]
    for function in functions(name, prime, define):
        assert [each for u in numbers[::3] for each in (u, *function(u))] == numbers


def test_hessian_multiples_follow_chords_and_tangents(functions):
    """Every point of a tiny curve: the line through P and Q meets the curve again in -(P + Q)."""
    p, a, d = 31, 3, 5
    points = [
        (x, y) for x, y in itertools.product(range(p), repeat=2) if (a * x**3 + y**3 + 1 - d * x * y) % p == 0
    ]

    def add(first, second):
        (x1, y1), (x2, y2) = first, second
        dx, dy = (3 * y1**2 - d * x1, d * y1 - 3 * a * x1**2) if first == second else (x2 - x1, y2 - y1)
        # Along (x1, y1) + t (dx, dy) the equation is a cubic in t, whose roots add up to -square/cube.
        cube, square = a * dx**3 + dy**3, 3 * a * x1 * dx**2 + 3 * y1 * dy**2 - d * dx * dy
        t = -square * pow(cube, -1, p) - (first != second)
        x, y = x1 + t * dx, y1 + t * dy
        return x * pow(y, -1, p) % p, pow(y, -1, p)

    rng = random.Random(1)
    for multiply in functions("hessian_mul", p, [f"a={a}"]):
        for point in points:
            multiples = list(itertools.accumulate([point] * (len(points) - 1), add, initial=(0, p - 1)))
            for k in (0, 1, 2, len(points), 2**256 - 1, rng.getrandbits(256)):
                assert multiply(k, *point) == multiples[k % len(points)]


def test_the_product_in_the_tower_is_that_of_polynomials_over_the_prime_field(functions):
    """With i = w^6 - 1, F_{p^12} is F_p[w] modulo w^12 - 2w^6 + 2."""

    def flat(a):
        ordered = [a[n // 2 + 3 * (n % 2)] for n in range(6)]
        return [(re - im) % BLS for re, im in ordered] + [im for _, im in ordered]

    def product(a, b):
        c = [sum(a[i] * b[n - i] for i in range(12) if 0 <= n - i < 12) for n in range(23)]
        for n in range(22, 11, -1):
            c[n - 6], c[n - 12] = c[n - 6] + 2 * c[n], c[n - 12] - 2 * c[n]
        return [each % BLS for each in c[:12]]

    rng = random.Random(12)
    for multiply in functions("fp12_mul", BLS, ["xi=[1,1]"], ext=2):
        for _ in range(20):
            parts = iter([rng.choice([0, BLS - 1, rng.randrange(BLS)]) for _ in range(24)])
            a, b = ([(next(parts), next(parts)) for _ in range(6)] for _ in range(2))
            assert flat(multiply(a, b)) == product(flat(a), flat(b))


@pytest.mark.parametrize(("degree", "last_line"), [(6, "r := mul6(a, b)"), (12, "")])
def test_a_karatsuba_product_takes_one_reduction_for_each_coefficient(degree, last_line):
    text = (FOLDER / "fp12_mul.mpl").read_text()
    if last_line:
        text = text.partition("low :=")[0].replace("[6]", "[3]") + last_line
    formula = load_text(text, defines=parse_defines(["xi=[1,1]"])).unrolled(BLS)
    field = FieldType("fe2", plan_field(BLS, None), 2)
    steps = to_steps(FormulaKernel("f", "", formula, field), Choices()).steps
    assert (
        sum(step.kind == "product" or (step.kind == "linear" and step.wide_terms > 0) for step in steps)
        == degree
    )


def test_one_function_gives_the_isogenies_of_every_degree(functions):
    """On the supersingular curves of a toy CSIDH, against affine formulas and by counting points."""
    p = 4 * 3 * 5 * 7 - 1

    def points(a):
        roots = {y * y % p: y for y in range(p)}
        return [(x, roots[v]) for x in range(p) if (v := (x**3 + a * x * x + x) % p) in roots]

    def multiples(a, point):
        """All but the neutral one, by chords and tangents."""
        (x1, y1), found = point, [point]
        while found[-1] != (x1, -y1 % p):
            x2, y2 = found[-1]
            rise, run = (3 * x1 * x1 + 2 * a * x1 + 1, 2 * y1) if x1 == x2 else (y2 - y1, x2 - x1)
            slope = rise * pow(run, -1, p)
            x3 = (slope * slope - a - x1 - x2) % p
            found.append((x3, (slope * (x1 - x3) - y1) % p))
        return found

    for isogeny in functions("isogeny", p):
        a = 0
        for degree in (3, 5, 7, 15, 35, 105):
            kernel = next(found for point in points(a) if len(found := multiples(a, point)) == degree - 1)
            xs = {x for x, _ in kernel}
            x = next(x for x, y in points(a) if y and x not in xs)
            a24, c24, (top, bottom) = isogeny(
                3 * (a + 2) % p, 12, [2 * kernel[0][0] % p, 2], [x, 1], degree // 2 - 1
            )
            a = (4 * a24 * pow(c24, -1, p) - 2) % p
            image = x * math.prod((x * each - 1) * pow(x - each, -1, p) for each in xs) ** 2 % p
            assert top == image * bottom % p and bottom
            assert image in dict(points(a)) and 1 + sum(2 - (y == 0) for _, y in points(a)) == p + 1


def test_the_kummer_ladder_has_the_order_of_the_jacobian(functions):
    """Gaudry and Schost's Jacobian has 16 N points, for this prime N."""
    p, order = 2**127 - 1, 2**250 - 0x334D69820C75294D2C27FC9F9A154FF47730B4B840C05BD
    point, neutral = [1, 2, 5, 0x6A79DA5D75E6D9AFEAAF459A02C20847], [11, -22, -19, -3]

    def ratios(coordinates):
        return [coordinates[0] * pow(other, -1, p) % p for other in coordinates[1:]]

    a, b = (random.Random(seed).getrandbits(128) for seed in (1, 2))
    for ladder in functions("kummer_ladder", p):
        base = ratios(point)
        assert ratios(ladder(0, base)) == ratios(ladder(16 * order, base)) == ratios(neutral)
        assert ratios(ladder(1, base)) == ratios(ladder(32 * order - 1, base)) == base
        assert ratios(ladder(a, ratios(ladder(b, base)))) == ratios(ladder(a * b, base)) != base
