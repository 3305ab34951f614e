"""The bytes of a library's assembly and tables. What a C compiler adds is not known here."""

from collections.abc import Iterable

from ecgen.compile.code import Compiled
from ecgen.emit.selection import Selection
from ecgen.library.compiled import CompiledLibrary, DispatchOrder
from ecgen.manifest.model import SizesRecord
from ecgen.targets.core.base import Architecture


def library_sizes(selection: Selection, compiled: CompiledLibrary) -> SizesRecord:
    """A kernel that serves several paths counts for the one whose name it bears."""
    assembly = {
        target.name: _code_bytes(branch.architecture, compiled.of(target))
        for branch in compiled.branches
        for target in (*branch.targets, *reversed(branch.vectors))
        if target.processor
    }
    return SizesRecord(assembly, selection.graph.table_bytes(selection.needed))


def function_sizes(selection: Selection, compiled: CompiledLibrary) -> dict[str, dict[str, int]]:
    """As JSON: all that each function needs, shared or not, on the best scalar path."""
    graph, sizes = selection.graph, {}
    for function in selection.library.functions:
        names = graph.needs(function)
        assembly = 0
        for branch in compiled.branches[:1]:
            assembly = _code_bytes(branch.architecture, _running(compiled, branch, graph.kernels(names)))
        sizes[function.name] = {"assembly": assembly, "tables": graph.table_bytes(names)}
    return sizes


def _running(compiled: CompiledLibrary, branch: DispatchOrder, operations: Iterable[str]) -> list[Compiled]:
    kernels = [
        code for name in operations for code in compiled.choices(name, branch)[:1] if code.target.processor
    ]
    called = {symbol for code in kernels for symbol in code.callees}
    return kernels + [code for group in compiled.shared.values() for code in group if code.symbol in called]


def _code_bytes(architecture: Architecture, kernels: Iterable[Compiled]) -> int:
    return sum(architecture.code_bytes(code.function) for code in kernels)
