"""Parses Maple scripts and three-operand code, which differ only in how a statement is written."""

import re
from collections.abc import Sequence

from ecgen.errors import InputError, excerpt
from ecgen.script.limits import MAX_NESTING, MAX_TOKENS
from ecgen.script.source import Source
from ecgen.script.syntax import Assignment, Claim, Expression, Program, Step
from ecgen.script.tokens import Token, tokenize

_DIRECTIVE = re.compile(r"#+\s*(inputs?|outputs?|assume)\s*:", re.IGNORECASE)
_EXACT_DIRECTIVES = ("inputs", "outputs", "assume")


def parse(source: Source, three_operand: bool) -> Program:
    tokens = tokenize(source)
    skipped = ("comment",) if three_operand else ("comment", "newline")
    parser = _Parser(source, [token for token in tokens if token.kind not in skipped])
    program = Program(source, three_operand, parser.statements(three_operand))
    if not program.statements:
        raise source.at(0).error("the script is empty: it has no statement")

    names = {token.text for token in tokens if token.kind == "name"}
    room = MAX_TOKENS - len(tokens)
    for token in tokens:
        if token.kind == "comment":
            room -= _read_directive(program, token, names)
            if room < 0:
                raise source.at(token.start).error(f"the script has more than {MAX_TOKENS} tokens")
    program.statements.sort(key=lambda statement: statement.value.location.offset)
    return program


def _read_directive(program: Program, comment: Token, names: set[str]) -> int:
    """Adds what a comment declares to the program, and returns the number of tokens that it took.

    `# Inputs: ...` and `# output: ...` are as often prose as declarations, so they count only if they read
    as one and mostly name things of the script.
    """
    match = _DIRECTIVE.match(comment.text)
    if not match:
        return 0
    source, keyword = program.source, match[1].lower()
    exact = match[1] in _EXACT_DIRECTIVES
    try:
        tokens = tokenize(source, comment.start + match.end(), comment.end)
        parser = _Parser(source, [token for token in tokens if token.kind != "comment"])
        declared = parser.relations() if keyword == "assume" else parser.declared_names()
    except InputError:
        if exact:
            raise
        return 0
    known = [token.text in names for token in tokens if token.kind == "name"]
    if not exact and 2 * sum(known) <= len(known):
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


class _Parser:
    def __init__(self, source: Source, tokens: Sequence[Token]) -> None:
        self.source = source
        self.tokens = tokens
        self.position = 0
        self.depth = 0
        self.steps: list[Step] = []

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, *texts: str) -> Token | None:
        return self.take() if self.next.text in texts else None

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.expected(f"`{text}`")

    def error(self, token: Token, message: str) -> InputError:
        return self.source.at(token.start).error(message)

    def expected(self, what: str) -> InputError:
        token = self.next
        found = "nothing more" if token.kind in ("end", "newline") else excerpt(token.text)
        return self.error(token, f"syntax error: expected {what}, found {found}")

    def name(self) -> Token:
        if self.next.kind != "name":
            raise self.expected("a name")
        return self.take()

    def distinct(self, names: Sequence[Token]) -> tuple[Token, ...]:
        seen = set()
        for name in names:
            if name.text in seen:
                raise self.error(name, f"{name.text} is listed twice")
            seen.add(name.text)
        return tuple(names)

    def declared_names(self) -> tuple[Token, ...]:
        names = []
        while self.next.kind != "end":
            names.append(self.name())
            self.accept(",", ";")
        return self.distinct(names)

    def relations(self) -> list[Claim]:
        claims: list[Claim] = []
        while not claims or self.next.kind != "end":
            claims.append(Claim(self.expression(equation=True), assumed=True))
            if not any(step.token.text == "=" for step in claims[-1].value.steps):
                raise self.expected("`=`")
            if not self.accept(",", ";") and self.next.kind != "end":
                raise self.expected("an operator")
        return claims

    def statements(self, three_operand: bool) -> list[Assignment | Claim]:
        statements: list[Assignment | Claim] = []
        while self.next.kind != "end":
            if self.accept(";", ":", "\n"):
                continue
            if self.next.text == "simplify":
                statements += self.checks()
            elif not self.accept("restart"):
                statements.append(self.assignment(three_operand))
            self.end_of_statement()
        return statements

    def end_of_statement(self) -> None:
        if self.next.text in (";", ":", "\n", ""):
            return
        last = self.tokens[self.position - 1]
        if "\n" in self.source.text[last.end : self.next.start] and self.next.kind == "name":
            raise self.source.at(last.end).error("syntax error: expected `;` at the end of this statement")
        raise self.expected("an operator or the end of the statement")

    def assignment(self, three_operand: bool) -> Assignment:
        bracketed = self.accept("(")
        targets = [self.name()]
        while self.accept(","):
            targets.append(self.name())
        if bracketed:
            self.expect(")")
        if self.next.text == "=" and not three_operand:
            raise self.error(self.next, "syntax error: Maple assigns with `:=`; `=` is for .op3 files")
        if not self.accept(":=", "="):
            raise self.expected("`=`" if three_operand else "`:=`")
        return Assignment(self.distinct(targets), self.expression())

    def checks(self) -> list[Claim]:
        claims = []
        while True:
            self.expect("simplify")
            self.expect("(")
            listed = self.accept("[")
            claims.append(Claim(self.expression(equation=True)))
            while listed and self.accept(","):
                claims.append(Claim(self.expression(equation=True)))
            if listed:
                self.expect("]")
            self.expect(")")
            if not self.accept(","):
                return claims

    def expression(self, equation: bool = False) -> Expression:
        """An equation stands for the difference of its sides."""
        self.steps = []
        start = self.next.start
        self.sum()
        if equation and (sign := self.accept("=")):
            self.sum()
            self.steps.append(Step("sub", sign))
        text = " ".join(self.source.text[start : self.tokens[self.position - 1].end].split())
        return Expression(tuple(self.steps), self.source.at(start), text)

    def sum(self) -> None:
        if self.depth > MAX_NESTING:
            raise self.error(self.next, f"brackets are nested more than {MAX_NESTING} deep")
        self.depth += 1
        self.product()
        while sign := self.accept("+", "-"):
            self.product()
            self.steps.append(Step("add" if sign.text == "+" else "sub", sign))
        self.depth -= 1

    def product(self) -> None:
        self.power()
        while sign := self.accept("*", "/"):
            self.power()
            self.steps.append(Step("mul" if sign.text == "*" else "div", sign))

    def power(self) -> None:
        negation = self.signs()
        self.atom()
        if caret := self.accept("^"):
            negated_exponent = self.signs()
            self.atom()
            self.steps += [*negated_exponent, Step("pow", caret)]
            if self.next.text == "^":
                raise self.error(self.next, "syntax error: a^b^c is ambiguous in Maple; add brackets")
        self.steps += negation

    def signs(self) -> list[Step]:
        negation: list[Step] = []
        while sign := self.accept("+", "-"):
            if sign.text == "-":
                negation = [] if negation else [Step("neg", sign)]
        return negation

    def atom(self) -> None:
        if self.accept("("):
            self.sum()
            self.expect(")")
        elif self.next.kind == "number":
            self.steps.append(Step("number", self.take()))
        elif self.next.kind != "name":
            raise self.expected("a name, a number or `(`")
        elif (name := self.take()) and self.accept("("):
            count = 0
            while not self.accept(")"):
                if count and not self.accept(","):
                    raise self.expected("`,` or `)`")
                self.sum()
                count += 1
            self.steps.append(Step("call", name, count))
        else:
            self.steps.append(Step("name", name))
