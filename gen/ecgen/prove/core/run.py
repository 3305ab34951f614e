"""Runs one routine (tracer.py) with its counters as numbers. A callee is not run: its specification stands in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import AssemblyFunction, NotProved, ParsedInstruction, ParsedLabel, at_line
from ecgen.prove.core.memory import Pointer
from ecgen.prove.core.specification import Specification
from ecgen.prove.core.trace import Trace
from ecgen.prove.core.tracer import Tracer

MOST_INSTRUCTIONS = 4_000_000  # that one run may take


@dataclass(frozen=True)
class Callee:
    """A function as its callers see it."""

    operation: str
    specification: Specification
    is_exported: bool


@dataclass(frozen=True)
class Starter:
    """Starts runs of one routine. They assume that the stack pointer on entry is `entry`, modulo 64."""

    function: AssemblyFunction
    setting: Setting
    callee: Callable[[str], Callee]  # by symbol; it refuses one that may not be called
    entry: int
    reached: set[int] = field(default_factory=set)  # the positions of the instructions that any run executed
    tracers: list[Tracer] = field(default_factory=list)  # of the runs so far

    @property
    def must_probe(self) -> bool:
        return self.setting.abi.has_guard_page  # so a large frame must touch each of its pages in turn

    def start(self, tracer: Tracer) -> "Run":
        self.tracers.append(tracer)
        return Run(self, tracer)


class Run:
    """One run of a routine. It adds the position of each instruction that it executes to `reached`."""

    def __init__(self, starter: Starter, tracer: Tracer) -> None:
        self.starter, self.reached, self.tracer = starter, starter.reached, tracer
        self.stepper = starter.setting.path.stepper(tracer, starter.setting.abi)
        self.position = 0  # of the instruction that is running
        self.instructions: list[ParsedInstruction] = []
        self.labels: dict[str, int] = {}
        for item in starter.function.body:
            if isinstance(item, ParsedLabel):
                self.labels[item.name] = len(self.instructions)
            elif isinstance(item, ParsedInstruction):
                self.instructions.append(item)

    def trace(self) -> Trace:
        for _ in self.jumps():
            pass
        return self.finish()

    def jumps(self) -> Iterator[int]:
        """Runs up to the last instruction, and pauses at the target of each jump."""
        position, last, stepper = 0, len(self.instructions) - 1, self.stepper
        for _ in range(MOST_INSTRUCTIONS):
            self.reached.add(position)
            if position == last:
                return
            self.position, instruction, label = position, self.instructions[position], None
            try:
                if symbol := stepper.callee(instruction):
                    self.call(self.starter.callee(symbol), instruction.line)
                else:
                    label = stepper.execute(instruction)
            except NotProved as failure:
                raise NotProved(failure.reason, instruction.line) from None
            if label is None:
                position += 1
            elif label in self.labels:
                position = self.labels[label]
                yield position
            else:
                raise NotProved("it jumps out of the routine", instruction.line)
        raise NotProved(f"it has not ended after {MOST_INSTRUCTIONS} instructions")

    def call(self, callee: Callee, line: int) -> None:
        passed, stacked = self.stepper.arguments(len(callee.specification.passed))
        result = self.tracer.call(callee.operation, callee.specification, passed, stacked, line)
        self.stepper.resume(callee.is_exported, result)

    def finish(self) -> Trace:
        tracer, last = self.tracer, self.instructions[-1]
        with at_line(last.line):
            self.stepper.leave(last, self.starter.setting.is_exported)
            tracer.areas.written.clear()  # what follows are no loads of the routine's
            outputs = [
                part
                for argument in tracer.arguments
                if argument.role != "input"
                for part in tracer.read(
                    Pointer(argument, 0) if argument.size else self.stepper.result(), argument
                )
            ]
        return Trace(tracer.inputs, tracer.calls, outputs)
