"""The languages that `--bindings` names."""

from collections.abc import Callable, Set
from dataclasses import dataclass

from ecgen.emit import fiat
from ecgen.emit.go import api, package
from ecgen.emit.rust import crate
from ecgen.library.compiled import CompiledLibrary
from ecgen.library.core.model import Library


@dataclass(frozen=True)
class Binding:
    files: tuple[str, ...]  # {} stands for the library's name
    render: Callable[[Library, CompiledLibrary], dict[str, str]]  # gives the text of each file
    needs: Callable[[Library, Set[str]], Set[str]]  # the functions that it adds to those of --only


BINDINGS = {
    "rust": Binding(crate.FILES, crate.render_crate, crate.needs),
    "fiat": Binding(fiat.FILES, lambda library, _: fiat.render_header(library), fiat.needs),
    "go": Binding(package.FILES, package.render_package, api.needs),
}
