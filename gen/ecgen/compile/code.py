"""A kernel or routine (see definitions.py) while it is compiled. The passes fill in its `init=False` fields in turn."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ecgen.compile.contract import Contract
from ecgen.compile.definitions import FormulaKernel, KernelDefinition, LaneCode, RoutineDefinition
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.formula.dag import Dag
from ecgen.formula.steps import Program
from ecgen.lanes.ir import Vector
from ecgen.lanes.scheduling import Pipes
from ecgen.limb.core.ir import Kernel
from ecgen.limb.lower import SharedKernels
from ecgen.machine.code import Body, MachineFunction
from ecgen.machine.processor import Abi, Processor
from ecgen.machine.vectors import VectorProcessor
from ecgen.targets.core.base import Target
from ecgen.targets.core.vectors import VectorTarget
from ecgen.targets.source.c import C
from ecgen.targets.source.function import Prototype, SourceFunction
from ecgen.targets.source.kernel import kernel_prototype
from ecgen.targets.source.routine import routine_prototype


@dataclass(eq=False, repr=False)
class PathCode:
    symbol: str
    target: Target
    processor: Processor | None  # without one, it is printed as C
    abi: Abi
    is_global: bool  # whether it keeps the calling convention; if not, only ecgen's own code may call it
    contract: Contract = dataclasses.field(init=False)
    heading: Sequence[str] = dataclasses.field(init=False)  # the comment above its assembly
    body: Body = dataclasses.field(init=False)
    function: MachineFunction = dataclasses.field(init=False)
    in_c: SourceFunction = dataclasses.field(init=False)


@dataclass(eq=False, repr=False)
class CompiledKernel(PathCode):
    field: FieldType | None
    is_local: bool  # whether only routines call it
    kernel: Kernel = dataclasses.field(init=False)

    @property
    def callees(self) -> Collection[str]:
        return self.kernel.callees

    @property
    def prototype(self) -> Prototype:
        return kernel_prototype(C, self.kernel)


@dataclass(eq=False, repr=False)
class ScalarKernel(CompiledKernel):
    definition: KernelDefinition
    choices: Choices


@dataclass(eq=False, repr=False)
class CompiledFormula(ScalarKernel):
    definition: FormulaKernel
    shared_kernel: SharedKernels | None = None  # planning alone needs none
    dag: Dag = dataclasses.field(init=False)
    program: Program = dataclasses.field(init=False)
    fused_instructions: float = dataclasses.field(init=False)  # an estimate, from the products alone
    is_fused: bool = dataclasses.field(init=False)  # whether it is one run of code, with no calls in it


@dataclass(eq=False, repr=False)
class CompiledLanes(CompiledKernel):
    target: VectorTarget
    definition: LaneCode
    vectors: VectorProcessor
    pipes: Pipes | None
    order: Sequence[Vector] = dataclasses.field(init=False)  # its vector operations, as they will run


@dataclass(eq=False, repr=False)
class CompiledRoutine(PathCode):
    definition: RoutineDefinition
    symbols: Mapping[str, str]  # of its callees, by operation
    saves_registers: bool  # whether some callee saves none, so that the routine must do it for its own caller

    @property
    def callees(self) -> Collection[str]:
        return frozenset(self.symbols.values())

    @property
    def prototype(self) -> Prototype:
        return routine_prototype(C, self.definition.routine)


Compiled = CompiledKernel | CompiledRoutine
