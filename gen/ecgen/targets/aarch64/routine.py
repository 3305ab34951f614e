"""AArch64's instructions for the steps of a routine's loops and calls, which machine/routine_steps.py defines."""

from ecgen.field.shape import WORD
from ecgen.machine import routine_steps as steps
from ecgen.machine.code import Instruction, Jump, Memory, StackArgument, Symbol
from ecgen.targets.aarch64.operands import add_constant, is_arithmetic, is_logical, load_constant

_SPARE = "x17"  # for a number or an address that its instruction cannot hold
_MNEMONICS = {"add": "add", "mul": "mul", "and": "and", "xor": "eor", "shr": "lsr"}
_MOST_UNITS = 4000  # the largest offset that a load or store is given, in multiples of its size


def lines_of(step: steps.Step) -> list[Instruction]:
    match step:
        case steps.LoadNumber(register, value):
            return load_constant(register, value)
        case steps.AddressOf(register, location):
            return add_constant(register, location.base, location.offset)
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
    return [Instruction("bl", (Symbol(step.symbol),))]


def _transfer(mnemonic: str, step: steps.ReadMemory | steps.WriteMemory) -> list[Instruction]:
    register, location = step.register, step.location
    if isinstance(location, StackArgument):
        return [Instruction(mnemonic, (register, location))]
    if step.size == 1:
        mnemonic, register = mnemonic + "b", "w" + register[1:]
    units, rest = divmod(location.offset, step.size)
    if rest == 0 and 0 <= units <= _MOST_UNITS:
        return [Instruction(mnemonic, (register, Memory(location.base, location.offset, step.size)))]
    address = add_constant(_SPARE, location.base, location.offset)
    return [*address, Instruction(mnemonic, (register, Memory(_SPARE, 0, step.size)))]


def _operate(mnemonic: str, registers: tuple[str, ...], operand: str | int) -> list[Instruction]:
    if isinstance(operand, str) or mnemonic == "lsr":
        return [Instruction(mnemonic, (*registers, operand))]
    if mnemonic == "add" and abs(operand) < 1 << 24:
        return add_constant(registers[0], registers[1], operand)
    word = operand % WORD
    if is_arithmetic(word) if mnemonic == "cmp" else mnemonic in ("and", "eor") and is_logical(word):
        return [Instruction(mnemonic, (*registers, word))]
    return [*load_constant(_SPARE, word), Instruction(mnemonic, (*registers, _SPARE))]
