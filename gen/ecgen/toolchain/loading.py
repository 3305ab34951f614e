"""A generated library in this process. The manifest says what each C function takes, and every argument is checked."""

import ctypes
import sys
from pathlib import Path
from typing import Any

from ecgen.errors import InputError
from ecgen.library.core.api import Argument
from ecgen.statements.part import to_json
from ecgen.targets.registry import BY_NAME
from ecgen.toolchain.build import Toolchain
from ecgen.toolchain.cache import digest_of_sources, open_library
from ecgen.toolchain.calls import PythonFunction, python_function
from ecgen.toolchain.conversions import Conversion, of_bytes, of_elements, of_lists
from ecgen.toolchain.directory import read_directory
from ecgen.toolchain.host import runs_here
from ecgen.toolchain.points import LoadedCurve


class LoadedLibrary:
    """Each C function `N_f` is the method `f`, which takes the inputs and returns the outputs.

    Elements are integers, or pairs in F_{p^2}. Where C returns 0 beside its outputs, the method returns None.
    Lengths and scratch are left out. A library with points also has `point(x, y)`.
    """

    def __init__(self, directory: Path, backend: str | None = None) -> None:
        if backend is not None and backend not in BY_NAME:
            raise InputError(f"there is no backend {backend!r}: choose from {', '.join(BY_NAME)}")
        self._directory = described = read_directory(directory)
        self.manifest = to_json(described.manifest)
        self.name, self._functions = described.name, described.functions
        self.prime, self.order = int(described.manifest.plan["fe"].prime, 0), described.order
        described.path_here()  # a library of one path does not test the processor
        if backend:
            described.require_path(backend)
        # Forcing a path could end in an illegal instruction, and only Linux tells what the processor has.
        is_safe = (
            backend
            and runs_here(BY_NAME[backend])
            and (sys.platform == "linux" or not BY_NAME[backend].cpu_flags)
        )
        digest = digest_of_sources(directory)
        self._library = open_library(
            directory, self.name, digest, Toolchain(path=backend if is_safe else None)
        )
        self._bound: dict[str, PythonFunction] = {}
        if any(name.startswith(("point_", "curve_point_")) for name in self._functions) and self.order:
            self._curve = LoadedCurve(described, digest, self._find)
            self.point = self._curve.point
        self.backend = self._text("backend")
        if "vector_backend" not in self._functions:
            self.vector_backend = self._text("vector_backend") if described.vector_paths else "none"
        if backend not in (None, self.backend, vars(self).get("vector_backend")):
            raise InputError(f"this machine cannot run the {backend} path; leave `backend` out")

    def __repr__(self) -> str:
        curve = self._directory.manifest.curve
        cautions = "".join(f"; WARNING: {caution}" for caution in (curve.warnings if curve else ()))
        return f"<library {self.name} on the {self.backend} path{cautions}>"

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._functions})

    def __getattr__(self, name: str) -> PythonFunction:
        """Binds a C function at its first use, and keeps it as an attribute, so that later uses do not come here."""
        if "_bound" not in vars(self):
            raise AttributeError(name)
        setattr(self, name, function := self._find(name))
        return function

    def __getitem__(self, name: str) -> PythonFunction:
        """Also reaches a script that is named like an attribute."""
        if name not in self._bound:
            function, c_function = self._functions[name], self._library[f"{self.name}_{name}"]
            self._bound[name] = python_function(function, c_function, self._conversion, self._find)
        return self._bound[name]

    def __deepcopy__(self, _copied: dict[int, Any]) -> "LoadedLibrary":
        return self

    def _find(self, name: str) -> PythonFunction:
        if name not in self._functions:
            only = self.manifest["arguments"].get("only")
            cause = f": it was generated with --only {only}, so add --only {name}" if only else ""
            raise AttributeError(f"the library has no function {name}{cause}")
        return self[name]

    def _text(self, name: str) -> str:
        function = self._library[f"{self.name}_{name}"]
        function.restype = ctypes.c_char_p
        return str(function().decode())

    def _conversion(self, argument: Argument) -> Conversion:
        """The conversion of the whole argument or, if it is an array with a count, of one item."""
        name, kind = argument.name, argument.kind
        length = argument.width if argument.is_counted else int(argument.length)
        if kind == "bytes":
            return of_bytes(length, name)
        fields = self._directory.manifest.plan
        member = of_elements(fields[kind], name) if kind in fields else self._curve.conversion(kind, name)
        return of_lists(member, length, name) if argument.is_list else member
