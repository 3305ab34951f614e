"""The passes that make a kernel's operations, on words or on vectors. passes.py gives their order."""

from dataclasses import replace

from ecgen.compile.code import CompiledFormula, CompiledLanes, ScalarKernel
from ecgen.compile.definitions import FormulaKernel, ProgramKernel, WordKernel
from ecgen.lanes.ir import ordered
from ecgen.lanes.scheduling import interleaved, with_stores_after_reads
from ecgen.limb import schedule
from ecgen.limb.core.ir import Kernel
from ecgen.limb.lower import Signature, lower
from ecgen.machine.vectors import word_operations


def lower_to_words(code: ScalarKernel) -> None:
    symbol, style = code.symbol, code.target.style(code.choices)
    match code.definition:
        case FormulaKernel(summary=summary, field=field) as source:
            assert isinstance(code, CompiledFormula)
            plan, fusion, signature = field.plan, code.target.fusion, source.signature()
            # Unless it is fused into one straight run of code, a formula calls shared kernels for its products.
            shared = None if code.is_fused else code.shared_kernel
            sums_are_calls = fusion is None or plan.limbs > fusion.most_limbs_in_sums
            kernel = lower(symbol, summary, code.program, signature, plan, style, shared, sums_are_calls)
        case ProgramKernel(_, summary, program, parameters, field):
            kernel = lower(symbol, summary, program, Signature.of(parameters), field.plan, style)
        case WordKernel(make=make):
            kernel = make(symbol, style)
    code.kernel = replace(kernel, shared=not code.is_global)


def drop_dead_code(code: ScalarKernel) -> None:
    code.kernel = replace(code.kernel, ops=tuple(schedule.drop_dead_code(code.kernel.ops)))


def improve_for_path(code: ScalarKernel) -> None:
    code.kernel = replace(code.kernel, ops=tuple(code.target.style(code.choices).improve(code.kernel.ops)))


def place_stores(code: ScalarKernel) -> None:
    early = isinstance(code.definition, WordKernel) or code.target.style(code.choices).stores == "early"
    code.kernel = replace(code.kernel, ops=tuple(schedule.place_stores(code.kernel.ops, early)))


def order_vectors(code: CompiledLanes) -> None:
    code.order = with_stores_after_reads(ordered(code.definition.stores), code.vectors.shape.bytes)


def interleave_vectors(code: CompiledLanes) -> None:
    """Scheduling pays only in the step of a loop, and needs `pipes`, a model of the vector unit's timing."""
    if code.pipes and code.definition.is_step:
        code.order = interleaved(code.order, code.pipes, code.vectors.shape.bytes)


def lower_vectors(code: CompiledLanes) -> None:
    source = code.definition
    ops = word_operations(code.order, source.parameters, code.vectors.shape, source.hints)
    if source.resident:  # a loop's state stays in registers, in place of being loaded and stored
        ops = source.resident.apply(ops)
    if source.ending:
        ops += (code.vectors.ending(clears=source.ending == "clear"),)
    code.kernel = Kernel(code.symbol, source.parameters, ops, source.summary, shared=not code.is_global)
