"""The kernels that follow the Jacobi symbol (g | |f|) through divsteps, as Hamburg does (ePrint 2021/1271).

A step negates the symbol once for each of these: the new f is 3 or 5 modulo 8; f goes from 1 to 3 modulo 4; f *falls*
from positive to negative. The steps see only low bits, so they count the falls of the word in which divsteps.py packs
f. Under the same steps, two pairs (f, g) differ in their falls by a *correction* that the first and last signs give
(docs/internals/jacobi.md proves it). One is added after each call, and one after each batch of calls.

`symbol` is three words. `flips` has the negations so far in its lowest bit. `turned` has the sign of v, or of u where
v is 0, for the first row (u, v) of the batch's matrix. The third is the top word of f when the batch began.
"""

from functools import reduce

from ecgen.limb.core import opcodes
from ecgen.limb.core.builder import Builder, Style
from ecgen.limb.core.ir import Kernel, Parameter, Word, WordPlace
from ecgen.limb.divsteps import CALLS_PER_BATCH, FIELD_BITS, Row, Steps, steps_needed

STEPS_PER_CALL = 18  # so that 20 low bits of f and g still give the last f modulo 8
SYMBOL_WORDS = 3


def batches(bits: int) -> int:
    return -(-steps_needed(bits) // (CALLS_PER_BATCH * STEPS_PER_CALL))


def jacobi_steps(name: str, style: Style) -> Kernel:
    build, symbol = Builder(style, 0), Parameter("symbol", SYMBOL_WORDS, "both")
    flips, turned = build.load(WordPlace(symbol)), build.load(WordPlace(symbol, 1))
    steps = Steps(build)
    # `every` XORs each new f, and `shared` its AND with the one before. Their XOR counts each bit's changes to 1.
    every: Word = 0
    shared: Word = 0
    for number in range(1, STEPS_PER_CALL + 1):
        before = steps.half_f
        steps.take(number)
        shared = _xor(build, shared, build.word(opcodes.AND, before, steps.half_f))
        every = _xor(build, every, steps.half_f)
    build.note("apply the steps' matrix to (f, g), and to the matrix so far")
    # After 18 halvings, the rows that began at bits 40 and 62 have their first entries at bits 22 and 23.
    u, v, *_ = steps.apply(
        [_unpacked(build, steps.half_f, 22), _unpacked(build, steps.g, 23)], STEPS_PER_CALL
    )
    build.note("count the negations")
    # Taking 1 away where u is negative changes the sign only if v is 0.
    now_turned = build.word(opcodes.ADD, v, build.word(opcodes.SHIFT_SIGNED, u, 63), 0)
    signs = _xor(build, every, shared, _correction(build, steps.half_f, turned, now_turned))
    # half_f is f >> 1. The two rules on low bits add up to bit 0 of `shared` and bit 1 of `every`; bit 63 has falls.
    bits = shared, *(build.word(opcodes.SHIFT_RIGHT, *shift) for shift in ((every, 1), (signs, 63)))
    build.store(WordPlace(symbol), _xor(build, flips, 1, *bits))  # the 1: _correction got inverted signs
    build.store(WordPlace(symbol, 1), now_turned)
    summary = f"{STEPS_PER_CALL} divsteps on steps = (eta, f, g, u, v, q, r), which the Jacobi symbol follows"
    return Kernel(name, (steps.parameter, symbol), tuple(build.ops), summary)


def jacobi_signs(name: str, style: Style, signed_words: int) -> Kernel:
    build = Builder(style, 0)
    symbol, fg = Parameter("symbol", SYMBOL_WORDS, "both"), Parameter("fg", 2 * signed_words, "input")
    flips, turned, before = build.load_words(WordPlace(symbol), SYMBOL_WORDS)
    after = build.load(WordPlace(fg, signed_words - 1))
    negates = build.word(opcodes.SHIFT_RIGHT, _correction(build, turned, before, after), 63)
    build.store_words(WordPlace(symbol), (_xor(build, flips, negates), 0, after), SYMBOL_WORDS)
    return Kernel(name, (symbol, fg), tuple(build.ops), "ends a batch of the Jacobi symbol by the sign of f")


def _xor(build: Builder, *words: Word) -> Word:
    return reduce(lambda a, b: build.word(opcodes.XOR, a, b) if a else b, words)


def _correction(build: Builder, turned: Word, before: Word, after: Word) -> Word:
    """In the top bit, the majority of `turned`, `after` and the inverse of `before`."""
    return _xor(
        build, after, build.word(opcodes.AND, _xor(build, after, turned), _xor(build, before, turned))
    )


def _unpacked(build: Builder, packed: Word, first_bit: int) -> Row:
    """The fields have a bit to spare, so the entries can be taken with their own signs."""
    second_bit = first_bit + FIELD_BITS
    first, second = (build.word(opcodes.SUBTRACT, 1 << bit - 1, packed, 0) for bit in (first_bit, second_bit))
    raised = build.word(opcodes.SHIFT_LEFT, first, 64 - second_bit)
    return (
        build.word(opcodes.SHIFT_SIGNED, raised, 64 - FIELD_BITS),
        build.word(opcodes.SHIFT_SIGNED, second, second_bit),
    )
