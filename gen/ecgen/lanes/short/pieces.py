"""Plans the vector operations that compute a different sum in each slot of a bundle.

A *bundle* is some vectors that hold several elements, one in each *slot*. Vector instructions treat all slots alike.
So the sums are split into *pieces*, each of which is a whole earlier bundle with its slots permuted, times a small
factor in each slot. The new bundle is the sum of the pieces. From [A, B, C, D], for example:

    wanted      [A + B, A - B, 2C, C + D]
    piece 1     [A,     B,     C,  D    ] times [1, -1, 2, 1]
    piece 2     [B,     A,     D,  C    ] times [1,  1, 0, 1]

A factor that shifts and signs cannot apply takes the multiplier, and makes a `ScaledPieces`. A slot that is a plain
copy from a bundle that no sum needs is blended in at the end. A loop may choose by one secret bit, so sources and
factors are given for each state of that bit.
"""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ecgen.lanes.packed.arithmetic import Spot, Sums, Terms

# A coefficient as a sum of factors that a piece can apply. None if it takes the multiplier.
Splitter = Callable[[int], Sequence[int] | None]
Cases = tuple[tuple[int, ...], ...]  # a number for each slot: once, or for each state of the secret bit


class Piece(NamedTuple):
    bundle: int
    slots: Cases  # the source of each
    factors: Cases

    @property
    def all_factors(self) -> set[int]:
        return {*itertools.chain(*self.factors)}


class ScaledPieces(NamedTuple):
    """A sum of pieces, times a large factor in each slot."""

    factors: Cases
    pieces: tuple[Piece, ...]


class Gathering(NamedTuple):
    """The sum of the multiples and the pieces. Each of `blends` then replaces the slots in which its factor is 1."""

    multiples: tuple[ScaledPieces, ...]
    pieces: tuple[Piece, ...]
    blends: tuple[Piece, ...]


@functools.lru_cache(maxsize=8192)
def gathering_for(sums: Sums, split: Splitter) -> Gathering:
    """`sums` has the terms of each slot, for each state of the bit. A slot that has None may hold anything."""
    blended = _only_copied(sums)
    copies = _mapped(sums, lambda terms: terms if terms and terms[0][1].bundle in blended else ())
    sums = _mapped(sums, lambda terms: None if terms and terms[0][1].bundle in blended else terms)
    multiples = []
    while any(split(c) is None for case in sums for terms in case for c, _ in terms or ()):
        multiple, sums = _less_a_multiple(sums, split)
        multiples.append(multiple)
    return Gathering(tuple(multiples), _pieces(sums, split), _pieces(copies, split))


def _mapped(sums: Sums, change: Callable[[Terms], Terms | None]) -> Sums:
    return tuple(tuple(None if terms is None else change(terms) for terms in case) for case in sums)


def _only_copied(sums: Sums) -> set[int]:
    """The bundles that are no part of any true sum. If that is all of them, the first is left to blend them into."""
    live = [terms for case in sums for terms in case if terms]
    bundles = [*dict.fromkeys(spot.bundle for terms in live for _, spot in terms)]
    added = {spot.bundle for terms in live if len(terms) > 1 or terms[0][0] != 1 for _, spot in terms}
    return set(bundles) - (added or set(bundles[:1]))


def _less_a_multiple(sums: Sums, split: Splitter) -> tuple[ScaledPieces, Sums]:
    """Writes each sum that has large coefficients as a large factor times a small sum, plus a rest.

    So 100A - 99B becomes 100(A - B) + B. Another slot's sum may have no large coefficient. If it reads only the same
    bundles, it is made here too, with the factor 1, as that costs nothing more.
    """
    large = {x.bundle for case in sums for terms in case for c, x in terms or () if split(c) is None}

    def divided(terms: Terms | None) -> tuple[int, Terms | None, Terms | None]:
        sizes = [abs(c) for c, _ in terms or () if split(c) is None]
        if terms is None or not sizes:
            joins = terms and all(spot.bundle in large for _, spot in terms)
            return (1, terms, ()) if joins else (0, None, terms)
        options = []
        for size in sizes:
            # q is c / size, rounded to the nearest.
            shares = [q if split(q := (2 * c + size) // (2 * size)) is not None else 0 for c, _ in terms]
            inner = tuple((q, x) for q, (_, x) in zip(shares, terms, strict=True) if q)
            rest = tuple((c - q * size, x) for q, (c, x) in zip(shares, terms, strict=True) if c != q * size)
            options.append((size, inner, rest))
        return min(options, key=lambda option: sum(abs(c) for c, _ in option[2]))

    factors, inner, rest = zip(*(zip(*map(divided, case), strict=True) for case in sums), strict=True)
    return ScaledPieces(factors, _pieces(inner, split)), rest


def _pieces(sums: Sums, split: Splitter) -> tuple[Piece, ...]:
    """Each state of the bit is split by itself. Then their pieces of each bundle are matched up in order."""
    slots, cases = len(sums[0]), [_pieces_of_case(case, split) for case in sums]
    idle = tuple(range(slots)), (0,) * slots
    return tuple(
        Piece(bundle, *zip(*own, strict=True))
        for bundle in dict.fromkeys(itertools.chain(*cases))
        for own in itertools.zip_longest(*(case.get(bundle, ()) for case in cases), fillvalue=idle)
    )


_Moves = tuple[tuple[int, ...], tuple[int, ...]]  # each slot's source, and its factor


@functools.lru_cache(maxsize=8192)
def _pieces_of_case(sums: tuple[Terms | None, ...], split: Splitter) -> dict[int, list[_Moves]]:
    queues: dict[int, list[list[tuple[int, int]]]] = defaultdict(lambda: [[] for _ in sums])
    for slot, terms in enumerate(sums):
        for coefficient, spot in sorted(terms or (), key=lambda term: term[1].slot ^ slot):
            queues[spot.bundle][slot] += [(spot.slot, part) for part in split(coefficient) or ()]
    return {bundle: [*_drained(own, sums)] for bundle, own in queues.items()}


def _drained(queues: list[list[tuple[int, int]]], sums: Sequence[Terms | None]) -> Iterator[_Moves]:
    """Yields pieces until every slot's queue of (source, factor) is empty. Each takes one from all the longest queues.

    Slots whose source differs from them by the same XOR share a piece, as such a permutation is cheap or is none.
    """
    while longest := max(map(len, queues)):
        leader = next(slot for slot, queue in enumerate(queues) if len(queue) == longest)
        move, usual = queues[leader][0][0] ^ leader, queues[leader][0][1]
        # A slot that nothing reads copies the leader's factor, so that it adds no new one.
        taken = [
            queue.pop(0)
            if len(queue) == longest or (queue and queue[0][0] ^ slot == move)
            else (slot ^ move, usual if sums[slot] is None else 0)
            for slot, queue in enumerate(queues)
        ]
        sources, factors = zip(*taken, strict=True)
        yield sources, factors


def permutation_cost(slots: Sequence[Sequence[int | None]]) -> float:
    """Moves beyond a slot's pair count as slower. A trifle for each slot that moves leads a search towards none."""
    moves = Counter(x ^ slot for case in slots for slot, x in enumerate(case) if x is not None and x != slot)
    return (1 if moves.keys() == {1} else 1.5) + moves.total() / 100 if moves else 0


@functools.lru_cache(maxsize=8192)
def sum_cost(pieces: tuple[Piece, ...]) -> float:
    """The operations that each vector takes to apply these pieces' factors and to add them, but not to permute them."""
    cost = len(pieces) - 1 + all(max(piece.all_factors) < 0 for piece in pieces) if pieces else 0.0
    for piece in pieces:
        factors, moves = piece.all_factors, permutation_cost(piece.slots) > 0
        has_signs = min(factors) < 0 < max(factors)
        scaling = has_signs + (0.5 if has_signs else 1) * ({*map(abs, factors)} != {1})
        cost += scaling * (1.1 if moves else 1)  # after a permutation, it also lengthens the wait
    return cost


def spots_of(piece: Piece) -> tuple[tuple[Spot, ...], ...]:
    return tuple(tuple(Spot(piece.bundle, slot) for slot in case) for case in piece.slots)
