"""`ecgen prove`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ecgen.cli.options import Json
from ecgen.cli.output import print_json, print_lacks, progress


def prove(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A directory that ecgen wrote.")],
    as_json: Json = False,
) -> None:
    """Prove the assembly files that lie in DIR again.

    The output states the prime, the curve and the paths that were proved, and which functions are only tested.
    The proofs cover the assembly. Every other file must match its digest in manifest.json.

    \b
    ecgen prove out/p506_45    exits with 1 if a kernel or a routine is not proved
    """
    from ecgen.emit.proving import prove_directory
    from ecgen.manifest.file import read_manifest
    from ecgen.prove.coverage import Coverage
    from ecgen.prove.go.package import has_go
    from ecgen.statements.part import to_json

    with progress() as report:
        classes = prove_directory(directory, report)
    manifest = to_json(read_manifest(directory))
    coverage = Coverage.of(manifest, classes)
    if as_json:
        print_json({"ok": True, "kernels": classes, **asdict(coverage)})
        return
    counts = ", ".join(f"{count} {kind}" for kind, count in sorted(Counter(classes.values()).items()))
    if classes:
        print(f"Proved {len(classes)} kernels and routines in the assembly files of {directory} ({counts}).")
        print(f"Paths: {', '.join(coverage.paths)}.")
    else:
        print(f"Nothing is proved: {directory} holds no assembly.")
    if classes and has_go(manifest):
        print(f"Proved the Go assembly in {directory / 'go'}.")
    for kind, prime in coverage.primes.items():
        if kind == "fe2":
            print(f"Type fe2: F_p[i], with i^2 = {manifest['plan'][kind]['i_squared']}.")
        else:
            print(f"Prime of {kind}: {prime}.")
    if coverage.curve:
        print(f"Curve: {coverage.curve}.")

    def listed(functions: list[str]) -> list[str]:
        return [name.removeprefix(f"{manifest['name']}_") for name in functions]

    if coverage.scripts:
        print(f"Proved against the scripts that manifest.json states: {', '.join(listed(coverage.scripts))}.")
    print_lacks(manifest["version"], coverage.lacks)
    print(
        f"{len(coverage.proved)} of {len(manifest['functions'])} functions are proved whole on the assembly paths. "
        f"Only tested: {', '.join([*listed(coverage.only_tested), 'dispatch'])} and the portable path."
    )
