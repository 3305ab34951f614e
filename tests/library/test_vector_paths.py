"""Whole libraries on the vector paths: their results, which path runs where, and what they leave behind."""

import ctypes
import functools
import json
import random
import subprocess

import pytest

import ecgen
from ecgen.errors import InputError
from support import bare_metal
from support.curve_reference import CURVES, number
from support.curves import VECTORS, curve_file, library, output
from support.lanes import load
from support.libraries import CPU_FLAGS, VECTOR_PATHS, Built, generated, run_ecgen, scratch
from support.proofs import nasm_file

SMALL = {"curve": "curve25519", "only": ("dh",)}


def little(value, size):
    return number(value).to_bytes(size, "little")


def initialiser(data):
    return "(const uint8_t[]){" + ",".join(map(str, data)) + "}"


def bare_program(body, **options):
    directory, manifest = generated(**options)
    name = manifest["name"]
    source = f"""#include "{directory / name}.h"
        void run(void) {{ report({name}_vector_backend(), 4); {body} }}"""
    return bare_metal.build_with_library(source, directory, name)


@functools.cache
def ladder_program(name):
    """With what it must report."""
    size, calls, expected = -(-number(CURVES[name]["prime"]).bit_length() // 8), [], []
    for case in VECTORS[name]["mul"]:
        k, u = (initialiser(little(each, size)) for each in (case["k"], case["P"][0]))
        calls.append(f"{name}_ladder(out, {k}, {u}); report(out, {size});")
        expected.append(little(case["kP"][0], size))
    return bare_program(f"uint8_t out[{size}]; {''.join(calls)}", curve=name), expected


@pytest.mark.parametrize(
    "name",
    [
        "curve25519",
        *(pytest.param(each, marks=pytest.mark.exhaustive) for each in ("curve448", "m506", "m521")),
    ],
)
def test_ladders_under_bochs(name):
    program, expected = ladder_program(name)
    assert bare_metal.boot(program) == [b"ifma", *expected]


@pytest.mark.parametrize("name", ["ed25519", pytest.param("ed448", marks=pytest.mark.exhaustive)])
def test_points_under_bochs(name):
    lib, calls, expected = library(name), [], []
    for case in VECTORS[name]["mul"]:
        k, (p, product) = (
            lib.scalar(number(case["k"])),
            (lib.encode(map(number, case[key])) for key in ("P", "kP")),
        )
        calls.append(
            f"""(void)!{name}_point_from_bytes(&p, {initialiser(p)}); (void)!{name}_point_mul(&p, {initialiser(k)}, &p);
            (void)!{name}_point_to_bytes(out, &p); report(out, sizeof out);"""
        )
        expected.append(product)
    program = bare_program(f"{name}_point p; uint8_t out[{2 * lib.size}]; {''.join(calls)}", curve=name)
    assert bare_metal.boot(program) == [b"ifma", *expected]


@pytest.mark.parametrize(
    ("model", "state", "path"),
    [
        ("tigerlake", bare_metal.AVX_STATE, b"avx2"),  # the system does not keep AVX-512's registers
        ("corei7_skylake_x", bare_metal.ALL_STATE, b"avx2"),  # AVX-512 without IFMA
        ("tigerlake", bare_metal.SSE_STATE, b"none"),
        pytest.param(
            "corei7_haswell_4770", bare_metal.AVX_STATE, b"none", marks=pytest.mark.exhaustive
        ),  # no ADX
    ],
)
def test_dispatch_asks_the_processor_and_the_system(model, state, path):
    program, expected = ladder_program("curve25519")
    assert bare_metal.boot(program, model, state) == [path, *expected]


@pytest.mark.parametrize(
    ("targets", "macro", "expected"),
    [
        ((), "", ["none", *VECTOR_PATHS][-1]),
        ((), "AVX2", "avx2"),
        ((), "IFMA", "ifma"),
        ((), "ADX", "none"),
        ((), "C", "none"),
        (("avx2",), "", ["none", *VECTOR_PATHS[:1]][-1]),
        (("avx2",), "IFMA", "none"),
    ],
)
def test_the_forcing_macros(targets, macro, expected):
    (directory, manifest), program = generated(**SMALL, targets=targets), scratch() / "program"
    assert manifest["vector_paths"] == list(targets or ("avx2", "ifma"))
    assert manifest["functions"]["curve25519_dh"]["proved"]
    source = (
        '#include <stdio.h>\n#include "curve25519.h"\nint main(void) { puts(curve25519_vector_backend()); }'
    )
    flags = ["-Wall", "-Wextra", "-Werror", *[f"-DECGEN_FORCE_{macro}"] * bool(macro)]
    files = [directory / "curve25519.c", directory / "curve25519_x86_64.S"]
    subprocess.run(
        ["cc", *flags, "-I", directory, "-o", program, *files, "-xc", "-"],
        input=source,
        text=True,
        check=True,
    )
    assert subprocess.check_output([program], text=True).strip() == expected


@pytest.mark.parametrize(
    "options",
    [
        {"layout": "montgomery"},
        *(
            pytest.param(each, marks=pytest.mark.exhaustive)
            for each in (
                {"layout": "plain"},
                {"limbs": 5},
                {"keep_frame_pointer": True, "reserve": ("rbx", "r15")},
            )
        ),
    ],
    ids=str,
)
def test_the_ladder_takes_vectors_under_other_options(options):
    check_key_exchanges(*generated(**SMALL, targets=("avx2", "ifma"), **options))


def test_a_users_own_ladder_step_takes_vectors():
    """It holds points as (x, z) and exchanges them, unlike the built-in one."""
    row, step = (
        CURVES["curve25519"],
        "# outputs: X4 Z4 X5 Z5\n(X4, Z4, X5, Z5) := ladder_textbook(X1, X2, Z2, X3, Z3, 121666);",
    )
    text = "".join(f'{key} = "{row[key]}"\n' for key in ("model", "prime", "A", "order", "cofactor"))
    file = curve_file(text + '[formulas]\nladder_step = "step.mpl"\n', step=step)
    check_key_exchanges(
        *generated(curve=str(file), name="curve25519", only=("dh",), targets=("avx2", "ifma"))
    )


def check_key_exchanges(directory, manifest):
    assert manifest["vector_paths"] == ["avx2", "ifma"] and manifest["functions"]["curve25519_dh"]["proved"]
    for path in VECTOR_PATHS:
        built, out = Built(directory, manifest, path), output(32)
        for case in VECTORS["curve25519"]["xdh"]:
            built.dh(out, bytes.fromhex(case["scalar"]), bytes.fromhex(case["u"]))
            assert out.raw.hex() == case["result"]


def test_load_takes_a_vector_path():
    directory, _ = generated(**SMALL, targets=("avx2",))
    with pytest.raises(InputError, match="has no ifma code"):
        ecgen.load(directory, "ifma")
    for path in VECTOR_PATHS[:1]:
        assert [ecgen.load(directory, each).vector_backend for each in (path, "adx")] == [path, "none"]


@pytest.mark.parametrize("path", VECTOR_PATHS)
@pytest.mark.parametrize("function", ["dh", "dh_public", "ladder"])
def test_no_vector_register_keeps_anything_of_a_secret(function, path):
    count, move = (32, "vmovdqu64") if "avx512vl" in CPU_FLAGS else (16, "vmovdqu")
    lines = ["push r8", *(f"{move} ymm{i}, [r8]" for i in range(count)), "call rcx", "pop r8"]
    lines += [*(f"{move} [r8+{32 * i}], ymm{i}" for i in range(count)), "vzeroupper", "ret"]
    call, rng, seen = load(nasm_file({"call_it": "\n".join(lines)})).call_it, random.Random(1), set()
    out, k, u = output(32), output(32), output(32)
    for _ in range(3):
        k.raw, registers = rng.randbytes(32), ctypes.create_string_buffer(32 * count)
        call(out, k, u, getattr(library("curve25519", path).c, function), registers)
        seen.add(registers.raw)
    assert len(seen) == 1


def test_explain_says_which_functions_take_a_vector_path_and_why():
    taken = json.loads(run_ecgen("explain", "--curve", "curve25519", "--only", "dh,fe_inv", "--json").stdout)[
        "vectors"
    ]
    assert taken["loops"]["ladder"]["functions"] == ["dh"]
    assert taken["loops"]["ladder"]["paths"]["avx2"]["reason"].startswith(
        "packed in 4 lanes, as 9 signed limbs of 29 bits; modelled at 0."
    )
    refused = run_ecgen("explain", "--curve", "m-256-mont", "--only", "dh").stdout
    assert "not on avx2: the prime has no cheap fold" in refused


def test_a_script_may_not_take_the_name_of_the_function():
    script = scratch() / "vector_backend.mpl"
    script.write_text("Xout := a*b;")
    with pytest.raises(InputError, match="p61_1_vector_backend clashes with a function of the library"):
        generated(prime="2^61-1", formulas=(str(script),), only=("vector_backend",))


def test_a_small_library_has_no_vector_code_unless_it_is_named():
    assert generated(**SMALL, optimize="size")[1]["vector_paths"] == []
