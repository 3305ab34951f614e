"""Builds a kernel's word operations.

A `Builder` appends them, and leaves out those that constants make needless. Where targets differ it asks its `Style`,
which answers by appending to that builder. A *claim* is a hint for the prover, and a *note* a comment for people.
"""

import itertools
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Self, TypeVar

from ecgen.field.shape import WORD, trailing_zeros
from ecgen.limb.core import opcodes
from ecgen.limb.core.ir import Claim, Op, Value, Word, WordPlace
from ecgen.limb.core.opcodes import Opcode

T = TypeVar("T")

ALL_ONES = WORD - 1
_CLAIM_KEYWORDS = ("p", "let", "nonzero", "inputs", "outputs", "mod")


class Row(NamedTuple):
    """A *row* adds one word times a longer number to a sum: addend + factor * words + extra, on `width` words."""

    addend: Sequence[Word]
    factor: Word
    words: Sequence[Word]
    width: int
    extra: Word


def cost_of(ops: Sequence[Op]) -> int:
    return sum(op.code.cost for op in ops)


class Builder:
    def __init__(self, style: "Style", prime: int) -> None:
        self.style = style
        self.prime = prime
        self.ops: list[Op] = []
        self.stem = "t"  # of the names given to intermediate values
        self.rows = 0  # the rows of products so far, if the style numbers them for tuning
        self._loaded: set[Word] = set()
        self._names = dict.fromkeys(_CLAIM_KEYWORDS, 0)

    def fresh_name(self, stem: str) -> str:
        name = stem
        while name in self._names:
            self._names[stem] += 1
            name = f"{stem}_{self._names[stem]}"
        self._names[name] = 0
        return name

    def cheapest(self, *ways: Callable[[], T]) -> T:
        """Tries each way to compute something, and keeps the code and the result of the cheapest."""
        start = len(self.ops)
        tried = []
        for way in ways:
            result = way()
            tried.append((result, self.ops[start:]))
            del self.ops[start:]
        result, ops = min(tried, key=lambda attempt: cost_of(attempt[1]))
        self.ops += ops
        return result

    def note(self, text: str) -> None:
        self.ops.append(Op(opcodes.NOTE, text=text))

    def narrate(self, text: str) -> None:
        """Adds a comment above the next part of the present step, such as one row of a product."""
        self.note(f"{self.stem}: {text}")

    def claim(self, claim: Claim) -> None:
        self.ops.append(Op(opcodes.CLAIM, claim=claim))

    def apply(self, code: Opcode, *args: Word) -> tuple[Value, ...]:
        results = tuple(map(Value, code.results))
        self.ops.append(Op(code, results, args))
        return results

    def word(self, code: Opcode, *args: Word) -> Value:
        """The first result."""
        return self.apply(code, *args)[0]

    def with_carry(self, code: Opcode, *args: Word) -> tuple[Value, Value]:
        word, carry = self.apply(code, *args)
        return word, carry

    def load(self, place: WordPlace) -> Value:
        result = Value()
        self.ops.append(Op(opcodes.LOAD, (result,), place=place))
        self._loaded.add(result)
        return result

    def load_words(self, start: WordPlace, count: int) -> tuple[Value, ...]:
        return tuple(self.load(start + index) for index in range(count))

    def factor_words(self, words: Sequence[Word], other: Sequence[Word]) -> list[Word]:
        """The words of one factor of a product, copied into registers first if the style asks for that.

        A product is made in rows, each of which multiplies all these words by one word of the `other` factor.
        """
        # A copy that is multiplied by 1 would be a word of the product, and the prover has no name for a copy.
        fetches = self.style.of_row(self.rows).factors == "registers" and 1 not in other
        return [self.word(opcodes.COPY, word) if fetches and word in self._loaded else word for word in words]

    def store(self, place: WordPlace, word: Word) -> None:
        self.ops.append(Op(opcodes.STORE, (), (word,), place=place))

    def store_words(self, start: WordPlace, words: Sequence[Word], count: int) -> None:
        """Stores `count` words, with zeros where `words` is shorter."""
        for index, word in enumerate([*words, *[0] * count][:count]):
            self.store(start + index, word)

    def carry_word(self, flag: Value, zero: Word = 0) -> Value:
        """A carry as a word. Its mask is made now, while the flag lasts; whichever is not used is dropped."""
        mask = self.word(opcodes.MASK, flag)
        bit = self.word(opcodes.BIT, flag, zero)
        bit.flag, bit.mask = flag, mask
        return bit

    def multiply(self, a: Word, b: Word) -> tuple[Word, Word]:
        """The high word and the low word of a * b."""
        if a == 0 or b == 0:
            return 0, 0
        if a == 1 or b == 1:
            return 0, b if a == 1 else a
        return self.style.multiply(self, a, b)

    def multiply_low(self, a: Word, b: Word) -> Word:
        if isinstance(a, int):
            a, b = b, a
        if isinstance(b, int):
            if isinstance(a, int) or b == 0:
                return a * b % WORD if isinstance(a, int) else 0
            if b & (b - 1) == 0:
                return self.funnel(a, 0, 64 - trailing_zeros(b))
        return self.word(opcodes.MULTIPLY_LOW, a, b)

    def funnel(self, high: Word, low: Word, count: int) -> Word:
        """The low word of (high:low) >> count, for a count from 0 to 64."""
        if isinstance(high, int) and isinstance(low, int):
            return ((high * WORD + low) >> count) % WORD
        if count in (0, 64):
            return high if count else low
        if high == 0:
            return self.word(opcodes.SHIFT_RIGHT, low, count)
        if low == 0:
            return self.word(opcodes.SHIFT_LEFT, high, 64 - count)
        return self.style.funnel(self, high, low, count)

    def mask_off(self, word: Word, constant: int) -> Word:
        if isinstance(word, int) or constant == 0:
            return word & constant if isinstance(word, int) else 0
        return word if constant == ALL_ONES else self.word(opcodes.AND, word, constant)


@dataclass(frozen=True)
class Style(ABC):
    """How one target multiplies and sums words. Each target has a subclass, which knows its instructions.

    A method that returns None leaves the work to the general code in products.py.
    """

    multiplier: ClassVar[Opcode]  # gives the high and the low word of a product
    has_carry_flag: ClassVar[bool] = True
    has_funnel_shift: ClassVar[bool] = False  # whether one instruction takes a word from two
    scales_by_shifts: ClassVar[bool] = True  # whether shifting a long value beats a row by a power of two
    fewest_words_in_strips: ClassVar[int] = sys.maxsize  # a factor this long is taken in pieces

    product: Literal["rows", "comba"] = "rows"
    row_factor: Literal["second", "first"] = "second"  # the factor whose words are taken one for each row
    factors: Literal["memory", "registers"] = "memory"  # where the other factor lies
    multiples: Literal["apart", "one-row"] = "apart"  # whether a + k b may make k b first, then add it
    montgomery: Literal["separate", "interleaved"] = "separate"  # the rows of a product and of its reduction
    stores: Literal["early", "late"] = "early"  # as soon as a word is made, or when its step is done

    @abstractmethod
    def add_row(self, build: Builder, row: Row) -> list[Word]: ...

    def improve(self, ops: Sequence[Op]) -> Sequence[Op]:
        """A kernel's operations, none of them dead, with patterns replaced by what this target does faster."""
        return ops

    def of_row(self, row: int) -> Self:
        """The style of a kernel's row with this number, and of a product that starts with it."""
        return self

    def multiply(self, build: Builder, a: Word, b: Word) -> tuple[Word, Word]:
        """The high word and the low word of a * b, where neither is 0 or 1."""
        high, low = build.apply(self.multiplier, a, b)
        return high, low

    def funnel(self, build: Builder, high: Word, low: Word, count: int) -> Word:
        """The low word of (high:low) >> count, for a count from 1 to 63."""
        parts = build.word(opcodes.SHIFT_RIGHT, low, count), build.word(opcodes.SHIFT_LEFT, high, 64 - count)
        return build.word(opcodes.ADD, *parts, 0)

    def halve(self, build: Builder, word: Word) -> tuple[Value, Value]:
        """word >> 1, keeping the sign, and as a carry the bit that was dropped."""
        half = build.word(opcodes.SHIFT_SIGNED, word, 1)
        return half, build.with_carry(opcodes.NEGATE, build.mask_off(word, 1))[1]

    def sum_products(
        self,
        build: Builder,
        x: Sequence[Word],
        y: Sequence[Word],
        pairs: Sequence[tuple[int, int]],
        width: int,
    ) -> list[Word] | None:
        """The sum of x[i] * y[j] in column i + j, for these pairs; if the style has a way of its own."""
        return None

    def cross_products(self, build: Builder, x: Sequence[Word], width: int) -> list[Word] | None:
        """For a square, the sum of x[i] * x[j] in column i + j, for i < j; if the style has a way of its own."""
        return self.sum_products(build, x, x, list(itertools.combinations(range(len(x)), 2)), width)

    def clear_low_words(
        self, build: Builder, x: Sequence[Word], count: int, factor: Sequence[int], width: int
    ) -> list[Word] | None:
        """x + 2^64 * factor * q, where q is the lowest `count` words of that very sum; if the style has a way."""
        return None

    def add_diagonal(
        self, build: Builder, cross: list[Word], x: Sequence[Word], width: int
    ) -> list[Word] | None:
        """Twice the sum of `cross_products`, plus the square of each word; if the style has a way of its own."""
        return None

    def add_among_products(self, build: Builder, a: Word, b: Word) -> Word:
        """a + b, where multiplications run at the same time."""
        return build.word(opcodes.ADD, a, b, 0)

    def zero_for_carry(self, build: Builder) -> Word:
        """The zero that a chain's last carry will be added to. It is asked for before the chain begins."""
        return 0

    def waiting_factor(self, build: Builder, factor: int) -> Word:
        """Prepares a constant factor for a row whose other operand will be ready only later."""
        return factor
