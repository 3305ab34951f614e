"""Medians and ratios with confidence intervals.

Samples taken close together, or in one process, share their errors. So the unit of evidence is a pass: one process,
with its own memory layout. Each pass gives one median, and intervals are order statistics of those. A sample is quiet
if nothing disturbed it, and busy if the core's other thread was at work.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import comb
from statistics import median, quantiles
from typing import Any

CONFIDENCE = 0.95
MIN_PASSES = 6  # the fewest whose range holds the median with that confidence
# Two copies of one kernel can differ by this much through their addresses alone.
RESOLUTION = 0.02
_WIDEST_RELIABLE = 0.10


@dataclass(frozen=True)
class Estimate:
    """A median and its interval. It is not `reliable` if it rests on too little, or the interval is wide.

    It is that of a quiet core. `busy` is the same while the core's other thread works, if enough samples were such.
    """

    value: float
    low: float
    high: float
    reliable: bool
    busy: "Estimate | None" = None

    @property
    def worse(self) -> "Estimate":
        """For a ratio: the busy figure if it is reliable and higher, and else the quiet one."""
        return self.busy if self.busy and self.busy.reliable and self.busy.value > self.value else self

    def divided(self, divisor: int) -> "Estimate":
        value, low, high = (figure / divisor for figure in (self.value, self.low, self.high))
        return Estimate(value, low, high, self.reliable, self.busy and self.busy.divided(divisor))

    def to_json(self) -> dict[str, Any]:
        return self._own_json() | {"busy": self.busy and self.busy._own_json()}

    def _own_json(self) -> dict[str, Any]:
        return {
            "median": round(self.value, 4),
            "interval": [round(self.low, 4), round(self.high, 4)],
            "reliable": self.reliable,
        }


@dataclass(frozen=True)
class Timing:
    """Cycles per operation. With too few quiet samples the figure rests on all, and is not reliable."""

    cycles: Estimate
    spread: float  # the samples' interquartile range over their median
    kept: int
    dropped: int
    quiet_passes: Mapping[int, float]  # each pass's median of quiet samples, where it has any
    all_passes: Mapping[int, float]
    busy_passes: Mapping[int, float] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        counts = {"spread": round(self.spread, 4), "kept": self.kept, "dropped": self.dropped}
        return self.cycles.to_json() | counts


def estimate_median(values: Sequence[float], trusted: bool = True) -> Estimate:
    """The median, with an interval that assumes no distribution: the count of values below the true one is binomial."""
    ordered, count = sorted(values), len(values)
    outside, tail = 0, 1 + count
    while 2 * tail / 2**count <= 1 - CONFIDENCE:
        outside += 1
        tail += comb(count, outside + 1)
    middle, low, high = median(ordered), ordered[outside], ordered[-1 - outside]
    reliable = trusted and count >= MIN_PASSES and high - low <= _WIDEST_RELIABLE * middle
    return Estimate(middle, low, high, reliable)


def summarise(
    quiet: Sequence[Sequence[float]],
    disturbed: Sequence[Sequence[float]],
    busy: Sequence[Sequence[float]] = (),
) -> Timing:
    """One candidate's timing. Each argument holds its samples, pass by pass. The busy ones are among the disturbed."""
    everything = [[*kept, *dropped] for kept, dropped in zip(quiet, disturbed, strict=True)]
    quiet_passes, all_passes = _medians(quiet), _medians(everything)
    enough = len(quiet_passes) >= MIN_PASSES
    cycles = estimate_median(list((quiet_passes if enough else all_passes).values()), enough)
    used = [value for samples in (quiet if enough else everything) for value in samples]
    lower, middle, upper = quantiles(used, method="inclusive") if len(used) > 1 else used * 3
    kept, dropped = sum(map(len, quiet)), sum(map(len, disturbed))
    busy_passes = _medians(busy)
    cycles = _with_busy(cycles, busy_passes)
    return Timing(cycles, (upper - lower) / middle, kept, dropped, quiet_passes, all_passes, busy_passes)


def _with_busy(quiet: Estimate, passes: Mapping[int, float], trusted: bool = True) -> Estimate:
    if len(passes) < MIN_PASSES:
        return quiet
    return replace(quiet, busy=estimate_median(list(passes.values()), trusted))


def _medians(passes: Sequence[Sequence[float]]) -> dict[int, float]:
    return {number: median(samples) for number, samples in enumerate(passes) if samples}


def total(timings: Sequence[Timing]) -> Timing:
    """The timing of doing each of these once. They must come from one run, and are added pass by pass."""

    def added(passes: Sequence[Mapping[int, float]]) -> dict[int, float]:
        common = (number for number in passes[0] if all(number in medians for medians in passes))
        return {number: sum(medians[number] for medians in passes) for number in common}

    quiet = added([timing.quiet_passes for timing in timings])
    everything = added([timing.all_passes for timing in timings])
    enough = len(quiet) >= MIN_PASSES
    trusted = enough and all(timing.cycles.reliable for timing in timings)
    cycles = estimate_median(list((quiet if enough else everything).values()), trusted)
    kept, dropped = sum(timing.kept for timing in timings), sum(timing.dropped for timing in timings)
    busy, spread = added([timing.busy_passes for timing in timings]), max(timing.spread for timing in timings)
    return Timing(_with_busy(cycles, busy), spread, kept, dropped, quiet, everything, busy)


def ratio(top: Timing, bottom: Timing) -> Estimate:
    """The first timing over the second, both from one run. Pairing them by pass cancels what slowed both.

    It is reliable only if both timings are, as a disturbance need not slow two loops alike.
    """
    enough = len(top.quiet_passes.keys() & bottom.quiet_passes.keys()) >= MIN_PASSES
    above, below = (top.quiet_passes, bottom.quiet_passes) if enough else (top.all_passes, bottom.all_passes)
    trusted = enough and top.cycles.reliable and bottom.cycles.reliable
    quiet = estimate_median(list(_quotients(above, below).values()), trusted)
    busy_is_trusted = all(timing.cycles.busy and timing.cycles.busy.reliable for timing in (top, bottom))
    return _with_busy(quiet, _quotients(top.busy_passes, bottom.busy_passes), busy_is_trusted)


def _quotients(above: Mapping[int, float], below: Mapping[int, float]) -> dict[int, float]:
    return {number: above[number] / below[number] for number in above if number in below}


def ratio_json(quotient: Estimate) -> dict[str, Any]:
    return quotient.to_json() | {"differs": shows_difference(quotient)}


def shows_difference(quotient: Estimate) -> bool:
    """Whether a ratio differs from 1 by more than noise and placement in memory explain."""
    return (
        quotient.reliable and not quotient.low <= 1 <= quotient.high and abs(quotient.value - 1) > RESOLUTION
    )
