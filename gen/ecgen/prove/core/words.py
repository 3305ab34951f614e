"""Words as exact integers.

A word has an interval, and is either an unknown (an input, a quotient, a product of two words) or defined as
an integer combination of earlier words. The one primitive is division by 2^k: the quotient is a new unknown
and the remainder is x - 2^k q. An identity is checked by substituting definitions, latest first. Carries that
were consumed cancel, and the work ends as soon as everything has, so it is linear in the code concerned.
"""

import heapq
import operator
from collections.abc import Callable, Iterable
from typing import NamedTuple

WORD = 1 << 64
_MOST_CASE_BITS = 6


class Word:
    """An integer from `low` to `high`. A word with a greater `order` was made later."""

    __slots__ = ("definition", "gate", "high", "lemma", "low", "mask_of", "or_of", "order", "origin")

    def __init__(self, order: int, low: int, high: int, definition: "Form | None" = None) -> None:
        self.order, self.low, self.high, self.definition = order, low, high, definition
        self.gate: tuple[Word, Word] | None = None  # a bit and a word, whose product this is
        self.mask_of: Word | None = None  # the bit that makes this word all ones
        self.or_of: frozenset[Word] | None = None  # the words whose bitwise or this is
        self.lemma: Form | None = None  # a combination proved to be 0, in which this is the latest word
        self.origin: Quotient | WordOperation | None = None  # what an unknown stands for, where that is kept

    @property
    def is_constant(self) -> bool:
        return self.low == self.high

    @property
    def is_bit(self) -> bool:
        return (self.low, self.high) == (0, 1)


Form = dict[Word, int]  # an integer combination of words, as the coefficient of each
ONE = Word(-1, 1, 1)


class Quotient(NamedTuple):
    """sign * floor(form / 2^bits)."""

    form: Form
    bits: int
    sign: int


class WordOperation(NamedTuple):
    """`function` is mul, and_, or_ or xor of the module operator; or `any`, which gives 1 unless all are 0."""

    function: Callable[..., int]
    operands: tuple[Word, ...]


def combine(terms: Iterable[tuple[int, Word]]) -> Form:
    """Adds up pairs of a coefficient and a word. Constant words are gathered under ONE."""
    form: Form = {}
    for coefficient, word in terms:
        if word.low == word.high:
            coefficient, word = coefficient * word.low, ONE
        form[word] = form.get(word, 0) + coefficient
    return without_zeros(form)


def linear(*terms: tuple[int, Form], plus: int = 0) -> Form:
    """The sum of the forms, each times its factor, plus a constant. The forms are as `combine` leaves them."""
    total = {ONE: plus} if plus else {}
    for factor, form in terms:
        for word, coefficient in form.items():
            total[word] = total.get(word, 0) + factor * coefficient
    return without_zeros(total)


def whole(words: Iterable[Word]) -> Form:
    """The number that has these words, lowest first."""
    return combine([(1 << 64 * index, word) for index, word in enumerate(words)])


def without_zeros(form: Form) -> Form:
    return (
        form
        if all(form.values())
        else {word: coefficient for word, coefficient in form.items() if coefficient}
    )


def terms_of(form: Form, factor: int = 1) -> list[tuple[int, Word]]:
    return [(factor * coefficient, word) for word, coefficient in form.items()]


def interval(form: Form) -> tuple[int, int]:
    low = high = 0
    for word, coefficient in form.items():
        if coefficient > 0:
            low += coefficient * word.low
            high += coefficient * word.high
        else:
            low += coefficient * word.high
            high += coefficient * word.low
    return low, high


class Words:
    """Makes words. The same question about the same words always gets the same unknown."""

    def __init__(self) -> None:
        self._by_order: dict[int, Word] = {}
        self._known: dict[object, Word] = {}
        self._count = 0

    def _new(self, low: int, high: int, definition: Form | None = None) -> Word:
        if low == high:
            return self.constant(low)
        self._count += 2  # the odd places are for complements
        word = self._by_order[self._count] = Word(self._count, low, high, definition)
        return word

    def constant(self, value: int) -> Word:
        if value not in self._known:
            self._known[value] = Word(-1, value, value)
        return self._known[value]

    def unknown(self, high: int = WORD - 1) -> Word:
        return self._new(0, high)

    def defined(self, form: Form, low: int = 0, high: int = WORD - 1) -> Word:
        """The word equal to the form, which the caller knows to lie between low and high."""
        if len(form) == 1 and next(iter(form.values())) == 1 and ONE not in form:
            return next(iter(form))
        least, most = interval(form)
        return self._new(least if least > low else low, most if most < high else high, form)

    def floor_quotient(self, form: Form, bits: int, sign: int = 1) -> Word:
        """sign * floor(form / 2^bits)."""
        least, most = interval(form)
        low, high = (least >> bits, most >> bits) if sign > 0 else (-(most >> bits), -(least >> bits))
        word = self._new(low, high)
        if low != high:
            word.origin = Quotient(form, bits, sign)
        return word

    def wrap(self, form: Form, sign: int = 1) -> tuple[Word, Word]:
        """The form modulo 2^64, and its carry; or with sign -1, its borrow."""
        carry = self.floor_quotient(form, 64, sign)
        if carry.low != carry.high:
            return self.defined({**form, carry: -sign * WORD}), carry
        return self.defined(combine([*terms_of(form), (-sign * WORD, carry)])), carry

    def shifted(self, word: Word, bits: int) -> Word:
        """word >> bits."""
        if bits == 0:
            return word
        if (word, bits) not in self._known:
            self._known[word, bits] = self.floor_quotient({word: 1}, bits)
        return self._known[word, bits]

    def field(self, word: Word, start: int, stop: int = 64) -> Form:
        """The bits of the word from start up to stop."""
        return combine([(1, self.shifted(word, start)), (-(1 << stop - start), self.shifted(word, stop))])

    def product(self, a: Word, b: Word) -> Form:
        if a.low == a.high or b.low == b.high:
            return combine([(a.low, b)] if a.low == a.high else [(b.low, a)])
        if b.order < a.order:
            a, b = b, a
        word = self._known.get((a, b))
        if word is None:
            word = self._known[a, b] = self._new(a.low * b.low, a.high * b.high)
            word.origin = WordOperation(operator.mul, (a, b))
            if a.is_bit or b.is_bit:
                word.gate = (a, b) if a.is_bit else (b, a)
        return {word: 1}

    def bitwise(self, function: Callable[[int, int], int], a: Word, b: Word, high: int = WORD - 1) -> Word:
        """The result of and_, or_ or xor. To claims, nothing is known of it but its range."""
        if a.is_constant and b.is_constant:
            return self.constant(function(a.low, b.low))
        word = self.unknown(high)
        if not word.is_constant:
            word.origin = WordOperation(function, (a, b))
        return word

    def mask(self, bit: Word) -> Word:
        word = self.defined(combine([(WORD - 1, bit)]))
        if not word.is_constant:
            word.mask_of = bit
        return word

    def complement(self, bit: Word) -> Word:
        """1 - bit. Its order is just after the bit's, whenever it is asked for, so that the two cancel early."""
        if bit.is_constant:
            return self.constant(1 - bit.low)
        if bit.order % 2:
            return self._by_order[bit.order - 1]
        order = bit.order + 1
        return self._by_order.setdefault(order, Word(order, 1 - bit.high, 1 - bit.low, {ONE: 1, bit: -1}))

    def choose(self, bit: Word, if_clear: Word, if_set: Word) -> Word:
        if bit.is_constant:
            return if_set if bit.low else if_clear
        key = (bit, if_clear, if_set)
        if key not in self._known:
            gained, lost = self.product(bit, if_set), self.product(bit, if_clear)
            form = combine([(1, if_clear), *terms_of(gained), *terms_of(lost, -1)])
            self._known[key] = self.defined(
                form, min(if_clear.low, if_set.low), max(if_clear.high, if_set.high)
            )
        return self._known[key]

    def nonzero(self, words: Iterable[Word]) -> Word:
        """1 if any of the words is not 0."""
        parts = frozenset(part for word in words for part in word.or_of or [word] if part.high)
        if not parts or any(part.low for part in parts):
            return self.constant(int(bool(parts)))
        if len(parts) == 1 and next(iter(parts)).is_bit:
            return next(iter(parts))
        if parts not in self._known:
            self._known[parts] = self.unknown(1)
            self._known[parts].origin = WordOperation(any, tuple(parts))
        return self._known[parts]

    def differs(self, word: Word, value: int) -> Word:
        """1 if the word is not this value."""
        if value == 0:
            return self.nonzero([word])
        if word.is_constant:
            return self.constant(int(word.low != value))
        if ("differs", word, value) not in self._known:
            self._known["differs", word, value] = self.unknown(1)
        return self._known["differs", word, value]

    def remember(self, zero: Form, among: Iterable[Word]) -> None:
        """Keeps a proved identity as a short cut past the instructions that made the words `among`."""
        expandable = [word for word in zero if word.definition or word.gate]
        latest = max(expandable, key=lambda word: word.order, default=None)
        if latest is not None and latest in among:
            latest.lemma = zero

    def vanishes(self, form: Form, modulus: int, case: dict[Word, int] | None = None) -> bool:
        """Whether the form is shown to be a multiple of the modulus, which is odd or a power of two.

        A product with a bit splits the work into two cases. `case` has the value of each bit that is fixed so far.
        """
        case = case or {}
        form = dict(form)
        pending = [-word.order for word in form if word.definition or word.gate]
        heapq.heapify(pending)
        while pending:
            word = self._by_order[-heapq.heappop(pending)]
            coefficient = form.pop(word)
            if coefficient % modulus == 0:
                continue
            if word.gate and word.gate[0] not in case and word not in case:
                form[word] = coefficient
                cases = [case | {word.gate[0]: value} for value in (0, 1)]
                return len(case) < _MOST_CASE_BITS and all(
                    self.vanishes(form, modulus, narrower) for narrower in cases
                )
            factor, replacement = _replacement(word, coefficient, modulus, case)
            for other, weight in replacement.items():
                if other in form:
                    form[other] += factor * weight
                elif other is not word:
                    form[other] = factor * weight
                    if other.definition or other.gate:
                        heapq.heappush(pending, -other.order)
        fixed = form.pop(ONE, 0) + sum(form.pop(bit, 0) * value for bit, value in case.items())
        return fixed % modulus == 0 and all(coefficient % modulus == 0 for coefficient in form.values())


def _replacement(word: Word, coefficient: int, modulus: int, case: dict[Word, int]) -> tuple[int, Form]:
    """A factor and a form that, without the word itself, stand for coefficient * word."""
    if word in case:
        return coefficient * case[word], {ONE: 1}
    if word.lemma:
        weight = word.lemma[word]
        if coefficient % weight == 0:
            return -coefficient // weight, word.lemma
        if modulus % 2 and abs(weight) & (abs(weight) - 1) == 0:
            return -coefficient * pow(weight, -1, modulus) % modulus, word.lemma
    if word.gate:
        return coefficient * case[word.gate[0]], {word.gate[1]: 1}
    assert word.definition
    return coefficient, word.definition
