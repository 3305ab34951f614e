"""Works out for `ecgen explain` which functions take a vector path, and why. The result is JSON."""

from typing import Any

from ecgen.compile.definitions import LaneKernel, WordKernel
from ecgen.emit.selection import Selection
from ecgen.library.compiled import CompiledLibrary

# The comb and the variable-time loop borrow the vector kernels of the variable-base window, so kernels cannot tell
# which of the three loops a function runs. These routines can: a function that reaches one runs its loop.
_WINDOW, _BORROWERS = "fe_shared_multiply", {"fe_shared_multiply_base": "comb", "stretch_enter": "vartime"}


def explain_vectors(selection: Selection, compiled: CompiledLibrary) -> dict[str, Any]:
    """A loop, such as the ladder, has a *verdict* for each vector path: whether it is used there, and the reason.
    A *scan* reads a whole table to pick one entry in constant time. Vectors always gain there, so it has none."""
    library, graph = selection.library, selection.graph
    loops = library.kernels.lane_verdicts
    functions: dict[str, list[str]] = {name: [] for name in (*loops, "scans")}
    for function in library.functions:
        found = set()
        for name in (reached := graph.kernels(graph.needs(function))):
            definition = library.kernels.operations[name]
            if isinstance(definition, LaneKernel):
                found |= {loop for loop in definition.layouts if loop in loops}
            elif isinstance(definition, WordKernel) and any(
                path in compiled.operations[name] for path in compiled.vectors
            ):
                found.add("scans")
        if borrowers := {_BORROWERS.get(name, "") for name in reached if found - {"scans"}} & loops.keys():
            found = (found if _WINDOW in reached else found & {"scans"}) | borrowers
        for loop in found:
            functions[loop].append(function.name)
    scanning = [target.name for target in compiled.vectors if target.scans]
    return {
        "loops": {name: {"paths": paths, "functions": functions[name]} for name, paths in loops.items()},
        "batches": {
            function.name: function.lanes_verdict for function in library.functions if function.lanes_verdict
        },
        "scans": {"paths": scanning, "functions": functions["scans"]},
    }
