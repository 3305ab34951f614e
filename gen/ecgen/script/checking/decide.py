"""Judges a script's own checks: first at a random point, then exactly, then at more points if need be.

The assumptions and the conditions of `select` split the inputs into cases (see cases.py), and each case is judged
apart. Its chain is the list of equations that its points satisfy.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ecgen.script.checking.points import Relation, Sample, Sampler
from ecgen.script.checking.problem import Problem, degree_bound, pose
from ecgen.script.model import Script

# Stands in for characteristic 0: the first prime = 3 mod 4 past SHA-256("ecgen") with its top bit set. It has
# no shape, so no script's constants are multiples of it.
SAMPLING_PRIME = 0x8A82C9FB73EE40911020AC8D12247FA3710792F860970C1FC0C00E9E9E4EE253

_WANTED_BITS = 128
_MIN_DRAWS = 2
_MAX_DRAWS = 64
_SMALL_PRIME = 1 << 32

# Where a check is no polynomial of low degree, random points give no error bound. These limit how many are tried.
_MAX_POINTS = 300
_MIN_POINTS = 16
_NODES_SAMPLED = 400_000  # how many nodes may be evaluated, over all the points
_NODES_PER_OPAQUE = 200  # a root, a test or a large power costs about as much as so many nodes
# Small values show faults that random ones miss, so one point stays below each of these.
_EDGES = (1, 2, 2, 3, 10)


@dataclass
class Decision:
    """What is known of a script's checks: a counterexample, or how sure it is that they hold."""

    problem: Problem
    counterexample: Sample | None = None
    wrong: list[int] = field(default_factory=list)  # indices of the checks that fail there
    exact: bool = True
    error_bits: int | None = None  # if not exact, a wrong script passes with probability below 2^-error_bits
    all_cases_tested: bool = True
    is_low_degree: bool = True  # if not, passing at random points gives no error bound

    @property
    def has_bound(self) -> bool:
        """Whether the chance that a wrong script got this far is bounded, for every input."""
        return self.exact or (self.is_low_degree and self.all_cases_tested and bool(self.error_bits))


def decide(script: Script, prime: int | None, extension: bool) -> Decision:
    """Judges the checks modulo the prime, or over the rationals. `extension` takes the points from F_{p^2}."""
    judge = _Judge(script, prime, extension)
    decision = judge.run()
    if judge.problem.degree is not None:
        if prime is None and (decision.wrong or not decision.exact):
            raise script.checks[decision.wrong[0] if decision.wrong else 0].expression.location.error(
                "this check is not proved for every field, and roots, squares and parities depend on it; add --prime"
            )
        return decision
    if prime is None or prime > _SMALL_PRIME or decision.exact or decision.wrong:
        return decision
    # A small field has too few points for a useful bound. F_{p^2} has more; what holds over Q holds mod p.
    if not judge.sampler.extension:
        judge = _Judge(script, prime, extension=True)
        decision = judge.run()
    if not decision.wrong and decision.problem.unit is None:
        rational = _Judge(script, None, extension, tolerant=True).run()
        if rational.wrong and judge.undefined:
            return rational
        if not rational.wrong and rational.has_bound and rational.error_bits is not None:
            decision.error_bits = max(decision.error_bits or 0, rational.error_bits)
    return decision


class _Judge:
    """Decides the checks in one field. If it is `tolerant`, assumptions that have no solution there are no error."""

    def __init__(self, script: Script, prime: int | None, extension: bool, tolerant: bool = False) -> None:
        self.script = script
        self.prime = prime
        self.tolerant = tolerant
        self.problem = pose(script, prime, 2 if extension else 1)
        self.modulus = prime or SAMPLING_PRIME
        self.sampler = Sampler(
            self.problem, self.modulus, extension, script.setting.non_residue if prime else None
        )
        self.decision = Decision(self.problem)
        self.undefined = set(self.problem.checks)  # the checks that have divided by zero everywhere so far
        self.sample: Sample | None = None
        self.nodes_left = _NODES_SAMPLED

    def run(self) -> Decision:
        if self.problem.assumptions or not self.refuted([], self.sampler.draw([])):
            self.judge_cases()
        if (
            not self.decision.wrong
            and self.undefined
            and (self.decision.exact or self.modulus > _SMALL_PRIME)
        ):
            self.decision.counterexample = self.sample
            self.decision.wrong = [
                n for n, check in enumerate(self.problem.checks) if check in self.undefined
            ]
        return self.decision

    def judge_cases(self) -> None:
        from ecgen.script.checking.algebra import TooLargeError  # these load SymPy, which is slow
        from ecgen.script.checking.exact import CaseProof, Expansion

        try:
            expansion = Expansion(self.problem, self.prime)
        except TooLargeError:
            if self.script.assumptions:
                self.reject_assumptions("they are too large to expand")
            else:
                self.sample_thoroughly([])
                self.decision.all_cases_tested = not any(node.kind == "select" for node in self.problem.nodes)
            return
        proved_a_case = False
        for case in expansion.cases:
            chain = expansion.cases.relations(case)
            points = self.sampler.draw(chain)
            if self.refuted(chain, points):
                return
            if expansion.is_hopeless:
                self.decision.all_cases_tested = False
                if self.sample_thoroughly(chain):
                    return
                continue
            # A point need not lie in its case if the problem has opaque variables, which are computed, not solved for.
            proof = CaseProof(expansion, case, points[0] if points and not self.problem.opaque else None)
            proved = [proof.proves(check) for check in self.problem.checks]
            self.undefined -= proof.defined
            if all(proved):
                proved_a_case = True
            elif self.sample_thoroughly(chain):
                return
        if not expansion.cases.complete:
            self.decision.exact = self.decision.all_cases_tested = False
        if self.sample is None and not proved_a_case:
            hard = not self.decision.exact
            self.reject_assumptions("they are too hard to solve" if hard else "they contradict each other")

    def reject_assumptions(self, cause: str) -> None:
        self.decision.exact = self.decision.all_cases_tested = False
        if self.script.assumptions and not self.tolerant:
            location = self.script.assumptions[0].expression.location
            raise location.error(
                f"found no point that satisfies the `# assume:` lines and side relations: {cause}"
            )

    def sample_thoroughly(self, chain: Sequence[Relation]) -> bool:
        """Tests a case that was not proved, and returns whether that refuted a check.

        By Schwartz and Zippel, a polynomial of degree d vanishes at a share of at most d/q of all points.
        Relations raise d by their degrees, and only one draw in as many need lead to a point.
        """
        degree = degree_bound(self.problem.nodes, self.problem.checks)
        degree *= math.prod(relation.total_degree for relation in chain) ** 2
        bits_per_draw = max(0.0, math.log2(self.modulus) - math.log2(degree))
        decision, draws = self.decision, 0
        decision.exact = False
        if not self.problem.is_algebraic or (not bits_per_draw and self.modulus > _SMALL_PRIME):
            return self.sample_without_bound(chain)
        for _ in range(_MAX_DRAWS):
            if draws >= _MIN_DRAWS and draws * bits_per_draw >= _WANTED_BITS:
                break
            points = self.sampler.draw(chain)
            if self.refuted(chain, points):
                return True
            if not points:
                break
            draws += any(all(point[check] is not None for check in self.problem.checks) for point in points)
        if not draws and not points:
            decision.all_cases_tested = False
        else:
            bits = int(draws * bits_per_draw)
            decision.error_bits = bits if decision.error_bits is None else min(bits, decision.error_bits)
        return False

    def sample_without_bound(self, chain: Sequence[Relation]) -> bool:
        """Returns whether a check was refuted. The first case is the most general, and gets most of the points."""
        decision, problem = self.decision, self.problem
        size = len(problem.nodes) + _NODES_PER_OPAQUE * len(problem.opaque)
        is_first = decision.is_low_degree
        decision.is_low_degree = False
        wanted = min(_MAX_POINTS, max(_MIN_POINTS, _NODES_SAMPLED // size))
        for below in (*_EDGES, *[None] * wanted) if is_first else [None] * _MIN_DRAWS:
            if not is_first:
                self.nodes_left -= size
                if self.nodes_left < 0:
                    decision.all_cases_tested = False
                    break
            points = self.sampler.draw(chain, below)
            if self.refuted(chain, points):
                return True
            if below is None and not points:
                decision.all_cases_tested = False
                break
        return False

    def wrong_at(self, point: Sample) -> list[int]:
        return [n for n, check in enumerate(self.problem.checks) if point[check]]

    def refuted(self, chain: Sequence[Relation], points: Sequence[Sample]) -> bool:
        for point in points:
            self.sample = self.sample or point
            self.undefined -= {check for check in self.undefined if point[check] is not None}
            if wrong := self.wrong_at(point):
                # Small numbers make a counterexample that can be followed by hand.
                tries = _NODES_SAMPLED // len(self.problem.nodes)
                small = (p for _ in range(min(20, tries)) for p in self.sampler.draw(chain, below=10))
                self.decision.counterexample = next((p for p in small if self.wrong_at(p) == wrong), point)
                self.decision.wrong = wrong
                return True
        return False
