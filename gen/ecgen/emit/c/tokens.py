"""Splits C text into tokens, and finds brackets, separators and names among them. A directive is one token."""

import re
from collections.abc import Iterator, Sequence

Tokens = Sequence[str]

TOKEN = re.compile(
    r"""/\*.*?\*/ | //[^\n]* | ^[ \t]*\#(?:\\\n|/\*.*?\*/|[^\n])*
    | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | \w+ | ->|<<|>>|\S""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_ATTRIBUTES = ("__attribute__", "__declspec", "_Alignas")


def is_comment(token: str) -> bool:
    return token.startswith(("/*", "//"))


def is_directive(token: str) -> bool:
    return token.lstrip().startswith("#")


def directive_tokens(directive: str) -> list[str]:
    """The tokens inside a directive, starting with its keyword, such as `define`."""
    return [token for token in TOKEN.findall(directive.replace("#", " ")) if not is_comment(token)]


def closing(tokens: Tokens, start: int) -> int:
    """The position of the bracket that closes the one at `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += NESTING.get(tokens[index], 0)
        if depth == 0:
            return index
    raise ValueError(f"a bracket is not closed in {' '.join(tokens[:12])}")


def outermost(tokens: Tokens) -> Iterator[int]:
    """The positions that no bracket encloses. An opening bracket stands for its whole group."""
    start = 0
    while start < len(tokens):
        yield start
        start = closing(tokens, start) + 1 if NESTING.get(tokens[start]) == 1 else start + 1


def split(tokens: Tokens, separator: str) -> list[Tokens]:
    """Cuts at each separator that no bracket encloses."""
    ends = [index for index in outermost(tokens) if tokens[index] == separator]
    parts = (tokens[start + 1 : end] for start, end in zip([-1, *ends], [*ends, len(tokens)], strict=True))
    return [part for part in parts if part]


def without_attributes(tokens: Tokens) -> list[str]:
    plain, index = [], 0
    while index < len(tokens):
        if tokens[index] in _ATTRIBUTES:
            index = closing(tokens, index + 1)
        elif not is_directive(tokens[index]):
            plain.append(tokens[index])
        index += 1
    return plain


def names_in(tokens: Tokens) -> set[str]:
    """The identifiers among the tokens, but for those after `.` or `->`, which name members."""
    names = set()
    for before, token in zip(["", *tokens], tokens, strict=False):
        if is_directive(token):
            names |= names_in(directive_tokens(token))
        elif token.isidentifier() and before not in (".", "->"):
            names.add(token)
    return names
