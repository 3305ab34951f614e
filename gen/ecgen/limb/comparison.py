"""Small kernels on plain integers: tests of whether one is below a modulus, and a byte made of 7 bits and a flag."""

from collections.abc import Sequence

from ecgen.field.shape import WORD, WORD_BITS, to_words, word_count
from ecgen.limb.core import opcodes
from ecgen.limb.core.builder import Builder, Style
from ecgen.limb.core.ir import Claim, Kernel, Parameter, Value, Word, WordPlace
from ecgen.limb.core.wide import read_input


def _borrow(build: Builder, a: Parameter, modulus: int) -> tuple[Sequence[Word], Value]:
    """The words of a, and a word that is 1 if a is below the modulus."""
    build.claim(Claim("inputs a"))
    words = read_input(build, "a", WordPlace(a), WORD**a.words - 1).words
    zero = build.style.zero_for_carry(build)
    borrow: Word = 0
    rest = []
    for word, taken in zip(words, to_words(modulus, a.words), strict=True):
        difference, flag = build.with_carry(opcodes.SUBTRACT, word, taken, borrow)
        rest.append(difference)
        borrow = flag
    bit = build.carry_word(flag, zero)
    build.claim(Claim("", "r", (bit,)))
    build.claim(Claim(f"rest = a - p + 2^{WORD_BITS * a.words}*r", "rest", tuple(rest)))
    return words, bit


def is_below(name: str, style: Style, prime: int, limbs: int) -> Kernel:
    r, a, build = Parameter("r", 1, "output"), Parameter("a", limbs, "input"), Builder(style, prime)
    build.store(WordPlace(r), _borrow(build, a, prime)[1])
    return Kernel(name, (r, a), tuple(build.ops), "r = 1 if a is below p, else 0")


def range_test(name: str, style: Style, order: int) -> Kernel:
    k, flag = Parameter("k", word_count(order), "output"), Parameter("is_below", 1, "output")
    a, build = Parameter("a", k.words, "input"), Builder(style, order)
    words, bit = _borrow(build, a, order)
    assert bit.mask
    for index, word in enumerate(words):
        build.store(WordPlace(k, index), build.word(opcodes.AND, word, bit.mask))
    build.store(WordPlace(flag), bit)
    summary = "k = a and is_below = 1 if a is below the order, which the claims call p; else both are 0"
    return Kernel(name, (k, flag, a), tuple(build.ops), summary)


def top_bit(name: str, style: Style) -> Kernel:
    r, low, flag = Parameter("r", 1, "output"), Parameter("low", 0, "input"), Parameter("flag", 0, "input")
    build = Builder(style, 0)
    build.store(
        WordPlace(r), build.word(opcodes.OR, low.value, build.word(opcodes.SHIFT_LEFT, flag.value, 7))
    )
    return Kernel(name, (r, low, flag), tuple(build.ops), "r = low + 128 flag, for seven bits and one")
