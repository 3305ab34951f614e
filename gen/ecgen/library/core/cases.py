"""Known answers: calls of a function with their results, which the generated self-test repeats."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ecgen.curve.models import Point
from ecgen.field.element import Element

# An element may also be an integer or a pair of them, and an array is a list.
Value = int | bytes | Element | tuple[int, int] | Point | list["Value"]
PERIOD = 7  # a longer input array repeats its first values, and the self-test holds only those


@dataclass(frozen=True)
class Case:
    """One call with its results.
    The values are in the order of the function's arguments, with counts but without scratch.

    An argument that is both read and written is among the inputs and among the outputs.
    """

    inputs: Sequence[Value]
    outputs: Sequence[Value] = ()
    returns: int | None = None


Cases = Callable[[], Sequence[Case]]  # called only for functions that the library keeps


def arbitrary(label: str, modulus: int) -> int:
    """A number that looks random, and is the same on every machine."""
    digest = hashlib.shake_128(label.encode()).digest(modulus.bit_length() // 8 + 9)
    return int.from_bytes(digest, "little") % modulus
