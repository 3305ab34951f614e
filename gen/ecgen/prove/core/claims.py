"""Checks a kernel's *claims*, the comments that start with @. One that holds gives a name a range or a value modulo p.

    inputs a b                 names the arguments in order, two for an element of F_{p^2}; `outputs` likewise
    let t = t.0..3 !c.0 0      t is these words, lowest first; `!` is 1 minus a flag
    2*t = a + p*b[0:1]         exactly; x[i:j] are bits of x, and x.i is a word
    t = nonzero(a b)           t is 1 unless a and b are both 0 modulo p
    2^256*r == a*b (mod p)

A comment such as `= t.0 c.0` gives *tags* to an instruction's results, in order: the word and then the carry, or a
product's high word and then its low one. `_` skips a result. On a call, the tags name the result and then each
argument. Without `let`, t is the words that are tagged t.0, t.1 and so on.

A right side is a sum of products, each of constants and at most two values, with spaces around + and - only. Claims
are checked in order, once all instructions have been read. Those modulo p must lead from the inputs to each output.

An exact claim holds if both sides agree modulo a power of two that exceeds their greatest distance.
"""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ecgen.prove.core.elimination import is_combination
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.words import ONE, Form, Word, Words, combine, interval, terms_of, whole

Range = tuple[int, int]
_MOST_CASES = 256
_MOST_BITS = 1 << 15
_NAME = r"[A-Za-z_]\w*"
_LET = re.compile(rf"let ({_NAME}) = (.+)")
_TEST = re.compile(rf"({_NAME}) = nonzero\(([\w ]*\w)\)")
_CONGRUENCE = re.compile(r"(\S+) == (.+) \(mod p\)")
_EQUATION = re.compile(r"(\S+) = (.+)")
_CONSTANT_WORD = re.compile(r"0x[0-9a-f]{1,16}|\d")
_TAGGED_WORDS = re.compile(rf"(!?)({_NAME})\.(\d{{1,3}})(?:\.\.(\d{{1,3}}))?")


@dataclass(eq=False)
class Named:
    """A value that claims refer to: its words, lowest first, and the range that is proved of it so far."""

    words: list[Word]
    low: int
    high: int


class Slice(NamedTuple):
    """The bits of a named value from `start` up to `stop`."""

    name: str
    start: int = 0
    stop: int | None = None

    def range_within(self, of_value: Range) -> Range:
        low, high = of_value[0] >> self.start, of_value[1] >> self.start
        if self.stop is None:
            return low, high
        width = self.stop - self.start
        top = (1 << width) - 1
        return (low & top, high & top) if low >> width == high >> width else (0, top)


# A sum of terms, each a coefficient and the slices that it multiplies.
Polynomial = Sequence[tuple[int, tuple[Slice, ...]]]


@dataclass(frozen=True)
class Congruence:
    """A proved claim that gives `name` its residue: a polynomial, or a test for zero of `tested`."""

    name: str
    polynomial: Polynomial
    tested: tuple[str, ...] = ()


def residues_of(
    congruences: Sequence[Congruence], known: dict[str, Residue], residues: Residues
) -> dict[str, Residue]:
    """Adds to `known` the residue that each congruence gives its name, in order."""

    def residue(name: str) -> Residue:
        if name not in known:
            raise NotProved(f"nothing says what {name} is modulo p")
        return known[name]

    for congruence in congruences:
        terms = []
        for coefficient, factors in congruence.polynomial:
            value = residues.constant(1)
            for factor in factors:
                value = residues.product(value, residue(factor.name))
            terms.append((coefficient, value))
        tested = map(residue, congruence.tested)
        known[congruence.name] = residues.nonzero(tested) if congruence.tested else residues.linear(terms)
    return known


@lru_cache(maxsize=4096)
def _factor(text: str) -> int | Slice:
    if match := re.fullmatch(rf"({_NAME})(?:\.(\d{{1,3}})|\[(\d{{1,5}}):(\d{{0,5}})\])?", text):
        if match[2]:
            return Slice(match[1], 64 * int(match[2]), 64 * int(match[2]) + 64)
        if not match[4] or int(match[4]) > int(match[3]):
            return Slice(match[1], int(match[3] or 0), int(match[4]) if match[4] else None)
    elif re.fullmatch(r"2\^\d{1,5}", text) and int(text[2:]) < _MOST_BITS:
        return 1 << int(text[2:])
    elif re.fullmatch(r"0x[0-9a-f]+|0|[1-9]\d{0,700}", text):
        return int(text, 0)
    raise NotProved(f"`{text}` is not understood in a claim")


@lru_cache(maxsize=8192)
def _polynomial(text: str, prime: int) -> Polynomial:
    polynomial = []
    pieces = (text if text.startswith("- ") else f"+ {text}").split()
    for sign, product in itertools.zip_longest(pieces[::2], pieces[1::2], fillvalue=""):
        factors = [prime if factor == "p" else _factor(factor) for factor in product.split("*")]
        slices = tuple(factor for factor in factors if isinstance(factor, Slice))
        if sign not in ("+", "-") or len(slices) > 2:
            raise NotProved("the claim is not a sum of products of at most two values")
        coefficient = math.prod(factor for factor in factors if isinstance(factor, int))
        polynomial.append((coefficient if sign == "+" else -coefficient, slices))
    return tuple(polynomial)


class Claims:
    """The values that one kernel's claims have named so far. `tags` has the word of each tagged instruction."""

    def __init__(self, words: Words, tags: Mapping[str, Word], prime: int) -> None:
        self.words, self.tags, self.prime = words, tags, prime
        self.names: dict[str, Named] = {}
        # The exact claims since the last congruence, as sums of words that are 0. `Words.vanishes` substitutes in one
        # order only, and can miss a claim about constant words or bits. Their linear combinations are then tried.
        self.zeros: list[Form] = []

    def introduce(self, name: str, words: Sequence[Word], bound: int | None = None) -> Named:
        if name in self.names or name == "p":
            raise NotProved(f"the name {name} is given twice")
        low, high = interval(whole(words))
        self.names[name] = Named(list(words), low, high if bound is None else min(high, bound))
        return self.names[name]

    def named(self, name: str) -> Named:
        """A name with no `let` stands for the words that are tagged with it."""
        if name not in self.names:
            count = next(i for i in itertools.count() if f"{name}.{i}" not in self.tags)
            if count == 0:
                raise NotProved(f"no instruction is tagged with {name}.0")
            self.introduce(name, [self.tags[f"{name}.{i}"] for i in range(count)])
        return self.names[name]

    def check(self, text: str) -> Congruence | None:
        """Returns what the claim says modulo p, if it says anything."""
        if match := _LET.fullmatch(text):
            self.introduce(match[1], [word for item in match[2].split() for word in self._words_of(item)])
        elif match := _TEST.fullmatch(text):
            return self._check_test(match[1], tuple(match[2].split()))
        elif match := _CONGRUENCE.fullmatch(text):
            return self._check_congruence(
                _polynomial(match[1], self.prime), _polynomial(match[2], self.prime)
            )
        elif match := _EQUATION.fullmatch(text):
            self._check_equation(_polynomial(match[1], self.prime), _polynomial(match[2], self.prime))
        else:
            raise NotProved("the claim is not understood")
        return None

    def _words_of(self, item: str) -> list[Word]:
        if _CONSTANT_WORD.fullmatch(item):
            return [self.words.constant(int(item, 0))]
        match = _TAGGED_WORDS.fullmatch(item)
        if not match:
            raise NotProved(f"`{item}` is not understood in a claim")
        words = [self._tagged(match[2], i) for i in range(int(match[3]), int(match[4] or match[3]) + 1)]
        if match[1] and any(
            word.high > 1 or (word.order % 2 == 1 and not word.is_constant) for word in words
        ):
            raise NotProved(f"{item[1:]} is not a flag")
        return [self.words.complement(word) for word in words] if match[1] else words

    def _tagged(self, name: str, index: int) -> Word:
        if f"{name}.{index}" in self.tags:
            return self.tags[f"{name}.{index}"]
        if name in self.names and index < len(self.names[name].words):
            return self.names[name].words[index]
        raise NotProved(f"no instruction is tagged with {name}.{index}")

    def _slice_form(self, part: Slice) -> Form:
        words, terms = self.named(part.name).words, []
        if part.start == 0 and part.stop is None:
            return whole(words)
        for index, word in enumerate(words):
            start = max(0, part.start - 64 * index)
            stop = 64 if part.stop is None else min(64, part.stop - 64 * index)
            if start < stop:
                field = {word: 1} if stop - start == 64 else self.words.field(word, start, stop)
                terms += terms_of(field, 1 << 64 * index + start - part.start)
        return combine(terms)

    def _form(self, polynomial: Polynomial) -> Form:
        terms = []
        for coefficient, factors in polynomial:
            forms = [self._slice_form(factor) for factor in factors] or [{ONE: 1}]
            if len(forms) == 1:
                terms += terms_of(forms[0], coefficient)
                continue
            for (a, a_weight), (b, b_weight) in itertools.product(forms[0].items(), forms[1].items()):
                terms += terms_of(self.words.product(a, b), coefficient * a_weight * b_weight)
        return combine(terms)

    def _range(self, polynomial: Polynomial) -> Range:
        """The range by interval arithmetic.

        Where a slice `x[i:]` can take only two values, as a carry does, each is a case of its own. That keeps the link
        between the carry and the rest of x, which plain intervals would lose.
        """
        cases: dict[str, list[Range]] = {}
        for part in (factor for _, factors in polynomial for factor in factors):
            value = self.named(part.name)
            cases.setdefault(part.name, [(value.low, value.high)])
            edge = value.high >> part.start << part.start
            if part.stop is None and (value.high >> part.start) - (value.low >> part.start) == 1:
                cases[part.name] = [(value.low, edge - 1), (edge, value.high)]
        if math.prod(map(len, cases.values())) > _MOST_CASES:
            raise NotProved("the claim has too many cases")
        ranges = [
            _range_in(polynomial, dict(zip(cases, case, strict=True)))
            for case in itertools.product(*cases.values())
        ]
        return min(low for low, _ in ranges), max(high for _, high in ranges)

    def _subject(self, left: Polynomial) -> tuple[int, Slice]:
        """The factor and the value on a claim's left side."""
        if len(left) != 1 or len(left[0][1]) != 1 or left[0][0] <= 0:
            raise NotProved("the left side of a claim is one value, or a multiple of it")
        return left[0][0], left[0][1][0]

    def _gap(self, left: Polynomial, right: Polynomial) -> Form:
        """The left side minus the right, in terms of words."""
        return self._form([*left, *((-coefficient, factors) for coefficient, factors in right)])

    def _check_equation(self, left: Polynomial, right: Polynomial) -> None:
        scale, subject = self._subject(left)
        value = self.named(subject.name)
        own, wanted = self._range(left), self._range(right)
        distance = max(own[1] - wanted[0], wanted[1] - own[0])
        gap = self._gap(left, right)
        if not (self.words.vanishes(gap, 1 << distance.bit_length()) or is_combination(gap, self.zeros)):
            raise NotProved(
                "the instructions are not shown to compute this, for all inputs and with no carry lost"
            )
        self.words.remember(gap, value.words)
        self.zeros.append(gap)
        if subject == Slice(subject.name):
            value.low, value.high = (
                max(value.low, -(-wanted[0] // scale)),
                min(value.high, wanted[1] // scale),
            )
            if value.low > value.high:
                raise NotProved("no case is feasible")

    def _check_congruence(self, left: Polynomial, right: Polynomial) -> Congruence:
        scale, subject = self._subject(left)
        parts = [subject, *(factor for _, factors in right for factor in factors)]
        if scale % self.prime == 0 or any(part != Slice(part.name) for part in parts):
            raise NotProved("a congruence is between whole values")
        gap = self._gap(left, right)
        if not (self.words.vanishes(gap, self.prime) or is_combination(gap, self.zeros, self.prime)):
            raise NotProved("the result is not shown to be congruent to this")
        self.zeros.clear()
        inverse = pow(scale, -1, self.prime)
        return Congruence(subject.name, [(coefficient * inverse, factors) for coefficient, factors in right])

    def _check_test(self, name: str, tested: tuple[str, ...]) -> Congruence:
        parts = [self.named(part) for part in tested]
        if any(part.high >= self.prime for part in parts):
            raise NotProved("a value that is tested for zero may not be fully reduced")
        if self.named(name).words != [self.words.nonzero(word for part in parts for word in part.words)]:
            raise NotProved(f"{name} is not shown to be this test")
        return Congruence(name, [], tested)


def _range_in(polynomial: Polynomial, case: Mapping[str, Range]) -> Range:
    """Slices are never negative, so each product is extreme where all its factors are."""
    like_terms: dict[tuple[Slice, ...], tuple[int, int, int]] = {}  # the coefficient, and the product's range
    for coefficient, factors in polynomial:
        varying: tuple[Slice, ...] = ()
        least = most = 1
        for part in factors:
            low, high = part.range_within(case[part.name])
            if low < high:
                varying, least, most = (*varying, part), least * low, most * high
            else:  # once the case has fixed a bit, a - bit*a cancels
                coefficient *= low
        like_terms[varying] = like_terms.get(varying, (0,))[0] + coefficient, least, most
    low = high = 0
    for coefficient, least, most in like_terms.values():
        low += coefficient * (least if coefficient > 0 else most)
        high += coefficient * (most if coefficient > 0 else least)
    return low, high
