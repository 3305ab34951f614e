"""A *subject* is code to be timed through ecgen's C API: a generated library, or outside code behind an adapter."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ecgen.emit.generate import make_files
from ecgen.emit.output import write_directory
from ecgen.field.plan import FieldType
from ecgen.formula.graph import Formula
from ecgen.library.api import Argument, Function
from ecgen.library.contents import make_library
from ecgen.library.options import Options
from ecgen.library.request import Request, read_request
from ecgen.manifest.model import Manifest
from ecgen.measure import machine
from ecgen.measure.batches import is_batch, singles_of
from ecgen.measure.harness import Harness
from ecgen.measure.plain_calls import PlainCalls
from ecgen.statements.operations import FormulaRecord, ScriptStatement
from ecgen.targets.x86.scalar import BASELINE
from ecgen.toolchain.build import Toolchain, compile_objects
from ecgen.toolchain.directory import Directory, read_directory

# The functions that an adapter, a C header that gives outside code ecgen's API, may offer.
_R, _A, _B = Argument("r", "fe", "output"), Argument("a", "fe"), Argument("b", "fe")
FIELD_FUNCTIONS = {
    "fe_mul": Function("fe_mul", (_R, _A, _B), "r = a*b"),
    "fe_sqr": Function("fe_sqr", (_R, _A), "r = a^2"),
    "fe_inv": Function("fe_inv", (_R, _A), "r = 1/a"),
    "fe_is_square": Function("fe_is_square", (_A,), "whether a is a square", "int"),
}
_SCALAR_HELPERS = ("scalar_from_bytes", "scalar_to_bytes")
_POINT_HELPERS = (*_SCALAR_HELPERS, "point_mul_base", "point_to_bytes")
# By an argument's type, or the meaning of its bytes: what loops.c.jinja calls to make one and to report it.
_HELPERS = {
    "fe": ("fe_from_bytes", "fe_to_bytes"),
    "fe2": ("fe2_from_bytes", "fe2_to_bytes"),
    "scalar": _SCALAR_HELPERS,
    "point": _POINT_HELPERS,
    "compressed_point": (*_POINT_HELPERS, "point_compress"),
    "sec1_point": (*_POINT_HELPERS, "point_to_sec1"),
    "curve_point": (*_POINT_HELPERS, "point_compress", "curve_point_compress", "curve_point_decompress"),
}


@dataclass(frozen=True)
class Field:
    prime: int
    size: int  # of an element's encoding, in bytes
    degree: int = 1


@dataclass(frozen=True, eq=False)
class Subject:
    """Built code whose functions can be timed. Its header declares each as `prefix`_NAME."""

    label: str
    prefix: str
    header: Path
    functions: Mapping[str, Function]  # by name, without the prefix
    fields: Mapping[str, Field]  # by type: fe, fe2, scalar
    link_arguments: tuple[str | Path, ...]
    toolchain: Toolchain = field(default_factory=Toolchain)
    # What the manifest says that each --formula computes, if it does. Equal records must give equal results.
    scripts: Mapping[str, FormulaRecord | ScriptStatement | None] = field(default_factory=dict)
    # The scripts as they were read, where the library was generated for this run.
    formulas: Mapping[str, tuple[Formula, FieldType]] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    curve: str | None = None  # the same text for all libraries whose curve functions give the same results
    splits_scalars: bool = False  # whether its scalar multiplications use an endomorphism
    directory: Directory | None = None  # of a generated library

    @property
    def kernel_prefix(self) -> str:
        return (self.directory.manifest.kernel_prefix if self.directory else None) or self.prefix

    @property
    def is_trimmed(self) -> bool:
        """Whether the user's --only may have left out the functions that make inputs and encode results."""
        return self.directory is not None and self.directory.examples is not None

    def can_make(self, kind: str) -> bool:
        """Whether it has the functions that make a random value of this type, or bytes of this meaning."""
        own = self.functions.keys() - self.scripts
        # An adapter lists only the functions that are timed, but has every conversion of its fields.
        if self.directory is None:
            own |= {name for field_name in self.fields for name in _HELPERS[field_name]}
        return kind in _HELPERS and own.issuperset(_HELPERS[kind]) and not self.is_trimmed

    @property
    def scalar_path(self) -> str:
        """The scalar path that the library takes here. It is empty for outside code."""
        if self.directory is None:
            return ""
        return (
            self.toolchain.path if self.toolchain.path in self.directory.paths else self.directory.path_here()
        )

    @property
    def vector_path(self) -> str | None:
        """The vector path that the library takes on this CPU, in the functions that have code for it."""
        paths = self.directory.vector_paths_here() if self.directory else []
        return next((path for path in reversed(paths) if self.toolchain.path in (None, path)), None)

    def on_path(self, harness: Harness, path: str) -> "Subject":
        """The same generated library, built again with this path forced."""
        assert self.directory
        machine.require_path(path)
        self.directory.require_path(path)
        toolchain = replace(self.toolchain, path=path)
        objects = compile_objects(self.directory.path, self.prefix, harness.new_folder(), toolchain)
        return replace(self, toolchain=toolchain, link_arguments=tuple(objects))

    def path_of(self, function: str) -> str:
        """The path on which the function's arithmetic runs."""
        record = self.directory and self.directory.manifest.functions[f"{self.prefix}_{function}"]
        if record and self.vector_path and self.vector_path in record.vector_paths:
            return self.vector_path
        return self.scalar_path


def timed_request(options: Options, path: str | None = None) -> Request:
    """Reads the options, and keeps only the paths that will run, unless they name some.

    The baseline path stays too, so that the library chooses at run time as a user's does.
    """
    machine.require_path(path)
    if not options.targets:
        targets = (path,) if path else (*machine.fastest_paths(options.vector_paths), BASELINE.name)
        options = replace(options, targets=targets)
    return read_request(options)


def functions_of(request: Request) -> dict[str, Function]:
    """The functions that the library would offer. No code is made to find them."""
    return {function.name: function for function in make_library(request).functions}


def generated_subject(
    harness: Harness, asked: Options | Request, path: str | None = None, functions: Collection[str] = ()
) -> Subject:
    """Generates, proves and builds a library in the harness's scratch folder. With a `path`, that one is forced.

    If `functions` are named, it has only those of them that exist, and what the loops around them need.
    """
    request = timed_request(asked, path) if isinstance(asked, Options) else asked
    formulas = {script.formula.name: (script.formula, request.field) for script in request.scripts}
    kept = (
        _with_helpers(functions, functions_of(request), formulas)
        if functions and not request.options.only
        else ()
    )
    if kept:
        request = replace(request, options=replace(request.options, only=kept))
    generated = make_files(request, harness.report)
    directory = harness.new_folder()
    write_directory(directory, generated.files)
    subject = directory_subject(harness, directory, path)
    if kept and subject.directory:
        subject = replace(subject, directory=replace(subject.directory, examples=None))
    return replace(subject, formulas=formulas, warnings=tuple(generated.warnings))


def _with_helpers(
    names: Collection[str], offered: Mapping[str, Function], formulas: Mapping[str, tuple[Formula, FieldType]]
) -> tuple[str, ...]:
    """These functions, and those that the loops around them call to make inputs and to report results."""
    needed = {*names}
    for name in offered.keys() & names:
        if is_batch(offered[name]):
            needed.update(singles_of(offered[name]))
        for argument in offered[name].arguments:
            needed.update(_HELPERS.get(argument.kind, ()), _HELPERS.get(argument.meaning, ()))
        if name in formulas:
            needed |= PlainCalls(*formulas[name]).functions
    return tuple(name for name in offered if name in needed)


def directory_subject(harness: Harness, directory: Path, path: str | None = None) -> Subject:
    """Builds a generated directory as it lies, leaving it unchanged."""
    machine.require_path(path)
    described, toolchain = read_directory(directory), Toolchain(path=path)
    name, manifest = described.name, described.manifest
    described.require_path(path or described.path_here())
    fields = {
        kind: Field(int(stored.prime, 0), stored.bytes, stored.degree)
        for kind, stored in manifest.plan.items()
    }
    stems = [Path(file).stem for file in manifest.scripts]
    scripts = {stem: _script(manifest, stem) for stem in stems if stem in described.functions}
    curve = manifest.curve
    identity = curve and [fields["fe"], curve.equation, curve.order, curve.generator, curve.dh]
    harness.report(f"Building {name}")
    return Subject(
        name,
        name,
        directory.resolve() / f"{name}.h",
        described.functions,
        fields,
        tuple(compile_objects(directory, name, harness.new_folder(), toolchain)),
        toolchain,
        scripts,
        curve=repr(identity) if curve else None,
        splits_scalars=bool(curve and curve.endomorphism),
        directory=described,
    )


def _script(manifest: Manifest, stem: str) -> FormulaRecord | ScriptStatement | None:
    """What the manifest says that a script computes. Release 0.2.0 said nothing where C code joined its kernels."""
    key = manifest.functions[f"{manifest.name}_{stem}"].formula or stem
    routine = manifest.routines.get(key)
    return routine if isinstance(routine, ScriptStatement) else manifest.formulas.get(key)
