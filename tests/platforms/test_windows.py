"""Windows x64, built by MinGW-w64 or clang-cl, and run under Wine."""

import os
import re
import shutil
import subprocess

import pytest

from support.libraries import ROOT, VECTOR_PATHS, scratch
from support.programs import NATIVE, STRICT, copy_of, run, unproved_copy_of
from support.rust import cargo, require_target

pytestmark = [pytest.mark.cross, pytest.mark.xdist_group("wine")]  # so that only one worker sets Wine up
GCC = "x86_64-w64-mingw32-gcc"
ASSEMBLERS = {
    "nasm": ["nasm", "-Werror", "-f", "win64", "n_x86_64.asm"],
    "gas": [GCC, "-c", "n_x86_64.S"],
    "clang": ["clang", "-Werror", "--target=x86_64-w64-mingw32", "-c", "n_x86_64.S"],
}
WIDE_INPUTS = 70


@pytest.fixture(scope="module", autouse=True)
def wine():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WINEPREFIX", str(scratch()))
        patch.setenv("WINEDEBUG", "-all")
        patch.setenv("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=")
        # Wine's services would keep the pipes of the first test that started them open.
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        # The pipe closes even if pytest is killed. Both commands concern only the server of this prefix.
        end = ["sh", "-c", "read _; wineserver --kill; wineserver --wait"]
        with subprocess.Popen(end, stdin=subprocess.PIPE, start_new_session=True, **quiet):
            subprocess.run(["wineserver", "--persistent"], check=True, **quiet)
            subprocess.run(["wineboot", "--init"], check=True, **quiet)
            yield


@pytest.fixture(scope="module")
def wide():
    """A formula with many arguments on the stack, and a frame of more than a page."""
    script = scratch() / "wide.mpl"
    squares = [f"s{i}" for i in range(WIDE_INPUTS)]
    lines = [f"{s} := x{i}^2;" for i, s in enumerate(squares)]
    for output, order in (("Aout", squares), ("Bout", squares[::-1])):
        lines += [f"{output} := {order[0]};", *(f"{output} := {output}*{s} + {s};" for s in order[1:])]
    script.write_text("\n".join(lines))
    return copy_of(prime="2^506-45", formulas=(str(script),), keep_frame_pointer=True)


@pytest.mark.parametrize("assembler", ["nasm", "gas"])
def test_make_builds_a_curve_library_and_its_dll(assembler):
    library = unproved_copy_of(curve="p256")
    make = ["make", "check", f"CC={GCC}", "AR=x86_64-w64-mingw32-ar", "RUN=wine", f"ASM={assembler}"]
    assert f"on the {NATIVE} path" in run(*make, f"CFLAGS={' '.join(STRICT)}", cwd=library)
    run(GCC, "-o", "dynamic.exe", "n_test.c", "libn.dll", cwd=library)
    assert ", 0 failed" in run("wine", "dynamic.exe", cwd=library)


@pytest.mark.parametrize(("macro", "path"), [("X86_64", "x86-64"), ("C", "c")])
def test_the_other_paths(macro, path):
    library = unproved_copy_of(prime="2^255-19", ext=2, formulas=("ladder_textbook",))
    run(GCC, *STRICT, f"-DECGEN_FORCE_{macro}", "n_test.c", "n.c", "n_x86_64.S", cwd=library)
    assert f"on the {path} path" in run("wine", "a.exe", cwd=library)


@pytest.mark.parametrize("assembler", ASSEMBLERS)
def test_the_shim_passes_many_arguments_and_probes_a_deep_frame(wide, assembler):
    run(*ASSEMBLERS[assembler], "-o", "kernels.o", cwd=wide)
    run(GCC, "-DECGEN_FORCE_X86_64", "n_test.c", "n.c", "kernels.o", cwd=wide)
    assert ", 0 failed" in run("wine", "a.exe", cwd=wide)
    # Wine commits a stack in advance, so running cannot show a missing probe.
    code = run("x86_64-w64-mingw32-objdump", "-d", "kernels.o", cwd=wide)
    shim = code.partition("<win64_n_x64_script_wide>:")[2].partition("call")[0]
    assert re.findall(r"test +%rax,(\S*)\(%rsp\)", shim)[:2] == ["", "-0x1000"]


def stepped(library, assembler, kernel, arguments):
    run(*ASSEMBLERS[assembler], "-o", "kernels.o", cwd=library)
    defines = [f"-DKERNEL=win64_n_x64_{kernel}", f"-DARGUMENTS={','.join('x' * arguments)}"]
    run(GCC, "-O1", *defines, ROOT / "tests/platforms/unwind_windows.c", "kernels.o", cwd=library)
    return int(re.fullmatch(r"(\d+) steps, 0 failed\s*", run("wine", "a.exe", cwd=library))[1])


@pytest.mark.parametrize("assembler", ASSEMBLERS)
@pytest.mark.parametrize(
    ("kernel", "arguments"), [("fe_add", 3), ("fe2_mul", 3), ("script_ladder_textbook", 10), ("fe2_inv", 2)]
)
def test_windows_unwinds_from_every_instruction(assembler, kernel, arguments):
    library = unproved_copy_of(prime="2^255-19", ext=2, formulas=("ladder_textbook",))
    assert stepped(library, assembler, kernel, arguments) > 20


def test_windows_unwinds_from_a_deep_frame_with_a_frame_pointer(wide):
    assert stepped(wide, "nasm", "script_wide", WIDE_INPUTS + 2) > 1000


@pytest.mark.parametrize("path", VECTOR_PATHS)
@pytest.mark.parametrize(("compiler", "assembler"), [([GCC], "nasm"), (ASSEMBLERS["clang"][:3], "clang")])
def test_the_vector_paths_give_back_the_callers_registers(compiler, assembler, path):
    library = unproved_copy_of(curve="curve25519", only=("dh", "dh_public"))
    run(*ASSEMBLERS[assembler], "-o", "kernels.o", cwd=library)
    run(*compiler, *STRICT, f"-DECGEN_FORCE_{path.upper()}", "-c", "n.c", cwd=library)
    for source, said in (
        ("n_test.c", ", 0 failed"),
        (ROOT / "tests/platforms/vectors_windows.c", f"{path}: kept"),
    ):
        run(GCC, "-I.", source, "n.o", "kernels.o", cwd=library)
        assert said in run("wine", "a.exe", cwd=library)


# clang-cl, with the headers of neither Microsoft nor MinGW. Without its own macros it stands in for cl.exe.
CLANG_CL = [
    "clang",
    "--driver-mode=cl",
    "--target=x86_64-pc-windows-msvc",
    "/O2",
    "/W4",
    "/WX",
    "/GS-",
    "/Zl",
]
CLANG_CL += ["/clang:-ffreestanding", "/c"]
AS_CL_EXE = [f"/U{macro}" for macro in ("__clang__", "__x86_64__", "__SIZEOF_INT128__", "__OPTIMIZE__")]
INTRINSICS = """#include <stdint.h>
uint64_t _umul128(uint64_t, uint64_t, uint64_t *);
#define __cpuidex(r, leaf, sub) \
    __asm__("cpuid" : "=a"((r)[0]), "=b"((r)[1]), "=c"((r)[2]), "=d"((r)[3]) : "a"(leaf), "c"(sub))
#define _addcarry_u64 __builtin_ia32_addcarryx_u64
#define _subborrow_u64 __builtin_ia32_subborrow_u64
"""


def run_with(library, *files):
    """MinGW brings the C runtime. Its probe of the stack has another name than Microsoft's."""
    (library / "probe.s").write_text(".globl __chkstk\n__chkstk: jmp ___chkstk_ms\n")
    run(GCC, "-O1", "-I.", "probe.s", *files, cwd=library)
    return run("wine", "a.exe", cwd=library)


def test_clang_cl_takes_the_assembly():
    library = unproved_copy_of(curve="curve25519", only=("dh", "fe_pow"))
    run(*CLANG_CL, "n.c", "n_x86_64.S", "n_aarch64.S", cwd=library)
    assert f"on the {NATIVE} path" in run_with(library, "n_test.c", "n.obj", "n_x86_64.obj")
    link = [
        "lld-link",
        "/dll",
        "/noentry",
        "/opt:ref",
        "/export:n_fe_pow",
        "/lldmap:kept",
        "/force:unresolved",
    ]
    run(*link, "n.obj", "n_x86_64.obj", "n_aarch64.obj", cwd=library)
    kept = (library / "kept").read_text()
    assert "n_x64_fe_mul" in kept and "n_x64_dh" not in kept
    assert kept.count("n_x86_64.obj:(.pdata)") == len(re.findall(r"n_x86_64.obj:\(.text\)\n.* \w*n_", kept))


@pytest.mark.parametrize(("macros", "path"), [(["/DECGEN_WITH_NASM"], NATIVE), ([], "c")])
def test_the_code_for_cl_exe_runs(macros, path):
    library = unproved_copy_of(curve="curve25519", only=("dh", "fe_pow"))
    (library / "intrin.h").write_text(INTRINSICS)
    run(*ASSEMBLERS["nasm"], "-o", "kernels.o", cwd=library)
    run(*CLANG_CL, *AS_CL_EXE, *macros, "/I.", "-Wno-unused-function", "n.c", cwd=library)
    assert f"on the {path} path" in run_with(library, "n_test.c", "n.obj", "kernels.o")


def test_cmake_gives_clang_cl_the_assembly():
    library = unproved_copy_of(prime="2^127-1", only=("fe_mul",))
    (compiler := library / "clang-cl").symlink_to(shutil.which("clang"))
    settings = {
        "SYSTEM_NAME": "Windows",
        "C_COMPILER": compiler,
        "C_FLAGS": "/clang:-ffreestanding",
        "AR": shutil.which("llvm-lib"),
        "RC_COMPILER": shutil.which("llvm-rc"),
        "TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
    }
    run("cmake", "-B", "build", *(f"-DCMAKE_{key}={value}" for key, value in settings.items()), cwd=library)
    run("cmake", "--build", "build", "--target", "n", cwd=library)
    assert " T win64_n_adx_fe_mul" in run("llvm-nm", "build/n.lib", cwd=library)


@pytest.mark.parametrize("path", ["X86_64", *(path.upper() for path in VECTOR_PATHS)])
@pytest.mark.parametrize("compiler", [[GCC, "-O2", "-c", "-o", "n.obj"], CLANG_CL], ids=["mingw", "clang-cl"])
def test_the_wipe_reaches_below_the_shim(compiler, path):
    library = unproved_copy_of(curve="curve25519", only=("dh", "fe_pow"))
    run(*compiler, f"-DECGEN_FORCE_{path}", "n.c", cwd=library)
    program = ROOT / "tests/platforms/leftovers_windows.c"
    assert run_with(library, program, "n.obj", "n_x86_64.S") == "0 differ, the lowest is c3"


def test_rusts_msvc_target_takes_the_assembly():
    """clang stands in for cl.exe. The program has no C runtime, so it finds no ADX and takes the plain path.

    Parts of `core` that never run would need that runtime, so the linker lets missing symbols pass.
    """
    target = "x86_64-pc-windows-msvc"
    require_target(target)
    crate = unproved_copy_of(
        prime="bn254", only=("fe_mul,fe_inv",), targets=("adx,x86-64,c",), bindings="rust", name="n"
    )
    (crate / "clang-cl").symlink_to(shutil.which("clang"))
    (crate / "examples").mkdir()
    shutil.copy(ROOT / "tests" / "platforms" / "rust" / "bare_windows.rs", crate / "examples" / "bare.rs")
    tools = {"CC": str(crate / "clang-cl"), "AR": "llvm-lib", "CFLAGS": "/GS- /Zl -Xclang -ffreestanding"}
    environment = os.environ | {f"{tool}_{target}": value for tool, value in tools.items()}
    link = (
        "-Clinker=lld-link",
        "-Clink-args=/entry:start /subsystem:console /nodefaultlib /force:unresolved",
        "-Cpanic=abort",
    )
    program = crate / "bare.exe"
    built = ("--release", "--target", target, "--example", "bare", "--", *link, f"-Clink-arg=/out:{program}")
    cargo("rustc", *built, cwd=crate, env=environment)
    run("wine", program)
