"""`ecgen bench`: times a library's functions and compares them with *rivals*, the choices of --against, in one run.
Scripts and batches are also compared with the same work in calls of single functions (plain_calls.py, batches.py)."""

import os
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ecgen.curve.catalogue import curve_file
from ecgen.emit.selection import matching
from ecgen.errors import InputError, excerpt
from ecgen.library.core.api import Function
from ecgen.library.options import Options
from ecgen.library.request import Request
from ecgen.measure.batches import has_single_loop, is_batch
from ecgen.measure.candidates import Candidates, flatten, function_candidates
from ecgen.measure.gmp import gmp_subject
from ecgen.measure.harness import (
    DEFAULT_SECONDS,
    Candidate,
    Harness,
    Measurement,
    check_seconds,
    open_harness,
)
from ecgen.measure.loops import DEFAULT_COUNTS, MODES, Counts, Mode, count_meanings, is_chained_by_address
from ecgen.measure.statistics import Timing, ratio, ratio_json, total
from ecgen.measure.subject import Subject, directory_subject, functions_of, generated_subject, timed_request
from ecgen.names import prime_expression
from ecgen.progress import Report, silent
from ecgen.toolchain.directory import read_directory

_COMPARED_BY_DEFAULT = ("mul", "sqr", "inv")
_COMPARED_ON_CURVES = (
    "point_mul",
    "point_mul_base",
    "point_mul_vartime+point_to_bytes",
    "point_mul_double_vartime+point_to_bytes",
    "ecdh",
    "dh",
    "dh_public",
)
_NO_ENDOMORPHISM = "no-endomorphism"

_Loops = Sequence[dict[Mode, Candidate]]  # of one function, or of several whose times are added


@dataclass(frozen=True)
class _Pairing:
    """A ratio to report: the loops of one of our functions, over those of what it is compared `against`."""

    function: str
    against: str
    ours: _Loops
    theirs: _Loops


def bench(
    options: Options,
    path: str | None = None,
    only: Sequence[str] = (),
    against: Sequence[str] = (),
    seconds: float = DEFAULT_SECONDS,
    report: Report = silent,
    counts: Counts = DEFAULT_COUNTS,
) -> dict[str, Any]:
    """Returns what `ecgen bench --json` prints.

    A rival is `gmp`, a prime, a curve, `no-endomorphism` or a generated directory. A name in `only` may be a sum of
    functions, such as `point_mul_vartime+point_to_bytes`.
    """
    check_seconds(seconds)
    only = [name.strip() for given in only for name in given.split(",")]
    with open_harness(report) as harness:
        request = timed_request(options, path)
        offered = functions_of(request)
        names = _select(offered, request.name, only) if only else _default_names(request, offered, against)
        _require_use(counts, [offered[name] for name in _functions(names)])
        subject = generated_subject(harness, request, path, _functions(names))
        rivals = [_rival(harness, subject, options, name, names) for name in dict.fromkeys(against)]
        ours = function_candidates(harness, subject, _functions(names), counts=counts)
        spelt_out = {
            name: "plain calls" if name in subject.formulas else "single calls"
            for name in names
            if name in subject.formulas
            or (name in offered and has_single_loop(offered[name], subject.functions))
        }
        calls = function_candidates(harness, subject, spelt_out, as_calls=True, counts=counts)
        comparisons = [_Pairing(name, spelt_out[name], [ours[name]], [calls[name]]) for name in calls]
        groups = [(subject, "", ours, names), (subject, " as calls", calls, list(calls))]
        notes = []
        for rival in rivals:
            pairs = _counterparts(subject, rival, names)
            if lacking := [name for name in names if name not in pairs]:
                notes.append(
                    f"Not compared with {rival.label}, which has no such function: {', '.join(lacking)}."
                )
            theirs = function_candidates(harness, rival, _functions(pairs.values()), counts=counts)
            groups.append((rival, "", theirs, list(dict.fromkeys(pairs.values()))))
            comparisons += [
                _Pairing(name, f"{rival.label} {other}", _loops(ours, name), _loops(theirs, other))
                for name, other in pairs.items()
            ]
        comparisons += _inversions(subject, ours)
        measurement = harness.measure(flatten([group for _, _, group, _ in groups]), seconds)

    assert subject.directory
    return {
        "name": subject.label,
        "path": subject.scalar_path,
        "vector_path": subject.vector_path or "none",
        "dispatch": path is None and len(subject.directory.paths) > 1,
        "conditions": measurement.conditions(),
        "warnings": [*subject.warnings, *measurement.warnings],
        "notes": notes,
        "timings": [row for group in groups for row in _timing_rows(measurement, counts, *group)],
        "ratios": [_ratio_row(measurement, comparison) for comparison in comparisons],
    }


def _require_use(counts: Counts, functions: Sequence[Function]) -> None:
    used = {meaning for function in functions for meaning in count_meanings(function).values()}
    if counts.elements and "elements" not in used:
        raise InputError(
            "--elements is the size of a batch, and none is timed; add one, as in --only fe_batch_mul"
        )
    if counts.rounds and "rounds" not in used:
        raise InputError("--rounds is for sqr_n and a script's count, and no such function is timed")


def _functions(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(function for name in names for function in name.split("+")))


def _loops(group: Candidates, name: str) -> _Loops:
    return [group[function] for function in name.split("+")]


def _has(functions: Container[str], name: str) -> bool:
    return all(function in functions for function in name.split("+"))


def _rival(harness: Harness, subject: Subject, options: Options, name: str, timed: Sequence[str]) -> Subject:
    """Builds what `--against name` means, with the functions that are timed."""
    functions, path = _functions([*timed, *map(_in_base_field, timed)]), subject.toolchain.path
    if name.lower() == "gmp":
        return gmp_subject(harness, subject.fields["fe"].prime)
    if name.lower() == _NO_ENDOMORPHISM:
        if not subject.splits_scalars:
            raise InputError(f"--against {_NO_ENDOMORPHISM}: {subject.label} uses no endomorphism")
        plain = generated_subject(harness, replace(options, no_endomorphism=True), path, functions)
        return replace(plain, label=_NO_ENDOMORPHISM)
    if _is_directory(name):
        return replace(directory_subject(harness, Path(name), path), label=name)
    try:
        # p256 names both a prime and a curve. It is taken for the same kind as the library.
        rival = Options(curve=name) if subject.curve and _may_be_curve(name) else Options(prime=name)
        return generated_subject(harness, rival, path, functions)
    except InputError as error:
        also = f", or a curve or {_NO_ENDOMORPHISM}" if subject.curve else ""
        raise InputError(f"--against takes gmp, a generated directory or a prime{also}: {error}") from None


def _may_be_curve(name: str) -> bool:
    try:
        curve_file(name)
    except InputError:
        return False
    return True


def _select(offered: Collection[str], prefix: str, patterns: Sequence[str]) -> list[str]:
    chosen: set[str] = set()
    sums = []
    for pattern in patterns:
        terms = [matching(term.strip(), offered, prefix) for term in pattern.split("+")]
        if len(terms) == 1:
            chosen.update(*terms)
        elif any(len(matches) > 1 for matches in terms):
            raise InputError(f"--only {excerpt(pattern)} is a sum, so each term must match just one function")
        else:
            sums.append("+".join(matches[0] for matches in terms))
    return [*(name for name in offered if name in chosen), *dict.fromkeys(sums)]


def _default_names(request: Request, offered: Collection[str], rivals: Sequence[str]) -> list[str]:
    if not rivals:
        return list(offered)
    names = [
        *(f"{request.field.name}_{name}" for name in _COMPARED_BY_DEFAULT),
        *(script.formula.name for script in request.scripts),
    ]
    if any(map(_may_have_points, rivals)):
        names += [name for name in _COMPARED_ON_CURVES if _has(offered, name)]
    return names


def _may_have_points(rival: str) -> bool:
    if _is_directory(rival):
        return read_directory(Path(rival)).manifest.curve is not None
    return rival.lower() == _NO_ENDOMORPHISM or _may_be_curve(rival)


def _is_directory(rival: str) -> bool:
    """A built-in name always means the same, so a directory of that name needs ./ before it."""
    is_builtin = rival.lower() in ("gmp", _NO_ENDOMORPHISM) or prime_expression(rival)
    return not is_builtin and os.path.isdir(rival)


def _in_base_field(name: str) -> str:
    return name.replace("fe2_", "fe_")


def _counterparts(subject: Subject, rival: Subject, names: Sequence[str]) -> dict[str, str]:
    """The rival's function for each of ours. Where it has no F_{p^2}, its F_p stands in."""
    wanted = {name: name if _has(rival.functions, name) else _in_base_field(name) for name in names}
    pairs = {ours: theirs for ours, theirs in wanted.items() if _has(rival.functions, theirs)}
    if not pairs:
        raise InputError(
            f"{rival.label} has none of the functions that --only picks from {subject.label}; "
            f"it has {', '.join(rival.functions)}"
        )
    return pairs


def _inversions(subject: Subject, ours: Candidates) -> Iterator[_Pairing]:
    for kind in subject.fields:
        inversion, product = f"{kind}_inv", f"{kind}_mul"
        if inversion in ours and product in ours:
            yield _Pairing(inversion, product, [ours[inversion]], [ours[product]])


def _timing(measurement: Measurement, loops: _Loops, mode: Mode) -> Timing | None:
    if any(mode not in modes for modes in loops):
        return None
    return total([measurement[modes[mode]] for modes in loops])


def _path(loops: _Loops) -> str:
    return "+".join(dict.fromkeys(modes["throughput"].path for modes in loops))


def _timing_rows(
    measurement: Measurement,
    counts: Counts,
    subject: Subject,
    suffix: str,
    group: Candidates,
    names: Sequence[str],
) -> Iterator[dict[str, Any]]:
    for name in names:
        functions = [subject.functions[term] for term in name.split("+")]
        values = {count: value for function in functions for count, value in counts.of(function).items()}
        timings = {mode: _timing(measurement, _loops(group, name), mode) for mode in MODES}
        yield {
            "library": subject.label,
            "function": name + suffix,
            "path": _path(_loops(group, name)),
            "counts": values,
            "chained_by_address": bool(timings["latency"]) and any(map(is_chained_by_address, functions)),
            **{mode: timing and timing.to_json() for mode, timing in timings.items()},
            "per_element": _per_element(functions, values, timings),
        }


def _per_element(
    functions: Sequence[Function], counts: Mapping[str, int], timings: Mapping[Mode, Timing | None]
) -> dict[Mode, Any] | None:
    if not all(map(is_batch, functions)):
        return None
    (size,) = (
        counts[name] for name, meaning in count_meanings(functions[0]).items() if meaning == "elements"
    )
    return {mode: timing and timing.cycles.divided(size).to_json() for mode, timing in timings.items()}


def _ratio_row(measurement: Measurement, comparison: _Pairing) -> dict[str, Any]:
    row: dict[str, Any] = {"function": comparison.function, "against": comparison.against}
    row["path"] = _path(comparison.ours)
    row["results_compared"] = all(
        ours["throughput"].task == theirs["throughput"].task
        for ours, theirs in zip(comparison.ours, comparison.theirs, strict=True)
    )
    for mode in MODES:
        top, bottom = (_timing(measurement, loops, mode) for loops in (comparison.ours, comparison.theirs))
        row[mode] = ratio_json(ratio(top, bottom)) if top and bottom else None
    return row
