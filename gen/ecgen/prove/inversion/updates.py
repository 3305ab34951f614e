"""Proves the kernels of inversion that work on whole numbers, between two batches of divsteps; see calls.py.

f and g are signed, at most p in magnitude, and in two's complement. Their cofactors d and e are residues. The argument
`steps` is eta, the low words of f and g, and the matrix M = (u, v; q, r), whose entries are at most 2^60 in magnitude.
"""

from collections.abc import Sequence

from ecgen.prove.core.kernel import KernelProof
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField
from ecgen.prove.core.substitution import Substitution, variable
from ecgen.prove.core.words import WORD, Form, Word, Words, combine, interval, linear, whole
from ecgen.prove.inversion.divsteps import IDENTITY, tagged

BATCH = 60  # steps
BIAS = 1 << BATCH  # the kernels add this to each entry of the matrix, so that every product is unsigned


def signed_words(prime: int) -> int:
    """The words of f or g. They must hold a signed sum of two products of such a number and an entry up to 2^61."""
    return -(-((4 * BIAS * prime).bit_length() + 1) // 64)


def divisor(field: StatedField) -> int:
    """What an update divides d and e by: they are folded, or reduced by one word of Montgomery's method."""
    return 1 if field.montgomery_r == 1 and (field.prime + 1) % WORD else WORD


def gain(field: StatedField) -> int:
    """The factor by which (d, e) outgrows (f, g) in a batch: (f, g) is divided by 2^60, and (d, e) by the divisor."""
    return BIAS * pow(divisor(field), -1, field.prime)


def cofactor_bound(field: StatedField) -> int:
    fills_its_words = field.prime.bit_length() % 64 == 0
    return field.bound if divisor(field) == 1 and fills_its_words else 2 * field.prime


def check_start(proof: KernelProof, field: StatedField, e: int) -> None:
    """(f, g) = (p, a mod p), d = 0, and e is as given. No step is taken yet."""
    (a,), (steps, f, g, *de) = proof.given, proof.stored()
    proof.check_claims()
    proof.check_holds(g, "g", field.prime - 1)
    _require(proof.words.vanishes(linear((1, whole(g)), (-1, whole(a))), field.prime), "g is congruent to a")
    ranges = [interval(whole(words)) for words in (f, *de, steps[:1])]
    _require(ranges == [(x, x) for x in (field.prime, 0, e, 0)], "f, d, e and eta start as they must")
    _check_new_batch(proof.words, steps, f, g)


def check_fg(proof: KernelProof) -> None:
    """Where M (f, g) / 2^60 is exact, that replaces (f, g), and a new batch starts."""
    (steps, f, g), (next_steps, next_f, next_g) = proof.given, proof.stored()
    words, matrix, modulus = proof.words, _biased_matrix(proof, steps), WORD ** len(f)
    proof.check_claims()
    for name, (u, v), result in (("f", matrix[:2], next_f), ("g", matrix[2:], next_g)):
        total = proof.claims.named(f"{name}_sum").words
        gap = linear((1, whole(total)), (-1, _times(words, u, f)), (-1, _times(words, v, g)))
        _require(len(total) == len(f) and words.vanishes(gap, modulus), f"{name}_sum is a row times (f, g)")
        # The sum fits its words with its sign, so that they hold it exactly and not just modulo their span.
        quotient = combine(
            [
                (1, words.shifted(total[0], BATCH)),
                *((WORD**i // BIAS, word) for i, word in enumerate(total[1:], 1)),
                (-modulus // BIAS, words.shifted(total[-1], 63)),
            ]
        )
        gap = linear((1, whole(result)), (1, whole(f)), (1, whole(g)), (-1, quotient))
        _require(words.vanishes(gap, modulus), f"the next {name} is {name}_sum / 2^60 - f - g")
    _require(next_steps[0] is steps[0], "eta is kept")
    _check_new_batch(words, next_steps, next_f, next_g)


def check_de(proof: KernelProof, field: StatedField) -> None:
    """(d, e) becomes M (d, e) over the divisor, modulo p."""
    matrix = _biased_matrix(proof, proof.given[2])
    proof.check_claims()
    for name, row, result in zip(("next_d", "next_e"), (matrix[:2], matrix[2:]), proof.stored(), strict=True):
        proof.check_holds(result, name, cofactor_bound(field))
        _check_row(proof, field, name, row, result)


def check_finish(proof: KernelProof, field: StatedField) -> None:
    """r is what d would become, negated where the second bit of f is set."""
    steps, (r,) = proof.given[2], proof.stored()
    row = [_biased(proof, name) for name in "uv"]
    for bit, sign in enumerate((1, -1)):
        f = linear((4, variable(0, WORD // 4 - 1)), (1, variable(0, 1)), plus=2 * bit)
        values = Substitution([(steps[1], f)])
        wanted = (linear((sign, values.value(entry)), plus=BIAS) for entry in steps[3:5])
        _require(
            all(map(values.holds, row, wanted)), "u and v are their entries times the sign of f, plus 2^60"
        )
    proof.check_claims()
    proof.check_holds(r, "r", field.bound)
    _check_row(proof, field, "r", row, r)


def _check_row(
    proof: KernelProof, field: StatedField, name: str, row: Sequence[Word], result: Sequence[Word]
) -> None:
    gap = linear((divisor(field), whole(result)))
    for entry, x in zip(row, proof.given, strict=False):
        gap = linear((1, gap), (-1, _times(proof.words, entry, x)), (BIAS, whole(x)))
    _require(proof.words.vanishes(gap, field.prime), f"{name} is a row times (d, e)")


def _biased(proof: KernelProof, name: str) -> Word:
    """The word that a hint names so. The caller proves that it is a matrix entry plus 2^60, which bounds it by 2^61."""
    (word,) = tagged(proof, name, 1)
    proof.claims.named(name).high = 2 * BIAS
    return word


def _biased_matrix(proof: KernelProof, steps: Sequence[Word]) -> list[Word]:
    matrix, values = [_biased(proof, name) for name in "uvqr"], Substitution(())
    wanted = (linear((1, values.value(entry)), plus=BIAS) for entry in steps[3:])
    _require(all(map(values.holds, matrix, wanted)), "u, v, q and r are the matrix's entries plus 2^60")
    return matrix


def _check_new_batch(words: Words, steps: Sequence[Word], f: Sequence[Word], g: Sequence[Word]) -> None:
    wanted = [f[0], g[0], *map(words.constant, IDENTITY)]
    _require(list(steps[1:]) == wanted, "a batch starts from the low words of f and g, and the identity")


def _require(holds: bool, statement: str) -> None:
    if not holds:
        raise NotProved(f"it is not shown that {statement}")


def _times(make: Words, factor: Word, words: Sequence[Word]) -> Form:
    return linear(*((WORD**i, make.product(factor, word)) for i, word in enumerate(words)))
