import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from ecgen.curve import catalogue as module
from ecgen.curve import maps
from ecgen.curve.catalogue import load_curve
from ecgen.curve.writer import write_curve
from ecgen.errors import InputError
from ecgen.names import curve_tables
from support.curve_maps import weierstrass_maps
from support.curve_reference import CURVES, gp, needs_gp, number, parts

# Their references are OpenSSL and the std-curves database, in test_formats.py.
LATER = ["p224", "sm2", "bn254", "bls12-381", "pallas", "vesta", "jubjub"]


def test_the_catalogue_has_every_curve():
    assert list(curve_tables()) == [*CURVES, *LATER]
    assert len(CURVES) == 58


@pytest.mark.parametrize("name", CURVES)
def test_a_curve_matches_the_reference(name):
    curve, row = load_curve(name), CURVES[name]
    prime = number(row["prime"])
    assert (curve.name, curve.model, curve.prime) == (name, row["model"], prime)
    assert (curve.order, curve.cofactor) == (number(row["order"]), number(row["cofactor"]))
    values = curve.equation.coefficients | dict(zip("xy", curve.generator.xy, strict=True))
    assert {key: value.parts for key, value in values.items()} == {k: parts(row[k], prime) for k in values}
    if "twist_order" in row:
        assert curve.twist_point_count == number(row["twist_order"]) * number(row["twist_cofactor"])
    if "complete" in row:
        assert curve.equation.is_complete() == row["complete"]
    if "clamp_low_bits" in row:
        assert curve.dh.clamp_low_bits == number(row["clamp_low_bits"])
        assert curve.dh.clamp_top_bit == number(row["clamp_top_bit"])
        assert curve.dh.base_u == number(row.get("base_u", row["x"]))
    assert curve.weaknesses == curve.cautions == []


@pytest.mark.parametrize("name", [*CURVES, *LATER])
def test_a_written_curve_passes_every_check_and_reads_back(name, tmp_path):
    write_curve(load_curve(name), tmp_path / f"{name}.toml")
    assert load_curve(tmp_path / f"{name}.toml") == load_curve(name)


@needs_gp
@pytest.mark.parametrize("name", [*CURVES, *LATER])
def test_pari_confirms_the_group_and_a_multiple(name):
    curve, k = load_curve(name), 3**70
    form, (there, _) = maps.weierstrass_form(curve.equation), weierstrass_maps(curve.equation)

    def spelled(elements):
        return ", ".join(f"{value.real} + {value.imaginary}*i" for value in elements)

    unit = "ffgen(Mod(1, p)*('t^2 + 1))" if curve.extension_degree == 2 else "ffgen(p)"
    assert gp(f"""
        p = {curve.prime}; r = {curve.order}; i = {unit};
        E = {curve.model}({spelled(curve.equation.coefficients.values())});
        W = ellinit([{spelled(form.coefficients.values())}]);
        G = [{spelled(there(curve.generator).xy)}]; Q = [{spelled(there(curve.multiply(k)).xy)}];
        [ispseudoprime(p), ispseudoprime(r), E.j == W.j, ellmul(E, random(E), r*{curve.cofactor}) == [0], \
         ellisoncurve(W, G), ellmul(W, G, r) == [0], ellmul(W, G, {k}) == Q]""") == [1] * 7  # fmt: skip


@pytest.mark.parametrize("name", ["e506", "e510", "e521b"])
def test_the_published_birational_maps(name):
    edwards, row = load_curve(name), CURVES[name]
    montgomery = load_curve(row["montgomery"])
    found = maps.edwards_to_montgomery(edwards.equation)
    assert (found.montgomery, found.flipped) == (montgomery.equation, row["map"] == "plus")
    assert found.delta == number(row["delta"])
    assert found.to_edwards(montgomery.generator) == edwards.generator
    assert maps.montgomery_to_edwards(montgomery.equation)[0] == found


def test_ed25519_maps_to_the_base_point_of_curve25519():
    curve = load_curve("ed25519")
    found = maps.edwards_to_montgomery(curve.equation)
    assert (found.montgomery.A, found.to_montgomery(curve.generator).x) == (486662, 9)


def test_clamping_gives_the_public_key_of_rfc_7748():
    secret = bytes.fromhex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a")
    curve = load_curve("curve25519")
    public = curve.multiply(curve.dh.clamp(int.from_bytes(secret, "little"))).x.real.to_bytes(32, "little")
    assert public.hex() == "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a"


def test_default_generators_are_not_stored():
    stored = tomllib.loads(Path(module.__file__).with_name("catalogue.toml").read_text())
    assert not [n for n, row in CURVES.items() if row["generator_rule"] == "smallest-x" and "x" in stored[n]]


@pytest.mark.parametrize(
    ("typed", "name"),
    [("P-256", "p256"), ("Curve25519", "curve25519"), ("E521", "e-521"), ("secp384r1", "p384")],
)
def test_names_as_people_type_them(typed, name):
    assert load_curve(typed).name == name


def test_an_unknown_name_suggests_the_nearest():
    with pytest.raises(InputError, match=r"did you mean secp256k1\?"):
        load_curve("secp256k")


def test_a_built_in_curve_loads_without_sympy():
    code = "import sys, ecgen.curve.catalogue as c; c.load_curve('m506'); print('sympy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
