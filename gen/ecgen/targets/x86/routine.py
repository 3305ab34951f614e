"""x86-64's instructions for the steps of a routine's loops and calls, which machine/routine_steps.py defines."""

from ecgen.machine import routine_steps as steps
from ecgen.machine.code import Instruction, Jump, Memory, Operand, StackArgument, Symbol


def low_half(register: str) -> str:
    return register + "d" if register[1].isdigit() else "e" + register[1:]


def _sized(location: Memory | StackArgument, size: int) -> Operand:
    return location._replace(size=size) if isinstance(location, Memory) else location


def lines_of(step: steps.Step) -> list[Instruction]:
    match step:
        case steps.LoadNumber(register, value):
            return [Instruction("mov", (register if value >> 32 else low_half(register), value))]
        case steps.AddressOf(register, location):
            return [Instruction("lea", (register, location))]
        case steps.ReadMemory(register, location, size):
            return [Instruction("mov" if size == 8 else "movzx", (register, _sized(location, size)))]
        case steps.WriteMemory(register, location, size):
            assert size == 8 or register == "rax"
            return [Instruction("mov", (_sized(location, size), register if size == 8 else "al"))]
        case steps.Operate("mul", register, factor):
            return [Instruction("imul", (register, register, factor))]
        case steps.Operate("bit", register, position):
            return [
                Instruction("bt", (register, position)),
                Instruction("mov", (low_half(register), 0)),
                Instruction("adc", (register, 0)),
            ]
        case steps.Operate(operation, register, operand):
            return [Instruction(operation, (register, operand))]
        case steps.Branch(label, register, value, skips):
            jump = Instruction("je" if skips else "jne", (Jump(label, is_ahead=skips),))
            return [Instruction("cmp", (register, value)), jump]
    assert isinstance(step, steps.Invoke)
    return [Instruction("call", (Symbol(step.symbol),))]
