"""The comb and the variable-time functions in packed lanes, under Bochs, against a textbook group law."""

import copy
import functools
import itertools
import json
import random
import re
from unittest import mock

import pytest
from sympy import isprime

from ecgen.emit.generate import generate
from ecgen.library.options import Options
from ecgen.prove.library import ProofError
from support import bare_metal
from support.curve_reference import curve_row
from support.curves import Law, curve_file
from support.endomorphisms import Pair
from support.libraries import generated, scratch
from support.packed import whether_or_not_faster
from support.proofs import file_proof
from support.routine_mutants import RoutineSubject

ONLY = ("point_mul", "point_mul_base", "point_mul*vartime", "point_*_bytes", "point_identity", "point_double")
ONLY += ("point_mul_many_*", "point_generator", "scalar_from_bytes")
TARGETS = ("ifma", "x86-64")
OWN = {
    "double": "# outputs: X3 Y3 Z3\n(X3, Y3, Z3) := jac_double_any_a(X1, Y1, Z1, a);",
    "repeated_double": "# outputs: X3 Y3 Z3\n(X3, Y3, Z3) := jac_4double_any_a(X1, Y1, Z1, a);",
    "mixed_double_add": "# outputs: X3 Y3 Z3\n(X3, Y3, Z3) := jac_mixed_double_add(X1, Y1, Z1, x2, y2);",
}
PROGRAM = """#include "%s.h"
    static const uint8_t halves[][%d] = {%s};
    static const struct { uint8_t k1[N_SCALAR_BYTES], k2[N_SCALAR_BYTES], q; } cases[] = {%s};
    #define CHECK(call) (void)!call; (void)!N_point_to_bytes(out, &r); report(out, sizeof out);
    void run(void)
    {
        N_point r, points[sizeof halves / sizeof *halves];
        uint8_t out[sizeof *halves];
        static uint64_t scratch[4096];
        if (N_point_mul_many_scratch(2) > sizeof scratch) return;
        report(N_vector_backend(), 4);
        for (size_t i = 0; i < sizeof points / sizeof *points; i++) {
            (void)!N_point_from_bytes(&r, halves[i]);
            N_point_double(&points[i], &r); /* so that Z is not 1 */
        }
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            CHECK(N_point_mul_base(&r, cases[i].k1))
            CHECK(N_point_mul(&r, cases[i].k2, &points[cases[i].q]))
            CHECK(N_point_mul_vartime(&r, cases[i].k2, &points[cases[i].q]))
            r = points[cases[i].q];
            CHECK(N_point_mul_double_vartime(&r, cases[i].k1, cases[i].k2, &r))
            N_point pair[2] = {r, points[cases[i].q]};
            N_scalar k[2];
            N_point_generator(&pair[0]);
            (void)!(N_scalar_from_bytes(&k[0], cases[i].k1) + N_scalar_from_bytes(&k[1], cases[i].k2));
            CHECK((N_point_mul_many_vartime(&r, k, pair, 2, scratch), 0))
        }
    }"""


def exhaustive(*values):
    return pytest.param(*values, marks=pytest.mark.exhaustive)


def braces(data):
    return "{" + ",".join(map(str, data)) + "}"


def check_multiples(directory, manifest, cases):
    """Each case is k1, k2 and the logarithm of Q."""
    name, curve, size = manifest["name"], manifest["curve"], manifest["plan"]["fe"]["bytes"]
    p, order, degree = (
        int(manifest["plan"]["fe"]["prime"], 0),
        int(curve["order"], 0),
        len(curve["generator"][0]),
    )

    def element(parts):
        return Pair(p, *(int(x, 0) for x in parts)) if degree == 2 else int(parts[0], 0)

    law = Law(curve["model"], p, **{key: element(value) for key, value in curve["coefficients"].items()})

    @functools.cache
    def multiple(k):
        point = law.multiply(k, tuple(map(element, curve["generator"]))) or (0, 0)
        parts = (part for x in point for part in (x.parts if isinstance(x, Pair) else (x, 0)[:degree]))
        return b"".join(part.to_bytes(size, "little") for part in parts)

    logarithms = sorted({q for *_, q in cases})
    halves = [braces(multiple(q * pow(2, -1, order) % order)) for q in logarithms]
    rows = [
        braces(
            [
                *(braces(k.to_bytes(manifest["plan"]["scalar"]["bytes"], "little")) for k in ks),
                logarithms.index(q),
            ]
        )
        for *ks, q in cases
    ]
    source = PROGRAM % (directory / name, 2 * degree * size, ",".join(halves), ",".join(rows))
    source = re.sub(r"\bN_(?=[A-Z])", f"{name.upper()}_", source).replace("N_", f"{name}_")
    path, *found = bare_metal.boot(bare_metal.build_with_library(source, directory, name))
    assert path == b"ifma"
    assert found == [
        multiple(k % order) for k1, k2, q in cases for k in (k1, k2 * q, k2 * q, k1 + k2 * q, k1 + k2 * q)
    ]


def edge_cases(manifest, further):
    """With Q = G or -G and equal scalars, the running sum meets the entry that it adds, or the identity."""
    order, rng = int(manifest["curve"]["order"], 0), random.Random(1)
    k, q, high = rng.randrange(order), rng.randrange(order), 1 << order.bit_length() - 1
    cases = [
        (0, 0, q),
        (1, order - 1, q),
        (k, q, q),
        (k, k, 0),
        (1, 1, 1),
        (high, high, 1),
        (high, high, order - 1),
    ]
    near = [n for small in range(2, 2 + further) for n in (small, order - small)]
    return cases + [(n, order - n, q) for n in near] + [(order - 1, 2, 1)]


def packed_calls(directory, manifest, routine):
    lines = RoutineSubject(directory, manifest, f"{manifest['name']}_ifma_{routine}").lines
    return set(re.findall(r"_packed_[a-z]+_(\w+)", "".join(lines)))


@pytest.mark.parametrize(
    "name",
    [
        "secp256k1",
        *map(exhaustive, ("p256", "p384", "p521", "brainpoolP256r1", "w-256-mers", "w-254-mont", "bn254")),
        *map(exhaustive, ("jac1271gls", "gls4-j0", "ted1271gls", "ed-254-mont")),
    ],
)
def test_built_in_curves(name):
    directory, manifest = generated(curve=name, only=ONLY, targets=TARGETS)
    for routine in ("fe_shared_multiply", "fe_shared_multiply_base", "stretch_mixed_add"):
        assert any(x.endswith("add") for x in packed_calls(directory, manifest, routine))
    assert all(manifest["functions"][f"{manifest['name']}_{x}"]["proved"] for x in ONLY[:2])
    check_multiples(directory, manifest, edge_cases(manifest, 1 if name == "secp256k1" else 6))


def test_the_packed_window_of_secp256k1_splits_its_scalar():
    directory, manifest = generated(curve="secp256k1", only=ONLY, targets=TARGETS)
    lines = RoutineSubject(directory, manifest, f"{manifest['name']}_ifma_fe_shared_multiply").lines
    assert any("role_psi" in line for line in lines)
    assert manifest["curve"]["window"]["width"] * manifest["curve"]["window"]["digits"] < 140


def always_packed(text, **scripts):
    """Whether or not that is modelled as faster."""
    roles = "".join(f'{role} = "{role}.mpl"\n' for role in scripts)
    file, directory = (
        curve_file(text + (f"[formulas]\n{roles}" if roles else ""), **scripts),
        scratch() / "library",
    )
    with whether_or_not_faster():
        generate(Options(curve=str(file), only=ONLY, targets=TARGETS, allow=("weak-curve",)), directory)
    return directory, json.loads((directory / "manifest.json").read_text())


def tiny_group(order, a, b):
    """Lanes need a long prime. Modulo one that is 11 mod 12, a curve with ab = 0 has p + 1 points."""
    sizes = (12 * order * n for n in itertools.count(1 << 110))
    size = next(size for size in sizes if size // order % order and isprime(size - 1))
    p, cofactor = size - 1, size // order
    law = Law("weierstrass", p, a=a, b=b)
    candidates = ((x, pow(x**3 + a * x + b, size // 4, p)) for x in itertools.count(1))
    x, y = next(filter(None, (law.multiply(cofactor, xy) for xy in candidates if law.contains(*xy))))
    values = {"prime": p, "a": a, "b": b, "order": order, "cofactor": cofactor, "x": x, "y": y}
    return 'model = "weierstrass"\n' + "".join(f'{key} = "{value}"\n' for key, value in values.items())


@pytest.mark.parametrize(
    ("order", "a", "b", "own"),
    [
        (37, 0, 2**100 + 1, ()),
        exhaustive(5, 0, 3, ()),
        exhaustive(251, 7, 0, ()),
        exhaustive(8191, -3, 0, ()),
        exhaustive(8191, 7, 0, ("double",)),
        exhaustive(8191, 7, 0, ("repeated_double", "mixed_double_add")),
    ],
)
def test_tiny_groups(order, a, b, own):
    directory, manifest = always_packed(tiny_group(order, a, b), **{role: OWN[role] for role in own})
    assert packed_calls(directory, manifest, "fe_shared_multiply") >= set(own or ["homogeneous_add"])
    rng = random.Random(order)
    scalars = (
        range(order)
        if order < 300
        else [*range(70), *range(order - 70, order), *rng.sample(range(order), 200)]
    )
    cases = [
        (k, other, q) for k in scalars for other, q in ((k, 1), (rng.randrange(order), 3), (k, order - 1))
    ]
    check_multiples(directory, manifest, cases)


@pytest.mark.exhaustive
def test_an_edwards_curve_runs_its_own_additions_in_lanes():
    row = curve_row("ed-254-mont")
    text = "".join(f'{key} = "{row[key]}"\n' for key in ("model", "prime", "a", "d", "order", "cofactor"))

    def doubled(formula, inputs):
        return f"""# inputs: {inputs}\n# outputs: X3 Y3 Z3 T3
            (X, Y, Z, T) := {formula}({inputs.replace(" ", ", ")});
            X3 := 2*X; Y3 := 2*Y; Z3 := 2*Z; T3 := 2*T;"""

    directory, manifest = always_packed(
        text,
        add=doubled("ted_add", "X1 Y1 Z1 T1 Diff2 Sum2 TwoZ2 TwoDT2"),
        mixed_add=doubled("ted_mixed_add", "X1 Y1 Z1 T1 Diff2 Sum2 TwoDT2"),
    )
    assert "add" in packed_calls(directory, manifest, "fe_shared_multiply")
    check_multiples(directory, manifest, edge_cases(manifest, 1))


@pytest.mark.exhaustive
def test_a_curve_over_an_extension_without_an_endomorphism():
    directory, manifest = generated(curve="jac1271gls", only=ONLY, targets=TARGETS, no_endomorphism=True)
    assert "mixed_add" in packed_calls(directory, manifest, "stretch_mixed_add")
    check_multiples(directory, manifest, edge_cases(manifest, 1))


@pytest.mark.parametrize(
    ("routine", "pattern", "replacement"),
    [
        ("stretch_add", r"call \w+_resume", "mov eax, 0"),
        ("stretch_add", r"call \w+_park", "mov eax, 0"),
        ("stretch_add", r"call (\w+)_negate", r"call \1_entry"),
        ("stretch_add", r"add rax, -1", "add rax, -2"),
        ("stretch_mixed_add", r"call (\w+)_homogeneous_double", r"call \1_resume"),
        ("stretch_mixed_add", r"\tmov rdx, \[.*", "\tmov edx, 0"),
        ("stretch_leave", r"\tje ", "\tjne "),
        ("stretch_enter", r"call \w+_start", "mov eax, 0"),
        ("fe_shared_multiply_base", r"call \w+_homogeneous_double", "mov eax, 0"),
        ("fe_shared_multiply_base", r"call \w+_fe_shared_negate_2", "mov eax, 0"),
        ("fe_shared_multiply_base", r"call (\w+)_fe_sqr", r"call \1_fe_neg"),
    ],
)
def test_a_changed_routine_is_refused(routine, pattern, replacement):
    subject = subject_of(routine)
    assert subject.objection(subject.edited(pattern, r"\g<0>")) is None
    assert subject.objection(subject.edited(pattern, replacement))


@functools.cache
def subject_of(routine):
    """All share the proofs of their callees."""
    directory, manifest = generated(curve="secp256k1", only=ONLY, targets=TARGETS)
    proof = None if routine == "stretch_add" else subject_of("stretch_add").proof
    subject = RoutineSubject(directory, manifest, f"{manifest['name']}_ifma_{routine}", proof)
    subject.proof.leaves_lesser_paths = True
    return subject


def narrow_the_inputs(loop, _):
    loop["input_bound"] = hex(2**255)


def double_a_flag(loop, _):
    loop["steps"]["homogeneous_double"] |= {"operands": [2], "flags": 1}


def lift_to_another_record(loop, _):
    loop["steps"]["lift"]["result"] = "parked"


def add_a_flag(loop, _):
    loop["steps"]["homogeneous_mixed_add"] |= {"operands": ["sum", 1], "flags": 1}


def never_negate(_, formulas):
    inputs = {"inputs": ["X", "Y", "Z", "flag"], "outputs": ["X", "Y", "Z"]}
    formulas["packed_window_negate"] = {"field": "fe", **inputs, "operations": [], "results": [0, 1, 2]}


@pytest.mark.parametrize(
    ("routine", "change", "reason"),
    [
        ("stretch_enter", narrow_the_inputs, "may exceed its bound"),
        ("stretch_lift", narrow_the_inputs, "may exceed its bound"),
        ("stretch_leave", double_a_flag, "flag in place of a coordinate"),
        ("stretch_add", lift_to_another_record, "not in the layout"),
        ("stretch_add", never_negate, "does not negate a point"),
        ("stretch_mixed_add", add_a_flag, "a flag in place of a coordinate"),
    ],
)
def test_a_wrong_hint_cannot_weaken_what_a_stretch_must_do(routine, change, reason):
    """Only C calls these routines, so no other proof would notice."""
    directory, manifest = generated(curve="secp256k1", only=ONLY, targets=TARGETS)
    manifest = copy.deepcopy(manifest)
    change(manifest["lanes"]["ifma"]["window"], manifest["formulas"])
    proof = file_proof(manifest, (directory / f"{manifest['name']}_x86_64.asm").read_text())
    with pytest.raises(ProofError, match=f"{routine} is not proved: .*{reason}"):
        proof.prove(f"{manifest['name']}_ifma_{routine}")


def test_a_comb_that_may_meet_an_exception_in_lanes_is_refused():
    def always_fast(total, entry, is_complete):
        return [total.call("homogeneous_mixed_add", total.lanes, total.lanes, entry[0])]

    with (
        mock.patch("ecgen.routine.programs.packed_sums._HomogeneousSum.add", always_fast),
        pytest.raises(ProofError, match=r"ifma_fe_shared_multiply_base .* not shown to avoid the exceptions"),
    ):
        generate(
            Options(curve="secp256k1", only=("point_mul_base",), targets=("ifma",)), scratch() / "library"
        )
