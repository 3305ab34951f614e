"""The search of `ecgen tune`: first table sizes, then the kernels' choices, then the tuned library against the first.

Choices are timed twice. A *screen* picks the most promising of many. A fresh run, the *challenge*, then decides whether
it replaces the best so far, since the screen favours lucky ones. A *sweep* screens every change of one choice.
"""

import itertools
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ecgen.errors import CheckError, InputError
from ecgen.formula.choices import Choices
from ecgen.library.request import Request
from ecgen.measure import machine
from ecgen.measure.candidates import function_candidates
from ecgen.measure.goals import kernel_goals
from ecgen.measure.harness import Candidate, Harness, Measurement
from ecgen.measure.statistics import ratio_json
from ecgen.measure.subject import generated_subject
from ecgen.measure.tuning import space, verdict
from ecgen.measure.tuning.kernels import KernelRace
from ecgen.toolchain.host import runs_here

_LibraryLoops = dict[tuple[str, str], Candidate]  # by function and mode

_SEEDS_PER_ROUND = 10
_TABLES_SHARE = 0.5  # of the time, after which no more table sizes are tried
_FRUITLESS_SWEEPS = 3  # after so many, a search with no orders to try has nothing left
_RUN_SHARE, _SHORTEST_RUN, _LONGEST_RUN = 0.01, 0.2, 2.0
_FINAL_RUN = 3  # times as long as the others
_SHORTEST_SEARCH = 2.0  # seconds, in which a small field is swept once
# The functions whose speed a table's size decides, the most telling first.
_SERVED_BY = {
    "window": ("ecdh", "point_mul", "point_mul_scalar", "batch_ecdh"),
    "comb": (
        "point_mul_base",
        "dh_public",
        "point_mul_base_scalar",
        "batch_dh_public",
        "point_batch_mul_base_scalar",
    ),
}


@dataclass
class Progress:
    """The best choices so far, and what to report. It is always valid, so an interrupted search leaves its best."""

    best: Choices
    variants: int = 0
    comparison: list[dict[str, Any]] = field(default_factory=list)
    conditions: dict[str, Any] | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Tuner:
    def __init__(
        self,
        harness: Harness,
        request: Request,
        functions: Sequence[str],
        fixed: set[str],
        progress: Progress,
        deadline: float,
    ) -> None:
        """`fixed` names the choices that are not searched. The deadline is a time of `time.monotonic`."""
        self.functions, self.target = functions, machine.scalar_target(request.options.paths)
        self.harness, self.request, self.fixed, self.progress = harness, request, fixed, progress
        self.start, self.deadline = progress.best, deadline
        self.seconds = deadline - time.monotonic()
        self.run_seconds = min(max(_RUN_SHARE * self.seconds, _SHORTEST_RUN), _LONGEST_RUN)
        self.race = KernelRace(harness, request, kernel_goals(request, functions))
        self.seeds = itertools.count(1)
        self.earlier_winners: list[Choices] = []
        self.table_winners: dict[str, Candidate] = {}

    def run(self) -> None:
        began = time.monotonic()
        first = self.library(self.start)
        building = time.monotonic() - began
        self.leave_out_vector_code(first)
        idle_tables = {
            table for table, served in _SERVED_BY.items() if set(served).isdisjoint(self.functions)
        }
        trials = space.table_changes(self.request, self.fixed | idle_tables)
        if first and not self.race.goals and not trials:
            raise InputError(
                f"there is nothing to tune: {', '.join(self.functions)} runs in vector lanes here, and has no table "
                f"to size; --target {self.target.name} tunes its scalar code"
            )
        tables_end = began + _TABLES_SHARE * self.seconds if self.race.goals else self.deadline
        for changes in trials:
            is_only_chance = not self.race.goals and changes is trials[0]
            if is_only_chance or time.monotonic() + building < tables_end:
                self.try_tables(first, changes)
        # However little time was given, the search runs: a file that rests on none would mislead.
        reserved = building + (_FINAL_RUN + 3) * self.run_seconds
        self.deadline = max(
            self.deadline - reserved,
            time.monotonic() + max(min(self.seconds / 4, _SHORTEST_SEARCH), building),
        )
        self.search_kernels()
        if self.race.noisy_runs:
            self.progress.warnings.append(
                f"{self.race.noisy_runs} of {self.race.runs} runs were noisy, so gains may have been missed; "
                "stop other work or raise --seconds"
            )
        self.conclude(first, began + self.seconds - building / 2)

    def leave_out_vector_code(self, first: _LibraryLoops) -> None:
        """Stops tuning the kernels of functions that run in vector lanes, since the choices do not change those."""
        paths = {function: candidate.path for (function, _), candidate in first.items()}
        scalar = [function for function, path in paths.items() if path == self.target.name]
        self.race.goals = kernel_goals(self.request, scalar)
        self.progress.notes += [
            f"{function} runs on the {path} path here, so only the sizes of its tables were tuned. "
            f"--target {self.target.name} tunes its scalar code."
            for function, path in paths.items()
            if function not in scalar
        ]

    def library(self, choices: Choices) -> _LibraryLoops:
        """Loops around the functions of a proved library with these choices. All libraries' results must agree."""
        vectors = filter(runs_here, self.request.options.vector_paths)
        options = replace(
            self.request.options,
            choices=choices,
            tuning=None,
            comb=None,
            window=None,
            targets=(self.target.name, *(vector.name for vector in vectors)),
            bindings=None,
            layout=self.request.options.limb_layout,
            primitive_roots=(),
        )
        subject = generated_subject(self.harness, options, functions=self.functions)
        groups = function_candidates(self.harness, subject, self.functions)
        return {
            (name, mode): replace(candidate, task=(name, mode))
            for name, modes in groups.items()
            for mode, candidate in modes.items()
            if mode == "throughput" or name in subject.scripts or not self.request.design
        }

    def try_tables(self, first: _LibraryLoops, changes: Sequence[space.Change]) -> None:
        trial = self.library(self.start.changed(**dict(changes)))
        self.progress.variants += len(changes)
        for name, value in changes:
            key = next(function for function in _SERVED_BY[name] if function in self.functions), "throughput"
            rival = self.table_winners.get(name, first[key])
            runs = (self.harness.measure([trial[key], rival], self.run_seconds) for _ in range(2))
            if all(verdict.wins([run.ratio(trial[key], rival)]) for run in runs):
                self.table_winners[name] = trial[key]
                self.adopt(self.progress.best.changed(**{name: value}))

    def search_kernels(self) -> None:
        reordered = [] if "schedule" in self.fixed else [goal for goal in self.race.goals if goal.can_reorder]
        formulas = list(dict.fromkeys(goal.source.name for goal in reordered))
        fruitless = 0
        while self.has_time():
            if fruitless < _FRUITLESS_SWEEPS:
                fruitless = 0 if self.sweep_choices() else fruitless + 1
            elif not formulas or self.progress.best.schedule != "auto":
                return
            for formula in formulas:
                if self.has_time() and self.progress.best.schedule == "auto":
                    self.try_orders(formula)

    def has_time(self) -> bool:
        return time.monotonic() < self.deadline

    def sweep_choices(self) -> bool:
        """Tries each single change, and challenges with the best two and with all that helped together."""
        best = self.progress.best
        possible = space.kernel_changes(self.request, best, self.fixed)
        changes = {best.changed(**{name: value}): (name, value) for name, value in possible}
        ranked = self.screen(changes)
        together = best.changed(**dict(changes[choices] for choices in reversed(ranked)))
        return bool(ranked) and self.challenge([*ranked[:2], together])

    def try_orders(self, formula: str) -> None:
        seeds = itertools.islice(self.seeds, _SEEDS_PER_ROUND)
        self.challenge(self.screen(space.reseeded(self.progress.best, formula, seed) for seed in seeds)[:2])

    def screen(self, candidates: Iterable[Choices]) -> list[Choices]:
        """The candidates that look faster than the best in one run, the fastest first."""
        compiled = list(self.compiled_in_time(candidates))
        outcomes = self.race.run([(choices, self.progress.best) for choices in compiled], self.run_seconds)
        pairs = zip(compiled, outcomes, strict=True)
        scores = {choices: verdict.score(ratios) for choices, ratios in pairs if verdict.is_promising(ratios)}
        return sorted(scores, key=scores.__getitem__)

    def compiled_in_time(self, candidates: Iterable[Choices]) -> Iterator[Choices]:
        for choices in candidates:
            known = self.race.variants
            self.race.loops(choices)
            self.progress.variants += self.race.variants - known
            yield choices
            if not self.has_time():
                return

    def challenge(self, challengers: Sequence[Choices]) -> bool:
        """Adopts one that beats the best in a fresh run. It must not lose to the start, or small losses add up."""
        pairs = [(choices, rival) for choices in challengers for rival in (self.progress.best, self.start)]
        outcomes = dict(zip(pairs, self.race.run(pairs, self.run_seconds), strict=True))
        winners = {
            choices: verdict.score(outcomes[choices, self.start])
            for choices in challengers
            if verdict.wins(outcomes[choices, self.progress.best])
            and not verdict.is_slower(outcomes[choices, self.start])
        }
        if winners:
            self.adopt(min(winners, key=winners.__getitem__))
        return bool(winners)

    def adopt(self, choices: Choices) -> None:
        self.earlier_winners.append(self.progress.best)
        self.progress.best = choices

    def conclude(self, first: _LibraryLoops, latest_start: float) -> None:
        """Times the winner in a whole library. While it fails and time lasts, the winner before it is tried."""
        progress = self.progress
        while progress.best != self.start and (objection := self.objection(first)):
            progress.best = self.earlier_winners.pop() if time.monotonic() < latest_start else self.start
            if progress.best == self.start:
                progress.notes.append(f"The best choices were dropped, as the whole library {objection}.")

    def objection(self, first: _LibraryLoops) -> str:
        """Why the best choices' library should not replace the first; empty if it should."""
        progress = self.progress
        try:
            tuned = self.library(progress.best)
            run = self.harness.measure([*first.values(), *tuned.values()], _FINAL_RUN * self.run_seconds)
        except CheckError as error:
            progress.warnings.append(f"a library with tuned choices failed a check: {error}")
            return "failed that check"
        progress.conditions = run.conditions()
        progress.comparison = [_compared(run, *key, first[key], tuned[key]) for key in first]
        ratios = [run.ratio(tuned[key], first[key]) for key in first]
        if verdict.wins(ratios):
            return ""
        if not all(quotient.reliable for quotient in ratios):
            return "could not be timed reliably"
        return "was slower in a function" if verdict.is_slower(ratios) else "was not faster"


def _compared(
    run: Measurement, function: str, mode: str, before: Candidate, after: Candidate
) -> dict[str, Any]:
    return {
        "function": function,
        "mode": mode,
        "path": after.path,
        "before": run[before].to_json(),
        "after": run[after].to_json(),
        "ratio": ratio_json(run.ratio(after, before)),
    }
