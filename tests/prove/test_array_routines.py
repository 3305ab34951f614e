"""The proofs of the routines on counted arrays can fail, and accept nothing wrong."""

import ctypes
import functools
import random
from dataclasses import replace

import pytest

from ecgen.prove.core import run
from support.batch_mutants import BatchSurvey
from support.batch_subjects import array_subjects
from support.kernel_mutants import Mutant
from support.libraries import Elements, generated
from support.point_mutants import ORIGINAL, Survey
from support.proofs import objection
from support.routine_mutants import RoutineSubject

MASKED, SUBTRACTED = "2^61-1", "2^130-5"  # how the tail's length is found: a piece has 8 bytes, or 24
INVERT, REDUCE = "fe_shared_invert_all", "fe_reduce_bytes"
SLICE, PIECES = "fe_batch_inv", "fe_shared_inv_pieces"
ROWS, SLICE_IN_LANES = "batch16_fe_inv_rows", "fe_shared_batch_inv"


@pytest.fixture(autouse=True)
def _give_up_sooner_on_endless_loops(monkeypatch):
    monkeypatch.setattr(run, "MOST_INSTRUCTIONS", 2000)


def fault(edited, manifest):
    elements, rng = Elements(manifest), random.Random(1)
    p, size = elements.prime, 8 * elements.limbs
    for n in range(4 * size + 2):
        data = rng.randbytes(n)
        edited.fe_reduce_bytes(r := elements.blank(), data + b"\xff" * 8, ctypes.c_size_t(n))
        if elements.value(r) != (int.from_bytes(data, "little") % p,):
            return f"{n} bytes"
    several_pieces = (range(n) for n in (128, 129, 256, 257, 400))
    for values in ([], [0], [5], [3, 0], [0, 7, 2], [2, 3, 0, p - 1, 0, 9], *several_pieces):
        given = b"".join(bytes(elements.of(value)) for value in values)
        for is_in_place in (False, True):
            a = ctypes.create_string_buffer(given)
            r = a if is_in_place else ctypes.create_string_buffer(len(a))
            edited.fe_batch_inv(r, a, ctypes.c_size_t(len(values)))
            found = [elements.value(r.raw[start : start + size])[0] for start in range(0, len(given), size)]
            if found != [pow(value, p - 2, p) for value in values]:
                return f"the inverses of {values}"
    return None


@functools.cache
def survey_of(prime):
    return Survey(fault, prime=prime, only=(REDUCE, "fe_batch_inv"))


@functools.cache
def survey_in_lanes():
    """A piece has under 2,000 elements. The counts end in the scalar code, in a whole row, and in part of one."""

    def subjects(manifest):
        return [replace(array_subjects(manifest, "fe", ())[-1], counts=(5, 192, 193, 207, 2000, 4200))]

    operations = f"({ROWS}|{SLICE_IN_LANES}|{SLICE})"
    return BatchSurvey(
        subjects, operations, prime="2^127-39", layout="montgomery", only=(f"{SLICE},fe_equal",)
    )


def test_the_manifest_claims_both():
    manifest = survey_of(MASKED).manifest
    claims = {
        name.removeprefix(f"{manifest['name']}_"): x["proved"] for name, x in manifest["functions"].items()
    }
    assert claims[REDUCE] and claims[SLICE]


def test_a_short_array_takes_no_more_stack_on_the_ifma_path():
    """The C clears only as much after it as on the scalar path."""
    manifest = survey_in_lanes().manifest
    frames = {
        manifest["kernels"][f"{manifest['name']}_{path}_{SLICE}"]["stack_bytes"] for path in ("adx", "ifma")
    }
    assert len(frames) == 1


@pytest.mark.parametrize(
    ("prime", "operation", "pattern", "replacement", "occurrence", "reason"),
    [
        # A round short, or a piece skipped.
        (MASKED, REDUCE, r"cmp rax, 0", "cmp rax, 8", -1, "once for each round"),
        (MASKED, REDUCE, r"add rax, -8", "add rax, -16", -1, "once for each round"),
        (MASKED, INVERT, r"cmp rax, 0", "cmp rax, 1", 1, "once for each round"),
        (MASKED, INVERT, r"cmp rax, 0", "cmp rax, 1", -1, "once for each round"),
        # Past either end.
        (MASKED, REDUCE, r"\[r11-8\]", "[r11-7]", 0, "outside this round's item of in"),
        (MASKED, REDUCE, r"\[r11-8\]", "[r11-9]", 0, "outside this round's item of in"),
        (MASKED, REDUCE, r"movzx rax, byte \[rsi\]", "mov rax, [rsi]", 0, "outside the end of in"),
        (MASKED, INVERT, r"lea rsi, \[rsi-8\]", "nop", 0, "outside this round's item of saved"),
        (MASKED, INVERT, r"imul rax, rax, -8", "imul rax, rax, -16", 0, "elsewhere than at the count"),
        # A tail of the wrong length, or one whose buffer is not cleared.
        (MASKED, REDUCE, r"and r10, 7", "and r10, 3", -1, "not shown to be"),
        (MASKED, REDUCE, r"and r10, 7", "and r10, 15", 0, "for data"),
        (MASKED, REDUCE, r"imul rax, rax, -8", "mov eax, 0", 0, "outside the end of in"),
        (SUBTRACTED, REDUCE, r"add r10, -24", "add r10, -48", 0, "once for each round"),
        (SUBTRACTED, REDUCE, r"add r10, -25", "add r10, -24", 0, "elsewhere than at the count"),
        (SUBTRACTED, REDUCE, r"mov \[rsp\+\d+\], rax", "nop", 1, "undefined byte"),
        # A zero that is not replaced, on either walk, and a product that is not inverted.
        (MASKED, INVERT, r"shared_or_one$", "import", 0, "one of its formula"),
        (MASKED, INVERT, r"lea rdi, \[rsp\+\d+\]", "mov rdi, [rsp]", 0, "outside r"),
        (MASKED, INVERT, r"call \w+_fe_inv", "nop", 0, "one of its formula"),
        # The result takes the place of the input on the first walk.
        (MASKED, INVERT, r"mov rsi, \[rsp\+24\]", "mov rsi, [rsp]", 0, "may not walk over r"),
        # The running products overwrite the input, or more than their room.
        (MASKED, SLICE, r"je (\.loop1)", r"jne \1", 0, "not in its frame"),
        (MASKED, PIECES, r"lea rcx, .*", "mov rcx, [rsp]", 0, "not in its frame"),
        (MASKED, PIECES, r"lea rcx, .*", "lea rcx, [rsp+40]", -1, "not in its frame"),
        (MASKED, PIECES, r"lea rcx, .*", "lea rcx, [rsp+16]", 0, "undefined byte"),
        (MASKED, PIECES, r"add rax, -129", "add rax, -131", -1, "not in its frame"),
        # An element is skipped, inverted twice, or lies past the end.
        (MASKED, PIECES, r"mov edx, 128", "mov edx, 127", 0, "where the last ones ended"),
        (MASKED, PIECES, r"add rax, 1024", "add rax, 1016", 0, "where the last ones ended"),
        (MASKED, PIECES, r"add rax, -128", "add rax, -127", 0, "end within the arrays"),
        (MASKED, PIECES, r"add rax, -129", "add rax, -127", -1, "end within the arrays"),
        (MASKED, PIECES, r"call \w+", "nop", -1, "reach the end"),
        (MASKED, PIECES, r"jne .*", "nop", 0, "not in its frame"),
        (MASKED, PIECES, r"shared_invert_all", "inv", 0, "does not invert an array"),
        # A branch on an element.
        (MASKED, SLICE, r"mov r10, .*", r"\g<0>\nmov r10, [r10]", 0, "reaches outside a"),
    ],
)
def test_a_wrong_edit_is_refused(prime, operation, pattern, replacement, occurrence, reason):
    subject = survey_of(prime).subject(operation)
    assert reason in subject.objection(subject.edited(pattern, replacement, occurrence)).reason


@pytest.mark.parametrize(
    ("operation", "pattern", "replacement", "occurrence", "reason"),
    [
        (SLICE_IN_LANES, r"shr rdx, 4", "shr rdx, 5", 0, "not shown to cover its slice"),
        (SLICE_IN_LANES, r"add rdx, -1", "add rdx, -2", 0, "last of its slice"),
        (SLICE_IN_LANES, r"lea r9, \[r9-\d+\]", "nop", 0, "last of its slice"),
        (SLICE_IN_LANES, r"add rax, -\d+", "add rax, -15", -1, "last of its slice"),
        (SLICE_IN_LANES, r"mov rcx, .*", "mov rcx, [rsp]", -1, "not in its frame"),
        (SLICE_IN_LANES, r"lea rax, \[rsp\+(\d+)\]", r"lea rax, [rsp+1\1]", 0, "not in its frame"),
        (ROWS, r"call \w+_invert_all", "nop", 0, "one of its formula"),
        (ROWS, r"mov edx, 16", "mov edx, 15", 0, "one of its formula"),
        (ROWS, r"call \w+_invert_all", r"mov rdi, rcx\nmov rcx, rsi\n\g<0>", 0, "only in place"),
        (ROWS, r"call \w+_inv_enter", "nop", -1, "one of its formula"),
        # The further row is read again, though the others may have overwritten it.
        (ROWS, r"lea rcx, .*", "mov rcx, [rsp+40]", -1, "undefined byte of last_a"),
    ],
)
def test_a_wrong_edit_in_lanes_is_refused(operation, pattern, replacement, occurrence, reason):
    function = survey_in_lanes().function(operation)
    assert reason in function.objection(function.edited(pattern, replacement, occurrence)).reason


def test_another_fields_routine_is_refused():
    library = generated(curve="ed25519", only=("*_batch_inv",), targets=("x86-64",))
    subject = RoutineSubject(*library, f"ed25519_x64_{SLICE}")
    assert "array of this field" in subject.objection(subject.edited("_fe_shared", "_scalar_shared")).reason


def test_a_kernel_does_not_pass_for_a_routine_that_branches():
    assert "not that of a kernel" in objection("fe_batch_inv", "ret")


@pytest.mark.exhaustive
def test_random_mutants_in_lanes_have_no_false_acceptance():
    survey, rng = survey_in_lanes(), random.Random(1)
    drawn = [(f, mutant) for f in survey.functions.values() for mutant in f.sample(rng, 150)]
    accepted = [(f, mutant) for f, mutant in drawn if f.objection(mutant) is None]
    empty = [(f, Mutant("empty", ((0, "ret"),))) for f in survey.functions.values()]
    print(f"\n{len(accepted)} of {len(drawn)} accepted")
    assert survey.wrong(empty + accepted) == set(range(len(empty)))


@pytest.mark.parametrize("operation", ["fe_shared_or_one", "fe_shared_or_one_zero"])
def test_a_kernel_that_leaves_a_zero_is_refused(operation):
    subject = survey_of(MASKED).subject(operation)
    moves = [index for index, line in enumerate(subject.lines) if line.lstrip().startswith("cmov")]
    assert moves and all(subject.objection(Mutant("edit", ((index, "    nop"),))) for index in moves)


@pytest.mark.parametrize("most", [12, pytest.param(400, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize(
    ("prime", "operation"),
    [(MASKED, REDUCE), (SUBTRACTED, REDUCE), (MASKED, INVERT), (MASKED, SLICE), (MASKED, PIECES)],
)
def test_random_mutants_have_no_false_acceptance(prime, operation, most):
    survey = survey_of(prime)
    assert survey.fault(operation, ORIGINAL) is None
    counts = survey.run(operation, most)
    print(f"\n{prime} {operation}: {dict(counts)}")
    assert counts["rejected"] > counts["accepted"]
