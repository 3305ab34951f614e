"""What each public function does to keep its secrets: how much stack it clears, and which processor modes it sets.

ecgen allocates every frame of its assembly, so those depths are exact. A C compiler's frames can only be bounded: by
the locals that a function states (`Function.c_locals`), by the size of each portable kernel, and by a fixed allowance
(`C_FRAMES` in the templates). The tests look for leftovers with each compiler and *path*, which is one
implementation of the library. A `branch` lists the paths that one architecture's build chooses from.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.compile.code import Compiled, CompiledRoutine
from ecgen.compile.definitions import RoutineDefinition, WordKernel
from ecgen.emit.selection import Selection
from ecgen.library.compiled import CompiledLibrary, DispatchOrder
from ecgen.library.core.api import Function
from ecgen.routine.ir import Loop
from ecgen.targets.core.base import Target

_PORTABLE_BLOCK = 64  # the portable wipe stores this many bytes in a round of its loop
# Each C function between the API and a kernel may put the arguments on the stack twice: for itself, and for its callee.
_ARGUMENT_COPIES = 8
_ALLOWED_ARGUMENTS = 6  # the allowance for a compiler's frames covers so many


@dataclass(frozen=True)
class Wipe:
    """What one function clears. Depths are bytes of stack, and leave out the allowance for a compiler's frames."""

    assembly: dict[Target, int]  # the depth on each assembly path
    # The depth where it is less because the first two arguments differ, so that `in_place_callee` is not called.
    apart: dict[Target, int]
    argument_copies: int  # to add to those, for a kernel that this build cannot call directly
    optimised_c: int  # the depth where the portable C does the clearing, in an optimised build
    unoptimised_c: int
    has_loop: bool  # if so, the function runs in the processor's constant-time mode, such as ARM's DIT
    # The least capable vector path on which it uses vectors, and the least on which it multiplies them.
    vectors_on: Target | None
    multiplies_on: Target | None
    vectors_from: int  # below this count the function uses no vectors


def plan_wipes(selection: Selection, compiled: CompiledLibrary) -> dict[str, Wipe]:
    """The wipe of each function that clears its stack, by the function's name."""
    library, depths = selection.library, _KernelDepths(compiled)
    return {
        function.name: _plan_wipe(function, selection, compiled, depths)
        for function in library.functions
        if function.clears_stack
    }


def _plan_wipe(
    function: Function, selection: Selection, compiled: CompiledLibrary, depths: "_KernelDepths"
) -> Wipe:
    graph, library, lanes = selection.graph, selection.library, function.lanes
    reached = {name: library.kernels.operations[name] for name in graph.kernels(graph.needs(function))}
    is_c = not library.is_compiled(function)
    called = list(reached) if is_c else [function.kernel]
    in_vectors = [
        name for name in reached if not compiled.operations[name].keys().isdisjoint(compiled.vectors)
    ]
    # Some operations exist only on vector paths: those that do several of a batch's calls at once, one a lane.
    for_groups = [
        name for name in in_vectors if compiled.operations[name].keys().isdisjoint(compiled.targets)
    ]
    copies = 8 * _ARGUMENT_COPIES * max(0, len(function.arguments) - _ALLOWED_ARGUMENTS)
    assembly, apart = {}, {}
    for branch in compiled.branches:
        for path in (path for path in (*branch.vectors, *branch.targets) if path.processor):
            takes_groups = any(path in compiled.operations[name] for name in for_groups)
            own = function.c_locals + copies + (lanes.locals if lanes and takes_groups else 0) if is_c else 0
            assembly[path] = own + depths.in_assembly(called, branch, path)
            less = own + depths.in_assembly(called, branch, path, function.in_place_callee)
            if less < assembly[path]:
                apart[path] = less
    # Microsoft's compiler runs the scalar assembly, but clears with the portable code.
    scalar = max((depth for path, depth in assembly.items() if path not in compiled.vectors), default=0)
    # Short portable kernels are inlined into the C that calls them, and make it spill.
    optimised = function.c_locals * 3 // 2 + depths.in_c(called, is_optimised=True)
    unoptimised = function.c_locals + depths.in_c(called, is_optimised=False)
    # Two kinds multiply no vectors: a WordKernel there only scans a table, and a routine only calls kernels.
    multiplying = [
        name for name in in_vectors if not isinstance(reached[name], WordKernel | RoutineDefinition)
    ]
    routines = [found.routine for found in reached.values() if isinstance(found, RoutineDefinition)]
    return Wipe(
        assembly,
        apart,
        copies,
        _rounded_up(max(scalar, optimised) + copies, _PORTABLE_BLOCK),
        _rounded_up(max(scalar, unoptimised) + copies, _PORTABLE_BLOCK),
        has_loop=is_c or any(isinstance(line, Loop) for routine in routines for line in routine.body),
        vectors_on=_least_vector_path(in_vectors, compiled),
        multiplies_on=_least_vector_path(multiplying, compiled),
        # A short batch makes single calls, and those may use vectors too.
        vectors_from=lanes.start if lanes and {*in_vectors} - {function.kernel} == {*for_groups} else 0,
    )


def _least_vector_path(operations: Sequence[str], compiled: CompiledLibrary) -> Target | None:
    having = (path for path in compiled.vectors for name in operations if path in compiled.operations[name])
    return next(having, None)


def _rounded_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


class _KernelDepths:
    """The stack that kernels and routines take, with all that they call."""

    def __init__(self, compiled: CompiledLibrary) -> None:
        self._compiled = compiled
        paths = (*compiled.targets, *compiled.vectors)
        self._by_symbol = {kernel.symbol: kernel for path in paths for kernel in compiled.of(path)}
        self._depth = functools.cache(self._depth_with_callees)

    def in_assembly(
        self, operations: Sequence[str], branch: DispatchOrder, path: Target, uncalled: str = ""
    ) -> int:
        """The stack of the deepest of these operations on this path; 0 if none of them puts a secret there.

        Their own calls of the operation `uncalled` do not count.
        """
        paths: list[Target] = [*branch.vectors, *branch.targets]
        depths = [0]
        for name in operations:
            versions = self._compiled.operations[name]
            # Where a path has no version of its own, it runs that of the next path.
            kernel = next(
                (versions[later] for later in paths[paths.index(path) :] if later in versions), None
            )
            if kernel is None or kernel.target.processor is None:
                continue
            spills = kernel.function.stack_bytes > branch.architecture.entry_bytes(kernel.function)
            if spills or kernel.callees:
                in_registers = len(kernel.target.processor.registers.arguments)
                pushed = _rounded_up(8 * max(0, len(kernel.contract.parameters) - in_registers), 16)
                # On Windows, a C function that saves vector registers passes the arguments on once more.
                copies = 2 if kernel.target in branch.vectors else 1
                skipped = kernel.symbols.get(uncalled) if isinstance(kernel, CompiledRoutine) else None
                below = (self._depth(callee, False) for callee in kernel.callees if callee != skipped)
                depths.append(kernel.function.stack_bytes + max(below, default=0) + copies * pushed)
        return max(depths)

    def in_c(self, operations: Sequence[str], is_optimised: bool) -> int:
        portable, versions = self._compiled.portable, self._compiled.operations
        kernels = (versions[name][portable] for name in operations if portable and portable in versions[name])
        return max((self._depth(kernel.symbol, is_optimised) for kernel in kernels), default=0)

    def _depth_with_callees(self, symbol: str, is_optimised: bool) -> int:
        kernel = self._by_symbol[symbol]
        own = kernel.function.stack_bytes if kernel.target.processor else _c_frame(kernel, is_optimised)
        return own + max((self._depth(callee, is_optimised) for callee in kernel.callees), default=0)


def _c_frame(kernel: Compiled, is_optimised: bool) -> int:
    """A bound on a portable kernel's frame. Unoptimised, every value has a slot; optimised, a fraction is spilled."""
    buffers = kernel.in_c.frame_words if kernel.callees or isinstance(kernel, CompiledRoutine) else 0
    values = 0 if isinstance(kernel, CompiledRoutine) else sum(len(op.results) for op in kernel.kernel.ops)
    return 8 * (buffers + (values // 4 if is_optimised else values) + len(kernel.contract.parameters) + 8)
