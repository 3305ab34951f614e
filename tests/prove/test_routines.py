"""The proof of a routine can fail, and accepts nothing wrong: every mutant that it accepts is run."""

import functools
import random
from collections import Counter

import pytest

from ecgen.emit.generate import generate
from ecgen.library.options import Options
from ecgen.prove.core import run
from support.curves import curve_file
from support.kernel_mutants import Mutant
from support.libraries import HAS_ADX, generated
from support.routine_mutants import RoutineSubject, RoutineTrials

ORIGINAL = Mutant("original", ())
X25519 = {"curve": "curve25519", "only": ("dh", "ladder", "fe_sqrt", "fe_sqr_n", "fe_from_bytes")}
ONE_PATH = {"targets": ("x86-64",)}
LIBRARIES = {
    "curve25519": X25519,
    "2^61-1 squared": {"prime": "2^61-1", "ext": 2, **ONE_PATH},
    "2^130-5": {"prime": "2^130-5", "keep_frame_pointer": True, "reserve": ("r13",), **ONE_PATH},
    "65521": {"prime": "65521", **ONE_PATH},
}
MORE_LIBRARIES = {
    "curve448": {"curve": "curve448", **ONE_PATH},
    "m521": {"curve": "m521", **ONE_PATH},
    "p256": {"prime": "p256", **ONE_PATH},
}


@pytest.fixture(autouse=True)
def _give_up_sooner_on_endless_loops(monkeypatch):
    monkeypatch.setattr(run, "MOST_INSTRUCTIONS", 30_000)


@functools.cache
def subject_of(library, operation):
    directory, manifest = generated(**(LIBRARIES | MORE_LIBRARIES)[library])
    return RoutineSubject(directory, manifest, f"{manifest['name']}_{operation}")


def routines(library, paths):
    """Those that `RoutineTrials` knows. The inner parts of inversion, and the other routines, have their own tests."""
    manifest = generated(**(LIBRARIES | MORE_LIBRARIES)[library])[1]
    names = (
        name for name, each in manifest["kernels"].items() if each.get("routine") and not each.get("local")
    )
    operations = (name.removeprefix(f"{manifest['name']}_") for name in names)
    return [name for name in operations if name.startswith(paths) and RoutineTrials.knows(manifest, name)]


def survey(subject, most, trials):
    """Counts the mutants by kind and verdict, after running the original and each accepted one."""
    rng = random.Random(subject.symbol)
    everything = list(subject.mutants(rng))
    assert subject.objection(ORIGINAL) is None
    counts, accepted = Counter(), [ORIGINAL]
    for mutant in rng.sample(everything, min(most, len(everything))):
        error = subject.objection(mutant)
        counts[mutant.kind, "rejected" if error else "accepted"] += 1
        accepted += [] if error else [mutant]
    inputs = RoutineTrials(subject, rng, trials)
    for mutant, function in zip(accepted, subject.assembled(accepted), strict=True):
        assert inputs.first_fault(function) is None, f"{subject.symbol}: {mutant}"
    return counts


def total(counts, verdict):
    return sum(count for (_, own), count in counts.items() if own == verdict)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_sample_has_no_false_acceptance(library):
    counts = sum((survey(subject_of(library, each), 25, 20) for each in routines(library, "x64")), Counter())
    assert total(counts, "rejected") > total(counts, "accepted") > 0


@pytest.mark.exhaustive
@pytest.mark.parametrize("library", LIBRARIES | MORE_LIBRARIES)
def test_the_full_run_has_no_false_acceptance(library):
    """Prints how many mutants were refused, with `pytest -s`."""
    counts, number = Counter(), 0
    for operation in routines(library, ("x64", "adx") if HAS_ADX and library == "curve25519" else "x64"):
        counts += survey(subject_of(library, operation), 300 if library in LIBRARIES else 40, 60)
        number += 1
    print(f"\n{number} routines: {total(counts, 'rejected')} rejected, {total(counts, 'accepted')} accepted")
    for kind in sorted({kind for kind, _ in counts}):
        print(f"  {kind}: {counts[kind, 'rejected']} rejected, {counts[kind, 'accepted']} accepted")
    assert total(counts, "rejected") > total(counts, "accepted") > 0


@pytest.mark.parametrize(
    ("operation", "pattern", "replacement", "reason"),
    [
        ("dh", r"cmp rax, 2$", "cmp rax, 3", "does not take 252 steps"),
        ("dh", r"cmp rax, 3$", "cmp rax, 2", "x/z of the point"),
        ("dh", r"mov esi, 1$", "mov esi, 0", "step 1 is not given its bit"),
        ("dh", r"and r10, 7", "and r10, 3", "is not given its bit"),
        ("dh", r"xor rsi, rax", "nop", "is not given its bit"),
        ("dh", r"shr rax, 6", "shr rax, 5", "is not given its bit"),
        ("dh", r"call \w+_fe_cmov", "nop", "doubles another point"),
        ("dh", r"call \w+_role_double", "call curve25519_x64_fe_sumdiff", "x/z of the point"),
        ("dh", r"and rax, r11", "nop", "first step is not given u"),
        ("ladder", r"mov eax, 31", "mov eax, 30", "does not take 256 steps"),
        ("fe_shared_root_power", r"cmp rax, \d+", "cmp rax, 99", "not the power"),
        ("fe_sqr_n", r"add rax, -1", "add rax, -2", "does not test its count once"),
        ("fe_sqr_n", r"(jne \S+)", r"\1\n cmp rax, 1000\n je .loop2", "does not test its count once"),
        (
            "fe_from_bytes",
            r"call \w+_is_below",
            "call curve25519_x64_fe_shared_is_nonzero",
            "bound|congruent",
        ),
    ],
)
def test_a_wrong_routine_is_not_proved(operation, pattern, replacement, reason):
    subject = subject_of("curve25519", f"x64_{operation}")
    error = subject.objection(subject.edited(pattern, replacement))
    assert any(each in error.reason for each in reason.split("|")), error


@pytest.mark.parametrize(
    ("inserted", "reason"),
    [
        ("movzx rax, byte [rsi] / cmp rax, 0", "compares only public counters"),
        ("movzx rax, byte [rsi] / add rax, rdx", "adds only public numbers"),
        ("mov rax, [rsi] / mov rax, [rax]", "may depend on data"),
        ("movzx rax, byte [rsi] / mov r10, [rdx] / bt r10, rax", "no public number"),
        ("movzx rax, byte [rsi+32]", "reaches outside k"),
        ("mov rax, [rsi+25]", "reaches outside k"),
        ("mov eax, 0 / mov byte [rsi], al", "stores to the input k"),
        ("mov eax, 0 / mov byte [rdi+5], al", "may be the same object"),
        ("mov eax, 0 / mov [rsp-8], rax", "outside its frame"),
        ("mov rax, [rsp+24]", "undefined byte of the stack"),
        ("mov [rdi], rbx", "a caller's register"),
        ("jne .loop1", "ZF, which is undefined"),
        ("mov eax, 0 / cmp rax, 0 / je .loop9", "jumps out of the routine"),
        (".loop9: / mov eax, 0 / cmp rax, 0 / je .loop9", "has not ended"),
        ("call curve25519_x64_dh", "is called while it runs"),
        ("call curve25519_adx_fe_mul", "without BMI2 and ADX"),
        ("call memcpy", "not a function that a routine may call"),
        ("mul rax", "not known in a routine"),
    ],
)
def test_an_unsafe_routine_is_not_proved(inserted, reason):
    subject = subject_of("curve25519", "x64_dh")
    mutant = subject.edited(r"(sub rsp, \d+)", "\\1\n" + inserted.replace(" / ", "\n"))
    assert reason in subject.objection(mutant).reason


def test_a_call_is_held_to_its_callees_bounds_and_aliasing():
    subject = subject_of("curve25519", "x64_dh")
    assert "may exceed its bound" in subject.objection(subject.edited(r"call \w+_fe_import", "nop", 1)).reason
    shifted = subject.edited(r"(call \w+_fe_inv)", r"lea rdi, [rsi+8]\n\1")
    assert "may overlap" in subject.objection(shifted).reason
    assert "rbx is not as it was" in subject.objection(subject.edited(r"pop rbx", "pop rcx")).reason


def test_the_runs_would_see_a_false_acceptance():
    subject = subject_of("curve25519", "x64_dh")
    edits = {"gives": (r"cmp rax, 3$", "cmp rax, 2"), "breaks the ABI": ("pop rbx", "pop rcx")}
    functions = subject.assembled([subject.edited(*edit) for edit in edits.values()])
    for fault, function in zip(edits, functions, strict=True):
        assert fault in RoutineTrials(subject, random.Random(1), 5).first_fault(function)


def test_the_step_is_held_to_the_stated_curve():
    directory, manifest = generated(**X25519)
    other = manifest | {"curve": manifest["curve"] | {"coefficients": {"A": [hex(486666)]}}}
    error = RoutineSubject(directory, other, "curve25519_x64_dh").objection(ORIGINAL)
    assert "is not the step of RFC 7748" in error.reason


DOUBLING = "AA := (X2 + Z2)^2; BB := (X2 - Z2)^2; X4 := AA*BB; Z4 := (AA - BB)*(BB + a24*(AA - BB));"


@pytest.mark.parametrize(
    ("addition", "is_proved"),
    [
        ("X5 := (X2*X3 - Z2*Z3)^2; Z5 := u*(X2*Z3 - Z2*X3)^2;", True),  # a quarter of the RFC's
        ("X5 := 5*(u^2 - 3)*(X2*X3 - Z2*Z3)^2; Z5 := 5*(u^2 - 3)*u*(X2*Z3 - Z2*X3)^2;", False),
    ],
)
def test_a_users_step_is_marked_proved_only_if_it_is_the_rfcs(addition, is_proved, tmp_path):
    """3 is no square modulo 101, so the second is right too, but not as a polynomial."""
    script = tmp_path / "step.mpl"
    script.write_text(f"# inputs: u X2 Z2 X3 Z3\n# outputs: X4 Z4 X5 Z5\n{DOUBLING}\n{addition}\n")
    text = f'model = "montgomery"\nprime = 101\nA = 5\norder = 23\ncofactor = 4\n[formulas]\nladder_step = "{script}"\n'
    directory, result = generate(
        Options(curve=str(curve_file(text)), only=("dh", "ladder")), tmp_path / "out"
    )
    manifest = result.manifest
    assert any("RFC 7748" in warning for warning in result.warnings) is not is_proved
    name = manifest["name"]
    assert manifest["functions"][f"{name}_dh"]["proved"] is is_proved
    assert manifest["kernels"][f"{name}_x64_dh"]["class"] == ("routine" if is_proved else "loop")
    assert (
        "all zeros [little-endian] [proved]" in " ".join((directory / f"{name}.h").read_text().split())
    ) is is_proved
    for operation in ("dh", "ladder"):
        assert total(
            survey(RoutineSubject(directory, manifest, f"{name}_x64_{operation}"), 40, 100), "rejected"
        )
