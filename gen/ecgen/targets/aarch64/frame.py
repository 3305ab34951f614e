"""The code that opens and closes a stack frame, and that reaches words beyond an instruction's offsets."""

from dataclasses import dataclass, replace

from ecgen.machine.code import Body, Instruction, Line, Memory, Operand, StackArgument, Unwind
from ecgen.machine.processor import Abi
from ecgen.targets.aarch64.operands import LINK, REGISTERS, ZERO, add_constant

_RECORD = (REGISTERS.frame_pointer, LINK)  # the frame record, which a frame pointer points to
_PAIR_REACH, _REACH = 512, 32768  # the least offsets that ldp, and ldr, cannot hold
_PAGE = 4096
_UNTOUCHED = 1024  # how far a caller may leave the stack pointer below the last word that it touched


@dataclass(frozen=True)
class Saved(Unwind):
    """Unwind data: the register `saved` lies `below` bytes under the caller's frame."""

    below: int = 0


@dataclass(frozen=True)
class Signing(Unwind):
    """Unwind data: pointer authentication has just signed the return address, or removed the signature."""


def enclose(body: Body, abi: Abi, is_global: bool) -> tuple[list[Line], int]:
    """The body between its prologue and epilogue, and the stack that it takes. Nothing lies below sp.

    A store whose offset is too large borrows a register for its address. The frame's lowest slot then saves that one.
    """
    saved = _saved(body, abi)
    slot = 16 if _may_store_far(body) else 0
    depth = -(-8 * len(saved) // 16) * 16 + -(-body.frame_bytes // 16) * 16 + slot
    first = depth if depth <= _PAIR_REACH else -(-8 * len(saved) // 16) * 16
    opening, closing = _saving(saved, first, abi)
    if depth > first:
        opening += _descent(first, depth, 0 if saved else _UNTOUCHED, body.calls)
        closing[:0] = _ascent(depth, first)
    if LINK in saved:  # paciasp also does the job of bti, which marks a branch target
        opening[:0] = [Instruction("paciasp"), Signing(0)]
        closing += [Instruction("autiasp"), Signing(0)]
    elif is_global:
        opening.insert(0, Instruction("bti"))
    lines = [placed for line in body.lines for placed in _placed(line, slot, depth)]
    return [*opening, *lines, *closing, Instruction("ret")], depth


def _saved(body: Body, abi: Abi) -> list[str]:
    """The registers to save. x29 and x30 come first, since a frame pointer must point to that pair."""
    has_link = body.calls or any(
        LINK in line.operands for line in body.lines if isinstance(line, Instruction)
    )
    saved = {*body.saved, LINK} if has_link else set(body.saved)
    if abi.keep_frame_pointer and (saved or body.frame_bytes):
        saved.update(_RECORD)
    return sorted(saved, key=lambda register: (register not in _RECORD, register))


def _saving(saved: list[str], depth: int, abi: Abi) -> tuple[list[Line], list[Line]]:
    if not depth:
        return [], []
    opening: list[Line] = [*add_constant("sp", "sp", -depth), Unwind(depth)]
    closing: list[Line] = []
    start = -(-8 * len(saved) // 16) * 16
    for index in range(0, len(saved), 2):
        pair, below = saved[index : index + 2], start - 8 * index
        operands: tuple[Operand, ...] = (*pair, Memory("sp", depth - below))
        opening.append(Instruction("stp" if pair[1:] else "str", operands))
        opening += [Saved(depth, saved=register, below=below - 8 * i) for i, register in enumerate(pair)]
        closing.append(Instruction("ldp" if pair[1:] else "ldr", operands))
        closing += [Unwind(depth, restored=register) for register in pair]
    if abi.keep_frame_pointer:
        opening += add_constant(REGISTERS.frame_pointer, "sp", depth - start)
    return opening, [*closing, *add_constant("sp", "sp", depth), Unwind(0)]


def _descent(depth: int, end: int, untouched: int, calls: bool) -> list[Line]:
    """A long frame is opened in steps that each touch the stack, so that none jumps a thread's guard page."""
    lines: list[Line] = []
    while depth < end:
        step = min(end - depth, _PAGE - 16 - untouched)
        depth, untouched = depth + step, untouched + step
        lines += [*add_constant("sp", "sp", -step), Unwind(depth)]
        if depth < end or (calls and untouched > _UNTOUCHED):
            lines.append(Instruction("str", (ZERO, Memory("sp", 0)), remark="touches this page"))
            untouched = 0
    return lines


def _ascent(depth: int, end: int) -> list[Line]:
    lines: list[Line] = []
    for instruction in add_constant("sp", "sp", depth - end):
        step = instruction.operands[-1]
        assert isinstance(step, int)
        depth -= step
        lines += [instruction, Unwind(depth)]
    return lines


def _may_store_far(body: Body) -> bool:
    stores = (
        line for line in body.lines if isinstance(line, Instruction) and line.mnemonic in ("str", "stp")
    )
    return any(isinstance(x := line.operands[-1], Memory) and x.offset + 24 >= _REACH for line in stores)


def _placed(line: Line, slot: int, depth: int) -> list[Line]:
    if not isinstance(line, Instruction) or not line.operands:
        return [line]
    *registers, address = line.operands
    if isinstance(address, StackArgument):
        address = Memory("sp", depth + 8 * address.index)
    elif not isinstance(address, Memory):
        return [line]
    elif address.base == "sp" and slot:
        address = Memory("sp", address.offset + slot)
    return [*within_reach(Instruction(line.mnemonic, (*registers, address), line.tags, line.remark))]


def within_reach(instruction: Instruction) -> list[Instruction]:
    """The same load or store by instructions that can hold its offset. The placeholder `address` becomes additions."""
    mnemonic, (*registers, address) = instruction.mnemonic, instruction.operands
    assert isinstance(address, Memory)
    base, offset, register = address.base, address.offset, str(registers[0])
    if mnemonic == "address":
        *start, last = add_constant(register, base, offset)
        return [*start, replace(last, remark=instruction.remark)]
    if len(registers) == 2 and offset >= _PAIR_REACH:
        halves = [
            Instruction(mnemonic[:2] + "r", (one, Memory(base, offset + 8 * i)))
            for i, one in enumerate(registers)
        ]
        return [part for half in halves[:: -1 if register == base else 1] for part in within_reach(half)]
    if offset < _REACH:
        return [instruction]
    near = offset % _PAGE
    spare = register if mnemonic == "ldr" else "x16" if register != "x16" else "x17"
    far = [*add_constant(spare, base, offset - near), Instruction(mnemonic, (register, Memory(spare, near)))]
    if mnemonic == "ldr":
        return far
    return [Instruction("str", (spare, Memory("sp", 0))), *far, Instruction("ldr", (spare, Memory("sp", 0)))]
