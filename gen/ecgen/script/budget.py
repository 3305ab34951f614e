"""Counts a script's operations and the work of reading it, and refuses one that is past the limits of limits.py."""

from ecgen.errors import InputError
from ecgen.script.limits import MAX_OPERATIONS, MAX_STEPS, MAX_UNROLLED_OPERATIONS
from ecgen.script.source import Location

_ADVICE = "make the inner part a function of its own, and loop in the calling program"


class ReadingBudget:
    def __init__(self) -> None:
        self.open_loops = 0
        self.operations = 0
        self.operations_outside_loops = 0
        self.steps = 0

    def spend(self, operations: int, location: Location) -> None:
        self.operations += operations
        if not self.open_loops:
            self.operations_outside_loops += operations
        if self.operations_outside_loops > MAX_OPERATIONS:
            raise location.error(f"the script has more than {MAX_OPERATIONS} operations")
        if self.operations > MAX_UNROLLED_OPERATIONS:
            raise too_long(location)

    def work(self, steps: int, location: Location) -> None:
        """Counts work that makes no operation. A step takes about as long as looking up a name."""
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise location.error(
                f"reading the script takes more than {MAX_STEPS} steps, counting each name, each element of a list "
                f"that is copied, and the length of large numbers; {_ADVICE}"
            )


def too_long(location: Location) -> InputError:
    return location.error(
        f"counting every round of its loops, the script has more than {MAX_UNROLLED_OPERATIONS} operations; {_ADVICE}"
    )
