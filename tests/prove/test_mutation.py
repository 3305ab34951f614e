"""The prover can fail, and accepts nothing wrong: every mutant that it accepts is run."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest

from ecgen.formula.choices import Choices
from ecgen.limb.reductions.choice import REDUCTIONS
from support.kernel_mutants import Mutant, Subject, Trials, assembled
from support.libraries import PATHS, generated

STEP = (str(Path(__file__).with_name("step.mpl")),)
FUSED, CALLS = Choices(fuse="always"), Choices(fuse="never")
LIBRARIES = {
    "2^61-1": {"prime": "2^61-1", "formulas": STEP, "choices": FUSED},
    "2^127-1 squared": {"prime": "2^127-1", "ext": 2, "formulas": STEP, "choices": CALLS},
    "2^130-5": {"prime": "2^130-5", "formulas": STEP, "choices": FUSED},
    "2^192-2^64-1": {"prime": "2^192-2^64-1"},
    "plain": {"prime": "0xe95e4a5f737059dc60dfc7ad95b3d8139515620f", "layout": "plain"},
    "2^256-189": {"prime": "2^256-189"},
    "p256": {
        "prime": "p256",
        "formulas": STEP,
        "choices": CALLS,
        "keep_frame_pointer": True,
        "reserve": ("r13",),
    },
    "p384": {"prime": "p384"},
    "2^521-1": {"prime": "2^521-1"},
    "bn254": {"prime": "0x30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47"},
    "2^448-2^224-1": {"prime": "2^448-2^224-1"},
    "2^506-45": {"prime": "2^506-45"},
}
# With the portable path, most are libraries that library/test_field_api.py generates anyway.
LIBRARIES = {name: options | {"targets": PATHS} for name, options in LIBRARIES.items()}
CURVE, LADDER = (
    {"curve": "ted1271gls", "only": ("point_mul", "point_mul_base"), "targets": PATHS[:-1]},
    {"curve": "curve25519"},
)
ORIGINAL = Mutant("original", ())


def exported(manifest, paths=PATHS):
    """Routines have test_routines.py, and the kernels of inversion test_inversion.py."""
    kernels = [(name, each) for name, each in manifest["kernels"].items() if "routine" not in each]
    kernels = [(name, each) for name, each in kernels if not re.search("divsteps|_inv_|jacobi", name)]
    if "curve" in manifest["arguments"]:  # step.mpl stands for the other formulas
        kernels = [
            (name, each) for name, each in kernels if each["class"] == "selection" or "_ladder_" in name
        ]
    return [name for name, each in kernels if "contract" not in each and each["path"] in paths]


def survey(subject, most, trials):
    """Counts the mutants by kind and verdict, after running the original and each accepted one."""
    rng = random.Random(subject.symbol)
    everything = list(subject.mutants(rng))
    pending = rng.sample(everything, min(most, len(everything)))
    assert subject.objection(ORIGINAL) is None
    counts, accepted = Counter(), [ORIGINAL]
    for mutant in pending:
        error = subject.objection(mutant)
        counts[mutant.kind, "rejected" if error else "accepted"] += 1
        if not error:
            accepted.append(mutant)
        elif mutant.kind in ("delete", "mnemonic") and (retry := subject.without_claim(mutant, error)):
            pending.append(retry)
    inputs = Trials(subject, rng, trials)
    for mutant, call in zip(accepted, assembled(subject, accepted), strict=True):
        assert inputs.first_fault(call) is None, f"{subject.symbol}: {mutant}"
    return counts


def total(counts, verdict):
    return sum(count for (_, own), count in counts.items() if own == verdict)


def test_the_libraries_cover_every_reduction():
    plans = (generated(**options)[1]["plan"]["fe"] for options in LIBRARIES.values())
    assert {plan["reduction"] for plan in plans} == set(REDUCTIONS)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_sample_has_no_false_acceptance(library):
    directory, manifest = generated(**LIBRARIES[library])
    symbols = exported(manifest)
    chosen = [symbol for symbol in symbols if symbol.endswith(("_mul", "_step"))]
    chosen += random.Random(library).sample([symbol for symbol in symbols if symbol not in chosen], 5)
    counts = sum((survey(Subject(directory, manifest, symbol), 25, 40) for symbol in chosen), Counter())
    assert total(counts, "rejected") > total(counts, "accepted") > 0


@pytest.mark.parametrize(
    ("options", "kernel"), [(CURVE, "_scan_"), (LADDER, "_ladder_")], ids=["scan", "ladder"]
)
def test_a_sample_of_a_curves_kernel_has_no_false_acceptance(options, kernel):
    directory, manifest = generated(**options)
    symbol = next(symbol for symbol in exported(manifest) if kernel in symbol)
    counts = survey(Subject(directory, manifest, symbol), 60, 40)
    assert total(counts, "rejected") > total(counts, "accepted") > 0


def test_a_ladder_step_is_held_to_its_bit_its_u_and_its_bound():
    directory, manifest = generated(**LADDER)
    subject = Subject(directory, manifest, "curve25519_x64_role_ladder_sum_step")
    label = f"{subject.symbol}:"
    for added in ("neg rsi\n not rsi\n and rsi, 1", "mov qword [rdi], 9"):  # the other point; u changed
        assert subject.objection(Mutant("planted", ((subject.lines.index(label), f"{label}\n{added}"),)))
    assert not subject.objection(Mutant("harmless", ((subject.lines.index(label), f"{label}\nnop"),)))
    formula, element_bound = (
        manifest["formulas"]["role_ladder_sum_step"],
        int(manifest["plan"]["fe"]["bound"], 0),
    )
    for bound, cause in ((element_bound, "may exceed its bound"), (element_bound - 1, "hold any element")):
        subject.manifest["formulas"] = {"role_ladder_sum_step": formula | {"state_bound": hex(bound)}}
        assert cause in str(subject.objection(ORIGINAL))


@pytest.mark.exhaustive
@pytest.mark.parametrize("options", [*LIBRARIES.values(), CURVE, LADDER], ids=[*LIBRARIES, "scan", "ladder"])
def test_the_full_run_has_no_false_acceptance(options):
    """Prints how many mutants were refused, with `pytest -s`."""
    directory, manifest = generated(**options)
    symbols = exported(manifest)
    counts = sum((survey(Subject(directory, manifest, symbol), 400, 200) for symbol in symbols), Counter())
    print(
        f"\n{len(symbols)} kernels: {total(counts, 'rejected')} rejected, {total(counts, 'accepted')} accepted"
    )
    for kind in sorted({kind for kind, _ in counts}):
        print(f"  {kind}: {counts[kind, 'rejected']} rejected, {counts[kind, 'accepted']} accepted")
    assert total(counts, "rejected") and total(counts, "accepted")


def subject_of(library, operation):
    directory, manifest = generated(**LIBRARIES[library])
    return Subject(directory, manifest, f"{manifest['name']}_{operation}")


def uniform(rng, bound, _prime):
    return rng.randint(0, bound)


def test_the_dropped_last_fold_passes_random_tests_but_not_the_prover():
    subject = subject_of("2^256-189", "x64_fe_mul")
    index = max(i for i, line in enumerate(subject.lines) if re.match(r"\s+lea \w+, \[\w+\+189\]", line))
    mutant = Mutant("constant", ((index, subject.lines[index].replace("189", "0")),))
    original, call = assembled(subject, [ORIGINAL, mutant])
    assert Trials(subject, random.Random(1), 2000, uniform).first_fault(call) is None

    def all_ones(_rng, bound, _prime):
        return bound

    worst = Trials(subject, random.Random(1), 1, all_ones)
    assert worst.first_fault(original) is None
    assert " gives " in worst.first_fault(call)

    # Nor does it help to take away the claims that object, one after another.
    while mutant:
        error = subject.objection(mutant)
        assert error and error.function == subject.symbol
        mutant = subject.without_claim(mutant, error)


@pytest.mark.parametrize(
    ("line", "fault"),
    [("not rbx", "breaks the ABI"), ("not qword [rdi+32]", "outside its outputs"), ("not qword [rsi]", "")],
)
def test_the_runs_would_see_a_false_acceptance(line, fault):
    subject = subject_of("2^256-189", "x64_fe_add")
    mutant = Mutant("planted", ((subject.lines.index("\tendbr64"), line),))
    (call,) = assembled(subject, [mutant])
    assert fault in Trials(subject, random.Random(1), 20).first_fault(call)
