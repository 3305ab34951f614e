"""Reads an assembly file strictly: a line that could change what is assembled, and is not known, stops the proof."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import lru_cache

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
_TAGS = re.compile(r"=((?: +[\w.]+)+)")
_SIZED = re.compile(r"(mov|movabs|lea|push|pop|ret|call|add|adc|adcx|adox|sub|sbb|cmp|neg|not|and|or|xor|test|xchg"
                    r"|i?mul|mulx|sh[lr]d?|sar|cmovn?[czbe])([ql])")  # fmt: skip


class _Reader(ABC):
    """Sections are `text`, `rodata` and `other`, in which only data may stand."""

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

    @abstractmethod
    def split(self, text: str) -> Iterator[tuple[int, str, str]]:
        """Each line's number, code and comment."""

    @abstractmethod
    def instruction(self, code: str) -> tuple[str, tuple[Operand, ...]]: ...

    @abstractmethod
    def is_guard(self, code: str) -> bool:
        """Follows the conditionals that ecgen writes."""

    @abstractmethod
    def is_assembled(self) -> bool:
        """Whether this line lies in the guard that is true for x86-64 ELF, and in no other."""

    def read(self, text: str) -> Listing:
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        if odd := re.search(r"\\[ \t]*(\n|$)|\?\?/|[\0-\b\v-\x1f]", text):
            line = text.count("\n", 0, odd.start()) + 1
            raise NotProved("a line continuation or a control character could hide code", line)
        for number, code, comment in self.split(text):
            try:
                if code:
                    self.statement(code, comment, number)
                elif comment.startswith("@") and self.routine:
                    self.routine.body.append(Claim(comment[1:].split(";")[0].strip(), number))
            except NotProved as failure:
                where = f" in {self.routine.name}" if self.routine else ""
                raise NotProved(failure.reason + where, number) from None
        if self.routine:
            raise NotProved(f"{self.routine.name} does not return", self.routine.line)
        return self.listing

    def statement(self, code: str, comment: str, number: int) -> None:
        if re.fullmatch(self.anywhere, code):
            return
        if self.routine:
            tags = _TAGS.match(comment)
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
            raise NotProved(f"`{code}` stands outside the conditional for x86-64")
        elif export := re.fullmatch(self.exports, code):
            self.listing.exported.add(export[1])
        elif re.fullmatch(self.between_routines, code):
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
        else:
            self.table = self.listing.data[name] = []


def _word(value: int) -> int:
    if value >> 64:
        raise NotProved(f"{value} does not fit a word")
    return value


def _offset(text: str | None) -> int:
    return int(text.replace(" ", ""), 0) if text else 0


def _is_register(name: str) -> bool:
    return name in REGISTERS or name in LOW_HALVES


class _Nasm(_Reader):
    sections = (
        (r"section \.text", "text"),
        (r"section \.rodata progbits alloc noexec nowrite align=\d+", "rodata"),
        (r"section \.(eh_frame|note\.GNU-stack|note\.gnu\.property)( [\w=]+)*", "other"),
    )
    exports = rf"global ({_NAME}):function hidden \(\1\.end - \1\)"
    word_data = rf"dq ({_NUMBER})"
    other_data = r'd[bd] [-\w$.,@ "]+|\.\.@\w+:|align 8, db 0'
    anywhere = r"\.(frame\d+|end):"
    between_routines = rf"align \d+|static ({_NAME}):function \(\1\.end - \1\)"
    depth = 0

    def split(self, text: str) -> Iterator[tuple[int, str, str]]:
        for number, line in enumerate(text.split("\n"), 1):
            code, _, comment = line.partition(";")
            yield number, " ".join(code.split()), comment

    def is_guard(self, code: str) -> bool:
        change = {"%ifidn __OUTPUT_FORMAT__, elf64": 1, "%endif": -1}.get(code, 0)
        self.depth += change
        return change != 0

    def is_assembled(self) -> bool:
        return self.depth == 1

    def instruction(self, code: str) -> tuple[str, tuple[Operand, ...]]:
        mnemonic, _, rest = code.partition(" ")
        operands = tuple(_nasm_operand(text.strip()) for text in rest.split(",")) if rest else ()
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


class _Gas(_Reader):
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
    _X86_GUARD = "#if defined(__x86_64__) && defined(__ELF__) && defined(__LP64__) && !defined(ECGEN_FORCE_C)"
    _DIRECTIVE = r"#\s*(if|el|end|def|undef|inc|imp|line|err|warn|prag|ident|sccs|assert|unassert|\d)"

    def __init__(self) -> None:
        super().__init__()
        self.guards: list[str] = []

    def split(self, text: str) -> Iterator[tuple[int, str, str]]:
        number, code, comment = 1, "", ""
        for piece in re.findall(r'/\*.*?\*/|//[^\n]*|"[^"\n]*"|\n|[^/"\n]+|.', text + "\n", re.DOTALL):
            if piece == "\n":
                code = " ".join(code.split())
                if not re.match(self._DIRECTIVE, code):
                    code = code.partition("#")[0].rstrip()
                yield number, code, comment
                code = comment = ""
            elif piece.startswith(("/*", "//")):
                code, comment = code + " ", comment or piece[2:].removesuffix("*/")
            else:
                code += piece
            number += piece.count("\n")

    def is_guard(self, code: str) -> bool:
        if code in (self._X86_GUARD, "#if defined(__ELF__)"):
            self.guards.append(code)
        elif code == "#endif" and self.guards:
            self.guards.pop()
        else:
            return False
        return True

    def is_assembled(self) -> bool:
        return self.guards == [self._X86_GUARD]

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
