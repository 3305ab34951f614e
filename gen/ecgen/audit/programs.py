"""Links a library with the audit's driver, runs it, and reads what it says."""

import functools
import re
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from ecgen.audit.as_proved import assemble_for_aarch64
from ecgen.audit.cases import AuditCases
from ecgen.audit.results import Finding
from ecgen.errors import CheckError, MissingToolError
from ecgen.resources import resource_folder
from ecgen.toolchain.build import Toolchain, assemble_kernels
from ecgen.tools import require_tool

_HARNESS = resource_folder("harness") / "audit"
_LINE_NUMBERS = ("-gdwarf-4", "-g1")  # Valgrind 3.19 cannot read clang's DWARF 5
_DRIVER_GAVE_UP = 2
_HEADER_PACKAGES = {"setjmp.h": "libc6-dev", "valgrind/memcheck.h": "valgrind"}
_VALGRIND_OPTIONS = (
    "--tool=memcheck",
    "--command-line-only=yes",
    "--quiet",
    "--error-limit=no",
    "--vgdb=no",
    "--vex-guest-chase=no",  # following calls as it translates makes a curve's run half as long again
)


class Programs:
    """Builds the parts of the audit's programs in `scratch`, each once. Several threads may call its methods.

    A `tainted` part is built for Valgrind, with the secrets marked as undefined.
    """

    def __init__(self, directory: Path, cases: AuditCases, scratch: Path, compiler: str) -> None:
        self.directory, self.scratch = directory.resolve(), scratch
        self.cases, self.compiler = cases, compiler
        self._lock = threading.RLock()
        self._driver = functools.cache(self._compile_driver)
        self._table = functools.cache(self._compile_table)
        self._kernels = functools.cache(self._assemble)

    def _folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def _compile(self, toolchain: Toolchain, *arguments: str | Path) -> Path:
        target = self._folder() / "built"
        toolchain.compile("-o", target, *arguments)
        return target

    def _compile_driver(self, tainted: bool) -> list[Path]:
        toolchain = Toolchain(self.compiler, ("-O1", "-DAUDIT_VALGRIND") if tainted else ("-O1",))
        try:
            return [self._compile(toolchain, "-c", _HARNESS / name) for name in ("driver.c", "trampoline.S")]
        except CheckError as error:
            for header, package in _HEADER_PACKAGES.items():
                if header in str(error):
                    raise MissingToolError(
                        f"{header} is not installed; on Debian or Ubuntu: apt-get install {package}"
                    ) from None
            raise

    def _compile_table(self, path: str) -> Path:
        source = self._folder() / "cases.c"
        source.write_text(self.cases.table(), encoding="utf-8")
        toolchain = Toolchain(self.compiler, ("-O0",), path=path)
        return self._compile(
            toolchain, "-include", _HARNESS / "audit.h", "-iquote", self.directory, "-c", source
        )

    def _assemble(self, assembler: str) -> Path:
        toolchain = Toolchain(assembler="nasm") if assembler == "nasm" else Toolchain(assembler, ())
        return assemble_kernels(self.directory, self.cases.name, self._folder(), toolchain)

    def kernels(self, assembler: str) -> Path:
        """The object of the x86-64 kernels, by nasm or by this C compiler."""
        with self._lock:
            return self._kernels(assembler)

    def aarch64_kernels(self, compiler: str) -> Path:
        """clang assembles for any processor. Another compiler only preprocesses, for the GNU assembler."""
        source, toolchain = self.directory / f"{self.cases.name}_aarch64.S", Toolchain(compiler, ())
        if "clang" in compiler:
            return self._compile(toolchain, "--target=aarch64-linux-gnu", "-c", source)
        text = self._compile(toolchain, "-U__x86_64__", "-D__aarch64__", "-E", source)
        assemble_for_aarch64(text, text.with_name("kernels.o"))
        return text.with_name("kernels.o")

    def driver(self, tainted: bool) -> list[Path]:
        with self._lock:
            return self._driver(tainted)

    def library(self, path: str, compiler: str, level: str, tainted: bool) -> Path:
        flags = (*_LINE_NUMBERS, "-include", str(_HARNESS / "declassify.h")) if tainted else ()
        toolchain = Toolchain(compiler, (f"-O{level}", "-fPIC", *flags), path=path)
        return self._compile(toolchain, "-c", self.directory / f"{self.cases.name}.c")

    def link(self, library: Path, path: str, assembler: str, tainted: bool) -> Path:
        with self._lock:
            table = self._table(path)
        kernels = [] if path == "c" else [self.kernels(assembler)]
        return self._compile(Toolchain(self.compiler, ()), *self.driver(tainted), table, library, *kernels)


def run_tainted(program: Path, path: str, expected: Sequence[str]) -> list[Finding]:
    """The driver marks secrets as undefined, so Valgrind reports each branch or address that depends on one."""
    log = program.with_name("valgrind.log")
    command = [require_tool("valgrind", "valgrind"), *_VALGRIND_OPTIONS, f"--log-file={log}"]
    try:
        findings = run_driver([*command, program, "taint"], path, expected)
    except MissingToolError as error:  # Valgrind says in its log why it cannot start
        said = log.read_text(errors="replace")[-1500:] if log.exists() else ""
        raise MissingToolError(f"{error}\n{said}".strip()) from None
    places = _first_places(log.read_text(errors="replace"))
    return [Finding(found.function, found.reason + places.get(found.function, "")) for found in findings]


def _first_places(log: str) -> dict[str, str]:
    """Where each case first leaks. Valgrind prints a place once, so a later case may have none."""
    places = {}
    for section in re.split(r"^\*\*\d+\*\* case ", log, flags=re.MULTILINE)[1:]:
        if frame := re.search(r" at 0x\w+: (.*?)(?: \(in .*\))?$", section, re.MULTILINE):
            places[section.split()[0]] = f", in {frame[1]}"
    return places


def run_driver(command: Sequence[str | Path], path: str, expected: Sequence[str]) -> list[Finding]:
    """A case passes only if the driver says so, on the path that was asked for."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    backend, *lines = done.stdout.splitlines() or [""]
    if done.returncode == _DRIVER_GAVE_UP or (not backend and done.returncode > 0):
        raise MissingToolError(f"the audit cannot run here: {done.stderr.strip()[-500:]}")
    if backend and backend != path:
        raise CheckError(f"the build for the {path} path runs the {backend} path")
    said = {words[1]: words for words in (line.split(" ", 2) for line in lines) if len(words) == 3}
    silence = f"was not run; the driver ended with status {done.returncode}"
    return [
        Finding(name, said[name][2] if name in said else silence)
        for name in expected
        if name not in said or said[name][0] != "ok"
    ]
