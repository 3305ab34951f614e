"""Hands a library's files to the prover: those just made, or those that lie in a directory."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from ecgen.errors import InputError
from ecgen.manifest.file import read_manifest, reading_manifest
from ecgen.manifest.inventory import edited_files, foreign_files, is_assembly
from ecgen.manifest.model import Manifest
from ecgen.parallel import few_collections, results_of
from ecgen.progress import Report, silent
from ecgen.prove.coverage import Coverage
from ecgen.prove.go.package import go_jobs, has_go
from ecgen.prove.library import ProofError, SourceFile, assembly_files, prove_library
from ecgen.statements.part import to_json

_MOST_PROVED_IN_TURN = 24  # a library with more kernels and routines is proved in parallel
_GO_KERNELS = ("go/kernels_amd64.s", "go/kernels_arm64.s")
_GO_CPU_TEST = re.compile(r"go/cpu_\w+\.s")  # it only asks for CPU features, so its digest is check enough


def prove_files(manifest: Manifest, files: Mapping[str, str], report: Report) -> dict[str, str]:
    """Proves files that are not yet written. Returns the class of each symbol's proof (see prove/classes.py)."""
    return _prove(manifest, lambda name: SourceFile(name, files[name]), report)


def prove_directory(directory: Path, report: Report = silent) -> dict[str, str]:
    """Proves a directory's assembly, and checks every other file against its digest. Returns as `prove_files` does."""
    manifest = read_manifest(directory)

    def source(name: str) -> SourceFile:
        return SourceFile(str(directory / name), (directory / name).read_bytes().decode(errors="replace"))

    try:
        with reading_manifest(directory):
            classes = _prove(manifest, source, report)
            _check_other_files(directory, manifest)
    except OSError as error:
        raise InputError(
            f"cannot read {error.filename}: {error.strerror}; generate the library again"
        ) from None
    return classes


@few_collections()
def _prove(manifest: Manifest, source: Callable[[str], SourceFile], report: Report) -> dict[str, str]:
    document = to_json(manifest)
    run = partial(results_of, are_long=len(manifest.kernels) > _MOST_PROVED_IN_TURN)
    classes = prove_library(document, source, report, run, go_jobs(document, source))
    Coverage.of(document, classes)  # refuses a manifest that claims more than was proved
    return classes


def _check_other_files(directory: Path, manifest: Manifest) -> None:
    """Refuses unproved assembly and edited files. It runs after the proofs, whose messages can name a line."""
    judged = set(assembly_files(manifest.name))
    if has_go(to_json(manifest)):
        judged.update(_GO_KERNELS)
        _check_go_stamps(directory, manifest.name)
    unread = [
        name
        for name in manifest.files
        if is_assembly(name) and name not in judged and not _GO_CPU_TEST.fullmatch(name)
    ]
    for name in (*unread, *foreign_files(directory, manifest.files)):
        reason = (
            "a build would take this file, but it is not among those that the manifest has proved; remove it"
        )
        raise ProofError(str(directory / name), 1, "", reason)
    for name in edited_files(directory, manifest):
        if name not in judged:
            reason = "the prover cannot judge this file, and it differs from its digest; generate the library again"
            raise ProofError(str(directory / name), 1, "", reason)


def _check_go_stamps(directory: Path, library_name: str) -> None:
    """Refuses Go assembly of another library. It may well be proved against this manifest, but would not link."""
    header = (directory / f"{library_name}.h").read_bytes()
    for name in _GO_KERNELS:
        for stamp in re.findall(rb"assemblyOf_(\w+)", (directory / name).read_bytes()):
            if b"ECGEN_STAMP_" + stamp not in header:
                reason = f"its stamp shows that it and {library_name}.h are of two libraries"
                raise ProofError(str(directory / name), 1, "", reason)
