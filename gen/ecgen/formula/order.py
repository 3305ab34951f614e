"""Orders the tasks of a DAG so that few of them wait for the task just before.

A task that reads the result of the one just before it is a contiguous dependency. In falling order of weight, a good
order has few of those, hides each result's latency behind another task over half as long, keeps values alive briefly,
and is near the written one.

The fewest contiguous dependencies is the bump number of the DAG, and list scheduling by Coffman and Graham's labels
nearly always attains it. That order is taken only where list scheduling by written position does worse. Either is then
improved by sliding single tasks a few places.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

_LOOKAHEAD = 32  # how far past the oldest waiting task the list scheduler looks; bounds the live values
_SLIDE = 8  # how far one move takes a task
_REACH = 4  # so many tasks between a result and its reader hide any latency
_PASSES = 6

# Weights, in units of one pair of tasks out of written order.
_CONTIGUOUS = 1_000_000
_EXPOSED = 1_000  # a result whose latency no task hides; less in proportion for a shorter task
_ALIVE = 2  # a value that lives one place longer


@dataclass(frozen=True)
class Task:
    """An operation to be ordered. `reads` are the positions of earlier tasks, and `cost` is its time in any one unit.

    `late_reads` are needed only after the task has done other work, so they make no contiguous dependency.
    """

    reads: tuple[int, ...]
    cost: int = 1
    late_reads: tuple[int, ...] = ()

    @property
    def sources(self) -> frozenset[int]:
        return frozenset(self.reads + self.late_reads)


def contiguous_dependencies(tasks: Sequence[Task], order: Sequence[int] | None = None) -> int:
    """How many tasks read the result of the task just before, in `order` or as written."""
    positions = range(len(tasks)) if order is None else order
    return sum(first in tasks[second].reads for first, second in pairwise(positions))


def is_valid(tasks: Sequence[Task], order: Sequence[int]) -> bool:
    """Whether `order` has each task once, after all that it reads."""
    places = {task: place for place, task in enumerate(order)}
    return sorted(order) == list(range(len(tasks))) and all(
        places[source] < places[task] for task in order for source in tasks[task].sources
    )


def order(tasks: Sequence[Task]) -> list[int]:
    """The positions of `tasks` in a valid order, with no more contiguous dependencies than as written."""
    readers, dependencies = readers_of(tasks), partial(contiguous_dependencies, tasks)
    written = list(range(len(tasks)))
    mended = _list_schedule(tasks, readers, [-position for position in written])
    best = _Slider(tasks, min(written, mended, key=dependencies)).improved()
    if dependencies(best):
        critical_first = _list_schedule(tasks, readers, _coffman_graham_labels(tasks, readers))
        if dependencies(critical_first) < dependencies(best):
            return _Slider(tasks, critical_first).improved()
    return best


def width(tasks: Sequence[Task]) -> float:
    """How many tasks could run at once, on average, as weighed by their costs."""
    ends: list[int] = []
    for task in tasks:
        ends.append(task.cost + max((ends[source] for source in task.sources), default=0))
    return sum(task.cost for task in tasks) / max(ends, default=1)


def overlapped_order(tasks: Sequence[Task], latency: int) -> list[int]:
    """An order for tasks so short that a result arrives only `latency` times its task's cost after that task starts.

    The next task is the first written one whose operands have arrived, or else the one that has least to wait.
    """
    arrivals: dict[int, int] = {}
    waiting, now = list(range(len(tasks))), 0
    while waiting:
        ready = (task for task in waiting[:_LOOKAHEAD] if tasks[task].sources <= arrivals.keys())
        starts = {task: max([now, *(arrivals[source] for source in tasks[task].sources)]) for task in ready}
        chosen = min(starts, key=starts.__getitem__)
        waiting.remove(chosen)
        arrivals[chosen] = starts[chosen] + latency * tasks[chosen].cost
        now = starts[chosen] + tasks[chosen].cost
    return list(arrivals)


def _coffman_graham_labels(tasks: Sequence[Task], readers: Sequence[Sequence[int]]) -> list[int]:
    """Labels from the last task up: the next goes to the task whose readers' labels are least."""
    labels = [0] * len(tasks)
    unlabelled = [len(its_readers) for its_readers in readers]
    ready: list[tuple[list[int], int]] = [([], -task) for task, count in enumerate(unlabelled) if not count]
    heapq.heapify(ready)
    for label in range(len(tasks)):
        task = -heapq.heappop(ready)[1]
        labels[task] = label
        for source in tasks[task].sources:
            unlabelled[source] -= 1
            if not unlabelled[source]:
                key = sorted((labels[reader] for reader in readers[source]), reverse=True)
                heapq.heappush(ready, (key, -source))
    return labels


def _list_schedule(
    tasks: Sequence[Task], readers: Sequence[Sequence[int]], priority: Sequence[int]
) -> list[int]:
    """Takes the ready task of highest priority that does not read the last one, while there is such."""
    waiting = [len(task.sources) for task in tasks]
    ready = [task for task, count in enumerate(waiting) if not count]
    result: list[int] = []
    while ready:
        oldest = [heapq.heappop(ready) for _ in range(min(len(ready), _LOOKAHEAD))]
        free = [task for task in oldest if not result or result[-1] not in tasks[task].reads] or oldest
        near = [task for task in free if task < oldest[0] + _LOOKAHEAD] or free[:1]
        chosen = max(near, key=priority.__getitem__)
        result.append(chosen)
        oldest.remove(chosen)
        for reader in readers[chosen]:
            waiting[reader] -= 1
            if not waiting[reader]:
                oldest.append(reader)
        for task in oldest:
            heapq.heappush(ready, task)
    return result


class _Slider:
    """Local search. A move is a run of swaps of neighbours, each priced from its surroundings alone."""

    def __init__(self, tasks: Sequence[Task], start: Sequence[int]) -> None:
        self.reads = [frozenset(task.reads) for task in tasks]
        self.sources = [task.sources for task in tasks]
        self.costs = [task.cost for task in tasks]
        self.longest = max([1, *self.costs])
        self.order = list(start)
        self.last_reader = {source: task for task in start for source in self.sources[task]}

    def improved(self) -> list[int]:
        unsettled = set(self.order)
        for _ in range(_PASSES):
            for place in range(len(self.order)):
                if self.order[place] not in unsettled:
                    continue
                unsettled.remove(self.order[place])
                _, target = min(self.best_move(place, -1), self.best_move(place, 1))
                if target != place:
                    self.move(place, target)
                    low, high = sorted((place, target))
                    unsettled.update(self.order[max(0, low - _REACH) : high + _REACH + 1])
        return self.order

    def best_move(self, start: int, step: int) -> tuple[int, int]:
        """The change in penalty and the place, for the best move in one direction."""
        best, change, place = (0, start), 0, start
        while abs(place - start) < _SLIDE:
            left = min(place, place + step)
            if not 0 <= left < len(self.order) - 1 or self.order[left] in self.sources[self.order[left + 1]]:
                break
            change -= self.stalls(left)
            change += self.swap(left) + self.stalls(left)
            place += step
            if change < best[0]:
                best = (change, place)
        self.move(place, start)
        return best

    def move(self, start: int, target: int) -> None:
        for left in range(start, target) if start < target else range(start - 1, target - 1, -1):
            self.swap(left)

    def swap(self, left: int) -> int:
        """Swaps two independent neighbours; returns the change in the penalties other than stalls."""
        first, second = self.order[left : left + 2]
        self.order[left : left + 2] = second, first
        last_reader = self.last_reader
        lifetimes = (second in last_reader) - (first in last_reader)
        for source in self.sources[first]:
            lifetimes += last_reader[source] == first
        for source in self.sources[second]:
            if last_reader[source] == second:
                if source in self.sources[first]:
                    last_reader[source] = first
                else:
                    lifetimes -= 1
        return _ALIVE * lifetimes + (1 if first < second else -1)

    def stalls(self, left: int) -> int:
        """The penalty for results read too soon, as far as a swap at `left` can change it."""
        total = 0
        sequence, reads, costs = self.order, self.reads, self.costs
        for place in range(max(0, left - _REACH), left + 2):
            task = sequence[place]
            penalty = _CONTIGUOUS
            for follower in sequence[place + 1 : place + 1 + _REACH]:
                if task in reads[follower]:
                    total += penalty + _EXPOSED * costs[task] // self.longest
                    break
                if 2 * costs[follower] > costs[task]:
                    break
                penalty = 0
        return total


def readers_of(tasks: Sequence[Task]) -> list[list[int]]:
    """For each task, the positions of those that read it."""
    readers: list[list[int]] = [[] for _ in tasks]
    for position, task in enumerate(tasks):
        for source in sorted(task.sources):
            if not 0 <= source < position:
                raise ValueError(f"task {position} reads {source}, which is not an earlier task")
            readers[source].append(position)
    return readers
