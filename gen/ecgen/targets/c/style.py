"""How C adds a *row*, one word times a number, to a sum. It has no flags, but a*b + c + d always fits two words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from ecgen.limb.core.builder import Builder, Row, Style
from ecgen.limb.core.chains import add_words, at
from ecgen.limb.core.ir import Word
from ecgen.limb.core.opcodes import Opcode

MULTIPLY_ADD = Opcode("a*b + c + d", ("word", "word"), cost=4, multiplies=True)


def _lone_shift(words: Sequence[Word], index: int) -> int:
    """k if this word is the constant 2^k and the next is 0, as in the prime of P-256. Otherwise 0."""
    match words[index : index + 2]:
        case [int(word), 0] if word.bit_count() == 1:
            return word.bit_length() - 1
    return 0


@dataclass(frozen=True)
class PortableStyle(Style):
    multiplier: ClassVar[Opcode] = MULTIPLY_ADD
    has_carry_flag: ClassVar[bool] = False

    def multiply(self, build: Builder, a: Word, b: Word) -> tuple[Word, Word]:
        high, low = build.apply(MULTIPLY_ADD, a, b, 0, 0)
        return high, low

    def add_row(self, build: Builder, row: Row) -> list[Word]:
        addend, factor, words, width, extra = row
        result, high = [], extra
        for i in range(min(width, len(words))):
            if factor == 0 or words[i] == 0:
                low, high = add_words(build, [at(addend, i)], [high], 2)
            elif high == 0 and (shift := _lone_shift(words, i)):
                # Compilers make slow code of such a product in 128 bits, when a sum of two words follows it.
                low, carry = add_words(build, [at(addend, i)], [build.funnel(factor, 0, 64 - shift)], 2)
                [high] = add_words(build, [build.funnel(0, factor, 64 - shift)], [carry], 1)
            elif high == 0 and at(addend, i) == 0:
                high, low = build.multiply(factor, words[i])
            else:
                high, low = build.apply(MULTIPLY_ADD, factor, words[i], at(addend, i), high)
            result.append(low)
        return result + add_words(build, addend[len(result) :], [high], width - len(result))
