"""Makes the nodes of a loop whose number of rounds is given at run time.

Such a loop cannot be unrolled, so one round stands for all. Its state is the values that a round changes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ecgen.script.builder import NodeBuilder
from ecgen.script.nodes import Node, Repetition
from ecgen.script.scope import Journal, Scope
from ecgen.script.source import Location
from ecgen.script.values import Closure, Items, Undetermined, Value, size_of


def repeat(
    build: NodeBuilder,
    count: int,
    initial: Sequence[int],
    location: Location,
    one_round: Callable[[Sequence[int]], Sequence[int]],
) -> list[int]:
    """The state after `count` rounds. `one_round` leads from the state when a round starts to that when it ends."""
    build.require_elements(initial, location)
    starts = [build.add(Node("round_start", location, name=build.nodes[value].name)) for value in initial]
    ends = one_round(starts)
    build.require_elements(ends, location)
    # Each node of the round gets a mask of what it depends on. The low bits are the entries of the state, and the
    # others are the given nodes, which depend on no entry and are therefore computed once, before the loop.
    masks = {start: 1 << entry for entry, start in enumerate(starts)}
    given: dict[int, int] = {}

    def mask_of(position: int) -> int:
        return masks.get(position) or 1 << given.setdefault(position, len(starts) + len(given))

    for position in range(min(starts, default=len(build.nodes)), len(build.nodes)):
        if not masks.keys().isdisjoint(args := build.nodes[position].args):
            for arg in args:
                masks[position] = masks.get(position, 0) | mask_of(arg)
    needs = [mask_of(end) | 1 << entry for entry, end in enumerate(ends)]
    build.budget.work(len(starts) * (len(starts) + len(given)) // 8, location)
    for entry in range(len(needs)):  # Warshall's closure: what an entry needs, its users need too
        needs = [mask | needs[entry] if mask >> entry & 1 else mask for mask in needs]
    repetition = Repetition(
        build.line_of(location),
        count,
        tuple(initial),
        tuple(starts),
        tuple(ends),
        tuple(mask % (1 << len(starts)) for mask in needs),
        frozenset(given),
    )

    def after(entry: int) -> int:
        if ends[entry] == starts[entry]:
            return initial[entry]
        read = [value for bit, value in enumerate((*initial, *given)) if needs[entry] >> bit & 1]
        name = build.nodes[ends[entry]].name
        return build.add(
            Node("loop_end", location, (count, *read), name, exponent=entry, repetition=repetition)
        )

    return [after(entry) for entry in range(len(starts))]


def repeat_statements(scope: Scope, count: int, location: Location, run_body: Callable[[], None]) -> None:
    """Runs a script's loop. The body runs twice: to learn which names it assigns, then with those as the state."""
    count_name = scope.build.nodes[count].name
    journal: Journal = {}
    scope.journals.append(journal)
    run_body()
    scope.journals.pop()
    patterns = []
    for (_, name), (holder, before) in journal.items():
        unknown = Undetermined(
            f"{name}, or a part of it, has no value if {count_name} is 0, nor when the first round starts; "
            f"before the loop, give it a value of the form that the loop leaves, as all rounds must be alike"
        )
        patterns.append((holder, name, _common(before, holder[name], unknown)))

    def set_state(nodes: Sequence[int]) -> None:
        remaining = iter(nodes)
        for holder, name, pattern in patterns:
            holder[name] = _filled(pattern, remaining)

    def one_round(starts: Sequence[int]) -> list[int]:
        set_state(starts)
        run_body()
        return [
            node
            for holder, name, pattern in patterns
            for node in _state(pattern, holder[name], name, location)
        ]

    initial = [node for _, name, pattern in patterns for node in _state(pattern, pattern, name, location)]
    set_state(repeat(scope.build, count, initial, location, one_round))


def _common(
    before: Value | Undetermined | None, after: Value | Undetermined | None, unknown: Undetermined
) -> Value | Undetermined:
    """The name's *pattern*: what it holds whenever a round starts, and after the last.

    An element that it has both before and after a round is part of the state, and keeps its first node here. Any
    other part of it is unknown.
    """
    if isinstance(before, int) and isinstance(after, int):
        return before
    if isinstance(before, Closure) and isinstance(after, Closure) and before.procedure is after.procedure:
        return before
    lists = [value for value in (before, after) if isinstance(value, Items)]
    old, new = (value.entries if isinstance(value, Items) else {} for value in (before, after))
    if len(lists) < 2 and not (old or new):
        return after if isinstance(after, Undetermined) else unknown
    entries = {index: _common(old.get(index), new.get(index), unknown) for index in sorted({*old, *new})}
    depth, size = max(items.depth for items in lists), sum(map(size_of, entries.values()))
    return Items(entries, lists[0].length, depth, size)


def _state(
    pattern: Value | Undetermined, value: Value | Undetermined | None, name: str, location: Location
) -> Iterator[int]:
    """The nodes that the value has where the pattern has nodes."""
    entries = value.entries if isinstance(value, Items) else {}
    known = pattern.entries if isinstance(pattern, Items) else {}
    if not entries.keys() <= known.keys() or (isinstance(pattern, int) and not isinstance(value, int)):
        raise location.error(f"{name} changes its form from round to round, but all rounds must be alike")
    if isinstance(pattern, int) and isinstance(value, int):
        yield value
    for index, entry in known.items():
        yield from _state(entry, entries.get(index), name, location)


def _filled(pattern: Value | Undetermined, nodes: Iterator[int]) -> Value | Undetermined:
    """The pattern with the next of these nodes in each place where it has a node."""
    if isinstance(pattern, Items):
        return replace(
            pattern, entries={index: _filled(entry, nodes) for index, entry in pattern.entries.items()}
        )
    return next(nodes) if isinstance(pattern, int) else pattern
