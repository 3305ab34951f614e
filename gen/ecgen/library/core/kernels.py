"""Collects the definitions of a library's kernels and routines. library/compiled.py turns them into code."""

from collections.abc import Callable, Iterable, Sequence

from ecgen.compile.definitions import Definition, FormulaKernel, ProgramKernel, RoutineDefinition, WordKernel
from ecgen.field.plan import FieldType
from ecgen.formula.graph import Formula
from ecgen.formula.steps import Program
from ecgen.library.core.api import c_names
from ecgen.limb.core.builder import Style
from ecgen.limb.core.ir import Kernel, Parameter
from ecgen.routine.ir import Routine
from ecgen.statements.operations import RoutineStatement
from ecgen.targets.core.vectors import VectorTarget


class KernelSet:
    """The definitions by name, in `operations`.
    A kernel is code without branches, and a routine has loops and calls."""

    def __init__(self, vector_paths: Sequence[VectorTarget] = ()) -> None:
        self.vector_paths = vector_paths
        self.operations: dict[str, Definition] = {}
        # By loop: which vector paths it takes, and why.
        self.lane_verdicts: dict[str, dict[str, object]] = {}

    def add(self, definition: Definition) -> None:
        self.operations[definition.name] = definition

    def add_words(
        self, name: str, make: Callable[[str, Style], Kernel], field: FieldType | None = None
    ) -> None:
        self.add(WordKernel(name, make, field))

    def add_program(
        self, name: str, summary: str, program: Program, parameters: Sequence[Parameter], field: FieldType
    ) -> None:
        self.add(ProgramKernel(name, summary, program, tuple(parameters), field))

    def add_routine(
        self,
        name: str,
        routine: Routine,
        field: FieldType,
        statement: RoutineStatement | None = None,
        is_whole: bool = True,
    ) -> None:
        self.add(RoutineDefinition(name, routine, field, statement, is_whole))

    def with_callees(self, names: Iterable[str]) -> list[str]:
        """These operations and all that they call. Each routine comes after its callees."""
        found: dict[str, None] = {}
        for name in names:
            if isinstance(definition := self.operations[name], RoutineDefinition) and name not in found:
                found |= dict.fromkeys(self.with_callees(definition.callees))
            found[name] = None
        return list(found)

    def tables_of(self, name: str) -> list[str]:
        """The names of the constants that a routine takes after the arguments of its function."""
        definition = self.operations.get(name)
        return (
            [table.name for table in definition.routine.tables]
            if isinstance(definition, RoutineDefinition)
            else []
        )

    def proves(self, name: str) -> bool:
        """Whether the public function of this name is one kernel or routine, and all of its contract is proved."""
        definition = self.operations.get(name)
        return definition.is_whole if isinstance(definition, RoutineDefinition) else definition is not None

    def add_script(self, formula: Formula, field: FieldType, summary: str, name: str = "") -> None:
        """Adds a kernel that is proved against the formula's own operations. By default it takes the formula's name."""
        self.add(
            FormulaKernel(name or formula.name, summary, formula, field, True, _parameter_names(formula))
        )

    def add_formula(self, name: str, formula: Formula, field: FieldType, summary: str) -> None:
        self.add(FormulaKernel(name, summary, formula, field, False, _parameter_names(formula)))


def _parameter_names(formula: Formula) -> tuple[str, ...]:
    return tuple(c_names([port.name for port in (*formula.output_ports, *formula.input_ports)]))
