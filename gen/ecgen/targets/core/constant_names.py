"""Names the constant words of assembly by what they are, so that a reader can check the code that uses them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from ecgen.field.plan import FieldPlan, FieldType
from ecgen.field.shape import WORD, to_words, word_count

_MOST_MULTIPLES = 32  # of the modulus
_DIGIT_BITS = range(24, 53)  # that a limb in a vector's lane may have
_SMALL = 1 << 16  # a number below this is named by its value


class ConstantNames:
    """A name has only letters, digits and _. Words count from 0, the lowest."""

    def __init__(self, fields: Iterable[FieldType] = ()) -> None:
        self._meanings: dict[int, str] = {}
        self._digits: dict[int, str] = {}
        for modulus, plan in dict.fromkeys(("order" if x.name == "scalar" else "p", x.plan) for x in fields):
            for bits in _DIGIT_BITS:
                for start in range(0, plan.bits, bits):
                    digit = plan.prime >> start & (1 << bits) - 1
                    self._digits.setdefault(digit, f"{modulus}_bits{start}_to_{start + bits - 1}")
            for name, value in _values(modulus, plan):
                words = to_words(value, word_count(value))
                for index, word in enumerate(words):
                    self._meanings.setdefault(word, f"{name}_word{index}" if len(words) > 1 else name)

    def meaning(self, word: int) -> str:
        """Empty if the word is not known, or is so simple that it may well be there for another reason."""
        return "" if _pattern(word) else self._meanings.get(word, "")

    def name(self, words: Sequence[int]) -> str:
        """Of one word or a vector. `8x_` stands for eight equal lanes, and other vectors start with `lanes_`."""
        first, *others = words
        if not others:
            return _pattern(first) or self._meanings.get(first) or hex(first)
        lane = _pattern(first) or self._meanings.get(first) or self._digits.get(first) or hex(first)
        if set(others) == {first}:
            return f"{len(words)}x_{lane}"
        if max(words) < _SMALL:
            return "lanes_" + "_".join(map(str, words))
        if not any(others):
            return f"lanes_{lane}_and_{len(others)}_zeros"
        return "lanes_" + hashlib.sha256(repr(tuple(words)).encode()).hexdigest()[:10]


def _pattern(word: int) -> str:
    if word < _SMALL:
        return f"number{word}" if word else "zero"
    if word == WORD - 1:
        return "all_ones"
    if word.bit_count() == 1:
        return f"bit{word.bit_length() - 1}"
    return f"low{word.bit_length()}_ones" if word.bit_count() == word.bit_length() else ""


def _values(modulus: str, plan: FieldPlan) -> Iterator[tuple[str, int]]:
    """The constants that a field's code may use, with their names. Where two share a word, the first names it."""
    prime, span = plan.prime, WORD**plan.limbs
    yield modulus, prime
    yield f"minus_{modulus}", span - prime
    if plan.is_montgomery:
        yield f"{modulus}_plus_1", prime + 1
        yield f"montgomery_one_mod_{modulus}", span % prime
        yield f"montgomery_r_squared_mod_{modulus}", span * span % prime
        yield f"inverse_of_2_to_64_mod_{modulus}", pow(WORD, -1, prime)
    else:
        yield f"fold_factor_of_{modulus}", span % prime
    yield f"minus_inverse_of_{modulus}", -pow(prime, -1, WORD) % WORD
    yield f"half_mod_{modulus}", (prime + 1) // 2
    for factor in range(2, _MOST_MULTIPLES + 1):
        yield f"{modulus}_times_{factor}", factor * prime
