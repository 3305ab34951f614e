"""`--only`: which functions a library keeps."""

import difflib
import fnmatch
from collections.abc import Collection
from dataclasses import dataclass

from ecgen.emit.bindings import BINDINGS
from ecgen.emit.graph import NeedsGraph
from ecgen.errors import InputError, excerpt
from ecgen.library.core.model import Library

_ALWAYS_KEPT = ("backend", "vector_backend")  # in every library, so a pattern may name them to no effect


@dataclass(frozen=True)
class Selection:
    """The part of a library that `--only` keeps."""

    library: Library  # with only what is kept
    source: str  # the C of its sections, with the placeholder for its name
    graph: NeedsGraph

    @property
    def needed(self) -> set[str]:
        """Every name in C that a kept function needs."""
        return set().union(*map(self.graph.needs, self.library.functions))


def select(library: Library) -> Selection:
    names, options = [function.name for function in library.functions], library.options
    wanted = set() if options.patterns else set(names)
    for pattern in options.patterns:
        wanted.update(matching(pattern, [*names, *_ALWAYS_KEPT], library.name))
    if wanted.isdisjoint(names):
        raise InputError(
            f"--only leaves {library.name} with no arithmetic; name a function such as {names[2]}"
        )
    # A function cannot be called without its companions, which give the size of its scratch memory.
    wanted.update(*(function.companions for function in library.functions if function.name in wanted))
    # What one binding adds may bring in a type for which another needs more.
    while (
        added := set().union(*(BINDINGS[language].needs(library, wanted) for language in options.languages))
        - wanted
    ):
        wanted |= added
    graph = NeedsGraph(library)
    return Selection(*graph.keep(wanted), graph)


def matching(pattern: str, names: Collection[str], prefix: str) -> list[str]:
    """The names that a pattern of the shell's kind matches, with or without the library's prefix."""
    for start in ("", f"{prefix}_"):
        if matches := [name for name in names if fnmatch.fnmatchcase(start + name, pattern)]:
            return matches
    nearest = difflib.get_close_matches(pattern[:100].lower().removeprefix(f"{prefix}_"), names, cutoff=0.6)
    hint = f"did you mean {' or '.join(nearest)}?" if nearest else f"choose from {', '.join(names)}"
    raise InputError(f"--only {excerpt(pattern)} matches no function of {prefix}; {hint}")
