"""Reads the NASM file."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ecgen.prove.core.listing import (
    Address,
    JumpOperand,
    NotProved,
    Operand,
    ParsedInstruction,
    ParsedListing,
)
from ecgen.prove.syntax.reader import NAME, NUMBER, Reader, Statement, offset_of, unknown_operand
from ecgen.prove.x86 import platforms
from ecgen.prove.x86.registers import REGISTERS, is_register


class _NasmReader(Reader):
    processor = "x86-64"
    preamble = platforms.NASM
    other_guards = r"%ifidn __OUTPUT_FORMAT__, elf(64|x?32)"
    guard_end = "%endif"
    sections = (
        (r"section \.text", "text"),
        (r"section \.rodata progbits alloc noexec nowrite align=\d+", "rodata"),
        (r"section \.(eh_frame progbits|note\.gnu\.property note) alloc noexec nowrite align=[48]", "other"),
        (r"section \.note\.GNU-stack noalloc noexec nowrite progbits", "other"),
    )
    local_label = r"\.loop(\d+):"
    word_data = rf"dq ({NUMBER}(?:, {NUMBER})*)"
    other_data = (
        r'd[bd] [-\w$.,@ "]+|\.\.@\w+:|align 8, db 0' rf"|ECGEN_UNWIND (?!ECGEN_){NAME}(, ?\{{[\d, ]+\}})*"
    )
    anywhere = r"\.(frame\d+|end):|(?i:bits 64)"
    is_relative = False  # whether a label alone is an address relative to rip
    alignment = r"(?i:align) \d+"
    between_functions = rf"static ({NAME}):function \(\1\.end - \1\)"

    def split(self, text: str) -> Iterator[tuple[int, str, list[str]]]:
        for number, line in enumerate(text.split("\n"), 1):
            code, *comments = line.split(";")
            yield number, code, comments if code.strip() else comments[:1]  # a claim may be commented out

    def statement(self, code: str, comments: list[str], number: int) -> ParsedInstruction | None:
        if code.lower() != "default rel" or (self.preamble_lines and not self.has_macros):
            return super().statement(code, comments, number)
        if not self.guards or self.is_assembled():
            self.is_relative = True
        return None

    def instruction(self, code: str) -> Statement:
        mnemonic, _, rest = code.partition(" ")
        operands = tuple([_nasm_operand(text, self.is_relative) for text in rest.split(",")] if rest else ())
        if "[" in rest and str not in map(type, operands) and "qword" not in rest.lower():
            raise NotProved(f"`{code}` needs the size qword")
        return mnemonic.lower(), operands


@lru_cache(maxsize=4096)
def _nasm_operand(text: str, is_relative: bool) -> Operand:
    text = text.strip()
    if is_register(text.lower()):
        return text.lower()
    if re.fullmatch(rf"-?{NUMBER}", text):
        return int(text, 0)
    if label := re.fullmatch(r"\.loop(\d+)", text):
        return JumpOperand(label[1])
    if memory := re.fullmatch(rf"(?i:(qword|byte) ?)?\[ ?((?i:rel) )?({NAME}) ?([-+] ?{NUMBER})? ?\]", text):
        size, relative, base, offset = memory.groups()
        if is_register(base.lower()):
            if relative or base.lower() not in REGISTERS:
                raise NotProved(
                    f"the operand `{text}` is not understood; an address starts from a whole register"
                )
            base = base.lower()
        elif not (relative or is_relative):
            raise NotProved(
                f"`{text}` is an absolute address, which a shared library cannot have; write [rel ...]"
            )
        return Address(base, offset_of(offset), 1 if (size or "").lower() == "byte" else 8)
    if re.fullmatch(NAME, text):
        return JumpOperand(text)
    raise unknown_operand(text)


def read_nasm(text: str) -> ParsedListing:
    return _NasmReader().read(text)
