"""Compares choices on the kernels alone, which takes a fraction of the time that a library does."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from ecgen.compile.fields import plan_field
from ecgen.formula.choices import Choices
from ecgen.library.request import Request
from ecgen.measure import machine
from ecgen.measure.goals import KernelGoal
from ecgen.measure.harness import Harness
from ecgen.measure.lone_kernels import compile_alone
from ecgen.measure.sequences import CallLoop, time_loops
from ecgen.measure.statistics import Estimate


class KernelRace:
    """Times the `goals`, the kernels worth tuning, under different choices. Each distinct kernel is compiled once."""

    def __init__(self, harness: Harness, request: Request, goals: Sequence[KernelGoal]) -> None:
        self.harness, self.request, self.goals = harness, request, goals
        self.target = machine.scalar_target(request.options.paths)
        self.runs = self.noisy_runs = 0
        self._by_choices: dict[tuple[str, Choices], list[CallLoop]] = {}
        self._by_code: dict[tuple[str, Hashable], list[CallLoop]] = {}

    @property
    def variants(self) -> int:
        """How many different kernels have been made."""
        return len(self._by_code)

    def loops(self, choices: Choices) -> list[CallLoop]:
        """The loops around all goals. Choices that give a kernel the same code get the very same loop objects."""
        return [loop for goal in self.goals for loop in self._loops_of(goal, choices)]

    def _loops_of(self, goal: KernelGoal, choices: Choices) -> list[CallLoop]:
        own = replace(choices, order_seeds=((goal.source.name, choices.order_seed(goal.source.name)),))
        if (goal.name, own) not in self._by_choices:
            self.harness.report(f"Compiling {goal.name}")
            plan = plan_field(
                self.request.plan.prime, self.request.options.limbs, own, layout=self.request.plan.layout
            )
            plan = replace(plan, non_residue=self.request.plan.non_residue)
            source = replace(goal.source, field=replace(goal.source.field, plan=plan))
            kernel = compile_alone(source, own, self.request.options.abi, self.target)
            loops = [make(f"a variant of {goal.name}", kernel) for make in goal.loops]
            self._by_choices[goal.name, own] = self._by_code.setdefault((goal.name, kernel.code), loops)
        return self._by_choices[goal.name, own]

    def run(self, pairs: Iterable[tuple[Choices, Choices]], seconds: float) -> list[Sequence[Estimate]]:
        """For each pair, the first one's times over the second one's, wherever their code differs."""
        duels = [
            [(a, b) for a, b in zip(self.loops(first), self.loops(second), strict=True) if a is not b]
            for first, second in pairs
        ]
        loops = [loop for duel in duels for pair in duel for loop in pair]
        if not loops:
            return [[] for _ in duels]
        timings = time_loops(self.harness, loops, seconds)
        self.runs += 1
        self.noisy_runs += bool(timings.warnings)
        return [[timings.ratio(a, b) for a, b in duel] for duel in duels]
