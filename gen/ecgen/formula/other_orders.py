"""Valid orders other than the best guess: for tuning to try, and for experiments to compare with.

Only `Random.random` is used, as it alone gives the same numbers in every version of Python.
"""

from collections.abc import Sequence
from random import Random

from ecgen.formula.order import Task, contiguous_dependencies, readers_of

_WORST_ATTEMPTS = 200
_WIDEST_SHAKE = 8


def random_order(tasks: Sequence[Task], seed: int) -> list[int]:
    random = Random(seed)
    return _by_rank(tasks, {task: random.random() for task in range(len(tasks))})


def shaken_order(tasks: Sequence[Task], start: Sequence[int], seed: int) -> list[int]:
    """`start`, with each task moved by a few places."""
    random = Random(seed)
    reach = 2 + (_WIDEST_SHAKE - 2) * random.random()
    return _by_rank(tasks, {task: place + reach * random.random() for place, task in enumerate(start)})


def worst_order(tasks: Sequence[Task]) -> list[int]:
    """The order with the most contiguous dependencies that a seeded greedy search finds."""
    random = Random(0)
    orders = [list(range(len(tasks)))] + [
        _by_rank(tasks, {task: random.random() for task in range(len(tasks))}, chained=True)
        for _ in range(_WORST_ATTEMPTS)
    ]
    return max(orders, key=lambda order: contiguous_dependencies(tasks, order))


def _by_rank(tasks: Sequence[Task], rank: dict[int, float], chained: bool = False) -> list[int]:
    """Takes the ready task of least rank; with `chained`, one that reads the last task if there is such."""
    waiting = [len(task.sources) for task in tasks]
    readers = readers_of(tasks)
    ready = [task for task, count in enumerate(waiting) if not count]
    order: list[int] = []
    while ready:
        followers = [task for task in ready if chained and order and order[-1] in tasks[task].reads]
        order.append(min(followers or ready, key=rank.__getitem__))
        ready.remove(order[-1])
        for reader in readers[order[-1]]:
            waiting[reader] -= 1
            if not waiting[reader]:
                ready.append(reader)
    return order
