"""Changes kernels and routines for many instances. Whatever the prover still accepts is run, and must be right."""

import copy
import functools
import random
import re
from collections import Counter
from dataclasses import replace

import pytest

from ecgen.prove.core import run
from ecgen.prove.library import ProofError
from support.batch_mutants import ORIGINAL, BatchSurvey
from support.batch_subjects import array_subjects, ladder_subjects, point_subjects
from support.kernel_mutants import Mutant
from support.proofs import file_proof
from support.routine_mutants import RoutineSubject
from support.tiny_curves import Tiny

FIELDS = {
    "montgomery": {"prime": "2^127-39", "layout": "montgomery"},
    "fold": {"prime": "2^127-1"},
    "bn254": {"prime": "bn254", "layout": "montgomery"},
    "p256": {"prime": "p256"},
    "25519": {"prime": "2^255-19"},
    "extension": {"prime": "2^127-1", "ext": 2},
}
OF_POINTS = "batch_*,point_batch_mul_base_scalar,point_equal"
CURVES = {
    "weierstrass": Tiny("weierstrass", 103, a=-3, b=46),
    "split": Tiny("weierstrass", 211, a=0, b=2),
    "edwards": Tiny("edwards", 211, a=1, d=2),
    "ladder": Tiny("montgomery", 211, A=6),
}


@pytest.fixture(autouse=True)
def _give_up_sooner_on_endless_loops(monkeypatch):
    monkeypatch.setattr(run, "MOST_INSTRUCTIONS", 10_000)


def field_subjects(kind, manifest):
    """Short arrays stay out of lanes."""
    subjects = array_subjects(manifest, kind, ())
    return [replace(x, counts=(200 if x.function.endswith("inv") else 64,)) for x in subjects]


def curve_subjects(tiny, manifest):
    if tiny.law.model == "montgomery":
        return ladder_subjects(tiny.law, manifest, (16,))
    generator = tuple(int(value[0], 0) for value in manifest["curve"]["generator"])
    return point_subjects(tiny.law, tiny.order, tiny.cofactor, generator, manifest, (16,))[:2]


@functools.cache
def survey_of(name):
    if tiny := CURVES.get(name):
        options = {"only": ("batch_*",)} if name == "ladder" else {"only": (OF_POINTS,), "window": 3}
        return BatchSurvey(
            functools.partial(curve_subjects, tiny), curve=str(tiny.file), comb="2x2", **options
        )
    kind = "fe2" if "ext" in FIELDS[name] else "fe"
    return BatchSurvey(
        functools.partial(field_subjects, kind),
        **FIELDS[name],
        only=(f"{kind}_batch_*,{kind}_dot,{kind}_equal",),
    )


def check(name, count):
    """A bare `ret` for each function must be found wrong. That shows that the calls reach them all."""
    survey, rng, tally = survey_of(name), random.Random(name), Counter()
    empty = [(function, Mutant("empty", ((0, "ret"),))) for function in survey.functions.values()]
    accepted = []
    for function in survey.functions.values():
        assert function.objection(ORIGINAL) is None
        for mutant, error in map(function.without_hints, function.sample(rng, count)):
            tally["routines" if function.is_routine else "kernels", "rejected" if error else "accepted"] += 1
            accepted += [] if error else [(function, mutant)]
    wrong = survey.wrong(accepted + empty)
    print(f"\n{name}: {len(empty)} functions, {dict(tally)}")
    assert [(f.symbol, mutant) for index, (f, mutant) in enumerate(accepted) if index in wrong] == []
    assert [f.symbol for index, (f, _) in enumerate(empty, len(accepted)) if index not in wrong] == []
    assert tally.total() > 2 * len(accepted) > 0


@pytest.mark.parametrize(("name", "count"), [("montgomery", 7), ("weierstrass", 4)])
def test_a_sample(name, count):
    check(name, count)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", [*FIELDS, *CURVES])
def test_many(name):
    check(name, 40)


MUL, ROUTINE = r"batch\d+_fe_mul", "weierstrass"
NOT_ITS_FORMULA = "bits are lost|not shown to be congruent|may exceed its bound"
# The library, the function, a pattern and its replacement, which of the matching lines, and the objection.
WRONG_VALUES = {
    "a dropped carry": ("montgomery", MUL, r"vpsr[la]q (\w+), \w+, 52", r"vpxorq \1, \1, \1", -1, NOT_ITS_FORMULA),
    "a dropped high half": ("montgomery", MUL, r"vpmadd52huq.*?(?=;|$)", "nop ", 0, NOT_ITS_FORMULA),
    "a borrow shifted in as zeros": ("montgomery", r"batch\d+_fe_sub", "vpsraq", "vpsrlq", 0, NOT_ITS_FORMULA),
    "a digit keeps its carry": ("montgomery", "inv_leave", r"vpsllq (.*), 12", r"vpsllq \1, 11", 0, NOT_ITS_FORMULA),
    "one factor twice": ("montgomery", MUL, r"\[rdx", "[rsi", 0, "lanes are not the same value"),
    "a missing store": ("montgomery", MUL, r"vmovdqu64 \[rdi.*", "nop", -1, "never written"),
    "another entry": (ROUTINE, r"scan_\d+x2", r"\[rsi\+128\]", "[rsi]", 0, NOT_ITS_FORMULA),
    "one lane short": (ROUTINE, "batch8_ecdh", "cmp rax, 8", "cmp rax, 7", 0, "undefined byte"),
    "one verdict for all": (ROUTINE, "batch8_ecdh", r"imul (\w+), \w+, 8", r"imul \1, \1, 0", 0, "another instance"),
    "a zero that spoils all": (ROUTINE, "group_fe_inv", r"call \w+_cmov", "nop", 0, "be the inverses"),
    "no test of the curve's equation": (ROUTINE, "keep_on_curve", r"call \w+_fe_equal", "mov eax, 1", 0, "not shown"),
}  # fmt: skip


@pytest.mark.parametrize("name", ["montgomery", ROUTINE])
def test_wrong_edits_are_refused_and_fail_when_run(name):
    survey, mutants = survey_of(name), []
    for what, (library, operation, pattern, replacement, line, reason) in WRONG_VALUES.items():
        if library == name:
            function = survey.function(operation)
            mutant, error = function.without_hints(function.edited(pattern, replacement, line))
            assert error and re.search(reason, error.reason), (what, error)
            mutants.append((function, mutant))
    if name == "montgomery":
        mutants += swapped_lanes(survey)
    assert survey.wrong(mutants) == set(range(len(mutants)))


def swapped_lanes(survey):
    """Two instances change places, on the way in and on the way out."""
    function = survey.function(MUL)
    loads = [index for index, line in enumerate(function.lines) if "[rel" in line]
    tables = [index for index in loads if len({*survey.constant_in(function.lines[index])}) == 8]
    for index, reason in ((tables[0], "lanes are not the same value"), (tables[-1], "their own results")):
        line = survey.with_wrong_constant(function.lines[index], lambda words: [*words[2::-1], *words[3:]])
        mutant = Mutant("edit", ((index, line),))
        assert reason in function.objection(mutant).reason
        yield function, mutant


@pytest.mark.parametrize(
    ("operation", "pattern", "replacement", "reason"),
    [
        (MUL, "vzeroupper", "nop", "not vzeroupper"),
        (MUL, "vzeroupper", "vmovdqu64 zmm0, [rsi]\nvzeroupper", "after a store"),
        (MUL, "vzeroupper", "vmovdqu64 [rsi], zmm0\nvzeroupper", "stores to the input"),
        (MUL, "vzeroupper", "vmovdqu64 [rdi+200], zmm0\nvzeroupper", "outside the words of r"),
        (MUL, "endbr64", "vmovdqu64 zmm0, [rsi-8]", "outside the words of a"),
        (MUL, "endbr64", "vmovdqu64 zmm0, [rdi]", "undefined word of r"),
        (MUL, "endbr64", "vpaddq zmm0, zmm9, zmm9", "zmm9, which is undefined"),
        (MUL, "vpmadd52luq", "vzeroupper\nvpmadd52luq", "not the same value of each instance"),
        (MUL, "endbr64", "vmovdqa64 zmm0, [rsi]", "not known"),  # it needs an aligned address
        (MUL, "endbr64", "vmovdqu64 ymm0, [rsi]", "not known with these operands"),
        (MUL, "endbr64", "vmovdqu64 zmm0{k1}, [rsi]", "not understood"),
        (MUL, "endbr64", "vmovdqu64 zmm0, [rsi]\nvmovq rax, xmm0", "not known with these operands"),
        (MUL, "endbr64", "vmovdqu64 zmm0, [rsi]\nvpermt2q zmm0, zmm0, zmm0", "more than constants"),
        (MUL, "endbr64", "mov rbx, rdi", "not known in a vector kernel"),
        (
            MUL,
            "endbr64",
            "vmovdqu64 zmm0, [rsi]\nlea rax, [rsp-64]\nvmovdqu64 [rax], zmm0",
            "outside its frame",
        ),
        ("inv_leave", "vzeroupper", "mov qword [rsp], 0\nvzeroupper", "outside its frame"),
    ],
)
def test_what_is_refused_besides_wrong_values(operation, pattern, replacement, reason):
    function = survey_of("montgomery").function(operation)
    assert reason in function.objection(function.edited(pattern, replacement)).reason


@pytest.mark.parametrize(
    ("key", "change", "reason"),
    [
        ("unit", lambda unit: hex(2 * int(unit, 0)), "not shown to be congruent"),
        ("digits", lambda digits: digits + 1, "never written"),
        ("column", lambda _: ["0", "0x3"], "may leave its range"),
        ("column", lambda _: ["0", hex(2**63)], "impossible"),
        ("value", lambda _: ["0", "1"], "may exceed its bound"),
    ],
)
def test_a_wrong_form_of_resting_elements_is_refused(key, change, reason):
    survey = survey_of(ROUTINE)
    manifest = copy.deepcopy(survey.manifest)
    form = manifest["lanes"]["ifma"]["resting_fe"]
    form[key] = change(form[key])
    with pytest.raises(ProofError, match=reason):
        file_proof(manifest, survey.text).prove(survey.function("enter_1").symbol)


def test_a_scalar_may_not_pass_through_the_lanes_of_another_field():
    """They keep it only modulo p. Where the two fields have one bound, nothing else would object."""
    survey = survey_of(ROUTINE)
    manifest = copy.deepcopy(survey.manifest)
    manifest["plan"]["scalar"]["bound"] = manifest["plan"]["fe"]["bound"]
    routine = RoutineSubject(survey.directory, manifest, f"{survey.prefix}batch8_point_mul_base_scalar")
    detour = f"""sub rsp, 144
        mov [rsp+128], rdi
        mov [rsp+136], rdx
        mov rdi, rsp
        call {survey.prefix}group_fe_enter_1
        lea rdi, [rsp+64]
        mov rsi, rsp
        call {survey.prefix}group_fe_leave_1
        mov rdi, [rsp+128]
        lea rsi, [rsp+64]
        mov rdx, [rsp+136]
        \\g<0>
        add rsp, 144"""
    assert "k has been in lanes" in routine.objection(routine.edited(r"call \w+", detour)).reason
