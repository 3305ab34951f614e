"""Changes kernels in short limbs at random. Whatever the prover still accepts is run, and must be right."""

import copy
import dataclasses
import random
import re
from collections import Counter

import pytest

from ecgen.prove.library import ProofError
from support.packed import in_short_limbs
from support.packed_trials import wrong_bodies

FAMILIES = [
    ("vpaddq", "vpsubq", "vpaddd", "vpsubd"),
    ("vpmuldq", "vpmuludq"),
    ("vpmadd52luq", "vpmadd52huq"),
    ("vpsllq", "vpsrlq", "vpsrad"),
    ("vpsllvq", "vpsrlvq"),
    ("vpand", "vpor", "vpxor", "vpsignd", "vpermd"),
    ("vpandq", "vporq", "vpxorq"),
    ("vpshufd", "vpermq", "vpermt2q"),
    ("vpunpcklqdq", "vpunpckhqdq"),
]


def replace_one(rng, line, pattern, change):
    matches = list(re.finditer(pattern, line))
    if not matches:
        return line
    match = rng.choice(matches)
    return f"{line[: match.start()]}{change(match[0])}{line[match.end() :]}"


def mutant(rng, body, kind, tries=200):
    """A short kernel may have no place for this kind of change. It then loses an instruction."""
    lines = body.splitlines()
    index = rng.randrange(len(lines) - 1)
    line = lines[index].split(";")[0].rstrip()
    if kind == "swap":
        lines[index : index + 2] = lines[index + 1], lines[index]
    elif kind == "mnemonic":
        family = next((each for each in FAMILIES if line.split()[0] in each), None)
        lines[index] = replace_one(rng, line, r"v\w+", lambda old: rng.choice(family) if family else old)
    elif kind == "register":
        lines[index] = replace_one(rng, line, r"(?<=mm)\d+", lambda old: rng.randrange(max(16, int(old) + 1)))
    elif kind == "offset":
        lines[index] = replace_one(
            rng, line, r"(?<=\+)\d+", lambda old: abs(int(old) + rng.choice([-64, -32, -8, 8, 32, 64]))
        )
    elif kind == "immediate":
        lines[index] = replace_one(rng, line, r"(?<=, )\d+$", lambda old: int(old) ^ 1 << rng.randrange(8))
    else:
        lines[index] = ""
    changed = "\n".join(lines)
    return (
        changed
        if lines[index] != line or kind == "swap"
        else mutant(rng, body, kind if tries else "deletion", tries - 1)
    )


def run(kernels, count, inputs):
    rng, tally, accepted = random.Random(kernels.table), Counter(), []
    for step, original in kernels.bodies.items():
        for kind in ("swap", "mnemonic", "register", "offset", "immediate", "deletion") * count:
            body = mutant(rng, original, kind)
            try:
                kernels.prove(step, body)
                accepted.append((step, body))
            except ProofError:
                tally["rejected"] += 1
    print(kernels.path, *kernels.bodies, dict(tally), len(accepted))
    assert tally["rejected"] > 2 * len(accepted) > 0
    assert not wrong_bodies(kernels, accepted, rng, inputs)


@pytest.mark.parametrize("path", ["avx2", "ifma"])
def test_a_sample(path):
    run(in_short_limbs("ladder", 2**127 - 1, -13578, path), 4, 20)


@pytest.mark.exhaustive
@pytest.mark.parametrize("path", ["avx2", "ifma"])
@pytest.mark.parametrize(
    ("kind", "prime", "constant", "count"),
    [
        ("ladder", 2**255 - 19, 121666, 40),
        ("sums", 2**130 - 5, -1, 15),
        ("ladder", 2**448 - 2**224 - 1, 39082, 8),
    ],
    ids=["ladder-255", "sums-130", "ladder-448"],
)
def test_many(kind, prime, constant, count, path):
    run(in_short_limbs(kind, prime, constant, path), count, 40)


@pytest.mark.parametrize("path", ["avx2", "ifma"])
def test_every_constant_of_a_step_counts(path):
    """A constant is changed in all its lanes, as an idle lane's may not matter."""
    kernels = in_short_limbs("ladder", 2**127 - 1, -13578, path)
    rows = kernels.table.splitlines()
    used = set(re.findall(r"t_constants_\w+", kernels.bodies["ladder_step"]))
    assert used
    for row in sorted(rows.index(f"{label}:") + 1 for label in used):
        changed = list(rows)
        changed[row] = re.sub(r"0x\w+", lambda x: hex(int(x[0], 0) ^ 1), rows[row])
        with pytest.raises(ProofError):
            dataclasses.replace(kernels, table="\n".join(changed)).prove("ladder_step")


def test_an_overflow_that_random_elements_never_meet_is_found():
    """Modulo 2^521-1 the lowest column has no bit to spare, so slightly larger limbs must be refused."""
    kernels = in_short_limbs("ladder", 2**521 - 1, 376015, "avx2")
    lanes = copy.deepcopy(kernels.manifest["lanes"])
    state = lanes["avx2"]["ladder"]["records"]["state"]
    state["ranges"] = [[hex(int(end, 0) * 33 // 32) for end in ends] for ends in state["ranges"]]
    with pytest.raises(ProofError, match="a lane may overflow here"):
        kernels.prove("ladder_step", lanes=lanes)


@pytest.mark.parametrize(
    ("path", "step", "pattern", "replacement", "reason"),
    [
        ("avx2", "leave_halves", "vzeroall", "vzeroupper", "register 0 is not cleared"),
        ("avx2", "leave_halves", "vzeroall", "vzeroall\nvpxor ymm0, ymm0, ymm0", "not vzeroupper"),
        (
            "ifma",
            "leave_halves",
            r"vpxorq zmm31, zmm31, zmm31(?![\s\S]*zmm31)",
            "",
            "register 31 is not cleared",
        ),
        ("ifma", "step", r"(?m)^\tret", "vmovdqu64 zmm0, [rsi]\nret", "outside the words"),
        ("ifma", "step", r"vpaddq zmm(\d+)", r"vpaddq ymm\1", "not known with these operands"),
        ("avx2", "step", r"vpaddq ymm\d+", "vpaddq ymm16", "without AVX-512"),
        ("avx2", "step", r"\[rsp\+24\]", "[rsp+16]", "outside its frame"),
        ("avx2", "step", r"\[rsp\+24\]", "[rsp+32]", "outside its frame"),
        ("avx2", "step", "vmovq xmm0, rcx", "vmovq xmm0, rdi", "no integer argument"),
        ("avx2", "step", "vmovq xmm0, rcx", "vmovq xmm0, [rcx]", "not known with these operands"),
        ("avx2", "step", "vmovq xmm0, rcx", "test rcx, rcx", "not known in a vector kernel"),
        ("avx2", "step", r"\[rdx\+32\]", "[rcx+32]", "no argument"),
        ("avx2", "step", r"jmp \.loop1", "jmp .loop2", "`jmp` is not known"),
        ("avx2", "step", r"jmp \.loop1", "jne .loop1", "`jne` is not known"),
        ("avx2", "step", r"(\.loop1:)\n(.*)", r"\2\n\1", "`jmp` is not known"),
        ("avx2", "step", r"jmp \.loop1", "", "jump only to its next instruction"),
        ("avx2", "enter", r"(?m)^\tret", "vmovdqu ymm0, [rsi]\nret", "after a store"),
        ("avx2", "leave_halves", "vzeroall", "vmovdqu [rsi], ymm0\nvzeroall", "stores to the input"),
    ],
)
def test_what_is_refused_besides_wrong_values(path, step, pattern, replacement, reason):
    kernels, step = in_short_limbs("ladder", 2**255 - 19, 121666, path), f"ladder_{step}"
    body, count = re.subn(pattern, replacement, kernels.bodies[step], count=1)
    assert count
    with pytest.raises(ProofError, match=reason):
        kernels.prove(step, body)
