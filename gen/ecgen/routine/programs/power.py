"""A fixed power, by an addition chain."""

from ecgen.field.addition_chain import addition_chain, chain_cost
from ecgen.routine.ir import Counter, Loop, Place, Routine, Statement
from ecgen.routine.programs.elements import Elements

_SHORTEST_LOOP = 3


def power_routine(f: Elements, exponent: int, spelling: str) -> Routine:
    """The memory of an intermediate power is used again once nothing more reads that power."""
    r, a = f.element("r", "output"), f.element("a", "input")
    links = addition_chain(exponent) if exponent else []
    summary = "r = a^{}, in {} products and {} squares".format(spelling, *chain_cost(links))
    if not links:
        return Routine(summary, (r.array, a.array), (f.copy([r], [a]),) if exponent else f.constant(r, 1))
    last_use = {power: index for index, link in enumerate(links) for power in (link.base, link.factor)}
    places = {1: a}
    free: list[Place] = []
    body: list[Statement] = []

    def release(power: int, index: int) -> None:
        if power > 1 and last_use[power] == index:
            free.append(places[power])

    for index, link in enumerate(links):
        if link.base != link.factor:
            release(link.base, index)
        target = places[link.exponent] = free.pop() if free else f.element("t")
        source = places[link.base]
        if link.squarings:
            again, rest = f.call("sqr", target, target), link.squarings - 1
            body.append(f.call("sqr", target, source))
            body += [Loop(Counter("i"), 0, rest, (again,))] if rest >= _SHORTEST_LOOP else [again] * rest
            source = target
        if link.factor:
            body.append(f.call("mul", target, source, places[link.factor]))
        release(link.factor, index)
    return Routine(summary, (r.array, a.array), (*body, f.copy([r], [places[exponent]])))
