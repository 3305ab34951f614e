"""An evolutionary search for one kernel's fastest *style* (how its products are laid out) and order of operations.
A *row* is one word times a longer number, and may have a style of its own. Each round varies the fastest so far."""

import statistics
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from random import Random
from typing import Any

from ecgen.formula.choices import Choices
from ecgen.formula.order import Task
from ecgen.measure.lone_kernels import LoneKernel
from ecgen.measure.tuning.timers import Timer

_NEWCOMERS, _SURVIVORS = 20, 4
_FINAL_ROUNDS = 3
_WEIGHTS = {"style": 1, "order": 2, "row": 3}  # how often each kind of change is drawn


@dataclass(frozen=True)
class Species:
    """What may vary in a kernel. `styles` has each setting's values. `tasks` are the operations to reorder, if any."""

    compile: Callable[[Choices], LoneKernel]
    styles: Mapping[str, Sequence[Any]]
    tasks: Sequence[Task] = ()
    row_styles: Sequence[str] = ()  # the settings that a single row may change


@dataclass(eq=False)
class Variant:
    choices: Choices
    kernel: LoneKernel
    samples: list[float] = field(default_factory=list)

    @property
    def cycles(self) -> float:
        return statistics.median(self.samples)


def evolve(
    species: Species,
    timer: Timer,
    starts: Sequence[Choices],
    seconds: float,
    random: Random,
    drawn: float = 0,
    is_allowed: Callable[[LoneKernel], bool] = lambda _kernel: True,
) -> list[Variant]:
    """Returns all variants that were tried, the fastest first.
    For the share `drawn` of the time, whole styles are drawn at random.

    `is_allowed` must accept one of the starts, and has accepted the first variant that is returned. It is slow, so it
    is asked about the fastest variants only.
    """
    tried: dict[Hashable, Variant] = {}

    def novel(candidates: Sequence[Choices]) -> list[Variant]:
        known = len(tried)
        for choices in candidates:
            kernel = species.compile(choices)
            tried.setdefault(kernel.code, Variant(choices, kernel))
        return list(tried.values())[known:]

    def race(variants: list[Variant]) -> list[Variant]:
        for variant, cycles in zip(variants, timer([variant.kernel for variant in variants]), strict=True):
            variant.samples.append(cycles)
        ranked = sorted(variants, key=lambda variant: variant.cycles)
        return list(islice((variant for variant in ranked if is_allowed(variant.kernel)), _SURVIVORS))

    first, *others = novel(starts)
    survivors, began, elapsed = race([first, *others]), time.monotonic(), 0.0
    while elapsed < seconds:
        parents = [random.choice(survivors[: random.randint(1, _SURVIVORS)]) for _ in range(_NEWCOMERS)]
        vary = _restyled if species.styles and elapsed < drawn * seconds else _varied
        survivors = race(survivors + novel([vary(species, variant, random) for variant in parents]))
        elapsed = time.monotonic() - began
    for _ in range(_FINAL_ROUNDS):
        survivors = race(survivors if first in survivors else [*survivors, first])
    return sorted(tried.values(), key=lambda variant: (variant not in survivors, variant.cycles))


def _restyled(species: Species, parent: Variant, random: Random) -> Choices:
    drawn: dict[str, Any] = {name: random.choice(values) for name, values in species.styles.items()}
    return parent.choices.changed(row_changes=(), **drawn)


def _varied(species: Species, parent: Variant, random: Random) -> Choices:
    choices = parent.choices
    possible = {"style": species.styles, "order": species.tasks, "row": species.row_styles}
    kinds = [kind for kind, weight in _WEIGHTS.items() if possible[kind] for _ in range(weight)]
    for kind in random.choices(kinds, k=random.choice((1, 1, 2, 3))):
        if kind == "order":
            choices = replace(choices, order=_with_one_moved(species.tasks, choices.order, random))
        elif kind == "style":
            name = random.choice(list(species.styles))
            choices = choices.changed(**{name: random.choice(species.styles[name])})
        else:
            row, name = random.randrange(parent.kernel.rows or 1), random.choice(species.row_styles)
            value = random.choice(species.styles[name])
            kept = [change for change in choices.row_changes if change[:2] != (row, name)]
            added = [] if value == choices.value(name) else [(row, name, value)]
            choices = replace(choices, row_changes=tuple(sorted(kept + added)))
    return choices


def _with_one_moved(tasks: Sequence[Task], order: Sequence[int], random: Random) -> tuple[int, ...]:
    """Moves one operation to a random place between the last of its operands and the first of its readers."""
    rest = list(order)
    task = rest.pop(random.randrange(len(rest)))
    earliest = max((rest.index(source) + 1 for source in tasks[task].sources), default=0)
    latest = next((place for place, other in enumerate(rest) if task in tasks[other].sources), len(rest))
    rest.insert(random.randint(earliest, latest), task)
    return tuple(rest)
