"""`ecgen prove` on a directory that was edited so as to pass with wrong code.

A digest shows most such edits. Anyone can compute a digest again, so the edits of the manifest here do that too.
"""

import copy
import json
import re

import pytest

from ecgen.emit.proving import prove_directory
from ecgen.errors import EcgenError
from ecgen.manifest.digests import digest_of_manifest
from ecgen.prove.constants.files import check_lane_space
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.library import ProofError
from ecgen.prove.registry import specification_of
from support.curves import curve_file
from support.libraries import generated, run_ecgen
from support.proofs import SUFFIXES, Copy

FIELD = {"prime": "2^127-1", "name": "n", "only": ("fe_add", "fe_sub", "fe_mul", "fe_inv_vartime")}
EXTENSION = {"prime": "2^61-1", "ext": 2, "only": ("fe2_add",), "targets": ("x86-64",)}
WITH_GO = {"prime": "2^61-1", "name": "n", "only": ("fe_mul",), "bindings": "go,rust"}
MONTGOMERY = 'model = "montgomery"\nprime = 101\nA = 5\norder = 23\ncofactor = 4\n'
LADDER = {
    "curve": str(curve_file(MONTGOMERY)),
    "name": "n",
    "only": ("dh", "fe_sumdiff"),
    "targets": ("x86-64",),
}


def forge(library, change):
    change(manifest := copy.deepcopy(library.manifest))
    manifest["digest"] = digest_of_manifest(manifest)
    (library.directory / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize(
    ("suffix", "hidden"),
    [
        ("_aarch64.S", "lsr x6, x4, /**/#-1+/**/63"),
        ("_aarch64.S", "nop /**/#1 ; cbz x4, 1f ; 1: /**/"),
        ("_aarch64.S", "nop /**/ #1"),
        ("_aarch64.S", "mov x6, /* */ x4"),
        ("_aarch64.S", "# x ECGEN_PAGE((\nnop\n# ))"),
        ("_aarch64.S", "/* */ # x ECGEN_OFFSET\nnop"),
        ("_aarch64.S", "4294967297:"),
        (".S", "4294967297:"),
        (".S", "mov (%rsi), /**/ %rax"),
        (".S", "#NO_APP"),
        (".S", '# linux"\nclc\n# unix"'),
        (".S", "# /**/ 2 ; not %rbx"),
        ("_aarch64.S", '# unix"\nnop\n# unix"'),
        (".S", "nop /* never closed" + "\nnop" * 3),
        (".asm", f"mov rax, [rel n_constants{'_' * 5000}]"),
    ],
)
def test_text_that_an_assembler_may_read_otherwise_is_refused(suffix, hidden):
    library = Copy(**FIELD)
    line = library.edit(
        suffix, "aarch64_fe_add" if "aarch64" in suffix else "x64_fe_add", r"^\tret\b", f"{hidden}\nret"
    )
    with pytest.raises(ProofError) as caught:
        prove_directory(library.directory)
    assert caught.value.file.endswith(suffix)
    assert caught.value.line == line or "never closed" in hidden


def test_every_file_that_the_prover_cannot_judge_is_held_to_its_digest():
    library = Copy(**WITH_GO)
    judged = {name for name in library.manifest["files"] if re.search(r"(64\.(S|asm)|kernels_\w+\.s)$", name)}
    assert len(judged) == 5
    for name in judged:
        (library.directory / name).write_text((library.directory / name).read_text() + "\n\n")
    assert prove_directory(library.directory)
    for name in library.manifest["files"].keys() - judged:
        text = (library.directory / name).read_text()
        (library.directory / name).write_text(text + "\n")
        with pytest.raises(ProofError, match=rf"{re.escape(name)}:1: .*differs from its digest"):
            prove_directory(library.directory)
        (library.directory / name).write_text(text)
    (library.directory / "manifest.json").write_text(
        json.dumps(library.manifest | {"sizes": {"assembly": {}, "tables": 0}})
    )
    with pytest.raises(ProofError, match=r"manifest\.json:1: .*differs from its digest"):
        prove_directory(library.directory)


@pytest.mark.parametrize(
    "name", ["extra.S", ".hidden.s", "n.ASM", "go/more_amd64.s", "go/textflag.h", "go/x.syso"]
)
def test_a_file_that_a_build_would_take_unread_is_refused(name):
    library = Copy(**WITH_GO)
    (library.directory / name).write_text("")
    with pytest.raises(ProofError, match=rf"{re.escape(name)}:1: .*a build would take"):
        prove_directory(library.directory)


def test_go_assembly_of_another_library_is_refused_though_its_kernels_are_right():
    file = (library := Copy(**WITH_GO)).directory / "go/kernels_arm64.s"
    file.write_text(re.sub(r"assemblyOf_\w+", "assemblyOf_0123456789abcdef", file.read_text()))
    with pytest.raises(ProofError, match=r"kernels_arm64\.s:1: .*two libraries"):
        prove_directory(library.directory)


def without_aarch64(manifest):
    manifest["paths"].remove("aarch64")
    manifest["kernels"] = {
        name: kernel for name, kernel in manifest["kernels"].items() if "aarch64" not in name
    }
    for function in manifest["functions"].values():
        function["kernels"] = [name for name in function["kernels"] if "aarch64" not in name]


def without_its_file(manifest):
    without_aarch64(manifest)
    del manifest["files"]["n_aarch64.S"]


SUBTRACTION = {
    "field": "fe",
    "inputs": ["a", "b"],
    "outputs": ["r"],
    "operations": ["sub 0 1"],
    "results": [2],
}
AS_A_ROUTINE = {
    "kind": "script",
    "arguments": [
        {"name": name, "role": role, "kind": "element", "length": 1}
        for name, role in (("r", "output"), ("a", "input"), ("b", "input"))
    ],
    **{member: SUBTRACTION[member] for member in ("field", "operations", "results")},
}
MULTIPLYING = {"kernels": ["n_x64_fe_mul", "n_aarch64_fe_mul"], "proved": True}


@pytest.mark.parametrize(
    ("options", "change", "reason"),
    [
        (FIELD, without_aarch64, "the manifest does not list it"),
        (FIELD, without_its_file, "a build would take"),
        (FIELD, lambda m: m.update(kernels={}), "the manifest does not list it"),
        (FIELD, lambda m: m["formulas"].update(fe_add=SUBTRACTION), "a specification of its own"),
        (FIELD, lambda m: m["routines"].update(fe_add=AS_A_ROUTINE), "a specification of its own"),
        (FIELD, lambda m: m["routines"].update(fe_add=SUBTRACTION), "damaged .*`kind`"),
        (
            FIELD,
            lambda m: m["formulas"].update(f=SUBTRACTION | {"operations": ["sub a"]}),
            "damaged .*operations",
        ),
        (LADDER, lambda m: m["routines"]["dh"].update(rfc_7748="no"), "damaged .*rfc_7748"),
        (LADDER, lambda m: m["curve"]["roles"]["double"].pop("is_tied"), "damaged .*is_tied"),
        (
            FIELD,
            lambda m: m["functions"]["n_fe_inv_vartime"].update(MULTIPLYING),
            "another function's kernels",
        ),
        (
            FIELD,
            lambda m: m["functions"]["n_fe_inv_vartime"].update(MULTIPLYING, formula="fe_mul"),
            "no script",
        ),
        (FIELD, lambda m: m["functions"]["n_fe_inv_vartime"].update(proved=True), "not every path"),
        (FIELD, lambda m: m.update(lacks=["the check of the constants in its C"]), "is damaged"),
        (FIELD, lambda m: m["plan"]["fe"].update(bound="0x0"), "leaves out some"),
        (FIELD, lambda m: m["plan"].update(point=m["plan"]["fe"]), "no field point"),
        (EXTENSION, lambda m: m["plan"]["fe2"].update(radix="0x2"), "not stored like"),
        (EXTENSION, lambda m: m["plan"]["fe2"].update(i_squared=4), "4 is a square modulo p"),
        (FIELD, lambda m: m.update(format_version=1), "is damaged"),
        (WITH_GO, lambda m: m["arguments"].pop("bindings"), "a build would take"),
        (LADDER, lambda m: m["paths"].append("aarch64"), "not every path"),
        (LADDER, lambda m: m["curve"]["coefficients"].update(A=["0x6"]), "not the step"),
        (LADDER, lambda m: m["curve"]["dh"].update(clamp_low_bits=1), "steps in a row"),
        (LADDER, lambda m: m["routines"]["dh"].update(rfc_7748=False), "not every path"),
    ],
)
def test_a_manifest_cannot_leave_things_out_or_claim_more(options, change, reason):
    library = Copy(**options)
    forge(library, change)
    with pytest.raises(EcgenError, match=reason):
        prove_directory(library.directory)


def test_a_manifest_cannot_give_the_ladders_meaning_to_another_name():
    manifest = copy.deepcopy(generated(**LADDER)[1])
    manifest["routines"]["point_mul"] = manifest["routines"]["dh"]
    assert specification_of(StatedLibrary.read(manifest), "x64", "dh")
    assert not specification_of(StatedLibrary.read(manifest), "x64", "point_mul")


def test_a_loop_around_formulas_that_are_taken_on_trust_calls_those_formulas():
    library = Copy(**LADDER)

    def on_trust(manifest):
        manifest["routines"]["dh"]["rfc_7748"] = manifest["functions"]["n_dh"]["proved"] = False

    forge(library, on_trust)
    assert prove_directory(library.directory)["n_x64_dh"] == "loop"
    for suffix in SUFFIXES:
        library.file(suffix).write_text(library.file(suffix).read_text().replace("role_double", "role_other"))

    def with_another_doubling(manifest):
        on_trust(manifest)
        manifest["formulas"]["role_other"] = manifest["formulas"].pop("role_double")
        manifest["kernels"]["n_x64_role_other"] = manifest["kernels"].pop("n_x64_role_double")

    forge(library, with_another_doubling)
    with pytest.raises(ProofError, match="n_x64_dh is not proved"):
        prove_directory(library.directory)


@pytest.mark.parametrize(("step", "what"), [("park", "a sum"), ("lift", "an entry")])
def test_a_vector_kernel_cannot_be_given_more_room_than_c_has(step, what):
    library = Copy(curve="ed25519", name="n", only=("point_mul_vartime",), targets=("avx2",))
    source = library.file(".c").read_text()
    check_lane_space(StatedLibrary.read(library.manifest), source)
    library.manifest = copy.deepcopy(library.manifest)
    loop = library.manifest["lanes"]["avx2"]["sums"]
    record = loop["records"][loop["steps"][step]["result"]]
    loop["records"]["larger"] = record | {"part_words": record["part_words"] + 1}
    loop["steps"][step]["result"] = "larger"
    with pytest.raises(NotProved, match=f"{what} in lanes is smaller"):
        check_lane_space(StatedLibrary.read(library.manifest), source)


def test_the_output_states_what_was_proved():
    library = Copy(**LADDER)
    forge(library, lambda manifest: manifest["curve"].update(name="curve25519", equation="A = 486662"))
    said = run_ecgen("prove", library.directory).stdout
    assert "Paths: x86-64.\nPrime of fe: 0x65.\n" in said
    assert "Curve: v^2 = u^3 + Au^2 + u, with A = 5, order 23, cofactor 4, " in said
    assert "25519" not in said and "486662" not in said


def test_a_library_with_no_assembly_is_not_called_proved():
    done = run_ecgen("prove", Copy(**FIELD, targets=("c",)).directory)
    assert done.stdout.startswith("Nothing is proved") and "0 of 4 functions" in done.stdout
