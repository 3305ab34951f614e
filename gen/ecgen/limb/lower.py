"""Lowers a planned formula to a kernel: fused, or with some steps as calls to shared kernels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ecgen.field.plan import FieldPlan
from ecgen.field.shape import word_count
from ecgen.formula.steps import Operand, Program, Step
from ecgen.limb.builder import Builder
from ecgen.limb.chains import at
from ecgen.limb.ir import Buffer, Claim, Kernel, Op, Parameter, Place, Style, Value
from ecgen.limb.lower_step import lower_step
from ecgen.limb.reductions.choice import reduction_for
from ecgen.limb.schedule import schedule
from ecgen.limb.wide import Wide


@dataclass(frozen=True)
class Signature:
    """The parameters of a kernel, and where each input and output of its program lies."""

    parameters: tuple[Parameter, ...]
    inputs: tuple[Place, ...]
    outputs: tuple[Place, ...]
    kept: tuple[int, ...] = ()  # inputs that precede the outputs in a parameter, and stay as they are

    @classmethod
    def of(cls, parameters: Sequence[Parameter], part_words: int | None = None) -> "Signature":
        """Each parameter holds one value, or as many parts of `part_words` words as fit."""

        def places(role: str) -> tuple[Place, ...]:
            chosen = (parameter for parameter in parameters if parameter.role == role)
            return tuple(
                Place(parameter, index)
                for parameter in chosen
                for index in range(0, parameter.words or 1, part_words or parameter.words or 1)
            )

        return cls(tuple(parameters), places("input"), places("output"))


class SharedKernels:
    """The kernels that a path's formulas call, one for each distinct step."""

    def __init__(self, prefix: str, plan: FieldPlan, product_style: Style, square_style: Style) -> None:
        self.prefix, self.plan = prefix, plan
        self.product_style, self.square_style = product_style, square_style
        self.kernels: dict[Program, Kernel] = {}

    def get(self, step: Step, bounds: Sequence[int]) -> Kernel:
        """`bounds` are those of the distinct values that the step reads."""
        distinct = list(dict.fromkeys(step.reads))
        usual = math.isqrt(self.plan.product_limit)
        if step.kind == "product" and max(bounds) <= usual:
            bounds = [usual] * len(bounds)
        inputs = tuple(Operand("abcde"[i], bound) for i, bound in enumerate(bounds))
        single = replace(step, name="r", reads=tuple(distinct.index(read) for read in step.reads))
        program = Program(inputs, (single,), (len(inputs),))
        if program not in self.kernels:
            self.kernels[program] = self._lower(program, single)
        return self.kernels[program]

    def _lower(self, program: Program, step: Step) -> Kernel:
        output = Parameter("r", max(self.plan.limbs, word_count(step.bound)), "output")
        inputs = [Parameter(x.name, word_count(x.bound) or 1, "input") for x in program.inputs]
        kind = "square" if step.kind == "product" and len(inputs) == 1 else step.kind
        summary = "r = " + step.describe([program.inputs[read].name for read in step.reads])
        name = f"{self.prefix}_{kind}{len(self.kernels)}"
        style = self.square_style if kind == "square" else self.product_style
        kernel = lower(name, summary, program, Signature.of([output, *inputs]), self.plan, style)
        return replace(kernel, shared=True)


def lower(
    name: str,
    summary: str,
    program: Program,
    signature: Signature,
    plan: FieldPlan,
    style: Style,
    shared: SharedKernels | None = None,
    is_call: Callable[[Step], bool] = lambda _step: False,
) -> Kernel:
    lowering = _Lowering(program, signature, plan, style)
    for index, step in enumerate(program.steps, len(program.inputs)):
        calls = is_call(step) and step.reads and not lowering.by_value.intersection(step.reads)
        lowering.add_step(index, step, shared if calls else None)
    values = [*(program.values[output] for output in program.outputs), *program.inputs]
    largest: dict[str, int] = {}
    for place, value in zip(signature.outputs + signature.inputs, values, strict=True):
        largest[place.area.name] = max(value.bound, largest.get(place.area.name, 0))
    ops = schedule(lowering.finish(), early_stores=style.stores == "early")
    return Kernel(name, signature.parameters, ops, summary, tuple(largest.items()), rows=lowering.build.rows)


class _Lowering:
    def __init__(self, program: Program, signature: Signature, plan: FieldPlan, style: Style) -> None:
        self.program, self.signature, self.plan = program, signature, plan
        self.planned = program.values
        self.build = Builder(style, plan.prime)
        self.reduction = reduction_for(plan)
        self.places = dict(enumerate(signature.inputs))  # of the values that lie in memory
        self.by_value = {index for index, place in self.places.items() if place.area.words == 0}
        self.written: set[Place] = set()
        first = len(program.inputs)
        self.last_input_read = max(
            [
                index
                for index, step in enumerate(program.steps, first)
                if min(step.reads, default=first) < first
            ]
            + [len(self.planned) for output in program.outputs if output < first],
            default=0,
        )
        names = [self.build.fresh_name(operand.name) for operand in program.inputs]
        self.build.claim(Claim(f"inputs {' '.join(names)}"))
        self.values = [self.read(index, name) for index, name in enumerate(names)]

    def read(self, index: int, name: str) -> Wide:
        place, bound = self.places[index], self.planned[index].bound
        words: tuple[Value, ...]
        if isinstance(place.area, Parameter) and place.area.words == 0:
            words = (place.area.value,)
        else:
            words = tuple(self.build.load(place + i) for i in range(word_count(bound)))
        self.build.claim(Claim("", name, words, implicit=True))
        return Wide(words, 0, bound, name)

    def write(self, place: Place, x: Wide, words: int) -> None:
        for i in range(words):
            self.build.store(place + i, at(x.words, i))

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
        reads = list(dict.fromkeys(step.reads))
        callee = shared.get(step, [self.planned[read].bound for read in reads])
        for read, parameter in zip(reads, callee.parameters[1:], strict=True):
            if read not in self.places:
                words = max(self.plan.limbs, parameter.words)
                self.places[read] = Place(Buffer(self.values[read].name, words))
                self.write(self.places[read], self.values[read], words)
        # An output may be the same object as an input, so it is written only once they have all been read.
        if index in self.program.outputs and index >= self.last_input_read:
            self.places[index] = self.signature.outputs[self.program.outputs.index(index)]
            self.written.add(self.places[index])
        else:
            self.places[index] = Place(Buffer(name, callee.parameters[0].words))
        places = tuple(self.places[each] for each in (index, *reads))
        arguments = " ".join(self.values[read].name for read in reads)
        self.build.ops.append(Op("call", places=places, text=callee.name, claim=Claim(f"{name} {arguments}")))
        return self.read(index, name)

    def return_value(self, index: int, place: Place) -> None:
        if place not in self.written:
            whole = len(self.signature.outputs) == 1
            self.write(place, self.values[index], place.area.words if whole else self.plan.limbs)
            self.written.add(place)

    def finish(self) -> list[Op]:
        for output, place in zip(self.program.outputs, self.signature.outputs, strict=True):
            self.return_value(output, place)
        names = (self.values[index].name for index in self.signature.kept + self.program.outputs)
        self.build.claim(Claim(f"outputs {' '.join(names)}"))
        return self.build.ops
