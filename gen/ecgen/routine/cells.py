"""Where the values of a script lie while its routine runs, and the kernel that computes some from others."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from ecgen.field.plan import FieldType
from ecgen.formula.graph import Constant, Formula, Operation, Port
from ecgen.routine.ir import Array, Bit, Counter, Index, Place, Variable

_WIDEST_GAP = 8  # the most unread elements in a row that one pointer argument may span


@dataclass(frozen=True)
class Cell:
    """The place of one value in an array. `index` counts words, or bits if the value is a flag.

    A loose value may be less reduced than the field's own functions accept. `Port` explains the kinds.
    """

    array: Array
    index: Index
    kind: Literal["element", "base", "bits", "flag", "count"] = "element"
    is_loose: bool = False
    count: Variable | None = None  # a count is passed by value, and its array is empty

    @property
    def argument(self) -> Place | Bit:
        return Bit(self.array, self.index) if self.kind == "flag" else self.array[self.index]

    @property
    def is_usual(self) -> bool:
        """Whether the field's own functions can read it."""
        return self.kind == "element" and not self.is_loose

    @property
    def origin(self) -> "Cell":
        return self.moved(-self.index.constant)

    def moved(self, distance: int) -> "Cell":
        return replace(self, index=self.index + distance)

    def moving(self, stride: int, counter: Counter) -> "Cell":
        """The cell that starts here and advances by `stride` in each round of the counter's loop."""
        terms = (*self.index.terms, *([(stride, counter)] if stride else []))
        return replace(self, index=Index(self.index.constant, terms))


def words_of(field: FieldType, kind: str = "element") -> int:
    return field.plan.limbs * (1 if kind == "base" else field.degree)


def stride_of(cells: Sequence[Cell]) -> int | None:
    """The distance between neighbouring cells, or None unless they are evenly spaced in one array."""
    strides = {b.index.constant - a.index.constant for a, b in itertools.pairwise(cells)} or {0}
    return strides.pop() if len(strides) == 1 and len({cell.origin for cell in cells}) == 1 else None


# Values that a kernel writes, one after another from a cell on. None stands for a value that nothing reads.
Row = tuple[Cell, Sequence[int | None]]


def cut_kernel(
    formula: Formula,
    computed: Sequence[int],
    rows: Sequence[Row],
    cells: Mapping[int, Cell],
    field: FieldType,
) -> tuple[Formula, list[Place | Bit]]:
    """Makes a kernel's formula of the operations at the positions `computed`, and the arguments to call it with.
    It writes `rows`. Any other value that it needs is a constant, or is read from its place in `cells`."""
    written = formula.operations
    reads = {arg for position in computed for arg in written[position].args}
    reads |= {value for _, values in rows for value in values if value is not None}
    given = {
        position: cells[position] for position in sorted(reads.difference(computed)) if position in cells
    }
    names = {cell: written[position].name for position, cell in given.items()}
    spans = list(_spans(list(names), {cell.array for cell, _ in rows}, field))
    places = {cell: place for place, cell in enumerate(cell for span in spans for cell in span)}
    operations = [Operation("input", name=names.get(cell) or _port(cell, 1).name) for cell in places]
    moved: dict[int | None, int] = {position: places[cell] for position, cell in given.items()}

    def place_of(position: int | None) -> int:
        if position not in moved:
            moved[position] = len(operations)
            operations.append(
                Operation("const", value=Constant(Fraction(0))) if position is None else written[position]
            )
        return moved[position]

    for position in computed:
        operation = replace(written[position], args=tuple(map(place_of, written[position].args)))
        moved[position] = len(operations)
        operations.append(operation)
    outputs = tuple(_port(cell, len(values)) for cell, values in rows)
    results = [place_of(value) for _, values in rows for value in values]
    members = (member for port in outputs for member in port.members)
    kernel = Formula(
        formula.name,
        tuple(operations),
        tuple(zip(members, results, strict=True)),
        ports=(outputs, tuple(_port(span[0], len(span)) for span in spans)),
    )
    return kernel, [cell.argument for cell in (*(cell for cell, _ in rows), *(span[0] for span in spans))]


def _port(first: Cell, length: int) -> Port:
    name = "bit" if first.kind == "flag" else first.array.name
    return Port(name, first.kind, length if length > 1 else None, first.is_loose)


def _spans(cells: Sequence[Cell], written: set[Array], field: FieldType) -> Iterator[list[Cell]]:
    """Groups the cells that a kernel reads into runs, each of which it gets as one pointer.

    An array that the kernel also writes is read from its start, because an output may overlap an input only if both
    start at one address.
    """
    groups: dict[Cell, list[int]] = {}
    for cell in cells:
        groups.setdefault(cell if cell.kind == "flag" else cell.origin, []).append(cell.index.constant)
    for origin, offsets in groups.items():
        if origin.kind == "flag":
            yield [origin]
            continue
        step, (first, *rest) = words_of(field, origin.kind), sorted(offsets)
        is_written = origin.array in written
        first, last = 0 if is_written else first, first
        for offset in rest:
            if offset - last > (_WIDEST_GAP + 1) * step and not is_written:
                yield [origin.moved(word) for word in range(first, last + 1, step)]
                first = offset
            last = offset
        yield [origin.moved(word) for word in range(first, last + 1, step)]
