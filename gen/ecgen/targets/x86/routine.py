"""The instructions for the steps of a routine."""

from collections.abc import Mapping

from ecgen.machine.code import Comment, Instruction, Jump, Label, Line, Memory, Operand, StackArgument, Symbol
from ecgen.routine import steps
from ecgen.routine.ir import Note
from ecgen.routine.steps import Base, MemoryPlace

SCRATCH, RESULT = ("rax", "r10", "r11"), "rax"


def low_half(register: str) -> str:
    return register + "d" if register[1].isdigit() else "e" + register[1:]


def _memory(location: MemoryPlace, size: int = 8) -> Operand:
    if location.base is Base.INCOMING:
        return StackArgument(location.offset // 8)
    return Memory("rsp" if isinstance(location.base, Base) else location.base, location.offset, size)


def lines_of(step: steps.Step, symbols: Mapping[str, str]) -> list[Line]:
    match step:
        case Note(text):
            return [Comment(text)]
        case steps.JumpTarget(number):
            return [Label(number)]
        case steps.LoadNumber(register, value):
            return [Instruction("mov", (register if value >> 32 else low_half(register), value))]
        case steps.AddressOf(register, location):
            return [Instruction("lea", (register, _memory(location)))]
        case steps.ReadMemory(register, location, size):
            return [Instruction("mov" if size == 8 else "movzx", (register, _memory(location, size)))]
        case steps.WriteMemory(register, location, size):
            assert size == 8 or register == "rax"
            return [Instruction("mov", (_memory(location, size), register if size == 8 else "al"))]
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
    return [Instruction("call", (Symbol(symbols[step.operation]),))]
