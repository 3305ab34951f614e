"""Proves the assembly files of a library against its manifest, which lists the functions, the fields and the curve.

A *path* is the code for one kind of processor, such as `adx`. A proof's *class* says what it shows (classes.py).
A *local* function is not exported. A *shared* kernel is a local function that other kernels call.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain

from ecgen.errors import CheckError
from ecgen.prove.constants import files as constants
from ecgen.prove.constants import initialisers
from ecgen.prove.core.judging import prove_kernel
from ecgen.prove.core.kernel import Setting, Summary, prove_shared
from ecgen.prove.core.listing import NotProved, ParsedListing
from ecgen.prove.core.machine import Machine
from ecgen.prove.core.manifest import NO_CHECKED_CONSTANTS, Json, StatedLibrary
from ecgen.prove.core.routine import prove_routine
from ecgen.prove.core.run import Callee, Starter
from ecgen.prove.core.specification import Specification
from ecgen.prove.instances.kernel import InstancePath, prove_batch_kernel
from ecgen.prove.instances.ports import Batch
from ecgen.prove.lanes.cells import UPPER_BANK
from ecgen.prove.lanes.kernel import prove_in_lanes
from ecgen.prove.lanes.specification import InLanes
from ecgen.prove.packed.kernel import prove_packed_kernel
from ecgen.prove.packed.specification import Packed
from ecgen.prove.registry import MACHINES, specification_of
from ecgen.prove.statement import check_statement

MANIFEST_FILE = "manifest.json"


class ProofError(CheckError):
    def __init__(self, file: str, line: int, function: str, reason: str) -> None:
        subject = f"{function} is not proved" if function else "not proved"
        super().__init__(f"{file}:{line}: {subject}: {reason}")
        self.file, self.line, self.function, self.reason = file, line, function, reason


@contextmanager
def in_file(file: str, line: int = 1, function: str = "") -> Iterator[None]:
    """Turns a failure into an error for the user. It is blamed on this line, unless it names one."""
    try:
        yield
    except NotProved as failure:
        raise ProofError(file, failure.line or line, function, failure.reason) from None


@dataclass(frozen=True)
class SourceFile:
    """A file's text, and its name for messages."""

    name: str
    text: str


Job = Callable[[], dict[str, str]]  # gives the class of each function that it proves


def _in_turn(jobs: Iterable[Job]) -> Generator[dict[str, str], None, None]:
    return (job() for job in jobs)


def prove_library(
    json: Json,
    source: Callable[[str], SourceFile],
    report: Callable[[str], None] = lambda _message: None,
    run: Callable[[Iterable[Job]], Generator[dict[str, str], None, None]] = _in_turn,
    further_jobs: Iterable[tuple[str, Job]] = (),
) -> dict[str, str]:
    """Returns each function's class. `source` is given the name of a file; `run` may use several cores."""
    manifest = StatedLibrary.read(json)
    with in_file(MANIFEST_FILE):
        check_statement(manifest)

    def jobs() -> Iterator[Job]:
        """AArch64 goes first: its job needs nothing read beforehand, so it runs while x86-64's files are read."""
        of_machines = (job for machine in reversed(MACHINES) for job in _jobs(manifest, machine, source))
        for subject, job in chain(of_machines, further_jobs):
            report(f"Proving {subject}")
            yield job
        if NO_CHECKED_CONSTANTS not in manifest.lacks:
            report("Proving the constants")
            yield partial(_check_c_files, manifest, source)

    classes: dict[str, str] = {}
    with closing(run(jobs())) as results:
        for proved in results:
            classes |= proved
    for name in manifest.symbols:
        if name not in classes:
            raise ProofError(MANIFEST_FILE, 1, name, "its name gives no path")
    return classes


def assembly_files(library_name: str) -> list[str]:
    """Those that `prove_library` reads. It refuses any line in them that it cannot judge."""
    return [pattern.format(library_name) for machine in MACHINES for pattern in machine.files]


def _jobs(
    manifest: StatedLibrary, machine: Machine, source: Callable[[str], SourceFile]
) -> Iterator[tuple[str, Job]]:
    """Proofs that can run side by side: one for each path of the first file, and one for each further file."""
    symbols = symbols_of(manifest, machine)
    readers = {pattern.format(manifest.name): read for pattern, read in machine.files.items()}
    if not symbols and readers.keys().isdisjoint(manifest.json["files"]):
        return
    (file, read), *others = ((source(name), read) for name, read in readers.items())
    stamps = constants.stamps_of(manifest, source(f"{manifest.name}.h").text)

    def file_proof(file: SourceFile, read: Callable[[str], ParsedListing]) -> FileProof:
        proof = FileProof(manifest, machine, file, read)
        if proof.listing.stamps != stamps:
            raise ProofError(
                file.name, 1, "", f"its stamp shows that it and {manifest.name}.h are of two libraries"
            )
        return proof

    first = cache(partial(file_proof, file, read))
    if others or not symbols:
        first()  # read once, before the jobs part ways

    def prove_path(path: str) -> dict[str, str]:
        proof = first()
        proof.leaves_lesser_paths = True
        return {name: proof.prove(name) for name in proof.listing.functions if symbols[name][0] == path}

    def prove_other(file: SourceFile, read: Callable[[str], ParsedListing]) -> dict[str, str]:
        other = file_proof(file, read)
        for name in _differing(first().listing, other.listing):
            other.prove(name)
        return {}

    paths = {path for path, _ in symbols.values()}
    # The last path's job is the longest, so it starts first.
    for path in reversed(list(machine.paths)):
        if path in paths:
            yield f"the {path} kernels", partial(prove_path, path)
    for other in others:
        yield other[0].name, partial(prove_other, *other)


def _check_c_files(manifest: StatedLibrary, source: Callable[[str], SourceFile]) -> dict[str, str]:
    header, code = source(f"{manifest.name}.h"), source(f"{manifest.name}.c")
    with in_file(header.name):
        constants.check_prime(manifest, header.text)
        constants.check_sizes(manifest, header.text)
        initialisers.check_layouts(manifest)
        initialisers.check_initialisers(manifest, header.text)
    with in_file(code.name):
        constants.check_prime(manifest, code.text)
        constants.check_constants(manifest, code.text)
        constants.check_lane_space(manifest, code.text)
    return {}


def symbols_of(manifest: StatedLibrary, machine: Machine) -> dict[str, tuple[str, str]]:
    """The path and the operation of each of the machine's functions."""
    return {
        symbol: (path, symbol.removeprefix(prefix))
        for symbol in manifest.symbols
        for path in machine.paths
        if symbol.startswith(prefix := manifest.symbol(path, ""))
    }


def _differing(proved: ParsedListing, other: ParsedListing) -> list[str]:
    """The functions of `other` that need a proof of their own.

    A caller's proof uses more of a local function than its specification, so if one differs, all are proved again.
    """
    changed = [name for name, function in other.functions.items() if function != proved.functions[name]]
    alike = replace(proved, functions={}) == replace(other, functions={}) and other.exported >= set(changed)
    return changed if alike else list(other.functions)


class FileProof:
    """Reads one assembly file, and proves its functions on demand, each once."""

    def __init__(
        self,
        manifest: StatedLibrary,
        machine: Machine,
        source: SourceFile,
        read: Callable[[str], ParsedListing],
    ) -> None:
        self.manifest, self.machine, self.file = manifest, machine, source.name
        self.symbols = symbols_of(manifest, machine)
        self.summaries: dict[str, Summary] = {}  # the shared kernels that are proved so far
        self.callees: dict[str, Callee] = {}  # the other functions that are proved so far
        self.started: set[str] = set()  # those whose proof has begun, to catch recursion
        # Whether to skip the proof of a callee on a path with fewer features, because that path's own job proves it.
        self.leaves_lesser_paths = False
        self.unproved_callees: dict[str, Callee] = {}
        with in_file(self.file):
            self.listing = read(source.text)
        for name in sorted(self.symbols.keys() ^ self.listing.functions.keys()):
            function = self.listing.functions.get(name)
            reason = "the manifest does not list it" if function else "the file does not define it"
            raise ProofError(self.file, function.line if function else 1, name, reason)
        for name in sorted(self.listing.exported - self.listing.functions.keys()):
            raise ProofError(self.file, 1, name, "the file exports it, but does not define it")
        for name, function in self.listing.functions.items():
            if (name in manifest.local) == (name in self.listing.exported):
                raise ProofError(
                    self.file, function.line, name, "shared and local kernels, and no others, must be local"
                )

    @contextmanager
    def blaming(self, name: str) -> Iterator[None]:
        with in_file(self.file, self.listing.functions[name].line, name):
            try:
                yield
            except RecursionError:
                raise NotProved("its values or its calls are nested too deeply") from None

    def prove(self, name: str) -> str:
        """Returns the class of its proof."""
        if name in self.manifest.contracts:  # a shared kernel
            with self.blaming(name):
                self.summary(name)
            return "arithmetic"
        specification = self.proved(name).specification
        return specification.label or ("routine" if name in self.manifest.routines else specification.kind)

    def proved(self, name: str) -> Callee:
        if name not in self.callees:
            self.started.add(name)
            function, setting = self.listing.functions[name], self.setting(name)
            with self.blaming(name):
                specification = self.specification(name)
                passed = len(specification.passed)
                if self.listing.argument_counts.get(name, passed) != passed:
                    raise NotProved(
                        f"ECGEN_EXPORT must give its {passed} arguments, or Windows would lose some"
                    )
                if name in self.manifest.routines:
                    callee = cache(partial(self.callee, setting))
                    prove_routine(
                        Starter(function, setting, callee, setting.path.stepper.entry), specification
                    )
                elif isinstance(specification, Batch):
                    prove_batch_kernel(function, specification, setting)
                elif isinstance(specification, Packed):
                    prove_packed_kernel(function, specification, setting)
                elif isinstance(specification, InLanes):
                    prove_in_lanes(function, specification, setting)
                else:
                    prove_kernel(function, specification, setting)
            self.callees[name] = self.as_callee(name, specification)
        return self.callees[name]

    def as_callee(self, name: str, specification: Specification) -> Callee:
        operation = self.symbols[name][1]
        # Some routines are judged by the names of their callees, so a script must not pass for a kernel of its name.
        known_as = f"the script {operation}" if self.manifest.has_script(operation) else operation
        # On the other paths, no instruction can name the upper half of the vector registers.
        if not isinstance(self.setting(name).path, InstancePath):
            specification = replace(specification, kept_registers=UPPER_BANK, register_lanes=8)
        return Callee(known_as, specification, name in self.listing.exported)

    def callee(self, caller: Setting, name: str) -> Callee:
        if name not in self.symbols or name in self.manifest.contracts:
            raise NotProved(f"{name} is not a function that a routine may call")
        if name in self.started and name not in self.callees:
            raise NotProved(f"{name} is called while it runs")
        features = self.machine.paths[self.symbols[name][0]].features
        caller.require(features)
        # A path with fewer features cannot call back, so no circle of calls goes unseen.
        if not self.leaves_lesser_paths or set(features) == set(caller.path.features):
            return self.proved(name)
        if name not in self.unproved_callees:
            self.unproved_callees[name] = self.as_callee(name, self.specification(name))
        return self.unproved_callees[name]

    def setting(self, name: str) -> Setting:
        path = self.machine.paths[self.symbols[name][0]]
        return Setting(
            self.listing.data, self.summary, self.manifest.abi, path, name in self.listing.exported
        )

    def specification(self, name: str) -> Specification:
        """The symbol alone says what a function must do, as it does to the C code that calls it."""
        path, operation = self.symbols[name]
        if specification := specification_of(self.manifest, path, operation):
            return specification
        raise NotProved(f"there is no specification of `{operation}`")

    def summary(self, name: str) -> Summary:
        if name in self.summaries:
            return self.summaries[name]
        if name not in self.symbols or name not in self.manifest.contracts or name in self.started:
            raise NotProved(f"{name} is not a shared kernel that may be called here")
        self.started.add(name)
        contract = self.manifest.contracts[name]
        prime = self.manifest.fields[contract.field].prime
        with self.blaming(name):
            function = self.listing.functions[name]
            self.summaries[name] = prove_shared(function, contract.arguments, prime, self.setting(name))
        return self.summaries[name]
