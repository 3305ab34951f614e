"""The kernels of inversion that work on whole numbers. divsteps.py has those that work on the low words.

From (f, g) = (p, a), divsteps end at (1, 0) or (-1, 0). Each batch of them gives a matrix, which is applied to (f, g)
exactly and to (d, e) modulo p. So d a stays a known multiple of f, and at the end d or -d is the inverse.

An entry of the matrix lies between -2^60 and 2^60. It is *biased* by 2^60, so that unsigned products can apply it:
u f + v g = (u + 2^60) f + (v + 2^60) g - 2^60 (f + g).
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ecgen.field.plan import FieldPlan
from ecgen.field.shape import WORD, word_count
from ecgen.limb.core import integers, opcodes
from ecgen.limb.core.builder import Builder, Style
from ecgen.limb.core.chains import add_words, row, subtract_words
from ecgen.limb.core.ir import Claim, Kernel, Parameter, Word, WordPlace
from ecgen.limb.core.wide import Wide, constant, read_input, renamed
from ecgen.limb.divsteps import BATCH_BITS, STATE_WORDS, STEPS_PER_CALL, steps_needed
from ecgen.limb.reductions.choice import reduction_for
from ecgen.limb.reductions.montgomery import MontgomeryFriendly, MontgomeryReduction

_BIAS = 1 << BATCH_BITS
_IDENTITY = (1, 0, 0, 1)


@dataclass(frozen=True)
class Inversion:
    """The sizes and constants for one field. `start`, `update_fg`, `update_de` and `finish` each make a kernel."""

    plan: FieldPlan

    @property
    def batches(self) -> int:
        return -(-steps_needed(self.plan.bits) // BATCH_BITS)

    @property
    def opening_steps(self) -> int:
        """The steps in each batch's first call: as few as still give the needed number over all batches."""
        return max(1, -(-steps_needed(self.plan.bits) // self.batches) - (BATCH_BITS - STEPS_PER_CALL))

    @property
    def signed_words(self) -> int:
        """The length of f and of g in two's complement, with room for their products by biased entries."""
        return word_count(8 * _BIAS * self.plan.prime)

    @property
    def folds(self) -> bool:
        """Whether d and e are reduced as the field's elements are, rather than by one word of Montgomery's method."""
        return not self.plan.is_montgomery and not MontgomeryFriendly.fits(self.plan.prime, self.plan.limbs)

    @property
    def bound(self) -> int:
        """The largest value of d and of e."""
        p = self.plan.prime
        return self.plan.bound if self.folds and word_count(2 * p) > word_count(p) else 2 * p

    def undoing(self, batches: int) -> int:
        """The factor that makes up for dividing (f, g) by 2^60 in each batch, and (d, e) by 1 or 2^64."""
        p = self.plan.prime
        return pow((1 if self.folds else WORD) * pow(_BIAS, -1, p), batches, p)

    @property
    def residue_words(self) -> int:
        return word_count(self.bound)

    def start(self, name: str, style: Style) -> Kernel:
        plan, build = self.plan, Builder(style, self.plan.prime)
        steps, a = Parameter("steps", STATE_WORDS, "output"), Parameter("a", plan.limbs, "input")
        fg = Parameter("fg", 2 * self.signed_words, "output")
        de = Parameter("de", 2 * self.residue_words, "output")
        build.claim(Claim("inputs a"))
        reduced = reduction_for(plan).shrink(
            build, read_input(build, "a", WordPlace(a), plan.bound), plan.prime - 1
        )
        f, g = constant(plan.prime).words, renamed(build, "g", reduced).words
        e = plan.montgomery_r**2 * self.undoing(self.batches) % plan.prime
        _store(build, steps, [0, f[0], g[0], *_IDENTITY])
        _store(build, fg, f, g)
        _store(build, de, (), constant(e).words)
        summary = "(f, g) = (p, a), (d, e) = (0, a constant), and the first batch starts"
        return Kernel(name, (steps, fg, de, a), tuple(build.ops), summary)

    def update_fg(self, name: str, style: Style) -> Kernel:
        build, size = Builder(style, self.plan.prime), self.signed_words
        steps, fg = Parameter("steps", STATE_WORDS, "both"), Parameter("fg", 2 * size, "both")
        f, g = (build.load_words(WordPlace(fg, first), size) for first in (0, size))
        excess = add_words(build, f, g, size)
        results = []
        for label, entries in {"f": "uv", "g": "qr"}.items():
            build.note(f"the next {label}")
            total: list[Word] = []
            for entry, x in zip(entries, (f, g), strict=True):
                total = row(
                    build, total, _biased(build, entry, _entry(build, steps, entry)).words[0], x, size
                )
            build.claim(Claim("", f"{label}_sum", tuple(total)))
            shifted = [build.funnel(total[i + 1], total[i], BATCH_BITS) for i in range(size - 1)]
            shifted.append(build.word(opcodes.SHIFT_SIGNED, total[-1], BATCH_BITS))
            results.append(subtract_words(build, shifted, excess, size)[0])
        build.store_words(WordPlace(steps, 1), [results[0][0], results[1][0], *_IDENTITY], STATE_WORDS - 1)
        _store(build, fg, *results)
        summary = "applies the matrix in steps to (f, g), and starts the next batch"
        return Kernel(name, (steps, fg), tuple(build.ops), summary)

    def update_de(self, name: str, style: Style) -> Kernel:
        build = Builder(style, self.plan.prime)
        de, steps = Parameter("de", 2 * self.residue_words, "both"), Parameter("steps", STATE_WORDS, "input")
        times = self._applier(build, de)
        results = []
        for label, entries in {"d": "uv", "e": "qr"}.items():
            build.note(f"the next {label}")
            product = times(_biased(build, entry, _entry(build, steps, entry)) for entry in entries)
            results.append(renamed(build, f"next_{label}", product).words)
        _store(build, de, *results)
        summary = f"applies the matrix in steps to (d, e), modulo p{'' if self.folds else ' and over 2^64'}"
        return Kernel(name, (de, steps), tuple(build.ops), summary)

    def finish(self, name: str, style: Style) -> Kernel:
        plan, build = self.plan, Builder(style, self.plan.prime)
        r, steps = Parameter("r", plan.limbs, "output"), Parameter("steps", STATE_WORDS, "input")
        de = Parameter("de", 2 * self.residue_words, "input")
        times = self._applier(build, de)
        build.note("f is 1 or -1, so its second bit is its sign")
        raised = build.word(opcodes.SHIFT_LEFT, build.load(WordPlace(steps, 1)), 62)
        sign = build.word(opcodes.SHIFT_SIGNED, raised, 63)

        def signed(entry: str) -> Wide:
            inverted = build.word(opcodes.XOR, _entry(build, steps, entry), sign)
            return _biased(build, entry, build.word(opcodes.SUBTRACT, inverted, sign, 0))

        result = reduction_for(plan).shrink(build, times(map(signed, "uv")), plan.bound)
        _store(build, r, renamed(build, "r", result).words)
        return Kernel(name, (r, de, steps), tuple(build.ops), "r = the next d, times the sign of f")

    def _applier(self, build: Builder, de: Parameter) -> Callable[[Iterable[Wide]], Wide]:
        """Returns what multiplies (d, e) by a row of biased entries, and reduces that."""
        plan, size = self.plan, self.residue_words
        build.claim(Claim("inputs d e steps"))
        d, e = (read_input(build, label, WordPlace(de, i * size), self.bound) for i, label in enumerate("de"))
        # `offset` cancels the bias: it is -2^60 (d + e), plus a multiple of p that keeps it from being negative.
        multiple = constant(2 * self.bound + -2 * self.bound % plan.prime)
        offset = integers.scale(
            build, integers.subtract(build, integers.subtract(build, multiple, d), e), _BIAS
        )
        montgomery = (
            MontgomeryFriendly if MontgomeryFriendly.fits(plan.prime, plan.limbs) else MontgomeryReduction
        )

        def times(entries: Iterable[Wide]) -> Wide:
            total = offset
            for x, entry in zip((d, e), entries, strict=True):
                total = integers.multiply_add(build, total, x, entry)
            if self.folds:
                return reduction_for(plan).shrink(build, total, self.bound)
            return montgomery(plan).drop_word(build, total)[0]

        return times


def _entry(build: Builder, steps: Parameter, name: str) -> Word:
    return build.load(WordPlace(steps, 3 + "uvqr".index(name)))


def _biased(build: Builder, name: str, entry: Word) -> Wide:
    word = build.word(opcodes.ADD, entry, _BIAS, 0)
    build.claim(Claim("", name, (word,), implicit=True))
    return Wide((word,), 0, 2 * _BIAS, name)


def _store(build: Builder, parameter: Parameter, *parts: Sequence[Word]) -> None:
    """Fills the parameter with parts of one length."""
    size = parameter.words // len(parts)
    for index, part in enumerate(parts):
        build.store_words(WordPlace(parameter, index * size), part, size)
