"""Montgomery reduction. For each limb, a *row* divides the running sum, the `window`, by 2^64 modulo p.

The textbook's row adds the multiple of p that clears the low word, and drops that word. A *fold* is a row that adds the
dropped word times 2^-64 mod p. It has no quotient to wait for, so it is faster, but it leaves a word more than p.
Two textbook rows at the end take off all of that excess but a 2^-63 part of p, the plan's `overshoot`.

Unless they alternate with the product's rows, the rows run over its low half alone, and the high half is added last.
"""

from ecgen.field.plan import FieldPlan
from ecgen.field.shape import WORD, WORD_BITS, to_words, word_count
from ecgen.limb.core import integers
from ecgen.limb.core.builder import Builder
from ecgen.limb.core.chains import add_words, at, row
from ecgen.limb.core.ir import Claim, Word
from ecgen.limb.core.products import add_rows, factors_in_order, product, product_row, strip_length
from ecgen.limb.core.wide import Wide, constant, declare, define, term, view, width_of, word_view
from ecgen.limb.reductions.base import Reduction

_GUARD_BITS = 8  # of p that a quotient estimate looks at
_MOST_SUBTRACTIONS = 2


class MontgomeryReduction(Reduction):
    name = "Montgomery"
    method = "word by word, a multiple of p clears the low word; zero words of p cost nothing"
    has_rows_to_fold = True

    @classmethod
    def fits(cls, prime: int, limbs: int) -> bool:
        return True

    @classmethod
    def offer(cls, prime: int, limbs: int) -> FieldPlan | None:
        montgomery_r = WORD**limbs
        # With two bits spare, products of values below 2p stay below 2p with no final subtraction.
        bound = 2 * prime - 1 if 4 * prime < montgomery_r else prime - 1
        if not cls.fits(prime, limbs):
            return None
        overshoot = (prime >> WORD_BITS - 1) + 2
        weight_zeros, prime_zeros = (to_words(x, limbs).count(0) for x in (pow(WORD, -1, prime), prime))
        has_room = bound**2 < (prime - 1 - overshoot) * montgomery_r
        folds = cls.has_rows_to_fold and limbs > 1 and weight_zeros >= prime_zeros and has_room
        return FieldPlan(prime, limbs, cls.name, montgomery_r, bound, overshoot=overshoot if folds else 0)

    def narrow(self, build: Builder, product: Wide, target: int = 0) -> Wide:
        window, folds = word_view(product, 0, self.plan.limbs), self._folds(product.high, target)
        limbs = self.plan.limbs
        strip = strip_length(build, limbs)
        if strip < limbs and self.plan.overshoot and len(window.words) == limbs == word_count(self.prime):
            for first in range(0, limbs, strip):
                window = self._drop_words(build, window, first, min(strip, limbs - first))
            return integers.add(build, window, word_view(product, limbs))
        for i in range(self.plan.limbs if window.high else 0):
            self.narrate_row(build, i)
            window = self._fold(build, window) if i < folds else self.drop_word(build, window)[0]
        return integers.add(build, window, word_view(product, self.plan.limbs))

    def _drop_words(self, build: Builder, x: Wide, first_row: int, count: int) -> Wide:
        """`count` of the textbook's rows, for a very long p: first with its low words, then together with the rest."""
        high_part, low_part = divmod(self.prime, WORD**count)
        window = word_view(x, 0, count)
        words: list[Word] = []
        for i in range(count):
            self.narrate_row(build, first_row + i)
            quotient = self.quotient_of(build, window)
            total = integers.multiply_add(build, window, constant(low_part), quotient)
            build.claim(Claim(f"{total.name}.0 = 0"))
            window = word_view(total, 1)
            words += quotient.words
        quotients = declare(build, words, WORD**count - 1)
        build.narrate("the rows' quotients times the other words of p")
        total = add_rows(build, quotients, constant(high_part), window, word_view(x, count))
        return define(build, total.words, [term(1, x), term(self.prime, quotients)], WORD**count)

    def _folds(self, product: int, target: int) -> int:
        """How many rows are folds, for a product up to this bound.

        All but two are. If the result is to be below p, and one final subtraction still does that, all but one are.
        """
        plan = self.plan
        if not plan.overshoot:
            return 0
        has_room = 0 < target < self.prime and plan.product_bound(product) + self._weight < 2 * self.prime
        return plan.limbs - (1 if has_room else 2)

    def _fold(self, build: Builder, window: Wide) -> Wide:
        return integers.multiply_add(
            build, word_view(window, 1), constant(self._weight), word_view(window, 0, 1)
        )

    @property
    def _weight(self) -> int:
        """2^-64 mod p, by which a fold multiplies the word that it drops."""
        return pow(WORD, -1, self.prime)

    def interleaves(self, build: Builder, x: Wide, y: Wide) -> bool:
        separate = build.style.montgomery == "separate" or build.style.product == "comba" or x is y
        separate = separate or strip_length(build, self.plan.limbs) < self.plan.limbs
        return not separate and all(len(z.words) == self.plan.limbs and not z.is_constant for z in (x, y))

    def multiply(self, build: Builder, x: Wide, y: Wide, target: int = 0) -> Wide:
        """Alternates the product's rows with the reduction's, which saves registers and the last addition."""
        if not self.interleaves(build, x, y):
            return self.narrow(build, product(build, x, y), target)
        folds = self._folds(x.high * y.high, target)
        x, y = factors_in_order(build, x, y)
        if y.high + self.prime < self.plan.montgomery_r <= x.high + self.prime:
            x, y = y, x  # between rows the sum is below x + p, and so it needs no further word
        factor, window, quotients = build.factor_words(x.words, y.words), constant(0), []
        for i in range(len(y.words)):
            total = product_row(build, window, x, factor, y, i)
            self.narrate_row(build, i)
            if i < folds:
                window = self._fold(build, total)
                quotients.append(term((self._weight * WORD - 1) * WORD**i, word_view(total, 0, 1)))
            else:
                window, quotient = self.drop_word(build, total)
                quotients.append(term(self.prime * WORD**i, quotient))
        # Only as a whole do the rows show the result's least bound.
        terms = [term(1, x, y), *quotients]
        return define(
            build, window.words[: width_of(terms, self.plan.montgomery_r)], terms, self.plan.montgomery_r
        )

    def drop_word(self, build: Builder, window: Wide) -> tuple[Wide, Wide]:
        """(window + q p) / 2^64, and that q."""
        quotient = self.quotient_of(build, window)
        total = self.add_multiple_of_prime(build, window, quotient)
        build.claim(Claim(f"{total.name}.0 = 0"))
        return word_view(total, 1), quotient

    def narrate(self, build: Builder) -> None:
        """Adds nothing, as each row gets a comment of its own."""

    def narrate_row(self, build: Builder, index: int) -> None:
        build.narrate(f"reduction row {index + 1} of {self.plan.limbs}")

    def add_multiple_of_prime(self, build: Builder, window: Wide, quotient: Wide) -> Wide:
        return integers.multiply_add(build, window, constant(self.prime), quotient)

    def quotient_of(self, build: Builder, window: Wide) -> Wide:
        inverse = -pow(self.prime, -1, WORD) % WORD
        word = window.words[0]
        if inverse.bit_count() == 2:
            # Every row waits for its quotient, and this is a cycle quicker than a multiplication.
            quotient = add_words(build, [build.multiply_low(word, inverse - 1)], [word], 1)
        else:
            quotient = [build.multiply_low(word, inverse)]
        return declare(build, quotient, WORD - 1)

    def shrink(self, build: Builder, x: Wide, target: int) -> Wide:
        unit = (target + 1) // self.prime * self.prime
        if x.high > target and x.high >= unit << _MOST_SUBTRACTIONS:
            x = self._subtract_estimate(build, x)
        while x.high > target:
            build.narrate("subtract a multiple of p, if it fits")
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


class MontgomeryFriendly(MontgomeryReduction):
    name = "Montgomery-friendly"
    method = "p = -1 mod 2^64, so the low word is its own quotient and only the non-zero words of p + 1 count"
    has_rows_to_fold = False  # they are folds already

    @classmethod
    def fits(cls, prime: int, limbs: int) -> bool:
        return (prime + 1) % WORD == 0

    def narrow(self, build: Builder, product: Wide, target: int = 0) -> Wide:
        limbs, montgomery_r = self.plan.limbs, self.plan.montgomery_r
        factor = (self.prime + 1) >> WORD_BITS
        width = word_count(product.high + self.prime * (montgomery_r - 1))
        words = build.style.clear_low_words(
            build, product.words, limbs, to_words(factor, word_count(factor)), width
        )
        if words is None:
            return super().narrow(build, product)
        quotient = declare(build, words[:limbs], montgomery_r - 1)
        return define(build, words[limbs:], [term(1, product), term(self.prime, quotient)], montgomery_r)

    def drop_word(self, build: Builder, window: Wide) -> tuple[Wide, Wide]:
        rest, quotient = word_view(window, 1), word_view(window, 0, 1)
        factor = constant((self.prime + 1) >> WORD_BITS)
        return integers.multiply_add(build, rest, factor, quotient), quotient
