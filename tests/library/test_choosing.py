"""--only, --target and --optimize: a library holds what was asked for, and every tool follows."""

import json
import re
import subprocess

import pytest

import ecgen
from ecgen.audit.checks import AuditScope, audit_directory
from ecgen.emit.generate import make_code
from ecgen.emit.proving import prove_directory
from ecgen.emit.render import render
from ecgen.library.contents import make_library
from ecgen.library.options import Options
from ecgen.library.request import read_request
from support.curves import curve_file
from support.libraries import generated, run_ecgen, scratch, with_only
from support.programs import NATIVE, STRICT, copy_of, run
from support.rust import cargo

TINY = {
    "weierstrass": 'model = "weierstrass"\nprime = 43\na = 0\nb = 7\norder = 31\ncofactor = 1\n',
    "edwards": 'model = "edwards"\nprime = 109\na = -1\nd = 11\norder = 13\ncofactor = 8\n',
    "montgomery": 'model = "montgomery"\nprime = 109\nA = 6\norder = 13\ncofactor = 8\n',
}
SOURCES = ("n.c", "n_x86_64.S", "n_test.c")


def self_test(directory, compiler="gcc", *flags):
    run(compiler, *STRICT, "-O0", *flags, "-o", "test", *SOURCES, cwd=directory)
    return run("./test", cwd=directory)


def declared(directory):
    return set(re.findall(r"\bn_(\w+)\(", (directory / "n.h").read_text())) - {"vector_backend"}


def functions_of(**options):
    return [function.name for function in make_library(read_request(Options(**options))).functions]


@pytest.mark.parametrize(
    ("model", "every"),
    [(model, 14) for model in TINY]
    + [pytest.param(model, 1, marks=pytest.mark.exhaustive) for model in TINY],
)
def test_each_function_builds_alone_with_nothing_unused(model, every):
    """-Wall -Werror refuses a static function or a table that is kept in vain."""
    options = {
        "curve": str(curve_file(TINY[model])),
        "name": "n",
        "targets": (NATIVE,),
        "ext": 2 if every == 1 else 1,
    }
    request = read_request(Options(**options))
    for function in functions_of(**options)[::-every]:
        directory = scratch()
        for name, text in render(*make_code(with_only(request, function))).items():
            (directory / name).write_text(text)
        companions = {"point_mul_many_scratch"} if function == "point_mul_many_vartime" else set()
        assert declared(directory) == {function, "backend", *companions}
        assert re.search(r": [1-9]\d* checks, 0 failed", self_test(directory)), function


def test_only_what_is_needed_is_compiled_and_proved():
    directory, manifest = generated(
        prime="2^127-1", name="n", only=("fe_mul,n_fe_sqr", "fe_add"), targets=("adx",)
    )
    kernels = {"n_adx_fe_mul", "n_adx_fe_sqr", "n_adx_fe_add"}
    assert set(manifest["kernels"]) == set(prove_directory(directory)) == kernels
    assert declared(directory) == {"backend", "fe_mul", "fe_sqr", "fe_add"}
    assert "cpuid" not in (directory / "n.c").read_text()


@pytest.mark.parametrize(
    ("only", "old", "new"),
    [
        (
            "fe_mul",
            r"run_fe_mul\(\(uint64_t \*\)arg_r, \(const uint64_t \*\)arg_a",
            "run_fe_mul((uint64_t *)arg_r, arg_b->limb",
        ),
        ("point_double", r"CALL_KERNEL\(run_point_double\(.*", "*arg_r = *arg_p;"),
    ],
)
def test_the_self_test_of_one_function_can_fail(only, old, new):
    directory = copy_of(curve=str(curve_file(TINY["weierstrass"])), only=(only,), targets=(NATIVE,))
    text, count = re.subn(old, new, (directory / "n.c").read_text())
    assert count == 1
    (directory / "n.c").write_text(text)
    run("gcc", *SOURCES, cwd=directory)
    done = subprocess.run("./a.out", cwd=directory, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and f"n_{only} failed on case" in done.stdout


@pytest.mark.parametrize(
    ("targets", "path"), [("c", "c"), ("x86_64", "x86-64"), ("x86-64, c", "x86-64"), ("adx,c", "adx")]
)
def test_each_choice_of_paths(targets, path):
    directory = copy_of(prime="2^61-1", targets=(targets,))
    path = "c" if path == "adx" != NATIVE else path
    assert f"on the {path} path" in self_test(directory)
    assert ecgen.load(directory).backend == path
    run("nasm", "-Werror", "-f", "elf64", "n_x86_64.asm", cwd=directory)
    results = audit_directory(directory, AuditScope(compilers=["gcc"], levels=[]))
    assert results and {each.status for each in results} == {"passed"}


@pytest.mark.parametrize("flag", ["-DECGEN_FORCE_C", "--target=riscv64"])
def test_a_build_with_no_path_stops(flag):
    directory, _ = generated(prime="2^61-1", name="n", targets=("x86_64",))
    command = ["clang", flag, "-ffreestanding", "-fsyntax-only", directory / "n.c"]
    assert "with --target c" in subprocess.run(command, capture_output=True, text=True, check=False).stderr
    with pytest.raises(ecgen.InputError, match="n has no c path"):
        ecgen.load(directory, backend="c")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "fe_mull"}, "'fe_mull' matches no function of p61_1; did you mean fe_mul or"),
        ({"only": ["fe_mul", "FE_SQR"]}, "did you mean fe_sqr"),
        ({"only": "ecdh"}, "choose from fe_add, "),
        ({"only": ""}, "'' matches no function"),
        ({"only": "backend"}, "no arithmetic"),
        ({"target": "arm"}, "choose from .*adx, x86-64"),
        ({"optimize": "small"}, "choose speed or size"),
    ],
)
def test_refusals(tmp_path, options, message):
    with pytest.raises(ecgen.InputError, match=message):
        ecgen.generate("2^61-1", out=tmp_path / "x", **options)
    assert not list(tmp_path.iterdir())


def test_load_names_what_it_misses():
    field = ecgen.load(generated(prime="2^61-1", only=("fe_mul",))[0])
    assert field.fe_mul(2**60, 6) == 3
    with pytest.raises(AttributeError, match="generated with --only fe_mul, so add --only fe_add"):
        field.fe_add(1, 2)


def test_audit_and_bench_take_a_library_that_cannot_make_its_inputs():
    curve = str(curve_file(TINY["edwards"]))
    directory, _ = generated(curve=curve, only=("ecdh,point_add,scalar_mul",), targets=(NATIVE,))
    results = audit_directory(directory, AuditScope(compilers=["gcc"], levels=["2"]))
    assert {each.status for each in results} == {"passed"} and "constant time" in {
        each.check for each in results
    }
    timed = ("--only", "ecdh", "--only", "point_add", "--only", "scalar_mul", "--seconds", "0.1")
    done = run_ecgen("bench", "--curve", curve, "--target", "c", "--against", directory, *timed, "--json")
    result = json.loads(done.stdout)
    assert (result["path"], result["dispatch"], len(result["ratios"])) == ("c", False, 3)


@pytest.mark.cross
@pytest.mark.parametrize("only", ["ecdh", "fe_mul", "point_mul,scalar_neg"])
def test_a_crate_adds_what_its_types_need(only):
    directory = copy_of(curve=str(curve_file(TINY["weierstrass"])), only=(only,), bindings="rust")
    assert ("fe_from_bytes" in declared(directory)) == (only == "fe_mul")
    cargo("test", "--config", 'build.rustflags=["-Dwarnings"]', cwd=directory)


@pytest.mark.parametrize(
    "curve",
    [
        pytest.param(name, marks=pytest.mark.exhaustive if name != "montgomery" else ())
        for name in (*TINY, "curve25519", "secp256k1", "ted1271gls")
    ],
)
def test_a_library_made_for_size_is_right(curve):
    directory = copy_of(curve=str(curve_file(TINY[curve])) if curve in TINY else curve, optimize="size")
    assert ", 0 failed" in self_test(directory)
