"""Lines and hints that lie off the main way of a proof are checked all the same."""

import copy

import pytest

from ecgen.errors import CheckError
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.library import SourceFile, prove_library
from ecgen.prove.routines.script import of_script
from support.packed import in_short_limbs
from support.proofs import Copy

SMALL = {"prime": "65521", "only": ("fe_sqr_n", "fe_to_bytes")}


def objection(library):
    with pytest.raises(CheckError) as failure:
        prove_library(library.manifest, lambda name: SourceFile(name, (library.directory / name).read_text()))
    return failure.value


@pytest.mark.parametrize("operation", ["fe_sqr_n", "fe_to_bytes"])
@pytest.mark.parametrize(
    ("suffix", "path", "skipped"),
    [
        (".asm", "x64", "mov eax, 0 / cmp rax, 0 / je .loop9 / %define ret / .loop9:"),
        (".S", "x64", "movl $0, %eax / cmpq $0, %rax / je 9f / .macro ret / .endm / 9:"),
        ("_aarch64.S", "aarch64", "mov x9, #0 / cbz x9, 9f / .data / 9:"),
    ],
)
def test_a_skipped_line_cannot_instruct_the_assembler(suffix, path, skipped, operation):
    library, lines = Copy(**SMALL), skipped.split(" / ")
    first = library.edit(suffix, f"{path}_{operation}", r"^\tret\b", "\n".join([*lines, "ret"]))
    error = objection(library)
    assert "never runs" in error.reason
    assert error.line == first + next(i for i, line in enumerate(lines) if line[0] in "%.")


def test_a_later_round_of_a_loop_may_not_align_an_address():
    """Only counts above 2 reach the `and`, whose result depends on where the stack starts."""
    library = Copy(**SMALL)
    square = f"mov [rsp+16], rax\nmov rdi, [rsp]\nmov rsi, [rsp]\ncall {library.name}_x64_fe_sqr\n"
    count = "mov rax, [rsp+16]\nadd rax, -1\ncmp rax, 0\nje .loop1\n"
    again = "mov ecx, 0\ncmp rcx, 0\nje .loop2\n"
    aligned = "lea rcx, [rsp]\nand rcx, -64\n"
    loop = f"{square}{count}{again}.loop2:\n{square}{count}{aligned}{again}"
    library.edit(".asm", "x64_fe_sqr_n", r"^\.loop2:[\s\S]*?jne \.loop2\n", loop)
    assert "not shown to be like the next" in objection(library).reason


def test_a_loop_that_aligns_an_address_is_run_from_each_place_on_the_stack():
    """The address lies in the frame for two of the four."""
    library = Copy(**SMALL)
    library.edit(
        ".asm", "x64_fe_sqr_n", r"^\.loop2:\n", ".loop2:\nlea rcx, [rsp+16]\nand rcx, -64\nmov rcx, [rcx]\n"
    )
    assert "outside its frame" in objection(library).reason


def stage(kind, operation):
    manifest = copy.deepcopy(Copy(**SMALL).manifest)
    ports = (("r", "output", "element"), ("x", "input", kind))
    manifest["routines"]["stage"] = {
        "field": "fe",
        "arguments": [{"name": name, "role": role, "kind": own, "length": 1} for name, role, own in ports],
        "inputs": ["x"],
        "outputs": ["r"],
        "operations": [operation],
        "results": [1],
    }
    return of_script(StatedLibrary.read(manifest), "x64", "stage")


@pytest.mark.parametrize(
    ("sound", "unsound", "reason"),
    [
        (("bits", "bit 0 0"), ("element", "bit 0 0"), "no integer argument"),
        (("element", "pow 0 2"), ("element", "pow 0 -2"), "negative"),
    ],
)
def test_a_stage_is_a_function_of_its_inputs_residues(sound, unsound, reason):
    """Congruent elements differ in their bits, and a negative power would cancel against a factor of 0."""
    assert stage(*sound)
    with pytest.raises(NotProved, match=reason):
        stage(*unsound)


def test_a_kernel_with_a_judge_of_its_own_has_its_claims_checked():
    """Calls are held to their bounds along with the claims."""
    library = Copy(prime="65521", only=("fe_is_square",))
    library.edit(".asm", "x64_fe_shared_jacobi_signs", r"^\tret\b", ";@ let one = 1\n;@ one = 2\nret")
    assert "one = 2" in objection(library).reason


def test_a_vector_kernels_spill_address_fits_its_instruction():
    """NASM would cut the first offset to -2^31, and the store would land 4 GiB below the frame."""
    kernels = in_short_limbs("ladder", 2**255 - 19, 121666, "avx2")
    spill = "sub rsp, 32\nlea rax, [rsp+{0}]\nvpxor ymm0, ymm0, ymm0\nvmovdqu [rax-{0}], ymm0\nadd rsp, 32\n"
    body = kernels.bodies["ladder_enter"]
    kernels.prove("ladder_enter", spill.format(2**30) + body)
    with pytest.raises(CheckError, match="does not fit 32 bits"):
        kernels.prove("ladder_enter", spill.format(2**31) + body)


NAMESAKES = {
    "inv_start": "# outputs: s f d\ns := a; f := a; d := a;",
    "jacobi": "# inputs: a b[3]\n# outputs: s t[3]\ns := a; t := b;",
    "inv_finish": "out := a + b;",
}


def test_a_script_cannot_stand_in_for_a_kernel_of_inversion(tmp_path):
    """In a field this small one batch is enough, and the scripts take their namesakes' arguments."""
    for name, text in NAMESAKES.items():
        (tmp_path / f"{name}.mpl").write_text(text)
    scripts = tuple(str(tmp_path / f"{name}.mpl") for name in NAMESAKES)
    library = Copy(prime="8191", formulas=scripts, only=("fe_inv", *NAMESAKES))

    def call(operation, *offsets):
        registers = zip(("rdi", "rsi", "rdx", "rcx"), offsets, strict=False)
        lines = (f"lea {register}, [rsp+{offset}]\n" for register, offset in registers)
        return f"{''.join(lines)}call {library.name}_x64_script_{operation}\n"

    body = "sub rsp, 72\nmov [rsp], rdi\nmov rax, [rsi]\nmov [rsp+8], rax\n" + call(
        "inv_start", 16, 24, 32, 8
    )
    body += "".join(f"mov qword [rsp+{offset}], 0\n" for offset in (40, 48, 56))
    body += 3 * call("jacobi", 16, 40, 16, 40) + call("inv_finish", 8, 32, 16)
    body += "mov rdi, [rsp]\nmov rax, [rsp+8]\nmov [rdi], rax\nadd rsp, 72\nret"
    library.edit(".asm", "x64_fe_inv", r"^\tendbr64[\s\S]*?^\tret\b", body)
    assert "script_inv_start is not given" in objection(library).reason
