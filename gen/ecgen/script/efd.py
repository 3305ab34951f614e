"""Reads the plain files of the Explicit-Formulas Database: a keyword on each line, and products without `*`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ecgen.errors import excerpt
from ecgen.script.declarations import read_comments
from ecgen.script.expressions import ExpressionParser
from ecgen.script.source import Location, Source
from ecgen.script.syntax import Assignment, AssignmentTarget, CheckStatement, Expression, ParsedScript
from ecgen.script.tokens import Token, tokenize

# No statement of another language starts with two names.
_COMPUTE = re.compile(r"^[^\S\n]*compute[^\S\n]+[A-Za-z_]\w*[^\S\n]*=", re.MULTILINE)
_MAPLE_COMMENT = re.compile(r"#.*|\(\*[\s\S]*?\*\)")
_LINE = re.compile(r"^[^\S\n]*(#|[^\s#\x1a]+)(.*)", re.MULTILINE)
_REMARKS = ("source", "unified", "appliesto")


class Line(NamedTuple):
    keyword: str
    location: Location
    start: int  # of what follows the keyword
    end: int

    def tokens(self) -> list[Token]:
        """The line's tokens, with a `*` put into each product, and `=` for `==`."""
        spelt: list[Token] = []
        for token in tokenize(self.location.source, self.start, self.end):
            last = spelt[-1] if spelt else None
            if token.kind == "comment" or (last and last.text == token.text == "="):
                continue
            if last and _is_operand(last, ")") and _is_operand(token, "("):
                spelt.append(Token("sign", "*", last.end, token.start))
            spelt.append(token)
        return spelt


def _is_operand(token: Token, bracket: str) -> bool:
    return token.kind in ("name", "number") or token.text == bracket


def is_plain(source: Source) -> bool:
    return "compute" in source.text and _COMPUTE.search(_MAPLE_COMMENT.sub("", source.text)) is not None


def lines(source: Source) -> Iterator[Line]:
    for match in _LINE.finditer(source.text):
        yield Line(match[1], source.at(match.start(1)), *match.span(2))


def relation(line: Line) -> Expression:
    parser = ExpressionParser(line.location.source, line.tokens())
    return _whole(parser, parser.relation())


def parse_plain(source: Source) -> ParsedScript:
    program = ParsedScript(source, "efd")
    tokens: list[Token] = []
    for line in lines(source):
        if line.keyword == "#":
            tokens.append(
                Token("comment", source.text[line.location.offset : line.end], line.start - 1, line.end)
            )
        elif line.keyword == "compute":
            parser = ExpressionParser(source, line.tokens())
            tokens += parser.tokens
            target = AssignmentTarget(parser.name())
            parser.expect("=")
            program.statements.append(Assignment((target,), _whole(parser, parser.expression())))
        elif line.keyword == "assume":
            program.statements.append(CheckStatement(relation(line), assumed=True))
        elif line.keyword not in ("parameter", *_REMARKS):  # a parameter is a free name like any other
            known = ", ".join(("compute", "assume", "parameter", *_REMARKS))
            raise line.location.error(
                f"a line of a plain EFD file starts with {known}; not {excerpt(line.keyword)}"
            )
    read_comments(program, tokens)
    return program


def _whole(parser: ExpressionParser, expression: Expression) -> Expression:
    if parser.next.kind != "end":
        raise parser.expected("an operator or the end of the line")
    return expression
