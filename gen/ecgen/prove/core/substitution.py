"""Evaluates a kernel's words again, on the assumption that some earlier words equal given signed expressions.

The proof of inversion uses this to split into cases. If g is assumed to be 2h + 1, for example, then `g & 1` comes to
1 and `g >> 1` to h. Claims (claims.py) could not show that, as they see each quotient as an unknown with only a range.
"""

import math
import operator
from collections.abc import Hashable, Iterable, Sequence

from ecgen.prove.core.words import ONE, WORD, Form, Quotient, Word, WordOperation, combine, interval, linear

_MOST_TERMS = 64  # of a product that is multiplied out


def variable(low: int, high: int) -> Form:
    """A new unknown integer in this range."""
    return combine([(1, Word(0, low, high))])


class Substitution:
    """Each value is exact. A word that cannot be worked out is a variable of its own."""

    def __init__(self, assumed: Iterable[tuple[Word, Form]]) -> None:
        """Each assumed word is congruent to its expression modulo 2^64."""
        self._variables: dict[object, Form] = {}
        self._values = {word: self.remainder(form, 64) for word, form in assumed}
        self._earliest = min((word.order for word in self._values), default=0)

    def holds(self, word: Word, form: Form, bits: int = 64) -> bool:
        """Whether the word is shown to be congruent to the expression modulo 2^bits."""
        return all(c % (1 << bits) == 0 for c in linear((1, self.value(word)), (-1, form)).values())

    def value(self, word: Word) -> Form:
        needed, pending = set(), [word]
        while pending:
            source = pending.pop()
            if source not in needed and source not in self._values:
                needed.add(source)
                pending += _sources(source) if source.order >= self._earliest else ()
        for source in sorted(needed, key=operator.attrgetter("order")):
            found = self._worked_out(source) if source.order >= self._earliest else None
            self._values[source] = variable(source.low, source.high) if found is None else found
        return self._values[word]

    def _worked_out(self, word: Word) -> Form | None:
        if word.definition is not None:
            return self._of_form(word.definition)
        if isinstance(origin := word.origin, Quotient):
            return linear((origin.sign, self.quotient(self._of_form(origin.form), origin.bits)))
        return self._of_operation(origin) if origin else None

    def _of_form(self, form: Form) -> Form:
        return linear(*((coefficient, self._values[word]) for word, coefficient in form.items()))

    def _of_operation(self, operation: WordOperation) -> Form | None:
        function, forms = operation.function, [self._values[word] for word in operation.operands]
        if function is any:
            ranges = list(map(interval, forms))
            if any(low > 0 for low, _ in ranges):
                return {ONE: 1}
            return {} if all(high == 0 for _, high in ranges) else None
        if function is operator.mul:
            return self.product(*forms) if len(forms[0]) * len(forms[1]) <= _MOST_TERMS else None
        for form, other in (forms, forms[::-1]):
            mask, high = interval(other)
            if mask == high and mask & (mask + 1) == 0:
                both = self.remainder(form, mask.bit_length()) if mask < WORD - 1 else form
                if function is operator.and_:
                    return both
                return linear((1, form), (-2 if function is operator.xor else -1, both), plus=mask)
        return None

    def product(self, a: Form, b: Form) -> Form:
        return linear(*((i * j, self._monomial(x, y)) for x, i in a.items() for y, j in b.items()))

    def _monomial(self, x: Word, y: Word) -> Form:
        if ONE in (x, y):
            return {y if x is ONE else x: 1}
        ends = [i * j for i in (x.low, x.high) for j in (y.low, y.high)]
        return self._variable((frozenset((x, y)), "product"), min(ends), max(ends))

    def remainder(self, form: Form, bits: int) -> Form:
        return linear((1, form), (-(1 << bits), self.quotient(form, bits)))

    def quotient(self, form: Form, bits: int) -> Form:
        """floor(form / 2^bits). Equal remainders lead to the same variable, whatever the divisible part."""
        whole = {word: c >> bits for word, c in form.items() if word is ONE or c % (1 << bits) == 0}
        rest = linear((1, form), (-(1 << bits), whole))
        low, high = (end >> bits for end in interval(rest))
        if low == high:
            return linear((1, whole), plus=low)
        # Without the factor that the variables share, a shifted word has the same quotients as the word.
        twos = math.gcd(1 << bits, *(c for word, c in rest.items() if word is not ONE))
        rest, span = combine((c // twos, word) for word, c in rest.items()), (1 << bits) // twos
        if low + 1 == high:
            is_negative = self._variable(frozenset(linear((1, rest), plus=-high * span).items()), 0, 1)
            return linear((1, whole), (-1, is_negative), plus=high)
        return linear((1, whole), (1, self._variable((frozenset(rest.items()), span), low, high)))

    def _variable(self, key: object, low: int, high: int) -> Form:
        if key not in self._variables:
            self._variables[key] = variable(low, high)
        return self._variables[key]


def derivation(results: Sequence[Word], assumed: Sequence[Word]) -> Hashable:
    """All that a `Substitution` for the assumed words can learn of the results, with numbers in place of words.

    Two pieces of code with equal derivations therefore pass or fail the same questions.
    """
    earliest = min(word.order for word in assumed)
    numbers = {word: number for number, word in enumerate(assumed)}
    lines: list[Hashable] = [(word.low, word.high) for word in assumed]

    def number_of(word: Word) -> int:
        if word not in numbers:
            made_by: Hashable = None
            if word.order >= earliest and word.definition is not None:
                made_by = numbered(word.definition)
            elif word.order >= earliest and isinstance(origin := word.origin, Quotient):
                made_by = numbered(origin.form), origin.bits, origin.sign
            elif word.order >= earliest and isinstance(origin := word.origin, WordOperation):
                made_by = origin.function, tuple(map(number_of, origin.operands))
            numbers[word] = len(lines)
            lines.append((word.low, word.high, made_by))
        return numbers[word]

    def numbered(form: Form) -> Hashable:
        return frozenset((number_of(word), coefficient) for word, coefficient in form.items())

    ends = tuple(map(number_of, (*assumed, *results)))
    return ends, tuple(lines)


def _sources(word: Word) -> Iterable[Word]:
    if word.definition is not None:
        return word.definition
    if isinstance(word.origin, Quotient):
        return word.origin.form
    return word.origin.operands if word.origin else ()
