"""Like residues.py, but products are multiplied out, so an identity between small polynomials is decided exactly."""

from collections import Counter
from collections.abc import Sequence

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.residues import Residue, Residues, inverse_of

_MOST_TERMS = 50_000  # in one product, before like terms are joined


class Polynomials(Residues):
    def product(self, a: Residue, b: Residue) -> Residue:
        if len(a) * len(b) > _MOST_TERMS:
            raise NotProved("a polynomial is too large to multiply out")
        total: Counter[int] = Counter()
        for first, x in a.items():
            for second, y in b.items():
                total[self._monomial(self._monomials[first] + self._monomials[second])] += x * y
        return self.linear([(1, total)])

    def are_proportional(self, a: Sequence[Residue], b: Sequence[Residue]) -> bool:
        """Whether a is b times a constant that is not 0."""
        own, other = next(((x, y) for x, y in zip(a, b, strict=True) if y), ({}, {}))
        if not other or not own.get(monomial := min(other)):
            return False
        factor = own[monomial] * inverse_of(other[monomial], self.prime)
        return list(a) == [self.linear([(factor, polynomial)]) for polynomial in b]
