"""x86-64 in Go's assembler. R14 is the kernels' stack pointer, within the frame of an *entry* (see dialect.py).
Go needs R14 itself, but sets it again after every call of assembly."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

from ecgen.machine.code import (
    Body,
    ConstantOperand,
    Instruction,
    Line,
    MachineFunction,
    Memory,
    Operand,
    StackArgument,
    stack_depth,
)
from ecgen.machine.processor import Abi, Processor
from ecgen.targets.core.base import Target
from ecgen.targets.core.vectors import VectorTarget
from ecgen.targets.go.amd64_entry import CLEAR_GENERAL_REGISTERS, VECTOR_ALIGNMENT, Version, entry_lines
from ecgen.targets.go.dialect import Dialect, GoEntry
from ecgen.targets.x86.architecture import X86_64
from ecgen.targets.x86.frame import with_stack_arguments
from ecgen.targets.x86.processor import REGISTERS, X86
from ecgen.targets.x86.routine import low_half
from ecgen.targets.x86.scalar import ADX, BASELINE
from ecgen.targets.x86.vector.targets import AVX2, IFMA

_FRAMES = "r14"
_GO_STACK = "SP"
_LARGEST_OWN_FRAME = 256  # Go leaves 800 bytes of stack to functions that do not check for overflow
_WHOLE = {
    name: name.upper() if name[1].isdigit() else name[1:].upper()
    for name in (*REGISTERS.caller_saved, *REGISTERS.callee_saved)
}
_HALVES = {low_half(name): spelt for name, spelt in _WHOLE.items()}
_VECTORS = {f"{size}mm{index}": f"{size.upper()}{index}" for size in "xyz" for index in range(32)}
_REGISTERS = _WHOLE | _HALVES | _VECTORS | {"al": "AX", "rsp": _WHOLE[_FRAMES], _GO_STACK: "SP"}
_MNEMONICS = {
    "cmovc": "CMOVQCS",
    "cmovnc": "CMOVQCC",
    "cmovz": "CMOVQEQ",
    "cmovnz": "CMOVQNE",
    "movzx": "MOVBQZX",
    "je": "JEQ",
    "jne": "JNE",
    "jmp": "JMP",
    "call": "CALL",
    "ret": "RET",
}


class _GoX86(X86):
    # rbp comes last, as only it must be saved.
    registers = replace(REGISTERS, callee_saved=tuple(sorted(REGISTERS.callee_saved, key="rbp".__eq__)))

    def enclose(self, body: Body, abi: Abi, is_global: bool) -> tuple[list[Line], int]:
        if _fits_own_frame(body):
            return [*map(_on_go_stack, body.lines), Instruction("ret")], 0
        size = self.frame_size(body)
        lines = [with_stack_arguments(line, size) for line in _without_aligning(body.lines)]
        if size:
            lines = [Instruction("sub", ("rsp", size)), *lines, Instruction("add", ("rsp", size))]
        return [*lines, Instruction("ret")], size

    def frame_size(self, body: Body) -> int:
        """A function that calls is padded as System V's alignment asks, since the prover expects that of a kernel."""
        return body.frame_bytes + (-(8 + body.frame_bytes) % 16 if body.calls else 0)


class _VectorRoutines(_GoX86):
    def frame_size(self, body: Body) -> int:
        """R14 stays as aligned as the entry has made it."""
        return body.frame_bytes + -body.frame_bytes % VECTOR_ALIGNMENT


def _without_aligning(lines: Iterable[Line]) -> list[Line]:
    """Where a routine rounds an address in its frame down, only the offset is rounded.

    On a vector path that is the same, as the frame is aligned. Elsewhere alignment gains nothing.
    """
    kept: list[Line] = []
    for line in lines:
        match kept[-1:], line:
            case [Instruction("lea", (register, Memory("rsp", offset)))], Instruction(
                "and", (masked, int(mask))
            ) if masked == register:
                kept[-1] = Instruction("lea", (register, Memory("rsp", offset & mask)))
            case _:
                kept.append(line)
    return kept


def _fits_own_frame(body: Body) -> bool:
    """Whether a kernel is simple enough to take a frame on Go's own stack, so that its entry need reserve none."""
    return body.frame_bytes <= _LARGEST_OWN_FRAME and not any(
        line.mnemonic == "call"
        or _takes_address(line)
        or any(isinstance(x, StackArgument) for x in line.operands)
        for line in body.lines
        if isinstance(line, Instruction)
    )


def _takes_address(line: Instruction) -> bool:
    return line.mnemonic == "lea" and any(isinstance(x, Memory) and x.base == "rsp" for x in line.operands)


def _on_go_stack(line: Line) -> Line:
    if not isinstance(line, Instruction):
        return line
    moved = (
        x._replace(base=_GO_STACK) if isinstance(x, Memory) and x.base == "rsp" else x for x in line.operands
    )
    return replace(line, operands=tuple(moved))


class Amd64(Dialect):
    goarch = "amd64"
    architecture = X86_64
    levels: Mapping[Target, int] = MappingProxyType({BASELINE: 0, ADX: 1, AVX2: 2, IFMA: 3})

    def processor(self, target: Target) -> Processor:
        return _VectorRoutines() if isinstance(target, VectorTarget) else _GoX86()

    def abi(self, keep_frame_pointer: bool) -> Abi:
        return Abi(keep_frame_pointer, (_FRAMES,))

    def register(self, name: str) -> str:
        return _REGISTERS[name]

    def adapted(self, vector_kernel: MachineFunction) -> MachineFunction:
        """Its return address lies on Go's own stack, so its arguments on the stack lie a word lower."""
        size = vector_kernel.stack_bytes - 8

        def lowered(line: Line) -> Line:
            match line:
                case Instruction("mov", (str(register), Memory("rsp", offset))):
                    return replace(line, operands=(register, Memory("rsp", offset - 8)))
            return line

        return replace(vector_kernel, lines=list(map(lowered, vector_kernel.lines)), stack_bytes=size)

    def declaration(self, function: MachineFunction) -> str:
        size = _go_frame(function)
        return f"NOSPLIT, ${size}" if size else "NOSPLIT|NOFRAME, $0"

    def instruction(self, instruction: Instruction) -> str:
        mnemonic, operands = instruction.mnemonic, instruction.operands
        size = "B" if "al" in operands else "L" if any(x in _HALVES for x in operands) else "Q"
        spelt = _MNEMONICS.get(mnemonic, mnemonic.upper() + ("" if mnemonic.startswith("v") else size))
        if mnemonic == "imul" and len(operands) == 3:
            spelt = "IMUL3Q"
        ordered = operands if mnemonic == "cmp" else operands[::-1]
        return f"{spelt} {', '.join(map(self.spelt, ordered))}".rstrip()

    def operand(self, operand: Operand) -> str:
        if isinstance(operand, ConstantOperand):
            self.tables[name := f"go_constants_{self.names.name(operand.words)}"] = operand.words
            return f"{name}<>(SB)"
        return super().operand(operand)

    def clearing(self) -> Sequence[str]:
        return [*(f"PXOR X{index}, X{index}" for index in range(15)), *CLEAR_GENERAL_REGISTERS]

    def entry(self, entry: GoEntry, functions: Mapping[str, MachineFunction]) -> tuple[int, Sequence[str]]:
        versions = [
            Version(
                symbol,
                target.tag,
                self.levels[target],
                stack_depth(functions[symbol], functions),
                _data_under_frame(functions[symbol], functions),
                {AVX2.tag: 16, IFMA.tag: 32}.get(target.tag, 0),
            )
            for target, symbol in entry.versions.items()
        ]
        return entry_lines(entry, versions)


def _go_frame(function: MachineFunction) -> int:
    """The bytes that a function takes on Go's own stack. With any, the assembler saves BP; 8 are only for that."""
    operands = function.operands
    ends = [max(16, x.offset + 8) for x in operands if isinstance(x, Memory) and x.base == _GO_STACK]
    return max(ends, default=8 if "rbp" in operands or "ebp" in operands else 0)


def _go_stack_depth(function: MachineFunction, functions: Mapping[str, MachineFunction]) -> int:
    """The bytes of Go's own stack that a call takes: the return address, the frame and BP, and the same of callees."""
    frame = _go_frame(function)
    below = (_go_stack_depth(functions[callee], functions) for callee in function.callees)
    return 8 + (frame and frame + 8) + max(below, default=0)


def _data_under_frame(function: MachineFunction, functions: Mapping[str, MachineFunction]) -> int:
    """The bytes to clear under the entry's frame. A kernel with no spills there and no calls leaves only addresses."""
    leaves_data = _go_frame(function) > 8 or function.callees
    return _go_stack_depth(function, functions) if leaves_data else 0
