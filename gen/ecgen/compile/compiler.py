"""Compiles the kernels and routines (see definitions.py) for one target without vectors, by the passes of passes.py."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from ecgen.compile import passes
from ecgen.compile.code import Compiled, CompiledFormula, CompiledRoutine, ScalarKernel
from ecgen.compile.definitions import FormulaKernel, KernelDefinition, ProgramKernel, RoutineDefinition
from ecgen.field.plan import FieldPlan, FieldType
from ecgen.field.shape import word_count
from ecgen.formula.choices import Choices
from ecgen.formula.steps import Operand, Program, Step
from ecgen.limb.core.ir import Kernel, Parameter
from ecgen.machine.processor import Abi, Processor
from ecgen.targets.core.base import KernelKey, Target


class Compiler:
    """`lower` and `link` stop before the machine code, which `passes.finish` adds."""

    def __init__(self, prefix: str, target: Target, choices: Choices, abi: Abi | None = None) -> None:
        self.prefix = f"{prefix}_{target.tag}"
        self.target, self.choices, self.abi = target, choices, abi or Abi()
        self._shared: dict[FieldType, dict[Program, ScalarKernel]] = {}

    def compile(self, definition: KernelDefinition) -> ScalarKernel:
        """Runs every pass, on the kernel and on the shared kernels that it calls."""
        code = self.lower(definition)
        for kernel in (*(shared for shared in self.shared() if shared.symbol in code.callees), code):
            passes.finish(kernel)
        return code

    def lower(self, definition: KernelDefinition) -> ScalarKernel:
        start = (*self._start(definition), definition.field, definition.is_local)
        if isinstance(definition, FormulaKernel):
            self._shared.setdefault(definition.field, {})
            choices = self.target.with_defaults(self.choices, definition.field, definition.key)
            callee = partial(self._shared_kernel, definition.field)
            code: ScalarKernel = CompiledFormula(*start, definition, choices, callee)
        else:
            code = ScalarKernel(*start, definition, self.choices)
        passes.lower(code)
        return code

    def link(self, definition: RoutineDefinition, callees: Mapping[str, Compiled]) -> CompiledRoutine:
        """Lowers a routine. `callees` has the code that this target runs for each name that the routine calls."""
        symbols = {operation: callee.symbol for operation, callee in callees.items()}
        saves = any(callee.contract.is_local for callee in callees.values())
        code = CompiledRoutine(*self._start(definition), definition, symbols, saves)
        passes.lower(code)
        return code

    def shared(self) -> list[ScalarKernel]:
        """The kernels for a single product or sum, which the formulas lowered so far call rather than inline."""
        return [kernel for group in self._shared.values() for kernel in group.values()]

    def _shared_kernel(self, field: FieldType, step: Step, bounds: Sequence[int]) -> Kernel:
        """The kernel that long formulas call for this product or sum. `bounds` has one for each distinct operand."""
        distinct, kernels = list(dict.fromkeys(step.reads)), self._shared[field]
        if step.kind == "product":
            bounds = _widened(field.plan, bounds)
        inputs = tuple(Operand("abcde"[i], bound) for i, bound in enumerate(bounds))
        single = replace(step, name="r", reads=tuple(distinct.index(read) for read in step.reads))
        program = Program(inputs, (single,), (len(inputs),))
        if program not in kernels:
            kernels[program] = self._lower_shared(field, program, len(kernels))
        return kernels[program].kernel

    def _lower_shared(self, field: FieldType, program: Program, number: int) -> ScalarKernel:
        (step,), target = program.steps, self.target
        output = Parameter("r", max(field.plan.limbs, word_count(step.bound)), "output")
        inputs = [Parameter(x.name, word_count(x.bound) or 1, "input") for x in program.inputs]
        kind = "square" if step.kind == "product" and len(inputs) == 1 else step.kind
        summary = "r = " + step.describe([program.inputs[read].name for read in step.reads])
        symbol = f"{self.prefix}_{field.name}_shared_{kind}{number}"
        definition = ProgramKernel(symbol, summary, program, (output, *inputs), field)
        key = KernelKey("sqr" if kind == "square" else "mul")
        choices = target.with_defaults(self.choices, replace(field, degree=1), key)
        code = ScalarKernel(
            symbol, target, target.processor, self.abi, False, field, False, definition, choices
        )
        passes.lower(code)
        return code

    def _start(
        self, definition: KernelDefinition | RoutineDefinition
    ) -> tuple[str, Target, Processor | None, Abi, bool]:
        symbol = f"{self.prefix}_{definition.name}"
        return symbol, self.target, self.target.processor, self.abi, not definition.is_local


def _widened(plan: FieldPlan, bounds: Sequence[int]) -> Sequence[int]:
    """Factors' bounds, raised as far as costs nothing, so that few kernels serve all products and stay in the cache.

    Where elements are fully reduced, the usual pair is an element and an unreduced sum.
    """
    reduced, even = plan.lazy_bound, math.isqrt(plan.product_limit)
    uneven = min(plan.capacity, plan.product_limit // reduced)
    if len(bounds) == 2 and bounds[0] <= reduced < plan.prime and bounds[1] <= uneven:
        return reduced, uneven
    return [even] * len(bounds) if max(bounds) <= even else bounds
