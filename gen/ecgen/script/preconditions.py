"""Puts into words what a script expects of its inputs: its definitions of them, and the relations it assumes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ecgen.script.scope import Scope
from ecgen.script.syntax import Assignment, Expression
from ecgen.script.values import Value

_MOST_EXPLAINED = 8  # names in one precondition


class _Origin(NamedTuple):
    """The assignment that gave a name a value."""

    text: str
    reads: Sequence["_Origin"]


class Preconditions:
    """Collects the sentences in `stated`. If one has names that are no inputs, it adds the assignments to those."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.stated: dict[str, None] = {}
        self.origins: dict[tuple[str, int], _Origin] = {}  # by name and node

    def note_assignment(self, statement: Assignment, values: Sequence[Value]) -> None:
        scope, (target, *others) = self.scope, statement.targets
        if isinstance(values[0], int) and not (others or target.indices or scope.frame or scope.counters):
            origin = _Origin(_equation(statement), self._origins_of(statement.value))
            self.origins[target.name.text, values[0]] = origin

    def note_definition(self, statement: Assignment) -> None:
        self._state(_equation(statement), statement.value)

    def note_relation(self, relation: Expression) -> None:
        is_equation = relation.steps[-1].token.text == "="
        self._state(relation.text if is_equation else f"{relation.text} = 0", relation)

    def _origins_of(self, expression: Expression) -> list[_Origin]:
        values = ((name, self.scope.holder(name).get(name)) for name in expression.names)
        keys = ((name, value) for name, value in values if isinstance(value, int))
        return [self.origins[key] for key in keys if key in self.origins]

    def _state(self, text: str, expression: Expression) -> None:
        explained = _texts(self._origins_of(expression))
        self.stated[f"{text} (where {', '.join(explained)})" if explained else text] = None


def _equation(statement: Assignment) -> str:
    return f"{', '.join(target.name.text for target in statement.targets)} = {statement.value.text}"


def _texts(origins: Iterable[_Origin]) -> list[str]:
    """These assignments and those that they read, the nearest first."""
    pending = list(origins)
    texts: list[str] = []
    while pending and len(texts) < _MOST_EXPLAINED:
        origin = pending.pop(0)
        if origin.text not in texts:
            texts.append(origin.text)
            pending += origin.reads
    return texts
