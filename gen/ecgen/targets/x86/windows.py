"""How Windows x64 unwinds a kernel."""

from ecgen.machine.code import Instruction, MachineFunction
from ecgen.targets.x86.frame import PROBE
from ecgen.targets.x86.lengths import length

_NUMBERS = {"rbx": 3, "rbp": 5, "r12": 12, "r13": 13, "r14": 14, "r15": 15}
_OTHERS_IN_PROLOGUE = (Instruction("endbr64"), Instruction("mov", ("rbp", "rsp")), PROBE)
_VERSION = 1
_LONGEST_PROLOGUE = 255
_PUSH_NONVOL, _ALLOC_LARGE, _ALLOC_SMALL = 0, 1, 2


def unwind_info(function: MachineFunction) -> list[int]:
    """The bytes of UNWIND_INFO. Each code starts with the offset of its instruction's end, and the last comes first."""
    offset = 0
    pushes: list[int] = []
    steps: dict[int, int] = {}  # by offset, which has one byte: steps beyond that count as one
    for instruction in function.instructions:
        match instruction:
            case Instruction("push", (str(register),)):
                pushes[:0] = [offset + length(instruction), _NUMBERS[register] << 4 | _PUSH_NONVOL]
            case Instruction("sub", ("rsp", int(size))):
                end = min(offset + length(instruction), _LONGEST_PROLOGUE)
                steps[end] = steps.get(end, 0) + size
            case _ if instruction not in _OTHERS_IN_PROLOGUE:
                break
        offset = min(offset + length(instruction), _LONGEST_PROLOGUE)
    codes = [byte for end, size in reversed(steps.items()) for byte in (end, *_allocation(size))] + pushes
    return [_VERSION, offset, len(codes) // 2, 0, *codes, *[0] * (len(codes) % 4)]


def _allocation(size: int) -> list[int]:
    if size <= 128:
        return [(size // 8 - 1) << 4 | _ALLOC_SMALL]
    if size // 8 < 1 << 16:
        return [_ALLOC_LARGE, *(size // 8).to_bytes(2, "little")]
    return [1 << 4 | _ALLOC_LARGE, *size.to_bytes(4, "little")]
