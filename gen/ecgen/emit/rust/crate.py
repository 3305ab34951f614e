"""The files that make a directory a crate, which has a type for each C struct and a method for each function."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass

from ecgen.compile.compiler import Compiler
from ecgen.compile.definitions import FormulaKernel
from ecgen.emit.core.templates import fill
from ecgen.emit.rust.functions import RustFunction, rust_function
from ecgen.emit.rust.names import crate_name, type_name
from ecgen.emit.rust.traits import Traits, field_functions, plan_traits
from ecgen.library.compiled import CompiledLibrary
from ecgen.library.core.model import Library
from ecgen.targets.c.target import PORTABLE
from ecgen.targets.source.kernel import print_kernel
from ecgen.targets.source.rust import RUST

FILES = ("Cargo.toml", "build.rs", "lib.rs")

_BASICS = ("from_bytes", "to_bytes", "set_u64", "identity", "equal")
_CURVE_POINT_BASICS = ("curve_point_decompress", "curve_point_compress")
_SUMS = ("add", "sub", "neg")
# Rust inlines add, sub and neg up to this size. Beyond it they outgrow the registers, and a call adds little.
_MOST_INLINED_WORDS = 8


@dataclass(frozen=True)
class Crate:
    name: str
    words: dict[str, int]  # of each type, by its name in C
    functions: list[RustFunction]
    built_in: Set[str]  # the functions that are no script's
    traits: Traits
    inlined: Mapping[str, str]  # the Rust text of each sum that an operator inlines, by its function's name

    @property
    def compressed_bytes(self) -> int:
        encoders = (x.function for x in self.functions if x.name == "compress" and x.owner)
        return int(next(encoders).arguments[0].length)

    def is_short(self, kind: str) -> bool:
        return self.words[kind] <= _MOST_INLINED_WORDS

    def has_default(self, kind: str) -> bool:
        return kind != "curve_point" or self.has(*_CURVE_POINT_BASICS)

    def has(self, *functions: str) -> bool:
        return set(functions) <= self.built_in


def needs(library: Library, wanted: Set[str]) -> set[str]:
    """The functions that Rust adds to --only: each type in use needs conversions, a default and a comparison."""
    kinds = _kinds(library, wanted)
    basics = {f"{kind}_{name}" for kind in kinds for name in _BASICS}
    basics.update(*map(field_functions, library.primitive_roots))  # --primitive-root is for PrimeField
    basics.update(_CURVE_POINT_BASICS if "curve_point" in kinds else ())
    return basics & {function.name for function in library.functions}


def _kinds(library: Library, names: Set[str]) -> set[str]:
    """The C types that these functions take, and those of the library's constants."""
    functions = (function for function in library.functions if function.name in names)
    kinds = {argument.kind for function in functions for argument in function.arguments}
    return kinds | {constant.field.name for constant in library.constants}


def render_crate(library: Library, compiled: CompiledLibrary) -> dict[str, str]:
    crate = _described(library)
    library.warnings += crate.traits.warnings
    variables = {"crate": crate, "type_name": type_name, "branches": compiled.branches}
    return {file: fill(f"rust/{file}", library, **variables) for file in FILES}


def _described(library: Library) -> Crate:
    kinds = _kinds(library, {function.name for function in library.functions})
    words = {kind: size for kind, size in library.words.items() if kind in kinds}
    functions: list[RustFunction] = []
    for function in library.functions:
        owners = (kind for kind in words if function.name.startswith(f"{kind}_") and not function.is_script)
        taken = {other.name for other in functions if not other.owner}
        functions.append(rust_function(function, next(owners, ""), taken))
    built_in = {function.name for function in library.functions if not function.is_script}
    short = [kind for kind in words if kind in library.fields and words[kind] <= _MOST_INLINED_WORDS]
    sums = [name for kind in short for verb in _SUMS if (name := f"{kind}_{verb}") in built_in]
    traits = plan_traits(library, words.keys(), built_in)
    return Crate(crate_name(library), words, functions, built_in, traits, _in_rust(library, sums))


def _in_rust(library: Library, operations: Iterable[str]) -> dict[str, str]:
    """The portable path's kernels for these operations, printed as Rust, whether or not the library has that path."""
    compiler, texts = Compiler(library.name, PORTABLE, library.options.choices), {}
    for name in operations:
        definition = library.kernels.operations[name]
        assert isinstance(definition, FormulaKernel)
        texts[name] = print_kernel(RUST, compiler.lower(definition).kernel, name).text
    return texts
