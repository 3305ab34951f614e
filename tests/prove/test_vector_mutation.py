"""Changes vector kernels at random. Whatever the prover still accepts is assembled and run, and must be right."""

import copy
import dataclasses
import random
import re
from collections import Counter

import pytest

from ecgen.prove.library import ProofError
from support.lanes import Trials, load, printed
from support.libraries import VECTOR_PATHS
from support.proofs import nasm_file

FAMILIES = [
    ("vpaddq", "vpsubq", "vpaddd", "vpsubd"),
    ("vpmuldq", "vpmuludq"),
    ("vpmadd52luq", "vpmadd52huq"),
    ("vpsllq", "vpsrlq", "vpsrad"),
    ("vpsllvq", "vpsrlvq"),
    ("vpand", "vpor", "vpxor", "vpsignd", "vpermd"),
    ("vpandq", "vporq", "vpxorq"),
    ("vpshufd", "vpermq"),
]


def replace_one(rng, line, pattern, change):
    matches = list(re.finditer(pattern, line))
    if not matches:
        return line
    match = rng.choice(matches)
    return f"{line[: match.start()]}{change(match[0])}{line[match.end() :]}"


def mutant(rng, body, kind):
    lines = body.splitlines()
    index = rng.randrange(len(lines) - 2)
    line = lines[index].split(";")[0].rstrip()
    if kind == "swap":
        lines[index : index + 2] = lines[index + 1], lines[index]
    elif kind == "mnemonic":
        family = next((each for each in FAMILIES if line.split()[0] in each), None)
        lines[index] = replace_one(rng, line, r"v\w+", lambda old: rng.choice(family) if family else old)
    elif kind == "register":
        lines[index] = replace_one(rng, line, r"(?<=mm)\d+", lambda _: rng.randrange(16))
    elif kind == "offset":
        lines[index] = replace_one(
            rng, line, r"(?<=\+)\d+", lambda old: abs(int(old) + rng.choice([-32, -8, 8, 32]))
        )
    elif kind == "immediate":
        lines[index] = replace_one(rng, line, r"(?<=, )\d+$", lambda old: int(old) ^ 1 << rng.randrange(8))
    else:
        lines[index] = ""
    changed = "\n".join(lines)
    return changed if lines[index] != line or kind == "swap" else mutant(rng, body, kind)


def run(kernels, count, inputs):
    rng, tally = random.Random(kernels.prime), Counter()
    for step in ("enter", *kernels.steps, "leave"):
        accepted = []
        for kind in ("swap", "mnemonic", "register", "offset", "immediate", "deletion") * count:
            body = mutant(rng, kernels.bodies[kernels.symbol(step)], kind)
            try:
                kernels.prove(step, body)
                accepted.append(body)
            except ProofError:
                tally["rejected"] += 1
        library = load(nasm_file({f"mutant{i}": body for i, body in enumerate(accepted)}, kernels.table))
        trials = Trials(kernels, rng)
        for index, body in enumerate(accepted):
            assert all(trials.is_right(step, library[f"mutant{index}"]) for _ in range(inputs)), body
        tally["accepted"] += len(accepted)
    print(kernels.kind, hex(kernels.prime), kernels.path, dict(tally))
    assert tally["rejected"] > 2 * tally["accepted"] > 0


@pytest.mark.parametrize("path", VECTOR_PATHS)
def test_a_sample(path):
    run(printed("ladder", 2**127 - 1, -13578, path), 5, 20)


@pytest.mark.exhaustive
@pytest.mark.parametrize("path", VECTOR_PATHS)
@pytest.mark.parametrize(
    ("kind", "prime", "constant", "count"),
    [
        ("ladder", 2**255 - 19, 121666, 40),
        ("sums", 2**130 - 5, -1, 30),
        ("ladder", 2**448 - 2**224 - 1, 39082, 8),
    ],
    ids=["ladder-255", "sums-130", "ladder-448"],
)
def test_many(kind, prime, constant, count, path):
    run(printed(kind, prime, constant, path), count, 40)


@pytest.mark.parametrize("path", ["avx2", "ifma"])
def test_every_constant_of_a_step_counts(path):
    kernels = printed("ladder", 2**127 - 1, -13578, path)
    rows = kernels.table.splitlines()
    used = set(re.findall(r"t_constants_\w+", kernels.bodies[kernels.symbol("step")]))
    assert used
    for row in sorted(rows.index(f"{label}:") + 1 for label in used):
        changed = list(rows)
        changed[row] = re.sub(r"0x\w+", lambda x: hex(int(x[0], 0) ^ 1), rows[row])
        with pytest.raises(ProofError):
            dataclasses.replace(kernels, table="\n".join(changed)).prove("step")


def test_an_overflow_that_random_elements_never_meet_is_found():
    """Modulo 2^521-1 the lowest column has no bit to spare, so slightly larger limbs must be refused."""
    kernels = printed("ladder", 2**521 - 1, 376015, "avx2")
    lanes = copy.deepcopy(kernels.manifest["lanes"])
    layout = lanes["avx2"]["ladder"]
    layout["ranges"] = [[hex(int(end, 0) * 33 // 32) for end in each] for each in layout["ranges"]]
    with pytest.raises(ProofError, match="a lane may overflow here"):
        kernels.prove("step", lanes=lanes)


@pytest.mark.parametrize(
    ("path", "step", "pattern", "replacement", "reason"),
    [
        (
            "avx2",
            "step",
            r"vpxor ymm3, ymm3, ymm3\n(?=(.*vpxor.*\n)+\s+vzeroupper)",
            "",
            "ymm3 is not cleared",
        ),
        ("avx2", "step", "vzeroupper", "nop", "not vzeroupper"),
        ("ifma", "leave", "vpxorq ymm31.*", "", "ymm31 is not cleared"),
        ("avx2", "step", r"vpaddq ymm\d+", "vpaddq ymm16", "without AVX-512"),
        ("avx2", "step", r"\[rsp\+24\]", "[rsp+16]", "outside its frame"),
        ("avx2", "step", r"\[rsp\+24\]", "[rsp+32]", "outside its frame"),
        ("avx2", "step", "vmovq xmm0, rsi", "vmovq xmm0, rdi", "no integer argument"),
        ("avx2", "step", "vmovq xmm0, rsi", "vmovq xmm0, [rsi]", "not known with these operands"),
        ("avx2", "step", "vmovq xmm0, rsi", "test rsi, rsi", "not known in a vector kernel"),
        ("avx2", "step", r"\[rdi\+32\]", "[rsi+32]", "no argument"),
        ("avx2", "enter", "vzeroupper", "vmovdqu ymm0, [rsi]\nvzeroupper", "after a store"),
        ("avx2", "leave", "vzeroall", "vmovdqu [rsi], ymm0\nvzeroall", "stores to the input"),
    ],
)
def test_what_is_refused_besides_wrong_values(path, step, pattern, replacement, reason):
    kernels = printed("ladder", 2**255 - 19, 121666, path)
    body, count = re.subn(pattern, replacement, kernels.bodies[kernels.symbol(step)], count=1)
    assert count
    with pytest.raises(ProofError, match=reason):
        kernels.prove(step, body)
