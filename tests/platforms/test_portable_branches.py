"""The portable C, as compilers translate it for other processors, has no branch that depends on a secret.

Kernels have no loop, so they may hold no conditional branch at all. Routines and C functions have, so those are
run under qemu or node on different secrets, and must pass through the same instructions.
"""

import functools
import hashlib
import random
import re
import subprocess

import pytest

from support.curves import curve_file
from support.libraries import ROOT, generated, scratch, unproved

CONDITIONS = "eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le"
RISC_V = r"(c\.)?b(eq|ne|lt|ge|gt|le)[uz]?"
ARM = rf"(b|bl|bx|pop)({CONDITIONS})(\.[wn])?|cbn?z|tb[bh]"
TARGETS = {
    "riscv32": (["--target=riscv32", "-march=rv32imc"], RISC_V),
    "riscv64": (["--target=riscv64", "-march=rv64imc"], RISC_V),
    "thumbv6m": (["--target=thumbv6m-none-eabi"], ARM),
    "armv7": (["--target=armv7a-none-eabi"], ARM),
    "aarch64": (["--target=aarch64-none-elf"], rf"b\.({CONDITIONS})|cbn?z|tbn?z"),
    "i686": (["--target=i686-none-elf", "-march=i686"], r"j(?!mp)\w+"),
    "wasm32": (["--target=wasm32"], r"br_if|br_table|if|i\d+\.select"),  # an engine may branch for a select
}
LABEL = re.compile(r"([A-Za-z_]\w*):")
COMPILERS = ("clang", "clang-19")
LEVELS = ("-O1", "-O2", "-O3", "-Os")
PRIMES = (
    "2^255-19",
    "p256",
    "2^127-1",
    "2^64-59",
    "2^63-25",
    "2^448-2^224-1",
    "bn254",
    "secp256k1",
    "2^521-1",
)


def branches(source, compiler, target, level, *flags):
    """Each function's conditional branches."""
    arguments, branch = TARGETS[target]
    command = [compiler, *arguments, level, "-ffreestanding", "-DECGEN_FORCE_C", *flags, "-S", "-o-", source]
    found, function, is_branch = {}, None, re.compile(rf"\s*({branch})(\s|$)").match
    for line in subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines():
        if label := LABEL.match(line):
            function = found.setdefault(label[1], [])
        elif is_branch(line):
            function.append(line.strip())
    return found


ONLY_KERNELS = """#pragma clang attribute push(__attribute__((internal_linkage)), apply_to = function)
#include "{stem}.h"
#pragma clang attribute pop
#include "{stem}.c"
void (*const kept[])(void) = {{{table}}};
"""


@functools.cache
def with_kernels_kept(prime):
    """A file that makes the compiler keep each kernel as a function of its own, and drop the API. Also their names."""
    directory, manifest = unproved(prime=prime, formulas=("jac_complete_add",), targets=("x86-64", "c"))
    library = directory / f"{manifest['name']}.c"
    routines = {
        name.replace("_x64_", "_c_") for name, each in manifest["kernels"].items() if each.get("routine")
    }
    functions = re.findall(rf"^\w[\w ]* ({manifest['name']}_c_\w+)\(", library.read_text(), re.M)
    kernels = [name for name in functions if name not in routines]
    source = scratch() / "kept.c"
    table = ", ".join(f"(void (*)(void)){name}" for name in kernels)
    source.write_text(ONLY_KERNELS.format(stem=library.with_suffix(""), table=table))
    return source, kernels


def assert_no_branches(prime, compiler, target, level):
    source, kernels = with_kernels_kept(prime)
    found = branches(source, compiler, target, level)
    assert len(kernels) > 20
    assert {name: found[name] for name in kernels if found[name]} == {}


@pytest.mark.parametrize("target", TARGETS)
def test_the_scan_sees_a_branch(target):
    source = scratch() / "leak.c"
    source.write_text("void f(void), g(void); void leak(int secret) { if (secret) f(); else g(); f(); }\n")
    assert any(branches(source, "clang", target, "-O0").values())


@pytest.mark.parametrize(
    ("prime", "compiler", "target", "level"),
    [
        ("2^255-19", "clang", "riscv64", "-O2"),
        ("p256", "clang", "thumbv6m", "-O2"),
        ("2^127-1", "clang-19", "riscv32", "-Os"),
        ("2^127-1", "clang-19", "armv7", "-O3"),
        ("2^127-1", "clang-19", "aarch64", "-O1"),
        ("2^127-1", "clang", "i686", "-O2"),
        ("2^255-19", "clang", "wasm32", "-O2"),
    ],
)
def test_kernels_do_not_branch(prime, compiler, target, level):
    assert_no_branches(prime, compiler, target, level)


@pytest.mark.exhaustive
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("prime", PRIMES)
def test_kernels_do_not_branch_anywhere(prime, compiler, target, level):
    assert_no_branches(prime, compiler, target, level)


EMULATORS = {"thumbv6m": "arm", "armv7": "arm", "i686": "i386"}
ARGUMENT_BYTES = 1024
TINY_CURVES = {
    "weierstrass": 'model = "weierstrass"\nprime = "2^31-1"\na = -3\nb = 21\norder = 2147487637\ncofactor = 1\n',
    "edwards": 'model = "edwards"\nprime = "2^31-19"\na = -1\nd = 17\norder = 536863057\ncofactor = 4\n',
    "montgomery": 'model = "montgomery"\nprime = "2^31-1"\nA = 6222\norder = 536855567\ncofactor = 4\n',
}
SUBJECTS = {
    **{model: {"curve": str(curve_file(text))} for model, text in TINY_CURVES.items()},
    "fp2": {"prime": "2^89-1", "ext": 2},
    "montgomery-field": {"prime": "2^96-17"},
}


def calls_on_secrets(manifest):
    """Each argument is raw secret memory, which a constant-time function takes like any other."""
    for symbol, function in manifest["functions"].items():
        spelt = [
            "3"
            if each["role"] == "count"
            else f"({each['kind']})secret[{i}][0]"
            if each["role"] == "value"
            else f"(void *)work[{i}]"
            for i, each in enumerate(function["arguments"])
        ]
        if function["constant_time"]:
            result = "" if function["returns"] == "void" else "sink = (int)"
            yield f"renew(); {result}{symbol}({', '.join(spelt)});"


WASM_TRACER = """
const fs = require("fs"), compiled = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
for (const secret of fs.readFileSync(0, "ascii").split(" ")) {
    let digest = 0;
    const env = {
        trace: (block) => { digest = (Math.imul(digest, 1000003) + block) | 0; },
        read_secret: (address) => new Uint8Array(program.memory.buffer).set(Buffer.from(secret, "hex"), address),
    };
    const program = new WebAssembly.Instance(compiled, { env }).exports;
    program._start();
    console.log(digest);
}
"""


def secrets():
    rng, words = random.Random(1), 8 * ARGUMENT_BYTES // 4
    for pool in ([0], [2**32 - 1], [0, 1, 2**31, 2**32 - 1], range(2**32), range(2**32)):
        yield b"".join(rng.choice(pool).to_bytes(4, "little") for _ in range(words))


SECRETS = list(secrets())


def wasm_traces(source, compiler, options):
    """No engine logs what it runs, so the compiler's output is made to report each block that it enters."""
    listing, program = source.with_suffix(".s"), source.with_suffix(".wasm")
    subprocess.run([compiler, *options, "-S", "-o", listing, source], check=True)
    block_start = re.compile(r"^\t(br_if|loop|end_block)\b.*\n", re.M)
    traced = block_start.sub(
        lambda line: f"{line[0]}\ti32.const {line.start()}\n\tcall trace\n", listing.read_text()
    )
    types = "".join(re.findall(r"^\t\.functype.*\n", traced, re.M))  # clang 14 prints some after their use
    listing.write_text(f"\t.functype trace (i32) -> ()\n{types}{traced}")
    assemble = [compiler, "--target=wasm32", "-mbulk-memory", "-c", "-o", f"{program}.o"]
    subprocess.run([*assemble, listing], check=True)
    subprocess.run(["wasm-ld", "--allow-undefined", "-o", program, f"{program}.o"], check=True)
    given = " ".join(secret.hex() for secret in SECRETS)
    digests = subprocess.check_output(["node", "-e", WASM_TRACER, program], input=given, text=True).split()
    assert len(digests) == len(SECRETS)
    return digests


def traces(source, compiler, target, level):
    """A digest of the instructions that ran, for each of several secrets."""
    program, log = source.with_suffix(""), source.with_suffix(".log")
    options = [*TARGETS[target][0], level, "-ffreestanding", "-ffunction-sections", "-DECGEN_FORCE_C"]
    options += ["-I", ROOT / "tests" / "platforms", *(["-mno-relax"] if target.startswith("riscv") else [])]
    if target == "wasm32":
        yield from wasm_traces(source, compiler, options)
        return
    subprocess.run([compiler, *options, "-c", "-o", f"{program}.o", source], check=True)
    subprocess.run(["ld.lld", "--gc-sections", "-o", program, f"{program}.o"], check=True)
    for secret in SECRETS:
        emulator = f"qemu-{EMULATORS.get(target, target)}"
        subprocess.run([emulator, "-d", "exec,nochain", "-D", log, program], input=secret, check=True)
        blocks = re.findall(rb"\[\w+/(\w+)/", log.read_bytes())
        assert blocks
        yield hashlib.sha256(b" ".join(blocks)).digest()


def program_of(library, calls):
    source = scratch() / "program.c"
    body = "\n".join(calls)
    source.write_text(f'{library}\n#include "bare_program.h"\nstatic void calls(void) {{\n{body}\n}}\n')
    return source


@pytest.mark.cross
@pytest.mark.parametrize("target", TARGETS)
def test_the_trace_sees_a_branch(target):
    source = program_of("#include <stddef.h>\n#include <stdint.h>", ["if (secret[0][0] & 1) renew();"])
    assert len(set(traces(source, "clang", target, "-O2"))) > 1


@pytest.mark.cross
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("subject", SUBJECTS)
def test_functions_run_the_same_instructions_on_any_secret(subject, compiler, target, level):
    functions = generated(**SUBJECTS[subject], targets=("c",))[1]["functions"]
    only = tuple(symbol for symbol, function in functions.items() if function["constant_time"])
    directory, manifest = generated(**SUBJECTS[subject], targets=("c",), only=only)
    source = program_of(f'#include "{directory / manifest["name"]}.c"', calls_on_secrets(manifest))
    assert len(set(traces(source, compiler, target, level))) == 1
