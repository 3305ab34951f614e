"""AArch64 files that tests write or edit themselves."""

import functools
import re

from ecgen.prove.aarch64.gas import read_gas
from ecgen.prove.aarch64.machine import AARCH64
from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.library import FileProof, ProofError, SourceFile
from support.emulated import Server
from support.libraries import generated, scratch


def library(**options):
    """The manifest, and the text of n_aarch64.S."""
    directory, manifest = generated(name="n", targets=("aarch64",), **options)
    return manifest, (directory / "n_aarch64.S").read_text()


@functools.cache
def _preamble():
    text = library(prime="2^61-1", only=("fe_neg",))[1]
    return text[text.index("#undef") : text.index("\n.text\n")]


def file_of(bodies):
    """`bodies` maps each symbol to its lines."""
    functions = "".join(f"ECGEN_EXPORT {name}, 0, 0\n{name}:\n{body}\n" for name, body in bodies.items())
    return f"{_preamble()}\n.text\n{functions}#endif\n"


def server_of(text, symbols):
    folder = scratch()
    (folder / "own.S").write_text(text)
    return Server(folder, [folder / "own.S"], symbols)


class Edited:
    """One function of a library. The others stay as they are, and are proved once."""

    def __init__(self, manifest, text, operation):
        self.manifest, self.text, self.prefix, self.symbol = manifest, text, "n", f"n_aarch64_{operation}"
        self.is_local = "local" in manifest["kernels"][self.symbol]
        body = re.search(rf"(?ms)^{self.symbol}:\n(.*?^\tret)$", text)[1]
        self.lines = [line for line in body.splitlines() if ".cfi_" not in line]
        self.proof = FileProof(StatedLibrary.read(manifest), AARCH64, SourceFile("file", text), read_gas)

    def body(self, changes):
        """Each change is the index of a line, and its new text."""
        changed = dict(changes)
        return "\n".join(changed.get(index, line) for index, line in enumerate(self.lines))

    def replacing(self, pattern, replacement):
        index = next(i for i, line in enumerate(self.lines) if re.search(pattern, line))
        return ((index, re.sub(pattern, replacement, self.lines[index], count=1)),)

    def objection(self, changes=()):
        proof = self.proof
        proof.callees.pop(self.symbol, None)
        proof.started = {*proof.callees, *proof.summaries}
        try:
            with proof.blaming(self.symbol):
                listing = read_gas(file_of({self.symbol: self.body(changes)}))
            proof.listing.functions[self.symbol] = listing.functions[self.symbol]
            proof.prove(self.symbol)
        except ProofError as error:
            return error.reason
        return None

    def server(self, versions):
        """Version i has the symbol m`i`."""
        added = "".join(f".globl m{i}\nm{i}:\n{self.body(each)}\n" for i, each in enumerate(versions))
        return server_of(f"{self.text}\n.text\n{added}", [f"m{i}" for i in range(len(versions))])
