"""The kernels that only move a group's elements: into lanes, from one place in lanes to another, and out again.

Elements `rest` in lanes between kernels, so that a routine converts them once and not in every call.
"""

from ecgen.formula.graph import Formula, Operation, Port
from ecgen.lanes.instances.ports import LanePort
from ecgen.library.batches.kernels import InstanceMaker, Made
from ecgen.routine.widening import Conversion, Form

_CONVERSIONS: dict[Conversion, tuple[Form, Form, str]] = {
    "enter": ("lanes", "array", "r = the ordinary elements a, in lanes"),
    "leave": ("array", "lanes", "r = the elements a, which are in lanes, as ordinary ones"),
    "copy": ("lanes", "lanes", "r = a, in lanes"),
    "spread": ("lanes", "shared", "r = the ordinary elements a, in every lane"),
}


def conversion(maker: InstanceMaker, kind: Conversion, elements: int) -> Made:
    """The kernel that moves this many elements of F_p for each instance."""
    base, (target, source, summary) = maker.of_base_field(), _CONVERSIONS[kind]
    operations = tuple(Operation("input", name=f"a{k}") for k in range(elements))
    copy = Formula(kind, operations, tuple((f"r{k}", k) for k in range(elements)))
    ports = [LanePort("r", "output", target, elements), LanePort("a", "input", source, elements)]
    return base.make(f"group_{base.field.name}_{kind}_{elements}", summary, copy, ports)


def table_scan(maker: InstanceMaker, name: str, entries: int, length: int, is_shared: bool) -> Made:
    """The kernel that reads a whole table, and keeps in each lane the entry at that lane's index.

    It is a tree of selections, in which each bit of the index halves the entries that are left. An entry has `length`
    elements of F_p. If `is_shared`, all lanes read one table of ordinary elements.
    """
    bits = entries.bit_length() - 1
    operations = [Operation("input", name="entry") for _ in range(entries * length + bits)]

    def chosen(part: int, first: int, level: int) -> int:
        if level == 0:
            return first * length + part
        halves = [chosen(part, first + (half << level - 1), level - 1) for half in (0, 1)]
        operations.append(Operation("select", (entries * length + level - 1, *halves)))
        return len(operations) - 1

    outputs = tuple((f"r{part}", chosen(part, 0, bits)) for part in range(length))
    given = (
        Port("table", length=entries * length),
        *(Port(f"bit{k}", "flag") for k in range(bits)),
    )
    formula = Formula(name, tuple(operations), outputs, ports=((Port("r", length=length),), given))
    ports = [
        LanePort("r", "output", "lanes", length),
        LanePort("table", "input", "shared" if is_shared else "lanes", entries * length),
        LanePort("index", "input", "flags", bits),
    ]
    summary = f"r = table[index] in each lane, of {entries} entries"
    return maker.of_base_field().make(name, summary, formula, ports, is_local=True)
