"""The platform macros at the top of an assembly file. They are trusted, not interpreted, so only known text passes."""

import hashlib
from dataclasses import dataclass

from ecgen.prove.core.listing import NotProved


@dataclass(frozen=True)
class Preamble:
    first_line: str
    last_line: str  # opens the conditional that holds the kernels
    # SHA-256 of the lines, without comments and with single spaces, none after a comma. Today's is first.
    digests: tuple[str, ...]
    earlier_digests: tuple[str, ...] = ()  # of macros that put all kernels in one section

    def check(self, lines: list[str]) -> bool:
        """Returns whether these macros give each kernel a section of its own."""
        digest = hashlib.sha256("\n".join(lines).replace(", ", ",").encode()).hexdigest()
        if digest not in (*self.digests, *self.earlier_digests):
            raise NotProved(f"the platform macros above are not ecgen's own (their digest is {digest})")
        return digest in self.digests
