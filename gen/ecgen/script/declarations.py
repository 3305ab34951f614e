"""Reads what a script's comments declare: inputs, outputs and assumptions."""

import difflib
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from ecgen.errors import InputError
from ecgen.formula.graph import Port
from ecgen.script.expressions import ExpressionParser
from ecgen.script.limits import MAX_COUNTS, MAX_INCLUSION_DEPTH, MAX_INTEGER_BITS, MAX_LIST_LENGTH, MAX_TOKENS
from ecgen.script.syntax import CheckStatement, Declared, NearMiss, ParsedScript, location_of
from ecgen.script.tokens import Token, tokenize

_DIRECTIVE = re.compile(r"#+\s*(inputs?|outputs?|assume)\s*:", re.IGNORECASE)
_EXACT_DIRECTIVES = ("inputs", "outputs", "assume")
_FIRST_WORD = re.compile(r"\W*([A-Za-z]{2,12})\b(?:\(s\))?\s*([:=：-]?)(.*?)(?:\*\))?", re.DOTALL)
_SYNONYMS: dict[str, Literal["inputs", "outputs"]] = {
    "in": "inputs",
    "args": "inputs",
    "arguments": "inputs",
    "out": "outputs",
    "results": "outputs",
    "returns": "outputs",
}


def read_comments(program: ParsedScript, tokens: Sequence[Token]) -> None:
    """Adds the declarations among the comments to a script whose statements are parsed."""
    source = program.source
    if not program.statements:
        raise source.at(0).error("the script is empty: it has no statement")
    program.names = frozenset(token.text for token in tokens if token.kind == "name")
    takes_types = any(
        (a.kind, b.text) in (("name", "["), ("name", "do")) or (a.text, b.text) == ("bit", "(")
        for a, b in pairwise(tokens)
    )
    room = MAX_TOKENS - len(tokens)
    declaration: Token | None = None  # the comment before, if it was one
    for comment in (token for token in tokens if token.kind == "comment"):
        taken = _read_directive(program, comment, takes_types)
        if (
            declaration
            and not taken
            and re.fullmatch(r"\n[ \t>]*", source.text[declaration.end : comment.start])
        ):
            _note_wrapped(program, declaration, comment)
        declaration = comment if taken else None
        _note_near_miss(program, comment, obeyed=taken > 0)
        room -= taken
        if room < 0:
            raise source.at(comment.start).error(f"the script has more than {MAX_TOKENS} tokens")
    program.statements.sort(key=lambda statement: location_of(statement).offset)


def _read_directive(program: ParsedScript, comment: Token, takes_types: bool) -> int:
    """Adds what a comment declares to the program. Returns its number of tokens, or 0 if it is only prose.

    `# Inputs: ...` and `# output: ...` are as often prose as declarations, so they count only if they read as one and
    mostly name things of the script. One with types also needs a script with lists, bits or loops.
    """
    match = _DIRECTIVE.match(comment.text)
    if not match:
        return 0
    source, keyword = program.source, match[1].lower()
    exact = match[1] in _EXACT_DIRECTIVES
    try:
        tokens = tokenize(source, comment.start + match.end(), comment.end)
        parser = _DeclarationParser(source, [token for token in tokens if token.kind != "comment"])
        declared = parser.relations() if keyword == "assume" else parser.ports(keyword.startswith("input"))
    except InputError:
        if exact:
            raise
        return 0
    if isinstance(declared, list):
        words = [token.text for token in tokens if token.kind == "name"]
    else:
        words = [port.name for _, port in declared]
        if not (exact or takes_types or all(port.is_plain for _, port in declared)):
            return 0
    if not exact and 2 * sum(word in program.names for word in words) <= len(words):
        return 0
    if isinstance(declared, list):
        program.statements += declared
    elif keyword.startswith("input") and program.inputs is None:
        program.inputs = declared
    elif keyword.startswith("output") and program.outputs is None:
        program.outputs = declared
    else:
        raise source.at(comment.start).error(f"a second `# {match[1]}:` line; list all names in one")
    return len(tokens)


def _note_wrapped(program: ParsedScript, declaration: Token, comment: Token) -> None:
    """Notes a comment that reads as the rest of the declaration on the line above it."""
    above, rest = declaration.text.rstrip(), comment.text.lstrip("#")
    directive = _DIRECTIVE.match(above)
    assert directive
    try:
        tokens = tokenize(program.source, comment.end - len(rest), comment.end)
        parser = _DeclarationParser(program.source, [token for token in tokens if token.kind != "comment"])
        if directive[1].lower() != "assume":
            words = [port.name for _, port in parser.ports(are_inputs=True)]
            listed = re.findall(r"\w+", above[directive.end() :])
            is_new = bool(words) and not any(word in listed for word in words)
            goes_on = is_new and (
                above.endswith(",") or 2 * sum(w in program.names for w in words) > len(words)
            )
        elif parser.accept("+", "-", "*", "/") or above.endswith(","):
            parser.expression(equation=True, sequence=True)
            goes_on = parser.next.kind == "end" and any(token.text in program.names for token in tokens)
        else:
            goes_on = False
    except InputError:
        return
    if goes_on:
        program.wrapped.append((program.source.at(comment.start), f"{above} {rest.strip()}"))


def _note_near_miss(program: ParsedScript, comment: Token, obeyed: bool) -> None:
    """Notes a comment that is almost an `# inputs:` or `# outputs:` line. doubts.py judges those."""
    match = _FIRST_WORD.fullmatch(comment.text)
    if not match:
        return
    word, sign, text = match.groups()
    keyword = _SYNONYMS.get(word.lower()) if sign else None
    if close := difflib.get_close_matches(word.lower(), ("inputs", "outputs"), n=1, cutoff=0.8):
        keyword = "inputs" if close == ["inputs"] else "outputs"
    at = program.source.at(comment.start)
    follows_code = program.source.text[at.offset - at.column + 1 : at.offset].strip(" \t>")
    is_doubtful = (follows_code and keyword == "outputs") or re.search(r"\band\b", text.partition("#")[0])
    if keyword and (is_doubtful or not obeyed or word != keyword):
        program.near_misses.append(NearMiss(at, keyword, text, obeyed))


class _DeclarationParser(ExpressionParser):
    def ports(self, are_inputs: bool) -> tuple[Declared, ...]:
        declared = []
        while self.next.kind != "end":
            name = self.name()
            port = self.port(name.text)
            if port.kind != "element" and not are_inputs:
                raise self.error(name, f"only an input can be ::{port.kind}")
            declared.append((name, port))
            self.accept(",", ";")
        self.distinct([token for token, _ in declared])
        if extra := [token for token, port in declared if port.kind == "count"][MAX_COUNTS:]:
            raise self.error(extra[0], f"a script has at most {MAX_COUNTS} counts")
        return tuple(declared)

    def port(self, name: str) -> Port:
        shape = self.shape(name)
        port = Port.of_shape(name, shape)
        if (self.next.text, self.peek().text) != (":", ":"):
            return port
        self.position += 2
        if self.accept("base"):
            return replace(port, kind="base")
        if not shape and self.accept("count"):
            return Port(name, "count")
        if shape or not self.accept("bits"):
            raise self.expected("`base`" if shape else "`count`, `base` or `bits(n)`")
        self.expect("(")
        bits = self.size(f"the number of bits of {name}", MAX_INTEGER_BITS)
        self.expect(")")
        return Port(name, "bits", bits)

    def shape(self, name: str) -> list[int]:
        """The lengths in `T[8, 3]`, `T[8][3]` or `T[1..8, 1..3]`."""
        shape: list[int] = []
        while opening := self.accept("["):
            known = len(shape)
            while len(shape) == known or self.accept(","):
                if (self.next.text, self.peek().text) == ("1", ".."):
                    self.position += 2
                shape.append(self.size(f"the length of {name}", MAX_LIST_LENGTH))
                if math.prod(shape) > MAX_LIST_LENGTH or len(shape) > MAX_INCLUSION_DEPTH:
                    raise self.error(
                        opening,
                        f"an argument has at most {MAX_LIST_LENGTH} elements and {MAX_INCLUSION_DEPTH} indices",
                    )
            self.expect("]")
        return shape

    def size(self, what: str, limit: int) -> int:
        if not self.next.text.isdecimal():
            raise self.expected(f"{what}, as a decimal number")
        number = self.take()
        if not 1 <= int(number.text) <= limit:
            raise self.error(number, f"{what} must be from 1 to {limit}")
        return int(number.text)

    def relations(self) -> list[CheckStatement]:
        claims: list[CheckStatement] = []
        while not claims or self.next.kind != "end":
            claims.append(CheckStatement(self.relation(), assumed=True))
            if not self.accept(",", ";") and self.next.kind != "end":
                raise self.expected("an operator")
        return claims
