"""Comments and lines in a file that the C preprocessor sees before the assembler does."""

import re
from collections.abc import Iterator

from ecgen.prove.core.listing import JumpOperand, NotProved
from ecgen.prove.syntax.reader import NUMBER, Reader

_LABEL_NUMBER = r"[1-9]\d{0,5}"  # clang takes a longer one modulo 2^32
_JUMP = re.compile(rf"({_LABEL_NUMBER})([bf])")
_BLOCK_COMMENT = re.compile(r"/\*(.*?)\*/")
_PIECE = re.compile(
    r"[ \t]+|/\*(?P<block>.*?)\*/|//(?P<slashes>[^\n]*)|(?P<hash>#[^\n]*)|(?P<code>(?:[^/#\n]+|/(?![/*]))+)",
    re.DOTALL,
)
_REST_OF_CODE = re.compile(r"(?:[^/\n]+|/(?![/*]))+")  # where # is part of it
_DIRECTIVE = re.compile(
    r"#\s*(\d+\s*\"|((el)?if(n?def)?|else|endif|define|undef|include(_next)?|import|embed|line|error|warning|pragma"
    r"|ident|sccs|(un)?assert)\b)",
    re.ASCII,
)
_ESCAPES_FROM_A_HASH_LINE = {
    r"/\*(?!.*\*/)": "an unclosed /*",  # after a quote, it opens no comment
    r"(?<!\w)_[A-Z_].*\(": "a built-in macro",  # _Pragma starts a line, and arguments may span lines
    r"ECGEN_": "one of ecgen's macros",
    r"^#\s*(NO_)?APP": "a switch of the assembler's own preprocessor",
    r'R"': "a raw string",
    r'".*;': "a semicolon after a quote",
    r"(?<!\w)__.*;": "a semicolon after a built-in macro",
    # With a number first, or a macro that gives one, the line is a line marker, which the assembler goes on reading.
    r"^#(?![ \t]*(?!(linux|unix|i386|sun|WIN\w+)\b)[A-Za-z]).*[;\"']": "a quote or a ; with no plain word first",
}


def _usual_line(hash_ends_statement: bool) -> re.Pattern[str]:
    """Matches a line of code, one block comment, or both. `_line` reads it alike, but takes several times as long."""
    code = r"[^/#\n]++" if hash_ends_statement else r"[^/#\n][^/\n]*+"
    # No group is possessive: Python before 3.11.5 then ignores a lookahead inside, and would take code for a comment.
    return re.compile(rf"[ \t]*+({code})?(?:/\*([^*\n]*+(?:\*(?!/)[^*\n]*+)*)\*/)?\n")


def _check_hash_line(text: str, number: int) -> None:
    """The preprocessor runs first, and does not know that # starts a comment."""
    for pattern, escape in _ESCAPES_FROM_A_HASH_LINE.items():
        if re.search(pattern, text, re.ASCII):
            raise NotProved(f"{escape} after # could hide code; write the comment as /* ... */", number)


class PreprocessedReader(Reader):
    guard_end = "#endif"
    other_guards = r"#if (defined\(__\w+\)|[ !&|()])+"
    other_data = r'\.long [\w, ]+|\.asciz "GNU"|\.p2align [23]'
    local_label = rf"({_LABEL_NUMBER}):"
    word_data = rf"\.quad ({NUMBER}(?:, {NUMBER})*)"
    notes = r'\.section \.note\.(GNU-stack, "", %progbits|gnu\.property, "a", [@%]note)'
    hash_ends_statement = True  # whether a # after code starts a comment; if not, it precedes a number

    def jump_target(self, operand: str) -> JumpOperand | None:
        jump = _JUMP.fullmatch(operand)
        if jump and (jump[2] == "b") != self.has_label(jump[1]):
            raise NotProved(f"the jump to `{operand}` leaves the function")
        return JumpOperand(jump[1]) if jump else None

    def split(self, text: str) -> Iterator[tuple[int, str, list[str]]]:
        number, position, text = 1, 0, text + "\n"
        usual_line = _usual_line(self.hash_ends_statement)
        while position < len(text):
            if line := usual_line.match(text, position):
                code, block = line.groups()
                yield number, code or "", [] if block is None else [block]
                number, position = number + 1, line.end()
                continue
            code, comments, end = self._line(text, position, number)
            number += text.count("\n", position, end)
            yield number, code, comments
            number, position = number + 1, end + 1

    def _line(self, text: str, position: int, number: int) -> tuple[str, list[str], int]:
        """The code, the comments and the end of the line that starts here. A block comment may join several lines.

        Code must lie in one piece, since a comment inside a statement may mean something else to the assembler.
        """
        code = ""
        comments: list[str] = []
        while text[position] != "\n":
            piece = _PIECE.match(text, position)
            if not piece:
                raise NotProved("a comment is not closed", number)
            kind, position = piece.lastgroup, piece.end()
            if kind == "block":
                comments.append(piece[kind])
            elif kind == "slashes":
                comments += [piece[kind], *(_BLOCK_COMMENT.findall(piece[kind]) if code else [])]
            elif kind == "hash" and (self.hash_ends_statement or not code):
                if not code and _DIRECTIVE.match(bare := re.sub(r"/\*.*?\*/|//.*", " ", piece[kind])):
                    code = bare
                else:
                    _check_hash_line(piece[kind], number)
                    comments += _BLOCK_COMMENT.findall(piece[kind]) if code else []
            elif kind:
                if code:
                    raise NotProved("a comment stands inside a statement", number)
                code = piece[kind]
                if not self.hash_ends_statement and (rest := _REST_OF_CODE.match(text, position)):
                    code, position = code + rest[0], rest.end()
            number += piece[0].count("\n")
        return code, comments, position
