"""The *entries*, the stubs that Go calls on amd64: they choose a path, lend it a stack, and clear what it leaves.

From the top down, an entry's frame holds a word for MXCSR if it has a vector path, the arguments that do not fit in
registers, and the *room*: the stack that it lends, whose top R14 points to. Under the frame lie the return addresses,
and the frames that small kernels take from Go.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.targets.go.dialect import GoEntry

VECTOR_ALIGNMENT = 64
_ARGUMENT_REGISTERS = ("DI", "SI", "DX", "CX", "R8", "R9")
_GENERAL_REGISTERS = ("AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R15")
CLEAR_GENERAL_REGISTERS = tuple(f"XORL {register}, {register}" for register in _GENERAL_REGISTERS)
_BLOCK = 64  # the bytes that one round clears
_STEADY_MXCSR = 0x1FBF  # with it, the time of a vector product does not depend on its data on any Intel core


@dataclass(frozen=True)
class Version:
    """An operation's function on one path."""

    symbol: str
    tag: str  # of the path
    level: int  # it runs if the Go variable `level`, which describes the processor, is at least this
    depth: int  # the bytes that it and its callees cut from the room
    under_frame: int  # the bytes under the entry's frame in which they may leave data
    vector_registers: int  # how many the path has: 0, 16 or 32

    @property
    def room(self) -> int:
        """A vector path gets R14 aligned, so that its routines need align nothing."""
        return self.depth + (VECTOR_ALIGNMENT - 8 if self.vector_registers else 0)


def entry_lines(entry: GoEntry, versions: Sequence[Version]) -> tuple[int, list[str]]:
    """The size of the frame, and the lines."""
    stacked = entry.passed_places[len(_ARGUMENT_REGISTERS) :]
    mxcsr_slot = max(version.room for version in versions) + 8 * len(stacked)
    frame = mxcsr_slot + (8 if any(version.vector_registers for version in versions) else 0)
    lines = [] if entry.repeats else _loads(entry)
    for version in versions:
        is_tested = version is not versions[-1]
        if is_tested:
            lines += [f"CMPB ·level(SB), ${version.level}", f"JCS below_{version.tag}"]
        if frame or entry.signature.returns or entry.clears:
            lines += _call(entry, version, stacked, mxcsr_slot)
            lines += _clearing(entry, version, version.room + 8 * len(stacked))
            lines.append("RET")
        else:
            lines.append(f"JMP {version.symbol}<>(SB)")
        if is_tested:
            lines.append(f"below_{version.tag}:")
    return frame, lines


def _loads(entry: GoEntry) -> list[str]:
    pairs = zip(entry.passed_places, _ARGUMENT_REGISTERS, strict=False)
    return [f"MOVQ {place}, {register}" for place, register in pairs]


def _repeated(entry: GoEntry, call: list[str], label: str) -> list[str]:
    """Loops over the call, advancing each argument. Go cannot look meanwhile, so a pointer may end past its array."""
    *strides, count = entry.argument_places[len(entry.passed_places) :]
    lines = [f"{label}:", *_loads(entry), *call]
    for place, stride in zip(entry.passed_places, strides, strict=True):
        lines += [f"MOVQ {stride}, AX", f"ADDQ AX, {place}"]
    return [*lines, f"DECQ {count}", f"JNE {label}"]


def _call(entry: GoEntry, version: Version, stacked: Sequence[str], mxcsr_slot: int) -> list[str]:
    """Points R14 at the room, and calls. On a vector path it sets MXCSR meanwhile, if the processor needs that."""
    lines = [f"LEAQ {version.room}(SP), R14"] if version.room or stacked else []
    if version.vector_registers:
        lines.append(f"ANDQ $-{VECTOR_ALIGNMENT}, R14")
    call = []
    for index, place in enumerate(stacked):
        call += [f"MOVQ {place}, AX", f"MOVQ AX, {8 * index}(R14)"]
    call.append(f"CALL {version.symbol}<>(SB)")
    if entry.signature.returns:
        call.append(f"MOVQ AX, {entry.result_place}")
    if entry.repeats:
        call = _repeated(entry, call, f"again_{version.tag}")
    if not version.vector_registers:
        return lines + call
    saved, steady = f"{mxcsr_slot}(SP)", f"{mxcsr_slot + 4}(SP)"
    setting = [f"STMXCSR {saved}", f"MOVL ${_STEADY_MXCSR:#x}, {steady}", f"LDMXCSR {steady}"]
    return [
        *lines,
        *_if_mxcsr_matters(setting, f"set_{version.tag}"),
        *call,
        *_if_mxcsr_matters([f"LDMXCSR {saved}"], f"restored_{version.tag}"),
    ]


def _if_mxcsr_matters(lines: list[str], label: str) -> list[str]:
    return ["CMPB ·mxcsrMatters(SB), $0", f"JEQ {label}", *lines, f"{label}:"]


def _clearing(entry: GoEntry, version: Version, top: int) -> list[str]:
    """It clears the frame below `top`, and what lies under the frame. Go leaves that much room under any frame."""
    lines = ["VZEROALL"] if version.vector_registers else []
    if version.vector_registers > 16:
        lines += [f"VPXORQ Y{index}, Y{index}, Y{index}" for index in range(16, version.vector_registers)]
        lines += [f"KXORW K{index}, K{index}, K{index}" for index in range(8)]
    if not entry.clears:
        return lines
    if blocks := -(-(top + version.under_frame) // _BLOCK):
        store, width = ("VMOVDQU Y0", 32) if version.vector_registers else ("MOVOU X0", 16)
        lines += [] if version.vector_registers else ["PXOR X0, X0"]
        lines += [f"LEAQ {top - _BLOCK * blocks}(SP), DI", f"MOVL ${blocks}, CX", f"clear_{version.tag}:"]
        lines += [f"{store}, {offset}(DI)" for offset in range(0, _BLOCK, width)]
        lines += [f"ADDQ ${_BLOCK}, DI", "DECL CX", f"JNE clear_{version.tag}"]
    lines += [f"MOVQ $0, {place}" for place in entry.places_of_values]
    return [*lines, *CLEAR_GENERAL_REGISTERS]
