"""The ways of linking and instrumenting that users' builds apply to every file."""

import platform
import re

import pytest

from support.libraries import ROOT
from support.programs import NATIVE, STRICT, run, unproved_copy_of

SOURCES = ["n.c", "n_x86_64.S"]
# The sanitizers' fixed address ranges clash with the randomisation of recent kernels.
WITHOUT_ASLR = ["setarch", platform.machine(), "-R"]


@pytest.fixture
def library():
    return unproved_copy_of(prime="2^127-1")


@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -static",
        "gcc -fPIE -static-pie",
        "gcc -fno-pie -no-pie",
        "gcc -flto -fPIE -pie",
        "gcc -fsanitize=address,undefined -fno-sanitize-recover=all",
        pytest.param("clang -flto -fuse-ld=lld", marks=pytest.mark.cross),
        pytest.param("clang -fsanitize=address,undefined -fno-sanitize-recover=all", marks=pytest.mark.cross),
    ],
)
def test_the_self_test_passes_with(library, compiler):
    run(*compiler.split(), *STRICT, "-Wl,-z,text,--fatal-warnings", "n_test.c", *SOURCES, cwd=library)
    assert f"on the {NATIVE} path" in run(*WITHOUT_ASLR, "./a.out", cwd=library)


def test_threads_may_race_on_the_first_call(library):
    program = ROOT / "tests/platforms/racing_threads.c"
    run("gcc", "-fsanitize=thread", "-pthread", "-I.", program, *SOURCES, cwd=library)
    assert run(*WITHOUT_ASLR, "./a.out", cwd=library) == f"8 right on the {NATIVE} path\n"


@pytest.mark.parametrize("assemble", ["cc -c n_x86_64.S", "nasm -Werror -f elf64 n_x86_64.asm"])
def test_the_kernels_keep_control_flow_protection_and_have_no_writable_data(library, assemble):
    run(*assemble.split(), "-o", "kernels.o", cwd=library)
    run("cc", "-fcf-protection", "-fPIC", "-c", "n.c", cwd=library)
    run("cc", "-shared", "-nostdlib", "-Wl,-z,cet-report=error", "n.o", "kernels.o", cwd=library)
    assert "IBT, SHSTK" in run("readelf", "-n", "a.out", cwd=library)
    assert set(re.findall(r" (\w) ", run("nm", "kernels.o", cwd=library))) <= set("TtRr")


@pytest.mark.parametrize(
    "flags",
    [
        "-fcf-protection -DECGEN_FORCE_C",
        "-fcf-protection -m32",
        "-fcf-protection -mx32",
        "--target=aarch64-linux-gnu -mbranch-protection=standard",
    ],
)
def test_an_empty_object_keeps_control_flow_protection(library, flags):
    def features(file):
        return set(re.search(r"[Ff]eature: (.*)", run("readelf", "-n", file, cwd=library))[1].split(", "))

    run("clang", *flags.split(), "-ffreestanding", "-c", *SOURCES, cwd=library)
    assert ".note.GNU-stack" in run("readelf", "-SW", "n_x86_64.o", cwd=library)
    if "aarch64" in flags:  # newer compilers add the guarded control stack, which older tools cannot name
        assert features("n_x86_64.o") - features("n.o") <= {"GCS", "<unknown: 4>"}
        assert len(features("n_x86_64.o")) == 3
    else:
        assert features("n_x86_64.o") == features("n.o")
    if output := {"-m32": "elf32", "-mx32": "elfx32"}.get(flags.split()[-1]):
        run("nasm", "-Werror", "-f", output, "n_x86_64.asm", cwd=library)
        assert features("n_x86_64.o") == features("n.o")


@pytest.mark.parametrize("name", ["n", "test"])
def test_cmake_builds_a_shared_library_with_clang_and_strict_flags(name):
    library = unproved_copy_of(name, prime="2^127-1")
    settings = ["-DCMAKE_C_COMPILER=clang", f"-DCMAKE_C_FLAGS={' '.join(STRICT)}", "-DBUILD_SHARED_LIBS=ON"]
    run("cmake", "-S", ".", "-B", "build", *settings, cwd=library)
    run("cmake", "--build", "build", cwd=library)
    assert (library / "build" / f"lib{name}.so").exists()
    assert f"on the {NATIVE} path" in run(f"build/{name}_test", cwd=library)


@pytest.mark.parametrize("hiding", ["CMAKE_C_VISIBILITY_PRESET=hidden", "CMAKE_C_FLAGS=-fvisibility=hidden"])
def test_cmake_exports_the_api_where_symbols_are_hidden_by_default(library, hiding):
    settings = [f"-D{hiding}", "-DBUILD_SHARED_LIBS=ON", "-DCMAKE_BUILD_TYPE=Debug"]
    run("cmake", "-S", ".", "-B", "build", *settings, cwd=library)
    run("cmake", "--build", "build", "--target", "n", cwd=library)
    exported = run("nm", "-D", "--defined-only", "-j", "build/libn.so", cwd=library).split()
    assert set(exported) == set(re.findall(r"\b(n_\w+)\(", (library / "n.h").read_text()))


@pytest.mark.cross
def test_the_c_path_suits_memory_sanitizer(library):
    run("clang", "-fsanitize=memory", "-DECGEN_FORCE_C", "n_test.c", *SOURCES, cwd=library)
    assert "on the c path" in run(*WITHOUT_ASLR, "./a.out", cwd=library)
