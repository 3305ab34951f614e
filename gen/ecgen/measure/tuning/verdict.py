"""Decides whether new choices, the *challenger*, beat the old, from ratios of the challenger's times over theirs.

Each ratio counts by the worse of its two figures: on a quiet core, and while the core's other thread is busy.
"""

from collections.abc import Collection
from statistics import geometric_mean

from ecgen.measure.statistics import RESOLUTION, Estimate, shows_difference


def score(ratios: Collection[Estimate]) -> float:
    return geometric_mean(ratio.worse.value for ratio in ratios) if ratios else 1.0


def is_promising(ratios: Collection[Estimate]) -> bool:
    """Whether the challenger is worth a run of its own. That run decides, so this verdict may rest on noise."""
    return score(ratios) < 1 and min(ratio.worse.value for ratio in ratios) < 1 - RESOLUTION / 2


def is_slower(ratios: Collection[Estimate]) -> bool:
    """Whether the challenger is slower in any figure. One too noisy to be sure of counts against it."""
    figures = (figure for ratio in ratios for figure in (ratio, ratio.worse))
    return any(ratio.value > 1 + RESOLUTION and (ratio.low > 1 or not ratio.reliable) for ratio in figures)


def wins(ratios: Collection[Estimate]) -> bool:
    """Whether the challenger is faster beyond noise somewhere, slower nowhere, and faster on the whole."""
    faster = any(ratio.worse.value < 1 and shows_difference(ratio.worse) for ratio in ratios)
    return faster and not is_slower(ratios) and score(ratios) < 1
