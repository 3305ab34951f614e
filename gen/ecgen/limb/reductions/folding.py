"""Reduction modulo p = 2^m - c by folding: x = low + 2^m high is congruent to low + c high.

With N the words of p, the same holds at the word boundary with k = c 2^(64N - m), which needs no shifts.
One fold is not closed on [0, 2^64N): it can carry again, so folds repeat until the bound is met.
"""

from dataclasses import replace

from ecgen.field.plan import FieldPlan
from ecgen.field.shape import WORD, WORD_BITS, word_count
from ecgen.limb.core import integers
from ecgen.limb.core.builder import Builder
from ecgen.limb.core.chains import add_words, row, subtract_words
from ecgen.limb.core.ir import Claim, Value
from ecgen.limb.core.wide import Wide, constant, define, range_of, term, view, width_of, word_view
from ecgen.limb.reductions.base import Reduction
from ecgen.limb.reductions.montgomery import MontgomeryReduction

_FEWEST_BITS = 17  # below this, the many folds of a 64-bit input cost more than Montgomery's method
_FEWEST_WORDS_TOP_FIRST = 5
_GOLDILOCKS = 2**64 - 2**32 + 1


def _constants(prime: int) -> tuple[int, int, int]:
    """m, c and k, as this module's header defines them."""
    m = prime.bit_length()
    c = (1 << m) - prime
    return m, c, c << -m % WORD_BITS


def _split_by_doubling(build: Builder, x: Wide, word: int) -> tuple[Wide, Wide]:
    """Splits x below the top bit of this word, into its high and low parts. Doubling aligns the high part."""
    doubled = integers.scale(build, word_view(x, word), 2)
    build.claim(Claim(f"{view(doubled, 0, 1).text} = 0"))
    kept, below = integers.bits(build, word_view(doubled, 0, 1), 1), view(x, 0, WORD_BITS * word)
    low = define(build, [*x.words[:word], *kept.words], [term(1, below), term(WORD**word, kept)])
    return word_view(doubled, 1), low


class Folding(Reduction):
    """Everything but the first fold of a product, in which the subclasses differ."""

    def __init__(self, plan: FieldPlan) -> None:
        super().__init__(plan)
        self.m, self.c, self.k = _constants(plan.prime)
        self.words = word_count(plan.prime)
        self.span = 1 << WORD_BITS * self.words

    @classmethod
    def plan_with_slack(cls, prime: int, limbs: int, slack: int = 0) -> FieldPlan:
        """Elements may exceed 2^m by what the last fold adds, so that nothing has to follow it."""
        m, c, k = _constants(prime)
        slack_bits = min(m - 4, (slack or c * k * (k // c)).bit_length() + 2)
        bound = (1 << m) + (1 << slack_bits) if m % WORD_BITS else (1 << m) - 1
        return FieldPlan(prime, limbs, cls.name, 1, bound)

    def shrink(self, build: Builder, x: Wide, target: int) -> Wide:
        while x.high > target:
            before = x.high
            if target < self.prime and x.high < 2 * self.prime:
                x = integers.subtract_if_fits(build, x, self.prime)
            elif x.high >= self.span and (self.k == self.c or (self.k < WORD and target >= self.span - 1)):
                x = self.fold(build, x, WORD_BITS * self.words)
            else:
                x = self.fold(build, x, self.m)
            assert x.high < before, "a fold must lower the bound, or this would never end"
        return x

    def fold(self, build: Builder, x: Wide, position: int) -> Wide:
        """Multiplies the bits of x from `position` up by 2^position mod p, and adds them to the bits below."""
        factor = self.c << position - self.m
        if x.high >> position == 0:
            return x
        doubles = build.style.has_carry_flag and not build.style.has_funnel_shift
        if position % WORD_BITS == WORD_BITS - 1 and x.high >> position > 1 and doubles:
            high, low = _split_by_doubling(build, x, position // WORD_BITS)
        else:
            high, low = integers.bits(build, x, position), integers.bits(build, x, 0, position)
        if high.high > 1:
            if factor >= WORD and len(high.words) > 1:
                # Only a long c meets this, and only for a rare wide input: take the top word alone.
                # It is one row, so that the bound sees that a top word of 1 leaves little below it.
                top = WORD_BITS * (len(x.words) - 1)
                weight = constant(pow(2, top, self.prime))
                return integers.multiply_add(build, view(x, 0, top), view(x, top), weight)
            return integers.add_multiple(build, low, high, factor)
        if isinstance(bit := high.words[0], Value) and bit.mask:
            addend = integers.masked(build, bit.mask, factor)
        else:
            addend = list(integers.scale(build, high, factor).words)
        terms = [term(1, low), term(factor, high)]
        # After a carry little is left in the low words, so the second carry stops early.
        reach = word_count(x.high - (1 << position) + factor)
        if reach >= len(low.words):
            return define(build, add_words(build, low.words, addend, width_of(terms)), terms)
        start = add_words(build, low.words, addend, reach)
        define(build, start, [term(1, word_view(x, 0, reach)), term(factor, high)])
        return define(build, [*start, *low.words[reach:]], terms)

    def can_wrap(self, target: int) -> bool:
        is_public = target < self.prime and self.plan.layout != "private"
        return is_public or (target == self.span - 1 and 2 * self.k < self.span)

    def subtract_wrapping(self, build: Builder, x: Wide, y: Wide, target: int) -> Wide:
        """A borrow has added 2^64N, which is k too much. Taking k off may borrow once more."""
        if target < self.prime:
            return MontgomeryReduction(self.plan).subtract_wrapping(build, x, y, target)
        difference = integers.Wrapped.difference(build, x, y, self.words)
        while True:
            excess = integers.masked(build, difference.mask, self.k)
            terms = [term(1, difference.rest), *difference.on_borrow(-self.k)]
            if range_of(terms)[0] >= 0:
                break
            difference = integers.Wrapped(build, difference.words, excess, self.words, terms)
        reach = min(self.words, word_count(self.span - difference.whole.low + self.k))
        start = subtract_words(build, difference.words, excess, reach)[0]
        if reach < self.words:
            define(
                build, start, [term(1, word_view(difference.whole, 0, reach)), *difference.on_borrow(-self.k)]
            )
        return define(build, [*start, *difference.words[reach:]], terms)


def _has_short_c(prime: int) -> bool:
    m, c, _ = _constants(prime)
    return m >= _FEWEST_BITS and c < WORD and 2 * c.bit_length() <= m


class FoldAtWord(Folding):
    name = "pseudo-Mersenne fold"
    method = "the high words times 2^(64N) mod p are added to the low words, then the small top is folded"

    @classmethod
    def offer(cls, prime: int, limbs: int) -> FieldPlan | None:
        _, c, k = _constants(prime)
        return cls.plan_with_slack(prime, limbs) if _has_short_c(prime) and 1 < c <= k < WORD else None

    def narrow(self, build: Builder, product: Wide) -> Wide:
        if self.prime != _GOLDILOCKS or product.high >> 96 == 0:
            return self.fold(build, product, WORD_BITS * self.words)
        # Here 2^96 = -1, so the top bits are subtracted, and the rest times k fits one word: no second fold waits.
        middle, top = integers.bits(build, product, WORD_BITS, 96), integers.bits(build, product, 96)
        folded = integers.scale(build, middle, self.k)
        return integers.add(
            build, self.subtract_wrapping(build, word_view(product, 0, 1), top, WORD - 1), folded
        )


class FoldAtBit(Folding):
    name = "pseudo-Mersenne fold by shifts"
    method = "the bits from m up are shifted down, multiplied by c and added to the low bits"

    @classmethod
    def offer(cls, prime: int, limbs: int) -> FieldPlan | None:
        _, c, k = _constants(prime)
        return cls.plan_with_slack(prime, limbs) if _has_short_c(prime) and 1 < c < k else None

    def narrow(self, build: Builder, product: Wide) -> Wide:
        return self.fold(build, product, self.m)


class Mersenne(Folding):
    name = "Mersenne fold"
    method = "2^m = 1 modulo p, so the high bits are moved down and added to the low bits"

    @classmethod
    def offer(cls, prime: int, limbs: int) -> FieldPlan | None:
        m, c, _ = _constants(prime)
        if not _has_short_c(prime) or c != 1:
            return None
        plan = cls.plan_with_slack(prime, limbs)
        return replace(plan, bound=(2 << m) + (1 << m - 7)) if _folds_in_one_row(m) else plan

    def narrow(self, build: Builder, product: Wide) -> Wide:
        if build.style.has_funnel_shift:
            return self.fold(build, product, self.m)
        if _folds_in_one_row(self.m) and len(product.words) == 2 * self.words - 1:
            return self._fold_in_one_row(build, product)
        return build.cheapest(
            lambda: self.fold(build, product, self.m),
            lambda: self.fold(build, product, WORD_BITS * self.words),
        )

    def _fold_in_one_row(self, build: Builder, product: Wide) -> Wide:
        """The sum of the product's pieces of m bits. The third is so short that it joins the row's first word."""
        m, edge = self.m, WORD_BITS * self.words
        low, high = integers.bits(build, product, 0, m), integers.bits(build, product, edge, 2 * m)
        extra = integers.add(
            build, integers.bits(build, product, m, edge), integers.bits(build, product, 2 * m)
        )
        terms = [term(1, low), term(self.k, high), term(1, extra)]
        return define(
            build, row(build, low.words, self.k, high.words, width_of(terms), extra.words[0]), terms
        )


def _folds_in_one_row(m: int) -> bool:
    """A long prime whose top word is so short that a product's top word holds bit 2m."""
    return m > WORD_BITS * (_FEWEST_WORDS_TOP_FIRST - 1) and 7 <= m % WORD_BITS <= 20


class FoldTopFirst(FoldAtWord):
    name = "pseudo-Mersenne fold, top first"
    method = "the top word is folded first, so that one row folds the rest and no second pass follows"

    @classmethod
    def offer(cls, prime: int, limbs: int) -> FieldPlan | None:
        m, c, k = _constants(prime)
        words = word_count(prime)
        slack = k * WORD ** (words - 1)
        roomy = m % WORD_BITS and slack << 8 < 1 << m and 2 * c * k * (k // c) < WORD
        return (
            cls.plan_with_slack(prime, limbs, slack) if roomy and words >= _FEWEST_WORDS_TOP_FIRST else None
        )

    def narrow(self, build: Builder, product: Wide) -> Wide:
        n = self.words
        if len(product.words) != 2 * n:
            return super().narrow(build, product)
        factor = build.style.waiting_factor(build, self.k)  # the row waits for the top word
        top = integers.add_multiple(
            build, word_view(product, n - 1, n), word_view(product, 2 * n - 1), self.k
        )
        overflow = integers.scale(build, word_view(top, 1), self.k)
        above_m = integers.bits(build, top, self.m % WORD_BITS, WORD_BITS)
        excess = integers.scale(build, above_m, self.c)
        kept = integers.bits(build, top, 0, self.m % WORD_BITS)
        if overflow.high:
            total = build.style.add_among_products(build, excess.words[0], overflow.words[0])
            excess = define(build, [total], [term(1, excess), term(1, overflow)])
        low, high = word_view(product, 0, n - 1), word_view(product, n, 2 * n - 1)
        terms = [term(1, low), term(WORD ** (n - 1), kept), term(self.k, high), term(1, excess)]
        words = row(build, [*low.words, *kept.words], factor, high.words, width_of(terms), excess.words[0])
        return define(build, words, terms)


class Solinas(Folding):
    name = "Solinas fold"
    method = "with t = 2^(m/2), t^2 = t + 1 modulo p, so the high half folds in by shifts and additions"

    @classmethod
    def offer(cls, prime: int, limbs: int) -> FieldPlan | None:
        m, c, _ = _constants(prime)
        fits = m > 2 * WORD_BITS and m % 2 == 0 and c == (1 << m // 2) + 1
        return cls.plan_with_slack(prime, limbs) if fits else None

    def narrow(self, build: Builder, product: Wide) -> Wide:
        """low + t^2 (h0 + t h1) is congruent to low + (h0 + t h1) + h1 + t (h0 + h1)."""
        half = self.m // 2
        if product.high >> 3 * half == 0:
            return product
        high = integers.bits(build, product, self.m)
        high = define(build, high.words, [term(1, high)])
        h0, h1 = integers.bits(build, high, 0, half), integers.bits(build, high, half)
        raised = integers.shift_left(build, integers.add(build, h0, h1), half)
        total = integers.add(build, integers.bits(build, product, 0, self.m), high)
        return integers.add(build, integers.add(build, total, h1), raised)
