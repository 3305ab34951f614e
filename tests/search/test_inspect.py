import json
import random
import re
from pathlib import Path

import pytest

from ecgen.curve.catalogue import load_curve
from ecgen.curve.models import Point
from ecgen.field import factoring
from ecgen.field.factoring import Factors, factor
from ecgen.search import security
from ecgen.search.forms import equivalent_forms
from ecgen.search.inspection import inspect_curve
from support.curve_reference import CURVES, gp, needs_gp, number

SIZES = [f"{bits - less}-{kind}" for bits in (256, 384, 512) for less, kind in
         ((0, "mont"), (2, "mont"), (0, "mers"), (1, "mers"))]  # fmt: skip
# The rho columns of NUMS' Tables 1 and 2.
TABLE_1 = [127.8, 126.8, 127.8, 127.3, 191.5, 190.8, 191.8, 191.3, 255.8, 254.8, 255.8, 255.3]
TABLE_2 = [126.8, 125.8, 126.8, 126.3, 190.5, 189.8, 190.8, 190.3, 254.8, 253.8, 254.8, 254.3]
RHO = {
    f"{model}-{size}": rho
    for model, column in (("w", TABLE_1), ("ed", TABLE_2))
    for size, rho in zip(SIZES, column, strict=True)
}


@pytest.fixture
def no_factoring(monkeypatch):
    """For figures that do not depend on it: factoring is most of an inspection's time."""
    for module in (security, factoring):
        monkeypatch.setattr(module, "factor", lambda n: Factors({}, n))


def report(ecgen, curve, status=0):
    code, out, _ = ecgen(f"inspect {curve} --json")
    assert code == status
    return json.loads(out)


def write(**keys):
    Path("c.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))
    return "c.toml"


@pytest.mark.parametrize("name", RHO)
def test_the_rho_column_and_traces_of_nums(ecgen, no_factoring, name):
    found = report(ecgen, name)
    assert (found["rho_bits"], int(found["trace"])) == (RHO[name], number(CURVES[name]["trace"]))


@pytest.mark.parametrize(
    ("name", "bits"), [("curve448", 223), ("m506", 252), ("m510", 253.5), ("m521", 259.5)]
)
def test_the_security_column_of_nath_and_sarkar(ecgen, name, bits):
    """With factoring: a Montgomery curve is weak unless its twist's order is found."""
    found = report(ecgen, name)
    assert (found["security_bits"], found["base_point_on_twist"]) == (bits, name == "m506")


def test_the_text_for_m506(ecgen):
    status, out, errors = ecgen("inspect m506")
    assert status == 0
    assert "u = 3 lies on the twist" in errors
    assert "249140/249139" in out
    assert CURVES["m506"]["twist_order"] in out
    assert re.search("CM discriminant.*bounds", out)


def test_the_twist_and_the_discriminant_only_warn(ecgen):
    found = report(ecgen, "secp256k1")
    assert found["cm_discriminant"] == {"exact": True, "at_least": "-3", "at_most": "-3"}
    assert found["twist"]["cofactor"] == CURVES["secp256k1"]["twist_cofactor"]
    assert "CM discriminant" in found["warnings"][0]
    assert "twist is weak" in report(ecgen, "gls4-j0")["warnings"][0]


@needs_gp
@pytest.mark.parametrize("seed", range(8))
def test_figures_agree_with_pari_where_factoring_finishes(ecgen, seed):
    rng = random.Random(seed)
    p, degree = [(2**40 - 87, 1), (2**19 - 1, 2)][seed % 2]
    a, b = ([rng.randrange(p) for _ in range(degree)] for _ in range(2))
    unit = "ffgen(Mod(1, p)*('t^2 + 1))" if degree == 2 else "ffgen(p)"
    expected = gp(f"""
        p = {p}; q = p^{degree}; i = {unit};
        n = ellcard(ellinit([subst(Polrev(c), 'x, i) | c <- {[a, b]}], i));
        r = vecmax(factor(n)[,1]); t = q + 1 - n;
        [r, n/r, znorder(Mod(q, r)), coredisc(t^2 - 4*q), vecmax(factor(q + 1 + t)[,1])]""")
    a, b = (a, b) if degree == 2 else (a[0], b[0])
    found = report(ecgen, write(model="weierstrass", prime=p, extension_degree=degree, a=a, b=b), status=1)
    figures = [found["embedding_degree"], found["cm_discriminant"], found["twist"]["order"]]
    assert all(figure["exact"] for figure in figures)
    assert [
        int(n) for n in (found["order"], found["cofactor"], *(f["at_least"] for f in figures))
    ] == expected


@needs_gp
def test_bounds_enclose_the_true_values():
    curve = load_curve("curve25519")
    large = gp("[nextprime(2^70), nextprime(2^71)]")
    assert factor(12 * large[0] * large[1]).rest == large[0] * large[1]
    assert factor(large[0] ** 2 * 1_000_000_007).primes == {large[0]: 2, 1_000_000_007: 1}
    twist = factoring.largest_prime_factor(large[0] * large[1])
    assert twist.low < large[1] < twist.high
    # SafeCurves gives (order-1)/6 and -2^254.7.
    degree, size = security.embedding_degree(curve.prime, curve.order), security.cm_discriminant(curve)
    assert degree.low < degree.high == (curve.order - 1) // 6
    assert size.low <= size.high and 2**254.6 < size.high < 2**254.8


@needs_gp
def test_the_printed_lines_complete_a_file(ecgen):
    row = CURVES["ted1271gls"]
    path = write(**{key: row[key] for key in ("model", "prime", "extension_degree", "a", "d")})
    status, out, _ = ecgen(f"inspect {path}")
    lines = out.split("above any [formulas]:\n")[1]
    assert (status, lines) == (0, f'order = "{row["order"]}"\ncofactor = 4\n')
    Path(path).write_text(Path(path).read_text() + lines)
    assert load_curve(path).generator == load_curve("ted1271gls").generator


def test_exit_statuses(ecgen):
    tiny = {"model": "edwards", "prime": 211, "a": -1, "d": 11, "order": 17, "cofactor": 12}
    for keys, status, reason in (
        (tiny, 1, "the curve is weak: Pollard's rho"),
        (tiny | {"cofactor": 13}, 1, "wrong cofactor"),
        (tiny | {"prime": 213}, 1, "not prime"),
        ({"model": "montgomery", "prime": 211, "A": 2}, 1, "singular"),
        (tiny | {"colour": 1}, 2, "unknown key"),
    ):
        code, _, errors = ecgen(f"inspect {write(**keys)}")
        assert code == status
        assert reason in errors
    assert ecgen("inspect m507")[0] == 2


def assert_printed_maps_work(curve):
    """Evaluates the maps as they are printed."""
    forms = equivalent_forms(curve)
    hub = curve.equation if curve.model == "montgomery" else forms[0].equation
    start = curve.generator.xy
    for form in forms:
        names = {"A": hub.A, **form.constants}
        source, target = ("xy", "uv") if form.equation == hub else ("uv", "xy")
        there = names | dict(zip(source, start, strict=True))
        exec(form.map_to.replace(", ", ";"), there)
        back = names | {name: there[name] for name in target}
        exec(form.map_back.replace(", ", ";"), back)
        image = tuple(there[name] for name in target)
        assert form.equation.contains(Point(*image))
        assert tuple(back[name] for name in source) == start
        start = image if form.equation == hub else start


@pytest.mark.parametrize("name", ["m506", "e510", "ed-256-mers", "ed448", "curve25519", "gls1271"])
def test_the_printed_maps(name):
    assert_printed_maps_work(load_curve(name))


def test_wei25519_is_recognised_as_curve25519(ecgen):
    """The Weierstrass form is x = u + A/3 applied by hand."""
    row = CURVES["curve25519"]
    keys = {key: row[key] for key in ("prime", "order", "cofactor")}
    found = inspect_curve(write(model="weierstrass", a="1-486662^2/3", b="2*486662^3/27-486662/3", **keys))
    assert found.forms[0].equation.A in (486662, -486662)
    assert not found.complete
    assert_printed_maps_work(found.curve)
