"""Field elements that are rational functions of unknowns, so that the group law runs on them unchanged.

Asking whether one is zero splits the cases, as `select` does in the script checker: the answer is no unless it is
zero on the whole of the current case, and its zeros are then queued as cases of their own.
"""

from collections.abc import Iterable, Iterator

from ecgen.field.element import Element, Field
from ecgen.script.checking.algebra import (
    Polynomial,
    RationalFunction,
    RationalFunctions,
    TermBudget,
    TooLargeError,
)
from ecgen.script.checking.cases import CaseQueue, SplitCase


class Space:
    """The unknowns 0 to `count` - 1, and the cases into which their values are split. The unknown `count` stands for i.

    A base is one of the polynomials that `algebra` has met, known by its index.
    """

    def __init__(self, field: Field, count: int, budget: TermBudget) -> None:
        self.field = field
        self.unit = count
        self.algebra = RationalFunctions(count + 1, field.prime, budget)
        # Solving for the last unknown first makes Q a function of P wherever it can be, as in the group law.
        self.cases = CaseQueue(self.algebra, (), lowest=(self.unit, *range(count)))
        self.case = SplitCase(frozenset(), ())
        self.assumed: set[int] = set()  # the bases taken for non-zero in this case
        self._verdicts: dict[int, bool] = {}
        self._relations: list[RationalFunction] = []
        self._rewrites: list[tuple[tuple[int, ...], Polynomial]] = []
        if field.degree == 2:
            self.relate(self.unknown(self.unit) ** 2, field(field.i_squared))

    def unknown(self, index: int) -> "SymbolicElement":
        return SymbolicElement(self, self.algebra.base(index))

    def function(self, value: Element | int) -> RationalFunction:
        if isinstance(value, SymbolicElement):
            return value.function
        real, imaginary = (value, 0) if isinstance(value, int) else (value.real, value.imaginary)
        return self.algebra.factored(real + imaginary * self.algebra.bases[self.unit])

    def relate(self, monomial: Element, lower: Element) -> None:
        """States that monomial = lower. Sums then have the monomial replaced by `lower`, which keeps them short."""
        head, tail = (self._expanded(self.function(value)) for value in (monomial, lower))
        self._relations.append(self.algebra.factored(head - tail))
        self._rewrites.append((head.LM, tail))

    def sum(self, f: RationalFunction, g: RationalFunction) -> RationalFunction:
        total = f + g
        result = self.algebra.function(total.coefficient, {})
        for base, exponent in total.factors:
            factor = self._normal_form(base) if exponent > 0 else self.algebra.base(base)
            result *= factor**exponent
        return result

    def exclude(self, non_zeros: Iterable[Element]) -> None:
        """States that these are never zero."""
        self.cases.nonzero.update(base for value in non_zeros for base in self.function(value).numerator)

    def split(self) -> Iterator[SplitCase]:
        """Makes each case the current one in turn, among the values that satisfy the relations."""
        self.cases.require(frozenset(), [relation.numerator for relation in self._relations])
        for case in self.cases:
            self.case, self.assumed, self._verdicts = case, set(), {}
            yield case

    def is_zero(self, f: RationalFunction) -> bool:
        bases = sorted(set(f.numerator) - self.cases.nonzero, key=lambda b: (len(self.algebra.bases[b]), b))
        if not f.coefficient or any(map(self._vanishes, bases)):
            return True
        self.cases.require(self.case.equations, [bases])
        self.assumed.update(bases)
        return False

    def is_contradictory(self) -> bool:
        """Whether the values taken for non-zero have a product that is 0 on the whole case, so no point is left."""
        bases = sorted(self.assumed | self.cases.nonzero, key=lambda b: (len(self.algebra.bases[b]), b))
        product = self.cases.remainder_of_product(bases, self.case.chain)
        return not self._remainder(self.algebra.multiply([product, product]))  # a case may have double roots

    def _expanded(self, f: RationalFunction) -> Polynomial:
        powers = (self.algebra.bases[base] ** exponent for base, exponent in f.factors)
        return self.algebra.multiply([self.algebra.ring(int(f.coefficient)), *powers])

    def _normal_form(self, base: int) -> RationalFunction:
        algebra, f = self.algebra, self.algebra.bases[base]
        for head, tail in reversed(self._rewrites):
            while high := {m: q for m in f if (q := algebra.ring.monomial_div(m, head)) is not None}:
                low = f.new({m: c for m, c in f.items() if m not in high})
                f = low + algebra.multiply([f.new({q: f[m] for m, q in high.items()}), tail])
        return algebra.base(base) if f is algebra.bases[base] else algebra.factored(f)

    def _vanishes(self, base: int) -> bool:
        if base not in self._verdicts:
            self._verdicts[base] = not self._remainder(self.algebra.bases[base])
        return self._verdicts[base]

    def _remainder(self, f: Polynomial) -> Polynomial:
        return self.cases.remainder(f, self.case.chain)


class SymbolicElement(Element):
    """An element whose value depends on the unknowns. Python prefers its operators to a plain element's."""

    __slots__ = ("function", "space")

    def __init__(self, space: Space, function: RationalFunction) -> None:
        self.field, self.space, self.function = space.field, space, function

    def __bool__(self) -> bool:
        return not self.space.is_zero(self.function)

    def __neg__(self) -> Element:
        return self * -1

    def __add__(self, other: Element | int) -> Element:
        return SymbolicElement(self.space, self.space.sum(self.function, self.space.function(other)))

    def __mul__(self, other: Element | int) -> Element:
        return SymbolicElement(self.space, self.function * self.space.function(other))

    def __sub__(self, other: Element | int) -> Element:
        return self + -other

    def __rsub__(self, other: Element | int) -> Element:
        return -self + other

    def __eq__(self, other: object) -> bool:
        return not self - other if isinstance(other, Element | int) else NotImplemented

    __radd__ = __add__
    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> Element:
        if exponent < 0 and not self:
            raise ZeroDivisionError("0 has no inverse")
        return SymbolicElement(self.space, self.function**exponent)

    def inverse(self) -> Element:
        return self**-1

    def conjugate(self) -> Element:
        """A conjugate is no rational function of the unknowns, so the question is left undecided."""
        raise TooLargeError
