"""AArch64 in Go's assembler, which saves the return address and reaches far words by itself, through R27."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ecgen.field.shape import WORD
from ecgen.machine.code import (
    Body,
    Instruction,
    Line,
    MachineFunction,
    Memory,
    Operand,
    StackArgument,
    stack_depth,
)
from ecgen.machine.processor import Abi, Processor
from ecgen.targets.aarch64.architecture import AARCH64
from ecgen.targets.aarch64.operands import LINK, REGISTERS, ZERO, Condition, Shift, TableOperand, add_constant
from ecgen.targets.aarch64.processor import AArch64
from ecgen.targets.core.base import Target
from ecgen.targets.go.dialect import Dialect, GoEntry

_FRAMES = "x26"  # the kernels' stack pointer, within the frame of the stub that Go calls; see dialect.py
_LOWEST_LOCAL = 16  # Go keeps the return address at 0
_CLEAR_GENERAL_REGISTERS = (*(f"MOVD ZR, R{number}" for number in range(26) if number != 18), "CMP R0, R0")
_SHIFTS = {"lsl": "<<", "lsr": ">>", "asr": "->"}
_MNEMONICS = {"mov": "MOVD", "ldr": "MOVD", "str": "MOVD", "ldrb": "MOVBU", "strb": "MOVB", "bl": "CALL"}
_COMPARISONS = {"adds": "CMN", "subs": "CMP"}


class _GoAArch64(AArch64):
    def enclose(self, body: Body, abi: Abi, is_global: bool) -> tuple[list[Line], int]:
        size = -(-body.frame_bytes // 16) * 16
        lines = _with_whole_constants(placed for line in body.lines for placed in _placed(line, size))
        if size:
            lines = [*add_constant("sp", "sp", -size), *lines, *add_constant("sp", "sp", size)]
        return [*lines, Instruction("ret")], size


def _placed(line: Line, size: int) -> list[Line]:
    """Puts in the addresses that were unknown until the frame had its `size`."""
    match line:
        case Instruction(_, (*registers, StackArgument(index))):
            return [replace(line, operands=(*registers, Memory("sp", size + 8 * index)))]
        case Instruction("address", (str(register), Memory(base, offset))):
            return [replace(step, remark=line.remark) for step in add_constant(register, base, offset)]
    return [line]


def _with_whole_constants(lines: Iterable[Line]) -> list[Line]:
    """Joins each mov with the movk after it, as Go's assembler loads any constant by one MOVD."""
    merged: list[Line] = []
    for line in lines:
        match merged[-1:], line:
            case [Instruction("mov", (register, int(word))) as start], Instruction(
                "movk", (_, int(quarter), Shift(_, count))
            ):
                word = word & ~(0xFFFF << count) | quarter << count
                merged[-1] = replace(start, operands=(register, word), remark=start.remark or line.remark)
            case _:
                merged.append(line)
    return merged


class Arm64(Dialect):
    goarch = "arm64"
    architecture = AARCH64

    def processor(self, target: Target) -> Processor:
        return _GoAArch64()

    def abi(self, keep_frame_pointer: bool) -> Abi:
        """Go keeps its goroutine in x28."""
        return Abi(True, (_FRAMES, "x27", "x28", LINK))

    def register(self, name: str) -> str:
        name = _FRAMES if name == "sp" else name
        return "ZR" if name[1:] == "zr" else "R" + name[1:]

    def instruction(self, instruction: Instruction) -> str:
        mnemonic, operands = instruction.mnemonic, instruction.operands
        spelt = _MNEMONICS.get(mnemonic, mnemonic.replace(".", "").upper())
        texts = list(map(self.spelt, operands))
        match mnemonic, operands:
            case _, (*_, Shift()):
                texts = [texts[-2] + texts[-1], *texts[-3::-1]]
            case "adrp", (_, TableOperand()):  # one move takes the whole address
                spelt, texts = "MOVD", texts[::-1]
            case "add", (_, _, TableOperand()):
                spelt, texts = "MOVD", [texts[1], texts[0]]
            case "adds" | "subs", (target, _, int()) if target == ZERO:
                spelt, texts = _COMPARISONS[mnemonic], [texts[2], texts[1]]
            case "ldp", _:
                texts = [texts[2], f"({texts[0]}, {texts[1]})"]
            case "stp", _:
                texts = [f"({texts[0]}, {texts[1]})", texts[2]]
            case "csel", _:
                texts = [texts[3], texts[1], texts[2], texts[0]]
            case _ if mnemonic not in ("str", "strb", "cbz", "cbnz"):
                texts.reverse()
        return f"{spelt} {', '.join(texts)}".rstrip()

    def operand(self, operand: Operand) -> str:
        match operand:
            case Shift(kind, count):
                return f"{_SHIFTS[kind]}{count}"
            case Condition(name):
                return name.upper()
            case TableOperand(words):
                known = (name for name, table in self.tables.items() if table == words)
                name = next(known, f"go_constants_{len(self.tables)}")
                self.tables[name] = words
                return f"${name}<>(SB)"
        return super().operand(operand % WORD if isinstance(operand, int) else operand)

    def clearing(self) -> Sequence[str]:
        return [*(f"FMOVD ZR, F{number}" for number in range(32)), *_CLEAR_GENERAL_REGISTERS]

    def entry(self, entry: GoEntry, functions: Mapping[str, MachineFunction]) -> tuple[int, Sequence[str]]:
        [symbol] = entry.versions.values()
        depth, in_registers = stack_depth(functions[symbol], functions), len(REGISTERS.arguments)
        places, stacked = entry.argument_places[:in_registers], entry.argument_places[in_registers:]
        pairs = -(-(depth + 8 * len(stacked)) // 16)  # of words, in the stack that is lent to the callees
        lines = [f"MOVD {place}, R{index}" for index, place in enumerate(places)]
        if not (pairs or entry.signature.returns or entry.clears):
            return 0, [*lines, f"JMP {symbol}<>(SB)"]
        if pairs:
            lines.append(f"ADD ${depth + _LOWEST_LOCAL}, RSP, R26")
        for index, place in enumerate(stacked):
            lines += [f"MOVD {place}, R9", f"MOVD R9, {8 * index}(R26)"]
        lines.append(f"CALL {symbol}<>(SB)")
        if entry.signature.returns:
            lines.append(f"MOVD R0, {entry.result_place}")
        if entry.clears:
            lines += _clearing(entry, pairs)
        return pairs and 16 * pairs + _LOWEST_LOCAL - 8, [*lines, "RET"]


def _clearing(entry: GoEntry, pairs: int) -> list[str]:
    """Clears the lent stack, the arguments, the registers and the flags. Under the frame lie only addresses."""
    loop = [f"ADD ${_LOWEST_LOCAL}, RSP, R0", f"MOVD ${pairs}, R1", "clear:", "STP.P (ZR, ZR), 16(R0)"]
    return [
        *([*loop, "SUB $1, R1, R1", "CBNZ R1, clear"] if pairs else []),
        *(f"MOVD ZR, {place}" for place in entry.places_of_values),
        *_CLEAR_GENERAL_REGISTERS,
    ]
