"""The constants with which the variable-time C splits a scalar along an endomorphism."""

from ecgen.curve.lattice import Lattice
from ecgen.field.shape import WORD_BITS, to_words, word_count


class Splitting:
    def __init__(self, lattice: Lattice) -> None:
        self.lattice = lattice
        # The short scalars are computed in two's complement, so only the words that hold one and its sign matter.
        self.words = lattice.bits(odd=True) // WORD_BITS + 1
        self.scalar_words = word_count(lattice.order)
        self.shift_words = lattice.shift // WORD_BITS
        self.multiplier_words = word_count(max(lattice.multipliers))
        self.multipliers = [to_words(multiplier, self.multiplier_words) for multiplier in lattice.multipliers]
        self.negated_basis = [[to_words(-entry, self.words) for entry in row] for row in lattice.basis]
