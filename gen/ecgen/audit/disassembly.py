"""Reads an object's functions and constants with GNU binutils, in a form that does not depend on the assembler."""

import bisect
import itertools
import re
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ecgen.audit.results import Finding
from ecgen.toolchain.build import run_tool
from ecgen.tools import require_tool

_SYMBOL = re.compile(r"^([0-9a-f]+) .{6}(.) (\S+)\t([0-9a-f]+) +(?:\.hidden )?(\S+)$", re.MULTILINE)
_INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\t(.*)$", re.MULTILINE)
# What assemblers and linkers put between instructions or functions.
_PADDING = re.compile(r"((data16|cs) )*nop[wl]?\b.*|xchg ax,ax|udf #0|\.inst 0x00000000.*")
_ADDRESS = re.compile(r"\b([0-9a-f]+) <([^>]*)>")


@dataclass(frozen=True)
class Disassembly:
    functions: dict[str, list[str]]  # the instructions of each, without padding
    stray_code: list[str]  # the addresses of any instructions that lie in no function
    constants: bytes  # the read-only section
    offsets: Mapping[str, int]  # of each symbol in that section

    def read_only(self, symbol: str, size: int) -> bytes | None:
        return self.constants[self.offsets[symbol] :][:size] if symbol in self.offsets else None


def compare_objects(nasm: Path, gas: Path, kernels: Collection[str]) -> list[Finding]:
    """Where the objects of the two x86-64 files differ."""
    first, second = read_object(nasm), read_object(gas)
    findings = []
    for name in dict.fromkeys([*kernels, *first.functions, *second.functions]):
        if name not in first.functions or name not in second.functions:
            findings.append(
                Finding(name, f"is not in the {'GAS' if name in first.functions else 'NASM'} object")
            )
        elif difference := first_difference(first.functions[name], second.functions[name]):
            findings.append(Finding(name, "item {} is `{}` from NASM and `{}` from GAS".format(*difference)))
    if difference := first_difference(_table_words(first), _table_words(second)):
        findings.append(
            Finding("the constants", "word {} is {} from NASM and {} from GAS".format(*difference))
        )
    return findings


def first_difference(first: Sequence[str], second: Sequence[str]) -> tuple[int, str, str] | None:
    pairs = enumerate(itertools.zip_longest(first, second, fillvalue="nothing"), 1)
    return next(((number, a, b) for number, (a, b) in pairs if a != b), None)


def _table_words(disassembly: Disassembly) -> list[str]:
    """Each constant word but 0, with its offset in its own table, as assemblers pad between tables differently."""
    starts = sorted((offset, name) for name, offset in disassembly.offsets.items())
    return [
        f"{word:#x} at {name}+{offset - start}"
        for (start, name), (end, _) in itertools.pairwise([*starts, (len(disassembly.constants), "")])
        for offset in range(start, end, 8)
        if (word := int.from_bytes(disassembly.constants[offset : offset + 8], "little"))
    ]


def read_object(path: Path, tool_prefix: str = "", package: str = "binutils") -> Disassembly:
    """Disassembles an object. It is linked first, which gives every call and constant its address."""
    linker, objdump, objcopy = (
        require_tool(tool_prefix + tool, package) for tool in ("ld", "objdump", "objcopy")
    )
    with tempfile.TemporaryDirectory(prefix="ecgen-") as scratch:
        linked, section = Path(scratch, "linked"), Path(scratch, "rodata")
        run_tool([linker, "-e", "0", "-o", linked, path])
        run_tool([objcopy, "-O", "binary", "-j", ".rodata", linked, section])
        constants = section.read_bytes()
        symbols = _SYMBOL.findall(run_tool([objdump, "-t", linked]))
        start = re.search(r" \.rodata +\w+ +(\w+)", run_tool([objdump, "-h", linked]))
        syntax = [] if tool_prefix else ["-M", "intel"]
        listing = run_tool([objdump, "-d", *syntax, "--no-show-raw-insn", linked])
    tables = {
        name: int(address, 16)
        for address, _, place, _, name in symbols
        if place == ".rodata" and not name.startswith((".", "$", "_"))  # those are the tools' own
    }
    lines = {int(address, 16): " ".join(text.split()) for address, text in _INSTRUCTION.findall(listing)}
    addresses = sorted(address for address, text in lines.items() if not _PADDING.fullmatch(text))
    functions, stray = {}, set(addresses)
    for address, kind, _, size, name in symbols:
        if kind == "F":
            first, end = int(address, 16), int(address, 16) + int(size, 16)
            own = addresses[bisect.bisect_left(addresses, first) : bisect.bisect_left(addresses, end)]
            texts = _with_named_tables([lines[place] for place in own], tables)
            functions[name] = [_without_addresses(text, own, range(first, end)) for text in texts]
            stray.difference_update(own)
    offsets = {name: address - int(start[1], 16) for name, address in tables.items()} if start else {}
    return Disassembly(
        functions, [f"address {address:#x}" for address in sorted(stray)[:1]], constants, offsets
    )


def _with_named_tables(texts: list[str], tables: Mapping[str, int]) -> list[str]:
    """AArch64 reaches a table by `adrp`, which gives its page, and a later `add` of its offset in that page."""
    names = {address: name for name, address in tables.items()}
    pages: dict[str, int] = {}  # for a register, the position of the `adrp` that set it
    named = list(texts)
    for position, text in enumerate(texts):
        if page := re.match(r"adrp (\w+), ", text):
            pages[page[1]] = position
        elif (add := re.fullmatch(r"add (\w+), (\w+), #(0x\w+)", text)) and add[2] in pages:
            earlier = pages.pop(add[2])
            table = names.get(int(texts[earlier].split()[2], 16) + int(add[3], 16))
            named[earlier], named[position] = f"adrp {add[2]}, {table}", f"add {add[1]}, {add[2]}, {table}"
    return named


def _without_addresses(text: str, instructions: Sequence[int], function: range) -> str:
    """Replaces each address by a name or an instruction's number, as assemblers pad and encode differently."""

    def place(address: re.Match[str]) -> str:
        if int(address[1], 16) in function:
            return f"item {bisect.bisect_left(instructions, int(address[1], 16)) + 1}"
        return address[2]

    text = re.sub(r"(?<=\[rip)[-+]\w+", "", _ADDRESS.sub(place, text)).replace("movabs ", "mov ")
    # NASM loads a number below 2^32 into a register's low half, which clears the rest.
    return re.sub(r"^mov (?:e(\w\w)|r(\d+)d),(?=0x)", r"mov r\1\2,", text)
