"""Generates real libraries, builds them, and calls them through ctypes."""

import atexit
import contextlib
import ctypes
import fcntl
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from ecgen.emit.generate import make_code, make_files
from ecgen.emit.manifest import draft_manifest
from ecgen.emit.output import write_directory
from ecgen.emit.render import render
from ecgen.library.options import Options
from ecgen.library.request import read_request
from ecgen.manifest.file import manifest_text
from ecgen.prove.core import run
from ecgen.toolchain.build import Toolchain, assemble_kernels
from support.emulated import EmulatedLibrary

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
WORD = 1 << 64
CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
HAS_ADX = {"adx", "bmi2"} <= CPU_FLAGS
VECTOR_PATHS = ("avx2", "ifma")[: HAS_ADX * ("avx2" in CPU_FLAGS) * (1 + ("avx512ifma" in CPU_FLAGS))]
PATHS = ("adx", "x86-64", "c") if HAS_ADX else ("x86-64", "c")
EMULATED = "aarch64"  # `Built` runs this path under qemu

needs_outside_files = pytest.mark.skipif(
    not (SHARED / "outside").is_dir(), reason="other people's files are not beside this checkout"
)
_MOST_INSTRUCTIONS = run.MOST_INSTRUCTIONS
_SCRATCH = tempfile.TemporaryDirectory(prefix="ecgen-tests-")


def scratch():
    return Path(tempfile.mkdtemp(dir=_SCRATCH.name))


def _environment():
    return {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}


_FIRST_ENVIRONMENT = _environment()


@functools.cache
def _command_server():
    command = [sys.executable, "-m", "support.command_server"]
    pipe = subprocess.PIPE
    server = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=ROOT / "tests")
    atexit.register(server.communicate)
    return server


def run_ecgen(*arguments, cwd=".", **options):
    """With a changed environment or an option of `subprocess.run`, it takes a new interpreter instead of a fork."""
    arguments = list(map(str, arguments))
    if options or _environment() != _FIRST_ENVIRONMENT:
        command = [sys.executable, "-m", "ecgen", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False, cwd=cwd, **options)
    server, folder = _command_server(), scratch()
    streams = {name: folder / name for name in ("stdout", "stderr")}
    request = {"arguments": arguments, "cwd": Path(cwd).absolute(), **streams}
    print(json.dumps(request, default=str), file=server.stdin, flush=True)
    status = int(server.stdout.readline())
    return subprocess.CompletedProcess(arguments, status, *(file.read_text() for file in streams.values()))


@contextlib.contextmanager
def shared_folder(key):
    """A path that is the same in every worker, for one of them at a time to look at and to fill."""
    name = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    folder = Path(os.environ.get("ECGEN_TEST_LIBRARIES", _SCRATCH.name), name)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


@functools.cache
def generated(**options):
    """The directory and the manifest. Treat both as read-only: tests share them."""
    checked = Options(**options)
    with shared_folder(checked) as directory:
        if not (directory / "manifest.json").exists():
            with pytest.MonkeyPatch.context() as patch:  # the tests of mutants lower this limit
                patch.setattr(run, "MOST_INSTRUCTIONS", _MOST_INSTRUCTIONS)
                made = make_files(read_request(checked))
            assert not any("could not be proved" in warning for warning in made.warnings), made.warnings
            write_directory(directory, made.files)
    return directory, json.loads((directory / "manifest.json").read_text())


@functools.cache
def unproved(**options):
    """Like `generated`, at half the cost. It is for kernels that another test proves, and for C alone."""
    checked = Options(**options)
    with shared_folder(("unproved", checked)) as directory:
        if not (directory / "manifest.json").exists():
            code = make_code(read_request(checked))
            files = render(*code)
            write_directory(directory, files | {"manifest.json": manifest_text(draft_manifest(*code, files))})
    return directory, json.loads((directory / "manifest.json").read_text())


def with_only(request, function):
    """`--only` has no part in reading a curve and its formulas, so a loop over functions reads them once."""
    return replace(request, options=replace(request.options, only=(function,)))


def _assembled(directory, name, toolchain):
    """No flag of the compiler changes the kernels, so all builds of one file share its object."""
    source = directory / f"{name}_x86_64.{'asm' if toolchain.assembler == 'nasm' else 'S'}"
    tool = "nasm" if toolchain.assembler == "nasm" else (toolchain.compiler, toolchain.path)
    with shared_folder((hashlib.sha256(source.read_bytes()).digest(), tool)) as file:
        if not file.exists():
            shutil.move(assemble_kernels(directory, name, scratch(), toolchain), file)
    return file


def _linked(directory, name, toolchain):
    """Tests that ask for the same build of the same text share it."""
    source, kernels = directory / f"{name}.c", _assembled(directory, name, toolchain)
    text = source.read_bytes() + source.with_suffix(".h").read_bytes()
    with shared_folder((hashlib.sha256(text).digest(), kernels, toolchain)) as file:
        if not file.exists():
            toolchain.compile("-shared", "-fPIC", "-o", file, source, kernels)
    return file


class Built:
    """One path of a library. `built.fe_mul` is the C function; pass it buffers and ctypes integers."""

    def __init__(self, directory, manifest, path, flags=("-O1",), compiler=None):
        self.manifest, self.name = manifest, manifest["name"]
        if path == EMULATED:
            self.library = EmulatedLibrary(directory, manifest, scratch(), flags)
            return
        toolchain = Toolchain(compiler, flags, "nasm" if path == "adx" else "gas", path)
        self.library = ctypes.CDLL(str(_linked(directory, self.name, toolchain)))
        self.backend.restype = ctypes.c_char_p
        if path in ("avx2", "ifma"):
            self.vector_backend.restype = ctypes.c_char_p
            assert (self.backend(), self.vector_backend()) == (b"adx", path.encode())
        else:
            assert self.backend() == path.encode()

    def __getattr__(self, function):
        setattr(self, function, found := getattr(self.library, f"{self.name}_{function}"))
        return found


class Elements:
    """Makes and reads elements of one type by their limbs, without the library's own conversions."""

    def __init__(self, manifest, kind="fe"):
        plan = manifest["plan"][kind]
        self.prime, self.radix, self.bound = (int(plan[key], 0) for key in ("prime", "radix", "bound"))
        self.limbs, self.degree = plan["limbs"], plan["degree"]
        self.unscale = pow(self.radix, -1, self.prime)

    def holding(self, stored):
        data = b"".join(part.to_bytes(8 * self.limbs, "little") for part in stored)
        return (ctypes.c_uint64 * (len(data) // 8)).from_buffer_copy(data)

    def blank(self):
        return self.holding([WORD**self.limbs // 3] * self.degree)

    def of(self, *parts):
        return self.holding([part * self.radix % self.prime for part in parts])

    def value(self, element):
        """The parts modulo p, after checking that each is within the public bound."""
        data, size = bytes(element), 8 * self.limbs
        stored = [int.from_bytes(data[i : i + size], "little") for i in range(0, len(data), size)]
        assert max(stored) <= self.bound
        return tuple(part * self.unscale % self.prime for part in stored)

    def edge(self, rng):
        return self.holding([edge_value(rng, self.bound, self.prime) for _ in range(self.degree)])


def edge_value(rng, bound, prime):
    """A number up to the bound, most often at an edge or made of limbs that are."""
    if rng.random() < 0.4:
        centre = rng.choice([0, bound, bound, prime, prime // 2, 1 << rng.randrange(bound.bit_length())])
        return min(bound, max(0, centre + rng.choice([0, 0, 1, -1, rng.randrange(-600, 600)])))
    limbs = -(-bound.bit_length() // 64)
    choices = [0, 1, WORD - 1, WORD - 1, WORD - 2, WORD // 2, WORD - rng.randrange(1, 600)]
    value = sum(rng.choice([*choices, rng.randrange(WORD)]) << 64 * i for i in range(limbs))
    value %= 1 << bound.bit_length()
    return (
        value
        if value <= bound
        else value >> 1
        if rng.random() < 0.5
        else value % (1 << bound.bit_length() - 1)
    )
