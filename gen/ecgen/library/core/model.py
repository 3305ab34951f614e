"""A library, and the sections that it is made of."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ecgen.field.plan import FieldType
from ecgen.library.core.api import Function
from ecgen.library.core.constants import NamedElement
from ecgen.library.core.kernels import KernelSet
from ecgen.library.options import Arguments, Options
from ecgen.statements.curves import CurveRecord


@dataclass(frozen=True)
class Struct:
    """A public C type other than a field's element, such as a point.

    Its section's `test.c` defines `same_TYPE`, which the self-test uses to compare two of them.
    """

    words: int
    store: Callable[[Any], list[int]]  # turns a value in a test case into the words of the C object


@dataclass(frozen=True)
class Section:
    """A group of public functions. templates/`folder`/ has its `header.h`, `source.c` and `test.c`, unless empty.
    Those templates can read the section's members and its `variables`."""

    title: str
    type: str  # names the field that it computes in: fe, fe2 or scalar
    functions: tuple[Function, ...]
    folder: str = ""
    variables: Mapping[str, object] = field(default_factory=dict)
    declares: FieldType | None = None  # the field whose C type its header defines
    structs: Mapping[str, Struct] = field(default_factory=dict)


@dataclass
class Library:
    """All that is to be generated, before any of it is compiled."""

    name: str
    subject: str  # what it computes in, for the files' first line
    arguments: Arguments  # the command-line options that generate it again
    options: Options
    kernels: KernelSet
    sections: list[Section] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    curve: CurveRecord | None = None
    constants: list[NamedElement] = field(default_factory=list)
    primitive_roots: dict[str, int] = field(default_factory=dict)  # by field, where the user named one

    def add(self, section: Section) -> None:
        self.sections.append(section)

    def is_compiled(self, function: Function) -> bool:
        """Whether the function is one kernel or routine. Any other is C."""
        return function.kernel in self.kernels.operations

    @property
    def fields(self) -> dict[str, FieldType]:
        return {section.declares.name: section.declares for section in self.sections if section.declares}

    @property
    def structs(self) -> dict[str, Struct]:
        return {name: struct for section in self.sections for name, struct in section.structs.items()}

    @property
    def words(self) -> dict[str, int]:
        """The size of each C type, by its name without the prefix."""
        elements = {name: kind.plan.limbs * kind.degree for name, kind in self.fields.items()}
        return elements | {name: struct.words for name, struct in self.structs.items()}

    @property
    def cautions(self) -> list[str]:
        """What the header and every binding must warn of."""
        return self.curve.warnings if self.curve else []

    @property
    def functions(self) -> list[Function]:
        return [function for section in self.sections for function in section.functions]

    @property
    def command(self) -> str:
        """The command that generates it again. It may stand in a comment of any of the library's languages."""
        words = ["ecgen"]
        for option, given in self.arguments.items():
            for value in given if isinstance(given, list) else [given]:
                words.append(f"--{option}" if value is True else f"--{option} {_shell_word(str(value))}")
        return " ".join(words)


def _shell_word(text: str) -> str:
    """Empty quotes split what would start or end a C comment, or be a trigraph. The shell reads the same word."""
    if re.fullmatch(r"[\w^+=,./:-]+", text):
        return text
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?\?)(?=[=/'()!<>-].)", "''", shlex.quote(text))
