"""The functions of a script that no polynomial states: roots, characters, parities and powers like a^((p-3)/4).

At a point they are computed. For a proof each becomes a new variable, of which little is known: a test is one
variable that is zero or not, and a root is one whose power is given. What holds for such variables holds for the
true values, so this proves no wrong check; but it may leave a right one to the random points.
"""

from dataclasses import dataclass

from ecgen.formula.graph import FunctionKind

_LARGEST_ROOT = 8
_LARGEST_POWER = 1 << 14


@dataclass(frozen=True)
class Opaque:
    """A variable that stands for `function` of its first argument. Its `root`-th power, if any, is the second."""

    function: FunctionKind
    exponent: int = 0
    conjugated: bool = False
    root: int = 0  # 0 if no power of the variable is known


def short_exponent(exponent: int, order: int) -> tuple[int, int] | None:
    """A small d and n for which (a^exponent)^d = a^n whenever a^order = 1."""
    pairs = ((d, (d * exponent + order // 2) % order - order // 2) for d in range(1, _LARGEST_ROOT + 1))
    return next(((d, n) for d, n in pairs if abs(n) <= _LARGEST_POWER), None)
