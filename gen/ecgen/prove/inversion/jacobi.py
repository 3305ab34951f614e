"""Proves the kernels that follow the Jacobi symbol (g | |f|) through divsteps.

The prover takes two rules on trust. docs/internals/jacobi.md proves both on paper, after an idea in Hamburg's
"Computing the Jacobi symbol using Bernstein-Yang" (ePrint 2021/1271).

- A step negates the symbol if the new f is 3 or 5 modulo 8, again if f goes from 1 to 3 modulo 4, and again if f
  falls, that is, goes from positive to negative.
- Apply the same steps to the reference pair R = (-epsilon, -1) and to any other pair P. Then P falls as often as R,
  and once more if at least two of these hold: R's f ends positive; P's f ends negative; P's f starts positive.

A call counts the falls of its packed f (see divsteps.py), which has the signs of R. The second rule turns that into the
count for an R that started with the batch (see calls.py), and at the batch's end into the count for the true (f, g).
"""

import itertools
import operator
from functools import reduce

from ecgen.prove.core.kernel import KernelProof
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.words import WORD, Quotient, Word, WordOperation, combine
from ecgen.prove.inversion.divsteps import check_divsteps

OPERATION = "fe_shared_jacobi_steps"  # it serves every field
STEPS = 18  # of the 20 low bits, the last f still has three

Bit = frozenset[frozenset[tuple[Word, int]]]  # the exclusive or of products of words' bits
_ONE: Bit = frozenset([frozenset()])
_MOST_TERMS = 1024


def check_jacobi_steps(proof: KernelProof) -> None:
    """The argument `symbol` is three words. Bit 0 of `flips` counts the negations, with the falls of the batch's R.

    The top bit of `turned` says whether that R has a positive f, which holds where the matrix has v < 0, or v = 0 and
    u < 0. `top` is the top word of the true f when the batch began.
    """
    halves = check_divsteps(proof, STEPS, sign=1)
    _, (flips,), (turned,), top = proof.given
    steps, (next_flips,), (now_turned,), next_top = proof.stored()
    gap = combine([(1, now_turned), (-1, steps[4]), (1, proof.words.shifted(steps[3], 63))])
    if not proof.words.vanishes(gap, WORD) or next_top != top:
        raise NotProved("the symbol is not shown to keep the matrix's sign and that of f")
    wanted = _bit(flips, 0) ^ _majority(
        _bit(halves[-1], 63) ^ _ONE, _bit(now_turned, 63) ^ _ONE, _bit(turned, 63)
    )
    for before, after in itertools.pairwise(halves):
        wanted ^= _bit(after, 0) ^ _bit(after, 1)  # bits 1 and 2 of f
        for index in (0, 63):
            wanted ^= _and(_bit(after, index), _bit(before, index) ^ _ONE)
    _check_flips(next_flips, wanted)


def check_jacobi_signs(proof: KernelProof) -> None:
    """After a batch, flips comes to count the falls of the true f, and the next batch starts."""
    (flips,), (turned,), (top,), f, _ = proof.given
    (next_flips,), *rest = proof.stored()
    if rest != [[proof.words.constant(0)], f[-1:]]:
        raise NotProved("the symbol is not shown to start a batch")
    _check_flips(
        next_flips, _bit(flips, 0) ^ _majority(_bit(turned, 63), _bit(f[-1], 63), _bit(top, 63) ^ _ONE)
    )


def _check_flips(word: Word, wanted: Bit) -> None:
    if _bit(word, 0) != wanted:
        raise NotProved("the negations of the symbol are not shown to be counted")


def _and(a: Bit, b: Bit) -> Bit:
    if len(a) * len(b) > _MOST_TERMS:
        raise NotProved("a bit depends on too many others")
    return reduce(operator.xor, (frozenset([x | y]) for x in a for y in b), frozenset())


def _majority(a: Bit, b: Bit, c: Bit) -> Bit:
    return _and(a, b) ^ _and(a, c) ^ _and(b, c)


def _bit(word: Word, index: int) -> Bit:
    """Looks through logic and shifts to the right."""
    match word.origin:
        case WordOperation(operator.xor, (a, b)):
            return _bit(a, index) ^ _bit(b, index)
        case WordOperation(operator.and_, (a, b)):
            return _and(_bit(a, index), _bit(b, index))
        case Quotient(form, bits, 1) if list(form.values()) == [1]:
            return _bit(next(iter(form)), index + bits)
    if word.is_constant or not word.high >> index:
        return _ONE if word.high >> index & 1 else frozenset()
    return frozenset([frozenset([(word, index)])])
