"""Proves a script's checks as rational functions, in one case of its inputs at a time (see cases.py)."""

from collections.abc import Sequence

from ecgen.script.checking.algebra import RationalFunction, RationalFunctions, TermBudget, TooLargeError
from ecgen.script.checking.cases import CaseQueue, SplitCase
from ecgen.script.checking.points import Sample
from ecgen.script.checking.problem import Evaluation, Problem, conditions_of
from ecgen.script.constants import compute
from ecgen.script.nodes import cone

MAX_TERMS = 400_000
_MAX_TESTS = 8  # bits and other values that are 0 or 1: each doubles the cases


class Expansion:
    """A problem's variables, `select` conditions and cases. Raises TooLargeError if its assumptions are too large."""

    def __init__(self, problem: Problem, prime: int | None) -> None:
        self.problem = problem
        # Two budgets, so that a check too large to expand still has all its cases found and sampled.
        self.case_budget = TermBudget(MAX_TERMS)
        self.proof_budget = TermBudget(MAX_TERMS)
        tests = len(problem.bits) + sum(
            meaning.function.startswith("is_") for meaning in problem.opaque.values()
        )
        self.is_hopeless = tests > _MAX_TESTS  # then only the assumptions are solved, for points to sample
        variables = problem.variables
        if self.is_hopeless:
            variables = variables[
                : len(variables) - len(problem.bits) - len(problem.opaque.keys() & variables)
            ]
        self.algebra = RationalFunctions(len(variables), prime, self.case_budget)
        self.indices = {symbol: index for index, symbol in enumerate(variables)}
        live = (problem.nodes[n] for n in cone(problem.nodes, problem.checks, definitions=True))
        self.conditions = list(dict.fromkeys(conditions_of(node) for node in live if node.kind == "select"))

        general = Evaluation(problem.nodes, self.apply, lambda _position, f: not f.coefficient)
        assumed = [f for node in problem.assumptions if (f := general[node]) is not None]
        unit = () if problem.unit is None else (self.indices[problem.unit],)
        self.cases = CaseQueue(self.algebra, (base for f in assumed for base in f.denominator), unit)
        if len(assumed) == len(problem.assumptions):
            self.cases.require(frozenset(), [f.numerator for f in assumed if f.coefficient])

    def apply(self, position: int, args: Sequence[RationalFunction]) -> RationalFunction:
        node = self.problem.nodes[position]
        if node.value is not None:
            return self.algebra.function(node.value.real, {})
        return self.algebra.base(self.indices[position]) if node.kind == "symbol" else compute(node, args)


class CaseProof:
    """Proves the checks in one case.

    The condition of a `select` counts as non-zero unless it vanishes on the whole case. Its zeros are then queued as
    cases of their own. A *base* is a polynomial factor, known by its index (see algebra.py).
    """

    def __init__(self, expansion: Expansion, case: SplitCase, sample: Sample | None) -> None:
        self.expansion = expansion
        self.case = case
        self.sample = sample
        self.values = Evaluation(expansion.problem.nodes, self._apply, self._vanishes)
        self.roots: list[tuple[int, int]] = []  # for each opaque root: its variable, and a base that is 0
        self.nonzero: set[int] = set()
        self.defined: set[int] = set()  # the checks found not to divide by zero
        self._queue_zeros_of_conditions()

    def proves(self, check: int) -> bool:
        """Whether the check is zero wherever it is defined. False leaves it open."""
        expansion = self.expansion
        expansion.algebra.budget = expansion.proof_budget
        try:
            value = self.values[check]
            if value is None:
                return True
            self.defined.add(check)
            return self._vanishes(check, value) or self._product_vanishes(value)
        except TooLargeError:
            return False
        finally:
            expansion.algebra.budget = expansion.case_budget

    def _apply(self, position: int, args: Sequence[RationalFunction]) -> RationalFunction:
        expansion, algebra = self.expansion, self.expansion.algebra
        value = expansion.apply(position, args)
        if (meaning := expansion.problem.opaque.get(position)) and meaning.root:
            relation = value**meaning.root - args[1]
            variable = expansion.indices[position]
            self.roots += [(variable, base) for base in relation.numerator if algebra.degrees(base)[variable]]
        return value

    def _queue_zeros_of_conditions(self) -> None:
        cases = self.expansion.cases
        for nodes in self.expansion.conditions:
            try:
                values = [f for node in nodes if (f := self.values[node]) is not None]
                if len(values) == len(nodes) and not any(map(self._vanishes, nodes, values)):
                    cases.require(self.case.equations, [f.numerator for f in values])
                    self.nonzero.update(base for f in values for base in f.numerator)
            except TooLargeError:
                cases.complete = False

    def _vanishes(self, position: int, f: RationalFunction) -> bool:
        if not f.coefficient:
            return True
        chain = (*self.case.chain, *self.roots)
        if not chain or (self.sample and self.sample[position]):
            return False
        bases = sorted((self.expansion.algebra.bases[base] for base in f.numerator), key=len)
        return any(not self.expansion.cases.remainder(base, chain) for base in bases)

    def _product_vanishes(self, f: RationalFunction) -> bool:
        """Whether `f` is zero on the case although no single factor is.

        A case such as x^2 = y^2 is a union of parts. On each, another factor may vanish: one of `f`, or one that is
        known not to, so that the part is empty. Their product then vanishes on the whole case.
        """
        cases = self.expansion.cases
        bases = dict.fromkeys([*f.numerator, *f.denominator, *sorted(self.nonzero | cases.nonzero)])
        return not cases.remainder_of_product(bases, (*self.case.chain, *self.roots))
