"""Cuts a search's winner down to the differences that matter, and confirms those in fresh runs.

A *difference* is one compiler choice in which the winner departs from the defaults. The fastest of many variants owes
part of its lead to luck, and most of its differences gain nothing.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any

from ecgen.formula.choices import Choices, changed_choices
from ecgen.measure import machine
from ecgen.measure.lone_kernels import LoneKernel
from ecgen.measure.tuning.timers import Timer
from ecgen.targets.x86.measured import Entry

NOISE = 0.005  # two runs of one kernel differ by about this share
LEAST_GAIN = 2 * NOISE
_FRESH_RUNS = 3

Difference = tuple[str, Any]  # a choice's name and value; each item of `row_changes` counts as one


def confirm(
    compile: Callable[[Choices], LoneKernel],
    timer: Timer,
    base: Choices,
    best: Choices,
    is_allowed: Callable[[LoneKernel], bool] = lambda _kernel: True,
) -> Entry | None:
    """Keeps those differences of `best` from `base` that make the kernel faster beyond noise. None if there are none.

    Both must give every choice a value, and `is_allowed` must accept `best`. Where it refuses `base`, enough
    differences are kept even if they gain nothing. The gain is the least share of time saved in any of the fresh runs.
    """
    kernels: dict[Hashable, LoneKernel] = {}

    @cache
    def kernel(*differences: Difference) -> LoneKernel:
        """The same object for the same instructions."""
        made = compile(base.changed(**_as_choices(differences)))
        return kernels.setdefault(made.code, made)

    def cycles(variants: Sequence[Sequence[Difference]]) -> list[float]:
        distinct = list(dict.fromkeys(kernel(*variant) for variant in variants))
        timed = dict(zip(distinct, timer(distinct), strict=True))
        return [timed[kernel(*variant)] for variant in variants]

    def allowed_cycles(variants: Sequence[Sequence[Difference]]) -> list[float]:
        timed = zip(variants, cycles(variants), strict=True)
        return [time if is_allowed(kernel(*variant)) else math.inf for variant, time in timed]

    def effective(differences: Sequence[Difference]) -> list[Difference]:
        """Leaves out the differences that do not change the kernel's instructions."""
        kept = list(differences)
        for difference in reversed(differences):
            if kernel(*_without(kept, [difference])) is kernel(*kept):
                kept.remove(difference)
        return kept

    kept = effective(_differences(base, best))
    if len(kept) > 1:  # drops the differences that are least missed, as many as cost no more than noise
        missed = dict(
            zip(kept, allowed_cycles([_without(kept, [difference]) for difference in kept]), strict=True)
        )
        least_missed = sorted(kept, key=missed.__getitem__)
        shorter = [_without(kept, least_missed[:count]) for count in range(len(kept))]
        times = allowed_cycles(shorter)
        good = [
            variant for variant, time in zip(shorter, times, strict=True) if time <= min(times) * (1 + NOISE)
        ]
        kept = effective(good[-1])
    gain = 1.0
    for _ in range(_FRESH_RUNS):
        with_them, without = cycles([kept, []])
        gain = min(gain, 1 - with_them / without)
        if gain < LEAST_GAIN and is_allowed(kernel()):
            return None
    return Entry(round(gain, 3), machine.cpu_name(), _as_choices(kept))


def _differences(base: Choices, best: Choices) -> list[Difference]:
    usual, chosen = changed_choices(base), changed_choices(best)
    rows = [("row_changes", change) for change in chosen.pop("row_changes", ())]
    return [(name, value) for name, value in chosen.items() if usual.get(name) != value] + rows


def _without(differences: Sequence[Difference], left_out: Sequence[Difference]) -> list[Difference]:
    return [difference for difference in differences if difference not in left_out]


def _as_choices(differences: Sequence[Difference]) -> dict[str, Any]:
    rows = tuple(value for name, value in differences if name == "row_changes")
    return dict(differences) | ({"row_changes": rows} if rows else {})
