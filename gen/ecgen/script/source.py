"""The text of a script, and errors that point into it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ecgen.errors import InputError
from ecgen.script.limits import MAX_FILE_BYTES
from ecgen.text import decode

_SHOWN_COLUMNS = 120


@dataclass(frozen=True)
class Source:
    """A script's file name and text. The text has no byte-order mark, and its lines end in LF."""

    filename: str
    text: str = field(repr=False)

    @staticmethod
    def from_text(filename: str, text: str) -> "Source":
        source = Source(filename, re.sub(r"\r{0,2}\n|[\r\x85\u2028\u2029]", "\n", text.lstrip("\ufeff")))
        if len(text) > MAX_FILE_BYTES:
            raise source.at(0).error(f"the script is larger than {MAX_FILE_BYTES} bytes")
        return source

    @staticmethod
    def from_file(path: Path) -> "Source":
        try:
            with path.open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read the script {path}: {error.strerror}") from None
        source = Source.from_text(str(path), decode(data))
        if len(data) > MAX_FILE_BYTES:
            raise source.at(0).error(f"the script is larger than {MAX_FILE_BYTES} bytes")
        if "\0" in source.text:
            raise source.at(source.text.index("\0")).error("this is not a text file; save it as plain UTF-8")
        return source

    def at(self, offset: int) -> "Location":
        return Location(self, offset)


@dataclass(frozen=True, slots=True)
class Location:
    source: Source
    offset: int

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.offset) + 1

    @property
    def column(self) -> int:
        return self.offset - self.source.text.rfind("\n", 0, self.offset)

    def __str__(self) -> str:
        return f"{self.source.filename}:{self.line}:{self.column}"

    def annotate(self, message: str) -> str:
        """file:line:column and the message, then the line with a caret. Long lines are cut around it."""
        before = self.column - 1
        line = self.source.text[self.offset - before :].partition("\n")[0]
        if before > _SHOWN_COLUMNS - 20:
            line, before = "..." + line[before - 60 :], 63
        if len(line) > _SHOWN_COLUMNS:
            line = line[:_SHOWN_COLUMNS] + "..."
        shown = "".join(c if c.isprintable() else " " for c in line).rstrip()
        return f"{self}: {message}\n    {shown}\n    {' ' * before}^"

    def error(self, message: str) -> InputError:
        return InputError(self.annotate(message))
