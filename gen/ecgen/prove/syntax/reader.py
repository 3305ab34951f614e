"""Reads an assembly file strictly: a line that could change what is assembled, and is not known, stops the proof."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

from ecgen.prove.core.listing import (
    AssemblyFunction,
    ClaimLine,
    JumpOperand,
    NotProved,
    Operand,
    ParsedInstruction,
    ParsedLabel,
    ParsedListing,
)
from ecgen.prove.syntax.preamble import Preamble

Statement = tuple[str, tuple[Operand, ...]]  # a mnemonic and its operands, the destination first
NAME = r"[A-Za-z_]\w*"
# No leading zeros: the GNU assembler would read them as octal.
NUMBER = r"(?:0[xX][0-9a-fA-F]{1,16}|0|[1-9][0-9]{0,19})"
_LONGEST_NAME = 1000
# A backslash at the end of a line, its trigraph, and control characters. One pattern for all is far slower.
_HIDING_PATTERNS = (re.compile(r"\\[ \t]*(\n|$)"), re.compile(r"\?\?/"), re.compile(r"[\0-\b\v-\x1f]"))
_LABEL = re.compile(rf"({NAME}):")
_TAGS = re.compile(r"=((?:[ \t]+[\w.]+)+)")
# Any other name could be a register's, or one of the C preprocessor's own macros.
_DATA_LABEL = re.compile(r"\w+_constants\w*")
_STAMP_MACRO = re.compile(r"ECGEN_STAMP (\w+_stamp_[0-9a-f]{16})")
_EXPORT_MACRO = re.compile(rf"ECGEN_EXPORT ({NAME}), ?({NUMBER}), ?{NUMBER}")
_SECTION_MACROS = ((rf"ECGEN_BEGIN {NAME}", "text"), (rf"ECGEN_TABLE {NAME}", "rodata"))
_EARLIER_SECTION_MACROS = (("ECGEN_READ_ONLY", "rodata"),)
_OTHER_MACROS = re.compile(rf"ECGEN_LOCAL {NAME}|ECGEN_END {NAME}(, ?{NUMBER})+")


class Reader(ABC):
    """A subclass gives one syntax, mostly as regular expressions for whole lines.

    A section is `text` for functions, `rodata` for tables, or `other` for unwind data and notes to the linker.
    """

    processor: str  # its name, for messages
    preamble: Preamble
    other_guards: str  # conditions under which only the notes for the linker may stand
    guard_end: str
    sections: tuple[tuple[str, str], ...]  # a pattern for each line that opens a section, and its kind
    local_label: str  # within a function; its group is the name that jumps give
    word_data: str  # a line of a table; its group is the words
    other_data: str  # a line of unwind data or of a note
    anywhere: str  # lines that emit nothing
    alignment = "(?!)"  # lines that pad code with instructions that do nothing; by default, none
    between_functions: str  # lines that only describe a symbol or align

    def __init__(self) -> None:
        self.listing = ParsedListing()
        self.section = ""
        self.function: AssemblyFunction | None = None
        self.table: list[int] | None = None
        self.guards: list[str] = []  # the conditionals, such as #if, that are open
        self.preamble_lines: list[str] = []
        self.has_macros = False  # whether the platform macros have been read
        self.has_sections = False  # whether those give each function a section of its own

    @abstractmethod
    def split(self, text: str) -> Iterator[tuple[int, str, list[str]]]:
        """Each line's number, code and comments."""

    @abstractmethod
    def instruction(self, code: str) -> Statement: ...

    def has_label(self, name: str) -> bool:
        """Whether the function has defined it so far."""
        return self.function is not None and ParsedLabel(name, 0) in self.function.body

    def add_label(self, function: AssemblyFunction, name: str, code: str, number: int) -> None:
        if self.has_label(name):
            raise NotProved(f"the label `{code}` is defined twice")
        function.body.append(ParsedLabel(name, number))

    def is_guard(self, code: str) -> bool:
        """Follows the conditionals that ecgen writes."""
        if re.fullmatch(self.other_guards, code):
            self.guards.append(code)
        elif code == self.guard_end and self.guards:
            self.guards.pop()
        else:
            return False
        self.section, self.table = "", None  # platforms that skip the conditional are in another section
        return True

    def is_assembled(self) -> bool:
        """Whether this line is assembled on every platform that the file supports."""
        return self.guards == [self.preamble.last_line]

    def is_preamble(self, code: str) -> bool:
        if self.has_macros or not (self.preamble_lines or code == self.preamble.first_line):
            return False
        if self.guards or self.listing.functions or self.listing.data or self.listing.exported:
            raise NotProved("the platform macros must come first")
        self.preamble_lines.append(code)
        if code == self.preamble.last_line:
            self.has_sections = self.preamble.check(self.preamble_lines)
            self.has_macros, self.guards, self.section = True, [code], ""
        return True

    def is_macro(self, code: str) -> bool:
        for pattern, section in _SECTION_MACROS if self.has_sections else _EARLIER_SECTION_MACROS:
            if re.fullmatch(pattern, code):
                self.section, self.table = section, None
                return True
        if stamp := _STAMP_MACRO.fullmatch(code):
            self.listing.stamps.add(stamp[1])
            self.section, self.table = "", None
            return True
        if self.section != "text":
            return False
        if export := _EXPORT_MACRO.fullmatch(code):
            if export[1] in self.listing.exported:
                raise NotProved(f"{export[1]} is exported twice")
            self.listing.exported.add(export[1])
            self.listing.argument_counts[export[1]] = int(export[2], 0)
        return bool(export or _OTHER_MACROS.fullmatch(code))

    def read(self, text: str) -> ParsedListing:
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        if odd := next(filter(None, (pattern.search(text) for pattern in _HIDING_PATTERNS)), None):
            line = text.count("\n", 0, odd.start()) + 1
            raise NotProved("a line continuation or a control character could hide code", line)
        repeated: dict[str, ParsedInstruction] = {}  # most instructions occur many times
        for number, code, comments in self.split(text):
            function = self.function
            if function and (earlier := repeated.get(code)):
                tags = tags_in(comments) if comments else ()
                function.body.append(ParsedInstruction(earlier.mnemonic, earlier.operands, tags, number))
                continue
            try:
                if instruction := self.line(code, comments, number):
                    repeated[code] = instruction
            except NotProved as failure:
                where = f" in {self.function.name}" if self.function else ""
                raise NotProved(failure.reason + where, number) from None
        if self.preamble_lines and not self.has_macros:
            raise NotProved(f"the platform macros do not end in `{self.preamble.last_line}`", 1)
        if self.function:
            raise NotProved(f"{self.function.name} does not return", self.function.line)
        return self.listing

    @cached_property
    def _is_no_instruction(self) -> re.Pattern[str]:
        """Matches every line within a function that `statement` does not take for an instruction."""
        return re.compile(f"{self.anywhere}|{self.alignment}|{self.local_label}|(?i:ECGEN_.*)|{NAME}:")

    def line(self, code: str, comments: list[str], number: int) -> ParsedInstruction | None:
        if not code.isascii():  # what Python takes for a space, an assembler may take for a letter
            raise NotProved("a character outside ASCII stands outside a comment")
        if len(code) > _LONGEST_NAME and any(len(name) > _LONGEST_NAME for name in re.findall(r"\w+", code)):
            raise NotProved("a name is so long that an assembler may cut it")
        if code := " ".join(code.split()):
            return self.statement(code, comments, number)
        for comment in comments:
            if self.function and comment.startswith("@"):  # a claim, as core/claims.py defines it
                self.function.body.append(ClaimLine(" ".join(comment[1:].split(";")[0].split()), number))
        return None

    def statement(self, code: str, comments: list[str], number: int) -> ParsedInstruction | None:
        """Reads a line that has code. If that is one instruction and has no other effect, returns it for reuse."""
        if self.function and not self._is_no_instruction.fullmatch(code):
            mnemonic, operands = self.instruction(code)
            self.function.body.append(
                instruction := ParsedInstruction(mnemonic, operands, tags_in(comments), number)
            )
            if mnemonic == "ret":
                self.function = None
            # A jump depends on the labels so far.
            elif not operands or not isinstance(operands[-1], JumpOperand):
                return instruction
        elif self.is_preamble(code) or re.fullmatch(self.anywhere, code):
            pass
        elif self.function:
            if label := re.fullmatch(self.local_label, code):
                self.add_label(self.function, label[1], code, number)
            elif not re.fullmatch(self.alignment, code):
                raise NotProved(f"`{code}` is not understood before the ret")
        elif not self.is_guard(code):
            self.directive(code, number)
        return None

    def directive(self, code: str, number: int) -> None:
        section = next((kind for pattern, kind in self.sections if re.fullmatch(pattern, code)), None)
        if section:
            self.section, self.table = section, None
        elif self.section == "other" and re.fullmatch(self.other_data, code):
            pass
        elif not self.is_assembled():
            raise NotProved(f"`{code}` is not understood outside the conditional for {self.processor}")
        elif self.is_macro(code):
            pass
        elif (
            code.lower() == "nop"
            or re.fullmatch(self.alignment, code)
            or re.fullmatch(self.between_functions, code)
        ):
            self.table = None  # padding would shift the words that follow
        elif (label := _LABEL.fullmatch(code)) and self.section in ("text", "rodata"):
            self.open(label[1], number)
        elif self.table is not None and (data := re.fullmatch(self.word_data, code)):
            self.table += [_word(int(text, 0)) for text in data[1].split(", ")]
        else:
            raise NotProved(f"`{code}` is not understood")

    def open(self, name: str, number: int) -> None:
        if name in self.listing.functions or name in self.listing.data:
            raise NotProved(f"{name} is defined twice")
        if self.section == "text":
            self.function = self.listing.functions[name] = AssemblyFunction(name, number)
        elif _DATA_LABEL.fullmatch(name):
            self.table = self.listing.data[name] = []
        else:
            raise NotProved(f"the label {name} of a table lacks `_constants`")


def tags_in(comments: list[str]) -> tuple[str, ...]:
    """The names that a comment of the form `= a b` gives to an instruction's results."""
    for comment in comments:
        if found := _TAGS.match(comment):
            return tuple(found[1].split())
    return ()


def _word(value: int) -> int:
    if value >> 64:
        raise NotProved(f"{value} does not fit a word")
    return value


def unknown_operand(text: str) -> NotProved:
    return NotProved(f"the operand `{text}` is not understood; an address is one register and a constant")


def offset_of(text: str | None) -> int:
    return int(text.replace(" ", ""), 0) if text else 0
