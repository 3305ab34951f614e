"""The shape of each scalar multiplication: its windows, its tables, and the conditions that they must meet."""

import functools
import itertools
import re
from dataclasses import dataclass

from ecgen.curve.group import multiply
from ecgen.curve.lattice import Lattice
from ecgen.curve.maps import EdwardsMap, edwards_forms
from ecgen.curve.models import Equation, Montgomery, Point
from ecgen.curve.parameters import Curve
from ecgen.errors import InputError, excerpt
from ecgen.field.shape import trailing_zeros

_TEETH = range(2, 8)
_TABLES = range(1, 65)
_BASE_NAF_ENTRIES = 64
WINDOW_WIDTHS = range(3, 7)  # in bits; those that a user may ask for
# Up to this many bits, an Edwards addition is so cheap that a smaller table, with its shorter scan, wins.
_NARROW_WINDOW_BITS = 320
# Up to this many bits, an Edwards comb with only two doublings still fits a data cache of 32 KB.
_SMALL_ENTRY_BITS = 256


@dataclass(frozen=True)
class CombSize:
    teeth: int
    tables: int

    @classmethod
    def default(cls, curve: Curve) -> "CombSize":
        """The default size. Weierstrass additions are dearer and their entries smaller, so larger tables pay there."""
        if curve.model == "weierstrass":
            return cls(6, 8)
        return cls(5, 18 if curve.field.size.bit_length() <= _SMALL_ENTRY_BITS else 8)

    @classmethod
    def read(cls, text: str) -> "CombSize | None":
        """None unless the text is TEETHxTABLES, with both in range."""
        match = re.fullmatch(r"\s*([0-9]{1,3})\s*[xX×,]\s*([0-9]{1,3})\s*", text)
        size = cls(int(match[1]), int(match[2])) if match else None
        return size if size and size.teeth in _TEETH and size.tables in _TABLES else None

    @classmethod
    def parse(cls, text: str) -> "CombSize":
        if not (size := cls.read(text)):
            raise InputError(
                f"--comb {excerpt(text)} is no comb size: write TEETHxTABLES, as in 5x8, with "
                f"{_TEETH[0]} to {_TEETH[-1]} teeth and {_TABLES[0]} to {_TABLES[-1]} tables"
            )
        return size

    def __str__(self) -> str:
        return f"{self.teeth}x{self.tables}"


@dataclass(frozen=True)
class Window:
    """An odd scalar, or each odd part of one, as `digits` odd digits in base 2^width, of magnitude below 2^width.

    An addition is *exceptional* if its operands are equal, opposite or neutral, where the fast formula fails. Only
    those of the lowest `complete_rounds` digits can be, so those take a complete formula.
    """

    width: int
    digits: int
    complete_rounds: int = 1

    @property
    def entries(self) -> int:
        return 1 << self.width - 1


def plan_window(curve: Curve, widest: int = 0, lattice: Lattice | None = None) -> Window:
    order, bits = curve.order, curve.order.bit_length()
    has_cheap_additions = curve.model == "edwards" and bits <= _NARROW_WINDOW_BITS
    has_many_tables = lattice is not None and lattice.dimension > 2
    widest = widest or (4 if has_cheap_additions or has_many_tables else 5)
    # No operand of an addition before the last then reaches the order, so none is exceptional. Width 2 fails
    # this only for orders below 16, whose scalars have two digits, and so no such addition.
    width = next((w for w in range(widest, 2, -1) if (order >> w | 1) + (2 << w) <= order), 2)
    return _split_window(lattice, width) if lattice else Window(width, -(-bits // width))


def _split_window(lattice: Lattice, width: int) -> Window:
    """Finds the lowest rounds, which need complete additions because a fast one might meet an exception.

    The running sum is [a_0 + a_1 lambda + ...]P for the vector a that the digits so far spell. A table's entry is a
    vector q with one odd coordinate, and 0 elsewhere. An exception means that a, a + q, a - q or 2a + q lies in the
    lattice.

    None of those is 0: some coordinate that q leaves alone has had a digit, which made it odd, and doubling keeps it
    from 0. In round i, coordinate j of each is at most (bound_j >> width i | 1) + 2^(width + 1) in magnitude. So a
    round is safe if that box holds no lattice vector but 0.
    """
    digits = -(-lattice.bits(odd=True) // width)

    def is_safe(digit: int) -> bool:
        box = [(bound >> width * digit | 1) + (2 << width) for bound in lattice.bounds(odd=True)]
        return lattice.has_only_zero_within(box)

    return Window(width, digits, next(filter(is_safe, range(digits)), digits))


@dataclass(frozen=True)
class Naf:
    """The digits of a variable-time multiplication (fractional wNAF): 0, and odd d with |d| < 2 * entries."""

    entries: int

    @property
    def largest(self) -> int:
        return 2 * self.entries - 1

    @property
    def width(self) -> int:
        """The bits that a digit is chosen from; one too large is chosen again from one bit less."""
        return self.largest.bit_length() + 1

    @property
    def spacing(self) -> float:
        """The average distance between digits that are not 0."""
        return self.width - 1 + self.entries / (1 << self.width - 3)


def plan_naf(order: int) -> Naf:
    """The table that makes the fewest additions, its own included. No entry reaches the order."""

    def additions(naf: Naf) -> float:
        return naf.entries + order.bit_length() / naf.spacing

    return min((Naf(entries) for entries in range(2, min(16, order // 2) + 1)), key=additions)


def plan_base_naf(order: int) -> Naf:
    return Naf(min(_BASE_NAF_ENTRIES, order // 2))


def odd_multiples(equation: Equation, point: Point, count: int) -> list[Point]:
    steps = itertools.repeat(equation.double(point), count - 1)
    return list(itertools.accumulate(steps, equation.add, initial=point))


@dataclass(frozen=True)
class Comb:
    """Plans the multiplication of a fixed point, whose multiples are in constant tables.

    The scalar's bits stand in `teeth` rows of `columns`, and each column picks one entry to add. Table j serves the
    `rounds` columns from j * rounds on, so there are only `rounds` - 1 doublings.
    """

    equation: Equation
    base: Point
    order: int  # odd, and a multiple of the base point's
    teeth: int
    columns: int
    rounds: int

    @property
    def tables(self) -> int:
        return -(-self.columns // self.rounds)

    @property
    def entries(self) -> int:
        return 1 << self.teeth - 1

    @property
    def complete_rounds(self) -> int:
        """How many of the lowest rounds may meet an exception of the fast addition.

        The operands are sums of distinct powers of two with signs. So neither they nor their sum and difference are 0,
        and those are no other multiples of the order while the powers add up to less.
        """
        if self.equation.model == "edwards":
            return 0
        column = sum(1 << row * self.columns for row in range(self.teeth))

        def greatest_sum(round_: int) -> int:
            return sum(column << c - round_ for c in range(self.columns) if c % self.rounds >= round_)

        return next(
            (round_ for round_ in range(self.rounds) if greatest_sum(round_) < self.order), self.rounds
        )

    def table_points(self) -> list[list[Point]]:
        """Entry u of table j is 2^(j rounds) times the sum of +-2^(m columns) times the base, over the rows m.

        The sign is + in the top row, and where u has bit m.
        """
        equation, tables = self.equation, []
        rows = [self.base]
        while len(rows) < self.teeth:
            rows.append(multiply(equation, 1 << self.columns, rows[-1]))
        for _ in range(self.tables):
            table = [functools.reduce(equation.add, map(equation.negate, rows[:-1]), rows[-1])]
            for step in map(equation.double, rows[:-1]):
                table += [equation.add(entry, step) for entry in table]
            tables.append(table)
            rows = [multiply(equation, 1 << self.rounds, row) for row in rows]
        return tables


def plan_comb(equation: Equation, base: Point, order: int, size: CombSize) -> Comb:
    """The comb of about this size. In a tiny Weierstrass group its shape may change, to keep the identity out."""

    def has_identity(teeth: int, columns: int) -> bool:
        signs = itertools.product((1, -1), repeat=teeth)
        return any(
            sum(sign << row * columns for row, sign in enumerate(entry)) % order == 0 for entry in signs
        )

    # Two teeth always work: 2^columns cannot be 1 or -1 for two counts in a row.
    shapes = (
        (teeth, -(-order.bit_length() // teeth) + extra)
        for teeth in range(size.teeth, 1, -1)
        for extra in (0, 1)
    )
    teeth, columns = next(
        shape for shape in shapes if equation.model == "edwards" or not has_identity(*shape)
    )
    return Comb(equation, base, order, teeth, columns, -(-columns // size.tables))


@dataclass(frozen=True)
class PublicKeyComb:
    """A comb on an Edwards form of the curve, or of its twist if the base point lies there."""

    comb: Comb
    map: EdwardsMap
    on_twist: bool


def plan_public_key(curve: Curve, size: CombSize) -> PublicKeyComb | None:
    """The comb for a Montgomery curve's base point. None if its order is even, as additions may then be exceptional."""
    assert isinstance(curve.equation, Montgomery) and curve.dh
    u = curve.field(curve.dh.base_u)
    on_twist = not curve.equation.lift(u)
    side = curve.equation.twist() if on_twist else curve.equation
    count = curve.twist_point_count if on_twist else curve.point_count
    base = side.lift(u)[0]
    candidates = (*(() if on_twist else (curve.order,)), count >> trailing_zeros(count))
    order = next((n for n in candidates if multiply(side, n, base) == side.identity), None)
    if order is None:
        return None
    form = edwards_forms(side)[0]  # a = -1 saves a product, and points of odd order need no complete curve
    return PublicKeyComb(plan_comb(form.edwards, form.to_edwards(base), order, size), form, on_twist)
