"""The kernels that turn a scalar into signed digits.

A multiplication without branches needs digits that are never 0. So a scalar k is first replaced by *parts*: odd
integers K_j with k = K_0 + K_1 lambda + ... modulo the order r. Without an endomorphism there is one part, k or k - r.

A part of n bits is stored as U = (K + 2^n - 1) / 2. Then K is the sum of (2 b_i - 1) 2^i over the bits b_i of U: each
bit adds or subtracts its power of two. Any w of those bits make an odd digit. For example, with n = 4, K = -3 has
U = 0110, and so is -8 + 4 + 2 - 1. In digits of two bits, that is (-2 + 1) 4 + (2 - 1).
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.field.shape import WORD, WORD_BITS, to_words, word_count
from ecgen.limb.core import integers, opcodes
from ecgen.limb.core.builder import Builder, Style
from ecgen.limb.core.chains import add_words, at, row
from ecgen.limb.core.ir import Claim, Kernel, Parameter, Word, WordPlace
from ecgen.limb.core.products import product
from ecgen.limb.core.wide import Wide, constant, read_input, renamed
from ecgen.limb.linear import halve

_LOW_BIT_OF_EACH_BYTE = 0x0101010101010101
# Times a byte, it has copies of that byte 9 bits apart. So the top bit of byte b of the product is bit 7 - b.
_SPREADER = 0x8040201008040201


@dataclass(frozen=True)
class Rounding:
    """Babai's rounding of T = k/2 + offset: row i of the basis is taken about T multipliers[i] / 2^shift times."""

    basis: Sequence[Sequence[int]]
    multipliers: Sequence[int]
    shift: int
    offset: int


def _scalar(build: Builder, largest: int) -> tuple[Parameter, Wide]:
    k = Parameter("k", word_count(largest), "input")
    build.claim(Claim("inputs k"))
    return k, read_input(build, build.fresh_name("k"), WordPlace(k), largest)


def _half(build: Builder, k: Wide, order: int) -> Wide:
    build.note("half = k/2 modulo the order, which the claims call p")
    return renamed(build, "half", halve(build, order, k))


def odd_part(
    name: str, style: Style, order: int, length: int, clamp: tuple[int, int] | None = None
) -> Kernel:
    """The one part is K = 2h - r, for h = k/2 mod r. `clamp` = (low, top) clears k's `low` bits and sets bit `top`."""
    build = Builder(style, order)
    given, k = _scalar(build, (1 << clamp[1]) - 1 if clamp else order - 1)
    if clamp:
        low, top = clamp
        kept = integers.shift_left(build, integers.bits(build, k, low), low) if 0 < low < top else k
        k = integers.add(build, kept if low < top else constant(0), constant(1 << top))
        for shift in reversed(range(top + 1)):
            if k.high >> length and order << shift <= k.high:
                k = integers.subtract_if_fits(build, k, order << shift)
    part = integers.add(build, _half(build, k, order), constant(((1 << length) - 1 - order) // 2))
    result = Parameter("part", word_count((1 << length) - 1), "output")
    build.store_words(WordPlace(result), part.words, result.words)
    summary = (
        f"part = (K + 2^{length} - 1)/2, for an odd K that is congruent to k{', clamped' if clamp else ''}"
    )
    return Kernel(name, (result, given), tuple(build.ops), summary)


def split_parts(name: str, style: Style, order: int, length: int, rounding: Rounding) -> Kernel:
    """K_j = 2 v_j + 1, where v is (T, 0, ...) less the nearest vector of the lattice. So U_j = v_j + 2^(n - 1).

    That fits the words of a part, so nothing above those is computed.
    """
    build, width = Builder(style, order), word_count((1 << length) - 1)
    given, k = _scalar(build, order - 1)
    half, counts = _half(build, k, order), []
    for index, multiplier in enumerate(rounding.multipliers):
        build.note(f"how many times to take row {index} of the basis")
        to_nearest = constant(rounding.offset * multiplier + (1 << rounding.shift - 1))
        scaled = integers.add(build, product(build, half, constant(multiplier)), to_nearest)
        build.claim(Claim("", f"scaled{index}", scaled.words))
        counts.append(scaled.words[rounding.shift // WORD_BITS :][:width])
    result = Parameter("parts", width * len(counts), "output")
    for j in range(len(counts)):
        build.note(f"part {j}")
        part: list[Word] = [
            *to_words(((1 << length - 1) + (0 if j else rounding.offset)) % WORD**width, width)
        ]
        if j == 0:
            part = add_words(build, half.words, part, width)
        for count, basis_row in zip(counts, rounding.basis, strict=True):
            negated = to_words(-basis_row[j] % WORD**width, width)
            for index, word in enumerate(count):
                if word != 0 and any(negated[: width - index]):
                    part[index:] = row(build, part[index:], word, negated[: width - index], width - index)
        build.store_words(WordPlace(result, j * width), part, width)
    summary = (
        f"parts[j] = (K_j + 2^{length} - 1)/2, for short odd K_j whose sum of K_j lambda^j is congruent to k"
    )
    return Kernel(name, (result, given), tuple(build.ops), summary)


def _bits(build: Builder, words: Sequence[Word], start: int, count: int) -> Word:
    index, shift = divmod(start, WORD_BITS)
    above = at(words, index + 1) if shift + count > WORD_BITS else 0
    return build.mask_off(build.funnel(above, words[index], shift), (1 << count) - 1)


def _adjacent_digits(build: Builder, words: Sequence[Word], width: int, first: int, count: int) -> Word:
    """Spreads up to eight digits to a byte each. It moves the upper four, then two of each four, then one of two."""
    word = _bits(build, words, first * width, count * width)
    for moved in (4, 2, 1) if width < 8 else ():
        if count > moved:
            upper = ((1 << moved * width) - 1) << moved * width
            taken = build.mask_off(word, sum(upper << start for start in range(0, WORD_BITS, 16 * moved)))
            raised = build.word(opcodes.SHIFT_LEFT, taken, moved * (8 - width))
            word = build.word(opcodes.OR, build.word(opcodes.XOR, word, taken), raised)
    return word


def _columns(build: Builder, words: Sequence[Word], teeth: int, columns: int, first: int, count: int) -> Word:
    """The part has `teeth` rows of `columns` bits. Byte b gets the column that is first + b from the highest."""
    word: Word = 0
    for tooth in range(teeth):
        octet = _bits(build, words, (tooth + 1) * columns - first - count, count)
        spread = build.multiply_low(octet, (_SPREADER << 8 - count) % WORD)
        bits = build.funnel(0, build.mask_off(spread, _LOW_BIT_OF_EACH_BYTE << 7), 7 - tooth)
        word = build.word(opcodes.OR, word, bits) if tooth else bits
    return word


def signed_digits(name: str, style: Style, width: int, count: int, is_comb: bool) -> Kernel:
    """A window's digit has adjacent bits, and a comb's is a column. Eight digits are made at a time, one in each byte.

    The top bit of a digit is set if it is positive. Inverting all its bits negates it, so the others are inverted
    where the top one is clear. They then give its magnitude's index in a table of positive digits.
    """
    build, part = Builder(style, 0), Parameter("part", word_count((1 << width * count) - 1), "input")
    result = Parameter("digits", -(-count // 8), "output")
    words = build.load_words(WordPlace(part), part.words)
    for first in range(0, count, 8):
        own = min(8, count - first)
        build.note(f"digits {first} to {first + own - 1}")
        if is_comb:
            word = _columns(build, words, width, count, first, own)
        else:
            word = _adjacent_digits(build, words, width, first, own)
        ones = _LOW_BIT_OF_EACH_BYTE >> 8 * (8 - own)
        are_negative = build.word(opcodes.XOR, build.mask_off(build.funnel(0, word, width - 1), ones), ones)
        inverted = build.multiply_low(are_negative, (1 << width - 1) - 1)
        build.store(WordPlace(result, first // 8), build.word(opcodes.XOR, word, inverted))
    summary = f"{count} digits, one to a byte: an index of {width - 1} bits, then a bit that is set if it is positive"
    return Kernel(name, (result, part), tuple(build.ops), summary)
