"""Reads Go assembly strictly: constants, *entries* (the stubs that Go calls), and the functions that only they reach.

Those functions' frames lie within the entry's frame. The register that points to them is read as the stack pointer.
"""

import re
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field

from ecgen.prove.core.listing import (
    AssemblyFunction,
    JumpOperand,
    NotProved,
    Operand,
    ParsedInstruction,
    ParsedLabel,
)
from ecgen.prove.syntax.reader import NAME, NUMBER, Reader, Statement, tags_in

DOT = "."  # stands for the middle dot, which starts the name of a Go function or variable
LABEL = r"loop[0-9]+"
TABLE = r"go_constants\w*"
_INCLUDES = re.compile(r'#include "(textflag|funcdata)\.h"')
_ENTRY = re.compile(rf"TEXT \.asm_(\w+)\(SB\), 0, \$({NUMBER})-({NUMBER})")
_STAMP = re.compile(r"TEXT \.assemblyOf_[0-9a-f]+\(SB\), NOSPLIT, \$0-0; RET")  # ties the file to its package
_DATA = re.compile(rf"DATA ({TABLE})<>\+({NUMBER})\(SB\)/8, \$({NUMBER})")
_TABLE_END = re.compile(rf"GLOBL ({TABLE})<>\(SB\), RODATA\|NOPTR, \$({NUMBER})")


@dataclass
class EntryText:
    """What Go calls. Its lines are compared with a pattern, and not run."""

    operation: str
    line: int
    frame_bytes: int
    argument_bytes: int
    lines: list[tuple[int, str]] = field(default_factory=list)


class GoReader(Reader):
    stack_pointer: str  # its name after translation into the usual syntax
    call_mnemonic: str
    flags: str  # a pattern for the flags and the frame size on the TEXT line of a function that is no entry

    def __init__(self) -> None:
        super().__init__()
        self.entries: dict[str, EntryText] = {}
        self.entry: EntryText | None = None
        self.frame_bytes: dict[str, int] = {}  # that each function takes within an entry's frame
        self.go_frames: dict[str, int] = {}  # that each takes from Go, as its TEXT line says
        self.open_tables: dict[str, list[int]] = {}

    def split(self, text: str) -> Iterator[tuple[int, str, list[str]]]:
        for number, line in enumerate(text.split("\n"), 1):
            code, *comments = line.split("//", 1)
            yield number, re.sub("(?<=[ \t])·", DOT, code), comments

    @abstractmethod
    def meaning(self, mnemonic: str, operands: list[str], is_tagged: bool) -> list[Statement]:
        """The instructions that a line stands for."""

    def instruction(self, code: str) -> Statement:
        call = re.fullmatch(rf"CALL ({NAME})<>\(SB\)", code)
        if not call:
            raise NotProved("a call must name a function of this file")
        return self.call_mnemonic, (JumpOperand(call[1]),)

    def statement(self, code: str, comments: list[str], number: int) -> None:
        if "/*" in code:
            raise NotProved("write comments with //")
        if self.function:
            self.in_function(self.function, code, comments, number)
        elif code.startswith(("TEXT", "DATA", "GLOBL", "#")) or not self.entry:
            self.entry = None
            self.directive(code, number)
        else:
            self.entry.lines.append((number, code))

    def directive(self, code: str, number: int) -> None:
        if function := re.fullmatch(rf"TEXT ({NAME})<>\(SB\), ({self.flags})", code):
            self.section, self.frame_bytes[function[1]] = "text", 0
            self.go_frames[function[1]] = int(code.rpartition("$")[2])
            self.open(function[1], number)
        elif (entry := _ENTRY.fullmatch(code)) and entry[1] not in self.entries:
            self.entry = self.entries[entry[1]] = EntryText(
                entry[1], number, int(entry[2], 0), int(entry[3], 0)
            )
        elif data := _DATA.fullmatch(code):
            table, word = self.open_tables.setdefault(data[1], []), int(data[3], 0)
            if data[1] in self.listing.data or int(data[2], 0) != 8 * len(table) or word >> 64:
                raise NotProved("a table's words must stand in order, before its GLOBL")
            table.append(word)
        elif end := _TABLE_END.fullmatch(code):
            table = self.listing.data[end[1]] = self.open_tables.pop(end[1], [])
            if int(end[2], 0) != 8 * len(table):
                raise NotProved(f"the size of {end[1]} is not that of its words")
        elif not _INCLUDES.fullmatch(code) and not _STAMP.fullmatch(code):
            raise NotProved(f"`{code}` is not understood")

    def in_function(self, function: AssemblyFunction, code: str, comments: list[str], number: int) -> None:
        if label := re.fullmatch(rf"({LABEL}):", code):
            self.add_label(function, label[1], code, number)
            return
        tags = tags_in(comments)
        mnemonic, _, rest = code.partition(" ")
        if code == "RET":
            function.body.append(ParsedInstruction("ret", (), (), number))
            self.function = None
        elif mnemonic == "CALL":
            function.body.append(ParsedInstruction(*self.instruction(code), tags, number))
        else:
            texts = [text.strip() for text in re.split(r",(?![^(]*\))", rest)] if rest else []
            for name, operands in self.meaning(mnemonic, texts, bool(tags)):
                if self.stack_pointer in operands:
                    self.follow_frame(function, name, operands)
                function.body.append(ParsedInstruction(name, operands, tags, number))

    def follow_frame(self, function: AssemblyFunction, mnemonic: str, operands: tuple[Operand, ...]) -> None:
        """A frame grows only by a number and outside any loop, so its size is their sum."""
        *registers, step = operands
        if mnemonic in ("mov", "add", "sub") and operands[0] != self.stack_pointer:
            return
        is_step = set(registers) == {self.stack_pointer} and mnemonic in ("add", "sub")
        has_label = any(isinstance(item, ParsedLabel) for item in function.body)
        if not is_step or not isinstance(step, int) or step < 0 or (mnemonic == "sub" and has_label):
            raise NotProved(
                "the register of the frames may move only by a number, and down only before any label"
            )
        self.frame_bytes[function.name] += step if mnemonic == "sub" else 0
