"""Gaussian elimination on *forms*, the integer combinations of words, in which each word is just a variable."""

import math
from collections.abc import Iterable

from ecgen.prove.core.words import Form, Word


def is_combination(form: Form, zeros: Iterable[Form], prime: int | None = None) -> bool:
    """Whether the form is a linear combination of the others, over the rationals or modulo the prime.

    If those are all 0, then so is the form, or it is a multiple of the prime.
    """
    pivots: dict[Word, Form] = {}  # none of these forms has the word of an earlier one

    def simplified(terms: Form) -> Form:
        divisor = 1 if prime else math.gcd(*terms.values()) or 1
        scaled = ((word, weight % prime if prime else weight // divisor) for word, weight in terms.items())
        return {word: weight for word, weight in scaled if weight}

    def reduced(row: Form) -> Form:
        row = simplified(row)
        for pivot, zero in pivots.items():
            if pivot in row:
                scale, multiple = zero[pivot], row[pivot]
                words = row.keys() | zero.keys()
                row = simplified(
                    {word: scale * row.get(word, 0) - multiple * zero.get(word, 0) for word in words}
                )
        return row

    for zero in zeros:
        if row := reduced(zero):
            pivots[max(row, key=lambda word: word.order)] = row
    return not reduced(form)
