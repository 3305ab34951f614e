"""Carry chains and multiplication rows on lists of words, least significant first.

Every function computes modulo 2^(64 * width). The caller knows from bounds that nothing is lost.
"""

from collections.abc import Sequence

from ecgen.limb.core import opcodes
from ecgen.limb.core.builder import Builder, Row
from ecgen.limb.core.ir import Value, Word


def at(words: Sequence[Word], index: int) -> Word:
    return words[index] if 0 <= index < len(words) else 0


class Chain:
    """One carry chain. It starts at the first column that has two words to add."""

    def __init__(self, build: Builder, zero: Word = 0, carry: Value | None = None) -> None:
        self.build, self.zero, self.carry = build, zero, carry

    def add(self, a: Word, b: Word) -> Word:
        if self.carry is None and (a == 0 or b == 0):
            return a or b
        return self.add_column(b, a) if a == 0 else self.add_column(a, b)

    def add_column(self, a: Word, b: Word) -> Word:
        """a is 0 only if b is."""
        if a == 0 and self.carry:
            word, self.carry = self.build.carry_word(self.carry, self.zero), None
            return word
        total, self.carry = self.build.with_carry(opcodes.ADD, a, b, self.carry or 0)
        return total


def add_words(build: Builder, a: Sequence[Word], b: Sequence[Word], width: int) -> list[Word]:
    has_carry_word = at(a, width - 1) == at(b, width - 1) == 0
    chain = Chain(build, zero=build.style.zero_for_carry(build) if has_carry_word else 0)
    return [chain.add(at(a, i), at(b, i)) for i in range(width)]


def subtract_words(
    build: Builder, a: Sequence[Word], b: Sequence[Word], width: int
) -> tuple[list[Word], Value]:
    """The difference and its borrow."""
    words: list[Word] = []
    borrow = None
    for i in range(width):
        if borrow is None and at(b, i) == 0 and i < width - 1:
            words.append(at(a, i))
        else:
            word, borrow = build.with_carry(opcodes.SUBTRACT, at(a, i), at(b, i), borrow or 0)
            words.append(word)
    assert borrow is not None
    return words, borrow


def row(
    build: Builder, addend: Sequence[Word], factor: Word, words: Sequence[Word], width: int, extra: Word = 0
) -> list[Word]:
    """addend + factor * words + extra."""
    used = [i for i, word in enumerate(words[:width]) if word != 0]
    if used == [width - 1] and extra == 0:
        low = build.multiply_low(factor, words[width - 1])
        return add_words(build, addend, [0] * (width - 1) + [low], width)
    return build.style.add_row(build, Row(addend, factor, words, width, extra))
