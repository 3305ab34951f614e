"""The kernels and routines that a Go package calls, in assembly for each architecture and as plain Go.

They are the C library's, with registers allocated again for Go's rules. Go calls each through a stub, its *entry*.
A *group* is as many of a batch's calls as a vector has lanes. The variable `level` ranks what the processor can run.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ecgen.compile.code import Compiled, CompiledLanes, CompiledRoutine
from ecgen.compile.passes import reallocated
from ecgen.graphs import reachable
from ecgen.library.compiled import CompiledLibrary
from ecgen.machine.code import MachineFunction
from ecgen.machine.processor import Abi
from ecgen.targets.core.base import Target
from ecgen.targets.core.vectors import VectorTarget
from ecgen.targets.go.dialect import Dialect, GoEntry
from ecgen.targets.go.signature import GoSignature
from ecgen.targets.source.go import GO
from ecgen.targets.source.kernel import print_kernel
from ecgen.targets.source.language import SourceCallee
from ecgen.targets.source.routine import print_routine


@dataclass(frozen=True)
class GoAssembly:
    """One architecture's share of the package. With no `targets`, the architecture runs plain Go."""

    dialect: Dialect
    targets: Sequence[Target] = ()  # the scalar ones, best first; the last may be the portable one
    vectors: Sequence[VectorTarget] = ()  # best first
    entries: Sequence[GoEntry] = ()
    functions: Mapping[str, MachineFunction] = field(default_factory=dict)  # by symbol
    bodies: Mapping[str, str] = field(default_factory=dict)  # their text

    @property
    def ends_in_go(self) -> bool:
        return any(target.processor is None for target in self.targets)

    @property
    def tests_processor(self) -> bool:
        return len(self.targets) + len(self.vectors) > 1

    @property
    def operations(self) -> set[str]:
        return {entry.operation for entry in self.entries}

    @property
    def level_of_lanes(self) -> int:
        """The least `level` at which every kernel for a batch's groups can run, or 0 if there is no such kernel."""
        repeating = (entry for entry in self.entries if entry.repeats)
        return max((min(map(self.level, entry.versions)) for entry in repeating), default=0)

    def level(self, target: Target) -> int:
        """The least value of the Go variable `level` at which the path runs. Plain Go runs anywhere."""
        return self.dialect.levels.get(target, 0)


def signatures_of(compiled: CompiledLibrary) -> dict[str, GoSignature]:
    """The signature of each operation that Go may call. One that only vector paths have also counts groups."""
    found = {}
    for operation, versions in compiled.operations.items():
        if versions:
            signature = _signature(next(iter(versions.values())))
            found[operation] = signature.repeated() if _only_in_lanes(versions) else signature
    return found


def _only_in_lanes(versions: Iterable[Target]) -> bool:
    return all(isinstance(target, VectorTarget) for target in versions)


def _signature(code: Compiled) -> GoSignature:
    return GoSignature.of(code.definition.routine if isinstance(code, CompiledRoutine) else code.kernel)


class GoCode:
    """The code of the operations that Go calls, with all that they call."""

    def __init__(
        self, compiled: CompiledLibrary, operations: Collection[str], keep_frame_pointer: bool
    ) -> None:
        self.compiled, self.keep_frame_pointer = compiled, keep_frame_pointer
        paths = (*compiled.targets, *compiled.vectors)
        self.by_symbol = {code.symbol: code for target in paths for code in compiled.of(target)}
        self.signatures = {
            name: x for name, x in sorted(signatures_of(compiled).items()) if name in operations
        }

        self.in_lanes = {name for name in self.signatures if _only_in_lanes(compiled.operations[name])}

    def _with_callees(self, roots: Iterable[str]) -> list[Compiled]:
        reached = reachable(roots, lambda symbol: self.by_symbol[symbol].callees)
        return [code for symbol, code in self.by_symbol.items() if symbol in reached]

    def assembly(self, dialect: Dialect) -> GoAssembly:
        branch = next((x for x in self.compiled.branches if x.architecture is dialect.architecture), None)
        if branch is None:
            return GoAssembly(dialect)
        paths = [target for target in (*branch.vectors, *branch.targets) if target.processor]
        entries = [self._entry(operation, paths) for operation in self.signatures]
        entries = [entry for entry in entries if entry.versions]
        abi = dialect.abi(self.keep_frame_pointer)
        kept = self._with_callees(symbol for entry in entries for symbol in entry.versions.values())
        functions = {code.symbol: _function(code, dialect, abi) for code in kept}
        vectors = [target for target in branch.vectors if any(target in entry.versions for entry in entries)]
        bodies = {symbol: dialect.body(function) for symbol, function in functions.items()}
        return GoAssembly(dialect, branch.targets, vectors, entries, functions, bodies)

    def _entry(self, operation: str, paths: Sequence[Target]) -> GoEntry:
        """As in C, an entry clears the stack and registers, unless the operation is a single one on field elements."""
        versions = self.compiled.operations[operation]
        is_kernel = not any(isinstance(code, CompiledRoutine) for code in versions.values())
        symbols = {target: versions[target].symbol for target in paths if target in versions}
        is_single = is_kernel and operation.startswith(("fe_", "fe2_"))
        return GoEntry(
            operation, self.signatures[operation], symbols, not is_single, operation in self.in_lanes
        )

    def plain(self) -> list[str]:
        """The Go source of each operation on the portable path. The operation NAME is the function plain_NAME."""
        target = self.compiled.portable
        if target is None:
            return []
        operations = (name for name in self.signatures if name not in self.in_lanes)
        kept = self._with_callees(self.compiled.operations[name][target].symbol for name in operations)

        def callee(symbol: str) -> SourceCallee:
            name = "plain_" + symbol.removeprefix(f"{self.compiled.name}_{target.tag}_")
            return SourceCallee(name, _signature(self.by_symbol[symbol]).types)

        def text(code: Compiled) -> str:
            name = callee(code.symbol).name
            if isinstance(code, CompiledRoutine):
                return print_routine(
                    GO, code.definition.routine, name, lambda op: callee(code.symbols[op])
                ).text
            return print_kernel(GO, code.kernel, name, callee).text

        return list(map(text, kept))


def _function(code: Compiled, dialect: Dialect, abi: Abi) -> MachineFunction:
    processor = dialect.processor(code.target)
    registers = list(map(dialect.register, processor.registers.arguments))
    heading = replace(code.contract, is_shared=False, is_local=False).heading(registers)
    if not isinstance(code, CompiledLanes):
        return reallocated(code, processor, abi, heading)
    return dialect.adapted(reallocated(code, code.vectors, Abi(), heading))
