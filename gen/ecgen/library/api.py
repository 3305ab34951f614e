"""The types with which an adapter describes outside code, so that it can be timed beside a library."""

from ecgen.library.core.api import Argument, Function

__all__ = ["Argument", "Function"]
