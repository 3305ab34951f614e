"""Orders vector operations so that products overlap with the sums and carries around them.

A processor does that too, but only among instructions that lie close together.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ecgen.lanes.ir import Code, Vector

_RECENT_CYCLES = 12  # a value that was used no longer ago is taken to occupy a register
_NEAR = 16  # an operation this close to the oldest waiting one may start however full the registers are


@dataclass(frozen=True)
class Pipes:
    """A model of a vector unit that starts `count` operations a cycle. Those not in `latencies` take one cycle."""

    count: int
    latencies: Mapping[Code, int]
    kinds: Mapping[Code, str]  # the unit, for each operation that only half of the pipes can run
    window: int  # by how many places an operation may move ahead of the oldest waiting one
    urgency: int = 8  # each cycle that must follow an operation moves it ahead by this many places
    registers: int | None = None  # with so many values in use, later work waits unless it frees one


def interleaved(order: Sequence[Vector], pipes: Pipes, vector_bytes: int) -> list[Vector]:
    """Simulates the unit cycle by cycle. Of what is ready, it prefers what was written early or has much after it."""
    readers: dict[Vector, list[Vector]] = defaultdict(list)
    height: dict[Vector, int] = {}
    for vector in reversed(order):
        longest = max(map(height.__getitem__, readers[vector]), default=0)
        height[vector] = pipes.latencies.get(vector.code, 1) + longest
        for arg in vector.args:
            readers[arg].append(vector)
    position = {vector: index for index, vector in enumerate(x for x in order if x.args)}
    priority = {vector: index - pipes.urgency * height[vector] for vector, index in position.items()}
    followers = {vector: list(readers[vector]) for vector in position}
    for reader, store in _reads_before_stores(order, vector_bytes):
        followers[reader].append(store)
    waits = Counter(follower for waiting in followers.values() for follower in waiting)
    ready = {vector: 0 for vector in position if not waits[vector]}  # from which cycle on
    unread = {vector: len(waiting) for vector, waiting in readers.items()}
    last_use: dict[Vector, int] = {}
    earliest: Counter[Vector] = Counter()
    result: dict[Vector, None] = {}
    cycle = 0
    while ready:
        oldest = min(map(position.__getitem__, ready))
        offered = [x for x, start in ready.items() if start <= cycle and position[x] < oldest + pipes.window]
        last_use = {vector: used for vector, used in last_use.items() if used > cycle - _RECENT_CYCLES}
        started, busy = 0, Counter[str]()
        for vector in sorted(offered, key=priority.__getitem__):
            kind = pipes.kinds.get(vector.code, "")
            if kind and 2 * busy[kind] == pipes.count:
                continue
            is_crowded = (
                pipes.registers and len(last_use) >= pipes.registers and position[vector] > oldest + _NEAR
            )
            if is_crowded and not any(arg.args and unread[arg] == 1 for arg in vector.args):
                continue
            del ready[vector]
            result |= dict.fromkeys((*(arg for arg in vector.args if not arg.args), vector))
            for used in (*vector.args, vector):
                unread[used] -= used is not vector
                last_use[used] = cycle
                if not unread[used]:
                    del last_use[used]
            for follower in followers[vector]:
                earliest[follower] = max(earliest[follower], cycle + pipes.latencies.get(vector.code, 1))
                waits[follower] -= 1
                if not waits[follower]:
                    ready[follower] = earliest[follower]
            started, busy[kind] = started + 1, busy[kind] + 1
            if started == pipes.count:
                break
        cycle += 1
    return list(result)


def with_stores_after_reads(order: Sequence[Vector], vector_bytes: int) -> list[Vector]:
    """Keeps the order, but delays each store until what it may overwrite has been read."""
    position = {vector: 2 * index for index, vector in enumerate(order)}
    for reader, store in _reads_before_stores(order, vector_bytes):
        position[store] = max(position[store], position[reader] + 1)
    return sorted(order, key=position.__getitem__)


def _reads_before_stores(order: Sequence[Vector], vector_bytes: int) -> list[tuple[Vector, Vector]]:
    """Pairs of a reader and a store that must wait for it, because an output may be the same object as an input."""
    reading: dict[int, list[Vector]] = defaultdict(list)
    for vector in order:
        for arg in vector.args:
            if arg.place and arg.code is not Code.INTEGER:
                reading[arg.place.offset // vector_bytes].append(vector)
    return [
        (reader, store)
        for store in order
        if store.place and store.args
        for reader in reading[store.place.offset // vector_bytes]
        if reader is not store
    ]
