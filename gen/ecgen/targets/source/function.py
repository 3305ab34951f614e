"""What a printed kernel and a printed routine have in common: parameters, local variables and a body."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ecgen.targets.source.language import Language, Storage


@dataclass(frozen=True)
class Prototype:
    language: Language
    parameters: tuple[Storage, ...]
    has_result: bool = False

    @property
    def returns(self) -> str:
        """The result's type, as C has it."""
        return "uint64_t" if self.has_result else "void"

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(map(self.language.type_of, self.parameters))

    @property
    def declarations(self) -> str:
        pairs = zip(self.parameters, self.types, strict=True)
        return ", ".join(self.language.parameter.format(name=p.name, type=kind) for p, kind in pairs)

    @property
    def names(self) -> str:
        return ", ".join(parameter.name for parameter in self.parameters)


@dataclass(frozen=True)
class SourceFunction:
    text: str
    frame_words: int  # the words of stack that its arrays, and a routine's variables, take


def source_function(
    name: str,
    summary: str,
    prototype: Prototype,
    variables: Sequence[Storage],
    unused: Iterable[Storage],
    body: Iterable[str],
    may_inline: bool = False,
) -> SourceFunction:
    language = prototype.language
    lines = list(map(language.declare, variables))
    if language.unused_parameter:
        lines += [language.unused_parameter.format(parameter.name) for parameter in unused]
    head = language.head(name, summary, prototype.declarations, prototype.has_result, may_inline)
    text = "".join(f"{language.indent}{line}\n" for line in (*lines, *body))
    return SourceFunction(f"{head}{{\n{text}}}\n", sum(variable.words for variable in variables))
