"""Other processors under qemu-user, and the platforms that can only be compiled for."""

import re

import pytest

from support.programs import STRICT, run, unproved_copy_of

pytestmark = pytest.mark.cross
MACOS = ["clang", "--target=x86_64-apple-macos11"]


@pytest.mark.parametrize("curve", ["p256", "curve25519", "ted1271gls"])
@pytest.mark.parametrize(
    ("triple", "emulator", "path"),
    [
        ("aarch64-linux-gnu", "qemu-aarch64", "aarch64"),
        ("powerpc-linux-gnu", "qemu-ppc", "c"),
    ],  # the second: 32 bits, big-endian
)
def test_the_makefile_picks_the_path_of_another_processor(triple, emulator, path, curve):
    settings = [f"CC={triple}-gcc", f"AR={triple}-ar", f"RUN={emulator} -L /usr/{triple}"]
    flags = [f"CFLAGS={' '.join(STRICT)}", "LDFLAGS=-Wl,-z,text"]
    assert f"on the {path} path" in run("make", "check", *settings, *flags, cwd=unproved_copy_of(curve=curve))


@pytest.mark.parametrize(
    "assemble",
    [[*MACOS, "-Werror", "-c", "n_x86_64.S"], ["nasm", "-Werror", "-f", "macho64", "n_x86_64.asm"]],
    ids=["clang", "nasm"],
)
def test_macos_links_and_holds_the_proved_instructions(assemble):
    library = unproved_copy_of(curve="p256")
    run(*assemble, "-o", "kernels.o", cwd=library)
    run(*MACOS, *STRICT, "-ffreestanding", "-fno-stack-protector", "-c", "n.c", cwd=library)
    # With no SDK, what libSystem would give stays undefined.
    link = [*MACOS, "-fuse-ld=lld", "-nostdlib", "-dynamiclib", "-Wl,-undefined,dynamic_lookup"]
    run(*link, "-o", "libn.dylib", "n.o", "kernels.o", cwd=library)
    assert not re.search(r"\b_?n_", run("llvm-nm", "-u", "libn.dylib", cwd=library))
    exported = run("llvm-objdump", "--macho", "--exports-trie", "libn.dylib", cwd=library)
    assert set(re.findall(r" _(n_\w+)", exported)) == set(
        re.findall(r"\b(n_\w+)\(", (library / "n.h").read_text())
    )

    symbols = run("llvm-nm", "-m", "libn.dylib", cwd=library)
    places = {
        name: place for place, name in re.findall(r"(\w+) \(__TEXT,__const\) .* (n_constants\w*)", symbols)
    }
    linked = run("llvm-objdump", "-d", "--no-show-raw-insn", "libn.dylib", cwd=library)
    source = (library / "n_x86_64.S").read_text()
    for kernel in ("n_adx_fe_mul", "n_x64_scalar_mul"):
        body = re.search(rf"<_?{kernel}>:\n(.*?)\bret", linked, re.DOTALL)[1]
        written = re.search(rf"^{kernel}:\n(.*?)^\tret\b", source, re.DOTALL | re.MULTILINE)[1]
        assert len(re.findall(r"^ +\w+:.*\n", body, re.MULTILINE)) == len(
            re.findall(r"^\t[a-z]", written, re.MULTILINE)
        )
        addresses = [int(address, 16) for address in re.findall(r"## 0x(\w+)", body)]
        assert addresses == [int(places[name], 16) for name in re.findall(r"n_constants\w+", written)]


@pytest.mark.parametrize(
    "assemble",
    [[*MACOS, "-Werror", "-c", "n_x86_64.S"], ["nasm", "-Werror", "-f", "macho64", "n_x86_64.asm"]],
    ids=["clang", "nasm"],
)
def test_macos_vector_code_reads_its_constants(assemble):
    """An immediate after an address changes its relocation."""
    library = unproved_copy_of(curve="curve25519", only=("dh",))
    run(*assemble, "-o", "kernels.o", cwd=library)
    run(*MACOS, "-fuse-ld=lld", "-nostdlib", "-dynamiclib", "-o", "libn.dylib", "kernels.o", cwd=library)
    symbols = re.findall(r"(\w+) . (n_constants_\w+)", run("llvm-nm", "libn.dylib", cwd=library))
    addresses = {name: int(address, 16) for address, name in symbols}
    linked = run("llvm-objdump", "-d", "--no-show-raw-insn", "libn.dylib", cwd=library)
    found = [int(address, 16) for address in re.findall(r"ymm.*## 0x(\w+)", linked)]
    written = re.findall(r"(n_constants_\w+)\(%rip\).*ymm", (library / "n_x86_64.S").read_text())
    assert found == [addresses[name] for name in written] and found
    assert not any(address % 32 for address in found)


@pytest.mark.parametrize("target", ["aarch64-pc-windows-msvc", "i686-pc-windows-msvc"])
def test_the_c_path_compiles_without_int128_or_variable_length_arrays(target):
    library = unproved_copy_of(curve="p256")
    flags = [*STRICT, "-Wvla", "-ffreestanding", "-DECGEN_NO_INT128"]
    run("clang", f"--target={target}", *flags, "-c", "n.c", "n_x86_64.S", cwd=library)
    assert "n_point_mul" in run("llvm-nm", "--defined-only", "n.o", cwd=library)
    assert "n_x64" not in run("llvm-nm", "n.o", "n_x86_64.o", cwd=library)


def test_freebsd_links_with_the_assembly():
    library = unproved_copy_of(curve="p256")
    run(
        "clang",
        "--target=x86_64-unknown-freebsd",
        "-c",
        "n_x86_64.S",
        "n.c",
        *STRICT,
        "-ffreestanding",
        "-fPIC",
        cwd=library,
    )
    run(
        "ld.lld",
        "-shared",
        "-z",
        "text",
        "--fatal-warnings",
        "-o",
        "libn.so",
        "n.o",
        "n_x86_64.o",
        cwd=library,
    )
    assert " t n_adx_fe_mul" in run("llvm-nm", "libn.so", cwd=library)
