"""`ecgen audit` passes a sound library, catches planted faults, and never passes a check that did not run."""

import json
import os
import shutil
from pathlib import Path

import pytest

from ecgen.audit import checks
from ecgen.audit.checks import AuditScope, audit_directory
from ecgen.formula.choices import Choices
from ecgen.prove.syntax.reader import Reader
from support.libraries import PATHS, generated, run_ecgen, unproved
from support.proofs import SUFFIXES, Copy

STEP = str(Path(__file__).parents[1] / "prove" / "step.mpl")
SMALL = {"prime": "2^127-1", "formulas": (STEP,), "choices": Choices(fuse="never"), "reserve": ("r15",)}
SMALL |= {"targets": PATHS}
ONE_BUILD = ("--path", "x86-64", "--compiler", "gcc", "--opt", "1")


def snapshot(directory):
    return {path: path.read_bytes() for path in directory.iterdir()}


def test_a_generated_library_passes_and_is_left_alone():
    directory, manifest = generated(**SMALL)
    before = snapshot(directory)
    done = run_ecgen(
        "audit", directory, "--json", "--opt", "2", *(x for each in PATHS for x in ("--path", each))
    )
    assert (done.returncode, done.stderr) == (0, "")
    result = json.loads(done.stdout)
    assert result["ok"] and {check["status"] for check in result["checks"]} == {"passed"}
    tainted = {
        each["build"]: each["covered"] for each in result["checks"] if each["check"] == "constant time"
    }
    assert set(tainted) == {f"{path}, {compiler} -O2" for path in PATHS for compiler in ("gcc", "clang")}
    constant_time = [name for name in manifest["functions"] if not name.endswith("_vartime")]
    assert tainted["c, gcc -O2"] == len(constant_time) < tainted["x86-64, gcc -O2"]
    assert snapshot(directory) == before


def test_a_curve_library_passes_with_its_scalars_and_points_tainted():
    directory, manifest = unproved(curve="ted1271gls", targets=("x86-64",))
    results = audit_directory(directory, AuditScope(["x86-64"], ["gcc"], ["1"]))
    assert {result.status for result in results} == {"passed"}
    covered = {result.check: result.covered for result in results}
    exempt = sum(name.endswith("_vartime") for name in manifest["functions"])
    assert covered["constant time"] == covered["ABI"] - exempt < covered["ABI"]


def test_a_library_may_be_named_like_the_harness():
    results = audit_directory(
        generated(prime="2^61-1", name="audit", targets=("c",))[0], AuditScope(["c"], ["gcc"], ["0"])
    )
    assert {result.status for result in results} == {"passed"}


@pytest.mark.exhaustive
@pytest.mark.parametrize("options", [{"prime": "2^255-19", "ext": 2}, {"prime": "p256", "formulas": (STEP,)}])
def test_every_compiler_and_level(options):
    results = audit_directory(generated(**options)[0], AuditScope(PATHS))
    assert {result.status for result in results} == {"passed"}
    assert sum(result.check == "constant time" for result in results) == 10 * len(PATHS)


def plant(library, kernel, nasm, gas):
    for suffix, lines in zip(SUFFIXES, (nasm, gas), strict=True):
        library.edit(suffix, f"x64_{kernel}", "endbr64", "endbr64\n" + lines.replace(" / ", "\n"))


def plant_in_c(library, function, statement):
    library.edit(".c", None, rf"^[\w ]+ {library.name}_{function}\([^;{{]*\{{", rf"\g<0> {statement}")


def findings_of(results):
    found = {}
    for check in results:
        for each in check["findings"]:
            found.setdefault((check["check"], each["function"].removeprefix("p127_1_")), each["reason"])
    return found


@pytest.fixture(scope="module")
def planted():
    """Each fault is in a kernel or function that nothing else calls, so one audit shows them all."""
    library = Copy(**SMALL)
    plant(library, "fe_dblsub", "cmp qword [rsi], 5 / jz $+3 / nop", "cmpq $5, (%rsi) / jz .+3 / nop")
    plant(library, "fe_subsub", "not rbx", "not %rbx")
    plant(library, "fe_addsub", "not r15 / not r15", "not %r15 / not %r15")
    plant(library, "fe_sumdiff", "mov rax, [rdx+16]", "mov 16(%rdx), %rax")
    plant(library, "fe_sub2", "mov rax, [rdi-8]", "mov -8(%rdi), %rax")
    plant(library, "fe_mul2mul3", "not qword [rdx]", "notq (%rdx)")
    plant(library, "fe_subdblsub", "not qword [rsp+8]", "notq 8(%rsp)")
    plant(library, "fe_mul3div2", "call $+5 / pop rax", "call .+5 / pop %rax")
    library.edit(".asm", "x64_fe_cswap", "endbr64", "endbr64\nnot r12")
    library.edit(".S", None, r"\.quad 0x", ".quad 1 ^ 0x")
    plant_in_c(library, "fe_is_odd", "static volatile char table[4]; table[arg_a->limb[0] & 3] = 1;")
    plant_in_c(library, "fe_set_u64", "static volatile int seen; if (arg_x & 1) seen = 1;")
    plant_in_c(library, "fe_batch_inv", "if (arg_n == 0) arg_r[0].limb[0] = 0;")
    done = run_ecgen("audit", library.directory, "--json", *ONE_BUILD)
    return done, findings_of(json.loads(done.stdout)["checks"])


@pytest.mark.parametrize(
    ("check", "function", "reason"),
    [
        ("constant time", "fe_dblsub", "depends on a secret, in p127_1_x64_fe_dblsub"),
        ("constant time", "x64_fe_dblsub", "depends on a secret"),
        ("constant time", "fe_is_odd", "p127_1_fe_is_odd (p127_1.c:"),
        ("constant time", "fe_set_u64", "depends on a secret"),
        ("ABI", "fe_subsub", "does not keep rbx"),
        ("ABI", "x64_fe_subsub", "does not keep rbx"),
        ("ABI", "x64_fe_addsub", "changes the reserved register r15"),
        ("ABI", "x64_fe_subdblsub", "stores to its caller's frame"),
        ("ABI", "x64_fe_mul3div2", "misaligns the stack"),
        ("ABI", "x64_fe_cswap", "does not keep r12"),
        ("guard pages", "fe_sumdiff", "outside the 16 bytes of a, at byte 16"),
        ("guard pages", "fe_sub2", "outside the 16 bytes of r, at byte -8"),
        ("guard pages", "fe_mul2mul3", "stores to the input a"),
        ("guard pages", "fe_batch_inv", "outside the 0 bytes of r"),
        ("same code", "x64_fe_cswap", "`not r12` from NASM"),
        ("same code", "the constants", "from NASM"),
    ],
)
def test_a_planted_fault_is_caught(planted, check, function, reason):
    assert reason in planted[1][check, function]


def test_faults_fail_the_audit_and_leave_other_functions_unblamed(planted):
    done, findings = planted
    assert done.returncode == 1 and json.loads(done.stdout)["ok"] is False
    assert "ABI: p127_1_fe_subsub: does not keep rbx [x86-64, gcc -O2, GAS" in done.stderr
    assert not {"fe_add", "fe_mul", "fe_inv", "step", "x64_script_step"} & {
        function for _, function in findings
    }


@pytest.mark.parametrize(
    ("suffix", "path", "unseen", "blamed"),
    [
        (".asm", "x86-64", ("endbr64", "endbr64\nclc"), "n_x64_fe_mul"),
        (".S", "x86-64", (r"8\(%rsi\)", "16(%rsi)"), "n_x64_fe_mul"),
        (".S", "x86-64", (r"\.quad 0x", ".quad 1 ^ 0x"), "n_constants"),
        (".S", "x86-64", (r"^ECGEN_END .*", r"\g<0>\nret"), "address 0x"),
        ("_aarch64.S", "aarch64", (r"#16\]", "#32]"), "n_aarch64_fe_mul"),
        ("_aarch64.S", "aarch64", (r"^\tret\b", "cbz x3, 1f\n1: ret"), "n_aarch64_fe_mul"),
        ("_aarch64.S", "aarch64", (r"ECGEN_OFFSET\(\w+\)", r"\g<0>+8"), "n_aarch64_fe_mul"),
        ("_aarch64.S", "aarch64", (r"\.quad 0x", ".quad 1 ^ 0x"), "n_constants"),
    ],
)
def test_an_object_must_hold_what_the_prover_read(monkeypatch, suffix, path, unseen, blamed):
    """No known text fools the readers, so here they are made to miss an edit."""
    library = Copy(prime="bn254", name="n", only=("fe_mul",), targets=("x86-64", "aarch64"))
    read, original = Reader.read, library.file(suffix).read_text()
    library.edit(suffix, "aarch64_fe_mul" if path == "aarch64" else "x64_fe_mul", *unseen)
    edited = library.file(suffix).read_text()
    monkeypatch.setattr(Reader, "read", lambda self, text: read(self, original if text == edited else text))
    monkeypatch.setattr(checks, "_native", lambda *_: [])
    results = [
        x for x in audit_directory(library.directory, AuditScope([path], levels=[])) if x.check == "as proved"
    ]
    assert len(results) == (2 if path == "aarch64" else 3)
    for result in results:
        is_of_the_edit = result.build.split(",")[0].endswith(suffix.lstrip("_"))
        assert result.status == ("failed" if is_of_the_edit else "passed")
        assert all(finding.function.startswith(blamed) for finding in result.findings)


@pytest.mark.parametrize("curve", ["curve25519", pytest.param("p256", marks=pytest.mark.exhaustive)])
def test_every_instruction_that_is_generated_disassembles_as_it_was_proved(monkeypatch, curve):
    monkeypatch.setattr(checks, "_native", lambda *_: [])
    results = audit_directory(generated(curve=curve)[0], AuditScope(["x86-64", "aarch64"], ["clang"], []))
    assert [(result.status, result.findings) for result in results] == 4 * [("passed", [])]


POINTS_H = """
typedef struct { uint64_t word[3]; } p127_1_point;
void p127_1_point_generator(p127_1_point *r);
int p127_1_point_to_bytes(uint8_t *xy, const p127_1_point *p);
int p127_1_point_from_bytes(p127_1_point *r, const uint8_t *xy);
int p127_1_ecdh(const uint8_t *k, const uint8_t *xy);
int p127_1_point_mul_vartime(const uint8_t *k);
"""
POINTS_C = """
#ifndef ECGEN_DECLASSIFY
#define ECGEN_DECLASSIFY(address, size)
#endif
static volatile int sink;
void p127_1_point_generator(p127_1_point *r) { r->word[2] = 7; }
int p127_1_point_to_bytes(uint8_t *xy, const p127_1_point *p) { xy[0] = xy[4] = (uint8_t)p->word[2]; return 1; }
int p127_1_point_from_bytes(p127_1_point *r, const uint8_t *xy)
{
    int valid = (xy[0] == 7) & (xy[4] == 7);
    ECGEN_DECLASSIFY(&valid, sizeof valid);
    if (valid) p127_1_point_generator(r);
    return valid;
}
int p127_1_ecdh(const uint8_t *k, const uint8_t *xy)
{
    p127_1_point p;
    if (!p127_1_point_from_bytes(&p, xy)) return 0;
    if (k[0] & 1) sink = 1;
    return 1;
}
int p127_1_point_mul_vartime(const uint8_t *k) { if (k[0] & 1) sink = 1; return 1; }
"""


def test_points_are_valid_and_only_their_validity_is_public():
    """Toy points: the leak in ecdh lies behind a test that random bytes would not pass."""
    library = Copy(**SMALL)
    for suffix, text in ((".h", POINTS_H), (".c", POINTS_C)):
        library.file(suffix).write_text(library.file(suffix).read_text() + text)
    k, xy = ("k", "bytes", "input", 2), ("xy", "bytes", "input", 5)
    functions = {
        "point_generator": [("r", "point", "output", 1)],
        "point_to_bytes": [("xy", "bytes", "output", 5), ("p", "point", "input", 1)],
        "point_from_bytes": [("r", "point", "output", 1), xy],
        "ecdh": [k, xy],
        "point_mul_vartime": [k],
    }
    described = {
        f"p127_1_{name}": {
            "arguments": [
                dict(zip(("name", "kind", "role", "length"), argument, strict=True))
                | {"meaning": {"k": "scalar", "xy": "point"}.get(argument[0], "any")}
                for argument in arguments
            ],
            "contract": name,
            "returns": "void" if name == "point_generator" else "int",
            "constant_time": not name.endswith("_vartime"),
        }
        | {
            "signature": "",
            "inputs": [],
            "outputs": [],
            "kernels": [],
            "proved": False,
            "proof": "",
            "vector_paths": [],
        }
        for name, arguments in functions.items()
    }
    (library.directory / "manifest.json").write_text(json.dumps(library.manifest | {"functions": described}))
    done = run_ecgen("audit", library.directory, "--json", *ONE_BUILD)
    assert findings_of(json.loads(done.stdout)["checks"]).keys() == {("constant time", "ecdh")}


def test_a_missing_tool_is_named_and_its_checks_are_not_passed(tmp_path):
    for tool in ("gcc", "as", "ld"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    environment = os.environ | {"PATH": str(tmp_path)}
    done = run_ecgen("audit", generated(**SMALL)[0], "--path", "x86-64", "--json", env=environment)
    assert done.returncode == 2
    assert "apt-get install valgrind" in done.stderr and "apt-get install nasm" in done.stderr
    result = json.loads(done.stdout)
    passed = {(each["check"], each["build"]) for each in result["checks"] if each["status"] == "passed"}
    assert passed == {("ABI", "x86-64, gcc -O2, GAS"), ("guard pages", "x86-64, gcc -O2, GAS")}
    assert not result["ok"] and {each["status"] for each in result["checks"]} == {"passed", "not run"}


def test_a_library_that_does_not_build_or_ends_early_fails():
    library = Copy(**SMALL)
    plant_in_c(library, "fe_neg", "extern void _exit(int); _exit(0);")
    library.edit(".asm", "x64_fe_add", "endbr64", "add rax")
    done = run_ecgen("audit", library.directory, *ONE_BUILD)
    passed = [line.split()[:3] for line in done.stdout.splitlines() if line.endswith("passed")]
    assert done.returncode == 1 and passed == [["as", "proved", "x86_64.S,"]]  # that file is as it was
    assert "p127_1_fe_neg: was not run" in done.stderr and "nasm failed" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--path", "arm"], "choose from adx, x86-64, avx2, ifma, c, aarch64"),
        (["--opt", "9"], "choose from 0"),
        ([], "is missing"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    library = Copy(**SMALL)
    library.file(".c").unlink()
    done = run_ecgen("audit", library.directory, *arguments)
    assert done.returncode == 2 and message in done.stderr
