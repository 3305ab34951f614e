"""What a name can hold while a script is read: a node, a list or a procedure."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ecgen.script.limits import MAX_INCLUSION_DEPTH, MAX_LIST_LENGTH, MAX_UNROLLED_OPERATIONS
from ecgen.script.source import Location
from ecgen.script.syntax import Procedure


@dataclass(frozen=True, eq=False)
class Items:
    """A list, which may have gaps while it is being filled. A declared one has a fixed `length`."""

    entries: Mapping[int, "Value | Undetermined"] = field(default_factory=dict)
    length: int | None = None
    depth: int = 1
    size: int = 0  # its entries, with those of the lists in it

    @staticmethod
    def of(values: Iterable["Value"], location: Location) -> "Items":
        entries = dict(enumerate(values, 1))
        if len(entries) > MAX_LIST_LENGTH:
            raise location.error(f"a list has at most {MAX_LIST_LENGTH} elements")
        inner = [value for value in entries.values() if isinstance(value, Items)]
        depth = 1 + max((items.depth for items in inner), default=0)
        return Items(entries, None, depth, len(entries) + sum(items.size for items in inner))._checked(
            location
        )

    @staticmethod
    def of_shape(shape: Sequence[int], nodes: Iterator[int], location: Location) -> "Value":
        """The next nodes, as a list of lists with these lengths. With no lengths, the next node itself."""
        if not shape:
            return next(nodes)
        return Items.of([Items.of_shape(shape[1:], nodes, location) for _ in range(shape[0])], location)

    def _checked(self, location: Location) -> "Items":
        if self.depth > MAX_INCLUSION_DEPTH:
            raise location.error(f"lists are nested more than {MAX_INCLUSION_DEPTH} deep")
        if self.size > MAX_UNROLLED_OPERATIONS:
            raise location.error(
                f"with the lists in it, this list has more than {MAX_UNROLLED_OPERATIONS} elements"
            )
        return self

    def get(self, index: int, name: str, location: Location) -> "Value":
        if index not in self.entries:
            self._require_place(index, name, location)
            last = max(self.entries, default=0)
            known = f"; its last element is {name}[{last}]" if index > last > 0 else ""
            raise location.error(f"{name}[{index}] is used before it is assigned{known}")
        if isinstance(entry := self.entries[index], Undetermined):
            raise location.error(entry.reason)
        return entry

    def all(self, name: str, location: Location) -> list["Value"]:
        last = self.length or max(self.entries, default=0)
        return [self.get(index, name, location) for index in range(1, last + 1)]

    def assigned(self, indices: Sequence[int], value: "Value", name: str, location: Location) -> "Items":
        """A copy of the list with one entry changed. As in Maple, `b := a` does not tie b to a."""
        index, *deeper = indices
        self._require_place(index, name, location)
        if deeper:
            inner = self.entries.get(index, Items())
            inner = Items() if isinstance(inner, Undetermined) else inner
            if not isinstance(inner, Items):
                raise location.error(f"{name}[{index}] is not a list")
            value = inner.assigned(deeper, value, f"{name}[{index}]", location)
        size = self.size + size_of(value)
        if index in self.entries:
            size -= size_of(self.entries[index])
        depth = max(self.depth, 1 + value.depth) if isinstance(value, Items) else self.depth
        return Items({**self.entries, index: value}, self.length, depth, size)._checked(location)

    def _require_place(self, index: int, name: str, location: Location) -> None:
        if index < 1:
            raise location.error(f"there is no {name}[{index}]: a list is indexed from 1")
        if self.length is not None and index > self.length:
            raise location.error(f"there is no {name}[{index}]: {name} has {self.length} elements")
        if index > MAX_LIST_LENGTH:
            raise location.error(
                f"there is no {name}[{index}]: a list has at most {MAX_LIST_LENGTH} elements"
            )


@dataclass
class ProcedureCall:
    """The names of one call of a procedure. It also sees those of the call in which it was defined."""

    procedure: Procedure
    outer: "ProcedureCall | None"
    values: "Names"
    result: tuple["Value", ...] | None = None
    has_returned: bool = False


@dataclass(frozen=True, eq=False)
class Closure:
    """A procedure as a value, with the call in which it was defined."""

    procedure: Procedure
    frame: ProcedureCall | None


@dataclass(frozen=True)
class Undetermined:
    """Stands where a value would depend on how often a run-time loop has run. Reading it is an error."""

    reason: str


Value = int | Items | Closure  # an int is the position of a node
Values = tuple[Value, ...]  # a sequence, which is mostly one value
Names = dict[str, Value | Undetermined]


def size_of(value: Value | Undetermined) -> int:
    return 1 + value.size if isinstance(value, Items) else 1


def element(value: Value, location: Location) -> int:
    """The value's node. Refuses a list or a procedure."""
    if isinstance(value, Items):
        raise location.error("this takes one element, not a list; give an index, as in a[1]")
    if isinstance(value, Closure):
        raise location.error(f"{value.procedure.name} is a procedure; call it with its arguments")
    return value


def leaves(value: Value, name: str, location: Location) -> Iterator[int]:
    """The nodes of a value, row after row."""
    if isinstance(value, Items):
        for item in value.all(name, location):
            yield from leaves(item, name, location)
    else:
        yield element(value, location)


def shape_of(value: Value, name: str, location: Location) -> tuple[int, ...] | None:
    """The lengths of a list of lists, from the outermost inwards. None if its rows differ."""
    if not isinstance(value, Items):
        return ()
    rows = value.all(name, location)
    shapes = {shape_of(row, f"{name}[{index}]", location) for index, row in enumerate(rows, 1)} or {()}
    inner = shapes.pop()
    return None if shapes or inner is None else (len(rows), *inner)
