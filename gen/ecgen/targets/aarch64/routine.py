"""The instructions for the steps of a routine."""

from collections.abc import Mapping

from ecgen.field.shape import WORD
from ecgen.machine.code import Comment, Instruction, Jump, Label, Line, Memory, StackArgument, Symbol
from ecgen.routine import steps
from ecgen.routine.ir import Note
from ecgen.routine.steps import Base, Convention, MemoryPlace
from ecgen.targets.aarch64.operands import REGISTERS, add_constant, is_arithmetic, is_logical, load_constant

CONVENTION = Convention(REGISTERS.arguments, ("x9", "x10", "x11"), "x0")
_SPARE = "x17"  # for a number or an address that its instruction cannot hold
_MNEMONICS = {"add": "add", "mul": "mul", "and": "and", "xor": "eor", "shr": "lsr"}
_MOST_UNITS = 4000  # that an offset may count


def lines_of(step: steps.Step, symbols: Mapping[str, str]) -> list[Line]:
    match step:
        case Note(text):
            return [Comment(text)]
        case steps.JumpTarget(number):
            return [Label(number)]
        case steps.LoadNumber(register, value):
            return [*load_constant(register, value)]
        case steps.AddressOf(register, location):
            return [*add_constant(register, _base(location), location.offset)]
        case steps.ReadMemory() | steps.WriteMemory():
            return _transfer("ldr" if isinstance(step, steps.ReadMemory) else "str", step)
        case steps.Operate("bit", register, position):
            return [
                Instruction("lsr", (register, register, position)),
                Instruction("and", (register, register, 1)),
            ]
        case steps.Operate(operation, register, operand):
            return _operate(_MNEMONICS[operation], (register, register), operand)
        case steps.Branch(label, register, 0, skips):
            return [Instruction("cbz" if skips else "cbnz", (register, Jump(label, is_ahead=skips)))]
        case steps.Branch(label, register, value, skips):
            jump = Instruction("b.eq" if skips else "b.ne", (Jump(label, is_ahead=skips),))
            return [*_operate("cmp", (register,), value), jump]
    assert isinstance(step, steps.Invoke)
    return [Instruction("bl", (Symbol(symbols[step.operation]),))]


def _base(location: MemoryPlace) -> str:
    assert location.base is not Base.INCOMING
    return "sp" if isinstance(location.base, Base) else location.base


def _transfer(mnemonic: str, step: steps.ReadMemory | steps.WriteMemory) -> list[Line]:
    register, location = step.register, step.location
    if location.base is Base.INCOMING:
        return [Instruction(mnemonic, (register, StackArgument(location.offset // 8)))]
    if step.size == 1:
        mnemonic, register = mnemonic + "b", "w" + register[1:]
    units, rest = divmod(location.offset, step.size)
    if rest == 0 and 0 <= units <= _MOST_UNITS:
        return [Instruction(mnemonic, (register, Memory(_base(location), location.offset, step.size)))]
    address = add_constant(_SPARE, _base(location), location.offset)
    return [*address, Instruction(mnemonic, (register, Memory(_SPARE, 0, step.size)))]


def _operate(mnemonic: str, registers: tuple[str, ...], operand: str | int) -> list[Line]:
    if isinstance(operand, str) or mnemonic == "lsr":
        return [Instruction(mnemonic, (*registers, operand))]
    if mnemonic == "add" and abs(operand) < 1 << 24:
        return [*add_constant(registers[0], registers[1], operand)]
    word = operand % WORD
    if is_arithmetic(word) if mnemonic == "cmp" else mnemonic in ("and", "eor") and is_logical(word):
        return [Instruction(mnemonic, (*registers, word))]
    return [*load_constant(_SPARE, word), Instruction(mnemonic, (*registers, _SPARE))]
