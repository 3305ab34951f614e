"""Collects the definitions of a library's kernels and routines. library/compiled.py turns them into code."""

from collections.abc import Iterable, Sequence

from ecgen.compile.definitions import Definition, FormulaKernel, RoutineDefinition
from ecgen.field.plan import FieldType
from ecgen.formula.graph import Formula
from ecgen.library.core.api import c_names
from ecgen.targets.core.vectors import VectorTarget


class KernelSet:
    """The definitions by name. A *kernel* is code without branches, and a *routine* has loops and calls."""

    def __init__(self, vector_paths: Sequence[VectorTarget] = ()) -> None:
        self.vector_paths = vector_paths
        self.operations: dict[str, Definition] = {}
        # By loop: which vector paths it takes, and why.
        self.lane_verdicts: dict[str, dict[str, object]] = {}

    def add(self, definition: Definition) -> None:
        self.operations[definition.name] = definition

    def with_callees(self, names: Iterable[str]) -> list[str]:
        """These operations and all that they call. Each routine comes after its callees."""
        found: dict[str, None] = {}
        for name in names:
            if isinstance(definition := self.operations[name], RoutineDefinition) and name not in found:
                found |= dict.fromkeys(self.with_callees(definition.callees))
            found[name] = None
        return list(found)

    def tables_of(self, name: str) -> list[str]:
        """The names of the constant tables that a routine is passed after its public function's arguments."""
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

    def add_script(
        self, name: str, summary: str, formula: Formula, field: FieldType, is_local: bool = False
    ) -> None:
        """Adds a kernel that is proved against the formula's own operations."""
        names = c_names([port.name for port in (*formula.output_ports, *formula.input_ports)])
        self.add(FormulaKernel(name, summary, formula, field, True, tuple(names), is_local))
