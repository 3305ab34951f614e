"""What a library's functions are made from. A definition costs nothing until it is compiled for a `Target`.

A *kernel* is straight-line arithmetic. A *routine* is loops and branches on public counts, around calls of kernels.
A *path* is a library's code for one target. Only routines call what `is_local`, so its code saves no register.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ecgen.field.plan import FieldType
from ecgen.formula.graph import Formula
from ecgen.formula.state import state_bound
from ecgen.formula.steps import Program
from ecgen.lanes.ir import Vector
from ecgen.lanes.numbers import Hint
from ecgen.limb.core.builder import Style
from ecgen.limb.core.ir import Kernel, Parameter, WordPlace
from ecgen.limb.lower import Signature
from ecgen.machine.vectors import Resident
from ecgen.routine.ir import Routine
from ecgen.statements.lanes import LaneLayout
from ecgen.statements.operations import RoutineStatement
from ecgen.targets.core.base import KernelKey, Target
from ecgen.targets.core.vectors import VectorUnit


@dataclass(frozen=True)
class FormulaKernel:
    """Its parameters point to the formula's outputs and inputs. A loop's body takes its state and a secret bit instead.

    A script is proved against its own operations. Any other formula is an operation of the field, as `fe_mul` is,
    and is proved against what the prover knows by that name.
    """

    name: str
    summary: str
    formula: Formula
    field: FieldType
    is_script: bool = True
    parameter_names: tuple[str, ...] = ()  # where they are not the formula's own
    is_local: bool = False
    is_compact: bool = False  # whether its size counts for more than its speed

    @property
    def bound(self) -> int:
        """The largest stored value of its inputs and outputs."""
        return state_bound(self.field.plan) if self.formula.state else self.field.plan.bound

    @property
    def key(self) -> KernelKey:
        """Finds the kernel's tuned defaults. Scripts that differ only in their constants have one key."""
        if not self.is_script:
            return KernelKey(self.name.removeprefix(f"{self.field.name}_"))
        graph = repr([(operation.kind, operation.args) for operation in self.formula.operations])
        return KernelKey(self.name, hashlib.sha256(graph.encode()).hexdigest()[:6])

    def signature(self) -> Signature:
        formula, limbs = self.formula, self.field.plan.limbs
        words, outputs = limbs * self.field.degree, len(formula.outputs)
        if formula.state:
            state, bit = (
                Parameter("state", formula.state.elements * words, "both"),
                Parameter("bit", 0, "input"),
            )
            places = tuple(WordPlace(state, index) for index in range(0, state.words, limbs))
            # The outputs replace the last elements of the state, and those before them stay as they are.
            kept = len(places) - outputs * self.field.degree
            return Signature((state, bit), (*places, WordPlace(bit)), places[kept:], tuple(range(kept)))
        ports = (*formula.output_ports, *formula.input_ports)
        names = self.parameter_names or (port.name for port in ports)
        sizes = {"element": words, "base": limbs, "flag": 0}
        parameters = [
            Parameter(
                name,
                sizes[port.kind] * len(port.members),
                "output" if i < len(formula.output_ports) else "input",
            )
            for i, (name, port) in enumerate(zip(names, ports, strict=True))
        ]
        return Signature.of(parameters, limbs)


@dataclass(frozen=True)
class ProgramKernel:
    """Steps on the stored integers themselves, which no formula can express: a conversion from Montgomery form."""

    name: str
    summary: str
    program: Program
    parameters: tuple[Parameter, ...]
    field: FieldType
    is_local: bool = False


@dataclass(frozen=True)
class LaneCode:
    """A kernel in vector operations, which are all reached from its `stores`."""

    summary: str
    unit: VectorUnit
    parameters: tuple[Parameter, ...]
    stores: Sequence[Vector]
    remarks: tuple[str, ...] = ()
    is_step: bool = False  # of a loop, and so worth scheduling
    # A loop's last kernel clears every vector register. "pause" only lets the C that may follow run at full speed.
    ending: Literal["clear", "pause"] | None = None
    hints: Sequence[Hint] = ()  # for the prover
    resident: Resident | None = None  # the loop's state, if that stays in registers between kernels


@dataclass(frozen=True)
class LaneKernel:
    """A kernel for one vector path. `layouts` tells the prover how its limbs lie, and `script` what it computes."""

    name: str
    target: Target
    code: LaneCode
    layouts: Mapping[str, LaneLayout]  # by the name under which the manifest lists each
    script: FormulaKernel | None
    field: FieldType
    is_local: bool = False


@dataclass(frozen=True)
class WordKernel:
    """A kernel that is no formula. `make` builds its word operations from its symbol and the target's style."""

    name: str
    make: Callable[[str, Style], Kernel]
    field: FieldType | None = None
    is_local: bool = False
    in_lanes: Callable[[VectorUnit], LaneCode] | None = None  # the same for a vector path that scans tables


@dataclass(frozen=True, eq=False)
class RoutineDefinition:
    """`statement` goes into the manifest, for a specification that its name does not settle."""

    name: str
    routine: Routine
    field: FieldType | None = None
    statement: RoutineStatement | None = None
    is_whole: bool = True  # whether its proof covers all that its contract says
    is_local: bool = False
    needs_vectors: bool = False  # whether only a vector path has it
    packed: Sequence[Routine] = ()  # variants, best first, for the vector paths that have their callees

    @property
    def summary(self) -> str:
        return self.routine.summary

    @property
    def callees(self) -> tuple[str, ...]:
        return tuple(callee for version in (self.routine, *self.packed) for callee in version.callees)


KernelDefinition = FormulaKernel | ProgramKernel | WordKernel
Definition = KernelDefinition | RoutineDefinition | LaneKernel
