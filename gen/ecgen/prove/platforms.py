"""The macros at the top of each assembly file, which hold all that differs between ELF, Mach-O and Windows.

They are trusted, not interpreted, so only the very text that was reviewed and tested may pass. In it, no macro emits
anything into a kernel or a table, and each but ECGEN_READ_ONLY starts and ends in the text section.
"""

import hashlib
from dataclasses import dataclass

from ecgen.prove.listing import NotProved


@dataclass(frozen=True)
class Preamble:
    first_line: str
    last_line: str  # opens the conditional that holds the kernels
    digest: str  # SHA-256 of the lines, without comments and with single spaces, none after a comma

    def check(self, lines: list[str]) -> None:
        digest = hashlib.sha256("\n".join(lines).replace(", ", ",").encode()).hexdigest()
        if digest != self.digest:
            raise NotProved(f"the platform macros above are not ecgen's own (their digest is {digest})")


NASM = Preamble(
    "%undef ECGEN_SUPPORTED",
    "%ifdef ECGEN_SUPPORTED",
    "dffabca4726487d7422b84da97b8e673ac0d0057a87bbd42151e1307547dbee9",
)
GAS = Preamble(
    "#undef ECGEN_SUPPORTED",
    "#if defined(ECGEN_SUPPORTED)",
    "df7300f85c1d9f6aa0fcce171d6092f157043455e6b45942cc4ea6a1f5df1fb5",
)
