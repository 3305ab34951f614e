"""Proves a Go package's assembly: each function as in any other file, and then each *entry*, a stub that Go calls."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import zip_longest

from ecgen.prove.constants.files import check_go_tables
from ecgen.prove.core.listing import JumpOperand, NotProved, ParsedInstruction
from ecgen.prove.core.machine import Machine
from ecgen.prove.core.manifest import NO_DIGESTS, Json, StatedAbi, StatedLibrary
from ecgen.prove.go.amd64 import AMD64
from ecgen.prove.go.arm64 import ARM64
from ecgen.prove.go.dialect import Duty, GoRules, Reach
from ecgen.prove.go.format_1 import earlier_dialect
from ecgen.prove.go.reader import DOT, EntryText
from ecgen.prove.lanes.kernel import VectorPath
from ecgen.prove.library import FileProof, Job, ProofError, SourceFile, in_file

_DECLARATION = re.compile(r"^func asm_(\w+)\(([^(){]*)\)( uint64)?\s*$", re.MULTILINE)


def has_go(json: Json) -> bool:
    return "go" in json.get("arguments", {}).get("bindings", "").split(",")


def go_jobs(json: Json, source: Callable[[str], SourceFile]) -> list[tuple[str, Job]]:
    """One for each architecture and one for the constant tables, if the library has a Go package."""
    if not has_go(json):
        return []
    jobs: list[tuple[str, Job]] = [
        (f"Go for {dialect.goarch}", partial(prove_architecture, json, source, dialect))
        for dialect in (AMD64, ARM64)
    ]
    return [*jobs, ("Go's tables", partial(_check_tables, json, source))]


def _check_tables(json: Json, source: Callable[[str], SourceFile]) -> dict[str, str]:
    file = source("go/functions.go")
    with in_file(file.name):
        check_go_tables(StatedLibrary.read(json), file.text)
    return {}


def prove_architecture(json: Json, source: Callable[[str], SourceFile], dialect: GoRules) -> dict[str, str]:
    """Proves one architecture's file. It returns no classes, as the C library's files have the same functions."""
    manifest = StatedLibrary.read(json)
    if NO_DIGESTS in manifest.lacks:
        dialect = earlier_dialect(dialect)
    proof = _PackageProof(manifest, dialect, source(f"go/kernels_{dialect.goarch}.s"))
    for name in proof.file.listing.functions:
        proof.file.prove(name)
    proof.check_entries(source(f"go/kernels_{dialect.goarch}.go"))
    return {}


class _PackageProof:
    def __init__(self, manifest: StatedLibrary, dialect: GoRules, source: SourceFile) -> None:
        self.manifest, self.dialect, self.name = manifest, dialect, source.name
        self.reader = reader = dialect.reader()
        with in_file(source.name):
            listing = reader.read(source.text)
        # The file has only the functions that Go needs. None has to keep a register, and no guard page lies under one.
        symbols = tuple(symbol for symbol in manifest.symbols if symbol in listing.functions)
        own = replace(manifest, abi=StatedAbi(), symbols=symbols, local=frozenset(symbols))
        self.file = FileProof(own, Machine({}, dialect.paths), source, lambda _text: listing)
        self.callees, self.depth, self.go_depth = (
            cache(self._callees),
            cache(self._depth),
            cache(self._go_depth),
        )

    def _callees(self, name: str) -> set[str]:
        """Calls that never run count too, so a circle is refused."""
        functions = self.file.listing.functions
        lines = (line for line in functions[name].body if isinstance(line, ParsedInstruction))
        return {
            x.name for line in lines for x in line.operands if isinstance(x, JumpOperand)
        } & functions.keys()

    def _depth(self, name: str) -> int:
        return self.reader.frame_bytes[name] + max(map(self.depth, self.callees(name)), default=0)

    def _go_depth(self, name: str) -> int:
        """The bytes of Go's own stack that a function and its callees take on amd64, with return addresses and BP."""
        frame = self.reader.go_frames[name]
        return 8 + (frame + 8 if frame else 0) + max(map(self.go_depth, self.callees(name)), default=0)

    def reach(self, symbol: str, path: str) -> Reach:
        """With no callees and no slots in a Go frame, a function leaves only a return address and BP on Go's stack."""
        leaves_data = self.reader.go_frames[symbol] > 8 or self.callees(symbol)
        return Reach(symbol, path, self.depth(symbol), self.go_depth(symbol) if leaves_data else 0)

    def check_entries(self, declarations: SourceFile) -> None:
        declared = {
            found[1]: (len(found[2].split(",")), bool(found[3]))
            for found in _DECLARATION.finditer(declarations.text)
        }
        for operation in sorted(declared.keys() - self.reader.entries.keys()):
            raise ProofError(self.name, 1, f"asm_{operation}", "the file does not define it")
        for entry in self.reader.entries.values():
            with in_file(self.name, entry.line, f"asm_{entry.operation}"):
                try:
                    self.check_entry(entry, declared.get(entry.operation))
                except RecursionError:
                    raise NotProved("its functions call each other in a circle") from None

    def check_entry(self, entry: EntryText, declared: tuple[int, bool] | None) -> None:
        """An entry is what Go calls. It must call the operation on each path that the manifest has, and on no other."""
        if entry.operation == "clear_registers":
            _compare(entry, [*self.dialect.clearing, "RET"])
            return
        versions = {self.manifest.symbol(path, entry.operation): path for path in self.dialect.paths}
        symbols = [symbol for symbol in versions if symbol in self.manifest.symbols]
        if not symbols or not self.file.callees.keys() >= set(symbols):
            raise NotProved("the file does not define the functions that it must call")
        specification = self.file.callees[symbols[0]].specification
        arguments = len(specification.passed)
        returns = arguments < len(specification.arguments)
        # A kernel that only vector paths have does one group of a batch, so its entry calls it once for each group.
        repeats = all(isinstance(self.dialect.paths[versions[symbol]], VectorPath) for symbol in symbols)
        if repeats:
            if returns:
                raise NotProved("a function that is repeated may return nothing")
            arguments = 2 * arguments + 1
        if declared != (arguments, returns) or entry.argument_bytes != 8 * (arguments + returns):
            raise NotProved(
                f"it must be declared with {arguments} arguments and {'a' if returns else 'no'} result"
            )
        # Only a single operation on elements of the field or its extension may leave its data behind.
        is_single = entry.operation.startswith(("fe_", "fe2_")) and self.manifest.routines.isdisjoint(symbols)
        by_value = [not argument.size for argument in specification.passed]
        reaches = [self.reach(symbol, versions[symbol]) for symbol in symbols]
        frame, lines = self.dialect.entry(Duty(by_value, returns, not is_single, reaches, repeats))
        if entry.frame_bytes != frame:
            raise NotProved(f"its frame must be {frame} bytes, to hold those of the functions under it")
        _compare(entry, ["NO_LOCAL_POINTERS", *lines])


def _compare(entry: EntryText, lines: list[str]) -> None:
    for found, wanted in zip_longest(entry.lines, lines):
        line, code = found or (entry.line, None)
        if code != wanted:
            expected = f"`{wanted.replace(f' {DOT}', ' ·')}`" if wanted else "nothing more"
            raise NotProved(f"an entry has one form, and {expected} is expected", line)
