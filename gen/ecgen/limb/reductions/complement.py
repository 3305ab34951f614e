"""Montgomery reduction for p = R - c, with R = 2^(64 limbs) and c short. Adding q p is adding q R and taking q c."""

from collections.abc import Sequence

from ecgen.field.shape import WORD, word_count
from ecgen.limb.core import integers
from ecgen.limb.core.builder import Builder
from ecgen.limb.core.chains import add_words, at, row, subtract_words
from ecgen.limb.core.ir import Claim, Word
from ecgen.limb.core.products import factors_in_order, product_row
from ecgen.limb.core.wide import Term, Wide, constant, declare, define, term, width_of, word_view
from ecgen.limb.reductions.base import Reduction
from ecgen.limb.reductions.montgomery import MontgomeryReduction


class MontgomeryComplement(MontgomeryReduction):
    name = "Montgomery by complement"
    method = "p = 2^(64n) - c for a short c, so each row multiplies by the few words of c and subtracts"
    has_rows_to_fold = False  # a fold would multiply by all the words

    @classmethod
    def fits(cls, prime: int, limbs: int) -> bool:
        return word_count(WORD**limbs - prime) < limbs

    @property
    def _has_short_rows(self) -> bool:
        c = self.plan.montgomery_r - self.prime
        return c >= WORD and word_count(2 * c) + 1 < self.plan.limbs

    def multiply(self, build: Builder, x: Wide, y: Wide, target: int = 0) -> Wide:
        """Alternates the rows, so that the product's run while the reduction waits for each quotient."""
        if not (self._has_short_rows and self.interleaves(build, x, y)):
            return Reduction.multiply(self, build, x, y)
        x, y = factors_in_order(build, x, y)
        limbs, rows = self.plan.limbs, _ShortRows(build, self)
        factor, window = build.factor_words(x.words, y.words), constant(0)
        for i in range(limbs):
            total = product_row(build, window, x, factor, y, i)
            excess, rest = rows.excess(total.words[0]), total.words[1:]  # q c, without its low word
            if i + 1 < limbs:
                window = declare(build, rows.subtract(rest, excess), self.plan.montgomery_r - 1)
        terms = [term(1, x, y), *rows.terms]
        width = width_of(terms, self.plan.montgomery_r)
        words = subtract_words(build, add_words(build, rest, rows.quotients, width), excess, width)[0]
        return define(build, words, terms, self.plan.montgomery_r)

    def narrow(self, build: Builder, product: Wide, target: int = 0) -> Wide:
        if not self._has_short_rows:
            return super().narrow(build, product)
        limbs, rows = self.plan.limbs, _ShortRows(build, self)
        low = word_view(product, 0, limbs)
        window = [at(low.words, i) for i in range(limbs)]
        for i in range(limbs):
            excess = rows.excess(window[0])
            rest = [*window[1:], rows.quotients[-1]]
            window = (
                rows.subtract(rest, excess)
                if i + 1 < limbs
                else subtract_words(build, rest, excess, limbs)[0]
            )
        # Only the sum of all rows is sure not to be negative.
        reduced = define(build, window, [term(1, low), *rows.terms], self.plan.montgomery_r)
        return integers.add(build, reduced, word_view(product, limbs))

    def add_multiple_of_prime(self, build: Builder, window: Wide, quotient: Wide) -> Wide:
        limbs = self.plan.limbs
        excess = integers.scale(build, quotient, self.plan.montgomery_r - self.prime)
        raised = [*(at(window.words, i) for i in range(limbs)), quotient.words[0]]
        words = subtract_words(build, raised, excess.words, limbs + 1)[0]
        return define(build, words, [term(1, window), term(self.prime, quotient)])


class _ShortRows:
    """Each row subtracts q c from only the words that it reaches, and hands its borrow on. The last takes all words."""

    def __init__(self, build: Builder, reduction: MontgomeryReduction) -> None:
        self.build, self.reduction = build, reduction
        self.c = reduction.plan.montgomery_r - reduction.prime
        self.reach = word_count(2 * self.c)  # so that q c and a borrow fit one word more
        self.borrow = constant(0)
        self.quotients: list[Word] = []
        self.terms: list[Term] = []  # the multiple of p that the rows add

    def excess(self, low_word: Word) -> Sequence[Word]:
        """Starts the row that clears this word, and returns what it takes from the words above."""
        build, number = self.build, len(self.quotients)
        self.reduction.narrate_row(build, number)
        first = declare(build, [low_word], WORD - 1)
        quotient = self.reduction.quotient_of(build, first)
        self.quotients.append(quotient.words[0])
        self.terms.append(term(self.reduction.prime * WORD**number, quotient))
        parts = [term(self.c, quotient), term(WORD**self.reach, self.borrow)]
        owed = [0] * self.reach + list(self.borrow.words)
        excess = define(
            build, row(build, owed, quotient.words[0], constant(self.c).words, width_of(parts)), parts
        )
        # The low words are equal, so their subtraction is left out.
        build.claim(Claim(f"{word_view(excess, 0, 1).text} = {first.name}"))
        return excess.words[1:]

    def subtract(self, words: Sequence[Word], excess: Sequence[Word]) -> list[Word]:
        zero = self.build.style.zero_for_carry(self.build)
        reached, flag = subtract_words(self.build, words, excess, self.reach)
        self.borrow = declare(self.build, [self.build.carry_word(flag, zero)], 1)
        return [*reached, *words[self.reach :]]
