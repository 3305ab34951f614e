"""How AArch64 sums products: their halves are sorted into columns, and each carry chain takes one from each.

`mul` and `umulh` leave the flags alone, so each stands just before the addition that reads it.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar

from ecgen.field.shape import WORD_BITS, trailing_zeros
from ecgen.limb.core import opcodes
from ecgen.limb.core.builder import Builder, Row, Style
from ecgen.limb.core.chains import add_words, at
from ecgen.limb.core.ir import Value, Word
from ecgen.limb.core.opcodes import Opcode

MULTIPLY_HIGH = Opcode("the high word of a * b")  # with its low word, it counts as one multiplication
_MOST_WORDS_AT_ONCE = 4


@dataclass(frozen=True, eq=False)
class _ColumnTerm:
    """A word to add in a column. Its instructions are made only when it is added."""

    make: Callable[[], Word]
    has_room: bool = False  # whether it cannot be all ones, so that a carry into it goes no further
    needs: int = 0  # so many of the lowest columns must be finished before it can be made


def _terms(*words: Word) -> list[_ColumnTerm]:
    return [_ColumnTerm(partial(lambda x: x, word)) for word in words if word != 0]


def _is_shift(word: Word) -> bool:
    return isinstance(word, int) and word.bit_count() == 1


def _high_word(build: Builder, a: Word, b: Word) -> Word:
    if isinstance(a, int):
        a, b = b, a
    if isinstance(b, int) and _is_shift(b):
        return build.funnel(0, a, WORD_BITS - trailing_zeros(b))
    return build.word(MULTIPLY_HIGH, a, b)


def _halves(build: Builder, a: Word, b: Word) -> tuple[list[_ColumnTerm], list[_ColumnTerm]]:
    """The low word of a * b, for its column, and the high word, for the next. Each is computed at most once."""
    if a in (0, 1) or b in (0, 1):
        return _terms(build.multiply(a, b)[1]), []
    low, high = cache(partial(build.multiply_low, a, b)), cache(partial(_high_word, build, a, b))
    return [_ColumnTerm(low)], [_ColumnTerm(high, has_room=True)]


def _word_of(column: Sequence[_ColumnTerm]) -> Word:
    """The value of a finished column: its one term, or 0 if it has none."""
    return column[0].make() if column else 0


def _sum_columns(build: Builder, columns: list[list[_ColumnTerm]]) -> list[Word]:
    while (height := max(map(len, columns), default=0)) > 1:
        _shorten(build, columns, height)
    return list(map(_word_of, columns))


def _shorten(build: Builder, columns: list[list[_ColumnTerm]], height: int) -> None:
    """Adds carry chains from the lowest column up. They shorten the columns of `height` terms, then stop."""
    carry: Value | None = None
    lowest = next(index for index, column in enumerate(columns) if len(column) > 1)
    finished = lowest
    for index, column in list(enumerate(columns))[lowest:]:
        ready = [term for term in column if term.needs <= finished]
        if carry is None and index > lowest and (len(column) < height or len(ready) < 2):
            continue
        roomy = next((term for term in ready if term.has_room), None)
        goes_on = len(ready) > 1 and not (carry and roomy and all(len(x) < height for x in columns[index:]))
        if roomy and carry and not goes_on:
            taken, total, carry = [roomy], build.word(opcodes.ADD, roomy.make(), 0, carry), None
        elif carry and not goes_on and (not ready or len(column) + 1 < height):
            taken, total, carry = [], build.carry_word(carry), None
        else:
            taken = ready[:2]
            words = [term.make() for term in taken]
            total, carry = build.with_carry(opcodes.ADD, words[0], at(words, 1), carry or 0)
        column[:] = [*_terms(total), *(term for term in column if term not in taken)]
        while finished <= index and len(columns[finished]) < 2:
            finished += 1


@dataclass(frozen=True)
class ColumnStyle(Style):
    multiplier: ClassVar[Opcode] = MULTIPLY_HIGH
    has_funnel_shift: ClassVar[bool] = True

    products_at_once: bool = False  # whether `sum_products` takes products too, and not only squares

    def multiply(self, build: Builder, a: Word, b: Word) -> tuple[Word, Word]:
        return _high_word(build, a, b), build.multiply_low(a, b)

    def funnel(self, build: Builder, high: Word, low: Word, count: int) -> Word:
        """A shift, and an `orr` that does the other shift. `extr` is no faster on Neoverse, and takes a multiplier."""
        lower, upper = build.funnel(0, low, count), build.funnel(high, 0, count)
        return build.word(opcodes.OR, lower, upper)

    def add_row(self, build: Builder, row: Row) -> list[Word]:
        addend, factor, words, width, extra = row
        columns = [_terms(at(addend, i)) for i in range(width)]
        if isinstance(factor, int) and _is_shift(factor):
            count = WORD_BITS - trailing_zeros(factor)
            for i in range(width):
                columns[i] += _terms(build.funnel(at(words, i), at(words, i - 1), count))
        else:
            halves = {word: _halves(build, factor, word) for word in (0, *words)}
            for i in range(width):
                columns[i] += halves[at(words, i)][0] + halves[at(words, i - 1)][1]
        columns[0] += _terms(extra)
        return _sum_columns(build, columns)

    def clear_low_words(
        self, build: Builder, x: Sequence[Word], count: int, factor: Sequence[int], width: int
    ) -> list[Word] | None:
        """Montgomery's rows at once, if the factor's low word is 2^k: its products are then one shift per column."""
        if not _is_shift(factor[0]) or len(x) <= count:
            return None
        columns = [_terms(at(x, i)) for i in range(width + count + len(factor))]

        def quotient(i: int) -> Word:
            return _word_of(columns[i]) if 0 <= i < count else 0

        def shifted(i: int) -> Word:
            return build.funnel(quotient(i), quotient(i - 1), WORD_BITS - trailing_zeros(factor[0]))

        def half(i: int, word: Word, index: int) -> Word:
            return _word_of(_halves(build, quotient(i), word)[index])

        for i in range(count + 1):
            columns[i + 1].append(_ColumnTerm(cache(partial(shifted, i)), needs=min(i + 1, count)))
        for i, (j, word) in itertools.product(range(count), list(enumerate(factor))[1:]):
            for index in range(min(2, word)):
                columns[i + j + 1 + index].append(
                    _ColumnTerm(cache(partial(half, i, word, index)), index == 1, i + 1)
                )
        return _sum_columns(build, columns[:width])

    def sum_products(
        self,
        build: Builder,
        x: Sequence[Word],
        y: Sequence[Word],
        pairs: Sequence[tuple[int, int]],
        width: int,
    ) -> list[Word] | None:
        """Sorts all partial products into columns at once, which takes fewer additions than rows but more registers."""
        if len(x) > _MOST_WORDS_AT_ONCE or not (x is y or self.products_at_once):
            return None
        columns: list[list[_ColumnTerm]] = [[] for _ in range(len(x) + len(y))]
        for i, j in pairs:
            low, high = _halves(build, x[i], y[j])
            columns[i + j] += low
            columns[i + j + 1] += high
        return _sum_columns(build, columns[:width])

    def add_diagonal(self, build: Builder, cross: list[Word], x: Sequence[Word], width: int) -> list[Word]:
        columns = [_terms(word) for word in add_words(build, cross, cross, width)]
        for column, half in zip(columns, (h for word in x for h in _halves(build, word, word)), strict=False):
            column += half
        return _sum_columns(build, columns)
