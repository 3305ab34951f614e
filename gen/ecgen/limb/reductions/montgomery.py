"""Montgomery reduction: one word at a time, add the multiple of p that clears the low word, and drop it.

The rows run over the low half of the product alone. Each then fits its words with no carry left over,
and they leave at most p + 1, to which the high half is added.
"""

from ecgen.field.plan import FieldPlan
from ecgen.field.shape import WORD, WORD_BITS, to_words, word_count
from ecgen.limb import integers
from ecgen.limb.builder import Builder
from ecgen.limb.chains import add_words, at, row, subtract_words
from ecgen.limb.ir import Claim
from ecgen.limb.reductions.base import Reduction
from ecgen.limb.wide import Wide, constant, declare, define, term, view, width_of, word_view

_GUARD_BITS = 8  # of p that a quotient estimate looks at
_MOST_SUBTRACTIONS = 2


class Montgomery(Reduction):
    name = "Montgomery"
    method = "word by word, a multiple of p clears the low word; zero words of p cost nothing"

    @classmethod
    def fits(cls, prime: int, limbs: int) -> bool:
        return True

    @classmethod
    def offer(cls, prime: int, limbs: int) -> FieldPlan | None:
        radix = WORD**limbs
        # With two bits spare, products of values below 2p stay below 2p with no final subtraction.
        bound = 2 * prime - 1 if 4 * prime < radix else prime - 1
        return FieldPlan(prime, limbs, cls.name, radix, bound) if cls.fits(prime, limbs) else None

    def narrow(self, build: Builder, product: Wide) -> Wide:
        window = word_view(product, 0, self.plan.limbs)
        for _ in range(self.plan.limbs if window.high else 0):
            window = self.drop_word(build, window)
        return integers.add(build, window, word_view(product, self.plan.limbs))

    def drop_word(self, build: Builder, window: Wide) -> Wide:
        inverse = -pow(self.prime, -1, WORD) % WORD
        quotient = declare(build, [build.multiply_low(window.words[0], inverse)], WORD - 1)
        total = self.add_multiple_of_prime(build, window, quotient)
        build.claim(Claim(f"{total.name}.0 = 0"))
        return word_view(total, 1)

    def add_multiple_of_prime(self, build: Builder, window: Wide, quotient: Wide) -> Wide:
        terms = [term(1, window), term(self.prime, quotient)]
        words = row(build, window.words, quotient.words[0], constant(self.prime).words, width_of(terms))
        return define(build, words, terms)

    def shrink(self, build: Builder, x: Wide, target: int) -> Wide:
        unit = (target + 1) // self.prime * self.prime
        if x.high > target and x.high >= unit << _MOST_SUBTRACTIONS:
            x = self._subtract_estimate(build, x)
        while x.high > target:
            half = -(-(x.high + 1) // (2 * self.prime)) * self.prime
            x = integers.subtract_if_fits(build, x, min(half, unit) if x.high - unit <= target else half)
        return x

    def _subtract_estimate(self, build: Builder, x: Wide) -> Wide:
        """Barrett's estimate q of x / p from the top bits of x is short by at most 1, so x - q p < 2p."""
        shift = max(0, self.plan.bits - _GUARD_BITS)
        reciprocal, error = divmod(WORD << shift, self.prime)
        top = integers.bits(build, x, shift)
        assert len(top.words) == 1
        estimate = integers.multiply_add(build, constant(0), top, constant(reciprocal))
        # Stated through the fraction that the estimate drops, the bound follows from intervals alone.
        low = view(x, 0, shift) if shift else constant(0)
        terms = [term(WORD, low), term(error, top), term(self.prime, word_view(estimate, 0, 1))]
        width = width_of(terms, WORD)
        words = row(build, x.words, at(estimate.words, 1), to_words(-self.prime, width), width)
        return define(build, words, terms, WORD)

    def subtract_wrapping(self, build: Builder, x: Wide, y: Wide, target: int) -> Wide:
        modulus = self.plan.offset(y.high)
        difference = integers.Wrapped.difference(build, x, y, word_count(max(x.high, modulus)))
        terms = difference.adding_back(modulus)
        correction = integers.masked(build, difference.mask, modulus)
        return define(build, add_words(build, difference.words, correction, width_of(terms)), terms)


class MontgomeryFriendly(Montgomery):
    name = "Montgomery-friendly"
    method = "p = -1 mod 2^64, so the low word is its own quotient and only the non-zero words of p + 1 count"

    @classmethod
    def fits(cls, prime: int, limbs: int) -> bool:
        return (prime + 1) % WORD == 0

    def drop_word(self, build: Builder, window: Wide) -> Wide:
        rest, quotient = word_view(window, 1), word_view(window, 0, 1)
        factor = constant((self.prime + 1) >> WORD_BITS)
        terms = [term(1, rest), term(1, factor, quotient)]
        return define(build, row(build, rest.words, quotient.words[0], factor.words, width_of(terms)), terms)


class MontgomeryComplement(Montgomery):
    name = "Montgomery by complement"
    method = "p = 2^(64n) - c for a short c, so each row multiplies by the few words of c and subtracts"

    @classmethod
    def fits(cls, prime: int, limbs: int) -> bool:
        return word_count(WORD**limbs - prime) < limbs

    def add_multiple_of_prime(self, build: Builder, window: Wide, quotient: Wide) -> Wide:
        limbs = self.plan.limbs
        excess = integers.scale(build, quotient, self.plan.radix - self.prime)
        raised = [*(at(window.words, i) for i in range(limbs)), quotient.words[0]]
        words = subtract_words(build, raised, excess.words, limbs + 1)[0]
        return define(build, words, [term(1, window), term(self.prime, quotient)])
