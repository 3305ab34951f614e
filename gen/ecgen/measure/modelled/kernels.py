"""`ecgen explain --cpu`: a library's main kernels in llvm-mca's model of a core. Each is set beside its *plain*
layout, which is what the compiler makes without the defaults that were measured on one CPU (tuning/defaults.py)."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ecgen.compile.passes import to_steps
from ecgen.formula.choices import Choices
from ecgen.formula.order import order
from ecgen.formula.planner import tasks_of
from ecgen.library.request import Request
from ecgen.machine.code import Instruction, MachineFunction, Memory, Symbol
from ecgen.measure.goals import kernel_goals, main_functions
from ecgen.measure.lone_kernels import LoneKernel, compile_alone, styles_of
from ecgen.measure.modelled.cycles import Modelled, model, triple_of
from ecgen.targets.aarch64 import syntax as aarch64_syntax
from ecgen.targets.aarch64.architecture import AARCH64
from ecgen.targets.aarch64.operands import TableOperand
from ecgen.targets.x86 import syntax as x86_syntax
from ecgen.targets.x86.scalar import ADX, BASELINE, Scalar

_WITHOUT_ADX = ("core2", "penryn", "nehalem", "westmere", "sandybridge", "ivybridge", "haswell", "btver2")
_TOP = Memory("rsp", 0)
_UNMODELLED = ("call", "bl", "ret", "bti", "paciasp", "autiasp", "endbr64")


def modelled_kernels(request: Request, cpu: str) -> dict[str, Any]:
    triple, options = triple_of(cpu), request.options
    target = AARCH64.targets[0] if triple == "aarch64" else BASELINE if cpu in _WITHOUT_ADX else ADX
    rows = {}
    for goal in kernel_goals(request, ["fe_mul", "fe_sqr", *main_functions(request)]):
        name, source = goal.name, goal.source
        own = modelled(compile_alone(source, options.choices, options.abi, target), cpu)
        rows[name] = {"cycles": own.cycles, "busiest_port": own.port, "port_cycles": own.port_cycles}
        if isinstance(target, Scalar):
            styles = {setting: target.plain_value(setting) for setting in styles_of(target)}
            plain = Choices(order=tuple(order(tasks_of(to_steps(source, Choices()))))).changed(**styles)
            kernel = compile_alone(source, plain, options.abi, target)
            rows[name]["plain_cycles"] = modelled(kernel, cpu).cycles
    return {"cpu": cpu, "path": target.name, "kernels": rows}


def _executed(function: MachineFunction, functions: dict[str, MachineFunction]) -> Iterator[Instruction]:
    """The instructions that a call runs. The model follows no call, so a callee's instructions stand in its place."""
    for line in function.instructions:
        if line.mnemonic not in _UNMODELLED:
            yield line
        for operand in line.operands:
            if isinstance(operand, Symbol):
                yield from _executed(functions[operand.name], functions)


def modelled(kernel: LoneKernel, cpu: str) -> Modelled:
    triple = triple_of(cpu)
    lines = list(_executed(kernel.functions[-1], {function.name: function for function in kernel.functions}))
    if triple == "aarch64":
        fresh = [f"mov x{number}, #0" for number in range(8)]
        texts = [aarch64_syntax.AArch64Gas({}).instruction(_without_table(line)) for line in lines]
    else:
        fresh = [f"mov $0, %{name}" for name in ("edi", "esi", "edx", "ecx", "r8d", "r9d")]
        gas = x86_syntax.Gas()
        texts = [gas.instruction(part) for line in lines for part in _as_a_core_runs_it(line, cpu)]
    # As a caller would, each run sets its pointers anew, and so does not wait for the run before.
    pointers = len(kernel.formula.input_ports) + len(kernel.formula.output_ports)
    return model([*fresh[:pointers], *texts], triple, cpu)


def _as_a_core_runs_it(line: Instruction, cpu: str) -> list[Instruction]:
    """Rewrites an instruction that waits in the model but on no real core, which would outweigh a short kernel."""
    match line.mnemonic, *line.operands:
        # A core follows the stack pointer as it decodes, where the model takes 8 cycles for a push and its pop.
        case "push", register:
            return [Instruction("mov", (_TOP, register))]
        case "pop", register:
            return [Instruction("mov", (register, _TOP))]
        case "xor", register, same if register == same and _waits_to_clear(cpu):
            return [Instruction("mov", (register, "esp")), line]
    return [line]


@functools.cache
def _waits_to_clear(cpu: str) -> bool:
    """Whether the model, as that of Alder Lake does, has `xor eax, eax` wait for the old value."""
    return model(["xor %eax, %eax"], "x86_64", cpu).cycles >= 1


def _without_table(line: Instruction) -> Instruction:
    return replace(
        line, operands=tuple(0 if isinstance(operand, TableOperand) else operand for operand in line.operands)
    )
