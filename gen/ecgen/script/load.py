"""Loads scripts from files, from text and from the built-in collection."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ecgen.errors import InputError, did_you_mean, excerpt
from ecgen.formula.graph import Constant
from ecgen.script.efd import is_plain, parse_plain
from ecgen.script.functions import PARAMETERS, REPLACEABLE
from ecgen.script.interpret import interpret
from ecgen.script.limits import MAX_INCLUSION_DEPTH
from ecgen.script.model import Script, ScriptSetting, function_name
from ecgen.script.nodes import Node
from ecgen.script.other_languages import other_language
from ecgen.script.parser import parse
from ecgen.script.source import Location, Source
from ecgen.script.syntax import Language, ParsedScript

BUILTIN_FOLDER = Path(__file__).parent / "builtin"

Defines = Mapping[str, Constant]


def load_script(
    path: Path | str, defines: Defines | None = None, setting: ScriptSetting | None = None
) -> Script:
    """Reads a script: a plain EFD file if it has `compute` lines, three-operand code if it is .op3, else Maple."""
    with _within_the_stack(str(path)):
        return _Loader(defines, setting).file(Path(path), {}, ())


def load_text(
    text: str,
    filename: str = "script.mpl",
    defines: Defines | None = None,
    folder: Path | None = None,
    setting: ScriptSetting | None = None,
) -> Script:
    """Reads a script from text. `filename` gives its language and name.

    Scripts to inline come from `folder`, or are built in.
    """
    with _within_the_stack(filename):
        return _Loader(defines, setting).program(
            _parsed(Source.from_text(filename, text), folder), folder, {}, ()
        )


@contextmanager
def _within_the_stack(filename: str) -> Iterator[None]:
    """Brackets, conditions, loops and calls each have a limit, but all of them at once can be too deep for Python."""
    try:
        yield
    except RecursionError:
        raise InputError(
            f"{filename}: the script is nested too deeply; name some of its inner parts"
        ) from None


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN_FOLDER.glob("*.mpl"))


def load_builtin(stem: str, defines: Defines | None = None, setting: ScriptSetting | None = None) -> Script:
    return load_script(BUILTIN_FOLDER / f"{stem}.mpl", defines, setting)


def find_script(argument: str) -> Path:
    """The file that a command-line argument means: a path, or else the stem of a built-in script."""
    if not os.path.isfile(argument) and argument in builtin_names():
        return BUILTIN_FOLDER / f"{argument}.mpl"
    if not os.path.exists(argument) and function_name(argument) == argument:
        raise InputError(
            f"no file or built-in script is named {excerpt(argument)}; {_builtin_hint(argument)}"
        )
    return Path(argument)


def _builtin_hint(stem: str) -> str:
    return did_you_mean(stem, builtin_names()) + "`ecgen list` shows the built-in scripts"


class _Loader:
    """Loads a script and those that it inlines, each once for each set of constants bound by a call like f(x, L=5)."""

    def __init__(self, defines: Defines | None, setting: ScriptSetting | None) -> None:
        self.setting = setting or ScriptSetting()
        self.defines = defines or {}
        self.programs: dict[Path, ParsedScript] = {}
        self.loaded: dict[object, Script] = {}

    def file(self, path: Path, bound: Mapping[str, Node], callers: Sequence[Path]) -> Script:
        key = (path, frozenset((name, node.value, node.origin) for name, node in bound.items()))
        if key not in self.loaded:
            if path not in self.programs:
                self.programs[path] = _parsed(_read(path), path.parent)
            self.loaded[key] = self.program(
                self.programs[path], path.parent, bound, (*callers, path.resolve())
            )
        return self.loaded[key]

    def program(
        self, program: ParsedScript, folder: Path | None, bound: Mapping[str, Node], callers: Sequence[Path]
    ) -> Script:
        """`callers` are the files that are being read, this one last. Bound names reach the inlined scripts too."""
        callees: dict[str, Path | None] = {}

        def include(stem: str, location: Location, own: Mapping[str, Node]) -> Script | None:
            if stem not in callees:
                callees[stem] = _callee(stem, location, folder, callers)
            path = callees[stem]
            return self.file(path, {**bound, **own}, callers) if path else None

        name = function_name(Path(program.source.filename).stem)
        return interpret(name, program, self.defines, self.setting, include, bound)


def _read(path: Path) -> Source:
    if path.parent == BUILTIN_FOLDER and path.is_file():  # UTF-8, which spares loading the decoder
        return Source.from_text(str(path), path.read_text("utf-8"))
    return Source.from_file(path)


def _parsed(source: Source, folder: Path | None) -> ParsedScript:
    if is_plain(source):
        return parse_plain(source)
    language: Language = "op3" if Path(source.filename).suffix.lower() == ".op3" else "maple"
    try:
        return parse(source, language, proc_is_script=bool(folder and os.path.isfile(folder / "proc.mpl")))
    except InputError as error:
        raise other_language(source) or error from None


def _callee(stem: str, location: Location, folder: Path | None, callers: Sequence[Path]) -> Path | None:
    """The file of a called script, or None for a function of the language."""
    path = next(
        filter(os.path.isfile, (place / f"{stem}.mpl" for place in (folder, BUILTIN_FOLDER) if place)), None
    )
    # sqrt.mpl takes the place of sqrt, except within itself.
    if stem in REPLACEABLE and (path is None or path.resolve() in callers):
        return None
    if path is None:
        raise location.error(
            f"unknown function {stem}: it is no procedure defined above, none of {', '.join(PARAMETERS)} and "
            f"seq(e, i = a..b), and {stem}.mpl is neither beside this script nor built in "
            f"(a product needs `*`); {_builtin_hint(stem)}"
        )
    if (key := path.resolve()) in callers:
        cycle = " -> ".join(step.name for step in [*callers[callers.index(key) :], key])
        raise location.error(f"recursive inclusion: {cycle}")
    if len(callers) > MAX_INCLUSION_DEPTH:
        raise location.error(f"scripts include one another more than {MAX_INCLUSION_DEPTH} deep")
    return path
