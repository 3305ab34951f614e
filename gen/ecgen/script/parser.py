"""Parses Maple scripts and three-operand code, which differ only in how a statement is written."""

from collections.abc import Sequence

from ecgen.errors import InputError
from ecgen.script.conditions import ConditionParser
from ecgen.script.declarations import read_comments
from ecgen.script.limits import MAX_INCLUSION_DEPTH
from ecgen.script.source import Source
from ecgen.script.syntax import (
    Assignment,
    AssignmentTarget,
    CheckStatement,
    Condition,
    CounterRange,
    Expression,
    IfStatement,
    Language,
    LoopStatement,
    ParsedScript,
    Procedure,
    Result,
    Statement,
    walk,
)
from ecgen.script.tokens import Token, tokenize

_CLAUSES = ("from", "to", "by")
_SHORT_ENDS = {"do": "od", "if": "fi"}
_UNSUPPORTED = {
    "while": "a loop's length cannot depend on data; write `for i to n do` with the largest n that can occur, "
    "and keep the old values with select(c, a, b)",
    "break": "every loop runs all its rounds; keep the old values with select(c, a, b)",
}
_UNSUPPORTED |= {"until": _UNSUPPORTED["while"], "next": _UNSUPPORTED["break"]}


def parse(source: Source, language: Language, proc_is_script: bool = False) -> ParsedScript:
    """Parses a whole script. With `proc_is_script`, `proc(x)` is a call of proc.mpl, and starts no procedure."""
    tokens = tokenize(source)
    skipped = ("comment",) if language == "op3" else ("comment", "newline")
    code = [token for token in tokens if token.kind not in skipped]
    program = ParsedScript(
        source, language, _StatementParser(source, code, language == "op3", proc_is_script).block()
    )
    read_comments(program, tokens)
    return program


class _StatementParser(ConditionParser):
    """Parses statements. No word is reserved: one is a keyword only where a name could not stand."""

    def __init__(self, source: Source, tokens: Sequence[Token], op3: bool, proc_is_script: bool) -> None:
        super().__init__(source, tokens)
        self.op3, self.proc_is_script = op3, proc_is_script
        self.open: list[Token] = []  # the first words of the loops, `if`s and procedures around this point
        self.has_begun = False

    def at_keyword(self, *words: str) -> bool:
        return self.next.text in words and not self.at_assignment()

    def at_assignment(self) -> bool:
        """Whether names, perhaps with indices, lead up to an assignment's sign."""
        start, steps = self.position, self.steps
        try:
            self.targets()
            return self.next.text in (":=", "=")
        except InputError:
            return False
        finally:
            self.position, self.steps, self.depth = start, steps, 0

    def unsupported(self) -> InputError:
        return self.error(self.next, f"`{self.next.text}` is not supported: {_UNSUPPORTED[self.next.text]}")

    def at_end_of_block(self) -> bool:
        is_in_if = bool(self.open) and self.open[-1].text == "if"
        return self.at_keyword("end", "od") or (is_in_if and self.at_keyword("elif", "else", "fi"))

    def block(self) -> list[Statement]:
        statements: list[Statement] = []
        while self.next.kind != "end" and not self.at_end_of_block():
            if not self.accept(";", ":", "\n"):
                statements += self.statement()
                self.end_of_statement()
        if self.next.kind != "end" and not self.open:
            raise self.error(self.next, f"syntax error: this `{self.next.text}` closes nothing")
        return statements

    def body(self, opening: Token) -> tuple[Statement, ...]:
        if len(self.open) >= MAX_INCLUSION_DEPTH:
            raise self.error(opening, f"loops and procedures are nested more than {MAX_INCLUSION_DEPTH} deep")
        self.open.append(opening)
        statements = self.block()
        self.open.pop()
        return tuple(statements)

    def close(self, opening: Token, closing: str) -> None:
        if closing in _SHORT_ENDS and self.accept(_SHORT_ENDS[closing]):
            return
        if not self.accept("end") or self.next.text in {"do", "if", "proc"} - {closing}:
            raise self.error(opening, f"syntax error: this `{opening.text}` has no `end {closing}`")
        self.accept(closing)

    def statement(self) -> Sequence[Statement]:
        in_procedure = any(token.text == "proc" for token in self.open)
        if restart := self.accept("restart"):
            if self.has_begun:
                raise self.error(
                    restart, "`restart` would forget all that is above it; delete one or the other"
                )
            return []
        self.has_begun = True
        if self.next.text == "simplify":
            return [check for checks in self.separated(self.simplify_call) for check in checks]
        if self.at_keyword("for", *_CLAUSES):
            return [self.loop()]
        if self.at_keyword("if"):
            return [self.if_statement()]
        if self.at_keyword("while", "until", "break", "next"):
            raise self.unsupported()
        if self.at_keyword("local", "global", "return") and not in_procedure:
            raise self.error(self.next, f"`{self.next.text}` belongs in a procedure")
        if in_procedure and not self.at_assignment():
            returns = self.accept("return") is not None
            return [Result(self.expression(sequence=True), returns)]
        return [self.assignment()]

    def end_of_statement(self) -> None:
        if self.next.text in (";", ":", "\n", "") or (self.open and self.at_end_of_block()):
            return
        last = self.tokens[self.position - 1]
        if self.next.text == "until":
            raise self.unsupported()
        if "\n" in self.source.text[last.end : self.next.start] and self.next.kind == "name":
            raise self.source.at(last.end).error("syntax error: expected `;` at the end of this statement")
        raise self.expected("an operator or the end of the statement")

    def targets(self) -> list[AssignmentTarget]:
        bracketed = self.accept("(")
        targets = self.separated(self.target)
        if bracketed:
            self.expect(")")
        return targets

    def target(self) -> AssignmentTarget:
        name, indices = self.name(), []
        while self.accept("["):
            indices += self.separated(self.expression)
            self.expect("]")
        return AssignmentTarget(name, tuple(indices))

    def assignment(self) -> Assignment | Procedure:
        targets = self.targets()
        if self.next.text == "=" and not self.op3:
            raise self.error(
                self.next, "syntax error: Maple assigns with `:=`; `=` is for .op3 files, Sage and PARI/GP"
            )
        if not self.accept(":=", "="):
            raise self.expected("`=`" if self.op3 else "`:=`")
        self.distinct([target.name for target in targets if not target.indices])
        if (self.next.text, self.peek().text) == ("proc", "(") and not self.proc_is_script:
            if len(targets) > 1 or targets[0].indices:
                raise self.error(self.next, "a procedure is assigned to one plain name")
            return self.procedure(targets[0].name)
        return Assignment(tuple(targets), self.expression(sequence=True))

    def loop(self) -> LoopStatement:
        opening = self.next
        counter = self.name() if self.accept("for") else None
        values = self.expression(sequence=True) if counter and self.accept("in") else self.clauses()
        if self.next.text == "while":
            raise self.unsupported()
        self.expect("do")
        body = self.body(opening)
        self.close(opening, "do")
        return LoopStatement(self.source.at(opening.start), counter, values, body)

    def clauses(self) -> CounterRange:
        clauses: dict[str, Expression] = {}
        while self.next.text in _CLAUSES and self.next.text not in clauses:
            word = self.take().text
            clauses[word] = self.expression()
        if self.next.text == "while":
            raise self.unsupported()
        if "to" not in clauses:
            raise self.expected("`to`, as in `for i from 1 to 10 do`")
        if self.next.text in ("downto", "step"):
            raise self.expected("`by` or `do`")
        return CounterRange(clauses.get("from"), clauses["to"], clauses.get("by"))

    def if_statement(self) -> IfStatement:
        opening = self.take()
        branches: list[tuple[Condition | None, tuple[Statement, ...]]] = []
        while not branches or self.accept("elif"):
            condition = self.condition()
            self.expect("then")
            branches.append((condition, self.body(opening)))
        if self.accept("else"):
            branches.append((None, self.body(opening)))
        self.close(opening, "if")
        return IfStatement(self.source.at(opening.start), tuple(branches))

    def procedure(self, name: Token) -> Procedure:
        opening = self.take()
        self.expect("(")
        parameters = self.separated(self.name) if self.next.text != ")" else []
        self.expect(")")
        self.accept(";", ":")
        listed: dict[str, list[Token]] = {"local": [], "global": []}
        while self.at_keyword(*listed):
            kind = self.take().text
            listed[kind] += self.separated(self.name)
            if not self.accept(";", ":"):
                raise self.expected("`,` or `;`")
        self.distinct([*parameters, *listed["local"], *listed["global"]])
        body = self.body(opening)
        self.close(opening, "proc")
        own = {token.text for token in (*parameters, *listed["local"])} | _assigned_names(body)
        own -= {token.text for token in listed["global"]}
        return Procedure(self.source.at(name.start), name.text, tuple(parameters), frozenset(own), body)

    def simplify_call(self) -> list[CheckStatement]:
        self.expect("simplify")
        self.expect("(")
        checked = self.equations()
        relations = self.equations(may_be_empty=True) if self.accept(",") else ()
        self.expect(")")
        return [CheckStatement(expression, relations=relations) for expression in checked]

    def equations(self, may_be_empty: bool = False) -> tuple[Expression, ...]:
        """One, or a list or a set of them. Only a list or a set can be a check's relations."""
        opening = self.accept("[", "{")
        if not opening and may_be_empty:
            raise self.expected("`[`, as in simplify([checks], [relations])")
        if not opening:
            return (self.expression(equation=True),)
        equations = [] if may_be_empty else [self.expression(equation=True)]
        while self.has_item(len(equations), "]" if opening.text == "[" else "}"):
            equations.append(self.expression(equation=True))
        return tuple(equations)


def _assigned_names(body: Sequence[Statement]) -> set[str]:
    names = set()
    for statement in walk(body, procedures=False):
        if isinstance(statement, Assignment):
            names |= {target.name.text for target in statement.targets}
        elif isinstance(statement, LoopStatement) and statement.counter:
            names.add(statement.counter.text)
        elif isinstance(statement, Procedure):
            names.add(statement.name)
    return names
