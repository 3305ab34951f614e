"""The passes that give a kernel or routine its contract, and then its machine code or its C."""

from ecgen.compile.code import Compiled, CompiledKernel, CompiledLanes, CompiledRoutine
from ecgen.compile.contract import Contract
from ecgen.limb.core.ir import Parameter, count_multiplications
from ecgen.machine.code import Instruction, MachineFunction
from ecgen.machine.routines import lower
from ecgen.routine.ir import Array, Variable
from ecgen.targets.source.c import C
from ecgen.targets.source.kernel import print_kernel
from ecgen.targets.source.language import SourceCallee
from ecgen.targets.source.routine import print_routine


def state_contract(code: Compiled) -> None:
    remarks: tuple[str, ...] = ()
    if isinstance(code, CompiledRoutine):
        source, parameters = code.definition, tuple(map(_parameter, code.definition.routine.parameters))
        code.contract = Contract(source.summary, parameters, source.field, is_local=source.is_local)
    else:
        kernel, multiplications = code.kernel, count_multiplications(code.kernel.ops)
        if isinstance(code, CompiledLanes):
            multiplications, remarks = multiplications * code.vectors.shape.lanes, code.definition.remarks
        is_shared = kernel.shared and not code.is_local
        code.contract = Contract(
            kernel.summary,
            kernel.parameters,
            code.field,
            kernel.bounds,
            multiplications,
            is_shared,
            code.is_local,
        )
    if code.processor:
        summary, *rest = code.contract.heading(code.processor.registers.arguments)
        code.heading = (summary, *remarks, *rest)


def _parameter(item: Array | Variable) -> Parameter:
    if isinstance(item, Variable):
        return Parameter(item.name, 0, "input")
    assert item.role != "local"
    return Parameter(item.name, -(-item.length * item.unit // 8), item.role)


def select_and_allocate(code: CompiledKernel) -> None:
    assert code.processor
    code.body = code.processor.select_and_allocate(code.kernel, code.abi)


def lower_routine(code: CompiledRoutine) -> None:
    """Every variable lies in the frame, so nothing is allocated: each step is an instruction or two."""
    assert code.processor
    saves = code.saves_registers and code.is_global
    saved = code.processor.registers.usable_callee_saved(code.abi) if saves else ()
    code.body = lower(code.definition.routine, code.processor, code.symbols, saved)


def add_frame(code: Compiled) -> None:
    assert code.processor
    lines, stack_bytes = code.processor.enclose(code.body, code.abi, code.is_global)
    size = sum(code.processor.length(line) for line in lines if isinstance(line, Instruction))
    code.function = MachineFunction(
        code.symbol, tuple(code.heading), lines, code.is_global, stack_bytes, size
    )


def print_as_c(code: Compiled) -> None:
    if isinstance(code, CompiledRoutine):
        symbols = code.symbols
        code.in_c = print_routine(
            C, code.definition.routine, code.symbol, lambda name: SourceCallee(symbols[name])
        )
    else:
        code.in_c = print_kernel(C, code.kernel, code.symbol)
