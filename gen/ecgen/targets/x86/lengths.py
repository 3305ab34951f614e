"""How many bytes an instruction takes, so that sizes can be told without an assembler."""

import re
from functools import lru_cache

from ecgen.machine.code import ConstantOperand, Instruction, Memory, Operand, Symbol
from ecgen.targets.x86.vector_lengths import vector_length

_WHOLE = {"ret": 1, "endbr64": 4, "call": 5, "jmp": 2, "vzeroupper": 3, "vzeroall": 3}
_NEAR_JUMP = 6  # with a 32-bit offset; the assembler makes that of a short loop 4 bytes shorter
_TWO_BYTE_OPCODES = re.compile(r"cmov\w+|set\w+|movzx|sh[lr]d|bt")
_BYTE_IMMEDIATES = re.compile(r"sh[lr]d?|sar|ro[lr]|bt")


def length(instruction: Instruction) -> int:
    return _length(instruction.mnemonic, instruction.operands)


@lru_cache(maxsize=1 << 15)
def _length(mnemonic: str, operands: tuple[Operand, ...]) -> int:
    if mnemonic in _WHOLE:
        return _WHOLE[mnemonic]
    if mnemonic.startswith("v"):
        return vector_length(Instruction(mnemonic, operands))
    if mnemonic.startswith("j") or any(isinstance(x, Symbol) for x in operands):
        return _NEAR_JUMP
    registers = [x for x in operands if isinstance(x, str)]
    is_extended = any(re.match(r"r\d", register) for register in registers)
    if mnemonic in ("push", "pop") and registers:
        return 1 + is_extended
    rex = is_extended or not registers or registers[0].startswith("r")
    immediate = next((x for x in operands if isinstance(x, int)), None)
    if mnemonic == "mov" and registers and immediate is not None:
        return rex + (
            5 if not re.fullmatch(r"r(\d+|\w\w)(?<!d)", registers[0]) else 6 if _fits(immediate, 32) else 9
        )
    address = sum(map(_address_length, operands))
    if immediate is None or (immediate == 1 and mnemonic in ("shl", "shr", "sar")):
        tail = 0
    elif _BYTE_IMMEDIATES.fullmatch(mnemonic) or (_fits(immediate, 8) and mnemonic not in ("mov", "test")):
        tail = 1
    else:
        tail = 4 - (operands[0] in ("rax", "eax") and mnemonic != "imul")
    if mnemonic in ("mulx", "rorx", "shlx", "shrx", "sarx", "andn"):
        head = 4
    elif mnemonic in ("adcx", "adox"):
        head = 5
    else:
        head = (
            1
            + rex
            + bool(
                _TWO_BYTE_OPCODES.fullmatch(mnemonic) or (mnemonic == "imul" and not tail and operands[1:])
            )
        )
    return head + 1 + address + tail


def _fits(value: int, bits: int) -> bool:
    return -1 << bits - 1 <= value < 1 << bits - 1


def _address_length(operand: Operand) -> int:
    if isinstance(operand, ConstantOperand):
        return 4
    if not isinstance(operand, Memory):
        return 0
    has_offset = operand.offset != 0 or operand.base in ("rbp", "r13")
    return (operand.base in ("rsp", "r12")) + has_offset * (1 if _fits(operand.offset, 8) else 4)
