"""Sums of small multiples modulo p, such as a - 2b - c, and halving. A formula's additions all become these."""

from collections.abc import Sequence

from ecgen.field.plan import FieldPlan
from ecgen.limb.core import integers, opcodes
from ecgen.limb.core.builder import Builder
from ecgen.limb.core.chains import add_words
from ecgen.limb.core.wide import Wide, constant, declare, define, term, width_of
from ecgen.limb.reductions.base import Reduction

Terms = Sequence[tuple[int, Wide]]
_MOST_REPEATS = 2  # up to this coefficient, subtracting again is cheaper than scaling


def _positive_part(build: Builder, terms: Terms) -> Wide:
    """Sums the terms with positive coefficients: multiples first, as they need no copy then, and next the shortest."""
    total = constant(0)
    for coefficient, x in sorted(terms, key=lambda pair: (pair[0] == 1, len(pair[1].words))):
        if coefficient > 0:
            total = integers.add_multiple(build, total, x, coefficient)
    return total


def _subtrahends(build: Builder, terms: Terms) -> list[Wide]:
    parts = []
    for coefficient, x in terms:
        if -_MOST_REPEATS <= coefficient < 0:
            parts += [x] * -coefficient
        elif coefficient < 0:
            parts.append(integers.scale(build, x, -coefficient))
    return parts


def lazy_sum(build: Builder, plan: FieldPlan, terms: Terms, addend: int) -> Wide:
    """The sum, plus a multiple of p that keeps it from going negative. Nothing is reduced."""
    terms = [(coefficient, x) for coefficient, x in terms if x.high]
    negative = sum(-coefficient * x.high for coefficient, x in terms if coefficient < 0)
    offset = addend + plan.offset(max(0, negative - addend))
    total = integers.add(build, _positive_part(build, terms), constant(offset))
    for part in _subtrahends(build, terms):
        total = integers.subtract(build, total, part)
    return total


def reduced_sum(build: Builder, reduction: Reduction, terms: Terms, addend: int, target: int) -> Wide:
    """The sum modulo p, at most `target`. It is reduced once at the end, or after each borrow if that is cheaper."""
    terms = [(coefficient, x) for coefficient, x in terms if x.high]

    def once() -> Wide:
        return reduction.shrink(build, lazy_sum(build, reduction.plan, terms, addend), target)

    def wrapping() -> Wide:
        total = integers.add(build, _positive_part(build, terms), constant(addend))
        total = reduction.shrink(build, total, target)
        for part in _subtrahends(build, terms):
            part = reduction.shrink(build, part, target)
            if total.low >= part.high:
                total = integers.subtract(build, total, part)
            else:
                total = reduction.subtract_wrapping(build, total, part, target)
        return total

    subtracts = any(coefficient < 0 for coefficient, _ in terms)
    return build.cheapest(once, wrapping) if subtracts and reduction.can_wrap(target) else once()


def halve(build: Builder, prime: int, x: Wide) -> Wide:
    """x / 2 modulo p: x shifted down, plus (p + 1) / 2 if it was odd."""
    if x.high == 0:
        return x
    odd = declare(build, [build.mask_off(x.words[0], 1)], 1)
    half = integers.bits(build, x, 1)
    mask, _ = build.with_carry(opcodes.NEGATE, odd.words[0])
    terms = [term(1, x), term(prime, odd)]
    correction = integers.masked(build, mask, (prime + 1) // 2)
    return define(build, add_words(build, half.words, correction, width_of(terms, 2)), terms, 2)
