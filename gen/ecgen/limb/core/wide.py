"""Multi-word integers with exact bounds. A *claim* tells the prover what each one is, by an equation that it checks."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.field.shape import WORD_BITS, to_words, trailing_zeros, word_count
from ecgen.limb.core.builder import Builder
from ecgen.limb.core.ir import Claim, Parameter, Word, WordPlace

Range = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Wide:
    """An integer from `low` to `high`, in words, lowest first.

    Claims know it by its `name`, or as the bits from `start` to `stop` of a named `whole`. A constant has neither.
    """

    words: tuple[Word, ...]
    low: int
    high: int
    name: str = ""
    whole: "Wide | None" = None
    start: int = 0
    stop: int | None = None

    @property
    def is_constant(self) -> bool:
        return not self.name and self.whole is None

    @property
    def text(self) -> str:
        if self.whole is None:
            return self.name
        if self.start % WORD_BITS == 0 and self.stop == self.start + WORD_BITS:
            return f"{self.whole.name}.{self.start // WORD_BITS}"
        return f"{self.whole.name}[{self.start}:{self.stop or ''}]"


@dataclass(frozen=True)
class Term:
    coefficient: int
    factors: tuple[Wide, ...]


def constant(value: int) -> Wide:
    return Wide(tuple(to_words(value, word_count(value))), value, value)


def term(coefficient: int, *factors: Wide) -> Term:
    fixed = math.prod(factor.low for factor in factors if factor.is_constant)
    return Term(coefficient * fixed, tuple(factor for factor in factors if not factor.is_constant))


def _sliced_range(whole: Range, start: int, stop: int | None) -> Range:
    low, high = whole[0] >> start, whole[1] >> start
    if stop is None:
        return low, high
    size = 1 << stop - start
    return (low % size, high % size) if low // size == high // size else (0, size - 1)


def view(x: Wide, start: int, stop: int | None = None) -> Wide:
    """Bits of x, for claims. The words are those of x that the bits lie in, neither shifted nor masked."""
    if stop is not None and x.high >> stop == 0:
        stop = None
    low, high = _sliced_range((x.low, x.high), start, stop)
    if x.is_constant or high == 0:
        return constant(low)
    if start == 0 and stop is None:
        return x
    words = x.words[start // WORD_BITS : word_count((1 << stop) - 1) if stop else None]
    return Wide(words, low, high, "", x.whole or x, x.start + start, x.start + stop if stop else x.stop)


def word_view(x: Wide, first: int, end: int | None = None) -> Wide:
    return view(x, WORD_BITS * first, None if end is None else WORD_BITS * end)


def range_of(terms: Sequence[Term]) -> Range:
    """The range of a sum. Where a term reads a value's top part that has two values, as a carry has, it tries both."""
    cases: dict[Wide, list[Range]] = {}
    for factor in (factor for summand in terms for factor in summand.factors):
        whole = factor.whole
        if whole and factor.stop is None and factor.high == factor.low + 1:
            edge = factor.high << factor.start
            cases[whole] = [(whole.low, edge - 1), (edge, whole.high)]
    ranges = [
        _range_in(terms, dict(zip(cases, case, strict=True))) for case in itertools.product(*cases.values())
    ]
    return min(low for low, _ in ranges), max(high for _, high in ranges)


def _range_in(terms: Sequence[Term], case: dict[Wide, Range]) -> Range:
    total_low = total_high = 0
    for summand in terms:
        low = high = summand.coefficient
        for factor in summand.factors:
            whole = factor.whole or factor
            ends = _sliced_range(case.get(whole, (whole.low, whole.high)), factor.start, factor.stop)
            low, high = low * ends[0], high * ends[1]
        total_low += min(low, high)
        total_high += max(low, high)
    return total_low, total_high


def width_of(terms: Sequence[Term], scale: int = 1) -> int:
    return word_count(range_of(terms)[1] // scale)


def define(build: Builder, words: Sequence[Word], terms: Sequence[Term], scale: int = 1) -> Wide:
    """Names the words, and claims that `scale` times their value is exactly the sum of the terms."""
    low, high = range_of(terms)
    assert low >= 0
    result = Wide(tuple(words), -(-low // scale), high // scale, build.fresh_name(build.stem))
    text = f"{spell([term(scale, result)], build.prime)} = {spell(terms, build.prime)}"
    build.claim(Claim(text, result.name, result.words))
    return result


def declare(build: Builder, words: Sequence[Word], high: int) -> Wide:
    """Names words of which nothing is claimed: the prover sees their range by itself."""
    result = Wide(tuple(words), 0, high, build.fresh_name(build.stem))
    build.claim(Claim("", result.name, result.words))
    return result


def renamed(build: Builder, name: str, x: Wide) -> Wide:
    """x under a name that the prover's specification looks for."""
    stem, build.stem = build.stem, name
    result = define(build, x.words, [term(1, x)])
    build.stem = stem
    return result


def read_input(build: Builder, name: str, place: WordPlace, bound: int) -> Wide:
    """A value in memory that the prover already knows by this name: an input, or the result of a call."""
    if isinstance(place.area, Parameter) and not place.area.words:
        words: tuple[Word, ...] = (place.area.value,)
    else:
        words = build.load_words(place, word_count(bound))
    build.claim(Claim("", name, words, implicit=True))
    return Wide(words, 0, bound, name)


def spell(terms: Sequence[Term], prime: int) -> str:
    parts = []
    for summand in terms:
        factors = [factor.text for factor in summand.factors]
        if abs(summand.coefficient) != 1 or not factors:
            factors.insert(0, spell_number(abs(summand.coefficient), prime))
        if summand.coefficient:
            parts.append(("- " if summand.coefficient < 0 else "+ ") + "*".join(factors))
    return " ".join(parts).removeprefix("+ ") or "0"


def spell_number(number: int, prime: int) -> str:
    if number == prime:
        return "p"
    if number < 1 << 20:
        return str(number)
    if number % prime == 0:
        return f"{spell_number(number // prime, prime)}*p"
    zeros = trailing_zeros(number)
    if number >> zeros == 1:
        return f"2^{zeros}"
    return f"{spell_number(number >> zeros, prime)}*2^{zeros}" if zeros >= 32 else hex(number)
