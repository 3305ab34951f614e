"""Translates Go's arm64 assembly into the usual AArch64 instructions, which the prover can run.

Go calls an *entry*, a stub whose frame has room for the frames of all the functions under it. Those use R26 as their
stack pointer, within that room. R18 and R27 to R30 are Go's, and may not be named.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from ecgen.prove.aarch64.operands import CONDITIONS, OperandShift, TablePart
from ecgen.prove.aarch64.processor import AArch64State
from ecgen.prove.aarch64.registers import ARGUMENTS
from ecgen.prove.aarch64.stepper import AArch64Stepper
from ecgen.prove.core.areas import Held
from ecgen.prove.core.listing import Address, JumpOperand, NotProved, Operand
from ecgen.prove.core.machine import Path
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import ArgumentMemory, Content, SpecifiedArgument, Untouchable
from ecgen.prove.core.tracer import Tracer
from ecgen.prove.core.words import WORD, Words
from ecgen.prove.go.dialect import Duty, GoRules, GoStepper
from ecgen.prove.go.reader import LABEL, TABLE, GoReader
from ecgen.prove.syntax.reader import NUMBER, Statement, offset_of, unknown_operand

_REGISTERS = {f"R{number}": f"x{number}" for number in range(26) if number != 18} | {"R26": "sp", "ZR": "xzr"}
_CONDITIONS = {name.upper(): condition for name, condition in CONDITIONS.items()}
_SHIFTS = {"<<": "lsl", ">>": "lsr", "->": "asr"}
# These differ from the usual syntax only in that Go writes their operands in reverse.
_REVERSED = "ADD ADDS ADC ADCS SUB SUBS SBC SBCS NEG NEGS AND ORR EOR MVN TST CMP MUL UMULH LSL LSR ASR EXTR"
_SET_FLAGS = ("adds", "adcs", "subs", "sbcs", "negs", "cmp", "tst")
_RETURN_ADDRESS = {"x30": Untouchable("x30")}  # the assembler saves it around every call
_CLEAR_GENERAL = [
    *(f"MOVD ZR, {name}" for name, x in _REGISTERS.items() if x not in ("sp", "xzr")),
    "CMP R0, R0",
]
_CLEARING = [*(f"FMOVD ZR, F{number}" for number in range(32)), *_CLEAR_GENERAL]


class _Arm64Reader(GoReader):
    stack_pointer, call_mnemonic, flags = "sp", "bl", r"NOSPLIT, \$0"

    def meaning(self, mnemonic: str, operands: list[str], is_tagged: bool) -> list[Statement]:
        found = [_operands(text) for text in operands]
        match mnemonic, found:
            case "MOVD", [(TablePart(label) as page,), (register,)]:
                return [("adrp", (register, page)), ("add", (register, register, TablePart(label, False)))]
        name, ordered = _meaning(mnemonic, found, is_tagged)
        if ordered[:1] == ("xzr",) and name not in _SET_FLAGS and not name.startswith(("st", "cb")):
            raise NotProved("as a destination, the assembler may take ZR for the stack pointer")
        return [(name, ordered)]


def _meaning(mnemonic: str, operands: list[tuple[Operand, ...]], is_tagged: bool) -> Statement:
    name = mnemonic.lower()
    match mnemonic, operands:
        case "MOVD", [(Address() as address,), (str(register),)]:
            return "ldr", (register, address)
        case "MOVD", [(str(register),), (Address() as address,)]:
            return "str", (register, address)
        case "MOVD", [(source,), (register,)]:
            return "mov", (register, source)
        case "MOVBU", [(Address() as address,), (str(register),)] if register != "sp":
            return "ldrb", ("w" + register[1:], address)
        case "MOVB", [(str(register),), (Address() as address,)] if register != "sp":
            return "strb", ("w" + register[1:], address)
        case ("LDP", [(address,), (str(a), str(b))]) | ("STP", [(str(a), str(b)), (address,)]):
            return name, (a, b, address)
        case "CSEL", [(condition,), (if_true,), (if_false,), (register,)]:
            return name, (register, if_true, if_false, condition)
        case "CSET" | "CSETM", [(condition,), (register,)]:
            return name, (register, condition)
        case "MADD" | "MSUB", [(b,), (addend,), (a,), (register,)]:
            return name, (register, a, b, addend)
        case "CBZ" | "CBNZ", [(register,), (target,)]:
            return name, (register, target)
        case "BEQ" | "BNE", [(target,)]:
            return f"b.{name[1:]}", (target,)
        # A tag is a comment that names an instruction's results. With one, CMP is read as the subtraction that it is.
        case "CMN" | "CMP", [second, (first,)] if is_tagged or mnemonic == "CMN":
            return "adds" if mnemonic == "CMN" else "subs", ("xzr", first, *second)
        case _, [first, *rest] if mnemonic in _REVERSED.split():
            if all(len(operand) == 1 for operand in rest) and (
                len(first) == 1 or isinstance(first[1], OperandShift)
            ):
                return name, tuple(x for operand in operands[::-1] for x in operand)
    raise NotProved(f"`{mnemonic}` is not known with these operands")


@lru_cache(maxsize=4096)
def _operands(text: str) -> tuple[Operand, ...]:
    """Two for a pair of registers, or for a register and its shift."""
    if text in _REGISTERS or text in _CONDITIONS:
        return (_REGISTERS.get(text) or _CONDITIONS[text],)
    if re.fullmatch(rf"\${NUMBER}", text) and int(text[1:], 0) < WORD:
        return (int(text[1:], 0),)
    if (shift := re.fullmatch(rf"(\w+)(<<|>>|->)({NUMBER})", text)) and shift[1] in _REGISTERS:
        return _REGISTERS[shift[1]], OperandShift(_SHIFTS[shift[2]], int(shift[3], 0))
    if (memory := re.fullmatch(rf"(-?{NUMBER})?\((\w+)\)", text)) and memory[2] in _REGISTERS:
        return (Address(_REGISTERS[memory[2]], offset_of(memory[1])),)
    if (pair := re.fullmatch(r"\((\w+), ?(\w+)\)", text)) and _REGISTERS.keys() >= set(pair.groups()):
        return _REGISTERS[pair[1]], _REGISTERS[pair[2]]
    if table := re.fullmatch(rf"\$({TABLE})<>\(SB\)", text):
        return (TablePart(table[1], is_page=True),)
    if re.fullmatch(LABEL, text):
        return (JumpOperand(text),)
    if re.search(r"\b(R(18\w*|2[7-9]|30|SP)|LR|g)\b", text):
        raise NotProved(f"the register in `{text}` belongs to Go")
    raise unknown_operand(text)


class _Arm64Kernel(AArch64State):
    """Runs a kernel. Go's assembler keeps the return address across a call, so the code need not."""

    def __init__(
        self, words: Words, memory: ArgumentMemory, arguments: Sequence[SpecifiedArgument], abi: StatedAbi
    ) -> None:
        super().__init__(words, memory, arguments, abi)
        memory.descent.touch(-WORD)  # no guard page lies inside an entry's frame

    def call(self, count: int) -> list[Content]:
        passed = super().call(count)
        self.registers.held |= _RETURN_ADDRESS
        return passed


class _Arm64Stepper(GoStepper, AArch64Stepper):
    """Runs a routine, which need not keep its return address either."""

    def __init__(self, tracer: Tracer, abi: StatedAbi) -> None:
        super().__init__(tracer, abi)
        self.areas.descent.touch(-WORD)

    def resume(self, is_exported: bool, result: Held | None) -> None:
        super().resume(is_exported, result)
        self.file.held |= _RETURN_ADDRESS


def _entry(duty: Duty) -> tuple[int, list[str]]:
    """The frame size and the lines that an entry must have. It is compared with them, and not run.

    Its frame starts at 8(RSP), above the return address, and the room for its callees at 16(RSP). Under the frame
    they save only their return address and Go's frame pointer, so there is nothing to clear there.
    """
    [version] = duty.versions
    stacked = duty.places[len(ARGUMENTS) :]
    pairs = -(-(version.depth + 8 * len(stacked)) // 16)  # the room, in pairs of words, rounded up
    lines = [f"MOVD {place}, R{index}" for index, place in enumerate(duty.places[: len(ARGUMENTS)])]
    if not (pairs or duty.returns or duty.clears):
        return 0, [*lines, f"JMP {version.symbol}<>(SB)"]
    if pairs:
        lines.append(f"ADD ${version.depth + 16}, RSP, R26")
    for index, place in enumerate(stacked):
        lines += [f"MOVD {place}, R9", f"MOVD R9, {8 * index}(R26)"]
    lines += duty.call(version, "MOVD R0")
    if duty.clears:
        if pairs:
            lines += ["ADD $16, RSP, R0", f"MOVD ${pairs}, R1", "clear:", "STP.P (ZR, ZR), 16(R0)"]
            lines += ["SUB $1, R1, R1", "CBNZ R1, clear"]
        lines += [*(f"MOVD ZR, {place}" for place in duty.places_of_values), *_CLEAR_GENERAL]
    return 16 * pairs + 8 if pairs else 0, [*lines, "RET"]


ARM64 = GoRules("arm64", _Arm64Reader, {"aarch64": Path([], _Arm64Kernel, _Arm64Stepper)}, _entry, _CLEARING)
