"""`ecgen audit`."""

import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ecgen.cli.options import Json
from ecgen.cli.output import print_json, print_lacks, print_table, progress
from ecgen.errors import CheckError, MissingToolError


def audit(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A directory that ecgen wrote.")],
    paths: Annotated[
        list[str] | None,
        typer.Option(
            "--path", metavar="PATH", help="Only this path: adx, x86-64, avx2, ifma, c or aarch64. Repeats."
        ),
    ] = None,
    compilers: Annotated[
        list[str] | None,
        typer.Option("--compiler", metavar="CC", help="This compiler, in place of gcc and clang. Repeats."),
    ] = None,
    levels: Annotated[
        list[str] | None,
        typer.Option("--opt", metavar="LEVEL", help="Only this -O level: 0, 1, 2, 3 or s. Repeats."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Build DIR, then test constant time and the ABI on the binary, and that its assembly is what the prover read.

    \b
    ecgen audit out/m506                           every path, compiler and level
    ecgen audit out/m506 --compiler gcc --opt 2    only the builds by gcc -O2
    """
    from ecgen.audit.checks import ALL_PATHS, COMPILERS, LEVELS, AuditScope, audit_directory
    from ecgen.manifest.file import read_manifest

    with progress() as report:
        scope = AuditScope(paths or ALL_PATHS, compilers or COMPILERS, levels or LEVELS)
        results = audit_directory(directory, scope, report)
    manifest = read_manifest(directory)
    counts = Counter(result.status for result in results)
    summary = ", ".join(f"{counts[status]} {status}" for status in ("passed", "failed", "not run"))
    if as_json:
        checks = [{"status": result.status, **asdict(result)} for result in results]
        print_json({"ok": counts["passed"] == len(results), "checks": checks, "lacks": manifest.lacks})
    else:
        rows = ((result.check, result.build, result.covered or "", result.status) for result in results)
        print_table(rows, ("check", "build", "functions", "result"))
        print_lacks(manifest.version, manifest.lacks)
        print(f"Checks of {directory}: {summary}.", flush=True)

    builds: dict[str, list[str]] = {}
    for result in results:
        problems = [f"{result.check}: {finding.function}: {finding.reason}" for finding in result.findings]
        for problem in [f"not run: {result.obstacle}"] if result.obstacle else problems:
            builds.setdefault(problem, []).append(result.build)
    for problem, (first, *others) in builds.items():
        print(f"ecgen: {problem} [{first}{f' and {len(others)} more' if others else ''}]", file=sys.stderr)
    if counts["passed"] < len(results):
        raise typer.Exit((CheckError if counts["failed"] else MissingToolError).exit_status)
