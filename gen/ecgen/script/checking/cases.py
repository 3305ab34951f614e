"""Splits the points that satisfy some equations into cases, by Wu's method of characteristic sets.

A case is a chain: polynomials in triangular form, each with its own main variable. It stands for their common
zeros at which no initial (the leading coefficient in the main variable) is zero. There, a polynomial with
pseudo-remainder 0 vanishes, and points are found by solving for one variable after another. The zeros of each
initial become further cases, so that no point is lost.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ecgen.script.checking.algebra import Polynomial, RationalFunctions, TooLargeError
from ecgen.script.checking.points import Relation

MAX_CASES = 300
_MAX_SYSTEMS = 3_000


@dataclass(frozen=True)
class SplitCase:
    """One case. A base is a polynomial, known by its index in `RationalFunctions.bases`."""

    equations: frozenset[int]  # bases that were required to be zero
    chain: tuple[tuple[int, int], ...]  # main variable and base, from the lowest variable up


@dataclass(frozen=True)
class _System:
    """Equations that wait to be brought into triangular form. Each is an index into `RationalFunctions.bases`."""

    equations: frozenset[int]
    derived: frozenset[int] = frozenset()  # consequences, and the choices made in splitting
    ranking: tuple[int, ...] = ()  # variables from the lowest up; kept while splitting, which then ends


class CaseQueue:
    """A queue of cases, the most general first. More equations may be added while it is read.

    The bases in `nonzero` are known never to vanish. The variables `lowest` rank below all others, in that order.
    """

    def __init__(self, algebra: RationalFunctions, nonzero: Iterable[int], lowest: tuple[int, ...]) -> None:
        self.algebra = algebra
        self.nonzero = set(nonzero)
        self.lowest = lowest
        self.complete = True  # false once a limit has dropped a case
        self._pending: deque[_System] = deque()
        self._queued: set[_System] = set()

    def require(self, equations: frozenset[int], products: Sequence[Sequence[int]]) -> None:
        """Adds the points where the equations hold and each product of bases is zero."""
        systems = [equations]
        for product in products:
            systems = [old | {base} for old in systems for base in product if base not in self.nonzero]
            if len(systems) > MAX_CASES:
                del systems[MAX_CASES:]
                self.complete = False
        for system in systems:
            self._push(_System(system, ranking=self._ranking(system)))

    def __iter__(self) -> Iterator[SplitCase]:
        seen: set[frozenset[tuple[int, int]]] = set()
        while self._pending and len(seen) < MAX_CASES:
            try:
                case = self._triangulate(self._pending.popleft())
            except TooLargeError:
                self.complete = False
                continue
            if case and frozenset(case.chain) not in seen:
                seen.add(frozenset(case.chain))
                yield case
        self.complete &= not self._pending

    def remainder(self, f: Polynomial, chain: Sequence[tuple[int, int]]) -> Polynomial:
        for variable, base in reversed(chain):
            f = self.algebra.pseudo_remainder(f, self.algebra.bases[base], variable)
        return f

    def remainder_of_product(self, bases: Iterable[int], chain: Sequence[tuple[int, int]]) -> Polynomial:
        product = self.algebra.ring.one
        for base in bases:
            factor = self.remainder(self.algebra.bases[base], chain)
            if not (product := self.remainder(self.algebra.multiply([product, factor]), chain)):
                break
        return product

    def relations(self, case: SplitCase) -> list[Relation]:
        return [Relation(variable, self.algebra.bases[base]) for variable, base in case.chain]

    def _push(self, system: _System) -> None:
        if len(self._queued) >= _MAX_SYSTEMS:
            self.complete = False
        elif system not in self._queued:
            self._queued.add(system)
            self._pending.append(system)

    def _ranking(self, equations: frozenset[int]) -> tuple[int, ...]:
        """Variables of low degree in few terms rank highest: solving for them keeps remainders small."""
        weights: dict[int, tuple[int, int]] = {}
        for base in equations:
            for monomial in self.algebra.bases[base]:
                for variable, exponent in enumerate(monomial):
                    if exponent and variable not in self.lowest:
                        degree, terms = weights.get(variable, (0, 0))
                        weights[variable] = (max(degree, exponent), terms + 1)
        return (*self.lowest, *sorted(weights, key=lambda v: (weights[v], -v), reverse=True))

    def _factors(self, f: Polynomial) -> list[int]:
        return [base for base in self.algebra.factored(f).numerator if base not in self.nonzero]

    def _triangulate(self, system: _System) -> SplitCase | None:
        """The system's general case, if it has one. Its other zeros are queued."""
        algebra, derived = self.algebra, system.derived
        while True:
            chain = self._lowest_chain(system.equations | derived, system.ranking)
            members = frozenset(base for _, base in chain)
            others = sorted((system.equations | derived) - members, key=lambda b: (len(algebra.bases[b]), b))
            remainders = (self.remainder(algebra.bases[base], chain) for base in others)
            remainder = next(filter(None, remainders), None)
            if remainder is None:
                break
            factors = self._factors(remainder)
            if len(factors) != 1:
                self._split(system, derived, factors)
                return None
            derived |= set(factors)
        for variable, base in chain:
            self._split(system, derived, self._factors(algebra.leading(algebra.bases[base], variable)[1]))
        if any(not self.remainder(algebra.bases[base], chain) for base in sorted(self.nonzero)):
            return None
        return SplitCase(system.equations, tuple(chain))

    def _split(self, system: _System, derived: frozenset[int], factors: Iterable[int]) -> None:
        for factor in factors:
            self._push(_System(system.equations, derived | {factor}, system.ranking))

    def _lowest_chain(self, bases: Iterable[int], ranking: Sequence[int]) -> list[tuple[int, int]]:
        """Wu's basic set: greedily the lowest polynomials, each of lower degree in the earlier variables."""
        candidates = []
        for base in bases:
            degrees = self.algebra.degrees(base)
            rank = max(rank for rank, variable in enumerate(ranking) if degrees[variable])
            size = len(self.algebra.bases[base])
            self.algebra.budget.spend(size)
            candidates.append((rank, degrees[ranking[rank]], size, base, degrees))
        chain: list[tuple[int, int]] = []
        bounds: dict[int, int] = {}
        for rank, degree, _, base, degrees in sorted(candidates):
            if all(degrees[variable] < bound for variable, bound in bounds.items()):
                chain.append((ranking[rank], base))
                bounds[ranking[rank]] = degree
        return chain
