"""Translates Go's amd64 assembly into the usual x86-64 instructions, which the prover can run.

Go calls an *entry*, a stub whose frame has room for the frames of the functions under it. Those use R14 as their
stack pointer, within that room. Their return addresses go on Go's own stack, at SP.
"""

import re
from dataclasses import replace
from functools import lru_cache

from ecgen.prove.core.listing import (
    Address,
    AssemblyFunction,
    JumpOperand,
    NotProved,
    Operand,
    ParsedInstruction,
)
from ecgen.prove.go.amd64_entry import CLEARING, entry_of
from ecgen.prove.go.dialect import GoRules, GoStepper
from ecgen.prove.go.reader import LABEL, TABLE, GoReader
from ecgen.prove.syntax.reader import NUMBER, Statement, offset_of, unknown_operand
from ecgen.prove.x86.machine import X86
from ecgen.prove.x86.processor import X86State
from ecgen.prove.x86.registers import LOW_BYTE, LOW_HALVES, VECTOR_REGISTERS
from ecgen.prove.x86.stepper import X86Stepper

_SPELLINGS = {name: name.upper() if name[1].isdigit() else name[1:].upper() for name in LOW_HALVES.values()}
_REGISTERS = {spelt: name for name, spelt in _SPELLINGS.items()} | {"R14": "rsp"}
_VECTORS = {name[0].upper() + name[3:]: name for name in VECTOR_REGISTERS}
_HALVES = {whole: half for half, whole in LOW_HALVES.items()}
_ON_WORDS = "mov lea add adc adcx adox sub sbb cmp neg not and or xor test mul imul mulx shl shr sar bt"
_MNEMONICS = {f"{name.upper()}Q": name for name in _ON_WORDS.split()} | {
    "IMUL3Q": "imul",
    "CMOVQCS": "cmovc",
    "CMOVQCC": "cmovnc",
    "CMOVQEQ": "cmovz",
    "CMOVQNE": "cmovnz",
    "JEQ": "je",
    "JNE": "jne",
    "JMP": "jmp",
    "MOVL": "mov",
    "XORL": "xor",
    "SBBL": "sbb",
    "MOVB": "mov",
    "MOVBQZX": "movzx",
}
# Go spells these as Intel does, and gives their operands in the opposite order.
_ON_VECTORS = frozenset(
    """VPADDQ VPSUBQ VPADDD VPSUBD VPSIGND VPMULDQ VPMULUDQ VPCMPEQQ VPSLLVQ VPSRLVQ VPAND VPANDQ VPOR VPORQ VPXOR
    VPXORQ VPSLLQ VPSRLQ VPSRAD VPERMD VPERMQ VPSHUFD VPBLENDD VPTERNLOGQ VPMADD52LUQ VPMADD52HUQ VMOVDQU VMOVDQU64
    VMOVQ VPBROADCASTQ VPSRAQ VPSHRDQ VPERMT2Q VPUNPCKLQDQ VPUNPCKHQDQ VZEROALL VZEROUPPER""".split()  # noqa: SIM905
)


class _Amd64Reader(GoReader):
    """If a TEXT line asks Go for a frame, the assembler saves BP. A frame of over 8 bytes replaces the one at R14."""

    stack_pointer, call_mnemonic = "rsp", "call"
    flags = r"NOSPLIT\|NOFRAME, \$0|NOSPLIT, \$[1-9]\d*"
    go_frame = 0

    def directive(self, code: str, number: int) -> None:
        super().directive(code, number)
        if self.function:
            self.go_frame = self.go_frames[self.function.name]
            if self.go_frame > 8:
                self.function.body.append(ParsedInstruction("sub", ("rsp", self.go_frame), (), number))

    def in_function(self, function: AssemblyFunction, code: str, comments: list[str], number: int) -> None:
        if not self.go_frame and re.search(r"\bBP\b", code):
            raise NotProved("without a frame, BP is not saved")
        if self.go_frame > 8:
            if re.search(r"\b(R14|LEAQ.*SP|CALL)\b", code):
                raise NotProved("a function with a frame of its own may not use R14, take an address or call")
            if code == "RET":
                function.body.append(ParsedInstruction("add", ("rsp", self.go_frame), (), number))
            code = re.sub(r"(?<![^ ,])(0|[1-9]\d*|)\(SP\)", self.slot, code)
        super().in_function(function, code, comments, number)

    def slot(self, address: re.Match[str]) -> str:
        if int(address[1] or 0) + 8 > self.go_frame:
            raise NotProved("it reaches outside its frame")
        return f"{address[1]}(R14)"

    def meaning(self, mnemonic: str, operands: list[str], is_tagged: bool) -> list[Statement]:
        if mnemonic in _ON_VECTORS:
            return [
                (mnemonic.lower(), tuple(_VECTORS.get(text) or _operand(text) for text in operands[::-1]))
            ]
        if mnemonic not in _MNEMONICS:
            raise NotProved(f"the instruction `{mnemonic}` is not known")
        found = [_operand(text) for text in (operands if mnemonic == "CMPQ" else operands[::-1])]
        match mnemonic, found:
            case "MOVL" | "XORL" | "SBBL", [str(), str() | int()] if "rsp" not in found:
                found = [_HALVES[x] if isinstance(x, str) else x for x in found]
            case "MOVB", [Address() as address, "rax"]:
                found = [address._replace(size=1), LOW_BYTE]
            case "MOVBQZX", [register, Address() as address]:
                found = [register, address._replace(size=1)]
            case "MOVL" | "XORL" | "SBBL" | "MOVB" | "MOVBQZX", _:
                raise NotProved(f"`{mnemonic}` is not known with these operands")
        return [(_MNEMONICS[mnemonic], tuple(found))]


@lru_cache(maxsize=4096)
def _operand(text: str) -> Operand:
    if text in _REGISTERS:
        return _REGISTERS[text]
    if re.fullmatch(rf"\$-?{NUMBER}", text):
        return int(text[1:], 0)
    if (memory := re.fullmatch(rf"(-?{NUMBER})?\((\w+)\)", text)) and memory[2] in _REGISTERS:
        return Address(_REGISTERS[memory[2]], offset_of(memory[1]))
    if data := re.fullmatch(rf"({TABLE})<>(\+{NUMBER})?\(SB\)", text):
        return Address(data[1], offset_of(data[2]))
    if re.fullmatch(LABEL, text):
        return JumpOperand(text)
    raise unknown_operand(text)


class _Amd64Kernel(X86State):
    """No return address lies among the frames, so arguments on the stack lie a word lower than under System V."""

    first_stacked = 0


class _Amd64Stepper(GoStepper, X86Stepper):
    """Runs a routine, with its arguments on the stack a word lower, as for a kernel."""

    first_stacked = 0
    aligns_calls = False  # a frame may have any size


_PATHS = {
    tag: replace(X86.paths[tag], processor=_Amd64Kernel, stepper=_Amd64Stepper)
    for tag in ("ifma", "avx2", "adx", "x64")
}
AMD64 = GoRules("amd64", _Amd64Reader, _PATHS, entry_of, CLEARING)
