"""What the parser makes of a script. Expressions are flat, so that long ones need no recursion."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from ecgen.formula.graph import Port
from ecgen.script.source import Location, Source
from ecgen.script.tokens import Token

Action = Literal[
    "name",
    "number",
    "call",
    "iterate",
    "index",
    "slice",
    "list",
    "sequence",
    "neg",
    "add",
    "sub",
    "mul",
    "div",
    "pow",
    "mod",
]
Language = Literal["maple", "op3", "efd"]


class PostfixStep(NamedTuple):
    """One step of an expression in postfix order."""

    action: Action
    token: Token
    arguments: int = 0  # of a call, a list or a sequence
    bound: tuple[Token, ...] = ()  # the names that a call's last arguments bind, as in `L = 587`
    iteration: "Iteration | None" = None


@dataclass(frozen=True)
class Expression:
    steps: tuple[PostfixStep, ...]
    location: Location
    text: str  # in plain ASCII, without comments

    @cached_property
    def names(self) -> list[str]:
        """The names that it reads, but for the counters of `seq`, `add` and `mul`."""
        names = []
        for step in self.steps:
            if step.action == "name":
                names.append(step.token.text)
            elif step.iteration:
                counter, values, term = step.iteration
                names += values.names
                names += [name for name in term.names if name != counter.text]
        return names


@dataclass(frozen=True)
class CounterRange:
    """A counter's values, from `first` to `last`. What is not written is 1."""

    first: Expression | None
    last: Expression
    step: Expression | None

    @property
    def names(self) -> list[str]:
        return [name for part in (self.first, self.last, self.step) if part for name in part.names]


CounterValues = CounterRange | Expression  # the expression gives a list, or a sequence


class Iteration(NamedTuple):
    """The arguments of `seq`, `add` or `mul`."""

    counter: Token
    values: CounterValues
    term: Expression


@dataclass(frozen=True)
class NumberComparison:
    left: Expression
    sign: str
    right: Expression


@dataclass(frozen=True)
class Junction:
    word: Literal["and", "or", "not"]
    parts: tuple["Condition", ...]


Condition = NumberComparison | Junction


class AssignmentTarget(NamedTuple):
    name: Token
    indices: tuple[Expression, ...] = ()


@dataclass(frozen=True)
class Assignment:
    targets: tuple[AssignmentTarget, ...]
    value: Expression


@dataclass(frozen=True)
class CheckStatement:
    """An expression that must be zero wherever the `relations` are, or with `assumed`, one that is taken to be."""

    value: Expression
    assumed: bool = False
    relations: tuple[Expression, ...] = ()


@dataclass(frozen=True)
class Result:
    """An expression that stands alone in a procedure, perhaps after `return`."""

    value: Expression
    returns: bool


@dataclass(frozen=True)
class LoopStatement:
    location: Location
    counter: Token | None
    values: CounterValues
    body: tuple["Statement", ...]


@dataclass(frozen=True)
class IfStatement:
    """The first branch whose condition holds is taken. That of `else` has none."""

    location: Location
    branches: tuple[tuple[Condition | None, tuple["Statement", ...]], ...]


@dataclass(frozen=True, eq=False)
class Procedure:
    location: Location
    name: str
    parameters: tuple[Token, ...]
    own_names: frozenset[str]  # the parameters, the locals, and whatever else it assigns but for globals
    body: tuple["Statement", ...]


Statement = Assignment | CheckStatement | Result | LoopStatement | IfStatement | Procedure


def location_of(statement: Statement) -> Location:
    return (
        statement.value.location
        if isinstance(statement, Assignment | CheckStatement | Result)
        else statement.location
    )


def walk(statements: Iterable[Statement], *, procedures: bool) -> Iterator[Statement]:
    for statement in statements:
        yield statement
        if isinstance(statement, LoopStatement) or (procedures and isinstance(statement, Procedure)):
            yield from walk(statement.body, procedures=procedures)
        elif isinstance(statement, IfStatement):
            for _, body in statement.branches:
                yield from walk(body, procedures=procedures)


Declared = tuple[Token, Port]  # a name in an `# inputs:` or `# outputs:` line


@dataclass(frozen=True)
class NearMiss:
    """A comment that looks like an `# inputs:` or `# outputs:` line, but is not written quite as one."""

    location: Location
    keyword: Literal["inputs", "outputs"]
    text: str  # what follows the keyword
    obeyed: bool  # whether it was read as a declaration all the same


@dataclass
class ParsedScript:
    source: Source
    language: Language
    statements: list[Statement] = field(default_factory=list)
    inputs: tuple[Declared, ...] | None = None
    outputs: tuple[Declared, ...] | None = None
    names: frozenset[str] = frozenset()  # every word of the code
    near_misses: list[NearMiss] = field(default_factory=list)
    # Comments that seem to go on with the declaration above them, each with the one line to write instead.
    wrapped: list[tuple[Location, str]] = field(default_factory=list)
