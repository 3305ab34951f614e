"""An endomorphism as the templates, the manifest and `explain` need it."""

import math
from typing import Any

from ecgen.curve.endomorphism import Endomorphism
from ecgen.curve.lattice import Lattice
from ecgen.curve.parameters import Curve
from ecgen.curve.spelling import spell_element
from ecgen.curve.weakness import rho_bits
from ecgen.field.shape import WORD_BITS, to_words, word_count


def splitting_context(lattice: Lattice) -> dict[str, Any]:
    """Parts are computed in two's complement, so the words that hold one and its sign are all that matter."""
    words = lattice.bits(odd=True) // WORD_BITS + 1
    multiplier_words = word_count(max(lattice.multipliers))
    return {
        "words": words,
        "scalar_words": word_count(lattice.order),
        "shift_words": lattice.shift // WORD_BITS,
        "multiplier_words": multiplier_words,
        "multipliers": [to_words(each, multiplier_words) for each in lattice.multipliers],
        "negated_basis": [[to_words(-entry, words) for entry in row] for row in lattice.basis],
        "odd_parities": [
            (even, even ^ odd)
            for even, odd in zip(lattice.odd_parities(0), lattice.odd_parities(1), strict=True)
        ],
    }


def describe_endomorphism(curve: Curve, endomorphism: Endomorphism) -> dict[str, Any]:
    lattice, size = endomorphism.lattice, endomorphism.class_size
    return {
        "dimension": endomorphism.dimension,
        "psi": str(endomorphism.psi),
        "constants": {name: spell_element(value) for name, value in endomorphism.psi.constants.items()},
        "polynomial": endomorphism.polynomial,
        "lambda": hex(endomorphism.eigenvalue),
        "basis": [[hex(entry) for entry in row] for row in lattice.basis],
        "subscalar_bounds": [hex(bound) for bound in lattice.bounds(odd=False)],
        "subscalar_bits": lattice.bits(odd=False),
        "odd_subscalar_bounds": [hex(bound) for bound in lattice.bounds(odd=True)],
        "odd_subscalar_bits": lattice.bits(odd=True),
        "security": {
            "class_size": size,
            "bits_lost": round(math.log2(size / 2) / 2, 2),
            "rho_bits": rho_bits(curve.order, size),
            # Granger's attack needs p^(2/3) answers from an oracle, over any F_{p^2}.
            "static_dh_bits": math.floor(math.log2(curve.prime) * 2 / 3)
            if curve.extension_degree == 2
            else None,
        },
    }
