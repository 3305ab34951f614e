"""Appends word operations to a kernel, leaving out those that constants make needless."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ecgen.field.shape import WORD, trailing_zeros
from ecgen.limb.ir import Claim, Op, Place, Style, Value, Word

T = TypeVar("T")

ALL_ONES = WORD - 1
# Rough cost in simple instructions. Most of the masks and bits offered after a chain are never used.
_COSTS = {"mul": 4, "mulx": 2, "mac": 4, "mullo": 2, "select": 2, "and": 2}
_FREE = ("note", "claim", "load", "mask", "bit", "clear", "pace")
_CLAIM_KEYWORDS = ("p", "let", "nonzero", "inputs", "outputs", "mod")


def cost_of(ops: Sequence[Op]) -> int:
    return sum(_COSTS.get(op.code, 1) for op in ops if op.code not in _FREE)


class Builder:
    def __init__(self, style: Style, prime: int) -> None:
        self.style = style
        self.prime = prime
        self.ops: list[Op] = []
        self.stem = "t"  # of the names given to intermediate values
        self.rows = 0  # of mulx, made so far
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
        self.ops.append(Op("note", text=text))

    def claim(self, claim: Claim) -> None:
        self.ops.append(Op("claim", claim=claim))

    def word(self, code: str, *args: Word) -> Value:
        result = Value()
        self.ops.append(Op(code, (result,), args))
        return result

    def with_carry(self, code: str, *args: Word) -> tuple[Value, Value]:
        results = Value(), Value("carry")
        self.ops.append(Op(code, results, args))
        return results

    def load(self, place: Place) -> Value:
        result = Value()
        self.ops.append(Op("load", (result,), place=place))
        self._loaded.add(result)
        return result

    def factor_words(self, words: Sequence[Word], other: Sequence[Word]) -> list[Word]:
        """The words of a factor that every row reads, where the style wants them."""
        # Times 1, a copy would be part of the product, and no instruction would name it for the prover.
        fetches = self.style.factors == "registers" and 1 not in other
        return [self.word("copy", word) if fetches and word in self._loaded else word for word in words]

    def store(self, place: Place, word: Word) -> None:
        self.ops.append(Op("store", (), (word,), place=place))

    def clear_flags(self) -> tuple[Value, Value, Value]:
        results = Value(), Value("carry"), Value("carry")
        self.ops.append(Op("clear", results))
        return results

    def compare(self, code: str, a: Word, b: Word) -> Value:
        result = Value("nonzero")
        self.ops.append(Op(code, (result,), (a, b)))
        return result

    def zero_for_carry(self) -> Word:
        """For `carry_word`. Cleared before the chain begins, it takes no execution unit."""
        return 0 if self.style.multiplier == "mac" else self.clear_flags()[0]

    def carry_word(self, flag: Value, zero: Word = 0) -> Value:
        """A carry as a word. Its mask is made now, while the flag lasts; whichever is not used is dropped."""
        mask = self.word("mask", flag)
        bit = self.word("bit", flag, zero)
        bit.flag, bit.mask = flag, mask
        return bit

    def multiply(self, a: Word, b: Word, *addends: Word) -> tuple[Word, Word]:
        """(high, low). Only `mac` takes addends, and only `mulx` leaves the flags alone."""
        if not any(addends):
            if a == 0 or b == 0:
                return 0, 0
            if a == 1 or b == 1:
                return 0, b if a == 1 else a
        results = Value(), Value()
        padding = (0,) * (2 - len(addends)) if self.style.multiplier == "mac" else ()
        self.ops.append(Op(self.style.multiplier, results, (a, b, *addends, *padding)))
        return results

    def multiply_low(self, a: Word, b: Word) -> Word:
        if isinstance(a, int):
            a, b = b, a
        if isinstance(b, int):
            if isinstance(a, int) or b == 0:
                return a * b % WORD if isinstance(a, int) else 0
            if b & (b - 1) == 0:
                return self.funnel(a, 0, 64 - trailing_zeros(b))
        return self.word("mullo", a, b)

    def funnel(self, high: Word, low: Word, count: int) -> Word:
        """The low word of (high:low) >> count, for a count from 0 to 64."""
        if isinstance(high, int) and isinstance(low, int):
            return ((high * WORD + low) >> count) % WORD
        if count in (0, 64):
            return high if count else low
        if high == 0:
            return self.word("shr", low, count)
        if low == 0:
            return self.word("shl", high, 64 - count)
        # Three simple instructions beat one shld, which is microcoded on AMD processors.
        return self.with_carry("add", self.word("shr", low, count), self.word("shl", high, 64 - count), 0)[0]

    def mask_off(self, word: Word, constant: int) -> Word:
        if isinstance(word, int) or constant == 0:
            return word & constant if isinstance(word, int) else 0
        return word if constant == ALL_ONES else self.word("and", word, constant)
