"""Times loops of calls to kernels. Each loop's results are first compared with Python's integers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from random import Random

from ecgen.errors import CheckError
from ecgen.field.element import Element, Field
from ecgen.field.plan import FieldType
from ecgen.formula.evaluate import evaluate
from ecgen.formula.graph import Port
from ecgen.formula.state import state_bound
from ecgen.measure.harness import Candidate, Harness, Measurement
from ecgen.measure.lone_kernels import LoneKernel
from ecgen.targets.x86.syntax import Gas
from ecgen.templating import render_template

_CHECKED_ITERATIONS = 3
_INDEPENDENT_CALLS = 4


@dataclass(frozen=True)
class KernelCall:
    """One call in a loop. All data lie in one array of elements, and each argument is given as a *slot*, an index.

    A list takes consecutive slots, with two elements of F_p to a slot of F_{p^2}. A flag is always 1, and reads none.
    """

    kernel: LoneKernel
    outputs: Sequence[int]
    inputs: Sequence[int]

    @property
    def ports(self) -> list[tuple[Port, int]]:
        """Each argument with its slot, the outputs first."""
        formula = self.kernel.formula
        return list(
            zip((*formula.output_ports, *formula.input_ports), (*self.outputs, *self.inputs), strict=True)
        )


@dataclass(frozen=True, eq=False)
class CallLoop:
    """A loop to time. One iteration makes the `calls`, and its time is divided by `operations`.
    If `meaning` is given, the results are checked against those calls in place of the loop's own."""

    label: str
    calls: Sequence[KernelCall]
    operations: int
    meaning: Sequence[KernelCall] = ()

    @property
    def field(self) -> FieldType:
        return self.calls[0].kernel.field

    def start(self) -> list[Element]:
        """The first value of each slot. The values are seeded, so they are the same in every loop."""
        random, prime = Random(1), self.field.plan.prime
        count = max(slot + len(port.members) for call in self.calls for port, slot in call.ports)
        return [
            Field.of(self.field)(random.randrange(prime), random.randrange(prime) * (self.field.degree - 1))
            for _ in range(count)
        ]


def independent(label: str, kernel: LoneKernel) -> CallLoop:
    """A loop in which no call reads what another wrote."""
    outputs = len(kernel.formula.outputs)
    width = outputs + len(kernel.formula.inputs)
    calls = [
        KernelCall(kernel, range(first, first + outputs), range(first + outputs, first + width))
        for first in range(0, _INDEPENDENT_CALLS * width, width)
    ]
    return CallLoop(label, calls, len(calls))


def chained(label: str, kernel: LoneKernel) -> CallLoop:
    """A loop in which each call's outputs are the next call's inputs, as when a point is doubled again and again."""
    formula = kernel.formula
    if not formula.ports:
        return CallLoop(
            label, [KernelCall(kernel, range(len(formula.outputs)), range(len(formula.inputs)))], 1
        )
    outputs, inputs = formula.output_ports, formula.input_ports
    room = max(len(port.members) for port in (*outputs, *inputs))
    fed = _fed_inputs(outputs, inputs)
    output_slots = [room * fed.get(place, len(inputs) + place) for place in range(len(outputs))]
    return CallLoop(label, [KernelCall(kernel, output_slots, range(0, room * len(inputs), room))], 1)


def _fed_inputs(outputs: Sequence[Port], inputs: Sequence[Port]) -> dict[int, int]:
    """Which input each output replaces: one of the same name, as a loop's state is, or else of the same length."""
    fed: dict[int, int] = {}
    for trait in (attrgetter("name", "kind", "is_loose"), attrgetter("length", "kind", "is_loose")):
        for place, output in enumerate(outputs):
            free = (
                i for i, port in enumerate(inputs) if trait(port) == trait(output) and i not in fed.values()
            )
            if place not in fed and (match := next(free, None)) is not None:
                fed[place] = match
    return fed


def time_loops(harness: Harness, loops: Iterable[CallLoop], seconds: float) -> Measurement:
    candidates = checked_candidates(harness, list(dict.fromkeys(loops)))
    measurement = harness.measure(list(candidates.values()), seconds)
    return replace(measurement, timings={loop: measurement[built] for loop, built in candidates.items()})


def write_kernels(folder: Path, kernels: Sequence[LoneKernel]) -> Path:
    functions = [function for kernel in kernels for function in kernel.functions]
    path = folder / "lone_kernels.S"
    path.write_text(render_template("measure/lone_kernels.S", functions=functions, gas=Gas()))
    return path


def checked_candidates(harness: Harness, loops: Sequence[CallLoop]) -> dict[CallLoop, Candidate]:
    harness.report(f"Building {len(loops)} loops")
    kernels = list(dict.fromkeys(call.kernel for loop in loops for call in loop.calls))
    folder = harness.new_folder()
    assembly, source = write_kernels(folder, kernels), folder / "sequences.c"
    starts = [[loop.field.stored(*element.parts) for element in loop.start()] for loop in loops]
    source.write_text(
        render_template(
            "measure/sequences.c",
            kernels=kernels,
            loops=zip(loops, starts, strict=True),
            checked=_CHECKED_ITERATIONS,
        )
    )
    shared_object = harness.link(source, assembly)
    candidates = {
        loop: Candidate(
            loop.label,
            shared_object,
            f"loop{number}",
            operations=loop.operations,
            path=loop.calls[0].kernel.path,
        )
        for number, loop in enumerate(loops)
    }
    for loop, reported in zip(loops, harness.results(list(candidates.values())), strict=True):
        _check(loop, reported)
    return candidates


def _members(port: Port, slots: Sequence[Element]) -> list[Element]:
    """What a kernel reads through an argument that points to the first of these slots."""
    field = slots[0].field
    if port.kind == "flag":
        return [field(1)]
    if port.kind == "base":
        slots = [field(part) for element in slots for part in element.parts]
    return list(slots[: len(port.members)])


def _check(loop: CallLoop, reported: bytes) -> None:
    plan, degree = loop.field.plan, loop.field.degree
    slots, calls = loop.start(), loop.meaning or loop.calls
    bound = max(call.kernel.source.bound for call in loop.calls)
    bounds: dict[int, int] = {}  # of each slot that is written
    for call in [*calls] * _CHECKED_ITERATIONS:
        outputs, inputs = call.ports[: len(call.outputs)], call.ports[len(call.outputs) :]
        given = [member for port, slot in inputs for member in _members(port, slots[slot:])]
        written = [(port, slot + index) for port, slot in outputs for index in range(len(port.members))]
        results = evaluate(call.kernel.formula, given, Field.of(loop.field))
        for (port, slot), result in zip(written, results, strict=True):
            slots[slot], bounds[slot] = result, state_bound(plan) if port.is_loose else bound
    size = 8 * plan.limbs
    for slot, largest in bounds.items():
        for index, expected in enumerate(slots[slot].parts, slot * degree):
            stored = int.from_bytes(reported[index * size : (index + 1) * size], "little")
            if stored > largest or (stored - expected * plan.montgomery_r) % plan.prime:
                raise CheckError(f"{loop.label} computes a wrong result, so nothing was timed")
