"""Cuts C text into its top-level items, and puts it together again with only the definitions that are wanted."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

# A comment, a whole directive, a string, a character, a word, or a sign.
_TOKEN = re.compile(
    r"""/\*.*?\*/ | //[^\n]* | ^[ \t]*\#(?:\\\n|/\*.*?\*/|[^\n])*
    | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | \w+ | ->|<<|>>|\S""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_ATTRIBUTE = re.compile(r"\b(__attribute__|__declspec|_Alignas) \(")  # as an outline has it; see `_declared`

Kind = Literal["definition", "title", "remark", "if", "else", "endif"]
_CONDITIONALS: dict[str, Kind] = {
    **dict.fromkeys(("if", "ifdef", "ifndef"), "if"),
    **dict.fromkeys(("elif", "else"), "else"),
    "endif": "endif",
}


@dataclass(frozen=True)
class Item:
    """One top-level piece of a C file.

    A definition is a function, a declaration or a directive. A title is a `/* ---- ... ---- */` comment, and a remark
    any other comment that a blank line follows. The other kinds are the lines of a preprocessor conditional.
    """

    kind: Kind
    text: str  # whole lines, with the comment above them
    follows_blank: bool  # whether a blank line stands before it
    defines: frozenset[str]  # empty for a definition that is always kept, such as an #include
    mentions: frozenset[str]  # every name in it, and in the #if lines around it


def read_items(text: str) -> list[Item]:
    items: list[Item] = []
    conditions: list[set[str]] = []
    for lines, tokens in _pieces(text):
        kind: Kind = "definition"
        mentions = set(_mentioned(tokens)).union(*conditions)
        if not tokens:
            kind, defines = "title" if lines.lstrip().startswith("/* ----") else "remark", []
        elif _is_directive(tokens[0]):
            tokens = _directive_tokens(tokens[0])
            kind, defines = _CONDITIONALS.get(tokens[0], kind), tokens[1:2] if tokens[0] == "define" else []
        else:
            defines = [] if "constructor" in mentions else list(_declared(tokens))
        if kind in ("else", "endif"):
            conditions.pop()
        if kind in ("if", "else"):
            conditions.append(mentions)
        items.append(
            Item(kind, lines.lstrip("\n"), lines[0] == "\n", frozenset(defines), frozenset(mentions))
        )
    return items


def _pieces(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each item's lines, with the blank ones before it, and its tokens."""
    start, depth, is_function = 0, 0, False
    tokens: list[str] = []
    for match in _TOKEN.finditer(text):
        token, end = match[0], match.end()
        if match.start() < start:  # a comment at the end of an item's last line
            continue
        if token.startswith(("/*", "//")):
            is_complete = not tokens and text[end : end + 2] in ("\n\n", "\n")
        else:
            is_function |= token == "{" and depth == 0 and tokens[-1] == ")"
            tokens.append(token)
            depth += _NESTING.get(token, 0)
            is_complete = depth == 0 and (token == ("}" if is_function else ";") or _is_directive(tokens[0]))
        if is_complete:
            end = text.index("\n", end) + 1
            yield text[start:end], tokens
            start, tokens, is_function = end, [], False
    assert not tokens, f"unfinished C: {text[start:][:200]}"


def _is_directive(token: str) -> bool:
    return token.lstrip().startswith("#")


def _directive_tokens(directive: str) -> list[str]:
    """The tokens inside a directive, starting with its keyword, such as `define`."""
    return _TOKEN.findall(directive.replace("#", " "))


def _mentioned(tokens: Sequence[str]) -> Iterator[str]:
    """The identifiers among the tokens, but for those after `.` or `->`, which name members."""
    for before, token in itertools.pairwise(["", *tokens]):
        if _is_directive(token):
            yield from _mentioned(_directive_tokens(token))
        elif token.isidentifier() and before not in (".", "->"):
            yield token


def _declared(tokens: Sequence[str]) -> Iterator[str]:
    """The names that a declaration or a function defines.

    They are read from its outline, in which an opening bracket stands for its whole group. So `int a[2] = {1, 2}, b;`
    becomes `int a [ = { , b ;`. Between its commas, each name is the first word before one of `( [ = ;` or the end.
    """
    tokens = [token for token in tokens if not _is_directive(token)]
    depths = list(itertools.accumulate((_NESTING.get(token, 0) for token in tokens[:-1]), initial=0))
    outer = (
        token for token, depth in zip(tokens, depths, strict=True) if depth == 0 and token[0] not in "'\""
    )
    outline = _ATTRIBUTE.sub("", " ".join(outer))
    for declarator in outline.split(","):
        if name := re.search(r"\b([^\W\d]\w*) *([(\[=;]|$)", declarator):
            yield name[1]
    if "enum" in outline.split()[:2]:
        pairs = zip(itertools.pairwise(tokens), depths[1:], strict=True)
        yield from (name for (before, name), depth in pairs if depth == 1 and before in "{," and name != "}")


def with_only(items: Sequence[Item], names: Collection[str]) -> str:
    """The text with only the definitions of these names. A title, remark or #if goes when nothing is left under it."""
    kept: list[int] = []
    for index, item in enumerate(items):
        if item.kind == "endif":
            last = next(i for i in reversed(kept) if items[i].kind not in ("else", "title", "remark"))
            if items[last].kind == "if":
                del kept[kept.index(last) :]
                continue
        if item.kind == "title":
            _drop_trailing_comments(items, kept)
        if not item.defines or any(name in names for name in item.defines):
            kept.append(index)
    _drop_trailing_comments(items, kept)
    pieces: list[str] = []
    for previous, index in itertools.pairwise([-1, *kept]):
        if pieces and any(item.follows_blank for item in items[previous + 1 : index + 1]):
            pieces.append("\n")
        pieces.append(items[index].text)
    return "".join(pieces)


def _drop_trailing_comments(items: Sequence[Item], kept: list[int]) -> None:
    while kept and items[kept[-1]].kind in ("title", "remark"):
        kept.pop()
