"""Checks a routine against its contract, by replaying its *trace*, the list of its calls, on the callees' contracts.

A call whose arguments are not shown to meet its contract gives values of which nothing is known. That is no failure
yet: a routine may multiply an invalid point, if it then discards the product. The tracer has already shown that such
a call is safe and takes the usual time.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ecgen.prove.core.cases import ProofCase, in_every_case
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.memory import Role, SpecifiedArgument
from ecgen.prove.core.trace import Bits, Boolean, Datum, Trace, TracedCall, TracedValue
from ecgen.prove.group.bits import CLEAR, SET, Bit
from ecgen.prove.group.facts import Facts
from ecgen.prove.group.kinds import ArgumentKind, Meaning, bits_in

_Slots = list[tuple[ArgumentKind, slice]]  # where each argument lies among the data


@dataclass(frozen=True)
class CallContract:
    """What a function promises. `function` takes a `Facts` and the inputs, and gives the outputs.

    Each argument has a *kind*, such as a point (see kinds.py). An output that is passed by value is the return value.
    """

    outputs: Mapping[str, ArgumentKind]
    inputs: Mapping[str, ArgumentKind]
    function: Callable[..., Sequence[Any]]

    @cached_property
    def arguments(self) -> list[SpecifiedArgument]:
        outputs = [kind.argument(name, "output") for name, kind in self.outputs.items()]
        inputs = [kind.argument(name, "input") for name, kind in self.inputs.items()]
        return sorted(outputs + inputs, key=lambda argument: argument.role == "output" and not argument.size)

    @cached_property
    def input_slots(self) -> _Slots:
        return _slots(self.inputs, "input")

    @cached_property
    def output_slots(self) -> _Slots:
        return _slots(self.outputs, "output")


def _slots(kinds: Mapping[str, ArgumentKind], role: Role) -> _Slots:
    slots, start = [], 0
    for name, kind in kinds.items():
        slots.append((kind, slice(start, start := start + kind.argument(name, role).parts)))
    return slots


def _length(slots: _Slots) -> int:
    return slots[-1][1].stop if slots else 0


ContractOf = Callable[[TracedCall], CallContract]


class Interpreter:
    """What each value of a trace stands for, in one case of the proof."""

    def __init__(self, facts: Facts, contract_of: ContractOf) -> None:
        self.facts, self.contract_of = facts, contract_of
        self.known: dict[TracedValue, Meaning] = {}
        self._read: dict[object, Any] = {}  # a table is passed many times

    def meaning(self, datum: Datum) -> Meaning:
        if isinstance(datum, int | TracedValue):
            return datum if isinstance(datum, int) else self.known[datum]
        try:
            if isinstance(datum, Bits):
                return bits_in(self.known[datum.value])[datum.start : datum.start + datum.width]
            return (self._boolean(datum),)
        except NotProved as failure:
            return failure

    def _boolean(self, boolean: Boolean) -> Bit:
        total = CLEAR
        for product in boolean.products:
            bits = [(*bits_in(self.meaning(factor)), CLEAR)[0] for factor in product]
            if len(bits) == 1:
                total ^= bits[0]
            elif all(self.facts.is_set(bit) for bit in bits):
                total ^= SET
        return total

    def read(self, kind: ArgumentKind, data: Sequence[Datum]) -> Any:
        if (key := (id(kind), *data)) not in self._read:
            self._read[key] = kind, kind.read(self.facts, [self.meaning(datum) for datum in data])
        return self._read[key][1]

    def follow(self, call: TracedCall) -> None:
        try:
            meanings = self._outputs(call)
        except NotProved as failure:
            blamed = failure if failure.line else NotProved(f"{call.operation}: {failure.reason}", call.line)
            meanings = [blamed] * len(call.outputs)
        self.known.update(zip(call.outputs, meanings, strict=True))

    def _outputs(self, call: TracedCall) -> list[Meaning]:
        if selects := call.specification.selects:  # a conditional move or swap
            acts = self.facts.is_nonzero(bits_in(self.meaning(call.inputs[-1])))
            return [self.meaning(call.inputs[pair[acts]]) for pair in selects]
        contract = self.contract_of(call)
        if (_length(contract.input_slots), _length(contract.output_slots)) != (
            len(call.inputs),
            len(call.outputs),
        ):
            raise NotProved("its arguments are not those of its contract")
        inputs = [self.read(kind, call.inputs[span]) for kind, span in contract.input_slots]
        outputs = zip(contract.output_slots, contract.function(self.facts, *inputs), strict=True)
        return [meaning for (kind, _), value in outputs for meaning in kind.write(self.facts, value)]

    def run(self, trace: Trace, given: Sequence[Meaning]) -> None:
        self.known.update(zip(trace.inputs, given, strict=True))
        for call in trace.calls:
            self.follow(call)


def check_contract(
    trace: Trace, contract: CallContract, facts_in: Callable[[ProofCase], Facts], contract_of: ContractOf
) -> None:
    def check(case: ProofCase) -> None:
        facts = facts_in(case)
        interpreter = Interpreter(facts, contract_of)
        given = [
            meaning for kind, _ in contract.input_slots for meaning in kind.write(facts, kind.unknown(facts))
        ]
        interpreter.run(trace, given)
        inputs = [interpreter.read(kind, trace.inputs[span]) for kind, span in contract.input_slots]
        wanted = contract.function(facts, *inputs)
        for name, (kind, span), value in zip(contract.outputs, contract.output_slots, wanted, strict=True):
            if not kind.agree(facts, interpreter.read(kind, trace.outputs[span]), value):
                raise NotProved(f"the output {name} is not shown to be what its contract says")

    in_every_case(check)
