"""A library's kernels and routines on each path, and the paths that a build for each architecture chooses from.

A *path* is the code for one instruction set. An *operation*, such as fe_mul, has at most one version on each path.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ecgen.compile import passes
from ecgen.compile.code import Compiled, CompiledRoutine
from ecgen.compile.compiler import Compiler
from ecgen.compile.definitions import Definition, LaneKernel, RoutineDefinition
from ecgen.compile.lanes import VectorCompiler
from ecgen.formula.choices import Choices
from ecgen.machine.code import MachineFunction, stack_depth
from ecgen.machine.processor import Abi
from ecgen.parallel import results_of
from ecgen.targets.core.base import Architecture, ListedFunction, Listing, Target
from ecgen.targets.core.constant_names import ConstantNames
from ecgen.targets.core.vectors import VectorTarget
from ecgen.targets.registry import ARCHITECTURES, TARGETS
from ecgen.targets.source.function import SourceFunction

_MOST_COMPILED_IN_TURN = 100  # functions on all paths together; more are worth compiling in parallel


@dataclass(frozen=True)
class DispatchOrder:
    """The paths that a build for this architecture tries at run time, best first. The last is taken without a test."""

    architecture: Architecture
    targets: tuple[Target, ...]
    vectors: tuple[VectorTarget, ...] = ()  # tried before `targets`, for the operations that they have

    @property
    def ends_in_c(self) -> bool:
        return self.targets[-1].processor is None


@dataclass(frozen=True)
class CompiledLibrary:
    name: str
    targets: Sequence[Target]
    # Each operation's code by path. A path with none runs that of its architecture's most basic path, the baseline.
    operations: Mapping[str, Mapping[Target, Compiled]]
    shared: Mapping[Target, Sequence[Compiled]]  # the kernels that only formulas call
    vectors: Sequence[VectorTarget] = ()  # those that have any code, the best last

    def of(self, target: Target) -> list[Compiled]:
        """All the code of one path. The shared kernels come first, so that C sees them before their callers."""
        return [
            *self.shared.get(target, ()),
            *(versions[target] for versions in self.operations.values() if target in versions),
        ]

    @property
    def exported(self) -> list[str]:
        """The operations that C may call."""
        return [
            name
            for name, versions in self.operations.items()
            if not any(code.contract.is_local for code in versions.values())
        ]

    @property
    def in_assembly(self) -> list[Compiled]:
        return [
            code for target in (*self.targets, *self.vectors) if target.processor for code in self.of(target)
        ]

    @property
    def called_from_vectors(self) -> list[str]:
        """The scalar operations that a routine calls in its vector version alone."""
        found: set[str] = set()
        for versions in self.operations.values():
            first, last = next(iter(versions.values())), list(versions.values())[-1]
            if isinstance(first, CompiledRoutine) and isinstance(last, CompiledRoutine):
                found |= last.symbols.keys() - (() if first.target in self.vectors else first.symbols.keys())
        return sorted(name for name in found if self.portable in self.operations[name])

    @property
    def portable(self) -> Target | None:
        return next((target for target in self.targets if target.processor is None), None)

    @property
    def branches(self) -> list[DispatchOrder]:
        """The order of dispatch for each architecture of which the library has a path."""
        branches = []
        for architecture in ARCHITECTURES:
            kept = tuple(target for target in architecture.targets if target in self.targets)
            if kept:
                fallback = (self.portable,) if self.portable and kept[-1].cpu_flags else ()
                vectors = tuple(path for path in reversed(self.vectors) if path.scalar in kept)
                branches.append(DispatchOrder(architecture, kept + fallback, vectors))
        return branches

    def choices(self, operation: str, branch: DispatchOrder) -> list[Compiled]:
        """The operation's scalar versions that dispatch chooses from, best first."""
        kernels = self.operations[operation]
        return [kernels[target] for target in branch.targets if target in kernels]

    def vector_choices(self, operation: str, branch: DispatchOrder) -> list[Compiled]:
        kernels = self.operations[operation]
        return [kernels[target] for target in branch.vectors if target in kernels]

    def listing(self, architecture: Architecture) -> Listing:
        own = (*architecture.targets, *(path for path in self.vectors if path.scalar in architecture.targets))
        kernels = [code for code in self.in_assembly if code.target in own]
        functions = {code.symbol: code.function for code in kernels}
        entries = [
            ListedFunction(
                code.function, len(code.contract.parameters), stack_depth(code.function, functions)
            )
            for code in kernels
        ]
        fields = (code.contract.field for code in kernels if code.contract.field)
        return Listing(self.name, entries, ConstantNames(fields))


def compile_library(
    name: str,
    definitions: Collection[Definition],
    choices: Choices,
    abi: Abi,
    targets: Sequence[Target] = TARGETS,
    vectors: Sequence[VectorTarget] = (),
) -> CompiledLibrary:
    """Compiles each definition for each path. A routine must come after those that it calls."""
    compilers = {target: Compiler(name, target, choices, abi) for target in targets}
    baselines = {
        target: architecture.targets[-1]
        for architecture in ARCHITECTURES
        if architecture.targets[-1] in targets
        for target in architecture.targets[:-1]
    }
    operations: dict[str, dict[Target, Compiled]] = {definition.name: {} for definition in definitions}
    shared: dict[Target, list[Compiled]] = {target: [] for target in targets}
    library, paths = CompiledLibrary(name, targets, operations, shared), (*targets, *vectors)

    def own_version(definition: Definition, target: Target) -> Compiled | None:
        """None where the path would gain nothing over its baseline."""
        if isinstance(target, VectorTarget):
            return VectorCompiler(name, target, choices, abi).version_of(definition, operations)
        needs_vectors = isinstance(definition, RoutineDefinition) and definition.needs_vectors
        if needs_vectors or isinstance(definition, LaneKernel):
            return None
        if not isinstance(definition, RoutineDefinition):
            code = compilers[target].lower(definition)
            return code if target not in baselines or target.improves_on_baseline(code.kernel) else None
        called = {callee: operations[callee] for callee in definition.routine.callees}
        if target in baselines and not any(target in versions for versions in called.values()):
            return None
        chosen = {callee: found.get(target) or found[baselines[target]] for callee, found in called.items()}
        return compilers[target].link(definition, chosen)

    def job_for(target: Target) -> Callable[[], list[MachineFunction | SourceFunction]]:
        for definition in definitions:
            if code := own_version(definition, target):
                versions = operations[definition.name] | {target: code}
                operations[definition.name] = {path: versions[path] for path in paths if path in versions}
        if target in compilers:
            shared[target] += compilers[target].shared()
        return partial(_finished, library.of(target))

    order = _callees_first(targets, vectors)
    results = results_of(map(job_for, order), are_long=len(definitions) * len(order) > _MOST_COMPILED_IN_TURN)
    for target, functions in zip(order, results, strict=True):
        for code, function in zip(library.of(target), functions, strict=True):
            if isinstance(function, MachineFunction):
                code.function = function
            else:
                code.in_c = function
    return replace(library, vectors=[target for target in vectors if library.of(target)])


def _callees_first(targets: Sequence[Target], vectors: Sequence[VectorTarget]) -> list[Target]:
    """The paths, each after those whose code its routines may call."""
    order: list[Target] = []
    for architecture in ARCHITECTURES:
        order += [target for target in reversed(architecture.targets) if target in targets]
        order += [target for target in vectors if target.scalar in architecture.targets]
    return order + [target for target in targets if target not in order]


def _finished(path: list[Compiled]) -> list[MachineFunction | SourceFunction]:
    for code in path:
        passes.finish(code)
    return [code.function if code.processor else code.in_c for code in path]
