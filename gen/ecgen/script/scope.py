"""The names of a script while it is read, and what each holds."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from ecgen.formula.graph import Port
from ecgen.script.builder import NodeBuilder
from ecgen.script.nodes import Node
from ecgen.script.source import Location
from ecgen.script.syntax import ParsedScript
from ecgen.script.tokens import Token
from ecgen.script.values import Items, Names, ProcedureCall, Undetermined, Value


class Definition(NamedTuple):
    """An assignment that tells the checks what an input is, and compiles to nothing."""

    value: int
    location: Location


# What a round of a loop has assigned. A name's *holder* is the table of the procedure call or script that owns it.
# The key is (id(holder), name), and the value is the holder and what the name held before the round.
Journal = dict[tuple[int, str], tuple[Names, Value | Undetermined | None]]


class Scope:
    """Holds the value of each name, and what has been assigned and read. A name that is read before it has one is free.

    `bound` has a constant for each name that `--define` or the calling script binds. `counts` has numbers for the
    inputs that are declared as counts, if the script is read for those numbers only.
    """

    def __init__(
        self, program: ParsedScript, bound: Mapping[str, Node], counts: Mapping[str, int], build: NodeBuilder
    ) -> None:
        self.program, self.bound, self.counts, self.build = program, bound, counts, build
        self.declared = {port.name: port for _, port in program.inputs or ()}
        self.declared_outputs = {port.name: port for _, port in program.outputs or ()}
        self.frame: ProcedureCall | None = None  # the call that is running, if any
        self.current: Names = {}  # the script's own names, outside any procedure
        self.first: dict[str, Value] = {}  # the first value that each name had
        self.definitions: dict[str, Definition] = {}
        self.assigned: dict[str, Location] = {}
        self.unread: set[str] = set()  # the names whose last value no code but a check has read
        self.is_checking = False
        self.used_bound: set[str] = set()
        self.counters: list[tuple[Names, str]] = []  # the holder and name of each open loop's counter
        self.journals: list[Journal] = []  # one for each open loop whose rounds are counted at run time
        self.doubts: list[tuple[Location, str]] = []  # where the script can be read in two ways

    def at(self, token: Token) -> Location:
        return self.program.source.at(token.start)

    def holder(self, name: str) -> Names:
        """The table that this name belongs to: that of the innermost procedure which owns it, or the script's."""
        frame = self.frame
        while frame and name not in frame.procedure.own_names:
            frame = frame.outer
        return frame.values if frame else self.current

    def read(self, name: str, location: Location) -> Value:
        holder = self.holder(name)
        if name not in holder:
            if holder is not self.current:
                raise location.error(
                    f"{name} is used before it is assigned; what a procedure assigns is its own, unless it "
                    f"says `global {name};`"
                )
            self.current[name] = self.first[name] = self._free(name, location)
        value = holder[name]
        if isinstance(value, Undetermined):
            raise location.error(value.reason)
        if holder is self.current and not self.is_checking:
            self.unread.discard(name)
        return value

    def _free(self, name: str, location: Location) -> Value:
        """The value of a name that is read before it is assigned: its bound constant, or else a new input."""
        build, port = self.build, self.declared.get(name)
        if port is None and name in self.bound:
            self.used_bound.add(name)
            return build.mark_adjustable(build.add(replace(self.bound[name], location=location, name=name)))
        if name in self.counts:
            return build.mark_adjustable(build.number(self.counts[name], location))
        if port and port.is_list:
            members = (build.add(Node("symbol", location, name=member)) for member in port.members)
            return Items.of_shape(port.shape, members, location)
        definition = (self.definitions[name].value,) if name in self.definitions else ()
        symbol = build.add(Node("symbol", location, definition, name))
        if port and port.kind == "count":
            build.counts.add(symbol)
        elif port and port.length:
            build.integers[symbol] = port.length
        return symbol

    def may_be_output(self, name: str) -> bool:
        if self.declared_outputs:
            return name in self.declared_outputs
        return bool(
            re.fullmatch(".*out" if self.program.language == "maple" else "[XYZ][345]|T3|ZZZ?3", name)
        )

    def assign(self, name: str, indices: Sequence[int], value: Value, location: Location) -> None:
        holder = self.holder(name)
        if holder is self.current:
            self.assigned[name] = location
            if name in self.declared and name not in holder and self._defines(name, indices, value, location):
                return
        if indices:
            port = self.declared_outputs.get(name) if holder is self.current else None
            self._read_unused_input(name, location)
            old = holder.get(name)
            if old is None or isinstance(old, Undetermined):
                old = Items(length=port.shape[0] if port and port.shape else None)
            if not isinstance(old, Items):
                raise location.error(f"{name} is not a list; an input that is one is declared as {name}[n]")
            self.build.budget.work(len(old.entries) // 64, location)
            value = old.assigned(indices, value, name, location)
        self.store(name, value, location)
        if holder is self.current:
            self.unread.add(name)

    def store(self, name: str, value: Value | Undetermined, location: Location) -> None:
        """Gives a name a value, as an assignment or a loop does."""
        holder = self.holder(name)
        if any(holder is own and name == counter for own, counter in self.counters):
            raise location.error(f"{name} counts a loop around this line, so it cannot be assigned here")
        self._read_unused_input(name, location)
        for journal in self.journals:
            journal.setdefault((id(holder), name), (holder, holder.get(name)))
        holder[name] = value
        if holder is self.current and not isinstance(value, Undetermined):
            self.first.setdefault(name, value)

    def _read_unused_input(self, name: str, location: Location) -> None:
        """An input keeps its symbol, and so its place among the arguments, even if it is overwritten at once."""
        if name in self.declared and name not in self.current and self.holder(name) is self.current:
            self.read(name, location)

    def _defines(self, name: str, indices: Sequence[int], value: Value, location: Location) -> bool:
        """Whether an assignment to an input that nothing has read yet is that input's definition."""
        is_element = isinstance(value, int) and self.declared[name] in (Port(name), Port(name, "base"))
        if indices or not is_element or value in self.build.fixed or self.may_be_output(name):
            return False
        assert isinstance(value, int)
        if name in self.definitions or self.frame or self.build.budget.open_loops:
            place = "a second time" if name in self.definitions else "in a loop or a procedure"
            self.doubts.append(
                (
                    location,
                    f"the input {name} is assigned {place} before it is read, so this may be meant as code or as "
                    f"its definition for the checks; give the computed value a name of its own, or take {name} out "
                    "of `# inputs:`",
                )
            )
        self.definitions[name] = Definition(value, location)
        self.unread.add(name)
        return True

    @contextmanager
    def counting(self, counter: Token | None, value: Value | Undetermined) -> Iterator[None]:
        """Runs one round of a loop, in which its counter cannot be assigned."""
        name = counter.text if counter else ""
        if counter:
            self.store(name, value, self.at(counter))
        self.counters.append((self.holder(name), name))
        yield
        self.counters.pop()

    def lending(self, counter: Token, values: Iterable[Value]) -> Iterator[None]:
        """Gives the counter of `seq`, `add` or `mul` each value in turn, and then, as in Maple, its old one back."""
        name, holder = counter.text, self.holder(counter.text)
        for value in values:
            old, holder[name] = holder.get(name), value
            self.counters.append((holder, name))
            yield
            self.counters.pop()
            if old is None:
                del holder[name]
            else:
                holder[name] = old
