"""Runs `ecgen compare`. Each row (see rows.py) sets ecgen against a *peer*, another library that does the same work."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean
from typing import Any

from ecgen.errors import InputError, MissingToolError
from ecgen.measure import machine
from ecgen.measure.harness import (
    DEFAULT_SECONDS,
    Candidate,
    Harness,
    Measurement,
    check_seconds,
    open_harness,
)
from ecgen.measure.peers.rows import PeerRow
from ecgen.measure.peers.sides import Sides
from ecgen.measure.statistics import Estimate
from ecgen.progress import Report, silent

_SECONDS_PER_ROW = 0.5
_SECONDS_PER_LONG_ROW = 10


@dataclass(frozen=True)
class _Contest:
    """The loops of one row: ecgen's, and those of the peer's builds. `products` counts ecgen's word products."""

    ours: Candidate
    theirs: Mapping[str, Candidate]  # by build
    products: float | None

    def fastest_build(self, measurement: Measurement) -> str:
        return min(self.theirs, key=lambda build: measurement[self.theirs[build]].cycles.value)

    def ratio(self, measurement: Measurement) -> Estimate:
        return measurement.ratio(self.ours, self.theirs[self.fastest_build(measurement)])


def compare(rows: Sequence[PeerRow], seconds: float | None = None, report: Report = silent) -> dict[str, Any]:
    """Returns what `ecgen compare --json` prints. A row whose peer or curve is not to be had is skipped."""
    seconds = max(DEFAULT_SECONDS, _default_seconds(rows)) if seconds is None else seconds
    check_seconds(seconds)
    with open_harness(report) as harness:
        if not machine.has_adx():
            raise InputError(f"{machine.cpu_name()} lacks ADX or BMI2, which the peers' fastest code needs")
        contests, skipped = _prepare(Sides(harness), rows)
        if not contests:
            raise MissingToolError(f"no row can be measured: {'; '.join(dict.fromkeys(skipped.values()))}")
        measured = _measure(harness, contests, seconds)
    warnings = list(dict.fromkeys(warning for run in measured.values() for warning in run.warnings))
    return {
        "conditions": next(iter(measured.values())).conditions(),
        "warnings": warnings,
        "rows": [describe(row) | _figures(row, contest, measured[row]) for row, contest in contests.items()],
        "geometric_mean": mean_of(
            [contest.ratio(measured[row]) for row, contest in contests.items() if row.in_mean]
        ),
        "skipped": [describe(row) | {"reason": reason} for row, reason in skipped.items()],
    }


def describe(row: PeerRow) -> dict[str, Any]:
    return {"name": row.name, "work": row.title, "peer": row.peer}


def _prepare(sides: Sides, rows: Sequence[PeerRow]) -> tuple[dict[PeerRow, _Contest], dict[PeerRow, str]]:
    contests, skipped = {}, {}
    missing: dict[str, str] = {}  # by peer, so that a failed download is not tried for every row
    for row in rows:
        if row.peer in missing:
            skipped[row] = missing[row.peer]
            continue
        try:
            theirs = sides.theirs(row.peer, row.peer_work)
        except MissingToolError as error:
            skipped[row] = missing[row.peer] = str(error)
            continue
        try:
            ours = sides.ours(row.work)
        except InputError as error:
            skipped[row] = f"ecgen cannot generate it: {error}"
            continue
        contests[row] = _Contest(ours, theirs, sides.products(row.work))
    return contests, skipped


def _default_seconds(rows: Iterable[PeerRow]) -> float:
    return sum(_SECONDS_PER_LONG_ROW if row.is_long else _SECONDS_PER_ROW for row in rows)


def _measure(
    harness: Harness, contests: Mapping[PeerRow, _Contest], seconds: float
) -> dict[PeerRow, Measurement]:
    """Times the rows. Loops take turns, so long ones get a run of their own, or the others would get few samples."""
    measured: dict[PeerRow, Measurement] = {}
    for is_long in (False, True):
        if group := {row: contest for row, contest in contests.items() if row.is_long == is_long}:
            loops = (loop for contest in group.values() for loop in (contest.ours, *contest.theirs.values()))
            share = seconds * _default_seconds(group) / _default_seconds(contests)
            measured |= dict.fromkeys(group, harness.measure(list(dict.fromkeys(loops)), share))
    return measured


def _figures(row: PeerRow, contest: _Contest, measurement: Measurement) -> dict[str, Any]:
    build, quotient = contest.fastest_build(measurement), contest.ratio(measurement)
    ours, products = measurement[contest.ours], contest.products
    return {
        "path": contest.ours.path,
        "cycles": ours.to_json(),
        "peer_cycles": measurement[contest.theirs[build]].to_json(),
        "peer_build": build,
        "peer_builds": {name: measurement[loop].to_json() for name, loop in contest.theirs.items()},
        "ratio": quotient.to_json(),
        "in_mean": row.in_mean,
        "mulx": products and round(products, 1),
        "cycles_per_mulx": products and round(ours.cycles.value / products, 3),
    }


def mean_of(ratios: Sequence[Estimate]) -> dict[str, Any] | None:
    """The geometric mean of these ratios. Its interval is the mean of their ends, which errs on the wide side."""
    if len(ratios) < 2:
        return None
    busy = [quotient.busy for quotient in ratios if quotient.busy]
    mean = replace(_mean(ratios), busy=_mean(busy) if len(busy) == len(ratios) else None)
    return {"rows": len(ratios), "ratio": mean.to_json()}


def _mean(ratios: Sequence[Estimate]) -> Estimate:
    return Estimate(
        geometric_mean(quotient.value for quotient in ratios),
        geometric_mean(quotient.low for quotient in ratios),
        geometric_mean(quotient.high for quotient in ratios),
        all(quotient.reliable for quotient in ratios),
    )
