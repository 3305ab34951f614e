"""How x86-64 adds a *row*, one word times a number, to a sum: by `mul` and one carry flag, or by `mulx` and two.

Neither style uses `shld`, which is microcoded on AMD processors and loses to three simple instructions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

from ecgen.limb.core import opcodes
from ecgen.limb.core.builder import Builder, Row, Style
from ecgen.limb.core.chains import Chain, add_words, at
from ecgen.limb.core.ir import Op, Value, Word
from ecgen.limb.core.opcodes import Opcode
from ecgen.targets.x86.corrections import with_conditional_moves

MUL = Opcode("mul", ("word", "word"), cost=4, multiplies=True)
MULX = Opcode("mulx", ("word", "word"), cost=2, multiplies=True)
ADCX = Opcode("adcx", ("word", "carry"))
ADOX = Opcode("adox", ("word", "carry"))
CLEAR = Opcode("a zero, with both carries clear", ("word", "carry", "carry"), cost=0)
HALVE = Opcode("a >> 1, keeping the sign, and the bit that is dropped", ("word", "carry"))
PACE = Opcode("an idle multiplication", (), cost=0)


@dataclass(frozen=True)
class _X86Style(Style):
    corrections: Literal["moves", "masks"] = "moves"  # by cmov, as in corrections.py, or by sbb and a mask

    def improve(self, ops: Sequence[Op]) -> Sequence[Op]:
        return with_conditional_moves(ops) if self.corrections == "moves" else ops

    def zero_for_carry(self, build: Builder) -> Word:
        """The zero comes from `xor r, r`, which takes no execution unit."""
        return build.word(CLEAR)

    def halve(self, build: Builder, word: Word) -> tuple[Value, Value]:
        return build.with_carry(HALVE, word, 1)


@dataclass(frozen=True)
class MulStyle(_X86Style):
    multiplier: ClassVar[Opcode] = MUL

    product: Literal["rows", "comba"] = "comba"

    def add_row(self, build: Builder, row: Row) -> list[Word]:
        """`mul` destroys the flags, so no chain may cross one.

        The products of the even words do not overlap, nor do those of the odd words. So each set is made first, and
        then added in one chain.
        """
        addend, factor, words, width, extra = row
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


class _ChainOnOneFlag(Chain):
    """A chain of adcx or of adox. These take no immediate and always read their flag, so it starts out cleared."""

    def __init__(self, build: Builder, code: Opcode, zero: Word, cleared: Value) -> None:
        super().__init__(build, zero)
        self.code, self.cleared = code, cleared

    def add_column(self, a: Word, b: Word) -> Word:
        total, self.carry = self.build.with_carry(self.code, a, b or self.zero, self.carry or self.cleared)
        return total


def _twin_chains(build: Builder) -> tuple[Chain, Chain]:
    """The adcx and adox chains. Clearing the flags also frees them from the row before."""
    zero, carry, overflow = build.apply(CLEAR)
    return _ChainOnOneFlag(build, ADCX, zero, carry), _ChainOnOneFlag(build, ADOX, zero, overflow)


@dataclass(frozen=True)
class MulxStyle(_X86Style):
    """Rows of mulx, with the additions on two carry flags. Its fields choose among layouts of a row.

    On AMD Zen, a simple instruction that is sent to the multiplier's port stalls a stream of multiplications for
    two or three cycles. Measurements show that adcx and adox mostly avoid that port where add and adc do not, except
    where four of them meet at the end of a row; there, an idle multiplication keeps them apart.

    Zen also passes a stored word to a plain load at once, but not to a multiplication. `factors` chooses between them.
    """

    multiplier: ClassVar[Opcode] = MULX
    scales_by_shifts: ClassVar[bool] = False
    # Taking a factor in strips of a few words breaks even at 20 words on Zen 3, and gains 6% to 12% from 24.
    fewest_words_in_strips: ClassVar[int] = 22

    # A row adds each high word to the next low word and that to the sum, or both of them to the sum.
    high_words: Literal["to-low", "to-sum"] = "to-low"
    row_end: Literal["adox", "adcx", "adc"] = "adox"  # the instruction that adds a row's last carry
    shortest_adcx_row: int = 3  # from this many products on, a row adds by adcx even with only one chain
    shortest_paced_row: int = 4  # from this many on, a row of two chains ends in that idle multiplication
    pipeline: Literal["none", "one-ahead"] = "none"  # whether each mulx precedes the additions of the last
    squares: Literal["rows", "nested"] = "rows"  # how a square adds the products of different words
    # Exceptions for single rows: each is a row's number, the name of a member above, and its value in that row.
    row_changes: tuple[tuple[int, str, Any], ...] = ()

    def add_row(self, build: Builder, row: Row) -> list[Word]:
        build.rows += 1
        return self.of_row(build.rows - 1)._row(build, row)

    def of_row(self, row: int) -> Self:
        changes = {name: value for number, name, value in self.row_changes if number == row}
        return replace(self, **changes) if changes else self

    def _row(self, build: Builder, row: Row) -> list[Word]:
        addend, factor, words, width, high = row
        # Two chains are needed only if some column has three words to add.
        crowded = any(
            at(addend, i) != 0 and at(words, i) != 0 and (at(words, i - 1) not in (0, 1) if i else high != 0)
            for i in range(width)
        )
        products = [i for i, word in enumerate(words[:width]) if word not in (0, 1)]
        first, second = Chain(build), None
        if crowded:
            first, second = _twin_chains(build)
        elif len(products) >= self.shortest_adcx_row:
            first = _twin_chains(build)[0]
        result = []
        made: list[tuple[Word, Word]] = []
        for i in range(width):
            if crowded and len(products) >= self.shortest_paced_row and i == products[-1] + 1:
                build.apply(PACE)
            while len(made) < min(width, i + 1 + (self.pipeline == "one-ahead")):
                made.append(build.multiply(factor, at(words, len(made))))
            next_high, low = made[i]
            if second is None:
                a, b, *_ = [word for word in (at(addend, i), low, high) if word != 0] + [0, 0]
                result.append(first.add(a, b))
            elif i == width - 1 and low == 0:
                result.append(self._end_row(first, second, at(addend, i), high))
            elif self.high_words == "to-sum":
                result.append(first.add(second.add(at(addend, i), high), low))
            else:
                result.append(second.add(at(addend, i), first.add(low, high)))
            high = next_high
        return result

    def _end_row(self, adcx: Chain, adox: Chain, word: Word, high: Word) -> Word:
        """word + high + both carries."""
        if self.row_end == "adox":
            return adox.add(word, adcx.add(high, 0))
        last = Chain(adcx.build, adcx.zero, adcx.carry) if self.row_end == "adc" else adcx
        return last.add(adox.add(word, high), 0)

    def cross_products(self, build: Builder, x: Sequence[Word], width: int) -> list[Word] | None:
        style = self.of_row(build.rows)
        if style.squares == "rows" or style.product == "comba":
            return None
        build.rows += len(x) - 1  # so that later rows have the same numbers either way
        return style._nested(build, x, 0)

    def _nested(self, build: Builder, x: Sequence[Word], depth: int) -> list[Word]:
        """A square's cross products. Those with the first or the last word fill one column each, so make one row.

        It is added to the same sum for the words between. That takes half as many rows, and so half as many row ends.
        """
        if len(x) < 2:
            return []
        inner = [0, 0, *self._nested(build, x[1:-1], depth + 1)]
        build.narrate(f"words {depth} and {depth + len(x) - 1} times each other and those between")
        first, second = Chain(build), Chain(build)
        if any(inner):
            first, second = _twin_chains(build)
        elif 2 * len(x) - 3 >= self.shortest_adcx_row:
            first = _twin_chains(build)[0]
        *pairs, last = [(x[0], word) for word in x[1:]] + [(x[-1], word) for word in x[1:-1]]
        total: list[Word] = [0]
        high: Word = 0
        for pair in pairs:
            next_high, low = build.multiply(*pair)
            total.append(second.add(at(inner, len(total)), first.add(low, high)))
            high = next_high
        top, low = build.multiply(*last)
        # A high word is below 2^64 - 1, so each chain ends in one.
        return [*total, first.add(low, second.add(high, 0)), first.add(top, 0)]

    def add_diagonal(self, build: Builder, cross: list[Word], x: Sequence[Word], width: int) -> list[Word]:
        doubling, adding = _twin_chains(build)
        result = []
        for i, word in enumerate(x):
            high, low = build.multiply(word, word)
            for column, half in list(enumerate((low, high), 2 * i))[: width - 2 * i]:
                if at(cross, column) == 0:
                    result.append(adding.add(doubling.add(half, 0), 0))
                else:
                    result.append(adding.add(doubling.add(cross[column], cross[column]), half))
        return result

    def add_among_products(self, build: Builder, a: Word, b: Word) -> Word:
        return _twin_chains(build)[0].add(a, b)

    def waiting_factor(self, build: Builder, factor: int) -> Word:
        """The factor is put in rdx now, so that the row can start as soon as its other operand is ready."""
        return build.word(opcodes.COPY, factor)
