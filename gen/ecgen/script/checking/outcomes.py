"""Decides all the checks of one script: each under its own side relations, and for every count.

A side relation is assumed for its own check alone. A *count* is an input that gives a loop's rounds at run time. A
check that holds in any state of such a loop holds for every count. Any other is only tried for a few small counts.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ecgen.script.checking.decide import Decision, decide
from ecgen.script.checking.explain import explain
from ecgen.script.model import Identity, Script
from ecgen.script.nodes import Node
from ecgen.script.report import Failure

_TRIED_COUNTS = (0, 1, 2, 3, 5)


class Outcome(NamedTuple):
    decision: Decision
    failures: list[Failure]


def outcomes(script: Script, prime: int | None, extension: bool) -> Iterator[Outcome]:
    """The verdict on each group of checks with the same side relations, such as r in simplify([check], [r])."""

    def decided(whole: Script) -> Iterator[Outcome]:
        for part in _by_side_relations(whole):
            decision = decide(part, prime, extension)
            yield Outcome(decision, explain(part, decision, prime) if decision.wrong else [])

    if not any(map(_is_state, script.nodes)):
        yield from decided(script)
        return
    decisions = [decide(part, prime, extension) for part in _by_side_relations(_in_any_state(script))]
    if not any(decision.wrong for decision in decisions):
        yield from (Outcome(decision, []) for decision in decisions)
        return
    assert script.with_counts
    for counts in _small_counts(script):
        found = list(decided(script.with_counts(counts)))
        for decision, failures in found:
            only_tried = replace(decision, exact=False, is_low_degree=False)
            yield Outcome(only_tried, [_naming(failure, counts) for failure in failures])
        if any(failures for _, failures in found):
            return


def _by_side_relations(script: Script) -> list[Script]:
    """The script once for each set of side relations, with only the checks that have them, and assuming them."""
    groups: dict[tuple[int, ...], list[Identity]] = {}
    for check in script.checks:
        groups.setdefault(tuple(relation.node for relation in check.relations), []).append(check)
    return [
        replace(script, checks=tuple(checks), assumptions=(*checks[0].relations, *script.assumptions))
        for checks in groups.values()
    ]


def _is_state(node: Node) -> bool:
    return node.kind in ("round_start", "loop_end")


def _in_any_state(script: Script) -> Script:
    """The script with a free name for each entry of a loop's state."""
    nodes = (
        Node("symbol", node.location, name=f"state{position}") if _is_state(node) else node
        for position, node in enumerate(script.nodes)
    )
    return replace(script, nodes=tuple(nodes))


def _small_counts(script: Script) -> Iterator[dict[str, int]]:
    """Each count takes each value: once with the others equal to it, and once with them different."""
    names = [port.name for port in script.ports[1] if port.kind == "count"]
    size = len(_TRIED_COUNTS)
    for shift, start in itertools.product(range(min(2, len(names))), range(size)):
        yield {name: _TRIED_COUNTS[(start + shift * place) % size] for place, name in enumerate(names)}


def _naming(failure: Failure, counts: Mapping[str, int]) -> Failure:
    values = {name: str(count) for name, count in counts.items()}
    shown = ", ".join(f"{name} = {count}" for name, count in counts.items())
    return replace(
        failure,
        counterexample={**values, **failure.counterexample},
        message=f"{failure.message}\n  for {shown}",
    )
