"""Finds the outside programs that building and measuring need."""

import shutil

from ecgen.errors import MissingToolError


def require_tool(program: str, package: str) -> str:
    """The path of `program`, or an error that names the Debian package that has it."""
    path = shutil.which(program)
    if path is None:
        raise MissingToolError(f"{program} is not installed; on Debian or Ubuntu: apt-get install {package}")
    return path
