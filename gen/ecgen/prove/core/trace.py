"""The *trace* of a routine's run: its calls, in order, and the data that each was given. tracer.py explains the terms.

The run is the same for all inputs, as it branches only on numbers that it knows. It never looks inside a value,
except to pick bits of it.
"""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import NamedTuple

from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues


@dataclass(frozen=True)
class Promise:
    """What a routine may rely on when it calls a function. A `Specification` adds how the function is proved."""

    arguments: Sequence[SpecifiedArgument]
    prime: int = 3  # the default is a placeholder, for a function that has no field
    # Leads from the residues of the stored inputs to those of the stored outputs, part by part.
    values: Callable[[Residues, list[Residue]], list[Residue]] | None = None
    _: KW_ONLY
    # For a conditional move: the position of the input that each output is if the last input is 0, and if it is not.
    selects: Sequence[tuple[int, int]] = ()
    # What routines see instead, if they need the same words cut into other parts, such as an entry into its elements.
    as_called: "Promise | None" = None
    # Whether several results are right, so that `values` only names this version's. Another path's may differ.
    has_choice: bool = False
    kept_registers: int = 0  # how many of the highest vector registers it leaves as they are
    register_lanes: int = 8  # the words of each that it keeps
    # For a function on arrays of any length: takes a call's arguments, and gives the promise for that call's length.
    for_call: Callable[[Sequence[object]], "Promise"] | None = None

    def apply(self, residues: Residues, inputs: list[Residue]) -> list[Residue]:
        """`values`, for a function that is known to have them."""
        assert self.values
        return self.values(residues, inputs)

    @cached_property
    def passed(self) -> list[SpecifiedArgument]:
        """All arguments but a result that comes back in a register."""
        return [argument for argument in self.arguments if argument.size or argument.role != "output"]


@dataclass(eq=False, slots=True)
class TracedValue:
    """An unknown integer up to `bound`: one part of an input of the routine, or of an output of a call."""

    argument: SpecifiedArgument
    part: int
    bound: int
    call: "TracedCall | None" = None


class Bits(NamedTuple):
    """Some bits of a value, but not all."""

    value: TracedValue
    start: int
    width: int


@dataclass(frozen=True)
class Boolean:
    """A function of single bits, as the exclusive or of their products. The empty product is 1."""

    products: frozenset[frozenset["TracedValue | Bits"]]


Datum = int | TracedValue | Bits | Boolean


@dataclass(eq=False)
class TracedCall:
    """Inputs and outputs are listed part by part, in the arguments' order. One that is changed in place is in both."""

    operation: str
    specification: Promise
    inputs: list[Datum]
    line: int
    outputs: list[TracedValue] = field(default_factory=list)


@dataclass(frozen=True)
class Trace:
    """Each datum is known to be within the bound, and in the layout, of the argument that it was passed as."""

    inputs: list[TracedValue]
    calls: list[TracedCall]
    outputs: list[Datum]

    def is_like(self, other: "Trace") -> bool:
        """Whether two runs of one routine make the same calls on the same data, and leave the same."""
        twins = dict(zip(self.inputs, other.inputs, strict=True))

        def twin(datum: Datum) -> Datum:
            if isinstance(datum, Boolean):
                return Boolean(frozenset(frozenset(map(twin_bits, bits)) for bits in datum.products))
            return datum if isinstance(datum, int) else twin_bits(datum)

        def twin_bits(datum: TracedValue | Bits) -> TracedValue | Bits:
            return datum._replace(value=twins[datum.value]) if isinstance(datum, Bits) else twins[datum]

        for own, call in zip(self.calls, other.calls, strict=False):
            is_same = own.operation == call.operation and own.specification is call.specification
            if not is_same or [*map(twin, own.inputs)] != call.inputs:
                return False
            twins.update(zip(own.outputs, call.outputs, strict=True))
        return len(self.calls) == len(other.calls) and [*map(twin, self.outputs)] == other.outputs


def bound_of(datum: Datum) -> int:
    if isinstance(datum, TracedValue):
        return datum.bound
    if isinstance(datum, Bits):
        return min(datum.value.bound >> datum.start, (1 << datum.width) - 1)
    return datum if isinstance(datum, int) else 1


def bits_of(datum: Datum, start: int, width: int) -> Datum:
    if isinstance(datum, int):
        return datum >> start & (1 << width) - 1
    if isinstance(datum, Boolean):
        return datum if start == 0 and width else 0
    value, first, size = datum if isinstance(datum, Bits) else (datum, 0, datum.bound.bit_length())
    width = min(width, size - start)
    if width <= 0:
        return 0
    return value if width == value.bound.bit_length() else Bits(value, first + start, width)


def exclusive_or(a: Datum, b: Datum) -> Datum:
    """Both arguments are single bits."""
    return _from_products(_products(a) ^ _products(b))


def conjunction(a: Datum, b: Datum) -> Datum:
    """Both arguments are single bits."""
    products: frozenset[frozenset[TracedValue | Bits]] = frozenset()
    for first in _products(a):
        for second in _products(b):
            products ^= {first | second}
    return _from_products(products)


def _products(bit: Datum) -> frozenset[frozenset[TracedValue | Bits]]:
    if isinstance(bit, Boolean):
        return bit.products
    return frozenset([frozenset()] * bit if isinstance(bit, int) else [frozenset([bit])])


def _from_products(products: frozenset[frozenset[TracedValue | Bits]]) -> Datum:
    if len(products) == 1 and len(only := next(iter(products))) <= 1:
        return next(iter(only), 1)
    return Boolean(products) if products else 0
