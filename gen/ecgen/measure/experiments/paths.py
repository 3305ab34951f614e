"""Times one script, or a curve's busiest formula, on each path (such as adx, avx2 or c) that this CPU can run."""

from dataclasses import replace

from ecgen.compile.passes import lay_out
from ecgen.formula.choices import Choices
from ecgen.library.options import Options
from ecgen.library.request import Request, read_request
from ecgen.measure.candidates import function_candidates
from ecgen.measure.experiments.results import Cell, Findings, Plot, Ratio, ResultTable
from ecgen.measure.goals import KernelGoal, kernel_goals, main_functions
from ecgen.measure.harness import Candidate, Harness, Measurement
from ecgen.measure.lone_kernels import compile_alone
from ecgen.measure.sequences import CallLoop, checked_candidates
from ecgen.measure.subject import generated_subject
from ecgen.targets.c.target import PORTABLE
from ecgen.targets.registry import VECTOR_TARGETS
from ecgen.targets.x86.architecture import X86_64
from ecgen.toolchain.host import runs_here

_TIMES = ("quiet", "busy")
_LAYOUTS = {"fused": Choices(fuse="always"), "calls": Choices(fuse="never")}
_PATHS = (*X86_64.targets, *VECTOR_TARGETS, PORTABLE)


def _step_loops(goal: KernelGoal) -> list[CallLoop]:
    """Loops around the kernel for each scalar assembly path: with its products inlined (*fused*), and called."""
    return [
        goal.loops[0](f"{target.name}, {layout}", compile_alone(goal.source, choices, target=target))
        for target in filter(runs_here, X86_64.targets)
        for layout, choices in _LAYOUTS.items()
        if lay_out(goal.source, target, choices).is_fused == (layout == "fused")
    ]


def _in_library(harness: Harness, request: Request, function: str) -> tuple[dict[str, Candidate], list[str]]:
    """A loop around the function for each path, and notes on the paths that are left out or run another's code."""
    library = generated_subject(harness, request, functions=[function])
    assert library.directory
    candidates, notes = {}, []
    for target in harness.preparing(_PATHS):
        path = target.name
        if not runs_here(target):
            notes.append(f"The {path} path is left out, as this CPU cannot run it.")
        elif path not in (*library.directory.paths, *library.directory.vector_paths):
            notes.append(f"The {path} path is left out, as the library has no such code for {function}.")
        else:
            subject = replace(library.on_path(harness, path), label=path)
            modes = function_candidates(harness, subject, [function])[function]
            candidates[path] = replace(modes["throughput"], task=function)
            if subject.path_of(function) != path:
                notes.append(
                    f"On the {path} path, the arithmetic of {function} is that of {subject.scalar_path}."
                )
    return candidates, notes


def _times(measurement: Measurement, candidate: Candidate, first: Candidate) -> list[Cell]:
    cycles = measurement[candidate].cycles
    return [cycles, cycles.busy, None if candidate is first else Ratio(measurement.ratio(candidate, first))]


def run(harness: Harness, options: Options, seconds: float) -> Findings:
    request = read_request(replace(options, targets=tuple(path.name for path in _PATHS if runs_here(path))))
    function = main_functions(request)[0 if request.design else -1]
    goal = kernel_goals(request, [function])[0]
    harness.report(f"Compiling {goal.name}")
    loops = _step_loops(goal)
    steps = checked_candidates(harness, loops)
    whole, path_notes = _in_library(harness, request, function)
    measurement = harness.measure([*steps.values(), *whole.values()], seconds)

    step_rows: list[list[Cell]] = [
        [
            loop.label,
            loop.calls[0].kernel.instructions,
            sum(function.code_bytes for function in loop.calls[0].kernel.functions),
            *_times(measurement, candidate, steps[loops[0]]),
        ]
        for loop, candidate in steps.items()
    ]
    first = next(iter(whole))
    whole_rows: list[list[Cell]] = [
        [path, *_times(measurement, candidate, whole[first])] for path, candidate in whole.items()
    ]
    tables = [
        ResultTable(
            f"Cycles per {goal.name.removeprefix('role_')}, each on the results of the one before",
            ("path", "instructions", "bytes", *_TIMES, f"over {loops[0].label}"),
            step_rows,
            Plot("bars", _TIMES),
        ),
        ResultTable(
            f"Cycles per independent call of {function} in a library",
            ("path", *_TIMES, f"over {first}"),
            whole_rows,
            Plot("bars", _TIMES),
        ),
    ]
    notes = [
        f"The first table is of the kernel in which {function} spends the most time. Fused code has its products "
        "inlined. Instructions and bytes count each shared kernel once.",
        "Portable C and vector code run only within a library.",
        *path_notes,
        "A busy figure is missing where the core's other thread was seldom at work.",
    ]
    place = " in F_{p^2}" if options.ext == 2 else ""
    return Findings(f"Paths of {request.name}{place}", measurement, tables, notes)
