"""Proves a kernel that takes up to 20 divsteps, the steps of Bernstein and Yang's GCD, each against the recurrence.

With eta = delta - 1/2, a step takes (eta, f, g), where f is odd, to

    (-eta,    g, (g - f) / 2)    if g is odd and eta >= 0
    (eta + 1, f, (g + f) / 2)    if g is odd and eta < 0
    (eta + 1, f,  g      / 2)    if g is even

These facts are trusted. They follow by induction on the number n of steps.

- 2^n (f, g) becomes (u f + v g, q f + r g), for a matrix whose entries lie in (-2^n, 2^n] and whose rows'
  magnitudes sum to at most 2^n.
- That matrix and the last eta depend only on eta and on f and g modulo 2^n. Negating both f and g changes neither.

So the steps may be taken on f mod 2^20 - 2^41 and g mod 2^20 - 2^62, which then end with the matrix in their
upper bits. These are the packed f and g. The packed f is odd, and the words that stand for it hold (f - 1) / 2.
"""

import itertools
from collections.abc import Sequence

from ecgen.prove.core.kernel import KernelProof
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.substitution import Substitution, derivation, variable
from ecgen.prove.core.words import Form, Word, linear

STEPS = 20
IDENTITY = (1, 0, 0, 1)
# The kernels that open a batch (see calls.py), and their numbers of steps. Like `divsteps`, they serve every field.
OPENING = {f"fe_shared_divsteps_{count}": count for count in range(1, STEPS + 1)}
MOST_ETA = 1 << 32  # in magnitude, which a step raises by at most 1
_ROW_BITS = (41, 62)
_DROPPED_BITS = (1, 0)  # of the packed f and g
_HALF = 1 << 61  # packed f and g start in [-2^62, 2^62), and no step leaves that range


def check_divsteps(proof: KernelProof, count: int = STEPS, sign: int = -1, opens: bool = False) -> list[Word]:
    """On the words (eta, f, g, u, v, q, r), with f odd, where M is `sign` times the matrix of the next n steps:

    eta is advanced, (f, g) becomes M (f, g) / 2^n modulo 2^(64 - n), and (u, v; q, r) is multiplied by
    2^(20 - n) M modulo 2^64. A kernel that `opens` a batch takes that matrix for the identity. Returns the packed
    (f - 1) / 2 before each step and after the last.
    """
    proof.check_claims()
    (eta, f, g, *matrix), stored = proof.given[0], proof.stored()[0]
    if opens:
        matrix = list(map(proof.words.constant, IDENTITY))
    states = [[*tagged(proof, "step0", 2), eta], *(tagged(proof, f"step{i + 1}", 3) for i in range(count))]
    _check_packing(states[0], (f, g))
    proved = set()  # most steps are the same instructions, and one proof serves them all
    for number, (before, after) in enumerate(itertools.pairwise(states), 1):
        if (step := derivation(after, before)) in proved:
            continue
        proved.add(step)
        if not all(_is_step(before, after, *case) for case in itertools.product((0, 1), repeat=2)):
            raise NotProved(f"step {number} is not shown to be a divstep")
    if stored[0] is not states[-1][2]:
        raise NotProved("the last step's eta is not stored")
    _check_unpacking(states[-1], (f, g, *matrix), stored[1:], count, sign)
    return [state[0] for state in states]


def tagged(proof: KernelProof, name: str, count: int) -> list[Word]:  # as a hint in the assembly names them
    words = proof.claims.named(name).words
    if len(words) != count:
        raise NotProved(f"{name} does not name {count} words")
    return words


def _check_packing(state: Sequence[Word], given: Sequence[Word]) -> None:
    values = Substitution(())
    for packed, word, bit, dropped in zip(state, given, _ROW_BITS, _DROPPED_BITS, strict=False):
        low = values.remainder(values.quotient(values.value(word), dropped), STEPS - dropped)
        if not values.holds(packed, linear((1, low), plus=-1 << bit - dropped)):
            raise NotProved("the steps are not shown to start from the low bits of f and g")


def _is_step(before: Sequence[Word], after: Sequence[Word], is_odd: int, is_negative: int) -> bool:
    """Checks one case of g's parity and eta's sign. Each state is the words (f - 1) / 2, g and eta."""
    # The first g is known to be negative, and so a shift of it has no sign bit to work out.
    half_f, half_g = variable(-_HALF, _HALF - 1), variable(-_HALF, -1 if before[1].low >> 63 else _HALF - 1)
    g = linear((2, half_g), plus=is_odd)
    eta = variable(-MOST_ETA, -1) if is_negative else variable(0, MOST_ETA)
    if is_odd and not is_negative:
        wanted = half_g, linear((1, half_g), (-1, half_f)), linear((-1, eta))
    else:
        wanted = half_f, linear((1, half_g), (is_odd, half_f), plus=is_odd), linear((1, eta), plus=1)
    values = Substitution(zip(before, (half_f, g, eta), strict=True))
    return all(map(values.holds, after, wanted))


def _check_unpacking(
    state: Sequence[Word], given: Sequence[Word], stored: Sequence[Word], count: int, sign: int
) -> None:
    rows = [[variable(1 - (1 << count), 1 << count) for _ in _ROW_BITS] for _ in "fg"]
    weights = [-1 << bit - count for bit in _ROW_BITS]
    low = (1 << STEPS) - 1  # what the low bits become is no greater in magnitude than they were
    packed = (
        linear(
            (1, variable(-low >> dropped, low >> dropped)),
            *((weight >> dropped, entry) for weight, entry in zip(weights, row, strict=True)),
        )
        for row, dropped in zip(rows, _DROPPED_BITS, strict=True)
    )
    values = Substitution(zip(state, packed, strict=False))
    f, g, u, v, q, r = map(values.value, given)

    def times(factor: int, row: Sequence[Form], *column: Form) -> Form:
        return linear(*((factor, values.product(*pair)) for pair in zip(row, column, strict=True)))

    for word, row in zip(stored, rows, strict=False):
        if not values.holds(word, values.quotient(times(sign, row, f, g), count), 64 - count):
            raise NotProved("the steps' matrix is not shown to be applied to f and g")
    product = (times(sign << STEPS - count, row, *column) for row in rows for column in ((u, q), (v, r)))
    if not all(map(values.holds, stored[2:], product)):
        raise NotProved("the matrix is not shown to be multiplied by that of the steps")
