"""Finds what each public function needs, so that a library holds nothing that its functions do not use.

The graph is read from the C of the *sections*, each a group of public functions with its own templates. A definition
needs every name that it mentions, and the name `run_NAME` stands for the kernel or routine NAME.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from ecgen.emit.c.items import Item, read_items, with_only
from ecgen.emit.c.prefix import PLACEHOLDER
from ecgen.emit.core.templates import fill, fill_part
from ecgen.graphs import reachable
from ecgen.library.core.api import Function
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.model import Library

_KERNEL = "run_"
# Bytes that encode a scalar or a point need that C type too: the header defines their length's macro beside it.
_TYPE_OF_BYTES = {"scalar": "scalar", "point": "point"}
_WORD_OF_INITIALISER = re.compile(r"[{,]\s*0x[0-9a-f]+(?=[,}])")


class NeedsGraph:
    """For each name that the library's C defines, the names that its definition mentions."""

    def __init__(self, library: Library) -> None:
        self._library, library = library, replace(library, name=PLACEHOLDER)
        self._source = read_items(fill("sections.c", library))
        headers = [read_items(fill_part(library, section, "header.h")) for section in library.sections]
        # For each section, the types and macros that its part of the header defines.
        self._declared = [{name for item in items for name in item.defines} for items in headers]
        self._needs: dict[str, set[str]] = defaultdict(set)
        for item in self._source:
            for name in item.defines:
                self._needs[name] |= item.mentions
        for names, items in zip(self._declared, headers, strict=True):  # a section's header is kept whole
            for name in names:
                self._needs[name].update(*(item.mentions for item in items))

    def reach(self, names: Iterable[str]) -> set[str]:
        """These names, and all that they need, however indirectly."""
        return reachable(names, lambda name: self._needs.get(name, ()))

    def needs(self, function: Function) -> set[str]:
        """Every name in C that the public function leads to."""
        is_compiled = self._library.is_compiled(function)
        body = _KERNEL + function.kernel if is_compiled else function.kernel
        kinds = (_TYPE_OF_BYTES.get(argument.meaning, argument.kind) for argument in function.arguments)
        types = (f"{PLACEHOLDER}_{kind}" for kind in kinds)
        return self.reach([body, *types, *self._library.kernels.tables_of(function.kernel)])

    def kernels(self, names: Collection[str]) -> list[str]:
        """The kernels and routines that these names in C stand for, each after those that it calls."""
        kernels = self._library.kernels
        return kernels.with_callees(name for name in kernels.operations if _KERNEL + name in names)

    def table_bytes(self, names: Collection[str]) -> int:
        """The size of the constants in the definitions of these names, by the words that they spell out."""
        items = (item for item in self._source if not item.defines.isdisjoint(names))
        return 8 * sum(len(_WORD_OF_INITIALISER.findall(item.text)) for item in items)

    def keep(self, wanted: Collection[str]) -> tuple[Library, str]:
        """The library with only these functions and what they need, and the C of its sections."""
        library = self._library
        sections = [
            replace(section, functions=tuple(found for found in section.functions if found.name in wanted))
            for section in library.sections
        ]
        names = self.reach(name for item in self._source if _is_always_kept(item) for name in item.mentions)
        names |= self.reach(f"{PLACEHOLDER}_{constant.field.name}" for constant in library.constants)
        for section, declared in zip(sections, self._declared, strict=True):
            if section.functions or section is sections[0]:  # the first declares N_fe, which always stays
                names.update(self.reach(declared), *map(self.needs, section.functions))
        kept = [
            section
            for section, declared in zip(sections, self._declared, strict=True)
            if section.functions or declared & names
        ]
        kernels = KernelSet()
        kernels.lane_verdicts = library.kernels.lane_verdicts
        for name in self.kernels(names):
            kernels.add(library.kernels.operations[name])
        return replace(library, sections=kept, kernels=kernels), with_only(self._source, names)


def _is_always_kept(item: Item) -> bool:
    return item.kind == "definition" and not item.defines
