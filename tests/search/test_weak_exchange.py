"""A weak key exchange is reported alike by generation, the header and `inspect`."""

import json
import re
from pathlib import Path

import pytest

from ecgen import generate
from ecgen.curve.catalogue import load_curve
from support.curve_reference import gp, needs_gp

FILES = Path(__file__).parent.parent / "curve" / "files"


@pytest.mark.parametrize(
    ("file", "cause"),
    [("weak_twist.toml", "the twist is weak"), ("clamp_top.toml", "everyone has the same public key")],
)
def test_generation_the_header_and_inspect_agree(ecgen, tmp_path, file, cause):
    status, out, _ = ecgen(f"inspect {FILES / file} --json")
    (message,) = json.loads(out)["weaknesses"]
    assert (status, cause in message) == (1, True)
    assert "matters only" not in out
    with pytest.warns(UserWarning, match=re.escape(message)):
        generate(
            curve=FILES / file, out=tmp_path / "out", name="weak", only="dh", target="c", allow="weak-curve"
        )
    assert message in (tmp_path / "out" / "weak.h").read_text().replace("\n * ", " ")


@pytest.mark.parametrize(("top", "bits", "status"), [(3, 0, 1), (131, 64, 1), (223, 110, 0), (254, 126, 0)])
def test_security_counts_the_bits_that_clamping_leaves(ecgen, tmp_path, top, bits, status):
    (tmp_path / "c.toml").write_text((FILES / "clamp_top.toml").read_text().replace("bit=3", f"bit={top}"))
    found, out, _ = ecgen("inspect c.toml --json")
    assert (found, json.loads(out)["security_bits"]) == (status, bits)


@needs_gp
def test_an_odd_factor_in_the_twist_and_a_base_point_of_that_order(tmp_path):
    A, order, cofactor, u = gp("""
        p = 2^61 - 1; A = 6; setrand(1);
        until(isprime(r) && m % 3 == 0, A += 4; n = ellcard(ellinit([0, A, 0, 1, 0], p)); \
          r = n >> valuation(n, 2); m = 2*p + 2 - n);
        T = ellinit([0, -A, 0, 1, 0], p); until(#Q == 2, Q = ellmul(T, random(T), m/3));
        [A, r, n/r, lift(-Q[1])]""")  # fmt: skip
    text = f'model="montgomery"\nprime="2^61-1"\nA={A}\norder={order}\ncofactor={cofactor}\n'
    for extra, is_small in (("", False), (f"base_u={u}", True)):
        (tmp_path / "c.toml").write_text(text + extra)
        found = load_curve(tmp_path / "c.toml").weaknesses
        assert any(text.startswith("the twist ") for text in found)
        assert any("base_u lies in a small subgroup" in text for text in found) == is_small


@pytest.mark.parametrize("name", ["bn254", "bls12-381"])
def test_a_pairing_friendly_curve_is_not_called_weak(name):
    (caution,) = load_curve(name).cautions
    assert "pairing-friendly: its embedding degree is 12" in caution
    assert not load_curve(name).weaknesses
    assert "weak" not in caution
