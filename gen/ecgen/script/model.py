"""`Script`, the result of reading a script, and the field that it is read for."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from ecgen.errors import InputError
from ecgen.field.element import Field
from ecgen.formula.graph import FUNCTIONS, Formula, Ports, UnrolledLoop
from ecgen.script.lower import FormulaMaker
from ecgen.script.nodes import FIELD_OPERATIONS, Node, compiled_nodes
from ecgen.script.source import Location, Source
from ecgen.script.syntax import Expression, Language


@dataclass(frozen=True)
class ScriptSetting:
    """The field that a script is read for. Large exponents and roots of constants need one."""

    prime: int | None = None
    degree: int = 1
    non_residue: int | None = None  # i^2, if that is not the default
    # Whether it is a curve's formula (curve/roles.py). The group law then tests it, so doubts.py does not refuse it.
    has_role: bool = False

    @property
    def field(self) -> Field | None:
        """Where constants are folded. That is F_{p^2} even for a script over F_p, which may be refused later."""
        return Field(self.prime, 2, self.non_residue) if self.prime else None


@dataclass(frozen=True)
class Identity:
    """A check or an assumption: the node that is zero, and how the script wrote it."""

    node: int
    expression: Expression
    relations: tuple["Identity", ...] = ()  # that are assumed for this check alone


@dataclass(frozen=True, eq=False)
class Script:
    """A script that has been read. `nodes` has every value that it computes; other members give positions in it."""

    name: str  # the file's stem, with `_` for what C does not allow
    source: Source
    language: Language
    setting: ScriptSetting
    nodes: tuple[Node, ...] = field(repr=False)
    loops: tuple[UnrolledLoop, ...] = field(repr=False)  # by the positions of nodes
    inputs: Mapping[str, int]  # name to node, in argument order; a list is there element by element
    outputs: Mapping[str, int]
    ports: Ports  # the arguments of its function: the outputs, and the inputs
    checks: tuple[Identity, ...]
    assumptions: tuple[Identity, ...]
    preconditions: tuple[str, ...]  # each definition of an input and each assumed relation, as text
    included: tuple["Script", ...]  # every script inlined, at any depth, once, callees first
    used_defines: frozenset[str]  # also those that only an included script uses
    assigned: frozenset[str]  # the names that it gives values itself, outside its procedures
    strays: frozenset[int]  # symbols that only check lines mention, although `# inputs:` is given
    steps: int  # the work that reading it took, as budget.py counts it
    # Reads it again with a number for each input that is a count, so that its loops are unrolled.
    with_counts: Callable[[Mapping[str, int]], "Script"] | None = field(default=None, repr=False)

    def unrolled(self, prime: int | None = None) -> Formula:
        """All the operations that the outputs depend on, round after round."""
        maker = FormulaMaker(self.name, self.nodes, replace(self.setting, prime=prime).field, self.loops)
        formula = maker.formula(self.inputs.items(), self.outputs.items())
        is_plain = all(port.is_plain for side in self.ports for port in side)
        return formula if is_plain else replace(formula, ports=self.ports)

    def formula(self, prime: int | None = None) -> Formula:
        """The script as one kernel on single elements. Refuses what cannot be compiled so mod `prime`."""
        formula = self.unrolled(prime)
        only_there = "which only a library's --formula can have"
        if any(operation.kind in (*FUNCTIONS, "bit") for operation in formula.operations):
            node = self._first_function()
            if node.kind in ("div", "pow"):
                raise node.location.error(
                    f"division by a variable needs an inversion, {only_there}; if this quotient is meant as an "
                    "argument, list its name under `# inputs:`"
                )
            what = "a large power" if node.kind == "field_pow" else f"a call of {node.kind}"
            raise node.location.error(f"this is {what}, {only_there}")
        if port := next((port for side in self.ports for port in side if not port.is_plain), None):
            raise self.error(f"{port} is a kind of argument {only_there}")
        return formula

    @property
    def uses_extension(self) -> bool:
        """Whether the compiled code has a conjugate or an imaginary constant."""
        return self._first_use_of_extension() is not None

    def require_base_field(self) -> None:
        """Refuses a script that has no meaning without F_{p^2}."""
        if node := self._first_use_of_extension():
            what = "conj" if node.kind == "conj" else f"the imaginary constant {node.name}"
            raise node.location.error(f"{what} needs F_{{p^2}}; add --ext 2")

    def error(self, message: str) -> InputError:
        """An error about the script as a whole, such as a clash of its function's name."""
        return Location(self.source, 0).error(message)

    def _first_function(self) -> Node:
        varying: set[int] = set()
        for position in compiled_nodes(self.nodes, self.outputs.values()):
            node = self.nodes[position]
            divides = (node.kind == "div" or node.exponent < 0) and node.args[-1] in varying
            if divides or node.kind in ("bit", *FIELD_OPERATIONS):
                return node
            if node.kind in ("symbol", "round_start") or varying.intersection(node.args):
                varying.add(position)
        raise AssertionError("every function comes from such a node")

    def _first_use_of_extension(self) -> Node | None:
        compiled = (self.nodes[n] for n in compiled_nodes(self.nodes, self.outputs.values()))
        return next((n for n in compiled if n.kind == "conj" or (n.value and n.value.imaginary)), None)


def function_name(stem: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", stem)
