"""Full products and squares: by columns (Comba), or by rows, which add to a `window` of the sum's unfinished words."""

import itertools
from collections.abc import Callable, Sequence

from ecgen.limb.core.builder import Builder
from ecgen.limb.core.chains import Chain, add_words, at, row
from ecgen.limb.core.ir import Word
from ecgen.limb.core.wide import Wide, constant, define, term, width_of, word_view

_ZERO = constant(0)
_LONGEST_STRIP = 8


def product(build: Builder, x: Wide, y: Wide) -> Wide:
    if x.high == 0 or y.high == 0:
        return constant(0)
    if x is y and len(x.words) > 1:
        return _square(build, x)
    x, y = factors_in_order(build, x, y)
    terms = [term(1, x, y)]
    width = width_of(terms)
    pairs = sorted(itertools.product(range(len(x.words)), range(len(y.words))), key=lambda ij: ij[0] - ij[1])
    if words := build.style.sum_products(build, x.words, y.words, pairs, width):
        return define(build, words, terms)
    if build.style.product == "comba":
        return define(
            build,
            _columns(build, build.factor_words(x.words, y.words), y.words, width, lambda _i, _j: True),
            terms,
        )
    strip = strip_length(build, len(x.words))
    if strip == len(x.words):
        return add_rows(build, x, y)
    done: list[Word] = []
    rest = constant(0)
    for first in range(0, len(x.words), strip):
        build.narrate(
            f"words {first} to {min(first + strip, len(x.words)) - 1} of one factor times the other"
        )
        total = add_rows(build, word_view(x, first, first + strip), y, fed=rest)
        done += (at(total.words, i) for i in range(strip))
        rest = word_view(total, strip)
    return define(build, [*done, *rest.words][:width], terms)


def strip_length(build: Builder, words: int) -> int:
    """A very long factor is taken in strips of this many words, so that each row's sum stays in registers."""
    if words < build.style.fewest_words_in_strips:
        return words
    return -(-words // -(-words // _LONGEST_STRIP))


def add_rows(build: Builder, x: Wide, y: Wide, window: Wide = _ZERO, fed: Wide = _ZERO) -> Wide:
    """window + x y + fed, in a row for each word of y. Row i also adds word i of `fed`, which is no longer than y."""
    terms = [term(1, window), term(1, x, y), term(1, fed)]
    done: list[Word] = []
    last = len(y.words) - 1
    factor = build.factor_words(x.words, y.words) if last else x.words
    for i in range(last):
        total = product_row(build, window, x, factor, y, i, fed)
        done.append(at(total.words, 0))
        window = word_view(total, 1)
    _narrate_row(build, last, y)
    words = row(build, window.words, y.words[last], factor, width_of(terms) - last, at(fed.words, last))
    return define(build, done + words, terms)


def product_row(
    build: Builder, window: Wide, x: Wide, x_words: Sequence[Word], y: Wide, i: int, fed: Wide = _ZERO
) -> Wide:
    """window + x times word i of y, plus word i of `fed`. `x_words` are those of x, or copies of them.

    Each row is stated to the prover by itself, because only its bound shows that its last carry is zero.
    """
    terms = [term(1, window), term(1, x, word_view(y, i, i + 1)), term(1, word_view(fed, i, i + 1))]
    _narrate_row(build, i, y)
    return define(
        build, row(build, window.words, y.words[i], x_words, width_of(terms), at(fed.words, i)), terms
    )


def _narrate_row(build: Builder, index: int, y: Wide) -> None:
    if len(y.words) > 1:
        build.narrate(f"row {index + 1} of {len(y.words)}")


def factors_in_order(build: Builder, x: Wide, y: Wide) -> tuple[Wide, Wide]:
    """The factor that every row reads, and the one that gives a word to each row."""
    if build.style.of_row(build.rows).row_factor == "first":
        x, y = y, x
    return (y, x) if len(y.words) > len(x.words) else (x, y)


def _columns(
    build: Builder, x: Sequence[Word], y: Sequence[Word], width: int, wanted: Callable[[int, int], bool]
) -> list[Word]:
    """Sums the wanted x[i] * y[j] column by column, in an accumulator of three words."""
    result = []
    accumulator: list[Word] = [0, 0, 0]
    for column in range(width):
        if any(wanted(i, column - i) for i in range(len(x)) if 0 <= column - i < len(y)):
            build.narrate(f"column {column}")
        for i in range(max(0, column - len(y) + 1), min(len(x), column + 1)):
            if not wanted(i, column - i):
                continue
            if column == width - 1:
                addend = [build.multiply_low(x[i], y[column - i])]
            else:
                addend = list(build.multiply(x[i], y[column - i]))[::-1]
            # A high word is below 2^64 - 1, so a carry into it alone goes no further.
            reach = min(width - column, 3 if any(accumulator[1:]) else 2)
            accumulator[:reach] = add_words(build, accumulator, addend, reach)
        result.append(accumulator.pop(0))
        accumulator.append(0)
    return result


def _square(build: Builder, x: Wide) -> Wide:
    """Each product of two different words once, then one pass that doubles them and adds the diagonal."""
    terms = [term(1, x, x)]
    width = width_of(terms)
    words = build.factor_words(x.words, x.words)
    cross = build.style.cross_products(build, words, width)
    if cross is None and build.style.product == "comba":
        cross = _columns(build, words, words, width, lambda i, j: i < j)
    elif cross is None:
        cross = _cross_rows(build, x, words)
    build.narrate("double the sum, and add the squares of the words")
    total = build.style.add_diagonal(build, cross, words, width) or _add_diagonal(build, cross, words, width)
    return define(build, total, terms)


def _add_diagonal(build: Builder, cross: list[Word], x: Sequence[Word], width: int) -> list[Word]:
    doubled = add_words(build, cross, cross, width)
    result: list[Word] = []
    carry: Word = 0
    for i, word in enumerate(x):
        high, low = build.multiply(word, word)
        chain = Chain(build)
        square = [chain.add(low, carry), chain.add(high, 0)]
        total = add_words(build, doubled[2 * i : 2 * i + 2], square, min(3, width - 2 * i))
        result += total[:2]
        carry = at(total, 2)
    return result


def _cross_rows(build: Builder, x: Wide, words: Sequence[Word]) -> list[Word]:
    done: list[Word] = [0]
    window = constant(0)
    for i in range(len(x.words) - 1):
        build.narrate(f"word {i} times those above it")
        above = word_view(x, i + 1)
        partial = [term(1, window), term(1, word_view(x, i, i + 1), above)]
        width = max(1, width_of(partial))  # bounds alone may make a row 0, but its claim needs a word
        total = define(build, row(build, window.words, words[i], words[i + 1 :], width), partial)
        done += [at(total.words, 0), at(total.words, 1)]
        window = word_view(total, 2)
    return done + list(window.words)
