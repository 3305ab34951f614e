"""A formula as its author wrote it: a list of field operations, each on the results of earlier ones."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, get_args

FunctionKind = Literal["inv", "pow", "sqrt", "is_square", "is_odd"]
Kind = Literal[
    "input", "const", "add", "sub", "neg", "mul", "conj", "select", "bit", "repeat", "carried", FunctionKind
]
PortKind = Literal["element", "base", "bits", "flag", "count"]

FUNCTIONS: tuple[FunctionKind, ...] = get_args(FunctionKind)
ARITHMETIC: tuple[Kind, ...] = ("add", "sub", "neg", "mul", "conj", "select")  # what a kernel computes


@dataclass(frozen=True)
class Constant:
    """real + imaginary * i. Over F_p the imaginary part is 0."""

    real: Fraction
    imaginary: Fraction = Fraction(0)


@dataclass(frozen=True)
class Operation:
    """One operation; `args` are positions of earlier operations.

    A square is a `mul` of one position by itself, a higher power is spelt out by square-and-multiply, and
    division by a constant is a `mul` by its inverse. `select` has the arguments (c, a, b): a if c = 0, else b.

    A `repeat` runs its `body` as often as its first argument says, which is an input of the kind `count`. The other
    arguments are the body's inputs. The body's outputs are the loop's state: they replace its first inputs for the
    next round. A `carried` reads a `repeat`, and gives one entry of the state after the last round.

    A kernel is straight-line code, and computes no `FunctionKind`, `bit` or `repeat`. A formula with one of those is
    cut into several kernels, with loops and calls around them (see routine/stages.py).
    """

    kind: Kind
    args: tuple[int, ...] = ()
    value: Constant | None = None
    name: str = ""  # the script's name for the result, if it has one
    # The exponent of a `pow`, the position of a `bit`, the line of a `repeat`, or the entry that a `carried` reads.
    number: int = 0
    body: "Formula | None" = None

    @property
    def counts(self) -> list[int]:
        """Those of its arguments that are counts: a `repeat`'s own, and those that its body reads."""
        if self.body is None:
            return []
        return [
            self.args[0],
            *(self.args[1 + place] for inner in self.body.operations for place in inner.counts),
        ]


@dataclass(frozen=True)
class Port:
    """An argument of a formula's function: an element, a list of them, or an integer of `length` bits.

    A `base` element lies in F_p although the formula is over F_{p^2}. A `flag` is 0 or 1, passed by value.
    A `count` is a public number of rounds, passed by value. A list of lists lies row after row.
    """

    name: str
    kind: PortKind = "element"
    length: int | None = None
    is_loose: bool = False  # whether it may be only partly reduced, up to `state_bound` in state.py
    row_shape: tuple[int, ...] = ()  # of a list of lists: the lengths of its rows, of their rows, and so on

    @staticmethod
    def of_shape(name: str, shape: Sequence[int]) -> "Port":
        return Port(name, length=math.prod(shape) if shape else None, row_shape=tuple(shape[1:]))

    @property
    def shape(self) -> tuple[int, ...]:
        """One length for each index that it takes."""
        return (
            (self.length // math.prod(self.row_shape), *self.row_shape)
            if self.length and self.is_list
            else ()
        )

    @property
    def is_plain(self) -> bool:
        """Whether it is one element, with nothing else to declare."""
        return self == Port(self.name)

    @property
    def is_list(self) -> bool:
        return self.length is not None and self.kind != "bits"

    @property
    def members(self) -> list[str]:
        """The names of the inputs or outputs that it holds."""
        indices = itertools.product(*(range(1, length + 1) for length in self.shape))
        return [self.name + "".join(f"[{index}]" for index in member) for member in indices]

    def __str__(self) -> str:
        if self.kind == "bits":
            return f"{self.name}::bits({self.length})"
        length = str(list(self.shape)) if self.shape else ""
        return self.name + length + ("" if self.kind == "element" else f"::{self.kind}")


Ports = tuple[tuple[Port, ...], tuple[Port, ...]]  # the outputs and the inputs


@dataclass(frozen=True)
class UnrolledLoop:
    """Marks the operations that a script's loop was unrolled to."""

    line: int
    starts: tuple[int, ...]  # the position at which each round starts, then the end


@dataclass(frozen=True)
class State:
    """Makes a formula the body of a loop, which works in place on one array.

    The array holds the first `elements` inputs, and the outputs replace the last of those. Every further input is
    picked from the array by one secret bit: the first of its two positions if the bit is 0, else the second.
    """

    elements: int
    picks: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Formula:
    """A function of field elements, without branches. Its first operations are its inputs, in argument order."""

    name: str
    operations: tuple[Operation, ...]
    outputs: tuple[tuple[str, int], ...]  # name and position, in argument order
    state: State | None = None
    ports: Ports | None = None  # by default, one for each output and input
    loops: tuple[UnrolledLoop, ...] = ()

    @property
    def output_ports(self) -> tuple[Port, ...]:
        return self.ports[0] if self.ports else tuple(Port(name) for name, _ in self.outputs)

    @property
    def input_ports(self) -> tuple[Port, ...]:
        return self.ports[1] if self.ports else tuple(map(Port, self.inputs))

    @property
    def input_kinds(self) -> list[str]:
        return [port.kind for port in self.input_ports for _ in port.members]

    @property
    def kinds(self) -> set[Kind]:
        """The kinds of all its operations, with those in the bodies of `repeat`."""
        inner = (kind for operation in self.operations if operation.body for kind in operation.body.kinds)
        return {*(operation.kind for operation in self.operations), *inner}

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(operation.name for operation in self.operations if operation.kind == "input")
