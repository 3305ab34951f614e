"""The batches of curves, against the textbook group law, with a bad or an extreme input in each lane."""

import pytest

from support.batch_subjects import ladder_subjects, point_subjects
from support.batches import failures
from support.curve_reference import curve_row, number
from support.curves import Law
from support.libraries import PATHS, generated
from support.tiny_curves import Tiny

EXHAUSTIVE = pytest.mark.exhaustive
# An emulated key exchange is slow. These have a short group, a whole one, and both.
FEW_COUNTS = (0, 1, 7, 8, 9, 13)


def check(name, path, counts, **options):
    law, row = Law.of(name), curve_row(name)
    is_ladder = law.model == "montgomery"
    only = "batch_*" if is_ladder else "batch_*,point_batch_*,point_equal"
    targets = ("ifma", "x86-64") if path == "ifma" else (path,)
    directory, manifest = generated(curve=name, name="n", only=(only,), targets=targets, **options)
    if is_ladder:
        subjects = ladder_subjects(law, manifest, counts)
    else:
        order, cofactor, *generator = (number(row[key]) for key in ("order", "cofactor", "x", "y"))
        subjects = point_subjects(law, order, cofactor, tuple(generator), manifest, counts)
    if path == "ifma":
        assert all("ifma" in manifest["functions"][f"n_{x.function}"]["vector_paths"] for x in subjects[:2])
    assert failures(directory, manifest, subjects, path) == []


@pytest.mark.parametrize("name", ["curve25519", "p256"])
def test_in_lanes(name):
    check(name, "ifma", FEW_COUNTS)


@EXHAUSTIVE
@pytest.mark.parametrize("name", ["curve25519", "p256"])
def test_every_count_in_lanes(name):
    check(name, "ifma", tuple(range(41)))


@EXHAUSTIVE
@pytest.mark.parametrize(
    "name", ["ed25519", "secp256k1", "m506", "curve448", "m-254-mont", "p384", "p521", "bls12-381", "ed448"]
)
def test_other_curves_in_lanes(name):
    check(name, "ifma", (9, 7))


@EXHAUSTIVE
def test_public_keys_in_lanes_from_a_base_point_of_even_order():
    tiny = Tiny("montgomery", 101, "base_u = 2", A=5)
    directory, manifest = generated(
        curve=str(tiny.file), name="n", only=("batch_*",), targets=("ifma", "x86-64")
    )
    assert "n_ifma_batch8_dh_public" in manifest["kernels"] and "comb" not in manifest["curve"]
    assert failures(directory, manifest, ladder_subjects(tiny.law, manifest, FEW_COUNTS)) == []


@pytest.mark.parametrize("name", ["curve25519", "ed25519", pytest.param("p256", marks=EXHAUSTIVE)])
def test_on_a_scalar_path(name):
    check(name, PATHS[0], tuple(range(41)))
