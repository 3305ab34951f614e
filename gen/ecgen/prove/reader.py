"""Reads an assembly file strictly: a line that could change what is assembled, and is not known, stops the proof."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import lru_cache

from ecgen.prove import platforms
from ecgen.prove.listing import (
    LOW_HALVES,
    REGISTERS,
    Address,
    Claim,
    Instruction,
    Listing,
    NotProved,
    Operand,
    Routine,
    Target,
)

_NAME = r"[A-Za-z_]\w*"
# No leading zeros: the GNU assembler would read them as octal.
_NUMBER = r"(?:0[xX][0-9a-fA-F]{1,16}|0|[1-9][0-9]{0,19})"
_LABEL = re.compile(rf"({_NAME}):")
_TAGS = re.compile(r"=((?:[ \t]+[\w.]+)+)")
# Any other name could be a register's, or one of the C preprocessor's own macros.
_DATA_LABEL = re.compile(r"\w+_constants\w*")
_EXPORT_MACRO = re.compile(rf"ECGEN_EXPORT ({_NAME}), ?{_NUMBER}, ?{_NUMBER}")
_OTHER_MACROS = re.compile(rf"ECGEN_LOCAL {_NAME}|ECGEN_END {_NAME}(, ?{_NUMBER})+")
_SIZED = re.compile(r"(mov|movabs|lea|push|pop|ret|call|add|adc|adcx|adox|sub|sbb|cmp|neg|not|and|or|xor|test|xchg"
                    r"|i?mul|mulx|sh[lr]d?|sar|cmovn?[czbe])([ql])")  # fmt: skip


class _Reader(ABC):
    """Sections are `text`, `rodata` and `other`, in which only data may stand."""

    preamble: platforms.Preamble
    elf_guard: str  # may hold the kernels of a file that has no preamble
    other_guards: tuple[str, ...] = ()
    guard_end: str
    sections: tuple[tuple[str, str], ...]
    exports: str
    word_data: str
    other_data: str
    anywhere: str  # lines that emit nothing
    between_routines: str  # also those that pad

    def __init__(self) -> None:
        self.listing = Listing()
        self.section = ""
        self.routine: Routine | None = None
        self.table: list[int] | None = None
        self.guards: list[str] = []
        self.preamble_lines: list[str] = []
        self.has_macros = False

    @abstractmethod
    def split(self, text: str) -> Iterator[tuple[int, str, list[str]]]:
        """Each line's number, code and comments."""

    @abstractmethod
    def instruction(self, code: str) -> tuple[str, tuple[Operand, ...]]: ...

    def is_guard(self, code: str) -> bool:
        """Follows the conditionals that ecgen writes."""
        if code == self.elf_guard or code in self.other_guards:
            self.guards.append(code)
        elif code == self.guard_end and self.guards:
            self.guards.pop()
        else:
            return False
        self.section, self.table = "", None  # platforms that skip the conditional are in another section
        return True

    def is_assembled(self) -> bool:
        """Whether this line is assembled on every platform that the file supports."""
        return self.guards == [self.preamble.last_line if self.has_macros else self.elf_guard]

    def is_preamble(self, code: str) -> bool:
        if self.has_macros or not (self.preamble_lines or code == self.preamble.first_line):
            return False
        if self.guards or self.listing.routines or self.listing.data or self.listing.exported:
            raise NotProved("the platform macros must come first")
        self.preamble_lines.append(code)
        if code == self.preamble.last_line:
            self.preamble.check(self.preamble_lines)
            self.has_macros, self.guards, self.section = True, [code], ""
        return True

    def is_macro(self, code: str) -> bool:
        if code == "ECGEN_READ_ONLY":
            self.section, self.table = "rodata", None
            return True
        if self.section != "text":
            return False
        if export := _EXPORT_MACRO.fullmatch(code):
            self.listing.exported.add(export[1])
        return bool(export or _OTHER_MACROS.fullmatch(code))

    def read(self, text: str) -> Listing:
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        if odd := re.search(r"\\[ \t]*(\n|$)|\?\?/|[\0-\b\v-\x1f]", text):
            line = text.count("\n", 0, odd.start()) + 1
            raise NotProved("a line continuation or a control character could hide code", line)
        for number, code, comments in self.split(text):
            try:
                if not code.isascii():  # what Python takes for a space, an assembler may take for a letter
                    raise NotProved("a character outside ASCII stands outside a comment")
                if code := " ".join(code.split()):
                    self.statement(code, comments, number)
                elif self.routine:
                    claims = (each[1:].split(";")[0] for each in comments if each.startswith("@"))
                    self.routine.body += [Claim(" ".join(claim.split()), number) for claim in claims]
            except NotProved as failure:
                where = f" in {self.routine.name}" if self.routine else ""
                raise NotProved(failure.reason + where, number) from None
        if self.preamble_lines and not self.has_macros:
            raise NotProved(f"the platform macros do not end in `{self.preamble.last_line}`", 1)
        if self.routine:
            raise NotProved(f"{self.routine.name} does not return", self.routine.line)
        return self.listing

    def statement(self, code: str, comments: list[str], number: int) -> None:
        if self.is_preamble(code) or re.fullmatch(self.anywhere, code):
            return
        if self.routine:
            if code.upper().startswith("ECGEN_") or _LABEL.fullmatch(code):
                raise NotProved(f"`{code}` is not understood before the ret")
            tags = next(filter(None, map(_TAGS.match, comments)), None)
            mnemonic, operands = self.instruction(code)
            self.routine.body.append(
                Instruction(mnemonic, operands, tuple(tags[1].split() if tags else ()), number)
            )
            if mnemonic == "ret":
                self.routine = None
        elif not self.is_guard(code):
            self.directive(code, number)

    def directive(self, code: str, number: int) -> None:
        section = next((kind for pattern, kind in self.sections if re.fullmatch(pattern, code)), None)
        if section:
            self.section, self.table = section, None
        elif self.section == "other" and re.fullmatch(self.other_data, code):
            pass
        elif not self.is_assembled():
            raise NotProved(f"`{code}` is not understood outside the conditional for x86-64")
        elif self.has_macros and self.is_macro(code):
            pass
        elif not self.has_macros and (export := re.fullmatch(self.exports, code)):
            self.listing.exported.add(export[1])
        elif code.lower() == "nop" or re.fullmatch(self.between_routines, code):
            self.table = None  # padding would shift the words that follow
        elif (label := _LABEL.fullmatch(code)) and self.section in ("text", "rodata"):
            self.open(label[1], number)
        elif self.table is not None and (data := re.fullmatch(self.word_data, code)):
            self.table.append(_word(int(data[1], 0)))
        else:
            raise NotProved(f"`{code}` is not understood")

    def open(self, name: str, number: int) -> None:
        if name in self.listing.routines or name in self.listing.data:
            raise NotProved(f"{name} is defined twice")
        if self.section == "text":
            self.routine = self.listing.routines[name] = Routine(name, number)
        elif _DATA_LABEL.fullmatch(name):
            self.table = self.listing.data[name] = []
        else:
            raise NotProved(f"the label {name} of a table lacks `_constants`")


def _word(value: int) -> int:
    if value >> 64:
        raise NotProved(f"{value} does not fit a word")
    return value


def _offset(text: str | None) -> int:
    return int(text.replace(" ", ""), 0) if text else 0


def _is_register(name: str) -> bool:
    return name in REGISTERS or name in LOW_HALVES


class _Nasm(_Reader):
    preamble = platforms.NASM
    elf_guard = "%ifidn __OUTPUT_FORMAT__, elf64"
    guard_end = "%endif"
    sections = (
        (r"section \.text", "text"),
        (r"section \.rodata progbits alloc noexec nowrite align=\d+", "rodata"),
        (r"section \.(eh_frame progbits|note\.gnu\.property note) alloc noexec nowrite align=8", "other"),
        (r"section \.note\.GNU-stack noalloc noexec nowrite progbits", "other"),
    )
    exports = rf"global ({_NAME}):function hidden \(\1\.end - \1\)"
    word_data = rf"dq ({_NUMBER})"
    other_data = r'd[bd] [-\w$.,@ "]+|\.\.@\w+:|align 8, db 0'
    anywhere = r"\.(frame\d+|end):"
    between_routines = rf"align \d+|static ({_NAME}):function \(\1\.end - \1\)"

    def split(self, text: str) -> Iterator[tuple[int, str, list[str]]]:
        for number, line in enumerate(text.split("\n"), 1):
            code, *comments = line.split(";")
            yield number, code, comments if code.strip() else comments[:1]  # a claim may be commented out

    def instruction(self, code: str) -> tuple[str, tuple[Operand, ...]]:
        mnemonic, _, rest = code.partition(" ")
        operands = tuple(_nasm_operand(text.strip()) for text in rest.split(",")) if rest else ()
        if "[" in rest and "qword" not in rest and not any(isinstance(x, str) for x in operands):
            raise NotProved(f"`{code}` needs the size qword")
        return mnemonic.lower(), operands


@lru_cache(maxsize=4096)
def _nasm_operand(text: str) -> Operand:
    if _is_register(text.lower()):
        return text.lower()
    if re.fullmatch(rf"-?{_NUMBER}", text):
        return int(text, 0)
    memory = re.fullmatch(rf"(?:qword ?)?\[ ?(rel )?({_NAME}) ?([-+] ?{_NUMBER})? ?\]", text)
    if memory and (not _is_register(memory[2].lower()) if memory[1] else memory[2] in REGISTERS):
        return Address(memory[2], _offset(memory[3]))
    if re.fullmatch(_NAME, text):
        return Target(text)
    raise NotProved(f"the operand `{text}` is not understood; an address is one register and a constant")


_BLOCK_COMMENT = re.compile(r"/\*(.*?)\*/")
_DIRECTIVE = re.compile(
    r"#\s*(\d|((el)?if(n?def)?|else|endif|define|undef|include(_next)?|import|embed|line|error|warning|pragma"
    r"|ident|sccs|(un)?assert)\b)",
    re.ASCII,
)
_ESCAPES_FROM_A_HASH_LINE = {
    r"/\*(?!.*\*/)": "an unclosed /*",  # after a quote, it opens no comment
    r"(?<!\w)_[A-Z_].*\(": "a built-in macro",  # _Pragma starts a line, and arguments may span lines
    r'R"': "a raw string",
    r'".*;': "a semicolon after a quote",  # a macro can make the line a line marker, which a statement may follow
}


def _check_hash_line(text: str, number: int) -> None:
    """The preprocessor runs first, and does not know that # starts a comment."""
    for pattern, escape in _ESCAPES_FROM_A_HASH_LINE.items():
        if re.search(pattern, text, re.ASCII):
            raise NotProved(f"{escape} after # could hide code; write the comment as /* ... */", number)


class _Gas(_Reader):
    preamble = platforms.GAS
    elf_guard = "#if defined(__x86_64__) && defined(__ELF__) && defined(__LP64__) && !defined(ECGEN_FORCE_C)"
    other_guards = (
        "#if defined(__ELF__)",
        "#if defined(__LP64__) && defined(__x86_64__)",
        "#if defined(__LP64__) && defined(__aarch64__)",
    )
    guard_end = "#endif"
    sections = (
        (r"\.text", "text"),
        (r"\.section \.rodata", "rodata"),
        (r'\.section \.note\.(GNU-stack, "", %progbits|gnu\.property, "a", @note)', "other"),
    )
    exports = rf"\.globl ({_NAME})"
    word_data = rf"\.quad ({_NUMBER})"
    other_data = r'\.long [\w, ]+|\.asciz "GNU"|\.p2align 3'
    anywhere = r"\.cfi_(startproc|endproc|def_cfa_offset \d+|offset %\w+, -\d+|restore %\w+)"
    between_routines = rf"\.p2align \d|\.hidden {_NAME}|\.type {_NAME}, @function|\.size ({_NAME}), \. - \1"

    def split(self, text: str) -> Iterator[tuple[int, str, list[str]]]:
        number, code, ended = 1, "", False
        comments: list[str] = []
        for piece in re.findall(r"/\*.*?\*/|(?://|#)[^\n]*|\n|[^/#\n]+|.", text + "\n", re.DOTALL):
            if piece == "\n":
                yield number, code, comments
                code, comments, ended = "", [], False
            elif piece.startswith("/*"):
                code += " "
                comments.append(piece[2:-2])
                ended |= "\n" in piece and not code.isspace()
            elif piece.startswith("//"):
                comments += [piece[2:], *(_BLOCK_COMMENT.findall(piece) if code.strip() else [])]
            elif piece.startswith("#"):
                if not code.strip() and _DIRECTIVE.match(bare := re.sub(r"/\*.*?\*/|//.*", " ", piece)):
                    code = bare
                else:
                    _check_hash_line(piece, number)
                    comments += _BLOCK_COMMENT.findall(piece) if code.strip() else []
            elif ended and not piece.isspace():
                raise NotProved("a comment of several lines stands inside a statement", number)
            else:
                code += piece
            number += piece.count("\n")

    def instruction(self, code: str) -> tuple[str, tuple[Operand, ...]]:
        mnemonic, _, rest = code.partition(" ")
        operands = tuple(_gas_operand(text.strip()) for text in reversed(rest.split(","))) if rest else ()
        mnemonic, size = (
            sized.groups() if (sized := _SIZED.fullmatch(mnemonic.lower())) else (mnemonic.lower(), "")
        )
        registers = [x for x in operands if isinstance(x, str)]
        if size == "l" and not (registers and all(x in LOW_HALVES for x in registers)):
            raise NotProved("only whole words are understood")
        if not size and not registers and any(isinstance(x, Address) for x in operands):
            raise NotProved(f"`{code}` needs the suffix q")
        return "mov" if mnemonic == "movabs" else mnemonic, operands


@lru_cache(maxsize=4096)
def _gas_operand(text: str) -> Operand:
    if text.startswith("%") and _is_register(text[1:].lower()):
        return text[1:].lower()
    if re.fullmatch(rf"\$-?{_NUMBER}", text):
        return int(text[1:], 0)
    if (memory := re.fullmatch(rf"(-?{_NUMBER})?\(%(\w+)\)", text)) and memory[2] in REGISTERS:
        return Address(memory[2], _offset(memory[1]))
    if (data := re.fullmatch(rf"({_NAME}) ?([-+] ?{_NUMBER})?\(%rip\)", text)) and not _is_register(data[1]):
        return Address(data[1], _offset(data[2]))
    if re.fullmatch(_NAME, text):
        return Target(text)
    raise NotProved(f"the operand `{text}` is not understood; an address is one register and a constant")


def read_nasm(text: str) -> Listing:
    return _Nasm().read(text)


def read_gas(text: str) -> Listing:
    return _Gas().read(text)
