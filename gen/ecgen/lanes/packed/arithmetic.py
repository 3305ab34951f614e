"""The interface between code that puts a formula's products side by side, and the ways to hold elements in lanes.

A *bundle* is some vectors that hold one element in each *slot*. A slot is a lane, or a pair of lanes that share the
element's limbs. Vector k has limb k of every slot. A kernel knows its bundles by their numbers.

An *operand* is a bundle whose limbs are small enough for the multiplier. A *record* is what a loop keeps between its
kernels (see loop.py), and an *ordinary* element is one in 64-bit words, as the rest of the library has it.
A *step* is one kernel of the loop. It may make choices by one secret *bit* (see flags.py).
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from ecgen.field.plan import FieldPlan
from ecgen.lanes.ir import Vector
from ecgen.lanes.limbs import Range
from ecgen.lanes.numbers import Hint
from ecgen.lanes.packed.flags import TruthTable
from ecgen.lanes.shape import VectorShape


class Spot(NamedTuple):
    bundle: int
    slot: int


Terms = tuple[tuple[int, Spot], ...]  # coefficients, and what they multiply
# What each slot gets: once, or for each state of the step's secret bit. None is a slot that nothing will read.
Picks = tuple[tuple[Spot | None, ...], ...]
Sums = tuple[tuple[Terms | None, ...], ...]
Resting = tuple[Range, ...]  # of a record's limbs as it *rests* between kernels; empty if the form fixes them
_Bundle = TypeVar("_Bundle")


class ArgumentOffset(NamedTuple):
    """Where some vectors or elements start in an argument, counted in those."""

    argument: str
    first: int


class Arithmetic(ABC, Generic[_Bundle]):
    """The operations on bundles, for one kernel. Each raises `Unfit` rather than let a lane overflow."""

    def __init__(self) -> None:
        self.bundles: list[_Bundle] = []
        self.stores: list[Vector] = []
        self.hints: list[Hint] = []
        self.lags: dict[Vector, int] = {}  # by how many carries an input comes later than the first

    def _kept(self, bundle: _Bundle) -> int:
        self.bundles.append(bundle)
        return len(self.bundles) - 1

    def begin(self, name: str) -> None:
        """Names the part of the kernel that follows, for the hints."""

    @abstractmethod
    def read_record(self, start: ArgumentOffset, resting: Resting, is_operand: bool) -> int: ...

    @abstractmethod
    def read_elements(self, start: ArgumentOffset, count: int) -> int:
        """A bundle of ordinary elements. Products can take it as it is."""

    @abstractmethod
    def constants(self, elements: Sequence[int]) -> int: ...

    @abstractmethod
    def sums(self, sums: Sums) -> int: ...

    @abstractmethod
    def operand(self, bundle: int) -> int:
        """A bundle of the same elements that products can take, which mostly needs a round of carries."""

    @abstractmethod
    def product(self, rows: Sequence[tuple[Picks, Picks]]) -> int:
        """In each slot, the sum of these products of operands."""

    @abstractmethod
    def write_record(self, bundle: int, start: ArgumentOffset, resting: Resting, may_widen: bool) -> Resting:
        """Returns `resting`, or a wider one: if it must, or if it `may_widen` and that spares it some carries."""

    @abstractmethod
    def write_elements(self, bundle: int, start: ArgumentOffset, count: int, total: int) -> None:
        """Writes `count` of the argument's `total` ordinary elements."""

    def by_table(self, operand: Spot, table: ArgumentOffset, slot: int) -> int:
        """A bundle that has the operand times a table's value in this slot. Only a form that `has_tables` offers it."""
        raise NotImplementedError

    def write_table(self, operand: Spot, table: ArgumentOffset) -> None:
        raise NotImplementedError


class CountingArithmetic(Arithmetic[bool]):
    """Makes no vectors, but adds up about how many operations each vector of a bundle would take.

    Of a bundle it keeps only whether it is an operand.
    """

    cost: float
    # Whether an operation more for each vector shows in the time, so that a longer search pays.
    is_sensitive: bool


@dataclass(frozen=True)
class PackedForm(ABC):
    """How a field's elements are held. They are rescaled as they enter and leave, whatever form the field uses."""

    plan: FieldPlan
    shape: VectorShape
    input_bound: int  # of an ordinary element that enters

    # Whether every record is an operand. If not, the loop's state rests as its last sums leave it.
    rests_carried: ClassVar[bool]
    # Whether a product by a value that stays fixed can read a table of its multiples, and so need no slot.
    has_tables: ClassVar[bool]
    # Whether a step's proof expands its formula, which must then be shallow.
    is_multiplied_out: ClassVar[bool]
    # Whether an element leaves as two, whose sum it is. Scalar code must then add them.
    leaves_in_halves: ClassVar[bool]
    # Tried in turn until the sums fit. A greater coefficient takes a whole product.
    largest_coefficients: ClassVar[tuple[int, ...]]

    @property
    def lanes_per_slot(self) -> int:
        return 1

    @property
    def slots(self) -> int:
        return self.shape.lanes // self.lanes_per_slot

    @property
    def unit(self) -> int:
        """An element is held as any number that is congruent to it times this."""
        return 1

    @property
    def stored_scale(self) -> int:
        """An ordinary element's words, read as a number in lanes, stand for the element times this."""
        return self.plan.montgomery_r * pow(self.unit, -1, self.plan.prime) % self.plan.prime

    @property
    def negates_operands(self) -> bool:
        """Whether an operand's negative is an operand too, with no round of carries."""
        return False

    @property
    def table_vectors(self) -> int:
        return 0

    @property
    def first_resting(self) -> Resting:
        """The ranges that a record has until a step widens them: those of an operand."""
        return ()

    @property
    @abstractmethod
    def vectors(self) -> int:
        """How many vectors a bundle takes in a record."""

    @property
    @abstractmethod
    def product_operations(self) -> int:
        """About as many as a product of two bundles takes, without the sums around it."""

    @property
    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def variants(self) -> Sequence["PackedForm"]:
        """Forms with the same products in the same slots. Which is the fastest shows only when the kernels are made."""

    def outdoes(self, later: "PackedForm") -> bool:
        """Whether a later variant need not be tried once this one fits."""
        return False

    @abstractmethod
    def arithmetic(self, bit: TruthTable) -> Arithmetic[Any]: ...

    def estimate(self) -> CountingArithmetic | None:
        """None if the order of the slots hardly changes the cost, so that no search pays."""
        return None
