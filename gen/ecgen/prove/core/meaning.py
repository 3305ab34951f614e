"""Works out what each value in a routine's trace (trace.py) is modulo p, from the specifications of its callees."""

from collections.abc import Mapping

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Specification
from ecgen.prove.core.trace import Bits, Boolean, Datum, Promise, Trace, TracedCall, TracedValue, bound_of


class Meanings:
    """The residue of each datum so far. `follow` adds those of a call's outputs."""

    def __init__(self, residues: Residues, known: Mapping[TracedValue, Residue]) -> None:
        self.residues = residues
        self.known: dict[Datum, Residue] = {}
        self.known.update(known.items())
        self._versions: dict[str, Promise] = {}  # the version called, where several results are right

    def of(self, datum: Datum) -> Residue:
        residues = self.residues
        if datum in self.known:
            return self.known[datum]
        if isinstance(datum, int):
            return residues.constant(datum)
        if isinstance(datum, Boolean):
            return residues.boolean([[self.of(bit) for bit in product] for product in datum.products])
        if isinstance(datum, Bits):
            value, start, width = datum
            if value.call and value.bound >= residues.prime:
                raise NotProved("it takes bits of a value that may not be fully reduced")
            return (residues.least_bits if value.call else residues.given_bits)(self.of(value), start, width)
        raise NotProved(f"nothing says what {datum.argument.name} is modulo p")

    def follow(self, call: TracedCall) -> None:
        """Records the residues of a call's outputs, which the callee's specification gives from those of its inputs."""
        residues, callee = self.residues, call.specification
        try:
            if callee.has_choice and self._versions.setdefault(call.operation, callee) is not callee:
                raise NotProved(f"it calls two versions of {call.operation}, whose results may differ")
            inputs = [self.of(datum) for datum in call.inputs]
            if callee.selects and bound_of(call.inputs[-1]) < residues.prime:
                bit = inputs[-1] if bound_of(call.inputs[-1]) <= 1 else residues.nonzero(inputs[-1:])
                outputs = [residues.choose(bit, inputs[a], inputs[b]) for a, b in callee.selects]
            elif callee.values and callee.prime == residues.prime:
                outputs = callee.values(residues, inputs)
            else:
                raise NotProved(f"{call.operation} has no meaning modulo p here")
        except NotProved as failure:
            raise NotProved(failure.reason, call.line) from None
        self.known.update(zip(call.outputs, outputs, strict=True))


def check_values(trace: Trace, specification: Specification, residues: Residues) -> None:
    """Follows every call, and compares the routine's outputs with the specification's `values`."""
    if not specification.values:
        raise NotProved("its specification is not that of a routine")
    inputs = [residues.variable(index) for index in range(len(trace.inputs))]
    meanings = Meanings(residues, dict(zip(trace.inputs, inputs, strict=True)))
    for call in trace.calls:
        meanings.follow(call)
    written = (argument for argument in specification.arguments if argument.role != "input")
    names = (argument.name for argument in written for _ in range(argument.parts))
    for name, output, wanted in zip(
        names, trace.outputs, specification.values(residues, inputs), strict=True
    ):
        if meanings.of(output) != wanted:
            raise NotProved(f"the output {name} is not shown to be congruent to its formula")
