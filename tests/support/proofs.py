"""Edits generated assembly by pattern, and proves kernels that tests write themselves."""

import re
import shutil
from dataclasses import replace

from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.library import FileProof, ProofError, SourceFile
from ecgen.prove.x86.machine import X86
from ecgen.prove.x86.nasm import read_nasm
from ecgen.templating import render_template
from support.libraries import generated, scratch

SUFFIXES = (".asm", ".S")
PRIME = 2**61 - 1
BOUND = 2**61 + 1


class Copy:
    """A generated library that a test may edit."""

    def __init__(self, **options):
        original, self.manifest = generated(**options)
        self.name = self.manifest["name"]
        self.directory = shutil.copytree(original, scratch() / "library")

    def file(self, suffix):
        return self.directory / (self.name + ("_x86_64" if suffix in SUFFIXES else "") + suffix)

    def edit(self, suffix, kernel, pattern, replacement):
        """Replaces the first match from the kernel's label on, and returns the number of its line."""
        text = self.file(suffix).read_text()
        start = text.index(f"\n{self.name}_{kernel}:") if kernel else 0
        match = re.compile(pattern, re.MULTILINE).search(text, start)
        self.file(suffix).write_text(text[: match.start()] + match.expand(replacement) + text[match.end() :])
        return text.count("\n", 0, match.start()) + 1


def file_proof(manifest, text, read=read_nasm):
    """`nasm_file` gives no true counts of arguments, which only Windows needs."""
    return FileProof(
        StatedLibrary.read(manifest),
        X86,
        SourceFile("file", text),
        lambda text: replace(read(text), argument_counts={}),
    )


# Without indentation, so that no test takes a line of these for an instruction to change.
_MACROS = re.sub(r"(?m)^ +|^;.*\n", "", render_template("x86/platforms.asm"))


def nasm_file(routines, constants="", local=()):
    """`routines` maps each symbol to its body."""
    lines = [_MACROS, "section .text"]
    for symbol, body in routines.items():
        lines.append(f"ECGEN_LOCAL {symbol}" if symbol in local else f"ECGEN_EXPORT {symbol}, 0, 0")
        lines += [f"{symbol}:", body.strip("\n"), ".end:"]
    if constants:
        lines += ["ECGEN_TABLE constants", constants]
    return "\n".join([*lines, "%endif", ""])


def constants_of(assembly):
    """The labels and words of a printed library's constants, as `nasm_file` takes them."""
    items = (item for table in assembly.tables for item in table.items())
    return "\n".join(f"{label}:\ndq {', '.join(map(hex, words))}" for label, words in items)


def objection(operation, body, shared=None, constants="", path="x64", **abi):
    """Why a kernel modulo PRIME, of one limb up to BOUND, is not proved; None if it is.

    `shared` is the body of `t_x64_fe_shared`, which takes a result and two inputs.
    """
    symbol = f"t_{path}_{operation}"
    routines, kernels = {symbol: body}, {symbol: {}}
    if shared:
        routines["t_x64_fe_shared"] = shared
        kernels["t_x64_fe_shared"] = {
            "arguments": ["output r 1", "input a 1", "input b 1"],
            "contract": {"field": "fe", "bounds": [hex(BOUND)] * 3},
        }
    manifest = {
        "name": "t",
        "abi": {"reserved": [], "keep_frame_pointer": False} | abi,
        "plan": {"fe": {"prime": hex(PRIME), "radix": "1", "bound": hex(BOUND), "limbs": 1, "degree": 1}},
        "formulas": {},
        "kernels": kernels,
    }
    try:
        file_proof(manifest, nasm_file(routines, constants, ["t_x64_fe_shared"])).prove(symbol)
    except ProofError as error:
        return error.reason
    return None
