"""The prover reads the Go assembly as it lies, entries included. None of this needs Go."""

import re

import pytest

from ecgen.prove.go.amd64 import AMD64
from ecgen.prove.go.arm64 import ARM64
from ecgen.prove.go.package import prove_architecture
from ecgen.prove.library import ProofError, SourceFile
from support.libraries import generated, run_ecgen, scratch

OPTIONS = {
    "prime": "bls12-381",
    "only": ("fe_mul,fe_batch_mul",),
    "targets": ("adx,x86-64,aarch64",),
    "bindings": "go",
}
WITH_VECTORS = {"curve": "curve25519", "only": ("dh",), "targets": ("avx2",), "bindings": "go"}


def prove_edited(dialect, pattern, replacement, ending=".s", options=OPTIONS):
    directory, manifest = generated(**options)

    def source(name):
        text = (directory / name).read_text()
        if name.endswith(ending):
            text, count = re.subn(pattern, replacement, text, count=1)
            assert count
        return SourceFile(name, text)

    prove_architecture(manifest, source, dialect)


@pytest.mark.parametrize(
    ("dialect", "pattern", "replacement", "reason"),
    [
        (AMD64, r"ADCQ", "ADDQ", "is not proved"),
        (AMD64, r"CMOVQCS", "CMOVQCC", "is not proved"),
        (AMD64, r"(DATA .*\$)0x\w+", r"\g<1>0x12345", "is not proved"),
        (AMD64, r"RODATA\|NOPTR", "NOPTR", "not understood"),
        (AMD64, r"(TEXT \w+<>\(SB\), )NOSPLIT\|NOFRAME", r"\g<1>0", "not understood"),
        (AMD64, r"(SUBQ \$\d+, R14\n)", r"\1MOVQ R14, AX\nSUBQ $64, AX\nMOVQ AX, R14\n", "may move only"),
        (AMD64, r"(SUBQ \$\d+, R14\n)", r"\1SUBQ $16, R14\nADDQ $16, R14\n", "its frame must be"),
        (AMD64, r"(SUBQ \$\d+, R14\n)", r"\1LEAQ 8(R14), AX\nANDQ $-16, AX\n", "only to a word"),
        (AMD64, r"(SUBQ \$\d+, R14\n)", r"\1MOVQ DI, 8(SP)\n", "`8(SP)` is not understood"),
        (AMD64, r"(SUBQ \$\d+, R14)\n", r"\1; BYTE $0xc3\n", "not understood"),
        (AMD64, r"\n\n(DATA)", r"\n#define ADCQ ADDQ\n\1", "not understood"),
        (AMD64, r"(NOSPLIT\|NOFRAME, \$0\n)", r"\1MOVQ DI, BP\n", "BP is not saved"),
        (AMD64, r"(NOSPLIT, \$(\d\d+)\n)", r"\1MOVQ DI, \2(SP)\n", "outside its frame"),
        (AMD64, r"(NOSPLIT, \$\d\d+\n)", r"\1MOVQ DI, (R14)\n", "may not use R14"),
        (AMD64, r"a1\+8\(FP\), SI", "a0+0(FP), SI", "`MOVQ a1+8(FP), SI` is expected"),
        (AMD64, r"JCS below", "JCC below", "`JCS below_adx` is expected"),
        (AMD64, r"\tXORL R13, R13\n", "", "`XORL R13, R13` is expected"),
        (AMD64, r"MOVL \$\d+, CX\nclear", "MOVL $1, CX\nclear", ", CX` is expected"),
        (AMD64, r"\tPXOR X7, X7\n", "", "`PXOR X7, X7` is expected"),
        (ARM64, r"\tSTP.P .*\n", "", "`STP.P (ZR, ZR), 16(R0)` is expected"),
        (AMD64, r"(below_adx:\n\tJMP \w+)_x64_", r"\1_adx_", "_x64_"),
        (AMD64, r"0, \$[1-9]\d*-", "0, $8-", "its frame must be"),
        (AMD64, r"TEXT ·asm_fe_mul(.+\n)+", "", "does not define"),
        (AMD64, r"\tMULQ (.*?) ", r"\tMULXQ \1, AX, DX ", "without BMI2 and ADX"),
        (ARM64, r"ADCS", "ADDS", "is not proved"),
        (ARM64, r"(CSEL \w+), (\w+), (\w+)", r"\1, \3, \2", "is not proved"),
        (ARM64, r"(SUB \$\d+, R26, R26\n)", r"\1MOVD R0, R27\n", "belongs to Go"),
        (ARM64, r"(SUB \$\d+, R26, R26\n)", r"\1AND $1, R1, ZR\n", "may take ZR"),
        (ARM64, r"ADD \$\d+, RSP", "ADD $16, RSP", "is expected"),
    ],
)
def test_a_wrong_edit_is_not_proved(dialect, pattern, replacement, reason):
    with pytest.raises(ProofError, match=re.escape(reason)):
        prove_edited(dialect, pattern, replacement)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("pattern", "replacement", "reason"),
    [
        (r"VPSUBQ (Y\d+), (Y\d+)", r"VPSUBQ \2, \1", "is not proved"),
        (r"VPADDQ Y\d+", "VPADDQ Y16", "IFMA"),
        (r"\tVZEROALL\n", "", "`VZEROALL` is expected"),
        (r"\$0x1fbf", "$0x1f80", "is expected"),
    ],
)
def test_a_wrong_edit_of_vector_code_is_not_proved(pattern, replacement, reason):
    with pytest.raises(ProofError, match=re.escape(reason)):
        prove_edited(AMD64, pattern, replacement, options=WITH_VECTORS)


def test_a_declaration_must_match_its_entry():
    with pytest.raises(ProofError, match="declared with 3 arguments and no result"):
        prove_edited(ARM64, r"(func asm_fe_mul\()a0 \S+ ", r"\1", ending=".go")


@pytest.mark.parametrize("dialect", [AMD64, ARM64])
def test_comments_tabs_and_line_ends_are_harmless(dialect):
    prove_edited(
        dialect, r"(?s).*", lambda whole: whole[0].replace("\t", "    ").replace("\n\n", "\r\n// é\r\n")
    )


def test_the_command_proves_the_package_as_it_lies():
    directory = scratch()
    arguments = ("--prime", "2^61-1", "--only", "fe_mul", "--bindings", "go", "--out", directory)
    assert run_ecgen(*arguments).returncode == 0
    assert "Proved the Go assembly" in run_ecgen("prove", directory).stdout
    file = directory / "go" / "kernels_arm64.s"
    file.write_text(file.read_text().replace("UMULH", "MUL"))
    refused = run_ecgen("prove", directory)
    assert refused.returncode == 1 and re.search(r"go/kernels_arm64\.s:\d+", refused.stderr)
    assert "go/kernels_arm64.s differs" in run_ecgen(*arguments, "--check").stderr
