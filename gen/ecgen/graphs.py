"""Walks a graph that is given by a function."""

from collections.abc import Callable, Iterable
from typing import TypeVar

_Vertex = TypeVar("_Vertex")


def reachable(roots: Iterable[_Vertex], successors: Callable[[_Vertex], Iterable[_Vertex]]) -> set[_Vertex]:
    """The roots, and all that they lead to, however indirectly."""
    reached, pending = set(), list(roots)
    while pending:
        if (vertex := pending.pop()) not in reached:
            reached.add(vertex)
            pending += successors(vertex)
    return reached
