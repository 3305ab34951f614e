"""Compiles the kernels and routines of one scalar path, by the passes of passes.py."""

from collections.abc import Mapping

from ecgen.compile import passes
from ecgen.compile.code import Compiled, CompiledFormula, CompiledRoutine, ScalarKernel
from ecgen.compile.definitions import FormulaKernel, KernelDefinition, RoutineDefinition
from ecgen.compile.shared import SharedKernels
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.machine.processor import Abi, Processor
from ecgen.targets.core.base import Target


class Compiler:
    """`lower` and `link` stop before the machine code, which `passes.finish` adds."""

    def __init__(self, prefix: str, target: Target, choices: Choices, abi: Abi | None = None) -> None:
        self.prefix = f"{prefix}_{target.tag}"
        self.target, self.choices, self.abi = target, choices, abi or Abi()
        self._shared: dict[FieldType, SharedKernels] = {}

    def compile(self, definition: KernelDefinition) -> ScalarKernel:
        """Runs every pass, on the kernel and on the shared kernels that it calls."""
        code = self.lower(definition)
        for kernel in (*(shared for shared in self.shared() if shared.symbol in code.callees), code):
            passes.finish(kernel)
        return code

    def lower(self, definition: KernelDefinition) -> ScalarKernel:
        start = (*self._start(definition), definition.field, definition.is_local)
        if isinstance(definition, FormulaKernel):
            field = definition.field
            shared = SharedKernels(
                f"{self.prefix}_{field.name}_shared", field, self.target, self.choices, self.abi
            )
            choices = self.target.with_defaults(self.choices, field, definition.key)
            callee = self._shared.setdefault(field, shared).get
            code: ScalarKernel = CompiledFormula(*start, definition, choices, callee)
        else:
            code = ScalarKernel(*start, definition, self.choices)
        passes.lower(code)
        return code

    def link(self, definition: RoutineDefinition, callees: Mapping[str, Compiled]) -> CompiledRoutine:
        """`callees` has the version of each operation that this path runs."""
        symbols = {operation: callee.symbol for operation, callee in callees.items()}
        saves = any(callee.contract.is_local for callee in callees.values())
        code = CompiledRoutine(*self._start(definition), definition, symbols, saves)
        passes.lower(code)
        return code

    def shared(self) -> list[ScalarKernel]:
        """The kernels that those lowered so far call."""
        return [kernel for group in self._shared.values() for kernel in group.kernels.values()]

    def _start(
        self, definition: KernelDefinition | RoutineDefinition
    ) -> tuple[str, Target, Processor | None, Abi, bool]:
        symbol = f"{self.prefix}_{definition.name}"
        return symbol, self.target, self.target.processor, self.abi, not definition.is_local
