"""Turns a formula's steps (formula/steps.py) into word operations. A step is inlined, or calls a shared kernel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ecgen.field.plan import FieldPlan
from ecgen.formula.steps import Program, Step
from ecgen.limb.core import opcodes
from ecgen.limb.core.builder import Builder, Style
from ecgen.limb.core.ir import Buffer, Claim, Kernel, Op, Parameter, WordPlace
from ecgen.limb.core.wide import Wide, read_input
from ecgen.limb.lower_step import lower_step
from ecgen.limb.reductions.choice import reduction_for

# Finds the kernel that all formulas share for such a step, given the bounds of the distinct values that it reads.
SharedKernels = Callable[[Step, Sequence[int]], Kernel]


@dataclass(frozen=True)
class Signature:
    """The parameters of a kernel, and where each input and output of its program lies."""

    parameters: tuple[Parameter, ...]
    inputs: tuple[WordPlace, ...]
    outputs: tuple[WordPlace, ...]
    kept: tuple[int, ...] = ()  # inputs that precede the outputs in a parameter, and stay as they are

    @classmethod
    def of(cls, parameters: Sequence[Parameter], part_words: int | None = None) -> "Signature":
        """Each parameter holds one value, or as many parts of `part_words` words as fit."""

        def places(role: str) -> tuple[WordPlace, ...]:
            chosen = (parameter for parameter in parameters if parameter.role == role)
            return tuple(
                WordPlace(parameter, index)
                for parameter in chosen
                for index in range(0, parameter.words or 1, part_words or parameter.words or 1)
            )

        return cls(tuple(parameters), places("input"), places("output"))


def lower(
    name: str,
    summary: str,
    program: Program,
    signature: Signature,
    plan: FieldPlan,
    style: Style,
    shared: SharedKernels | None = None,
    sums_are_calls: bool = False,
) -> Kernel:
    """Makes the kernel. With `shared`, its products are calls, and so are its other steps if `sums_are_calls`."""
    lowering = _ProgramLowering(program, signature, plan, style)
    for index, step in enumerate(program.steps, len(program.inputs)):
        can_call = step.reads and not lowering.by_value.intersection(step.reads)
        lowering.add_step(index, step, shared if can_call and (step.multiplies or sums_are_calls) else None)
    values = [*(program.values[output] for output in program.outputs), *program.inputs]
    largest: dict[str, int] = {}
    for place, value in zip(signature.outputs + signature.inputs, values, strict=True):
        largest[place.area.name] = max(value.bound, largest.get(place.area.name, 0))
    ops = tuple(lowering.finish())
    return Kernel(name, signature.parameters, ops, summary, tuple(largest.items()), rows=lowering.build.rows)


class _ProgramLowering:
    def __init__(self, program: Program, signature: Signature, plan: FieldPlan, style: Style) -> None:
        self.program, self.signature, self.plan = program, signature, plan
        self.planned = program.values
        self.build = Builder(style, plan.prime)
        self.reduction = reduction_for(plan)
        self.places = dict(enumerate(signature.inputs))  # of the values that lie in memory
        self.by_value = {index for index, place in self.places.items() if place.area.words == 0}
        self.written: set[WordPlace] = set()
        steps = enumerate(program.steps, len(program.inputs))
        self.last_reader = {read: index for index, step in steps for read in step.reads}
        self.last_reader |= dict.fromkeys(program.outputs, len(self.planned))
        names = [self.build.fresh_name(operand.name) for operand in program.inputs]
        self.build.claim(Claim(f"inputs {' '.join(names)}"))
        self.values = [self.read(index, name) for index, name in enumerate(names)]
        # Each input word, with its index in its parameter.
        self.input_words = {
            word: place.index + offset
            for place, value in zip(signature.inputs, self.values, strict=True)
            for offset, word in enumerate(value.words)
            if place.area.words
        }

    def read(self, index: int, name: str) -> Wide:
        return read_input(self.build, name, self.places[index], self.planned[index].bound)

    def add_step(self, index: int, step: Step, shared: SharedKernels | None) -> None:
        build = self.build
        name = build.stem = build.fresh_name(step.name)
        reads = [self.values[read] for read in step.reads]
        build.note(f"{name} = {step.describe([x.name for x in reads])}, {step.outcome(self.plan)}")
        if shared:
            self.values.append(self.call(index, step, name, shared))
        else:
            self.values.append(lower_step(build, self.reduction, step, reads, name))
        for output, place in zip(self.program.outputs, self.signature.outputs, strict=True):
            if output == index:
                self.return_value(index, place)

    def call(self, index: int, step: Step, name: str, shared: SharedKernels) -> Wide:
        """Stores the operands that are not yet in memory, and has the result written to its output if that is safe."""
        if step.kind == "product":  # one kernel then serves both orders
            step = replace(step, reads=tuple(sorted(step.reads, key=lambda read: self.planned[read].bound)))
        reads = list(dict.fromkeys(step.reads))
        callee = shared(step, [self.planned[read].bound for read in reads])
        for read, parameter in zip(reads, callee.parameters[1:], strict=True):
            if read not in self.places:
                words = max(self.plan.limbs, parameter.words)
                self.places[read] = WordPlace(Buffer(self.values[read].name, words))
                self.build.store_words(self.places[read], self.values[read].words, words)
        outputs = self.program.outputs
        if index in outputs and self.may_overwrite(
            place := self.signature.outputs[outputs.index(index)], index
        ):
            self.places[index] = place
            self.written.add(place)
        else:
            self.places[index] = WordPlace(Buffer(name, callee.parameters[0].words))
        places = tuple(self.places[value] for value in (index, *reads))
        arguments = " ".join(self.values[read].name for read in reads)
        self.build.ops.append(
            Op(opcodes.CALL, places=places, text=callee.name, claim=Claim(f"{name} {arguments}"))
        )
        return self.read(index, name)

    def may_overwrite(self, output: WordPlace, step: int) -> bool:
        """An output may be the same object as an input, so no later step may need an input word that lies there."""
        needed = (x for index, x in enumerate(self.values) if self.last_reader.get(index, 0) > step)
        indices = range(output.index, output.index + self.plan.limbs)
        return not any(self.input_words.get(word, -1) in indices for x in needed for word in x.words)

    def return_value(self, index: int, place: WordPlace) -> None:
        if place not in self.written:
            whole = len(self.signature.outputs) == 1
            self.build.store_words(
                place, self.values[index].words, place.area.words if whole else self.plan.limbs
            )
            self.written.add(place)

    def finish(self) -> list[Op]:
        for output, place in zip(self.program.outputs, self.signature.outputs, strict=True):
            self.return_value(output, place)
        names = (self.values[index].name for index in self.signature.kept + self.program.outputs)
        self.build.claim(Claim(f"outputs {' '.join(names)}"))
        return self.build.ops
