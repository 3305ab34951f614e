"""Proves a routine for a group of instances, by the specification of the routine for one.

Its trace is projected onto each lane: a call for the group becomes that operation's call for one instance, and moves
into and out of lanes disappear. A lane's outputs must follow from that lane's inputs alone, and its trace must pass
the single routine's own specification.

Lanes keep an element only modulo p. So a value that has been in lanes is `loose`, and may go only where nothing but
its residue counts.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.routine import judge
from ecgen.prove.core.trace import Bits, Boolean, Datum, Promise, Trace, TracedCall, TracedValue, bound_of
from ecgen.prove.instances.ports import LANES, Batch, BatchPort


@dataclass(frozen=True)
class _Seen:
    """A datum of the group's trace, as one lane sees it."""

    datum: Datum
    is_loose: bool = False


def _positions(ports: Sequence[BatchPort], lane: int, but: str) -> Iterator[tuple[BatchPort, int]]:
    """Where a lane's parts lie among a call's inputs (all `but` "output") or its outputs (all `but` "input")."""
    start = 0
    for port in ports:
        if port.single.role != but:
            first = start + lane * port.single.parts if port.form == "array" else start
            yield from ((port, position) for position in range(first, first + port.single.parts))
            start += port.argument.parts


def _parts(arguments: Sequence[SpecifiedArgument], but: str) -> list[tuple[SpecifiedArgument, int]]:
    return [
        (argument, part) for argument in arguments if argument.role != but for part in range(argument.parts)
    ]


class _Projection:
    def __init__(self, specification: Batch, trace: Trace, lane: int) -> None:
        assert specification.single
        self.prime, self.lane, single = specification.prime, lane, specification.single[1]
        self.seen: dict[TracedValue, _Seen] = {}  # it lacks what depends on another lane
        self.calls: list[TracedCall] = []
        inputs = [
            TracedValue(argument, part, argument.bound)
            for argument, part in _parts(single.arguments, "output")
        ]
        for value, (port, position) in zip(
            inputs, _positions(specification.ports, lane, "output"), strict=True
        ):
            self.seen[trace.inputs[position]] = _Seen(value, port.form == "lanes")
        for call in trace.calls:
            self._follow(call)
        outputs = []
        for port, position in _positions(specification.ports, lane, "input"):
            if not (seen := self._translated(trace.outputs[position])):
                raise NotProved(f"{port.single.name} of instance {lane} depends on another instance")
            self._check_use(seen, port, single)
            outputs.append(seen.datum)
        self.trace = Trace(inputs, _needed(self.calls, outputs), outputs)

    def _translated(self, datum: Datum) -> _Seen | None:
        """None if it depends on another lane."""
        if isinstance(datum, int):
            return _Seen(datum)
        if isinstance(datum, TracedValue):
            return self.seen.get(datum)
        seen = {value: self.seen.get(value) for value in _values_in(datum)}
        exact = {}
        for value, own in seen.items():
            if not own:
                return None
            if own.is_loose or not isinstance(own.datum, TracedValue) or own.datum.bound != value.bound:
                raise NotProved("it takes bits of an element that has been in lanes")
            exact[value] = own.datum
        return _Seen(_replaced(datum, exact.__getitem__))

    def _check_use(self, seen: _Seen, port: BatchPort, callee: Promise) -> None:
        """Refuses a loose value where more than its residue modulo p counts. A port in lanes never needs more."""
        argument = port.single
        is_modular = callee.values is not None and not argument.is_integer
        modulus = argument.modulus or (callee.prime if is_modular else 0)
        if seen.is_loose and port.form != "lanes" and modulus != self.prime:
            raise NotProved(
                f"{argument.name} has been in lanes, but more than its residue modulo p may count"
            )

    def _follow(self, call: TracedCall) -> None:
        callee = call.specification
        if not isinstance(callee, Batch):
            ports = [BatchPort(argument, "shared") for argument in callee.arguments]
            self._call(call, call.operation, callee, ports)
        elif callee.prime != self.prime or any(port.groups > 1 for port in callee.ports):
            raise NotProved(f"{call.operation} is for another field or for several groups", call.line)
        elif callee.single:
            self._call(call, callee.single[0], callee.single[1].as_called or callee.single[1], callee.ports)
        elif callee.only_moves:
            pairs = zip(
                *(_positions(callee.ports, self.lane, but) for but in ("output", "input")), strict=True
            )
            for (_, source), (_, target) in pairs:
                if seen := self._translated(call.inputs[source]):
                    self.seen[call.outputs[target]] = _Seen(seen.datum, is_loose=True)
        else:
            raise NotProved(f"{call.operation} is no operation on one instance", call.line)

    def _call(self, call: TracedCall, operation: str, single: Promise, ports: Sequence[BatchPort]) -> None:
        """Adds this lane's share of the call to its trace, unless the call is given another lane's data."""
        places = list(_positions(ports, self.lane, "output"))
        given = [seen for _, position in places if (seen := self._translated(call.inputs[position]))]
        if len(given) < len(places):
            return
        moved = {position for pair in single.selects for position in pair}
        for position, (seen, (port, _)) in enumerate(zip(given, places, strict=True)):
            if position not in moved:
                self._check_use(seen, port, single)
        own = TracedCall(operation, single, [seen.datum for seen in given], call.line)
        choices = iter(single.selects)
        for (argument, part), (port, position) in zip(
            _parts(single.arguments, "input"), _positions(ports, self.lane, "input"), strict=True
        ):
            chosen = [given[index] for index in next(choices, ())]
            bound = max((bound_of(seen.datum) for seen in chosen), default=argument.bound)
            own.outputs.append(TracedValue(argument, part, bound, own))
            is_loose = port.form == "lanes" or any(seen.is_loose for seen in chosen)
            self.seen[call.outputs[position]] = _Seen(own.outputs[-1], is_loose)
        self.calls.append(own)


def _values_in(datum: Datum) -> list[TracedValue]:
    if isinstance(datum, Boolean):
        return [value for product in datum.products for bit in product for value in _values_in(bit)]
    return [] if isinstance(datum, int) else [datum.value if isinstance(datum, Bits) else datum]


def _replaced(datum: Bits | Boolean, new: Callable[[TracedValue], TracedValue]) -> Datum:
    def bit(old: TracedValue | Bits) -> TracedValue | Bits:
        return old._replace(value=new(old.value)) if isinstance(old, Bits) else new(old)

    if isinstance(datum, Bits):
        return bit(datum)
    return Boolean(frozenset(frozenset(map(bit, product)) for product in datum.products))


def _needed(calls: Sequence[TracedCall], outputs: Sequence[Datum]) -> list[TracedCall]:
    """The calls on which the outputs depend. Every lane sees a call on shared data, even one made for another lane."""
    needed = {value.call for datum in outputs for value in _values_in(datum)}
    for call in reversed(calls):
        if call in needed:
            needed.update(value.call for datum in call.inputs for value in _values_in(datum))
    return [call for call in calls if call in needed]


def check_each_lane(specification: Batch, trace: Trace) -> None:
    """Usually all lanes have the same trace, so only one is judged. One call of the operation itself needs no more."""
    assert specification.single
    (operation, single), judged = specification.single, None
    for lane in range(LANES):
        own = _Projection(specification, trace, lane).trace
        calls = [(call.operation, call.inputs, call.outputs) for call in own.calls]
        if calls != [(operation, own.inputs, own.outputs)] and not (judged and own.is_like(judged)):
            judge(single, judged := own)
