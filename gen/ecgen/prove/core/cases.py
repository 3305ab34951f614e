"""Proof by cases. A check asks questions as it runs, and is run again until it has met every series of answers."""

from collections.abc import Callable, Hashable

from ecgen.prove.core.listing import NotProved

_MOST_CASES = 4096


class ProofCase:
    """One run of a check. Given the same answers so far, the check must ask the same question next."""

    def __init__(self, first_answers: list[bool], pending: list[list[bool]]) -> None:
        self._series, self._pending, self._asked = first_answers, pending, 0
        self._answers: dict[Hashable, bool] = {}

    def holds(self, question: Hashable) -> bool:
        """Both answers are tried, even one that earlier answers rule out. That can only make a proof harder."""
        if question not in self._answers:
            if self._asked == len(self._series):
                self._pending.append([*self._series, False])
                self._series.append(True)
            self._answers[question] = self._series[self._asked]
            self._asked += 1
        return self._answers[question]


def in_every_case(check: Callable[[ProofCase], None]) -> None:
    pending: list[list[bool]] = [[]]
    for _ in range(_MOST_CASES):
        check(ProofCase(pending.pop(), pending))
        if not pending:
            return
    raise NotProved(f"its proof would need more than {_MOST_CASES} cases")
