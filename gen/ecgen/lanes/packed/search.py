"""Searches for the cheapest *placement*: which slot computes each product, in each pass (see products.py).

Between passes, values must be moved across slots and added. That cost depends on each product's slot, on which of its
factors comes first, on their signs, and on how they are gathered. The search changes one of these in one pass
at a time, and keeps what is cheaper.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from ecgen.lanes.packed.lowering import Gather, Pass
from ecgen.lanes.packed.products import LaneSum, Value, negated

Placement = tuple[Pass, ...]
_Seats = tuple[LaneSum | None, ...]

_MOST_AT_ONCE = 24  # combinations; beyond that, a change is tried on one or two seats at a time
_MOST_TRIED = 9000  # products, over all trials; that bounds a search to about half a second


def improved(start: Placement, cost: Callable[[Placement], float], is_thorough: bool) -> Placement:
    """Climbs from `start` by single changes, which may end in a local optimum. So with many slots it climbs twice, with
    factors gathered in place and pooled. With few, a thorough search climbs again from the best combination of an order
    of slots in the last pass but one, and a choice of first factors in the last.
    """
    costs = functools.cache(cost)
    budget = _MOST_TRIED // sum(len(own.seats) * len(own.rows()) // 2 for own in start)

    def climbed(current: Placement) -> Placement:
        for better in _climbed(current, costs):
            current = better
            if costs.cache_info().currsize > budget:
                break
        return current

    in_place = tuple(Pass(own.seats, Gather.IN_PLACE) for own in start)
    best = min(start, climbed(in_place), key=costs)
    if not _has_few_orders(start[0].seats):
        return min(best, climbed(start), key=costs)
    if is_thorough and len(start) > 1:
        *earlier, before, last = in_place
        pairs = itertools.product((before, *_of_seats(_orders)(before)), (last, *_of_seats(_sides)(last)))
        best = min(best, climbed(min(((*earlier, *pair) for pair in pairs), key=costs)), key=costs)
    return best


def _has_few_orders(seats: _Seats) -> bool:
    return math.factorial(len(seats)) <= _MOST_AT_ONCE


def _climbed(current: Placement, cost: Callable[[Placement], float]) -> Iterator[Placement]:
    """Yields the best so far after each kind of change. It ends when none has gained since it was last tried."""
    moves: list[Callable[[Placement], Iterable[Placement]]] = [
        functools.partial(_in_one_pass, change, index)
        for change in _CHANGES
        for index in reversed(range(len(current)))
    ]
    moves.append(_in_all_passes)
    unchanged = 0
    for move in itertools.cycle(moves):
        best = min([current, *move(current)], key=cost)
        current, unchanged = best, unchanged + 1 if best is current else 0
        yield current
        if unchanged == len(moves):
            return


def _in_one_pass(
    change: Callable[[Pass], Iterable[Pass]], index: int, placement: Placement
) -> Iterator[Placement]:
    return ((*placement[:index], own, *placement[index + 1 :]) for own in change(placement[index]))


def _in_all_passes(placement: Placement) -> Iterator[Placement]:
    """One change of order in every pass keeps the sums between them as they are."""
    for orders in zip(*(_orders(own.seats) for own in placement), strict=True):
        yield tuple(own._replace(seats=seats) for own, seats in zip(placement, orders, strict=True))


def _of_seats(change: Callable[[_Seats], Iterable[_Seats]]) -> Callable[[Pass], Iterator[Pass]]:
    return lambda own: (own._replace(seats=x) for x in dict.fromkeys(change(own.seats)) if x != own.seats)


def _orders(seats: _Seats) -> Iterator[_Seats]:
    if _has_few_orders(seats):
        yield from itertools.permutations(seats)
        return
    for i, j in itertools.combinations(range(len(seats)), 2):
        yield *seats[:i], seats[j], *seats[i + 1 : j], seats[i], *seats[j + 1 :]


def _some_of(seats: _Seats, changed: Sequence[LaneSum | None]) -> Iterator[_Seats]:
    """The seats, with some of them changed."""
    options = [dict.fromkeys(pair) for pair in zip(seats, changed, strict=True)]
    if math.prod(map(len, options)) <= _MOST_AT_ONCE:
        return itertools.product(*options)
    return ((*seats[:i], own, *seats[i + 1 :]) for i, own in enumerate(changed))


def _sides(seats: _Seats) -> Iterator[_Seats]:
    return _some_of(seats, [x and replace(x, products=tuple((b, a) for a, b in x.products)) for x in seats])


def _minus(value: Value) -> Value:
    return negated(value[0]), negated(value[1])


def _signs(seats: _Seats) -> Iterator[_Seats]:
    """Negating both factors leaves a product as it is. Negating the first negates it, and so its weight."""
    both = [x and replace(x, products=tuple((_minus(a), _minus(b)) for a, b in x.products)) for x in seats]
    first = [
        x and replace(x, products=tuple((_minus(a), b) for a, b in x.products), weight=-x.weight)
        for x in seats
    ]
    return itertools.chain(_some_of(seats, both), _some_of(seats, first))


def _repeats(seats: _Seats) -> Iterator[_Seats]:
    """An idle slot may compute a product a second time, where a later sum then needs no permutation."""
    idle = [slot for slot, seat in enumerate(seats) if not seat]
    return ((*seats[:slot], seat, *seats[slot + 1 :]) for slot in idle for seat in seats if seat)


_CHANGES: tuple[Callable[[Pass], Iterable[Pass]], ...] = (
    *map(_of_seats, (_sides, _orders)),
    lambda own: [own._replace(gather=gather) for gather in Gather if gather is not own.gather],
    *map(_of_seats, (_signs, _repeats)),
)
