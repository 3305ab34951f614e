"""Reads the `coordinates` and `variables` files of the Explicit-Formulas Database."""

import difflib
from collections.abc import Collection, Iterable

from ecgen.errors import excerpt
from ecgen.script.efd import Line, lines, relation
from ecgen.script.source import Source

# The database has other keywords. They say nothing of the group law, so their lines are passed over.
_KEYWORDS = (
    "name",
    "parameter",
    "coordinate",
    "variable",
    "assume",
    "satisfying",
    "addition",
    "doubling",
    "negation",
)


class LawFile:
    """The lines of one such file, each of which starts with a keyword."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.lines = list(lines(source))
        for line in self.lines:
            close = difflib.get_close_matches(line.keyword[:40].lower(), _KEYWORDS, n=1)
            if close and line.keyword not in _KEYWORDS:  # passing over it could drop a check
                raise line.location.error(
                    f"unknown keyword {excerpt(line.keyword)}; did you mean {close[0]}?"
                )
        words = (word for line in self.all("name") for word in source.text[line.start : line.end].split())
        self.title = " ".join(words) or source.filename

    def all(self, keyword: str, required: bool = False) -> list[Line]:
        found = [line for line in self.lines if line.keyword == keyword]
        if required and not found:
            raise self.source.at(0).error(f"this file has no `{keyword}` line")
        return found

    def names(self, keyword: str, required: bool = True) -> list[str]:
        found: list[str] = []
        for line in self.all(keyword, required):
            if [token.kind for token in line.tokens()] != ["name", "end"]:
                raise line.location.error(f"a `{keyword}` line has one name")
            if (name := line.tokens()[0].text) in found:
                raise line.location.error(f"the {keyword} {name} is declared twice")
            found.append(name)
        return found

    def check_relations(self, keyword: str, others: Collection[str]) -> None:
        """The `satisfying` lines must use every name that `keyword` declares, and beyond those only `others`."""
        declared, stated = self.names(keyword), self.all("satisfying", required=True)
        refuse_unknown_names(stated, [*declared, *others])
        used = {token.text for line in stated for token in line.tokens()}
        for name, line in zip(declared, self.all(keyword), strict=True):
            if name not in used:
                raise line.location.error(f"no `satisfying` line uses {name}, so nothing would check it")


def refuse_unknown_names(stated: Iterable[Line], known: Collection[str]) -> None:
    for line in stated:
        relation(line)  # parsed only to report a syntax error first
        for token in line.tokens():
            if token.kind == "name" and token.text not in known:
                raise line.location.source.at(token.start).error(
                    f"no line declares {token.text}; this one may use {', '.join(dict.fromkeys(known))}"
                )
