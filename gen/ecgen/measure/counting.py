"""Counts what a loop executes, by running it on a copy of the library's assembly that has counters in it."""

import re
import struct
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ecgen.compile.definitions import Definition, FormulaKernel
from ecgen.compile.passes import to_steps
from ecgen.formula.choices import Choices
from ecgen.formula.steps import Step
from ecgen.library.contents import make_library
from ecgen.library.request import Request
from ecgen.measure.candidates import function_candidates
from ecgen.measure.harness import SOURCES, Candidate, Harness
from ecgen.measure.loops import VARTIME_SETS
from ecgen.measure.subject import Subject

# Matches before each word product, but for `mulx %rdx, r, r`, an idle filler (PACE in targets/x86/rows.py).
WORD_PRODUCT = r"^(?=[ \t]+mul[xq]?[ \t](?!%rdx, (%\w+), \1\b))"
PRODUCTS, SQUARES, ADDITIONS = "muls", "of them squares", "adds/subs"
SMALL_MULTIPLES, INVERSIONS = "small multiples", "inversions"
KINDS = (PRODUCTS, SQUARES, ADDITIONS, SMALL_MULTIPLES, INVERSIONS)

# Adds 1 to a counter. It keeps the flags and every register, and leaves the red zone alone.
_INCREMENT = """\
    mov %rax, .Lsaved_rax(%rip)
    mov .Lcounters+{offset}(%rip), %rax
    lea 1(%rax), %rax
    mov %rax, .Lcounters+{offset}(%rip)
    mov .Lsaved_rax(%rip), %rax
"""
_COUNTERS = """
    .data
    .globl counters
counters:
.Lcounters: .zero {size}
.Lsaved_rax: .quad 0
"""


def with_counters(harness: Harness, subject: Subject, places: Sequence[str]) -> Subject:
    """A copy of the library with a counter after each match of these regular expressions. It is never timed."""
    compiled_c, _kernels, *others = subject.link_arguments
    assembly = subject.header.with_name(f"{subject.prefix}_x86_64.S").read_text()
    for number, place in enumerate(places):
        assembly = re.sub(
            place, r"\g<0>" + _INCREMENT.format(offset=8 * number), assembly, flags=re.MULTILINE
        )
    source = harness.new_folder() / "counting.S"
    source.write_text(assembly + _COUNTERS.format(size=8 * len(places)))
    subject.toolchain.compile("-c", "-o", source.with_suffix(".o"), source)
    return replace(subject, link_arguments=(compiled_c, source.with_suffix(".o"), *others))


def read_counters(harness: Harness, loop: Candidate, places: int, iterations: int) -> list[float]:
    """The mean of each counter over one iteration of a loop that calls a library made by `with_counters`."""
    macros = f"-DLOOP={loop.symbol}", f"-DCOUNTERS={places}", f"-DITERATIONS={iterations}"
    reader = harness.link(*macros, SOURCES / "read_counters.c", loop.shared_object)
    (result,) = harness.results([Candidate(loop.label, reader, "read_counters")])
    return [count / iterations for count in struct.unpack(f"<{places}Q", result)]


def field_operations(
    harness: Harness, request: Request, subject: Subject, functions: Sequence[str]
) -> dict[str, Mapping[str, float]]:
    """The operations in F_p that a call of each function runs, as a mean over the inputs of its timing loop.

    The calls of each kernel are counted, and multiplied by the operations that the kernel was compiled from.
    `subject` must be forced to a scalar path with assembly.
    """
    assert subject.directory
    symbols = subject.directory.manifest.kernels
    costs = {
        symbol: cost
        for name, definition in make_library(request).kernels.operations.items()
        for target in request.options.paths
        if (symbol := f"{subject.kernel_prefix}_{target.tag}_{name}") in symbols
        and (cost := _operations_of(definition, request.options.choices))
    }
    counting = with_counters(harness, subject, [rf"^{symbol}:\n" for symbol in costs])
    totals: dict[str, Mapping[str, float]] = {}
    for function, loops in function_candidates(harness, counting, functions).items():
        calls = read_counters(harness, loops["throughput"], len(costs), VARTIME_SETS)
        totals[function] = {
            kind: sum(times * cost[kind] for times, cost in zip(calls, costs.values(), strict=True))
            for kind in KINDS
        }
    return totals


def _operations_of(definition: Definition, choices: Choices) -> Counter[str]:
    if definition.name in ("fe_inv", "fe_inv_vartime"):
        return Counter([INVERSIONS])
    if not isinstance(definition, FormulaKernel) or definition.field.name == "scalar":
        return Counter()
    return Counter(kind for step in to_steps(definition, choices).steps for kind in _kinds_of(step))


def _kinds_of(step: Step) -> list[str]:
    if step.kind in ("product", "wide", "partial"):
        return [PRODUCTS, SQUARES] if step.reads[0] == step.reads[1] else [PRODUCTS]
    if step.kind == "scale":
        return [SMALL_MULTIPLES]
    if not step.coefficients:
        return []
    # A sum of n terms takes n - 1 additions, and one more if it must start from a constant or from 0.
    starts_apart = step.constant or max(step.coefficients) < 0
    multiples = sum(abs(coefficient) != 1 for coefficient in step.coefficients) + step.halvings
    return [ADDITIONS] * (len(step.coefficients) - (0 if starts_apart else 1)) + [SMALL_MULTIPLES] * multiples
