"""The inner loop of inversion: Bernstein and Yang's divsteps, in the variant that starts at delta = 1/2.

With eta = delta - 1/2, one step is

    g odd, eta >= 0:   eta, f, g = -eta,    g, (g - f) / 2
    g odd, otherwise:  eta, f, g = eta + 1, f, (g + f) / 2
    g even:            eta, f, g = eta + 1, f,  g      / 2

A row of the transition matrix is packed above the 20 low bits of f, and one above those of g, so the same steps
update it. The rows start as -2^41 and -2^62, and after 20 halvings their entries lie, negated, at bits 21 and 42.
They are left negated, since divsteps treat (-f, -g) as they do (f, g).

f is odd, so only its upper bits are kept, as half_f. With half_g = g >> 1, the next g is then half_g - half_f,
half_g - ~half_f or half_g.
"""

from collections.abc import Sequence
from functools import partial

from ecgen.field.shape import WORD
from ecgen.limb.core import opcodes
from ecgen.limb.core.builder import Builder, Style
from ecgen.limb.core.ir import Claim, Kernel, Parameter, Value, Word, WordPlace

FIELD_BITS = 21  # three fields fill a word
STEPS_PER_CALL = FIELD_BITS - 1
CALLS_PER_BATCH = 3  # after such a *batch*, inversion.py applies the matrix to the whole numbers
BATCH_BITS = CALLS_PER_BATCH * STEPS_PER_CALL
STATE_WORDS = 7
_F_ROW_BIT, _G_ROW_BIT = 40, 62  # where the rows start: that of f lies a bit lower in half_f

Row = tuple[Value, Value]


def steps_needed(bits: int) -> int:
    """For 0 <= g <= f <= 2^bits, g is 0 after this many steps.

    This is DIVSTEP_ENDTOEND_BITS_SIMPLE, proved in HOL Light's Divstep library: 9437 bits + 1 <= 4096 n.
    """
    return -(-(9437 * bits + 1) // 4096)


class Steps:
    """The steps of one call. The state is eta, the low words of f and g, and the batch's matrix so far: u, v, q, r."""

    def __init__(self, build: Builder) -> None:
        self.build, self.parameter = build, Parameter("steps", STATE_WORDS, "both")
        eta, *self.given = build.load_words(WordPlace(self.parameter), STATE_WORDS)
        self.eta = build.word(opcodes.COPY, eta)
        self.zero = build.word(opcodes.COPY, 0)
        self.half_f = _packed(
            build, build.word(opcodes.SHIFT_RIGHT, self.given[0], 1), STEPS_PER_CALL - 1, _F_ROW_BIT
        )
        self.g = _packed(build, self.given[1], STEPS_PER_CALL, _G_ROW_BIT)
        # The next call waits for the products of these two, which are quicker from registers.
        self.given[:2] = (build.word(opcodes.COPY, word) for word in self.given[:2])
        build.claim(Claim("", "step0", (self.half_f, self.g), implicit=True))

    def take(self, number: int) -> None:
        self.build.note(f"step {number}")
        step = partial(_step, zero=self.zero) if self.build.style.has_carry_flag else _step_by_masks
        self.eta, self.half_f, self.g = step(self.build, self.eta, self.half_f, self.g)
        self.build.claim(Claim("", f"step{number}", (self.half_f, self.g, self.eta), implicit=True))

    def apply(self, rows: Sequence[Row], halvings: int, opens_batch: bool = False) -> list[Value]:
        """Applies the matrix of this call's steps, and stores the state. Returns the matrix, scaled as for 20 steps."""
        build, (f, g, u, v, q, r) = self.build, self.given
        f, g = [build.word(opcodes.SHIFT_RIGHT, _dot(build, row, f, g), halvings) for row in rows]
        matrix = [
            entry
            for row in rows
            for entry in (row if opens_batch else (_dot(build, row, u, q), _dot(build, row, v, r)))
        ]
        if halvings < STEPS_PER_CALL:
            matrix = [build.word(opcodes.SHIFT_LEFT, entry, STEPS_PER_CALL - halvings) for entry in matrix]
        build.store_words(WordPlace(self.parameter), (self.eta, f, g, *matrix), STATE_WORDS)
        return matrix


def divsteps(name: str, style: Style, count: int = STEPS_PER_CALL, opens_batch: bool = False) -> Kernel:
    """A kernel for `count` steps. If it `opens_batch`, the matrix so far is the identity, and is not read."""
    build = Builder(style, 0)
    steps = Steps(build)
    for number in range(1, count + 1):
        steps.take(number)
    build.note("apply the steps' matrix to (f, g)" + ("" if opens_batch else ", and to the matrix so far"))
    g_row = _unpacked(build, steps.g, _G_ROW_BIT - FIELD_BITS - count)
    rows = [_unpacked(build, steps.half_f, _F_ROW_BIT - count), g_row]
    steps.apply(rows, count, opens_batch)
    summary = (
        f"{count} divsteps on steps = (eta, f, g, u, v, q, r){', from a new matrix' if opens_batch else ''}"
    )
    return Kernel(name, (steps.parameter,), tuple(build.ops), summary)


def _plus(build: Builder, a: Word, b: Word) -> Value:
    return build.word(opcodes.ADD, a, b, 0)


def _packed(build: Builder, low_bits: Word, count: int, position: int) -> Value:
    return _plus(build, build.mask_off(low_bits, (1 << count) - 1), WORD - (1 << position))


def _unpacked(build: Builder, packed: Word, first_bit: int) -> Row:
    """Each field is signed, so half a unit is added before those below it are cut off."""
    half, second_bit = 1 << first_bit - 1, first_bit + FIELD_BITS
    raised = build.word(opcodes.SHIFT_LEFT, _plus(build, packed, half), 64 - second_bit)
    first = build.word(opcodes.SHIFT_SIGNED, raised, 64 - FIELD_BITS)
    rounded = _plus(build, packed, (half << FIELD_BITS) + half)
    return first, build.word(opcodes.SHIFT_SIGNED, rounded, second_bit)


def _dot(build: Builder, row: Row, x: Word, y: Word) -> Value:
    return _plus(build, build.multiply_low(row[0], x), build.multiply_low(row[1], y))


def _step(build: Builder, eta: Value, half_f: Value, g: Value, zero: Word) -> tuple[Value, Value, Value]:
    """Every candidate is made first, so that only selections wait for the parity of g.

    The next g is then ready three cycles after this one. This order of instructions was the quickest measured on
    Zen 4, whether or not the core's other thread was at work.
    """
    raised, stays = _plus(build, eta, 1), build.word(opcodes.SHIFT_SIGNED, eta, 63)
    if_odd, mirrored = build.word(opcodes.XOR, half_f, stays), build.word(opcodes.NEGATE, eta)
    half_g, is_odd = build.style.halve(build, g)
    subtrahend = build.word(opcodes.SELECT, is_odd, zero, if_odd)
    swaps = build.with_carry(opcodes.SUBTRACT, stays, 0, is_odd)[1]  # only 0 - 1 borrows
    eta = build.word(opcodes.SELECT, swaps, raised, mirrored)
    half_f = build.word(opcodes.SELECT, swaps, half_f, half_g)
    return eta, half_f, build.word(opcodes.SUBTRACT, half_g, subtrahend, 0)


def _step_by_masks(build: Builder, eta: Value, half_f: Value, g: Value) -> tuple[Value, Value, Value]:
    """For a language without flags, where each selection would make a mask of its own."""
    stays = build.word(opcodes.SHIFT_SIGNED, eta, 63)
    is_odd = build.word(opcodes.SHIFT_SIGNED, build.word(opcodes.SHIFT_LEFT, g, 63), 63)
    half_g = build.word(opcodes.SHIFT_SIGNED, g, 1)
    swaps = build.word(opcodes.AND, is_odd, build.word(opcodes.NOT, stays))
    subtrahend = build.word(opcodes.AND, build.word(opcodes.XOR, half_f, stays), is_odd)
    change = build.word(opcodes.AND, build.word(opcodes.XOR, half_f, half_g), swaps)
    eta = _plus(build, build.word(opcodes.XOR, eta, swaps), 1)
    return eta, build.word(opcodes.XOR, half_f, change), build.word(opcodes.SUBTRACT, half_g, subtrahend, 0)
