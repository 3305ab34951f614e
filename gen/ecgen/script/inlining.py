"""Copies the nodes of a called script into its caller."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ecgen.script.builder import NodeBuilder
from ecgen.script.limits import MAX_OPERATIONS, MAX_ROUNDS
from ecgen.script.lower import moved_loops
from ecgen.script.model import Script
from ecgen.script.nodes import Repetition, cone, wanted_entries
from ecgen.script.repetition import repeat
from ecgen.script.source import Location


def inline(build: NodeBuilder, callee: Script, args: Sequence[int], location: Location) -> list[int]:
    """The caller's nodes for the callee's outputs, from those for its inputs."""
    inliner = _Inliner(build, callee, location)
    results = inliner.copy(
        list(callee.outputs.values()), dict(zip(callee.inputs.values(), args, strict=True))
    )
    return [build.mark_adjustable(result) for result in results]


class _Inliner:
    def __init__(self, build: NodeBuilder, callee: Script, location: Location) -> None:
        self.build, self.callee, self.location = build, callee, location

    def copy(self, roots: Sequence[int], known: Mapping[int, int]) -> list[int]:
        """Copies the roots and what they depend on, up to the nodes that `known` maps to the caller's own."""
        build, nodes, budget = self.build, self.callee.nodes, self.build.budget
        body = cone(nodes, roots, definitions=False, ends=known)
        loops = moved_loops(self.callee.loops, body, range(len(body) + 1))
        budget.work(len(self.callee.loops) + len(known) // 4, self.location)
        looped = {place for loop in loops for place in range(loop.starts[0], loop.starts[-1])}
        if (
            not budget.open_loops
            and budget.operations_outside_loops + len(body) - len(looped) > MAX_OPERATIONS
        ):
            raise self.location.error(f"inlining this makes more than {MAX_OPERATIONS} operations")
        moved, starts = dict(known), []
        repetitions = wanted_entries(nodes, (position for position in body if position not in known))
        for place, position in enumerate(body):
            starts.append(len(build.nodes))
            if position in moved:
                continue
            node = nodes[position]
            budget.open_loops += place in looped
            if node.repetition:
                moved |= self.copy_repetition(node.repetition, repetitions[node.repetition], moved)
            elif node.kind == "bit":  # the integer may be a constant here
                index = build.number(node.exponent, node.location)
                moved[position] = build.bit(moved[node.args[0]], index, node.location)
            else:
                moved[position] = build.add_folded(replace(node, args=tuple(moved[arg] for arg in node.args)))
            budget.open_loops -= place in looped
        starts.append(len(build.nodes))
        build.loops += moved_loops(loops, range(len(body)), starts)
        return [moved[root] for root in roots]

    def copy_repetition(
        self, repetition: Repetition, wanted: Mapping[int, int], moved: Mapping[int, int]
    ) -> dict[int, int]:
        """Copies a loop whose number of rounds is an input. If the caller passes a constant, the loop is unrolled."""
        build, entries = self.build, repetition.needed(wanted)
        at = self.callee.nodes[next(iter(wanted.values()))].location
        given = {position: moved[position] for position in repetition.given if position in moved}

        def one_round(state: Sequence[int]) -> list[int]:
            starts = {repetition.starts[entry]: value for entry, value in zip(entries, state, strict=True)}
            return self.copy([repetition.ends[entry] for entry in entries], given | starts)

        count, state = moved[repetition.count], [moved[repetition.initial[entry]] for entry in entries]
        build.budget.open_loops += 1
        if count in build.counts:
            state = repeat(build, count, state, at, one_round)
        else:
            complaint = (
                f"a count must be an input that is declared as one, or an integer from 0 to {MAX_ROUNDS}"
            )
            if not 0 <= (rounds := build.integer(count, self.location, complaint)) <= MAX_ROUNDS:
                raise self.location.error(complaint)
            starts = []
            for _ in range(rounds):
                starts.append(len(build.nodes))
                state = one_round(state)
            build.note_loop(starts, at)
        build.budget.open_loops -= 1
        return {wanted[entry]: value for entry, value in zip(entries, state, strict=True) if entry in wanted}
