"""Kernels in short limbs for many primes: each is proved, and right on limbs at the ends of their ranges."""

import random

import pytest

from ecgen.field.expression import parse_integer
from ecgen.machine.processor import Abi
from support.packed import in_short_limbs
from support.packed_trials import wrong_bodies

SAMPLE = [
    ("ladder", "2^255-19", 121666),
    ("ladder", "2^521-1", 376015),  # a column has no bit to spare
    ("ladder", "2^192-2^64-1", 7),  # otherwise in Montgomery form
    ("ladder", "2^127-1", -13578),
    ("ladder", "2^130-5", 2**100),  # too large for a small factor
    ("sums", "2^448-2^224-1", 1),
    ("sums", "2^130-5", -1),
]
PRIMES = [
    *("2^89-1", "2^221-3", "2^251-9", "2^255-765", "2^256-189", "2^256-2^32-977"),
    *("2^322-2^161-1", "2^382-105", "2^384-317", "2^414-17", "2^448-2^224-1", "2^480-2^240-1", "2^506-45"),
    *("2^510-75", "2^511-187", "2^512-569", "2^521-1", "2^607-1"),
]
OTHERS = [
    (kind, p, constant) for p in PRIMES for kind, constant in (("ladder", 39082), ("sums", -1), ("sums", 1))
]


@pytest.mark.parametrize("path", ["avx2", "ifma"])
@pytest.mark.parametrize(
    ("kind", "prime", "constant"),
    [*SAMPLE, *(pytest.param(*case, marks=pytest.mark.exhaustive) for case in OTHERS)],
)
def test_kernels_are_proved_and_right_at_the_bounds(kind, prime, constant, path):
    kernels = in_short_limbs(kind, parse_integer(prime), constant, path)
    assert {kernels.prove(step) for step in kernels.bodies} <= {"arithmetic", "selection"}
    hot = "ladder_step" if kind == "ladder" else "sums_add"
    old, new = ("vpmuldq", "vpmuludq") if path == "avx2" else ("vpmadd52huq", "vpmadd52luq")
    broken = hot, kernels.bodies[hot].replace(old, new, 1)
    assert wrong_bodies(kernels, [*kernels.bodies.items(), broken], random.Random(prime), 40) == [broken]


@pytest.mark.parametrize(
    ("prime", "path", "lanes", "limbs", "width", "is_paired"),
    [
        ("2^255-19", "avx2", 4, 9, 29, False),
        ("2^255-19", "ifma", 8, 5, 51, False),
        ("2^521-1", "avx2", 4, 18, 29, False),
        ("2^521-1", "ifma", 8, 12, 44, True),
    ],
)
def test_the_fewest_limbs_that_fit_are_taken(prime, path, lanes, limbs, width, is_paired):
    kind, _, constant = next(case for case in SAMPLE if case[1] == prime)
    loop = in_short_limbs(kind, parse_integer(prime), constant, path).loop(kind)
    form = loop["form"]
    assert (loop["lanes"], len(form["table"]["limits"]), form["width"]) == (lanes, limbs, width)
    assert form.get("is_paired", False) == is_paired


@pytest.mark.parametrize(
    ("prime", "reason"), [("2^256-2^224+2^192+2^96-1", "no cheap fold"), ("2^1279-1", "too long")]
)
def test_what_does_not_fit_says_why(prime, reason):
    for path in ("avx2", "ifma"):
        with pytest.raises(ValueError, match=reason):
            in_short_limbs("ladder", parse_integer(prime), 5, path)


def test_kernels_keep_the_frame_pointer_and_reserved_registers():
    kernels = in_short_limbs("ladder", 2**127 - 1, 5, "avx2", Abi(keep_frame_pointer=True, reserved=("rbx",)))
    assert "mov rbp, rsp" in kernels.bodies["ladder_step"]
    assert kernels.prove("ladder_step") == "arithmetic"
