"""The whole job: read the options, make the code, prove it, and only then write it."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ecgen.emit.clashes import takes_a_kernels_symbol
from ecgen.emit.manifest import draft_manifest, with_proofs
from ecgen.emit.output import check_destination, differences, write_directory
from ecgen.emit.proving import prove_files
from ecgen.emit.render import file_names, render, unwanted_file_names
from ecgen.emit.selection import Selection, select
from ecgen.errors import CheckError
from ecgen.library.compaction import compacted
from ecgen.library.compiled import CompiledLibrary, compile_library
from ecgen.library.contents import make_library
from ecgen.library.options import Options
from ecgen.library.request import Request, read_request
from ecgen.library.scripts import CheckedScript
from ecgen.manifest.file import manifest_text
from ecgen.manifest.model import FILE_NAME
from ecgen.parallel import few_collections
from ecgen.progress import Report, silent
from ecgen.prove.library import ProofError


@dataclass(frozen=True)
class Generated:
    """A library that is made and proved, but perhaps not yet written. `files` has each file's text by its name."""

    manifest: dict[str, Any]
    files: dict[str, str]
    warnings: list[str]
    scripts: Sequence[CheckedScript] = ()


@few_collections()
def make_code(request: Request) -> tuple[Selection, CompiledLibrary]:
    """Compiles only the kernels that the kept functions need."""
    selection, options = select(make_library(request)), request.options
    kernels = compacted(
        selection.library.kernels.operations.values(), request, "comb_table" in selection.needed
    )
    # If a script's function has the name of a kernel's symbol, the kernels' prefix gets another underscore.
    for prefix in (request.name + "_" * count for count in itertools.count()):
        compiled = compile_library(
            prefix, kernels, options.choices, options.abi, options.paths, options.vector_paths
        )
        if not takes_a_kernels_symbol(selection.library, compiled):
            break
    return selection, compiled


@few_collections()
def make_files(request: Request, report: Report = silent) -> Generated:
    """Makes and proves all files of a library.

    The prover can refuse right code. A vector path is only for speed, so unless --target names it, a library whose
    vector code is not proved is made again without that path.
    """
    try:
        return _make_proved_files(request, report)
    except ProofError as error:
        options = request.options
        refused = [path for path in options.vector_paths if f"_{path.tag}_" in error.function]
        if options.targets or not refused:
            raise
        kept = tuple(path.name for path in (*options.paths, *options.vector_paths) if path not in refused)
        warning = (
            f"the library has no {refused[0].name} path, and is slower on processors that would take it: "
            f"{error.function} could not be proved. Please report this, with the command"
        )
        fewer = replace(
            request, options=replace(options, targets=kept), warnings=(*request.warnings, warning)
        )
        return _make_proved_files(fewer, report)


def _make_proved_files(request: Request, report: Report) -> Generated:
    report("Making the kernels")
    selection, compiled = make_code(request)
    library = selection.library
    files = render(selection, compiled)
    draft = draft_manifest(selection, compiled, files)
    files[FILE_NAME] = manifest_text(with_proofs(draft, prove_files(draft, files, report)))
    return Generated(json.loads(files[FILE_NAME]), files, library.warnings, request.scripts)


def generate(
    options: Options, out: Path | None, force: bool = False, report: Report = silent
) -> tuple[Path, Generated]:
    """Writes the library. Returns its directory, which is out/N unless `out` is given, and what was made."""
    request = read_request(options)
    directory = Path("out", request.name) if out is None else out
    unwanted = unwanted_file_names(request.name, options)
    check_destination(directory, file_names(request.name, options), force, unwanted)
    generated = make_files(request, report)
    notices = write_directory(directory, generated.files, force, unwanted)
    return directory, replace(generated, warnings=[*generated.warnings, *notices])


def compare(options: Options, out: Path | None, report: Report = silent) -> tuple[Path, Generated]:
    """Writes nothing, and fails unless the directory holds what `generate` would write."""
    request = read_request(replace(options, allow=None))
    directory = Path("out", request.name) if out is None else out
    generated = make_files(request, report)
    if found := differences(directory, generated.files, unwanted_file_names(request.name, options)):
        raise CheckError(
            f"{directory} is out of date: {', '.join(found)}; run the same command without --check"
        )
    return directory, generated
