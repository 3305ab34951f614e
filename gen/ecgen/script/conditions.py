"""Parses the condition of an `if`: comparisons, joined by `and`, `or` and `not`."""

from ecgen.script.expressions import ExpressionParser
from ecgen.script.syntax import Condition, Junction, NumberComparison

_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")


class ConditionParser(ExpressionParser):
    def condition(self) -> Condition:
        parts = self.separated(self.conjunction, "or")
        return Junction("or", tuple(parts)) if len(parts) > 1 else parts[0]

    def conjunction(self) -> Condition:
        parts = self.separated(self.simple_condition, "and")
        return Junction("and", tuple(parts)) if len(parts) > 1 else parts[0]

    def simple_condition(self) -> Condition:
        self.deeper()
        condition: Condition
        if self.accept("not"):
            condition = Junction("not", (self.simple_condition(),))
        elif self.at_bracketed_condition():
            self.expect("(")
            condition = self.condition()
            self.expect(")")
        else:
            left = self.expression()
            if not (sign := self.accept(*_COMPARISONS)):
                raise self.error(
                    self.next, "syntax error: expected a comparison, as in `if i mod 2 = 0 then`"
                )
            condition = NumberComparison(left, sign.text, self.expression())
        self.depth -= 1
        return condition

    def at_bracketed_condition(self) -> bool:
        """A bracket may also open arithmetic, as in `(i + 1) mod 2 = 0`. What follows its partner decides."""
        if self.next.text != "(":
            return False
        depth = 0
        for position in range(self.position, len(self.tokens) - 1):
            depth += {"(": 1, ")": -1}.get(self.tokens[position].text, 0)
            if not depth:
                return self.tokens[position + 1].text in ("then", "and", "or", ")")
        return False
