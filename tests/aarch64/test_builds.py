"""N_aarch64.S in the builds that users make, on Linux under qemu and for macOS by cross-compiler."""

import platform
import re
import subprocess
from pathlib import Path

import pytest

import ecgen
from ecgen.audit.checks import AuditScope, audit_directory
from ecgen.formula.choices import Choices
from ecgen.toolchain import directory as directories
from support.emulated import COMPILER
from support.libraries import generated, scratch
from support.programs import STRICT, copy_of, run

SMALL = {"prime": "bn254", "only": ("fe_mul", "fe_sqr_n")}
QEMU = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")
MACOS = ("clang", "--target=arm64-apple-macos11")


def test_the_makefile_picks_it():
    library = copy_of(**SMALL)
    settings = (
        f"CC={COMPILER}",
        "AR=aarch64-linux-gnu-ar",
        f"RUN={' '.join(QEMU)}",
        f"CFLAGS={' '.join(STRICT)}",
    )
    strict = "LDFLAGS=-Wl,-z,text -Wl,--fatal-warnings"
    assert "on the aarch64 path" in run("make", "check", *settings, strict, cwd=library)
    assert "n_aarch64" not in run("aarch64-linux-gnu-nm", "-D", "libn.so", cwd=library)
    assert re.search(r"GNU_STACK.* RW ", run("readelf", "-lW", "libn.so", cwd=library))


def test_cmake_picks_it():
    library, build = copy_of(**SMALL), scratch()
    run("cmake", "-S", library, "-B", build, "-DCMAKE_SYSTEM_NAME=Linux", f"-DCMAKE_C_COMPILER={COMPILER}")
    run("cmake", "--build", build)
    assert "on the aarch64 path" in run(*QEMU, build / "n_test")


@pytest.mark.parametrize(
    ("compiler", "path"),
    [
        ((COMPILER, "n_aarch64.S", "n_x86_64.S"), "aarch64"),
        ((COMPILER, "-DECGEN_FORCE_C", "n_aarch64.S"), "c"),
        (("clang", "--target=aarch64-linux-gnu", "-Werror", "n_aarch64.S"), "aarch64"),
    ],
    ids=["the manual's line", "forced", "clang"],
)
def test_a_build_by_hand(compiler, path):
    library = copy_of(**SMALL)
    run(*compiler, "-o", "test", "n.c", "n_test.c", cwd=library)
    assert f"on the {path} path" in run(*QEMU, "./test", cwd=library)


def test_the_file_does_nothing_elsewhere():
    library = copy_of(**SMALL)
    run("cc", "-o", "test", "n.c", "n_test.c", "n_x86_64.S", "n_aarch64.S", cwd=library)
    assert "aarch64" not in run("./test", cwd=library) + run("nm", "test", cwd=library)


def test_a_library_of_this_path_alone_says_what_a_build_lacks():
    library = copy_of(**SMALL, targets=("aarch64",))
    done = subprocess.run(["cc", "-c", "n.c"], cwd=library, capture_output=True, text=True, check=False)
    assert done.returncode and "little-endian AArch64" in done.stderr
    with pytest.raises(ecgen.InputError, match="runs none of"):
        ecgen.load(library)
    results = audit_directory(library, AuditScope())
    assert {(result.check, result.status) for result in results} == {("as proved", "passed")}


def test_each_entry_is_a_landing_pad_and_the_note_says_so():
    library = copy_of(**SMALL)
    run(COMPILER, "-c", "n_aarch64.S", cwd=library)
    assert "BTI, PAC" in run("readelf", "-n", "n_aarch64.o", cwd=library)
    code = run("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", "n_aarch64.o", cwd=library)
    assert set(re.findall(r">:\n +0:\t(\w+)", code)) == {"bti", "paciasp"}


@pytest.mark.parametrize("keep_frame_pointer", [False, True])
def test_a_fault_in_a_kernel_unwinds_through_signed_frames(keep_frame_pointer):
    script = scratch() / "twice.mpl"
    script.write_text("# inputs: a\nb := a^2; rout := b*b*a;\n")
    options = {"formulas": (str(script),), "choices": Choices(fuse="never"), "targets": ("aarch64",)}
    library = copy_of(prime="2^576-789", only=("twice",), keep_frame_pointer=keep_frame_pointer, **options)
    sources = (Path(__file__).with_name("unwind.c"), "n.c", "n_aarch64.S")
    run(COMPILER, "-O1", "-I.", "-o", "unwind", *sources, cwd=library)
    run(*QEMU, "-cpu", "max,pauth-impdef=on", "./unwind", cwd=library)


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"curve": "curve25519", "only": ("dh",)}, ("-O2", "-DFUNCTION=n_dh")),
        ({"prime": "bn254", "only": ("fe_inv", "fe_pow")}, ("-O2", "-DFUNCTION=n_fe_pow")),
        ({"prime": "bn254", "only": ("fe_inv", "fe_pow")}, ("-O0", "-DFUNCTION=n_fe_inv")),
        pytest.param(
            {"curve": "p256", "only": ("ecdh,point_generator,point_to_bytes",)},
            ("-O2", "-DFUNCTION=n_ecdh", "-DWITH_POINT"),
            marks=pytest.mark.exhaustive,
        ),
    ],
)
def test_no_secret_is_left_on_the_stack_or_in_a_register(options, flags):
    """The Cortex-A53 has no DIT, so setting it there would be an illegal instruction."""
    library, here = copy_of(**options, targets=("aarch64",)), Path(__file__).parent
    sources = (here / "leftovers.c", here.parent / "library" / "on_own_stack.S", "n.c", "n_aarch64.S")
    run(COMPILER, *flags, "-static", "-I.", "-o", "leftovers", *sources, cwd=library)
    run("qemu-aarch64", "-cpu", "cortex-a53", "./leftovers", cwd=library)


@pytest.mark.parametrize(("macros", "seen"), [((), "10 11 "), (("-DECGEN_NO_DIT",), "00 11 ")])
def test_a_function_with_a_loop_sets_dit_and_restores_it(macros, seen):
    library = copy_of(prime="bn254", only=("fe_inv", "fe_pow"), targets=("aarch64",))
    sources = (Path(__file__).with_name("dit.c"), "n.c", "n_aarch64.S")
    flags = ("-O2", "-march=armv8.4-a", "-static", "-I.", "-Wl,--wrap=n_aarch64_fe_inv")
    run(COMPILER, *flags, *macros, *sources, cwd=library)
    assert run("qemu-aarch64", "-cpu", "max,pauth-impdef=on", "./a.out", cwd=library) == seen


def test_load_knows_which_processor_runs_it(monkeypatch):
    directory, _ = generated(name="n", **SMALL)
    with pytest.raises(ecgen.InputError, match="cannot run the aarch64 path"):
        ecgen.load(directory, backend="aarch64")
    for machine, path in (("aarch64", "aarch64"), ("arm64", "aarch64"), ("riscv64", "c")):
        monkeypatch.setattr(platform, "machine", machine.__str__)
        assert directories.read_directory(directory).path_here() == path


@pytest.mark.cross
def test_macos_links_and_finds_its_constants():
    """It is not run."""
    library = copy_of(**SMALL)
    run(
        *MACOS,
        *STRICT,
        "-ffreestanding",
        "-fno-stack-protector",
        "-c",
        "n.c",
        "n_aarch64.S",
        cwd=library,
    )
    link = (*MACOS, "-fuse-ld=lld", "-nostdlib", "-dynamiclib", "-Wl,-undefined,dynamic_lookup,-dead_strip")
    run(*link, "-o", "libn.dylib", "n.o", "n_aarch64.o", cwd=library)
    assert not re.search(r"\b_?n_", run("llvm-nm", "-u", "libn.dylib", cwd=library))
    code = run("llvm-objdump", "-d", "--no-show-raw-insn", "libn.dylib", cwd=library)
    product = re.search(r"(?s)<_?n_aarch64_fe_mul>:\n(.*?)\bret", code)[1]
    page, offset = re.search(r"adrp\s+\w+, (\w+).*\n.*\badd\s+\w+, \w+, #(\w+)", product).groups()
    tables = re.findall(
        r"(\w+) \(__TEXT,__const\) .* n_constants", run("llvm-nm", "-m", "libn.dylib", cwd=library)
    )
    assert int(page, 0) + int(offset, 0) in [int(address, 16) for address in tables]


@pytest.mark.cross
def test_windows_on_arm_takes_the_c_path():
    library = copy_of(**SMALL)
    run(
        "clang",
        "--target=aarch64-w64-mingw32",
        "-ffreestanding",
        "-c",
        "n.c",
        "n_aarch64.S",
        cwd=library,
    )
    symbols = run("llvm-nm", "n.o", "n_aarch64.o", cwd=library)
    assert "n_fe_mul" in symbols and " n_aarch64_" not in symbols
