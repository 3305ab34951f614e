"""Converts between an element's 64-bit words and the shorter digits that the vector multiplier reads."""

from collections.abc import Sequence

from ecgen.field.shape import WORD_BITS
from ecgen.lanes import ir
from ecgen.lanes.ir import Code, Vector
from ecgen.lanes.limbs import Limb, Range, unsigned, words_up_to
from ecgen.lanes.numbers import ZERO, Number, Numbers, lowered, raised


def _funnel(low: Vector, high: Vector, bits: int) -> Vector:
    """The 64 bits from position `bits` on, of the 128-bit number that has these halves."""
    return Vector(Code.FUNNEL, (low, high), (bits,)) if bits else low


def unpack(numbers: Numbers, vectors: Sequence[Vector], bound: int, shift: int) -> Number:
    """The integer in these words, which is at most `bound`, times 2^shift."""
    words = [word for word in words_up_to(bound, vectors) if word.range.high]
    digits = []
    for k in range(numbers.count):
        index, offset = divmod(numbers.width * k - shift, WORD_BITS)
        if index < 0:
            digits.append(raised(words[0], shift) if shift < numbers.width else ZERO)
        elif index >= len(words):
            digits.append(ZERO)
        elif index + 1 == len(words) or offset + numbers.width <= WORD_BITS:
            digits.append(lowered(words[index], offset))
        else:
            digits.append(
                Limb(_funnel(words[index].vector, words[index + 1].vector, offset), unsigned(WORD_BITS))
            )
    known = Range(0, bound << shift)
    digits[-1] = Limb(digits[-1].vector, digits[-1].range.meet(known.shifted(numbers.top)))
    return numbers.from_digits(digits, known)


def pack(numbers: Numbers, x: Number, count: int) -> list[Vector]:
    """The `count` words of a number that is not negative. The shifts also drop the rubbish above its digits."""
    digits = [digit.vector for digit in numbers.carried(x).digits or ()]
    width, spare, words = numbers.width, WORD_BITS - numbers.width, []
    for k in range(count):
        index, offset = divmod(WORD_BITS * k, width)
        if not x.range.high >> WORD_BITS * k:
            words.append(ZERO.vector)
        elif index == len(digits) - 1:
            words.append(ir.shift(Code.RIGHT, digits[index], offset))
        else:
            low = ir.shift(Code.LEFT, digits[index], spare)
            if offset + spare > width and index + 2 < len(digits):  # three digits meet in this word
                both = _funnel(low, digits[index + 1], width)
                words.append(_funnel(both, digits[index + 2], offset + spare - width))
            else:
                words.append(_funnel(low, digits[index + 1], offset + spare))
    return words
