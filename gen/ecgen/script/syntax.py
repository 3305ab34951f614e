"""What the parser makes of a script. Expressions are flat, so that no later stage needs recursion."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ecgen.script.source import Location, Source
from ecgen.script.tokens import Token

Action = Literal["name", "number", "call", "neg", "add", "sub", "mul", "div", "pow"]


class Step(NamedTuple):
    """One step of an expression in postfix order."""

    action: Action
    token: Token
    arguments: int = 0  # of a call


@dataclass(frozen=True)
class Expression:
    steps: tuple[Step, ...]
    location: Location
    text: str

    @property
    def names(self) -> list[str]:
        return [step.token.text for step in self.steps if step.action == "name"]


@dataclass(frozen=True)
class Assignment:
    targets: tuple[Token, ...]
    value: Expression


@dataclass(frozen=True)
class Claim:
    """An expression that must be zero, or with `assumed`, one that is taken to be."""

    value: Expression
    assumed: bool = False


@dataclass
class Program:
    source: Source
    three_operand: bool
    statements: list[Assignment | Claim] = field(default_factory=list)
    inputs: tuple[Token, ...] | None = None
    outputs: tuple[Token, ...] | None = None
