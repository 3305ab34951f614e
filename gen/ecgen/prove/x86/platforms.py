"""The macros at the top of each assembly file, which hold all that differs between ELF, Mach-O and Windows.

They are trusted, not interpreted, so only the very text that was reviewed and tested may pass. In it, no macro emits
anything into a kernel or a table, and each that changes the section, unless it opens a table, ends in one of code.
"""

from ecgen.prove.syntax.preamble import Preamble

NASM = Preamble(
    "%undef ECGEN_SUPPORTED",
    "%ifdef ECGEN_SUPPORTED",
    (
        "b9e29578ee935c580ad9e61430a30d23f8b23594bc70f15a1929e2360a422573",
        "f58a3b1dc91790731bba2a777be00d12f730a16e47c372231b13bde3c8f0500e",
    ),
    ("dffabca4726487d7422b84da97b8e673ac0d0057a87bbd42151e1307547dbee9",),
)
GAS = Preamble(
    "#undef ECGEN_SUPPORTED",
    "#if defined(ECGEN_SUPPORTED)",
    (
        "d7c8c3586ce64a9510fac50837ab7a6f0446b20916bab1b9ca153f8ba34b2d09",
        "d1705b7ae23378e5e2c944ff243386d01c0414c39093e7f0187ea4e0c21fc01e",
    ),
    ("df7300f85c1d9f6aa0fcce171d6092f157043455e6b45942cc4ea6a1f5df1fb5",),
)
