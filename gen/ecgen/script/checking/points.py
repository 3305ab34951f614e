"""Finds seeded random points that satisfy one case's chain of equations (see cases.py), and evaluates nodes there."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ecgen.field.element import Element, Field
from ecgen.formula.evaluate import apply_function
from ecgen.script.checking.problem import Evaluation, Problem
from ecgen.script.constants import compute

_MAX_DEGREE = 8  # of a relation in the variable that it is solved for
_MAX_BRANCHES = 16
_TRIES = 24  # a quadratic has roots every other time
_TRIES_IN_EXTENSION = 4


@dataclass(frozen=True)
class Relation:
    """A polynomial that must be zero, to be solved for one of its variables."""

    variable: int
    terms: Mapping[tuple[int, ...], int]  # from the exponent of each variable to the coefficient

    @property
    def degree(self) -> int:
        return max(monomial[self.variable] for monomial in self.terms)

    @property
    def total_degree(self) -> int:
        return max(map(sum, self.terms))

    def coefficients(self, value_of: Callable[[int], Element], field: Field) -> list[Element]:
        """The polynomial in its own variable, the constant term first, given the values of the others."""
        coefficients = [field(0)] * (self.degree + 1)
        for monomial, coefficient in self.terms.items():
            term = field(int(coefficient))
            for other, exponent in enumerate(monomial):
                if exponent and other != self.variable:
                    term *= value_of(other) ** exponent
            coefficients[monomial[self.variable]] += term
        return coefficients


class Sample(Evaluation[Element]):
    """The values of all nodes, given those of the symbols."""

    def __init__(self, problem: Problem, field: Field, symbols: Mapping[int, Element]) -> None:
        super().__init__(problem.nodes, self._apply, lambda _position, value: not value)
        self.field = field
        self.symbols = symbols
        self.problem = problem

    def _apply(self, position: int, args: Sequence[Element]) -> Element:
        node, field = self.nodes[position], self.field
        if node.value is not None:
            return field(node.value.real)
        if meaning := self.problem.opaque.get(position):
            # Whether a value is a square depends on the field, so the script's own field is asked.
            argument = args[0] if self.problem.degree == 2 else Field(field.prime)(args[0].real)
            result = apply_function(meaning.function, argument, meaning.exponent)
            return field(result.real, -result.imaginary if meaning.conjugated else result.imaginary)
        return self.symbols[position] if node.kind == "symbol" else compute(node, args)


class Sampler:
    """Draws seeded random points modulo `modulus`. A relation's variables are indices into `Problem.variables`."""

    def __init__(self, problem: Problem, modulus: int, extension: bool, non_residue: int | None) -> None:
        self.problem = problem
        self.field = Field(modulus, 2, non_residue)  # even points of F_p are held as elements of F_{p^2}
        self.extension = (
            (extension or problem.uses_extension) if problem.degree is None else problem.degree == 2
        )
        self.rng = random.Random(modulus)

    def draw(self, chain: Sequence[Relation], below: int | None = None) -> list[Sample]:
        """The points over one random choice of the free variables; none if several choices lead to none.

        Each relation may only involve its own variable, free ones and those of earlier relations. Every
        point is tested against the script's assumptions, so a counterexample never rests on the algebra.
        """
        if any(relation.degree > _MAX_DEGREE for relation in chain):
            return []
        solved = {self.problem.variables[relation.variable] for relation in chain}
        for attempt in range(_TRIES + (0 if self.problem.degree else _TRIES_IN_EXTENSION)):
            extension = self.extension or attempt >= _TRIES
            branches = [self._free_values(solved, below)]
            for relation in chain:
                branches = [new for old in branches for new in self._solve(relation, old, extension)]
                del branches[_MAX_BRANCHES:]
            points = [
                Sample(self.problem, self.field, symbols) for symbols in branches if self._admits(symbols)
            ]
            if points := [p for p in points if all(p[node] == 0 for node in self.problem.assumptions)]:
                return points
        return []

    def _admits(self, symbols: Mapping[int, Element]) -> bool:
        """Whether the values are consistent: real symbols are real, and conjugates are conjugate where that matters.

        The relations take x and conj(x) for independent. That is harmless for a polynomial, but not for a root.
        """
        problem = self.problem
        if self.extension and any(symbols[symbol].imaginary for symbol in problem.real.intersection(symbols)):
            return False
        pairs = problem.conjugates.items() if problem.degree else ()
        return all(symbols[a] == symbols[b].conjugate() for a, b in pairs if a in symbols and b in symbols)

    def _free_values(self, solved: set[int], below: int | None) -> dict[int, Element]:
        size = min(below or self.field.prime, self.field.prime)
        symbols: dict[int, Element] = {}
        for symbol in self.problem.variables:
            if symbol == self.problem.unit:
                symbols[symbol] = self.field(0, 1)
            elif (conjugate := self.problem.conjugates.get(symbol)) in symbols and symbol not in solved:
                symbols[symbol] = symbols[conjugate].conjugate()
            elif symbol in self.problem.bits and symbol not in solved:
                symbols[symbol] = self.field(self.rng.randrange(2))
            elif symbol not in solved:
                symbols[symbol] = self.field(
                    self.rng.randrange(size),
                    self.rng.randrange(size) if self.extension and symbol not in self.problem.real else 0,
                )
        return symbols

    def _solve(
        self, relation: Relation, known: dict[int, Element], extension: bool
    ) -> list[dict[int, Element]]:
        """Extends the known values by each root of the relation."""
        field, variables = self.field, self.problem.variables
        unknown = variables[relation.variable]
        if unknown == self.problem.unit:
            return [known]
        coefficients = relation.coefficients(lambda other: known[variables[other]], field)
        if not coefficients[-1]:
            return []
        if extension or any(coefficient.imaginary for coefficient in coefficients):
            roots = field.roots(coefficients)
        else:
            roots = [field(root.real) for root in Field(field.prime).roots(coefficients)]
        conjugate = self.problem.conjugates.get(unknown)
        if conjugate in known and known[conjugate].conjugate() in roots:
            roots = [known[conjugate].conjugate()]
        return [known | {unknown: root} for root in roots]
