"""The kernels that long formulas call for their products and sums: one for each distinct step, shared by a path."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ecgen.compile import passes
from ecgen.compile.code import ScalarKernel
from ecgen.compile.definitions import ProgramKernel
from ecgen.field.plan import FieldPlan, FieldType
from ecgen.field.shape import word_count
from ecgen.formula.choices import Choices
from ecgen.formula.steps import Operand, Program, Step
from ecgen.limb.core.ir import Kernel, Parameter
from ecgen.machine.processor import Abi
from ecgen.targets.core.base import KernelKey, Target


@dataclass(frozen=True)
class SharedKernels:
    prefix: str
    field: FieldType
    target: Target
    choices: Choices
    abi: Abi
    kernels: dict[Program, ScalarKernel] = dataclasses.field(default_factory=dict)

    def get(self, step: Step, bounds: Sequence[int]) -> Kernel:
        """`bounds` are those of the distinct values that the step reads."""
        distinct = list(dict.fromkeys(step.reads))
        if step.kind == "product":
            bounds = _widened(self.field.plan, bounds)
        inputs = tuple(Operand("abcde"[i], bound) for i, bound in enumerate(bounds))
        single = replace(step, name="r", reads=tuple(distinct.index(read) for read in step.reads))
        program = Program(inputs, (single,), (len(inputs),))
        if program not in self.kernels:
            self.kernels[program] = self._lowered(program, single)
        return self.kernels[program].kernel

    def _lowered(self, program: Program, step: Step) -> ScalarKernel:
        field, target = self.field, self.target
        output = Parameter("r", max(field.plan.limbs, word_count(step.bound)), "output")
        inputs = [Parameter(x.name, word_count(x.bound) or 1, "input") for x in program.inputs]
        kind = "square" if step.kind == "product" and len(inputs) == 1 else step.kind
        summary = "r = " + step.describe([program.inputs[read].name for read in step.reads])
        symbol = f"{self.prefix}_{kind}{len(self.kernels)}"
        definition = ProgramKernel(symbol, summary, program, (output, *inputs), field)
        key = KernelKey("sqr" if kind == "square" else "mul")
        choices = target.with_defaults(self.choices, replace(field, degree=1), key)
        code = ScalarKernel(
            symbol, target, target.processor, self.abi, False, field, False, definition, choices
        )
        passes.lower(code)
        return code


def _widened(plan: FieldPlan, bounds: Sequence[int]) -> Sequence[int]:
    """Factors' bounds, raised as far as costs nothing, so that few kernels serve all products and stay in the cache.

    Where elements are fully reduced, the usual pair is an element and an unreduced sum.
    """
    reduced, even = plan.lazy_bound, math.isqrt(plan.product_limit)
    uneven = min(plan.capacity, plan.product_limit // reduced)
    if len(bounds) == 2 and bounds[0] <= reduced < plan.prime and bounds[1] <= uneven:
        return reduced, uneven
    return [even] * len(bounds) if max(bounds) <= even else bounds
