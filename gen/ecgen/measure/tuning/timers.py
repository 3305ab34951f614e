"""Two ways to give each variant of a kernel one figure in cycles."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from ecgen.errors import CheckError
from ecgen.library.options import Options
from ecgen.measure import machine
from ecgen.measure.candidates import function_candidates
from ecgen.measure.harness import Candidate, Harness
from ecgen.measure.lone_kernels import LoneKernel
from ecgen.measure.loops import MODES, Mode
from ecgen.measure.sequences import CallLoop, checked_candidates, write_kernels
from ecgen.measure.statistics import Estimate
from ecgen.measure.subject import generated_subject
from ecgen.targets.core.base import Target

Timer = Callable[[Sequence[LoneKernel]], list[float]]
_SECONDS = 0.3
_MOST_RUNS = 100  # neighbours can keep a shared core busy for minutes


def steady_figures(variants: Sequence[Sequence[Estimate]]) -> list[float]:
    """Each variant's mean cycles on a quiet core, raised if it lags more when the core's other thread is busy."""
    quiet = [statistics.geometric_mean(estimate.value for estimate in loops) for loops in variants]
    if not all(estimate.busy and estimate.busy.reliable for loops in variants for estimate in loops):
        return quiet
    busy = [
        statistics.geometric_mean(estimate.busy.value for estimate in loops if estimate.busy)
        for loops in variants
    ]
    return [max(alone, shared * min(quiet) / min(busy)) for alone, shared in zip(quiet, busy, strict=True)]


def _figures(harness: Harness, variants: Sequence[Sequence[Candidate]], seconds: float) -> list[float]:
    """Each variant's cycles. The run is repeated until it is reliable, as noise could drop a choice that does gain."""
    for _ in range(_MOST_RUNS):
        run = harness.measure(list(dict.fromkeys(loop for loops in variants for loop in loops)), seconds)
        if not run.warnings:
            return steady_figures([[run[loop].cycles for loop in loops] for loops in variants])
    raise CheckError(f"{run.warnings[0]}; this kernel's entry stays as it is")


def alone(harness: Harness, loops: Sequence[Callable[[str, LoneKernel], CallLoop]]) -> Timer:
    """A timer that gives the geometric mean over these loops of direct calls."""

    def timer(kernels: Sequence[LoneKernel]) -> list[float]:
        groups = [[make("a variant", kernel) for make in loops] for kernel in kernels]
        built = checked_candidates(harness, [loop for group in groups for loop in group])
        return _figures(harness, [[built[loop] for loop in group] for group in groups], _SECONDS)

    return timer


def in_library(options: Options, function: str, target: Target, harness: Harness) -> Timer:
    """Times each variant in the place of a library's kernel, as a short kernel's time depends on the code around it.

    On the path that this CPU takes, throughput counts twice as much as latency, which formulas are ordered to hide.
    Not so for a square: a power is a chain of them.
    """
    is_default = target is machine.native_target()
    forced = None if is_default else target.name
    library = generated_subject(harness, replace(options, targets=(target.name,)), forced)
    symbol = f"{library.kernel_prefix}_{target.tag}_{function}"
    modes: Sequence[Mode] = (*MODES, "throughput") if is_default and not function.endswith("_sqr") else MODES

    @cache
    def candidates(kernel: LoneKernel) -> list[Candidate]:
        swap = f"-Wl,--wrap={symbol},--defsym=__wrap_{symbol}={kernel.symbol}"
        source = write_kernels(harness.new_folder(), [kernel])
        subject = replace(library, link_arguments=(*library.link_arguments, source, swap))
        by_mode = function_candidates(harness, subject, [function])[function]
        return [by_mode[mode] for mode in modes]

    def timer(kernels: Sequence[LoneKernel]) -> list[float]:
        return _figures(harness, [candidates(kernel) for kernel in kernels], 2 * _SECONDS)

    return timer
