"""Exact arithmetic on `Wide` integers, stated for the prover. Each result has just the words that its bound needs."""

from collections.abc import Sequence

from ecgen.field.shape import WORD, WORD_BITS, to_words, trailing_zeros, word_count
from ecgen.limb.core import opcodes
from ecgen.limb.core.builder import Builder
from ecgen.limb.core.chains import add_words, at, row, subtract_words
from ecgen.limb.core.ir import Value, Word
from ecgen.limb.core.wide import Term, Wide, constant, define, term, view, width_of, word_view


def add(build: Builder, x: Wide, y: Wide) -> Wide:
    if x.high == 0 or y.high == 0:
        return y if x.high == 0 else x
    if x.is_constant and y.is_constant:
        return constant(x.low + y.low)
    terms = [term(1, x), term(1, y)]
    return define(build, add_words(build, x.words, y.words, width_of(terms)), terms)


def subtract(build: Builder, x: Wide, y: Wide) -> Wide:
    """x - y, which the bounds must show not to be negative."""
    terms = [term(1, x), term(-1, y)]
    return define(build, subtract_words(build, x.words, y.words, width_of(terms))[0], terms)


class Wrapped:
    """Emits x - y on `width` words, which may borrow. `terms` state x - y for the prover.

    `whole` is 2^(64 width) + x - y, which is never negative. `top` is its top bit, 1 minus the borrow, and `rest` the
    words below. The borrow is still in the processor's flag afterwards.
    """

    def __init__(
        self, build: Builder, x: Sequence[Word], y: Sequence[Word], width: int, terms: list[Term]
    ) -> None:
        self.words, self.borrow = subtract_words(build, x, y, width)
        self.mask = build.word(opcodes.MASK, self.borrow)
        self.span = WORD**width
        no_borrow = Value(flag=self.borrow, inverted=True)
        self.whole = define(build, [*self.words, no_borrow], [*terms, term(self.span)])
        self.top = word_view(self.whole, width)
        self.rest = word_view(self.whole, 0, width)

    @classmethod
    def difference(cls, build: Builder, x: Wide, y: Wide, width: int) -> "Wrapped":
        return cls(build, x.words, y.words, width, [term(1, x), term(-1, y)])

    def adding_back(self, modulus: int) -> list[Term]:
        """The difference, plus the modulus where it was negative."""
        return [term(1, self.rest), *self.on_borrow(modulus), *self.on_borrow(-self.span)]

    def on_borrow(self, amount: int) -> list[Term]:
        return [term(amount), term(-amount, self.top)]


def masked(build: Builder, mask: Word, value: int) -> list[Word]:
    """The words of the value where the mask is all ones, and zeros where it is 0."""
    return [build.mask_off(mask, word) for word in to_words(value, word_count(value))]


def bits(build: Builder, x: Wide, start: int, stop: int | None = None) -> Wide:
    """The bits of x from `start` up to `stop`, moved down to bit 0."""
    part = view(x, start, stop)
    shift = start % WORD_BITS
    if part.is_constant or part is x:
        return part
    words = list(part.words)
    if shift:
        if part.stop is not None and part.stop % WORD_BITS:
            upper = bits(build, x, start)
            return bits(build, define(build, upper.words, [term(1, upper)]), 0, part.stop - part.start)
        words = [build.funnel(at(words, i + 1), words[i], shift) for i in range(word_count(part.high))]
        if len(words) < len(part.words):
            define(build, words, [term(1, part)])  # only the bound shows that no bit was left behind
    elif stop is not None and stop % WORD_BITS and x.high >> stop:
        words[-1] = build.mask_off(words[-1], (1 << stop % WORD_BITS) - 1)
    return Wide(tuple(words), part.low, part.high, "", part.whole, part.start, part.stop)


def shift_left(build: Builder, x: Wide, count: int) -> Wide:
    terms = [term(1 << count, x)]
    skipped, shift = divmod(count, WORD_BITS)
    top_first = range(width_of(terms) - skipped - 1, -1, -1)
    words = [build.funnel(at(x.words, i), at(x.words, i - 1), WORD_BITS - shift) for i in top_first]
    return define(build, [0] * skipped + words[::-1], terms)


def scale(build: Builder, x: Wide, factor: int) -> Wide:
    """factor * x, where the factor or x is a single word."""
    if x.is_constant:
        return constant(factor * x.low)
    if factor == 1:
        return x
    terms = [term(factor, x)]
    first = x.words[0]
    if x.high == 1 and isinstance(first, Value) and first.mask:
        return define(build, masked(build, first.mask, factor), terms)
    if factor == 2:
        return define(build, add_words(build, x.words, x.words, width_of(terms)), terms)
    if factor == 3 and len(x.words) > 1:
        return add(build, scale(build, x, 2), x)
    if factor & (factor - 1) == 0 and (len(x.words) == 1 or build.style.scales_by_shifts):
        return shift_left(build, x, trailing_zeros(factor))
    return multiply_add(build, constant(0), x, constant(factor))


def multiply_add(build: Builder, addend: Wide, x: Wide, y: Wide) -> Wide:
    """addend + x * y in one row, where x or y is a single word."""
    if len(y.words) > 1:
        x, y = y, x
    terms = [term(1, addend), term(1, x, y)]
    return define(build, row(build, addend.words, y.words[0], x.words, width_of(terms)), terms)


def add_multiple(build: Builder, addend: Wide, x: Wide, factor: int) -> Wide:
    """addend + factor * x, by the cheapest of the ways that apply."""
    if factor == 1 or addend.high == 0 or x.is_constant:
        return add(build, addend, scale(build, x, factor))
    if factor == 2:
        return add(build, add(build, addend, x), x)
    if build.style.multiples == "one-row" and len(x.words) > 1:
        return multiply_add(build, addend, x, constant(factor))
    return build.cheapest(
        lambda: add(build, addend, scale(build, x, factor)),
        lambda: multiply_add(build, addend, x, constant(factor)),
    )


def subtract_if_fits(build: Builder, x: Wide, modulus: int) -> Wide:
    """x - modulus if that is not negative, else x."""
    if x.low >= modulus:
        return subtract(build, x, constant(modulus))
    difference = Wrapped.difference(build, x, constant(modulus), len(x.words))
    terms = difference.adding_back(modulus)
    pairs = list(zip(difference.words, x.words, strict=True))[: width_of(terms)]
    return define(build, [build.word(opcodes.SELECT, difference.borrow, *pair) for pair in pairs], terms)
