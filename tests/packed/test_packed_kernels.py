"""Packed kernels are proved and right at their digits' bounds, and no wrong change to one is accepted."""

import contextlib
import dataclasses
import random
import re

import pytest

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.trace import Promise
from ecgen.prove.core.tracer import Tracer
from ecgen.prove.library import ProofError
from support.curve_reference import CURVES
from support.packed import printed
from support.packed_trials import wrong_bodies
from support.proofs import file_proof, nasm_file

DOUBLE, ADD, STEP = "window_homogeneous_double", "window_homogeneous_add", "ladder_step"
QUICK = ("secp256k1", "m-256-mont")
FAMILIES = [
    ("vpaddq", "vpsubq"),
    ("vpmadd52luq", "vpmadd52huq"),
    ("vpsrlq", "vpsraq", "vpsllq"),
    ("vpermq", "vpermt2q"),
]


def exhaustive(*values):
    return pytest.param(*values, marks=pytest.mark.exhaustive)


@pytest.mark.parametrize("curve", [name if name in QUICK else exhaustive(name) for name in CURVES])
def test_every_kernel_is_proved(curve):
    kernels = printed(curve)
    assert kernels.bodies
    assert {kernels.prove(step) for step in kernels.bodies} <= {"arithmetic", "selection"}


@pytest.mark.parametrize(
    ("curve", "step"),
    [
        ("p256", ADD),
        ("m-256-mont", STEP),
        ("ed-256-mont", "sums_extended_double"),
        *(exhaustive(curve, ADD) for curve in ("p384", "p521", "secp256k1", "w-384-mers", "w-512-mers")),
        exhaustive("brainpoolP256r1", DOUBLE),
        exhaustive("m-510-mont", STEP),
    ],
)
def test_digits_at_their_bounds(curve, step):
    """All its kernels run. One is broken too, to show that the trials can fail."""
    kernels = printed(curve)
    broken = step, kernels.bodies[step].replace("vpmadd52huq", "vpmadd52luq", 1)
    assert wrong_bodies(kernels, [*kernels.bodies.items(), broken], random.Random(1), 60) == [broken]


def mutant(rng, body):
    lines = body.splitlines()
    index = rng.choice([i for i, line in enumerate(lines[:-1]) if line.strip().startswith("v")])
    line, kind = lines[index], rng.choice(["swap", "mnemonic", "register", "offset", "count", "deletion"])
    family = next((family for family in FAMILIES if line.split()[0] in family), [line.split()[0]])
    if kind == "swap":
        lines[index : index + 2] = lines[index + 1], line
    else:
        pattern, change = {
            "mnemonic": (r"v\w+", lambda _: rng.choice(family)),
            "register": (r"(?<=, zmm)\d+", lambda _: str(rng.randrange(32))),
            "offset": (r"(?<=\+)\d+(?=\])", lambda old: str(abs(int(old[0]) + rng.choice([-64, 8, 64])))),
            "count": (r"(?<=, )\d+\b", lambda old: str(int(old[0]) ^ 1 << rng.randrange(6))),
            "deletion": (r".+", ""),
        }[kind]
        lines[index] = re.sub(pattern, change, line, count=1)
    return "\n".join(lines) if lines != body.splitlines() else mutant(rng, body)


@pytest.mark.parametrize(
    ("curve", "step", "count"),
    [("m-256-mont", STEP, 25), exhaustive("p256", DOUBLE, 300), exhaustive("secp256k1", ADD, 200)],
)
def test_a_mutant_is_refused_or_right(curve, step, count):
    kernels, rng, accepted = printed(curve), random.Random(2), []
    for body in (mutant(rng, kernels.bodies[step]) for _ in range(count)):
        try:
            kernels.prove(step, body)
        except ProofError:
            continue
        accepted.append((step, body))
    assert 0 < len(accepted) < count / 2
    assert not wrong_bodies(kernels, accepted, rng, 20)


@pytest.mark.parametrize(
    ("step", "pattern", "replacement", "reason"),
    [
        ("window_scan", r"(?m)^\tret", "vpxorq zmm31, zmm31, zmm31\nret", "register 31 is not kept"),
        ("window_scan", r"vpbroadcastq (zmm\d+), rdx", r"vpxorq \1, \1, \1", "not shown to be entry 1"),
        ("window_negate", r"vpbroadcastq (zmm\d+), rdx", r"vpxorq \1, \1, \1", "not shown to be congruent"),
        ("window_negate", r"(vpbroadcastq zmm\d+), rdx", r"\1, [rdx]", "reads what is no argument"),
        ("window_leave", r"vpxorq zmm31, zmm31, zmm31(?![\s\S]*zmm31)", "", "register 31 is not cleared"),
        (DOUBLE, r"(?m)^\tret", "vmovdqu64 zmm0, [rsi]\nret", "outside the words"),
    ],
)
def test_what_is_refused_besides_wrong_sums(step, pattern, replacement, reason):
    kernels = printed("secp256k1")
    body, count = re.subn(pattern, replacement, kernels.bodies[step], count=1)
    assert count
    with pytest.raises(ProofError, match=reason):
        kernels.prove(step, body)


def test_a_step_that_must_keep_registers_is_no_routine():
    """A routine's callees could overwrite them."""
    kernels, symbol = printed("secp256k1"), "t_ifma_packed_window_negate"
    manifest = kernels.manifest | {"kernels": {symbol: {"local": True, "routine": True}}}
    with pytest.raises(ProofError, match="must keep some vector registers"):
        file_proof(manifest, nasm_file({symbol: "ret"}, local=[symbol])).prove(symbol)


def test_a_narrow_kernel_does_not_keep_a_wide_record():
    """It is proved to keep only the low halves of the registers."""
    wide = SpecifiedArgument("a", "output", 8, 2**512 - 1, layout="wide", registers=1, register_lanes=8)
    reads = Promise([dataclasses.replace(wide, role="input")])
    for lanes, outcome in (
        (8, contextlib.nullcontext()),
        (4, pytest.raises(NotProved, match="not shown to hold")),
    ):
        tracer = Tracer([SpecifiedArgument("r", "output", 8, 2**512 - 1)], 8, False)
        tracer.call("enter", Promise([wide]), tracer.passed, 0, 1)
        tracer.call("other", Promise([], kept_registers=16, register_lanes=lanes), [], 0, 2)
        with outcome:
            tracer.call("step", reads, tracer.passed, 0, 3)


@pytest.mark.parametrize("step", ["start", "homogeneous_double"])
def test_no_routine_leaves_a_record_in_registers(step):
    """Nothing would show that its last call leaves them alone."""
    kernels = printed("secp256k1")
    symbol = f"t_ifma_packed_window_{step}"
    manifest = kernels.manifest | {"kernels": {symbol: {"local": True, "routine": True}}}
    with pytest.raises(ProofError, match="none leaves one there"):
        file_proof(manifest, nasm_file({symbol: "ret"}, local=[symbol])).prove(symbol)
