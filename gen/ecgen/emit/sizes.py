"""The bytes of a library's assembly and tables. What a C compiler adds is not known here."""

from collections.abc import Iterable

from ecgen.compile.code import Compiled
from ecgen.emit.selection import Selection
from ecgen.library.compiled import CompiledLibrary, DispatchOrder
from ecgen.manifest.model import SizesRecord


def library_sizes(selection: Selection, compiled: CompiledLibrary) -> SizesRecord:
    """The bytes of each path's assembly, and of the tables. A shared kernel counts for the path in its name."""
    assembly = {
        target.name: _code_bytes(compiled.of(target))
        for branch in compiled.branches
        for target in (*branch.targets, *reversed(branch.vectors))
        if target.processor
    }
    return SizesRecord(assembly, selection.graph.table_bytes(selection.needed))


def function_sizes(selection: Selection, compiled: CompiledLibrary) -> dict[str, dict[str, int]]:
    """The bytes of all that each function needs on the best scalar path, whether or not others share it."""
    graph, sizes = selection.graph, {}
    for function in selection.library.functions:
        names = graph.needs(function)
        assembly = 0
        for branch in compiled.branches[:1]:
            assembly = _code_bytes(_running(compiled, branch, graph.kernels(names)))
        sizes[function.name] = {"assembly": assembly, "tables": graph.table_bytes(names)}
    return sizes


def _running(compiled: CompiledLibrary, branch: DispatchOrder, operations: Iterable[str]) -> list[Compiled]:
    """The assembly of each operation's best scalar version, and the shared kernels that those call."""
    kernels = [
        code for name in operations for code in compiled.choices(name, branch)[:1] if code.target.processor
    ]
    called = {symbol for code in kernels for symbol in code.callees}
    return kernels + [code for group in compiled.shared.values() for code in group if code.symbol in called]


def _code_bytes(kernels: Iterable[Compiled]) -> int:
    return sum(code.function.code_bytes for code in kernels)
