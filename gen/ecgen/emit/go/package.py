"""The files of DIR/go. Their names are the same for every library, so a new library leaves no stale file."""

from collections.abc import Iterable, Sequence
from functools import partial

from ecgen.compile.definitions import RoutineDefinition
from ecgen.emit.core.initialisers import Initialiser
from ecgen.emit.core.templates import fill
from ecgen.emit.go import names
from ecgen.emit.go.answers import rows
from ecgen.emit.go.api import Api
from ecgen.emit.go.batches import batches_of
from ecgen.emit.go.code import GoAssembly, GoCode, signatures_of
from ecgen.emit.go.twins import Twins
from ecgen.library.compiled import CompiledLibrary
from ecgen.library.core.api import Function
from ecgen.library.core.model import Library
from ecgen.machine.code import stack_depth
from ecgen.targets.go.dialect import Dialect
from ecgen.targets.go.dialects import DIALECTS

_COMMON = ("api.go", "api_test.go", "functions.go", "words.go", "plain.go", "kernels_other.go")
_ELEMENTS_OF_A_TWIN = 8  # the most field elements in a twin's variables; it clears any array itself
_FRAMES_FROM_GO = 512  # bytes: those of small kernels, and what the compiler spills


def _own_files(dialect: type[Dialect]) -> dict[str, str]:
    """The files that only this architecture has, each with its template."""
    files = {f"kernels_{dialect.goarch}.{ending}": f"kernels.{ending}" for ending in ("go", "s")}
    return files | ({f"cpu_{dialect.goarch}.s": f"cpu_{dialect.goarch}.s"} if dialect.levels else {})


FILES = tuple(f"go/{name}" for name in (*_COMMON, *(name for x in DIALECTS for name in _own_files(x))))


def render_package(library: Library, compiled: CompiledLibrary) -> dict[str, str]:
    variables: dict[str, object] = {
        "package": names.package_name(library),
        "exported": names.exported,
        "limbs": names.limbs_field(library),
        "words_of": partial(names.words_of, library),
        "address_of_words": partial(names.address_of_words, library),
        "literal": _literal,
        "stored": lambda field, value: _literal(field.stored(value)),
        "only_result": partial(_only_result, library),
        "constants": list(map(Initialiser.of, library.constants)),
        "rows": partial(rows, library),
    }

    def filled(template: str, **more: object) -> str:
        return fill(f"go/{template}", library, **variables, **more).rstrip("\n") + "\n"

    twins = Twins(
        filled("twins.go", tables=_tables(library), batches=batches_of(library)), signatures_of(compiled)
    )
    variables["api"] = Api(library, twins.can_run)
    exports = filled("types.go") + "\n" + filled("exports.go")
    code = GoCode(compiled, twins.operations_called_by(exports), library.options.keep_frame_pointer)
    assemblies = {
        dialect: code.assembly(dialect(compiled.listing(dialect.architecture).names)) for dialect in DIALECTS
    }
    variables |= {"code": code, "assemblies": list(assemblies.values()), "plain": code.plain()}
    variables["stack_of_twins"] = _stack_of_twins(library, assemblies.values())
    variables["exports"] = exports
    variables["has_plain_go"] = compiled.portable is not None
    files = {name: filled(name, twins=twins.needed_by(exports)) for name in _COMMON}
    for dialect, assembly in assemblies.items():
        files |= {name: filled(template, assembly=assembly) for name, template in _own_files(dialect).items()}
    return {f"go/{name}": text for name, text in files.items()}


def _stack_of_twins(library: Library, assemblies: Iterable[GoAssembly]) -> int:
    """The bytes of stack to clear after a twin, which is Go code that stands for a function's C (see twins.py).

    They cover its elements, and the frames of the kernels that clear nothing themselves.
    """
    largest_element = 8 * max(library.words[kind] for kind in library.fields)
    depths = (
        stack_depth(assembly.functions[symbol], assembly.functions)
        for assembly in assemblies
        for entry in assembly.entries
        if not entry.clears
        for symbol in entry.versions.values()
    )
    return _ELEMENTS_OF_A_TWIN * largest_element + max(depths, default=0) + _FRAMES_FROM_GO


def _tables(library: Library) -> dict[str, Sequence[int]]:
    routines = (x.routine for x in library.kernels.operations.values() if isinstance(x, RoutineDefinition))
    return {table.name: table.words for routine in routines for table in routine.tables}


def _only_result(library: Library, function: Function) -> str:
    """The words of the point that a function without inputs always gives."""
    [point] = function.cases()[0].outputs
    return _literal(library.structs[function.arguments[0].kind].store(point))


def _literal(words: list[int]) -> str:
    return f"[{len(words)}]uint64{{{', '.join(map(hex, words))}}}"
