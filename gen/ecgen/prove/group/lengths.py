"""Proves a routine that takes a string of any public length, and whose contract depends on that length.

There is a run for each length that has a contract of its own, and one for all other lengths together.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ecgen.prove.core.areas import Count, Held
from ecgen.prove.core.memory import Untouchable
from ecgen.prove.core.routine import judge
from ecgen.prove.core.run import Starter
from ecgen.prove.core.specification import Specification
from ecgen.prove.core.tracer import Tracer
from ecgen.prove.core.walks import COUNT, counted_array

_OTHER_LENGTH = Count(0, 0)


def by_length(forms: Sequence[Specification], otherwise: Specification) -> Specification:
    """`forms` specify one length each, and take the string last; `otherwise` omits it. The length is passed next."""
    lengths = {form.passed[-1].size * form.passed[-1].parts: form for form in forms}

    def branches(starter: Starter) -> None:
        for length, form in lengths.items():
            tracer = Tracer(form.arguments, starter.entry, starter.must_probe)
            tracer.passed.append(length)
            judge(form, starter.start(tracer).trace())
        judge(otherwise, starter.start(_OtherLengths(otherwise, starter, lengths)).trace())

    *outputs, string = forms[0].passed
    arguments = [*outputs, counted_array(string), COUNT, *forms[0].arguments[len(forms[0].passed) :]]
    return replace(otherwise, arguments=arguments, follows=None, branches=branches)


class _OtherLengths(Tracer):
    """Nothing is known of the length but that it is none of these, so the string cannot be read."""

    def __init__(self, specification: Specification, starter: Starter, lengths: Collection[int]) -> None:
        super().__init__(specification.arguments, starter.entry, starter.must_probe)
        self.passed += [Untouchable("the string"), _OTHER_LENGTH]
        self.lengths = lengths

    def equal(self, a: Held, b: Held) -> bool:
        return False if a == _OTHER_LENGTH and b in self.lengths else super().equal(a, b)
