"""The whole audit: which checks run on which builds.

A native run tests the calling convention, and accesses beyond an argument. A tainted run is under Valgrind with the
secrets marked, and tests constant time. Further checks compare the objects with each other and with the prover's
reading. Each *path*, which is one implementation of the library such as adx or the portable c, is built on its own.
"""

import functools
import os
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from ecgen.audit.as_proved import AARCH64_SYNTAX, X86_SYNTAX, compare_with_listing
from ecgen.audit.cases import PATHS, AuditCases
from ecgen.audit.disassembly import compare_objects
from ecgen.audit.programs import Programs, run_driver, run_tainted
from ecgen.audit.results import CheckResult, Finding
from ecgen.errors import CheckError, InputError, MissingToolError, excerpt
from ecgen.manifest.file import reading_manifest
from ecgen.progress import Report, silent
from ecgen.prove.core.listing import NotProved
from ecgen.prove.registry import MACHINES
from ecgen.targets.registry import BY_NAME
from ecgen.toolchain.directory import read_directory
from ecgen.toolchain.host import lacking_features
from ecgen.tools import require_tool

_AARCH64 = "aarch64"  # the audit cannot run this path, and only compares its object with what was proved
COMPILERS = ("gcc", "clang")
LEVELS = ("0", "1", "2", "3", "s")
ALL_PATHS = (*PATHS, _AARCH64)
_NATIVE_CHECKS = {"abi": "ABI", "guard": "guard pages"}

Job = Callable[[], list[CheckResult]]


@dataclass(frozen=True)
class AuditScope:
    """The builds to audit. Constant time is checked on all; the other checks use the first installed compiler."""

    paths: Sequence[str] = ALL_PATHS
    compilers: Sequence[str] = COMPILERS
    levels: Sequence[str] = LEVELS

    def __post_init__(self) -> None:
        for option, given, known in (("--path", self.paths, ALL_PATHS), ("--opt", self.levels, LEVELS)):
            for value in given:
                if value not in known:
                    raise InputError(
                        f"{option} {excerpt(value)} is not known: choose from {', '.join(known)}"
                    )
        if not all(compiler.strip() for compiler in self.compilers):
            raise InputError("--compiler needs the name of a program, such as gcc")


def audit_directory(directory: Path, scope: AuditScope, report: Report = silent) -> list[CheckResult]:
    """Audits the files as they lie, and writes nothing into the directory."""
    described = read_directory(directory)
    with reading_manifest(directory):
        cases = AuditCases(described)
    if scope.paths == ALL_PATHS:
        scope = replace(
            scope,
            paths=[path for path in ALL_PATHS if path in (*described.paths, *described.vector_paths_here())],
        )
    for path in scope.paths:
        described.require_path(path)
    endings = (".h", ".c", "_x86_64.asm", "_x86_64.S", *(["_aarch64.S"] if _AARCH64 in scope.paths else []))
    for file in (directory / f"{cases.name}{ending}" for ending in endings):
        if not file.is_file():
            raise InputError(f"{file} is missing; generate the library again")
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise MissingToolError("the audit runs the library, so it needs Linux on x86-64")
    compiler = next(
        (command for command in scope.compilers if shutil.which(command.split()[0])), scope.compilers[0]
    )
    results: list[CheckResult] = []
    with (
        tempfile.TemporaryDirectory(prefix="ecgen-audit-") as scratch,
        ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool,
    ):
        jobs = list(_jobs(Programs(directory, cases, Path(scratch), compiler), scope))
        for number, done in enumerate(pool.map(lambda job: job(), jobs), 1):
            report(f"Audited {number} of {len(jobs)} builds")
            results += done
    return results


def _jobs(programs: Programs, scope: AuditScope) -> Iterator[Job]:
    runnable = [path for path in scope.paths if path in PATHS]
    if programs.cases.kernels and runnable:
        yield functools.partial(_compare, programs)
        yield functools.partial(_as_proved, programs, "_x86_64.asm", "nasm")
        for compiler in scope.compilers:
            yield functools.partial(_as_proved, programs, "_x86_64.S", compiler)
    if _AARCH64 in scope.paths:
        for compiler in scope.compilers:
            yield functools.partial(_as_proved, programs, "_aarch64.S", compiler)
    for path in runnable:
        yield functools.partial(_native, programs, path)
    for path in runnable:
        if path == "ifma":  # Valgrind runs no AVX-512
            continue
        for compiler in scope.compilers:
            for level in scope.levels:
                yield functools.partial(_tainted, programs, path, compiler, level)


def _attempt(check: str, build: str, covered: int, run: Callable[[], list[Finding]]) -> CheckResult:
    """Runs one check of `covered` functions. A missing tool makes it `not run`, and a failed build `failed`."""
    try:
        return CheckResult(check, build, covered, run())
    except MissingToolError as error:
        return CheckResult(check, build, obstacle=str(error))
    except CheckError as error:
        return CheckResult(check, build, findings=[Finding("the build", str(error))])


def _require_processor(path: str) -> None:
    if lacking := lacking_features(BY_NAME[path]):
        names = " and ".join(sorted(lacking)).upper()
        raise MissingToolError(f"this processor lacks {names}; audit on another, or use --path")


def _compare(programs: Programs) -> list[CheckResult]:
    def run() -> list[Finding]:
        return compare_objects(
            programs.kernels("nasm"), programs.kernels(programs.compiler), programs.cases.kernels
        )

    return [_attempt("same code", "NASM and GAS", len(programs.cases.kernels), run)]


def _as_proved(programs: Programs, ending: str, tool: str) -> list[CheckResult]:
    """Assembles the file with this ending by `tool`, and compares the object with the prover's reading of the file."""
    source = programs.directory / f"{programs.cases.name}{ending}"
    read = next(machine.files["{}" + ending] for machine in MACHINES if "{}" + ending in machine.files)
    build = f"{ending.removeprefix('_')}, {tool}"
    try:
        listing = read(source.read_bytes().decode(errors="replace"))
    except NotProved as failure:
        finding = Finding(f"{source.name}:{failure.line}", f"the prover cannot read it: {failure.reason}")
        return [CheckResult("as proved", build, findings=[finding])]
    syntax = AARCH64_SYNTAX if ending == "_aarch64.S" else X86_SYNTAX

    def run() -> list[Finding]:
        built = programs.aarch64_kernels(tool) if syntax is AARCH64_SYNTAX else programs.kernels(tool)
        return compare_with_listing(built, listing, syntax)

    return [_attempt("as proved", build, len(listing.functions), run)] if listing.functions else []


def _native(programs: Programs, path: str) -> list[CheckResult]:
    expected = programs.cases.expected(path, tainted=False)
    library = functools.cache(lambda: programs.library(path, programs.compiler, "2", tainted=False))
    program = functools.cache(lambda assembler: programs.link(library(), path, assembler, tainted=False))

    def run(mode: str, assembler: str) -> list[Finding]:
        _require_processor(path)
        return run_driver([program(assembler), mode], path, expected)

    compiler, build = programs.compiler, f"{path}, {programs.compiler} -O2"
    builds = {build: compiler} if path == "c" else {f"{build}, GAS": compiler, f"{build}, NASM": "nasm"}
    return [
        _attempt(check, label, len(expected), functools.partial(run, mode, assembler))
        for mode, check in _NATIVE_CHECKS.items()
        for label, assembler in builds.items()
    ]


def _tainted(programs: Programs, path: str, compiler: str, level: str) -> list[CheckResult]:
    expected = programs.cases.expected(path, tainted=True)

    def run() -> list[Finding]:
        require_tool("valgrind", "valgrind")
        _require_processor(path)
        programs.driver(tainted=True)  # first, since it tells whether Valgrind's header is there
        library = programs.library(path, compiler, level, tainted=True)
        return run_tainted(programs.link(library, path, programs.compiler, tainted=True), path, expected)

    return [_attempt("constant time", f"{path}, {compiler} -O{level}", len(expected), run)]
