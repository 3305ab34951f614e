"""The only text accepted on amd64 for an *entry*, the stub that Go calls. The prover trusts it, and does not run it.

The functions under an entry write only their arguments, the `depth` bytes below R14, and the `under_frame` bytes
below SP. An entry that clears secrets must overwrite the last two, and every register but SP, BP and R14. Those hold
addresses: a function that writes BP has the assembler restore it. Go expects no other register to survive.
"""

from ecgen.prove.core.listing import NotProved
from ecgen.prove.go.dialect import Duty, Reach, place_of
from ecgen.prove.go.reader import DOT

_ARGUMENTS = ("DI", "SI", "DX", "CX", "R8", "R9")
_GENERAL = ("AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R15")
_LEVELS = {"x64": 0, "adx": 1, "avx2": 2, "ifma": 3}  # the least value of `level` at which a path may run
_VECTOR_PATHS = ("avx2", "ifma")
_SLACK = 56  # the most by which R14 falls when it is rounded down to a multiple of 64
_FREE_UNDER_FRAME = 704  # Go keeps 800 bytes under a frame whose room it has checked
_CLEAR_GENERAL = [f"XORL {register}, {register}" for register in _GENERAL]
CLEARING = [*(f"PXOR X{index}, X{index}" for index in range(15)), *_CLEAR_GENERAL]  # Go keeps X15 at zero


def entry_of(duty: Duty) -> tuple[int, list[str]]:
    """The size of its frame, and its lines."""
    stacked = duty.places[len(_ARGUMENTS) :]
    mxcsr_slot = max(map(_room, duty.versions)) + 8 * len(stacked)
    frame = mxcsr_slot + (8 if any(version.path in _VECTOR_PATHS for version in duty.versions) else 0)
    lines = [] if duty.repeats else _loads(duty)
    for version in duty.versions:
        if frame or duty.returns or duty.clears:
            top = _room(version) + 8 * len(stacked)
            body = [
                *_opening(version, bool(stacked)),
                *_call(duty, version, mxcsr_slot),
                *_closing(duty, version, top),
                "RET",
            ]
        else:
            body = [f"JMP {version.symbol}<>(SB)"]
        if version is not duty.versions[-1]:
            label = f"below_{version.path}"
            body = [f"CMPB {DOT}level(SB), ${_LEVELS[version.path]}", f"JCS {label}", *body, f"{label}:"]
        lines += body
    return frame, lines


def _room(version: Reach) -> int:
    return version.depth + (_SLACK if version.path in _VECTOR_PATHS else 0)


def _loads(duty: Duty) -> list[str]:
    return [f"MOVQ {place}, {register}" for place, register in zip(duty.places, _ARGUMENTS, strict=False)]


def _opening(version: Reach, has_stacked: bool) -> list[str]:
    lines = [f"LEAQ {_room(version)}(SP), R14"] if _room(version) or has_stacked else []
    return lines + (["ANDQ $-64, R14"] if version.path in _VECTOR_PATHS else [])


def _call(duty: Duty, version: Reach, slot: int) -> list[str]:
    """Some Intel processors need MXCSR at 0x1fbf for constant-time vector code. Every function leaves R14 as it was."""
    call, count = [], len(duty.places)
    for index, place in enumerate(duty.places[len(_ARGUMENTS) :]):
        call += [f"MOVQ {place}, AX", f"MOVQ AX, {8 * index}(R14)"]
    call += duty.call(version, "MOVQ AX")
    if duty.repeats:
        for index, place in enumerate(duty.places):
            call += [f"MOVQ {place_of(count + index)}, AX", f"ADDQ AX, {place}"]
        label = f"again_{version.path}"
        call = [f"{label}:", *_loads(duty), *call, f"DECQ {place_of(2 * count)}", f"JNE {label}"]
    if version.path not in _VECTOR_PATHS:
        return call
    test, path = f"CMPB {DOT}mxcsrMatters(SB), $0", version.path
    setting = [f"STMXCSR {slot}(SP)", f"MOVL $0x1fbf, {slot + 4}(SP)", f"LDMXCSR {slot + 4}(SP)"]
    restoring = [test, f"JEQ restored_{path}", f"LDMXCSR {slot}(SP)", f"restored_{path}:"]
    return [test, f"JEQ set_{path}", *setting, f"set_{path}:", *call, *restoring]


def _closing(duty: Duty, version: Reach, top: int) -> list[str]:
    has_vectors = version.path in _VECTOR_PATHS
    lines = ["VZEROALL"] if has_vectors else []
    if version.path == "ifma":
        lines += [f"VPXORQ Y{index}, Y{index}, Y{index}" for index in range(16, 32)]
        lines += [f"KXORW K{index}, K{index}, K{index}" for index in range(8)]
    if not duty.clears:
        return lines
    if blocks := -(-(top + version.under_frame) // 64):
        if 64 * blocks - top > _FREE_UNDER_FRAME:
            raise NotProved("its functions take more of Go's stack than Go keeps free")
        stores = [f"MOVOU X0, {offset}(DI)" for offset in (0, 16, 32, 48)]
        if has_vectors:
            stores = ["VMOVDQU Y0, 0(DI)", "VMOVDQU Y0, 32(DI)"]
        else:
            lines.append("PXOR X0, X0")
        lines += [f"LEAQ {top - 64 * blocks}(SP), DI", f"MOVL ${blocks}, CX", f"clear_{version.path}:"]
        lines += [*stores, "ADDQ $64, DI", "DECL CX", f"JNE clear_{version.path}"]
    lines += [f"MOVQ $0, {place}" for place in duty.places_of_values]
    return lines + _CLEAR_GENERAL
