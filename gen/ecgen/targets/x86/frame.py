"""The code that opens and closes a stack frame."""

from dataclasses import replace

from ecgen.machine.code import Body, Instruction, Line, Memory, StackArgument, Unwind
from ecgen.machine.processor import Abi

PROBE = Instruction("mov", (Memory("rsp", 0), 0), remark="touches this page")
_LONGEST_STEP = 4080  # with the return address of a call, still less than a page


def enclose(body: Body, abi: Abi, is_global: bool) -> tuple[list[Line], int]:
    """The body between its prologue and epilogue, and the stack that it takes. Nothing lies below rsp.

    Unwind data need not say that a register was popped, since not even a signal overwrites its slot before the return.
    """
    saved, size = body.saved, body.frame_bytes
    pushed = ["rbp", *saved] if abi.keep_frame_pointer else saved
    depth = 8 + 8 * len(pushed)
    if body.calls:
        size += -(depth + size) % 16
    opening: list[Line] = [Instruction("endbr64")] if is_global else []
    closing: list[Line] = [Instruction("ret")]
    for count, register in enumerate(pushed, 1):
        opening += [Instruction("push", (register,)), Unwind(8 + 8 * count, saved=register)]
        closing[:0] = [Instruction("pop", (register,)), Unwind(8 * count)]
        if register == "rbp" and abi.keep_frame_pointer:
            opening.append(Instruction("mov", ("rbp", "rsp")))
    if size:
        opening += _descent(depth, size)
        closing[:0] = [Instruction("add", ("rsp", size)), Unwind(depth)]
    return [
        *opening,
        *(with_stack_arguments(line, depth + size) for line in body.lines),
        *closing,
    ], depth + size


def _descent(depth: int, size: int) -> list[Line]:
    """A long frame is opened in steps that each touch the stack, so that none jumps a thread's guard page."""
    lines: list[Line] = []
    while size > _LONGEST_STEP:
        depth, size = depth + _LONGEST_STEP, size - _LONGEST_STEP
        lines += [Instruction("sub", ("rsp", _LONGEST_STEP)), Unwind(depth), PROBE]
    return [*lines, Instruction("sub", ("rsp", size)), Unwind(depth + size)]


def with_stack_arguments(line: Line, depth: int) -> Line:
    """The line with the addresses of arguments on the stack, the first of which lies `depth` bytes above rsp."""
    if not isinstance(line, Instruction) or StackArgument not in map(type, line.operands):
        return line
    operands = (
        Memory("rsp", depth + 8 * x.index) if isinstance(x, StackArgument) else x for x in line.operands
    )
    return replace(line, operands=tuple(operands))
