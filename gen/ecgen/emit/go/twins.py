"""Picks the twins that a package needs. A twin is Go code that does what a C function of the library does.

Go code calls any operation NAME as run_NAME, be it a twin, a kernel or a routine. So a twin is left out once the
library has a kernel or a routine of its name, and a function reaches the package as soon as all that it calls is there.
"""

import re
from collections.abc import Iterable

from ecgen.graphs import reachable

_DEFINED = re.compile(r"^(?:func|var) (\w+)", re.MULTILINE)


class Twins:
    """`text` is the Go source of all twins, an empty line after each. `operations` are the kernels and routines."""

    def __init__(self, text: str, operations: Iterable[str]) -> None:
        self._compiled = {f"run_{operation}" for operation in operations}
        defined = {
            found[1]: part.strip("\n") for part in text.split("\n\n") if (found := _DEFINED.search(part))
        }
        self._texts = {name: part for name, part in defined.items() if name not in self._compiled}

    def can_run(self, operation: str) -> bool:
        return self._reached(f"run_{operation}") <= self._compiled | self._texts.keys()

    def needed_by(self, code: str) -> list[str]:
        reached = self._reached(code)
        return [text for name, text in self._texts.items() if name in reached]

    def operations_called_by(self, code: str) -> set[str]:
        """The kernels and routines that this Go code calls, itself or through twins."""
        return {name.removeprefix("run_") for name in self._reached(code) & self._compiled}

    def _reached(self, code: str) -> set[str]:
        return reachable(_mentions(code), lambda name: _mentions(self._texts.get(name, "")))


def _mentions(code: str) -> list[str]:
    """The operations and the constants that this Go code names outside its comments."""
    return re.findall(r"\b(?:run|value)_\w+", re.sub(r"//.*", "", code))
