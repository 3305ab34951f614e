"""Runs each function on a painted stack: how deep it goes, and that what it leaves there, and in the registers,
depends on no secret."""

import ctypes
import functools
import random
import re
from pathlib import Path

import pytest

from ecgen.toolchain.build import Toolchain
from support import bare_metal
from support.curves import CurveLibrary, generated_for, library, output
from support.libraries import CPU_FLAGS, PATHS, VECTOR_PATHS, Built, generated, scratch
from support.programs import copy_of, run

PAINT = b"\xc3" * (1 << 17)
STACK, REGISTERS = ctypes.create_string_buffer(len(PAINT)), ctypes.create_string_buffer(1024)
STACK_ARGUMENTS = 8 * (64 - 6) + 64  # the bytes that on_own_stack.S pushes, and those lost to alignment
EXHAUSTIVE = pytest.mark.exhaustive
SINGLE_OPERATION = re.compile(
    r"fe2?_(add|sub|mul|neg|sqr|mul2|mul3|div2|conj|dblsub|subdblsub|subsub|addsub|sumdiff|sub2|mul3div2|mul2mul3"
    r"|cmov|cswap)|fe_mul_small"
)


@functools.cache
def switcher():
    target, macros = scratch() / "switcher.so", ["-DWITH_AVX"] if "avx" in CPU_FLAGS else []
    Toolchain().compile("-shared", *macros, "-o", target, Path(__file__).with_name("on_own_stack.S"))
    return ctypes.CDLL(str(target))


class FieldLibrary:
    def __init__(self, directory, manifest, path, **build):
        self.c, self.manifest = Built(directory, manifest, path, **build), manifest


def secret_input(lib, name, argument, count, rng):
    kind, length = argument["kind"], argument["length"]
    if kind in lib.manifest["plan"]:
        plan = lib.manifest["plan"][kind]
        parts = (count if length == "n" else length) * argument.get("width", 1) * plan["degree"]
        stored = (rng.randrange(1, int(plan["prime"], 0)) for _ in range(parts))
        return b"".join(part.to_bytes(8 * plan["limbs"], "little") for part in stored)
    if lib.manifest.get("curve") and lib.manifest["curve"]["model"] != "montgomery":
        point = lib.blank()
        lib.c.point_mul_base(point, rng.randbytes(lib.scalar_bytes - 1) + b"\0")
        if kind.endswith("point"):
            return bytes(point) * count
        if name.endswith("from_sec1"):
            lib.c.point_to_sec1(out := output(1 + 2 * lib.size), point)
            return out.raw
        if argument["name"] == "xy":
            return lib.encode(lib.affine(point)) * count
        if name.endswith("decompress"):
            return lib.compress(point)[1]
        if name.endswith("from_montgomery_u"):
            lib.c.point_to_montgomery_u(u := output(lib.size), point)
            return u.raw
    return rng.randbytes(4096) if length == "n" else rng.randbytes(length - 1) + b"\0"


def leftovers(lib, name, is_in_place=False):
    """The result, the used part of the stack and the registers, after each of three calls with other secrets."""
    function, rng = lib.manifest["functions"][name], random.Random(name)
    buffers = [output(1 << 15) for _ in function["arguments"]]
    buffers[0] = buffers[is_in_place]
    count = 1 if "_many_" in name else (function.get("counts") or [9])[0]
    for _ in range(3):
        values = []
        for argument, buffer in zip(function["arguments"], buffers, strict=True):
            if argument["role"] in ("input", "both"):
                buffer.raw = secret_input(lib, name, argument, count, rng)[: len(buffer)]
            by_value = {"count": count, "value": rng.getrandbits(31)}
            values.append(by_value.get(argument["role"], ctypes.addressof(buffer)))
        STACK.raw = PAINT
        top = ctypes.c_void_p(ctypes.addressof(STACK) + len(PAINT) & -64)
        called = getattr(lib.c.library, name)
        result = switcher().call_on(top, called, (ctypes.c_long * 64)(*values), REGISTERS)
        yield result, STACK.raw.lstrip(PAINT[:1]), REGISTERS.raw


def check_leftovers(lib, dh_limit=4096):
    has_assembly = lib.c.backend() != b"c"
    for name, function in lib.manifest["functions"].items():
        short = name.removeprefix(f"{lib.c.name}_")
        if SINGLE_OPERATION.fullmatch(short):
            continue
        results, stacks, registers = map(set, zip(*leftovers(lib, name), strict=True))
        outcomes = len(results) if function["returns"] == "int" else 1  # the result itself may stay
        limit = dh_limit if short == "dh" else 32768 + (65536 if "batch_" in short else 0)
        assert max(map(len, stacks)) - STACK_ARGUMENTS < limit, name
        assert (len(stacks) <= outcomes) == function["constant_time"], name
        if has_assembly and function["constant_time"]:
            assert len(registers) <= outcomes, name


@pytest.mark.parametrize(
    "name", ["m506", "curve25519", "p256", "jac256189", "ed25519", "ed448", "ted1271gls"]
)
def test_the_shared_builds(name):
    check_leftovers(library(name))


@pytest.mark.parametrize("is_in_place", [False, True])
def test_batch_inv_clears_its_buffer_if_it_uses_it(is_in_place):
    lib = FieldLibrary(
        *generated(prime="2^127-1", name="n", only=("fe_batch_inv",), targets=PATHS[:1]), PATHS[0]
    )
    stacks = {stack for _, stack, _ in leftovers(lib, "n_fe_batch_inv", is_in_place)}
    assert len(stacks) == 1 and (len(stacks.pop()) - STACK_ARGUMENTS > 2048) == is_in_place


@pytest.mark.parametrize("path", VECTOR_PATHS)
@pytest.mark.parametrize(
    "name", ["curve25519", "ed25519", *(pytest.param(x, marks=EXHAUSTIVE) for x in ("m506", "m521", "e-521"))]
)
def test_the_vector_paths(name, path):
    check_leftovers(library(name, path), dh_limit=8192)


def builds(names, in_ci):
    return [
        pytest.param(*build, marks=() if build in in_ci else EXHAUSTIVE)
        for name in names
        for compiler in ("gcc", "clang")
        for level in ("-O0", "-O2", "-O3", "-Os")
        for path in PATHS
        for build in [(name, compiler, level, path)]
    ]


@pytest.mark.parametrize(
    ("name", "compiler", "level", "path"),
    builds(
        ("m506", "m521", "p256", "p521", "ed25519", "ed-512-mont", "secp256k1", "gls4-j0"),
        in_ci=(
            ("m506", "gcc", "-O2", "adx"),
            ("m521", "gcc", "-O2", "c"),  # the deepest that is held to 4 KB
            ("ed25519", "clang", "-O3", "x86-64"),
            ("p256", "clang", "-O0", "c"),
            ("ed25519", "gcc", "-O3", "c"),  # it would inline whole formulas
        ),
    ),
)
def test_other_builds(name, compiler, level, path):
    lib = CurveLibrary(*generated_for(name, path), path, flags=(level,), compiler=compiler)
    check_leftovers(lib, dh_limit=8192 if level == "-O0" else 4096)


FIELDS = {
    "bn254": {"prime": "bn254", "formulas": ("jac_mixed_add",), "targets": ("adx", "x86-64", "c")},
    "2^127-1": {"prime": "2^127-1", "ext": 2, "formulas": ("jac_double",), "targets": ("adx", "x86-64", "c")},
    "p224": {"prime": "2^224-2^96+1", "targets": ("adx", "x86-64", "c")},  # the longest square root
}


@pytest.mark.parametrize(
    ("name", "compiler", "level", "path"),
    builds(
        FIELDS,
        in_ci=(
            ("bn254", "gcc", "-O2", "adx"),
            ("bn254", "clang", "-O2", "c"),
        ),
    ),
)
def test_field_libraries_and_their_scripts(name, compiler, level, path):
    check_leftovers(FieldLibrary(*generated(**FIELDS[name]), path, flags=(level,), compiler=compiler))


@pytest.mark.parametrize(("level", "path"), [("-O2", "x86-64"), ("-O0", "x86-64"), ("-O2", "c")])
def test_a_script_with_many_arguments_and_its_batch(level, path, tmp_path_factory):
    """Each C function on the way to its kernel puts the arguments on the stack again."""
    script = tmp_path_factory.getbasetemp() / "wide.mpl"
    script.write_text(f"rout := {' + '.join(f'x{i}*x{i + 30}' for i in range(30))};")
    options = {"formulas": (str(script),), "batch": True, "only": ("*wide",), "targets": ("x86-64", "c")}
    check_leftovers(FieldLibrary(*generated(prime="2^127-1", **options), path, flags=(level,)))


@pytest.mark.parametrize("path", ["x86-64", "c"])
def test_safe_stack_gets_none_of_the_librarys_arrays(path):
    """They would lie on a second stack, whose pointer the object would have to name."""
    directory = copy_of(**FIELDS["bn254"])
    command = [
        "clang",
        "-O1",
        "-fsanitize=safe-stack",
        f"-DECGEN_FORCE_{path.upper().replace('-', '_')}",
        "-c",
    ]
    (directory / "host.c").write_text("void use(char *); void host(void) { char bytes[9]; use(bytes); }")
    run(*command, "n.c", "host.c", cwd=directory)
    assert "safestack" in run("nm", "host.o", cwd=directory)
    assert "safestack" not in run("nm", "n.o", cwd=directory)


def test_the_depth_is_exact_where_ecgen_lays_out_the_frames():
    """The wipe adds the wrapper's frame and at most a round of its loop. It skips a kernel that spills nothing."""
    directory, manifest = generated(curve="p256", only=("scalar_add", "scalar_inv"), targets=("x86-64",))
    lib = FieldLibrary(directory, manifest, "x86-64", flags=("-O2",))
    (_, added, _), *_ = leftovers(lib, "p256_scalar_add")
    assert len(added) <= STACK_ARGUMENTS + 96
    (_, inverted, _), *_ = leftovers(lib, "p256_scalar_inv")
    frames = {name: kernel["stack_bytes"] for name, kernel in manifest["kernels"].items()}
    routine = frames.pop("p256_x64_scalar_inv")
    assert inverted.startswith(bytes(routine))
    assert len(inverted.rstrip(PAINT[:1])) <= STACK_ARGUMENTS + routine + max(frames.values()) + 32 + 96


@pytest.mark.parametrize(("processor", "inside"), [("Broadwell", "1fbf"), ("EPYC", "7f80")])
def test_vectors_are_multiplied_with_the_mxcsr_that_intel_advises(processor, inside):
    directory = copy_of(curve="curve25519", only=("dh",), targets=("avx2",))
    sources = (Path(__file__).with_name("mxcsr.c"), "n.c", "n_x86_64.S")
    run("cc", "-O2", "-I.", "-Wl,--wrap=n_avx2_dh", *sources, cwd=directory)
    assert run("qemu-x86_64", "-cpu", processor, "./a.out", cwd=directory) == f"{inside} 7f80"


def test_the_ifma_path_clears_all_of_avx512s_registers():
    """Under Bochs, with every bit of the vector and mask registers set before the call."""
    directory = copy_of(curve="curve25519", only=("dh",), targets=("ifma",))

    def for_all(count, instruction):
        return "".join(instruction.format(n=n, at=64 * n) + ";" for n in range(count))

    fill = for_all(32, "vpternlogd $255, %%zmm{n}, %%zmm{n}, %%zmm{n}") + for_all(
        8, "kxnorw %%k0, %%k0, %%k{n}"
    )
    save = for_all(32, "vmovdqu64 %%zmm{n}, {at}(%0)") + for_all(8, "kmovw %%k{n}, 2048+2*{n}(%0)")
    source = f"""#include "{directory}/n.h"
        static uint8_t bytes[32] = {{9}}, registers[2048 + 16];
        void run(void) {{
            __asm__ volatile("{fill}" : : : "memory");
            if (n_dh(bytes, bytes, bytes) > 1) return;
            __asm__ volatile("{save}" : : "r"(registers) : "memory");
            report(n_vector_backend(), 4);
            report(registers, sizeof registers);
        }}"""
    program = bare_metal.build(source, directory / "n.c", directory / "n_x86_64.S")
    assert bare_metal.boot(program) == [b"ifma", bytes(2048 + 16)]


ON_IFMA = """
int call_on(void *stack_top, void *function, const uint64_t *arguments, void *registers);
static struct { _Alignas(64) uint8_t stack[1 << 17], registers[1024]; } left;
static uint64_t out[512], first[512], second[512], third[512];

/* Reports a digest of what the call leaves behind, for each of two secrets. */
static void twice(void *function, const uint64_t *arguments)
{
    for (uint64_t round = 1; round <= 2; round++) {
        uint64_t digest = 0;
        for (size_t i = 0; i < 512; i++) first[i] = second[i] = (i + 77 * round) * 0x0003456789abcdef;
        for (size_t i = 0; i < sizeof left / 8; i++) ((volatile uint64_t *)&left)[i] = 0xc3;
        call_on(left.stack + sizeof left.stack, function, arguments, left.registers);
        for (size_t i = 0; i < sizeof left / 8; i++) digest = digest * 1000003 + ((uint64_t *)&left)[i];
        report(&digest, sizeof digest);
    }
}
#define TWICE(function, ...) twice((void *)function, (uint64_t[64]){__VA_ARGS__});
"""


@pytest.mark.parametrize("level", ["-O2", pytest.param("-O0", marks=EXHAUSTIVE)])
def test_batches_in_lanes_leave_nothing(level):
    """Under Bochs, for a batch that is too short for lanes, a short group, and both a whole and a short group."""
    calls = {
        "fe_batch_mul": "out, first, second",
        "fe_dot": "out, first, second",
        "fe_batch_inv": "out, first",
        "batch_dh": "out, third, first, second",
    }
    directory = copy_of(curve="curve25519", only=tuple(calls), targets=("ifma",))
    counts = {"batch_dh": (1, 5)}
    cases = [(name, n) for name in calls for n in counts.get(name, (1, 7, 77))]
    body = "".join(
        f"TWICE(n_{name}, (uint64_t){calls[name].replace(', ', ', (uint64_t)')}, {n})" for name, n in cases
    )
    source = f'#include "{directory}/n.h"{ON_IFMA}void run(void) {{ report(n_vector_backend(), 4); {body} }}'
    files = (directory / "n.c", directory / "n_x86_64.S", Path(__file__).with_name("on_own_stack.S"))
    path, *digests = bare_metal.boot(bare_metal.build(source, level, "-DWITH_AVX", *files))
    pairs = zip(cases, digests[::2], digests[1::2], strict=True)
    assert path == b"ifma" and [case for case, one, other in pairs if one != other] == []
