"""`ecgen tune` from its options to its file."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ecgen.emit.selection import matching
from ecgen.errors import InputError
from ecgen.formula.choices import changed_choices
from ecgen.library.options import Options, listed
from ecgen.library.request import Request, read_request
from ecgen.library.tuning import FORMAT_VERSION, HEADING, tuning_text
from ecgen.measure import machine
from ecgen.measure.goals import main_functions
from ecgen.measure.harness import open_harness
from ecgen.measure.subject import functions_of
from ecgen.measure.tuning.search import Progress, Tuner
from ecgen.progress import Report, silent
from ecgen.version import VERSION
from ecgen.writing import check_writable, write_file

_MAX_SECONDS = 86400
_LATE_SHARE = 0.1


def tune(
    options: Options,
    out: Path | None,
    seconds: float,
    force: bool = False,
    report: Report = silent,
    only: Sequence[str] = (),
) -> dict[str, Any]:
    """Returns what `ecgen tune --json` prints. Choices that `options` make are kept; `--tuning` is the start."""
    if not 1 <= seconds <= _MAX_SECONDS:
        raise InputError(f"--seconds {seconds:g} is out of range: give 1 to {_MAX_SECONDS}")
    began = time.monotonic()
    request = read_request(options)
    functions = _chosen(request, only) if only else main_functions(request)
    tuned_path = machine.scalar_target(options.paths).name
    path = out or Path(f"{request.name}.tuning.toml")
    check_writable(path)
    if path.is_file() and not force and not _is_tuning_file(path):
        raise InputError(f"{path} is in the way and is no tuning file; choose another --out, or add --force")
    fixed = {
        *changed_choices(options.choices),
        *(name for name in ("comb", "window") if getattr(options, name)),
    }
    start = replace(request.options.choices, comb=request.options.comb or "auto")
    progress, interrupted = Progress(start, warnings=list(request.warnings)), False
    try:
        with open_harness(report) as harness:
            Tuner(harness, request, functions, fixed, progress, began + seconds).run()
    except KeyboardInterrupt:
        interrupted = True
    if (taken := time.monotonic() - began) > seconds * (1 + _LATE_SHARE) + 1:
        progress.warnings.append(
            f"this took {taken:.0f} s, not {seconds:g}: building and timing need that long here"
        )

    improved = progress.best != start
    # A search that was stopped before it found anything must not replace the result of an earlier one.
    written = improved or not path.exists() or (progress.variants > 0 and not interrupted)
    if written:
        curve = request.design.curve.name if request.design else None
        record = _record(progress, functions, tuned_path, improved, interrupted)
        write_file(path, tuning_text(request.plan.prime, curve, progress.best, record))
    changes = changed_choices(progress.best)
    return {
        "format_version": FORMAT_VERSION,
        "name": request.name,
        "functions": functions,
        "path": tuned_path,
        "file": str(path) if written else None,
        "improved": improved,
        "interrupted": interrupted,
        "variants": progress.variants,
        "orders": dict(changes.pop("order_seeds", ())),
        "choices": changes,
        "comparison": progress.comparison,
        "conditions": progress.conditions,
        "warnings": progress.warnings,
        "notes": progress.notes,
    }


def _chosen(request: Request, patterns: Sequence[str]) -> list[str]:
    offered = functions_of(request)
    return list(
        dict.fromkeys(
            name for pattern in listed(patterns) for name in matching(pattern, offered, request.name)
        )
    )


def _is_tuning_file(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            start = file.read(2 * len(HEADING))
    except OSError:
        return False
    return not start or HEADING.encode() in start


def _record(
    progress: Progress, functions: Sequence[str], path: str, improved: bool, interrupted: bool
) -> dict[str, str]:
    record = {"ecgen": VERSION, "cpu": machine.cpu_name(), "path": path, "functions": " ".join(functions)}
    record["search"] = f"{progress.variants} variants{', interrupted' if interrupted else ''}"
    for row in progress.comparison if improved else ():
        before, after = row["before"]["median"], row["after"]["median"]
        record[f"{row['function']}_{row['mode']}"] = f"from {before:.1f} to {after:.1f} cycles"
    return record
