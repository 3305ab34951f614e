"""Carry chains and multiplication rows on lists of words, least significant first.

Every function computes modulo 2^(64 * width). The caller knows from bounds that nothing is lost.
"""

from collections.abc import Sequence

from ecgen.limb.builder import Builder
from ecgen.limb.ir import Op, Style, Value, Word


def at(words: Sequence[Word], index: int) -> Word:
    return words[index] if 0 <= index < len(words) else 0


class Chain:
    """One carry chain. It starts at the first column that has two words to add."""

    def __init__(
        self, build: Builder, code: str = "add", cleared: Value | None = None, zero: Word = 0
    ) -> None:
        self.build = build
        self.code = code
        self.cleared = cleared
        self.zero = zero
        self.carry: Value | None = None

    def add(self, a: Word, b: Word) -> Word:
        if self.carry is None and (a == 0 or b == 0):
            return a or b
        if a == 0 and b == 0 and self.carry and self.code == "add":
            word, self.carry = self.build.carry_word(self.carry, self.zero), None
            return word
        if a == 0:
            a, b = b, a
        if b == 0 and self.code != "add":  # these take no immediate
            b = self.zero
        carry_in = self.carry or self.cleared or 0
        total, self.carry = self.build.with_carry(self.code, a, b, carry_in)
        return total


def twin_chains(build: Builder) -> tuple[Chain, Chain]:
    """The adcx and adox chains. Clearing the flags also frees them from the row before."""
    zero, carry, overflow = build.clear_flags()
    return Chain(build, "adcx", carry, zero), Chain(build, "adox", overflow, zero)


def chain_among_products(build: Builder) -> Chain:
    """A chain for additions that run beside multiplications."""
    return twin_chains(build)[0] if build.style.multiplier == "mulx" else Chain(build)


def add_words(build: Builder, a: Sequence[Word], b: Sequence[Word], width: int) -> list[Word]:
    has_carry_word = at(a, width - 1) == at(b, width - 1) == 0
    chain = Chain(build, zero=build.zero_for_carry() if has_carry_word else 0)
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
            word, borrow = build.with_carry("sub", at(a, i), at(b, i), borrow or 0)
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
    if build.style.multiplier == "mulx":
        return _mulx_row(build, addend, factor, words, width, extra)
    if build.style.multiplier == "mac":
        return _mac_row(build, addend, factor, words, width, extra)
    return _mul_row(build, addend, factor, words, width, extra)


def _mulx_row(
    build: Builder, addend: Sequence[Word], factor: Word, words: Sequence[Word], width: int, high: Word
) -> list[Word]:
    crowded = any(
        at(addend, i) != 0 and at(words, i) != 0 and (at(words, i - 1) not in (0, 1) if i else high != 0)
        for i in range(width)
    )
    products = [i for i, word in enumerate(words[:width]) if word not in (0, 1)]
    style = build.style.of_row(build.rows)
    build.rows += 1
    first, second = Chain(build), None
    if crowded:
        first, second = twin_chains(build)
    elif len(products) >= style.shortest_adcx_row:
        first = chain_among_products(build)
    result = []
    made: list[tuple[Word, Word]] = []
    for i in range(width):
        if crowded and len(products) >= style.shortest_paced_row and i == products[-1] + 1:
            build.ops.append(Op("pace"))
        while len(made) < min(width, i + 1 + (style.pipeline == "one-ahead")):
            made.append(build.multiply(factor, at(words, len(made))))
        next_high, low = made[i]
        if second is None:
            a, b, *_ = [word for word in (at(addend, i), low, high) if word != 0] + [0, 0]
            result.append(first.add(a, b))
        elif i == width - 1 and low == 0:
            result.append(_end_row(style, first, second, at(addend, i), high))
        elif style.high_words == "to-sum":
            result.append(first.add(second.add(at(addend, i), high), low))
        else:
            result.append(second.add(at(addend, i), first.add(low, high)))
        high = next_high
    return result


def _end_row(style: Style, adcx: Chain, adox: Chain, word: Word, high: Word) -> Word:
    """word + high + both carries."""
    if style.row_end == "adox":
        return adox.add(word, adcx.add(high, 0))
    if style.row_end == "adc":
        adcx.code = "add"
    return adcx.add(adox.add(word, high), 0)


def _mul_row(
    build: Builder, addend: Sequence[Word], factor: Word, words: Sequence[Word], width: int, extra: Word
) -> list[Word]:
    """`mul` destroys the flags. But the products of every second word lie side by side, so two chains add all."""
    total = list(addend)
    for line in list[Word](), [extra]:
        for i in range(len(line), min(width, len(words)), 2):
            if i == width - 1:
                line.append(build.multiply_low(factor, words[i]))
            else:
                # The first goes into rax, which costs nothing unless it is a constant.
                pair = (words[i], factor) if isinstance(factor, int) else (factor, words[i])
                line += build.multiply(*pair)[::-1]
        total = add_words(build, total, line, width)
    return total


def _mac_row(
    build: Builder, addend: Sequence[Word], factor: Word, words: Sequence[Word], width: int, high: Word
) -> list[Word]:
    result = []
    for i in range(min(width, len(words))):
        if words[i] == 0 and (high == 0 or at(addend, i) == 0):
            high, low = 0, high or at(addend, i)
        else:
            high, low = build.multiply(factor, words[i], at(addend, i), high)
        result.append(low)
    return result + add_words(build, addend[len(result) :], [high], width - len(result))
