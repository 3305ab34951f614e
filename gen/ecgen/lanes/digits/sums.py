"""Picks and adds small multiples of numbers from bundles (packed/arithmetic.py). A bundle's ranges cover all slots."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ecgen.field.shape import WORD_BITS, signed_powers
from ecgen.lanes import ir
from ecgen.lanes.ir import Code, Vector
from ecgen.lanes.limbs import Limb, Range, hull, require, signed, total
from ecgen.lanes.numbers import ZERO, Number
from ecgen.lanes.packed.arithmetic import Picks, Spot, Sums, Terms
from ecgen.lanes.packed.shuffles import Shuffles

_ZEROS = -1  # stands for a bundle of zeros


class _Shifted(NamedTuple):
    spot: Spot
    shift: int


_Row = Sequence[Sequence[_Shifted | None]]  # for each value of the secret bit, a term or none for each slot


def picked(shuffles: Shuffles, bundles: Sequence[Number], picks: Picks) -> Number:
    """Gathers the picked slots from bundles that have digits. Only a product may read the result."""
    sources = {spot.bundle: bundles[spot.bundle].digits or () for case in picks for spot in case if spot}

    def digit(own: dict[int, Limb]) -> Limb:
        """The range includes 1 so that no product skips a variable digit that is 0: a hint to the prover names it."""
        if all(limb == ZERO for limb in own.values()):
            return ZERO
        vector = shuffles.gathered(picks, {bundle: limb.vector for bundle, limb in own.items()})
        return Limb(vector, hull([Range(0, 1), *(limb.range for limb in own.values())]))

    digits = tuple(digit(dict(zip(sources, own, strict=True))) for own in zip(*sources.values(), strict=True))
    return Number(digits, hull(bundles[bundle].range for bundle in sources), digits)


def summed(shuffles: Shuffles, bundles: Sequence[Number], sums: Sums, digits: int) -> Number:
    """Each coefficient is a few signed powers of two. One *row* gives each slot one of those, of one sign."""
    rows = [(sign, row) for sign in (1, -1) for row in _rows(sums, sign)]
    live = [
        [(c, bundles[x.bundle]) for c, x in terms] for case in sums for terms in case if terms is not None
    ]
    # The prover bounds a column term by term, and so does not see that 8x - x is never negative.
    apart = [[(sign << power, x) for c, x in terms for sign, power in _fewest_powers(c)] for terms in live]
    columns = []
    for k in range(digits):
        vector = zero = ir.constant(0)
        for sign, row in rows:
            term = _row(shuffles, bundles, row, sums, k)
            is_first = sign > 0 and vector is zero
            vector = term if is_first else ir.apply(Code.ADD if sign > 0 else Code.SUBTRACT, vector, term)
        span = hull(total(x.columns[k].range.scaled(c) for c, x in terms) for terms in apart)
        require(span, signed(WORD_BITS))
        columns.append(Limb(vector, hull((span, Range(0, 0)))))
    value = hull(total(x.range.scaled(c) for c, x in terms) for terms in live)
    return Number(tuple(columns), value, owns_top=False)


def _rows(sums: Sums, sign: int) -> list[_Row]:
    """A term that is in its slot already goes first, so that the first row may need no permutation."""

    def powers(slot: int, terms: Terms | None) -> list[_Shifted]:
        found = [
            _Shifted(spot, exponent)
            for coefficient, spot in terms or ()
            for own, exponent in _fewest_powers(coefficient)
            if own == sign
        ]
        return sorted(found, key=lambda term: (term.spot.slot != slot, term.shift))

    cases = [[powers(*item) for item in enumerate(case)] for case in sums]
    count = max(len(terms) for case in cases for terms in case)
    return [
        [[terms[i] if i < len(terms) else None for terms in case] for case in cases] for i in range(count)
    ]


def _row(shuffles: Shuffles, bundles: Sequence[Number], row: _Row, sums: Sums, column: int) -> Vector:
    """A shift by a whole word clears the slots that have no term in this row."""
    picks = [[term.spot if term else None for term in case] for case in row]
    vectors = {x.bundle: bundles[x.bundle].columns[column].vector for case in picks for x in case if x}
    counts = [
        tuple(
            term.shift if term else 0 if terms is None else WORD_BITS
            for term, terms in zip(case, wanted, strict=True)
        )
        for case, wanted in zip(row, sums, strict=True)
    ]
    moves = any(spot and spot.slot != slot for case in picks for slot, spot in enumerate(case))
    if moves and {*itertools.chain(*counts)} == {0, WORD_BITS} and len(vectors) == 1:
        # The permutation can clear those slots itself.
        zeros = [[x or Spot(_ZEROS, slot) for slot, x in enumerate(case)] for case in picks]
        return shuffles.gathered(zeros, {_ZEROS: ir.constant(0), **vectors})
    gathered = shuffles.gathered(picks, vectors)
    return (
        shuffles.apply(Code.LEFT_EACH, gathered, shuffles.by_bit(*counts))
        if any(map(any, counts))
        else gathered
    )


def _fewest_powers(coefficient: int) -> list[tuple[int, int]]:
    """Signs and exponents. Powers of one sign are preferred, as they leave the other rows free."""
    size, sign = abs(coefficient), 1 if coefficient > 0 else -1
    plain = [(1, exponent) for exponent in range(size.bit_length()) if size >> exponent & 1]
    return [(sign * own, exponent) for own, exponent in min(plain, list(signed_powers(size)), key=len)]
