"""Parses expressions, which every form of script shares."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

from ecgen.errors import InputError, excerpt
from ecgen.script.limits import MAX_NESTING
from ecgen.script.source import Source
from ecgen.script.syntax import CounterRange, CounterValues, Expression, Iteration, PostfixStep
from ecgen.script.tokens import Token

_NO_COMPARISON = "elements have no order; select(a - b, equal, unequal) tests for equality"
_UNSUPPORTED_OPERATORS = {
    "->": "write f := proc(x) ... end proc;",
    "and": "for values that are 0 or 1, write a*b",
    "or": "for values that are 0 or 1, write select(a, b, 1)",
    "xor": "for values that are 0 or 1, write select(a, b, 1 - b)",
    "<>": _NO_COMPARISON,
} | dict.fromkeys(("<", ">", "<=", ">="), _NO_COMPARISON)
_ITERATING = ("seq", "add", "mul")
_Item = TypeVar("_Item")


class ExpressionParser:
    """Parses by recursive descent. Each rule appends to `steps`, so an expression comes out in postfix order."""

    def __init__(self, source: Source, tokens: Sequence[Token]) -> None:
        self.source = source
        self.tokens = tokens
        self.position = 0
        self.depth = 0
        self.steps: list[PostfixStep] = []

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def peek(self, distance: int = 1) -> Token:
        return self.tokens[min(self.position + distance, len(self.tokens) - 1)]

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
        if token.text in _UNSUPPORTED_OPERATORS:
            return self.error(token, f"`{token.text}` is not supported: {_UNSUPPORTED_OPERATORS[token.text]}")
        found = "nothing more" if token.kind in ("end", "newline") else excerpt(token.text)
        return self.error(token, f"syntax error: expected {what}, found {found}")

    def name(self) -> Token:
        if self.next.kind != "name":
            raise self.expected("a name")
        return self.take()

    def separated(self, item: Callable[[], _Item], separator: str = ",") -> list[_Item]:
        """Parses one item or more, with the separator between them."""
        items = [item()]
        while self.accept(separator):
            items.append(item())
        return items

    def distinct(self, names: Sequence[Token]) -> tuple[Token, ...]:
        seen = set()
        for name in names:
            if name.text in seen:
                raise self.error(name, f"{name.text} is listed twice")
            seen.add(name.text)
        return tuple(names)

    def expression(self, equation: bool = False, sequence: bool = False) -> Expression:
        """Parses an expression. With `equation`, `a = b` is read as a - b; with `sequence`, commas may join several."""
        outer, self.steps = self.steps, []
        start = self.position
        self.operand()
        if equation and (sign := self.accept("=")):
            self.operand()
            self.steps.append(PostfixStep("sub", sign))
        if sequence:
            self.rest_of_sequence(self.tokens[start])
        expression = self.finished(self.steps, start)
        self.steps = outer
        return expression

    def finished(self, steps: Sequence[PostfixStep], start: int) -> Expression:
        """The expression whose tokens run from `start` up to the next one."""
        tokens = self.tokens[start : self.position]
        rest = (" " + b.text if a.end < b.start else b.text for a, b in pairwise(tokens))
        return Expression(tuple(steps), self.source.at(tokens[0].start), tokens[0].text + "".join(rest))

    def relation(self) -> Expression:
        relation = self.expression(equation=True)
        if not any(step.token.text == "=" for step in relation.steps):
            raise self.expected("`=`")
        return relation

    def rest_of_sequence(self, first: Token) -> None:
        count = 1
        while self.accept(","):
            self.operand()
            count += 1
        if count > 1:
            self.steps.append(PostfixStep("sequence", first, count))

    def deeper(self) -> None:
        if self.depth > MAX_NESTING:
            raise self.error(self.next, f"brackets are nested more than {MAX_NESTING} deep")
        self.depth += 1

    def operand(self) -> None:
        """Parses a sum, perhaps followed by `mod`, which binds less tightly, as in Maple."""
        self.deeper()
        self.sum()
        while word := self.accept("mod"):
            self.sum()
            self.steps.append(PostfixStep("mod", word))
        self.depth -= 1

    def sum(self) -> None:
        self.product()
        while sign := self.accept("+", "-"):
            self.product()
            self.steps.append(PostfixStep("add" if sign.text == "+" else "sub", sign))

    def product(self) -> None:
        self.power()
        while sign := self.accept("*", "/"):
            self.power()
            self.steps.append(PostfixStep("mul" if sign.text == "*" else "div", sign))

    def power(self) -> None:
        negation = self.signs()
        self.atom()
        if caret := self.accept("^"):
            negated_exponent = self.signs()
            self.atom()
            self.steps += [*negated_exponent, PostfixStep("pow", caret)]
            if self.next.text == "^":
                raise self.error(self.next, "syntax error: a^b^c is ambiguous in Maple; add brackets")
        self.steps += negation

    def signs(self) -> list[PostfixStep]:
        negation: list[PostfixStep] = []
        while sign := self.accept("+", "-"):
            if sign.text == "-":
                negation = [] if negation else [PostfixStep("neg", sign)]
        return negation

    def atom(self) -> None:
        first = self.next
        if self.accept("("):
            self.operand()
            self.rest_of_sequence(first)
            self.expect(")")
        elif self.accept("["):
            self.list_of_items(first)
        elif first.kind == "number":
            self.steps.append(PostfixStep("number", self.take()))
        elif first.kind != "name":
            raise self.expected("a name, a number or `(`")
        elif self.take() and self.accept("("):
            self.call(first)
        else:
            self.steps.append(PostfixStep("name", first))
        while self.accept("["):
            self.indices(first)

    def has_item(self, count: int, closing: str) -> bool:
        """Takes the comma before a further item, or else the closing bracket."""
        if self.accept(closing):
            return False
        if count and not self.accept(","):
            raise self.expected(f"`,` or `{closing}`")
        return True

    def list_of_items(self, opening: Token) -> None:
        count = 0
        while self.has_item(count, "]"):
            self.operand()
            count += 1
        self.steps.append(PostfixStep("list", opening, count))

    def call(self, function: Token) -> None:
        count, bound = 0, []
        while self.has_item(count, ")"):
            first_step, start = len(self.steps), self.position
            if self.next.kind == "name" and self.peek().text == "=":
                bound.append(self.take())
                self.take()
            elif bound:
                raise self.expected("`NAME = VALUE`, as bound names come after the arguments")
            self.operand()
            count += 1
            if count == 1 and not bound and function.text in _ITERATING and self.at_counter():
                term = self.finished(self.steps[first_step:], start)
                self.steps[first_step:] = [PostfixStep("iterate", function, iteration=self.iteration(term))]
                return
        self.steps.append(PostfixStep("call", function, count, self.distinct(bound)))

    def at_counter(self) -> bool:
        return (self.next.text, self.peek().kind) == (",", "name") and self.peek(2).text in ("=", "in")

    def iteration(self, term: Expression) -> Iteration:
        """What follows the term of `seq`, `add` or `mul`: `, i = a..b`, perhaps with a step, or `, x in list`."""
        self.expect(",")
        counter, sign, first = self.name(), self.take(), self.expression()
        values: CounterValues = first
        if sign.text == "=" and self.accept(".."):
            values = CounterRange(first, self.expression(), self.expression() if self.accept(",") else None)
        self.expect(")")
        return Iteration(counter, values, term)

    def indices(self, indexed: Token) -> None:
        """Parses the indices after a `[`. a[i, j] is a[i][j]."""
        while True:
            self.operand()
            is_range = self.accept("..")
            if is_range:
                self.operand()
            self.steps.append(PostfixStep("slice" if is_range else "index", indexed))
            if not self.accept(","):
                return self.expect("]")
