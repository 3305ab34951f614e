"""The header's static initialisers: 0, 1, the modulus, and those of `--constant`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ecgen.errors import InputError
from ecgen.field.plan import FieldType
from ecgen.field.shape import to_words
from ecgen.library.core.constants import NamedElement
from ecgen.library.core.model import Library
from ecgen.library.fields.elements import Words

# A constant's macro is NAME_CONSTANT, so it could clash with these macros of the system headers that the C includes.
_SYSTEM_MACROS = re.compile(
    r"""(U?INT(\d+|MAX|PTR|_(LEAST|FAST)\d+)|SIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC)_(MIN|MAX|WIDTH|C)
    |(FILENAME|FOPEN|TMP|RAND|MB_CUR)_MAX|SEEK_(SET|CUR|END)|EXIT_(SUCCESS|FAILURE)""",
    re.VERBOSE,
)
_AS_WORDS = "_WORDS"
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


@dataclass(frozen=True)
class Initialiser:
    name: str  # without the prefix
    kind: str  # the field that it belongs to
    parts: list[Words]  # one number's words; in F_{p^2}, those of the real and of the imaginary part
    is_element: bool = True  # or else an array of words
    remark: str = ""

    @classmethod
    def of(cls, element: NamedElement) -> "Initialiser":
        parts = [FieldType.of(element.field.plan, 1).stored(part) for part in element.parts]
        return cls(element.name, element.field.name, parts, remark=element.spelling)


def initialisers(library: Library) -> list[Initialiser]:
    found = []
    for initialiser in (*_built_in(library), *map(Initialiser.of, library.constants)):
        found.append(initialiser)
        if initialiser.is_element and library.options.limb_layout != "private":
            words = [word for part in initialiser.parts for word in part]
            found.append(
                Initialiser(initialiser.name + _AS_WORDS, initialiser.kind, [words], is_element=False)
            )
    return found


def _built_in(library: Library) -> Iterator[Initialiser]:
    for kind, field in library.fields.items():
        for name, value in (("ZERO", 0), ("ONE", 1)):
            yield Initialiser.of(
                NamedElement(f"{kind.upper()}_{name}", field, (value, 0)[: field.degree], "")
            )
        if field.degree == 1:
            words = to_words(field.plan.prime, field.plan.limbs)
            yield Initialiser(f"{kind.upper()}_MODULUS", kind, [words], is_element=False)


def refuse_clashes(library: Library, files: Mapping[str, str]) -> None:
    """A constant's macro may occur in the C files only where it is defined."""
    if not library.constants:
        return
    code = _COMMENT.sub(
        " ", "\n".join(text for file, text in files.items() if file.endswith((".h", ".c", ".S")))
    )
    for constant in library.constants:
        for ending in ("", _AS_WORDS):
            macro = f"{library.name.upper()}_{constant.name}{ending}"
            if _SYSTEM_MACROS.fullmatch(macro) or len(re.findall(rf"\b{macro}\b", code)) > 1:
                raise InputError(
                    f"--constant {constant.name}: {macro} clashes with another name; choose another"
                )
