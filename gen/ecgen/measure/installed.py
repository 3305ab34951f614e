"""Finds out whether a C library is installed."""

from ecgen.errors import CheckError, MissingToolError
from ecgen.measure.harness import Harness


def require_library(harness: Harness, title: str, header: str, library: str, package: str) -> None:
    """Refuses to go on without a C library. `library` is the linker's name for it, and `package` Debian's."""
    probe = harness.new_folder() / "probe.c"
    probe.write_text(f"#include <{header}>\n")
    try:
        harness.link(probe, f"-l{library}")
    except CheckError:
        raise MissingToolError(
            f"{title}'s header or library is not installed; on Debian or Ubuntu: apt-get install {package}"
        ) from None
