"""The benchmark: a library's functions, its scripts as plain calls, and rivals, all in one run."""

import difflib
import fnmatch
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ecgen.errors import InputError, excerpt
from ecgen.library.build import Toolchain
from ecgen.library.options import Options
from ecgen.measure import machine
from ecgen.measure.candidates import Candidates, flatten, function_candidates
from ecgen.measure.gmp import gmp_subject
from ecgen.measure.harness import (
    DEFAULT_SECONDS,
    Candidate,
    Harness,
    Measurement,
    Report,
    check_seconds,
    open_harness,
    silent,
)
from ecgen.measure.loops import COUNT, MODES, Mode, is_chained_by_address
from ecgen.measure.statistics import shows_difference
from ecgen.measure.subject import Subject, directory_subject, generated_subject

_COMPARED_BY_DEFAULT = ("mul", "sqr", "inv")


@dataclass(frozen=True)
class _Comparison:
    function: str
    against: str
    ours: dict[Mode, Candidate]
    theirs: dict[Mode, Candidate]


def bench(
    options: Options,
    path: str | None = None,
    only: Sequence[str] = (),
    against: Sequence[str] = (),
    seconds: float = DEFAULT_SECONDS,
    report: Report = silent,
) -> dict[str, Any]:
    """Returns what `ecgen bench --json` prints. A rival is `gmp`, a prime, or a generated directory."""
    check_seconds(seconds)
    with open_harness(report) as harness:
        subject = generated_subject(harness, options, Toolchain(path=path))
        rivals = [_rival(harness, subject, name) for name in dict.fromkeys(against)]
        names = _select(subject, only) if only else _default_names(subject, rivals)
        ours = function_candidates(harness, subject, names)
        calls = function_candidates(
            harness, subject, [n for n in names if n in subject.scripts], as_calls=True
        )
        comparisons = [_Comparison(name, "plain calls", ours[name], calls[name]) for name in calls]
        groups = [(subject, "", ours), (subject, " as calls", calls)]
        for rival in rivals:
            pairs = _counterparts(subject, rival, names)
            theirs = function_candidates(harness, rival, dict.fromkeys(pairs.values()))
            groups.append((rival, "", theirs))
            comparisons += [
                _Comparison(a, f"{rival.label} {b}", ours[a], theirs[b]) for a, b in pairs.items()
            ]
        comparisons += _inversions(subject, ours)
        measurement = harness.measure(flatten([group for _, _, group in groups]), seconds)

    warnings = [*subject.warnings, *measurement.warnings]
    if path is None and not machine.has_adx():
        warnings.append("this CPU lacks ADX or BMI2, so these are the figures of the x86-64 path")
    return {
        "name": subject.label,
        "path": path or machine.default_path(),
        "dispatch": path is None,
        "conditions": measurement.conditions(),
        "warnings": warnings,
        "timings": [row for group in groups for row in _timing_rows(measurement, *group)],
        "ratios": [_ratio_row(measurement, comparison) for comparison in comparisons],
    }


def _rival(harness: Harness, subject: Subject, name: str) -> Subject:
    if name.lower() == "gmp":
        return gmp_subject(harness, subject.fields["fe"].prime)
    if _is_directory(name):
        return directory_subject(harness, Path(name), subject.toolchain, label=name)
    try:
        return generated_subject(harness, Options(prime=name), subject.toolchain)
    except InputError as error:
        raise InputError(f"--against takes gmp, a generated directory or a prime: {error}") from None


def _is_directory(name: str) -> bool:
    try:
        return Path(name).is_dir()
    except OSError:  # a long prime is too long for a file name
        return False


def _select(subject: Subject, patterns: Sequence[str]) -> list[str]:
    chosen: set[str] = set()
    for pattern in patterns:
        matches = [
            name
            for name in subject.functions
            if any(fnmatch.fnmatchcase(each, pattern) for each in (name, f"{subject.prefix}_{name}"))
        ]
        if not matches:
            close = difflib.get_close_matches(pattern[:100], subject.functions, n=1, cutoff=0.5)
            hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(subject.functions)}"
            raise InputError(f"--only {excerpt(pattern)} matches no function of {subject.label}; {hint}")
        chosen.update(matches)
    return [name for name in subject.functions if name in chosen]


def _default_names(subject: Subject, rivals: Sequence[Subject]) -> list[str]:
    if not rivals:
        return list(subject.functions)
    return [*(f"{subject.main_field}_{name}" for name in _COMPARED_BY_DEFAULT), *subject.scripts]


def _counterparts(subject: Subject, rival: Subject, names: Sequence[str]) -> dict[str, str]:
    """The rival's function for each of ours. Where it has no F_{p^2}, its F_p stands in."""
    wanted = {name: name if name in rival.functions else name.replace("fe2_", "fe_", 1) for name in names}
    pairs = {ours: theirs for ours, theirs in wanted.items() if theirs in rival.functions}
    if not pairs:
        raise InputError(
            f"{rival.label} has none of the functions that --only picks from {subject.label}; "
            f"it has {', '.join(rival.functions)}"
        )
    return pairs


def _inversions(subject: Subject, ours: Candidates) -> Iterator[_Comparison]:
    for kind in subject.fields:
        inversion, product = f"{kind}_inv", f"{kind}_mul"
        if inversion in ours and product in ours:
            yield _Comparison(inversion, product, ours[inversion], ours[product])


def _timing_rows(
    measurement: Measurement, subject: Subject, suffix: str, group: Candidates
) -> Iterator[dict[str, Any]]:
    for name, modes in group.items():
        function = subject.functions[name]
        yield {
            "library": subject.label,
            "function": name + suffix,
            "counts": {argument.name: COUNT for argument in function.arguments if argument.role == "count"},
            "chained_by_address": "latency" in modes and is_chained_by_address(function),
            **{mode: measurement[modes[mode]].to_json() if mode in modes else None for mode in MODES},
        }


def _ratio_row(measurement: Measurement, comparison: _Comparison) -> dict[str, Any]:
    ours, theirs = comparison.ours, comparison.theirs
    row: dict[str, Any] = {"function": comparison.function, "against": comparison.against}
    row["results_compared"] = ours["throughput"].task == theirs["throughput"].task
    for mode in MODES:
        quotient = measurement.ratio(ours[mode], theirs[mode]) if mode in ours and mode in theirs else None
        row[mode] = quotient and quotient.to_json() | {"differs": shows_difference(quotient)}
    return row
