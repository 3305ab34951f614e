"""A loaded script."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ecgen.errors import InputError
from ecgen.formula.graph import Formula
from ecgen.script.lower import lower
from ecgen.script.nodes import Node, cone
from ecgen.script.source import Location, Source
from ecgen.script.syntax import Expression


@dataclass(frozen=True)
class Identity:
    """A check or an assumption: the node that is zero, and how the script wrote it."""

    node: int
    expression: Expression


@dataclass(frozen=True, eq=False)
class Script:
    name: str  # the file's stem, with `_` for what C does not allow
    source: Source
    nodes: tuple[Node, ...] = field(repr=False)
    inputs: Mapping[str, int]  # name to node, in argument order
    outputs: Mapping[str, int]
    checks: tuple[Identity, ...]
    assumptions: tuple[Identity, ...]
    included: tuple["Script", ...]  # every script inlined, at any depth, once, callees first
    used_defines: frozenset[str]  # also those that only an included script uses
    strays: frozenset[int]  # symbols that only check lines mention, although `# inputs:` is given

    def formula(self, prime: int | None = None) -> Formula:
        """The operations that the outputs depend on. Refuses what cannot be compiled mod `prime`."""
        return lower(self.name, self.nodes, self.inputs, self.outputs, prime)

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

    def _first_use_of_extension(self) -> Node | None:
        compiled = (self.nodes[n] for n in cone(self.nodes, self.outputs.values(), definitions=False))
        return next((n for n in compiled if n.kind == "conj" or (n.value and n.value.imaginary)), None)


def function_name(stem: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", stem)
