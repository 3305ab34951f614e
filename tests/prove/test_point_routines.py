"""The proofs of a curve's routines and of the square roots can fail, and accept nothing wrong."""

import functools
import json
import random
import re
from collections import Counter

import pytest

from ecgen.emit.proving import prove_directory
from ecgen.prove.core import run
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.library import ProofError
from ecgen.prove.statement import check_statement
from support.kernel_mutants import Mutant
from support.libraries import generated
from support.point_mutants import ORIGINAL, Survey, field_fault, point_fault
from support.proofs import Copy, file_proof
from support.routine_mutants import RoutineSubject
from support.tiny_curves import Tiny

CURVES = {
    "prime order": Tiny("weierstrass", 103, a=-3, b=46),  # its last addition meets equal points
    "split": Tiny("weierstrass", 211, a=0, b=2),
    "cofactor": Tiny("weierstrass", 139, a=0, b=3),
    "edwards": Tiny("edwards", 211, a=-1, d=11),
}
RUN = ["point_mul", "point_mul_base", "point_double", "point_sub", "point_equal", "point_identity", "ecdh"]
RUN += ["point_from_bytes", "point_to_bytes", "point_compress", "point_decompress"]
OF_FIELDS = ["pow", "sqrt", "is_square", "is_zero", "equal", "from_be_bytes", "to_be_bytes"]
_OF_POINTS = re.compile(
    r"ecdh|point_(?!cmov).*|fe_shared_(?!inv|divsteps|jacobi|is_|scan|root_power|mul_|sqr|reduce).*"
)
_OF_FIELDS = re.compile(
    rf"fe2?_({'|'.join(OF_FIELDS)}|is_odd|shared_pow_.*|shared_root_of_square|shared_logarithm_\d+)"
)


@pytest.fixture(autouse=True)
def _give_up_sooner_on_endless_loops(monkeypatch):
    monkeypatch.setattr(run, "MOST_INSTRUCTIONS", 10_000)


@functools.cache
def survey_of(name):
    if name == "field":
        only = tuple(f"{kind}_{function}" for kind in ("fe", "fe2") for function in OF_FIELDS)
        return Survey(field_fault, prime="17", ext=2, only=only)
    tiny = CURVES[name]
    only = (*RUN, "point_from_sec1") if tiny.law.model == "weierstrass" else tuple(RUN)
    options = {"curve": str(tiny.file), "comb": "2x2", "window": 3, "only": only}
    return Survey(functools.partial(point_fault, tiny), **options)


def operations(name):
    manifest, pattern = survey_of(name).manifest, _OF_FIELDS if name == "field" else _OF_POINTS
    symbols = (symbol for symbol, kernel in manifest["kernels"].items() if "contract" not in kernel)
    return [*filter(pattern.fullmatch, (symbol.partition("_x64_")[2] for symbol in symbols))]


def objection(name, operation, pattern, replacement, occurrence=0):
    """Why the prover refuses this edit, which the runs show to be wrong."""
    survey = survey_of(name)
    mutant = survey.subject(operation).edited(pattern, replacement, occurrence)
    assert survey.fault(operation, mutant) is not None
    return survey.subject(operation).objection(mutant).reason


@pytest.mark.parametrize("name", ["split", "edwards", "field"])
def test_a_sample_has_no_false_acceptance(name):
    assert survey_of(name).fault(operations(name)[-1], ORIGINAL) is None
    counts = sum((survey_of(name).run(operation, 4) for operation in operations(name)), Counter())
    assert counts["rejected"] > counts["accepted"] > 0


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", [*CURVES, "field"])
def test_the_full_run_has_no_false_acceptance(name):
    counts = sum((survey_of(name).run(operation, 40) for operation in operations(name)), Counter())
    print(f"\n{name}: {len(operations(name))} routines and kernels, {dict(counts)}")
    assert counts["rejected"] > counts["accepted"] > 0


def test_a_window_one_round_short_is_refused():
    library = generated(curve="ed25519", only=("point_mul",), targets=("x86-64",))
    subject = RoutineSubject(*library, "ed25519_x64_fe_shared_multiply")
    error = subject.objection(subject.edited(r"cmp rax, -1$", "cmp rax, 0"))
    assert "the output r is not shown to be what its contract says" in error.reason


def test_a_fast_addition_in_the_last_step_is_refused():
    reason = objection("prime order", "fe_shared_multiply", "role_complete_mixed_add", "role_mixed_add", -1)
    assert "not shown to avoid the exceptions" in reason


@pytest.mark.parametrize(
    ("name", "operation", "pattern", "replacement"),
    [
        ("prime order", "fe_shared_keep_on_curve", r"call \w+_fe_equal", "mov eax, 1"),
        ("edwards", "fe_shared_keep_on_curve", r"call \w+_fe_equal", "mov eax, 1"),
        ("cofactor", "fe_shared_keep_in_group", r"call \w+_point_equal", "mov eax, 1"),
        ("prime order", "ecdh", r"and rdx, rax", "nop"),  # y need not be canonical
        ("prime order", "fe_shared_multiply", r"call \w+_point_is_identity", "mov eax, 0"),
    ],
)
def test_a_skipped_test_is_refused(name, operation, pattern, replacement):
    assert objection(name, operation, pattern, replacement)


@pytest.mark.parametrize(
    ("pattern", "replacement", "reason"),
    [
        (r"\[rcx-1\]", "[rcx]", "reaches outside this round's item of e"),
        (r"add rcx, rax", "add rax, -1\nadd rcx, rax", "elsewhere than at the count of its loop"),
        (r"add rcx, rax", "nop", "reaches outside e"),
        (r"movzx rcx, .*", "mov ecx, 1", "byte is not an input of the routine"),
        (r"movzx rcx, .*", r"\g<0>\nshr rcx, 1", "is not shown to be one of its formula"),
    ],
)
def test_a_power_reads_each_byte_of_its_exponent_and_no_other(pattern, replacement, reason):
    subject = survey_of("field").subject("fe_pow")
    assert reason in subject.objection(subject.edited(pattern, replacement)).reason


@pytest.mark.parametrize(
    ("pattern", "replacement", "occurrence", "reason"),
    [
        (r"cmp rax, 3", "cmp rax, 4", 0, "output r is not shown"),
        (r"cmp rax, 3", "and rax, 3\ncmp rax, 3", 0, "for data"),
        (r"cmp rax, 2", "cmp rax, 5\nje .loop1\ncmp rax, 2", 0, "compares only public counters"),
        (r"fe_shared_from_long_sec1", "point_decompress", 0, "output r is not shown"),
        (r"call \w+_point_identity", "nop", 0, "undefined byte of r"),
        (r"mov rax, \[rsp\+24\]", "mov eax, 1", 0, "output result is not shown"),
    ],
)
def test_each_length_of_sec1_gets_its_own_form(pattern, replacement, occurrence, reason):
    assert reason in objection("prime order", "point_from_sec1", pattern, replacement, occurrence)


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [(r"mov eax, 2", "mov eax, 3"), (r"_dh$", "_ladder"), (r"lea rdx, .*", "mov rdx, [rsp+8]")],
)
def test_a_public_key_without_a_comb_is_what_dh_gives_for_the_base_point(pattern, replacement):
    curve = Tiny("montgomery", 101, "base_u = 2", A=5)
    directory, manifest = generated(curve=str(curve.file), only=("dh_public,ladder",), targets=("x86-64",))
    subject = RoutineSubject(directory, manifest, f"{manifest['name']}_x64_dh_public")
    assert (
        manifest["functions"][f"{manifest['name']}_dh_public"]["proved"] and "comb" not in manifest["curve"]
    )
    assert subject.objection(ORIGINAL) is None
    assert "what dh gives" in subject.objection(subject.edited(pattern, replacement)).reason


def test_an_uncleared_cofactor_is_refused():
    survey = survey_of("edwards")
    subject = survey.subject("ecdh")
    error = subject.objection(subject.edited(r"call \w+_clear_cofactor", "nop"))
    assert "not shown to have an order that it serves" in error.reason


def with_curve(name, **changes):
    manifest = survey_of(name).manifest
    return manifest | {"curve": manifest["curve"] | changes}


def test_a_wrong_lattice_constant_is_refused():
    survey = survey_of("split")
    subject = survey.subject("fe_shared_window_parts")
    constants = [x for x in subject.mutants(random.Random(1)) if " dq " in x.changes[0][1]]
    assert constants and all(subject.objection(mutant) for mutant in constants)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (
            lambda split: {"basis": [["0x1", "0x1"], split["basis"][1]]},
            "not one of the endomorphism's lattice",
        ),
        (
            lambda split: {"lambda": hex(int(split["lambda"], 0) ** 2)},
            "generator|lattice|not shown to be what",
        ),
    ],
)
def test_the_endomorphism_is_not_taken_on_trust(change, reason):
    survey = survey_of("split")
    split = survey.manifest["curve"]["endomorphism"]
    manifest = with_curve("split", endomorphism=split | change(split))
    subject = RoutineSubject(survey.directory, manifest, survey.subject("fe_shared_multiply").symbol)
    assert re.search(reason, subject.objection(ORIGINAL).reason)


@pytest.mark.parametrize(
    ("name", "generator"), [("split", (0, 1)), ("edwards", (0, 1)), ("edwards", (0, 210))]
)
def test_the_generator_is_checked_even_if_no_function_uses_it(name, generator):
    """An endomorphism keeps (0, 1), whose order is 3 or 1. By that point, a wrong eigenvalue would seem right."""
    manifest = with_curve(name, generator=[[hex(value)] for value in generator])
    with pytest.raises(NotProved, match="generator does not have the order"):
        check_statement(StatedLibrary.read(manifest))


def test_a_doubling_with_x_and_y_exchanged_in_its_code_and_its_formula_is_refused():
    survey = survey_of("prime order")
    subject, formulas = survey.subject("role_double"), survey.manifest["formulas"]
    x, y, z = formulas["role_double"]["results"]
    exchanged = formulas | {"role_double": formulas["role_double"] | {"results": [y, x, z]}}
    lines = subject.lines
    start = lines.index(f"{subject.symbol}:")
    claim = next(index for index in range(start, len(lines)) if ";@ outputs" in lines[index])
    mutant = Mutant(
        "edit",
        (
            (start, f"{lines[start]}\n    xchg rdi, rsi"),
            (claim, re.sub(r"outputs (\S+) (\S+)", r"outputs \2 \1", lines[claim])),
        ),
    )
    original, roles = subject.manifest, survey.manifest["curve"]["roles"]
    try:
        subject.manifest = original | {"formulas": exchanged}
        assert "not shown to follow the group law" in subject.objection(mutant).reason
        # Code and formula agree, so only the group law stands in the way.
        subject.manifest["curve"] = original["curve"] | {"roles": roles | {"double": {"is_tied": False}}}
        assert subject.objection(mutant) is None
    finally:
        subject.manifest = original
    manifest = with_curve("prime order", roles={}) | {"formulas": exchanged}
    caller = RoutineSubject(survey.directory, manifest, survey.subject("point_double").symbol)
    caller.proof.listing.functions[subject.symbol] = caller.proof.machine.files["{}_x86_64.asm"](
        subject.text(mutant)
    ).functions[subject.symbol]
    assert "not shown to follow the group law" in caller.objection(ORIGINAL).reason


def test_a_script_does_not_fill_a_role_by_having_the_name_of_a_kernel_in_lanes():
    """A script could take a coordinate for a flag, which its operations would not show."""
    survey, names = survey_of("edwards"), ("role_mixed_add", "packed_sums_mixed_add")
    text = survey.subject("fe_shared_multiply_base").file.replace(*names)
    proof = file_proof(json.loads(json.dumps(survey.manifest).replace(*names)), text)
    with pytest.raises(ProofError, match="fills no role"):
        proof.prove("mine_x64_fe_shared_multiply_base")


def test_a_wrong_entry_of_gos_table_is_refused():
    library = Copy(
        curve=str(CURVES["prime order"].file), only=("point_mul_base",), targets=("adx",), bindings="go"
    )
    source = library.directory / "go" / "functions.go"
    source.write_text(re.sub(r"(value_comb_table = \S+\s+)0x", r"\g<1>0x1", source.read_text()))
    with pytest.raises(ProofError, match="value_comb_table is not what"):
        prove_directory(library.directory)


def test_two_routines_that_may_find_opposite_roots_are_not_taken_for_one():
    """Each path's root is right with either sign, so the parity of one says nothing of the other."""
    library = generated(prime="17", name="n", only=("fe_sqrt",), targets=("adx", "x86-64"))
    subject = RoutineSubject(*library, "n_adx_fe_sqrt")
    other_root = "lea rdi, [rsp+24]\nmov rsi, [rsp+8]\ncall n_x64_fe_shared_root_of_square\nlea rdi, [rsp+24]"
    error = subject.objection(subject.edited(r"call \w+_is_odd", rf"{other_root}\n\g<0>"))
    assert "two versions of fe_shared_root_of_square" in error.reason
